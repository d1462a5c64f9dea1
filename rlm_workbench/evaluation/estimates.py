"""What each strategy would cost, from samples of the context. Nothing is cut, packed or sent."""

import math
import re
from typing import NamedTuple

from rlm_workbench.context import Context
from rlm_workbench.engine.baselines import RETRIEVED_CHUNKS
from rlm_workbench.engine.setup import Setup
from rlm_workbench.engine.triage import Ground, Work, obstacle
from rlm_workbench.jobs import packing
from rlm_workbench.jobs.line_sizes import line_tokens
from rlm_workbench.jobs.meter import Meter
from rlm_workbench.journal.budget import Spend
from rlm_workbench.models import Limits, estimate_tokens

_REPLY_TOKENS = 400
_CHUNK_CHARS, _CHUNK_TOKENS = 1_700, 570
# As in the trial's runs: the instructions with the map, a cell, and what it prints.
_FIRST_TURN_TOKENS, _CELL_TOKENS, _OUTPUT_TOKENS = 1_400, 200, 1_300
_USUAL_TURNS, _OPEN_ENDED_TURNS = 3, 5
_ROOT_READS_TOKENS, _ROOT_READS_ROWS = 5_000, 100  # up to these, it needs no sub-model
_LABELS_EACH = re.compile(
    r"\b(classif|categor|label|tag|tabulat|group|sort|rank|distribution|break ?down|(most|least) (common|frequent)"
    r"|top \d|(kinds|types|sorts|topics|themes)\b|(for|of) each\b)",
    re.I,
)
_BATCH_TOKENS, _TAG_TOKENS = 160, 11  # what llm_map's prompt adds to a batch, and to an item


class Estimate(NamedTuple):
    """Rough. `calls` counts every request, and `dollars` is None where a price is unknown."""

    calls: int
    tokens: int
    dollars: float | None
    remark: str = ""


def estimates(question: str, context: Context, setup: Setup, ground: Ground, work: Work | None) -> dict[str, Estimate]:
    limits = setup.root.limits
    too_small = obstacle(question, ground, limits, setup.settings.budget)
    retrieved = Ground(min(ground.tokens, RETRIEVED_CHUNKS * _CHUNK_TOKENS), RETRIEVED_CHUNKS, ground.kind)
    return {
        "plain": _of_one_prompt(limits, ground.plain_tokens(question), too_small and f"does not fit {too_small}"),
        "rag": _of_one_prompt(limits, retrieved.plain_tokens(question), f"reads {RETRIEVED_CHUNKS} chunks"),
        "rlm": _of_rlm(question, context, setup, ground, work),
    }


def _of_one_prompt(limits: Limits, estimate: int, remark: str) -> Estimate:
    spend = Meter.of(limits).expected(estimate, _REPLY_TOKENS)
    return Estimate(1, spend.tokens, spend.dollars if limits.is_priced else None, remark)


def _of_rlm(question: str, context: Context, setup: Setup, ground: Ground, work: Work | None) -> Estimate:
    """The root model's turns. Work on every item also sends all of the text to the sub-model."""
    is_open_ended = work in ("connected", "conflicts", None)
    turns = max(_OPEN_ENDED_TURNS if is_open_ended else _USUAL_TURNS, 2 * len(setup.contract.passes))
    spend, is_priced, remark = _of_turns(setup.root.limits, turns, ground), setup.root.limits.is_priced, ""
    is_long = ground.tokens > _ROOT_READS_TOKENS or ground.rows > _ROOT_READS_ROWS
    if is_long and work not in ("local", "connected", None):
        budget = setup.settings.budget
        spend += _of_reading_all(question, context, setup, ground)
        is_priced, remark = is_priced and setup.sub.limits.is_priced, "if all of the text must be read"
        if spend.tokens > (budget.tokens or math.inf) or spend.dollars > (budget.dollars or math.inf):
            remark += ", which is over the budget"
    return Estimate(turns + spend.calls, spend.tokens, spend.dollars if is_priced else None, remark)


def _of_turns(limits: Limits, turns: int, ground: Ground) -> Spend:
    """Each turn sends the earlier ones again, and those are read from the provider's prompt cache."""
    ratio, price = Meter.of(limits).ratio, limits.price()
    growth = min(_OUTPUT_TOKENS, ground.tokens) + _CELL_TOKENS
    prompts = [ratio * (_FIRST_TURN_TOKENS + turn * growth) for turn in range(turns)]
    replied = turns * _CELL_TOKENS
    dollars = prompts[-1] * price.cache_write + sum(prompts[:-1]) * price.cache_read + replied * price.output
    return Spend(tokens=round(sum(prompts)) + replied, dollars=dollars)


def _of_reading_all(question: str, context: Context, setup: Setup, ground: Ground) -> Spend:
    """One llm_map over a table's rows, or else over the chunks. For short items, its own lines cost the most."""
    items = ground.rows or max(ground.documents, context.size // _CHUNK_CHARS)
    limits, item_chars = setup.sub.limits, context.size / items
    batches = packing.batches_for(items, item_chars, packing.largest_batch(limits), setup.settings.budget.calls)
    names = context.corpus.names.all[:100] if ground.documents > 1 else [""]
    tags = items * (_TAG_TOKENS + estimate_tokens(" ".join(names)) / len(names))
    estimate = (ground.tokens + tags) / batches + _BATCH_TOKENS + 2 * estimate_tokens(question)
    line = line_tokens(None, item_chars)
    replied = line.matching if ground.rows and _LABELS_EACH.search(question) else line.expected
    each = Meter.of(limits).expected(estimate, replied * items / batches)
    return Spend(calls=batches, tokens=each.tokens * batches, dollars=each.dollars * batches)
