"""Reading a study's folder into a dataset, with notices of what has changed since sessions ran."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..covariates import COVARIATES_FILE
from ..dataset import Dataset
from ..design.changes import design_changes
from ..design.schema import Design
from ..design.texts import is_picture
from ..errors import SortalError, counted, listed
from ..screening import screened
from ..tables.reader import Reading, read_table
from .copies import copies_in, left_by_a_withdrawal
from .exclusions import all_exclusions, exclusion_of
from .folder import Folder, Study
from .record import SessionRecord
from .session import Session
from .transaction import reading


def load(folder: Folder, *, pilot: bool = False) -> Dataset:
    """Read a study's folder into memory.

    With `pilot`, it reads the pilot sessions instead of the data. Returns a `Dataset` of the
    people who are analysed, so without those who withdrew or were excluded, by hand or by a rule
    under `[exclude]`. Raises `SortalError` if a log is damaged or nobody is left.

    >>> from sortal.analysis import simulate
    >>> from sortal.study import load, new_study
    >>> folder = new_study("custom", "first_study")
    >>> simulate(folder, 2, jobs=1)
    ['sim001', 'sim002']
    >>> load(folder).people["status"].tolist()
    ['complete', 'complete']
    """
    return load_study(Study(folder, pilot=pilot))


def load_study(study: Study) -> Dataset:
    everyone, disputes = read_everyone(study)
    if disputes:
        raise SortalError(disputes[0])
    dataset = screened(everyone)
    if any(session.trials for session in dataset.sessions):
        return dataset
    if dataset.excluded:
        reasons = dict.fromkeys(reason for _, reason in dataset.excluded)
        raise SortalError(
            f"Everyone with trials in {study.root} is excluded ({listed(reasons, 3)}). Relax "
            "[exclude] in study.toml, or undo an exclusion."
        )
    raise SortalError(
        f"{study.root} has no trials yet. Add participants with `sortal run`, `sortal import` or "
        "`sortal simulate`."
    )


def read_everyone(study: Study) -> tuple[Dataset, list[str]]:
    """The dataset before the rules under `[exclude]`, and a message for each conflicting log."""
    with reading(study.folder):
        records = study.records()
        study.check_can_hold(list(records.values()))
        copies = copies_in(study, records)
        disputed = {copy.participant: copy.explanation for copy in copies if copy.is_disputed}
        sessions, excluded = [], []
        notices = change_notices(records.values(), study.design) + image_notices(records.values())
        notices += [copy.explanation for copy in copies]
        notices += [_two_browsers(record) for record in records.values() if record.set_aside]
        for path, record in records.items():
            exclusion = exclusion_of(study, record.participant)
            if exclusion and exclusion.withdrawn:
                notices.append(left_by_a_withdrawal(path))
            elif exclusion:
                excluded.append((_readable_part(study, path, record), exclusion.reason))
            elif record.participant in disputed:
                sessions.append(_readable_part(study, path, record))
            else:
                sessions.append(study.read_session(path, record))
        withdrawn = [exclusion.slot for exclusion in all_exclusions(study) if exclusion.withdrawn]
    disputes = [
        disputed[session.participant] for session in sessions if session.participant in disputed
    ]
    everyone, covariates = Dataset.of(study.design, sessions), study.folder / COVARIATES_FILE
    if covariates.exists():
        read = partial(read_table, covariates, Reading(wanted=["participant"]))
        everyone = replace(everyone, read_covariates=read)
    return replace(everyone, excluded=excluded, withdrawn=withdrawn, notices=notices), disputes


def _two_browsers(record: SessionRecord) -> str:
    return (
        f"{record.participant} went on in a second browser, and may have seen some trials twice. "
        f"The log leaves out {counted(record.set_aside, 'answer')} from the other browser, kept "
        f"in online/{record.participant}.jsonl."
    )


def _readable_part(study: Study, path: Path, record: SessionRecord) -> Session:
    # A damaged log is one reason to exclude someone, and must not then block the study.
    try:
        return study.read_session(path, record)
    except SortalError:
        return Session(path, record, record.design)


def change_notices(records: Iterable[SessionRecord], design: Design) -> list[str]:
    """One sentence for each earlier version of the design, naming who ran with it."""
    people: dict[str, list[str]] = {}
    for record in records:
        if record.design.runnable and (changes := design_changes(record.design, design)):
            summary = "; ".join(changes[:8]) + ("; ..." if len(changes) > 8 else "")
            people.setdefault(summary, []).append(record.participant)
    return [
        f"The design has changed since {listed(who, 8)} ran: {changes}."
        for changes, who in people.items()
    ]


def image_notices(records: Iterable[SessionRecord], now: Mapping[str, str] = {}) -> list[str]:
    """Names the images whose content differed between sittings, or differs `now`."""
    sittings = [now]
    for record in records:
        sittings += [record.images, *(pause.images for pause in record.interruptions)]
        sittings += [visit.images for visit in record.visits]
    versions = Counter(name for name, _ in {pair for images in sittings for pair in images.items()})
    changed = sorted(name for name, count in versions.items() if count > 1)
    what = "Images" if all(map(is_picture, changed)) else "Stimulus files"
    return [f"{what} have changed during the study: {listed(changed)}."] if changed else []
