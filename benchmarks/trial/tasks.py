"""The trial's tasks, each with an answer that comes from public labels or is computed, never from a model."""

import itertools
import json
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import rlm_workbench as rlm


class Task(NamedTuple):
    question: str
    context: dict[str, str] | list[str]
    score: Callable[[str], float]


def f1(found: set, right: set) -> float:
    return 2 * len(found & right) / (len(found) + len(right))


def mentions(*patterns: str) -> Callable[[str], float]:
    return lambda answer: sum(bool(re.search(pattern, answer, re.I)) for pattern in patterns) / len(patterns)


def texts(folder: Path, include: str | None = None) -> dict[str, str]:
    return rlm.load(folder, include=include).variables["context"]


def clauses(data: Path, question: str, column: str, value: str = "Yes") -> Task:
    labels, contracts = pd.read_csv(data / "contracts" / "labels.csv"), texts(data / "contracts" / "txt")
    right = {name[:12] for name in labels.Filename[labels[f"{column}-Answer"] == value]}
    return Task(
        f"{question} Answer with only the list of their file names.",
        contracts,
        lambda answer: f1({name[:12] for name in contracts if name[:12] in answer}, right),
    )


def questions(data: Path) -> list[tuple[str, str]]:
    lines = (data / "questions" / "TREC_10.label").read_text(encoding="latin-1").splitlines()
    return [(line.partition(":")[0], line.partition(" ")[2]) for line in lines]


def count(data: Path, label: str, meaning: str) -> Task:
    rows = questions(data)
    right = sum(kind == label for kind, _ in rows)
    return Task(
        f"How many of these questions ask for {meaning}? Answer with only the number.",
        [text for _, text in rows],
        lambda answer: 0.75 ** abs(int(found[0]) - right) if (found := re.search(r"\d+", answer)) else 0,
    )


def pairs(data: Path) -> Task:
    rows = [(100 + index * 7 % 60, kind, text) for index, (kind, text) in enumerate(questions(data)[:360])]
    users = sorted({user for user, kind, _ in rows if kind == "ABBR"})
    right = {(str(a), str(b)) for a, b in itertools.combinations(users, 2)}
    return Task(
        "List every pair of users who have each asked at least once about an abbreviation or what one stands for. "
        "Answer with only the pairs, as (lower id, higher id).",
        [f"user {user}: {text}" for user, _, text in rows],
        lambda answer: f1(set(re.findall(r"(\d{3})\D{1,4}(\d{3})\b", answer)), right),
    )


def pep_authors(data: Path) -> Task:
    peps, by_status = texts(data / "peps"), {"Final": set(), "Draft": set()}
    for text in peps.values():
        authors = re.search(r"^Author: (.*(?:\n +.*)*)", text, re.M)[1]
        names = {re.sub(r"<.*?>", "", name).strip() for name in authors.split(",")} - {""}
        by_status.setdefault(re.search(r"^Status: (\w+)", text, re.M)[1], set()).update(names)
    everyone, right = set().union(*by_status.values()), by_status["Final"] & by_status["Draft"]
    return Task(
        "Who is an author both of a PEP here that is Final and of one that is still a Draft? "
        "Answer with only the names.",
        peps,
        lambda answer: f1({name for name in everyone if name in answer}, right),
    )


def meeting(data: Path, question: str, *patterns: str) -> Task:
    meetings = map(json.loads, (data / "meetings" / "meetings.jsonl").read_text(encoding="utf-8").splitlines())
    transcripts = {
        f"meeting-{number:02}.txt": "".join(f"{t['speaker']}: {t['content']}\n" for t in one["meeting_transcripts"])
        for number, one in enumerate(meetings, 1)
    }
    return Task(question, transcripts, mentions(*patterns))


def planted(package: str, file: str, sound: str, broken: str, question: str, *patterns: str) -> Task:
    """An installed package's source, with one line broken in memory."""
    source = dict(texts(Path(find_spec(package).origin).parent, "*.py"))
    if source[file].count(sound) != 1:
        raise SystemExit(f"This release of {package} has no place for the planted bug.")
    source[file] = source[file].replace(sound, broken)
    return Task(question, source, mentions(*patterns))


TASKS: dict[str, Callable[[Path], Task]] = {
    "audit": lambda data: clauses(data, "Which contracts give a party audit rights?", "Audit Rights"),
    "locations": lambda data: count(data, "LOC", "a location"),
    "pep-authors": pep_authors,
    "culling": lambda _: planted(
        "jupyter_server",
        "_tz.py",
        "datetime.now(timezone.utc)",
        "datetime.now().replace(tzinfo=timezone.utc)",
        "On a server in Tokyo, the API reports kernels' last activity nine hours in the future. "
        "What is the root cause?",
        r"_tz|utcnow",
        r"local|naive",
    ),
    "convenience": lambda data: clauses(
        data,
        "Which contracts let a party terminate without cause, just by giving notice?",
        "Termination For Convenience",
    ),
    "pairs": pairs,
    "mushroom": lambda data: meeting(
        data,
        "In the meeting where a mushroom-shaped remote is presented, why were yellow and red chosen, "
        "and what did marketing have against the shape?",
        r"company|corporate",
        r"attract",
        r"fruit|vegetable",
    ),
    "pep-succession": lambda data: Task(
        "Which PEPs here were superseded or withdrawn, and which PEP took the place of each?",
        texts(data / "peps"),
        mentions("563", "649", "749", "724", "742"),
    ),
    # The rest were kept out of all tuning.
    "insurance": lambda data: clauses(data, "Which contracts require a party to maintain insurance?", "Insurance"),
    "people": lambda data: count(data, "HUM", "a person, a group of people or an organisation, or who someone is"),
    "curves": lambda data: meeting(
        data,
        "One team chose a single-curved case for its remote, and rubber. Why did it turn down the other two shapes?",
        r"dull|boring",
        r"scroll",
    ),
    "ranges": lambda _: planted(
        "tornado",
        "httputil.py",
        "            end += 1\n",
        "            end = max(start, end)\n",
        "Static files that are downloaded in several parts come out slightly too short. What is the root cause?",
        r"_parse_request_range",
        r"inclusive|exclusive|off.by.one|\+ ?=? ?1",
    ),
}
