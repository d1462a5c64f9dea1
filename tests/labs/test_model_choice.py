from pathlib import Path

import pytest

import rlm_workbench as rlm
from rlm_workbench import labs

ASKS = ["```python\nprint(llm_query(context))\n```", "```python\nSUBMIT('done')\n```"]


@pytest.fixture(autouse=True)
def no_defaults_left_behind():
    yield
    rlm.defaults.clear()


@pytest.fixture
def live(server, monkeypatch):
    monkeypatch.setenv("RLM_API_BASE", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("RLM_MODEL", "openai/stray")
    monkeypatch.setenv("RLM_SUB_MODEL", "openai/stray")
    server.script("stray", ["no"])
    return server


def test_settings_made_for_other_work_never_make_a_lesson_send_anything(live, capsys):
    rlm.defaults.update(model="openai/stray", sub_model="openai/stray")
    labs.setup()
    run = rlm.ask("Unrecorded?", "Some text.")
    assert (run.journal.state.settings.model, run.journal.state.settings.sub_model) == ("recorded", "recorded")
    assert live.sent("stray") == []
    assert "recorded, model-written replies" in capsys.readouterr().out


def test_one_line_in_dotenv_switches_the_model_and_the_sub_model(live, capsys):
    live.script("lab", [ASKS[0], "a sub-call's reply", ASKS[1]])
    Path(".env").write_text("RLM_LAB_MODEL=openai/lab\n", encoding="utf-8")
    labs.setup()
    assert rlm.ask("What is it?", "Some text.").answer == "done"
    assert (len(live.sent("lab")), live.sent("stray")) == (3, [])
    assert "openai/lab, live" in capsys.readouterr().out


def test_the_argument_wins_over_the_setting_and_its_sub_model(monkeypatch):
    monkeypatch.setenv("RLM_LAB_MODEL", "openai/lab")
    monkeypatch.setenv("RLM_LAB_SUB_MODEL", "openai/small")
    labs.setup()
    assert rlm.defaults == {"model": "openai/lab", "sub_model": "openai/small"}
    labs.setup("manual")
    assert rlm.defaults == {"model": "manual", "sub_model": "manual"}


def test_a_sub_model_alone_does_not_take_a_lesson_off_its_recordings(monkeypatch):
    monkeypatch.setenv("RLM_LAB_SUB_MODEL", "openai/small")
    labs.setup()
    assert rlm.defaults["sub_model"].startswith("recorded:")


def test_an_earlier_endpoint_and_key_do_not_pass_to_the_new_model():
    rlm.defaults.update(api_base="http://127.0.0.1:1/v1", api_key="meant-for-another")
    labs.setup("anthropic/lab")
    assert set(rlm.defaults) == {"model", "sub_model"}
