"""The `.rlm` folder beside the notebook: journals and the reply cache."""

import os
import secrets
from datetime import UTC, datetime
from pathlib import Path

lazy import pandas as pd

from rlm_workbench.context.frames import frame
from rlm_workbench.journal import listing
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.reading import read_journal
from rlm_workbench.models import Cache


def home() -> Path:
    return Path.cwd() / ".rlm"


def new_identity() -> tuple[str, str]:
    """A run's id, and the time at which it was created."""
    now = datetime.now(UTC)
    return f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}{secrets.token_hex(2)}", now.isoformat(timespec="seconds")


def keep(journal: Journal) -> None:
    """Store the journal from now on. Each kernel that takes a run up writes a file of its own, so none is shared."""
    name = "".join(char for char in journal.state.id[:40] if char.isalnum() or char == "-")
    journal.keep_in(home() / "runs" / f"{name}.{secrets.token_hex(4)}.jsonl")


def find_journal(path_or_id: str | os.PathLike[str]) -> Journal:
    """The journal of a run that is kept in this folder, or else the one in a file."""
    if files := listing.files_by_run(home() / "runs").get(str(path_or_id)):
        return listing.read_run(files)
    return read_journal(Path(path_or_id).expanduser()).journal


def runs(most: int = 50) -> pd.DataFrame:
    """The latest runs kept in this folder. One that is `running` is at work in a kernel, or its kernel died."""
    latest = [listing.furthest(files) for files in list(listing.files_by_run(home() / "runs").values())[:most]]
    rows = [(run.id, run.created, run.status, run.question, run.turns, str(run.path)) for run in latest]
    return frame(rows, "id created status question turns path")


def clear_cache() -> None:
    """Forget every reply stored in this folder. Journals stay."""
    Cache(home()).clear()
