"""What recognition is, whether it is a whole trial or follows another response."""

import math
from collections.abc import Iterator, Sequence

from ..study.design.phases import Phase
from ..study.design.schema import Design
from ..study.design.values import Settings, SomeNames
from ..study.errors import choose_from
from ..study.trial import NEW, OLD, RECOGNITION, Trial
from .other_items import identity_of
from .rehearsal import SimulatedMind
from .trial_kinds.base import Block

_NEEDED_FAMILIARITY, _SIMULATED_NOISE = 0.7, 0.35


class OldOrNew(Settings):
    studied: SomeNames = ()  # the phases whose items are old; by default, all earlier ones
    text: str = "Have you met this one before?"
    old: str = "old"
    new: str = "new"

    def responses(self) -> dict[str, str]:
        return {OLD: self.old, NEW: self.new}

    def texts(self) -> list[str]:
        return [self.text, self.old, self.new]

    def right_answers(self, block: Block) -> Iterator[str]:
        """An item has none if it is planned for trials that a quick learner would never reach."""
        certain, possible = set[object](), set[object]()
        phases = {phase.name: phase for phase in block.design.phases}
        for trial in block.earlier:
            if self._is_study(phases[trial.phase]):
                criterion = phases[trial.phase].criterion
                is_reached = criterion is None or trial.block <= criterion.streak
                (certain if is_reached else possible).add(identity_of(trial))
        for item in map(identity_of, block.items):
            yield OLD if item in certain else "" if item in possible else NEW

    def _is_study(self, phase: Phase) -> bool:
        if self.studied:
            return phase.name in self.studied
        return not (phase.practice or RECOGNITION in (*phase.kinds, phase.second_task.get("kind")))

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        """Without a model's answer, it is called old if the nearest studied item is near enough,
        give or take some noise."""
        if answer := mind.models_recognition(trial):
            return answer
        studied = (past for past in mind.earlier(trial) if self._is_study(mind.phase_of(past)))
        nearest = min((mind.distance(trial, past) for past in studied), default=math.inf)
        familiarity = 1 - nearest + mind.rng.normal(0, _SIMULATED_NOISE)
        return OLD if familiarity > _NEEDED_FAMILIARITY else NEW

    def objection_to_study(self, design: Design, phase: Phase) -> str:
        earlier = design.phases[: design.phase_names.index(phase.name)]
        names = [other.name for other in earlier]
        for name in self.studied:
            if name not in names:
                return f"'{name}' is not an earlier phase. {choose_from(name, names)}"
        if not any(map(self._is_study, earlier)):
            return "no item can be old, since no phase comes before it. Add one that shows items."
        return ""
