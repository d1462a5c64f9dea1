import gc
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import rlm_workbench as rlm
from rlm_workbench.journal.reading import read_journal
from tests.support.scripted import FEE, FILES, LOOK, cell
from tests.support.server import Scripted

WAVE = "r = llm_query_batched([str(n) for n in range(30)])"
KEY = "sk-test-0123456789abcdefghijklmnop"


@pytest.fixture
def saved(scripted):
    run = scripted.ask(f"{LOOK}\nx = llm_query('a')\nadd_note('fact', **{FEE})", f"SUBMIT(x, [{FEE}])")
    return run, run.save("run.jsonl")


def test_a_journal_opens_for_viewing_without_its_context(saved):
    run, path = saved
    opened = rlm.open_run(path)
    assert (opened.answer, opened.usage, repr(opened)) == (run.answer, run.usage, repr(run))
    assert all(getattr(opened, t).equals(getattr(run, t)) for t in ("turns", "calls", "notes", "citations", "coverage"))
    assert "1.5%" in opened.to_html("run.html").read_text(encoding="utf-8")
    with pytest.raises(rlm.Error, match="without its context"):
        opened.fork(turn=1)


def test_a_changed_context_is_noticed(saved):
    with pytest.raises(rlm.Error, match="has changed"):
        rlm.open_run(saved[1], FILES | {"terms.md": FILES["terms.md"].replace("1.5", "2.5")})


def test_a_journal_cut_anywhere_opens_and_keeps_its_whole_lines(saved):
    whole = saved[1].read_bytes()

    @settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(st.integers(whole.index(b'{"event":"LaidOut"'), len(whole)))
    def opens(length):
        Path("torn.jsonl").write_bytes(whole[:length])
        events = read_journal(Path("torn.jsonl")).journal.events
        assert events == saved[0].journal.events[: len(events)] and len(events) >= whole[:length].count(b'{"event"') - 1
        assert rlm.open_run("torn.jsonl").status in ("paused", "answered")

    opens()


def test_any_text_survives_the_journal():
    @settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters(), min_size=1).filter(str.strip))
    def survives(text):
        run = rlm.prepare(text, "words", model="manual")
        run.tell(text)
        assert read_journal(run.save("run.jsonl")).journal.events == run.journal.events

    survives()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: "hello\n", "not a journal"),
        (lambda text: text.replace('"version": 2', '"version": 99'), "Upgrade"),
        (lambda text: text.split("\n")[0], "do not make a run"),
    ],
)
def test_a_bad_journal_gets_a_clear_message(saved, change, message):
    saved[1].write_text(change(saved[1].read_text()))
    with pytest.raises(rlm.Error, match=message):
        rlm.open_run(saved[1])


def test_a_journal_saved_again_by_windows_opens(saved):
    saved[1].write_bytes(b"\xef\xbb\xbf" + saved[1].read_bytes().replace(b"\n", b"\r\n"))
    assert rlm.open_run(saved[1]).answer == "A"


def test_a_journal_chooses_neither_the_sandbox_nor_the_provider(scripted, monkeypatch):
    write = f"open({str(Path('canary').resolve())!r}, 'w').close()"
    path = scripted.start(write, LOOK, sandbox="trusted").step().save("run.jsonl")
    Path("canary").unlink()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    opened = rlm.open_run(path, FILES)
    assert dict(opened.variables) == {} and not Path("canary").exists()
    with pytest.raises(rlm.Error, match="model"):
        opened.propose()


