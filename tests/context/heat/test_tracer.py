import json
import random
import re
import textwrap
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.context import Context, Reader, merge, size, subtract
from tests.support.texts import log, prose

PROSE, LOG = prose(1, 300), log(2, 6_000)
CONTEXTS = {text: Context(text) for text in (PROSE, LOG)}
CODE = "".join(f"def f{n}(x):\n    if x:\n        return {n}\n    else:\n        pass\n\n" for n in range(60))


def traced(value, text):
    return Reader(Context(value)).trace(text).spans


def strays(context, spans, allowed):
    """What was marked outside the allowed spans, blanks aside."""
    return "".join(context.text(span).strip() for span in subtract(spans, allowed))


def cut(text, head=700, tail=300):
    return f"{text[:head]}\n[... {len(text) - head - tail:,} characters left out ...]\n{text[-tail:]}"


WAYS = {
    "as it is": lambda text: text,
    "stripped in an f-string": lambda text: f"Who signs?\n<text>{text.strip()}</text> Answer briefly.",
    "json": lambda text: json.dumps({"text": text}),
    "repr": repr,
    "list of lines": lambda text: repr(text.splitlines()),
    "json list of lines": lambda text: json.dumps(text.splitlines(), indent=2),
    "numbered": lambda text: "\n".join(f"{n}: {line}" for n, line in enumerate(text.splitlines(), 1)),
    "joined": lambda text: " ".join(text.split()),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "text", [prose(3, 12), log(4, 40), "  é “quoted” 😀 \\n it's\n" + prose(5, 3)], ids=["prose", "log", "odd"]
)
def test_a_whole_document_is_marked_whole_however_it_travelled(text, way):
    context = Context({"before": PROSE, "it": text, "after": LOG})
    assert Reader(context).trace(WAYS[way](text)).spans == [context.resolve("it")]


@pytest.mark.parametrize("way", [way for way in WAYS if way != "joined"])
def test_code_with_short_repeated_lines_is_marked_whole(way):
    context = Context({"notes": PROSE, "code.py": CODE})
    assert Reader(context).trace(WAYS[way](CODE)).spans == [context.resolve("code.py")]


def test_rewrapped_text_is_found():
    text = "\n\n".join(" ".join(part.split()) for part in prose(6, 5).split("\n\n"))
    assert size(traced(text, textwrap.fill(text, 90))) > 0.95 * len(text)


def test_regex_matches_are_marked_and_nothing_else():
    context, matches = Context(PROSE), list(re.finditer(r"Clause \d*7\..{30}", PROSE))
    spans = Reader(context).trace(repr([match[0] for match in matches])).spans
    assert not subtract([match.span() for match in matches], spans)
    assert not strays(context, spans, [match.span() for match in matches])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.booleans(), st.integers(0, 10**6), st.sampled_from([str, repr, json.dumps]))
def test_slices_are_marked_and_what_was_cut_is_not(logged, seed, write):
    text = LOG if logged else PROSE
    context, dice = CONTEXTS[text], random.Random(seed)
    start = dice.randrange(len(text) - 9_000)
    end, head, tail = start + dice.randrange(2_000, 9_000), dice.randrange(200, 900), dice.randrange(200, 900)
    sent = [(start, start + head), (end - tail, end)]
    spans = Reader(context).trace(write(cut(text[start:end], head, tail))).spans
    assert not strays(context, spans, sent)
    assert not strays(context, sent, spans)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.integers(0, 10**6), st.sampled_from(["\n".join, repr, lambda lines: "\n".join(f"- {line}" for line in lines)])
)
def test_lines_picked_from_a_log_mark_no_neighbour(seed, write):
    context = CONTEXTS[LOG]
    lines = sorted(random.Random(seed).sample([line.span() for line in re.finditer(".+\n", LOG)], 30))
    assert Reader(context).trace(write([LOG[start : end - 1] for start, end in lines])).spans == merge(lines)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 900), st.integers(0, 600), st.integers(0, 600))
