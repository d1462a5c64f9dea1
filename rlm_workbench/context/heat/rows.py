"""Finding rows and list items by their values, however a table, CSV, JSON or repr lays them out."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from rlm_workbench.context.heat.index import Hashes, HashTable
from rlm_workbench.context.heat.row_words import KEY, WORD, RowWords, transposed
from rlm_workbench.context.spans import Span
from rlm_workbench.context.values import Part

_GAP = 16  # words that may stand between two rows: an index, a label, "Name: 3, dtype: object"
_RIVALS = 200
_LONG_RUN = 24
_SLAB = 1 << 20


class Table(NamedTuple):
    text: str
    offset: int
    starts: Sequence[int]
    of_strings: bool


class RowIndex:
    """The rows of all a context's tables and lists, numbered through. A row is its words, less its columns' names."""

    def __init__(self, parts: list[Part], starts: list[int]) -> None:
        self.tables: list[Table] = []
        self.firsts = [0]
        names: set[str] = set()
        for part, offset in zip(parts, starts, strict=False):
            document = part.document
            if document.units and document.units.prefix == "R":
                rows = document.units.starts
            elif not isinstance(part.value, str) and document.text:
                rows = list(document.line_starts)
            else:
                continue
            sample = part.value[:200] if isinstance(part.value, list | tuple) else []
            self.tables.append(Table(document.text, offset, rows, set(map(type, sample)) == {str}))
            self.firsts.append(self.firsts[-1] + len(rows))
            names |= {document.header, *(str(key) for row in sample if isinstance(row, dict) for key in row)}
        self._row_words = RowWords(names)
        self.words = self._row_words.of
        self._words_in = lru_cache(1_024)(lambda row: self.words(self._text(row)))
        self.lengths: set[int] = set()
        total = self.firsts[-1]
        keys = np.concatenate([np.zeros(0, np.uint64), *self._keys()])
        self.table = HashTable(HashTable.pack(keys, np.arange(total), total), total)

    def row_at(self, position: int) -> int | None:
        number = bisect_right(self.tables, position, key=lambda table: table.offset) - 1
        if number < 0 or position >= self.tables[number].offset + len(self.tables[number].text):
            return None
        table = self.tables[number]
        return self.firsts[number] + max(bisect_right(table.starts, position - table.offset) - 1, 0)

    def find(self, text: str, sliced: list[int], sent: Counter[int]) -> tuple[list[Span], int]:
        """The rows that a text holds whole, and how many characters of rows could be any of several.

        `sliced` are rows where a cell's slices began, newest last. `sent` counts the sendings of rows that have twins.
        """
        words = self.words(text + transposed(text))
        spans: list[Span] = []
        unplaced = reached = 0
        for at, entries in self._candidates(words):
            if at < reached:
                continue
            keyed = [row for first, count in entries for row in self.table.positions(first, min(count, _RIVALS))]
            at = self._opening(keyed[:8], words, at)
            labelled = self._labelled(words, at)
            fits = {row: self._fits(row, words, at) for row in dict.fromkeys([*labelled, *sliced[:-20:-1], *keyed])}
            if not (longest := max(fits.values(), default=0)):
                continue
            rows = [row for row, length in fits.items() if length == longest]
            row, certain = self._choose(rows, words, at, {*labelled}, sliced)
            run, end = self._run(row, words, at, len(words) if certain else _LONG_RUN)
            compared_all = all(count <= _RIVALS for _, count in entries)
            certain &= compared_all or row in labelled or row in sliced or run >= _LONG_RUN
            if not self._is_convincing(text, row, run):
                continue
            if certain:
                found = range(row, row + run)
                spans += [self._span(one) for one in found if one not in (row, found[-1]) or self._is_whole(text, one)]
                sliced[:] = [other for other in sliced if other != row]
                reached = end
                continue
            # Twins cannot be told apart, but once as many have gone out as there are, each has been seen.
            twins = [other for other in rows if other in keyed]
            sent[min(rows)] += 1
            if sent[min(rows)] >= len(twins) and compared_all:
                spans += [self._span(twin) for twin in twins if self._is_whole(text, twin)]
            else:
                unplaced += len(self._text(row))
            reached = at + longest
        return spans + self._headers(text, spans), unplaced

    def _candidates(self, words: list[str]) -> list[tuple[int, list[tuple[int, int]]]]:
        """Each word at which a row's key starts, with that key's entries in the table."""
        sums, starts = self._row_words.sums(" ".join(words))
        word_of = (np.fromiter(map(len, words), np.int64) + 1).cumsum().searchsorted(starts, "right")
        found: dict[int, list[tuple[int, int]]] = {}
        for length in self.lengths - {0}:
            firsts, counts = self.table.look_up(sums[length:] - sums[:-length])
            for at in np.flatnonzero(counts).tolist():
                found.setdefault(int(word_of[at]), []).append((int(firsts[at]), int(counts[at])))
        return sorted(found.items())

    def _opening(self, rows: list[int], words: list[str], at: int) -> int:
        """Where a row starts whose key starts at `at`: a sign such as "$" may stand before that."""
        starts = (start for start in range(at, max(at - 4, -1), -1) for row in rows if self._fits(row, words, start))
        return next(starts, at)

    def _labelled(self, words: list[str], at: int) -> list[int]:
        """The rows that a number printed just before would name, as pandas' index or in a ref."""
        labels = [
            int(number[1]) for word in words[max(at - 2, 0) : at] if (number := re.fullmatch(r"R?(\d{1,12})", word))
        ]
        return [
            first + label
            for label in labels[-1:]
            for first, stop in islice(pairwise(self.firsts), 20)
            if first + label < stop
        ]

    def _choose(
        self, rows: list[int], words: list[str], at: int, labelled: set[int], sliced: list[int]
    ) -> tuple[int, bool]:
        """Among rows with the same words, the one that the following rows, a slice or a label point to."""
        if len(rows) == 1:
            return rows[0], True
        runs = {row: self._run(row, words, at, _LONG_RUN)[0] for row in rows}
        merits = {row: (runs[row] == _LONG_RUN, row in sliced, row in labelled, runs[row]) for row in rows}
        best, second = sorted(rows, key=merits.__getitem__, reverse=True)[:2]
        if merits[best] != merits[second] or best in sliced:
            return best, True
        # In a table that repeats throughout, only a run that reaches its end has one place.
        return best, runs[best] == _LONG_RUN and self._run(best, words, at, len(words))[0] == self._left(best)

    def _run(self, row: int, words: list[str], at: int, limit: int) -> tuple[int, int]:
        """How many rows follow one another from here, and the word after the last."""
        run, end, gap = 1, at + self._fits(row, words, at), None
        numbered = row in self._labelled(words, at)
        while run < min(limit, self._left(row)):
            wanted = self._words_in(row + run)
            # Rows are evenly spaced, or a short one would be found inside some other row further on.
            starts = range(end, end + _GAP) if gap is None or len(wanted) > 8 else [end + gap]
            start = next((start for start in starts if words[start : start + len(wanted)] == wanted), None)
            if start is None or (start > end and self._holds_row(words[end:start])):
                break
            if (
                numbered
                and start > end
                and words[start - 1].isdigit()
                and row + run not in self._labelled(words, start)
            ):
                break
            run, gap, end = run + 1, start - end if wanted else gap, start + len(wanted)
        return run, end

    def _holds_row(self, words: list[str]) -> bool:
        """Whether the words between two rows are more than a label: then the second may be a later twin."""
        return (
            len(words) > 1
            and not words[-1].isdigit()
            and any(
                self._fits(row, words, at) > 1
                for at, entries in self._candidates(words)
                for first, _ in entries
                for row in self.table.positions(first, 1)
            )
        )

    def _fits(self, row: int, words: list[str], at: int) -> int:
        wanted = self._words_in(row)
        return len(wanted) if words[at : at + len(wanted)] == wanted else 0

    def _is_convincing(self, text: str, row: int, run: int) -> bool:
        """A short row may be a chance word or a count, unless it is in a run of rows or set apart as an item."""
        body = self._text(row).strip()
        if run >= 3 or len(body) >= 16 or len(self.words(body)) >= 3:
            return True
        if not re.search(r"[^\W\d]", body):
            return False
        if not self._table(row)[0].of_strings:
            return len(self.words(body)) > 1 or body in text
        return bool(re.search(rf"""(?:^|['"|\t]|[:,.)\]\d-] ){re.escape(body)}(?:$|['",])""", text, re.MULTILINE))

    def _is_whole(self, text: str, row: int) -> bool:
        """Words leave out some marks, so an item at the edge of a run may have been cut."""
        return not self._table(row)[0].of_strings or self._text(row).strip() in text

    def _table(self, row: int) -> tuple[Table, int]:
        number = bisect_right(self.firsts, row) - 1
        return self.tables[number], row - self.firsts[number]

    def _left(self, row: int) -> int:
        table, index = self._table(row)
        return len(table.starts) - index

    def _span(self, row: int) -> Span:
        table, index = self._table(row)
        end = table.starts[index + 1] if index + 1 < len(table.starts) else len(table.text)
        return table.offset + table.starts[index], table.offset + end

    def _text(self, row: int) -> str:
        (start, end), table = self._span(row), self._table(row)[0]
        return table.text[start - table.offset : end - table.offset]

    def _keys(self) -> Iterator[Hashes]:
        for table in self.tables:
            edges, first = np.append(table.starts, len(table.text)), 0
            while first < len(table.starts):
                stop = max(int(edges.searchsorted(edges[first] + _SLAB)) - 1, first + 1)
                sums, starts = self._row_words.sums(table.text[edges[first] : edges[stop]])
                words = starts.searchsorted(edges[first : stop + 1] - edges[first])
                lengths = np.minimum(np.diff(words), KEY)
                self.lengths.update(np.unique(lengths).tolist())
                yield sums[words[:-1] + lengths] - sums[words[:-1]]
                first = stop

    def _headers(self, text: str, spans: list[Span]) -> list[Span]:
        """The header of each file that has rows among the spans, if the text names all its columns."""
        numbers = {bisect_right(self.tables, start, key=lambda table: table.offset) - 1 for start, _ in spans}
        return [
            (table.offset, table.offset + table.starts[0])
            for table in map(self.tables.__getitem__, numbers)
            if all(word in text for word in WORD.findall(table.text, 0, table.starts[0]))
        ]
