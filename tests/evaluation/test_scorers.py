import numpy as np
import pandas as pd
import pytest

import rlm_workbench as rlm
from rlm_workbench.evaluation import scorers


@pytest.mark.parametrize(
    ("scorer", "answer", "expected", "score"),
    [
        ("exact", ' "Paris". ', "paris", 1),
        ("exact", "Not Paris", "Paris", 0),
        ("exact", "1,200.50", 1200.5, 1),
        ("exact", "007", 7, 0),
        ("exact", "C++", "C", 0),
        ("exact", "-5", 5, 0),
        ("exact", True, "Yes", 1),
        ("exact", {"b": 2, "a": "X"}, {"a": "x", "b": 2.0}, 1),
        ("exact", [1, 2], [2, 1], 0),
        ("phrase", "It is in **Paris**, France.", "paris", 1),
        ("phrase", "A Parisian", "Paris", 0),
        ("phrase", "It costs 12.50", "12", 0),
        ("phrase", "It fell by -12", "12", 0),
        ("phrase", "Yes, and no fee is due.", "no", 0),
        ("phrase", "No. A fee is due.", False, 1),
        ("mentions", {"cause": "It ROTATES", "files": ["bearer.py"]}, ["rotat", "bearer.py", "cause", "grant"], 0.5),
        ("mentions", "R1 and 175 and 24,000", ["R1", "75", "24"], 1 / 3),
        ("mentions", "$48,000, by 11:34.", ["48,000", "11:34"], 1),
        ("numeric", 10, 12, 0.5625),
        ("numeric", np.int64(12), 12, 1),
        ("numeric", "There are 1,200 of them.", 1201, 0.75),
        ("numeric", "Of 500 rows, **12** are spam.", 12, 1),
        ("numeric", "11 or 12", 12, 0),
        ("numeric", float("nan"), 12, 0),
        pytest.param("numeric", 10**400, 12, 0, id="huge"),
        ("set_f1", ["A", "b", "b", "x"], {"a", "b"}, 0.8),
        ("set_f1", "- New York, NY\n- Oslo", ["oslo", "New York, NY"], 1),
        ("set_f1", "1, 2", [2, 1], 1),
        ("set_f1", pd.DataFrame({"id": [1, 2]}), ["1", "2"], 1),
        ("set_f1", "None", [], 1),
        ("set_f1", ["a"], [], 0),
        ("pair_f1", [[2, 1], [1, 2], [3, 4]], [(1, 2)], 2 / 3),
        ("pair_f1", "These: (2, 1), (3,4).", [(1, 2), (4, 3)], 1),
        ("pair_f1", "- Ann and Bo\n- Cy, Di", [("bo", "ann"), ("cy", "di")], 1),
        ("pair_f1", [[101, 202]], "(101,202)", 1),
        ("pair_f1", [[1, 2, 3]], [(1, 2)], 0),
        ("pair_f1", "No pairs.", [], 1),
    ],
)
def test_scores(scorer, answer, expected, score):
    assert getattr(rlm.scorers, scorer)(answer, expected) == pytest.approx(score)


@pytest.mark.parametrize(
    ("expected", "name"),
    [(3, "numeric"), (0.12, "phrase"), (True, "phrase"), ("x", "phrase"), (["x"], "set_f1"), ([(1, 2)], "pair_f1")],
)
def test_the_expected_value_chooses_the_scorer(expected, name):
    assert scorers.choose(None, expected).__name__ == name


def test_a_score_outside_0_to_1_is_refused():
    with pytest.raises(ValueError, match="it gave 7"):
        scorers.apply(lambda answer: 7, "x", None, None)


def test_citing_a_whole_document_recalls_nothing(harbour):
    def recall(citations):
        model = harbour.model("m", harbour.turns("grep('ferry')", f"SUBMIT('12', citations={citations!r})"))
        run = rlm.ask(harbour.question, harbour.context, model=model, cache=False)
        assert run.citations["verified"].all()
        return rlm.scorers.evidence_recall(run, [harbour.fare, harbour.dogs])

    assert recall(["fares.txt"]) == 0
    assert recall(["fares.txt:L151"]) == 0.5
