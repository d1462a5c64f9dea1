"""The panels as named parts, each rendered again only when what it shows has changed."""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Context
from rlm_workbench.journal.state import State
from rlm_workbench.views import summary, transcript, wording
from rlm_workbench.views.heatmap import Heatmap
from rlm_workbench.views.markup import FRAME, Html, join, tag
from rlm_workbench.views.notes import notes_html
from rlm_workbench.views.timeline import timeline_html
from rlm_workbench.views.traffic import Traffic


@dataclass(frozen=True)
class Room:
    """How much is shown: of sub-calls in a turn, of notes, of citations, of any one text, and bytes of pictures."""

    calls: int = 12
    notes: int = 200
    citations: int = 300
    characters: int = 6_000
    pictures: int = 0

    def halved(self) -> Room:
        return Room(self.calls // 2, max(self.notes // 2, 1), max(self.citations // 2, 1), self.characters // 2)


class Panels:
    """Follows one run. `parts` maps a name to HTML or, for "grid" and "heat", to the heatmap's data."""

    def __init__(self, room: Room, context: Context | None = None, is_live: bool = False) -> None:
        self.room, self._context, self._is_live = room, context, is_live
        self.parts: dict[str, Any] = {}
        self.heatmap: Heatmap | None = None
        self.extra_calls: Counter[int] = Counter()  # by turn: sub-calls asked for beyond the room
        self._traffic = Traffic()
        self._versions: dict[str, Hashable] = {}

    def update(self, state: State, now: float, command: str = "") -> dict[str, Any]:
        """Bring `parts` up to date, and return those that changed. `command` is the magic that takes the run up."""
        changed: dict[str, Any] = {}
        room = self.room

        def part(name: str, version: Hashable, render: Callable[..., Any], *arguments: Any) -> None:
            if name not in self._versions or self._versions[name] != version:
                self._versions[name] = version
                if (value := render(*arguments)) != self.parts.get(name):
                    changed[name] = self.parts[name] = value

        traffic = self._traffic
        traffic.absorb(state)
        standing = state.status, state.reason, len(state.submissions), len(state.turns), id(state.settings)
        part("head", standing, summary.head, state, self._is_live)
        part("answer", standing, summary.outcome, state, room.citations, room.characters * 20, self._context)
        part("way", (standing, command), join, summary.way_on(state, command))
        for turn in state.turns:
            # Only the last turn is still at work.
            version = (now, standing, turn.is_open) if turn is state.turns[-1] else None
            rows = room.calls + self.extra_calls[turn.number]
            arguments = state, turn, traffic, rows, room.characters, now
            part(
                f"turn{turn.number}",
                (version, rows, traffic.turns[turn.number].ended),
                transcript.turn_html,
                *arguments,
            )
        asking = [call for call in traffic.turns[len(state.turns) + 1].roots if call.ended is None]
        part("tail", object(), transcript.tail_html, state, asking[-1] if asking else None, now)
        part("notes", (len(state.notes), len(state.struck), state.ended), notes_html, state, room.notes, self._is_live)
        part("timeline", (now, standing, state.in_flight), timeline_html, state, traffic, now)
        if state.layout and state.layout.chunk_ends:
            self.heatmap = self.heatmap or Heatmap(state.layout)
            part("grid", None, self.heatmap.grid)
            part("heat", (len(state.heat), standing), _heat, self.heatmap, state)
        return changed

    def html(self, state: State | None = None) -> Html:
        """The page that holds the parts: filled in for `state`, or empty for a live view to fill."""
        parts = self.parts if state else {}

        def slot(name: str) -> Html:
            return tag("div", parts.get(name), data_part=name)

        def panel(name: str, title: str, *contents: Html) -> Html:
            return tag(
                f"div.panel.{name}",
                tag("div.bar", tag("h4", title)),
                contents,
                role="region",
                aria_label=title,
                style=FRAME,
            )

        plain_map = (
            join(self.heatmap.plain() if self.heatmap else "", tag("p", wording.coverage(state))) if state else ""
        )
        turns = tag("div.turns", (slot(name) for name in parts if name.startswith("turn")))
        return tag(
            "div.rlm",
            slot("head"),
            slot("answer"),
            slot("way"),
            panel("timeline", "Pass timeline", slot("timeline")),
            tag(
                "div.columns",
                panel("heatmap", "Chunk heatmap", tag("div.plain", plain_map)),
                panel("notes", "Notes", tag("div.scroll", slot("notes"), style="max-height:360px;overflow:auto")),
                panel(
                    "transcript",
                    "Transcript",
                    tag("div.scroll", turns, slot("tail"), style="max-height:480px;overflow:auto"),
                ),
            ),
        )


def _heat(heatmap: Heatmap, state: State) -> dict[str, Any]:
    heatmap.absorb(state)
    return heatmap.heat()
