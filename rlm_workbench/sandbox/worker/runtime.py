"""What runs beside a cell's code. Monty runs this very file too, so it keeps to Monty's subset of Python."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable

FOREVER = float("inf")
_MOST_DISPLAYS = 500
_MOST_SLICES = 10_000
_MOST_PLACES = 50_000
_SHORTEST_PLACED = 16  # the interpreter may share a shorter str with unrelated code

_deadline = FOREVER
_displays: dict[int, tuple[Any, Any, str]] = {}  # by id: the value, a copy of it as it was, and its text
_flat: list[int] = []
_originals: dict[str, Any] = {}  # no cell ever holds a container that is in here
issued: dict[str, Any] = {}  # what the cells hold under each protected name
_places: dict[int, Any] = {}  # by id: the variable, the key, the issued value and its original
_slices: list[Any] = []


class Held:
    """Stands among the originals for a value with its own way to be copied and compared."""

    def copy(self) -> Any:
        raise NotImplementedError


class Deleted:
    """The value of a name that `del` could not unbind."""

    def __repr__(self) -> str:
        return "<deleted>"


# Stopping


def allow(seconds: float) -> None:
    global _deadline
    _deadline = time.monotonic() + seconds


def check() -> None:
    if time.monotonic() > _deadline:
        raise KeyboardInterrupt


def leave(code: Any = None) -> None:
    raise SystemExit


def refuse_input(prompt: Any = "") -> None:
    raise RuntimeError("input() is not available: nobody is there to type.")


# Tools, and how their results show


def call(relay: Callable[..., Any], name: str, args: Any, kwargs: Any) -> Any:
    """Call the host, with the clock held."""
    check()
    left = _deadline - time.monotonic()
    allow(FOREVER)
    try:
        kind, value, text, left = relay(name, args, kwargs, take_slices())
    finally:
        allow(left)
    check()
    if kind == "error":
        raise RuntimeError(text)
    if text is not None and (isinstance(value, (list, dict)) or (isinstance(value, (str, tuple)) and len(value) > 1)):
        if len(_displays) >= _MOST_DISPLAYS:
            _displays.pop(next(iter(_displays)))
        _displays[id(value)] = (value, value.copy() if isinstance(value, (list, dict)) else value, text)
    return value


def _display(value: Any) -> str | None:
    """The text of a tool's result, unless the cell has since sorted or changed it."""
    entry = _displays.get(id(value))
    return entry[2] if entry is not None and entry[1] == value else None


def _without_address(text: str) -> str:
    """`<function f at 0x7f3a>` differs from run to run, and prompts must repeat."""
    return text.rpartition(" at 0x")[0] + ">" if text[:1] == "<" and " at 0x" in text[-24:] else text


def _shown(value: Any) -> str:
    text = _display(value)
    if text is not None:
        return text
    return value if type(value) is str else _without_address(str(value))


def show(*values: Any, **options: Any) -> None:
    """The cells' `print`."""
    print(*[_shown(value) for value in values], **options)


def mention(value: Any) -> bool:
    """A bare expression shows a tool's result, and nothing else."""
    if type(value) is tuple and _display(value) is None and any(_display(part) is not None for part in value):
        show(*value, sep="\n")
    elif id(value) in _displays and _display(value) is not None:
        show(value)
    else:
        return False
    return True


def echo(value: Any) -> None:
    """A bare last expression shows any value."""
    if value is not None and not mention(value):
        print(_without_address(repr(value)))


# The given variables and tools


def protect(variables: dict[str, Any], tools: dict[str, Any], flat: Any = ()) -> None:
    """`flat` names the lists of dicts that hold no further containers, which are copied without looking."""
    _flat.extend(id(variables[name]) for name in flat)
    _originals.update(variables)
    issued.update(tools)
    _issue(list(variables))


def review(namespace: dict[str, Any], deep: bool) -> list[str]:
    """The protected names that must be bound to `issued` again."""
    mutated = [name for name in _originals if deep and not _unchanged(name)]
    if mutated:
        _issue(mutated)
    return [name for name in issued if name not in namespace or namespace[name] is not issued[name]]


