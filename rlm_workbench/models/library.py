"""Sets litellm up: imported once, which takes seconds, and made to fetch nothing, print nothing and waste little."""

import contextlib
import functools
import gc
import importlib
import logging
import os
import threading
import uuid
import warnings
from datetime import datetime
from typing import Any

_OBSERVERS = ("callbacks", "input_callback", "success_callback", "failure_callback", "pre_call_rules", "max_budget")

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
    """Spare a call litellm's own pricing and logging, which are a third of the CPU that it takes.

    They stay where the user has given litellm a callback or a budget.
    """
    litellm = load_litellm()
    is_observed = any(getattr(litellm, name, None) or name in params for name in _OBSERVERS)
    if is_observed or litellm.logging_callback_manager.get_all_callbacks():
        return params
    call_id = str(uuid.uuid4())
    log = _quiet_log()(
        model=params["model"],
        messages=params["messages"],
        stream=params.get("stream", False),
        call_type="acompletion",
        start_time=datetime.now(),
        litellm_call_id=call_id,
        function_id="",
    )
    log.stream_options = params.get("stream_options")  # some providers' streams give their usage only if this asks
    return params | {"litellm_call_id": call_id, "litellm_logging_obj": log}


@functools.cache
def _quiet_log() -> type:
    """A `litellm.Logging` that does nothing after a reply. If litellm renames these methods, it is only slower."""

    class QuietLog(load_litellm().Logging):  # type: ignore[misc]
        def response_cost_calculator(self, *_: Any, **__: Any) -> None:
            return None

        def handle_sync_success_callbacks_for_async_calls(self, *_: Any, **__: Any) -> None:
            return None

        async def async_success_handler(self, *_: Any, **__: Any) -> None:
            return None

        def claim_stream_success(self) -> bool:
            return False

    return QuietLog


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
    # A pause can cancel a request between litellm's making its coroutine and awaiting it.
    warnings.filterwarnings("ignore", r"coroutine '\w+\.a\w*completion\w*' was never awaited", RuntimeWarning)
    if "LITELLM_LOG" not in os.environ:
        for name in ("LiteLLM", "LiteLLM Router"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
    importlib.import_module("openai.resources.chat")  # otherwise the first request pays for it
    return litellm
