import nbformat
import pytest
from playwright.sync_api import expect

from rlm_workbench import labs
from rlm_workbench.labs.lessons import NOTEBOOKS
from rlm_workbench.labs.workshop import trust_untouched
from tests.support.lab import Lab, chromium

LESSON = "2.3-checkpoint-quiz.ipynb"


def test_each_of_six_questions_has_one_right_choice_and_explains_them_all():
    questions = labs.quiz().questions
    assert [sum(choice.get("right", False) for choice in each["choices"]) for each in questions] == [1] * 6
    assert all(choice["why"] for each in questions for choice in each["choices"])


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / ".jupyter"))
    (tmp_path / LESSON).write_bytes((NOTEBOOKS / LESSON).read_bytes())
    changed = nbformat.read(tmp_path / LESSON, as_version=4)
    changed.cells[0].source = "Changed, and so not trusted."
    nbformat.write(changed, tmp_path / "untrusted.ipynb")
    trust_untouched(tmp_path)
    with chromium() as browser, Lab(tmp_path, browser) as lab:
        yield lab


@pytest.mark.slow
def test_the_stored_quiz_is_taken_by_keyboard_unexecuted_and_explains_even_when_untrusted(lab):
    lab.open(LESSON)
    quiz = lab.output(1)
    expect(quiz.get_by_text("The authors have already grouped")).to_be_hidden()
    quiz.locator("summary").first.focus()
    for key in ["Enter", "Tab", "Enter"]:  # a wrong choice, and then the right one
        lab.page.keyboard.press(key)
    expect(quiz.get_by_text("The authors have already grouped")).to_be_visible()
    quiz.get_by_text("A plain prompt that holds").click()
    expect(quiz.get_by_role("status")).to_contain_text("2 of 6 answered, 1 right")
    quiz.get_by_role("button", name="Start again").click()
    expect(quiz.get_by_role("status")).to_contain_text("0 of 6")
    lab.close()

    lab.open("untrusted.ipynb")
    lab.output(1).get_by_text("Into single sentences").click()
    expect(lab.output(1).get_by_text("means nothing without its neighbours")).to_be_visible()
    assert lab.errors == []
