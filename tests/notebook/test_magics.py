import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import story
from tests.support.kernel import WIDGET, Kernel
from tests.support.server import Scripted
from tests.support.story import LOOSE, QUESTION, STORY, reply

pytestmark = pytest.mark.slow

COUNT = [reply("SUBMIT(len(context))")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("kernel")


@pytest.fixture(scope="module")
def started(folder, setup_cell):
    kernel = Kernel(folder)
    kernel.run(setup_cell)
    yield kernel
    kernel.close()


@pytest.fixture
def kernel(started, server):
    story.tell(server)
    server.requests.clear()
    started.widget = None
    return started


def watch(kernel, code):
    """Begin a cell, and greet its panels as a browser would."""
    kernel.widget = None
    cell = kernel.begin(code)
    kernel.until(lambda: kernel.widget)
    kernel.send("hello")
    kernel.send("shown")
    return cell


def test_loading_the_extension_imports_nothing_heavy():
    script = "import sys, IPython; IPython.InteractiveShell.instance().run_line_magic('load_ext', 'rlm_workbench')"
    script += (
        "; print(*(name for name in ('litellm', 'pandas', 'numpy', 'anywidget', 'pydantic') if name in sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.strip() == ""
    )


def test_a_terminal_gets_the_snapshot_as_text(setup_cell, server):
    story.tell(server)
    script = "import sys, IPython; [IPython.InteractiveShell.instance().run_cell(cell) for cell in sys.argv[1:]]"
    command = [sys.executable, "-X", "utf8", "-c", script, setup_cell, STORY.format("")]
    printed = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout
    assert printed.startswith(f"Question: {QUESTION}\nAnswered: 3 turns")


def test_a_run_ends_as_a_snapshot_with_no_widget_left(kernel):
    cell = kernel.run(STORY.format(""))
    assert kernel.widget
    assert not any(WIDGET in shown for shown in cell.displays)
    assert "Answered: 3 turns" in cell.text and "Claim map" in cell.html
    assert cell.printed == ""
    assert kernel.value("run.status") == "answered"


def test_without_a_widget_the_snapshot_is_all(kernel):
    cell = kernel.run(STORY.format("--no-widget"))
    assert kernel.widget is None
    assert "Answered: 3 turns" in cell.text


def test_the_question_is_sent_as_typed(kernel, server):
    story.tell(server, COUNT)
    question = 'Is {leases} like {"a": 1}, or $leases, or $5?'
    assert question in kernel.run(f"%%rlm leases --contract loose\n{question}").text
    assert question in server.sent("root")[0].prompt
    assert kernel.value("rlm_run.answer") == 20


def test_options_may_name_variables(kernel, server):
    story.tell(server, [reply("SUBMIT({'total': double(len(first) + len(context['second']))})")])
    kernel.run(
        "first, second, double = 'abc', [1, 2], lambda n: 2 * n\n"
        f"mine = rlm.Model('openai/root', api_base={server.url!r}, seed=7)"
    )
    assert "easy" in kernel.run("%%rlm_contract easy\nextends: loose\nname: easy").html
    kernel.run(
        "%%rlm first --model mine --contract easy second --tools double "
        "--answer-type dict[str, int] --max-turns 4 --max-dollars none\nSum?"
    )
    assert kernel.value("rlm_run.answer") == {"total": 10}
    assert server.sent("root")[0].body["seed"] == 7
    assert kernel.value(
        "[(s := rlm_run.journal.state.settings).contract['name'], s.budget.turns, s.budget.dollars]"
    ) == ["easy", 4, None]


def test_config_sets_defaults_for_the_api_too_and_flags_go_over_them(kernel, server):
    story.tell(server, COUNT)
    kernel.run("%config RLM.budget = {'calls': 7, 'turns': 9}\n%config RLM.contract = 'loose'")
    kernel.run("%%rlm leases --max-turns 5\nHow many?")
    limits = "[(budget := {}.journal.state.settings.budget).calls, budget.turns]"
    assert kernel.value(limits.format("rlm_run")) == [7, 5]
    kernel.run("other = rlm.ask('How many?', leases)\n%config RLM.budget = None\n%config RLM.contract = None")
    assert kernel.value(limits.format("other")) == [7, 9]
    assert kernel.value("sorted({'budget', 'contract'} & set(rlm.api.defaults))") == []


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("%%rlm lease\nWhy?", "Did you mean leases?"),
        ("%%rlm\nWhy?", "Name the variable"),
        ("%%rlm leases\n \n", "Write the question"),
        ("%%rlm path\nWhy?", "rlm.load(path)"),
        ("%%rlm report.pdf\nWhy?", "rlm.load"),
        ("%%rlm {leases}\nWhy?", "not a variable's name"),
        ("%%rlm leases --max-turn 3\nWhy?", "Did you mean --max-turns?"),
        ("%%rlm leases --max-turns many\nWhy?", "takes a number"),
        ("%%rlm leases --max-turns 0\nWhy?", "above 0"),
        ("%%rlm leases --api-key secret\nWhy?", ".env"),
        ("%%rlm leases --sandbox none\nWhy?", "confined"),
        ("%%rlm leases --contract documnet\nWhy?", "document"),
        ("%%rlm leases --answer-type Missing\nWhy?", "Try int"),
        ("%%rlm leases --out leases\nWhy?", "another name"),
        ("%%rlm leases --out 1st\nWhy?", "letters"),
        ("%rlm stpe", "Did you mean step?"),
        ("%rlm step leases", "not a run"),
        ("%%rlm_contract\nname: x", "Give one name"),
        ("%%rlm_contract mine\nstopp: 1", "stopp"),
    ],
)
def test_a_mistake_is_one_line_with_its_remedy(kernel, server, folder, code, remedy):
    (folder / "report.pdf").write_bytes(b"%PDF")
    kernel.run("path = 'report.pdf'")
    cell = kernel.end(kernel.begin(code))
    assert cell.reply["status"] == "error"
    assert remedy in cell.printed
    assert len(cell.printed.splitlines()) == 1
    assert not (cell.traceback or cell.displays or server.requests)


