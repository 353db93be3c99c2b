"""Simulated participants: a model in place of the person, in the same session loop."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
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
from ...study.files import staged
from ...study.seeds import derive_seed, model_seed, random_stream
from ...study.storage.description import write_description
from ...study.storage.exclusions import exclusion_of
from ...study.storage.folder import Folder, Study
from ...study.storage.locks import holding_enrolment
from ...study.storage.log import write_session
from ...study.storage.record import SessionRecord, Slot
from ...study.storage.session import Session
from ...study.trial import Response, Trial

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
    if n < 1:
        raise SortalError(f"{n} participants cannot be simulated. Ask for 1 or more.")
    checked_appearance(study)
    check_model_tables(design)
    (setup,) = set_up(design, [model or _default_model(design)], values)
    refuse_batch_learner(setup, design)
    records = list(study.records().values())
    study.check_can_hold(records, adding="simulated")
    seed = design.seed if seed is None else seed

    used = {record.participant for record in records}
    names = (f"sim{number:03}" for number in itertools.count(1))
    people = list(
        itertools.islice(
            (name for name in names if name not in used and not exclusion_of(study, name)), n
        )
    )
    varying = [] if model else _POPULATIONS[setup.name]
    varying = [each for each in varying if each.name in setup.values and each.name not in values]
    tasks = []
    for person, slot in zip(people, slots_to_fill(study, records, seed), strict=False):
        rng = random_stream(seed, person, "parameters")
        own = setup.at({parameter.name: parameter.from_unit(rng.random()) for parameter in varying})
        tasks.append(Task(simulate_session, design, own, person, slot, seed))
    with Workers(jobs) as workers:
        sessions = [
            outcome.required() for outcome in workers.run(tasks, "Simulating", cached=False)
        ]
    with holding_enrolment(study), staged(study.data_folder) as draft:
        if list(study.records().values()) != records:
            raise SortalError(f"Participants were added to {study.folder} meanwhile. Try again.")
        for session in sessions:
            write_session(
                replace(session, path=draft / study.new_log_path(session.participant).name)
            )
    write_description(
        study.folder, [*(record.design for record in records), design], simulated=True
    )
    return people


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
