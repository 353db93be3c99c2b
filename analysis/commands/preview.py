"""`sortal preview`: the stimuli, their structure, a session's length, and a pre-registration."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ...experiment.checks import checked_appearance, checked_font
from ...experiment.frontends.psychopy.systems import (
    keys_that_move_on_windows,
    undrawable_on_windows,
)
from ...experiment.trial_kinds.base import kinds_of
from ...modeling.parallel.workers import Workers
from ...modeling.setups import check_model_tables
from ...stimuli.checks import checked_images, lookalikes, oversights
from ...stimuli.generators.base import generator_of
from ...study.design.schema import Design
from ...study.design.texts import texts_of
from ...study.design.values import Condition, condition_name
from ...study.storage.folder import Folder, Study
from ..planning.length import session_length
from ..planning.preregistration import preregistration
from ..reporting.document import Folded, ReportTable, Section, Text, numbers_of, warning
from ..reporting.page import document_files
from ..reporting.pictures import captioned, distinct_trials, every_item
from ..reporting.procedure import planned_procedure
from ..reporting.word import word_file
from ..saving import save_results

PREREGISTRATION = "preregistration.docx"


@dataclass(frozen=True)
class Preview:
    path: Path
    length: str
    warnings: list[str]


def preview(folder: Folder) -> Preview:
    study = Study(folder)
    design, appearance = study.design, checked_appearance(study.design, study.folder)
    checked_images(design, study.folder)
    checked_font(design, study.folder)
    check_model_tables(design)
    length = session_length(design)
    warnings = [*oversights(design, appearance), *lookalikes(design, appearance)]
    warnings += filter(None, [undrawable_on_windows(design), keys_that_move_on_windows(design)])
    about = (
        f"Under each picture are its values on {', '.join(captioned(design))}, and any context. "
        "Names and colours are shown as listed in the design; counterbalancing swaps them "
        "between people."
    )
    if len(appearance.sets) > 1:
        about += " A look goes with a problem's position, so any condition may have any of these."
    shown = [(text.setting, text.text, text.image or "") for text in texts_of(design)]
    shown += [
        (f"{place}.trial", text, "")
        for phase, _, place in design.versions()
        for kind in kinds_of(phase)
        for text in kind.texts()
    ]
    texts = pd.DataFrame(shown, columns=["setting", "text", "image"]).drop_duplicates(
        ["text", "image"]
    )
    steps = Text(planned_procedure(design))
    read = Folded(
        "What participants read", [ReportTable("texts", "The texts.", texts, is_verbatim=True)]
    )
    sections = [
        Section("The session", [*map(warning, warnings), Text(length), steps, read, Text(about)])
    ]
    for number, condition in enumerate(design.conditions, 1):
        rows, caption = _structure(design, condition), "The category structure."
        table = ReportTable(f"structure_{number}", caption, rows, is_verbatim=True)
        blocks = [
            *every_item(design, appearance, condition),
            Folded("The category structure", [table]) if len(table.frame) > 16 else table,
        ]
        sections.append(Section(condition_name(condition), list(blocks)))
    results = study.results_folder
    page, assets, title = results / "preview.html", results / "preview", f"Preview: {design.name}"
    with Workers(1) as workers:
        files = document_files(page, title, sections, workers, simulated=False, assets=assets)
    draft = [
        Section("Pre-registration (draft)", is_part=True),
        *preregistration(design, study.folder, results),
    ]
    files[results / PREREGISTRATION] = word_file(
        design.name, draft, {}, numbers_of(draft), simulated=False
    )
    save_results(study, files, assets)
    return Preview(page, length, warnings)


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
