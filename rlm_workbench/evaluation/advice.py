"""rlm.triage: which strategy to use, why, and what each would cost."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rlm_workbench.api.connecting import set_up
from rlm_workbench.api.options import Options
from rlm_workbench.api.run import some_text
from rlm_workbench.context import Context, Reader
from rlm_workbench.engine import triage as rules
from rlm_workbench.engine.baselines import RETRIEVED_CHUNKS
from rlm_workbench.engine.prompts import render
from rlm_workbench.engine.setup import Setup
from rlm_workbench.errors import Error
from rlm_workbench.evaluation.cards import card, grid, text_grid
from rlm_workbench.evaluation.cases import context_of
from rlm_workbench.jobs.job import SubModel
from rlm_workbench.jobs.prompt_job import PromptJob
from rlm_workbench.jobs.shapes import json_values
from rlm_workbench.jobs.standalone import run_standalone
from rlm_workbench.models import Limits
from rlm_workbench.models.keys import settings
from rlm_workbench.views import wording
from rlm_workbench.views.markup import badge, join, one_line, tag

NAMES = {"plain": "a plain prompt", "rag": "RAG", "rlm": "an RLM"}
_REPLY_TOKENS, _CHUNK_TOKENS, _BATCH_TOKENS = 400, 570, 9_000
_FIRST_TURN_TOKENS, _OUTPUT_TOKENS = 2_500, 2_500  # the instructions with the map; what a cell prints
_TURNS: dict[rules.Work | None, int] = {"local": 3, "gist": 3, "complete": 4, "pairs": 5}
_OPEN_ENDED_TURNS = 7
_ASKING_TOKENS = 4_000  # leaves room for a model that reasons


class Estimate(NamedTuple):
    """Rough. `calls` counts every request, and `dollars` is None where a price is unknown."""

    calls: int
    tokens: int
    dollars: float | None
    remark: str = ""


@dataclass(frozen=True)
class Triage:
    """`strategy` is plain, rag or rlm. `estimates` has an Estimate for each of the three."""

    strategy: str
    reasons: list[str]
    sure: bool
    estimates: dict[str, Estimate]

    def _rows(self) -> list[list[str]]:
        rows = [
            [name, f"{one.calls:,}", wording.compact(one.tokens), wording.dollars(one.dollars), one.remark]
            for name, one in self.estimates.items()
        ]
        return [["strategy", "calls", "tokens", "cost", ""], *rows]

    def __repr__(self) -> str:
        head = f'Use {NAMES[self.strategy]}: strategy="{self.strategy}"' + ("" if self.sure else " (unsure)")
        return "\n".join([head, *(f"- {why}" for why in self.reasons), "Rough estimates:", *text_grid(self._rows())])

    def _repr_html_(self) -> str:
        headings, *rows = self._rows()
        marked = ([tag("b", text) if row[0] == self.strategy else text for text in row] for row in rows)
        certainty = badge("sure", "good") if self.sure else badge("unsure", "warn")
        option = tag("code", f'strategy="{self.strategy}"')
        return card(
            tag("div.row", tag("span.question", f"Use {NAMES[self.strategy]}"), join(certainty, option)),
            tag("ul", (tag("li", why) for why in self.reasons)),
            grid(headings, marked),
            tag("p.quiet", "The estimates are rough. rlm.compare measures all three."),
        )


def triage(question: str, context: Any, ask: bool | Literal["unsure"] = False, **options: Any) -> Triage:
    """Say whether a question calls for a plain prompt, RAG or an RLM. It needs no model, and sends nothing.

    With a model named, its window and prices are used. `ask=True` has the sub-model read the question and a map of
    the context, in one small request; `ask="unsure"` does so only where the rules are unsure.
    """
    if ask not in (True, False, "unsure"):
        raise Error(f'ask must be True, False or "unsure", not {ask!r}.')
    question, context = some_text(question, "The question"), context_of(context)
    setup = _connected(Options.given(options), context, needed=bool(ask))
    ground, budget = rules.survey(context), setup.settings.budget
    too_small = rules.obstacle(question, ground, setup.root.limits, budget)
    choice = rules.choose(question, ground, too_small)
    if ask is True or (ask and not choice.sure):
        work, said = _ask(setup, question, context)
        choice = rules.choose(question, ground, too_small, work) if work else choice
        choice.reasons.insert(0, said)

    plain = ground.plain_tokens(question)
    retrieved = rules.Ground(min(ground.tokens, RETRIEVED_CHUNKS * _CHUNK_TOKENS), RETRIEVED_CHUNKS, ground.kind)
    estimates = {
        "plain": _priced(setup.root.limits, 1, plain, too_small and f"does not fit {too_small}"),
        "rag": _priced(setup.root.limits, 1, retrieved.plain_tokens(question), f"reads {RETRIEVED_CHUNKS} chunks"),
        "rlm": _of_rlm(setup, ground, choice.work),
    }
    return Triage(choice.strategy, choice.reasons, choice.sure, estimates)


def _connected(options: Options, context: Context, needed: bool) -> Setup:
    return set_up(options, context, offline=not (needed or options.model or settings().get("RLM_MODEL")))


def _priced(limits: Limits, calls: int, sent: int, remark: str = "") -> Estimate:
    replied = calls * _REPLY_TOKENS
    dollars = limits.dollars(sent, replied)
    return Estimate(calls, sent + replied, dollars, remark)


def _of_rlm(setup: Setup, ground: rules.Ground, work: rules.Work | None) -> Estimate:
    """Each turn sends the earlier ones again. Work on every item also sends all of the text to the sub-model."""
    turns = max(_TURNS.get(work, _OPEN_ENDED_TURNS), 2 * len(setup.contract.passes))
    growth = min(_OUTPUT_TOKENS, ground.tokens) + _REPLY_TOKENS
    root = _priced(setup.root.limits, turns, sum(_FIRST_TURN_TOKENS + turn * growth for turn in range(turns)))
    if work in ("local", "connected", None) or ground.tokens <= 2 * _OUTPUT_TOKENS:
        return root
    budget = setup.settings.budget
    sub = _priced(setup.sub.limits, math.ceil(ground.tokens / _BATCH_TOKENS), ground.tokens)
    dollars = None if root.dollars is None or sub.dollars is None else root.dollars + sub.dollars
    over = (budget.tokens and sub.tokens > budget.tokens) or (budget.dollars and (dollars or 0) > budget.dollars)
    remark = "if all of the text must be read" + ", which is over the budget" * bool(over)
    return Estimate(root.calls + sub.calls, root.tokens + sub.tokens, dollars, remark)


def _ask(setup: Setup, question: str, context: Context) -> tuple[rules.Work | None, str]:
    """The kind of work as the sub-model reads it, and a sentence on that. The rules still choose the strategy."""
    prompt = render("triage", question=question, map=Reader(context).describe(), kinds=rules.WORK)
    client = setup.sub
    most = min(_ASKING_TOKENS, client.limits.max_output or _ASKING_TOKENS)
    result = run_standalone(PromptJob(SubModel(client, 0), [prompt], None, most), setup.settings)[0]
    if result.failure:
        return None, f"The sub-model could not be asked, so the rules alone decided. {result.error}"
    for said in json_values(result.value):
        for work in rules.WORK:
            if isinstance(said, dict) and str(said.get("work")).strip().lower() == work:
                return work, f"{client.name} read the question: {one_line(str(said.get('reason') or work), 300)}"
    return None, "The sub-model's reply named no kind of work, so the rules alone decided."
