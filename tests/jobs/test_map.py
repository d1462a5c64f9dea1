"""What llm_map makes of long items, of quotes, and of entries that look like places."""

import pytest

import rlm_workbench as rlm
from rlm_workbench.jobs.shapes import Shape
from tests.support.scripted import COUNT, FILES, ROWS, answering, asked, judging
from tests.support.server import Scripted

FILLER = "".join(f"Clause {n} says nothing of note.\n" for n in range(900))
LAW, NOTICE = "The law of Ohio governs.", "Notice takes 30 days."


def reading(**facts):
    """A sub-model that gives, for each sentence that stands in a part, the fields that are paired with it."""

    def answer_for(text):
        found = [(sentence, fields) for sentence, fields in facts.values() if sentence in text]
        if not found:
            return {"match": False}
        return {"match": True, "answer": found[0][1], "quotes": [found[0][0]]}

    return answering(answer_for)


@pytest.fixture
def long_item(scripted, server):
    """Maps over one document that takes several requests, with one sentence at each end."""

    def ask(schema, first, last):
        small = rlm.Model("openai/sub", api_base=server.url, window=4000)
        run = scripted.ask(
            f"r = llm_map('Terms?', over='documents', schema={schema})",
            "SUBMIT(1)",
            context={"deal.txt": f"{LAW}\n{FILLER}{NOTICE}\n"},
            sub=reading(first=(LAW, first), last=(NOTICE, last)),
            sub_model=small,
        )
        assert run.status == "answered" and run.items.value[0] == run.variables["r"][0]["answer"]
        return run.variables["r"][0]

    return ask


@pytest.mark.parametrize(
    ("schema", "first", "last", "whole"),
    [
        ("{'law': str, 'days': int}", {"law": "Ohio", "days": None}, {"days": 30}, {"law": "Ohio", "days": 30}),
        ("{'law': str, 'days': int}", {"law": "Ohio"}, {"law": "", "days": 0}, {"law": "Ohio", "days": 0}),
        ("{'a': {'x': int, 'y': int}}", {"a": {"x": 1}}, {"a": {"y": 2}}, {"a": {"x": 1, "y": 2}}),
        (
            "{'law': str, 'audit': bool}",
            {"law": "Ohio", "audit": False},
            {"law": "ohio", "audit": True},
            {"law": "Ohio", "audit": True},
        ),
        ("[{'law': str, 'days': int}]", [{"law": "Ohio"}], [{"days": 30}], [{"law": "Ohio"}, {"days": 30}]),
        ("list[str]", ["a", "b"], ["b", "c"], ["a", "b", "c"]),
        ("None", "Ohio", "30 days", "Ohio; 30 days"),
    ],
)
def test_the_parts_of_a_long_item_are_merged(long_item, schema, first, last, whole):
    result = long_item(schema, first, last)
    assert (result["status"], result["answer"]) == ("yes", whole) and "conflicts" not in result
    assert [quote["quote"] for quote in result["quotes"] if quote["verified"]] == [LAW, NOTICE]


def test_parts_that_disagree_are_a_conflict_with_both_quotes(long_item, scripted):
    result = long_item("{'law': str, 'days': int}", {"law": "Ohio", "days": 60}, {"days": 30})
    sides = [(side["field"], side["value"], side["quotes"][0]["quote"]) for side in result["conflicts"]]
    assert result["answer"] == {"law": "Ohio", "days": None} and sides == [("days", 60, LAW), ("days", 30, NOTICE)]
    assert "disagree" in scripted.told(2)


def test_an_item_that_the_server_finds_too_long_is_split_and_its_pieces_are_kept(scripted):
    def narrow(received):
        if len(received.prompt) > 12_000:
            return Scripted("This model's maximum context length is 3000 tokens", status=400)
        return judging(NOTICE)(received)

    code = "r = llm_map('Notice?', over='documents')"
    run = scripted.ask(code, code, COUNT, context={"deal.txt": FILLER + NOTICE}, sub=narrow)
    fitting = asked(received for received in scripted.sub if len(received.prompt) <= 12_000)
    assert (run.answer, run.seen) == (1, 1) and "\n".join(fitting).count("Clause 7 ") == 1


@pytest.mark.parametrize("item", ["terms.md", "terms.md:L3"])
@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        ("{'quote': str}", lambda quote: {"quote": quote}),
        ("{'supporting_quotes': list[str]}", lambda quote: {"supporting_quotes": [quote]}),
        ("[{'excerpt': str}]", lambda quote: [{"excerpt": quote}]),
    ],
)
def test_a_quote_in_a_field_of_the_answer_is_checked(scripted, item, schema, answer):
    code = f"SUBMIT(all(q['verified'] for q in llm_map('Fee?', over=[{item!r}], schema={schema})[0]['quotes']))"
    for quote, holds in (("The fee is 1.5% of the order", True), ("The fee is waived", False)):
        sub = answering(lambda _, quote=quote: {"match": True, "answer": answer(quote)})
        assert scripted.ask(code, sub=sub).answer is holds


