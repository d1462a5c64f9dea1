"""A context of one document as a reader of a format would give it, marks and all."""

from rlm_workbench.context import Context
from rlm_workbench.context.corpus import Cutting
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.sections import cited_by_section
from rlm_workbench.context.values import Part


def with_marks(text, name="lease.docx"):
    document = cited_by_section(name, text, "office", Figures())
    return Context.__new__(Context)._hold(text, [Part(name, (), text, document)], [Cutting()], [])
