"""Whether the data support naming a best model, and saying so in a sentence."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from ...study.errors import counted, series
from .individuals import is_underdetermined

_DECISIVE = 3  # in log evidence: odds of 20 to 1


class Verdict(NamedTuple):
    best: str  # empty if none can be named
    text: str


def underdetermined(fits: pd.DataFrame) -> str:
    """A warning if the typical person has too few responses for some model."""
    counts = fits["n_trials"].dropna()
    if counts.empty:
        return ""
    n_trials = float(counts.median())
    sizes = dict(zip(fits["model"], fits["n_free"], strict=True))
    large = [
        f"{name} ({counted(k, 'parameter')})"
        for name, k in sizes.items()
        if is_underdetermined(n_trials, k)
    ]
    if not large:
        return ""
    return (
        f"A typical person has {n_trials:g} responses to fit, which is too few for "
        f"{series(large)}. Each person's estimates are then mostly noise, and AIC and BIC favour "
        "the smallest model whatever is true. Fit more trials, or use --hierarchical."
    )


def verdict_on(comparison: pd.DataFrame, fits: pd.DataFrame, responses: str) -> Verdict:
    if len(comparison) < 2:
        return Verdict("", "")
    opening = f"Of {len(comparison)} models fitted to the {responses} responses,"
    if "log_evidence" in comparison:
        return _by_evidence(comparison, opening)
    if warning := underdetermined(fits):
        return Verdict("", f"{opening} none can be called the best. {warning}")
    scores = {
        "AIC": -comparison["aic"],
        "BIC": -comparison["bic"],
        "held-out trials": comparison["held_out"],
    }
    winners = {name: _clear_winner(comparison["model"], score) for name, score in scores.items()}
    if len(set(winners.values())) == 1 and winners["BIC"]:
        margin = comparison["bic"].iloc[1] - comparison["bic"].iloc[0]
        return Verdict(
            winners["BIC"],
            f"{opening} {winners['BIC']} was best by AIC, by BIC and on held-out trials. Its BIC "
            f"was {margin:,.1f} below that of {comparison['model'].iloc[1]}.",
        )
    votes = series(f"{model or 'no one model'} by {name}" for name, model in winners.items())
    return Verdict(
        "",
        f"{opening} none can be called the best, since the criteria disagree: {votes}. "
        "`sortal fit --hierarchical` compares them more surely.",
    )


def _clear_winner(models: "pd.Series[str]", scores: "pd.Series[float]") -> str:
    leaders = models[scores >= scores.max() - 1e-6]
    return str(leaders.iloc[0]) if len(leaders) == 1 and scores.notna().all() else ""


def _by_evidence(comparison: pd.DataFrame, opening: str) -> Verdict:
    best, *rivals = comparison.to_dict("records")

    def lead_over(rival: Mapping[Any, Any]) -> tuple[float, float]:
        error = math.hypot(best["log_evidence_error"], rival["log_evidence_error"])
        return best["log_evidence"] - rival["log_evidence"], error

    if failed := [row["model"] for row in (best, *rivals) if math.isnan(row["log_evidence"])]:
        return Verdict(
            "",
            f"{opening} none can be called the best, since the population fit of {series(failed)} "
            "failed.",
        )
    close = [
        row["model"] for row in rivals if lead_over(row)[0] < _DECISIVE + 2 * lead_over(row)[1]
    ]
    if close:
        names = series([best["model"], *close])
        return Verdict("", f"{opening} the population evidence does not tell {names} apart.")
    lead, error = lead_over(rivals[0])
    margin = f"{lead:,.1f} ± {error:.1f} in log evidence"
    if doubted := [row["model"] for row in (best, rivals[0]) if row["note"]]:
        return Verdict(
            "",
            f"{opening} none can be called the best. The lead of {best['model']} over "
            f"{rivals[0]['model']} is {margin}, but the population fit of {series(doubted)} is in "
            "doubt.",
        )
    return Verdict(
        best["model"],
        f"{opening} {best['model']} had the highest population evidence, ahead of "
        f"{rivals[0]['model']} by {margin}.",
    )
