"""Child runs: a part of the question, worked in a loop of its own on the parent's budget, journal and heat."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from rlm_workbench.context import Span, merge
from rlm_workbench.contracts import Contract
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import rules
from rlm_workbench.engine.cell import TOOLS, Tool
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.loop import Loop
from rlm_workbench.engine.prompts import fenced
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Halt
from rlm_workbench.engine.tools.asking import check_calls
from rlm_workbench.engine.tools.use import Use
from rlm_workbench.errors import Error
from rlm_workbench.sandbox import decode

CHILD_TURNS = 10
_AT_ONCE = 6  # each has a worker


def tools_of(runtime: Runtime) -> dict[str, Tool]:
    return TOOLS | DELEGATING if runtime.may_delegate else TOOLS


def rlm_query(use: Use, question: str, where: Any = None) -> Any:
    [answer] = rlm_query_batched(use, [question], [where])
    if answer is None:
        raise Error(use.remarks[-1])
    return answer


def rlm_query_batched(use: Use, questions: list[str], where: Any = None) -> list[Any]:
    if not isinstance(questions, list | tuple) or not all(isinstance(each, str) and each for each in questions):
        raise Error("Give the questions as a list of str.")
    places = where if isinstance(where, list | tuple) else [where] * len(questions)
    if len(places) != len(questions):
        raise Error(f"`where` needs one entry a question: {len(questions)}, not {len(places)}.")
    check_calls(use, len(questions))
    stopping = threading.Event()

    def tick() -> None:
        if stopping.is_set():
            raise Halt("paused", "")

    children = [_child(use, index, *pair, tick) for index, pair in enumerate(zip(questions, places, strict=True))]
    by_hand = use.runtime.sub.name == "manual"
    with ThreadPoolExecutor(1 if by_hand else _AT_ONCE, "rlm-child") as threads:
        try:
            futures = [threads.submit(_work, child) for child in children]
            while wait(futures, timeout=0.04).not_done:
                use.runtime.tick()
        finally:
            stopping.set()
    for future in futures:
        future.result()
    for index, state in enumerate(child.state for child in children):
        if state.status != "answered":
            use.remarks.append(f"Child run {index} ended {state.status} and is None. {state.reason}")
    return [decode(c.state.submissions[-1].answer) if c.state.status == "answered" else None for c in children]


DELEGATING: dict[str, Tool] = {"rlm_query": rlm_query, "rlm_query_batched": rlm_query_batched}


def _child(use: Use, index: int, question: str, where: Any, tick: Any) -> Runtime:
    parent = use.runtime
    contract = Contract.load("default").change(
        actions=sorted({*parent.contract.actions_of(rules.card(parent)), "submit"})
    )
    spans, variables, description = _part(use, where)
    # The name is the same when an interrupted cell runs again, so the child goes on where it stopped.
    name = f"{use.turn.number}.{use.index + 1}.{index + 1}-{digest(question, spans)[:4]}"
    child = dataclasses.replace(
        parent,
        contract=contract,
        root=parent.sub,
        shape=None,
        tick=tick,
        child=f"{parent.child}/{name}".lstrip("/"),
        child_variables=variables,
        child_spans=spans,
        level=parent.level + 1,
    )
    if child.child not in parent.top.children:
        settings = dataclasses.replace(
            parent.state.settings,
            model=parent.sub.name,
            contract=contract.model_dump(),
            answer_schema=None,
            budget=dataclasses.replace(parent.budget, turns=CHILD_TURNS),
        )
        child.log(ev.Started(child.child, parent.top.created, question, settings, parent.context.size, description))
        child.log(ev.PassStarted(rules.FIRST_PASS))
    return child


def _part(use: Use, where: Any) -> tuple[list[Span] | None, dict[str, Any] | None, str]:
    """The child's spans, its variables and its map."""
    parent, context = use.runtime, use.runtime.context
    if where is None:
        return use.scope(), parent.child_variables, parent.state.started.map
    try:
        spans = merge(context.select(where))
        texts = {context.ref(span): context.text(span) for span in context.select(where)}
    except Error:
        if not isinstance(where, str) or len(where) < 200:
            raise
        # Not a ref, but the text itself.
        spans, texts = parent.reader.trace(where, remember=False).spans, {"the text": where}
    use.check_scope(spans, "That part")
    (first, text), total = next(iter(texts.items())), sum(map(len, texts.values()))
    kind = f"a str: {first}" if len(texts) == 1 else f"a dict of {len(texts)} texts, by ref: {list(texts)[:30]}"
    description = f"`context` is {kind}. It has {total:,} characters, and begins:\n{fenced(text[:600])}"
    return spans, {"context": text if len(texts) == 1 else texts}, description


def _work(child: Runtime) -> None:
    loop = Loop(child, tools_of(child))
    try:
        child.tick()
        if not child.state.ended:
            child.log(ev.StatusChanged("running"))
            loop.finish()
    except Halt as halt:
        child.log(ev.StatusChanged(halt.status, halt.reason))
        if halt.status == "paused":
            raise
    finally:
        loop.namespace.close()
