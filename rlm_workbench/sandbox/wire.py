"""The bytes between host and worker. The worker sends bounded frames of JSON; only the host sends pickles."""

import json
import pickle
from typing import IO, Any

from rlm_workbench.errors import Error

LARGEST_MESSAGE = 256 * 2**20
KEPT_OUTPUT = 100_000  # characters at each end of a cell's output
_MARK = b"\xf5rlm"


def write_frame(stream: IO[bytes], message: dict[str, Any]) -> None:
    """Send a message to the host."""
    body = json.dumps(message, ensure_ascii=False).encode("utf-8", "replace")
    if len(body) > LARGEST_MESSAGE:
        raise Error(f"At most {LARGEST_MESSAGE >> 20} MB can leave the sandbox at once. Send the value in parts.")
    stream.write(_MARK + len(body).to_bytes(4, "big") + body)
    stream.flush()


def read_frame(stream: IO[bytes]) -> dict[str, Any]:
    """The worker's next message. ValueError if the stream has ended or holds anything else."""
    if stream.read(len(_MARK)) != _MARK:
        raise ValueError("not a frame")
    size = int.from_bytes(stream.read(4), "big")
    if size > LARGEST_MESSAGE:
        raise ValueError("too large a frame")
    message = json.loads(stream.read(size))
    if not isinstance(message, dict):
        raise ValueError("not a message")
    return message


class ParcelReader(pickle.Unpickler):
    """Reads one message from the host, in which some text travels as UTF-8 bytes."""

    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream)
        self._texts: dict[int, tuple[bytearray, str]] = {}

    def persistent_load(self, pid: bytearray) -> str:
        if id(pid) not in self._texts:
            self._texts[id(pid)] = pid, pid.decode("utf-8", "surrogatepass")
        return self._texts[id(pid)][1]