@pytest.mark.slow
def test_a_run_goes_on_after_its_kernel_is_killed_mid_wave(server):
    server.script("root", [cell("x = llm_query('first')"), cell(WAVE), cell("SUBMIT([x, r])")])
    server.script(
        "sub", lambda r: Scripted(r.prompt, fault="hang" if r.prompt.isdigit() and int(r.prompt) >= 20 else None)
    )
    code = (
        "import rlm_workbench as rlm\n"
        f"rlm.ask('Why?', {FILES!r}, model='openai/root', sub_model='openai/sub', api_base={server.url!r}, cache=False)"
    )
    kernel = subprocess.Popen([sys.executable, "-c", code])
    try:
        while not (kept := list(Path(".rlm/runs").glob("*"))) or kept[0].read_text().count('"CallEnded"') < 23:
            assert kernel.poll() is None
            time.sleep(0.1)
    finally:
        kernel.kill()
        kernel.wait()
    with kept[0].open("a") as journal:
        journal.write('{"event":"CallEnd')
    server.script("sub", lambda received: received.prompt)
    before = len(server.sent("sub"))
    [listed] = rlm.runs().to_dict("records")
    run = rlm.open_run(listed["id"], FILES, api_base=server.url, cache=False)
    assert run.status == "paused" and run.finish().answer == ["first", [str(n) for n in range(30)]]
    assert sorted(int(received.prompt) for received in server.sent("sub")[before:]) == list(range(20, 30))
    assert list(rlm.runs().status) == ["answered"] and len(server.sent("root")) == 3


@pytest.mark.slow
def test_two_kernels_share_one_folder(server):
    server.script("root", lambda r: cell(WAVE if len(r.messages) == 2 else "SUBMIT(len(r))"))
    server.script("sub", ["ok"])
    code = "from rlm_workbench import ask\n"
    code += f"ask('?', 'a', model='openai/root', sub_model='openai/sub', api_base='{server.url}')"
    kernels = [subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) for _ in range(2)]
    assert [kernel.communicate()[1] for kernel in kernels] == [b"", b""]
    assert list(rlm.runs().status) == ["answered", "answered"]


@pytest.mark.filterwarnings("ignore:.*cache")
def test_where_nothing_can_be_stored_the_run_goes_on_in_memory(scripted):
    Path(".rlm").write_text("a file is in the folder's way")
    with pytest.warns(UserWarning, match="goes on in memory"):
        assert scripted.ask(LOOK, "SUBMIT(1)").answer == 1


def test_the_folder_is_private_and_ignores_itself(saved):
    assert Path(".rlm/.gitignore").read_text() == "*\n"
    assert os.name == "nt" or not Path(".rlm").stat().st_mode & 0o077


def test_the_cache_can_be_cleared(scripted):
    scripted.ask("SUBMIT(len(context))", cache=True)
    rlm.clear_cache()
    assert scripted.ask("SUBMIT(len(context))", cache=True).usage.cached == 0


def test_no_key_is_kept_or_shown_even_when_it_is_echoed(scripted):
    def leaky():
        raise RuntimeError(f"bad token {KEY}")

    replies = [cell("print(llm_query_batched(['a', 'b']), context)\nleaky()"), f"{KEY}\n{cell('SUBMIT(context)')}"]
    run = scripted.ask(
        replies=replies,
        sub=[f"Your key is {KEY}", Scripted(f"Rejected {KEY}", status=400)],
        context=f"The token is {KEY}.",
        api_key=KEY,
        cache=True,
        tools=[leaky],
    )
    (
        run.save("a.jsonl"),
        run.to_html("a.html"),
        run.to_markdown("a.md"),
        run.to_notebook("a.ipynb"),
        run.record("a.json"),
    )
    shown = [repr(run), run._repr_html_(), run.reason, run.calls.to_json(), run.turns.to_json(), repr(rlm.runs())]
    stored = [path.read_bytes().decode("latin-1") for path in Path().rglob("*") if path.is_file()]
    assert len(stored) >= 8 and not [text for text in shown + stored if KEY in text]


@pytest.mark.slow
def test_idle_runs_do_not_pile_up_workers(scripted):
    gc.collect()
    before = len(psutil.Process().children())
    runs = [scripted.ask(f"x = {n}", "SUBMIT(x)") for n in range(6)]
    assert len(psutil.Process().children()) <= before + 2
    assert [run.variables["x"] for run in runs] == list(range(6))


def test_a_run_that_is_let_go_frees_its_worker():
    run = rlm.start("?", "text", model="manual").step("x = 1")
    worker = max(psutil.Process().children(), key=lambda child: (child.create_time(), child.pid))
    del run
    gc.collect()
    assert not worker.is_running()
