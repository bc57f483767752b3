"""An audit sheet as a file that a spreadsheet opens without computing anything."""

import csv
import io
import re
from collections.abc import Callable

from seav_cli.core.extras import require_extra
from seav_cli.core.text import inert_cell
from seav_cli.reporting.audit.sample import KEY, NODE_QUESTIONS, OWN_VERDICT

Lines = list[dict[str, str]]

_CELL_UNITS = 32_000  # Excel holds 32,767 UTF-16 units in a cell
_CUT = "\n[Cut to fit a cell. 'seav show RUN ID' gives all of it.]"
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
_QUESTIONS = (OWN_VERDICT, *NODE_QUESTIONS)


def _cells(lines: Lines) -> list[list[str]]:
    return [list(lines[0]), *([_fitted(inert_cell(text)) for text in line.values()] for line in lines)]


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le")
    return text if len(units) <= 2 * _CELL_UNITS else units[: 2 * _CELL_UNITS].decode("utf-16-le", "ignore") + _CUT


def _as_csv(lines: Lines) -> bytes:
    output = io.StringIO()
    # Always quoted, so that a spreadsheet that splits at semicolons does not start a cell inside the text.
    csv.writer(output, quoting=csv.QUOTE_ALL).writerows(_cells(lines))
    return output.getvalue().encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def _as_xlsx(lines: Lines) -> bytes:
    require_extra("formats", "A sheet in xlsx", "openpyxl")
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    workbook = Workbook()
    sheet = workbook.active
    for cells in _cells(lines):
        sheet.append([_NOT_IN_XML.sub("\ufffd", cell) or None for cell in cells])
    choices = DataValidation(type="list", formula1='"yes,no"')
    sheet.add_data_validation(choices)
    for header, *cells in sheet.columns:
        header.font, letter = Font(bold=True), header.column_letter
        sheet.column_dimensions[letter].width = 15 if header.value in (KEY, "id", *_QUESTIONS) else 55
        if header.value in _QUESTIONS:
            choices.add(f"{letter}2:{letter}{len(lines) + 1}")
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    sheet.freeze_panes = "B2"
    output = io.BytesIO()
    workbook.save(output)
    return output.getvalue()


WRITERS: dict[str, Callable[[Lines], bytes]] = {"csv": _as_csv, "xlsx": _as_xlsx}
