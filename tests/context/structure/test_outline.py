import ast
import inspect
import json
import typing

import pytest

from rlm_workbench.context.document import Document
from rlm_workbench.context.structure import kind_of, sections


def outline(text, name="context"):
    return ["  " * (s.level - 1) + s.title for s in sections(Document(name, text, kind_of(name)))]


def bodies(text, name="context"):
    return {s.title: text[s.start : s.end] for s in sections(Document(name, text, kind_of(name)))}


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        (
            "a.py",
            'class A:\n    def f(self):\n        """\ndef fake():\n"""\n    async def g(\n    ): ...\ndef h(): (',
            ["class A", "  def f", "  def g", "def h"],
        ),
        (
            "a.js",
            "// é😀\nexport function é() {}\nconst g = () => 1;\nclass A { m() {} }\n"
            'module.exports = { k() {}, l: () => 2 };\ndescribe("x", () => { it("y", () => {}) })\n',
            ["é()", "g()", "class A", "  m()", "k()", "l()", 'describe("x")', '  it("y")'],
        ),
        (
            "a.ts",
            "interface I { a: 1 }\ntype T = 1;\nnamespace N { export class C { m(): void {} } }\n",
            ["interface I", "type T", "namespace N", "  class C", "    m()"],
        ),
        ("a.tsx", "export default function () { return <b/> }\nconst B = () => <i/>;\n", ["default()", "B()"]),
        ("a.go", "package a\ntype S struct{}\nfunc (s *S) M() {}\nfunc F() {}\n", ["type S", "(s *S) M()", "F()"]),
        ("a.rs", "struct S;\nimpl T for S { fn m() {} }\nfn f() {}\n", ["struct S", "impl T for S", "  m()", "f()"]),
        ("A.java", "class A {\n A() {}\n void m() {}\n enum E { X }\n}\n", ["class A", "  A()", "  m()", "  enum E"]),
        (
            "a.c",
            "#ifndef A\ntypedef struct { int x; } P;\nstruct q y;\nstatic char *f(int a) { return 0; }\n#endif\n",
            ["struct P", "f()"],
        ),
        (
            "a.cpp",
            "namespace n {\nclass A { void m() {} };\ntemplate <class T> T A::f(T t) { return t; }\n}\n",
            ["namespace n", "  class A", "    m()", "  A::f()"],
        ),
    ],
)
def test_code_is_outlined_by_its_definitions(name, source, expected):
    assert outline(source, name) == expected


def test_a_definition_takes_its_comments_and_decorators_and_nothing_after():
    function = "# why\n@cache(\n    1,\n)\ndef f():\n    pass\n\n"
    assert bodies(f"x = 1\n{function}y = 2\n", "a.py") == {"def f": function}
    function = "/// Why.\n#[test]\nfn f() {}\n\n"
    assert bodies(f"use a; // no\n{function}use b;\n", "a.rs") == {"f()": function}
    function = "/** Why. */\nexport const f = () => {\n};\n"
    assert bodies(f"let a;\n{function}let b;\n", "a.js") == {"f()": function}


def test_python_definitions_agree_with_the_parser_on_real_code():
    source = inspect.getsource(typing)
    document = Document("typing.py", source, "python")
    nodes = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef | ast.ClassDef)]
    assert len(nodes) > 100
    for node, section in zip(sorted(nodes, key=lambda node: node.lineno), sections(document), strict=True):
        start, end = document.resolve(f"L{node.lineno}-L{node.end_lineno}")
        assert section.title.endswith(f" {node.name}") and section.start <= start and end <= section.end
        assert all(line.strip()[:1] in ("", "#") for line in source[end : section.end].splitlines())


@pytest.mark.parametrize("name", ["a.md", "context"])
def test_markdown_headings_skip_code_and_front_matter(name):
    text = "---\ntitle: x\n---\n# Top\n\n- ```sh\n  # no\n  ```\n\n### C# ###\n\nUnder\n-----\n~~~\n# no\n~~~\n"
    assert outline(text, name) == ["Top", "  C#", "  Under"]


def test_restructured_text_ranks_rules_by_first_use():
    text = "=====\nTitle\n=====\n\nOne\n===\n\nSub\n~~~\n\ntext\n\n----\n\nTwo\n===\n"
    assert outline(text, "a.rst") == ["Title", "  One", "    Sub", "  Two"]


def test_numbered_clauses_nest_and_quantities_are_not_clauses():
    text = (
        "1. Fees ........ 2\nARTICLE I\n1.1 Price. It is fixed by\nSection 4.2 of the order, at\n30 Mill Road.\n"
        "1.1.1 Tax. None.\nARTICLE II - TERM\n2.1 Start. Today.\n3.1 Law. Ours.\nEXHIBIT A\n1. Goods\n"
    )
    assert outline(text) == [
        *["ARTICLE I", "  1.1 Price", "    1.1.1 Tax", "ARTICLE II TERM", "  2.1 Start", "3.1 Law"],
        *["EXHIBIT A", "  1. Goods"],
    ]


def test_clauses_are_found_within_one_long_line():
    text = "It is agreed: 1. Fees. Pay as in Exhibit B. 9.4 Applies. 1.1 Late fees. None. 2. Term. A year."
    assert outline(text) == ["1. Fees", "  1.1 Late fees", "2. Term"]


def test_speaker_turns_are_sections_and_signature_fields_are_not():
    assert outline("Ana: Hi.\n[00:12] Dr. Bo Li: Yes,\nwell.\nAna (0:20): So.\n") == ["Ana", "Dr. Bo Li", "Ana"]
    assert outline("By: A\nTitle: B\nBy: C\nTitle: D\n") == []


def test_files_pasted_between_banners_are_sections():
    assert outline("=== a.py ===\nx = 1\n=== b/c.py ===\ny = 2\n") == ["a.py", "b/c.py"]


@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_outlined_by_its_members(indent):
    text = json.dumps({"name": "x]}", "rows": [{"a": "y" * 1500}] * 2}, indent=indent)
    assert outline(text, "a.json") == outline(text) == ["name", "rows", "  [0]", "  [1]"]
    assert outline(text[:-5], "a.json") == []


def test_a_log_is_outlined_by_time_with_each_stack_trace():
    failure = '2024-05-01 10:00:02 ERROR lost\nTraceback (most recent call last):\n  File "a.py"\nKeyError: 10:00:00\n'
    text = f"2024-05-01 10:00:01 INFO up\n{failure}2024-05-01 10:00:03 INFO down\n"
    assert bodies(text) == {"2024-05-01 10:00:01 to 2024-05-01 10:00:03": text, failure.split("\n")[0]: failure}


def test_the_kind_comes_from_the_name():
    names = ["a/b.PY", "app.log.2.gz", "a.log/notes", "data.csv.gz", "Makefile", "py"]
    assert list(map(kind_of, names)) == ["python", "log", "text", "table", "text", "text"]
