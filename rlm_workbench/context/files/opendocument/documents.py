"""An OpenDocument text (odt): its headers, body, notes and footers as marked text."""

from itertools import groupby

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import Blocks, blocks_near, margin_lines
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.opendocument.names import DRAW, OFFICE, STYLE
from rlm_workbench.context.files.opendocument.styles import Style, Styles, backdrop_of, properties_of
from rlm_workbench.context.files.opendocument.text import OpenDocumentText
from rlm_workbench.context.files.package import Element, Package, tag_of


def document_text(package: Package, content: Element, body: Element, figures: Figures) -> str:
    shared = package.xml("styles.xml")
    reader = OpenDocumentText(package, figures, content, shared)
    page, drawings, header, footer = Style(), _behind_text(body, reader.styles), "", ""
    if shared is not None:
        layouts = shared.iterfind(f"{OFFICE}automatic-styles/{STYLE}page-layout")
        if any(backdrop_of(properties_of(layout), runs.WHITE).lower() != runs.WHITE for layout in layouts):
            page = Style(backdrop=runs.UNKNOWN)
        margins = OpenDocumentText(package, figures, shared, shared)
        masters = _masters_in_use(content, shared)
        has_backdrop = any(_behind_text(master, margins.styles) for master in masters)
        drawings += [body] if has_backdrop else []  # it may be the picture behind a cover's white title
        style = Style(backdrop=runs.UNKNOWN) if has_backdrop else page
        header, footer = (_margin(margins, masters, word, style) for word in ("Header", "Footer"))

    blocks = Blocks()
    for may_lie_on_drawing, elements in groupby(body, blocks_near(body, drawings).__contains__):
        reader.add_blocks(blocks, elements, Style(backdrop=runs.UNKNOWN) if may_lie_on_drawing else page)
    return "\n\n".join(filter(None, [header, blocks.text(), *reader.notes, footer]))


def _masters_in_use(content: Element, shared: Element) -> list[Element]:
    """The page styles that the text begins with or its styles call for, and those that follow them."""
    masters = {each.get(f"{STYLE}name"): each for each in shared.iterfind(f"{OFFICE}master-styles/{STYLE}master-page")}
    wanted = ["Standard" if "Standard" in masters else next(iter(masters), None)]
    for holder in (content.find(f"{OFFICE}automatic-styles"), shared.find(f"{OFFICE}styles")):
        wanted += [] if holder is None else [style.get(f"{STYLE}master-page-name") for style in holder]
    used = set()
    while wanted:
        if (name := wanted.pop()) in masters and name not in used:
            used.add(name)
            wanted.append(masters[name].get(f"{STYLE}next-style-name"))
    return [master for name, master in masters.items() if name in used]


def _margin(reader: OpenDocumentText, masters: list[Element], word: str, page: Style) -> str:
    texts = []
    for margin in (each for master in masters for each in master if tag_of(each).startswith(word.lower())):
        style = page.within(runs.HIDDEN) if margin.get(f"{STYLE}display") == "false" else page
        texts.append(reader.text(margin, style, is_inline=True))
    return margin_lines(word, texts)


def _behind_text(holder: Element, styles: Styles) -> list[Element]:
    return [
        shape
        for shape in holder.iter(f"{DRAW}*")
        if styles.properties("graphic", shape.get(f"{DRAW}style-name")).get(f"{STYLE}run-through") == "background"
    ]
