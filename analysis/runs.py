"""A dataset's runs as the models take them, and the tasks that fit them."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..modeling.compiled import Ints
from ..modeling.estimation.maximum_likelihood import Fit, fit_person
from ..modeling.parallel.tasks import Task
from ..modeling.setups import Setup
from ..modeling.trials import Space, Trials, encode, indices_of, planned_items
from ..study.design.schema import Design
from ..study.seeds import model_seed
from ..study.storage.session import Session


class Run(NamedTuple):
    """One person's trials on one problem. `number` is its place among the dataset's runs."""

    number: int
    session: Session
    trials: Trials
    choices: Ints  # each trial's chosen label, or -1


def encoded(design: Design, sessions: Iterable[Session]) -> list[Run]:
    space = Space.of(design)
    return [
        Run(
            number,
            session,
            encode(session.trials, space, planned_items(session, space)),
            indices_of(session.choices, design.labels),
        )
        for number, session in enumerate(sessions)
    ]


def rows_to_fit(run: Run, scored: str) -> Ints:
    """The answered trials of `training`, `transfer` or `both`."""
    taught = run.trials.label >= 0
    is_pretest = (taught.cumsum() == 0) & taught.any()
    wanted = {"training": taught, "transfer": ~taught & ~is_pretest}.get(scored, True)
    return np.flatnonzero((run.choices >= 0) & wanted)


def fit_task(
    design: Design, setup: Setup, run: Run, scored: str, starts: int, *, hold_out: bool
) -> Task[Fit]:
    rows, seed = rows_to_fit(run, scored), model_seed(design.seed)
    return Task(fit_person, setup, run.trials, run.choices, rows, seed, starts, hold_out)
