"""The `.rlm` folder beside the notebook: journals and the reply cache."""

from __future__ import annotations

import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from rlm_workbench.context.frames import frame
from rlm_workbench.engine.journal import Journal, warn_not_stored
from rlm_workbench.errors import Error
from rlm_workbench.models import Cache

if TYPE_CHECKING:
    import pandas as pd


def home() -> Path:
    return Path.cwd() / ".rlm"


def new_identity() -> tuple[str, str]:
    """A run's id, and the time at which it was created."""
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(2)}", now.isoformat(timespec="seconds")


def keep(journal: Journal) -> None:
    """Store the journal from now on. Each kernel that takes a run up writes a file of its own, so none is shared."""
    folder = home()
    name = "".join(char for char in journal.state.id[:40] if char.isalnum() or char == "-")
    path = folder / "runs" / f"{name}.{secrets.token_hex(2)}.jsonl"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        if not (folder / ".gitignore").exists():
            (folder / ".gitignore").write_text("*\n", encoding="utf-8")
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        warn_not_stored(folder, error)
    else:
        journal.keep_in(path)


def journal_paths() -> dict[str, Path]:
    """The latest file of each run, by id, newest first."""
    paths = sorted((home() / "runs").glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns)
    latest = {path.name.partition(".")[0]: path for path in paths}
    return dict(sorted(latest.items(), reverse=True))


def runs(most: int = 50) -> pd.DataFrame:
    """The latest runs kept in this folder. One that is `running` is at work in a kernel, or its kernel died."""
    rows: list[tuple[object, ...]] = []
    for name, path in list(journal_paths().items())[:most]:
        try:
            state = Journal.read(path).state
            rows.append((state.id, state.created, state.status, state.question, len(state.turns), str(path)))
        except Error as error:
            rows.append((name, "", "unreadable", str(error), 0, str(path)))
    return frame(rows, "id created status question turns path")


def clear_cache() -> None:
    """Forget every reply stored in this folder. Journals stay."""
    Cache(home()).clear()
