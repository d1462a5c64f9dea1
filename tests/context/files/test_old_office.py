import struct

import pytest

from tests.support.charts import chart, saved
from tests.support.files import load
from tests.support.packing import _compound_file

FONTS = r"{\fonttbl{\f0\froman Times;}{\f1\fcharset2 Symbol;}}"


def rtf(body):
    return load("a.rtf", rf"{{\rtf1\ansi\deff0{FONTS}\pard {body}\par}}")


def form_field(code, settings, result=""):
    return rf"{{\field{{\*\fldinst {code} {{\*\formfield{{{settings}}}}}}}{{\fldrslt {result}}}}}"


def doc(*runs):
    """A Word 97 file of one paragraph. A run is its text and the bytes of its properties."""
    text = "".join(words for words, _ in runs).encode("ascii") + b"\r"
    start, edges = 1024, [1024]
    page = bytearray(512)
    for index, (words, properties) in enumerate(runs):
        edges.append(edges[-1] + len(words))
        at = 256 + 16 * index
        page[4 * (len(runs) + 1) + index] = at // 2
        page[at : at + 1 + len(properties)] = bytes([len(properties)]) + properties
    struct.pack_into(f"<{len(edges)}I", page, 0, *edges)
    page[-1] = len(runs)
    index = struct.pack("<3I", start, edges[-1], 3)
    pieces = struct.pack("<BI2IHIH", 2, 16, 0, len(text), 0, start * 2 | 1 << 30, 0)
    header = bytearray(start)
    struct.pack_into("<HH", header, 0, 0xA5EC, 0xC1)
    struct.pack_into("<I", header, 0x4C, len(text))
    struct.pack_into("<II", header, 0xFA, 0, len(index))
    struct.pack_into("<II", header, 0x1A2, len(index), len(pieces))
    streams = {"WordDocument": bytes(header + text.ljust(512, b"\0") + page), "0Table": index + pieces}
    return load("a.doc", _compound_file(streams))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (r"10{\super 6} H\sub 2\nosupersub O", "10^{6} H_{2}O"),
        (r"{\deleted thirty }{\deleted\b days}{\revised ninety}", "[struck: thirty days][inserted: ninety]"),
        (r"{\strike old{\super 2}} {\striked1 older} new", "[struck: old^{2}] [struck: older] new"),
        (r"\v caf\'e9 \u8364? it\rquote s\plain  open", "[hidden: café € it’s] open"),
        (r"5 {\f1 m}g {\f1\'b3} 9", "5 μg ≥ 9"),
        (r'5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol"}{\fldrslt\f1}}g', "5 μg"),
        (r"Ten{\*\atnauthor Bo}\chatn{\*\annotation Too dear}.", "Ten[comment by Bo: Too dear]."),
        (form_field("FORMCHECKBOX", r"\fftype1\ffres1") + "No", "[x] No"),
        (form_field("FORMCHECKBOX", r"\fftype1\ffres25\ffdefres0") + "Yes", "[ ] Yes"),
        (form_field("FORMDROPDOWN", r"\fftype2\ffres1{\*\ffl Oak}{\*\ffl Ash}"), "[field: Ash]"),
        (form_field("FORMTEXT", r"\fftype0", "Ann"), "[field: Ann]"),
        (r"{\*\unknown\super\bin3 }}}}plain \{text\}", "plain {text}"),
    ],
)
def test_rtf_keeps_the_meaning_of_its_looks(body, expected):
    assert rtf(body).text == expected + "\n"


def test_rtf_gives_its_headers_and_footers_without_page_numbers():
    margins = r"{\header Draft\par}{\footer KL-204 Page {\field{\*\fldinst PAGE}{\fldrslt 3}}\par}"
    assert rtf(margins + "Body").text == "Header: Draft\n\nBody\n\nFooter: KL-204\n"


def test_an_rtf_table_keeps_its_columns():
    first = r"\trowd\clvmgf\cellx100\cellx200\intbl Tall\cell red | black\cell\row"
    second = r"\trowd\clvmrg\cellx100\cellx200\intbl\cell 4\cell\row"
    assert rtf(first + second + r"\pard").text == "| Tall | red \\| black |\n| Tall | 4 |\n"


def test_a_picture_in_rtf_is_a_figure():
    document = rtf(rf"{{\pict\pngblip {saved(chart()).hex()}}}")
    assert document.text.startswith("[figure 1") and document.figures[0].picture().size == chart().size


def test_a_tracked_deletion_in_a_doc_is_struck():
    document = doc(("In ", b""), ("thirty", b"\x00\x08\x01"), (" days", b""))
    assert document.text == "In [struck: thirty] days\n" and not document.unread


def test_a_doc_keeps_the_meaning_of_its_looks():
    raised, lowered, hidden, inserted = b"\x48\x2a\x01", b"\x48\x2a\x02", b"\x3c\x08\x01", b"\x01\x08\x01"
    document = doc(
        ("10", b""), ("6", raised), (" CO", b""), ("2", lowered), (" a secret", hidden), (" new", inserted), (" x", b"")
    )
    assert document.text == "10^{6} CO_{2} [hidden: a secret] [inserted: new] x\n" and not document.unread


def test_what_is_lost_from_a_doc_is_named():
    document = doc(("5 ", b""), ("(", b"\x09\x6a\x01\x00\x6d\xf0"), ("g", b""))
    assert "symbols" in document.unread and "docx" in document.unread


def test_a_ppt_marks_its_pictures_and_says_what_may_be_lost():
    def record(kind, content, version=0):
        return struct.pack("<HHI", version, kind, len(content)) + content

    text = record(0x0F9F, struct.pack("<I", 1)) + record(0x0FA8, b"Pick plums")
    picture = record(0xF01E, bytes(17) + saved(chart()), 0x6E00)
    document = load("a.ppt", _compound_file({"PowerPoint Document": record(0x03EE, text, 0xF), "Pictures": picture}))
    assert document.text.startswith("Pick plums\n\n[figure 1") and "save it as pptx" in document.unread
