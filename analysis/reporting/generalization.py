"""The report's section on transfer: maps, agreement with the model, and the ANOVA."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...study.design.schema import Design
from ...study.errors import counted, series
from ...study.storage.session import Session
from ..data.scores import rows_by_condition
from ..figures.chart import Chart
from ..figures.curves import by_condition
from ..figures.maps import item_means, map_figure, mapped_labels, no_predictions
from ..measures.transfer import FEWEST_FOR_R2, LEAST_SPREAD
from ..pipeline import Analysis
from .document import ReportTable, Section, Text, warning
from .formats import share
from .item_tests import add_item_tests


def transfer_section(analysis: Analysis) -> Section:
    dataset, setup = analysis.dataset, analysis.plan.transfer_model
    design, runs = dataset.design, dataset.runs
    if not any(run.transfer_rows for run in runs):
        return Section("")
    section, groups = Section("Transfer"), by_condition(dataset)
    section.blocks += _scope(design, runs)
    model = analysis.transfer_predictions
    if setup and not model:
        section.blocks.append(
            warning(f"{setup.name} gave no predictions; the notes in participants.csv say why.")
        )
    shown = model or no_predictions(dataset)
    beside_model = f", and for {setup.name} trained on the same items" if setup and model else ""
    for label in mapped_labels(design):
        caption = f"Generalization maps for people{beside_model}."
        figure = map_figure(
            f"generalization_{label + 1}",
            caption,
            design,
            groups,
            label,
            shown,
            "beside" if model else "people",
        )
        section.blocks += filter(None, [figure])
    if setup and model:
        _add_agreement(section, analysis, setup.name)
    add_item_tests(section, analysis, design.transfer, "transfer", "at transfer")
    for number, phases in enumerate(design.tests[:-1], 1):
        add_item_tests(section, analysis, phases, f"test{number}", f"in {series(phases)}")
    return section


def _scope(design: Design, runs: Sequence[Session]) -> Iterator[Text]:
    """Which trials count as transfer, and who is missing from its ANOVA."""
    if len(design.tests) > 1:
        yield Text(
            f"Transfer here is the last test ({series(design.transfer)}). The maps and R² leave "
            "out earlier ones."
        )
    if any(run.is_interleaved for run in runs):
        yield warning(
            "Trials without feedback came at several points in training, and are pooled here. To "
            "tell them apart, import into a new folder with their column under --transfer-by."
        )
    for name in design.analysis.transfer_by:
        lacking = [run for run in runs if name not in (*run.design.dimensions, *run.design.tags)]
        if lacking:
            yield warning(
                f"The logs of {counted(len(lacking), 'participant')} have no '{name}', which was "
                "added to the design after they ran. The ANOVAs here leave them out."
            )


def _add_agreement(section: Section, analysis: Analysis, name: str) -> None:
    design, model = analysis.dataset.design, analysis.transfer_predictions
    rows: list[dict[str, Any]] = []
    points, own_r2 = [], rows_by_condition(analysis.dataset, analysis.transfer)
    for group, runs in by_condition(analysis.dataset).items():
        by_label = [
            np.array(list(item_means(runs, label, design, model).values()))
            for label in mapped_labels(design)
        ]
        if len(by_label[0]) >= FEWEST_FOR_R2:
            centred = np.concatenate([means - means.mean(axis=0) for means in by_label])
            varies = np.abs(centred).max(axis=0).min() >= LEAST_SPREAD
            r2 = np.corrcoef(centred.T)[0, 1] ** 2 if varies else np.nan
            typical = own_r2[group]["transfer_r2"].astype(float).dropna()
            rows.append(
                {
                    "condition": group,
                    "items": len(by_label[0]),
                    "r2": r2,
                    "median_of_people's_own": typical.median() if len(typical) else np.nan,
                }
            )
            observed, predicted = np.concatenate(by_label).T.tolist()
            points.append({"name": group, "x": predicted, "y": observed})
    if not rows:
        return
    if len(design.dimensions) != 2:
        data = {
            "panels": [{"title": "", "series": points}],
            "x_label": f"Predicted by {name}",
            "y_label": "Share of responses",
        }
        section.blocks.append(
            Chart(
                "generalization",
                "Each transfer item's responses against the model's prediction.",
                "scatters",
                data,
            )
        )
    section.blocks.append(
        ReportTable(
            "transfer_r2",
            f"Squared correlations of {name}'s predictions with the mean responses to the "
            "transfer items. No parameter was fitted.",
            pd.DataFrame(rows),
        )
    )
    each = [
        share(row["r2"]) + (f" ({row['condition']})" if len(rows) > 1 else "")
        for row in rows
        if not np.isnan(row["r2"])
    ]
    # Where each person has their own items, a mean is one person's, and R² says little.
    if each and not (design.normal or design.dots):
        section.findings.append(
            f"With no fitted parameter, {name} predicted the mean transfer responses with R² = "
            f"{'; '.join(each)}."
        )
