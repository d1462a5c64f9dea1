import unicodedata

import pandas as pd
import pytest

from rlm_workbench.context import Context
from rlm_workbench.context.tools import loose
from tests.support.marked import with_marks
from tests.support.paged import paged
from tests.support.texts import prose


def apart(text):
    return unicodedata.normalize("NFD", text)


def places(context, pattern, **options):
    return [hit["ref"].rpartition(":")[2] for hit in context.grep(pattern, **options)]


SPELLINGS = [
    ("25\xa0kg", "25 kg"),
    ("25\u202fkg", "25 kg"),
    ("miller’s share", "miller's share"),
    ("“blue”", '"blue"'),
    ("main\xadte\xadnance", "maintenance"),
    ("zero\u200bwidth", "zerowidth"),
    ("oﬃcial ﬁle", "official file"),
    ("non‑stop 1990–1995", "non-stop 1990-1995"),
    (apart("crème brûlée"), "crème brûlée"),
    (apart("보증금"), "보증금"),
    ("فَاتُورَة", "فاتورة"),
    ("שָׁלוֹם", "שלום"),
]


@pytest.mark.parametrize("name", ["a.txt", "a.log", "a.csv", "a.py"])
@pytest.mark.parametrize(("odd", "plain"), SPELLINGS)
def test_grep_sees_through_spelling_on_either_side_and_gives_the_text_as_it_is(odd, plain, name):
    context = Context({name: f"{odd} one\nnothing\n{plain} two\n{odd} and {plain}\n"})
    for pattern in (plain, odd, f"(?:{plain})+", f"^{odd}", f"unheard|{plain}"):
        assert places(context, pattern) == ["L1", "L3", "L4"], pattern
    assert context.grep(plain)[0]["text"] == f"{odd} one"


def test_a_search_for_an_odd_character_itself_finds_only_that():
    context = Context("a b's\nc\xa0d’s\n")
    assert [places(context, pattern) for pattern in ("\xa0", r"\xa0", "’", "[’\xa0]")] == [["L2"]] * 4


def test_accents_and_case_still_count():
    context = Context(apart("Un pêcheur\xa0Brun\n"))
    assert not context.grep("pecheur") and not context.grep("Pêcheur Brun") and context.grep("pêcheur Brun")


WRAPPED = "The keeper must give written\r\n   notice of termi-\nnation, for a non-\nexclusive  use.\n"


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("written notice", "L1-L2"),
        (r"written\snotice", "L1-L2"),
        ("written[ -]notice", "L1-L2"),
        (r"give \w+ (notice|word)", "L1-L2"),
        ("must.{0,30}notice", "L1-L2"),
        ("written notice.*of", "L1-L2"),
        ("termination", "L2-L3"),
        (r"\btermination\b", "L2-L3"),
        ("written notice of termination", "L1-L3"),
        ("non-exclusive use", "L3-L4"),
        (r"(\w+ )?notice", "L2"),
    ],
)
def test_grep_sees_over_a_wrapped_line(pattern, lines):
    assert places(Context(WRAPPED), pattern) == [lines]


def test_a_phrase_may_wrap_over_a_page_or_a_reply_or_a_margin_number():
    assert places(paged(["give written\n", "notice now\n"]), "written notice") == ["p1-p2"]
    assert Context("> give written\n> notice now\n").grep("written notice")
    assert Context(" 1   give written\n 2   notice now\n").grep("written notice")


@pytest.mark.parametrize("name", ["a.rst", "a.txt"])
def test_tildes_under_a_heading_open_no_block_of_code(name):
    assert Context({name: "Terms\n~~~~~\n\nGive written\nnotice now.\n"}).grep("written notice")


def test_an_unbounded_repeat_keeps_to_its_line():
    assert not Context(WRAPPED).grep("keeper.*notice")


