"""How a cell behaves, on every back end."""

import dataclasses
import datetime
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from rlm_workbench.errors import Error
from rlm_workbench.sandbox import Displayed, Slice


def test_rebound_and_deleted_names_come_back(cells):
    outcome = cells.run("context = context[:5]; llm_query = None\ndel grep\nprint(context)")
    assert (outcome.output, outcome.restored) == ("The q\n", ["context", "grep", "llm_query"])
    outcome = cells.run("print(len(context), llm_query('a'), len(grep('b')))")
    assert (outcome.output, outcome.restored) == ("44 a 2\n", [])


@pytest.mark.parametrize(
    "change",
    [
        "context.clear()",
        "context['rows'][0]['n'] = 9",
        "for r in context['rows']: r.pop('n')",
        "x = context\nx |= {1: 2}",
    ],
)
def test_a_change_in_place_is_undone_and_never_reaches_the_user(start, backend, change):
    given = {"rows": [{"n": 1}, {"n": float("nan")}]}
    cells = start(backend, context=given)
    assert cells.run(change).restored == ["context"]
    outcome = cells.run("mine = []\nmine.append(1)\nprint(context)")
    assert (outcome.output, outcome.restored) == (f"{given}\n", [])
    assert given["rows"][0] == {"n": 1}


@pytest.mark.parametrize("earlier", ["def act(): context.pop()", "act = context.pop"])
def test_a_change_through_an_earlier_cell_is_undone(start, backend, earlier):
    cells = start(backend, context=[1, 2])
    cells.run(earlier)
    assert cells.run("act()").restored == ["context"]


def test_the_cells_own_name_for_a_changed_context_keeps_the_change(start, backend):
    cells = start(backend, context=[2, 1])
    cells.run("rows = context\nrows.sort()")
    assert cells.output("print(rows, context)") == "[1, 2] [2, 1]\n"


@pytest.mark.parametrize("backend", ["confined", "trusted"])
def test_changes_to_a_dataframe_are_undone(start, backend):
    frame = pd.DataFrame({"n": [1, 2], "word": ["a", "b"]})
    cells = start(backend, df=frame, context={"df": frame, "array": frame["n"].to_numpy().copy()})
    for change in ["df.drop(0, inplace=True)", "df.loc[0, 'n'] = 7", "df.iloc[0, 1] = 'z'", "df['m'] = 1"]:
        assert cells.run(change).restored == ["context", "df"], change
        assert cells.sandbox.get("df").equals(frame)
    assert cells.run("context['array'][0] = 5").restored == ["context"]
    assert cells.run("mine = df.sort_values('n'); mine['m'] = df.groupby('word').n.transform('sum')").restored == []


def test_a_dataframe_is_records_in_the_portable_sandbox(start):
    days = pd.to_datetime(["2024-01-02", None])
    frame = pd.DataFrame({"n": [1.5, None], "day": days}, index=pd.Index(["a", "b"], name="id"))
    assert start("portable", df=frame).sandbox.get("df") == [
        {"id": "a", "n": 1.5, "day": datetime.datetime(2024, 1, 2)},
        {"id": "b", "n": None, "day": None},
    ]


def test_the_users_own_classes_arrive_as_data(start, backend):
    @dataclasses.dataclass
    class Ticket:
        title: str

    assert start(backend, context=[Ticket("é")]).output("context") == "[{'title': 'é'}]\n"


def test_a_broken_character_does_not_shift_the_text(start, backend):
    assert start(backend, context="a\ud800b😀").output("len(context), context.index('b')") == "(4, 2)\n"


def test_the_cells_own_variables_stay(cells):
    cells.run("import re\nchunks = ['a', 'b']; notes = []; answer = 5\nid = len = type = list = iter = 'mine'")
    assert cells.output("print(chunks, notes, answer, context[:3], grep('x'))") == "['a', 'b'] [] 5 The 2 hits for x\n"
    names = cells.sandbox.names()
    assert (names["chunks"], names["answer"], names["id"]) == ("list, 2 items", "int", "str, 4 characters")
    assert set(names) == {"chunks", "notes", "answer", "id", "len", "type", "list", "iter"}


