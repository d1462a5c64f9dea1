"""An index that finds a text's pieces in the context: whole lines by their hashes, the rest by sampled blocks."""

import re
from bisect import bisect_right
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from rlm_workbench.context.heat.matching import Match, Outgoing, shared_ahead, shared_behind

Hashes = NDArray[np.uint64]
BLOCK = 16
_SHORTEST_LINE = 10
_RIVALS = 48  # places compared before a piece counts as one that repeats
_CHANCE = 5  # characters that may agree by chance with whatever was printed next to a piece
_SLAB = 1 << 18
_LINE = re.compile(r"[^\n]+")
_LABEL_END = re.compile(r"[:|\t\]).>*-]\s*|\s+")
_QUOTED = re.compile(r"'([^'\n]{10,})'|\"([^\"\n]{10,})\"")


def document_at(texts: list[str], starts: list[int], position: int) -> tuple[str, int]:
    """The text that holds a position of the context, and where that text starts."""
    number = min(bisect_right(starts, position), len(texts)) - 1
    return texts[number], starts[number]


class HashTable:
    """Hashes and their positions in one sorted array: a position takes the low bits of its hash's place."""

    def __init__(self, hashes: Hashes, positions: int) -> None:
        """`hashes` come from `pack`, with the same `positions`."""
        self.mask = self.low_bits(positions)
        self.keys = hashes
        self.keys.sort()

    @staticmethod
    def low_bits(positions: int) -> np.uint64:
        return np.uint64((1 << positions.bit_length()) - 1)

    @classmethod
    def pack(cls, hashes: Hashes, at: NDArray[np.int64], positions: int) -> Hashes:
        keys: Hashes = (hashes & ~cls.low_bits(positions)) | at.astype(np.uint64)
        return keys

    def look_up(self, hashes: Hashes) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """For each hash, its first entry and how many it has."""
        firsts, counts = np.zeros((2, len(hashes)), np.int64)
        if len(self.keys):
            order = hashes.argsort()  # searching in order stays in the processor's cache
            wanted = hashes[order] | self.mask
            firsts[order] = first = self.keys.searchsorted(wanted ^ self.mask)
            hit = self.keys.take(first, mode="clip") | self.mask == wanted
            counts[order[hit]] = self.keys.searchsorted(wanted[hit], "right") - first[hit]
        return firsts, counts

    def positions(self, first: int, count: int) -> list[int]:
        positions: list[int] = (self.keys[first : first + count] & self.mask).tolist()
        return positions


