"""Finding the cell in a root model's reply."""

import ast
import functools
import html
import json
import re
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

from rlm_workbench.jobs import reasoning
from rlm_workbench.jobs.shapes import json_values

_PYTHON = {"python", "python3", "py", "repl", "py3", "tool_code", "ipython", "ipython3", "python-repl", "python_repl"}
_SHELL = {"bash", "sh", "shell", "zsh", "console", "powershell"}
_OPENING = re.compile(
    r"(?<![`~])(`{3,}|~{3,})[ \t]*\{?([\w+-]*)\}?"  # the fence and its label
    r"(?:(?::[\w./-]+| (?:title|name|filename|id)=\S+)?[ \t]*\n|(?<=python)[ \t]+)"
)
_END_TOKENS = re.compile(r"(?:<\|\w+\|>|</s>|<end_of_turn>|<｜[^<>]+｜>)+\Z")
_AFTER_A_MARKER = re.compile(r"(?:<\|python_tag\|>|to=python\b[^\n]*?<\|message\|>)(.*?)(?:<\||\Z)", re.S)
_XML = re.compile(
    r"<(?P<tag>parameter|arg_value|code|python|repl|execute|execute_python|tool_code|tool_call)\b[^<>]*>"
    r"(?!\s*(?:```|<(?!!\[CDATA)|\w+\s*<))(?P<body>.*?)</(?P=tag)>",
    re.S,
)
_CLOSING_TAGS = re.compile(r"(\s*</[\w:]+>)*")
_ARGUMENTS = ("arguments", "parameters", "args", "input", "function", "tool_calls")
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


def parse(text: str, cut: bool = False) -> Parsed:
    """The cell of a reply, or a remark on why it has none. `cut` says that the reply ended at its length limit."""
    text = _END_TOKENS.sub("", reasoning.without_reasoning(text.replace("\r\n", "\n")))
    cell = _first_cell(text)
    while cell and (end := _end_of_draft(text, cell)):
        text = text[end:].strip()
        cell = _first_cell(text)
    final = _FINAL.search(text)
    if final and not cut and (cell is None or (final.start() < cell.start and not _ACTS.search(cell.code))):
        answer = text[final.end() :].strip()
        return Parsed(text, f"SUBMIT({answer!r})") if answer else Parsed(text, None, NO_CELL)
    if cut and not (cell and cell.closed and syntax_tree(cell.code)):
        return Parsed(text, None, CUT)
    if cell is None:
        return Parsed(text, None, SHELL if any(block.label in _SHELL for block in _fenced(text)) else NO_CELL)
    return Parsed(text[: cell.end], cell.code, "" if _CLOSING_TAGS.fullmatch(text, cell.end) else DROPPED)


def _first_cell(text: str) -> _Block | None:
    """The first block that is marked as Python; else an unmarked one that acts; else the code of a tool call."""
    blocks = list(_fenced(text))
    labelled = [block for block in blocks if block.label in _PYTHON and block.code.strip()]
    if marked := [*labelled[:1], *_in_xml(text)]:
        return min(marked, key=lambda block: block.start)
    bare = (block for block in blocks if not block.label and _does_something(block.code))
    return next(bare, None) or _in_tool_call(text)


def _end_of_draft(text: str, cell: _Block) -> int | None:
    """Where the thinking ends, if the cell is only a draft inside it."""
    closing = reasoning.CLOSING.search(text, cell.end if cell.closed else cell.start)
    if closing and _first_cell(text[closing.end() :]):
        return closing.end()
    openings = list(reasoning.OPENING.finditer(text, 0, cell.start))
    if not openings or reasoning.CLOSING.search(text, openings[-1].end(), cell.start):
        return None
    if reasoning.is_mentioned(openings[-1]) and (closing is None or reasoning.is_mentioned(closing)):
        return None
    return closing.end() if closing else len(text)


@functools.lru_cache(maxsize=64)
def syntax_tree(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # a model's "\d" is no concern of the user's
            return ast.parse(code)
    except SyntaxError, ValueError, RecursionError, MemoryError:
        return None


def _does_something(code: str) -> bool:
    """A quoted log line or value can happen to be valid Python, but it calls and assigns nothing."""
    tree = syntax_tree(code)
    acts = (ast.Call, ast.Assign, ast.Import, ast.ImportFrom, ast.FunctionDef, ast.Subscript, ast.While)
    return tree is not None and any(isinstance(node, acts) for node in ast.walk(tree))


def _fenced(text: str) -> Iterator[_Block]:
    position = 0
    while opening := _OPENING.search(text, position):
        fence, label = opening[1], opening[2].lower()
        closings = re.compile(rf"{fence}+(?=[ \t]*(?:$|</|\[/))|^[ \t]*{fence}+", re.M)
        # Models also end a block with fewer marks than they began it with, and servers cut a closing fence short.
        short = re.compile(rf"^[ \t]*{fence[0]}+[ \t]*$|{fence[0]}+\Z", re.M)
        options = [_block(text, opening, found) for found in list(closings.finditer(text, opening.end()))[:40]]
        options.append(_block(text, opening, None))
        block = options[0]
        if label in _PYTHON or not label:
            # A fence inside a string does not close the cell: the cell ends at the first fence where it is whole.
            options += [_block(text, opening, found) for found in list(short.finditer(text, opening.end()))[:40]]
            block = next((each for each in options if syntax_tree(each.code)), block)
        yield block
        position = block.end


def _block(text: str, opening: re.Match[str], closing: re.Match[str] | None) -> _Block:
    stop, end = closing.span() if closing else (len(text), len(text))
    code = textwrap.dedent(text[opening.end() : stop]).strip("\n").rstrip()
    return _Block(opening[2].lower(), code, opening.start(), end, closed=closing is not None)


def _in_tool_call(text: str) -> _Block | None:
    """The code of a call in a model's own format for tools: JSON with a `code` argument, or text after a marker."""
    candidates = [_code_argument(value) for value in json_values(text)]
    candidates += [found[1] for found in _AFTER_A_MARKER.finditer(text)]
    code = next((each.strip() for each in candidates if each and _does_something(each.strip())), None)
    return _Block("python", code, 0, len(text)) if code else None


def _in_xml(text: str) -> list[_Block]:
    for found in _XML.finditer(text):
        if found["tag"] == "code" and text[: found.start()].rpartition("\n")[2].strip()[-1:] not in ("", ">"):
            continue  # a word of prose, set as code
        body = found["body"].strip("\n").strip(" ").removeprefix("<![CDATA[").removesuffix("]]>")
        if "\n" in found["body"] and "CDATA" not in found["body"]:
            body = found["body"]
        for code in (_code_argument(body), body, html.unescape(body)):
            if code and _does_something(code := textwrap.dedent(code).strip()):
                tags = _CLOSING_TAGS.match(text, found.end())
                return [_Block("python", code, found.start(), tags.end() if tags else found.end())]
    return []


def _code_argument(call: Any) -> str | None:
    """The `code` of a tool call, whose arguments may be nested, or be JSON inside a string."""
    if isinstance(call, str):
        try:
            call = json.loads(call, strict=False)
        except ValueError, RecursionError:
            return None
    if isinstance(call, list):
        call = call[0] if call else None
    if not isinstance(call, dict):
        return None
    if isinstance(call.get("code"), str):
        return str(call["code"])
    return _code_argument(next((call[name] for name in _ARGUMENTS if name in call), None))
