import pytest

from rlm_workbench.context.files.symbols import symbol_text


@pytest.mark.parametrize(
    ("text", "font", "shown"),
    [
        ("5 m³", "Symbol", "5 μ≥"),
        ("\uf06d\uf0b3", "'symbol'", "μ≥"),
        ("¨þü", "Wingdings", "☐☑✓"),
        ("R\uf021", "Wingdings 2", "☑\ufffd"),
        ("5 m³", "Segoe UI Symbol", "5 m³"),
    ],
)
def test_text_is_what_its_font_shows(text, font, shown):
    assert symbol_text(text, font) == shown
