"""What a cell's code shows about how it works and how it came by its answer."""

import ast
from collections.abc import Collection

from rlm_workbench.contracts import ACTIONS
from rlm_workbench.engine.reply import syntax_tree

BESIDE_THE_ANSWER = ("citations", "confidence", "open_questions", "gaps")  # in a call of SUBMIT


def answer_is_typed_out(code: str) -> bool:
    """Whether the cell hands SUBMIT a literal, directly or through a name that it sets once."""
    nodes = list(ast.walk(syntax_tree(code) or ast.Module([], [])))
    uses = [node.id for node in nodes if isinstance(node, ast.Name)]
    literals = {
        target.id
        for node in nodes
        if isinstance(node, ast.Assign) and _is_literal(node.value)
        for target in node.targets
        if isinstance(target, ast.Name) and uses.count(target.id) == 2
    }
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == "SUBMIT":
            parts = node.args[:1] + [word.value for word in node.keywords if word.arg not in BESIDE_THE_ANSWER]
            if all(_is_literal(part) or (isinstance(part, ast.Name) and part.id in literals) for part in parts):
                return True
    return False


def _is_literal(node: ast.expr) -> bool:
    return not any(isinstance(inner, ast.Name) for inner in ast.walk(node))


def asks_in_a_loop(code: str) -> bool:
    """Whether the body of a loop, a comprehension or a function in the cell makes a sub-call."""
    bodies: list[ast.AST] = []
    for node in ast.walk(syntax_tree(code) or ast.Module([], [])):
        if isinstance(node, ast.For | ast.While | ast.FunctionDef):
            bodies += node.body
        elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp):
            bodies.append(node.elt)
        elif isinstance(node, ast.DictComp):
            bodies += filter(None, [node.key, node.value])  # {**each for ...} has no value
    names = (node.id for body in bodies for node in ast.walk(body) if isinstance(node, ast.Name))
    return any(name in (*ACTIONS["sub_call"], "look") for name in names)


def ranges_over(code: str, variables: Collection[str], tables: Collection[str]) -> bool:
    """Whether the code computes over one of the variables whole, rather than taking its length or a part."""
    tree = syntax_tree(code)
    for parent in ast.walk(tree) if tree else ():
        for node in ast.iter_child_nodes(parent):
            if not (isinstance(node, ast.Name) and node.id in variables and isinstance(node.ctx, ast.Load)):
                continue
            match parent:
                case ast.Subscript() if node.id not in tables or isinstance(parent.slice, ast.Slice):
                    continue
                case ast.Call(func=ast.Name(id="len" | "type" | "print" | "list" | "sorted")):
                    continue
                case ast.Attribute(attr="keys" | "head" | "tail" | "shape" | "columns" | "dtypes" | "iloc" | "get"):
                    continue
            return True
    return False
