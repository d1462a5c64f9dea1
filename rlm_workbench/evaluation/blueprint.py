"""Blueprint: a workflow written out so that nothing is left to guess. It lints, runs and scores itself."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pydantic
import yaml
from pydantic import Field

from rlm_workbench.api import Run, ask
from rlm_workbench.contracts import BUILT_IN, Contract, Findings, Lint, Part, parse_yaml
from rlm_workbench.decoding import decode
from rlm_workbench.errors import Error
from rlm_workbench.evaluation import scorers
from rlm_workbench.evaluation.blueprint_card import blueprint_html
from rlm_workbench.evaluation.blueprint_parts import VARIANT, Plan, Source
from rlm_workbench.evaluation.measurement import Check, Evaluation, evaluate

_PLACEHOLDER = re.compile(r"^\W*(TODO|TBD)\b(?! comment)|^\.\.\.$")


class Blueprint(Part):
    """The workload and its question, the context, and the evaluation plan. The contract has the other five sections."""

    name: str = "blueprint"
    workload: str = ""
    question: str = Field(min_length=1)
    context: Source = Source()
    contract: Contract = Field(default_factory=lambda: Contract.load("default"))
    evaluation: Plan = Plan()

    @pydantic.model_validator(mode="before")
    @classmethod
    def _short_forms(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for name in sorted(data.keys() & Contract.model_fields.keys() - cls.model_fields.keys()):
            raise ValueError(f"{name} is part of the contract. Indent it under `contract:`")
        data = dict(data)
        if isinstance(data.get("context"), str | os.PathLike):
            data["context"] = {"path": os.fspath(data["context"])}
        if isinstance(data.get("contract"), str | os.PathLike):
            data["contract"] = Contract.load(data["contract"])
        return data

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Blueprint:
        """A blueprint from a YAML file. Paths in it are relative to that file."""
        file = Path(path).expanduser()
        try:
            fields = parse_yaml(decode(file.read_bytes()))
            if isinstance(named := fields.get("contract"), str) and named not in BUILT_IN:
                fields["contract"] = file.parent / named
            read = cls(**fields)
        except OSError as error:
            raise Error(f"Cannot open the blueprint {file}: {error.strerror}.") from None
        except Error as error:
            raise Error(f"{file}: {error}") from None
        place = read.context.path and str(file.parent / Path(read.context.path).expanduser())
        return read.model_copy(update={"context": read.context.model_copy(update={"path": place})})

    def to_yaml(self) -> str:
        fields = self.model_dump(exclude_defaults=True) | {"contract": yaml.safe_load(self.contract.to_yaml())}
        ordered = {name: fields[name] for name in type(self).model_fields if name in fields}
        return yaml.safe_dump(ordered, sort_keys=False, allow_unicode=True, width=110)

    def lint(self) -> Findings:
        """What a builder would still have to guess, and the contract's own findings."""
        of_contract = [found._replace(where=f"contract.{found.where}") for found in self.contract.lint()]
        return Findings([*self._gaps(), *of_contract])

    def _gaps(self) -> Iterator[Lint]:
        if not self.workload:
            yield Lint("no-workload", "workload", "Say who needs this answered, and what they will do with it.")
        for where, text in (("workload", self.workload), ("question", self.question), ("context", self.context.path)):
            if _PLACEHOLDER.search(text):
                yield Lint("placeholder", where, "This is still a placeholder. Fill it in.")
        if not self.contract.passes:
            yield Lint("no-opening-pass", "contract.passes", "Say what the first pass maps, and what it saves.")
        elif len(self.contract.passes) == 1:
            yield Lint("no-later-pass", "contract.passes", "Nothing follows the opening pass. Add one that narrows.")
        if not self.evaluation.cases:
            yield Lint("no-evaluation", "evaluation", "Nothing can tell a good run from a bad one. Add a case.")
        if not self.evaluation.pass_mark:
            yield Lint("cannot-fail", "evaluation.pass_mark", "Any answer would pass. Raise it above 0.")
        told = f"{self.contract.framing} {self.contract.context} {self.contract.answer.shape}"
        for number, known in enumerate(self.evaluation.cases):
            if (
                known.must_mention
                and scorers.mentions(f"{known.question or self.question} {told}", known.must_mention) == 1
            ):
                message = "The question and the contract hold every term, so an echo would pass. Ask for a finding."
                yield Lint("given-away", f"evaluation.cases[{number}]", message)

    def run(self, context: Any = None, question: str | None = None, **options: Any) -> Run:
        """Answer its question under its contract. The options are those of `rlm.ask`."""
        return ask(question or self.question, self.context.read(context), **{"contract": self.contract} | options)

    def evaluate(self, context: Any = None, **options: Any) -> Evaluation:
        """Run its evaluation plan. The result's `passed` and `checks` say how it did."""
        plan = self.evaluation
        if not plan.cases:
            raise Error("The blueprint has no evaluation.cases. Add one, with expected, must_mention or evidence.")
        variants = {VARIANT: {"strategy": "rlm"}} | {name: {"strategy": name} for name in plan.baselines}
        options = {"contract": self.contract, "repeats": plan.repeats, **options}
        cases = [known.case(self.question) for known in plan.cases]
        table = evaluate(cases, variants, context=self.context.read(context), **options)
        table.checks = tuple(Check(what, bool(passed)) for what, passed in plan.checks(table))
        return table

    def score(self, context: Any = None, **options: Any) -> float:
        """Its mean score, from 0 to 1, on the cases of its plan."""
        alone = self.model_copy(update={"evaluation": self.evaluation.model_copy(update={"baselines": []})})
        table = alone.evaluate(context, **options)
        for why in table.loc[table["score"].isna(), "unscored"]:
            raise Error(f"Not every run could be scored. {why}")
        return float(table.summary["score"][VARIANT])

    def __repr__(self) -> str:
        passes, cases = [card.name for card in self.contract.passes], len(self.evaluation.cases)
        return f"Blueprint({self.name!r}, question={self.question!r}, passes={passes}, cases={cases})"

    def _repr_html_(self) -> str:
        return blueprint_html(
            name=self.name,
            workload=self.workload,
            question=self.question,
            source=self.context,
            contract=self.contract,
            plan=self.evaluation,
            findings=self.lint(),
        )
