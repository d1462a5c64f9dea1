"""The parts of a contract, and plain messages for mistakes in them."""

import difflib
from typing import Annotated, Any, Literal, Self

import pydantic
import yaml
from pydantic import AfterValidator, BeforeValidator, Field

from rlm_workbench.contracts.fields import FieldType
from rlm_workbench.errors import Error

Action = Literal["search", "read", "sub_call", "note", "tools", "submit"]
ACTIONS: dict[Action, tuple[str, ...]] = {
    "search": ("get_outline", "grep", "search"),
    "read": ("read", "get_chunks"),
    "sub_call": ("llm_query", "llm_query_batched", "llm_map", "rlm_query", "rlm_query_batched"),
    "note": ("add_note",),
    "tools": (),  # the user's own
    "submit": ("SUBMIT",),
}
VERIFICATION = "verification"  # the pass that submitting leads to, where claims are checked


def _field_type(spec: str) -> str:
    FieldType.parse(spec)
    return spec


def _listed(value: Any) -> Any:
    return [item.strip() for item in value.split(",")] if isinstance(value, str) else value


Fields = dict[str, Annotated[str, AfterValidator(_field_type)]]
Actions = Annotated[list[Action], BeforeValidator(_listed)]
Count = Annotated[int, Field(ge=0)]


class Part(pydantic.BaseModel):
    """A frozen record whose mistakes raise `Error`, each with its field and the remedy."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except pydantic.ValidationError as error:
            raise Error(f"{type(self).__name__}: " + " ".join(map(_explain, error.errors()))) from None

    # Nested parts are validated without this __init__, so that a mistake keeps its whole path.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @pydantic.model_validator(mode="before")
    @classmethod
    def _known_fields(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        for name in data.keys() - cls.model_fields.keys():
            near = difflib.get_close_matches(str(name), cls.model_fields, 1)
            remedy = f"Did you mean {near[0]!r}?" if near else f"The fields are {', '.join(cls.model_fields)}"
            raise ValueError(f"there is no field {name!r}. {remedy}")
        return {name: value for name, value in data.items() if value is not None}

    @classmethod
    def from_yaml(cls, text: str) -> Self:
        return cls(**parse_yaml(text))

    def to_yaml(self) -> str:
        return yaml.safe_dump(self.model_dump(exclude_defaults=True), sort_keys=False, allow_unicode=True, width=110)


def _explain(problem: Any) -> str:
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in problem["loc"]).lstrip(".")
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "this is missing. Add it"
    elif problem["type"] in ("model_type", "dict_type"):
        message = f"write this as `name: value` pairs, not {problem['input']!r}"
    else:
        message = f"{problem['msg'].replace('Input should', 'this should')}, not {problem['input']!r}"
    return (f"{path}: " if path else "") + message + ("" if message.endswith("?") else ".")


class _Loader(yaml.BaseLoader):
    """Reads every scalar as text, so that a choice of `no` or a pass named `1` stays what was typed."""

    def construct_scalar(self, node: Any) -> Any:
        return None if not node.style and node.value in ("", "null", "~") else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if not key.style and key.value in ("", "null", "~"):
                raise yaml.MarkedYAMLError(problem="a field has no name", problem_mark=key.start_mark)
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_yaml(text: str) -> dict[str, Any]:
    try:
        data = yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        place = f" at line {mark.line + 1}" if mark else ""
        raise Error(
            f"The YAML is broken{place}: {problem}. Indent with spaces, and quote text that holds `: `, `?` or `*`."
        ) from None
    if not isinstance(data, dict):
        raise Error("The YAML should be `field: value` pairs, one a line, such as `framing: Find the cause.`")
    return data


class NoteKind(Part):
    purpose: str = ""
    fields: Fields = Field(min_length=1)


class Answer(Part):
    """`shape` is prose for the model. With `fields`, the answer is a dict of them."""

    shape: str = ""
    fields: Fields = {}
    cite: bool = False
    confidence: bool = False
    open_questions: bool = False


class Stop(Part):
    """What must hold before an answer is accepted, and when a run that gets nowhere ends."""

    inspect_first: bool = False
    evidence: Count = 0
    notes: dict[str, Count] = {}
    coverage: Annotated[float, Field(ge=0, le=1)] = 0
    examined: bool = False
    spot_checks: Count = 0
    computed: bool = False
    supported: bool = False
    stall_turns: Count = 0


class PassCard(Part):
    """`scope` is `all`, `noted` (the documents that notes point to) or a glob. `save` counts notes by kind."""

    name: str = Field(min_length=1)
    job: str = Field(min_length=1)
    scope: str = "all"
    actions: Actions | None = None  # None: the contract's, less `submit` in any pass but the last
    save: dict[str, Count] = {}
    ends: str = ""
    max_turns: Annotated[int, Field(ge=1)] | None = None


class Terms(Part):
    """What a contract says. `Contract` adds loading, changing, linting and display."""

    name: str = "custom"
    extends: str = ""
    framing: str = ""
    context: str = ""
    scope: str = "all"
    actions: Actions = Field(default=list(ACTIONS))
    notes: dict[str, NoteKind] = Field(default={})
    answer: Answer = Answer()
    stop: Stop = Stop()
    passes: list[PassCard] = Field(default=[])
    sub_call_tokens: Annotated[int, Field(ge=16)] = 2048

    def card(self, name: str) -> PassCard | None:
        return next((card for card in self.passes if card.name == name), None)

    def after(self, name: str) -> PassCard | None:
        names = [card.name for card in self.passes]
        return self.passes[names.index(name) + 1] if name in names[:-1] else None

    def actions_of(self, card: PassCard | None) -> list[Action]:
        if card is None:
            return self.actions
        if card.actions is not None:
            return card.actions
        following = self.after(card.name)
        may_submit = following is None or (self.stop.supported and following.name == VERIFICATION)
        return [action for action in self.actions if may_submit or action != "submit"]
