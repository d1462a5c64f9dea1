"""Cases: questions with known answers, and reading them from a DataFrame, a list or a file."""

import dataclasses
import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rlm_workbench.api.run import some_text
from rlm_workbench.api.starting import as_context
from rlm_workbench.context import Context, load
from rlm_workbench.errors import Error
from rlm_workbench.evaluation import scorers
from rlm_workbench.evaluation.case_files import read_case_file


@dataclass(frozen=True, repr=False)
class Case:
    """A question, its context, and what is expected. `evidence` lists refs or quotes that the answer should cite.

    `tags` become columns of the results.
    """

    question: str
    context: Any = None
    expected: Any = None
    scorer: str | scorers.Scorer | None = None
    evidence: Any = None
    answer_type: Any = None
    id: str = ""
    tags: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Case({self.id + ': ' if self.id else ''}{self.question!r:.200}, expected={self.expected!r:.80})"


def context_of(value: Any) -> Context:
    return load(value) if isinstance(value, os.PathLike) else as_context(value)


def checked(case: Case) -> Case:
    """The case with a Context and a scorer that can score it, or `Error`."""
    some_text(case.question, "The question")
    if case.context is None:
        raise Error("There is no context. Give the case a context or a path, or pass context= for all cases.")
    context, scorer, expected = context_of(case.context), scorers.choose(case.scorer, case.expected), case.expected
    if case.evidence is not None:
        scorers.evidence_spans(context, case.evidence)
        if scorer is scorers.evidence_recall or scorer is None:
            scorer, expected = scorers.evidence_recall, case.evidence
    if scorer and "expected" in scorers.parameters(scorer) and (expected is None or callable(expected)):
        raise Error("The scorer compares the answer with an expected value, and none is given. Add expected.")
    if isinstance(expected, str) and not expected.strip():
        raise Error("The expected answer is blank. Fill it in.")
    if scorer is scorers.evidence_recall:
        scorers.evidence_spans(context, expected)
    elif scorer and scorer in scorers.BY_NAME.values():
        try:
            scorers.apply(scorer, expected, expected, None)
        except (ValueError, TypeError) as problem:
            raise Error(f"{scorer.__name__} cannot score against {expected!r:.60}: {problem}.") from None
    return dataclasses.replace(case, context=context, scorer=scorer, expected=expected)


def read_cases(source: Any, context: Any = None, scorer: Any = None) -> list[Case]:
    """Checked cases, each with an id of its own. `context` and `scorer` are for those that have none."""
    folder = Path()
    if isinstance(source, str | os.PathLike):
        folder, source = Path(source).expanduser().parent, read_case_file(Path(source).expanduser())
    elif hasattr(source, "columns"):
        source = source.to_dict("records")
    elif isinstance(source, Case | Mapping) or not isinstance(source, Iterable):
        source = [source]
    cases: dict[str, Case] = {}
    contexts: dict[Any, tuple[Any, Context]] = {}  # cases that share a context share its chunks and indexes
    for number, row in enumerate(source, 1):
        try:
            case = row if isinstance(row, Case) else _of_row(row, folder)
            given = context if case.context is None else case.context
            key = given if isinstance(given, str | Path) else id(given)
            if given is not None and key not in contexts:
                contexts[key] = given, context_of(given)
            name = str(case.id) or str(number)
            if name in cases:
                raise Error(f"Another case has the id {name!r}. Give each its own.")
            own = case.scorer or (None if callable(case.expected) else scorer)
            shared = None if given is None else contexts[key][1]
            cases[name] = checked(dataclasses.replace(case, id=name, context=shared, scorer=own))
            if cases[name].scorer is None:
                raise Error("Nothing is expected, so it cannot be scored. Add expected, must_mention or evidence.")
        except Error as error:
            raise Error(f"Case {number}: {error}") from None
    if not cases:
        raise Error("There are no cases. Give at least one, with a question, a context and what is expected.")
    return list(cases.values())


def _of_row(row: Any, folder: Path) -> Case:
    if not isinstance(row, Mapping):
        raise Error(f"A case is an rlm.Case, or a dict with question, context and expected, not {row!r:.60}.")
    row = {str(name): value for name, value in row.items() if not _missing(value)}
    if "question" not in row:
        raise Error(f"There is no question. The fields are: {', '.join(row) or 'none'}.")
    if "path" in row and "context" not in row:
        row["context"] = folder / Path(str(row.pop("path"))).expanduser()
    if "answer" in row:
        row.setdefault("expected", row.pop("answer"))
    if "must_mention" in row:
        row |= {"expected": row.pop("must_mention"), "scorer": "mentions"}
    own = {each.name: row.pop(each.name) for each in dataclasses.fields(Case)[:-1] if each.name in row}
    return Case(**own, tags=row.pop("tags") | row if isinstance(row.get("tags"), dict) else row)


def _missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or (isinstance(value, float) and math.isnan(value))
