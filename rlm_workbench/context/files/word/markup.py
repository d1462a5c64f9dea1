"""Names and attributes in a Word file, whichever of its namespaces they are in."""

from collections.abc import Callable
from functools import lru_cache

from rlm_workbench.context.files.package import Element

OFF = ("0", "false", "off")


# These are asked of every element of the body, so their answers are kept.
local_name: Callable[[object], str] = lru_cache(4096)(lambda tag: str(tag).rpartition("}")[2])
_attribute: Callable[[object, str], str] = lru_cache(4096)(lambda tag, name: str(tag).rpartition("}")[0] + "}" + name)


def value(element: Element | None, name: str = "val", default: str = "") -> str:
    """An attribute in the element's own namespace, as all of Word's are."""
    if element is None:
        return default
    return element.get(_attribute(element.tag, name), default)


def setting(element: Element | None, path: str, default: str = "") -> str:
    """The value of the element at a path such as "pPr/numPr/numId"."""
    return value(find(element, path), default=default)


def is_on(element: Element | None, path: str) -> bool:
    found = find(element, path)
    return found is not None and value(found) not in OFF


def find(element: Element | None, path: str) -> Element | None:
    for name in path.split("/"):
        element = children_of(element).get(name)
    return element


def children_of(element: Element | None) -> dict[str, Element]:
    """The children by name. A slice is made faster than an iterator, which matters for so many small elements."""
    return {} if element is None else {local_name(child.tag): child for child in element[:]}


def link(element: Element, name: str) -> str:
    """The id of a relation to another part."""
    return next((found for key, found in element.items() if key.endswith(f"relationships}}{name}")), "")