def test_get_copies_data_and_refuses_the_rest(cells):
    cells.run("table = {(1, 2): {3}}\ndef f(): pass\nlazy = (n for n in range(2))\ngone = 1\ndel gone")
    assert cells.sandbox.get("table") == {(1, 2): {3}}
    for name in ("missing", "gone"):
        with pytest.raises(KeyError):
            cells.sandbox.get(name)
    for name in ("f", "lazy"):
        with pytest.raises(Error, match="not data"):
            cells.sandbox.get(name)
    assert cells.output("list(lazy)") == "[0, 1]\n"


SWALLOWERS = [
    "try:\n    {}\nexcept:\n    SUBMIT(2)",
    "while True:\n    try:\n        {}\n    except BaseException:\n        pass",
    "def f():\n    try:\n        {}\n    finally:\n        return 1\nf()",
    "class Hush:\n    def __enter__(self): pass\n    def __exit__(self, *a): return True\nwith Hush():\n    {}",
]


@pytest.mark.parametrize("swallower", SWALLOWERS)
@pytest.mark.slow
def test_nothing_swallows_the_end_of_a_cell(cells, swallower):
    outcome = cells.run("x = 1\nprint('before')\n" + swallower.format("SUBMIT(1)") + "\nx = 2\nprint('after')")
    assert (outcome.output, outcome.error, outcome.killed) == ("before\n", None, False)
    assert [(call.args, call.printed) for call in cells.calls] == [((1,), True)]
    assert cells.output("x") == "1\n"


@pytest.mark.parametrize("swallower", ["{}", *SWALLOWERS])
@pytest.mark.slow
def test_nothing_swallows_the_time_limit(cells, swallower):
    outcome = cells.run("x = 1\n" + swallower.format("while True: pass") + "\nx = 2", seconds=0.2)
    assert "TimeoutError" in outcome.error
    assert (outcome.killed, cells.calls, cells.output("x")) == (False, [], "1\n")


@pytest.mark.slow
def test_sleep_is_the_cells_own_time(cells):
    outcome = cells.run("import time\ntime.sleep(0.01)\nprint('up')\ntime.sleep(100)", seconds=0.5)
    assert (outcome.output, outcome.killed) == ("up\n", False)
    assert "TimeoutError" in outcome.error


@pytest.mark.parametrize("leaving", ["exit()", "quit(1)", "import sys; sys.exit(2)", "input('name?')"])
def test_leaving_ends_only_the_cell(cells, leaving):
    outcome = cells.run(f"x = 1; {leaving}; x = 2")
    assert bool(outcome.error) == ("input" in leaving)
    assert cells.output("x") == "1\n"


@pytest.mark.slow
def test_a_cell_that_will_not_stop_is_killed_with_its_first_output_kept(cells):
    outcome = cells.run("print('started')\nllm_query('a')\nsum(range(10**12))", seconds=0.2)
    assert (outcome.output, outcome.killed, cells.sandbox.alive) == ("started\n", True, False)
    assert "limit of 0.2 s" in outcome.error
    assert cells.run("1").killed
    assert cells.sandbox.names() == {}


@pytest.mark.skipif(sys.platform == "win32", reason="without a timer signal, the worker is killed instead")
def test_a_backtracking_pattern_does_not_cost_the_variables(cells):
    outcome = cells.run("import re\nx = 1\nre.match(r'(a+)+$', 'a' * 60 + 'b')", seconds=0.2)
    assert cells.sandbox.name == "portable" or "TimeoutError" in outcome.error  # Monty's engine does not backtrack
    assert cells.output("x") == "1\n"


@pytest.mark.parametrize("backend", ["confined", "portable"])
def test_a_huge_allocation_fails_and_the_variables_stay(cells):
    assert "MemoryError" in cells.run("x = 1\nbig = 'x' * 6 * 10**9").error
    assert cells.output("x") == "1\n"


