"""Finding and reading the nearest .env file."""

import concurrent.futures
import io
import re
import threading
import time
from pathlib import Path

from rlm_workbench.decoding import decode
from rlm_workbench.errors import Error

PIPE_SECONDS = 15.0  # for a person to unlock their password manager
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")

_pipes: dict[tuple[Path, int], tuple[concurrent.futures.Future[bytes], float]] = {}


def read_env_file() -> tuple[Path | None, dict[str, str]]:
    """The .env in the working folder or above, and its variables."""
    folder = Path.cwd()
    for path in (parent / ".env" for parent in (folder, *folder.parents)):
        try:
            if path.is_file():
                return path, _variables(path.read_bytes())
            if path.is_fifo():
                return path, _variables(_read_pipe(path))
        except OSError as error:
            if path.parent == folder:  # one further up may be someone else's, on a shared machine
                raise Error(f"{path} cannot be read ({error.strerror}). Fix its permissions, or remove it.") from None
    return None, {}


def _variables(data: bytes) -> dict[str, str]:
    """`${NAME}` stands for an earlier line of the file. It never reaches into the environment, and else stays."""
    from dotenv import dotenv_values

    variables: dict[str, str] = {}
    for name, value in dotenv_values(stream=io.StringIO(decode(data)), interpolate=False).items():
        variables[name] = _REFERENCE.sub(lambda named: variables.get(named[1]) or named[2] or named[0], value or "")
    return variables


def _read_pipe(path: Path) -> bytes:
    """A pipe is read once in a process, and waited for once: its writer may ask for a password each time."""
    identity = path, path.stat().st_ino
    if identity not in _pipes:
        reading: concurrent.futures.Future[bytes] = concurrent.futures.Future()

        def read() -> None:
            try:
                reading.set_result(path.read_bytes())
            except OSError as error:
                reading.set_exception(error)

        _pipes[identity] = reading, time.monotonic() + PIPE_SECONDS
        threading.Thread(target=read, name="rlm-env-pipe", daemon=True).start()
    future, deadline = _pipes[identity]
    try:
        data = future.result(max(0, deadline - time.monotonic()))
    except TimeoutError:
        raise Error(f"{path} is a pipe, and nothing was written to it. Unlock the program that serves it.") from None
    if not data:  # it was denied, so the next reading asks again
        _pipes.pop(identity, None)
    return data
