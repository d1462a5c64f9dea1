"""Context: what a question is about, from a Python value or from files."""

import copy
import functools
from collections.abc import Collection, Mapping
from typing import Any

lazy import pandas as pd

from rlm_workbench.context import card, structure
from rlm_workbench.context.corpus import Corpus, Cutting
from rlm_workbench.context.document import Document
from rlm_workbench.context.frames import frame
from rlm_workbench.context.layout import Layout
from rlm_workbench.context.reader import Reader
from rlm_workbench.context.spans import Span, merge
from rlm_workbench.context.structure import Chunking
from rlm_workbench.context.values import Key, Part, parts_of, private_copy
from rlm_workbench.errors import Error
lazy from rlm_workbench.context.files import Paths, Patterns, read_files


class Context:
    """A str, list, dict or DataFrame as documents that can be searched, read and cited. `rlm.load` makes one of files.

    `chunking` is "auto" (human boundaries), "files", "pages", "lines", "fixed", or a function from a document's text
    to its pieces. `chunk_chars` is the size that chunks aim for.
    """

    corpus: Corpus
    roots: dict[str, Key]  # for each variable of a cell, the keys that lead to it from `context`
    skipped_files: list[tuple[str, str]]
    _value: Any

    def __init__(
        self, value: Any, name: str = "context", chunking: Chunking = "auto", chunk_chars: int | None = None
    ) -> None:
        cutting = _cutting(chunking, chunk_chars)
        if isinstance(value, Context):
            vars(self).update(vars(value if cutting == Cutting() else value.rechunk(*cutting)))
        elif isinstance(value, Mapping) and any(isinstance(item, Context) for item in value.values()):
            vars(self).update(vars(Context(_joined(value), name, *cutting)))
        else:
            value = private_copy(value, name)
            parts = list(parts_of(value, name))
            self._hold(value, parts, [cutting] * len(parts), [])

    @classmethod
    def of(cls, variables: Mapping[str, Any]) -> Context:
        """The context of named variables. Cells get each under its name, and `context` is the one or a dict of all."""
        if not variables:
            raise Error("Name at least one variable to ask about.")
        if len(variables) == 1:
            ((name, value),) = variables.items()
            context = cls(value, name)
            context.roots = {**context.roots, name: ()}
        else:
            context = _joined(variables)
            context.roots = {**{name: (name,) for name in variables}, "context": ()}
        return context

    def rechunk(self, chunking: Chunking = "auto", chunk_chars: int | None = None) -> Context:
        """The same documents, cut another way."""
        other, parts = copy.copy(self), self.corpus.parts
        other.corpus = Corpus(parts, [_cutting(chunking, chunk_chars)] * len(parts))
        return other

    def only(self, names: Collection[str]) -> Context:
        """The context with just these documents."""
        kept = [index for index, name in enumerate(self.corpus.names.all) if name in names]
        other, parts = copy.copy(self), [self.corpus.parts[index] for index in kept]
        other.corpus, other._value = Corpus(parts, [self.corpus.cuttings[index] for index in kept]), {}
        for part in parts:
            *outer, last = part.key
            functools.reduce(lambda held, key: held.setdefault(key, {}), outer, other._value)[last] = part.value
        return other

    @property
    def variables(self) -> dict[str, Any]:
        """The plain values that cells get."""
        return {"context": self._value} | {
            name: self._value[key[0]] if key else self._value for name, key in self.roots.items()
        }

    @property
    def size(self) -> int:
        """Characters in all."""
        return self.corpus.starts[-1]

    @property
    def fingerprint(self) -> str:
        """A hash of the documents' names and text, the same on every machine and for every chunking."""
        return self.corpus.fingerprint

    @property
    def layout(self) -> Layout:
        return self.corpus.layout

    def text(self, span: Span) -> str:
        return self.corpus.text(span)

    def ref(self, span: Span) -> str:
        """The ref that a person would follow to a span: its lines, page or rows."""
        return self.corpus.ref(span)

    def resolve(self, ref: str) -> Span:
        return self.corpus.span(self.corpus.resolve(ref))

    def select(self, where: Any) -> list[Span]:
        """The merged spans of a ref, a name, a folder, a glob, a hit or chunk, or a list of those; all for None."""
        return merge(map(self.corpus.span, self.corpus.select(where)))

    @property
    def documents(self) -> pd.DataFrame:
        """A row for each document."""
        rows = [
            (name, one.kind, len(one.text), card.lines_in(one), card.pages_in(one), card.tokens_in(one))
            for name, one in zip(self.corpus.names.all, self.corpus.documents, strict=True)
        ]
        return frame(rows, "document kind characters lines pages tokens").astype({"pages": "Int64"})

    @property
    def chunks(self) -> pd.DataFrame:
        """A row for each chunk."""
        layout = self.layout
        texts = (self.text(self.corpus.chunk_span(chunk)) for chunk in range(len(layout.chunk_ends)))
        rows = [
            (layout.document_of(i), layout.ref(i), layout.titles[i], len(text), text) for i, text in enumerate(texts)
        ]
        return frame(rows, "document ref title characters text")

    @property
    def figures(self) -> pd.DataFrame:
        """A row for each figure and scan. One is `read` if it shows only text, which OCR has put in its place."""
        rows = [
            (f"{name}:figure{number}", name, document.text[start:end], document.figures[number - 1].is_read)
            for name, document in zip(self.corpus.names.all, self.corpus.documents, strict=True)
            for number, (start, end) in document.figure_marks.items()
        ]
        return frame(rows, "ref document mark read")

    @property
    def skipped(self) -> pd.DataFrame:
        """A row for each file that was not loaded, with the reason."""
        return frame(self.skipped_files, "path reason")

    def outline(self, where: Any = None) -> list[dict[str, Any]]:
        """Headings, definitions, pages or speakers, with their refs."""
        return card.Results(Reader(self).outline(self.select(where)))

    def grep(
        self, pattern: str, where: Any = None, around: int = 0, ignore_case: bool | None = None
    ) -> list[dict[str, Any]]:
        """Every line that matches a regular expression. A pattern with no capitals matches any case."""
        return card.Results(Reader(self).grep(pattern, self.select(where), around, ignore_case))

    def search(self, query: str, k: int = 10, where: Any = None) -> list[dict[str, Any]]:
        """The `k` chunks that best fit some words, by BM25."""
        return card.Results(Reader(self).search(query, k, self.select(where)))

    def read(self, ref: Any, expand: bool = False) -> str:
        """The text that a ref names; with `expand`, the clause, section or function round it."""
        shown = Reader(self).read(ref, expand)
        passage = card.Passage(shown.value)
        passage.view = shown.text
        return passage

    def __repr__(self) -> str:
        return f"<Context: {', '.join(card.totals(self.corpus, self.skipped_files))}>"

    def _repr_html_(self) -> str:
        return card.card(self.corpus, self.skipped_files)

    def _hold(self, value: Any, parts: list[Part], cuttings: list[Cutting], skipped: list[tuple[str, str]]) -> Context:
        self._value, self.corpus, self.roots, self.skipped_files = (
            value,
            Corpus(parts, cuttings),
            {"context": ()},
            skipped,
        )
        return self


