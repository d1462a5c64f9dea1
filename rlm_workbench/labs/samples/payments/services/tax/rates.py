"""Tax rates for each delivery region."""

from common.errors import InvalidRequest

RATES = {
    "north": {"general": "0.0825", "grocery": "0.02"},
    "coast": {"general": "0.0725", "grocery": "0"},
    "valley": {"general": "0.06", "grocery": "0.01"},
}


def lookup(region, tax_class):
    # TODO(P2): rates need effective dates before the coast region changes in January.
    try:
        return RATES[region].get(tax_class, "0")
    except KeyError as error:
        raise InvalidRequest(f"we do not deliver to {region}") from error