def test_a_cut_view_marks_only_what_is_left_of_it(line, head, tail):
    context = CONTEXTS[LOG]
    reader = Reader(context)
    output = cut(reader.read(f"L{line}-L{line + 60}").text, head + 100, tail + 100)
    spans = reader.trace(output).spans
    assert spans and not strays(context, spans, [context.resolve(f"L{line}-L{line + 60}")])
    assert all(piece in output for span in spans for piece in context.text(span).splitlines())
    assert size(spans) <= head + tail + 200


def test_the_tools_views_are_exact_where_every_line_is_the_same():
    context = Context("heartbeat ok from the same old node\n" * 5_000)
    reader = Reader(context)
    first, second = reader.read("L100-L110").text, reader.read("L4000-L4002").text
    assert reader.trace(f"{first}\n{second}\n").spans == [context.resolve("L100-L110"), context.resolve("L4000-L4002")]


def test_text_that_repeats_is_counted_and_not_guessed():
    text = "heartbeat ok from the same old node\n" * 5_000
    trace = Reader(Context(text)).trace(text[3_600:7_200])
    assert trace.spans == [] and trace.unplaced > 3_500


def test_a_hint_places_text_that_repeats_even_when_cut():
    text = "heartbeat ok from the same old node\n" * 5_000
    reader = Reader(Context({"logs": {"a": text}}))
    reader.hint("context", ("logs", "a"), 3_600, 7_200)
    assert reader.trace(f"Look:\n{text[3_600:7_200]}") == ([(3_600, 7_200)], 0)
    reader.hint("context", ("logs", "a"), 36_000, 72_000)
    assert reader.trace(cut(text[36_000:72_000], 720, 360)).spans == [(36_000, 36_720), (71_639, 72_000)]


def test_slices_of_text_that_repeats_add_up_to_all_of_it():
    dice = random.Random(0)
    text = "".join(dice.choice(["GET /health 200 in 1 ms\n", "GET /ready 200 in 2 ms\n"]) for _ in range(9_000))
    reader = Reader(Context.of({"log": text}))
    for start in range(0, len(text), 1_000):
        reader.hint("log", (), start, start + 1_000)
    with ThreadPoolExecutor(4) as pool:
        traces = pool.map(reader.trace, [f"Count: {text[at : at + 1_000]}" for at in range(0, len(text), 1_000)])
    assert merge(span for trace in traces for span in trace.spans) == [(0, len(text))]


@pytest.mark.parametrize(
    "hint", [("nope", (), 0, 9), ("context", ("x", "y"), 0, 9), ("context", ([],), 0, 9), ("context", (), "a", 2)]
)
def test_a_senseless_hint_is_ignored(hint):
    reader = Reader(Context(PROSE))
    reader.hint(*hint)
    assert reader.trace("nothing of the context") == ([], 0)


def test_identical_documents_are_told_apart_by_name_or_counted_when_all_have_gone():
    text = prose(7, 3)
    context = Context({"a/LICENSE": text, "b/LICENSE": text})
    assert Reader(context).trace(f"b/LICENSE\n{text}").spans == [context.resolve("b/LICENSE")]
    reader = Reader(context)
    assert reader.trace(text, remember=False).spans == []
    assert reader.trace(text).spans == []
    assert reader.trace(text).spans == [(0, context.size)]


def test_identical_chunks_add_up_to_the_whole():
    context = Context("heartbeat ok from the same old node\n" * 2_000)
    reader = Reader(context)
    spans = [span for chunk in reader.chunks().value for span in reader.trace("Any errors? " + chunk["text"]).spans]
    assert merge(spans) == [(0, context.size)]


def test_a_tiny_context_is_all_seen_in_the_map():
    for value in [
        "Ann owes 5.\n\nBo owes 7.\n",
        [3, 1, 4],
        {"a": "x", "n": 2, "rows": [{"k": 1}]},
        pd.DataFrame({"a": [1, 2]}),
    ]:
        reader = Reader(Context(value))
        assert reader.trace(reader.describe()).spans == [(0, reader.context.size)]


def test_a_printed_dict_of_short_fields_is_seen():
    value = {"name": "Ann", "age": 31, "limits": {"daily": 500, "monthly": 9000.5}}
    assert traced(value, repr(value)) == [(0, Context(value).size)]