def test_help_and_completion_know_the_options(kernel):
    [page] = kernel.run("%%rlm?").reply["payload"]
    assert "--max-dollars" in page["data"]["text/plain"] and "%rlm fork" in page["data"]["text/plain"]
    assert kernel.complete("%%rlm leases --max-t") == ["%%rlm leases --max-tokens", "%%rlm leases --max-turns"]
    assert kernel.complete("%%rlm leases --contract cod") == ["%%rlm leases --contract codebase"]
    assert kernel.complete("%rlm f") == ["%rlm finish", "%rlm fork"]
    assert "%%rlm leases" in kernel.complete("%%rlm lea")


def test_line_magics_step_edit_and_finish(kernel, server):
    assert f"not run yet:\n{story.SCAN}" in kernel.run(STORY.format("--step")).text
    [inserted] = kernel.run("%rlm edit").reply["payload"]
    assert inserted["text"] == f"%%rlm_cell run\n{story.SCAN}"
    assert "edited by you" in kernel.run(inserted["text"].replace("hits", "mine")).html
    assert kernel.value("len(run.variables['mine'])") == 4
    kernel.run("%rlm tell Mind the {schedules}")
    kernel.run("%rlm reject --run run Don't use $llm_map")
    assert "Mind the {schedules}" in server.sent("root")[-1].prompt
    assert "Don't use $llm_map" in server.sent("root")[-1].prompt
    assert "SUBMIT(" in kernel.run("%rlm pass").text
    assert "Answered" in kernel.run("%rlm step").text


def test_your_own_cell_runs_in_the_sandbox(kernel):
    kernel.run(STORY.format("--step"))
    kernel.run("in_kernel = 1")
    cell = kernel.run("%%rlm_cell --output-only\nin_sandbox = len(context)\nprint(in_sandbox)\nin_kernel")
    assert "20\n" in cell.printed and "NameError" in cell.printed
    assert kernel.value("'in_sandbox' in globals()") is False


def test_a_partial_run_is_finished_with_a_larger_budget(kernel):
    assert "Answered" not in kernel.run(STORY.format("--max-turns 1")).text
    assert "Answered" in kernel.run("%rlm finish --max-turns 9").text


def test_a_fork_pays_for_nothing_before_its_turn_and_can_be_compared(kernel, server):
    kernel.run(STORY.format(""))
    server.requests.clear()
    assert "`other`" in kernel.run("%rlm fork --turn 2 --out other").printed
    kernel.run("%rlm finish")
    assert len(server.sent("root")) == 1
    compared = kernel.run("%rlm compare run other")
    assert compared.text.count("Answered: 3 turns") == 2 and "forked after turn 2" in compared.html


def test_a_follow_up_keeps_the_variables(kernel, server):
    story.tell(server, [reply("kept = len(context)\nSUBMIT(kept)")])
    kernel.run("%%rlm leases --contract loose --out first\nHow many?")
    story.tell(server, [reply("SUBMIT(kept * 2)")])
    kernel.run("%%rlm --continue --out second\nAnd twice that?")
    assert kernel.value("[first.answer, second.answer]") == [20, 40]
    kernel.run("%%rlm --continue --out second\nAnd twice that?")
    assert kernel.value("[second.journal.state.parent_id == first.id, second.answer]") == [True, 40]


