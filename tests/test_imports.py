import ast
import graphlib
from pathlib import Path

import pytest

import rlm_workbench as rlm

PACKAGE = Path(rlm.__file__).parent
BASE = ["context", "models", "sandbox", "contracts"]
ORDER = [*BASE, "journal", "jobs", "engine", "views", "api", "evaluation", "notebook", "labs", "cli"]
MODULES = {
    ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): file
    for file in PACKAGE.rglob("*.py")
    if "samples" not in file.parts
}


def imported_by(module):
    """Every module that it imports: at the top, inside a function, or only for its types."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from (name if name in MODULES else node.module for name in names)


def test_each_package_has_its_place_in_the_order():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("package", ORDER)
def test_imports_run_one_way(package):
    allowed = {package} if package in BASE else set(ORDER[: ORDER.index(package) + 1])
    own = [module for module in MODULES if module.split(".")[1:2] == [package]]
    names = [name.split(".") for module in own for name in imported_by(module)]
    assert {name[1] for name in names if name[0] == "rlm_workbench" and name[1:]} & set(ORDER) <= allowed
    assert package in ORDER[-3:] or not {name[0] for name in names} & {"IPython", "ipywidgets", "anywidget"}


def test_no_modules_import_each_other_in_a_circle():
    imports = {module: set(imported_by(module)) & MODULES.keys() for module in MODULES}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(MODULES)


@pytest.mark.parametrize("name", rlm.__all__)
def test_each_public_name_is_there(name):
    assert getattr(rlm, name) is not None
