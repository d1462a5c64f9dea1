import itertools
import re

import pandas as pd
import pytest

import rlm_workbench as rlm

ROWS = pd.DataFrame([(f"{kind} number\n{n}", kind) for kind in ("ant", "bee", "cat") for n in range(9)])
OWN = {"rows": ROWS.set_axis(["body", "kind"], axis=1), "text": "body", "label": "kind"}
SIZES = list(itertools.product([1000, 7000, 200_000], range(3)))


@pytest.mark.parametrize(("length", "seed"), SIZES)
def test_the_needle_stands_once_among_others_like_it(length, seed):
    case = rlm.tasks.needle(length, seed)
    locker = re.search(r"\d+", case.question)[0]
    assert re.findall(rf"locker {locker} is (\d+)", case.context) == [case.expected]
    assert case.context.count("locker") == 4
    assert length <= len(case.context) < length + 200


@pytest.mark.parametrize(("length", "seed"), SIZES)
def test_the_count_is_what_the_text_holds(length, seed):
    case = rlm.tasks.count(length, seed, **OWN)
    label = re.search(r"have the label '(\w+)'", case.question)[1]
    assert len(re.findall(rf"^User \d+: {label} number \d$", case.context, re.M)) == case.expected > 0


@pytest.mark.parametrize(("length", "seed"), SIZES)
def test_the_pairs_are_what_the_text_holds(length, seed):
    case = rlm.tasks.pairs(length, seed, **OWN)
    labels = re.findall(r"labelled '(\w+)'", case.question)
    first, second = ({int(user) for user in re.findall(rf"(\d+): {label}", case.context)} for label in labels)
    assert list(itertools.combinations(sorted(first & second), 2)) == case.expected
    assert len(case.expected) == 10


def test_built_in_messages_never_name_their_label():
    assert not re.search("billing|delivery|damage|praise", rlm.tasks.count(100_000).context, re.I)


def test_a_seed_fixes_the_case():
    assert rlm.tasks.suite([1000]) == rlm.tasks.suite([1000])
    assert len({case.context for case in rlm.tasks.suite([1000, 2000], seeds=3)}) == 18


def test_texts_with_no_label_or_two_are_left_out():
    rows = [("one", "a"), ("two", "b"), ("torn", "a"), ("torn", "b"), ("bare", None)]
    assert set(re.findall(r": (\w+)", rlm.tasks.count(2000, rows=rows).context)) == {"one", "two"}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rlm.tasks.needle(10), "from 1,000"),
        (lambda: rlm.tasks.needle(10**12), "to 200,000,000"),
        (lambda: rlm.tasks.count(1000, rows=OWN["rows"]), "Name them: text=, label="),
        (lambda: rlm.tasks.pairs(1000, rows=[("one", "a")]), "two different labels"),
        (lambda: rlm.tasks.suite(tasks=["sum"]), "no task 'sum'"),
    ],
)
def test_mistakes_are_explained(make, message):
    with pytest.raises(rlm.Error, match=message):
        make()
