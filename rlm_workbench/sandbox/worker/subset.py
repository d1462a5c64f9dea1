"""Rewrites a cell into the Python that Monty runs, and says how to write what cannot be rewritten."""

import ast
import builtins
import collections
import keyword
import re
import sys
from collections.abc import Iterator
from typing import Any

from rlm_workbench.sandbox.worker import rewrite

_TYPES_WITH_METHODS = (
    *(str, bytes, list, tuple, dict, set, frozenset, re.Pattern, re.Match),
    *(collections.Counter, collections.defaultdict, collections.deque),
)
_READS_ALL = {"sum", "list", "tuple", "set", "dict", "sorted", "min", "max", "join", "extend", "Counter"}
_BRIDGED_FUNCTIONS = {"any": "some", "all": "every", "next": "first", "callable": "is_callable"}
_BRIDGED_METHODS = {"sub", "subn", "translate"}
_REPLACED = {
    "sys.exit": "_rlm.leave",
    "sys.stdout.write": "_rlm_gaps.write",
    "sys.stderr.write": "_rlm_gaps.write",
    "str.maketrans": "_rlm_gaps.maketrans",
    "collections.OrderedDict": "dict",
    "dataclasses.asdict": "_rlm_gaps.asdict",
}
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef


class Gap(Exception):
    """Code that cannot be rewritten."""

    def __init__(self, line: int, remedy: str) -> None:
        self.line, self.remedy = line, remedy


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


def translate(tree: ast.Module, paid: set[str]) -> tuple[str, dict[int, int]]:
    """The source for Monty, and the cell's line for each of its lines.

    `paid` names the tools and the functions that call them; this cell's are added.
    """
    deferred: list[tuple[str, ast.AST]] = []
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name=name) | ast.Assign([ast.Name(name)], ast.Lambda() | ast.GeneratorExp()):
                deferred.append((name, node))
    while more := {name for name, definition in deferred if _mentions(definition, paid)} - paid:
        paid |= more
    tree = ast.fix_missing_locations(_Bridge(paid).visit(rewrite.instrument(tree, check_loops=True)))
    source = ast.unparse(tree)
    pairs = zip(_statements(ast.parse(source)), _statements(tree), strict=True)
    return source, {new.lineno: old.lineno for new, old in pairs}


def with_remedy(kind: str, message: str) -> str:
    """An error's message, with the way round if the subset is its cause."""
    words = re.findall(r"'([\w.]+)'", message)
    if kind == "ModuleNotFoundError":
        if words and words[0].partition(".")[0] in ("pandas", "numpy"):
            return f"{message}. Here a table is a list of dicts: use comprehensions, Counter and statistics."
        return f"{message}. This sandbox has only a few modules: use re, json, collections or plain Python."
    if "cannot suspend" in message:
        return "a tool cannot be called from inside a built-in function in this sandbox. Use a for loop."
    if "subclassing" in message:
        return f"{message}. Raise ValueError in place of your own exception, and use plain dicts and lists."
    if kind == "AttributeError" and words[:1] == ["list"] and words[-1] in ("head", "columns", "shape", "groupby"):
        return f"{message}. Here a table is a list of dicts: use rows[:5], list(rows[0]), len(rows) and Counter."
    if kind == "PermissionError":
        return f"{message}. Cells have no files, processes or network; the data is in the variables."
    if kind in ("NotImplementedError", "ImportError") or (words and _in_full_python(kind, words)):
        return f"{message}. This sandbox runs a subset of Python: write it with plain functions, loops and lists."
    return message


def _in_full_python(kind: str, words: list[str]) -> bool:
    if kind == "NameError":
        return hasattr(builtins, words[0])
    owners = {owner.__name__: owner for owner in _TYPES_WITH_METHODS}
    owner = owners.get(words[0].rpartition(".")[2]) or sys.modules.get(words[0])
    return kind == "AttributeError" and owner is not None and hasattr(owner, words[-1])


def _statements(tree: ast.AST) -> Iterator[ast.stmt]:
    for child in ast.iter_child_nodes(tree):
        if isinstance(child, ast.stmt):
            yield child
        if not isinstance(child, ast.expr):
            yield from _statements(child)


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, _SCOPES):
            yield from _own_nodes(child)


def _mentions(tree: ast.AST, names: set[str]) -> bool:
    return any(isinstance(node, ast.Name) and node.id in names for node in ast.walk(tree))


def _expression(source: str) -> Any:
    return ast.parse(source, mode="eval").body


def _statement(source: str, place: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.parse(source).body[0], place)


def _gap(name: str, *arguments: ast.expr) -> ast.Call:
    return rewrite.hook(name, *arguments, module="_rlm_gaps")


