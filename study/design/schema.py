"""The design of a study: frozen data, one class per section of `study.toml`."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field, StrictBool, StrictInt

from .analyses import AnalysisSettings
from .hardware import EventCodes, Scanner
from .online import Online
from .pages import Consent, Debrief, Question, is_one_text
from .phases import Phase
from .presentation import Display, Feedback, Stimulus, StimulusSet, Texts, Timing
from .values import (
    Colour,
    Condition,
    Count,
    Duration,
    Features,
    Name,
    Names,
    Number,
    RawSettings,
    Settings,
    Share,
    SomeNames,
    applies,
    later,
)

DESIGN_FORMAT = 1
_NOT_IN_A_LOG = {"online", "shared_unit", "optimized"}  # settings that need no later format
VARIED = {
    "labels": "the category structure",
    "test": "the items of the test",
    "order": "the order of training",
}
ABSENT = "absent"  # the value of an imported feature that was not shown


@dataclass(frozen=True)
class Generates:
    """Marks a field of `Design` as a generator's section. `tags` are its extra log columns."""

    tags: tuple[str, ...] = ()


class Dimension(Settings):
    kind: Literal["nominal", "continuous"]
    values: Names = ()
    range: tuple[Number, Number] | None = None
    depends_on: Names = ()
    relation: StrictBool = later(False)


class Item(Settings):
    """A row of the item table. An empty context, condition or list of phases means all."""

    features: Features
    label: str
    context: str
    phases: tuple[str, ...]
    condition: Condition
    tags: dict[str, str]
    times: Count = later(1)

    def appears_in(self, phase: Phase) -> bool:
        """An item that names no phase appears in every phase but practice."""
        return phase.name in self.phases or not (self.phases or phase.practice)


class ItemTable(Settings):
    file: Name
    shuffle_contexts: Condition | None = None
    frequency: Name | None = later(None)
    probabilistic: StrictBool = later(False)
    rows: tuple[Item, ...] = ()


class Imported(Settings):
    """The extra columns in the logs of imported data."""

    columns: Names = ()  # facts about items
    cues: Names = ()  # the cues that were made into dimensions
    ratings: StrictBool = False


class AddedColumn(Settings):
    """A column of the log that a kind of trial, a second task or the scanner declares. Its cell is
    among a trial's `tags` or, if it `is_measured`, among the response's `cells`."""

    description: str
    is_measured: bool = False
    is_number: bool = False


class ExclusionRules(Settings):
    min_accuracy: Share | None = None
    max_misses: Share | None = None
    min_median_rt: Duration | None = None
    unfinished: StrictBool = False
    min_catch_accuracy: Share | None = later(None)
    max_quiz_failures: Annotated[StrictInt, Field(ge=0)] | None = later(None)
    min_second_task_accuracy: Share | None = later(None)


class Optimized(Settings):
    """The record of one run of `sortal optimize`, for the Method. `low` and `high` are the ends of
    the gain's interval, and `items` is a digest of the items that it chose."""

    varied: Literal["labels", "test", "order"]
    models: Annotated[Names, Field(min_length=1)]
    parameters: Names = ()
    before: Number
    after: Number
    low: Number
    high: Number
    items: Name


class PhaseVersion(NamedTuple):
    """A phase with the settings that it has in some conditions. `place` names it in messages."""

    phase: Phase
    conditions: list[Condition]
    place: str


