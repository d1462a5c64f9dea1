"""OpenDocument files: their text with its marks, for documents, slides and the cells of sheets."""

from rlm_workbench.context.files.opendocument.text import OpenDocumentText

__all__ = ["OpenDocumentText"]
