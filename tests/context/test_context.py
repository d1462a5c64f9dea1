import dataclasses
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.context import Context, Layout, compare_chunkings, find_refs, load, rank_chunks
from rlm_workbench.errors import Error
from tests.support.paged import paged
from tests.support.texts import prose

LONG = "ACME,INC_2019-EX-10.1-Supply Agreement (as amended and restated in full).txt"
FILES = Context(
    {
        "src/auth/store.py": "a = 1\nb = 2\n",
        "src/data.py": "c = 3\n",
        "test/store.py": "d\n",
        "empty": "",
        LONG: "x\ny\n",
    }
)
TEXTS = st.text("ab \n\r\t😀\ud800.#", min_size=1).filter(str.strip)


def test_importing_needs_no_heavy_library():
    code = (
        "import sys, rlm_workbench.context; print({'pandas', 'tantivy', 'pypdfium2', 'tree_sitter'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        *[(empty, "is empty") for empty in ("", " \n", [], {}, {"a": ""}, pd.DataFrame({"a": []}))],
        (Path("a.pdf"), r"rlm.load\('a.pdf'\)"),
        ([Path("a.pdf")], "rlm.load"),
        (b"abc", "rlm.load"),
        (3, "type int"),
        ({"a": object()}, "type object"),
    ],
)
def test_an_empty_or_unsupported_value_is_refused_with_the_cause(value, message):
    with pytest.raises(Error, match=message):
        Context(value)


def test_bad_chunking_options_are_refused_at_once():
    with pytest.raises(Error, match="auto"):
        Context("text", chunking="smart")
    with pytest.raises(Error, match="whole number"):
        Context("text", chunk_chars=0)


def test_later_changes_to_the_users_value_do_not_reach_the_context():
    value = {"rows": [{"a": 1}], "frame": pd.DataFrame({"b": [2]})}
    context = Context(value)
    value["rows"][0]["a"] = value["frame"].loc[0, "b"] = 9
    assert context.text((0, context.size)) == "a: 1\n2\n"
    assert context.variables["context"]["rows"] == [{"a": 1}]


def test_nested_dicts_give_documents_with_distinct_names():
    context = Context({"a": {"b": "one"}, "a/b": "two", 1: "three", "1": "four", "limits": {"daily": 5}})
    assert context.layout.names == ["a/b", "a/b (2)", "1", "1 (2)", "limits"]
    assert context.read("a/b (2)") == "two" and context.read("limits") == "daily: 5\n"


def test_rows_count_from_zero_and_keep_a_meaningful_index():
    assert Context(["a", "b\nc"]).read("context:R1") == "b\nc\n"
    assert Context(pd.Series([1.5, None], index=["x", "y"]), "s").read("s:R0-R1") == "x | 1.5\ny | \n"


def test_one_variable_is_also_there_under_its_name():
    context = Context.of({"memo": "text"})
    assert context.variables == {"context": "text", "memo": "text"} and context.ref((0, 4)) == "memo:L1"
    assert Context.of({"files": FILES}).layout is FILES.layout and list(FILES.variables) == ["context"]


def test_several_variables_are_a_dict_and_their_documents_do_not_collide():
    for folder in ("old", "new"):
        Path(folder).mkdir()
        Path(folder, "a.txt").write_text(folder, encoding="utf-8")
    context = Context.of({"old": load("old"), "new": load("new/a.txt"), "note": "hi"})
    values = {"old": {"a.txt": "old"}, "new": "new", "note": "hi"}
    assert context.variables == {"context": values, **values}
    assert context.layout.names == ["old/a.txt", "new/a.txt", "note"]


def test_the_fingerprint_follows_content_and_not_chunking():
    text = prose(1, 50)
    assert Context(text).fingerprint == Context(text[:9] + text[9:], chunking="fixed").fingerprint
    assert (
        len({Context(value).fingerprint for value in (text, text + ".", {"a": "xy", "b": "z"}, {"a": "x", "b": "yz"})})
        == 4
    )


def test_a_layout_survives_json():
    layout = Layout(**json.loads(json.dumps(dataclasses.asdict(FILES.layout))))
    assert [layout.ref(chunk) for chunk in range(4)] == FILES.chunks.ref.tolist()
    assert layout.document_of(3) == LONG and layout.groups[-1] == [3, LONG]


def test_threads_share_what_is_built_once():
    context = Context(prose(1, 500))
    with ThreadPoolExecutor(8) as pool:
        assert len(set(map(id, pool.map(lambda _: context.layout, range(8))))) == 1


@pytest.mark.parametrize(
    "ref", ["src/auth/store.py:L2", "auth/store.py:2", "./src/auth/store.py#L2", "`SRC/auth:L2-L9`"]
)
def test_a_unique_part_of_a_name_resolves(ref):
    assert FILES.text(FILES.resolve(ref)) == "b = 2\n"


