"""A design's texts, filled in for one participant."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..study.design.markdown import as_plain_text
from ..study.design.phases import Phase
from ..study.design.schema import Design
from ..study.storage.record import Assignment
from .screen import ROW_GAP, Caption


@dataclass(frozen=True)
class Wording:
    design: Design
    assignment: Assignment
    phase_keys: tuple[str, ...] = ()  # empty if the phase uses those of the design

    @property
    def keys(self) -> tuple[str, ...]:
        """The response keys, from left to right."""
        return self.phase_keys or self.design.keys

    def during(self, phase: Phase, responses: Mapping[str, str] = {}) -> "Wording":
        """The wording within a phase, whose kind of trial may have `responses` of its own. If the
        phase has other keys, each label keeps its position from left to right."""
        if own := responses or {label: label for label in phase.labels}:
            return self.with_responses(own, phase.keys or self.keys[: len(own)])
        keys = self.assignment.keys
        if len(phase.keys) == len(self.keys):
            keys = {label: phase.keys[self.keys.index(key)] for label, key in keys.items()}
        assignment = self.assignment.model_copy(update={"keys": keys})
        return replace(self, assignment=assignment, phase_keys=phase.keys)

    def with_responses(self, names: Mapping[str, str], keys: tuple[str, ...]) -> "Wording":
        """With these responses in place of the labels. They are not counterbalanced."""
        own = {"names": {**names}, "keys": dict(zip(names, keys, strict=False))}
        return replace(self, assignment=self.assignment.model_copy(update=own), phase_keys=keys)

    @cached_property
    def labels_by_key(self) -> dict[str, str]:
        """In the order of the keys."""
        labels = {key: label for label, key in self.assignment.keys.items()}
        return {key: labels[key] for key in self.keys if key in labels}

    def about(self, text: str, label: str) -> str:
        """Fill in {label} and {key} with this label's name and key."""
        key, name = self.assignment.keys.get(label, ""), self.assignment.names.get(label, "")
        return text.replace("{key}", key.upper()).replace("{label}", name)

    def reminders(self) -> list[str]:
        return [
            self.about(self.design.texts.reminder, label) for label in self.labels_by_key.values()
        ]

    def page(self, text: str) -> str:
        if "{keys}" not in text:
            return text
        return text.replace("{keys}", "\n".join(map(as_plain_text, self.reminders())))

    @cached_property
    def reminder_row(self) -> Caption:
        return Caption((2 * ROW_GAP).join(self.reminders()), "below", is_row=True)


def after_a_miss(wrong: str) -> str:
    """The part of the feedback that teaches. A miss is not a wrong answer."""
    return re.sub(r"^[^{]*[.!。！]\s*", "", wrong) if "{label}" in wrong else ""
