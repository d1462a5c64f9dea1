"""Books in epub: each chapter is read as a web page."""

import posixpath
from functools import partial

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.package import Package
from rlm_workbench.context.files.sections import cited_by_section
from rlm_workbench.context.files.web_pages import html_text
from rlm_workbench.errors import Error


def read_book(name: str, data: bytes) -> Document:
    package, figures = Package(data), Figures()
    locked = _encrypted_parts(package)
    title, chapters = _contents(package)
    texts, missing = [f"# {title}"] if title else [], []
    for chapter in chapters:
        if package.name(chapter) in locked:
            raise Error("encrypted with DRM; load a copy without it")
        page = package.read(chapter)
        if page is None:
            missing.append(chapter)
        elif text := html_text(page, figures, partial(_read_beside, package, chapter)):
            texts.append(text)
    document = cited_by_section(name, "\n\n".join(texts) + "\n", "book", figures)
    if missing:
        document.unread = f"{len(missing)} of its chapters, such as {missing[0]}, are missing from the file"
    return document


def _contents(package: Package) -> tuple[str, list[str]]:
    """The book's title, and the paths of its pages in reading order."""
    container = package.xml("META-INF/container.xml")
    root = None if container is None else container.find(".//{*}rootfile")
    path = "" if root is None else root.get("full-path", "")
    contents = package.xml(path)
    if contents is None:
        raise Error("damaged, or not what its name says (it has no list of chapters); save it again")
    addresses = {item.get("id"): item.get("href", "") for item in contents.iterfind(".//{*}item")}
    listed = dict.fromkeys(entry.get("idref", "") for entry in contents.iterfind(".//{*}itemref"))
    title = " ".join(contents.findtext(".//{*}title", "").split())
    return title, [_beside(path, addresses.get(chapter, chapter)) for chapter in listed]


def _encrypted_parts(package: Package) -> set[str]:
    """Many a book without DRM has some too, since fonts are scrambled in the same way."""
    listing = package.xml("META-INF/encryption.xml")
    parts = () if listing is None else listing.iterfind(".//{*}CipherReference")
    return {name for part in parts if (name := package.name(part.get("URI", "")))}


def _read_beside(package: Package, chapter: str, address: str) -> bytes | None:
    return package.read(_beside(chapter, address))


def _beside(part: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), address.partition("#")[0])).lstrip("/")
