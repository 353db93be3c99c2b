"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from ...errors import SortalError
from .rows import Rows, chosen_name, require_within_limits, unpacks_too_far

_MOST_XML_BYTES = 1_000_000_000


def sheet_rows(data: bytes, sheet: str | None, path: Path) -> Rows:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_XML_BYTES:
                raise unpacks_too_far(path)
            if "[Content_Types].xml" not in archive.namelist():
                raise SortalError(
                    f"{path} is a zip archive, and no Excel workbook. Unzip it and name the "
                    "folder or, if it is a spreadsheet, save it as .xlsx or CSV."
                )
            sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
            uncomputed = any(
                re.search(rb"</f>\s*(<v\s*/>|<v></v>|</c>)", _numeric(xml)) for xml in sheets
            )
        if uncomputed:
            raise SortalError(
                f"{path} has formulas whose results were never stored. Open it in a spreadsheet "
                "program and save it."
            )
        with warnings.catch_warnings(action="ignore"):  # about styles that do not matter here
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            chosen = _choose_sheet(book, sheet, path)
            rows, width = [], 0
            for row in chosen.iter_rows():
                rows.append([_shown(cell) for cell in row])
                while rows[-1] and not rows[-1][-1]:  # formatting can reach the sheet's edge
                    rows[-1].pop()
                width = max(width, len(rows[-1]))
                require_within_limits(len(rows), width, path)
    except SortalError:
        raise
    except Exception as error:  # the zip, XML and workbook layers each raise their own
        raise SortalError(
            f"{path} cannot be read as an Excel workbook ({error}). Save it as .xlsx or CSV."
        ) from None
    return ((line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1))


def _numeric(xml: bytes) -> bytes:
    """A sheet's XML without the formulas that give text, whose result may rightly be empty."""
    return re.sub(rb'<c [^>]*t="str"[^>]*>.*?</c>', b"", xml) if b"</f>" in xml else b""


def _choose_sheet(book: Any, wanted: str | None, path: Path) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
    used = (name for name in sheets if any(map(any, sheets[name].iter_rows(values_only=True))))
    names = list(sheets if wanted is not None else used) or [book.worksheets[0].title]
    return sheets[chosen_name(names, wanted, "sheet", path)]


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        padded = re.fullmatch("0+", cell.number_format or "")  # 7 shown as 007
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return "" if value is None else str(value)
