"""What to tell a model about a quote that is refused."""

import difflib
from typing import NamedTuple

from rlm_workbench.context.marks import Mark
from rlm_workbench.context.quotes.matching import has_clean_edges, has_its_marks, matches
from rlm_workbench.context.quotes.passage import Passage, Source
from rlm_workbench.context.quotes.words import Word, words_of
from rlm_workbench.context.spans import Span
from rlm_workbench.context.standing import ASIDES
from rlm_workbench.context.tools.display import one_line

_SET_ASIDE = {
    Mark.STRUCK: "is struck out",
    Mark.HIDDEN: "is hidden",
    Mark.COMMENT: "is in a comment",
    Mark.FIGURE: "is in a figure's mark",
    Mark.SCAN: "is in a scan's mark",
}


class Difference(NamedTuple):
    message: str
    span: Span  # of the document: the passage to show beside it


def wrong_marks(quote: Passage, source: Source) -> Difference | None:
    """The difference, if the words are the source's and their marks are not. The source has kept all its asides."""
    clashes: dict[Word, Word] = {}

    def note_clash(ours: Word, theirs: Word) -> bool:
        clashes[ours] = theirs
        return True

    for run in matches(quote, source, note_clash):
        wrong = [(ours, theirs) for ours, theirs in clashes.items() if not has_its_marks(ours, theirs)]
        if wrong and has_clean_edges(source, run):
            ours, theirs = wrong[0]
            words = _said(
                quote, [word for word, other in wrong if (word.marks, other.marks) == (ours.marks, theirs.marks)]
            )
            missing = [kind for kind, _ in theirs.marks if kind in ASIDES and kind not in dict(ours.marks)]
            if missing:
                message = _set_aside(words, missing[0])
            else:
                message = f"The quote gives {words} a mark that it does not have in the source."
            return Difference(message, _span(source, source.words[run.start : run.stop]))
    return None


def wrong_words(quote: Passage, source: Source) -> Difference | None:
    """The difference from the likest part of the source, if at least half of the quote is there."""
    for run in matches(quote, source):
        if not has_clean_edges(source, run):
            start, end = _span(source, source.words[run.start : run.stop])
            return Difference("The quote begins or ends inside a word or number.", (max(start - 30, 0), end + 30))
    wanted = [word.text for word in quote.words]
    words = _likest(wanted, _without_passes(source, set(wanted)))
    if not words:
        return None
    changes = [
        (quote.words[a:b], words[c:d])
        for change, a, b, c, d in _compared(wanted, words).get_opcodes()
        if change != "equal"
    ][:3]
    listed = "; ".join(f"{_said(quote, ours)} where the source has {_said(source, theirs)}" for ours, theirs in changes)
    message = f"The quote has {listed or 'a sign, a mark or a word edge changed'}."
    for ours, _ in changes:
        if kind := _aside_with(source, ours):
            message += f" {_set_aside(_said(quote, ours), kind)}"
    return Difference(message, _span(source, words))


def _likest(wanted: list[str], words: list[Word]) -> list[Word]:
    """The run of words that a quote was most likely meant to be."""
    middle = _compared(wanted, words).find_longest_match()
    words = words[max(middle.b - middle.a - 8, 0) :][: len(wanted) + 40]
    blocks = _compared(wanted, words).get_matching_blocks()[:-1]
    if not 2 * sum(block.size for block in blocks) >= len(wanted) > 0:
        return []
    while len(blocks) > 1 and _is_stray(blocks[-1], blocks[-2], blocks[-1].a + blocks[-1].size == len(wanted)):
        blocks.pop()
    while len(blocks) > 1 and _is_stray(blocks[0], blocks[1], blocks[0].a == 0):
        blocks.pop(0)
    first, last = blocks[0], blocks[-1]
    start, end = max(first.b - first.a, 0), min(last.b + len(wanted) - last.a, len(words))
    # Where the quote differs at an edge, the whole of what stands there is shown: 10^6, and not only its 6.
    for _ in range(3):
        if first.a and start and words[start - 1].end == words[start].start:
            start -= 1
        if last.b + last.size < end < len(words) and words[end - 1].end == words[end].start:
            end += words[end].text not in ".,;:"
    return words[start:end]


def _is_stray(block: difflib.Match, neighbour: difflib.Match, is_at_edge: bool) -> bool:
    """Whether a few words match only by chance, far from the rest."""
    distance = abs((block.b - block.a) - (neighbour.b - neighbour.a))
    return block.size < 3 and distance > (8 if is_at_edge else 2) * block.size


def _compared(wanted: list[str], words: list[Word]) -> difflib.SequenceMatcher[str]:
    return difflib.SequenceMatcher(None, wanted, [word.text for word in words], autojunk=False)


def _aside_with(source: Source, words: list[Word]) -> Mark | None:
    """The kind of a struck or hidden passage near by that holds these words, where the quote gave them no mark."""
    wanted = {word.text for word in words}
    for mark in source.marks if words and not words[0].marks else ():
        is_unseen = mark.kind in (Mark.STRUCK, Mark.HIDDEN)
        if is_unseen and wanted.issubset(word.text for word in words_of(source.original[slice(*mark.inner)])):
            return mark.kind
    return None


def _set_aside(words: str, kind: Mark) -> str:
    return (
        f"{words} {_SET_ASIDE[kind]} in the source, and is no part of what stands. "
        f"Quote it with its mark, [{kind}: ...], or leave it out."
    )


def _without_passes(source: Source, wanted: set[str]) -> list[Word]:
    """The source's words, less the furniture and bars that the quote has rightly left out."""
    passed: set[int] = set()
    for first, afters in source.passes.items():
        if not wanted.issuperset(word.text for word in source.words[first : max(afters)]):
            passed.update(range(first, max(afters)))
    return [word for index, word in enumerate(source.words) if index not in passed]


def _span(source: Source, words: list[Word]) -> Span:
    return source.view.source_span(words[0].start, words[-1].end)


def _said(passage: Passage, words: list[Word]) -> str:
    if not words:
        return "nothing"
    if len(words) == 1 and words[0].text in ("-", "\N{MINUS SIGN}"):
        return "a dash" if words[0].text == "-" else "a minus sign"
    return f'"{one_line(passage.text[words[0].start : words[-1].end], 60)}"'
