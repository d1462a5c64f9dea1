import random

import pytest

from rlm_workbench.context.files.reading_order import in_reading_order

# Each layout is in reading order, as left, top, width and height.
LAYOUTS = {
    "a stack": [(0, 0, 90, 8), (0, 10, 90, 8), (0, 30, 90, 8)],
    "boxes that overlap a little": [(0, 0, 46, 10), (0, 9, 46, 40), (44, 0, 46, 10), (44, 9, 46, 40)],
    "columns under headings": [(0, 0, 40, 5), (0, 6, 40, 40), (50, 0, 40, 5), (50, 6, 40, 40)],
    "a narrow and a wide column": [(0, 0, 20, 5), (0, 6, 20, 40), (30, 0, 60, 5), (30, 6, 60, 40)],
    "short columns": [(0, 0, 40, 5), (0, 6, 40, 5), (50, 0, 40, 5), (50, 6, 40, 5)],
    "columns between a lead and a footnote": [
        *[(0, 0, 90, 5), (0, 10, 40, 5), (0, 16, 40, 20), (50, 10, 40, 5), (50, 16, 40, 20)],
        (0, 60, 30, 3),
    ],
    "labels and values": [(x, y, width, 5) for y in (0, 6, 12) for x, width in ((0, 20), (25, 60))],
    "two labels and values": [(x, y, width, 5) for y in (0, 6) for x, width in ((0, 20), (25, 60))],
    "a row that is not quite level": [(0, 1, 20, 8), (30, 0, 20, 8), (60, 2, 20, 8)],
    "steps from side to side": [(0, 0, 40, 8), (50, 10, 40, 8), (0, 20, 40, 8), (50, 30, 40, 8)],
    "columns on a backdrop": [(0, 0, 99, 99), (5, 5, 40, 5), (5, 11, 40, 40), (50, 5, 40, 5), (50, 11, 40, 40)],
}


def edges(layout):
    return [(left, top, left + width, top + height) for left, top, width, height in layout]


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("seed", range(3))
def test_boxes_are_read_as_they_stand_whatever_order_they_were_made_in(name, seed):
    boxes = edges(LAYOUTS[name])
    shuffled = random.Random(seed).sample(boxes, len(boxes))
    assert [shuffled[index] for index in in_reading_order(shuffled)] == boxes


def test_in_an_even_grid_the_look_of_the_text_tells_headings_from_labels():
    grid = edges((x, y, 40, 5) for y in (0, 6, 12) for x in (0, 50))
    assert in_reading_order(grid, ["bold", "bold", "plain", "plain", "plain", "plain"]) == [0, 2, 4, 1, 3, 5]
    assert in_reading_order(grid, ["bold", "plain"] * 3) == [0, 1, 2, 3, 4, 5]


def test_an_even_grid_with_nothing_to_tell_by_stays_as_it_was_made():
    by_rows = edges((x, y, 40, 5) for y in (0, 6, 12) for x in (0, 50))
    assert in_reading_order(by_rows) == in_reading_order(sorted(by_rows)) == [0, 1, 2, 3, 4, 5]


def test_every_box_of_a_heap_is_read_once():
    chance = random.Random(1)
    heap = edges([chance.randrange(-5, 50) for _ in range(4)] for _ in range(2000))
    assert sorted(in_reading_order(heap)) == list(range(2000))
    assert in_reading_order([]) == []
