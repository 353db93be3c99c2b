"""The report's sections on transfer: maps, the ANOVA, and the two kinds of γ."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.rational.diagnostics import GOOD_R_HAT
from ...study.design import Design, Features
from ...study.session import Session
from ..fitting import Analysis
from ..statistics.cells import Floats
from .curves import by_condition, predictions_by_person
from .document import Figure, Section, Table, Text, warning
from .formats import number, share
from .inference import add_anova
from .learning import rows_by_condition, strip_panel

_CLASSES = ("context-sensitive", "context-insensitive", "neither")


def _item_means(
    runs: Sequence[Session], label: int, design: Design, model: Mapping[str, Floats]
) -> dict[tuple[Any, ...], Floats]:
    """For each (context, *features): the share of people's responses, and the model's mean."""
    pairs: dict[tuple[Any, ...], list[tuple[float, float]]] = {}
    for run in (run for run in runs if run.participant in model):
        for trial, response, place in zip(run.trials, run.responses, run.numbers, strict=True):
            predicted = model[run.participant][place - 1, label]
            if response.label and not trial.feedback and not np.isnan(predicted):
                item = (trial.context, *_coordinates(design, trial.features))
                pairs.setdefault(item, []).append(
                    (response.label == design.labels[label], predicted)
                )
    return {item: np.mean(pairs[item], axis=0) for item in sorted(pairs)}


def _coordinates(design: Design, features: Features) -> list[float]:
    return [
        dimension.values.index(str(features[name])) + 1
        if dimension.values
        else float(features[name])
        for name, dimension in design.dimensions.items()
    ]


def mapped_labels(design: Design) -> range:
    """With two labels, the second's share only mirrors the first's."""
    return range(1 if len(design.labels) == 2 else len(design.labels))


def map_figure(
    name: str,
    caption: str,
    design: Design,
    groups: Mapping[str, Sequence[Session]],
    label: int,
    model: Mapping[str, Floats],
    layout: str,
) -> Figure | None:
    """`layout` is 'beside', 'overlaid' or 'people'. Only a design with two dimensions has a map."""
    if len(design.dimensions) != 2:
        return None
    contexts, panels = design.contexts or ("",), []
    sources = ("People", "Model") if layout == "beside" else ("",)
    for group, runs in groups.items():
        means = _item_means(runs, label, design, model)
        taught = {
            (*_coordinates(design, t.features), t.label == design.labels[label])
            for run in runs[:8]
            for t in run.trials
            if t.feedback
        }
        for place, source in enumerate(sources if means else ()):
            for context in contexts:
                items = [item for item in means if item[0] == context]
                panel = {
                    "title": "\n".join(
                        filter(
                            None,
                            [
                                source,
                                group * (group != "everyone"),
                                context and f"{context} context",
                            ],
                        )
                    ),
                    "x": [item[1] for item in items],
                    "y": [item[2] for item in items],
                    "values": [float(means[item][place]) for item in items],
                    "training": sorted(taught) if len(taught) <= 100 else [],
                }
                panels.append(
                    panel
                    | (
                        {"inner": [float(means[item][1]) for item in items]}
                        if layout == "overlaid"
                        else {}
                    )
                )
    x_label, y_label = design.dimensions
    columns = 4 if len(contexts) == 2 else len(contexts) * len(sources) if contexts[0] else 4
    data = {
        "panels": panels,
        "columns": columns,
        "x_label": x_label,
        "y_label": y_label,
        "colour_label": f"P({design.labels[label]})",
    }
    dots = f" Small dots are training items, filled for {design.labels[label]}."
    return Figure(name, caption + dots, "maps", data) if panels else None


def transfer_sections(analysis: Analysis) -> Iterator[Section]:
    design, runs, setup = analysis.study.design, analysis.roster.runs, analysis.plan.transfer_model
    people = analysis.results.participants
    if setup is not None:
        section, groups = Section("Transfer"), by_condition(design, runs)
        model = predictions_by_person(analysis.results.transfer, design, runs).get(setup.name, {})
        if not model:
            section.blocks.append(
                warning(f"{setup.name} gave no predictions; the notes in participants.csv say why.")
            )
        # People's own maps need no model.
        shown = model or {
            run.participant: np.zeros((max(run.numbers, default=0), len(design.labels)))
            for run in runs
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
        _add_transfer_anovas(section, design, runs)
        yield section
    if "model_gamma" in people or "person_gamma" in people:
        yield _gamma_section(analysis)


def _add_agreement(
    section: Section,
    design: Design,
    groups: Mapping[str, Sequence[Session]],
    model: Mapping[str, Floats],
    people: pd.DataFrame,
    name: str,
) -> None:
    rows: list[dict[str, Any]] = []
    series, own_r2 = [], rows_by_condition(design, people)
    for group, runs in groups.items():
        by_label = [
            np.array(list(_item_means(runs, label, design, model).values()))
            for label in mapped_labels(design)
        ]
        if len(by_label[0]):
            centred = np.concatenate([means - means.mean(axis=0) for means in by_label])
            varies = np.abs(centred).max(axis=0).min() > 1e-12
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
            series.append({"name": group, "x": predicted, "y": observed})
    if not rows:
        return
    if len(design.dimensions) != 2:
        data = {
            "panels": [{"title": "", "series": series}],
            "x_label": f"Predicted by {name}",
            "y_label": "Share of responses",
        }
        section.blocks.append(
            Figure(
                "generalization",
                "Each transfer item's responses against the model's prediction.",
                "scatters",
                data,
            )
        )
    section.blocks.append(
        Table(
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


def _add_transfer_anovas(section: Section, design: Design, runs: Sequence[Session]) -> None:
    within = [*design.analysis.transfer_by, *["context"] * (len(design.contexts) > 1)]
    rows = [
        {
            **run.identity,
            **run.condition,
            **trial.tags,
            "context": trial.context,
            "response": response.label,
        }
        for run in runs
        for trial, response in zip(run.trials, run.responses, strict=True)
        if not trial.feedback and all(trial.tags.get(name) for name in design.analysis.transfer_by)
    ]
    if not rows:
        return
    responses, keys = pd.DataFrame(rows), ["participant", *design.factors, *within]
    listed_first = [item.tags for item in design.items.rows] if design.items else []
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
            known = design.contexts if name == "context" else [tags[name] for tags in listed_first]
            cells[name] = pd.Categorical(
                cells[name], list(dict.fromkeys([*known, *sorted(set(cells[name]))]))
            )
        varying = [name for name in within if cells[name].nunique() > 1]
        place = design.labels.index(label) + 1
        if varying:
            section.blocks.append(
                _profile_figure(f"transfer_{place}_profile", design, cells, varying, label)
            )
        add_anova(
            section,
            f"transfer_{place}",
            f"the share of {label} responses at transfer",
            design,
            cells,
            "response",
            varying,
        )


def _profile_figure(
    name: str, design: Design, cells: pd.DataFrame, within: Sequence[str], label: str
) -> Figure:
    along, by = within[0], within[-1] if len(within) > 1 else None
    ticks = [level for level in cells[along].cat.categories if level in set(cells[along])]
    panels = []
    for group, rows in rows_by_condition(design, cells).items():
        series = []
        for level, own in rows.groupby(by, observed=True) if by else [("", rows)]:
            means = own.groupby(along, observed=True)["response"].mean().reindex(ticks)
            series.append(
                {
                    "name": f"{by}: {level}",
                    "x": list(range(len(ticks))),
                    "y": means.tolist(),
                    "markers": True,
                }
            )
        panels.append({"title": group, "series": series, "ticks": ticks})
    data = {"panels": panels, "x_label": along, "y_label": f"P({label})", "y_range": (-0.03, 1.03)}
    return Figure(name, f"Mean share of {label} responses at transfer.", "lines", data)


def _gamma_section(analysis: Analysis) -> Section:
    design, people = analysis.study.design, analysis.results.participants
    section, groups, panels = (
        Section("Context specificity (γ)"),
        rows_by_condition(design, people),
        [],
    )
    section.blocks.append(
        Text(
            "A small γ ties clusters to one context. The model's γ is what hierarchical-rmc "
            "learns from the training items alone: it says nothing about a person, and is not "
            "tested. A person's γ is fitted to their responses, through context-rmc."
        )
    )
    if "model_gamma" in people:
        panels.append(
            strip_panel(groups, "Model's γ (posterior median)", "model_gamma") | {"log": True}
        )
    if "person_gamma" in people:
        panels.append(
            strip_panel(groups, "Person's γ", "person_gamma", "person_gamma_at_bound")
            | {"log": True, "marker_x": 1}
        )
    caption = (
        "γ by condition, a dot for each person. Bars are medians. Open circles lie on a bound of "
        "the search."
    )
    section.blocks.append(
        Figure("gamma", caption, "strips", {"panels": panels, "groups": list(groups)})
    )
    columns = {
        "model_gamma": "model's_γ",
        "model_clusters": "model's_clusters",
        "person_gamma": "person's_γ",
    }
    summary = pd.DataFrame(
        {"condition": name}
        | {
            title: rows[column].astype(float).dropna().median()
            for column, title in columns.items()
            if column in rows
        }
        | {
            kind: int((rows["context_class"] == kind).sum())
            for kind in _CLASSES
            if "context_class" in rows
        }
        for name, rows in groups.items()
    )
    section.blocks.append(
        Table("gamma_by_condition", "Medians, and the number of people in each class.", summary)
    )
    if "model_gamma" in people:
        learnt = (
            f"{number(row[columns['model_gamma']])} ({row['condition']})"
            for row in summary.to_dict("records")
        )
        section.findings.append(
            f"From the stimuli alone, the model learnt a median γ of {'; '.join(learnt)}."
        )
        worst, least = people["model_rhat"].max(), people["model_ess"].min()
        text = (
            f"Over all chains, the largest R-hat was {worst:.3f} and the smallest effective "
            f"sample size {least:,.0f}."
        )
        section.blocks.append(Text(text, is_warning=worst > GOOD_R_HAT))
    if "person_gamma" in people:
        _add_people(section, analysis)
    return section


def _add_people(section: Section, analysis: Analysis) -> None:
    design, runs, people = (
        analysis.study.design,
        analysis.roster.runs,
        analysis.results.participants,
    )
    counts = people["context_class"].value_counts()
    sensitive, insensitive, neither = (int(counts.get(kind, 0)) for kind in _CLASSES)
    section.findings.append(
        f"By their responses, {sensitive} were context-sensitive, {insensitive} "
        f"context-insensitive and {neither} neither."
    )
    section.blocks.append(
        Text(
            "A class needs odds of 3 to 1 for γ below 1 (sensitive) or above 1 (insensitive), "
            "against the other and guessing together. 'Neither' holds those who guessed and "
            "those whose responses leave it open, as most do when contexts were assigned at "
            "random. Classes come from the responses, so they are described and not tested."
        )
    )
    classes = {
        kind: [run for run, own in zip(runs, people["context_class"], strict=True) if own == kind]
        for kind in _CLASSES
    }
    model = next(iter(predictions_by_person(analysis.results.transfer, design, runs).values()), {})
    groups = {f"{kind}\n(n = {len(own)})": own for kind, own in list(classes.items())[:2] if own}
    section.blocks += filter(
        None,
        [
            map_figure(
                "generalization_by_class",
                "People's generalization, by class.",
                design,
                groups,
                0,
                model,
                "people",
            )
        ],
    )
    logged = people.assign(log_gamma=np.log10(people["person_gamma"].astype(float)))
    add_anova(
        section, "log_gamma", "people's own log10 γ", design, logged, "log_gamma", is_finding=False
    )