FRUIT = ["fig", "apple pie", "apple", "kiwi", "it's a lime", "plum", "pear?", "date"] + [
    f"sort {n}" for n in range(500)
]


@pytest.mark.parametrize(
    "write",
    [repr, json.dumps, "\n".join, ", ".join, lambda items: "\n".join(f"{n}. {item}" for n, item in enumerate(items))],
)
def test_short_items_are_marked(write):
    context = Context(FRUIT)
    assert Reader(context).trace(write(FRUIT[1:40])).spans == [context.resolve("R1-R39")]
    assert Reader(context).trace(write(FRUIT[1:90:4])).spans == context.select([f"R{n}" for n in range(1, 90, 4)])


def test_a_count_or_a_word_in_a_sentence_is_no_item():
    assert traced(list(range(1_000)), "17\n") == []
    assert traced(FRUIT, "Is the date of the fig harvest known?") == []


def test_a_slice_of_a_list_that_repeats_is_placed_by_its_hint():
    labels = ["positive", "negative"] * 500
    reader = Reader(Context(labels))
    reader.hint("context", (), 600, 610)
    assert reader.trace(repr(labels[600:610])).spans == [reader.context.resolve("R600-R609")]


def orders():
    dice = random.Random(0)
    return pd.DataFrame(
        {
            "city": [dice.choice(["Oslo", "New York", 'Rio, "BR"']) for _ in range(400)],
            "units": [dice.randrange(-5, 900) for _ in range(400)],
            "price": [dice.choice([None, 2.5, dice.random() * 100]) for _ in range(400)],
            "day": pd.date_range("2024-01-01", periods=400),
            "paid": [dice.random() < 0.5 for _ in range(400)],
        }
    )


@pytest.mark.parametrize(
    "write",
    [
        pd.DataFrame.to_string,
        pd.DataFrame.to_csv,
        lambda rows: rows.to_csv(index=False),
        lambda rows: str(rows.to_dict()),
        lambda rows: str(rows.to_dict("records")),
        lambda rows: json.dumps(rows.to_dict("records"), default=str),
        lambda rows: "\n".join(str(row) for _, row in rows.iterrows()),
        lambda rows: "\n".join(
            f"{n}: {row.city} {row.units} {row.price} {row.day} {row.paid}" for n, row in rows.iterrows()
        ),
    ],
)
@pytest.mark.parametrize("rows", [range(100, 140), range(3, 400, 13), range(400)], ids=str)
def test_rows_are_marked_whole_in_any_layout(write, rows):
    context = Context(orders())
    assert Reader(context).trace(write(orders().iloc[list(rows)])).spans == context.select([f"R{n}" for n in rows])


def test_rows_that_pandas_left_out_are_not_marked():
    context = Context(orders())
    assert Reader(context).trace(repr(orders())).spans == context.select(["R0-R4", "R395-R399"])


def test_one_column_does_not_mark_whole_rows():
    frame = pd.DataFrame({"id": range(9), "text": [prose(n, 1).strip() for n in range(9)], "secret": "keep out"})
    context = Context(frame)
    marked = "".join(map(context.text, Reader(context).trace(repr(frame.text.tolist())).spans))
    assert frame.text[4] in marked and "keep" not in marked


def test_rows_of_a_table_with_few_values_are_placed_by_their_index():
    dice = random.Random(1)
    frame = pd.DataFrame({name: [dice.choice(["red", "blue"]) for _ in range(3_000)] for name in "ab"})
    context = Context(frame)
    assert Reader(context).trace(frame.iloc[[5, 900, 2_001]].to_string()).spans == context.select(
        ["R5", "R900", "R2001"]
    )
    assert Reader(context).trace(frame.to_csv(index=False)).spans == [(0, context.size)]


def test_records_are_marked_whole():
    records = [{"speaker": f"S{n % 3}", "text": f'Line {n} said "so"\nand more', "tags": ["a", n]} for n in range(200)]
    context = Context(records)
    assert Reader(context).trace(json.dumps(records[20:30], indent=1)).spans == [context.resolve("R20-R29")]
