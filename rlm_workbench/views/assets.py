"""The panels' style sheet and script. The modules are joined here, so that nothing needs a build step."""

import functools
import json
import re
from importlib.resources import files
from typing import Any

from rlm_workbench.printable import printable

_VIEWING = ("dom", "heatmap", "notes", "timeline", "source", "view", "snapshot")
_LIVE = ("dom", "heatmap", "notes", "timeline", "source", "view", "boxes", "controls", "saving", "live")
# It knows only double quotes and templates. In a regular expression, write no space beside one of these marks,
# and give each comment a line of its own.
_SPARE_SPACE = re.compile(r"""(?P<string>"[^"\n]*"|`[^`]*`)|\s?(?P<mark>[=,;:?{}()<>+*]|&&|\|\|)\s?""")


def _read(name: str) -> str:
    """A file without its comments and indentation, since every saved output holds a copy."""
    text = (files("rlm_workbench.views") / "static" / name).read_text(encoding="utf-8")
    return re.sub(r"^\s*(?:(?://|import ).*\n|/\*[\s\S]*?\*/\n)?", "", text, flags=re.MULTILINE)


@functools.cache
def style(live: bool = False, pictures: bool = False) -> str:
    sheet = _read("panels.css") + _read("controls.css") * live + _read("sheets.css") * (live or pictures)
    return re.sub(r"\s*([{};])\s*|(?<=[:,])\s+", lambda found: found[1] or "", sheet).replace(";}", "}")


@functools.cache
def script(live: bool = False) -> str:
    joined = "".join(_read(f"{name}.js") for name in (_LIVE if live else _VIEWING))
    joined = re.sub(r"^\s*(?:export (?!default))?", "", joined, flags=re.MULTILINE)
    return _SPARE_SPACE.sub(lambda found: found["string"] or found["mark"], joined)


def script_data(value: Any) -> str:
    """JSON that cannot end the script element that holds it."""
    return printable(json.dumps(value, separators=(",", ":"), ensure_ascii=False)).replace("<", "\\u003c")
