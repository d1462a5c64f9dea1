import pytest

import rlm_workbench as rlm
from rlm_workbench.decoding import decode
from tests.support.files import load, write

TEXT = "# Le café de Zoë coûte 3 € — “très” cher.\nKEY=abc\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_same_text_comes_from_each_encoding(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT


def test_a_quoted_charset_tag_does_not_overrule_the_bytes():
    text = f'Write <meta charset="koi8-r"> first.\n{TEXT}'
    assert decode(text.encode()) == text


def test_no_bytes_are_no_text():
    assert decode(b"") == ""


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", ["The boiler was drained.\n" * 300, TEXT, "Котёл слили во вторник.\n"])
def test_utf_16_needs_no_mark(text, encoding):
    assert load("a.txt", text.encode(encoding)).text == text


@pytest.mark.parametrize("text", [TEXT, "café\nKEY=abc\n", "名前と住所\nKEY=abc\n", "a \ufffd é\nKEY=abc\n"])
@pytest.mark.parametrize("stray", [b"\x9d", b"\xe9", b"\xe2\x82"])
def test_one_bad_byte_is_shown_and_named_and_the_rest_reads_rightly(text, stray):
    document = load("a.txt", text.encode().replace(b"KEY", b"K" + stray + b"EY"))
    assert document.text == text.replace("KEY", "K\ufffdEY") and "on line 2" in document.unread


def test_a_replacement_character_that_the_file_holds_is_no_bad_byte():
    assert not load("a.txt", "a \ufffd b\n").unread


@pytest.mark.parametrize("before", ["A line.\n" * 100_000, "x" * 2_047, "\x1b[31mA line.\x1b[0m\n" * 30_000])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_letter_that_comes_late_is_right(before, encoding):
    assert decode(f"{before}été à Noël\n".encode(encoding)).endswith("été à Noël\n")


def test_a_named_encoding_settles_it():
    write({"d/a.txt": "£5\n".encode("cp850"), "d/b.html": "<meta charset=utf-8><p>£5".encode("cp850")})
    assert set(rlm.load("d", encoding="cp850").variables["context"].values()) == {"£5\n"}
    assert "not utf-8" in rlm.load("d/a.txt", encoding="utf-8").skipped["reason"][0]


@pytest.mark.parametrize("encoding", ["klingon", "base64", "", 8])
def test_an_unknown_encoding_is_refused(encoding):
    with pytest.raises(rlm.Error, match="no encoding"):
        rlm.load(".", encoding=encoding)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The fee is £1,200 a year.\n", "cp1252"),
        ("Take 5 µg each day.\n", "cp1252"),
        ("id,name\n1,Ann Lee\n2,Muñoz\n3,naïve\n", "cp1252"),
        ("Najemca zobowiązuje się płacić czynsz do końca każdego miesiąca.\n", "iso8859-2"),
        (
            "Najemca zobowiązuje się płacić czynsz do końca każdego miesiąca. Właściciel może wypowiedzieć umowę.\n",
            "cp1250",
        ),
        ("Арендатор обязан внести плату до первого марта.\n", "cp866"),
        ("借主は毎月末日までに賃料を支払うものとする。\n", "cp932"),
    ],
)
def test_a_legacy_encoding_is_inferred(text, encoding):
    assert decode(text.encode(encoding)) == text
