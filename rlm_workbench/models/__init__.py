"""Models behind one small protocol. Importing this package does not import litellm."""

from rlm_workbench.models.protocol import Client, Failure, Limits, Progress, Reply, Request, estimate_tokens

__all__ = ["Client", "Failure", "Limits", "Progress", "Reply", "Request", "estimate_tokens"]
