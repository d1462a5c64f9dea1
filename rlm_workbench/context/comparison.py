"""Chunkings side by side: how large their chunks are, and what each of them cuts through."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from html import escape
from statistics import median
from typing import Any, NamedTuple

lazy import pandas as pd

from rlm_workbench.context import structure
from rlm_workbench.context.card import CODE, QUIET, RULE, frame
from rlm_workbench.context.context import Context
from rlm_workbench.context.corpus import Corpus
from rlm_workbench.context.tools.display import count, one_line, spread
from rlm_workbench.errors import Error
from rlm_workbench.printable import printable

_ACCENT = "var(--jp-brand-color1,#1976d2)"
_WARNING = "var(--jp-warn-color0,#e65100)"
_STRIP = 60  # chunks drawn
_SENTENCE_GOES_ON = re.compile(r"[\w,][ \t]*\n?[ \t]*\0[ \t]*[a-z]")
_KINDS = ("words", "lines", "sentences", "sections")


class Cut(NamedTuple):
    """A chunk's end that falls inside something: the smallest of a word, a line, a sentence and a section."""

    position: int
    through: str
    section: str


class Comparison:
    """Displays as columns in a notebook; `table` has the figures."""

    def __init__(self, corpora: dict[str, Corpus]) -> None:
        self._corpora = corpora
        self._cuts = {label: _cuts(corpus) for label, corpus in corpora.items()}

    @property
    def table(self) -> pd.DataFrame:
        """A row for each chunking. Each bad cut counts once, under the smallest thing that it splits."""
        return pd.DataFrame.from_dict({label: self._figures(label) for label in self._corpora}, orient="index")

    def __repr__(self) -> str:
        return printable(self.table.to_string())

    def _repr_html_(self) -> str:
        columns = "".join(f'<div style="flex:1 1 220px;min-width:0">{self._column(one)}</div>' for one in self._corpora)
        key = f'<div style="{QUIET};margin-top:8px">Bars: the first chunks, to scale. Orange ends in a bad cut.</div>'
        return frame(f'<div style="display:flex;flex-wrap:wrap;gap:24px">{columns}</div>{key}', "100%")

    def _figures(self, label: str) -> dict[str, int]:
        sizes = _sizes(self._corpora[label])
        figures = {"chunks": len(sizes), "smallest": min(sizes), "median": int(median(sizes)), "largest": max(sizes)}
        return figures | {f"{kind} cut": sum(cut.through == kind for cut in self._cuts[label]) for kind in _KINDS}

    def _column(self, label: str) -> str:
        corpus, cuts, figures = self._corpora[label], self._cuts[label], self._figures(label)
        tallest = max(max(_sizes(other)[:_STRIP]) for other in self._corpora.values())
        bad = {cut.position for cut in cuts}
        bars = "".join(
            f'<div title="{escape(corpus.layout.ref(chunk))}: {size:,} characters" style="flex:0 1 12px;'
            f"height:{max(44 * size // tallest, 1)}px;"
            f'background:{_WARNING if corpus.layout.chunk_ends[chunk] in bad else _ACCENT}"></div>'
            for chunk, size in enumerate(_sizes(corpus)[:_STRIP])
        )
        split = [count(figures[f"{kind} cut"], kind[:-1]) for kind in _KINDS if figures[f"{kind} cut"]]
        return (
            f'<div style="font-weight:600;font-size:14px">{escape(label)}</div>'
            f'<div style="{QUIET}">{count(figures["chunks"], "chunk")} of {figures["smallest"]:,} to '
            f"{figures['largest']:,} characters, median {figures['median']:,}</div>"
            f'<div style="display:flex;align-items:flex-end;gap:1px;height:44px;margin:8px 0">{bars}</div>'
            f"<div>{'Cuts through ' + ', '.join(split) if split else 'Cuts through nothing'}</div>"
            + "".join(_example(corpus, cut) for cut in spread(cuts, 3))
        )


def compare_chunkings(
    context: Any, chunkings: Mapping[str, Any] | Iterable[str] = ("auto", "lines", "fixed")
) -> Comparison:
    """Set chunkings side by side: a list of their names, or {label: a name, a function or a dict of options}."""
    if not isinstance(chunkings, Mapping):
        listed = [chunkings] if isinstance(chunkings, str) else chunkings
        chunkings = {getattr(one, "__name__", str(one)): one for one in listed}
    options = {str(label): one if isinstance(one, Mapping) else {"chunking": one} for label, one in chunkings.items()}
    if not options or any(set(one) - {"chunking", "chunk_chars"} for one in options.values()):
        raise Error("Give chunkings as ['auto', 'fixed'], or as {'small': {'chunking': 'fixed', 'chunk_chars': 500}}.")
    whole = Context(context)
    return Comparison({label: whole.rechunk(**one).corpus for label, one in options.items()})


def _sizes(corpus: Corpus) -> list[int]:
    ends = corpus.layout.chunk_ends
    return [end - start for start, end in zip([0, *ends], ends, strict=False)]


def _cuts(corpus: Corpus) -> list[Cut]:
    cuts = []
    for position in corpus.layout.chunk_ends[:-1]:
        number, at, _ = corpus.place((position, position))
        if at == 0:
            continue
        text, sections = corpus.documents[number].text, structure.sections(corpus.documents[number])
        before, after = text[max(at - 80, 0) : at], text[at : at + 80]
        section = ""
        if following := bisect_right(sections, at, key=lambda section: section.start):
            start, end, _, title = sections[following - 1]
            end = min([end, *(later.start for later in sections[following : following + 1])])
            section = title if text[start:at].strip() and text[at:end].strip() else ""
        splits = (
            (before[-1] + after[0]).isalnum(),
            not (
                before.rstrip(" \t").endswith("\n")
                or after.lstrip(" \t\r").startswith("\n")
                or before.rstrip()[-1:] in ".!?"
            ),
            corpus.documents[number].units is None and bool(_SENTENCE_GOES_ON.search(f"{before}\0{after}")),
            bool(section),
        )
        if any(splits):
            cuts.append(Cut(position, _KINDS[splits.index(True)], section))
    return cuts


def _example(corpus: Corpus, cut: Cut) -> str:
    number, at, _ = corpus.place((cut.position, cut.position))
    document = corpus.documents[number]
    before, after = (
        escape(re.sub(r"\s+", " ", side)) for side in (document.text[max(at - 50, 0) : at], document.text[at : at + 50])
    )
    place = f"{corpus.names.short(number)}:{document.locate(at, at + 1)}" + f", in {one_line(cut.section, 40)}" * bool(
        cut.section
    )
    return (
        f'<div style="border-top:{RULE};margin-top:6px;padding-top:4px"><div style="{QUIET}">{escape(place)}</div>'
        f'<div style="{CODE}">…{before}<span style="color:{_WARNING};font-weight:700">┃</span>{after}…</div></div>'
    )
