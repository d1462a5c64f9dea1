"""A page's text, from its characters, its drawing and its annotations."""

from collections.abc import Hashable
from functools import partial
from itertools import pairwise

from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.pdf.annotations import Annotations, put_comments, put_fields
from rlm_workbench.context.files.pdf.artwork import LEAST_SIDE, drawn_figures, fingerprint, is_plain, text_share
from rlm_workbench.context.files.pdf.characters import Characters
from rlm_workbench.context.files.pdf.columns import order_columns
from rlm_workbench.context.files.pdf.drawing import Drawing, Shape
from rlm_workbench.context.files.pdf.flattened import join_values
from rlm_workbench.context.files.pdf.geometry import Rect, clusters
from rlm_workbench.context.files.pdf.grids import cut_at_rules, find_grids, table_in
from rlm_workbench.context.files.pdf.hidden import INVISIBLE, hide
from rlm_workbench.context.files.pdf.legibility import NO_LETTER, garbled_runs
from rlm_workbench.context.files.pdf.looks import find_scripts, join_fractions, strike
from rlm_workbench.context.files.pdf.pages import PdfPages
from rlm_workbench.context.files.pdf.runs import GAP, Run, made_up, put_below, rows_of
from rlm_workbench.context.files.pdf.survey import survey
from rlm_workbench.context.files.pdf.tables import aligned_tables, phrases_of, put_tables
from rlm_workbench.context.files.pdf.writing import write

_SCAN_SHARE = 0.5  # of the page, that a scan covers at the least
_STAMP_CHARS = 400  # a scan may have this much typed over it: a page number, a fax line, a stamp
_OUTLINE_POINTS = 2_500  # in low shapes, on a page with next to no characters: some hundred letters in outline
_GARBLED_SHARE = 0.3  # of a page's characters, past which all of it is read by OCR
_MOST_GARBLED = 50  # runs, likewise
_MOST_IMAGES = 30  # on a page; more are marked as one
_LABELS = 45  # points around a drawing, in which its labels stand


