"""A cell's saved output: the snapshot of a run, and of each fork that was made from its panels."""

from typing import Any, NamedTuple

from IPython.display import DisplayHandle

from rlm_workbench.api import Run
from rlm_workbench.notebook import advice
from rlm_workbench.views.snapshot import snapshot_html, snapshot_text


class _Snapshot(NamedTuple):
    events: int  # how many it shows
    html: str
    text: str


class Output:
    """Jupyter forgets an output when its page reloads. From then on the live panels write `for_browser` into it."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._snapshots: dict[str, _Snapshot] = {}  # by run
        self._handle = DisplayHandle()
        self._displayed: dict[str, str] = {}
        request = getattr(shell, "parent_header", None) or {}
        self._cell: dict[str, str | int | None] = {
            "id": request.get("metadata", {}).get("cellId"),
            "client": request.get("header", {}).get("session"),
            "count": getattr(shell.displayhook.exec_result, "execution_count", None),
        }

    def replaces(self, other: Output) -> bool:
        """Whether the other came from an earlier run of the same cell."""
        return self._cell["id"] == other._cell["id"] and self._cell["count"] != other._cell["count"]

    def take_snapshot(self, run: Run, name: str, link: str) -> bool:
        """Returns whether the run had changed."""
        with run.journal.lock:
            state, events = run.journal.state, len(run.journal.events)
            if run.id in self._snapshots and self._snapshots[run.id].events == events:
                return False
            command, text = advice.command_by_id(run, name, self._shell.user_ns), snapshot_text(state)
            if state.status == "running":
                text = way_back(command)
            elif state.ended and state.status != "answered":
                text += f"\nTo go on: {advice.command_by_name(run, name)}"
            self._snapshots[run.id] = _Snapshot(events, snapshot_html(state, run.context, link, command), text)
        return True

    def display(self) -> None:
        if (data := self._data()) != self._displayed:
            show = self._handle.update if self._displayed else self._handle.display
            show(data, raw=True)
            self._displayed = data

    def for_browser(self) -> dict[str, Any]:
        return {"data": self._data(), "cell": self._cell}

    def _data(self) -> dict[str, str]:
        snapshots = self._snapshots.values()
        return {
            "text/html": '<hr style="margin:16px 0">'.join(snapshot.html for snapshot in snapshots),
            "text/plain": "\n\n".join(snapshot.text for snapshot in snapshots),
        }


def way_back(command: str) -> str:
    """What a notebook that is saved in mid-run says, where it holds no panels."""
    return f"If this cell ends with no answer shown, its run is kept. To get it back: {command}"
