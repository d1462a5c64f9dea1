"""Files and values as documents, chunks and refs; searching them; finding their text again."""

from rlm_workbench.context.comparison import compare_chunkings
from rlm_workbench.context.context import Context, load
from rlm_workbench.context.heat.tracer import Trace
from rlm_workbench.context.layout import Layout
from rlm_workbench.context.marks import holds_a_mark
from rlm_workbench.context.pictures import Encoded
from rlm_workbench.context.prose import find_refs
from rlm_workbench.context.quotes.check import Evidence, check_quote
from rlm_workbench.context.ranking import rank_chunks
from rlm_workbench.context.reader import Reader
from rlm_workbench.context.seeing import Sight, boxes_on_page, exhibit_at, exhibit_picture, sight_of
from rlm_workbench.context.spans import Span, covered_before, intersect, merge, shares, size, subtract
from rlm_workbench.context.tools.display import Shown
from rlm_workbench.context.tools.items import Item

__all__ = [
    "Context",
    "Encoded",
    "Evidence",
    "Item",
    "Layout",
    "Reader",
    "Shown",
    "Sight",
    "Span",
    "Trace",
    "boxes_on_page",
    "check_quote",
    "compare_chunkings",
    "covered_before",
    "exhibit_at",
    "exhibit_picture",
    "find_refs",
    "holds_a_mark",
    "intersect",
    "load",
    "merge",
    "rank_chunks",
    "shares",
    "sight_of",
    "size",
    "subtract",
]
