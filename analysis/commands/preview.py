"""`sortal preview`: a session's screens and length, the stimuli, and a pre-registration."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...experiment.checks import checked_appearance, checked_font
from ...experiment.frontends.psychopy.systems import (
    keys_that_move_on_windows,
    undrawable_on_windows,
)
from ...modeling.parallel.workers import Workers
from ...modeling.setups import check_model_tables
from ...stimuli.checks import checked_images, lookalikes, oversights
from ...study.storage.folder import Folder, Study
from ..planning.disagreement import item_predictions
from ..planning.disagreement_section import prediction_blocks
from ..planning.length import session_length
from ..planning.preregistration import preregistration
from ..planning.preview_sheet import preview_sections
from ..planning.saved_power import power_notice
from ..planning.simulated_choices import rival_setups
from ..reporting.document import Section, Text, numbers_of, warning
from ..reporting.page import document_files
from ..reporting.word import word_file
from ..saving import save_results

PREREGISTRATION = "preregistration.docx"


@dataclass(frozen=True)
class Preview:
    path: Path
    length: str
    warnings: list[str]


def preview(folder: Folder, models: Sequence[str] = ()) -> Preview:
    study = Study(folder)
    design, appearance = study.design, checked_appearance(study.design, study.folder)
    checked_images(design, study.folder)
    checked_font(design, study.folder)
    check_model_tables(design)
    setups = rival_setups(design, models) if models else []
    length = session_length(design)
    warnings = [*oversights(design, appearance), *lookalikes(design, appearance)]
    warnings += filter(None, [undrawable_on_windows(design), keys_that_move_on_windows(design)])
    sections = preview_sections(design, appearance, [*map(warning, warnings), Text(length)])
    warnings += filter(None, [power_notice(study)])
    results = study.results_folder
    page, assets, title = results / "preview.html", results / "preview", f"Preview: {design.name}"
    with Workers(None if setups else 1) as workers:
        if setups:
            predictions = item_predictions(design, setups, design.seed, workers)
            blocks = prediction_blocks("predictions", predictions)
            sections.insert(1, Section("What the models predict", blocks))
        files = document_files(page, title, sections, workers, simulated=False, assets=assets)
    draft = [
        Section("Pre-registration (draft)", is_part=True),
        *preregistration(study),
    ]
    files[results / PREREGISTRATION] = word_file(
        design.name, draft, {}, numbers_of(draft), simulated=False
    )
    save_results(study, files, assets)
    return Preview(page, length, warnings)
