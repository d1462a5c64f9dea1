"""A contract's stop conditions: whether they hold, and whether they ever could."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rlm_workbench.context import Span, intersect, merge, size, subtract
from rlm_workbench.contracts import Contract
from rlm_workbench.engine import findings
from rlm_workbench.engine.conversation import output_chars
from rlm_workbench.engine.rules import Rules, lacking_notes
from rlm_workbench.engine.setup import ContextView
from rlm_workbench.engine.syntax import answer_is_typed_out
from rlm_workbench.errors import Error
from rlm_workbench.jobs.packing import largest_batch
from rlm_workbench.journal.events import Submitted
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Author, Finding
from rlm_workbench.journal.state import SEEN, HeatKind
from rlm_workbench.models import Limits


class Unmet(NamedTuple):
    what: str
    remedy: str


def needs_cells(contract: Contract) -> bool:
    """Whether the contract has a stop condition that no answer to a single prompt can meet."""
    stop = contract.stop
    return bool(stop.notes or stop.coverage or stop.examined or stop.computed)


@dataclass(frozen=True)
class StopConditions:
    log: RunLog
    view: ContextView
    rules: Rules

    def unmet(self, offer: Submitted, has_open_questions: bool) -> list[Unmet]:
        """Each condition that does not hold for this answer, and what to do about it."""
        with self.log.journal.lock:
            return [*self._of_the_work(), *self._of_the_answer(offer, has_open_questions)]

    def check_feasible(self, root: Limits, sub: Limits) -> None:
        """Raise Error, before anything is spent, for a contract that the budget or the context rules out."""
        contract, budget = self.rules.contract, self.log.state.settings.budget
        for card in contract.passes:
            if card.scope not in ("all", "noted"):
                self.view.context.select(card.scope)
        if contract.stop.supported and not budget.calls:
            raise Error(
                f"The {contract.name} contract checks claims with sub-calls, and the budget has none. Raise calls."
            )
        needed = size(self.rules.contract_scope()) * contract.stop.coverage - size(self._covered())
        if needed <= 0:
            return
        tokens = int(needed / 4.5 * (sub.token_ratio or 1))
        calls = math.ceil((needed - budget.turns * output_chars(root)) / largest_batch(sub))
        dollars, short = tokens * sub.price().input, []
        if calls > budget.calls:
            short.append(f"{calls:,} sub-calls (the budget has {budget.calls:,})")
        if budget.tokens and tokens > budget.tokens:
            short.append(f"{tokens:,} tokens (the budget has {budget.tokens:,})")
        if budget.dollars and dollars > budget.dollars:
            short.append(f"${dollars:,.2f} (the budget has ${budget.dollars:g})")
        if short:
            raise Error(
                f"The contract cannot be met: seeing {contract.stop.coverage:.0%} of the scope takes at least "
                f"{' and '.join(short)}. "
                "Raise the budget, narrow the contract's scope, or lower stop.coverage. Nothing was spent."
            )

    def _of_the_answer(self, offer: Submitted, has_open_questions: bool) -> Iterator[Unmet]:
        stop, wanted = self.rules.contract.stop, self.rules.contract.answer
        verified = len({citation.span for citation in offer.citations if citation.verified and citation.quote})
        if verified < stop.evidence:
            yield Unmet(
                f"it has {verified} verified citations of the {stop.evidence} required",
                'Add citations=[{"ref": ..., "quote": ...}] with exact quotes.',
            )
        code = self.log.state.turns[-1].code
        if stop.computed and (code is None or answer_is_typed_out(code)):
            yield Unmet("it was typed out, not built by code", "Build it from the variables that hold your results.")
        if wanted.confidence and not offer.confidence:
            yield Unmet("it gives no confidence", 'Add confidence="high", "medium" or "low".')
        if wanted.open_questions and not has_open_questions:
            yield Unmet("it gives no open_questions", "Add open_questions=[...], or [] if there are none.")
        if stop.supported and not any(citation.claim and citation.verified for citation in offer.citations):
            yield Unmet("no verified citation has a claim", 'Give each a "claim": the one thing that its quote shows.')

    def _of_the_work(self) -> Iterator[Unmet]:
        stop = self.rules.contract.stop
        missing = [lacking_notes(stop.notes, self.log.state.kept_notes), self.rules.unsaved_notes()]
        if any(missing):
            yield Unmet(f"it needs {' and '.join(filter(None, missing))}", "Save them with add_note.")
        if stop.coverage:
            yield from self._unseen(stop.coverage)
        if stop.examined:
            yield from self._unexamined()
        if stop.spot_checks and (short := self._spot_checks_short(stop.spot_checks)):
            remedy = "read() the refs of some llm_map results, and look at the output."
            yield Unmet(f"it needs {short} more spot checks", remedy)

    def _covered(self) -> list[Span]:
        """A contract's coverage is of the text. Figures that went unread are told beside the answer."""
        return [*self.log.top.spans(*SEEN), *self.log.top.started.figures]

    def _unseen(self, wanted: float) -> Iterator[Unmet]:
        scope, context = self.rules.contract_scope(), self.view.context
        places = context.corpus.places(subtract(scope, self._covered()))
        unseen = [context.corpus.span(place) for place in places]
        unseen = [span for span in unseen if span[1] - span[0] > 200 or context.text(span).strip()]
        share = 1 - size(unseen) / size(scope)
        if share < wanted:
            refs = ", ".join(map(context.ref, sorted(unseen, key=lambda span: span[0] - span[1])[:5]))
            yield Unmet(
                f"{int(share * 1000) / 10:g}% of the scope was seen, of the {wanted:.0%} required",
                f"The largest of {len(unseen):,} unseen stretches: {refs}. Read them, or send them through llm_map.",
            )

    def _unexamined(self) -> Iterator[Unmet]:
        scope, state = self.rules.contract_scope(), self.log.state
        units = [unit for unit in findings.units(self.view.context, self.view.reader) if intersect([unit.span], scope)]
        standings = findings.standings([unit.span for unit in units], state.maps, findings.verdict_notes(state))
        refs = [unit.ref for unit, each in zip(units, standings, strict=True) if each.finding is Finding.UNEXAMINED]
        if refs:
            yield Unmet(
                f"{len(refs):,} of {len(units):,} documents or rows are unexamined",
                f'Among them: {", ".join(refs[:5])}. Judge them with llm_map, or settle them with a "verdict" note.',
            )

    def _spot_checks_short(self, wanted: int) -> int:
        """How many more are needed. One is done once the user or the root has read an item in an earlier turn."""
        state = self.log.state
        items = {item.span for job in state.maps for item in job.started.items if item.span}
        if not items:
            return 0
        read, seen = [], state.spans(HeatKind.ROOT)
        for turn in state.turns[state.maps[0].started.turn - 1 : -1]:
            spans = merge([span for tool in turn.tools for span in tool.read])
            read += spans if turn.by is Author.USER else intersect(spans, seen)
        read = merge(read)
        return max(0, min(wanted, len(items)) - sum(bool(intersect([span], read)) for span in items))