class _Bridge(ast.NodeTransformer):
    def __init__(self, paid: set[str]) -> None:
        self._paid = paid
        self._read_whole: set[ast.AST] = set()

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        return node  # a pattern cannot hold a call

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        """`d.get` and `str.lower` as values, and `hit.ref` on a dict."""
        if replacement := _replacement(node):
            return replacement
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load) or node.attr == "environ":  # Monty's getattr cannot reach that
            return node
        arguments = [node.value, ast.Constant(node.attr)]
        if kinds := [kind.__name__ for kind in _TYPES_WITH_METHODS if callable(getattr(kind, node.attr, None))]:
            method = f"lambda it, *args, **kwargs: it.{node.attr}(*args, **kwargs)"
            arguments += [ast.Constant(" ".join(kinds)), _expression(method)]
        return _gap("attribute", *arguments)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        function = node.func
        called = getattr(function, "id", getattr(function, "attr", None))
        paid_key = any(option.arg == "key" and _mentions(option, self._paid) for option in node.keywords)
        if called in _READS_ALL and node.args and not isinstance(node.args[0], ast.Starred):
            self._read_whole.add(node.args[0])
            node.args[0] = _gap("drain", node.args[0])
        if node.args and isinstance(function, ast.Attribute) and getattr(function.value, "id", None) == "re":
            flags = [part for argument in [*node.args[1:], *node.keywords] for part in ast.walk(argument)]
            for flag in flags:
                if isinstance(flag, ast.Attribute) and flag.attr in ("X", "VERBOSE"):
                    flag.attr, node.args[0] = "NOFLAG", _gap("compact", node.args[0])
        node.args = [self.visit(argument) for argument in node.args]
        node.keywords = [self.visit(option) for option in node.keywords]
        match function:
            case ast.Name(id=name) if name in _BRIDGED_FUNCTIONS:
                node.func = _gap(_BRIDGED_FUNCTIONS[name]).func
            case ast.Name(id="sorted" | "min" | "max") if paid_key and len(node.args) == 1:
                node.func, node.args = _gap("with_keys").func, [function, *node.args]
            case ast.Name(id="globals"):
                node.func = ast.Name("locals", ast.Load())
            case ast.Attribute(value=ast.Name(id="str")):
                node.func = self.visit(function)
            case ast.Attribute(attr=name) if name in _BRIDGED_METHODS:
                node.func, node.args = _gap(name).func, [self.visit(function.value), *node.args]
            case ast.Attribute():
                node.func = _replacement(function) or self.generic_visit(function)  # type: ignore[assignment]
            case _:
                node.func = self.visit(function)
        return node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        replaced = [alias for alias in node.names if f"{node.module}.{alias.name}" in _REPLACED]
        node.names = [alias for alias in node.names if alias not in replaced]
        bindings = [f"{alias.asname or alias.name} = {_REPLACED[f'{node.module}.{alias.name}']}" for alias in replaced]
        return [*([node] if node.names else []), *(_statement(binding, node) for binding in bindings)]

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        statements: list[ast.stmt] = []
        for target in node.targets:
            match target:
                case ast.Name(id=name):
                    statements.append(_statement(f"{name} = _rlm.Deleted()", node))
                case ast.Tuple(elts=targets) | ast.List(elts=targets):
                    statements += self.visit_Delete(ast.copy_location(ast.Delete(targets), node))
                case ast.Subscript(value=holder, slice=key):
                    if isinstance(key, ast.Slice):
                        bounds = [bound or ast.Constant(None) for bound in (key.lower, key.upper, key.step)]
                        key = ast.Call(ast.Name("slice", ast.Load()), bounds, [])
                    deletion = _gap("delete", self.visit(holder), self.visit(key))
                    statements.append(ast.copy_location(ast.Expr(deletion), node))
                case _:
                    raise Gap(node.lineno, "an attribute cannot be deleted in this sandbox. Set it to None.")
        return statements

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.AST:
        """Monty works out every item at once, which in `any(...)` or `next(...)` would waste paid calls."""
        self.generic_visit(node)
        if node in self._read_whole:
            return node
        if any(isinstance(part, ast.NamedExpr) for part in ast.walk(node)):
            if _mentions(node, self._paid):
                raise Gap(node.lineno, "this sandbox cannot stop early in a generator with `:=`. Use a for loop.")
            return _gap("iterator", node)
        result, lazy = node.elt, "Paced" if _mentions(node, self._paid) else "lazily"
        for depth, loop in enumerate(reversed(node.generators)):
            # For each item, a list of nothing or one result: `lambda item: [result for target in [item] if ...]`.
            step = _expression("lambda _rlm_item: [0 for _ in [_rlm_item]]")
            step.body.elt, step.body.generators[0].target, step.body.generators[0].ifs = result, loop.target, loop.ifs
            result = _gap(lazy, step, loop.iter, ast.Constant(depth > 0))
        return result

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        """A generator function collects its items, and returns an iterator over them."""
        own = list(_own_nodes(node))
        yields = [part for part in own if isinstance(part, ast.Yield | ast.YieldFrom)]
        if yields:
            statements = {part.value for part in own if isinstance(part, ast.Expr)}
            if node.name in self._paid or not statements.issuperset(yields) or any(map(_is_endless, own)):
                raise Gap(yields[0].lineno, "this sandbox cannot pause at `yield`. Use a for loop, or return a list.")
            finish = "_rlm_gaps.iterator(_rlm_items)"
            for part in own:
                if isinstance(part, ast.Return):
                    part.value = _expression(finish)
                elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Yield | ast.YieldFrom):
                    method = "append" if isinstance(part.value, ast.Yield) else "extend"
                    part.value = rewrite.hook(method, part.value.value or ast.Constant(None), module="_rlm_items")
            node.body = [_statement("_rlm_items = []", node), *node.body, _statement(f"return {finish}", node)]
        return self.generic_visit(node)


def _replacement(node: ast.Attribute) -> Any:
    if not any(name.endswith(f".{node.attr}") for name in _REPLACED):
        return None
    replacement = _REPLACED.get(ast.unparse(node))
    return replacement and _expression(replacement)


def _is_endless(node: ast.AST) -> bool:
    always = isinstance(node, ast.While) and isinstance(node.test, ast.Constant)
    return always and not any(isinstance(part, ast.Break | ast.Return) for part in _own_nodes(node))
