"""The report's section on transfer: maps, agreement with the model, and the ANOVA."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...study.design.schema import Design
from ...study.errors import counted
from ...study.storage.session import Session
from ..figures.chart import Chart
from ..figures.curves import by_condition, predictions_by_person
from ..figures.maps import item_means, map_figure, mapped_labels
from ..measures.transfer import FEWEST_FOR_R2, LEAST_SPREAD
from ..pipeline import Analysis
from ..statistics.cells import Floats
from .document import ReportTable, Section, Text, warning
from .formats import series, share
from .inference import add_anova
from .learning import rows_by_condition


def transfer_section(analysis: Analysis) -> Section:
    design, runs, setup = analysis.study.design, analysis.roster.runs, analysis.plan.transfer_model
    people = analysis.results.participants
    if setup is None:
        return Section("")
    section, groups = Section("Transfer"), by_condition(design, runs)
    section.blocks += _scope(design, runs)
    model = predictions_by_person(analysis.results.transfer, design, runs).get(setup.name, {})
    if not model:
        section.blocks.append(
            warning(f"{setup.name} gave no predictions; the notes in participants.csv say why.")
        )
    # People's own maps need no model.
    shown = model or {
        run.participant: np.zeros((max(run.numbers, default=0), len(design.labels))) for run in runs
    }
    for label in mapped_labels(design):
        caption = (
            "Generalization maps for people"
            + f", and for {setup.name} trained on the same items" * bool(model)
            + "."
        )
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
    if model:
        _add_agreement(section, design, groups, model, people, setup.name)
    _add_test_anovas(section, design, runs, design.transfer, "transfer", "at transfer")
    for number, phases in enumerate(design.tests[:-1], 1):
        _add_test_anovas(section, design, runs, phases, f"test{number}", f"in {series(phases)}")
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


def _add_agreement(
    section: Section,
    design: Design,
    groups: Mapping[str, Sequence[Session]],
    model: Mapping[str, Floats],
    people: pd.DataFrame,
    name: str,
) -> None:
    rows: list[dict[str, Any]] = []
    points, own_r2 = [], rows_by_condition(design, people)
    for group, runs in groups.items():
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
        share(row["r2"]) + f" ({row['condition']})" * (len(rows) > 1)
        for row in rows
        if not np.isnan(row["r2"])
    ]
    if each:
        section.findings.append(
            f"With no fitted parameter, {name} predicted the mean transfer responses with R² = "
            f"{'; '.join(each)}."
        )


def _add_test_anovas(
    section: Section,
    design: Design,
    runs: Sequence[Session],
    phases: Sequence[str],
    stem: str,
    where: str,
) -> None:
    within = [*design.analysis.transfer_by, *["context"] * (len(design.contexts) > 1)]
    rows = [
        {
            **run.identity,
            **run.condition,
            **trial.features,
            **trial.tags,
            "context": trial.context,
            "response": response.label,
        }
        for run in runs
        for trial, response in zip(run.trials, run.responses, strict=True)
        if trial.phase in phases
        and all(
            name in trial.features or trial.tags.get(name) for name in design.analysis.transfer_by
        )
    ]
    if not rows:
        return
    responses, keys = pd.DataFrame(rows), ["participant", *design.factors, *within]
    listed_first = [item.features | item.tags for item in design.items.rows] if design.items else []
    for label in (design.labels[place] for place in mapped_labels(design)):
        responses["correct"] = (
            (responses["response"] == label).where(responses["response"] != "").astype(float)
        )
        cells = (
            responses.groupby(keys, sort=False)["correct"]
            .mean()
            .reset_index()
            .rename(columns={"correct": "response"})
        )
        for name in within:
            known = (
                design.contexts if name == "context" else [str(tags[name]) for tags in listed_first]
            )
            cells[name] = pd.Categorical(
                cells[name], list(dict.fromkeys([*known, *sorted(set(cells[name]))]))
            )
        varying = [name for name in within if cells[name].nunique() > 1]
        place = design.labels.index(label) + 1
        if varying:
            section.blocks.append(
                _profile_figure(f"{stem}_{place}_profile", design, cells, varying, label, where)
            )
        add_anova(
            section,
            f"{stem}_{place}",
            f"the share of {label} responses {where}",
            design,
            cells,
            "response",
            varying,
        )


def _profile_figure(
    name: str, design: Design, cells: pd.DataFrame, within: Sequence[str], label: str, where: str
) -> Chart:
    along, by = within[0], within[-1] if len(within) > 1 else None
    ticks = [level for level in cells[along].cat.categories if level in set(cells[along])]
    panels = []
    for group, rows in rows_by_condition(design, cells).items():
        lines = []
        for level, own in rows.groupby(by, observed=True) if by else [("", rows)]:
            means = own.groupby(along, observed=True)["response"].mean().reindex(ticks)
            lines.append(
                {
                    "name": f"{by}: {level}",
                    "x": list(range(len(ticks))),
                    "y": means.tolist(),
                    "markers": True,
                }
            )
        panels.append({"title": group, "series": lines, "ticks": ticks})
    data = {"panels": panels, "x_label": along, "y_label": f"P({label})", "y_range": (-0.03, 1.03)}
    return Chart(name, f"Mean share of {label} responses {where}.", "lines", data)
