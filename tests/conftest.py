import os

import pytest

os.environ["LITELLM_OFFLINE_MODE"] = "true"
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and sees none of the developer's keys or settings."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        setting = name.startswith("RLM_") and not name.startswith("RLM_TEST_")
        if setting or name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")):
            monkeypatch.delenv(name)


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