class PageReader:
    """Reads one page. `seen` has the images of the pages before, and gets this one's."""

    def __init__(
        self, characters: Characters, index: int, shown: PdfPages, figures: Figures, seen: set[Hashable]
    ) -> None:
        self._page, self._figures, self._seen = characters.page, figures, seen
        self._characters, self._runs, handles, _ = survey(characters)
        self._bounds = self._characters.bounds
        self._drawing = Drawing(self._page, self._characters.frame, handles)
        self._annotations = Annotations(self._characters)
        self._part = partial(shown.part, index, self._page.get_rotation())
        self.has_text = False  # whether it gave any that needs no OCR

    def read(self, has_layers: bool) -> str:
        characters, drawing, annotations = self._characters, self._drawing, self._annotations
        ending = characters.text[len(characters.text.rstrip(" \r\n")) :].replace("\r\n", "\n")
        self._runs = hide(self._runs, drawing, characters, has_layers)
        garbled = garbled_runs(self._runs)
        if _length(garbled) > _GARBLED_SHARE * _length(self._runs) or len(garbled) > _MOST_GARBLED:
            return self._read_by_ocr()
        images = self._images()

        find_scripts([run for run in self._runs if run.mode not in INVISIBLE])  # a scanner's sizes are guesses
        if drawing.across:
            join_fractions(self._runs, drawing.across)
        if drawing.across or annotations.strokes:
            self._runs = strike(self._runs, drawing.across + annotations.strokes, characters)
        self._runs = put_fields(self._runs, annotations.fields, characters)
        self.has_text = bool(self._runs or annotations.comments)
        self._mark_garbled(garbled)
        self._lay_out(images)
        return NO_LETTER.sub("\ufffd", write(self._runs)) + ending

    def _read_by_ocr(self) -> str:
        """The picture shows the values of a form, but not what a comment says."""
        comments = [text for _, text in self._annotations.comments]
        self.has_text = bool(comments)
        return "\n".join([self._figures.add_page(partial(self._part, self._bounds)), *comments])

    def _images(self) -> list[tuple[Rect, str]]:
        """Returns the place and the placeholder of each image that is a figure, or of the page if it is a scan."""
        page, rasters = self._bounds, self._drawing.rasters
        shown = [run for run in self._runs if not run.is_hidden]
        if _length(shown) <= _STAMP_CHARS and self._is_outlines():
            self._drawing.shapes.clear()
            return [self._scan()]
        found = []
        rects = clusters((raster.rect.within(page) for raster in rasters), 1)  # a scan may come in strips
        for rect in rects if len(rects) <= _MOST_IMAGES else clusters(rects, 2 * LEAST_SIDE):
            if min(rect.width, rect.height) < LEAST_SIDE / 2 or max(rect.width, rect.height) < LEAST_SIDE:
                continue
            if self._show_ocr_layer(rect):
                continue
            if not shown and not self._annotations.fields:
                if rect.area >= _SCAN_SHARE * page.area or len(rasters) == 1:
                    return [self._scan()]
            else:
                largest = max((one for one in rasters if one.rect.touches(rect)), key=lambda one: one.rect.area)
                key = fingerprint(largest, self._page)
                if key in self._seen:
                    continue
                self._seen.add(key)
                is_behind = text_share(rect, shown) > 0.002
                if is_behind and is_plain(largest, self._page):
                    continue
                if rect.area >= _SCAN_SHARE * page.area and _length(shown) <= _STAMP_CHARS:
                    return [self._scan()]
            found.append((rect, self._figures.add(partial(self._part, rect, without_text=True), may_be_text=True)))
        return found

    def _scan(self) -> tuple[Rect, str]:
        place = self._bounds._replace(top=0.15 * self._bounds.height)  # after a stamp at the head of the page
        return place, self._figures.add_page(partial(self._part, self._bounds, without_text=True))

    def _is_outlines(self) -> bool:
        shapes = self._drawing.shapes
        return sum(shape.points for shape in shapes if shape.rect.height < LEAST_SIDE) >= _OUTLINE_POINTS

    def _show_ocr_layer(self, image: Rect) -> bool:
        """Returns whether a scan has the words that a scanner read in it, invisible or under it, and shows them."""
        if image.area < _SCAN_SHARE * self._bounds.area / 2:
            return False
        handles = self._drawing.handles
        last = [raster.handle for raster in self._drawing.rasters if raster.rect.touches(image)][-1]
        under = set(handles[: handles.index(last)])
        over = [run for run in self._runs if image.holds(*run.centre)]
        layer = [run for run in over if run.mode in INVISIBLE or not run.colour & 0xFF or run.handle in under]
        if _length(layer) <= _length(over) / 2:
            return False
        for run in layer:
            run.is_hidden, run.mode = False, INVISIBLE[0]
        return True

    def _mark_garbled(self, garbled: list[Run]) -> None:
        """Puts a picture, for OCR, in the place of each stretch that is nonsense."""
        for rect in clusters((run.rect for run in garbled), 6):
            own = [run for run in self._runs if run.start >= 0 and rect.holds(*run.centre)]
            area = rect.grown(3).within(self._bounds)
            if own and area.area:
                own[0].text, own[0].start = self._figures.add(partial(self._part, area), may_be_text=True), -1
                dropped = set(own[1:])
                self._runs = [run for run in self._runs if run not in dropped]

    def _lay_out(self, images: list[tuple[Rect, str]]) -> None:
        """Puts tables, figures, columns and comments in their places."""
        runs, drawing, page = self._runs, self._drawing, self._bounds
        ruled = []
        for grid in sorted(find_grids(drawing), key=lambda grid: grid.rect.area):
            if not _is_chart(grid.rect, drawing.shapes):
                parted = cut_at_rules(runs, grid, self._characters)
                if table := table_in(grid, parted):
                    runs = put_tables(parted, [table])
                    ruled.append(grid.rect)
        for rect, is_outlines in drawn_figures(drawing, self._runs, ruled, page):
            may_be_text = is_outlines and not text_share(rect, self._runs)  # typed words would be read twice
            picture = partial(self._part, rect.grown(3 if may_be_text else _LABELS).within(page))
            images.append((rect, self._figures.add(picture, may_be_text=may_be_text)))
        for rect in clusters(self._annotations.drawings, LEAST_SIDE):
            if rect.within(page).area:
                images.append((rect, self._figures.add(partial(self._part, rect.within(page)), may_be_text=True)))

        level = [run for run in runs if run.is_level and not run.is_block]
        if _is_side_by_side(level):
            runs, rows = order_columns(runs, [phrases_of(row) for row in rows_of(level)])
            if tables := list(aligned_tables(rows)):
                runs = put_tables(runs, tables)
            runs = join_values(runs, rows)
        put_comments(runs, self._annotations.comments)
        for rect, placeholder in sorted(images, key=lambda image: (image[0].top, image[0].left)):
            put_below(runs, made_up(placeholder, rect._replace(bottom=rect.top)), rect)
        self._runs = runs


def _length(runs: list[Run]) -> int:
    return sum([len(run.text) for run in runs])


def _is_side_by_side(runs: list[Run]) -> bool:
    """Most pages go straight down, line by line, and need not be searched for columns or tables."""
    jumps = 0
    for previous, run in pairwise(runs):
        if run.base < previous.base - previous.size:
            return True
        jumps += run.left - previous.right > GAP * run.size
    return jumps > 2


def _is_chart(grid: Rect, shapes: list[Shape]) -> bool:
    """Returns whether curves take up much of a grid."""
    covered = sum(shape.rect.within(grid).area for shape in shapes if shape.rect.area < 2 * grid.area)
    return covered > 0.15 * grid.area
