"""Archives and Outlook's files for tests, made in memory."""

import io
import struct
import tarfile
import warnings
import zipfile

from rlm_workbench.context.files import read_files
from tests.support.files import write

_END, _NONE = 0xFFFFFFFE, 0xFFFFFFFF


def texts(name, content=None, **options):
    """The text of each document that a load gives, and the reason for each path that it skips."""
    if content is not None:
        write({name: content})
    files = read_files(name, **options)
    return {document.name: document.text for document in files.documents}, dict(files.skipped)


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", compression) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in members.items() if isinstance(members, dict) else members:
            archive.writestr(name, content)
    return packed.getvalue()


def tarred(members, compression="", links=()):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as archive:
        for name, content in members.items():
            entry, data = tarfile.TarInfo(name), content.encode() if isinstance(content, str) else content
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
        for name, kind, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, target
            archive.addfile(entry)
    return packed.getvalue()


def outlook_file(properties):
    """A .msg file. A key is a property's number, or the name of a folder, whose value is such a dict again."""
    return _compound_file(_streams(properties, 32))


def _streams(properties, header):
    streams, fixed = {}, bytes(header)
    for key, value in properties.items():
        if isinstance(value, dict):
            streams[key] = _streams(value, 24 if key.endswith("000D") else 8)
        elif isinstance(key, str):
            streams[key] = value
        elif isinstance(value, int):
            fixed += struct.pack("<HHIQ", 0x40 if value >> 32 else 3, key, 6, value)
        elif isinstance(value, str):
            streams[f"__substg1.0_{key:04X}001F"] = value.encode("utf-16-le")
        else:
            streams[f"__substg1.0_{key:04X}0102"] = value
    return streams | {"__properties_version1.0": fixed}


def _compound_file(tree):
    """A compound file of under 60 kB, whose streams are each under 4 kB and so lie in its mini stream."""
    entries, small, small_table = [["Root Entry", 5, _NONE, _NONE, 0, 0]], bytearray(), []

    def add(folder, parent):
        for name, content in folder.items():
            entry = [name, 1, parent[3], _NONE, 0, 0]  # name, type, sibling, child, start, size
            parent[3] = len(entries)
            entries.append(entry)
            if isinstance(content, dict):
                add(content, entry)
            else:
                entry[1], entry[4], entry[5] = 2, _chain(small_table, len(content), 64), len(content)
                small.extend(content + bytes(-len(content) % 64))

    add(tree, entries[0])
    table = [0xFFFFFFFD]
    entries[0][4:] = _chain(table, len(small), 512), len(small)
    small_index = struct.pack(f"<{len(small_table)}I", *small_table)
    directory = b"".join(
        struct.pack("<64sHBBIII36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _NONE, *rest)
        for name, kind, *rest in entries
    )
    index_start, directory_start = _chain(table, len(small_index), 512), _chain(table, len(directory), 512)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<9I", 1, directory_start, 0, 4096, index_start, -(-len(small_index) // 512), _END, 0, 0)
    sectors = [(header, b"\xff"), (struct.pack(f"<{len(table)}I", *table), b"\xff")]
    sectors += [(bytes(small), b"\0"), (small_index, b"\xff"), (directory, b"\0")]
    return b"".join(data + filler * (-len(data) % 512) for data, filler in sectors)


def _chain(table, size, sector):
    """Take sectors for so many bytes, and return the first."""
    if not size:
        return _END
    first = len(table)
    table += [*range(first + 1, first + -(-size // sector)), _END]
    return first
