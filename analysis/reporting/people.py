"""The report's sections on who took part: the flow from enrolment, and a panel for each person."""

from collections import Counter
from collections.abc import Callable

import pandas as pd

from ...study.design.schema import condition_name
from ...study.errors import counted
from ..figures.curves import accuracy_curve, block_size
from ..pipeline import Analysis
from .document import Card, Cards, Folded, ReportTable, Section, Text, warning
from .formats import number, share

_MOST_UNFOLDED = 24


def flow_section(analysis: Analysis) -> Section:
    roster, section = analysis.roster, Section("Participants")
    fates = [(session.condition, "analysed") for session in roster.sessions]
    fates += [(session.condition, f"excluded: {each.reason}") for session, each in roster.excluded]
    fates += [(slot.condition, "withdrew") for slot in roster.withdrawn]
    counts = Counter((condition_name(condition), fate) for condition, fate in fates)
    order = [condition_name(each) for each in analysis.study.design.conditions]
    conditions = sorted(
        {name for name, _ in counts},
        key=lambda name: (order.index(name) if name in order else 0, name),
    )
    stages = ["enrolled", *sorted({fate for _, fate in counts} - {"analysed"}), "analysed"]
    rows = []
    for stage in stages:
        row = {
            name: sum(
                n
                for (own, fate), n in counts.items()
                if own == name and stage in (fate, "enrolled")
            )
            for name in conditions
        }
        rows.append({"stage": stage, **row, "total": sum(row.values())})
    who = (
        "simulated participant"
        if roster.simulated
        else "pilot participant"
        if analysis.study.pilot
        else "participant"
    )
    left_out = len(fates) - len(roster.sessions)
    section.findings.append(
        (
            f"Of {counted(len(fates), who)} enrolled, {len(roster.sessions):,} "
            f"{'was' if len(roster.sessions) == 1 else 'were'} analysed."
        )
        if left_out
        else f"The analysis covers {counted(len(fates), who)}."
    )
    section.blocks += [
        *map(warning, roster.notices),
        ReportTable("participant_flow", "From enrolment to analysis.", pd.DataFrame(rows)),
    ]
    if roster.excluded:
        excluded = pd.DataFrame(
            {"participant": session.participant, "reason": each.reason}
            for session, each in roster.excluded
        )
        section.blocks.append(
            Folded(
                "Who was excluded", [ReportTable("exclusions", "Excluded participants.", excluded)]
            )
        )
    timed = [
        each.late_frames
        for session in roster.sessions
        for each in session.responses
        if each.late_frames is not None
    ]
    if late := sum(map(bool, timed)):
        text = (
            f"Frames came late on {late:,} of {counted(len(timed), 'trial')}; `sortal doctor` "
            "checks the display."
        )
        section.blocks.append(Text(text, is_warning=late > 0.05 * len(timed)))
    unfinished = sum(not roster.finished(session) for session in roster.sessions)
    resumed = sum(bool(session.record.interruptions) for session in roster.sessions)
    if unfinished or resumed:
        section.blocks.append(
            Text(
                f"Of the sessions analysed, {unfinished} did not finish, and {resumed} went on "
                "after an interruption."
            )
        )
    return section


def panel_section(analysis: Analysis) -> Section:
    design, runs, results = analysis.study.design, analysis.roster.runs, analysis.results
    phase = next((each.name for each in design.phases if each.feedback), design.phases[0].name)
    size = block_size(design, runs, phase)
    curves = [accuracy_curve(run, phase, size) for run in runs]
    last = max(1, max(map(len, curves)) - 1)
    fits = results.fits.dropna(subset="bic").sort_values("bic", ascending=False, kind="stable")
    identity = list(runs[0].identity)
    best = {tuple(row[:-1]): row[-1] for row in fits[[*identity, "model"]].itertuples(index=False)}
    cards = []
    for run, curve, row in zip(runs, curves, results.participants.to_dict("records"), strict=True):
        lines = [condition_name(run.condition)] * bool(run.condition)
        lines.append(f"{row['status']}, {counted(row['n_trials'], 'trial')}")
        scores: list[tuple[str, str, Callable[[float], str]]] = [
            ("ttc", "ttc", str),
            ("efficiency", "efficiency", share),
            ("person_gamma", "γ", number),
        ]
        lines.append(
            ", ".join(
                f"{name} {show(row[column])}"
                for column, name, show in scores
                if pd.notna(row.get(column))
            )
        )
        lines += [row["context_class"]] if isinstance(row.get("context_class"), str) else []
        lines += [f"best: {best[key]}" for key in [tuple(run.identity.values())] if key in best]
        points = [(block / last, float(y)) for block, y in enumerate(curve)]
        cards.append(
            Card(run.name, list(filter(None, lines)), points * (2 if len(points) == 1 else 1))
        )
    about = Text(
        f"Each line is accuracy in {phase}, from 0 to 1, by blocks of {size} trials on a common "
        "axis. The best model is by BIC."
    )
    shown = Cards(cards)
    return Section(
        "Each person",
        [
            about,
            shown if len(cards) <= _MOST_UNFOLDED else Folded(f"Show all {len(cards):,}", [shown]),
        ],
    )
