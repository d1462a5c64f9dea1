"""How much one load takes, and unpacking that stays within it."""

import gzip
import io
import zipfile

from rlm_workbench.errors import Error

MAX_TEXT = 1 << 30  # bytes, in one file and in one load
MAX_FILES = 100_000
MAX_EXPANSION = 200  # times the packed size, for anything that unpacks to more than the next
ANY_EXPANSION_UP_TO = 100 << 20

NARROW = "Load a part of it, or narrow it with include= or exclude=."


def gunzip(data: bytes) -> bytes:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
        unpacked = packed.read(_allowance(data) + 1)
    _check_expansion(data, len(unpacked))
    return unpacked


def check_zip(data: bytes) -> None:
    """Refuse an Office file or a book by the sizes that it declares, before anything is unpacked."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            _check_expansion(data, sum(member.file_size for member in archive.infolist()))


def amount(size: int) -> str:
    return f"{size / (1 << 30):.3g} GB" if size >= 1 << 30 else f"{size / (1 << 20):,.0f} MB"


def _allowance(data: bytes) -> int:
    return min(MAX_TEXT, max(ANY_EXPANSION_UP_TO, MAX_EXPANSION * len(data)))


def _check_expansion(data: bytes, unpacked: int) -> None:
    if unpacked > _allowance(data):
        raise Error(
            f"it unpacks to more than the limit of {amount(_allowance(data))} for a file of its size; "
            "if it is sound, unpack or export it and load a part"
        )
