"""Sets litellm up: imported once, which takes seconds, and made to fetch nothing, print nothing and waste little."""

import contextlib
import functools
import gc
import importlib
import logging
import os
import threading
import uuid
from datetime import datetime
from typing import Any

_OBSERVERS = (
    "callbacks",
    "success_callback",
    "failure_callback",
    "_async_success_callback",
    "_async_failure_callback",
    "max_budget",
)

_importing = threading.Lock()


def load_litellm() -> Any:
    with _importing:
        return _imported()


def preload() -> None:
    """Import litellm in the background, so that the first request does not wait for it."""

    def load_quietly() -> None:
        with contextlib.suppress(Exception):  # whoever needs litellm meets the same error, and can show it
            load_litellm().token_counter(text="warm")  # the first stream would load this tokenizer
            gc.collect()  # the import has made one due, and it would fall in the first request

    threading.Thread(target=load_quietly, name="rlm-preload", daemon=True).start()


def without_bookkeeping(params: dict[str, Any]) -> dict[str, Any]:
    """Spare the current task's call litellm's own pricing and logging, which are half of the CPU that it takes.

    They stay where the user has given litellm a callback or a budget, and in a litellm that is built differently.
    """
    litellm = load_litellm()
    if any(getattr(litellm, name, None) or name in params for name in _OBSERVERS):
        return params
    try:
        from litellm._internal_context import is_internal_call

        log, prepared = litellm.utils.function_setup(
            "acompletion", litellm.utils.Rules(), datetime.now(), **params, litellm_call_id=str(uuid.uuid4())
        )
    except (ImportError, AttributeError, TypeError):
        return params
    is_internal_call.set(True)
    log.response_cost_calculator = lambda *_, **__: None
    log.claim_stream_success = lambda: False
    return {**prepared, "litellm_logging_obj": log}


@functools.cache
def _imported() -> Any:
    # This stays set, because litellm reads it again before it would download a tokenizer or a list of headers.
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    # In its default mode, the import copies a .env file into os.environ.
    mode_is_ours = "LITELLM_MODE" not in os.environ
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    try:
        litellm: Any = importlib.import_module("litellm")
    finally:
        if mode_is_ours:
            del os.environ["LITELLM_MODE"]
    litellm.suppress_debug_info = True
    if "LITELLM_LOG" not in os.environ:
        for name in ("LiteLLM", "LiteLLM Router"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
    importlib.import_module("openai.resources.chat")  # otherwise the first request pays for it
    return litellm
