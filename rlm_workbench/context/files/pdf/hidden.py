"""Text that is in the file, and that nobody sees on the page."""

import ctypes
from itertools import repeat

import numpy as np
lazy import pypdfium2 as pdfium

from rlm_workbench.context.files.pdf.characters import Characters
from rlm_workbench.context.files.pdf.drawing import Drawing, Fill
from rlm_workbench.context.files.pdf.geometry import Numbers
from rlm_workbench.context.files.pdf.library import pointers, results
from rlm_workbench.context.files.pdf.pages import draw
from rlm_workbench.context.files.pdf.runs import Run, cut

INVISIBLE = (3, 7)  # rendering modes that neither fill nor stroke
_FILLED = (0, 4)
_PAPER = 0xFFFFFFFF
_FAINT = 12  # of 255: a smaller difference in every colour cannot be made out
_TINY = 1.5  # points
_FAR = 1e6  # points; a damaged file may put text at infinity
_MOST_FILLS = 500  # of the largest
_LONGEST_SIDE = 1_200  # pixels


def hide(runs: list[Run], drawing: Drawing, characters: Characters, has_layers: bool) -> list[Run]:
    """Returns the runs with `is_hidden` set. Where shapes or layers may hide one, the page is drawn to see."""
    page = characters.bounds
    for run in runs:
        is_on = 0 < run.right < _FAR and -_FAR < run.left < page.right and 0 < run.base < page.bottom + run.size < _FAR
        run.is_hidden = not is_on or run.mode in INVISIBLE or (run.size < _TINY and run.is_level)
    fills = sorted(drawing.fills, key=lambda fill: -fill.rect.area)[:_MOST_FILLS]
    doubtful = _doubtful([run for run in runs if not run.is_hidden], fills, drawing)
    if has_layers:
        doubtful |= {run: [] for run in runs if not run.is_hidden and _is_in_layer(run)}
    if not doubtful:
        return runs

    changed, scale = _drawn_by(list(doubtful), characters)
    parted = []
    for run in runs:
        if run not in doubtful:
            parted.append(run)
            continue
        edges = sorted(edge for cover in doubtful[run] for edge in (cover.rect.left, cover.rect.right))
        for part in cut(run, characters, edges) if edges and run.is_level else [run]:
            # A margin keeps out the edges of the letters on either side.
            margin = min(0.3 * part.size, 0.3 * part.rect.width)
            left, right = (max(round(x * scale), 0) for x in (part.left + margin, part.right - margin))
            top, bottom = (max(round(y * scale), 0) for y in (part.rect.top, part.rect.bottom))
            part.is_hidden = not changed[top : bottom + 1, left : right + 1].any()
            parted.append(part)
    return parted


def _doubtful(runs: list[Run], fills: list[Fill], drawing: Drawing) -> dict[Run, list[Fill]]:
    """Returns the runs that have the colour of what is behind them, or lie under a box, with any such boxes."""
    behind: dict[Run, Fill] = {}
    doubtful: dict[Run, list[Fill]] = {}
    if fills and runs:
        orders = {handle: order for order, handle in enumerate(drawing.handles, 1)}
        lefts, rights, middles = np.array([(run.left, run.right, run.base - 0.3 * run.size) for run in runs]).T
        for fill in fills:
            left, top, right, bottom = fill.rect
            for index in np.flatnonzero((middles > top) & (middles < bottom) & (rights > left) & (lefts < right)):
                run = runs[index]
                if fill.order < orders.get(run.handle, 0):
                    if left < run.centre[0] < right and fill.order >= behind.get(run, fill).order:
                        behind[run] = fill
                    if fill.colour is not None and _is_faint(run.colour, fill.colour):
                        doubtful.setdefault(run, []).append(fill)
                elif fill.colour is not None and fill.colour & 0xFF == 0xFF and bottom - top > 0.6 * run.size:
                    doubtful.setdefault(run, []).append(fill)
    faint = {colour for colour in {run.colour for run in runs} if _is_faint(colour, _PAPER)}
    for run in runs if faint else ():
        if run.colour in faint and run.mode in _FILLED and (run not in behind or run.colour & 0xFF < _FAINT):
            doubtful.setdefault(run, [])
    return doubtful


def _is_faint(colour: int, behind: int) -> bool:
    *own, opacity = colour.to_bytes(4)
    return all(abs(a - b) * opacity < _FAINT * 255 for a, b in zip(own, behind.to_bytes(4), strict=False))


def _is_in_layer(run: Run) -> bool:
    (drawn,) = pointers([run.handle])
    (count,) = results("FPDFPageObj_CountMarks", [drawn])
    return any(_name(mark) == "OC" for mark in results("FPDFPageObj_GetMark", repeat(drawn), range(count)))


def _name(mark: int) -> str:
    name, length = (ctypes.c_ushort * 8)(), ctypes.c_ulong()
    pdfium.raw.FPDFPageObjMark_GetName(ctypes.cast(mark, pdfium.raw.FPDF_PAGEOBJECTMARK), name, 16, length)
    return bytes(name).decode("utf-16-le", "replace").rstrip("\0")


def _drawn_by(runs: list[Run], characters: Characters) -> tuple[Numbers, float]:
    """Returns which pixels of the page change when these runs are left out, and how many there are to a point."""
    scale = min(_LONGEST_SIDE / max(characters.bounds), 1.5)
    handles = {
        handle for run in runs for handle in characters.results("FPDFText_GetTextObject", slice(run.start, run.end))
    }
    objects, pictures = pointers(filter(None, handles)), []
    for is_active in False, True:
        results("FPDFPageObj_SetIsActive", objects, repeat(is_active))
        pictures.append(np.asarray(draw(characters.page, scale, draw_annots=False, may_draw_forms=False)))
    changed = np.maximum(*pictures) - np.minimum(*pictures) >= _FAINT
    return changed, scale
