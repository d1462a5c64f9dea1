import csv
import json
from pathlib import Path

import pandas as pd
import pytest

from rlm_workbench.errors import Error
from rlm_workbench.evaluation.cases import read_cases

ROWS = [{"question": "How many?", "expected": 41}, {"question": "Which café?", "expected": ["Zoë's", "Al's"]}]


def cases(name, text=None, encoding="utf-8"):
    if text is not None:
        Path(name).write_bytes(text.encode(encoding))
    return read_cases(name, context="The fare is ten; it rose.\nBoats leave at noon.\n")


def one_case(separator=",", **cells):
    with Path("a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([["question", *cells], ["What?", *cells.values()]])
    return cases("a.csv")[0]


def test_an_array_and_a_frame_s_csv_give_the_same_cases():
    pd.DataFrame(ROWS).to_csv("a.csv")
    array = json.dumps(ROWS, indent=2)
    for read in (cases("a.json", array), cases("a.txt", f"```json\n{array}\n```\n"), cases("a.csv")):
        assert [{"question": case.question, "expected": case.expected} for case in read] == ROWS


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_is_read_as_a_spreadsheet_saves_it(separator, encoding):
    text = "My cases,,,\r\n,,,\r\nID, Question ,Expected,Team,\r\n007,Où est le café?,41,blue,\r\n,,,\r\n"
    (case,) = cases("a.csv", text.replace(",", separator), encoding)
    assert (case.id, case.question, case.expected, case.tags) == ("007", "Où est le café?", 41, {"Team": "blue"})


@pytest.mark.parametrize(
    ("cell", "separator", "meant"),
    [
        ("41.0", ",", 41),
        ("−3", ",", -3),
        ("1,250", ",", 1250),
        ("1\u00a0250", ";", 1250),
        ("2.5", ",", 2.5),
        ("2,5", ";", 2.5),
        ("1.250,5", ";", 1250.5),
        ("1,2340", ";", 1.234),
        ("007", ",", "007"),
        ("3.10", ",", "3.10"),
        ("Paris, France", ",", "Paris, France"),
        ("oak; ash", ",", ["oak", "ash"]),
        ("- oak\n- ash", ",", ["oak", "ash"]),
        ("[oak, ash]", ",", ["oak", "ash"]),
        ('[["a", "b"]]', ",", [["a", "b"]]),
    ],
)
def test_an_expected_value_is_what_a_person_means(cell, separator, meant):
    expected = one_case(separator, expected=cell).expected
    assert expected == meant and type(expected) is type(meant)


def test_terms_and_evidence_are_lists_and_a_named_scorer_keeps_a_phrase_whole():
    assert one_case(must_mention="fare, 1,250").expected == ["fare", "1,250"]
    assert one_case(evidence="context:L1; context:L2").evidence == ["context:L1", "context:L2"]
    assert one_case(evidence="The fare is ten; it rose.").evidence == ["The fare is ten; it rose."]
    assert one_case(expected="yes; in writing", scorer="phrase").expected == "yes; in writing"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "question;expected\nA?;1\nB?;1.234\n", r"Line 3 .* 1\.234 .* Write 1234 or 1\.2340"),
        ("a.csv", "question,expected\nA, or B?,1\n", "Line 2 .* more cells"),
        ("a.csv", 'question,expected\n"A?,1\nB?,2\n', "Line 2 .* quote"),
        ("a.csv", "query,expected\nA?,1\n", "no header"),
        ("a.csv", "question,expected,Expected\nA?,1,2\n", "two columns"),
        ("a.json", '[\n{"question": "A?"},\n{question}]', "Line 3 .* not JSON"),
        ("a.jsonl", '{"question": "A?"}\n{"question": "B?"\n{}', "Line 2 .* not JSON"),
        ("a.json", "[]", "no cases"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_cause(name, text, cause):
    with pytest.raises(Error, match=cause):
        cases(name, text)
