import subprocess
import sys
from pathlib import Path

import pytest

import rlm_workbench as rlm
from rlm_workbench.api.options import Options
from tests.support.scripted import FILES, cell


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"modle": "x"}, "Did you mean model"),
        ({"max_turns": 3}, r"Budget\(turns="),
        ({"budget": 5}, "rlm.Budget"),
        ({"budget": {"turn": 5}}, "It has: turns"),
        ({"contract": "codbase"}, "codebase"),
        ({"strategy": "magic"}, "rlm, plain, rag, auto"),
        ({"sandbox": "docker"}, "confined"),
        ({"depth": 0}, "depth"),
        ({"cache": "no"}, "True or False"),
        ({"answer_type": object()}, "answer_type"),
        ({"answer_type": {"type": "object", "required": 3}}, "JSON schema"),
        ({"tools": [lambda: 1]}, "needs a name"),
        ({"tools": {"grep": print}}, "taken"),
        ({"model": "recorded:missing.json"}, "missing.json"),
        ({"question": " "}, "The question"),
        ({"context": ""}, "empty"),
        ({"context": Path("a.pdf")}, "rlm.load"),
    ],
)
def test_a_mistake_of_set_up_is_named_before_anything_is_spent(scripted, server, options, message):
    with pytest.raises(rlm.Error, match=message):
        scripted.ask("SUBMIT(1)", **options)
    assert not server.requests


def test_a_files_name_is_not_taken_for_the_context(scripted):
    Path("report.pdf").write_bytes(b"%PDF")
    with pytest.raises(rlm.Error, match=r"rlm\.load\('report\.pdf'\)"):
        scripted.ask("SUBMIT(1)", context="report.pdf")


def test_with_no_model_named_the_choices_are_given():
    with pytest.raises(rlm.Error, match=r"RLM_MODEL.*manual"):
        rlm.ask("Why?", FILES)


def test_a_dot_env_file_names_the_model(server):
    Path(".env").write_text(f"RLM_MODEL=openai/root\nRLM_API_BASE={server.url}\n")
    server.script("root", [cell("SUBMIT(len(context))")])
    assert rlm.ask("Why?", FILES).answer == 3


def test_an_endpoint_and_its_key_do_not_pass_to_another_provider():
    base = {"model": "openai/a", "sub_model": "openai/b", "api_base": "http://127.0.0.1:1", "api_key": "secret"}
    stays = rlm.Model("openai/b", api_base=base["api_base"], api_key="secret")
    assert Options(**base).changed({"model": "anthropic/c"}) == Options(model="anthropic/c", sub_model=stays)
    assert Options(**base).changed({"api_base": "http://127.0.0.1:2"}).api_key is None
    assert Options(**base).changed({"model": "openai/c"}) == Options(**base | {"model": "openai/c"})


def test_models_named_in_the_environment_keep_their_endpoint_when_the_root_changes(server, monkeypatch):
    monkeypatch.setenv("RLM_MODEL", "openai/root")
    monkeypatch.setenv("RLM_SUB_MODEL", "openai/sub")
    server.script("sub", ["here"])
    elsewhere = rlm.Model("hosted_vllm/other", api_base=f"{server.url}/other")
    fork = rlm.prepare("Why?", FILES, api_base=server.url).fork(model=elsewhere)
    assert fork.step("SUBMIT(llm_query('Where?'))").answer == "here"
    monkeypatch.setenv("RLM_API_BASE", server.url)
    assert rlm.prepare("Why?", FILES, model=elsewhere).step("SUBMIT(llm_query('Where?'))").answer == "here"


def test_beside_a_manual_root_the_endpoint_is_the_sub_models(server):
    server.script("sub", ["here"])
    run = rlm.prepare("Why?", FILES, model="manual", sub_model="openai/sub", api_base=server.url)
    assert run.step("SUBMIT(llm_query('Where?'))").answer == "here"


def test_a_mistake_in_later_options_leaves_the_run_as_it_was(scripted):
    run = scripted.start("x = 1", "SUBMIT(x)")
    with pytest.raises(rlm.Error):
        run.finish(contract="missing")
    assert run.finish().answer == 1


def test_the_api_needs_neither_ipython_nor_litellm_for_a_manual_run():
    code = (
        "import sys, rlm_workbench as rlm\n"
        "run = rlm.ask('?', 'text', model='manual').paste('```python\\nSUBMIT(len(context))\\n```').finish()\n"
        "print(run.answer, sorted({'IPython', 'litellm', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "4 []\n"
