"""Models behind one small protocol. Importing this package does not import litellm."""

from rlm_workbench.models.cache import Cache
from rlm_workbench.models.client import connect
from rlm_workbench.models.keys import found_keys, redact
from rlm_workbench.models.library import preload
from rlm_workbench.models.model import Model
from rlm_workbench.models.naming import resolve
from rlm_workbench.models.protocol import (
    Client,
    Failure,
    FailureKind,
    Limits,
    Message,
    Progress,
    ProgressKind,
    Reply,
    Request,
    Source,
    estimate_tokens,
    prompt_tokens,
    text_of,
)

__all__ = [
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
    "connect",
    "estimate_tokens",
    "found_keys",
    "preload",
    "prompt_tokens",
    "redact",
    "resolve",
    "text_of",
]
