"""Contracts, passes and note kinds; the built-in ones as YAML; their text in the prompt."""

from rlm_workbench.contracts.contract import BUILT_IN, Contract
from rlm_workbench.contracts.fields import FieldType, missing_fields
from rlm_workbench.contracts.lint import Findings, Lint
from rlm_workbench.contracts.parts import ACTIONS, VERIFICATION, Answer, NoteKind, Part, PassCard, Stop, parse_yaml
from rlm_workbench.contracts.text import contract_text, pass_text

__all__ = [
    "ACTIONS",
    "BUILT_IN",
    "VERIFICATION",
    "Answer",
    "Contract",
    "FieldType",
    "Findings",
    "Lint",
    "NoteKind",
    "Part",
    "PassCard",
    "Stop",
    "contract_text",
    "missing_fields",
    "parse_yaml",
    "pass_text",
]