def _unchanged(name: str) -> bool:
    try:
        return _originals[name] is issued[name] or bool(_originals[name] == issued[name])
    except Exception:  # the cell has put something there that cannot be compared
        return False


def _issue(names: list[str]) -> None:
    copies: dict[int, Any] = {}
    for name in names:
        issued[name] = _copy(_originals[name], copies)
    _places.clear()
    for name in _originals:
        found = _find_places(name)
        for identity in found:
            _places.setdefault(identity, found[identity])


_COPIED = (list, dict, set, tuple, Held)


def _copy(value: Any, copies: dict[int, Any]) -> Any:
    """New containers around the same strings and numbers, which makes comparing the two quick."""
    if type(value) is tuple:
        return tuple(_copy(item, copies) for item in value)
    if not isinstance(value, (list, dict, set, Held)):
        return value
    if id(value) not in copies and id(value) in _flat and isinstance(value, list):
        copies[id(value)] = [row.copy() for row in value]
    if id(value) not in copies:
        twin: Any = value.copy()
        copies[id(value)] = twin
        if isinstance(value, (list, dict)):
            for key in _keys(value):
                if isinstance(value[key], _COPIED):
                    twin[key] = _copy(value[key], copies)
    return copies[id(value)]


def _keys(container: Any) -> Any:
    return container if isinstance(container, dict) else range(len(container))


def describe(namespace: dict[str, Any]) -> dict[str, str]:
    """The cells' own variables, each with its type and size."""
    described = {}
    for name, value in namespace.items():
        kind = type(value).__name__
        if name in issued or name.startswith(("__", "_rlm")) or kind in ("module", "Deleted"):
            continue
        if value is show or value is leave or value is refuse_input:
            continue
        if isinstance(value, str):
            kind = f"str, {_count(len(value), 'character')}"
        elif isinstance(value, (list, dict, set, tuple)):
            kind = f"{kind}, {_count(len(value), 'item')}"
        elif kind in ("DataFrame", "Series") and hasattr(value, "shape"):
            kind = f"{kind}, {_count(value.shape[0], 'row')}"
        described[name] = kind
    return described


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


# Slices of the given variables


def _find_places(name: str) -> dict[int, Any]:
    """Where the strings and containers of a variable are, the outermost first."""
    found: dict[int, Any] = {}
    waiting: list[Any] = [(name, [], issued[name], _originals[name])]
    for place in waiting:
        _, key, value, original = place
        if isinstance(value, (list, dict)) or (type(value) is str and (not key or len(value) >= _SHORTEST_PLACED)):
            found[id(value)] = None if id(value) in found else place  # one object in two places is in neither
        if isinstance(value, (list, dict)) and len(key) < 3:
            for part in _keys(value):
                if len(waiting) >= _MOST_PLACES:
                    break
                if type(part) in (str, int):
                    waiting.append((name, [*key, part], value[part], original[part]))
    return found


def cut(value: Any, start: Any, stop: Any) -> Any:
    """`value[start:stop]`."""
    piece = value[start:stop]
    place = _places.get(id(value))
    if place is not None and (type(value) is str or piece == place[3][start:stop]):
        _record(place[0], place[1], len(value), start, stop)
    return piece


def cut_item(holder: Any, key: Any, start: Any, stop: Any) -> Any:
    """`holder[key][start:stop]`, where the key tells apart documents with the same text."""
    value = holder[key]
    place = _places.get(id(holder))
    if place is not None and type(value) is str and type(key) in (str, int):
        if isinstance(holder, list) and key < 0:
            key += len(holder)
        original = place[3]
        known = key in original if isinstance(holder, dict) else key < len(original)
        if known and original[key] is value:
            piece = value[start:stop]
            _record(place[0], [*place[1], key], len(value), start, stop)
            return piece
    return cut(value, start, stop)


def _record(name: str, key: list[Any], length: int, start: Any, stop: Any) -> None:
    first, last, _ = slice(start, stop).indices(length)
    if first < last and len(_slices) < _MOST_SLICES:
        _slices.append([name, key, first, last])


def take_slices() -> list[Any]:
    taken = _slices.copy()
    _slices.clear()
    return taken
