"""Checks of what comes around the trials: consent, pages, questions, and rules of exclusion."""

from .logged import has_quiz, has_second_task, reserved_in
from .markdown import pictures_in
from .mistakes import DesignError, Mistakes, gathered, unknown, unknown_levels
from .pages import Question
from .phase_checks import require_keys
from .schema import Design
from .texts import texts_of

_SETTINGS_OF_KIND = {
    "choice": ("options",),
    "number": ("range",),
    "scale": ("points", "low", "high"),
}


def check_around_trials(design: Design) -> Mistakes:
    yield from gathered(_check_pages(design))
    taken = {*reserved_in(design), *design.factors, *design.dimensions}
    for number, question in enumerate(design.questions, 1):
        if question.name in taken:
            yield DesignError(f"questions[{number}].name", "another column has it. Rename it.")
        taken.add(question.name)
        yield from _check_question(design, question, f"questions[{number}]")
    rules = design.exclude
    if rules.min_catch_accuracy is not None and not any(phase.catch for phase in design.phases):
        yield DesignError("exclude.min_catch_accuracy", "no phase has `catch` trials. Add them.")
    if rules.min_second_task_accuracy is not None and not has_second_task(design):
        yield DesignError(
            "exclude.min_second_task_accuracy", "no phase has a second_task. Add one."
        )
    if rules.max_quiz_failures is not None and not has_quiz(design):
        yield DesignError("exclude.max_quiz_failures", "no phase has a quiz. Add one.")


def _check_pages(design: Design) -> Mistakes:
    for shown in texts_of(design):
        if remote := [name for name in pictures_in(shown.text) if ":" in name]:
            yield DesignError(
                shown.setting,
                f"the picture {remote[0]} is outside the study. Copy it into the study's folder, "
                "and give its path from there.",
            )
    for phase, _, place in design.versions():
        for page in phase.instructions:
            yield from unknown_levels(f"{place}.instructions", page.only, design.factors)
    groups = {name: design.factors[name] for name in design.between}
    for page in design.debrief.text if design.debrief else ():
        yield from unknown_levels("debrief.text", page.only, groups)
    if consent := design.consent:
        require_keys("consent", [consent.agree, consent.decline])
        if consent.agree == consent.decline:
            yield DesignError("consent.decline", "this key also agrees. Choose another.")
        if any(page.only for page in consent.text):
            yield DesignError(
                "consent.text", "nobody has a condition before they consent. Remove `only`."
            )


def _check_question(design: Design, question: Question, place: str) -> Mistakes:
    for kind, names in _SETTINGS_OF_KIND.items():
        for name in names:
            is_set = getattr(question, name) != Question.model_fields[name].default
            if is_set and kind != question.kind:
                yield DesignError(f"{place}.{name}", f'it is for kind = "{kind}". Remove it.')
    if question.kind == "choice" and len(question.options) < 2:
        yield DesignError(f"{place}.options", "list two or more to choose from.")
    if question.after:
        yield from unknown(f"{place}.after", [question.after], design.phase_names, "a phase")
        if question.at == "start":
            yield DesignError(place, "give `at` or `after`, not both.")
