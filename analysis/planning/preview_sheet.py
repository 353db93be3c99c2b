"""The page that `sortal preview` writes: the sessions' screens, the messages and the stimuli."""

from collections.abc import Iterator

import pandas as pd

from ...experiment.checks import tasks_of
from ...experiment.pages import first_paragraph_if_default
from ...stimuli.appearance import Appearance
from ...stimuli.generators.base import generator_of
from ...study.design.online import Online
from ...study.design.schema import Design
from ...study.design.texts import texts_of
from ...study.design.values import Condition, Pattern, condition_name
from ...study.errors import series
from ..reporting.document import Block, Bullets, Folded, ReportTable, Section, Text, warning
from ..reporting.methods import counterbalanced
from ..reporting.pictures import captioned, distinct_trials, every_item, some_conditions
from ..reporting.procedure import planned_procedure
from .future_tense import in_future
from .session_screens import ExampleSessions, in_words

_MOST_SESSIONS, _MOST_PICTURED, _MOST_TABULATED = 12, 16, 64

_WHEN_ONLINE = {
    "loading": "While the study loads",
    "slow": "If that takes long",
    "saving": "At the end, until the answers have arrived",
    "saved": "At the end, once they have",
    "credit": "The same, if there is a link to the recruiter",
    "return_link": "On that link's button",
    "code": "Beside it, if the link has a code of Prolific's",
    "earlier_link": "On the link of an earlier visit",
    "no_code": "After an ending for which Prolific has no code",
    "come_back": "Until the next visit",
    "full_screen": "After the person leaves full screen",
    "progress": "As the name of the progress bar, for screen readers",
    "failed_quiz": "After the last attempt at a quiz",
    "changed": "If the consent form was edited while it was being read",
    "early": "If someone returns before a visit is due",
    "no_keyboard": "On a device without a keyboard",
    "unsupported": "In a browser that cannot run the study",
    "bad_link": "If the link has no valid ID",
    "second_tab": "In a second tab",
    "in_use": "If the ID was used in another browser",
    "full": "When no place is left",
    "withdrawn": "After a withdrawal",
    "conflict": "If the session went on in another browser",
    "take_over": "Under that message",
    "failed": "After an error",
}


def preview_sections(design: Design, appearance: Appearance, opening: list[Block]) -> list[Section]:
    differences = [*_differences(design)]
    groups = some_conditions(design.groups, _MOST_SESSIONS, [only for only, _ in differences])
    overview = [*opening]
    if differences:
        lines = [f"Only if {in_words(only)}: {what}." for only, what in differences]
        overview.append(Bullets("Which conditions see what", lines))
    elif len(design.conditions) > 1:
        overview.append(Text("Every condition has the same phases and reads the same pages."))
    overview.append(
        Bullets("Where this page shows only examples", [*_examples(design, appearance)])
    )
    overview.append(Text(in_future(planned_procedure(design), design)))
    screens, sessions = Section("The screens, in order"), ExampleSessions(design, appearance)
    if len(groups) < len(design.groups):
        screens.blocks.append(
            warning(
                f"These are the sessions of {len(groups)} of the {len(design.groups):,} groups."
            )
        )
    for group in groups:
        boards, title = [*sessions.of_group(group)], f"The session of: {condition_name(group)}"
        is_open = group == groups[0]
        screens.blocks += [Folded(title, boards, is_open)] if len(groups) > 1 else boards
    screens.blocks.append(Folded("Every text, as it is in study.toml", [_texts(design)]))
    return [
        Section("The session", overview),
        screens,
        _online(design),
        *_stimuli(design, appearance),
    ]


def _differences(design: Design) -> Iterator[tuple[Pattern, str]]:
    """Each part of the session that only some conditions have."""
    for phase in design.phases:
        name = f"phase “{phase.name}”"
        if phase.only:
            yield phase.only, f"the {name}"
        for number, page in enumerate(phase.instructions, 1):
            if page.only:
                yield page.only, f"page {number} of the instructions of {name}"
        for override in phase.by_condition:
            yield override.when, f"their own setting of {series(override.settings)} in {name}"
    for number, page in enumerate(design.debrief.text if design.debrief else (), 1):
        if page.only:
            yield page.only, f"page {number} of the debrief"


