"""Giving a new participant a slot, a sequence and a record."""

from collections.abc import Iterable, Iterator

from ..study.design.schema import Design
from ..study.seeds import derive_seed
from ..study.storage.exclusions import all_exclusions, exclusion_of
from ..study.storage.folder import Study
from ..study.storage.record import SessionRecord, Slot, Source
from ..study.storage.rows import plan_cells
from ..study.versions import software_versions
from .allocation import counterbalance, free_slots
from .planning import plan_trials


def slots_to_fill(
    study: Study, records: Iterable[SessionRecord], seed: int, station: str = ""
) -> Iterator[Slot]:
    held = [record.slot for record in records if exclusion_of(study, record.participant) is None]
    vacated = [exclusion.slot for exclusion in all_exclusions(study)]
    # A pilot must not reveal the order of the real allocation.
    order_seed = derive_seed(seed, "pilot") if study.pilot else seed
    return free_slots(study.design, order_seed, station, held, vacated)


def new_record(
    design: Design, participant: str, source: Source, slot: Slot, study_seed: int
) -> SessionRecord:
    # A sequence that followed from the ID would let anyone find that person in an export.
    whose = [source, slot.station, *sorted(map(":".join, slot.condition.items())), str(slot.place)]
    record = SessionRecord(
        format=1 if design.only_classifies else 2,
        participant=participant,
        source=source,
        slot=slot,
        assignment=counterbalance(design, study_seed, slot),
        seed=derive_seed(study_seed, *([participant] if source == "simulated" else whose)),
        versions=software_versions(),
        design=design,
    )
    plan = plan_trials(design, slot.condition, record.assignment.diagnostic, record.seed)
    return record.model_copy(update={"plan": plan_cells(design, plan)})