def test_items_has_a_row_for_each_item_and_question_with_its_value(scripted):
    def sub(received):
        return judging("printer" if "Printer?" in received.prompt else "screen")(received)

    run = scripted.ask(
        "llm_map('Printer?')\nllm_map('Screen?', over=context[:2])", "SUBMIT(1)", context=ROWS[:3], sub=sub
    )
    assert run.items[["question", "ref", "status", "value"]].values.tolist() == [
        ["Printer?", "context:R0", "yes", "printer"],
        ["Printer?", "context:R1", "no", "printer"],
        ["Printer?", "context:R2", "no", "printer"],
        ["Screen?", "context:R0", "no", "screen"],
        ["Screen?", "context:R1", "yes", "screen"],
        ["Screen?", "context:R2", "unexamined", None],
    ]
    assert rlm.open_run(run.save("run.jsonl"), ROWS[:3]).items.equals(run.items)


def test_a_verdict_note_overrules_an_item_and_takes_its_value_away(scripted):
    cells = ["llm_map('Total?', over='documents')", "add_note('verdict', ref='cart.py', status='no')", "SUBMIT(1)"]
    items = scripted.ask(*cells, sub=judging("total")).items
    assert items[["ref", "status", "value", "basis"]].values.tolist()[:2] == [
        ["cart.py", "no", None, "note"],
        ["invoice.py", "yes", "total", "llm_map"],
    ]


@pytest.mark.parametrize(
    "data",
    [
        ["*****", "**"],
        ["*"],
        ["**terms**", "**cart**"],
        ["great!", "*.py", "terms"],
        ["n/a", "/"],
        ["see cart.py", "error:L2"],
        ["plain words", "missing.py:L2"],
    ],
)
def test_data_in_a_list_stays_data(scripted, data):
    scripted.ask(f"llm_map('Good?', over={data})", "SUBMIT(1)", sub=judging("x"))
    assert asked(scripted.sub) == data


def test_rows_that_look_like_places_stay_rows(scripted):
    rows = ["context", "*", "a.py:L2"]
    scripted.ask("llm_map('Good?', over=list(context))", "SUBMIT(1)", context=rows, sub=judging("x"))
    assert asked(scripted.sub) == rows


def test_a_record_with_a_column_named_ref_stays_a_record(scripted):
    scripted.ask("llm_map('Paid?', over=[{'ref': 'INV-7', 'paid': True}])", "SUBMIT(1)", sub=judging("x"))
    assert asked(scripted.sub) == ['{"ref": "INV-7", "paid": true}']


def test_a_list_of_nothing_but_places_may_hold_globs_and_a_bad_ref_in_it_is_an_error(scripted):
    cells = [
        "llm_map('?', over=['*.py', 'terms.md:L1'])",
        "llm_map('?', over=['cart.py:L1', 'crat.py:L2'])",
        "SUBMIT(1)",
    ]
    run = scripted.ask(*cells, sub=judging("x"))
    assert asked(scripted.sub) == [FILES["cart.py"].strip(), FILES["invoice.py"].strip(), "# Terms"]
    assert "crat.py" in run.turns.error[1]


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"type": ["bug", "request"], "urgent": bool}, {"type": "bug", "urgent": True}),
        ({"type": ["bug", "request"]}, {"type": "bug"}),
        ({"properties": [str], "owner": [str]}, {"properties": ["a"], "owner": []}),
        ({"type": str, "description": str}, {"type": "a", "description": "b"}),
        ({"type": ["string", "number"], "count": "int"}, {"type": "number", "count": 1}),
        ({"properties": "list[str]", "enum": "bool"}, {"properties": ["a"], "enum": False}),
    ],
)
def test_a_field_may_have_the_name_of_a_keyword_of_json_schema(schema, value):
    shape = Shape.written(schema)
    assert shape.fields == list(schema) and shape.fit(value) == value


@pytest.mark.parametrize(
    "schema",
    [{"type": ["string", "null"]}, {"type": "string", "description": "string of text"}, {"enum": ["int", "str"]}],
)
def test_a_json_schema_is_taken_as_it_is(schema):
    assert Shape.written(schema).schema == schema


def test_a_cells_schema_may_have_a_field_named_type(scripted, sandbox):
    code = "SUBMIT(llm_query('a', schema={'type': ['bug', 'request'], 'urgent': bool}))"
    run = scripted.ask(code, sub=['{"type": "bug", "urgent": true}'], sandbox=sandbox)
    assert run.answer == {"type": "bug", "urgent": True}


@pytest.mark.parametrize(("quote", "holds"), [("The fee is 1.5% of the order", True), ("def total(items)", False)])
def test_a_quote_for_a_cells_own_text_must_be_in_that_text(scripted, quote, holds):
    code = "SUBMIT(llm_map('Fee?', over=['My draft: ' + context['terms.md'][:90]])[0]['quotes'][0]['verified'])"
    assert scripted.ask(code, sub=answering(lambda _: {"match": True, "quotes": [quote]})).answer is holds


def test_batches_shrink_until_they_fit_a_window_that_nobody_stated(scripted):
    def narrow(received):
        too_long = len(asked([received])) > 4
        return Scripted("The prompt is too long", status=400) if too_long else judging("printer")(received)

    assert scripted.ask("r = llm_map('Printer?')", COUNT, context=ROWS[:50], sub=narrow).answer == 5
