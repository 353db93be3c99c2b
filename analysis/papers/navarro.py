"""Navarro (2010), Figures 1a to 4, on the reconstructed layout."""

import itertools
import math
from typing import Any

import numpy as np
import pandas as pd

from ...modeling.models.rmc.priors import alpha_for_clusters, lambda_for_crossover, trial_rows
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Workers
from ...modeling.setups import Setup, set_up
from ...study.storage.creation import template_design
from ..figures.chart import Chart
from ..reporting.document import Block, ReportTable, Section, Text
from ..reporting.formats import number
from .claims import Claim, compared, not_checkable
from .layout import BOUNDARY, generalization, planned, solution_shares, solutions

SOURCE = "Navarro"
_GAMMAS = (0.01, 0.03, 0.1, 0.3, 1, 2, 3, 4.5, 7, 10, 30, 100)
_ALPHAS = (0.05, 0.1, 0.2, 0.4, 0.72, 1, 2, 4)
# The keys scale the items' distance from their boundary.
# One chain's crossover varies by 0.2, so it takes 80 to know it to half the published rounding.
_CHAINS_BY_DISTANCE = {0.8: 5, 0.9: 5, 1.0: 80, 1.1: 5, 1.2: 5}
_PERMUTATIONS = 40

Shares = dict[str, list[float]]  # as `solution_shares` gives them


