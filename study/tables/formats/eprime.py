"""The text log that E-Run writes beside its .edat file."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ...errors import SortalError
from .rows import Rows, columns_of_records, rows_of_columns

_HEADER, _FRAME = "*** Header Start ***", "*** LogFrame Start ***"
_ENDS = ("*** Header End ***", "*** LogFrame End ***")


@dataclass
class _Frame:
    """A run of a procedure. It is logged when it ends, and so after those that ran inside it."""

    level: int
    line: int
    fields: dict[str, str] = field(default_factory=dict)


def is_eprime_log(text: str) -> bool:
    return text[:200].lstrip().startswith(_HEADER)


def eprime_rows(text: str, path: Path, left_out: Counter[str]) -> Rows:
    """A row for each innermost frame, with the fields of its block and of the session."""
    rows: list[_Frame] = []
    session_start, header, levels = 0, dict[str, str](), list[str]()
    for frame in _frames(text, path, left_out, levels):
        if frame.level == 0:
            session_start, header = len(rows), frame.fields
            continue
        first_inside = len(rows)
        while first_inside > session_start and rows[first_inside - 1].level > frame.level:
            first_inside -= 1
        name = levels[frame.level - 1] if frame.level <= len(levels) else frame.level
        for row in rows[first_inside:]:
            row.level = frame.level
            for key, value in frame.fields.items():
                clashes = key in row.fields and key not in header
                row.fields.setdefault(f"{key}[{name}]" if clashes else key, value)
        if first_inside == len(rows) and frame.level > 1:
            frame.fields = header | frame.fields
            rows.append(frame)
    columns = columns_of_records((row.fields for row in rows), path)
    return rows_of_columns(columns, [row.line for row in rows])


def _frames(text: str, path: Path, left_out: Counter[str], levels: list[str]) -> Iterator[_Frame]:
    """The header counts as a frame of level 0. Its names of the levels are added to `levels`."""
    frame, level, lines = None, 1, text.splitlines()  # a crash may have torn the last
    for number, line in enumerate(map(str.strip, lines), 1):
        key, colon, value = (part.strip() for part in line.partition(":"))
        if line in (_HEADER, _FRAME) and frame is None:
            frame = _Frame(0 if line == _HEADER else level, number)
        elif line in _ENDS and frame:
            yield frame
            frame = None
        elif frame is None and key == "Level" and value.isdecimal() and len(value) < 3:
            level = max(1, int(value))
        elif frame and frame.level == 0 and key == "LevelName":
            levels.append(value)
        elif frame and colon:
            frame.fields[key] = value
        elif line and number < len(lines) and ("***" in line or frame is None):
            raise SortalError(
                f"{path}, line {number}: this E-Prime log is damaged here. Restore the file, or "
                "export the .edat file from E-DataAid as text."
            )
    if frame:
        left_out[f"footer (line {frame.line}, a frame that the run did not finish)"] += 1
