"""The closed sets of words that events use. Their values are stored in journals."""

from enum import StrEnum


class Status(StrEnum):
    RUNNING = "running"
    PAUSED = "paused"
    ANSWERED = "answered"
    PARTIAL = "partial"
    FAILED = "failed"


class Strategy(StrEnum):
    RLM = "rlm"
    PLAIN = "plain"
    RAG = "rag"
    AUTO = "auto"


class Author(StrEnum):
    MODEL = "model"
    USER = "user"
    CONTRACT = "contract"


class Role(StrEnum):
    """What a request is for."""

    ROOT = "root"
    SUB = "sub"
    VERIFY = "verify"
    LOOK = "look"  # it holds pictures


class JobKind(StrEnum):
    PROMPTS = "prompts"  # llm_query and llm_query_batched
    MAP = "map"  # llm_map
    LOOK = "look"
    CLAIMS = "claims"  # the checker
    CHILDREN = "children"  # rlm_query and rlm_query_batched
    UNKNOWN = "unknown"  # the journal does not say what its items were


class Finding(StrEnum):
    YES = "yes"
    NO = "no"
    UNEXAMINED = "unexamined"


class Verdict(StrEnum):
    SUPPORTED = "supported"
    CONTRADICTED = "contradicted"
    NOT_SHOWN = "not shown"


class LimitKind(StrEnum):
    """A field of the budget, or the contract's patience."""

    TURNS = "turns"
    CALLS = "calls"
    TOKENS = "tokens"
    DOLLARS = "dollars"
    SECONDS = "seconds"
    PATIENCE = "patience"


class Rule(StrEnum):
    """Why an action was turned back."""

    ACTION = "action"
    SCOPE = "scope"
    PASS = "pass"
    SAVE = "save"
    NOTE = "note"
    BUDGET = "budget"
    WINDOW = "window"
    LAST_TURN = "last turn"
    REBUILT = "rebuilt"
    INSPECT_FIRST = "inspect first"
    SHAPE = "shape"
    STOP = "stop"
    QUOTE = "quote"
    GAPS = "failed calls"
    VERIFICATION = "verification"
