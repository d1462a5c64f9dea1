import functools
from importlib import resources

import pandas as pd
import pytest
import yaml

import rlm_workbench as rlm
from rlm_workbench.engine.triage import choose_strategy, survey
from rlm_workbench.models import estimate_tokens
from rlm_workbench.models.limits import Limits, Price

LABS = resources.files("rlm_workbench") / "labs"


@functools.cache
def sample(name):
    if name == "table":
        return rlm.Context(pd.DataFrame({"id": range(400), "amount": range(400), "text": "The lamp came late."}))
    return rlm.load(str(LABS / "samples" / name))


@pytest.mark.parametrize(
    ("key", "name", "strategy", "sure"),
    [
        ("memo", "memo-gist", "plain", True),
        ("helpcentre", "lost-gift-card", "rag", True),
        ("incident", "outage", "rlm", True),
        ("helpcentre", "conflicting-rules", "rlm", False),
        ("payments", "invoice-drift", "rlm", True),
        ("payments", "mobile-logout", "rlm", True),
        ("product", "planned-features", "rlm", True),
        ("meeting", "decisions", "rlm", True),
    ],
)
def test_the_questions_of_the_labs(key, name, strategy, sure):
    read = yaml.safe_load((LABS / "keys" / f"{key}.yaml").read_text("utf-8"))
    [question] = [each["question"] for each in read["questions"] if each["id"] == name]
    advice = rlm.triage(question, sample(read["corpus"]))
    assert (advice.strategy, advice.sure) == (strategy, sure)


@pytest.mark.parametrize(
    ("corpus", "question", "strategy"),
    [
        ("memo.md", "Who wrote this?", "plain"),
        ("memo.md", "Give me the gist in two lines.", "plain"),
        ("memo.md", "Why were lamps left out?", "plain"),
        ("memo.md", "Translate it into French.", "plain"),
        ("memo.md", "How much does each insert cost?", "plain"),
        ("meeting.txt", "When is the next meeting?", "plain"),
        ("meeting.txt", "Summarise the meeting.", "plain"),
        ("meeting.txt", "List the action items.", "rlm"),
        ("meeting.txt", "Which speakers disagree with one another?", "rlm"),
        ("helpcentre", "How do I reset my password?", "rag"),
        ("helpcentre", "How many days do I have to return a lamp?", "rag"),
        ("helpcentre", "Why was my card declined?", "rag"),
        ("helpcentre", 'What does "all sales final" mean?', "rag"),
        ("helpcentre", "Do you ship to Canada?", "rag"),
        ("helpcentre", "My parcel arrived broken.", "rag"),
        ("helpcentre", "How do I delete all of my saved cards?", "rag"),
        ("helpcentre", "Which articles mention a fee?", "rlm"),
        ("helpcentre", "Give an overview of the help centre.", "rlm"),
        ("contract.txt", "What is the governing law?", "rag"),
        ("contract.txt", "What does the conflict of interest clause say?", "rag"),
        ("contract.txt", "What is the total fee?", "rag"),
        ("contract.txt", "Extract every deadline.", "rlm"),
        ("contract.txt", "What are the Supplier's obligations?", "rlm"),
        ("contract.txt", "Summarize the agreement.", "rlm"),
        ("contract.txt", "How did the service levels change over time?", "rlm"),
        ("payments", "Where is the tax rate looked up?", "rag"),
        ("payments", "How does a refund reach the ledger?", "rlm"),
        ("payments", "What kinds of error handling are there?", "rlm"),
        ("payments", "Is there any SQL injection in this code?", "rlm"),
        ("payments", "Find unused functions.", "rlm"),
        ("payments", "Which services call the tax calculator?", "rlm"),
        ("payments", "Which file defines the cart?", "rag"),
        ("product", "How did the roadmap change during the year?", "rlm"),
        ("table", "What is the average amount?", "rlm"),
        ("table", "How many customers complain of lateness?", "rlm"),
        ("table", "Find pairs of rows with the same text.", "rlm"),
        ("table", "What is the amount of order 17?", "plain"),
    ],
)
def test_other_questions(corpus, question, strategy):
    assert choose_strategy(question, sample(corpus), Limits()) == strategy


def test_plain_is_never_chosen_where_it_would_not_fit():
    question, meeting = "When is the next meeting?", sample("meeting.txt")
    assert choose_strategy(question, meeting, Limits(window=2000)) == "rag"
    assert choose_strategy("Summarise it.", meeting, Limits(window=2000)) == "rlm"
    assert choose_strategy(question, meeting, Limits(), rlm.Budget(tokens=2500)) == "rag"
    assert choose_strategy(question, meeting, Limits(prices=(Price(1e-3, 0, 0, 0),)), rlm.Budget()) == "rag"


def test_tokens_are_estimated_for_any_script():
    text = "Plain words come first. " * 9000 + "港口每天早上六点开放。" * 9000
    assert survey(rlm.Context(text)).tokens == pytest.approx(estimate_tokens(text), rel=0.1)


def test_auto_follows_it(server):
    server.script("m", "A request for tooling.")
    options = {"model": "openai/m", "api_base": server.url, "api_key": "test-key", "strategy": "auto"}
    run = rlm.ask("Summarise this.", sample("memo.md"), **options)
    assert (run.answer, run.journal.state.settings.strategy) == ("A request for tooling.", "plain")


@pytest.mark.parametrize("question", ["Was the engineer to blame?", "How many staff were on call?", "Wer war schuld?"])
def test_it_is_unsure_where_the_wording_settles_nothing(question):
    assert not rlm.triage(question, sample("contract.txt")).sure
