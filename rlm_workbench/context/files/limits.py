"""How much one load takes, and unpacking that stays within it."""

import io
import zipfile
from pathlib import Path

from rlm_workbench.errors import Error

MAX_TEXT = 1 << 30  # bytes, in one file and in one load
MAX_FILES = 100_000
MAX_EXPANSION = 200  # times the packed size, for anything that unpacks to more than the next
ANY_EXPANSION_UP_TO = 100 << 20
MAX_NESTING = 10  # archives or mails within one another

NARROW = "Load a part of it, or narrow it with include= or exclude=."


class LoadTooLarge(Error):
    """The whole load is refused."""


class UnpacksTooFar(Error):
    """A file is skipped, with all that it holds."""


class Allowance:
    """The bytes that one file may still unpack to. All that is inside it draws on the same one, however deep."""

    def __init__(self, packed_size: int) -> None:
        self._whole = self.left = min(MAX_TEXT, max(ANY_EXPANSION_UP_TO, MAX_EXPANSION * packed_size))

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise UnpacksTooFar(
                f"it unpacks to more than the limit of {amount(self._whole)} for a file of its size; "
                "if it is sound, unpack or export it and load a part"
            )


def check_zip(data: bytes, allowance: Allowance) -> None:
    """Refuse an Office file or a book by the sizes that it declares, before anything is unpacked."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            allowance.spend(sum(member.file_size for member in archive.infolist()))


def check_count(count: int, where: Path) -> None:
    if count > MAX_FILES:
        raise LoadTooLarge(f"{where} holds more than the limit of {MAX_FILES:,} files. {NARROW}")


def check_text(size: int, where: Path) -> None:
    if size > MAX_TEXT:
        raise LoadTooLarge(f"{where} holds more than the limit of {amount(MAX_TEXT)} of text. {NARROW}")


def amount(size: int) -> str:
    return f"{size / (1 << 30):.3g} GB" if size >= 1 << 30 else f"{size / (1 << 20):,.0f} MB"