def test_a_kept_run_opens_by_its_id_and_goes_on(kernel):
    kernel.run(STORY.format("--step"))
    run_id = kernel.value("run.id")
    assert run_id in kernel.run("%rlm runs").html
    assert "Paused" in kernel.run(f"%rlm open {run_id} leases --out again").text
    assert "Answered" in kernel.run("%rlm finish").text


def test_an_interrupt_pauses_the_run_keeps_it_and_stops_the_cell(kernel, server):
    story.tell(server, [Scripted(fault="hang")])
    cell = kernel.begin("%%rlm leases --contract loose --out held\nHow many?")
    kernel.until(lambda: server.requests)
    kernel.manager.interrupt_kernel()
    assert kernel.end(cell).reply["ename"] == "KeyboardInterrupt"
    command = f"%rlm finish {kernel.value('held.id')} --out held"
    assert cell.traceback == [f"Interrupted. The run is paused. To go on: {command}"]
    assert "Paused" in cell.text
    story.tell(server, COUNT)
    kernel.run("%rlm finish")
    assert kernel.value("held.answer") == 20


def test_a_busy_kernel_answers_the_panels_and_keeps_other_cells_waiting_in_order(kernel, server):
    story.tell(server, [reply("while True: pass")])
    cell = watch(kernel, "%%rlm leases --contract loose\nHow many?")
    later = [kernel.begin(code) for code in ("order = [rlm_run.status]", "order.append(2)")]
    kernel.until(lambda: "running" in (kernel.received("turn1") or "") and kernel.received("grid"))
    end = sum(kernel.received("grid")["sizes"])
    kernel.send("source", spans=[[end - 5, end]], tile=True, turn=None)
    kernel.until(lambda: kernel.received("sources"))
    assert story.UNREAD in kernel.received("sources")[0]
    assert sum(story.UNREAD in str(message) for message in kernel.comm_messages) == 1
    kernel.send("pause")
    assert [kernel.end(one).reply["status"] for one in (cell, *later)] == ["ok"] * 3
    assert kernel.value("order") == ["paused", 2]


@pytest.mark.parametrize(
    "stop", [lambda kernel: kernel.manager.interrupt_kernel(), lambda kernel: kernel.send("pause")]
)
def test_a_button_sets_an_idle_kernel_to_work_that_can_be_stopped(kernel, server, stop):
    story.tell(server, [reply("print(1)"), Scripted(fault="hang")])
    cell = kernel.end(watch(kernel, "%%rlm leases --contract loose --step\nHow many?"))
    kernel.send("finish")
    kernel.until(lambda: len(server.requests) == 2)
    stop(kernel)
    kernel.until(lambda: ">1</pre>" in cell.html)
    assert kernel.value("rlm_run.status") == "paused"


def test_a_manual_run_blocks_for_each_paste(kernel):
    cell = watch(kernel, "%%rlm leases --contract loose --model manual --sub-model manual\nHow many?")
    for asked, pasted in (("How many?", reply("SUBMIT(llm_query('Say a number'))")), ("Say a number", "twenty")):
        kernel.until(lambda: asked in (kernel.received("controls") or {}).get("prompt", ""))  # noqa: B023
        kernel.send("paste", value=pasted)
    assert "Answered" in kernel.end(cell).text
    assert kernel.value("rlm_run.answer") == "twenty"


def test_a_manual_run_whose_output_was_cleared_in_a_cell_does_not_block_for_the_next_paste(kernel):
    cell = watch(kernel, "%%rlm leases --contract loose --model manual --sub-model manual\nHow many?")
    kernel.until(lambda: (kernel.received("controls") or {}).get("prompt"))
    kernel.send("paste", value=reply("sum(range(10**7))"))
    kernel.until(lambda: kernel.received("turn1"))
    kernel.send("cleared", value=True)
    assert "Paused: 1 turn" in kernel.end(cell).text


def test_the_panels_do_not_keep_a_run_alive(kernel):
    kernel.end(watch(kernel, STORY.format("--step")))
    kernel.run("import gc, weakref\nheld = weakref.ref(run)\ndel run\ngc.collect()")
    assert kernel.value("held() is None")


