"""A deck's slides as one document, the same for PowerPoint and OpenDocument."""

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.structure.headings import Heading, nest


def cited_by_slide(name: str, slides: list[tuple[bool, str]], figures: Figures) -> Document:
    """Each slide is whether it has a title, and its text with the title first. This fills in their figures."""
    bodies = figures.fill([body + "\n\n" for _, body in slides])
    text, units = join_units("slide", bodies)
    headings = []
    for index, (has_title, _) in enumerate(slides):
        title = bodies[index].partition("\n")[0].removeprefix("# ") if has_title else f"Slide {index + 1}"
        headings.append(Heading(units.starts[index], 1, title))
    return Document(
        name,
        text,
        "slides",
        units=units,
        sections=nest(headings, len(text)),
        unread=figures.unread,
        has_marks=True,
        figures=figures.found,
    )