class Design(Settings):
    format: StrictInt
    name: Name
    seed: Annotated[StrictInt, Field(ge=0)] = 1
    labels: Annotated[Names, Field(min_length=2)]
    shown_labels: Names = later(())
    keys: Names = ()
    counterbalance: tuple[Literal["keys", "labels", "colours", "dimensions", "values"], ...] = ()
    factors: dict[Name, Annotated[Names, Field(min_length=1)]] = {}
    problem: Name | None = None
    within: SomeNames = later(())
    given: SomeNames = later(())
    hours_between_visits: Annotated[Number, Field(ge=0)] = later(8.0)
    dimensions: Annotated[dict[Name, Dimension], Field(min_length=1)]
    shared_unit: StrictBool | None = later(None)
    contexts: Names = ()
    context_colours: tuple[Colour, ...] = ()
    consent: Consent | None = later(None)
    phases: Annotated[tuple[Phase, ...], Field(min_length=1)]
    questions: tuple[Question, ...] = later(())
    debrief: Debrief | None = later(None)
    chips: Annotated[RawSettings | None, Generates(tags=("diagnostic",))] = None
    normal: Annotated[RawSettings | None, Generates()] = later(None)
    dots: Annotated[RawSettings | None, Generates(tags=("pattern",))] = later(None)
    items: Annotated[ItemTable | None, Generates()] = None
    imported: Imported | None = later(None)
    stimulus: Stimulus | None = None
    timing: Timing = Timing()
    display: Display = Display()
    feedback: Feedback = later(Feedback())
    texts: Texts = Texts()
    online: Online | None = later(None)
    scanner: Scanner | None = later(None)
    event_codes: EventCodes | None = later(None)
    added_columns: dict[str, AddedColumn] = later({})  # filled in only in a session's record
    analysis: AnalysisSettings = AnalysisSettings()
    exclude: ExclusionRules = ExclusionRules()
    models: dict[str, dict[str, Number | str]] = {}
    optimized: tuple[Optimized, ...] = later(())

    @property
    def generators(self) -> list[str]:
        """The names of the sections that supply items.

        A study that can be run has one, and may also have an item table, which is listed last.
        """
        names = [name for name in GENERATORS if getattr(self, name) is not None]
        return sorted(names, key=lambda name: name == "items")

    @property
    def runnable(self) -> bool:
        """Whether trials can be generated. The design of imported data only describes them."""
        return bool(self.generators)

    @property
    def item_rows(self) -> tuple[Item, ...]:
        return self.items.rows if self.items else ()

    @property
    def stimulus_sets(self) -> list[StimulusSet]:
        """The look of each problem, and then of each practice phase that has one."""
        practice = (phase.stimulus for phase in self.phases if phase.stimulus)
        return [*(self.stimulus.sets if self.stimulus else ()), *practice]

    def lists_items_of(self, phase: Phase) -> bool:
        """Whether the phase takes its items from the item table.

        If the design also has a generator, the table serves only the phases that its rows name.
        """
        if self.items is None:
            return False
        is_alone = self.generators == ["items"]
        return is_alone or any(phase.name in item.phases for item in self.items.rows)

    @property
    def session_format(self) -> int:
        """The oldest storage format that can hold this design's sessions."""
        if not self.runnable:
            is_plain = all(phase.only_classifies and not phase.practice for phase in self.phases)
            return 1 if is_plain and not (self.imported or self.questions) else 2
        criteria = (phase.criterion for phase in self.phases)
        sections = [
            self,
            *self.phases,
            *criteria,
            self.items,
            self.stimulus,
            self.timing,
            self.texts,
        ]
        needs_more = (
            any(set(section.later_settings()) - _NOT_IN_A_LOG for section in sections if section)
            or self.rearranges_features
            or self.timing.jitters
            or not all(is_one_text(phase.instructions) for phase in self.phases)
        )
        return 2 if needs_more else 1

    @property
    def rearranges_features(self) -> bool:
        return "dimensions" in self.counterbalance or "values" in self.counterbalance

    @property
    def repeated(self) -> list[str]:
        """The factors that vary within a person. Each combination of their levels is a problem."""
        return [name for name in self.factors if name == self.problem or name in self.within]

    @property
    def between(self) -> list[str]:
        repeated = self.repeated
        return [name for name in self.factors if name not in repeated]

    @property
    def conditions(self) -> list[Condition]:
        return self._crossed(self.factors)

    @property
    def groups(self) -> list[Condition]:
        """The between-subjects cells, to one of which each participant is allocated."""
        return self._crossed(self.between)

    @property
    def problems(self) -> list[Condition]:
        return self._crossed(self.repeated)

    def _crossed(self, factors: Iterable[str]) -> list[Condition]:
        levels = {name: self.factors[name] for name in factors}
        return [
            dict(zip(levels, cell, strict=True)) for cell in itertools.product(*levels.values())
        ]

    @property
    def tags(self) -> tuple[str, ...]:
        """Logged facts about an item that no model sees, such as its area or image file."""
        if not self.runnable:
            factors = (name for name in self.analysis.transfer_by if name not in self.dimensions)
            carried = self.imported.columns if self.imported else ()
            return tuple(dict.fromkeys([*factors, *carried, *filter(None, [self.problem])]))
        listed = self.item_rows[0].tags if self.item_rows else ()
        return tuple(dict.fromkeys([*GENERATORS[self.generators[0]].tags, *listed]))

    @property
    def all_labels(self) -> tuple[str, ...]:
        """The category labels, followed by any that only some phase uses."""
        own_labels = (label for phase in self.phases for label in phase.labels)
        return tuple(dict.fromkeys([*self.labels, *own_labels]))

    @property
    def main_phases(self) -> list[Phase]:
        """The phases that are analysed, which are all but practice."""
        return [phase for phase in self.phases if not phase.practice]

    @property
    def tests(self) -> list[tuple[str, ...]]:
        """The phase names of each test: consecutive phases of classification without feedback."""
        phases = (
            phase
            for phase in self.main_phases
            if phase.feedback or "classification" in phase.kinds or phase.by_condition
            if not phase.has_new_labels
        )
        groups = itertools.groupby(phases, lambda phase: phase.feedback)
        return [tuple(phase.name for phase in test) for feedback, test in groups if not feedback]

    @property
    def transfer(self) -> tuple[str, ...]:
        """The phases of the last test, unless that is a pretest."""
        tests, phases = self.tests, self.main_phases
        training = [place for place, phase in enumerate(phases) if phase.feedback]
        if not tests or not training:
            return tests[-1] if tests else ()
        is_pretest = tests[-1][-1] in (phase.name for phase in phases[: training[0]])
        return () if is_pretest else tests[-1]

    def dimensions_of(self, kind: Literal["nominal", "continuous"]) -> list[str]:
        return [name for name, dimension in self.dimensions.items() if dimension.kind == kind]

    @property
    def phase_names(self) -> list[str]:
        return [phase.name for phase in self.phases]

    def phase(self, name: str) -> Phase:
        return next(phase for phase in self.phases if phase.name == name)

    def phases_in(self, condition: Condition) -> list[Phase]:
        """The phases that a condition has, with that condition's settings."""
        phases = (phase for phase in self.phases if applies(phase.only, condition))
        return [phase.in_condition(condition) for phase in phases]

    def versions(self) -> Iterator[PhaseVersion]:
        """Every phase, once for each distinct set of `by_condition` overrides."""
        conditions = self.conditions
        for number, phase in enumerate(self.phases, 1):
            alike: dict[tuple[int, ...], list[Condition]] = {}
            for condition in conditions:
                if applies(phase.only, condition):
                    alike.setdefault(phase.overrides_for(condition), []).append(condition)
            for overrides, shared in alike.items():
                last = f".by_condition[{overrides[-1] + 1}]" if overrides else ""
                yield PhaseVersion(phase.in_condition(shared[0]), shared, f"phases[{number}]{last}")

    def is_scanned(self, phase: Phase | None) -> bool:
        if self.scanner is None or phase is None:
            return False
        return phase.name in self.scanner.phases if self.scanner.phases else not phase.practice

    def timing_of(self, phase: Phase) -> Timing:
        if not phase.timing:
            return self.timing
        return Timing.model_validate(self.timing.model_dump() | phase.timing)


GENERATORS = {
    name: mark
    for name, field in Design.model_fields.items()
    for mark in field.metadata
    if isinstance(mark, Generates)
}
