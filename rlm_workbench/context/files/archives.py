"""Compressed files, and the members of zip and tar archives. All is unpacked in memory."""

import bz2
import gzip
import io
import lzma
import re
import stat
import tarfile
import zipfile
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple
lazy from compression import zstd

from rlm_workbench.context.files import limits
from rlm_workbench.context.files.naming import inner_path
from rlm_workbench.decoding import decode, infer_encoding
from rlm_workbench.errors import Error

_COMPRESSED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)|(?P<zstd>\x28\xb5\x2f\xfd)"
)
_OPENERS: dict[str | None, Callable[[io.BytesIO], Any]] = {
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda packed: zstd.open(packed),
}
_IS_ENCRYPTED, _NAME_IS_UTF8 = 0x1, 0x800
# Windows writes a zip's names in its console's code page, and macOS in UTF-8 without saying so.
_NAME_ENCODINGS = ("utf-8", "cp437", "cp850", "cp852", "cp866", "cp932", "cp949", "gb18030", "big5hkscs")
_LINK, _DEVICE = "a link inside an archive", "a device, a pipe or a socket"


class Member(NamedTuple):
    path: str
    read: Callable[[], bytes]  # raises an `Error` with the reason, for one that has no bytes to give


def is_compressed(head: bytes) -> bool:
    return bool(_COMPRESSED.match(head))


def decompressed(data: bytes, allowance: limits.Allowance) -> bytes:
    """The bytes without their layers of gzip, bzip2, xz or zstd."""
    for _ in range(limits.MAX_NESTING):
        if not (packing := _COMPRESSED.match(data)):
            break
        with _OPENERS[packing.lastgroup](io.BytesIO(data)) as packed:
            data = packed.read(allowance.left + 1)
        allowance.spend(len(data))
    return data


def zip_members(data: bytes, allowance: limits.Allowance) -> list[Member]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    entries = [entry for entry in archive.infolist() if not entry.filename.endswith(("/", "\\"))]
    undeclared = {entry: raw for entry in entries if (raw := _undeclared_name(entry))}
    encoding = infer_encoding(b"\n".join(undeclared.values()), _NAME_ENCODINGS)
    return [
        Member(
            inner_path(decode(undeclared[entry], encoding) if entry in undeclared else entry.filename),
            partial(_read_zipped, archive, entry, allowance),
        )
        for entry in entries
    ]


def tar_members(data: bytes, allowance: limits.Allowance) -> list[Member]:
    archive = tarfile.TarFile(fileobj=io.BytesIO(data), encoding="utf-8")
    entries = [entry for entry in archive if not entry.isdir()]
    if not data.startswith(bytes(tarfile.BLOCKSIZE), archive.offset) and archive.offset != len(data):
        raise tarfile.ReadError("its list of files breaks off")  # the library takes a bad header for the end
    return [
        Member(
            inner_path(decode(entry.name.encode("utf-8", "surrogateescape"))),
            partial(_read_tarred, archive, entry, allowance),
        )
        for entry in entries
    ]


def _undeclared_name(entry: zipfile.ZipInfo) -> bytes | None:
    """The bytes of a name whose encoding the archive does not state, which the library has taken for cp437."""
    has_unicode_copy = entry.filename != entry.orig_filename.replace("\\", "/") and "\\" not in entry.filename
    if entry.filename.isascii() or entry.flag_bits & _NAME_IS_UTF8 or has_unicode_copy:
        return None
    return entry.orig_filename.encode("cp437")


def _read_zipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, allowance: limits.Allowance) -> bytes:
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Error(_LINK)
    if entry.flag_bits & _IS_ENCRYPTED:
        raise Error("encrypted; unpack it with its password and load the folder")
    allowance.spend(entry.file_size)
    try:
        with archive.open(entry) as member:
            return member.read(entry.file_size + 1)  # with no size, it would unpack all of one that understates its own
    except NotImplementedError:
        raise Error("packed by a method that cannot be read; unpack it and load the folder") from None


def _read_tarred(archive: tarfile.TarFile, entry: tarfile.TarInfo, allowance: limits.Allowance) -> bytes:
    if entry.issym() or entry.islnk():
        raise Error(_LINK)
    member = archive.extractfile(entry)
    if member is None:
        raise Error(_DEVICE)
    if entry.issparse():  # any other takes no more room than it has in the archive
        allowance.spend(entry.size)
    return member.read()
