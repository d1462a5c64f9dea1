"""rlm.triage: which strategy to use, why, and what each would cost."""

from dataclasses import dataclass
from typing import Any, Literal

from rlm_workbench.api.connecting import set_up
from rlm_workbench.api.options import Options
from rlm_workbench.api.run import some_text
from rlm_workbench.context import Context, Reader
from rlm_workbench.engine import triage as rules
from rlm_workbench.engine.prompts import render
from rlm_workbench.engine.setup import Setup
from rlm_workbench.errors import Error
from rlm_workbench.evaluation.cards import card, grid, text_grid
from rlm_workbench.evaluation.cases import context_of
from rlm_workbench.evaluation.estimates import Estimate, estimates
from rlm_workbench.jobs.job import SubModel
from rlm_workbench.jobs.prompt_job import PromptJob
from rlm_workbench.jobs.shapes import json_values
from rlm_workbench.jobs.standalone import run_standalone
from rlm_workbench.models.keys import settings
from rlm_workbench.printable import printable
from rlm_workbench.views import wording
from rlm_workbench.views.markup import badge, join, one_line, tag

NAMES = {"plain": "a plain prompt", "rag": "RAG", "rlm": "an RLM"}
_ASKING_TOKENS = 2_000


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
        reasons = [printable(f"- {why}") for why in self.reasons]
        return "\n".join([head, *reasons, "Rough estimates:", *text_grid(self._rows())])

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

    return Triage(
        choice.strategy, choice.reasons, choice.sure, estimates(question, context, setup, ground, choice.work)
    )


def _connected(options: Options, context: Context, needed: bool) -> Setup:
    return set_up(options, context, offline=not (needed or options.model or settings().get("RLM_MODEL")))


def _ask(setup: Setup, question: str, context: Context) -> tuple[rules.Work | None, str]:
    """The kind of work as the sub-model reads it, and a sentence on that. The rules still choose the strategy."""
    prompt = render("triage", question=question, map=Reader(context).describe(), kinds=rules.WORK)
    client = setup.sub
    result = run_standalone(PromptJob(SubModel(client, 0), [prompt], None, _ASKING_TOKENS), setup.settings)[0]
    if result.failure:
        return None, f"The sub-model could not be asked, so the rules alone decided. {result.error}"
    for said in json_values(result.value):
        for work in rules.WORK:
            if isinstance(said, dict) and str(said.get("work")).strip().lower() == work:
                return work, f"{client.name} read the question: {one_line(str(said.get('reason') or work), 300)}"
    return None, "The sub-model's reply named no kind of work, so the rules alone decided."
