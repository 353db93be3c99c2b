"""A run's times, old/new answers, ratings and inferences, as the response models take them."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from ...experiment.other_items import identity_of
from ...modeling.compiled import Floats, Ints
from ...modeling.responses.judgements import Inference, Judgements, Recognition, Typicality
from ...modeling.responses.observed import TIMES, Responses, Times
from ...modeling.trials import Probes, Trials, indices_of
from ...study.design.phases import Phase
from ...study.storage.session import Session
from ...study.trial import CATEGORY, FEATURE, NEW, OLD, RATING, Trial, recognition_of

_MOST_POINTS = 11  # a finer scale, such as a slider's, is cut into this many steps


def responses_of(
    run: Session, trials: Trials, kinds: Collection[str], imported_scale: Floats
) -> Responses:
    """The choices, and these kinds beside them."""
    judgements: list[Judgements] = []
    if Recognition.kind in kinds:
        judgements += _recognitions(run, trials)
    if Typicality.kind in kinds:
        judgements += _typicalities(run, trials, imported_scale)
    if Inference.kind in kinds:
        judgements += _inferences(run, trials)
    choices = indices_of(run.choices, trials.space.labels)
    return Responses(choices, _times(run) if TIMES in kinds else None, tuple(judgements))


def _times(run: Session) -> Times:
    deadline_of = cache(lambda name: run.design.timing_of(run.phase(name)).deadline or math.inf)
    deadlines = [deadline_of(t.phase) if t.asked == CATEGORY else math.nan for t in run.trials]
    seconds = np.array([response.rt for response in run.responses], dtype=float)
    return Times(np.where(seconds > 0, seconds, np.nan), np.array(deadlines, dtype=float))


def recognitions(trials: Trials, rows: Ints, said: Sequence[str]) -> Recognition:
    scores, unnamed = np.tile([0.0, 1.0], (len(rows), 1)), np.full(len(rows), -1)
    return Recognition(rows, indices_of(said, [NEW, OLD]), scores, Probes.of(trials, rows), unnamed)


def _recognitions(run: Session, trials: Trials) -> Iterator[Recognition]:
    pairs = zip(run.trials, run.responses, strict=True)
    said = {row: found[1] for row, pair in enumerate(pairs) if (found := recognition_of(*pair))}
    if said:
        yield recognitions(trials, np.array(list(said)), list(said.values()))


def n_untaught(shown: Sequence[Trial], called_for: Iterable[tuple[int, str]]) -> int:
    """How many of these (row, right answer) are of an old item that was met only without its label.
    No model stores such an item."""
    first_taught: dict[object, int] = {}
    for row, trial in enumerate(shown):
        if trial.taught:
            first_taught.setdefault(identity_of(trial), row)
    old = (row for row, answer in called_for if answer == OLD)
    return sum(first_taught.get(identity_of(shown[row]), row) >= row for row in old)


def rates_typicality(trial: Trial, phase: Phase) -> bool:
    """A rating is of typicality if it names a category, or is all that is asked about an item. An
    imported rating's question is unknown, so the user decides."""
    names_category = phase.rating is None or "{label}" in phase.rating.text
    return trial.asked == RATING or (trial.asked in (CATEGORY, "") and names_category)


def rated_category(trial: Trial, response: str) -> str:
    return response if trial.asked == CATEGORY else trial.taught


def ratings(trials: Trials, rows: Ints, named: Ints, given: Ints, points: Floats) -> Typicality:
    return Typicality(rows, given, np.tile(points, (len(rows), 1)), Probes.of(trials, rows), named)


def _typicalities(run: Session, trials: Trials, imported_scale: Floats) -> Iterator[Typicality]:
    """One for each length of scale."""
    phase_of, by_length = cache(run.phase), dict[int, list[int]]()
    for row, (trial, response) in enumerate(zip(run.trials, run.responses, strict=True)):
        if response.rating and rates_typicality(trial, phase := phase_of(trial.phase)):
            by_length.setdefault(phase.rating.points if phase.rating else 0, []).append(row)
    for length, rows in by_length.items():
        points = np.arange(1.0, length + 1) if length else imported_scale
        given = np.array([float(run.responses[row].rating) for row in rows])
        about = [rated_category(run.trials[row], run.responses[row].value) for row in rows]
        labels = trials.space.labels
        named = indices_of([label * (label in labels) for label in about], labels)
        nearest = np.abs(given[:, None] - points).argmin(axis=1)
        yield ratings(trials, np.array(rows), named, nearest, points)


def scale_of(runs: Iterable[Session]) -> Floats:
    """Even steps from the lowest rating that anyone gave to the highest."""
    given = np.unique([float(r.rating) for run in runs for r in run.responses if r.rating])
    if len(given) < 2:
        return float(given.sum()) + np.arange(2.0)
    n_steps = round(np.ptp(given) / np.diff(given).min())
    return np.linspace(given[0], given[-1], min(n_steps + 1, _MOST_POINTS))


def _inferences(run: Session, trials: Trials) -> Iterator[Inference]:
    """One for each dimension that is ever hidden."""
    space = trials.space
    for column, (name, dimension) in enumerate(space.dimensions.items()):
        rows = np.flatnonzero([trial.asked == FEATURE + name for trial in run.trials])
        if not len(rows):
            continue
        values = np.arange(len(dimension.values))
        versions = Probes.of(trials, rows.repeat(len(values)))
        versions.features[:, column] = np.tile(values, len(rows))
        given = indices_of([run.responses[row].value for row in rows.tolist()], dimension.values)
        is_right = (trials.features[rows, column, None] == values).astype(float)
        named = indices_of([run.trials[row].label for row in rows.tolist()], space.labels)
        yield Inference(rows, given, is_right, versions, named)
