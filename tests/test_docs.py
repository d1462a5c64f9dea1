import re
from pathlib import Path

import pytest

import rlm_workbench as rlm
from tests.support.scripted import cell

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def examples(page):
    return re.findall(r"^```python\n(.*?)^```$", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if examples(page)])
def test_the_examples_run(name, server, monkeypatch):
    server.script("root", lambda received: cell("len(context)" if len(received.messages) == 2 else "SUBMIT(200)"))
    monkeypatch.setenv("RLM_MODEL", "openai/root")
    monkeypatch.setenv("RLM_API_BASE", server.url)
    names = {}
    for example in examples(PAGES[name]):
        exec(compile(example, name, "exec"), names)
    assert not [run.reason for run in names.values() if isinstance(run, rlm.Run) and run.status == "failed"]


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", PAGES[name].read_text(encoding="utf-8"))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text(encoding="utf-8")
    assert [name for name in PAGES if name != "README.md" and f"(docs/{name})" not in readme] == []