@pytest.mark.slow
def test_waiting_for_the_host_is_not_the_cells_time(cells):
    outcome = cells.run("for n in range(2): print(llm_query('a'))", 0.5, host=lambda call: time.sleep(1.1) or "late")
    assert (outcome.output, outcome.error) == ("late\nlate\n", None)


def test_a_cell_may_make_thousands_of_calls(cells):
    assert cells.output("sum(llm_query(n) for n in range(1500))") == f"{sum(range(1500))}\n"


def test_an_error_keeps_output_and_variables_and_names_its_line(cells):
    cells.run("def share(n):\n    return 1 / n")
    outcome = cells.run("r = llm_query('a')\nprint(r)\n\nif r:\n    share(0)")
    assert outcome.output == "a\n"
    assert outcome.error == (
        "Line 5: share(0)\nLine 2 of an earlier cell: return 1 / n\nZeroDivisionError: division by zero"
    )
    assert cells.output("r") == "'a'\n"


@pytest.mark.parametrize(
    "code", ["x = 1\nprint(x", "x = 1\nreturn x", "x = '\0'", "x = " + "(" * 999, "x" + "+x" * 10**5]
)
def test_bad_syntax_runs_nothing(cells, code):
    assert "SyntaxError" in cells.run(code).error
    assert (cells.sandbox.alive, cells.sandbox.names()) == (True, {})


def test_endless_recursion_gives_a_short_error(cells):
    error = cells.run("def f(): return f()\nf()").error
    assert "RecursionError" in error
    assert len(error) < 200


def test_a_tools_error_can_be_caught(cells):
    assert cells.output("try: fail()\nexcept Exception as e: print(e)") == "no such ref\n"
    assert cells.run("fail()").error == "Line 1: fail()\nRuntimeError: no such ref"


def test_functions_and_generators_see_top_level_names(cells):
    cells.run("from datetime import datetime\nform = '%Y-%m-%d'\ndef years(days):\n  for d in days:\n    yield year(d)")
    cells.run("def year(day): return datetime.strptime(day, form).year")
    assert cells.output("list(years(['2020-01-02'])), sum(len(form) for _ in 'ab')") == "([2020], 16)\n"


def test_long_output_keeps_head_tail_and_error(cells):
    outcome = cells.run("print('head' + 'x' * 10**7)\nfor n in range(50000): print(n)\n[][0]")
    whole = "head" + "x" * 10**7 + "\n" + "".join(f"{n}\n" for n in range(50000))
    assert outcome.output == whole[:100_000] + whole[-100_000:]
    assert outcome.omitted == len(whole) - 200_000
    assert outcome.error.endswith("IndexError: list index out of range")


def test_a_tools_result_is_plain_data_that_shows_as_text(cells):
    assert cells.output("hits = grep('a')") == ""
    assert cells.output("grep('a')\nfor w in 'bc':\n    grep(w)\nlen(hits)\nhits") == "".join(
        f"2 hits for {word}\n" for word in "abca"
    )
    code = "import json\nprint('got', hits, len(hits), hits[0].ref, [h['ref'] for h in hits], json.dumps(hits[1]))"
    assert cells.output(code) == (
        """got 2 hits for a 2 a.txt:L1 ['a.txt:L1', 'a.txt:L2'] {"ref": "a.txt:L2", "text": "a"}\n"""
    )
    assert "AttributeError" in cells.run("hits[0].title").error
    assert cells.output("hits.pop()\nhits") == "[{'ref': 'a.txt:L1', 'text': 'a'}]\n"


@pytest.mark.parametrize("value", [[], "some text", {"a": 1}])
def test_other_values_can_be_displayed(cells, value):
    outcome = cells.run("v = grep()\nprint(v, [], len(v))", host=lambda call: Displayed(value, "shown"))
    assert outcome.output == f"shown [] {len(value)}\n"


def test_arguments_arrive_as_data_and_types_as_names(cells):
    cells.run("llm_query((n for n in range(2)), {1: 2}.keys(), a=int, b=list[str], c={'x': bool}, d=int | None)")
    assert cells.calls[0].args == ([0, 1], [1])
    assert cells.calls[0].kwargs == {"a": "int", "b": "list[str]", "c": {"x": "bool"}, "d": "int | None"}
    assert "TypeError: A value of type function is not data" in cells.run("SUBMIT(lambda: 1)").error
    assert len(cells.calls) == 1


