import pytest

from tests.support import story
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
