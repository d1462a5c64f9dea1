import re

import pytest

from tests.support import story
from tests.support.lab import Lab, chromium
from tests.support.server import Server


@pytest.fixture(scope="module")
def server():
    """One for a module, since its kernel is set up once."""
    with Server() as running:
        yield running


@pytest.fixture(scope="module")
def setup_cell(server):
    options = "\n".join(f"%config RLM.{name} = {value!r}" for name, value in story.tell(server).items())
    return f"%load_ext rlm_workbench\nimport rlm_workbench as rlm\n{options}\nleases = {story.leases()!r}"


@pytest.fixture(scope="module")
def opened(tmp_path_factory, setup_cell):
    with chromium() as browser, Lab(tmp_path_factory.mktemp("lab"), browser) as lab:
        lab.create("work.ipynb", setup_cell)
        lab.run_all()
        yield lab


@pytest.fixture
def lab(opened, server):
    story.tell(server)
    server.requests.clear()
    opened.errors.clear()
    yield opened
    opened.command("notebook:interrupt-kernel")
    assert not [
        error for error in opened.errors if not re.search(r"/static/(lab|notebook)/|\[anywidget] Failed", error)
    ]
