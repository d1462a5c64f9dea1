"""The ways to come by a run."""

import dataclasses
import os
from typing import Any

from rlm_workbench.api import home
from rlm_workbench.api.connecting import MANUAL_CALLS, set_up
from rlm_workbench.api.driver import Driver
from rlm_workbench.api.options import Options
from rlm_workbench.api.reopening import READERS, as_the_run_had_it
from rlm_workbench.api.run import Run, check_question
from rlm_workbench.context import Context, Reader
from rlm_workbench.contracts import Contract
from rlm_workbench.engine.stopping import needs_cells
from rlm_workbench.engine.triage import choose_strategy
from rlm_workbench.errors import Error
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import Status, Strategy
from rlm_workbench.models.manual import Manual


def ask(question: str, context: Any, **options: Any) -> Run:
    """Answer a question about a context, and block until the run ends.

    The context is a str, list, dict or DataFrame, or what `rlm.load` returns. The options are model, sub_model,
    api_base, api_key, contract, answer_type, budget, tools, depth, strategy, sandbox and cache.
    """
    run = prepare(question, context, **options)
    try:
        return run.finish()
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"The work is kept. To go on: rlm.open_run({run.id!r}, context).finish(model=...)")
        raise


def start(question: str, context: Any, **options: Any) -> Run:
    """Like `ask`, but paused before the first cell."""
    return prepare(question, context, **options).propose()


def prepare(question: str, context: Any, **options: Any) -> Run:
    """A run that is checked and ready, with nothing sent yet."""
    check_question(question)
    chosen, context = Options.given(options), as_context(context)
    setup, reader = set_up(chosen, context), Reader(context)
    if setup.settings.strategy is Strategy.AUTO:
        if needs_cells(setup.contract):
            strategy = Strategy.RLM
        else:
            strategy = Strategy(choose_strategy(question, context, setup.root.limits, setup.settings.budget))
        setup = dataclasses.replace(setup, settings=dataclasses.replace(setup.settings, strategy=strategy))
    run_id, created = home.new_identity()
    started = ev.Started(
        id=run_id,
        created=created,
        question=question,
        settings=setup.settings,
        size=context.size,
        map=reader.describe(),
        skipped=context.skipped_files,
        variables=[name for name in context.roots if name != "context"],
        figures=context.corpus.unread_figures,
        readers=READERS,
    )
    driver, strategy = Driver(Journal.begin(started), context, reader, chosen, setup), setup.settings.strategy
    driver.journal.append(ev.PassStarted(driver.engine.rules.first_pass if strategy is Strategy.RLM else str(strategy)))
    driver.check()
    return Run(driver.journal, context, chosen, driver)


def open_run(path: str | os.PathLike[str], context: Any = None, **options: Any) -> Run:
    """Open a journal by its path or its id in `rlm.runs()`. Opening executes nothing.

    It can be viewed alone, and goes on if it has its context. Endpoints, tools and `trusted` come from the caller.
    """
    journal = home.find_journal(path)
    state, stored = journal.state, journal.state.settings
    if context is not None:
        if not state.started.map:
            raise Error("This run cannot go on, because its beginning is lost. Open it without a context to view it.")
        context = as_the_run_had_it(_as_known(context, state.started.variables), state)
    journal.close_open_calls()
    if state.status is Status.RUNNING:
        journal.append(ev.StatusChanged(Status.PAUSED, "Its kernel stopped. The work is kept; finish() goes on."))
    by_hand = ("calls", MANUAL_CALLS) if stored.sub_model == Manual.name else None  # a live model is not held to it
    kept = {
        "contract": Contract.restore(stored.contract) if stored.contract else None,
        "budget": {name: limit for name, limit in vars(stored.budget).items() if (name, limit) != by_hand},
        "depth": stored.depth,
        "strategy": stored.strategy,
        "sample": stored.sample,
        "answer_type": stored.answer_schema,
        "sandbox": "portable" if stored.sandbox == "portable" else None,
    }
    return Run(journal, context, Options.given(kept).changed(options))


def names_a_path(value: Any) -> bool:
    """Whether this is the name of an existing file or folder, which is never meant as the text to ask about."""
    # os.path answers False where Path would raise, as for a name that is too long.
    return isinstance(value, str) and 0 < len(value) < 4096 and os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111


def as_context(value: Any) -> Context:
    if names_a_path(value):
        raise Error(f"The context is only the name of a file or folder. Read it first: rlm.load({value!r})")
    return value if isinstance(value, Context) else Context(value)


def _as_known(value: Any, names: list[str]) -> Context:
    """The context under the names by which the run's cells knew it."""
    if len(names) == 1:
        return Context.of({names[0]: value})
    return Context.of(value) if names and isinstance(value, dict) and value else as_context(value)
