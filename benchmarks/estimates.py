"""Prints triage's price and a wave's planned price, each over what the run then cost.

    python -m benchmarks.estimates DATA

DATA holds banking/messages.csv (Banking77), contracts/txt (CUAD), peps and questions/TREC_10.label. The root model is
scripted: it looks, maps every item once, and submits. The sub-model labels each row, or quotes the chunks with a word
in them. OpenAI's tokens are counted by its tokenizer, and Claude's at 2.5 characters each.
"""

import argparse
import contextlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import rlm_workbench as rlm
from tests.support.providers import MODELS, TOKENIZERS, routed
from tests.support.scripted import answering, cell
from tests.support.server import Server


class Task(NamedTuple):
    question: str
    context: Any
    schema: Any
    line: Callable[[str], dict[str, Any]]


def quoting(word: str) -> Callable[[str], dict[str, Any]]:
    def line(text: str) -> dict[str, Any]:
        at = text.lower().find(word)
        if at < 0:
            return {"match": False}
        quotes = {"quotes": [text[at : at + 200]]} if len(text) > 300 else {}
        return {"match": True, "answer": f"yes, on {word}", **quotes}

    return line


def tasks(data: Path) -> dict[str, Task]:
    messages = pd.read_csv(data / "banking" / "messages.csv")
    topic = dict(zip(messages.text.str.split().str.join(" "), messages.category, strict=True))
    lines = (data / "questions" / "TREC_10.label").read_text(encoding="latin-1").splitlines()
    questions = pd.DataFrame({"question": [line.partition(" ")[2] for line in lines]})
    topics = sorted(set(messages.category))

    def labelled(text: str) -> dict[str, Any]:
        return {"match": True, "answer": topic.get(" ".join(text.split()), topics[len(text) % len(topics)])}

    texts, kinds = messages[["text"]], ["person", "place", "number", "thing"]
    return {
        "13,083 messages, labelled": Task("Which topics are the most common?", texts, "str", labelled),
        "The same, searched": Task("How many messages ask for a refund?", texts, None, quoting("refund")),
        "500 questions, labelled": Task(
            "Classify the questions by what they ask for.",
            questions,
            kinds,
            lambda _: {"match": True, "answer": "place"},
        ),
        "30 contracts": Task(
            "Which contracts give an audit right?", rlm.load(data / "contracts" / "txt"), None, quoting("audit")
        ),
        "39 PEPs": Task("List all that is said of protocols.", rlm.load(data / "peps"), None, quoting("protocol")),
    }


def measure(server: Server, route: str, task: Task) -> str:
    cells = iter(
        ["print(str(context)[:4000])", f"r = llm_map({task.question!r}, schema={task.schema})\nr", "SUBMIT(len(r))"]
    )
    server.script(MODELS[route], lambda received: answering(task.line)(received) or cell(next(cells)))
    server.count_tokens = TOKENIZERS[route]
    options = {"model": routed(server, route), "budget": {"dollars": None}, "cache": False}
    advised = rlm.triage(task.question, task.context, **options).estimates["rlm"].dollars
    with rlm.ask(task.question, task.context, **options) as run:
        if run.status != "answered":
            raise SystemExit(f"The run did not follow its script: {run.reason}")
        planned, cost = run.journal.state.plans[0].dollars, run.usage.dollars
        return f"${cost:.2f} | {advised / cost:.2f} | {planned / run.calls.dollars.sum():.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    chosen = tasks(parser.parse_args().data.resolve())
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    print("| Work | Model | Cost | Triage | Plan |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), Server() as server:
        for name, task in chosen.items():
            for route in TOKENIZERS:
                print(f"| {name} | {MODELS[route]} | {measure(server, route, task)} |", flush=True)


if __name__ == "__main__":
    main()
