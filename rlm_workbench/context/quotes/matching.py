"""Matching a quote's words to a source's."""

import re
from collections.abc import Callable, Iterator

from rlm_workbench.context.quotes.passage import Passage, Source
from rlm_workbench.context.quotes.words import Word
from rlm_workbench.context.standing import ASIDES

_LINE_END_HYPHEN = re.compile(r"[-‐][^\S\n]*\n")
# What makes the edge of a match the inside of a word or a number.
_JOINED_BEFORE = re.compile(r"(?:\w[-‐‑]|[^\W\d][-‐][^\S\n]*\n\s*|[^\W\d]['’]|(?<![\w!])[!~¬]|[\w).]\^[-+−{]?)\Z")
_SIGN_BEFORE = re.compile(r"(?:(?<![-–])[-−–][$€£¥]?|\d[/:])\Z")
_JOINED_AFTER = re.compile(r"[-‐‑]\w|(?<=[^\W\d])[-‐][^\S\n]*\n\s*[^\W\d]|['’](?!s\b)[^\W\d]|(?<=\d)(?:[%‰]|[/:]\d)")
_POWER_AFTER = re.compile(r"(?<=[\w)])\^(?:[-+−]?\d|[{(]|[a-z]\b)")

type Agreement = Callable[[Word, Word], bool]


def has_its_marks(ours: Word, theirs: Word) -> bool:
    """Whether a quote's word claims no mark that the source's lacks, and carries each one that sets it aside."""
    if not (ours.marks or theirs.marks):
        return True
    claimable = {*theirs.marks, *((kind, "") for kind, _ in theirs.marks)}
    needed = ASIDES.intersection(kind for kind, _ in theirs.marks)
    return claimable.issuperset(ours.marks) and needed.issubset(kind for kind, _ in ours.marks)


def matches(quote: Passage, source: Source, agree: Agreement = has_its_marks) -> Iterator[range]:
    """The indices of each run of the source's words that says just what the quote says. Its edges may be unclean."""
    if not source.interruptions and quote.letters not in source.letters:
        return
    initial = quote.words[0].text[0].lower() if quote.words else None
    failed: set[tuple[int, int]] = set()
    for first, word in enumerate(source.words):
        if word.text[0].lower() == initial and (after := _match(quote, source, first, agree, failed)):
            failed.clear()
            yield range(first, after)


def has_clean_edges(source: Source, run: range) -> bool:
    """Whether a run of words cuts no word or number short."""
    text, start, end = source.text, source.words[run[0]].start, source.words[run[-1]].end
    before = text[max(start - 40, 0) : start]
    if re.match(r"[$€£¥]?\.?\d", text[start : start + 3]) and _SIGN_BEFORE.search(before):
        return False
    if text[start].isalnum() and _JOINED_BEFORE.search(before):
        return False
    if _POWER_AFTER.match(text, end) and run.stop not in source.passes:
        return False
    return not (text[end - 1].isalnum() and _JOINED_AFTER.match(text, end))


def _match(quote: Passage, source: Source, first: int, agree: Agreement, tried: set[tuple[int, int]]) -> int | None:
    """The index after the source's words that match from `first`. It passes over as little as it can."""
    wanted, words = quote.words, source.words

    def same(ours: str, theirs: str) -> bool:  # a quote that opens a sentence may have gained or lost its capital
        return theirs == ours or (index == 0 and theirs[1:] == ours[1:] and theirs.lower() == ours.lower())

    pending = [(0, first)]
    while pending:
        index, at = pending.pop()
        if index == len(wanted):
            return at
        if at >= len(words) or (index, at) in tried:
            continue
        tried.add((index, at))
        ours, theirs = wanted[index], words[at]
        if index:
            pending += [(index, later) for later in source.passes.get(at, ())]
        if not agree(ours, theirs):
            continue
        if same(ours.text, theirs.text) or same(ours.text, theirs.flat):
            pending.append((index + 1, at + 1))
        elif _is_broken(source, at):
            for rest in _reachable(source, at + 2):
                tail = words[rest]
                if tail.text[0].isalpha() and same(ours.text, theirs.text + tail.text) and agree(ours, tail):
                    pending.append((index + 1, rest + 1))
        elif _is_broken(quote, index):
            tail = wanted[index + 2]
            if tail.text[0].isalpha() and ours.text + tail.text == theirs.text and agree(tail, theirs):
                pending.append((index + 3, at + 1))
    return None


def _is_broken(passage: Passage, index: int) -> bool:
    """Whether a word is hyphenated at a line's end. Digits never join: "10-" and "20" are not 1020."""
    head, goes_on = passage.words[index], index + 2 < len(passage.words)
    return goes_on and head.text[-1].isalpha() and _LINE_END_HYPHEN.match(passage.text, head.end) is not None


def _reachable(source: Source, index: int) -> set[int]:
    """This word, and those that passing over something from here leads to."""
    found, pending = set(), [index]
    while pending:
        if (at := pending.pop()) < len(source.words) and at not in found:
            found.add(at)
            pending += source.passes.get(at, ())
    return found