def load(
    path_or_glob: Paths,
    include: Patterns = None,
    exclude: Patterns = None,
    chunking: Chunking = "auto",
    chunk_chars: int | None = None,
    encoding: str | None = None,
) -> Context:
    """Read a file, a folder or a glob. Cells get a file as a str, and anything else as a dict of path to text.

    An archive, a mail with attachments and a database of several tables count as folders. `encoding` is that of the
    text files, such as "cp1252"; without it, each file's is inferred.
    """
    cutting = _cutting(chunking, chunk_chars)
    documents, skipped, single = read_files(path_or_glob, include, exclude, encoding)
    parts = [Part(one.name, () if single else (one.name,), one.text, one) for one in documents]
    value = documents[0].text if single else {one.name: one.text for one in documents}
    return Context.__new__(Context)._hold(value, parts, [cutting] * len(parts), [(path, why) for path, why in skipped])


def _joined(values: Mapping[Any, Any]) -> Context:
    """One context of several, each of whose documents is named under its key."""
    whole, parts, cuttings, skipped = {}, [], [], []
    for key, value in values.items():
        inner = Context(value, str(key))
        whole[key] = inner._value
        for part in inner.corpus.parts:
            name = f"{key}/{part.name}" if part.key or part.loaded else str(key)
            loaded = copy.copy(part.loaded)
            if loaded:
                loaded.name = name
            parts.append(Part(name, (key, *part.key), part.value, loaded))
        cuttings += inner.corpus.cuttings
        skipped += [(f"{key}/{path}", reason) for path, reason in inner.skipped_files]
    return Context.__new__(Context)._hold(whole, parts, cuttings, skipped)


def _cutting(chunking: Chunking, chunk_chars: int | None) -> Cutting:
    structure.cut(Document("", ""), chunking, chunk_chars)  # refuses bad options now, not in the middle of a run
    return Cutting(chunking, chunk_chars)
