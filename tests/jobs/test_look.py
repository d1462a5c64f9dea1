"""look: a question whose answer is only in a chart."""

import io
from pathlib import Path

import pytest

import rlm_workbench as rlm
from rlm_workbench.views.snapshot import snapshot_text
from tests.support import charts
from tests.support.charts import SENTENCE, pictures_in, seeing
from tests.support.files import write
from tests.support.providers import MODELS, routed
from tests.support.scripted import judging
from tests.support.server import Scripted

READ_ALL = "print(read('report.pdf'))"
LOOK = "said = look('report.pdf:p2', 'Which bar is tallest?')\nprint(said)"
CITE = "SUBMIT(said, citations=[{'ref': 'report.pdf:p2'}])"


@pytest.fixture
def report():
    write({"report.pdf": charts.report()})
    return rlm.load("report.pdf")


def shown(run):
    return snapshot_text(run.journal.state)


def test_an_answer_that_is_only_in_a_chart_is_read_by_look_and_marked_as_from_an_image(scripted, report):
    run = scripted.ask(READ_ALL, LOOK, CITE, context=report, sub=seeing)
    assert run.answer == "[read from an image, at report.pdf:p2] The tallest bar is South."
    assert run.citations[["ref", "verified", "from_image"]].values.tolist() == [["report.pdf:p2", False, True]]
    assert "[1] report.pdf:p2 (read from an image)" in shown(run)
    assert "Models saw 100% of the context." in shown(run)
    assert "unread" not in shown(run)
    assert "look(ref, question)" in scripted.root[0].text


def test_without_look_the_answer_says_that_a_figure_went_unread(scripted, report):
    cite = f"SUBMIT('All rose.', citations=[{{'ref': 'report.pdf:p2', 'quote': {SENTENCE!r}}}])"
    run = scripted.ask(READ_ALL, cite, context=report)
    assert (run.status, run.unread_figures) == ("answered", 1)
    assert "1 figure went unread." in shown(run)
    assert "100%" not in shown(run).split("Models saw")[1].split(";")[0]
    assert "1 figure went unread" in run._repr_html_()
    assert "1 of the context's figures is not in its text." in scripted.root[0].text


def test_a_sub_model_that_is_sent_all_the_text_has_not_seen_the_figure(scripted, report):
    run = scripted.ask("llm_map('Rose?')", "SUBMIT('Yes')", context=report, sub=judging("rose"), contract="loose")
    assert "1 figure went unread." in shown(run)
    assert sum("[figure] is a picture" in request.prompt for request in scripted.sub) == 1


@pytest.mark.parametrize("strategy", ["plain", "rag"])
def test_a_single_request_is_told_the_marks_and_leaves_the_figure_unread(scripted, report, strategy):
    run = scripted.ask(replies=["All rose."], context=report, strategy=strategy, question="Did sales rise by region?")
    assert "[figure] is a picture" in scripted.root[0].text
    assert "1 figure went unread." in shown(run)


def test_what_was_seen_in_a_picture_is_never_a_verified_quote_and_what_was_not_is_refused(scripted, report):
    cite = "SUBMIT('South', citations=[{{'ref': 'report.pdf:p2', 'quote': 'The tallest bar is {}'}}])"
    run = scripted.ask(LOOK, cite.format("West"), cite.format("South"), context=report, sub=seeing)
    assert "These citations do not hold" in scripted.told(3)
    assert run.citations[["verified", "from_image"]].values.tolist() == [[False, True]]


def test_a_page_that_nobody_looked_at_is_not_cited_as_an_image(scripted, report):
    cite = "SUBMIT('South', citations=[{'ref': 'report.pdf:p1', 'quote': 'The tallest bar is South'}])"
    run = scripted.ask(LOOK, cite, context=report, sub=seeing, contract="loose")
    assert run.citations[["verified", "from_image"]].values.tolist() == [[False, False]]


@pytest.mark.parametrize("route", MODELS)
def test_the_picture_reaches_each_provider(scripted, server, report, route):
    server.ollama_capabilities = ["completion", "vision"]
    server.script(MODELS[route], seeing)
    run = scripted.ask(LOOK, CITE, context=report, sub_model=routed(server, route))
    assert run.answer.endswith("The tallest bar is South.")


def deck():
    from pptx import Presentation

    slides, file = Presentation(), io.BytesIO()
    slide = slides.slides.add_slide(slides.slide_layouts[5])
    slide.shapes.title.text = "Sales"
    slide.shapes.add_picture(io.BytesIO(charts.saved(charts.chart())), 900_000, 1_800_000)
    slides.save(file)
    return file.getvalue()


def letter():
    from docx import Document

    document, file = Document(), io.BytesIO()
    document.add_paragraph(SENTENCE)
    document.add_picture(io.BytesIO(charts.saved(charts.chart())))
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "ref"),
    [
        ("a.pdf", charts.report, "a.pdf:figure1"),
        ("a.pptx", deck, "a.pptx:slide1"),
        ("a.docx", letter, "a.docx:figure1"),
        ("a.png", lambda: charts.saved(charts.chart()), "a.png"),
        ("a.tiff", lambda: charts.saved(charts.chart(), "TIFF"), "a.tiff:p1"),
    ],
)
def test_a_figure_is_seen_in_each_kind_of_file_even_once_the_file_is_gone(scripted, name, content, ref):
    write({name: content()})
    context = rlm.load(name)
    Path(name).unlink()
    run = scripted.ask(f"SUBMIT(look({ref!r}, 'Tallest?'))", context=context, sub=seeing, contract="loose")
    assert run.answer.endswith("The tallest bar is South.")
    assert "unread" not in shown(run)


