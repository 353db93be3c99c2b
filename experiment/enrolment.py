"""Giving a new participant a slot, a sequence and a record."""

from collections.abc import Iterable, Iterator, Sequence

from ..study.design.schema import Design
from ..study.design.values import Condition
from ..study.errors import SortalError, choose_from
from ..study.seeds import derive_seed
from ..study.storage.exclusions import all_exclusions, exclusion_of
from ..study.storage.folder import Study
from ..study.storage.record import SessionRecord, Slot, Source, software_versions
from ..study.storage.rows import plan_cells
from ..study.tables.table import spelling_key
from .added_columns import with_added_columns
from .allocation import free_slots
from .counterbalancing import counterbalance
from .planning import plan_session


def slots_to_fill(
    study: Study, records: Iterable[SessionRecord], seed: int, station: str = ""
) -> Iterator[Slot]:
    held = [
        record.slot
        for record in records
        if record.holds_its_place and exclusion_of(study, record.participant) is None
    ]
    vacated = [exclusion.slot for exclusion in all_exclusions(study)]
    return free_slots(study.design, allocation_seed(study, seed), station, held, vacated)


def allocation_seed(study: Study, seed: int) -> int:
    """A pilot must not reveal the order of the real allocation."""
    return derive_seed(seed, "pilot") if study.pilot else seed


def given_levels(design: Design, words: Sequence[str]) -> Condition:
    """Read a person's levels of the `given` factors, each typed as `older` or `age=older`."""
    names = {
        f"{factor}={level}": (factor, level)
        for factor in design.given
        for level in design.factors[factor]
    }
    found: Condition = {}
    for word in words:
        key = spelling_key("=".join(part.strip() for part in word.split("=")))
        meant = [
            name
            for name, (_, level) in names.items()
            if key in (spelling_key(name), spelling_key(level))
        ]
        if not names:
            raise SortalError("This study allocates every factor at random. Leave out --group.")
        if len(meant) != 1:
            raise SortalError(f"'{word}' is not one of the groups. {choose_from(word, names)}")
        factor, level = names[meant[0]]
        if found.setdefault(factor, level) != level:
            raise SortalError(f"A person has one {factor}, and two were given. Give one.")
    return found


def new_record(
    design: Design, participant: str, source: Source, slot: Slot, study_seed: int
) -> SessionRecord:
    # A sequence that followed from the ID would let anyone find that person in an export.
    slot_name = [
        source,
        slot.station,
        *sorted(map(":".join, slot.condition.items())),
        str(slot.place),
    ]
    design = with_added_columns(design)
    record = SessionRecord(
        format=design.session_format,
        participant=participant,
        source=source,
        slot=slot,
        assignment=counterbalance(design, study_seed, slot),
        seed=derive_seed(study_seed, *([participant] if source == "simulated" else slot_name)),
        versions=software_versions(),
        design=design.model_copy(update={"online": None}) if design.online else design,
    )
    plan = plan_session(design, slot.condition, record.assignment, record.seed)
    return record.model_copy(update={"plan": plan_cells(design, plan)})
