"""Simulated participants: a model in place of the person, on the same timeline."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..experiment.checks import checked_appearance
from ..experiment.enrolment import new_record
from ..experiment.frontends.simulated import SimulatedParticipant
from ..experiment.screen import play
from ..experiment.screen_builder import ScreenBuilder
from ..experiment.timeline import Timeline
from ..experiment.wording import Wording
from ..modeling.compiled import Floats
from ..modeling.model import Parameter, Values
from ..modeling.parallel.tasks import Task
from ..modeling.parallel.workers import Workers
from ..modeling.setups import Setup, check_model_tables, set_up
from ..modeling.trials import Space, encode, planned_items
from ..study.design.schema import Design
from ..study.errors import SortalError
from ..study.seeds import derive_seed, model_seed, random_stream
from ..study.storage.record import Slot
from ..study.storage.session import Session
from ..study.trial import Trial

MOST_SIMULATED = 10_000

# How people vary when no model is named. The ranges are plausible, and were fitted to nobody.
_POPULATIONS = {
    "limited-observer": (
        Parameter("retention", 1, (0.96, 1)),
        Parameter("encoding", 1, (0.03, 0.4), log=True),
        Parameter("determinism", 1, (2, 5), log=True),
        Parameter("lapse", 0, (0, 0.1)),
    ),
    "context-rmc": (Parameter("gamma", 1, (0.003, 30), log=True), Parameter("lapse", 0, (0, 0.04))),
    "rmc": (Parameter("alpha", 1, (0.5, 10), log=True), Parameter("lapse", 0, (0, 0.04))),
}


@dataclass(frozen=True)
class Simulation:
    """A model ready to stand in for people. The `varying` parameters are drawn for each one."""

    design: Design
    setup: Setup
    varying: Sequence[Parameter]
    seed: int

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
        (setup,) = set_up(design, [model or _default_model(design)], values)
        refuse_batch_learner(setup, design)
        varying = [] if model else _POPULATIONS[setup.name]
        varying = [p for p in varying if p.name in setup.values and p.name not in values]
        return cls(design, setup, varying, design.seed if seed is None else seed)

    def sessions(
        self, people: Iterable[str], slots: Iterable[Slot], jobs: int | None
    ) -> list[Session]:
        tasks = []
        for person, slot in zip(people, slots, strict=False):
            rng = random_stream(self.seed, person, "parameters")
            setup = self.setup.at({p.name: p.from_unit(rng.random()) for p in self.varying})
            tasks.append(Task(simulate_session, self.design, setup, person, slot, self.seed))
        with Workers(jobs) as workers:
            return [done.required() for done in workers.run(tasks, "Simulating", cached=False)]


def simulated_ids() -> Iterator[str]:
    return (f"sim{number:03}" for number in itertools.count(1))


def _default_model(design: Design) -> str:
    if len(design.contexts) > 1:
        return "context-rmc"
    return "rmc" if design.dimensions_of("continuous") else "limited-observer"


def refuse_batch_learner(setup: Setup, design: Design) -> None:
    if setup.is_batch and all(phase.feedback for phase in design.main_phases):
        raise SortalError(
            "With inference=gibbs a model answers only trials without feedback, and this design "
            "has none. Use inference=particles."
        )


def simulate_session(
    design: Design, setup: Setup, participant: str, slot: Slot, seed: int
) -> Session:
    """One whole session, in which the model answers every screen."""
    record = new_record(design, participant, "simulated", slot, seed)
    origin = {"model": setup.name, "inference": setup.inference, "seed": seed}
    parameters = {
        name: str(value) if value == float("inf") else value for name, value in setup.values.items()
    }
    record = record.model_copy(update={"origin": origin | {"values": parameters}})
    learner_seed = derive_seed(record.seed, "model") if not setup.is_batch else model_seed(seed)

    session, space = Session(Path(participant), record, record.design), Space.of(design)

    def learner(problem: Session, shown: Sequence[Trial]) -> Floats:
        # A batch model does not answer training trials, so its particle filter does.
        answering = setup.using("particles") if setup.is_batch and shown[-1].taught else setup
        return answering.as_one_person().predict(
            encode(shown, space, planned_items(problem, space)), learner_seed
        )

    person = SimulatedParticipant(session, learner, random_stream(record.seed, "responses"))
    timeline = Timeline(session, ScreenBuilder(Wording(design, record.assignment)), person)
    play(timeline.screens(last_visit=session.agenda[-1].visit), person)
    person.amend(status="complete", n_trials=len(person.session.trials), unrated=None)
    return person.session
