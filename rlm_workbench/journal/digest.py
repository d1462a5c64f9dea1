"""Short, stable names for data."""

import hashlib
import json
from typing import Any


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def question_key(
    model: str, sample: int, question: str = "", schema: Any = None, document: str = "", header: str = ""
) -> str:
    """A digest of all that a reply depends on, apart from its item's text.

    An item's document and its table's header are shown to the model beside it, so they count too.
    """
    return digest(model, sample, question, schema, document, header)


def reuse_key(asked: str, text: str) -> str:
    """The key under which a reply is used again, from its `question_key` and the item's text as it was sent."""
    return hashlib.sha256((asked + text).encode("utf-8", "surrogatepass")).hexdigest()[:24]
