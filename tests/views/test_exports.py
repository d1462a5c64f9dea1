from html.parser import HTMLParser
from pathlib import Path

import nbformat
import pytest
from markdown_it import MarkdownIt

import rlm_workbench as rlm
from rlm_workbench.views.comparison import side_by_side
from rlm_workbench.views.markdown import inert, literal
from rlm_workbench.views.progress import progress_line
from tests.support import story


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def rendered(markdown):
    """By a renderer that lets everything through."""
    return Page(MarkdownIt("commonmark", {"html": True}).enable("table").render(markdown))


def test_markup_stays_text_in_the_report_and_the_comparison(marked_up):
    marked_up.to_html("run.html")
    report, compared = (
        Path("run.html").read_text(encoding="utf-8"),
        side_by_side({story.MARKUP: marked_up.journal.state}),
    )
    for page, scripts in ((Page(report), 1), (Page(compared), 0)):
        assert page.tags.count("script") == scripts
        assert not {"src", "href", "onerror"} & page.attributes
        assert page.text.count(story.MARKUP) >= 5


def test_markup_stays_text_in_the_markdown_and_the_notebook(marked_up):
    marked_up.to_markdown("run.md")
    marked_up.to_notebook("run.ipynb")
    cells = [cell.source for cell in nbformat.read("run.ipynb", 4).cells if cell.cell_type == "markdown"]
    for markdown in (Path("run.md").read_text(encoding="utf-8"), "\n\n".join(cells)):
        page = rendered(markdown)
        assert not {"script", "img", "a"} & set(page.tags)
        assert page.text.count(story.MARKUP) >= 5


AWKWARD = [
    "\\<b>x</b>",
    "`a` <b> `",
    "``` `\n<b>",
    "[a]: /x\n\n![a]",
    "> ```\n> <b>\n<b>",
    "- a\n\n      <b>",
    "a|b\n-|-\n`|<b>`|c",
]
AWKWARD += ["<http://x>", "a\r<b>", "`![a](/x)`", "``a`<b>``", "![a]\\\n(/x)", "&lt; a_b *c* _d_ 1\\2"]


@pytest.mark.parametrize("text", AWKWARD)
def test_awkward_markdown_makes_no_element_of_its_own(text):
    assert not {"b", "img", "a"} & set(rendered(inert(text)).tags)
    assert rendered(f"x {literal(text)}").text.strip() == "x " + " ".join(text.split())


def test_an_answer_keeps_its_layout():
    page = rendered(inert("**Two**:\n\n- `a < b`\n- c\n\n```python\nx = a < b\n```"))
    assert {"strong", "li", "code", "pre"} <= set(page.tags)
    assert "x = a < b" in page.text


def test_the_evidence_pack_has_each_citation_in_its_passage(ask):
    ask().to_markdown("run.md")
    text = rendered(Path("run.md").read_text(encoding="utf-8")).text
    assert f"“{story.AUDIT}” hotel.txt:L10 (quote exists; quote supports the claim)" in text
    assert f"8. The hotel keeps room 108 in good repair.\n{story.AUDIT}" in text
    assert "Contradiction log" in text and story.SCAN in text
    assert story.UNREAD not in text


def test_the_notebook_has_a_models_code_only_in_sandboxed_cells(ask):
    ask().to_notebook("run.ipynb")
    notebook = nbformat.read("run.ipynb", 4)
    nbformat.validate(notebook)
    with_code = [cell for cell in notebook.cells if cell.cell_type == "code" and "add_note(" in cell.source]
    assert [cell.source for cell in with_code] == [
        f"%%rlm_cell run --output-only\n{code}" for code in (story.SCAN, story.FOCUS)
    ]
    assert story.AUDIT in with_code[0].outputs[0].text


@pytest.mark.parametrize("show", [inert, literal])
@pytest.mark.parametrize(
    ("text", "live"),
    [
        ("see https://example.invalid/x", "https://"),
        ("`ftp://example.invalid`", "ftp://"),
        ("WWW.example.invalid", "WWW."),
        ("me@example.invalid", "me@"),
        ("\\begin{equation}a\\end{equation}", "\\begin"),
        ("`\\(a\\)`", "\\("),
    ],
)
def test_no_piece_of_rendered_text_holds_an_address_or_a_formula(show, text, live):
    """Renderers look for these within one text node, also after entities are read."""
    pieces = []
    parser = HTMLParser()
    parser.handle_data = pieces.append
    parser.feed(MarkdownIt("commonmark", {"html": True}).render(show(text)))
    assert text.strip("`") in "".join(pieces)
    assert not any(live in piece for piece in pieces)


@pytest.mark.parametrize("language", ["mermaid", "math", "latex", "vega", "geojson"])
def test_a_fence_that_would_be_drawn_is_plain_text(language):
    assert inert(f"```{language}\na\n```").strip() == "```text\na\n```"


def test_terminal_escapes_are_spelt_out_wherever_text_is_shown(ask):
    escape = "\x1b]0;title\x07\x1b[2J\x9b31m\rover"
    code = f"text = {escape!r}\nprint(text)\nadd_note('finding', text=text)\nnext_pass(text, name=text)"
    context = rlm.Context({f"{escape}.txt": f"Some {escape} words\n"})
    run = ask([story.reply(code), story.reply("SUBMIT(text, open_questions=[text])")], escape, context)
    with pytest.raises(rlm.Error) as mistake:
        context.read("missing.txt:L1")
    files = [write(f"run.{n}") for n, write in enumerate([run.to_html, run.to_markdown, run.to_notebook])]
    shown = [str(run), str(mistake.value), progress_line(run.journal.state), repr(context.grep("words"))]
    shown += [file.read_bytes().decode() for file in files[:2]]
    notebook = nbformat.read(files[2], 4)
    shown += [repr(run.variables), "".join(cell.source + str(cell.get("outputs")) for cell in notebook.cells)]
    assert run.answer == escape
    for text in shown:
        assert not set(text) & set("\x1b\x07\x9b\r")
    assert all("x1b" in text for text in shown[:6])
