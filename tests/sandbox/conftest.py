import pytest

from rlm_workbench.sandbox import Displayed, EndCell, ToolError, open_sandbox, self_test

TOOLS = ["llm_query", "grep", "fail", "SUBMIT"]


class Cells:
    """A sandbox with a small host, which keeps the calls that it gets."""

    def __init__(self, backend, variables):
        if backend == "confined" and self_test():
            pytest.skip(f"no confined sandbox: {self_test()}")
        self.sandbox = open_sandbox(backend, variables, TOOLS)
        self.calls = []

    def host(self, call):
        self.calls.append(call)
        if call.name == "SUBMIT":
            raise EndCell
        if call.name == "fail":
            raise ToolError("no such ref")
        if call.name == "grep":
            hits = [{"ref": f"a.txt:L{line}", "text": call.args[0]} for line in (1, 2)]
            return Displayed(hits, f"2 hits for {call.args[0]}")
        return call.args[0]

    def run(self, code, seconds=30, host=None, tick=lambda: None):
        return self.sandbox.run(code, host or self.host, seconds=seconds, tick=tick)

    def output(self, code):
        outcome = self.run(code)
        assert outcome.error is None
        return outcome.output


@pytest.fixture
def start():
    started = []

    def start(backend, **variables):
        started.append(Cells(backend, variables))
        return started[-1]

    yield start
    for cells in started:
        cells.sandbox.close()


@pytest.fixture(params=["confined", *(pytest.param(name, marks=pytest.mark.slow) for name in ("portable", "trusted"))])
def backend(request):
    return request.param


@pytest.fixture
def cells(start, backend):
    return start(backend, context="The quick brown fox jumps over the lazy dog.")
