"""What may stand on the magics' lines, and how it becomes the options of a run."""

import argparse
import difflib
import keyword
import re
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

from IPython.core.magic_arguments import MagicArgumentParser, MagicHelpFormatter
lazy import pandas as pd

from rlm_workbench.errors import Error
from rlm_workbench.models import Model
lazy from rlm_workbench.contracts import BUILT_IN, Contract

BUDGET = {
    "turns": "turns of the root model (30)",
    "calls": "sub-calls (300)",
    "tokens": "tokens in and out (5,000,000), or none",
    "dollars": "spend (2.00), or none",
    "seconds": "the run's time (none)",
    "cell_seconds": "a cell's own time (30)",
}
CHOICES = {"--sandbox": ["auto", "confined", "portable", "trusted"], "--strategy": ["rlm", "plain", "rag", "auto"]}
COMMANDS = {
    "step": "run the proposed cell, and ask for the next",
    "pass": "go on to the end of the pass",
    "finish": "go on to the end; takes options, such as a larger --max-turns",
    "edit": "put the proposed cell below this one, as a %%rlm_cell",
    "reject": "turn the proposed cell back; the rest of the line is your hint",
    "tell": "the rest of the line goes to the model with its next prompt",
    "fork": "a new, paused run that keeps the turns up to --turn; takes options and --out",
    "show": "the run's panels, here",
    "compare": "two or more runs side by side",
    "runs": "the runs kept in this folder",
    "open": "open a run by its id or path; takes options, and the context's variables if their names changed",
}
_TAKE_OPTIONS = ("finish", "fork", "open")
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|\[.*?\]+(?=\s|$)|\S)+""")


def _parser(name: str, *, options: bool = False, out: bool = False) -> MagicArgumentParser:
    parser = MagicArgumentParser(name, formatter_class=MagicHelpFormatter, argument_default=argparse.SUPPRESS)
    parser.allow_abbrev = False
    add = parser.add_argument
    add("names", nargs="*", default=[], metavar="VARIABLE", help="the kernel's variables that make up the context")
    if out:
        add("--out", metavar="NAME", help="the variable that gets the run (rlm_run)")
    if options:
        add("--model", help="a litellm name, manual, recorded:PATH, or a variable that holds an rlm.Model")
        add("--sub-model", metavar="MODEL", help="the model for sub-calls (the same as --model)")
        add("--api-base", metavar="URL", help="the model's endpoint")
        add("--contract", help="a built-in contract's name, a YAML file, or a variable that holds a Contract")
        add("--answer-type", metavar="TYPE", help="such as int, list[str], or a variable that holds a type or schema")
        add("--tools", action="append", metavar="NAMES", help="functions that cells may call, with commas between")
        add("--depth", type=int, help="above 1, cells can start child runs (1)")
        add("--strategy", choices=CHOICES["--strategy"], help="an RLM, or a baseline (rlm)")
        add("--sandbox", choices=CHOICES["--sandbox"], help="where cells run (auto)")
        add("--fresh", action="store_true", help="ask again, and reuse no stored reply")
        for field, meaning in BUDGET.items():
            add(f"--max-{field.replace('_', '-')}", metavar="N", help=f"limit on {meaning}")
    add("--dock", action="store_true", help="put the panels in JupyterLab's right-hand bar")
    add("--no-widget", action="store_true", help="show a line of progress and then the snapshot, with no live panels")
    return parser


ASK = _parser("%rlm", options=True, out=True)
ASK.add_argument("--step", action="store_true", help="pause before each cell")
ASK.add_argument("--continue", action="store_true", help="ask a follow-up of the latest run, or of the run named")
CELL = _parser("%rlm_cell")
CELL.add_argument(
    "--output-only", action="store_true", help="print the cell's output; show no panels, and ask for no next cell"
)
PARSERS = {name: _parser(f"rlm {name}", options=name in _TAKE_OPTIONS, out=name in _TAKE_OPTIONS) for name in COMMANDS}
PARSERS["fork"].add_argument("--turn", type=int)


def flags_of(parser: MagicArgumentParser) -> list[str]:
    return [flag for action in parser._actions for flag in action.option_strings]


def parse(parser: MagicArgumentParser, line: str) -> dict[str, Any]:
    """The flags that were given. Backslashes stay, for Windows paths, and `dict[str, int]` is one word."""
    words = _WORD.findall(line)
    words = words[: next((index for index, word in enumerate(words) if word.startswith("#")), None)]
    words = [re.sub(r"""^(--[\w-]+=)?(["'])(.*)\2$""", r"\1\3", word) for word in words]
    for flag in (word.partition("=")[0] for word in words if word.startswith("--")):
        if flag in ("--api-key", "--key"):
            raise Error("A key belongs in no notebook. Put it in the environment, or in a .env file in this folder.")
        if flag not in flags_of(parser):
            raise Error(
                f"%{parser.prog} has no option {flag}. {suggest(flag, flags_of(parser)) or '%%rlm? lists them.'}"
            )
    return vars(parser.parse_intermixed_args(words))


