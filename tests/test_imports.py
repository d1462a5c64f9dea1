import ast
from pathlib import Path

import pytest

import rlm_workbench as rlm

PACKAGE = Path(rlm.__file__).parent
BASE = ["context", "models", "sandbox", "contracts"]
ORDER = [*BASE, "engine", "views", "api", "evaluation", "notebook", "labs"]


def imported_by(package):
    files = [file for file in (PACKAGE / package).rglob("*.py") if "samples" not in file.parts]
    for node in (node for file in files for node in ast.walk(ast.parse(file.read_bytes()))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from ((prefix + alias.name).split(".") for alias in node.names)


@pytest.mark.parametrize("package", ORDER)
def test_imports_run_one_way(package):
    allowed = {package} if package in BASE else set(ORDER[: ORDER.index(package) + 1])
    names = list(imported_by(package))
    assert {name[1] for name in names if name[0] == "rlm_workbench" and name[1:]} & set(ORDER) <= allowed
    assert package in ORDER[-2:] or not {name[0] for name in names} & {"IPython", "ipywidgets", "anywidget"}


@pytest.mark.parametrize("name", rlm.__all__)
def test_each_public_name_is_there(name):
    assert getattr(rlm, name) is not None
