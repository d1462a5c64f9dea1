"""Seeded tasks with exact answers, at any length: a needle, a count, and pairs. The built-in messages are fiction."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

lazy import pandas as pd

from rlm_workbench.errors import Error
from rlm_workbench.evaluation.cases import Case

__all__ = ["count", "needle", "pairs", "suite"]

SHORTEST, LONGEST = 1_000, 200_000_000
_USERS, _PAIRED = 40, 5
_THINGS = (
    "lamp",
    "kettle",
    "desk",
    "rug",
    "mirror",
    "blender",
    "bookcase",
    "teapot",
    "armchair",
    "clock",
    "vase",
    "fan",
)
_OPENINGS = ("", "Hello. ", "Good morning. ", "Me again. ", "Sorry to bother you. ", "A quick note. ")
_CLOSINGS = ("", " Thanks.", " Regards.", " That is all.", " Have a good day.")
# No message holds its label's word, so that a count takes reading and not a search.
_MESSAGES = {
    "billing": (
        "My card was debited twice for the {}.",
        "The receipt for the {} shows more than the price on the page.",
        "You took the money for the {} but ignored my voucher.",
        "The {} is fine, but the tax on the statement looks wrong.",
    ),
    "delivery": (
        "Two weeks on, the {} has still not turned up.",
        "The driver left the {} at a house in another street.",
        "Tracking for the {} has not moved since Monday.",
        "I paid for the {} and stayed in all day, but nobody came.",
    ),
    "damage": (
        "The {} came out of the box with a crack down one side.",
        "There is a deep dent in the {} that I unpacked today.",
        "The {} came on time, but in three pieces.",
        "A corner of the {} was crushed when I opened the parcel.",
    ),
    "praise": (
        "The {} is even better than in the pictures.",
        "Every visitor asks where I found such a lovely {}.",
        "I feared the {} would be late or broken, and it was neither. Wonderful.",
        "The {} was worth every penny.",
    ),
}


def needle(length: int, seed: int = 0, rows: Any = None, text: str = "text", label: str = "label") -> Case:
    """One line among about `length` characters holds a locker's code. Three others hold other lockers' codes."""
    chance = _chance("needle", length, seed)
    lockers, codes = chance.sample(range(100, 1000), 4), chance.sample(range(100_000, 1_000_000), 4)
    users = _users(chance)
    lines = [
        _line(chance.choice(users), f"The code for locker {a} is {b}.") for a, b in zip(lockers, codes, strict=True)
    ]
    texts = list(itertools.chain(*_by_label(rows, text, None).values()))
    lines += _filling((_line(chance.choice(users), each) for each in _dealt(chance, texts)), length, lines)
    question = f"What is the code for locker {lockers[0]}?"
    return _case("needle", length, seed, question, chance, lines, str(codes[0]), "phrase", str)


def count(length: int, seed: int = 0, rows: Any = None, text: str = "text", label: str = "label") -> Case:
    """How many lines have one label, which the context does not show. `rows` are your own labelled texts."""
    chance, texts = _chance("count", length, seed), _by_label(rows, text, label)
    users, wanted = _users(chance), chance.choice(list(texts))
    # Uneven shares, so that the number of lines does not give the answer away.
    weights, decks = [chance.uniform(1, 4) for _ in texts], {name: _dealt(chance, each) for name, each in texts.items()}
    drawn: list[str] = []

    def draw() -> str:
        drawn.append(chance.choices(list(texts), weights)[0])
        return _line(chance.choice(users), next(decks[drawn[-1]]))

    lines = _filling(iter(draw, None), length, [])
    question = f"{_preamble(texts)} How many lines have the label {wanted!r}? Count repeated messages each time."
    return _case("count", length, seed, question, chance, lines, drawn.count(wanted), "numeric", int)


def pairs(length: int, seed: int = 0, rows: Any = None, text: str = "text", label: str = "label") -> Case:
    """Every pair of users who have each written under both of two labels. There are ten pairs, at any length."""
    chance, texts = _chance("pairs", length, seed), _by_label(rows, text, label)
    users, both = _users(chance), chance.sample(list(texts), 2)
    paired, decks = sorted(users[:_PAIRED]), {name: _dealt(chance, each) for name, each in texts.items()}
    lines = [_line(user, next(decks[name])) for user in paired for name in both]
    # From here on each user keeps off one of the two labels, or at length everyone would qualify.
    allowed = {user: [name for name in texts if name != barred] for user in users for barred in [chance.choice(both)]}

    def draw() -> str:
        user = chance.choice(users)
        return _line(user, next(decks[chance.choice(allowed[user])]))

    lines += _filling(iter(draw, None), length, lines)
    question = (
        f"{_preamble(texts)} A user qualifies who has at least one line labelled {both[0]!r} and at least one "
        f"labelled {both[1]!r}. List all pairs of two different qualifying users, each pair once, as [id, id]."
    )
    expected = list(itertools.combinations(paired, 2))
    return _case("pairs", length, seed, question, chance, lines, expected, "pair_f1", list[list[int]])


_TASKS: dict[str, Callable[..., Case]] = {"needle": needle, "count": count, "pairs": pairs}


def suite(
    lengths: Iterable[int] = (4_000, 16_000, 64_000),
    tasks: Iterable[str] = tuple(_TASKS),
    seeds: int | Iterable[int] = 2,
    **labelled: Any,
) -> list[Case]:
    """Each task at each length with each seed, shortest first. `rows`, `text` and `label` are passed on."""
    names = [tasks] if isinstance(tasks, str) else list(tasks)
    for name in set(names) - _TASKS.keys():
        raise Error(f"There is no task {name!r}. Choose from {', '.join(_TASKS)}.")
    each_seed = list(seeds if isinstance(seeds, Iterable) else range(seeds))
    each_length = sorted(lengths) if isinstance(lengths, Iterable) else [lengths]
    return [_TASKS[name](length, seed, **labelled) for length in each_length for name in names for seed in each_seed]


def _chance(task: str, length: int, seed: int) -> random.Random:
    if not hasattr(length, "__index__") or not SHORTEST <= length <= LONGEST:
        raise Error(f"length is a whole number of characters from {SHORTEST:,} to {LONGEST:,}, not {length!r}.")
    return random.Random(f"{task} {length} {seed}")


def _users(chance: random.Random) -> list[int]:
    return chance.sample(range(1000, 10_000), _USERS)


def _line(user: int, message: str) -> str:
    return f"User {user}: {message}\n"


def _preamble(labels: Iterable[str]) -> str:
    listed = ", ".join(map(repr, labels))
    return f"Each line is one user's message. By its meaning it has one of these labels, not shown: {listed}."


def _dealt(chance: random.Random, texts: list[str]) -> Iterator[str]:
    """The texts without end, none of them again until all have been used."""
    while True:
        yield from chance.sample(texts, len(texts))


def _filling(lines: Iterator[str], length: int, so_far: list[str]) -> list[str]:
    added, left = [], length - sum(map(len, so_far))
    while left > 0:
        added.append(next(lines))
        left -= len(added[-1])
    return added


def _case(
    task: str, length: int, seed: int, question: str, chance: random.Random, lines: list[str], *scoring: Any
) -> Case:
    chance.shuffle(lines)
    (expected, scorer, answer_type), tags = scoring, {"task": task, "length": int(length), "seed": seed}
    return Case(question, "".join(lines), expected, scorer, None, answer_type, f"{task}-{length}-{seed}", tags)


def _by_label(rows: Any, text: str, label: str | None) -> dict[str, list[str]]:
    """Each label's texts, on one line each. A text with no label, or with two, has no exact answer and is left out."""
    if rows is None:
        parts = list(itertools.product(_OPENINGS, _THINGS, _CLOSINGS))
        return {
            name: [start + form.format(thing) + end for form in forms for start, thing, end in parts]
            for name, forms in _MESSAGES.items()
        }
    listed = rows if isinstance(rows, pd.DataFrame | Mapping) else list(rows)
    paired = isinstance(listed, list) and all(isinstance(row, tuple | list) and len(row) == 2 for row in listed)
    table = pd.DataFrame(listed, columns=[text, label or "label"] if paired else None)
    columns = [text] if label is None else [text, label]
    if not set(columns) <= set(table.columns):
        raise Error(f"The rows need the columns {columns}, and have {list(table.columns)}. Name them: text=, label=.")
    labels: dict[str, set[str]] = {}
    for message, *name in table[columns].dropna().itertuples(index=False):
        labels.setdefault(" ".join(str(message).split()), set()).add("".join(map(str, name)).strip())
    texts: dict[str, list[str]] = {}
    for message, names in labels.items():
        if message and len(names) == 1 and (label is None or all(names)):
            texts.setdefault(min(names), []).append(message)
    if len(texts) < len(columns):
        raise Error("The rows need some text, and for a count or pairs at least two different labels.")
    return dict(sorted(texts.items()))
