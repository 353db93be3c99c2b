"""Simulated participants: a model in place of the person, in the same session loop."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from ...experiment.enrolment import new_record, slots_to_fill
from ...experiment.frontends.simulated import SimulatedResponder
from ...experiment.timeline import run_trials
from ...modeling.compiled import Floats
from ...modeling.model import Parameter, Values
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup, check_model_tables, set_up
from ...modeling.trials import Space, encode
from ...stimuli.checks import checked_appearance
from ...study.design.schema import Design
from ...study.errors import SortalError
from ...study.seeds import derive_seed, model_seed, random_stream
from ...study.storage.description import describe_data
from ...study.storage.exclusions import exclusion_of
from ...study.storage.folder import Folder, Study
from ...study.storage.locks import LOCKS, holding
from ...study.storage.log import files_of_session
from ...study.storage.naming import free_log_paths
from ...study.storage.record import SessionRecord, Slot
from ...study.storage.session import Session
from ...study.storage.transaction import changing
from ...study.trial import Response, Trial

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


def simulate(
    folder: Folder,
    n: int,
    *,
    seed: int | None = None,
    model: str | None = None,
    values: Values | None = None,
    jobs: int | None = None,
) -> list[str]:
    """Add `n` simulated participants to a study, and give their IDs."""
    study = Study(folder)
    design, values = study.design, values or {}
    if not 1 <= n <= MOST_SIMULATED:
        raise SortalError(
            f"{n:,} participants cannot be simulated. Ask for 1 to {MOST_SIMULATED:,}."
        )
    checked_appearance(study)
    check_model_tables(design)
    (setup,) = set_up(design, [model or _default_model(design)], values)
    refuse_batch_learner(setup, design)
    seed = design.seed if seed is None else seed
    varying = [] if model else _POPULATIONS[setup.name]
    varying = [each for each in varying if each.name in setup.values and each.name not in values]

    # IDs and places follow from who is there already, so a second simulation waits for this one.
    rival = f"Another simulation is running in {study.folder}."
    with holding(study.folder / LOCKS / "simulation", rival):
        records = list(study.records().values())
        study.check_can_hold(records, adding="simulated")
        people, tasks = _free_names(study, records, n), []
        for person, slot in zip(people, slots_to_fill(study, records, seed), strict=False):
            rng = random_stream(seed, person, "parameters")
            own = setup.at({each.name: each.from_unit(rng.random()) for each in varying})
            tasks.append(Task(simulate_session, design, own, person, slot, seed))
        with Workers(jobs) as workers:
            outcomes = workers.run(tasks, "Simulating", cached=False)
        _store(study, [outcome.required() for outcome in outcomes])
    return people


def _free_names(study: Study, records: Sequence[SessionRecord], count: int) -> list[str]:
    used = {record.participant for record in records}
    names = (f"sim{number:03}" for number in itertools.count(1))
    free = (name for name in names if name not in used and not exclusion_of(study, name))
    return list(itertools.islice(free, count))


def _store(study: Study, sessions: Sequence[Session]) -> None:
    with changing(study.folder) as transaction:
        records = list(study.records().values())
        study.check_can_hold(records, adding="simulated")  # a real person may have begun meanwhile
        paths = free_log_paths(study.data_folder, [each.participant for each in sessions])
        for session, log in zip(sessions, paths, strict=True):
            for path, content in files_of_session(session, log).items():
                transaction.write(path, content)
        designs = [*(record.design for record in records), study.design]
        describe_data(transaction, study.folder, designs, simulated=True)


def _default_model(design: Design) -> str:
    if len(design.contexts) > 1:
        return "context-rmc"
    return "rmc" if design.dimensions_of("continuous") else "limited-observer"


def refuse_batch_learner(setup: Setup, design: Design) -> None:
    if setup.is_batch and all(phase.feedback for phase in design.phases):
        raise SortalError(
            "With inference=gibbs a model answers only trials without feedback, and this design "
            "has none. Use inference=particles."
        )


def simulate_session(
    design: Design, setup: Setup, participant: str, slot: Slot, seed: int
) -> Session:
    record: SessionRecord = new_record(design, participant, "simulated", slot, seed)
    origin = {"model": setup.name, "inference": setup.inference, "seed": seed}
    parameters = {
        name: str(value) if value == float("inf") else value for name, value in setup.values.items()
    }
    record = record.model_copy(update={"origin": origin | {"values": parameters}})
    learner_seed = derive_seed(record.seed, "model") if not setup.is_batch else model_seed(seed)

    def learner(shown: Sequence[Trial]) -> Floats:
        # A batch model does not answer training trials, so its particle filter does.
        answering = setup.using("particles") if setup.is_batch and shown[-1].feedback else setup
        return answering.predict(encode(shown, Space.of(design)), learner_seed)

    trials: list[Trial] = []
    responses: list[Response] = []

    def log(trial: Trial, response: Response) -> None:
        trials.append(trial)
        responses.append(response)

    responder = SimulatedResponder(learner, design.labels, random_stream(record.seed, "responses"))
    run_trials(Session(Path(participant), record, design), responder, log)
    record = record.model_copy(update={"status": "complete", "n_trials": len(trials)})
    return Session(Path(participant), record, design, trials, responses)
