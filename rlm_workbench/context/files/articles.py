"""Word processors' files, and the slides that are not PowerPoint's of today. Each is told by its content."""

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.package import Package, tag_of
from rlm_workbench.context.files.sections import cited_by_section
from rlm_workbench.context.structure import kind_of
from rlm_workbench.errors import Error
lazy from rlm_workbench.context.files.old_office import read_old_office
lazy from rlm_workbench.context.files.opendocument.documents import document_text
lazy from rlm_workbench.context.files.opendocument.slides import read_presentation
lazy from rlm_workbench.context.files.word import word_text


def read_office(name: str, data: bytes) -> Document:
    try:
        document = _read_package(name, Package(data)) if data.startswith(b"PK") else None
        return document or read_old_office(name, data)
    except RecursionError as error:
        raise Error("its tables, lists or boxes are nested too deeply; export it as text or PDF") from error


def _read_package(name: str, package: Package) -> Document | None:
    """None for a zip that is no docx, odt or odp."""
    package.refuse_if_encrypted()
    parts = {relation.kind: relation.part for relation in package.related("").values()}
    part = parts.get("officeDocument") or ("word/document.xml" if package.name("word/document.xml") else "content.xml")
    root, figures = package.xml(part), Figures()
    if root is None:
        return None
    if tag_of(root) == "document":
        text = word_text(package, part, root, figures)
    elif (body := root.find("{*}body/{*}text")) is not None:
        text = document_text(package, root, body, figures)
    elif root.find("{*}body/{*}presentation") is not None:
        return read_presentation(name, package, root)
    else:
        return None
    return cited_by_section(name, text + "\n", kind_of(name), figures)
