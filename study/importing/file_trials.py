"""One file's rows, made into trials."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from ..design.schema import ABSENT
from ..errors import SortalError, counted, listed
from ..storage.naming import LONGEST_ID, checked_id, id_digest
from ..tables.reader import read_table
from ..tables.table import Table, code_notices, column_key, is_gap, is_missing, number_in
from .cells import (
    coded_verdict,
    correctness,
    cues_in,
    one_line,
    or_empty,
    single_value,
    visit_number,
)
from .file_rows import OutcomeCounts, Read, kept_rows
from .identity import identity_notices
from .keys import as_labels
from .mapping import FILE_NAME_COLUMN, ImportMapping, parse_test
from .recognition import Judgement, take_judgements

_MOST_PEOPLE = 50_000
_MISSING_ADVICE = "add --missing {code}"


@dataclass
class FileTrials:
    """One file's trials, as equally long columns.

    `facts` are the columns that describe the item and the condition. `table` has no columns left,
    and serves only to name a row's file and line.
    """

    table: Table
    skipped: Counter[str]
    skipped_outcomes: OutcomeCounts
    notices: list[str]
    participant: list[str] = field(default_factory=list)
    facts: dict[str, list[str]] = field(default_factory=dict)
    cues: list[frozenset[str]] = field(default_factory=list)
    label: list[str] | None = None
    response: list[str] | None = None
    correct: list[bool | None] | None = None
    withheld: list[bool] | None = None
    observed: list[bool] | None = None
    practice: list[bool] | None = None
    judgements: list[Judgement | None] | None = None
    rt: list[float] | None = None
    rating: list[float] | None = None
    visit: list[int] | None = None
    order: list[list[float]] = field(default_factory=list)
    source: list[str] | None = None


def file_trials(
    path: Path, mapping: ImportMapping, items: Table | None, read: Read = read_table
) -> FileTrials:
    table, skipped_outcomes = kept_rows(path, mapping, items, read)
    bare = replace(table, columns={}, joined={})
    trials = FileTrials(bare, table.left_out, skipped_outcomes, list(table.notices))
    if len(table):
        trials.participant = _participants(table, mapping)
        trials.notices += identity_notices(table, trials.participant, mapping)
        _read_procedure(trials, table, mapping)
        _read_facts(trials, table, mapping)
        trials.judgements = take_judgements(table, mapping) if mapping.recognition else None
        _read_outcomes(trials, table, mapping)
    return trials


def _read_procedure(trials: FileTrials, table: Table, mapping: ImportMapping) -> None:
    def passing(test: str | None) -> list[bool] | None:
        return table.converted(*parse_test(test)) if test else None

    trials.withheld, trials.practice = passing(mapping.no_feedback), passing(mapping.practice)
    trials.observed = passing(mapping.observed)
    trials.visit = table.converted(mapping.visit, visit_number) if mapping.visit else None
    trials.order = [table.numbers(column) for column in mapping.order]
    if table.find("source") and "source" not in map(column_key, mapping.needed_columns):
        trials.source = table.text("source")


def _read_facts(trials: FileTrials, table: Table, mapping: ImportMapping) -> None:
    """Read the columns about items and conditions. Practice rows may leave them empty."""
    rows = [row for row, is_practice in enumerate(trials.practice or ()) if not is_practice]
    main = table.subset(rows) if trials.practice else table
    for column in (*mapping.nominal_columns, *mapping.roles.get("context", ()), *mapping.factors):
        if column in mapping.absent:
            trials.facts[column] = table.converted(column, lambda cell: or_empty(cell) or ABSENT)
            continue
        cure = f" If the cue is absent, add --absent {column}." if column in mapping.nominal else ""
        _require_filled(table if column in mapping.groups else main, column, cure)
        trials.facts[column] = table.converted(column, lambda c: "" if is_gap(c) else one_line(c))
    for column in mapping.continuous:
        numbers, texts = main.numbers(column), dict[float, str]()
        numbers = table.converted(column, number_in) if trials.practice else numbers
        trials.facts[column] = [
            texts.get(x) or ("" if math.isnan(x) else texts.setdefault(x, repr(x))) for x in numbers
        ]
    for column in (*mapping.transfer_by, *mapping.carry):
        trials.facts.setdefault(column, table.converted(column, or_empty))
    lists = zip(*(table.converted(column, cues_in) for column in mapping.cues), strict=True)
    shared: dict[frozenset[str], frozenset[str]] = {}
    trials.cues = [shared.setdefault(cues := frozenset().union(*row), cues) for row in lists]


def _read_outcomes(trials: FileTrials, table: Table, mapping: ImportMapping) -> None:
    trials.notices += _missing_label_notices(table, mapping)
    timed_in_lists = mapping.rt and re.search(r"[\[(]", "".join(table.text(mapping.rt)))
    named = {*mapping.labels, *(key for key_map in mapping.key_maps for key in key_map.labels)}
    for column in filter(None, [mapping.label, mapping.response, timed_in_lists and mapping.rt]):
        read = partial(single_value, mapping.several, () if column == mapping.rt else named)
        table.text(column)[:] = table.converted(column, read)
    if mapping.label:
        table.converted(mapping.label, one_line)
        trials.label = as_labels(table, mapping.label, mapping.key_maps, is_label=True)
    if mapping.response:
        trials.response = as_labels(table, mapping.response, mapping.key_maps, is_label=False)
    if mapping.correct and mapping.correct_codes:
        verdict = partial(coded_verdict, mapping.correct_codes)
        trials.correct = table.converted(mapping.correct, verdict)
        if trials.response:  # a time-out may be logged with a key that nobody pressed
            rows = zip(trials.response, trials.correct, table.text(mapping.correct), strict=True)
            trials.response = [
                "" if right is None and not is_missing(code) else said for said, right, code in rows
            ]
    elif column := mapping.correct or mapping.error or "":
        is_relied_on = not (mapping.label and mapping.response)
        trials.correct = correctness(
            table, column, inverted=bool(mapping.error), is_relied_on=is_relied_on
        )
    if mapping.rt:
        times = table.numbers(mapping.rt, optional=True)
        trials.notices += code_notices(times, f"'{mapping.rt}'", _MISSING_ADVICE)
        trials.rt = times if mapping.rt_unit == "s" else [round(rt / 1000, 9) for rt in times]
    if mapping.rating:
        trials.rating = table.numbers(mapping.rating, optional=True)
        trials.notices += code_notices(trials.rating, f"'{mapping.rating}'", _MISSING_ADVICE)


def _missing_label_notices(table: Table, mapping: ImportMapping) -> list[str]:
    """A category called None looks like an unlabelled trial without a response."""
    if not (mapping.label and mapping.response):
        return []
    labels, responses = table.text(mapping.label), table.text(mapping.response)
    times = table.text(mapping.rt) if mapping.rt else ["?"] * len(table)
    names = [name for name in dict.fromkeys(labels) if name]
    notices = []
    for word in names:
        if is_missing(word) and word.casefold() != "nan" and word not in ("[]", *mapping.labels):
            rows = zip(labels, responses, times, strict=True)
            if count := sum(a == b == word and not is_missing(rt) for a, b, rt in rows):
                real = [name for name in names if name == word or not is_missing(name)]
                notices.append(
                    f"'{word}' is read as a missing value, and is both label and response on "
                    f"{counted(count, 'trial')}, which became unlabelled misses. If it names a "
                    f"category, add --labels {listed(real).replace(', ', ',')}."
                )
    return notices


def _require_filled(table: Table, column: str, cure: str = "") -> list[str]:
    try:
        return table.filled_text(column)
    except SortalError as error:
        hint = f" Rows that are not trials are skipped with --keep.{cure}"
        raise SortalError(f"{error}{hint if table.find(column) else ''}") from None


def _participants(table: Table, mapping: ImportMapping) -> list[str]:
    parts = [_require_filled(table, column) for column in mapping.participant]
    joined = parts[0] if len(parts) == 1 else list(map("-".join, zip(*parts, strict=True)))
    distinct = dict.fromkeys(joined)
    if len(distinct) > _MOST_PEOPLE:
        raise SortalError(
            f"{table.path} has over {_MOST_PEOPLE:,} participants. Check --participant."
        )
    if len(parts) > 1 and len(set(zip(*parts, strict=True))) > len(distinct):
        raise SortalError(
            f"{table.path}: joined with '-', {listed(mapping.participant)} give two people one "
            "ID, as a-b and c do with a and b-c. Name them in another order."
        )
    ids, is_a_file_name = {}, FILE_NAME_COLUMN in mapping.participant
    for text in distinct:
        try:
            ids[text] = checked_id(_shortened(text) if is_a_file_name else text)
        except SortalError as error:
            raise table.error(joined.index(text), mapping.participant[0], str(error)) from None
    return list(map(ids.__getitem__, joined))


def _shortened(name: str) -> str:
    """A name as long as PsyToolkit's keeps its end, which is the person's code, and a digest."""
    return name if len(name) <= LONGEST_ID else f"{id_digest(name)[:6]}-{name[7 - LONGEST_ID :]}"
