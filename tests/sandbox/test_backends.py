"""Which back end a name stands for."""

import sys

import pandas as pd
import pytest

from rlm_workbench.errors import Error
from rlm_workbench.sandbox import backends, choose, self_test


def test_auto_is_confined_where_the_self_test_passes():
    assert choose("auto", {}) == ("portable" if self_test() else "confined")


def test_only_the_system_can_make_confined_unavailable():
    """Otherwise a fault of ours would merely skip every test of the confined back end."""
    reason = self_test()
    assert reason is None or any(cause in reason for cause in ("needs Linux", "this system refuses", "libseccomp"))


def test_an_unknown_name_is_refused_with_the_choices():
    with pytest.raises(Error, match=r"docker.*portable"):
        choose("docker", {})


@pytest.fixture
def fresh_self_test():
    self_test.cache_clear()
    yield
    self_test.cache_clear()


def test_auto_is_portable_on_another_system(fresh_self_test, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert choose("auto", {}) == "portable"
    with pytest.raises(Error, match="needs Linux"):
        choose("confined", {})


@pytest.mark.skipif(bool(self_test()), reason="no confined sandbox")
@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        (lambda rules: {"readable": ["/"]}, "could read a file"),
        (lambda rules: {"numbers": rules["numbers"] | {"landlock_create_ruleset": -1}}, "refuses Landlock"),
    ],
)
def test_the_self_test_notices_a_flaw(fresh_self_test, monkeypatch, flaw, reason):
    from rlm_workbench.sandbox import policy

    rules = policy.policy()
    monkeypatch.setattr(policy, "policy", lambda: rules | flaw(rules))
    assert reason in self_test()
    assert choose("auto", {}) == "portable"


@pytest.mark.parametrize(
    "build",
    [
        lambda n: "x" * n,
        lambda n: "語" * (n // 3),
        lambda n: {f"{i}.txt": str(i).ljust(5000) for i in range(n // 5000)},
        lambda n: [{"id": i, "text": str(i).ljust(200)} for i in range(n // 250)],
        lambda n: pd.DataFrame({"text": [str(i).ljust(2000) for i in range(n // 2000)]}),
    ],
)
def test_portable_refuses_a_context_past_its_limit(monkeypatch, build):
    monkeypatch.setattr(backends, "PORTABLE_LIMIT", 2_000_000)
    fits = build(1_500_000)
    assert choose("portable", {"context": fits, "same": fits}) == "portable"
    with pytest.raises(Error, match=r"about 3 MB.*confined"):
        choose("portable", {"context": build(3_000_000)})
