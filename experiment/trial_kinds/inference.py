"""The category is given, and the participant infers one feature of the item.

Versions of the item that differ only in that feature stand side by side, each over its key.
"""

from collections import Counter
from collections.abc import Sequence

from ...stimuli.generators.base import Exemplar, Random
from ...stimuli.scene import Scene, Word, moved
from ...study.design.logged import HIDDEN, OPTIONS, SEPARATOR
from ...study.design.phases import Phase
from ...study.design.schema import Design
from ...study.design.values import SomeNames
from ...study.errors import choose_from, series
from ...study.trial import FEATURE, Response, Trial
from ..rehearsal import SimulatedMind
from ..screen import Caption, Screens
from ..screen_builder import ROW_WIDTH, ScreenBuilder, places_in_a_row
from .base import Block, Procedure, TrialKind, until_a_key

_KEY_HEIGHT = 0.06  # in stimuli


class Inference(TrialKind):
    hidden: SomeNames = ()
    text: str = "Which of these is {label}?"
    correct: str = "Correct. This one is {label}."
    wrong: str = "Wrong. This one is {label}."

    gives_feedback = True
    is_modelled = True

    def _candidates(self, item: Exemplar, design: Design) -> list[str]:
        named = [name.strip() for name in item.tags.get(HIDDEN, "").split("|") if name.strip()]
        return named or list(self.hidden) or design.dimensions_of("nominal")

    def procedures(self, block: Block) -> list[Procedure]:
        return [self._procedure(item, block.design, block.phase, block.rng) for item in block.items]

    def _procedure(self, item: Exemplar, design: Design, phase: Phase, rng: Random) -> Procedure:
        candidates = self._candidates(item, design)
        name = candidates[rng.integers(len(candidates))]
        values = design.dimensions[name].values
        options = SEPARATOR.join(values[index] for index in rng.permutation(len(values)))
        taught = item.label if phase.feedback else ""
        return Procedure(FEATURE + name, str(item.features[name]), taught, {OPTIONS: options})

    def present(self, trial: Trial, builder: ScreenBuilder) -> Screens[Response]:
        name = trial.asked.removeprefix(FEATURE)
        inputs = dict(zip(builder.wording.keys, trial.tags[OPTIONS].split(SEPARATOR), strict=False))
        row = Scene()
        for (key, value), (x, size) in zip(
            inputs.items(), places_in_a_row(len(inputs)), strict=True
        ):
            row += moved(builder.scene(trial, {name: value}), x, 0, size)
            row += (Word(key.upper(), x, -0.63, _KEY_HEIGHT),)
        shown = builder.item(trial, Caption(builder.wording.about(self.text, trial.label), "above"))
        return builder.question(trial, shown._replace(scene=row), inputs)

    def conclude(self, trial: Trial, response: Response, builder: ScreenBuilder) -> Screens[None]:
        is_right = response.value == trial.answer
        text = self.correct if is_right else self.wrong
        feedback = builder.feedback(trial, response, text, is_right)
        if feedback and not trial.taught:  # the whole item would give the answer away
            feedback = feedback._replace(scene=())
        return builder.ending(trial, response, feedback)

    def chance(self, trial: Trial, design: Design, phase: Phase) -> float:
        return 1 / len(design.dimensions[trial.asked.removeprefix(FEATURE)].values)

    def simulated_response(self, trial: Trial, options: Sequence[str], mind: SimulatedMind) -> str:
        """It goes by how often each value has gone with the category."""
        name = trial.asked.removeprefix(FEATURE)
        members = (past for past in mind.earlier(trial) if past.taught == trial.label)
        seen = Counter(past.features[name] for past in members)
        return mind.chosen_by_weight(options, [1 + seen[value] for value in options])

    def width(self) -> float:
        return ROW_WIDTH

    def rated(self, trial: Trial, response: Response) -> Trial:
        chosen = {trial.asked.removeprefix(FEATURE): response.value}
        return trial._replace(features=trial.features | chosen)

    def method(self, design: Design, phase: Phase) -> str:
        keys = series([key.upper() for key in phase.keys or design.keys], "or")
        among = (
            "those listed for the item" if HIDDEN in design.tags else series(self.hidden or ["all"])
        )
        what = (
            "the category's name with versions of the item that differed in one feature "
            f"(drawn from {among})"
        )
        return until_a_key(what, f"{keys}, to infer the right one", design, phase)

    def texts(self) -> list[str]:
        return [self.text, self.correct, self.wrong]

    def objection(self, design: Design, phase: Phase) -> str:
        if "{label}" not in self.text:
            return "its text must name the category. Put {label} in it."
        lists_keys = any("{keys}" in page.text for page in phase.instructions)
        if lists_keys and "classification" not in phase.kinds:
            return "its keys choose pictures, not labels. Leave {keys} out of the instructions."
        if phase.feedback and not design.timing_of(phase).feedback_shows_item:
            return "its feedback is the whole item. Set item_with_feedback = true in its timing."
        return ""

    def objection_to(self, items: Sequence[Exemplar], design: Design, phase: Phase) -> str:
        return next(filter(None, (self._objection_to(item, design, phase) for item in items)), "")

    def _objection_to(self, item: Exemplar, design: Design, phase: Phase) -> str:
        assert design.stimulus is not None
        nominal, n_keys = design.dimensions_of("nominal"), len(phase.keys or design.keys)
        if not (item.label and nominal):
            return "it needs items with labels and nominal dimensions. Give them both."
        for name in self._candidates(item, design):
            if name not in nominal:
                return f"'{name}' is not a nominal dimension. {choose_from(name, nominal)}"
            values = design.dimensions[name].values
            if len(values) > n_keys:
                return f"{name} has {len(values)} values. List as many `keys`, or hide others."
            if item.features[name] == "" or any(SEPARATOR in value for value in values):
                return f"each item needs a value of {name}, with no '{SEPARATOR}' in it. Give one."
            for look in [phase.stimulus] if phase.stimulus else design.stimulus.sets:
                if all(feature.dimension != name for feature in look.features.values()):
                    return f"no feature shows {name}, so it cannot be hidden. Give it one."
        return ""
