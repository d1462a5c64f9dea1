"""Finding the cell in a root model's reply."""

import ast
import functools
import html
import json
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_PYTHON = {"python", "python3", "py", "repl", "tool_code", "ipython"}
_SHELL = {"bash", "sh", "shell", "zsh", "console", "powershell"}
_THINKING = re.compile(r"<(think|thinking|reasoning)>")
_THOUGHT = re.compile(r"</(think|thinking|reasoning)>(?![\"'`])")
_OPENING = re.compile(r"(?<![`~])(`{3,}|~{3,})[ \t]*([\w+-]*)(?:[ \t]*\n|(?<=python)[ \t]+)")
_XML = re.compile(
    r"<(?P<tag>parameter|arg_value|code|python|repl|execute|execute_python|tool_code|tool_call)\b[^<>]*>"
    r"(?!\s*(?:```|<(?!!\[CDATA)|\w+\s*<))(?P<body>.*?)</(?P=tag)>",
    re.S,
)
_CLOSING_TAGS = re.compile(r"(\s*</[\w:]+>)*")
_FINAL = re.compile(r"^[ \t#*]*FINAL_ANSWER\**:\**", re.M)
_ACTS = re.compile(r"\b(SUBMIT|print|grep|read|search|llm_\w+)\(")

NO_CELL = "Your reply held no cell, so nothing ran. Reply with one ```python block; to answer, call SUBMIT(...) in it."
SHELL = "There is no shell, so nothing ran. Reply with a ```python block; grep() and read() work on the context."
CUT = "Your reply was cut off before its cell ended, so nothing ran. Write a shorter cell."
DROPPED = "Only your first cell ran; what you wrote after it was dropped. Never write an output yourself: wait for it."


class Parsed(NamedTuple):
    kept: str  # what stays in the history
    code: str | None
    remark: str = ""


class _Block(NamedTuple):
    label: str
    code: str
    start: int
    end: int
    closed: bool = True


def without_reasoning(text: str) -> str:
    """The text after the model's thinking, whose opening tag some servers leave out."""
    opening, closing = _THINKING.search(text), _THOUGHT.search(text)
    if opening and not text[: opening.start()].strip():
        return text[closing.end() :].strip() if closing else ""
    if closing and not (opening and opening.start() < closing.start()):
        return text[closing.end() :].strip()
    return text.strip()


def parse(text: str, cut: bool = False) -> Parsed:
    """`cut` says that the reply ended at its length limit."""
    text = without_reasoning(text.replace("\r\n", "\n"))
    blocks = list(_fenced(text))
    labelled = [block for block in blocks if block.label in _PYTHON and block.code.strip()]
    bare = [block for block in blocks if not block.label and _does_something(block.code)]
    cell = min([*labelled[:1], *_in_xml(text)], key=lambda block: block.start, default=bare[0] if bare else None)
    final = _FINAL.search(text)
    if final and not cut and (cell is None or (final.start() < cell.start and not _ACTS.search(cell.code))):
        answer = text[final.end() :].strip()
        return Parsed(text, f"SUBMIT({answer!r})") if answer else Parsed(text, None, NO_CELL)
    if cell is None:
        return Parsed(text, None, CUT if cut else SHELL if any(b.label in _SHELL for b in blocks) else NO_CELL)
    if cut and not (cell.closed and syntax_tree(cell.code)):
        return Parsed(text, None, CUT)
    return Parsed(text[: cell.end], cell.code, "" if _CLOSING_TAGS.fullmatch(text, cell.end) else DROPPED)


@functools.lru_cache(maxsize=64)
def syntax_tree(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # a model's "\d" is no concern of the user's
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _does_something(code: str) -> bool:
    """A quoted log line or value can happen to be valid Python, but it calls and assigns nothing."""
    tree = syntax_tree(code)
    acts = (ast.Call, ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.Subscript, ast.While)
    return tree is not None and any(isinstance(node, acts) for node in ast.walk(tree))


def _fenced(text: str) -> Iterator[_Block]:
    position = 0
    while opening := _OPENING.search(text, position):
        label = opening[2].lower()
        closings = re.compile(rf"{opening[1]}+(?=[ \t]*(?:$|</))|^[ \t]*{opening[1]}+", re.M)
        ends = [(found.start(), found.end(), True) for found in closings.finditer(text, opening.end())][:40]
        options = [
            _Block(label, textwrap.dedent(text[opening.end() : stop]).strip("\n").rstrip(), opening.start(), end, shut)
            for stop, end, shut in [*ends, (len(text), len(text), False)]
        ]
        # A fence inside a string does not close the cell: the cell ends at the first fence where it is whole.
        block = next((each for each in options if label in {*_PYTHON, ""} and syntax_tree(each.code)), options[0])
        yield block
        position = block.end


def _in_xml(text: str) -> list[_Block]:
    for found in _XML.finditer(text):
        if found["tag"] == "code" and text[: found.start()].rpartition("\n")[2].strip()[-1:] not in ("", ">"):
            continue  # a word of prose, set as code
        body = found["body"].strip("\n").strip(" ").removeprefix("<![CDATA[").removesuffix("]]>")
        if "\n" in found["body"] and "CDATA" not in found["body"]:
            body = found["body"]
        for code in (_json_code(body), body, html.unescape(body)):
            if code and _does_something(code := textwrap.dedent(code).strip()):
                tags = _CLOSING_TAGS.match(text, found.end())
                return [_Block("python", code, found.start(), tags.end() if tags else found.end())]
    return []


def _json_code(body: str) -> str | None:
    try:
        call = json.loads(body, strict=False)
        arguments = call.get("arguments", call.get("parameters", call))
        code = (json.loads(arguments) if isinstance(arguments, str) else arguments)["code"]
    except (ValueError, AttributeError, KeyError, TypeError):
        return None
    return code if isinstance(code, str) else None
