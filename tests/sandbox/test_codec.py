"""Data through JSON and back."""

import contextlib
import dataclasses
import datetime
import decimal
import fractions
import ipaddress
import json
import pathlib
import re
import typing
import uuid

import numpy as np
import pandas as pd
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.errors import Error
from rlm_workbench.sandbox import decode, encode

seeded = settings(derandomize=True, deadline=None, database=None)
keys = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.binary(), st.dates(), st.datetimes()),
    *(st.timedeltas(), st.decimals(allow_nan=False), st.text(st.characters()), st.just("__rlm__")),
)
values = st.recursive(
    keys, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.sets(keys) | st.dictionaries(keys, inner)
)


def round_trip(value):
    return decode(json.loads(json.dumps(encode(value), allow_nan=False, ensure_ascii=False).encode()))


@seeded
@given(values)
def test_data_comes_back_the_same(value):
    assert round_trip(value) == value
    assert encode(round_trip(value)) == encode(value)


def test_awkward_scalars_come_back():
    value = [10**5000, "\ud83d\ude00", decimal.Decimal("1.10"), datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC)]
    assert round_trip(value) == value
    assert np.isnan(round_trip(float("nan")))


def test_whatever_a_column_holds_can_come_out():
    kept = [uuid.UUID(int=7), fractions.Fraction(1, 3), decimal.Decimal("1.5")]
    as_text = [pathlib.PurePosixPath("a/b"), ipaddress.ip_network("10.0.0.0/8"), datetime.UTC, pd.DateOffset(days=1)]
    table = pd.DataFrame({"value": kept + as_text}, index=[uuid.UUID(int=n) for n in range(7)])
    back = round_trip(table)
    assert list(back.value) == kept + list(map(str, as_text)) and back.index.equals(table.index)


def test_plain_json_stays_plain():
    value = {"a": [1, 2.5, None, True, "é"], "b": {}}
    assert encode(value) == value


def test_equal_sets_encode_alike():
    assert encode({0, 8}) == encode({8, 0})


def test_other_things_become_the_nearest_data():
    @dataclasses.dataclass
    class Point:
        x: int

    class Person(pydantic.BaseModel):
        home: Point

    value = [range(2), {1: 2}.values(), (n for n in "a"), Person(home=Point(1)), np.int8(3), np.bool_(True), pd.NA]
    assert encode(value) == [[0, 1], [2], ["a"], {"home": {"x": 1}}, 3, True, None]
    assert encode([np.str_("a"), np.float32(0.5), pd.Index([1]), typing.List[int]]) == ["a", 0.5, [1], "list[int]"]  # noqa: UP006


FRAME = pd.DataFrame(
    {
        "int": [1, 2],
        "float": [0.5, np.nan],
        "text": ["a", None],
        "nullable": pd.array([1, None], dtype="Int64"),
        "mixed": [[1], {"a": (2,)}],
        "day": pd.to_datetime(["2024-01-02 03:04:05.123456789", None]),
        "zoned": pd.to_datetime(["2024-01-02", "2024-07-02"]).tz_localize("Europe/Paris"),
        "span": pd.to_timedelta([1, None], unit="s"),
        "kind": pd.Categorical(["b", None], ["b", "a"], ordered=True),
    }
)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.iloc[:0],
        FRAME[["int", "int"]],
        FRAME.set_index(["int", "zoned"]),
        FRAME.groupby("text").agg({"int": ["min", "max"]}),
        pd.DataFrame(),
    ],
)
def test_a_dataframe_comes_back_the_same(frame):
    pd.testing.assert_frame_equal(round_trip(frame), frame)


def test_series_and_arrays_come_back_the_same():
    pd.testing.assert_series_equal(round_trip(FRAME["text"].value_counts()), FRAME["text"].value_counts())
    for array in [np.eye(2, dtype="float32"), np.array(["a", "bc"]), np.array(["2024-01-02"], "datetime64[D]")]:
        np.testing.assert_array_equal(round_trip(array), array, strict=True)


def test_periods_and_intervals_become_text():
    assert round_trip(FRAME.groupby(FRAME["day"].dt.to_period("M"))["int"].sum()).to_dict() == {"2024-01": 1}
    assert list(round_trip(pd.cut(FRAME["int"], [0, 5]))) == ["(0, 5]", "(0, 5]"]


def test_what_is_not_data_is_refused():
    loop = []
    loop.append(loop)
    for value in [print, object(), [json], loop, FRAME.groupby("int"), re.match("a", "a")]:
        with pytest.raises(Error, match="Use str, numbers"):
            encode(value)


@pytest.mark.parametrize(
    "data",
    [
        {"__rlm__": "os.system", "value": "true"},
        {"__rlm__": ["set"]},
        {"__rlm__": "bytes", "value": 10**12},
        {"__rlm__": "array", "value": {"dtype": "U999999999", "shape": [1], "values": ["a"]}},
        {"__rlm__": "array", "value": {"dtype": "int64", "shape": [10**12], "values": [1]}},
    ],
)
def test_forged_data_is_refused(data):
    with pytest.raises(Error, match="damaged"):
        decode(data)


@seeded
@given(st.integers(0, 10**6), st.sampled_from('0123456789-"ae'))
def test_a_damaged_table_gives_a_value_or_an_error(position, character):
    text = json.dumps(encode(FRAME))
    position %= len(text)
    with contextlib.suppress(json.JSONDecodeError, Error):
        assert isinstance(decode(json.loads(text[:position] + character + text[position + 1 :])), pd.DataFrame | dict)
