import re

import pytest

import rlm_workbench as rlm
from rlm_workbench import labs


def attempt(
    tokens=lambda text: re.findall(r"[^\W_]+", text.lower()),
    score=lambda query, chunk: len(set(query) & set(chunk)),
    tie=1,
    least=1,
    default=3,
):
    def rank_chunks(chunks, query, top_k=default):
        scores = [score(tokens(query), tokens(chunk)) for chunk in chunks]
        order = sorted(range(len(chunks)), key=lambda index: (-scores[index], tie * index))
        return [index for index in order if scores[index] >= least][:top_k]

    return rank_chunks


def broken(function, capsys):
    labs.check_rank_chunks(function)
    return [line[2:] for line in capsys.readouterr().out.splitlines() if line.startswith("✗")]


@pytest.mark.parametrize("right", [attempt(), rlm.rank_chunks])
def test_a_right_attempt_breaks_no_rule(right, capsys):
    assert broken(right, capsys) == []


@pytest.mark.parametrize(
    ("wrong", "rule"),
    [
        (attempt(tokens=lambda text: re.findall(r"[^\W_]+", text)), "lowercased"),
        (attempt(tokens=lambda text: text.lower().split()), "letters and digits"),
        (attempt(tokens=lambda text: re.findall(r"\w+", text.lower())), "letters and digits"),
        (attempt(tokens=lambda text: re.findall(r"[a-z]+", text.lower())), "letters and digits"),
        (attempt(score=lambda query, chunk: sum(word in " ".join(chunk) for word in set(query))), "whole tokens"),
        (attempt(score=lambda query, chunk: sum(word in query for word in chunk)), "counts once"),
        (attempt(score=lambda query, chunk: sum(word in chunk for word in query)), "counts once"),
        (attempt(tie=-1), "tie"),
        (attempt(least=0), "scores 0"),
        (attempt(default=5), "3 by default"),
        (lambda chunks, query, top_k=3: rlm.rank_chunks(chunks[:5], query, top_k), "random cases"),
        (lambda chunks, query, top_k=3: [chunks[i] for i in rlm.rank_chunks(chunks, query, top_k)], "indices"),
        (lambda chunks, query, top_k=3: None, "indices"),
        (lambda chunks, query, top_k=3: 1 / 0, "indices"),
    ],
)
def test_a_wrong_attempt_is_told_the_one_rule_that_it_breaks(wrong, rule, capsys):
    [told] = broken(wrong, capsys)
    assert rule in told
