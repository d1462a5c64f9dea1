"""Text from a document or a model, made safe to print and to save."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]|\r(?!\n)")


def printable(text: str) -> str:
    """The text with its control characters spelt out, since a terminal would obey them.

    A lone surrogate becomes a question mark: UTF-8 cannot hold it, so it would stop a notebook from being saved.
    """
    if not text.isascii():
        text = text.encode("utf-8", "replace").decode("utf-8")
    return _CONTROLS.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
