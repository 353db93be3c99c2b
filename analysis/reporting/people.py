"""The report's sections on who took part: the flow from enrolment, and a panel for each person."""

import math
from collections import Counter
from collections.abc import Callable
from statistics import median

import pandas as pd

from ...study.dataset import Dataset
from ...study.design.values import condition_name
from ...study.errors import counted
from ...study.tables.names import beside
from ..figures.curves import accuracy_curve, block_size
from ..fitting.verdict import underdetermined
from ..pipeline import Analysis
from .document import Card, Cards, Folded, ReportTable, Section, Text, warning
from .formats import number, share

_MOST_UNFOLDED = 24


def flow_section(dataset: Dataset) -> Section:
    section = Section("Participants")
    fates = [(session.condition, "analysed") for session in dataset.sessions]
    fates += [(session.condition, f"excluded: {reason}") for session, reason in dataset.excluded]
    fates += [(slot.condition, "withdrew") for slot in dataset.withdrawn]
    counts = Counter((condition_name(condition), fate) for condition, fate in fates)
    order = [condition_name(each) for each in dataset.design.groups]
    conditions = sorted(
        {name for name, _ in counts},
        key=lambda name: (order.index(name) if name in order else 0, name),
    )
    stages = ["enrolled", *sorted({fate for _, fate in counts} - {"analysed"}), "analysed"]
    rows, titles = [], beside(["stage", "total"], conditions, "participant_flow")
    for stage in stages:
        row = {
            titles[name]: sum(
                n
                for (own, fate), n in counts.items()
                if own == name and stage in (fate, "enrolled")
            )
            for name in conditions
        }
        rows.append({"stage": stage, **row, "total": sum(row.values())})
    who = (
        "simulated participant"
        if dataset.simulated
        else "pilot participant"
        if dataset.sessions[0].record.source == "pilot"
        else "participant"
    )
    left_out = len(fates) - len(dataset.sessions)
    section.findings.append(
        (
            f"Of {counted(len(fates), who)} enrolled, {len(dataset.sessions):,} "
            f"{'was' if len(dataset.sessions) == 1 else 'were'} analysed."
        )
        if left_out
        else f"The analysis covers {counted(len(fates), who)}."
    )
    section.blocks += [
        *map(warning, dataset.notices),
        ReportTable(
            "participant_flow", "From enrolment to analysis.", pd.DataFrame(rows), is_verbatim=True
        ),
    ]
    if dataset.excluded:
        excluded = pd.DataFrame(
            {"participant": session.participant, "reason": reason}
            for session, reason in dataset.excluded
        )
        section.blocks.append(
            Folded(
                "Who was excluded", [ReportTable("exclusions", "Excluded participants.", excluded)]
            )
        )
    timed = [
        each.late_frames
        for session in dataset.sessions
        for each in session.responses
        if each.late_frames is not None
    ]
    if late := sum(map(bool, timed)):
        text = (
            f"Frames came late on {late:,} of {counted(len(timed), 'trial')}; `sortal doctor` "
            "checks the display."
        )
        section.blocks.append(Text(text, is_warning=late > 0.05 * len(timed)))
    unfinished = sum(not dataset.finished(session) for session in dataset.sessions)
    resumed = sum(bool(session.record.interruptions) for session in dataset.sessions)
    if unfinished or resumed:
        section.blocks.append(
            Text(
                f"Of the sessions analysed, {unfinished} did not finish, and {resumed} went on "
                "after an interruption."
            )
        )
    section.blocks += _gaps_between_visits(dataset)
    return section


def _gaps_between_visits(dataset: Dataset) -> list[Text]:
    """An export has no dates."""
    hours = [gap for session in dataset.sessions for gap in session.record.hours_between_visits]
    if not hours:
        return []
    n_early = sum(gap < dataset.design.hours_between_visits for gap in hours)
    text = (
        f"Visits began {min(hours):.1f} to {max(hours):.1f} hours apart "
        f"(median {median(hours):.1f})"
    )
    return [
        Text(f"{text}; {n_early} came early." if n_early else f"{text}.", is_warning=n_early > 0)
    ]


def panel_section(analysis: Analysis) -> Section:
    design, runs = analysis.dataset.design, analysis.dataset.runs
    scored = {trial.phase for run in runs for trial in run.trials if trial.answer}
    phase = min(
        design.main_phases, key=lambda each: (each.name not in scored, not each.feedback)
    ).name
    size = block_size(design, runs, phase)
    curves = [accuracy_curve(run, phase, size) for run in runs]
    last = max(1, max(map(len, curves)) - 1)
    fits = analysis.fits.dropna(subset="bic").sort_values("bic", ascending=False, kind="stable")
    best = (
        {} if underdetermined(analysis.fits) else dict(zip(fits.index, fits["model"], strict=True))
    )
    tables = [
        analysis.scores,
        *list(analysis.efficiency.values())[:1],
        analysis.errors,
        analysis.context_effects,
        analysis.gamma,
    ]
    parts = [table.to_dict("records") for table in tables if len(table.columns)]
    cards = []
    for place, (run, curve) in enumerate(zip(runs, curves, strict=True)):
        row = {
            name: value for part in parts for name, value in part[place].items() if pd.notna(value)
        }
        lines = [condition_name(run.condition)] if run.condition else []
        lines.append(f"{row['status']}, {counted(row['n_trials'], 'trial')}")
        if row.get("person_gamma_determined") is False:
            row["person_gamma"] = math.nan
        scores: list[tuple[str, str, Callable[[float], str]]] = [
            ("ttc", "ttc", str),
            ("efficiency", "efficiency", share),
            ("error_efficiency", "error efficiency", share),
            ("context_effect", "context effect", share),
            (
                "person_gamma",
                "γ",
                lambda gamma: "not determined" if math.isnan(gamma) else number(gamma),
            ),
        ]
        lines += [f"{name} {show(row[column])}" for column, name, show in scores if column in row]
        lines += [
            row.get("context_class", ""),
            f"lowest BIC: {best[place]}" if place in best else "",
        ]
        points = [(block / last, float(y)) for block, y in enumerate(curve)]
        cards.append(
            Card(run.name, list(filter(None, lines)), points * (2 if len(points) == 1 else 1))
        )
    about = Text(
        f"Each line is accuracy in {phase}, from 0 to 1, by blocks of {size} trials on a common "
        "axis."
    )
    shown = Cards(cards)
    return Section(
        "Each person",
        [
            about,
            shown if len(cards) <= _MOST_UNFOLDED else Folded(f"Show all {len(cards):,}", [shown]),
        ],
    )
