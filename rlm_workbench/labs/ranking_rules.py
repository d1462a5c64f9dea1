"""Checks of a learner's `rank_chunks`. Each rule has cases that an attempt fails only by breaking that rule."""

import random
from collections.abc import Callable, Iterator
from typing import Any

from rlm_workbench.context import rank_chunks
from rlm_workbench.errors import Error

Case = tuple[Any, ...]  # the arguments of one call

_STAIRS = ["a b c d", "a b c", "a b", "a"]
_SHAPE = "Return a list of indices"
_RULES: dict[str, list[Case]] = {
    _SHAPE: [(["fee"], "fee")],
    "The best chunk comes first": [(["late", "late fee"], "late fee"), (["late fee", "late"], "late fee")],
    "Tokens are lowercased": [(["late", "late FEE"], "late fee"), (["late", "late fee"], "late FEE")],
    "A token is a run of letters and digits": [
        (["late", "a late fee, due"], "late fee"),
        (["late", "late fee"], "late fee?"),
        (["late", "late late_fee"], "late fee"),
        (["rule", "rule 18"], "rule 18"),
        (["caf bill", "café bill"], "café bill"),
    ],
    "Only whole tokens match": [(["late coffee", "late fee"], "late fee")],
    "Each query token counts once": [
        (["fee fee fee", "late fee"], "late fee"),
        (["fee", "late rent"], "fee fee fee late rent"),
    ],
    "The earlier chunk wins a tie": [(["rent is a fee", "a fee", "the fee"], "fee"), (["fee", "fee"], "fee")],
    "A chunk that scores 0 is left out": [(["rent", "fee"], "fee"), (["rent"], ""), ([], "fee")],
    "Return top_k at most, and 3 by default": [(_STAIRS, "a b c d", 2), (_STAIRS, "a b c d"), (_STAIRS, "a", 0)],
}


def check_rank_chunks(attempt: Callable[..., Any]) -> None:
    """Print which of the rules of `rank_chunks` an attempt keeps, with a small example of each that it breaks."""
    if not callable(attempt):
        raise Error("Pass the function itself, with no brackets after it: labs.check_rank_chunks(rank_chunks).")
    faults = {rule: _first_fault(attempt, cases) for rule, cases in _RULES.items()}
    if faults[_SHAPE]:  # no other rule can be judged yet
        print(f"✗ {_SHAPE}\n    {faults[_SHAPE]}\nThe other rules are checked once this one holds.")
        return
    if not any(faults.values()):
        faults["All the rules hold together, on random cases"] = _first_fault(attempt, list(_random_cases()))
    for rule, fault in faults.items():
        print(f"✗ {rule}\n    {fault}" if fault else f"✓ {rule}")


def _first_fault(attempt: Callable[..., Any], cases: list[Case]) -> str:
    for chunks, *rest in cases:
        call = f"rank_chunks({', '.join(map(repr, [chunks, *rest]))})"
        wanted, given = rank_chunks(chunks, *rest), list(chunks)
        try:
            result = attempt(given, *rest)
        except Exception as error:
            return f"{call} raised {error!r}."
        if not isinstance(result, list) or result != wanted:
            return f"{call} gave {result!r:.200}, and should give {wanted}."
        if given != chunks:
            return f"{call} changed the list that it was given."
    return ""


def _random_cases() -> Iterator[Case]:
    pick, words = random.Random(0), ["fee", "Fee,", "fees", "late", "(late)", "rent", "18.4", "4", "a", "due-date"]
    for _ in range(200):
        query, *chunks = (" ".join(pick.choices(words, k=pick.randint(0, 5))) for _ in range(pick.randint(1, 8)))
        yield chunks, query, pick.randint(1, 6)
