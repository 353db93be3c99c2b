"""What `sortal import` says when it is given files and no mapping."""

import math
import re
from pathlib import Path

from ..errors import listed
from ..table_files import Reading, read_table
from ..tables import Table, is_missing, loose, number_in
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
    words = ["sortal", "import", str(folder), *map(str, files[:3]), *["..."] * (len(files) > 3)]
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
    guesses = [(f"--{role}", name) for role, name in found.items()]
    keep, rows = _trial_rows(table, found["label"], found["response"])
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
    return guesses + [("--keep", keep)] * bool(keep)


def _trial_rows(table: Table, label: str, response: str) -> tuple[str, list[int]]:
    """The narrowest test that keeps every row whose response is a label, and the rows it keeps."""
    everything = list(range(len(table)))
    labels = {cell for cell in table.optional_text(label) if not is_missing(cell)}
    responses = table.optional_text(response)
    answered = [row for row in everything if responses[row] in labels]
    answered = answered or [row for row in everything if not is_missing(responses[row])]
    tests = {"": everything}
    for name, cells in table.columns.items():
        values = {cells[row] for row in answered}
        # A column that is filled only when there is a response would drop the misses.
        if not values or any(map(is_missing, values)) or name == response or ".rt" in name.lower():
            continue
        if len(values) == 1:
            tests[f"{name}={min(values)}"] = [row for row in everything if cells[row] in values]
        elif not re.fullmatch(_USUAL_NAMES["rt"], loose(name)):
            tests[name] = [row for row in everything if not is_missing(cells[row])]
    return min(tests.items(), key=lambda test: len(test[1]))
