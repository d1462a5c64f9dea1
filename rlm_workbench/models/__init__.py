"""Models behind one small protocol. Importing this package does not import litellm."""

from rlm_workbench.models.cache import Cache
from rlm_workbench.models.client import connect
from rlm_workbench.models.keys import found_keys, redact
from rlm_workbench.models.library import preload
from rlm_workbench.models.limits import CAUTIOUS, Limits, Thinking
from rlm_workbench.models.model import Model
from rlm_workbench.models.naming import resolve
from rlm_workbench.models.protocol import (
    Client,
    Failure,
    FailureKind,
    Message,
    Progress,
    ProgressKind,
    Reply,
    Request,
    Source,
    text_of,
)
from rlm_workbench.models.tokens import estimate_tokens, most_tokens, prompt_tokens

__all__ = [
    "CAUTIOUS",
    "Cache",
    "Client",
    "Failure",
    "FailureKind",
    "Limits",
    "Message",
    "Model",
    "Progress",
    "ProgressKind",
    "Reply",
    "Request",
    "Source",
    "Thinking",
    "connect",
    "estimate_tokens",
    "found_keys",
    "most_tokens",
    "preload",
    "prompt_tokens",
    "redact",
    "resolve",
    "text_of",
]
