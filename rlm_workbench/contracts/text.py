"""A contract in words: for the model's prompt, and as a card for people."""

from typing import Any

import jinja2

from rlm_workbench.contracts.fields import FieldType
from rlm_workbench.contracts.parts import ACTIONS, Action, PassCard, Stop, Terms

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rlm_workbench.contracts"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def contract_text(contract: Terms) -> str:
    return _render("contract.md", contract)


def pass_text(contract: Terms, card: PassCard) -> str:
    return _render("pass.md", contract, card=card)


def card_html(contract: Terms) -> str:
    passes = "\n\n".join(pass_text(contract, card) for card in contract.passes)
    return _render("card.html", contract, prompt=contract_text(contract), pass_prompts=passes)


def _render(template: str, contract: Terms, **values: Any) -> str:
    words = {
        "signature": _signature,
        "tools": _tools,
        "counts": note_counts,
        "conditions": stop_conditions(contract.stop),
    }
    return _TEMPLATES.get_template(template).render(contract=contract, **words, **values).strip()


def _signature(fields: dict[str, str]) -> str:
    return ", ".join(f"{name}={FieldType.parse(spec)}" for name, spec in fields.items())


def _tools(actions: list[Action]) -> str:
    names = [name for action in actions for name in ACTIONS[action] if not name.startswith("rlm_")]
    return ", ".join(names) or "plain Python only"


def note_counts(counts: dict[str, int]) -> str:
    return " and ".join(f'{count} "{kind}" note{"s" * (count != 1)}' for kind, count in counts.items())


def stop_conditions(stop: Stop) -> list[str]:
    conditions = {
        "you have looked at the context": stop.inspect_first,
        f"it has at least {stop.evidence} verified citation{'s' * (stop.evidence != 1)}": stop.evidence,
        f"you have saved at least {note_counts(stop.notes)}": stop.notes,
        f"{stop.coverage:.0%} of the scope has reached you or a sub-model": stop.coverage,
        'every document or row is settled as yes or no, by llm_map or by a "verdict" note '
        "(a yes on any passage settles its document; a no must cover all of it)": stop.examined,
        f"you have checked {stop.spot_checks} of llm_map's results with read(), if you used it": stop.spot_checks,
        "it is built by code from your results, not typed out": stop.computed,
        'each citation has a "claim", which a checker finds supported by the cited text alone': stop.supported,
    }
    return [text for text, applies in conditions.items() if applies]