def test_generators_make_no_call_that_is_not_needed(cells):
    cells.run("any(llm_query(n) for n in range(9))\nnext(n for a in [[5, 6], [7]] for n in a if llm_query(n) > 5)")
    cells.run("lazy = (llm_query(n) for n in [0, 8])\nall(lazy)")
    assert [call.args[0] for call in cells.calls] == [0, 1, 5, 6, 0]


def test_slices_of_given_values_are_reported(start, backend):
    same = "the same words again " * 5
    cells = start(
        backend, context={"a": same, "b": same, "c": "other words " * 5, "rows": [1, 2, 3]}, text=same.upper()
    )
    outcome = cells.run(
        "llm_query(context['b'][2:9])\nalias = context['c']\nllm_query(alias[-5:])\n"
        "context['rows'][1:999], 'mine'[1:], alias[::2], alias[5:5]"
    )
    expected = [Slice("context", ("b",), 2, 9), Slice("context", ("c",), 55, 60), Slice("context", ("rows",), 1, 3)]
    assert [call.slices for call in cells.calls] == [expected[:1], expected[1:2]]
    assert (outcome.slices, outcome.used) == (expected[2:], {"context"})
    assert cells.run("context['rows'].reverse()\ncontext['rows'][:1]").slices == []
    assert len(cells.run("for n in range(30000): text[1:3]").slices) == 10_000


def test_output_repeats_from_one_worker_to_the_next(start, backend):
    code = "import random\ndef f(): pass\nprint({'a', 'b', 'c', 'd', 'e'}, random.random(), f)"
    if backend != "portable":
        code += "\nimport numpy\nprint(numpy.random.rand())"
    assert start(backend).output(code) == start(backend).output(code)


def test_two_sandboxes_in_two_threads_do_not_mix(start, backend):
    before = sys.stdout, Path.cwd()

    def work(word):
        return start(backend, context=word).output("for n in range(200): print(llm_query(context))")

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(work, "ab")) == ["a\n" * 200, "b\n" * 200]
    assert (sys.stdout, Path.cwd()) == before


def test_host_and_tick_run_in_the_calling_thread(cells):
    ticks, calls = [], []
    cells.run(
        "import time\ntime.sleep(0.3)\nllm_query('a')",
        host=lambda call: calls.append(threading.current_thread()),
        tick=lambda: ticks.append(threading.current_thread()),
    )
    assert len(ticks) > 2
    assert {*ticks} == {*calls} == {threading.current_thread()}


@pytest.mark.parametrize("source", ["host", "tick"])
def test_an_interrupt_kills_the_worker_and_propagates(cells, source):
    def interrupt(*call):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cells.run("try: llm_query('a')\nexcept: pass\nwhile True: pass", **{source: interrupt})
    assert not cells.sandbox.alive


@pytest.mark.parametrize("backend", ["confined", "trusted"])
def test_threads_asyncio_and_pandas_work(cells):
    code = """
import asyncio, dataclasses, hashlib, io, sqlite3, zoneinfo
from concurrent.futures import ThreadPoolExecutor
import numpy as np, pandas as pd
@dataclasses.dataclass
class Row:
    n: "int"
print(list(ThreadPoolExecutor(4).map(llm_query, range(6))), asyncio.run(asyncio.sleep(0, Row(1))))
df = pd.read_csv(io.StringIO("w,day\\nab,2024-01-02\\ncb,2024-07-02"), parse_dates=["day"])
hours = df.day.dt.tz_localize("UTC").dt.tz_convert("Europe/Paris").dt.hour
print(df.w.str.contains("a").sum(), hours.tolist(), np.linalg.det(np.eye(300)), df.describe().shape)
"""
    assert cells.output(code) == "[0, 1, 2, 3, 4, 5] Row(n=1)\n1 [1, 2] 1.0 (7, 1)\n"
