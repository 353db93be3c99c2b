"""`sortal simulate`: simulated participants, added to a study or kept in memory."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from ...experiment.allocation import free_slots
from ...experiment.enrolment import slots_to_fill
from ...modeling.model import Values
from ...study.dataset import Dataset
from ...study.screening import screened
from ...study.storage.creation import TEMPLATES, template_design
from ...study.storage.description import describe_data
from ...study.storage.exclusions import exclusion_of
from ...study.storage.folder import Folder, Study
from ...study.storage.locks import LOCKS, holding
from ...study.storage.log import files_of_session
from ...study.storage.naming import free_log_paths
from ...study.storage.session import Session
from ...study.storage.transaction import changing
from ..simulation import Simulation, simulated_ids


def simulate(
    folder: Folder,
    n: int,
    *,
    seed: int | None = None,
    model: str | None = None,
    values: Values | None = None,
    jobs: int | None = None,
) -> list[str]:
    """Add `n` simulated participants to the study in `folder`, and return their IDs.

    `model` names the model that answers, and `values` sets its parameters. With no model, one that
    suits the design is used, with parameters that vary between people. `seed` is the study's by
    default. `jobs` is the number of processes, and does not change the data.

    >>> from sortal.study import new_study
    >>> study = new_study("shj", "simulated")
    >>> simulate(study, 2, model="alcove", values={"lambda_a": 0.05})
    ['sim001', 'sim002']
    """
    study = Study(folder)
    simulation = Simulation.checked(study.design, study.folder, n, seed, model, values or {})
    # IDs and places follow from who is there already, so a second simulation waits for this one.
    rival = f"Another simulation is running in {study.folder}."
    with holding(study.folder / LOCKS / "simulation", rival):
        records = list(study.records().values())
        study.check_can_hold(records, adding="simulated")
        used = {record.participant for record in records}
        free = (
            name for name in simulated_ids() if name not in used and not exclusion_of(study, name)
        )
        people = list(itertools.islice(free, n))
        slots = slots_to_fill(study, records, simulation.seed)
        _store(study, simulation.sessions(people, slots, jobs))
    return people


def simulate_dataset(
    template: Folder,
    n: int,
    *,
    seed: int | None = None,
    model: str | None = None,
    values: Values | None = None,
    jobs: int | None = None,
) -> Dataset:
    """Return a dataset of `n` simulated participants, and write nothing.

    `template` is a template's name, or a study's folder whose design is used. The other arguments
    are those of `simulate`.

    >>> dataset = simulate_dataset("shj", 6, model="alcove", jobs=1)
    >>> sorted(dataset.people["type"])
    ['I', 'II', 'III', 'IV', 'V', 'VI']
    """
    if isinstance(template, str) and (template in TEMPLATES or not Path(template).exists()):
        design, folder = template_design(template), Path()
    else:
        design, folder = Study(template).design, Path(template)
    simulation = Simulation.checked(design, folder, n, seed, model, values or {})
    slots = free_slots(design, simulation.seed, "", held=(), vacated=())
    sessions = simulation.sessions(itertools.islice(simulated_ids(), n), slots, jobs)
    return screened(Dataset.of(design, sessions))


def _store(study: Study, sessions: Sequence[Session]) -> None:
    with changing(study.folder) as transaction:
        records = list(study.records().values())
        study.check_can_hold(records, adding="simulated")  # a real person may have begun meanwhile
        paths = free_log_paths(study.data_folder, [person.participant for person in sessions])
        for session, log in zip(sessions, paths, strict=True):
            for path, content in files_of_session(session.record, session.values(), log).items():
                transaction.write(path, content)
        designs = [*(record.design for record in records), sessions[0].design]
        describe_data(transaction, study.folder, designs, simulated=True)
