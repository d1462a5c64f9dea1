"""Files and values as documents, chunks and refs; searching them; finding their text again."""

from rlm_workbench.context.layout import Layout
from rlm_workbench.context.spans import Span, intersect, merge, shares, size, subtract

__all__ = ["Layout", "Span", "intersect", "merge", "shares", "size", "subtract"]
