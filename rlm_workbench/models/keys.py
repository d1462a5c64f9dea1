"""Settings and keys from the environment or .env, and their removal from any text that is kept or shown."""

import contextlib
import os
import re
import threading
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl

from rlm_workbench.errors import Error
from rlm_workbench.models.env_file import read_env_file

HIDDEN = "[redacted]"

_SECRET_NAME = re.compile(
    r"(api|access|secret|master|subscription)[-_]?key(_id)?$|(^|[-_])secret$|^(key|token)$|authorization$"
    r"|(^|[-_])(api|auth|access|bearer|session|refresh|secret|ad|hf|hub|gh|github)[-_]token$",
    re.IGNORECASE,
)
# Such a name may as well hold a tokenizer's marker or a file's path, so its value decides.
_DOUBTFUL_NAME = re.compile(r"(^|[-_])(token|credentials)$", re.IGNORECASE)
_MARKER_NAME = re.compile(r"(^|[-_])(pad|eos|bos|eot|unk|sep|cls|mask|stop)[-_]token$", re.IGNORECASE)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{20}|(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{8}")
_PASSWORD_IN_URL = re.compile(r"(?<=://)[^/@\s:]*:([^/@\s]+)@")

_lock = threading.Lock()
_keys: tuple[str, ...] = ()  # longest first, so that a key which contains another goes whole
_environment_size = -1


class Place(NamedTuple):
    """Where settings come from: the environment, or a .env file."""

    name: str
    variables: dict[str, str]


def places() -> tuple[Place, Place]:
    """The environment, and the nearest .env in the working folder or above, less what is empty."""
    global _environment_size
    environment = dict(os.environ)
    _environment_size = len(environment)
    hide(environment)
    path, from_file = read_env_file()
    hide(from_file)
    return _place("the environment", environment), _place(os.path.relpath(path or ".env"), from_file)


def _place(name: str, variables: dict[str, str]) -> Place:
    return Place(name, {variable: value.strip() for variable, value in variables.items() if value.strip()})


def settings() -> dict[str, str]:
    """The environment over the nearest .env."""
    environment, file = places()
    return file.variables | environment.variables


def found_keys() -> list[str]:
    """The names of the API keys that are set."""
    return sorted(name for name in settings() if name.endswith(("_API_KEY", "ANTHROPIC_AUTH_TOKEN")))


def hide(params: Mapping[str, object]) -> dict[str, object]:
    """A copy without the secrets, at any depth. From now on `redact` removes them too."""
    return {name: _hidden(str(name), value) for name, value in params.items()}


def holds_secret(name: str, value: object) -> bool:
    """Whether a parameter is a credential, or has one in it."""
    return HIDDEN in str(_hidden(name, value))


def _is_credential(name: str, value: object) -> bool:
    if isinstance(value, int | float | None):
        return False
    if _SECRET_NAME.search(name):
        return True
    if not _DOUBTFUL_NAME.search(name) or _MARKER_NAME.search(name):
        return False
    return not isinstance(value, str) or (bool(_RANDOM_RUN.search(value)) and not value.startswith(("/", "~", "<")))


def _hidden(name: str, value: object) -> object:
    if _is_credential(name, value):
        if isinstance(value, str):
            _remember(value.strip().removeprefix("Bearer ").removeprefix("Basic "))
        return HIDDEN
    if isinstance(value, Mapping):
        return hide(value)
    if isinstance(value, list | tuple):
        return [_hidden(name, item) for item in value]
    if isinstance(value, str) and value.startswith(("http://", "https://")):
        in_query = [secret for field, secret in parse_qsl(value.partition("?")[2]) if _is_credential(field, secret)]
        for secret in in_query + _PASSWORD_IN_URL.findall(value):
            _remember(secret)
            value = value.replace(f"={secret}", f"={HIDDEN}").replace(f":{secret}@", f":{HIDDEN}@")
    return value


def _remember(key: str) -> None:
    global _keys
    # Local servers are given dummies such as "none" or "not-needed", which also occur in ordinary text.
    is_dummy = len(key) < 8 or (len(key) < 12 and (key.isdigit() or not any(map(str.isdigit, key))))
    with _lock:
        if not is_dummy and not key.startswith("${") and key not in _keys:
            _keys = tuple(sorted((*_keys, key), key=len, reverse=True))


def redact(text: str) -> str:
    """The text without any key that this process has seen."""
    if len(os.environ) != _environment_size:
        with contextlib.suppress(Error, OSError):  # naming a model reports these
            settings()
    for key in _keys:
        text = text.replace(key, HIDDEN)
    return text


def redact_unfinished(text: str) -> str:
    """`redact` for a reply that is still arriving: an ending that may turn out to be a key is held back."""
    text = redact(text)
    end = len(text)
    for key in _keys:
        start = text.find(key[:4], max(0, len(text) - len(key)))
        while start >= 0 and not key.startswith(text[start:]):
            start = text.find(key[:4], start + 1)
        if start >= 0:
            end = min(end, start)
    return text[:end]
