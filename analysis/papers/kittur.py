"""Kittur, Holyoak and Hummel (2006): Figure 2b, and the observer with limits."""

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup, set_up
from ...study.design.values import condition_name
from ...study.storage.creation import template_design
from ..figures.chart import Chart
from ..planning.difficulty import observer_ttcs, scored_ttcs
from ..reporting.document import Block, ReportTable, Section
from .claims import Claim, not_checkable

SOURCE = "Kittur et al."
_LIMITS = {
    "retention": (0.8, 0.9, 0.95, 0.98, 1),
    "encoding": (0.01, 0.03, 0.1, 0.3, 1),
    "capacity": (1, 2, 3, 4, 6, 8),
}
_PEOPLE, _CELLS = 96, 4


def kittur(workers: Workers) -> tuple[Section, list[Claim]]:
    design = template_design("chips")
    names = [condition_name(condition) for condition in design.conditions]

    def ttcs(observers: list[Setup], n_sequences: int) -> list[list[list[int]]]:
        return [
            [scored_ttcs(sequences, design.phases[0]) for sequences in by_condition]
            for by_condition in observer_ttcs(design, observers, workers, n_sequences)
        ]

    (ideal,) = ttcs(set_up(design, ["observer"]), 96)
    means, sds = np.mean(ideal, axis=1), np.std(ideal, axis=1, ddof=1)
    table = pd.DataFrame({"condition": names, "mean_ttc": means, "sd": sds})
    panels = []
    for limit, levels in _LIMITS.items():
        observers = [set_up(design, ["limited-observer"], {limit: level})[0] for level in levels]
        series = [
            {"name": name, "x": levels, "y": curve.tolist(), "markers": True}
            for name, curve in zip(names, np.mean(ttcs(observers, 24), axis=2).T, strict=True)
        ]
        scales = {"log_x": limit == "encoding", "log_y": True}
        panels.append({"title": "", "x_label": limit, "series": series, **scales})
    blocks: list[Block] = [
        Chart(
            "kittur_2b",
            "Figure 2b: the observer's trials to criterion, on 96 sequences a condition. "
            "Bars are medians.",
            "strips",
            {"panels": [{"title": "Trials to criterion", "values": ideal}], "groups": names},
        ),
        ReportTable("kittur_2b", "The observer's trials to criterion.", table),
        Chart(
            "kittur_limits",
            "The observer under each limit, over 24 sequences a point. A sequence that is not "
            "learnt scores 601. The paper proposes these limits; their equations are ours.",
            "lines",
            {"panels": panels, "x_label": "", "y_label": "Mean trials to criterion"},
        ),
    ]
    error_df = _PEOPLE - _CELLS
    p = float(fdtrc(1, error_df, 3.93))
    claims = [
        not_checkable(
            SOURCE,
            "The observer's ttc (Figure 2b)",
            "only drawn",
            "The text gives no values, and the block size is assumed.",
            ", ".join(f"{mean:.0f}" for mean in means),
        ),
        not_checkable(
            SOURCE,
            "F for people's ttc and efficiency",
            "4.71, 9.83, 6.14, 3.93",
            "The human data are not available.",
        ),
        Claim(
            SOURCE,
            "Error degrees of freedom",
            "95",
            str(error_df),
            "reproduced" if error_df == 95 else "different",
            "96 people in four cells.",
        ),
        Claim(
            SOURCE,
            "p of the efficiency interaction",
            "< .05",
            f"{p:.4f}",
            "reproduced" if p < 0.05 else "different",
            "From the published F of 3.93.",
        ),
    ]
    return Section("Kittur et al.: the ideal observer", blocks), claims
