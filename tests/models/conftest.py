import pytest

from rlm_workbench.models import Model, Request, connect, library
from tests.support.providers import MODELS, routed


@pytest.fixture(autouse=True)
def _quick_and_cold(quick_and_cold):
    pass


@pytest.fixture
def litellm():
    return library.load_litellm()


class Caller:
    """A client that keeps what it is told of progress."""

    def __init__(self, connected):
        self.client, self.progress = connected, []

    def submit(self, prompt="hello", max_tokens=100, **fields):
        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        self.request = Request(messages, max_tokens, **fields)
        return self.client.submit(self.request, self.progress.append)

    def ask(self, *args, **fields):
        return self.submit(*args, **fields).result(60)

    def failure(self, *args, **fields):
        return self.submit(*args, **fields).exception(60)

    def wave(self, count):
        return [future.result(60).text for future in [self.submit(str(number)) for number in range(count)]]

    def told(self, kind):
        return [progress for progress in self.progress if progress.kind == kind]


@pytest.fixture
def on_route(server):
    """A caller of a provider's listed model, whose server gives these replies."""

    def make(route, replies, **params):
        server.script(MODELS[route], replies)
        return Caller(connect(routed(server, route, **params)))

    return make


@pytest.fixture
def caller(server):
    def make(name="openai/m", cache=None, reuse=True, **params):
        if isinstance(name, Model):
            return Caller(connect(name))
        if "router" not in params:
            params.setdefault("api_base", server.url)
        return Caller(connect(Model(name, **params), cache, reuse))

    return make
