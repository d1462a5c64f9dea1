"""A context with pages, as a loaded PDF has."""

from itertools import accumulate

from rlm_workbench.context import Context
from rlm_workbench.context.corpus import Cutting
from rlm_workbench.context.document import Document, Units
from rlm_workbench.context.values import Part


def paged(pages, name="terms.pdf"):
    text, starts = "".join(pages), list(accumulate(map(len, pages[:-1]), initial=0))
    part = Part(name, (), text, Document(name, text, units=Units("p", starts)))
    return Context.__new__(Context)._hold(text, [part], [Cutting()], [])
