"""The magics, and the defaults that %config RLM sets. Their work is in commands.py, which is imported on first use."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import traitlets
from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, line_cell_magic, magics_class, no_var_expand
lazy from IPython.display import display

from rlm_workbench.errors import Error
from rlm_workbench.models import Model, preload
from rlm_workbench.models.keys import settings
from rlm_workbench.notebook import flags
lazy from rlm_workbench.api import defaults
lazy from rlm_workbench.contracts import Contract
lazy from rlm_workbench.evaluation import Blueprint
lazy from rlm_workbench.notebook.commands import Commands

_HELP = """Ask a question about variables of any size, and watch the run.

    %%rlm repo --contract codebase --out run
    Where does the rounding error come from?

The line names variables and options. The body is the question, and is sent as typed.
Set defaults with `%config RLM.model = "..."`; `%config RLM` lists them.

{options}
As a line magic, it steers the latest run, or the one that a variable or an id names (`%rlm step run`):

{commands}
"""


@contextlib.contextmanager
def _in_one_line() -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise UsageError(" ".join(str(error).split("\n"))) from None


def _warm(model: Any) -> None:
    """Import litellm while the user types, unless this model would never need it."""
    name = getattr(model, "name", model)
    if isinstance(name, str) and name.strip() and not Model(name).is_offline:
        preload()


@magics_class
class RLM(Magics):
    """Defaults for %%rlm, rlm.ask and rlm.start. None leaves an option as the library has it."""

    model = traitlets.Any(None, help='A litellm name, "manual", "recorded:PATH" or an rlm.Model.').tag(
        config=True, option=True
    )
    sub_model = traitlets.Any(None, help="The model for sub-calls.").tag(config=True, option=True)
    api_base = traitlets.Unicode(None, allow_none=True, help="The model's endpoint.").tag(config=True, option=True)
    contract = traitlets.Any(None, help="A built-in's name, a YAML file or a Contract.").tag(config=True, option=True)
    budget = traitlets.Any(None, help='Limits to change, such as {"dollars": 0.5}.').tag(config=True, option=True)
    cache = traitlets.Bool(None, allow_none=True, help="Whether stored replies are reused.").tag(
        config=True, option=True
    )
    depth = traitlets.Int(None, allow_none=True, help="Above 1, cells can start child runs.").tag(
        config=True, option=True
    )
    sandbox = traitlets.Enum(flags.CHOICES["--sandbox"], None, allow_none=True, help="Where cells run.").tag(
        config=True, option=True
    )
    strategy = traitlets.Enum(flags.CHOICES["--strategy"], None, allow_none=True, help="An RLM, or a baseline.").tag(
        config=True, option=True
    )
    widget = traitlets.Bool(True, help="Whether the magics show live panels.").tag(config=True)
    dock = traitlets.Bool(False, help="Whether the panels go in JupyterLab's right-hand bar.").tag(config=True)

    def __init__(self, shell: Any) -> None:
        super().__init__(shell)
        if self.model is None:
            with contextlib.suppress(Error):  # a .env that cannot be read is reported when a model is needed
                _warm(settings().get("RLM_MODEL"))

    @traitlets.observe(traitlets.All)
    def _set_default(self, change: Any) -> None:
        if change.name in self.trait_names(option=True):
            defaults.pop(change.name, None)
            defaults.update({} if change.new is None else {change.name: change.new})
            if change.name in ("model", "sub_model"):
                _warm(change.new)

    @functools.cached_property
    def _commands(self) -> Commands:
        return Commands(self.shell)

    @no_var_expand
    @line_cell_magic
    def rlm(self, line: str, cell: str | None = None) -> Any:
        with _in_one_line():
            return self._commands.steer(line) if cell is None else self._commands.ask(line, cell)

    rlm.__doc__ = _HELP.format(
        options=flags.ASK.format_help().partition("\n\n")[2].partition("\n\n")[2],
        commands="\n".join(f"    %rlm {name:<8} {meaning}" for name, meaning in flags.COMMANDS.items()),
    )

    @no_var_expand
    @cell_magic
    def rlm_cell(self, line: str, cell: str) -> None:
        """Run your own cell in a run's sandbox, in place of the one proposed.

            %%rlm_cell run
            grep("refund")

        With no name, it takes the latest run. --output-only prints the cell's output and shows no panels.
        """
        with _in_one_line():
            self._commands.cell(line, cell)

    @no_var_expand
    @cell_magic
    def rlm_contract(self, line: str, cell: str) -> None:
        """`%%rlm_contract NAME` reads the cell as a contract in YAML, sets the variable NAME and shows its card."""
        self._define("rlm_contract", Contract, line, cell)

    @no_var_expand
    @cell_magic
    def rlm_blueprint(self, line: str, cell: str) -> None:
        """`%%rlm_blueprint NAME` reads the cell as a blueprint in YAML, sets the variable NAME and shows its card."""
        self._define("rlm_blueprint", Blueprint, line, cell)

    def _define(self, magic: str, kind: Any, line: str, cell: str) -> None:
        with _in_one_line():
            if len(line.split()) != 1:
                raise Error(f"Give one name for the variable to set, as in %%{magic} mine.")
            name, value = flags.new_name(line.strip()), kind.from_yaml(cell)
        assert self.shell
        self.shell.push({name: value})
        display(value)
