import os
import sys

import pytest

os.environ["LITELLM_OFFLINE_MODE"] = "true"
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and sees none of the developer's keys or settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        setting = name.startswith("RLM_") and not name.startswith("RLM_TEST_")
        is_providers = name.startswith(("ANTHROPIC_", "AWS_", "AZURE_", "OLLAMA_", "OPENAI_"))
        if setting or is_providers or name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))


@pytest.fixture(autouse=True)
def no_callbacks_left():
    """A Router leaves callbacks in litellm, and with any there, requests take another way than most users' do."""
    yield
    if manager := getattr(sys.modules.get("litellm"), "logging_callback_manager", None):
        for callback in manager.get_all_callbacks():
            manager.drop_callbacks([callback])
        assert not manager.get_all_callbacks()


@pytest.fixture
def quick_and_cold(monkeypatch):
    """Retries wait briefly, and nothing is known of an endpoint whose port an earlier test had."""
    from rlm_workbench.models import client

    monkeypatch.setattr(client, "FIRST_WAIT_SECONDS", 0.005)
    monkeypatch.setattr(client, "_gates", {})


@pytest.fixture
def scripted(server):
    from tests.support.scripted import Script

    script = Script(server)
    yield script
    for run in script.runs:
        run.close()


@pytest.fixture(params=["confined", pytest.param("portable", marks=pytest.mark.slow)])
def sandbox(request):
    from rlm_workbench.sandbox import self_test

    if request.param == "confined" and (reason := self_test()):
        pytest.skip(f"the confined sandbox is not available: {reason}")
    return request.param


@pytest.fixture
def server():
    from tests.support.server import Server

    with Server() as running:
        yield running
