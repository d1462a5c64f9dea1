"""An Office, OpenDocument or epub file: a zip of XML parts."""

import io
import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote

lazy from lxml import etree

from rlm_workbench.errors import Error

type Element = etree._Element


class Relation(NamedTuple):
    kind: str  # the last word of its type, such as "chart" or "image"
    part: str  # the path of what it leads to, which for an outside address is in no package


class Package:
    def __init__(self, data: bytes) -> None:
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self._names = {name.replace("\\", "/").lower(): name for name in self.zip.namelist()}

    def name(self, part: str) -> str | None:
        """A part's name in the zip, where programs differ in case, slashes and escapes. None if it is not there."""
        return self._names.get(part.lower()) or self._names.get(unquote(part).lower())

    def read(self, part: str) -> bytes | None:
        name = self.name(part)
        return self.zip.read(name) if name else None

    def xml(self, part: str) -> Element | None:
        data = self.read(part)
        return None if data is None else parse(data)

    def refuse_if_encrypted(self) -> None:
        """OpenDocument says so in its manifest. An encrypted Office file is no zip."""
        if b"encryption-data" in (self.read("META-INF/manifest.xml") or b""):
            raise Error("encrypted; save a copy without the password")

    def related(self, part: str) -> dict[str, Relation]:
        """What a part of an Office file points to, by id. The part "" is the package itself."""
        folder, file = posixpath.split(part)
        links = self.xml(posixpath.join(folder, "_rels", f"{file}.rels"))
        related = {}
        for link in () if links is None else links:
            target = posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            is_outside = link.get("TargetMode") == "External"
            related[link.get("Id", "")] = Relation(
                posixpath.basename(link.get("Type", "")), "" if is_outside else target
            )
        return related


def parse(xml: bytes | str, recover: bool = False) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True, recover=recover
    )
    return etree.fromstring(xml, parser)


def tag_of(element: Element) -> str:
    """Its name without the namespace, which differs between the strict and the usual form of a format."""
    return str(element.tag).rpartition("}")[2]
