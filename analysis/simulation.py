"""Simulated participants: a model in place of the person, on the same timeline."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..experiment.checks import checked_appearance
from ..experiment.enrolment import new_record
from ..experiment.frontends.simulated import SimulatedParticipant
from ..experiment.screen import play
from ..experiment.screen_builder import ScreenBuilder
from ..experiment.timeline import Timeline
from ..experiment.wording import Wording
from ..modeling.model import Parameter, Values
from ..modeling.parallel.tasks import Task
from ..modeling.parallel.workers import Workers
from ..modeling.responses.judgements import Recognition, Typicality
from ..modeling.responses.observed import PARAMETERS_OF, TIMES
from ..modeling.setups import Setup, check_model_tables, names_taken, set_up
from ..modeling.trials import Space
from ..study.design.schema import Design
from ..study.errors import SortalError
from ..study.seeds import derive_seed, model_seed, random_stream
from ..study.storage.record import Slot
from ..study.storage.session import Session
from .planning.sequences import over_typical_range
from .simulated_responses import ModelsForecast

MOST_SIMULATED = 10_000

# How people vary when no model is named. The ranges are plausible, and were fitted to nobody.
_POPULATIONS = {
    "limited-observer": (
        Parameter("retention", 1, (0.96, 1)),
        Parameter("encoding", 1, (0.03, 0.4), log=True),
        Parameter("determinism", 1, (2, 5), log=True),
        Parameter("lapse", 0, (0, 0.1)),
    ),
    "schema": (
        Parameter("encoding", 1, (0.2, 0.6), log=True),
        Parameter("relation_encoding", 1, (0.009, 0.06), log=True),
        Parameter("notice", 1, (0.5, 1)),
        Parameter("determinism", 1, (2, 5), log=True),
        Parameter("lapse", 0, (0, 0.1)),
    ),
    "context-rmc": (Parameter("gamma", 1, (0.003, 30), log=True), Parameter("lapse", 0, (0, 0.04))),
    "rmc": (Parameter("alpha", 1, (0.5, 10), log=True), Parameter("lapse", 0, (0, 0.04))),
}
_RESPONSE_PARAMETERS = [
    parameter
    for kind in (TIMES, Recognition.kind, Typicality.kind)
    for parameter in PARAMETERS_OF[kind]
]
_USUAL_RESPONSES = {parameter.name: parameter.default for parameter in _RESPONSE_PARAMETERS}


@dataclass(frozen=True)
class Simulation:
    """A model ready to stand in for people. The `varying` parameters are drawn for each one.
    `responding` has the values of the response models, whose names a user's model may share."""

    design: Design
    setup: Setup
    varying: Sequence[Parameter]
    seed: int
    responding: Values
    varying_responses: Sequence[Parameter]

    @classmethod
    def checked(
        cls,
        design: Design,
        folder: Path,
        n: int,
        seed: int | None,
        model: str | None,
        values: Values,
    ) -> "Simulation":
        if not 1 <= n <= MOST_SIMULATED:
            raise SortalError(
                f"{n:,} participants cannot be simulated. Ask for 1 to {MOST_SIMULATED:,}."
            )
        checked_appearance(design, folder)
        check_model_tables(design)
        name = model or _default_model(design)
        others = _USUAL_RESPONSES.keys() & values.keys() - set(names_taken(design, name))
        (setup,) = set_up(design, [name], {k: v for k, v in values.items() if k not in others})
        responding = {
            p.name: p.checked(values[p.name]) for p in _RESPONSE_PARAMETERS if p.name in others
        }
        unset = [p for p in _RESPONSE_PARAMETERS if p.free and p.name not in others and not model]
        refuse_batch_learner(setup, design)
        varying = [] if model else _POPULATIONS[setup.name]
        varying = [p for p in varying if p.name in setup.values and p.name not in values]
        seed = design.seed if seed is None else seed
        return cls(design, setup, varying, seed, responding, list(map(over_typical_range, unset)))

    def sessions(
        self, people: Iterable[str], slots: Iterable[Slot], jobs: int | None
    ) -> list[Session]:
        tasks = []
        for person, slot in zip(people, slots, strict=False):
            rng = random_stream(self.seed, person, "parameters")
            setup = self.setup.at({p.name: p.from_unit(rng.random()) for p in self.varying})
            drawn = {p.name: p.from_unit(rng.random()) for p in self.varying_responses}
            who = person, slot, self.seed
            tasks.append(
                Task(simulate_session, self.design, setup, *who, {**self.responding, **drawn})
            )
        with Workers(jobs) as workers:
            return [done.required() for done in workers.run(tasks, "Simulating", cached=False)]


def simulated_ids() -> Iterator[str]:
    return (f"sim{number:03}" for number in itertools.count(1))


def _default_model(design: Design) -> str:
    if len(design.contexts) > 1:
        return "context-rmc"
    if design.dimensions_of("continuous"):
        return "rmc"
    return "schema" if Space.of(design).relations else "limited-observer"


def refuse_batch_learner(setup: Setup, design: Design) -> None:
    if setup.is_batch and all(phase.feedback for phase in design.main_phases):
        raise SortalError(
            "With inference=gibbs a model answers only trials without feedback, and this design "
            "has none. Use inference=particles."
        )


def simulate_session(
    design: Design,
    setup: Setup,
    participant: str,
    slot: Slot,
    seed: int,
    responding: Values | None = None,
) -> Session:
    """One whole session, in which the model answers every screen."""
    record = new_record(design, participant, "simulated", slot, seed)
    origin: dict[str, object] = {"model": setup.name, "inference": setup.inference, "seed": seed}
    parameters = {
        name: str(value) if value == float("inf") else value for name, value in setup.values.items()
    }
    responding = {**_USUAL_RESPONSES, **(responding or {})}
    origin |= {"values": parameters, "response_values": responding}
    record = record.model_copy(update={"origin": origin})
    learner_seed = derive_seed(record.seed, "model") if not setup.is_batch else model_seed(seed)
    session, rng = (
        Session(Path(participant), record, record.design),
        random_stream(record.seed, "times"),
    )
    learner = partial(ModelsForecast, setup, responding, learner_seed, rng)
    person = SimulatedParticipant(session, learner, random_stream(record.seed, "responses"))
    timeline = Timeline(session, ScreenBuilder(Wording(design, record.assignment)), person)
    play(timeline.screens(last_visit=session.agenda[-1].visit), person)
    person.amend(status="complete", n_trials=len(person.session.trials), unrated=None)
    return person.session