def test_an_exported_notebook_runs_again_to_the_same_answer(kernel, server, folder):
    kernel.run(STORY.format(""))
    kernel.run("run.to_notebook('again.ipynb')\noriginal = run")
    server.requests.clear()
    for cell in nbformat.read(folder / "again.ipynb", 4).cells:
        if cell.cell_type == "code":
            printed = kernel.run(cell.source).printed
            assert all(output.text.strip() in printed for output in cell.outputs)
    assert kernel.value("[run is original, run.answer == original.answer, 'hits' in globals()]") == [False, True, False]
    assert not server.sent("root")


def test_a_stored_notebook_passes_nbval(setup_cell, server):
    story.tell(server)
    cells = [setup_cell, STORY.format("--step"), "%rlm step", "%rlm finish", "run"]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, store_widget_state=False).execute()
    nbformat.write(notebook, "stored.ipynb")
    assert WIDGET not in Path("stored.ipynb").read_text(encoding="utf-8")
    Path("sanitise.cfg").write_text(
        '[panels]\nregex: (?s)<div class="rlm-output.*\nreplace: PANELS\n', encoding="utf-8"
    )
    options = ["--nbval", "--nbval-current-env", "--nbval-sanitize-with", "sanitise.cfg"]
    command = [sys.executable, "-m", "pytest", *options, "stored.ipynb"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "5 passed" in result.stdout


@pytest.mark.parametrize(
    "code", ["%%rlm --continue --out leases\nAnd?", "%rlm fork --out leases", "%rlm open {id} --out leases"]
)
def test_no_run_takes_the_place_of_its_context(kernel, server, code):
    story.tell(server, COUNT)
    kernel.run(LOOSE.format(""))
    cell = kernel.end(kernel.begin(code.format(id=kernel.value("run.id"))))
    assert "would replace the context" in cell.printed
    assert kernel.value("len(leases)") == 20


def test_a_failed_runs_advice_takes_up_that_run_whatever_has_run_since(kernel, server):
    story.tell(server, [reply("print(1)"), reply("SUBMIT(len(context))")])
    failed = kernel.run("%%rlm leases --contract loose --max-turns 1 --out stopped\nHow many?")
    assert "To go on: %rlm finish stopped --max-turns 6" in failed.text
    assert "got no further" in kernel.run("%rlm finish").printed
    kernel.run(LOOSE.format(""))
    said = kernel.run("%rlm finish").printed
    assert "`run` already has its answer" in said and "%rlm finish stopped --max-turns 6" in said
    kernel.run("del stopped")
    kernel.run(re.search(r"<code>(%rlm finish .*?)</code>", failed.html)[1])
    assert kernel.value("stopped.answer") == 20


def test_a_new_kernel_offers_the_stored_run(kernel, server, setup_cell, tmp_path):
    story.tell(server, COUNT)
    first = Kernel(tmp_path)
    first.run(setup_cell)
    first.run(LOOSE.format("--step"))
    first.close()
    second = Kernel(tmp_path)
    try:
        second.run("%load_ext rlm_workbench")
        offer = second.end(second.begin("%rlm finish")).printed
        command = offer[offer.index("%rlm finish") :].strip()
        assert "How many?" in offer and "openai/root" in offer
        assert "the cell that sets leases" in second.end(second.begin(command)).printed
        second.run(f"leases = {story.leases()!r}")
        second.run(f"{command.replace('finish', 'open')} --model openai/root --api-base {server.url}")
        second.run("%rlm finish")
        assert second.value("rlm_run.answer") == 20
    finally:
        second.close()


def test_a_waiting_run_shows_its_prompt_with_no_extension_and_with_no_widget(tmp_path):
    bare = Kernel(tmp_path)
    try:
        bare.run("import rlm_workbench as rlm\nrun = rlm.ask('How many?', 'one two', model='manual')")
        assert bare.widget
        assert not bare.run("1 + 1").html
        bare.run("%load_ext rlm_workbench")
        printed = bare.run("%rlm show run --no-widget").printed
        assert bare.value("run.prompt") in printed and "run.paste(" in printed
    finally:
        bare.close()


def test_an_exported_notebook_has_the_users_own_notes_and_strikes(kernel, server, folder):
    story.tell(server, [reply("add_note('finding', text='Theirs')"), reply("SUBMIT(len(get_notes()) * 7)")])
    kernel.run(LOOSE.format("--step"))
    kernel.run("run.add_note('finding', text='Early #1')\nrun.step()\nrun.add_note('doubt', text='Late')")
    kernel.run("run.strike_note(2)\nrun.finish().to_notebook('noted.ipynb')\noriginal = run")
    for cell in nbformat.read(folder / "noted.ipynb", 4).cells:
        if cell.cell_type == "code":
            kernel.run(cell.source)
    assert kernel.value("[run is original, run.answer, list(run.notes.text)]") == [False, 14, ["Early #1", "Late"]]
