import pytest

from rlm_workbench.decoding import decode

TEXT = "# Le café de Zoë coûte 3 € — “très” cher.\nKEY=abc\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_same_text_comes_from_each_encoding(encoding):
    assert decode(TEXT.encode(encoding)) == TEXT


def test_a_quoted_charset_tag_does_not_overrule_the_bytes():
    text = f'Write <meta charset="koi8-r"> first.\n{TEXT}'
    assert decode(text.encode()) == text


def test_no_bytes_are_no_text():
    assert decode(b"") == ""