def _examples(design: Design, appearance: Appearance) -> Iterator[str]:
    yield (
        "Each kind of trial is shown once in a phase, with one of its items. The screens have the "
        "real words, but not the real sizes or font: for those, run a pilot session."
    )
    if balanced := counterbalanced(design):
        yield (
            f"Counterbalancing varies {in_future(series(balanced), design)}. This page shows one "
            "arrangement."
        )
    if design.within:
        yield "The order of the problems varies between people. Each session here has one order."
    if len(appearance.sets) > 1:
        yield "A look goes with a problem's position, so any condition may have any of the looks."
    if not all(map(design.lists_items_of, design.phases)):
        yield (
            "The stimuli are generated. Those pictured are examples, from one person's first "
            "blocks."
        )
    if design.items and design.items.shuffle_contexts is not None:
        yield (
            "Where contexts are shuffled, each person has their own pairing of items and contexts."
        )
    if any(look.shuffle_places for look in design.stimulus_sets):
        yield "The cues change places on every trial."
    if any(design.timing_of(phase).jitters for phase, _, _ in design.versions()):
        yield "A jittered fixation or blank is shown with one of its lengths."


def _texts(design: Design) -> ReportTable:
    shown = [(text.setting, text.text, text.image or "") for text in texts_of(design)]
    shown += [
        (f"{place}.trial", text, "")
        for phase, _, place in design.versions()
        for task in tasks_of(phase)
        for text in filter(None, task.texts())
    ]
    texts = pd.DataFrame(shown, columns=["setting", "text", "image"])
    caption = "The texts, before keys and names are filled in."
    return ReportTable("texts", caption, texts.drop_duplicates(["text", "image"]), is_verbatim=True)


def _online(design: Design) -> Section:
    texts = (design.online or Online()).texts
    farewells = [
        ("texts.thanks", "The last screen", first_paragraph_if_default(design.texts, "thanks"))
    ]
    if any(phase.new_visit for phase in design.phases):
        ending = first_paragraph_if_default(design.texts, "visit_over")
        farewells.append(("texts.visit_over", "The last screen of an earlier visit", ending))
    if design.consent:
        declined = first_paragraph_if_default(design.consent, "declined")
        farewells.append(("consent.declined", "If consent is declined", declined))
    rows = [
        *farewells,
        *((f"online.texts.{name}", _WHEN_ONLINE[name], text) for name, text in texts),
    ]
    frame = pd.DataFrame(rows, columns=["setting", "when", "text"])[["when", "text", "setting"]]
    caption = "What a browser shows besides the screens above."
    table = ReportTable("online_messages", caption, frame, is_verbatim=True)
    return Section(
        "Online messages",
        [table if design.online else Folded("If the study is run online", [table])],
    )


def _stimuli(design: Design, appearance: Appearance) -> Iterator[Section]:
    conditions = design.conditions
    pictured = some_conditions(conditions, _MOST_PICTURED)
    tabulated = [*pictured, *(c for c in conditions if c not in pictured)][:_MOST_TABULATED]
    about = f"Under each picture are its values on {', '.join(captioned(design))}, and any context."
    section = Section("The stimuli", [Text(about)])
    if len(pictured) < len(conditions):
        section.blocks.append(
            warning(
                f"Of the {len(conditions):,} conditions, {len(pictured)} are pictured here, and "
                f"{len(tabulated)} have a table of their category structure."
            )
        )
    yield section
    unpictured = Section("Other conditions")
    for number, condition in enumerate(conditions, 1):
        if condition not in tabulated:
            continue
        rows, name = _structure(design, condition), condition_name(condition)
        table = ReportTable(
            f"structure_{number}", "The category structure.", rows, is_verbatim=True
        )
        if condition in pictured:
            structure = Folded("The category structure", [table]) if len(rows) > 16 else table
            yield Section(
                f"Stimuli: {name}", [*every_item(design, appearance, condition), structure]
            )
        else:
            unpictured.blocks.append(Folded(name, [table]))
    yield unpictured


def _structure(design: Design, condition: Condition) -> pd.DataFrame:
    if rows := generator_of(design).structure(condition):
        return pd.DataFrame(rows)
    return pd.DataFrame(
        {
            "phase": trial.phase,
            "label": trial.label,
            **trial.features,
            **({"context": trial.context} if design.contexts else {}),
            **{name: trial.tags.get(name, "") for name in design.tags},
        }
        for trials in distinct_trials(design, condition).values()
        for trial in trials
    )
