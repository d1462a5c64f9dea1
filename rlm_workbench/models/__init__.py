"""Models behind one small protocol. Importing this package does not import litellm."""

from rlm_workbench.models.cache import Cache
from rlm_workbench.models.client import connect
from rlm_workbench.models.keys import found_keys, redact
from rlm_workbench.models.library import preload
from rlm_workbench.models.model import Model
from rlm_workbench.models.naming import resolve
from rlm_workbench.models.protocol import Client, Failure, Limits, Progress, Reply, Request, estimate_tokens

__all__ = [
    "Cache",
    "Client",
    "Failure",
    "Limits",
    "Model",
    "Progress",
    "Reply",
    "Request",
    "connect",
    "estimate_tokens",
    "found_keys",
    "preload",
    "redact",
    "resolve",
]