def test_a_look_is_a_sub_call_that_is_cached_and_whose_picture_stays_out_of_the_journal(scripted, report):
    first, second = (scripted.ask(LOOK, CITE, context=report, sub=seeing, cache=True) for _ in range(2))
    assert len(scripted.sub) == 1
    assert first.answer == second.answer
    assert "1 sub-call" in shown(first)
    assert "unread" not in shown(second)
    assert "iVBORw0KGgo" not in first.save("run.jsonl").read_text(encoding="utf-8")
    assert shown(rlm.open_run("run.jsonl")) == shown(first)


def test_another_picture_under_the_same_text_is_not_answered_from_the_cache(scripted):
    answers = []
    for picture in (charts.chart(), charts.chart().crop((0, 0, 200, 400))):
        write({"a.png": charts.saved(picture)})
        code = "SUBMIT(look('a.png', 'Tallest?'))"
        answers.append(scripted.ask(code, context=rlm.load("a.png"), sub=seeing, cache=True, contract="loose").answer)
    assert [answer.split()[-1] for answer in answers] == ["South.", "North."]


def test_looks_stop_at_the_budget(scripted, report):
    code = "for n in range(5):\n    look('report.pdf:p2', f'Question {n}?')"
    scripted.ask(code, "SUBMIT('none')", context=report, sub=seeing, budget={"calls": 2}, contract="loose")
    assert len(scripted.sub) == 2


def test_a_model_that_takes_no_images_is_sent_none_and_the_run_says_so(scripted, server, report):
    blind = rlm.Model("openai/sub", api_base=server.url, takes_images=False)
    run = scripted.ask(LOOK, "SUBMIT('unknown')", context=report, sub_model=blind, contract="loose")
    assert "takes no images" in scripted.told(2)
    assert "look(ref" not in scripted.root[0].text
    assert not scripted.sub
    assert "1 figure went unread." in shown(run)


def test_ollama_and_the_price_table_tell_which_models_take_no_images(scripted, server, report):
    for model in (routed(server, "ollama"), routed(server, "openai", "gpt-3.5-turbo")):
        server.script("llama3.1", seeing)
        scripted.ask(LOOK, "SUBMIT('unknown')", context=report, sub_model=model, contract="loose")
        assert "takes no images" in scripted.told(-1)
    assert not any(map(pictures_in, server.requests))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("NO PICTURE", "seems to take no images"), (Scripted("image input is not supported", status=400), "image input")],
)
def test_a_server_that_drops_or_refuses_the_picture_leaves_the_figure_unread(scripted, report, reply, cause):
    run = scripted.ask(LOOK, "SUBMIT('unknown')", context=report, sub=[reply], contract="loose")
    assert cause in scripted.told(2)
    assert len(scripted.sub) == 1
    assert "1 figure went unread." in shown(run)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("look('long.pdf', 'What?')", "has 6 pages, and one look takes 4"),
        ("look('long.pdf:figure2', 'What?')", "Figures in it: 1"),
        ("look('notes.txt', 'What?')", "There is no picture at notes.txt"),
        ("look('long.pdf:p2', '')", "look takes a ref and a question"),
        ("look('cut.png', 'What?')", "in a form that can be shown"),
    ],
)
def test_a_look_that_cannot_be_made_names_the_cause_and_costs_nothing(scripted, code, cause):
    cut = charts.saved(charts.chart())[:400]
    write({"in/long.pdf": charts.report(6), "in/notes.txt": "No pictures here.", "in/cut.png": cut})
    scripted.ask(code, "SUBMIT('none')", context=rlm.load("in"), sub=seeing, contract="loose")
    assert cause in scripted.told(2)
    assert not scripted.sub


def test_a_tool_of_the_users_may_be_named_look(scripted, report):
    run = scripted.ask("SUBMIT(look('x'))", context=report, tools={"look": lambda text: text * 2}, contract="loose")
    assert run.answer == "xx"
    assert "look(ref" not in scripted.root[0].text


def test_text_that_only_resembles_a_mark_is_not_explained_as_one(scripted):
    write({"paper.tex": "Let $x^{2}$ be as in [figure 1, not read].\n"})
    run = scripted.ask("print(context)", "SUBMIT('x')", context=rlm.load("paper.tex"), contract="loose")
    assert "Marks in the text" not in scripted.root[0].text
    assert "unread" not in shown(run)


def test_a_page_and_its_figure_are_each_cited_by_the_look_at_them(scripted, report):
    refs = ["report.pdf:p2", "report.pdf:figure1"]
    code = f"for ref in {refs}:\n    print(look(ref, 'Tallest?'))"
    run = scripted.ask(code, f"SUBMIT('South', citations={refs})", context=report, sub=seeing)
    assert run.citations.ref.tolist() == refs
