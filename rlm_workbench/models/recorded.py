"""A model that replays a recording. Each reply is keyed by what was asked, so it is never served for anything else."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.models.cache import key_of
from rlm_workbench.models.offline import OfflineClient, reply_to
from rlm_workbench.models.protocol import Failure, FailureKind, Reply, Request, Source

FORMAT, VERSION = "rlm-recording", 1
LABEL = "Recorded, model-written replies. The cells in them really run when they are replayed."


class Recording:
    """Whole `replies`, and the `items` of llm_map one by one, so that a replay may batch them differently."""

    def __init__(self) -> None:
        self.replies: dict[str, str] = {}
        self.items: dict[str, dict[str, Any]] = {}

    @classmethod
    def read(cls, path: Path) -> Recording:
        """One file, or all the .json files of a folder."""
        recording = cls()
        for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
            try:
                data = json.loads(file.read_bytes())
                if data["format"] != FORMAT:
                    raise ValueError
                if data["version"] > VERSION:
                    raise Error(f"{file} was recorded by a later release. Upgrade rlm-workbench.")
                recording.replies |= {key: str(text) for key, text in data["replies"].items()}
                recording.items |= {key: dict(item) for key, item in data["items"].items()}
            except OSError as error:
                raise Error(f"Cannot open the recording {file}: {error.strerror}.") from None
            except ValueError, LookupError, TypeError, AttributeError:
                raise Error(f"{file} is not a recording. run.record(path) writes one.") from None
        return recording

    def text(self) -> str:
        data = {"format": FORMAT, "version": VERSION, "label": LABEL, "replies": self.replies, "items": self.items}
        return json.dumps(data, indent=1) + "\n"


def recording_key(fingerprint: str, identity: str) -> str:
    return key_of(fingerprint, identity)[:24]


class Recorded(OfflineClient):
    name = "recorded"

    def __init__(self, recording: Recording, fingerprint: Callable[[], str]) -> None:
        self._recording, self._fingerprint = recording, fingerprint

    def stored(self, request: Request) -> Reply:
        keys = [recording_key(self._fingerprint(), each) for each in request.items or [request.identity]]
        try:
            if not request.items:
                return reply_to(request, self._recording.replies[keys[0]], Source.RECORDING)
            lines = [json.dumps({"id": number} | self._recording.items[key]) for number, key in enumerate(keys, 1)]
        except KeyError:
            raise Failure(
                FailureKind.UNRECORDED,
                "The run has left the recorded path: the recording has no reply for this question, context, contract "
                'and cells. Finish it with a live model, or by hand with the model "manual".',
            ) from None
        return reply_to(request, "\n".join(lines), Source.RECORDING)