class TextIndex:
    """Any piece of `shortest` characters holds a sampled block, so every place where it stands can be found."""

    def __init__(self, texts: list[str], starts: list[int]) -> None:
        self.texts, self.starts = texts, starts
        size = starts[-1]
        lines = [HashTable.pack(hashes, at, size) for hashes, at in self._line_hashes()]
        self.lines = HashTable(np.concatenate([np.zeros(0, np.uint64), *lines]), size)
        del lines
        # A small context is sampled densely; a large one so that both tables take under half its size.
        spare = max(0.48 - self.lines.keys.nbytes / size, 0.06)
        self.stride = int(min(size / 100_000, 8 / spare)) + 1
        self.shortest = max(BLOCK + self.stride - 1, 20)
        keys, filled = np.empty(size // self.stride + len(texts), np.uint64), 0
        for text, offset in zip(texts, starts, strict=False):
            for at in range(0, len(text), _SLAB * self.stride):
                hashes = _block_hashes(text[at : at + _SLAB * self.stride + BLOCK - 1], self.stride)
                places = np.arange(len(hashes)) * self.stride + (offset + at)
                keys[filled : filled + len(hashes)] = HashTable.pack(hashes, places, size)
                filled += len(hashes)
        self.blocks = HashTable(keys[:filled], size)

    def find_lines(self, outgoing: Outgoing) -> None:
        """Place the lines that stand once in the context, bare, after a label, or in quote marks."""
        text = outgoing.text
        lines = [line.span() for line in _LINE.finditer(text) if not outgoing.is_placed(*line.span())]
        # One line of a long slice places all of it, so a few are tried before the rest.
        for batch in (lines[1:4], lines):
            pieces = [piece for line in batch if not outgoing.is_placed(*line) for piece in _readings(text, *line)]
            hashes = np.array([hash(text[start:end]) for start, end in pieces], np.int64).view(np.uint64)
            firsts, counts = self.lines.look_up(hashes)
            repeated = 0
            for index in np.flatnonzero(counts).tolist():
                start, end = pieces[index]
                if outgoing.is_placed(start, end) or end <= repeated:
                    continue
                (position,) = self.lines.positions(firsts[index], 1)
                match = self._grown(text, start, position)
                if match.end >= end and counts[index] == 1:
                    outgoing.add(match)
                elif match.end >= end:
                    outgoing.add(Match(start, end, None))
                    repeated = end

    def find_blocks(self, outgoing: Outgoing) -> None:
        """Place what is left, wherever one place in the context fits a piece better than any other."""
        text = outgoing.text
        if not any(end - start >= BLOCK for start, end in outgoing.gaps()):
            return
        firsts, counts = self.blocks.look_up(_block_hashes(text, 1))
        anchors = np.flatnonzero(
            (counts > 0) & (np.frombuffer(outgoing.placed, np.uint8)[BLOCK // 2 :][: len(counts)] == 0)
        )
        tried = bytearray(outgoing.placed)
        for anchor in anchors[counts[anchors].argsort(kind="stable")].tolist():
            if tried[anchor + BLOCK // 2]:
                continue
            count = int(counts[anchor])
            places = self.blocks.positions(firsts[anchor], count if count <= 8 else 1)
            match = max((self._grown(text, anchor, place) for place in places), key=_length)
            if len(text[match.start : match.end].strip()) >= self.shortest:
                match = self._best_place(text, match, firsts, counts)
                outgoing.add(match)
            elif count <= 8:
                continue
            tried[match.start : match.end] = b"\1" * _length(match)

    def _best_place(self, text: str, match: Match, firsts: NDArray[np.int64], counts: NDArray[np.int64]) -> Match:
        """The longest match among all the places that hold this one's text, with no source if two are as long."""
        # The edges may agree with this place by chance, and must not rule the others out.
        edge = min((_length(match) - self.shortest) // 2, _CHANCE)
        first, last = match.start + edge, match.end - edge
        rows = (last - first - BLOCK + 1) // self.stride
        # A place is sampled at one of `stride` phases, and then at every block of that phase: take the rarest.
        phases = counts[first : first + rows * self.stride].reshape(rows, self.stride)
        anchors = first + phases.argmin(axis=0) * self.stride + np.arange(self.stride)
        anchors = anchors[counts[anchors] > 0]
        if counts[anchors].sum() > _RIVALS:
            return match._replace(source=None)
        piece, rivals = text[first:last], {match}
        for anchor in anchors.tolist():
            for place in self.blocks.positions(firsts[anchor], counts[anchor]):
                source, offset = document_at(self.texts, self.starts, place)
                start = place - (anchor - first)
                if start - edge != match.source and start >= offset and source.startswith(piece, start - offset):
                    rivals.add(self._grown(text, anchor, place))
        best, *others = sorted(rivals, key=_length, reverse=True)
        return best._replace(source=None) if others and _length(best) - _length(others[0]) < _CHANCE else best

    def _grown(self, text: str, at: int, position: int) -> Match:
        source, offset = document_at(self.texts, self.starts, position)
        behind = shared_behind(text, at, source, position - offset)
        return Match(at - behind, at + shared_ahead(text, at, source, position - offset), position - behind)

    def _line_hashes(self) -> Iterator[tuple[Hashes, NDArray[np.int64]]]:
        """The hash of each line without its outer spaces, and where that text starts."""
        for text, offset in zip(self.texts, self.starts, strict=False):
            at = 0
            while at < len(text):
                end = text.rfind("\n", at, at + _SLAB) + 1
                if len(text) - at <= _SLAB:
                    end = len(text)
                elif not end:  # a line this long is found by its blocks
                    at = text.find("\n", at) + 1 or len(text)
                    continue
                lines = text[at:end].split("\n")
                unindented = list(map(str.lstrip, lines))
                bare = list(map(str.rstrip, unindented))
                ends = (np.fromiter(map(len, lines), np.int64) + 1).cumsum() - 1
                starts = ends - np.fromiter(map(len, unindented), np.int64) + (offset + at)
                long = np.fromiter(map(len, bare), np.int64) >= _SHORTEST_LINE
                yield np.fromiter(map(hash, bare), np.int64).view(np.uint64)[long], starts[long]
                at = end


def _length(match: Match) -> int:
    return match.end - match.start


def _readings(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The parts of an outgoing line that could each be a line of the context, longest first."""
    line = text[start:end]
    stop = start + len(line.rstrip())
    starts = [
        end - len(line.lstrip()),
        *[label.end() for label in _LABEL_END.finditer(text, start, min(stop, start + 120))][:6],
    ]
    quoted = [found.span(found.lastindex or 0) for found in _QUOTED.finditer(text, start, end)]
    return [(first, stop) for first in dict.fromkeys(starts) if stop - first >= _SHORTEST_LINE] + quoted


def _block_hashes(text: str, stride: int) -> Hashes:
    """The hash of the block at every `stride`th character, from one byte of each character."""
    if len(text) < BLOCK:
        return np.zeros(0, np.uint64)
    if text.isascii():
        data = text.encode("ascii")
    else:
        data = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint8).tobytes()
    shape = (len(text) - BLOCK) // stride + 1
    low, high = (np.ndarray(shape, "<u8", data, offset, (stride,)) for offset in (0, 8))
    mixed = low * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29)) ^ high) * np.uint64(0xBF58476D1CE4E5B9)
    hashes: Hashes = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0x94D049BB133111EB)
    return hashes
