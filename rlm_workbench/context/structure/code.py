"""Functions, classes and types in the languages that tree-sitter parses for us."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module

lazy from tree_sitter import Language, Node, Parser

from rlm_workbench.context.document import Section
from rlm_workbench.context.structure.headings import short

GRAMMARS = {
    **{kind: (kind, "language") for kind in ("c", "cpp", "go", "java", "javascript", "rust")},
    "typescript": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
}
_LARGEST_PARSED = 2_000_000  # beyond this, or with lines as long as the next, code is generated or minified
_LONGEST_MEAN_LINE = 500
_DEEPEST = 40

_FUNCTIONS = {
    "arrow_function",
    "constructor_declaration",
    "function_declaration",
    "function_definition",
    "function_expression",
    "function_item",
    "generator_function",
    "generator_function_declaration",
    "macro_definition",
    "method_declaration",
    "method_definition",
}
_TYPES = {
    node_type: keyword
    for keyword, node_types in {
        "class": "abstract_class_declaration class class_declaration class_specifier",
        "enum": "enum_declaration enum_item enum_specifier",
        "impl": "impl_item",
        "interface": "annotation_type_declaration interface_declaration",
        "mod": "mod_item",
        "namespace": "internal_module module namespace_definition",
        "record": "record_declaration",
        "struct": "struct_item struct_specifier",
        "trait": "trait_item",
        "type": "type_alias_declaration type_spec",
        "union": "union_item union_specifier",
    }.items()
    for node_type in node_types.split()
}
# Nodes that are no definition, but may hold one.
_HOLDERS = {
    "ERROR",
    "ambient_declaration",
    "arguments",
    "assignment_expression",
    "call_expression",
    "declaration",
    "declaration_list",
    "enum_body_declarations",
    "export_statement",
    "expression_statement",
    "field_declaration",
    "field_definition",
    "lexical_declaration",
    "linkage_specification",
    "object",
    "pair",
    "parenthesized_expression",
    "preproc_elif",
    "preproc_else",
    "preproc_if",
    "preproc_ifdef",
    "public_field_definition",
    "template_declaration",
    "type_declaration",
    "type_definition",
    "variable_declaration",
    "variable_declarator",
}
_PREAMBLES = {"attribute_item", "block_comment", "comment", "decorator", "line_comment"}
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_LINE_REST = re.compile(r"[ \t\r;,)]*(?://.*)?(?:\n(?:[ \t\r]*\n)*|\Z)")


def code_sections(text: str, kind: str) -> list[Section]:
    """Each definition, with the comments and attributes just above it."""
    if len(text) > min(_LARGEST_PARSED, _LONGEST_MEAN_LINE * (text.count("\n") + 1)):
        return []
    if kind in ("c", "cpp") and text.count("{") == text.count('extern "C" {'):  # only declarations and macros
        return []
    one_byte_a_character = (text if text.isascii() else _NON_ASCII.sub("x", text)).encode("ascii")
    tree = Parser(_language(kind)).parse(one_byte_a_character)
    return list(_definitions(text, tree.root_node, 1, 0))


@cache
def _language(kind: str) -> Language:
    package, function = GRAMMARS[kind]
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


def _definitions(text: str, parent: Node, level: int, depth: int) -> Iterator[Section]:
    if depth > _DEEPEST:
        return
    for node in parent.named_children:
        node_type = node.type
        if node_type in _HOLDERS:
            yield from _definitions(text, node, level, depth + 1)
        elif node_type in _FUNCTIONS or node_type in _TYPES:
            body = node.child_by_field_name("body")
            if body is None and node_type.endswith("_specifier"):
                continue  # `struct point p;` uses a type and defines none
            title = _title(text, node)
            if title:
                yield Section(*_span(text, node), level, short(title))
            # A function without a name wraps a module, or a suite of tests.
            if body and (node_type in _TYPES or not title or node.parent.type == "arguments"):  # type: ignore[union-attr]
                yield from _definitions(text, body, level + bool(title), depth + 1)


def _title(text: str, node: Node) -> str:
    def source(part: Node | None) -> str:
        return text[part.start_byte : part.end_byte] if part else ""

    parent = node.parent or node
    if node.type == "impl_item":
        return source(node).partition("{")[0]
    name = source(node.child_by_field_name("name"))
    if not name and (declarator := node.child_by_field_name("declarator")):
        name = source(declarator).partition("(")[0].strip("*& \n")
    if not name and parent.type == "arguments":  # describe("the cart", () => ...), app.get("/cart", ...)
        label = parent.named_children[0]
        if label.type == "string" and parent.parent:
            return f"{source(parent.parent.child_by_field_name('function'))}({source(label)})"
    for field in ("name", "left", "key", "property", "declarator"):  # named by what it is assigned to
        name = name or source(parent.child_by_field_name(field))
    if receiver := node.child_by_field_name("receiver"):
        name = f"{source(receiver)} {name}"
    if not name and parent.type == "export_statement":
        name = "default"
    return name and (f"{_TYPES[node.type]} {name}" if node.type in _TYPES else f"{name}()")


def _span(text: str, node: Node) -> tuple[int, int]:
    """A definition's whole lines, with what wraps it (`export const f = ...`) and what introduces it."""
    while (parent := node.parent) and parent.type in _HOLDERS and _wraps(parent, node):
        node = parent
    start, end = node.start_byte, node.end_byte
    above = node.prev_named_sibling
    while above and above.type in _PREAMBLES and text.count("\n", above.end_byte - 1, start) <= 1:
        if _line_start(text, above.start_byte) is None:
            break
        start, above = above.start_byte, above.prev_named_sibling
    line_start, line_rest = _line_start(text, start), _LINE_REST.match(text, end)
    return start if line_start is None else line_start, line_rest.end() if line_rest else end


def _wraps(parent: Node, node: Node) -> bool:
    if parent.type in ("ERROR", "object", "declaration_list", "enum_body_declarations") or "preproc" in parent.type:
        return False
    others = (child for child in parent.named_children if child != node)
    return not any(c.type in _FUNCTIONS or c.type in _TYPES or c.type in _HOLDERS for c in others)


def _line_start(text: str, offset: int) -> int | None:
    """The start of the line, if only indentation comes before the offset."""
    start = text.rfind("\n", 0, offset) + 1
    return None if text[start:offset].strip() else start
