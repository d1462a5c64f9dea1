import csv
import io
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.context.document import Document, Units
from rlm_workbench.context.structure import CHUNKINGS, cut, kind_of, sections
from rlm_workbench.errors import Error

FRAGMENTS = [
    *["\n", "\n\n", "\r\n", "\f", " ", "    ", "word ", "é😀", "x" * 70, '"', '"""', ",", "{", "}", "[1, 2]", "\\"],
    *["# Head\n", "## Sub\n", "```\n", "Head\n====\n", "1. Fees. ", "1.1 Tax. ", "Ana: hi\n", "Bo: yes\n", "// c\n"],
    *["def f():\n", "class A:\n", "@d\n", "function f() {}", "class B { m() {} }", "fn f() {}", "int f() {}"],
    "2024-05-01 10:00:00 INFO up\n",
]
NAMES = [f"a.{suffix}" for suffix in "txt md rst py js ts go rs java c cpp log csv json jsonl pdf yml".split()]  # noqa: SIM905


def pieces(document, *options):
    return [document.text[start:end] for start, end in pairwise([0, *cut(document, *options).ends])]


def named(name, text):
    return Document(name, text, kind_of(name))


@settings(derandomize=True, deadline=None, max_examples=1000)
@given(
    st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=60).map("".join),
    st.sampled_from(NAMES),
    st.sampled_from([*CHUNKINGS, "auto", "auto", str.split]),
    st.integers(1, 120),
    st.sampled_from([None, None, "p", "R"]),
)
def test_chunks_rejoin_to_the_document_and_their_refs_read_back(text, name, chunking, size, prefix):
    document = Document(name, text, kind_of(name), units=prefix and Units(prefix, range(0, len(text), 37)))
    ends, titles = cut(document, chunking, size)
    assert ends[-1] == len(text) and len(titles) == len(ends)
    for start, end in pairwise([0, *ends]):
        assert start < end
        assert document.resolve(document.locate(start, end, exact=True)) == (start, end)
    starts = [section.start for section in sections(document)]
    assert starts == sorted(starts)


def test_small_functions_merge_and_a_large_class_opens_at_its_methods():
    methods = "".join(f"    def m{n}(self):\n" + "        pass\n" * 90 + "\n" for n in range(3))
    source = "def a():\n" + "    pass\n" * 40 + "def b():\n" + "    pass\n" * 40 + "class Cart:\n" + methods
    document = named("a.py", source)
    assert [piece.split("\n")[0].strip() for piece in pieces(document)] == [
        *["def a():", "class Cart:", "def m1(self):", "def m2(self):"]
    ]
    assert cut(document).titles == ["def a, def b", *[f"class Cart > def m{n}" for n in range(3)]]


def test_a_long_section_is_cut_between_paragraphs_and_keeps_its_title():
    document = named("a.md", "# Top\n\n## Long\n\n" + ("word " * 50 + "\n" + "word " * 50 + "\n\n") * 20)
    assert all(piece.endswith("\n\n") and 1000 < len(piece) <= 3000 for piece in pieces(document))
    assert set(cut(document).titles) == {"Top > Long"}


def test_a_very_long_line_is_cut_between_sentences():
    chunks = pieces(named("a.txt", "It goes on and on. " * 1000))
    assert len(chunks) > 5 and all(chunk.endswith(". ") for chunk in chunks)


@pytest.mark.parametrize("name", ["app.log", "context"])
@pytest.mark.parametrize("stamp", ["2024-05-01T10:00:00Z", "May  1 10:00:00 host", "[ERROR]"])
def test_a_log_record_keeps_its_stack_trace(name, stamp):
    record = f"{stamp} failed\njava.io.IOException: no\n" + "\tat a.B.c(B.java:1)\n" * 9 + "Caused by: x\n\t... 3\n"
    document = named(name, record * 20)
    assert pieces(document, "auto", 50) == [record] * 20
    assert pieces(document, "auto", len(record) * 5 // 2) == [record * 2] * 10


@pytest.mark.parametrize("size", [5, 47, 300])
def test_a_table_row_is_never_cut(size):
    text = "".join(f'{n},5" nail,"one\n""two""\nthree"\n' for n in range(50))
    rows = [row for piece in pieces(named("a.csv", text), "auto", size) for row in csv.reader(io.StringIO(piece))]
    assert rows == [[str(n), '5" nail', 'one\n"two"\nthree'] for n in range(50)]


def test_rows_of_a_value_are_never_cut():
    document = Document("df", "a\nb\nc\n" * 9, units=Units("R", range(0, 54, 6)))
    assert pieces(document, "auto", 4) == ["a\nb\nc\n"] * 9


def test_a_record_as_long_as_a_document_is_cut_between_its_members():
    record = json.dumps({"turns": [{"speaker": "Ana", "said": "Yes. " * 40}] * 200}) + "\n"
    chunks = pieces(named("a.jsonl", '{"id": 1}\n' + record))
    assert chunks[0] == '{"id": 1}\n' and max(map(len, chunks)) <= 3000
    assert all(chunk.startswith(' {"speaker"') for chunk in chunks[2:])


def test_the_other_chunkings():
    document = Document("a.pdf", "ab\ncd\nef\n", "pdf", units=Units("p", [0, 3]))
    assert pieces(document, "files", 2) == ["ab\ncd\nef\n"]
    assert pieces(document, "pages") == ["ab\n", "cd\nef\n"]
    assert pieces(document, "lines", 7) == ["ab\ncd\n", "ef\n"]
    assert pieces(document, "fixed", 4) == ["ab\nc", "d\nef", "\n"]
    assert pieces(named("a.txt", "a\fb"), "pages") == ["a\f", "b"]
    assert pieces(named("a.txt", "")) == []


@pytest.mark.parametrize("function", [lambda text: text.split("--"), lambda _: [0, 4], lambda _: iter([4, 5])])
def test_a_users_function_gives_pieces_or_offsets_and_loses_nothing(function):
    assert pieces(named("a.txt", "ab--c"), function) == ["ab--", "c"]


@pytest.mark.parametrize(
    ("chunking", "size", "cause"),
    [
        ("words", None, "auto, files"),
        *[("auto", size, "whole number") for size in (0, 2.5, "9", True)],
        (lambda text: [text.upper()], None, "'ABC' is not next"),
        (lambda _: [9], None, "outside 0 to 3"),
        (lambda _: None, None, "returned None"),
        (lambda _: 1 / 0, None, "ZeroDivisionError"),
    ],
)
def test_a_bad_chunking_names_its_fault(chunking, size, cause):
    with pytest.raises(Error, match=cause):
        cut(named("a.txt", "abc"), chunking, size)
