import gzip
import shutil

import pytest

from rlm_workbench.context.files import read_files
from rlm_workbench.context.structure import cut, sections
from rlm_workbench.errors import Error
from tests.support.files import load, pdf, picture_of, ref_of, text_at, write


@pytest.mark.parametrize(("name", "pack"), [("a.PDF", bytes), ("a.pdf.gz", gzip.compress), ("download", bytes)])
def test_text_is_cited_by_its_page_even_after_a_blank_one(name, pack):
    document = load(name, pack(pdf(["First page", "", "Third page\nThe fee is 1.5%"])))
    assert ref_of(document, "fee is 1.5%") == "p3"
    assert text_at(document, "p3L2") == "The fee is 1.5%\n"
    assert cut(document, "pages").titles == ["Page 1", "Page 2", "Page 3"]


def test_bookmarks_are_sections_that_begin_at_their_headings():
    pages = ["1 Scope\nSee Fees below\n1.1 Fees\nNone", "still none\n2 Term\nA year"]
    document = load("a.pdf", pdf(pages, [(0, 0, "Scope"), (0, 1, "Fees"), (1, 0, "Term")]))
    assert [(s.title, s.level, document.locate(s.start, s.end, exact=True)) for s in sections(document)] == [
        ("Scope", 1, "p1L1-p2L1"),
        ("Fees", 2, "p1L3-p2L1"),
        ("Term", 1, "p2L2-L3"),
    ]


def test_a_word_split_by_a_line_is_spelled_as_elsewhere():
    text = load("a.pdf", pdf(["a depen-\ndency, a non-\ncompete, a rar-\nity\ndependency non-compete"])).text
    assert text.startswith("a dependency, a non-compete, a rar-\nity\n")


def test_broken_and_encrypted_files_are_listed_and_the_rest_load():
    good = pdf(["Sound"])
    write({f"d/{n}.pdf": good for n in range(48)})
    write({"d/broken.pdf": good[:200], "d/locked.pdf": pdf(["Hidden"], password="fiction")})
    documents, skipped, _ = read_files("d")
    assert len(documents) == 48
    assert [(path, reason[:7]) for path, reason in skipped] == [("broken.pdf", "damaged"), ("locked.pdf", "encrypt")]


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs tesseract")
def test_scanned_pages_are_read_in_their_place():
    document = load("a.pdf", pdf(["Typed", picture_of("The invoice is overdue"), picture_of("Signed in March")]))
    assert [ref_of(document, "invoice is overdue"), ref_of(document, "Signed in March")] == ["p2", "p3"]


def test_without_tesseract_scans_are_never_silently_empty(monkeypatch):
    monkeypatch.setenv("PATH", "")
    write({"mixed.pdf": pdf(["Typed", picture_of("Scanned")]), "scan.pdf": pdf([picture_of("Scanned")])})
    documents, skipped, _ = read_files("mixed.pdf")
    assert "Typed" in documents[0].text and skipped[0].reason.startswith("p2: scanned")
    with pytest.raises(Error, match="needs tesseract"):
        read_files("scan.pdf")
