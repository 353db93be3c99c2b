"""What a search aims at, and how well one design meets that, in one order of its trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np
from scipy.special import softmax

from ....modeling.compiled import Floats
from ....modeling.setups import Setup
from ....study.design.schema import Design
from ....study.errors import SortalError, choose_from
from ....study.seeds import derive_seed, random_stream
from ..simulated_choices import (
    Cohort,
    Rehearsal,
    SimulatedGroup,
    scores_only_tests,
    typical_range,
    whole_range,
)

PEOPLE = 256  # of each model, in each group and order
TYPICAL, WIDER, LAPSING = "typical values", "any values that a fit allows", "more lapses"
EXTRA_LAPSE = 0.2

_POINTS_TO_COMPARE, _POINTS_TO_ESTIMATE = 256, 512
# A fit charges for parameters in its own way, which can overturn a narrow lead. So the search also
# gains by widening leads of up to about this much log evidence.
_SAFE_LEAD = 2
_TIE = 1e-3


@dataclass(frozen=True)
class Goal:
    """To tell the models apart or, if `parameters` are named, to estimate those of the one
    model."""

    setups: tuple[Setup, ...]
    parameters: tuple[str, ...]
    min_accuracy: float = 0

    def check(self) -> None:
        first, free = self.setups[0], [parameter.name for parameter in self.setups[0].free]
        if len(self.setups) > 1 and self.parameters:
            raise SortalError(
                "A search either separates models or estimates one model's parameters. Leave out "
                "--parameter, or name one model."
            )
        if len(self.setups) == 1 and not self.parameters:
            raise SortalError(
                f"Name a rival with another --model, or what to estimate with --parameter. "
                f"{choose_from('', free)}"
            )
        for name in self.parameters:
            if name not in free:
                raise SortalError(f"'{first.name}' fits no '{name}'. {choose_from(name, free)}")
        if not 0 <= self.min_accuracy <= 1:
            raise SortalError(
                f"--min-accuracy cannot be {self.min_accuracy:g}. Give a share, such as 0.8."
            )
        if self.min_accuracy and any(setup.is_batch for setup in self.setups):
            raise SortalError(
                "With inference=gibbs a model answers no training. Leave out --min-accuracy."
            )


class Score(TypedDict):
    success: float  # the share of people whose own model wins, or a correlation with the truth
    aim: float  # a smoother version, for the search
    n_trials: float  # that a person has, on average
    accuracy: list[float]  # of each model's people, in their last block of training


def score(
    design: Design,
    goal: Goal,
    groups: Sequence[int],
    seed: int,
    people: str = TYPICAL,
    fraction: int = 1,
) -> Score:
    """The mean over these groups. A seed gives the same people and the same luck in any design, and
    the same to a model as to a copy of it. `fraction` shrinks the work, for timing it."""
    only_tests, found = scores_only_tests(design, goal.setups), []
    for place in groups:
        group_seed = derive_seed(seed, place)
        drawn = whole_range if people == WIDER else typical_range
        truths = [
            drawn(setup, PEOPLE // fraction, random_stream(group_seed, "people"))
            for setup in goal.setups
        ]
        simulated = SimulatedGroup(
            design,
            design.groups[place],
            list(zip(goal.setups, truths, strict=True)),
            group_seed,
            only_tests=only_tests,
            extra_lapse=EXTRA_LAPSE * (people == LAPSING),
        )
        n_points = _POINTS_TO_ESTIMATE if goal.parameters else _POINTS_TO_COMPARE
        points = [_points(setup, n_points // fraction, group_seed) for setup in goal.setups]
        logs = list(map(simulated.log_likelihoods, goal.setups, points))
        success = (
            _recovery(goal, truths[0], points[0], logs[0][0]) if goal.parameters else _wins(logs)
        )
        found.append([*success, *_learning(simulated, design)])
    success, aim, n_trials, *accuracy = np.mean(found, axis=0).tolist()
    return Score(success=success, aim=aim, n_trials=n_trials, accuracy=accuracy)


def _points(setup: Setup, count: int, seed: int) -> Floats:
    """Half are typical. The rest go wherever a fit could, since a rival will use that freedom."""
    rng = random_stream(seed, "points")
    return np.vstack([drawn(setup, count // 2, rng) for drawn in (typical_range, whole_range)])


def _wins(log_likelihoods: Sequence[Floats]) -> tuple[float, float]:
    logs = np.stack(log_likelihoods, axis=2)
    highest = logs.max(axis=3)
    evidence = highest + np.log(np.exp(logs - highest[..., None]).sum(axis=3))
    is_best = evidence >= evidence.max(axis=2, keepdims=True) - _TIE
    wins, safely = (
        is_best / is_best.sum(axis=2, keepdims=True),
        softmax(evidence / _SAFE_LEAD, axis=2),
    )
    return float(wins.diagonal(0, 0, 2).mean()), float(safely.diagonal(0, 0, 2).mean())


def _recovery(
    goal: Goal, truths: Floats, points: Floats, log_likelihoods: Floats
) -> tuple[float, float]:
    """The correlation of true values with posterior means, averaged over the named parameters."""
    axes = [axis for axis, p in enumerate(goal.setups[0].free) if p.name in goal.parameters]
    true, estimated = truths[:, axes], softmax(log_likelihoods, axis=1) @ points[:, axes]
    true, estimated = true - true.mean(axis=0), estimated - estimated.mean(axis=0)
    spreads = np.linalg.norm(true, axis=0) * np.linalg.norm(estimated, axis=0)
    correlation = float(np.mean((true * estimated).sum(axis=0) / spreads.clip(min=1e-9)))
    return correlation, correlation


def _learning(simulated: SimulatedGroup, design: Design) -> list[float]:
    """The mean number of trials, and then each model's accuracy on its hardest problem."""
    lengths, accuracies = [], []
    for rehearsal, by_model in zip(simulated.rehearsals, simulated.cohorts, strict=True):
        for cohorts in by_model:
            sizes = [len(cohort.people) for cohort in cohorts]
            lengths.append(np.average([cohort.is_shown.sum() for cohort in cohorts], weights=sizes))
            last = [_last_accuracy(rehearsal, cohort, design) for cohort in cohorts]
            accuracies.append(np.average(last, weights=sizes))
    by_problem = len(simulated.rehearsals), -1
    n_trials = np.reshape(lengths, by_problem).sum(axis=0).mean()
    return [float(n_trials), *np.reshape(accuracies, by_problem).min(axis=0).tolist()]


def _last_accuracy(rehearsal: Rehearsal, cohort: Cohort, design: Design) -> float:
    """In the last block of training; or if training asks nothing, on the scored tests."""
    shown = np.flatnonzero(cohort.is_shown)
    scored = np.flatnonzero(rehearsal.answers[shown] >= 0)
    taught = [place for place in scored if rehearsal.plan[shown[place]].taught]
    if taught:
        scored = np.array(
            taught[-(design.phase(rehearsal.plan[shown[taught[-1]]].phase).block or 1) :]
        )
    right = cohort.probabilities[:, scored, rehearsal.answers[shown[scored]]]
    return float(np.nan_to_num(right).mean()) if right.size else 0.0