def suggest(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), 1, 0.7)
    return f"Did you mean {close[0]}?" if close else ""


def variable(name: str, namespace: Mapping[str, Any]) -> Any:
    if name in namespace:
        return namespace[name]
    if name.isidentifier():
        raise Error(f"There is no variable {name}. {suggest(name, namespace) or 'Run the cell that sets it.'}")
    raise Error(
        f"{name} is not a variable's name. The line names variables, such as docs = rlm.load(path), "
        "and the question goes on the lines below it."
    )


def new_name(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise Error(f"{name!r} cannot be a variable's name. Use letters, digits and underscores, such as my_run.")
    return name


def options_of(flags: Mapping[str, Any], namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The keyword arguments of `rlm.ask` that the flags stand for."""
    options = {name: flags[name] for name in ("depth", "strategy", "sandbox") if name in flags}
    for name, kind in (("model", Model), ("sub_model", Model), ("contract", Contract), ("api_base", str)):
        if name in flags:
            held = namespace.get(flags[name])
            # `--contract document` means the built-in, also where `document` holds the text that is asked about.
            is_name = isinstance(held, str) and not (name == "contract" and flags[name] in BUILT_IN)
            options[name] = held if is_name or isinstance(held, kind | PurePath) else flags[name]
    if "answer_type" in flags:
        options["answer_type"] = _answer_type(flags["answer_type"], namespace)
    if "tools" in flags:
        options["tools"] = _tools(",".join(flags["tools"]), namespace)
    if "fresh" in flags:
        options["cache"] = False
    if budget := {field: _limit(field, flags[f"max_{field}"]) for field in BUDGET if f"max_{field}" in flags}:
        options["budget"] = budget
    return options


def _limit(field: str, text: str) -> float | None:
    try:
        number = None if text.lower() == "none" else float(text.removeprefix("$"))
    except ValueError:
        raise Error(f"--max-{field.replace('_', '-')} takes a number, not {text!r}.") from None
    return int(number) if number is not None and number.is_integer() else number


def _answer_type(text: str, namespace: Mapping[str, Any]) -> Any:
    try:
        return eval(text, {"DataFrame": pd.DataFrame, "pd": pd, **namespace})  # the user's own words, in their kernel
    except Exception as error:
        raise Error(f"--answer-type {text} is not a type ({error}). Try int, list[str] or a variable's name.") from None


def _tools(names: str, namespace: Mapping[str, Any]) -> dict[str, Any]:
    tools: dict[str, Any] = {}
    for name in filter(None, map(str.strip, names.split(","))):
        held = variable(name, namespace)
        if isinstance(held, list | tuple):
            tools |= {getattr(tool, "__name__", name): tool for tool in held}
        else:
            tools |= held if isinstance(held, dict) else {name: held}
    return tools
