"""Tools that look at the context. They cost nothing and change nothing, so the journal stores no result of theirs."""

from typing import Any

from rlm_workbench.context import Shown
from rlm_workbench.engine import rules
from rlm_workbench.engine.tools.use import Use
from rlm_workbench.errors import Error
from rlm_workbench.sandbox import Displayed


def get_outline(use: Use, where: Any = None) -> Displayed:
    return _displayed(use, use.runtime.reader.outline(use.within(where, rules.contract_scope(use.runtime))))


def grep(use: Use, pattern: str, where: Any = None, around: int = 0, ignore_case: bool | None = None) -> Displayed:
    within = use.within(where, rules.contract_scope(use.runtime))
    return _displayed(use, use.runtime.reader.grep(pattern, within, around=around, ignore_case=ignore_case))


def search(use: Use, query: str, k: int = 10, where: Any = None) -> Displayed:
    return _displayed(use, use.runtime.reader.search(query, k, use.within(where, rules.contract_scope(use.runtime))))


def read(use: Use, ref: Any, expand: bool = False) -> Displayed:
    use.read = use.runtime.context.select(ref)
    use.check_scope(use.read, ref)
    return _displayed(use, use.runtime.reader.read(ref, expand=expand))


def get_chunks(use: Use, where: Any = None) -> Displayed:
    return _displayed(use, use.runtime.reader.chunks(use.within(where, use.scope())))


def get_output(use: Use, turn: int) -> str:
    earlier = use.runtime.state.turns[: use.turn.number - 1]
    if not (isinstance(turn, int) and 0 < turn <= len(earlier) and (ran := earlier[turn - 1].ran)):
        raise Error(f"Turn {turn!r} has no output. The turns so far are 1 to {len(earlier)}.")
    return ran.output


def _displayed(use: Use, shown: Shown) -> Displayed:
    use.matched = shown.matched
    return Displayed(shown.value, shown.text)
