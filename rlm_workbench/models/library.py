"""Imports litellm, which takes seconds, once and so that it fetches nothing and prints nothing."""

import contextlib
import functools
import importlib
import logging
import os
import threading
from typing import Any

_importing = threading.Lock()


def load_litellm() -> Any:
    with _importing:
        return _imported()


def preload() -> None:
    """Import litellm in the background, so that the first request does not wait for it."""

    def load_quietly() -> None:
        with contextlib.suppress(Exception):  # whoever needs litellm meets the same error, and can show it
            load_litellm()

    threading.Thread(target=load_quietly, name="rlm-preload", daemon=True).start()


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
