"""Putting a run's engine together. Each part is handed the few others that it uses."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rlm_workbench.engine.answers import AnswerChecker
from rlm_workbench.engine.baselines import Baseline
from rlm_workbench.engine.cell import CellHost
from rlm_workbench.engine.conversation import Conversation, output_chars
from rlm_workbench.engine.ending import Ending
from rlm_workbench.engine.loop import Loop
from rlm_workbench.engine.namespace import Namespace
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.setup import ContextView, Setup
from rlm_workbench.engine.stopping import StopConditions
from rlm_workbench.engine.tools.admission import Admission
from rlm_workbench.engine.tools.asking import Asking
from rlm_workbench.engine.tools.call import Tool, ToolKind
from rlm_workbench.engine.tools.delegating import Delegating
from rlm_workbench.engine.tools.looking import Looking
from rlm_workbench.engine.tools.mapping import Mapping
from rlm_workbench.engine.tools.noting import Noting
from rlm_workbench.engine.tools.reading import Reading
from rlm_workbench.engine.tools.submitting import Submitting
from rlm_workbench.jobs.job import SubModel
from rlm_workbench.jobs.quotes import QuoteChecker
from rlm_workbench.jobs.scheduler import Scheduler
from rlm_workbench.jobs.sender import Sender


@dataclass(frozen=True)
class Engine:
    """The parts of a run that the API drives."""

    loop: Loop
    baseline: Baseline
    rules: Rules
    stop: StopConditions
    noting: Noting


def assemble(sender: Sender, view: ContextView, setup: Setup, namespace: Namespace, level: int = 1) -> Engine:
    """The engine for a run, or at a deeper `level` for a child run. `namespace` may come from an earlier engine."""
    log, ledger, contract = sender.log, sender.ledger, setup.contract
    sub, scheduler = SubModel(setup.sub, setup.settings.sample), Scheduler(sender)
    rules, quotes = Rules(contract, log, view), QuoteChecker(view.context, log.journal)
    stop = StopConditions(log, view, rules)
    answers = AnswerChecker(contract, setup.shape, quotes, scheduler, sub)
    admission = Admission(log, ledger, scheduler)

    reading, noting = Reading(log, view, rules), Noting(log, rules, quotes)
    asking = Asking(admission, sub, contract.sub_call_tokens)
    mapping = Mapping(admission, sub, contract.sub_call_tokens, view, rules, quotes)
    by_kind: dict[ToolKind, list[Callable[..., Any]]] = {
        ToolKind.SEARCH: [reading.get_outline, reading.grep, reading.search],
        ToolKind.READ: [reading.read, reading.get_chunks, reading.get_output],
        ToolKind.NOTE: [noting.add_note, noting.get_notes, noting.next_pass],
        ToolKind.ASK: [asking.llm_query, asking.llm_query_batched, mapping.llm_map],
        ToolKind.SUBMIT: [Submitting(log, view.reader, answers, stop).SUBMIT],
    }
    if view.has_look(setup.settings):
        by_kind[ToolKind.ASK].append(Looking(admission, sub, contract.sub_call_tokens, rules).look)
    if delegates := level < setup.settings.depth:
        delegating = Delegating(sender, setup, rules, admission, functools.partial(_child_loop, level=level + 1))
        by_kind[ToolKind.ASK] += [delegating.rlm_query, delegating.rlm_query_batched]
    tools = {function.__name__: Tool(function, kind) for kind, functions in by_kind.items() for function in functions}
    tools |= {name: Tool(function, ToolKind.USER) for name, function in setup.tools.items()}

    namespace.serve(CellHost(setup.settings.sandbox, tools, output_chars(setup.root.limits), view, rules, sender))
    ending = Ending(log, ledger, rules, takes_prose=setup.shape is None)
    loop = Loop(log, setup.root, sender, Conversation(log, setup, rules, delegates), namespace, ending)
    return Engine(loop, Baseline(sender, setup.root, view, rules, answers, stop), rules, stop, noting)


def _child_loop(sender: Sender, view: ContextView, setup: Setup, level: int) -> Loop:
    return assemble(sender, view, setup, Namespace(), level).loop
