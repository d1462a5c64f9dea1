"""get_outline: headings, definitions, pages or speakers with their refs, as deep as the space allows."""

from collections import Counter
from typing import Any, NamedTuple

from rlm_workbench.context import structure
from rlm_workbench.context.corpus import Corpus, Place, Within
from rlm_workbench.context.document import Document, Section
from rlm_workbench.context.tools.display import ROOM, Display, Shown, count, one_line, spread
from rlm_workbench.context.values import Part, has_rows

MAX_DOCUMENTS = 200  # past this, an outline lists documents and does not parse them all
_LARGE = 20_000  # characters: a document whose size is worth a mention even in a crowded list


class Entry(NamedTuple):
    locator: str
    level: int
    title: str


def outline(corpus: Corpus, display: Display, within: Within) -> Shown:
    places = list(corpus.places(within))
    numbers = list(dict.fromkeys(place.number for place in places))
    names = corpus.names
    found: dict[int, list[Entry]] = {number: [] for number in numbers}
    for place in places if len(numbers) <= MAX_DOCUMENTS else []:
        document = corpus.documents[place.number]
        found[place.number] += entries(document, _sections(corpus, place))
    value: list[dict[str, Any]] = []
    for number, listed in found.items():
        name = names.all[number]
        value += [
            {"ref": f"{name}:{at}", "document": name, "level": level, "title": title} for at, level, title in listed
        ]
        if not listed:
            value.append({"ref": name, "document": name, "level": 0, "title": name})

    each = ROOM // max(len(numbers), 1) - 70
    if each < 60:
        display.say(f"{count(len(numbers), 'document')}. For what is in them, pass where= a name, folder or glob.")
        for line in listing([corpus.parts[number] for number in numbers], ROOM):
            display.say(line)
        return Shown(value, display.text, [])
    sizes = sorted(numbers, key=lambda number: len(found[number]))
    lines, room = {}, ROOM - sum(len(names.short(number)) + 30 for number in numbers)
    for done, number in enumerate(sizes):  # what a short outline leaves over goes to the longer ones
        lines[number] = outline_lines(found[number], room // (len(sizes) - done))
        room -= sum(len(line) + 1 for line in lines[number])
    for number in numbers:
        display.say(f"## {names.short(number)} ({extent(corpus.parts[number])})")
        for line in lines[number]:
            display.say(line)
    if (shown := sum(map(len, lines.values()))) < (total := sum(map(len, found.values()))):
        display.say(f"{shown} of {total:,} entries shown; the value holds all. For more detail, pass where= a ref.")
    return Shown(value, display.text, [])


def entries(document: Document, sections: list[Section]) -> list[Entry]:
    return [Entry(document.locate(start, end), level, title) for start, end, level, title in sections]


def outline_lines(listed: list[Entry], room: int) -> list[str]:
    """The entries down to the deepest level that fits, or an even sample where the top levels say too little."""
    levels = sorted({entry.level for entry in listed})
    chosen: list[str] = []
    for deepest in levels:
        some = spread([entry for entry in listed if entry.level <= deepest], room // 4)
        lines = [f"{' ' * levels.index(level)}{at} {one_line(title, 70)}" for at, level, title in some]
        size = sum(len(line) + 1 for line in lines)
        if size > room:
            return chosen if len(chosen) > 3 else spread(lines, len(lines) * room // size)
        chosen = lines
    return chosen


def listing(parts: list[Part], room: int) -> list[str]:
    """A line for each document or, where those do not fit, for each folder: with its names, or else their count."""
    if len(parts) < room // 10:
        sizes = [extent(part) for part in parts]
        for width in (200, 90, 80, 70, 60, 50):
            names = [part.name[:width] + "…" if len(part.name) > width else part.name for part in parts]
            lines = [f"{name} ({size})" for name, size in zip(names, sizes, strict=True)]
            if sum(len(line) + 1 for line in lines) <= room and len(set(names)) == len(names):
                return lines
    paths = [part.name.rpartition("/")[0] for part in parts]
    if len(parts) < room // 6 and any(paths):
        by_folder: dict[str, list[str]] = {}
        for part, path in zip(parts, paths, strict=True):
            large = has_rows(part.value) or len(part.document.text) > _LARGE
            by_folder.setdefault(path, []).append(part.name.rpartition("/")[2] + f" ({extent(part)})" * large)
        lines = [f"{path}/: " * bool(path) + ", ".join(names) for path, names in by_folder.items()]
        if sum(len(line) + 1 for line in lines) <= room:
            return lines
    exact = Counter(paths)
    folders: Counter[str] = Counter()
    for depth in range(1, 6):
        deeper: Counter[str] = Counter()
        for path, documents in exact.items():
            deeper["/".join(path.split("/")[:depth])] += documents
        if depth > 1 and sum(len(folder) + 18 for folder in deeper) > room * 2 // 3:
            break
        folders = deeper
    loose = folders.pop("", 0)
    lines, listed = [], 0
    for folder, documents in folders.most_common():
        line = f"{folder}/ ({count(documents, 'document')})"
        if len(line) + 1 > room - (300 if loose else 40):
            break
        lines.append(line)
        room, listed = room - len(line) - 1, listed + documents
    lines.sort()
    for part, path in zip(parts, paths, strict=True):
        if not path or len(folders) + bool(loose) == 1:
            line = f"{one_line(part.name, 200)} ({extent(part)})"
            if len(line) + 1 > room - 40:
                break
            lines.append(line)
            room, listed = room - len(line) - 1, listed + (not path)
    return lines + ([f"... and {count(len(parts) - listed, 'more document')}"] if listed < len(parts) else [])


def extent(part: Part) -> str:
    """A document's size, found without writing a table out as text."""
    if has_rows(part.value):
        return count(len(part.value), "row")
    document = part.document
    nouns = {"p": "page", "slide": "slide", "sheet": "sheet", "R": "row"}
    size = f"{len(document.text):,} chars"
    if document.units and document.units.prefix in nouns:
        return f"{count(len(document.units.starts), nouns[document.units.prefix])}, {size}"
    return size


def _sections(corpus: Corpus, place: Place) -> list[Section]:
    """The sections that reach into a place. A document with none is outlined by its chunks' titles or first words."""
    document = corpus.documents[place.number]
    sections = list(structure.sections(document))
    if not sections and len(document.text) > 4_000:
        ((first, stop),) = corpus.chunks_in([corpus.span(place)])
        for chunk in range(first, stop):
            _, start, end = corpus.place(corpus.chunk_span(chunk))
            title = corpus.layout.titles[chunk] or one_line(document.text[start : min(end, start + 300)], 50)
            sections.append(Section(start, end, 1, title))
    return [section for section in sections if section.start < place.end and section.end > place.start]
