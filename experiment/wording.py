"""A design's texts, filled in for one participant."""

from dataclasses import dataclass
from functools import cached_property

from ..study.design.schema import Design
from ..study.storage.record import Assignment


@dataclass(frozen=True)
class Wording:
    design: Design
    assignment: Assignment

    @cached_property
    def labels_by_key(self) -> dict[str, str]:
        """In the order of the keys, from left to right."""
        labels = {key: label for label, key in self.assignment.keys.items()}
        return {key: labels[key] for key in self.design.keys}

    def about(self, text: str, label: str) -> str:
        key, name = self.assignment.keys[label], self.assignment.names[label]
        return text.replace("{key}", key.upper()).replace("{label}", name)

    def reminders(self) -> list[str]:
        return [
            self.about(self.design.texts.reminder, label) for label in self.labels_by_key.values()
        ]

    def page(self, text: str) -> str:
        return text.replace("{keys}", "\n".join(self.reminders()))

    @cached_property
    def reminder_line(self) -> str:
        # Right-to-left text is laid out from the right, but the keys stay where they are.
        step = 1 if self.design.display.direction == "LTR" else -1
        return "        ".join(self.reminders()[::step])
