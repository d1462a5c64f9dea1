from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.context import intersect, merge, shares, size, subtract

SPANS = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=8)


def members(spans):
    return {at for start, end in spans for at in range(start, end)}


@settings(derandomize=True, deadline=None)
@given(SPANS, SPANS)
def test_spans_behave_as_sets_of_characters(a, b):
    assert members(merge(a)) == members(a) and size(a) == len(members(a))
    assert members(intersect(a, b)) == members(a) & members(b)
    assert members(subtract(a, b)) == members(a) - members(b)
    assert all(left[1] < right[0] for left, right in zip(merge(a), merge(a)[1:], strict=False))
    assert shares([10, 11, 60], a).tolist() == [
        len(members(a) & members([chunk])) / size([chunk]) for chunk in [(0, 10), (10, 11), (11, 60)]
    ]