@pytest.mark.parametrize(
    "value",
    [
        {"a.log": "it was written\nnotice sent\n"},
        {"a.py": "# it was written\nnotice = 1\n"},
        {"a.csv": "it was written\nnotice sent\n"},
        {"a.md": "```\nit was written\nnotice sent\n```\n"},
        {"a.md": "# Was written\nnotice sent\n"},
        "".join(f"2024-03-01 10:00:0{n} INFO written\nnotice sent\n" for n in range(4)),
        "id,state\n7,written\nnotice,8\n",
        "a\twritten\nnotice\tb\n",
        "x = written\nnotice = y\n",
        "It was written\n\nnotice sent.\n",
        ["it was written", "notice sent"],
        pd.DataFrame({"a": ["it was written", "notice sent"]}),
    ],
)
def test_no_new_match_runs_over_the_lines_of_logs_code_or_tables(value):
    assert not Context(value).grep("written notice") and not Context(value).grep("written.{0,9}notice")


def test_a_greedy_pattern_finds_each_folded_line_of_a_log():
    assert places(Context({"a.log": "it’s one\nit’s two\n"}), "it's[^.]*") == ["L1", "L2"]


def test_folded_matches_are_found_once_across_slabs_and_only_within_where():
    context = Context("x\n" * (loose._SLAB // 2 - 2) + "25\xa0kg\n" * 3)
    first = loose._SLAB // 2 - 1
    assert places(context, "25 kg") == [f"L{first + n}" for n in range(3)]
    assert places(context, "25 kg", where=f"L{first + 1}") == [f"L{first + 1}"]


def test_each_folded_match_in_a_very_long_line_is_one_hit():
    assert len(Context(("filler’s " * 900 + "25\xa0kg " + "filler " * 900 + "25 kg ") * 2).grep("25 kg")) == 4


def test_grep_finds_what_stands_across_marks_and_what_is_inside_them():
    context = with_marks("Pay within [struck: Ann’s] [inserted: ten] days for CO_{2} by the m^{2}.\n")
    assert all(len(context.grep(pattern)) == 1 for pattern in ("within ten days", "Ann's", "CO2", "m²", "struck"))


@pytest.mark.parametrize(
    ("written", "query"),
    [
        *SPELLINGS[4:7],
        *SPELLINGS[8:],
        ("crème", apart("crème")),
        ("termi-\nnation", "termination"),
        ("CO_{2}", "CO2"),
        ("보증금은", "보증금"),
        ("임대보증금을", "보증금이"),
        ("집은", "집"),
        ("وبالفاتورة", "فاتورة"),
        ("فاتورته", "الفاتورة"),
        ("للإيجار", "ايجار"),
        ("ובחשבונית", "חשבונית"),
        ("הספרים", "ספר"),
        ("המס", "מס"),
    ],
)
def test_search_sees_through_spelling_and_affixes_and_shows_the_place(written, query):
    others = "시장은 보리를 팝니다 يفتح السوق في الصباح השוק נפתח בבוקר"
    found = Context({"a": others, "b": f"{'Filler. ' * 100}{written} {'Filler. ' * 100}", "c": prose(1, 3)}).search(
        query
    )
    assert [chunk["document"] for chunk in found] == ["b"] and written in found.view


@pytest.mark.parametrize(("stored", "typed"), [(apart, str), (str, apart)])
def test_a_name_is_found_however_its_accents_are_composed(stored, typed):
    context = Context({stored("Été/reçu.txt"): "paid\n", "other.txt": "paid\n"})
    assert context.read(typed("Été/reçu.txt:L1")) == "paid\n"
    for where in ("reçu.txt", "Été", "*/reç*.txt"):
        assert [hit["document"] for hit in context.grep("paid", where=typed(where))] == [stored("Été/reçu.txt")]


def test_a_name_is_never_shortened_between_a_letter_and_its_accent():
    context = Context({apart("é" * 60): "paid\n", "other": "x"})
    assert context.read(context.corpus.names.short(0)) == "paid\n"


def test_a_section_is_found_however_its_accents_are_composed():
    assert with_marks("# Hiver\n\nCold.\n\n# Été\n\nWarm.\n").read(apart("§été")) == "# Été\n\nWarm.\n"
