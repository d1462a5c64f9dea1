"""All that can be read from a run, and written out, without making it work."""

import contextlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

lazy import pandas as pd

from rlm_workbench.context import Context, Reader
from rlm_workbench.engine import findings
from rlm_workbench.engine.recording import record
from rlm_workbench.errors import Error
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import Status
from rlm_workbench.journal.state import SEEN, State
from rlm_workbench.journal.writing import replace_file
from rlm_workbench.models import redact
from rlm_workbench.models.recorded import Recording
from rlm_workbench.sandbox import decode
from rlm_workbench.views import tables
from rlm_workbench.views.items import items_table
from rlm_workbench.views.usage import Usage, usage
lazy from rlm_workbench.views.markdown import to_markdown
lazy from rlm_workbench.views.notebook import to_notebook
lazy from rlm_workbench.views.report import to_html
lazy from rlm_workbench.views.snapshot import snapshot_html, snapshot_text

PathLike = str | os.PathLike[str]


class Results:
    journal: Journal
    context: Context | None

    @property
    def id(self) -> str:
        return self.journal.state.id

    @property
    def question(self) -> str:
        return self.journal.state.question

    @property
    def status(self) -> str:
        """running, paused, answered, partial or failed."""
        return str(self.journal.state.status)

    @property
    def reason(self) -> str:
        """Why the run is paused, partial or failed."""
        return self.journal.state.reason

    @property
    def answer(self) -> Any:
        """The answer, in the type asked for. None unless the status is `answered`."""
        return self._value() if self.status == Status.ANSWERED else None

    @property
    def partial_answer(self) -> Any:
        """The best answer of a `partial` run. `reason` says what it lacks."""
        return self._value() if self.status == Status.PARTIAL else None

    @property
    def confidence(self) -> str | None:
        return (answer.confidence or None) if (answer := self.journal.state.answer) else None

    @property
    def open_questions(self) -> list[str]:
        return list(answer.open_questions) if (answer := self.journal.state.answer) else []

    @property
    def gaps(self) -> str | None:
        """Where some items got no result: what the model says it did about them."""
        return (answer.gaps or None) if (answer := self.journal.state.answer) else None

    @property
    def pending(self) -> str | None:
        """The proposed cell that has not run yet."""
        return turn.code if (turn := self.journal.state.pending) else None

    @property
    def usage(self) -> Usage:
        return self._view(usage)

    @property
    def seen(self) -> float:
        """The share of the context that reached any model."""
        return self._view(lambda state: state.share(*SEEN))

    @property
    def unread_figures(self) -> int:
        """How many figures and scans neither OCR read nor a model looked at."""
        return self._view(lambda state: len(state.unread_figures))

    @property
    def unplaced(self) -> int:
        """Characters that models got of text which repeats, and whose place is unknown. `seen` leaves them out."""
        return self._view(lambda state: sum(c.ended.unplaced for c in state.calls.values() if c.ended and c.delivered))

    @property
    def turns(self) -> pd.DataFrame:
        return self._view(tables.turns)

    @property
    def passes(self) -> pd.DataFrame:
        return self._view(tables.passes)

    @property
    def calls(self) -> pd.DataFrame:
        """A row for each sub-call."""
        return self._view(tables.calls)

    @property
    def notes(self) -> pd.DataFrame:
        return self._view(tables.notes)

    @property
    def citations(self) -> pd.DataFrame:
        """`verified`: the quote exists. `verdict`: whether it supports its claim, where the contract checks that."""
        return self._view(tables.citations)

    @property
    def coverage(self) -> pd.DataFrame:
        """A row for each chunk, with the share of it that was seen, and by whom."""
        self._lay_out()
        return self._view(tables.coverage)

    @property
    def items(self) -> pd.DataFrame:
        """A row for each item and question of `llm_map`, with its value: yes, no or unexamined."""
        units = None if self.context is None else findings.units(self.context, Reader(self.context))
        return self._view(lambda state: items_table(state, units))

    def save(self, path: PathLike) -> Path:
        """Write the journal, which `rlm.open_run` opens."""
        return self._write(path, lambda _: self.journal.text())

    def record(self, path: PathLike) -> Path:
        """Add the models' replies to a recording, which `model="recorded:PATH"` replays."""
        file = Path(path).expanduser()
        recording = Recording.read(file) if file.is_file() else Recording()

        def extended(state: State) -> str:
            record(state, recording)
            return recording.text()

        return self._write(path, extended)

    def to_html(self, path: PathLike) -> Path:
        """Write a self-contained report."""
        return self._write(path, lambda state: to_html(state, self.context))

    def to_markdown(self, path: PathLike) -> Path:
        """Write an evidence pack."""
        return self._write(path, lambda state: to_markdown(state, self.context))

    def to_notebook(self, path: PathLike) -> Path:
        """Write a notebook whose cells run again, in the sandbox."""
        return self._write(path, lambda state: json.dumps(to_notebook(state, self.context), indent=1) + "\n")

    def __repr__(self) -> str:
        return self._view(snapshot_text)

    def _repr_html_(self) -> str:
        self._lay_out()
        return self._view(lambda state: snapshot_html(state, self.context))

    def _view[T](self, view: Callable[[State], T]) -> T:
        with self.journal.lock:
            return view(self.journal.state)

    def _value(self) -> Any:
        answer, shape = self.journal.state.answer, self._shape()
        value = decode(answer.answer) if answer else None
        with contextlib.suppress(ValueError):  # the type may have been changed since this answer was given
            return shape.fit(value) if shape and shape.is_python_type else value
        return value

    def _write(self, path: PathLike, text_of: Callable[[State], str]) -> Path:
        """The file is replaced only once all of it is written."""
        self._lay_out()
        text, file = redact(self._view(text_of)), Path(path).expanduser()
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_file(file, text)
        except OSError as error:
            raise Error(f"Cannot write {file}: {error.strerror}. Choose another path.") from None
        return file

    def _shape(self) -> Shape | None:
        raise NotImplementedError

    def _lay_out(self) -> None:
        raise NotImplementedError
