"""A run's way into its context: the cells' tools, and the memory of what they handed out."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol

from rlm_workbench.context.corpus import Corpus, Place, Within
from rlm_workbench.context.heat.tracer import Trace, Tracer
from rlm_workbench.context.lazy import kept
from rlm_workbench.context.tools import chunks, grep, items, outline, overview, read
from rlm_workbench.context.tools.display import Display, Shown
from rlm_workbench.context.values import Key


class Readable(Protocol):
    """What a reader needs of a `Context`."""

    corpus: Corpus
    roots: dict[str, Key]
    skipped_files: list[tuple[str, str]]

    @property
    def variables(self) -> dict[str, Any]: ...


class Reader:
    """One for each run; threads may share it. `within` is what `Context.select` gives, or None for everything."""

    def __init__(self, context: Readable) -> None:
        self.context = context
        self._corpus = context.corpus
        self._tracer = Tracer(context.corpus)

    def describe(self) -> str:
        """The map of the context for the first prompt."""
        display = Display()
        overview.overview(self._corpus, display, self.context.variables, self.context.skipped_files)
        self._tracer.showed(display)
        return display.text

    def outline(self, within: Within = None) -> Shown:
        return self._show(outline.outline, within)

    def grep(self, pattern: str, within: Within = None, around: int = 0, ignore_case: bool | None = None) -> Shown:
        return self._show(grep.grep, pattern, within, around, ignore_case)

    def search(self, query: str, k: int = 10, within: Within = None) -> Shown:
        shown = self._show(chunks.search, query, k, within)
        for chunk in shown.value:
            self._tracer.expect(self._corpus.resolve(chunk["ref"]), chunk["ref"])
        return shown

    def chunks(self, within: Within = None) -> Shown:
        shown, corpus = self._show(chunks.chunks, within), self._corpus
        numbers = (number for first, stop in corpus.chunks_in(within) for number in range(first, stop))
        for number, chunk in zip(numbers, shown.value, strict=True):
            self._tracer.expect(corpus.place(corpus.chunk_span(number)), chunk["ref"])
        return shown

    def read(self, ref: Any, expand: bool = False) -> Shown:
        places = read.places_of(self._corpus, ref, expand)
        for place in places:
            self._tracer.expect(place)
        return self._show(read.read, places)

    def items(self, over: Any = None) -> list[items.Item]:
        """What `llm_map` asks about."""
        found = items.items(self._corpus, over, lambda text: self.trace(text, remember=False).spans)
        for item in found:
            if item.span:
                self._tracer.expect(self._corpus.place(item.span), item.ref)
        return found

    def hint(self, variable: str, key: Sequence[Hashable], start: int | None, stop: int | None) -> None:
        """A cell took `variables[variable][key[0]]...[start:stop]`. The worker is untrusted: nonsense is ignored."""
        try:
            path = (*self.context.roots[variable], *key)
            row = None if path in self._numbers else path[-1]
            number = self._numbers[path if row is None else path[:-1]]
            part = self._corpus.parts[number]
            value = part.value if row is None else part.value[row]
            first, last, _ = slice(start, stop).indices(len(value))
            units = part.document.units
            if isinstance(value, str):
                offset = units.starts[row] if units and isinstance(row, int) else 0
                self._tracer.expect(Place(number, offset + first, offset + last))
            elif units and row is None and first < last:
                self._tracer.expect_rows(Place(number, units.starts[first], units.starts[first]))
        except LookupError, TypeError:
            return

    def prepare(self) -> None:
        """Build the index that `trace` needs, so that it need not wait."""
        self._tracer.prepare()

    def trace(self, text: str, remember: bool = True) -> Trace:
        """Which of the context's characters a text holds.

        Each call counts as one sending, which is how identical pieces add up. To only ask, pass `remember=False`.
        """
        return self._tracer.trace(text, remember)

    @kept
    def _numbers(self) -> dict[Key, int]:
        return {part.key: number for number, part in enumerate(self._corpus.parts)}

    def _show(self, tool: Callable[..., Shown], *arguments: Any) -> Shown:
        display = Display()
        shown = tool(self._corpus, display, *arguments)
        self._tracer.showed(display)
        return shown
