import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pypdfium2
import pytest
import yaml

import rlm_workbench

LABS = Path(rlm_workbench.__file__).parent / "labs"
SAMPLES = LABS / "samples"
KEYS = [yaml.safe_load(path.read_text(encoding="utf-8")) for path in sorted((LABS / "keys").glob("*.yaml"))]
QUESTIONS = [pytest.param(key["corpus"], question, id=question["id"]) for key in KEYS for question in key["questions"]]

SIGNED_IN = """
import json
from app import App
from gateway.messages import Request
from gateway.router import handle
from workers.runner import run_due

app = App("production")
login = {"email": "shopper@mail.example", "password": "example"}
app.users.add(**login)

def send(method, path, **parts):
    return handle(app, Request(method, path, **parts))

def bearer():
    return {"Authorization": "Bearer " + pair["access"]}

def wait(seconds):
    app.clock.advance(seconds)
    run_due(app)

cookies = send("POST", "/login", body=login).cookies
pair = send("POST", "/m/v2/session", body={**login, "device": "phone"}).body
"""


@cache
def words_of(path):
    if path.suffix == ".pdf":
        text = " ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path))
    else:
        text = path.read_text(encoding="utf-8")
    return " ".join(text.split())


def files_of(path):
    return [path] if path.is_file() else [p for p in path.rglob("*") if p.is_file() and p.suffix != ".pyc"]


def run_payments(*arguments):
    environment = {**os.environ, "PYTHONPATH": str(SAMPLES / "payments")}
    # -S keeps installed packages out of reach: the sample needs only the standard library.
    done = subprocess.run([sys.executable, "-B", "-S", *arguments], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def after_signing_in(script):
    return [json.loads(line) for line in run_payments("-c", SIGNED_IN + script).stdout.splitlines()]


def replay_order(environment):
    order = SAMPLES / "payments" / "support" / "orders" / "BW-620417.json"
    return json.loads(run_payments("-m", "tools.replay_order", order, environment).stdout)


@pytest.mark.parametrize(("corpus", "question"), QUESTIONS)
def test_every_quote_in_a_key_stands_in_its_document(corpus, question):
    assert question["evidence"]
    for evidence in question["evidence"]:
        root = SAMPLES / evidence.get("corpus", corpus)
        folder = root if root.is_dir() else root.parent
        assert evidence["quote"] in words_of(folder / evidence["document"])


@pytest.mark.parametrize(("corpus", "question"), QUESTIONS)
def test_a_keys_own_answer_would_score_in_full(corpus, question):
    assert question["must_mention"]
    assert [words for words in question["must_mention"] if words.lower() not in question["answer"].lower()] == []


def test_every_corpus_has_a_key():
    assert sorted(key["corpus"] for key in KEYS) == sorted(path.name for path in SAMPLES.glob("[!.]*"))


@pytest.mark.parametrize("corpus", [key["corpus"] for key in KEYS])
def test_every_corpus_says_that_it_is_fiction(corpus):
    assert any("fiction" in words_of(path)[:400].lower() for path in files_of(SAMPLES / corpus))


def test_the_samples_stay_small_enough_to_ship():
    assert sum(path.stat().st_size for path in files_of(SAMPLES)) < 2_500_000


def test_the_contract_and_the_review_are_as_long_as_the_lessons_say():
    assert len((SAMPLES / "contract.txt").read_text(encoding="utf-8")) == pytest.approx(500_000, rel=0.03)
    review = pypdfium2.PdfDocument(SAMPLES / "incident" / "review.pdf")
    assert len(review) == pytest.approx(180, abs=5)
    assert next(review.get_toc()).get_title() == "1. Executive summary"


@pytest.mark.slow
def test_the_generator_rebuilds_what_is_shipped(tmp_path):
    pytest.importorskip("reportlab", reason="the generator needs the samples extra")
    from scripts.samples.build import build

    build(tmp_path)
    built = files_of(tmp_path)
    assert built
    assert [p.name for p in built if words_of(p) != words_of(SAMPLES / p.relative_to(tmp_path))] == []


def test_the_payments_samples_own_tests_pass_despite_its_bugs():
    assert "Ran 9 tests" in run_payments("-m", "unittest", "discover", "-s", SAMPLES / "payments" / "tests").stderr


def test_cart_invoice_and_charge_disagree_as_the_ticket_says():
    assert replay_order("production") == {"cart": 9375, "invoice": 9376, "charged": 9378, "ledger": 9378}
    ticket = words_of(SAMPLES / "payments" / "support" / "tickets" / "4817.md")
    assert all(amount in ticket for amount in ("$93.75", "$93.76", "$93.78"))


@pytest.mark.parametrize("environment", ["test", "staging"])
def test_the_charge_matches_the_cart_outside_production(environment):
    totals = replay_order(environment)
    assert totals["charged"] == totals["cart"]


def test_web_logout_takes_effect_at_once():
    assert after_signing_in("""
print(send("GET", "/account", cookies=cookies).status)
send("POST", "/logout", cookies=cookies)
print(send("GET", "/account", cookies=cookies).status)
""") == [200, 401]


def test_a_quiet_phone_is_signed_out_only_when_the_worker_runs():
    assert after_signing_in("""
send("DELETE", "/m/v2/session", headers=bearer())
print(send("GET", "/m/v2/me", headers=bearer()).status)
wait(60)
print(send("GET", "/m/v2/me", headers=bearer()).status)
""") == [200, 401]


def test_a_phone_that_renews_before_the_worker_runs_is_signed_in_days_later():
    assert after_signing_in("""
print(send("DELETE", "/m/v2/session", headers=bearer()).status)
wait(5)
pair = send("PUT", "/m/v2/session", body=pair).body
wait(3 * 86400)
pair = send("PUT", "/m/v2/session", body=pair).body
print(send("GET", "/m/v2/orders", headers=bearer()).status)
print(len(app.queue.waiting + app.queue.dead))
""") == [204, 200, 0]


@pytest.mark.parametrize(("timeout", "charges"), [(8, 1), (2, 3)])
def test_the_reviews_short_timeout_charges_one_order_three_times(timeout, charges):
    assert after_signing_in(f"""
app.settings["http"]["timeout_seconds"] = {timeout}
app.processor.latency = 2.4
order = dict(items=[dict(sku="PAN-IRN", quantity=1)], region="north", card="card_4242")
send("POST", "/checkout", body=order, cookies=cookies)
wait(0)
print(len(app.processor.charges))
""") == [charges]
