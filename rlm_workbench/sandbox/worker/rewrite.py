"""Reads a cell's syntax tree, and adds the calls to the runtime that every back end needs."""

import ast
from typing import Any

RUNTIME = "_rlm"  # the name under which a cell's code finds the runtime

_MUTATORS = {
    *("append", "extend", "insert", "remove", "pop", "popitem", "clear", "sort", "reverse", "update", "setdefault"),
    *("add", "discard", "difference_update", "intersection_update", "symmetric_difference_update", "subtract"),
    *("move_to_end", "shuffle", "fill", "put", "resize", "partition", "copyto", "isetitem", "fill_diagonal"),
    *("heapify", "heappush", "heappop", "heapreplace", "heappushpop", "insort", "insort_left", "insort_right"),
    *("setitem", "delitem", "iadd", "ior", "iconcat", "__setitem__", "__delitem__", "__iadd__", "__init__"),
    *("exec", "eval", "getattr", "setattr", "methodcaller", "inplace", "out"),
}
_RUN_LATER = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.GeneratorExp


def may_mutate(node: ast.AST) -> bool:
    """Whether this node could change a value in place. Without one, a large context need not be compared."""
    if isinstance(node, ast.Subscript | ast.Attribute) and not isinstance(node.ctx, ast.Load):
        return True
    match node:
        case ast.Attribute(attr=word) | ast.Name(id=word) | ast.alias(name=word) | ast.keyword(arg=str(word)):
            return word in _MUTATORS
    return isinstance(node, ast.AugAssign)


def leaves_mutators(nodes: list[ast.AST]) -> bool:
    """Whether a later cell could change a value by calling something that this one defines."""
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, _RUN_LATER) and any(map(may_mutate, ast.walk(node))):
            return True
        named = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load) and node not in called
        if (named or isinstance(node, ast.alias)) and may_mutate(node):
            return True
    return False


def hook(name: str, *arguments: ast.expr, module: str = RUNTIME) -> ast.Call:
    """The expression `module.name(*arguments)`."""
    return ast.Call(ast.Attribute(ast.Name(module, ast.Load()), name, ast.Load()), list(arguments), [])


def instrument(tree: ast.Module, *, check_loops: bool) -> ast.Module:
    """Make the cell show values, report slices and stop when told. `check_loops` serves where no timer can."""
    last = tree.body[-1] if tree.body else None
    return ast.fix_missing_locations(_Instrument(last, check_loops).visit(tree))  # type: ignore[no-any-return]


def _check(place: ast.AST) -> ast.stmt:
    return ast.copy_location(ast.Expr(hook("check")), place)


class _Instrument(ast.NodeTransformer):
    def __init__(self, last: ast.stmt | None, check_loops: bool) -> None:
        self._last = last
        self._check_loops = check_loops

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        self.generic_visit(node)
        if node is self._last:
            node.value = hook("echo", node.value)
        elif not isinstance(node.value, ast.Constant | ast.Yield | ast.YieldFrom):
            node.value = hook("mention", node.value)
        return node

    # A cell is stopped by an exception. Wherever code could swallow that, or go on despite it, it is raised again.

    def visit_Try(self, node: ast.Try | ast.TryStar) -> ast.AST:
        self.generic_visit(node)
        for block in [*(handler.body for handler in node.handlers), node.finalbody]:
            if block:
                block.insert(0, _check(block[0]))
        return node

    def visit_With(self, node: ast.With | ast.AsyncWith) -> list[ast.AST]:
        return [self.generic_visit(node), _check(node)]

    def visit_While(self, node: ast.While | ast.For) -> ast.AST:
        self.generic_visit(node)
        if self._check_loops:
            node.body.insert(0, _check(node))
        return node

    visit_TryStar = visit_Try
    visit_AsyncWith = visit_With
    visit_For = visit_While

    def visit_Subscript(self, node: ast.Subscript) -> Any:
        self.generic_visit(node)
        if not (isinstance(node.ctx, ast.Load) and isinstance(node.slice, ast.Slice) and node.slice.step is None):
            return node
        bounds = [bound or ast.Constant(None) for bound in (node.slice.lower, node.slice.upper)]
        inner = node.value
        if isinstance(inner, ast.Subscript) and not isinstance(inner.slice, ast.Slice | ast.Tuple):
            return ast.copy_location(hook("cut_item", inner.value, inner.slice, *bounds), node)
        return ast.copy_location(hook("cut", inner, *bounds), node)
