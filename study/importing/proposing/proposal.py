"""A guess at what the columns mean, and the message that proposes it as a command."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...errors import listed
from ...tables.headers import NoHeader
from ...tables.table import Table, is_missing
from ..command_line import BLANK, can_be_pasted, import_command, printable
from ..item_tables import ItemTables
from ..mapping import flag, mapping_from
from ..sources import Sources
from .draft import Draft
from .features import propose_features
from .outcomes import propose_outcomes
from .parts import propose_parts
from .people import propose_groups, propose_order, propose_participant
from .rows import propose_rows, propose_times
from .sample import Sample, sample_of

_MOST_BLANKS = 30
_STEPS = (
    *(propose_outcomes, propose_rows, propose_participant, propose_parts),
    *(propose_groups, propose_order, propose_features, propose_times),
)


def guess(sample: Sample, settled: Mapping[str, Any]) -> Draft:
    draft = Draft(sample, settled)
    for step in _STEPS:
        step(draft)
    return draft


def proposal(
    folder: Path, sources: Sources, given: dict[str, Any], items: ItemTables, others: dict[str, Any]
) -> str:
    """The columns, any doubts, and last the command, which also repeats the `others`."""
    try:
        sample = sample_of(sources.paths, mapping_from(given), items)
    except NoHeader as error:
        n_blanks = len(error.first_row) if len(error.first_row) <= _MOST_BLANKS else 1
        flags = given | others | {"columns": [BLANK] * n_blanks}
        return f"{error}\n\n  {import_command(folder, sources.given, flags)}"
    draft = guess(sample, given)
    flags = draft.flags | dict.fromkeys(draft.blanks, BLANK) | others
    command = import_command(folder, sources.given, flags)
    doubts = [f"{flag(name)}: {why}" for name, why in draft.blanks.items()]
    if BLANK in command and not all(map(can_be_pasted, sample.table.names)):
        doubts.append("A name that your shell would misread is left blank. Rename it.")
    advice = f"Replace each {BLANK} in this guess" if BLANK in command else "Check this guess"
    paragraphs = [
        [f"Say what the columns mean. {sample.extent} of:"],
        [f"  {line}" for line in examples(sample.table)],
        [*sample.table.notices, *sources.notices, *doubts],
        [f"{advice}, and then try it with --dry-run:"],
        [f"  {command}"],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)


def examples(table: Table) -> list[str]:
    """A line for each column, with a few of its values."""
    width, lines = min(30, max(map(len, table.names), default=0)), []
    for name in table.names:
        cells = [cell for cell in dict.fromkeys(table.columns[name]) if not is_missing(cell)]
        shown = [" ".join(cell.split())[:14] for cell in cells[:4]] + cells[4:]
        lines.append(f"{name:<{width}}  {listed(shown, 4) or '(empty)'}")
    return lines