@pytest.mark.parametrize(
    ("ref", "message"),
    [
        ("store.py:L1", "could mean 2 documents"),
        ("src/dta.py:L1", "Did you mean: src/data.py"),
        ("a.py:L1", "No document"),
        ("src/data.py:L9", "within L1"),
        ("*.rs", "No document matches"),
        ([], "empty"),
        (7, "not int"),
    ],
)
def test_a_place_that_is_not_there_gets_a_remedy(ref, message):
    with pytest.raises(Error, match=message):
        FILES.select(ref)


def test_a_start_of_a_name_never_cuts_a_number():
    with pytest.raises(Error):
        Context({"report12": "a", "other": "b"}).resolve("report1")


def test_select_takes_globs_folders_hits_and_lists():
    def texts(where):
        return [FILES.text(span) for span in FILES.select(where)]

    assert texts("src") == texts("src/**/*.py") == ["a = 1\nb = 2\nc = 3\n"]
    assert texts(["test/*", FILES.grep("b =")[0]]) == ["b = 2\n", "d\n"]
    assert FILES.select(None) == [(0, FILES.size)]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.one_of(TEXTS, st.lists(TEXTS, min_size=1), st.dictionaries(st.text("ab:/ *L1"), TEXTS, min_size=1)),
    st.sampled_from(["auto", "lines", "fixed"]),
    st.data(),
)
def test_refs_round_trip_and_read_gives_just_what_they_name(value, chunking, data):
    context = Context(value, chunking=chunking, chunk_chars=7)
    layout, whole = context.layout, context.text((0, context.size))
    assert "".join(context.read(layout.ref(chunk)) for chunk in range(len(layout.chunk_ends))) == whole
    assert not isinstance(value, str) or whole == value
    start = data.draw(st.integers(0, context.size - 1))
    first, last = context.resolve(context.ref((start, start + 1)))
    assert first <= start < last and context.read(context.ref((start, start + 1))) == whole[first:last]


def test_refs_in_prose_are_found_with_spaces_and_commas_in_their_names():
    written = ["src/data.py:L1", f"{LONG}:L1-L2", "auth/store.py:2", "ACME,INC_2019…:L2", "gone.py:L3", "data.py:L40"]
    found = find_refs(FILES, "See ({}), then {}, and `{}`; **{}**. Also {} and {}.".format(*written))
    assert [text for text, _ in found] == written
    assert [span and FILES.text(span) for _, span in found] == ["c = 3\n", "x\ny\n", "b = 2\n", "y\n", None, None]
    assert find_refs(paged(["one\n", "two\n"]), "[terms.pdf:p2]") == [("terms.pdf:p2", (4, 8))]


def test_times_urls_and_labels_are_no_refs():
    prose = "Note: L2 cache at 10:30, ratio:10, src:3, Level:L2, https://x.org/data.py:L1, db.example.com:5432, std::p1"
    assert find_refs(FILES, prose) == []


def test_the_card_shows_sizes_and_skipped_files_as_text():
    Path("a&b.md").write_text("# <script>x</script>\nbody\n# Two\n", encoding="utf-8")
    Path(".env").write_text("KEY=1", encoding="utf-8")
    Path("b.txt").write_text("b\n", encoding="utf-8")
    folder = load(".")
    assert "a&amp;b.md" in folder._repr_html_() and ".env" in folder._repr_html_()
    assert repr(folder).startswith("<Context: 2 documents, 4 lines") and folder.skipped.path.tolist() == [".env"]
    assert folder.documents.lines.tolist() == [3, 1]
    html = load("a&b.md")._repr_html_()
    assert "&lt;script&gt;" in html and "<script" not in html


def test_a_comparison_counts_what_each_chunking_cuts_through():
    text = "".join(f"# Part {n}\n{prose(n, 1)[10:]}" for n in range(40))
    options = {"<auto>": {"chunk_chars": 600}, "fixed": {"chunking": "fixed", "chunk_chars": 600}}
    comparison = compare_chunkings({"a.md": text}, options)
    cuts = comparison.table.filter(like=" cut").sum(axis=1)
    assert cuts["<auto>"] == 0 and cuts["fixed"] > 10
    assert "&lt;auto&gt;" in comparison._repr_html_()


def test_rank_chunks_counts_different_words_and_leaves_out_zeros():
    chunks = ["fee fee fee", "nothing", "Late_FEE!", "late", "a late fee"]
    assert rank_chunks(chunks, "late fee late") == [2, 4, 0]
    assert rank_chunks(chunks, "late fee", top_k=9) == [2, 4, 0, 3]
    assert rank_chunks(chunks, "") == rank_chunks(chunks, "fee", 0) == []
