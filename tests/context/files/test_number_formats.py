import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlm_workbench.context.files.number_formats import show_number, show_text

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (417, "00000", "00417"),
        (417, "@", "417"),
        (120, '"£"#,##0.00', "£120.00"),
        (-1200, '"£"#,##0.00', "-£1,200.00"),
        (340, "[$€-2]\\ #,##0.00", "€ 340.00"),
        (340, "#,##0.00\\ [$CHF-807]", "340.00 CHF"),
        (0.155, "0%", "16%"),
        (1.005, "0.00", "1.01"),
        (-0.001, "0.00", "0.00"),
        (0.5, "#.##", ".5"),
        (123456789012345, "#,##0.00", "123,456,789,012,345.00"),
        (-1234.5, "#,##0_);(#,##0)", "(1,235)"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$-"),
        (-5, "0.00;[Red]0.00", "-5.00"),
        (-5, "0.00;[Red]-0.00", "-5.00"),
        (1234567, '0.0,,"M"', "1.2M"),
        (1234567, "#,##0,", "1,235"),
        (1500, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "1.5K"),
        (-15, '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0', "-15"),
        (2025550143, "[<=9999999]###-####;(###) ###-####", "(202) 555-0143"),
        (12345678, "000-00-0000", "012-34-5678"),
        (12, 'General" kg"', "12 kg"),
        (12, "0.00 USD", "12.00 USD"),
        (1, '"Yes";;"No"', "Yes"),
        (7, ";;;", ""),
        (99960, "0.00E+00", "1.00E+05"),
        (0.00012, "##0.0E+0", "120.0E-6"),
        (1.75, "# ?/?", "1 3/4"),
        (0.5, "# ?/8", "4/8"),
        (2, "# ??/??", "2"),
    ],
)
def test_a_number_is_shown_as_its_format_says(value, code, shown):
    assert show_number(value, code) == shown


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (45365, "m/d/yyyy", "2024-03-14"),
        (45365, "dd/mm/yy;@", "2024-03-14"),
        (45365, "d-mmm", "2024-03-14"),
        (45365, "mmm-yy", "2024-03"),
        (45365, "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", "2024-03-14"),
        (45365, "[$-40C]d mmmm yyyy", "2024-03-14"),
        (45365, '[$-411]ggge"年"m"月"d"日"', "2024-03-14"),
        (45365, "dddd, d mmmm yyyy", "Thursday, 14 March 2024"),
        (45365, 'yyyy"年"m"月"d"日"', "2024年3月14日"),
        (45365, "mmm", "Mar"),
        (45365.75, "m/d/yy h:mm AM/PM", "2024-03-14 6:00 PM"),
        (0.3958333333, "hh:mm", "09:30"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (-0.0625, "[h]:mm", "-1:30"),
        (83.46 / 86400, "mm:ss.0", "01:23.5"),
        (1, "yyyy-mm-dd", "1900-01-01"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
    ],
)
def test_a_date_is_shown_as_its_format_says_unless_that_could_be_misread(value, code, shown):
    assert show_number(value, code) == shown


def test_dates_can_count_from_1904():
    assert show_number(43903, "yyyy-mm-dd", date1904=True) == "2024-03-14"


def test_a_format_can_add_to_a_text_or_hide_it():
    assert [show_text("oak", code) for code in ("0.00", ACCOUNTING, '"Lot "@', ";;;")] == ["oak", "oak", "Lot oak", ""]


@given(st.floats(), st.text('0#?.,%/E+-;@"\\_*[]$<=1 ymdhsega{', max_size=12), st.booleans())
def test_any_code_shows_any_number(value, code, date1904):
    assert isinstance(show_number(value, code, date1904), str)
