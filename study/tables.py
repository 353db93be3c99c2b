"""The one reader of delimited text: trial logs, item tables, imports and ANOVA input.

Cells stay text until a caller asks for numbers, so `007` is never 7, and each row keeps its
line number for messages.
"""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

from .errors import SortalError, choose_from, did_you_mean, listed
from .files import read_text

_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null"})
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")
_FORMULA = re.compile(r"'*[=+\-@].")


def disarmed(cell: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading quote, which `rearmed` drops."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def rearmed(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and disarmed(cell[1:]) == cell else cell


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def natural_order(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts p2 before p10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, list[str]]
    lines: list[int]

    def __len__(self) -> int:
        return len(self.lines)

    def error(self, row: int, column: str, problem: str) -> SortalError:
        return SortalError(f"{self.path}, line {self.lines[row]}, column '{column}': {problem}")

    def text(self, column: str) -> list[str]:
        if column not in self.columns:
            raise SortalError(
                f"{self.path} has no column '{column}'. {did_you_mean(column, self.columns)}"
                f"Its columns are: {listed(self.columns)}."
            )
        return self.columns[column]

    def optional_text(self, column: str) -> list[str]:
        return self.columns.get(column, [""] * len(self))

    def filled_text(self, column: str) -> list[str]:
        """A column with a value in every row. 'None' is allowed, as the name of a condition."""
        cells = self.text(column)
        gaps = {cell for cell in set(cells) if is_missing(cell) and cell.casefold() != "none"}
        if gaps:
            row = min(cells.index(gap) for gap in gaps)
            raise self.error(row, column, "the value is missing. Fill it in, or remove the row.")
        return cells

    def choices(self, column: str, allowed: Collection[str], *, optional: bool = False) -> list[str]:
        cells = self.optional_text(column) if optional else self.text(column)
        unknown = set(cells) - set(allowed) - ({""} if optional else set())
        if unknown:
            row = min(cells.index(cell) for cell in unknown)
            cure = choose_from(cells[row], allowed)
            raise self.error(row, column, f"'{cells[row]}' is not in the design. {cure}")
        return cells

    def numbers(self, column: str, *, optional: bool = False) -> list[float]:
        """A numeric column. If optional, a missing value is NaN."""
        cells = self.text(column)
        self._check_decimal_marks(column)
        values = []
        for row, cell in enumerate(cells):
            value = float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else math.nan
            if not math.isfinite(value) and not (optional and is_missing(cell)):
                cause = f"'{cell}' is not a number" if cell else "the number is missing"
                raise self.error(row, column, f"{cause}. Write a plain number, such as 1234.5.")
            values.append(value)
        return values

    def _check_decimal_marks(self, column: str) -> None:
        cells = self.columns[column]
        commas = [cell for cell in cells if "," in cell and _NUMBER.fullmatch(cell)]
        if commas and (
            all(_MAYBE_THOUSANDS.fullmatch(cell) for cell in commas)
            or any("." in cell for cell in cells)
        ):
            raise self.error(
                cells.index(commas[0]),
                column,
                f"the comma in '{commas[0]}' could mark decimals or thousands. Save the column "
                "with a decimal point and no thousands separator.",
            )


def read_table(path: Path) -> Table:
    return parse_table(read_text(path), path)


def parse_table(text: str, path: Path) -> Table:
    """Parse a header and rows, separated by commas, semicolons or tabs."""
    rows, lines = _split_rows(text, path)
    if not rows:
        raise SortalError(f"{path} is empty. It needs a row of column names, then the data.")
    header = rows[0]
    repeated = [name for name, count in Counter(header).items() if name and count > 1]
    if repeated:
        raise SortalError(f"{path} has two columns named '{repeated[0]}'. Rename one of them.")
    width = max(index for index, name in enumerate(header) if name) + 1
    for row, line in zip(rows[1:], lines[1:], strict=True):
        if len(row) < width or any(row[len(header) :]):
            raise SortalError(
                f"{path}, line {line}: the row has {len(row)} cells, but the header on line "
                f"{lines[0]} has {width}. Remove any titles and notes, and quote cells that "
                "contain the separator."
            )
        if row == header:
            raise SortalError(f"{path}, line {line}: the header is repeated. Remove this line.")
    columns = {name: [row[index] for row in rows[1:]] for index, name in enumerate(header) if name}
    return Table(path, columns, lines[1:])


def _split_rows(text: str, path: Path) -> tuple[list[list[str]], list[int]]:
    header = next((line for line in io.StringIO(text, newline=None) if line.strip()), "")
    separator = max(",;\t", key=re.sub(r'"[^"]*"', "", header).count)
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
    rows, lines, line = [], [], 1
    try:
        for cells in reader:
            row = [rearmed(cell.strip()) for cell in cells]
            if any(row):
                rows.append(row)
                lines.append(line)
            line = reader.line_num + 1
    except csv.Error as error:
        raise SortalError(
            f"{path}, line {line}: cannot be read as CSV ({error}). Look for a stray quote."
        ) from None
    return rows, lines


def format_rows(rows: Iterable[Iterable[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(disarmed, row) for row in rows)
    return buffer.getvalue()