class Navarro:
    """Computing the `sections` also collects the `claims`."""

    def __init__(self, workers: Workers) -> None:
        self._design, self._workers = template_design("partitioning"), workers
        self.claims: list[Claim] = []

    def sections(self) -> list[Section]:
        alpha, rate = alpha_for_clusters(3.5, 40), lambda_for_crossover(3.7)
        remark = "With the sum's misprint corrected."
        self.claims += [
            compared(SOURCE, "α for 3.5 expected clusters", "0.72", alpha, remark=remark),
            compared(SOURCE, "λ for a prior median of 3.7", "0.19", rate),
        ]
        return [self._solutions(), self._generalization(), self._learnt_gamma()]

    def _setup(self, model: str, **values: Any) -> Setup:
        return set_up(self._design, [model], values)[0]

    def _shares(self, settings: list[dict[str, float]], scale: float = 1) -> list[Shares]:
        setups = (self._setup("context-rmc", inference="gibbs", **values) for values in settings)
        tasks = [Task(solution_shares, self._design, s, "systematic", 0, scale) for s in setups]
        return [outcome.required() for outcome in self._workers.run(tasks, "Sampling partitions")]

    def _solutions(self) -> Section:
        by_distance = {
            scale: self._shares([{"gamma": gamma, "chains": chains} for gamma in _GAMMAS], scale)
            for scale, chains in _CHAINS_BY_DISTANCE.items()
        }
        blocks = [*self._layout(), self._probabilities(by_distance[1]), self._geometry(by_distance)]
        return Section("Navarro: the two solutions", blocks)

    def _layout(self) -> list[Block]:
        rows = np.unique(trial_rows(planned(self._design, "systematic", 0)), axis=0)
        training, transfer = rows[rows[:, 0] >= 0], rows[(rows[:, 0] < 0) & (rows[:, 1] == 0)]

        def points(name: str, chosen: Any) -> dict[str, Any]:
            return {"name": name, "x": chosen[:, 2].tolist(), "y": chosen[:, 3].tolist()}

        guides = {"guides": [BOUNDARY, -BOUNDARY]}
        layout = [
            points(
                f"{label}, {context} context",
                training[(training[:, 0] == k) & (training[:, 1] == c)],
            )
            for (k, label), (c, context) in itertools.product(
                enumerate(self._design.labels), enumerate(self._design.contexts)
            )
        ]
        clustered = [
            {
                "title": f"{name.capitalize()} clusters",
                "series": [
                    points(f"Cluster {k + 1}", training[partition == k])
                    for k in np.unique(partition).tolist()
                ],
            }
            | guides
            for name, partition in reversed(solutions(training).items())
        ]
        axes = {"x_label": "x (line)", "y_label": "y (height)"}
        layout.append(points("Transfer", transfer))
        items = {"panels": [{"title": "", "series": layout, **guides}], **axes}
        clusters = {"panels": clustered, **axes}
        return [
            Text(
                "The original coordinates are not available. This layout is a reconstruction, in "
                "which one number, the items' distance from their boundary, was chosen so that "
                "the two solutions tie near γ = 3.7."
            ),
            Chart("navarro_1a", "Figure 1a: the training and transfer items.", "scatters", items),
            Chart("navarro_2ab", "Figure 2a and b: the two solutions.", "scatters", clusters),
        ]

    def _probabilities(self, by_gamma: list[Shares]) -> Chart:
        by_alpha = self._shares([{"gamma": 10, "alpha": alpha} for alpha in _ALPHAS])
        beyond_1 = [shares for alpha, shares in zip(_ALPHAS, by_alpha, strict=True) if alpha > 1]
        ours = f"at most {max(np.mean(shares['three']) for shares in beyond_1):.2f}"
        quantity, why = "P(three clusters) at α > 1", "The paper gives no number."
        self.claims.append(not_checkable(SOURCE, quantity, "tends not to occur", why, ours))
        panels = [
            {"title": "α = 0.72", "x_label": "γ", "marker_x": 3.7} | _curves(_GAMMAS, by_gamma),
            {"title": "γ = 10", "x_label": "α", "marker_x": 0.72} | _curves(_ALPHAS, by_alpha),
        ]
        caption = (
            "Figure 2c: each solution's posterior probability against γ, and against α. Dashed "
            "lines mark the published values."
        )
        data = {"panels": panels, "x_label": "", "y_label": "Posterior probability"}
        return Chart("navarro_2c", caption, "lines", data | {"y_range": (0, 1.02)})

    def _geometry(self, by_distance: dict[float, list[Shares]]) -> ReportTable:
        crossovers = {scale: _crossover(shares) for scale, shares in by_distance.items()}
        n_chains = len(by_distance[1][0]["four"])
        by_chain = [_crossover(by_distance[1], slice(n, n + 1)) for n in range(n_chains)]
        self.claims.append(
            compared(
                SOURCE,
                "γ at which the solutions tie",
                "3.7",
                crossovers[1],
                uncertainty=float(np.std(by_chain, ddof=1) / math.sqrt(n_chains)),
                calibrated=True,
                remark="The layout was chosen to give this. The ± is a standard error.",
            )
        )
        distances = [f"{scale:.0%}" for scale in crossovers]
        table = pd.DataFrame(
            {"distance_from_boundary": distances, "crossover_γ": crossovers.values()}
        )
        caption = "How the crossover moves when the items' distance from their boundary is scaled."
        return ReportTable("crossover_geometry", caption, table)

    def _generalization(self) -> Section:
        cases = [(gamma, solution) for gamma in (0, 10) for solution in ("four", "three")]
        tasks = [
            Task(generalization, self._design, self._setup("context-rmc", gamma=gamma), solution)
            for gamma, solution in cases
        ]
        panels = []
        for (gamma, solution), outcome in zip(
            cases, self._workers.run(tasks, "Generalizing"), strict=True
        ):
            rows = np.array(outcome.required())
            for place, context in enumerate(self._design.contexts):
                _, x, y, p = rows[rows[:, 0] == place].T.tolist()
                title = f"γ = {gamma}, {solution} clusters, {context} context"
                panels.append({"title": title, "x": x, "y": y, "values": p})
        quantity = "Variance in people's transfer explained"
        why = "The human data are not available."
        self.claims.append(not_checkable(SOURCE, quantity, "82.1%, 73.9% and others", why))
        labels = {"x_label": "x", "y_label": "y", "colour_label": "P(A)"}
        caption = "Figure 3: generalization under each solution, at γ = 0 and γ = 10."
        chart = Chart("navarro_3", caption, "maps", {"panels": panels, "columns": 4, **labels})
        return Section("Navarro: generalization", [chart])

    def _learnt_gamma(self) -> Section:
        setup = self._setup("hierarchical-rmc", inference="gibbs")
        series, edges = [], np.geomspace(1e-4, 100, 37)
        for condition, n_runs, solution, published in (
            ("systematic", 8, "four", "0.97"),
            ("randomized", _PERMUTATIONS, "three", "0.57"),
        ):
            tasks = [
                Task(solution_shares, self._design, setup, condition, seed)
                for seed in range(n_runs)
            ]
            runs = [outcome.required() for outcome in self._workers.run(tasks, "Learning γ")]
            shares = [np.mean(run[solution]) for run in runs]
            gammas = np.concatenate([run["gamma"] for run in runs])
            mass = np.histogram(gammas, edges)[0] / len(gammas)
            series.append(
                {
                    "name": f"{condition} (median {number(float(np.median(gammas)))})",
                    "x": edges.tolist(),
                    "y": [*mass.tolist(), 0],
                    "steps": True,
                }
            )
            varied = "permutations of the contexts" if condition == "randomized" else "seeds"
            self.claims.append(
                compared(
                    SOURCE,
                    f"P({solution} clusters), {condition} context",
                    published,
                    float(np.mean(shares)),
                    uncertainty=float(np.std(shares, ddof=1)),
                    calibrated=True,
                    remark=f"Over {n_runs} {varied}.",
                )
            )
        data = {
            "panels": [{"title": "", "series": series, "log_x": True, "marker_x": 3.7}],
            "x_label": "γ",
            "y_label": "Posterior probability",
        }
        caption = "Figure 4: the posterior over γ. The dashed line is the prior's median."
        return Section("Navarro: the learnt γ", [Chart("navarro_4", caption, "lines", data)])


def _curves(x: tuple[float, ...], by_value: list[Shares]) -> dict[str, Any]:
    series = [
        {
            "name": f"{kind.capitalize()} clusters",
            "x": x,
            "y": [np.mean(shares[kind]) for shares in by_value],
            "markers": True,
        }
        for kind in ("four", "three")
    ]
    return {"series": series, "log_x": True}


def _crossover(by_gamma: list[Shares], chains: slice = slice(None)) -> float:
    """Where three clusters overtake four, by interpolating their log odds in log γ."""
    three, four = (
        np.array([np.mean(shares[kind][chains]) for shares in by_gamma])
        for kind in ("three", "four")
    )
    odds = np.log((three + 1e-4) / (four + 1e-4))
    rising = np.flatnonzero((odds[:-1] < 0) & (odds[1:] >= 0))
    if len(rising) == 0:
        return math.nan
    pair = slice(rising[-1], rising[-1] + 2)
    return float(np.exp(np.interp(0, odds[pair], np.log(_GAMMAS[pair]))))
