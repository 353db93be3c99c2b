"""What `sortal import` says when it is given files and no mapping."""

import math
import re
from pathlib import Path

from ..errors import listed
from ..tables.reader import Reading, read_table
from ..tables.table import Table, is_missing, loose, number_in
from .mapping import FILE_NAME_COLUMN, ImportMapping

_USUAL_NAMES = {
    "participant": r"(participant|subj(ect)?|pp|sid|pid)( ?(private |public )?(id|nr|number))?|id",
    "label": r".*(corr(ect)? ?(ans(wer)?|resp(onse)?|key)|\.cresp)|(log)?cat(egory)?|label|answer",
    "response": r"resp(onse)?|choice|key press|.*\.(keys|resp)",
    "rt": r"rt|(reaction|response) time|latency|.*\.rt",
    "context": r"context|background",
    "between": r"cond(ition)?|group|type",
}
_NOT_FEATURES = (
    r".*(trial|block|time|date|phase|session|version|index|number|corr|accura|error"
    r"|\.|this|display|screen|zone|procedure|running).*"
)


def propose(folder: Path, files: list[Path], mapping: ImportMapping) -> str:
    reading = Reading(header=mapping.columns, sheet=mapping.sheet, encoding=mapping.encoding)
    table = read_table(files[0], reading)
    filled = {
        name: [c for c in cells if not is_missing(c)] for name, cells in table.columns.items()
    }
    width = min(30, max(map(len, filled)))
    lines = [f"Say what the columns mean. {files[0]} has {len(table):,} rows of:", ""]
    for name, cells in filled.items():
        examples = [" ".join(cell.split())[:18] for cell in dict.fromkeys(cells)]
        lines.append(f"  {name:<{width}}  {listed(examples, 4) or '(empty)'}")
    if all(not math.isnan(number_in(name)) for name in table.columns):
        return "\n".join(
            [*lines, "", "It seems to have no header. Name its columns with --columns."]
        )
    words = [
        "sortal",
        "import",
        str(folder),
        *map(str, files[:3]),
        *(["..."] if len(files) > 3 else []),
    ]
    words += [word for pair in _guesses(table, filled) for word in pair]
    command = " ".join(f'"{word}"' if re.search(r"[^\w.,:/\\=-]", word) else word for word in words)
    return "\n".join(
        [*lines, "", "A guess, to check and then try with --dry-run:", "", f"  {command}"]
    )


def _guesses(table: Table, filled: dict[str, list[str]]) -> list[tuple[str, str]]:
    found = {}
    for role, pattern in _USUAL_NAMES.items():
        names = [name for name in filled if re.fullmatch(pattern, loose(name)) and filled[name]]
        if names:
            found[role] = max(names, key=lambda name: len(filled[name]))
    found = {"participant": FILE_NAME_COLUMN, "label": "COLUMN", "response": "COLUMN"} | found
    answering = _answering_columns(table, found["label"], found["response"])
    keep, rows = _trial_rows(table, found["label"], answering)
    flags = found | {"response": ",".join(answering)}
    timing = [table.find(re.sub(r"\.\w+$", ".rt", name)) for name in answering if "." in name]
    if timing and all(timing):
        flags["rt"] = ",".join(filter(None, timing))
    guesses = [(f"--{role}", name) for role, name in flags.items()]
    people = table.optional_text(found["participant"])
    features: dict[str, list[str]] = {"nominal": [], "continuous": []}
    for name, cells in table.columns.items():
        distinct = {cells[row] for row in rows}
        varies = len({(people[row], cells[row]) for row in rows}) > len(
            {people[row] for row in rows}
        )
        if name in found.values() or re.fullmatch(_NOT_FEATURES, loose(name)) or not varies:
            continue
        if len(distinct) > 5 and not any(math.isnan(number_in(cell)) for cell in distinct):
            features["continuous"].append(name)
        elif not any(map(is_missing, distinct)):
            features["nominal"].append(name)
    guesses += [(f"--{kind}", ",".join(names[:8])) for kind, names in features.items() if names]
    times = sorted(filter(math.isfinite, map(number_in, filled.get(found.get("rt", ""), []))))
    if times and times[len(times) // 2] > 50:
        guesses.append(("--rt-unit", "ms"))
    return guesses + ([("--keep", keep)] if keep else [])


def _label_rows(table: Table, label: str, column: str) -> set[int]:
    """The rows in which a column holds one of the labels."""
    labels = {cell for cell in table.optional_text(label) if not is_missing(cell)}
    return {row for row, cell in enumerate(table.optional_text(column)) if cell in labels}


def _answering_columns(table: Table, label: str, response: str) -> list[str]:
    """The response column, and any that answer other trials, as a second loop's keyboard does."""
    names, covered = [response], _label_rows(table, label, response)
    for name in table.columns:
        is_practice = re.search(r"prac|warm|example", loose(name))
        if re.fullmatch(_USUAL_NAMES["response"], loose(name)) and not is_practice:
            rows = _label_rows(table, label, name)
            if covered and rows and not rows & covered:
                names.append(name)
                covered |= rows
    return names


def _trial_rows(table: Table, label: str, answering: list[str]) -> tuple[str, list[int]]:
    """The narrowest test that keeps every answer and known time-out, and the rows it keeps."""
    everything = list(range(len(table)))
    responses = table.optional_text(answering[0])
    trials = {row for name in answering for row in _label_rows(table, label, name)}
    trials = trials or {row for row in everything if not is_missing(responses[row])}
    for name, cells in table.columns.items():
        if re.fullmatch(r"timed? ?out", loose(name)):
            trials |= {row for row in everything if cells[row].lower() in ("1", "1.0", "true")}
        elif name in answering and name.endswith(".keys"):  # PsychoPy writes a time-out as None
            trials |= {row for row in everything if cells[row]}
    tests = {"": everything}
    for name, cells in table.columns.items():
        values = {cells[row] for row in trials}
        # A column that is filled only when there is a response would drop the misses.
        of_answers = any(
            re.fullmatch(_USUAL_NAMES[role], loose(name)) for role in ("response", "rt")
        )
        if not values or any(map(is_missing, values)) or of_answers or name in answering:
            continue
        if len(values) == 1 and not re.search(r"corr|acc", loose(name)):
            tests[f"{name}={min(values)}"] = [row for row in everything if cells[row] in values]
        else:
            tests[name] = [row for row in everything if not is_missing(cells[row])]
    return min(tests.items(), key=lambda test: len(test[1]))
