import compileall
import shutil

import pytest

import rlm_workbench as rlm
from rlm_workbench import labs
from rlm_workbench.labs import corpora


@pytest.mark.parametrize("sample", ["payments", "incident"])
def test_a_sample_is_the_same_after_pip_compiles_it_under_a_users_ignore_rules(sample, tmp_path, monkeypatch):
    clean = labs.load(sample)
    shutil.copytree(labs.path(sample), tmp_path / "site" / sample)
    compileall.compile_dir(tmp_path / "site", quiet=2)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".gitignore").write_text("*.log\n*.toml\n", encoding="utf-8")
    monkeypatch.setattr(corpora, "_SAMPLES", tmp_path / "site")

    assert rlm.load(labs.path(sample)).fingerprint != clean.fingerprint
    installed = labs.load(sample)
    assert (installed.fingerprint, installed.skipped_files) == (clean.fingerprint, [])


def test_a_key_says_which_of_its_terms_an_answer_mentions(capsys):
    run = rlm.prepare("Notice?", "The notice is 120 days.", model="manual", contract="loose")
    run.step("SUBMIT('120 days, on the residual commitment')")
    labs.key("early-exit").check(run)
    assert "✓ 120  ✗ 22  ✓ Residual Commitment" in capsys.readouterr().out


def test_a_wrong_name_is_answered_with_the_right_ones():
    with pytest.raises(rlm.Error, match=r"memo\.md, payments"):
        labs.load("payment")
    with pytest.raises(rlm.Error, match="invoice-drift"):
        labs.key("drift")
