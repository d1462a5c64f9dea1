"""A run's variables stay what they were when its worker is freed."""

import pytest

import rlm_workbench as rlm
from rlm_workbench.api.driver import IDLE_WORKERS
from rlm_workbench.engine.namespace import Namespace

CLOCK = "import time\nt = time.time()\nsame = [1, (2, 3)]\ndef double(x):\n    return 2 * x"


def evict(scripted):
    for _ in range(IDLE_WORKERS):
        rlm.start("?", "text", model="manual").step("x = 1")


@pytest.mark.parametrize("free", [evict, lambda scripted: scripted.runs[0].close()], ids=["evicted", "closed"])
def test_variables_are_the_same_after_the_worker_is_freed(scripted, sandbox, free):
    run = scripted.ask(CLOCK, "SUBMIT(t)", sandbox=sandbox)
    before = run.variables.describe()
    free(scripted)
    run.variables["same"].clear()
    assert (run.variables["t"], run.variables["same"], run.variables.describe()) == (run.answer, [1, (2, 3)], before)
    with pytest.raises(KeyError):
        run.variables["missing"]


def test_a_run_that_goes_on_afterwards_works_with_the_same_values(scripted, sandbox):
    run = scripted.start(CLOCK, "u = time.time()", "SUBMIT([double(t), u])", sandbox=sandbox).step()
    t = run.variables["t"]
    evict(scripted)
    u = run.step().variables["u"]
    evict(scripted)
    assert run.finish().answer == [2 * t, u]


def test_a_large_variable_is_kept_too(scripted):
    run = scripted.ask("import time\nbig = [str(time.time()) * 1000] * 1000", "SUBMIT(big[0])")
    run.close()
    assert run.variables["big"] == [run.answer] * 1000


def test_variables_that_a_reopened_run_rebuilds_differently_come_with_a_warning(scripted):
    path = scripted.ask(f"{CLOCK}\nprint(t)", "SUBMIT(1)", context="text").save("run.jsonl")
    with pytest.warns(UserWarning, match="came out differently"):
        rlm.open_run(path, "text").variables["t"]


def test_a_worker_that_dies_just_before_a_cell_is_not_replaced_by_an_empty_one(scripted, monkeypatch):
    run, catch_up = scripted.start("x = 1", "print(x)", "SUBMIT(x)").step(), Namespace._catch_up

    def then_dies(namespace, sandbox, lost):
        monkeypatch.setattr(Namespace, "_catch_up", catch_up)
        killer = catch_up(namespace, sandbox, lost)
        sandbox.close()
        return killer

    monkeypatch.setattr(Namespace, "_catch_up", then_dies)
    assert run.finish().answer == 1
