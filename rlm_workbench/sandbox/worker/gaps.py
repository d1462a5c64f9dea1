"""The common parts of Python that Monty lacks. This file runs inside Monty, and keeps to its subset."""

from __future__ import annotations

import bisect
import dataclasses
import itertools
import re
from typing import TYPE_CHECKING, Any

import _rlm_text  # type: ignore[import-not-found]

from rlm_workbench.sandbox.worker import runtime

if TYPE_CHECKING:
    from collections.abc import Callable

_SIMPLE = {"NoneType", "bool", "int", "float", "complex", "str", "bytes", "Decimal"}
_TIMES = {"date", "datetime", "time", "timedelta"}
_COLLECTIONS = {"list", "deque", "range", "dict_keys", "dict_values", "dict_items"}
_DEFERRED = {"Paced", "map", "filter"}
_CALLABLES = {"function", "builtin_function_or_method", "method", "type", "partial"}

# Leaving the sandbox


def tool(name: str, relay: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: runtime.call(relay, name, _plain(list(args), True), _plain(kwargs, True))


def look_up(namespace: dict[str, Any], name: str) -> list[Any]:
    if name not in namespace or isinstance(namespace[name], runtime.Deleted):
        return []
    return [_plain(namespace[name], False)]


def _plain(value: Any, use_up: bool) -> Any:
    """Monty would hand over anything but plain data as its repr, which could pass for an answer."""
    kind = type(value).__name__
    if kind in _SIMPLE or kind in _TIMES or isinstance(value, (set, frozenset)):
        return value
    if isinstance(value, dict):
        return {key: _plain(item, use_up) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(_plain(item, use_up) for item in value)
    if kind == "type":
        return value.__name__
    if kind in ("GenericAlias", "Union") or repr(type(value)).startswith("<class 'typing."):
        return re.sub(r"typing\.", "", repr(value))
    if dataclasses.is_dataclass(value):
        return {name: _plain(getattr(value, name), use_up) for name in value.__dataclass_fields__}
    if kind in _COLLECTIONS or (use_up and _is_iterator(value)):
        return [_plain(item, use_up) for item in value]
    raise TypeError(f"A value of type {kind} is not data. Use str, numbers, lists or dicts.")


def _is_iterator(value: Any) -> bool:
    try:
        return iter(value) is value
    except TypeError:
        return False


# What rewritten cells call


def attribute(owner: Any, name: str, kinds: str = "", method: Any = None) -> Any:
    """`owner.name`. For the built-in types named in `kinds` it is a method, which `method(owner, ...)` calls."""
    try:
        return getattr(owner, name)
    except AttributeError:
        if isinstance(owner, dict) and name in owner:
            return owner[name]
        if (owner if isinstance(owner, type) else type(owner)).__name__ not in kinds.split():
            raise
    if isinstance(owner, type):
        return method
    return lambda *args, **kwargs: method(owner, *args, **kwargs)


def delete(holder: Any, key: Any) -> None:
    if isinstance(key, slice):
        for index in sorted(range(*key.indices(len(holder))), reverse=True):
            holder.pop(index)
    else:
        holder.pop(key)


def lazily(step: Callable[[Any], Any], items: Any, nested: bool) -> Any:
    results = itertools.chain.from_iterable(map(step, items))
    return itertools.chain.from_iterable(results) if nested else results


class Paced:
    """Like `lazily`, for steps that call tools. Monty cannot wait for the host inside a built-in function."""

    def __init__(self, step: Callable[[Any], Any], items: Any, nested: bool) -> None:
        self.step, self.items, self.nested = step, iter(items), nested
        self.current: Any = iter([])

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        while True:
            for result in self.current:
                return result
            results = self.step(next(self.items))
            self.current = results[0] if self.nested and results else iter(results)


def drain(items: Any) -> Any:
    """The items, with any calls to tools made here, where Monty can wait for them."""
    if type(items).__name__ not in _DEFERRED:
        return items
    return [item for item in items]  # noqa: C416


def first(items: Any, *default: Any) -> Any:
    if type(items).__name__ not in _DEFERRED:
        return next(items, *default)
    for item in items:
        return item
    return next(iter(default))


def some(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def every(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if not item:
            return False
    return True


def with_keys(choose: Callable[..., Any], items: Any, key: Callable[[Any], Any], **options: Any) -> Any:
    """`sorted`, `min` or `max`, with a key that calls tools."""
    items = list(drain(items))
    keys = {id(item): key(item) for item in items}
    return choose(items, key=lambda item: keys[id(item)], **options)


def iterator(items: Any) -> Any:
    return iter(items)  # a cell may have a variable named iter


def is_callable(value: Any) -> bool:
    return type(value).__name__ in _CALLABLES


def write(text: str) -> int:
    print(text, end="")
    return len(text)


def compact(pattern: str) -> str:
    """A pattern for re.VERBOSE, without its spaces and comments."""
    parts = re.findall(r"(?s)\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|#[^\n]*|.", pattern)
    return "".join(part for part in parts if part[0] != "#" and not part.isspace())


def _is_re(value: Any) -> bool:
    return type(value).__name__ == "module" and hasattr(value, "finditer")  # each import makes a new object


def sub(owner: Any, *args: Any, **options: Any) -> Any:
    if (_is_re(owner) or isinstance(owner, re.Pattern)) and any(map(is_callable, [*args, *options.values()])):
        return subn(owner, *args, **options)[0]
    return owner.sub(*args, **options)


def subn(owner: Any, *args: Any, **options: Any) -> Any:
    return _replace(*args, **options) if _is_re(owner) else _replace(owner, *args, **options)


def _replace(pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> tuple[str, int]:
    compiled = re.compile(pattern, flags) if isinstance(pattern, str) else pattern
    matches = list(compiled.finditer(string))[: count or None]
    if isinstance(repl, str):
        return compiled.sub(repl, string, count), len(matches)
    pieces, position = [], 0
    for match in matches:
        pieces += [string[position : match.start()], repl(match)]
        position = match.end()
    return "".join(pieces) + string[position:], len(matches)


def maketrans(old: Any, new: str = "", dropped: str = "") -> dict[int, Any]:
    if isinstance(old, dict):
        return {ord(key) if isinstance(key, str) else key: value for key, value in old.items()}
    table: dict[int, Any] = {ord(a): ord(b) for a, b in zip(old, new, strict=True)}
    return table | {ord(character): None for character in dropped}


def translate(owner: Any, *args: Any, **options: Any) -> Any:
    if not isinstance(owner, str):
        return owner.translate(*args, **options)
    parts = [args[0].get(ord(character), character) for character in owner]
    return "".join([chr(part) if isinstance(part, int) else part or "" for part in parts])


# heapq: a sorted list is a heap


def heapify(heap: list[Any]) -> None:
    heap.sort()


def heappush(heap: list[Any], item: Any) -> None:
    bisect.insort(heap, item)


def heappop(heap: list[Any]) -> Any:
    return heap.pop(0)


def nlargest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key, reverse=True)[: max(n, 0)]


def nsmallest(n: int, iterable: Any, key: Any = None) -> list[Any]:
    return sorted(iterable, key=key)[: max(n, 0)]


# operator


def _getter(get: Callable[[Any, Any], Any], keys: tuple[Any, ...]) -> Callable[[Any], Any]:
    return lambda value: get(value, keys[0]) if len(keys) == 1 else tuple(get(value, key) for key in keys)


def itemgetter(*keys: Any) -> Callable[[Any], Any]:
    return _getter(lambda value, key: value[key], keys)


def attrgetter(*names: str) -> Callable[[Any], Any]:
    return _getter(attribute, names)


def add(left: Any, right: Any) -> Any:
    return left + right


def mul(left: Any, right: Any) -> Any:
    return left * right


# dataclasses, io, pprint and difflib


def asdict(value: Any) -> Any:
    return _plain(value, False)


class StringIO:
    def __init__(self, text: str = "") -> None:
        self.text = text

    def write(self, text: str) -> int:
        self.text += text
        return len(text)

    def getvalue(self) -> str:
        return self.text

    def __iter__(self) -> Any:
        return iter(re.findall(r"[^\n]*\n|[^\n]+", self.text))


def pformat(value: Any, **options: Any) -> Any:
    return _rlm_text.pformat(_plain(value, False), **options)


def pprint(value: Any, **options: Any) -> None:
    print(pformat(value, **options))


class SequenceMatcher:
    def __init__(self, isjunk: None = None, a: Any = "", b: Any = "", autojunk: bool = True) -> None:
        self.arguments = (isjunk, a, b, autojunk)

    def ratio(self) -> Any:
        return _rlm_text.ratio(*self.arguments)
