"""The participant chooses the item's category, and is then told it if the phase has feedback."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import Positive
from ...study.trial import CATEGORY, NEW_CATEGORY, Response, Trial
from ..rehearsal import SimulatedMind
from ..screen import Screens
from ..screen_builder import ScreenBuilder
from .base import Block, Procedure, TrialKind, keys_in_words, until_a_key


class Classification(TrialKind):
    feedback_share: Annotated[Positive, Field(le=1)] = 1
    correct: str | None = None  # in place of those under [texts]
    wrong: str | None = None

    gives_feedback = True
    is_modelled = True

    def procedures(self, block: Block) -> Iterator[Procedure]:
        phase, n_trials = block.phase, len(block.items)
        asked = NEW_CATEGORY if phase.has_new_labels else CATEGORY
        told = set(range(n_trials if phase.feedback else 0))
        if self.feedback_share < 1:
            # Fractions of a trial carry over, so that the share holds however short a block is.
            due = [
                round(self.feedback_share * n_trials * n) for n in (block.number - 1, block.number)
            ]
            told = set(block.rng.permutation(n_trials)[: due[1] - due[0]].tolist())
        for place, item in enumerate(block.items):
            yield Procedure(asked, item.answer, item.label if place in told else "")

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        shown = builder.item(trial, builder.wording.reminder_row)
        return builder.question(trial, shown, builder.wording.labels_by_key)

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        texts, is_right = builder.design.texts, response.value == trial.taught
        own, usual = (self.correct, texts.correct) if is_right else (self.wrong, texts.wrong)
        feedback = builder.feedback(trial, response, usual if own is None else own, is_right)
        return builder.ending(trial, response, feedback)

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        if trial.asked == NEW_CATEGORY:  # no model knows these labels
            return mind.label_of_similar_items(trial, options)
        return str(mind.rng.choice(options)) if trial.role else mind.models_choice(trial)

    def rated(self, trial: Trial, response: Response) -> Trial:
        return trial._replace(label=response.value)

    def method(self, design: Design, phase: Phase) -> str:
        keys = keys_in_words(design, phase, len(phase.labels or design.labels))
        shown = until_a_key("the stimulus", keys, design, phase)
        notes = [f"the labels were {' and '.join(phase.labels)}"] * phase.has_new_labels
        if self.feedback_share < 1:
            notes.append(f"a random {self.feedback_share:.0%} of the trials had feedback")
        for when, text in (("right", self.correct), ("wrong", self.wrong)):
            words = (text or "").replace("{label}", "[category]")
            notes += [] if text is None else [f"a {when} answer got “{words}”"]
        return f"{shown} ({'; '.join(notes)})" if notes else shown

    def texts(self) -> list[str]:
        return [self.correct or "", self.wrong or ""]

    def objection(self, design: Design, phase: Phase) -> str:
        count = len(phase.labels or design.labels)
        if len(phase.keys or design.keys[:count]) != count:
            return (
                f"it needs a key for each of its {count} labels. List them in the phase's `keys`."
            )
        if self != Classification() and not phase.feedback:
            return "these settings are about feedback, and the phase has none. Remove them."
        if unknown := set(re.findall(r"\{\w*\}", " ".join(self.texts()))) - {"{label}"}:
            return f"{min(unknown)} is not a placeholder of feedback. Only {{label}} is."
        return ""
