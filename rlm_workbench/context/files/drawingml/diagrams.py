"""A SmartArt diagram as an outline."""

from rlm_workbench.context.files.drawingml.text import INDENT, number, text_lines
from rlm_workbench.context.files.package import Package

_DEEPEST_INDENT = 12


def diagram_lines(package: Package, part: str) -> list[str]:
    """The text of a diagram's data part, in the diagram's order, with each item indented under its parent."""
    model = package.xml(part)
    if model is None:
        return []
    points = {point.get("modelId"): point for point in model.iterfind("{*}ptLst/{*}pt")}
    links = [link for link in model.iterfind("{*}cxnLst/{*}cxn") if link.get("type", "parOf") == "parOf"]
    children: dict[str | None, list[str | None]] = {}
    for link in sorted(links, key=lambda link: number(link.get("srcOrd"))):
        # The line to an item, and the arrow after it, may have text of their own.
        children.setdefault(link.get("srcId"), []).extend(map(link.get, ("parTransId", "destId", "sibTransId")))
    placed = {key for keys in children.values() for key in keys}

    lines = []
    waiting = [(key, 0) for key in sorted(points, key=placed.__contains__)][::-1]  # the root comes off first
    while waiting:
        key, level = waiting.pop()
        point = points.pop(key, None)
        if point is None:
            continue
        body = point.find("{*}t")
        own = [] if body is None else text_lines(body)
        lines += [INDENT * min(level, _DEEPEST_INDENT) + line for line in own]
        waiting += [(child, level + bool(own)) for child in reversed(children.get(key, []))]
    return lines
