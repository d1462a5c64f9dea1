"""llm_map as a cell sees it: which items it asks about, and the dict that it returns for each."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Context, Item, intersect
from rlm_workbench.engine.findings import is_one_table
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.setup import ContextView
from rlm_workbench.engine.tools.admission import Admission
from rlm_workbench.engine.tools.asking import commonest_cause
from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.engine.tools.reading import scope_of
from rlm_workbench.errors import Error
from rlm_workbench.jobs.job import SubModel
from rlm_workbench.jobs.line_sizes import SHORT
from rlm_workbench.jobs.map_job import MapJob
from rlm_workbench.jobs.prompts import shortened
from rlm_workbench.jobs.quotes import QuoteChecker
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.kinds import Finding
from rlm_workbench.sandbox import Displayed

Row = dict[str, Any]
_SHOWN_CHARS = 8000
_ALL_SHOWN, _FEW_SHOWN = 60, 15  # matches; of more than the first number, only the second are shown


@dataclass(frozen=True)
class Mapping:
    admission: Admission
    sub: SubModel
    reply_tokens: int
    view: ContextView
    rules: Rules
    quotes: QuoteChecker

    def llm_map(self, call: ToolCall, question: str, over: Any = None, schema: Any = None) -> Displayed:
        if not isinstance(question, str) or not question.strip():
            raise Error("llm_map's first argument is the question, as a str.")
        shape, items = Shape.of_reply(schema), self._items(call, over)
        job = MapJob(self.sub, question, shape, items, self.quotes, self.reply_tokens)
        record = self.admission.run(call, job)
        rows = [_row(self.view.context, item, job.documents[n], record.results.get(n)) for n, item in enumerate(items)]
        for row, parts in zip(rows, job.parts, strict=True):
            if len(parts) > 1:
                row["parts"] = [part.result.value if part.result else None for part in parts]
        if missed := len(record.unfinished_items()):
            call.remarks.append(f"llm_map left {missed} of {len(rows)} items unexamined: {commonest_cause(record)}.")
        call.remarks += _remarks(rows)
        return Displayed(rows, _summary(rows))

    def _items(self, call: ToolCall, over: Any) -> list[Item]:
        if over is None and is_one_table(self.view.context):
            over = "rows"
        items, scope = self.view.reader.items(over), scope_of(call, self.rules)
        if scope == [(0, self.view.context.size)]:
            return items
        inside = [item for item in items if item.span is None or intersect([item.span], scope)]
        if len(inside) < len(items) and not (inside and (over is None or isinstance(over, str))):
            raise self.rules.out_of_scope("Some of that")
        return inside


def _row(context: Context, item: Item, document: str, result: ev.Result | None) -> Row:
    row: Row = {"ref": item.ref, "document": document, "status": str(Finding.UNEXAMINED), "answer": None, "quotes": []}
    if result is None:
        return row
    row |= {"status": str(result.finding), "answer": result.value, "quotes": _quotes(result.quotes)}
    if result.finding is Finding.YES and item.span and len(item.text) <= SHORT:
        own = item.text if item.is_verbatim else context.text(item.span)
        row["quotes"].append({"ref": item.ref, "quote": own.strip(), "verified": True})
    if result.conflicts:
        row["conflicts"] = [
            {"field": side.field, "value": side.value, "quotes": _quotes(side.quotes)} for side in result.conflicts
        ]
    return row


def _quotes(citations: tuple[ev.Citation, ...]) -> list[Row]:
    return [{"ref": each.ref, "quote": each.quote, "verified": each.verified} for each in citations]


def _remarks(rows: list[Row]) -> list[str]:
    remarks = []
    if any("parts" in row for row in rows):
        remarks.append('Items too long for one sub-call went in parts, whose answers were merged. "parts" has each.')
    if disputed := [row["ref"] for row in rows if "conflicts" in row]:
        remarks.append(
            f"The parts of {len(disputed)} items disagree ({shortened(', '.join(disputed), 200)}). What they disagree "
            'on is None in "answer", and "conflicts" has each side with its quotes.'
        )
    if false := sum(not quote["verified"] for row in rows for quote in row["quotes"]):
        remarks.append(
            f'{false} of the quotes that llm_map got are not in the source of their items. Their "verified" is False.'
        )
    return remarks


def _summary(rows: list[Row]) -> str:
    counts = Counter(row["status"] for row in rows)
    lines = [f"{len(rows):,} items: " + ", ".join(f"{counts[finding]:,} {finding}" for finding in Finding)]
    matches = [(index, row) for index, row in enumerate(rows) if row["status"] == Finding.YES]
    shown = matches if len(matches) <= _ALL_SHOWN else matches[:_FEW_SHOWN]
    room = max(80, _SHOWN_CHARS // max(len(matches), 1) - 100)
    for index, row in shown:
        line = f"[{index}] {row['ref']}: {shortened(str(row['answer']), room)}"
        if row["quotes"]:
            quote = min(row["quotes"], key=lambda each: bool(each["verified"]))
            line += f' | "{shortened(quote["quote"], room)}"' + ("" if quote["verified"] else " (unverified)")
        lines.append(line)
    if len(shown) < len(matches):
        lines.append(f"… and {len(matches) - len(shown):,} more; the value holds all")
    return "\n".join(lines)
