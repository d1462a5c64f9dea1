"""A Word file (docx): its headers, body, notes and footers as marked text."""

from collections.abc import Iterator
from itertools import groupby

lazy from lxml import etree

from rlm_workbench.context import marks
from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import Blocks, blocks_near, margin_lines
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.package import Element, Package, Relation
from rlm_workbench.context.files.word.drawings import behind_text
from rlm_workbench.context.files.word.markup import find, is_on, link, local_name, value
from rlm_workbench.context.files.word.numbering import Numbering
from rlm_workbench.context.files.word.styles import Styles
from rlm_workbench.context.files.word.text import Place, WordFile, WordText

_NOTE_PREFIXES = {"footnotes": "fn", "endnotes": "en"}
# Half of a usual body's elements are these, and lxml removes them much faster than Python passes over them.
_OF_NO_MEANING = """b bCs i iCs u szCs lang noProof kern snapToGrid spacing jc ind keepNext keepLines tabs widowControl
    autoSpaceDE autoSpaceDN adjustRightInd overflowPunct textAlignment tcW tcBorders tcMar vAlign cnfStyle trHeight
    cantSplit proofErr bookmarkStart bookmarkEnd lastRenderedPageBreak"""


def word_text(package: Package, part: str, root: Element, figures: Figures) -> str:
    """The text of a file whose main part has this name and root."""
    namespace = str(root.tag).removesuffix("document")
    etree.strip_elements(root, *(namespace + name for name in _OF_NO_MEANING.split()))
    related = package.related(part)
    parts = {relation.kind: relation.part for relation in related.values()}
    styles, numbering = (package.xml(parts.get(kind, f"word/{kind}.xml")) for kind in ("styles", "numbering"))
    file = WordFile(package, Styles(styles), Numbering(numbering), figures)
    _read_comments(file, parts.get("comments", ""))

    margins = _margin_parts(root, related, package.xml(parts.get("settings", "")))
    roots = {relation: margin for relation in margins if (margin := package.xml(relation.part)) is not None}
    has_backdrop = any(behind_text(margin) for margin in roots.values())
    page_colour = value(find(root, "background"), "color", runs.WHITE).lower()
    page = Place(backdrop=runs.WHITE if page_colour == runs.WHITE else runs.UNKNOWN)

    body = _body(WordText(file, part), root, page, has_backdrop)
    notes = [
        note for kind, prefix in _NOTE_PREFIXES.items() for note in _notes(file, parts.get(kind, ""), prefix, page)
    ]
    texts: dict[str, list[str]] = {"header": [], "footer": []}
    for relation, margin in roots.items():
        place = page.within(runs.PLAIN if margins[relation] else runs.HIDDEN, runs.UNKNOWN if has_backdrop else "")
        texts[relation.kind].append(WordText(file, relation.part, in_margin=True).text(margin, place, is_inline=True))
    header, footer = margin_lines("Header", texts["header"]), margin_lines("Footer", texts["footer"])
    return "\n\n".join(filter(None, [header, body, *notes, *file.comments.values(), footer]))


def _body(reader: WordText, root: Element, page: Place, has_backdrop: bool) -> str:
    """Where a header `has_backdrop`, that may be the picture behind a cover's white title."""
    blocks = Blocks()
    for body in root.iterchildren("{*}body"):
        near = blocks_near(body, behind_text(body) + ([body] if has_backdrop else []))
        for may_lie_on_drawing, elements in groupby(body, near.__contains__):
            reader.add_blocks(blocks, elements, page._replace(backdrop=runs.UNKNOWN) if may_lie_on_drawing else page)
    return blocks.text()


def _read_comments(file: WordFile, part: str) -> None:
    root, reader = file.package.xml(part), WordText(file, part)
    for comment in () if root is None else root:
        text = reader.text(comment, Place(backdrop=runs.UNKNOWN), is_inline=True)
        file.comments[value(comment, "id")] = marks.comment(text, value(comment, "author"))


def _notes(file: WordFile, part: str, prefix: str, page: Place) -> Iterator[str]:
    root, reader = file.package.xml(part), WordText(file, part)
    for note in () if root is None else root:
        if value(note, "type", "normal") == "normal":  # the others are the rules above the notes
            name = prefix + value(note, "id")
            text = reader.text(note, page.within(file.note_looks.get(name, runs.PLAIN)), is_inline=True)
            yield f"[^{name}]: {text.replace('\n\n', ' ')}"


def _margin_parts(root: Element, related: dict[str, Relation], settings: Element | None) -> dict[Relation, bool]:
    """Each header and footer, and whether it is shown: those of first and even pages stay when they are turned off."""
    shown: dict[Relation, bool] = {}
    in_force: dict[tuple[str, str], Relation] = {}  # a section takes over those that it does not replace
    has_even = is_on(settings, "evenAndOddHeaders")
    for section in root.iter("{*}sectPr"):
        for reference in section.iterchildren("{*}headerReference", "{*}footerReference"):
            relation = related.get(link(reference, "id"))
            if relation and relation.kind in ("header", "footer"):
                in_force[local_name(reference.tag), value(reference, "type")] = relation
        is_used = {"first": is_on(section, "titlePg"), "even": has_even}
        for (_, pages), relation in in_force.items():
            shown[relation] = shown.get(relation, False) or is_used.get(pages, True)
    return shown
