"""OpenDocument's namespaces, as lxml writes them before a name."""

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"

CHART = f"{{{_OASIS}:chart:1.0}}"
DRAW = f"{{{_OASIS}:drawing:1.0}}"
FO = f"{{{_OASIS}:xsl-fo-compatible:1.0}}"
FORM = f"{{{_OASIS}:form:1.0}}"
OFFICE = f"{{{_OASIS}:office:1.0}}"
PRESENTATION = f"{{{_OASIS}:presentation:1.0}}"
STYLE = f"{{{_OASIS}:style:1.0}}"
SVG = f"{{{_OASIS}:svg-compatible:1.0}}"
TABLE = f"{{{_OASIS}:table:1.0}}"
TEXT = f"{{{_OASIS}:text:1.0}}"

FIELDMARK = "{urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0}"  # Word's fields, in LibreOffice
LIBREOFFICE = "{urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0}"

HREF = "{http://www.w3.org/1999/xlink}href"
ID = "{http://www.w3.org/XML/1998/namespace}id"
