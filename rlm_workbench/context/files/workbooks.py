"""Spreadsheets: each sheet's name, then a line of tab-separated values for each row, empty rows too."""

import io
from unicodedata import normalize

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.structure.headings import Heading, nest
from rlm_workbench.context.structure.tables import HEADER_WITHIN, header_index
from rlm_workbench.errors import Error


def read_workbook(name: str, data: bytes) -> Document:
    import python_calamine as calamine

    sheets, headers, has_values = [], [], False
    try:
        with calamine.load_workbook(io.BytesIO(data)) as workbook:
            titles = workbook.sheet_names
            for index, title in enumerate(titles):
                sheet = workbook.get_sheet_by_index(index, load_merged_cells=False)
                values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                rows = [[_cell(v.value if isinstance(v, calamine.CellError) else v) for v in row] for row in values]
                lines = ["\t".join(row).rstrip("\t") for row in rows]
                header = header_index(rows[:HEADER_WITHIN])
                headers.append("" if header is None else lines[header])
                sheets.append("\n".join([f"# {title}", *lines]))
                has_values = has_values or any(lines)
    except calamine.PasswordError as error:
        raise Error("encrypted; save a copy without the password") from error
    text, units = join_units("sheet", sheets if has_values else [])
    found = nest((Heading(start, 1, title) for start, title in zip(units.starts, titles, strict=False)), len(text))
    return Document(name, text, "workbook", units=units, sections=found, sheet_headers=headers)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # the digits that a spreadsheet keeps: 3, not 3.0, and 0.3, not 0.30000000000000004
    if isinstance(value, bool):
        return str(value).upper()
    return normalize("NFC", " ".join(str(value).replace("\t", " ").splitlines()))
