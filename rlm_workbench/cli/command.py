"""The command's arguments, and what each sub-command does."""

import argparse
import io
import sys
import textwrap
from pathlib import Path

from rlm_workbench.api import clear_cache
from rlm_workbench.api.home import home
from rlm_workbench.cli.doctor import doctor
from rlm_workbench.errors import Error
from rlm_workbench.labs import workshop
from rlm_workbench.labs.lessons import make_run
from rlm_workbench.labs.model_choice import RECORDED

_FOLDER, _REPORT = "rlm-workshop", "rlm-demo.html"
_SHOWN_LINES = 12  # of a cell's output


def main(arguments: list[str] | None = None) -> int:
    parser, words = _parser(), sys.argv[1:] if arguments is None else arguments
    given, others = parser.parse_known_args(words)
    if others and given.command != "lab":
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)  # not every terminal takes every character
    try:
        if given.command == "lab":
            _lab(words[words.index("lab") + 1 :])
        elif given.command == "demo":
            _demo(given.report)
        elif given.command == "doctor":
            return 0 if doctor() else 1
        elif given.command == "clear-cache":
            clear_cache()
            print(f"The reply cache in {home()} is empty. Journals were kept.")
        else:
            parser.print_help()
    except Error as error:
        print(error, file=sys.stderr)
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("rlm-workbench", description="A Jupyter workbench for Recursive Language Models.")
    add = parser.add_subparsers(dest="command").add_parser
    lab = add(
        "lab",
        help="copy the workshop's notebooks to a folder, and open JupyterLab on the quickstart",
        epilog="Other arguments, such as --no-browser and --port 8890, go to JupyterLab.",
    )
    lab.add_argument("folder", nargs="?", metavar="DIR", help=f"{_FOLDER} by default; no file in it is overwritten")
    demo = add("demo", help="replay the quickstart in this terminal, and write its HTML report")
    demo.add_argument("report", nargs="?", metavar="FILE", help=f"where the report goes; {_REPORT} by default")
    add("doctor", help="check the sandbox, keys, model, widgets, OCR and cache")
    add("clear-cache", help="forget the replies stored in this folder")
    return parser


def _lab(words: list[str]) -> None:
    place = _place_of_folder(words)
    folder = Path(_FOLDER if place is None else words.pop(place)).expanduser()
    copied = workshop.copy_notebooks(folder)
    print(f"The workshop is in {folder.resolve()}. Notebooks added: {len(copied)}. None was overwritten.")
    workshop.trust_untouched(folder)
    workshop.open_lab(folder, words)


def _place_of_folder(words: list[str]) -> int | None:
    """The first word that is neither one of JupyterLab's options nor an option's value, as 8890 is in --port 8890."""
    from jupyter_server.serverapp import flags as server_flags
    from jupyterlab.labapp import LabApp

    flags = {*server_flags, *LabApp.flags}
    for place, (before, word) in enumerate(zip(["", *words], words, strict=False)):
        is_value = before.startswith("-") and "=" not in before and before.lstrip("-") not in flags
        if not (word.startswith("-") or is_value):
            return place
    return None


def _demo(report: str | None) -> None:
    run = make_run("quickstart", model=RECORDED, sub_model=RECORDED)
    print("The quickstart, from recorded, model-written replies. Its cells have just run on this machine.")
    for turn in run.journal.state.turns:
        print(f"\n--- Turn {turn.number} ---\n{turn.proposed.reply if turn.proposed else turn.code}")
        lines = f"{turn.ran.output}{turn.ran.error or ''}".splitlines() if turn.ran else []
        more = [f"({len(lines) - _SHOWN_LINES} more lines)"] if lines[_SHOWN_LINES:] else []
        print(textwrap.indent("\n".join([*(line[:116] for line in lines[:_SHOWN_LINES]), *more]), "  | "))
    print(f"\n{run!r}\n\nThe report is in {run.to_html(report or _REPORT).resolve()}")
    if run.status != "answered":
        raise Error("The replay did not reach its answer. `rlm-workbench doctor` checks this installation.")
