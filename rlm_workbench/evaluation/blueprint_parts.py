"""The parts of a blueprint: where its context is, and its evaluation plan."""

# ruff: noqa: RUF012  # pydantic copies a default

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import BeforeValidator, Field

from rlm_workbench.context import Context, load
from rlm_workbench.contracts import Part
from rlm_workbench.errors import Error
from rlm_workbench.evaluation import scorers
from rlm_workbench.evaluation.cases import Case, context_of
from rlm_workbench.evaluation.measurement import Check, Evaluation
from rlm_workbench.evaluation.rows import DOES_NOT_FIT
from rlm_workbench.evaluation.scorecard import SCORES

VARIANT = "blueprint"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Texts = Annotated[list[str], BeforeValidator(_listed)]


class Source(Part):
    """Where the context is, and how it is cut. What it holds is the contract's `context`."""

    path: str = ""
    include: Texts = []
    exclude: Texts = []
    chunking: Literal["auto", "files", "pages", "lines", "fixed"] | None = None
    chunk_chars: Annotated[int, Field(ge=1)] | None = None

    def read(self, given: Any) -> Context:
        if given is None and not self.path:
            raise Error("The blueprint has no context.path. Add one, or pass the context: blueprint.run(context).")
        context = load(self.path, self.include or None, self.exclude or None) if given is None else context_of(given)
        cut = self.chunking or self.chunk_chars
        return context.rechunk(self.chunking or "auto", self.chunk_chars) if cut else context


class KnownAnswer(Part):
    """A case of the plan. With no question of its own, it is about the blueprint's."""

    id: str = ""
    question: str = ""
    expected: Any = None
    must_mention: Texts = []
    evidence: Annotated[list[str | dict[str, str]], BeforeValidator(_listed)] = []
    scorer: str | None = None

    @pydantic.model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        if self.scorer is not None and self.scorer not in scorers.BY_NAME:
            raise ValueError(f"there is no scorer {self.scorer!r}. Use one of {', '.join(scorers.BY_NAME)}")
        if self.expected is None and not (self.must_mention or self.evidence):
            raise ValueError("nothing is expected. Add expected, must_mention or evidence")
        if self.must_mention and (self.expected is not None or self.scorer not in (None, "mentions")):
            raise ValueError("must_mention is scored by itself. Put expected and its scorer in another case")
        return self

    def case(self, question: str) -> Case:
        expected, scorer = (self.must_mention, "mentions") if self.must_mention else (self.expected, self.scorer)
        return Case(self.question or question, None, expected, scorer, self.evidence or None, id=self.id)


class Plan(Part):
    """`pass_mark` is the least mean score, and `at_least` has those of the scorecard. No baseline may do better."""

    cases: list[KnownAnswer] = []
    repeats: Annotated[int, Field(ge=1)] = 1
    baselines: Annotated[list[Literal["plain", "rag"]], BeforeValidator(_listed)] = []
    pass_mark: Annotated[float, Field(ge=0, le=1)] = 0.8
    at_least: dict[
        Literal["inspection", "stability", "evidence", "usefulness"], Annotated[float, Field(ge=1, le=5)]
    ] = {}

    def checks(self, table: Evaluation) -> Iterator[Check]:
        own, scores = table[table["variant"] == VARIANT], table.summary["score"]
        if unscored := int(own["score"].isna().sum()):
            yield Check(f"every run is scored ({unscored} of {len(own)} are not)", False)
            return
        score = scores[VARIANT]
        yield Check(
            f"the mean score is at least {self.pass_mark:g} (it is {score:.2f})", score >= self.pass_mark - 1e-9
        )
        if partial := int((own["status"] != "answered").sum()):
            yield Check(f"every run ends with a full answer ({partial} of {len(own)} do not)", False)
        for name, least in self.at_least.items():
            mean = float(own[name].mean())
            yield Check(f"{SCORES[name].lower()} is at least {least:g} (it is {mean:.1f})", mean >= least)
        for baseline in self.baselines:
            rows = table[table["variant"] == baseline]
            if (rows["status"] == DOES_NOT_FIT).all():
                yield Check(f"{baseline} does no better (it does not fit)", True)
            elif rows["score"].isna().any():
                yield Check(f"{baseline} does no better (not all of its runs are scored)", False)
            else:
                yield Check(f"{baseline} does no better (it scores {scores[baseline]:.2f})", scores[baseline] <= score)
