"""The portable back end against CPython, on model-written cells."""

from pathlib import Path

import pytest

CELLS = Path(__file__).with_name("ordinary_cells.txt").read_text(encoding="utf-8").split("\n---\n")
VARIABLES = {
    "context": {
        "a.txt": "On 2021-03-04 the Buyer may audit the Seller's books, on 30 days notice, for a fee of $1,200.50.",
        "B.txt": "Ann: we should go.\nBo: the café is closed.\n",
    },
    "rows": [{"team": "red", "n": 3}, {"team": "blue", "n": 1}, {"team": "red", "n": 4}],
}


def test_ordinary_cells_print_the_same_as_in_cpython(start):
    cpython, portable = start("trusted", **VARIABLES), start("portable", **VARIABLES)
    differences = []
    for code in CELLS:
        expected, outcome = cpython.run(code), portable.run(code)
        assert expected.output
        assert expected.error is None
        if outcome != expected:
            differences.append((code, expected, outcome))
    assert differences == []


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("import pandas as pd", "list of dicts"),
        ("rows.head()", "list of dicts"),
        ("import sqlite3", "only a few modules"),
        ("class Missing(Exception): pass", "Raise ValueError"),
        ("def ask(x): return llm_query(x)\ndef each():\n    yield ask(1)", "Use a for loop"),
        ("def numbers():\n    while True:\n        yield 1", "return a list"),
        ("any((last := llm_query(n)) for n in range(3))", "Use a for loop"),
        ("list(zip((llm_query(n) for n in 'ab'), 'ab'))", "Use a for loop"),
        ("memoryview(b'a')", "subset of Python"),
        ("import re\nre.match('a', 'a').regs", "subset of Python"),
        ("open('notes.txt')", "no files"),
    ],
)
def test_a_gap_is_answered_with_the_way_round(start, code, remedy):
    cells = start("portable", **VARIABLES)
    error = cells.run(code).error
    assert error.startswith("Line ")
    assert remedy in error
    assert cells.calls == []


def test_an_ordinary_mistake_is_not_blamed_on_the_subset(start):
    assert start("portable").run("[].push(1)").error.endswith("has no attribute 'push'")
