"""What could decide a comparison of models other than the theories that they state."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...modeling.model import Parameter
from ...modeling.setups import Setup, all_parameters
from ...modeling.trials import Space, ends_of_dimensions
from ...study.dataset import Dataset
from ...study.errors import series
from ...study.trial import CATEGORY
from ..reporting.sentences import people
from .names import explained, model_title
from .runs import Run

FITTED = "fitted"
NO_CHOICES = "no trial asks for a category, and models predict only such choices"

_PRECISION_SETTINGS = ("chains", "runs", "samples", "burn_in", "lag")  # these change no theory
_UNEQUAL_SPANS = 1.1  # the widest over the narrowest
_TRIALS_TO_MEET_A_LABEL = 10  # for each label; a shorter run may just have ended too soon


class Difference(NamedTuple):
    """A setting or a parameter that two models both have, and how each has it."""

    what: str
    states: dict[str, str]  # by the model's name
    n_extra: int  # parameters that only one of the two has to fit

    @property
    def text(self) -> str:
        states = (f"{state} in {model_title(model)}" for model, state in self.states.items())
        return f"{self.what} ({', '.join(states)})"


def differences(setups: Sequence[Setup], space: Space) -> list[Difference]:
    """Two versions of one model are left out: they are meant to differ, and their names say how."""
    return [
        Difference(what, {first.name: ours, second.name: theirs}, _n_extra(first, second))
        for first, second in itertools.combinations(setups, 2)
        if first.model_name != second.model_name
        for what, ours, theirs in (*_settings(first, second), *_parameters(first, second, space))
        if ours != theirs
    ]


def _n_extra(first: Setup, second: Setup) -> int:
    ours, theirs = ({parameter.name for parameter in setup.free} for setup in (first, second))
    return len((ours ^ theirs) & first.values.keys() & second.values.keys())


def _settings(first: Setup, second: Setup) -> Iterator[tuple[str, str, str]]:
    for name, ours in first.values.items():
        theirs = second.values.get(name)
        # Every parameter's value is a float.
        is_shared = isinstance(ours, str | int) and isinstance(theirs, str | int)
        if is_shared and name not in _PRECISION_SETTINGS:
            yield name.replace("_", " "), str(ours), str(theirs)


def _parameters(first: Setup, second: Setup, space: Space) -> Iterator[tuple[str, str, str]]:
    """Those that mean the same in both models, and that both treat alike unless told otherwise."""
    if first.source_digest or second.source_digest:
        return  # a report must never run a user's file
    ours, theirs = (
        {
            (parameter.name, parameter.description, parameter.free or parameter.default): parameter
            for parameter in all_parameters(setup.model, space, setup.values)
            if parameter.name in setup.values and parameter.search[0] < parameter.search[1]
        }
        for setup in (first, second)
    )
    for key, parameter in ours.items():
        if key in theirs and parameter.free == theirs[key].free:
            states = _state(first, parameter), _state(second, parameter)
            yield explained(parameter.name, parameter.description), *states


def _state(setup: Setup, parameter: Parameter) -> str:
    is_free = any(free.name == parameter.name for free in setup.free)
    return FITTED if is_free else f"fixed at {setup.values[parameter.name]:g}"


def stretch_warning(runs: Sequence[Run]) -> str:
    """If continuous dimensions of unequal spread are each scaled to 0..1, and nobody chose that."""
    trials = next((run.trials for run in runs if len(run.trials)), None)
    if trials is None or trials.space.shared_unit is not None or not trials.space.continuous:
        return ""
    spans = dict(
        zip(trials.space.dimensions, np.ptp(ends_of_dimensions(trials), axis=1), strict=True)
    )
    narrowest, *_, widest = sorted(trials.space.continuous * 2, key=spans.__getitem__)
    if not 0 < _UNEQUAL_SPANS * spans[narrowest] < spans[widest]:
        return ""
    return (
        f"{widest} spans {spans[widest]:.3g} and {narrowest} {spans[narrowest]:.3g}, but the "
        "models stretch each to 0..1. If they are in one unit, as coordinates from scaling are, "
        "that changes which items are near: put shared_unit = true at the top of study.toml. If "
        "they are not, shared_unit = false ends this warning."
    )


def asks_no_category(dataset: Dataset) -> bool:
    asked = {trial.asked for run in dataset.runs for trial in run.trials}
    return bool(asked) and CATEGORY not in asked


def untaught_labels(runs: Sequence[Run]) -> dict[str, set[str]]:
    """The labels that each person was never taught, if there are any."""
    untaught: dict[str, set[str]] = {}
    longest = max((len(run.trials) for run in runs), default=0)
    for run in runs:
        labels = run.trials.space.labels
        missing = set(labels) - {trial.taught for trial in run.session.trials}
        if missing and 0 < len(run.trials) >= min(longest, _TRIALS_TO_MEET_A_LABEL * len(labels)):
            untaught.setdefault(run.session.participant, set()).update(missing)
    return untaught


def lucky_peaks(setups: Sequence[Setup]) -> str:
    """A warning if the AIC or BIC of any of these models depends on the length of the search."""
    built_in = (setup for setup in setups if not setup.source_digest)  # a report runs no other
    erratic = dict.fromkeys(model_title(s.name) for s in built_in if s.model.has_narrow_peaks)
    if not erratic:
        return ""
    return (
        f"Do not rely on the AIC or BIC of {series(erratic, 'or')}. Fast learning gives the "
        "likelihood narrow peaks that owe much to luck, and more --starts find higher ones."
    )


def held_at_chance(setups: Sequence[Setup], runs: Sequence[Run]) -> str:
    """A warning if any of these models could only guess for someone."""
    waiting = [
        model_title(setup.name)
        for setup in setups
        if not setup.source_digest and setup.model.waits_for_every_label
    ]
    if not (waiting and (untaught := untaught_labels(runs))):
        return ""
    labels = series((f"“{label}”" for label in sorted(set().union(*untaught.values()))), "or")
    return (
        f"For {people(len(untaught))}, feedback never gave the label {labels}. Until every label "
        f"has been taught, {series(dict.fromkeys(waiting))} can only guess."
    )
