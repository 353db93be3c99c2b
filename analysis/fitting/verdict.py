"""Whether the data support naming a best model, and saying so in a few sentences.

A total can be won through one person, or by a penalty alone. So a model is named only if its mean
lead over every rival, on every criterion, has a 95% interval over people that lies above 0. Since
all of these must hold at once, they need no correction. Population evidence, where there is any,
decides in their place.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from ...study.errors import counted, series
from ..reporting.formats import number
from ..reporting.sentences import interval, people
from .fairness import FITTED, Difference
from .individuals import by_person, is_underdetermined
from .names import model_title

FEWEST_PEOPLE = 6  # fewer can all favour one of two equal models more than one time in twenty
CRITERIA = {"aic": "AIC", "bic": "BIC", "held_out": "held-out trials"}
MORE_TRIALS = "Fit more trials, or use --hierarchical."

DECISIVE = 3  # in log evidence: odds of 20 to 1
_TIE = 1e-6
_MOST_DIFFERENCES = 2  # that a verdict spells out


class Verdict(NamedTuple):
    best: str  # empty if none can be named
    text: str
    advice: str = ""  # on using sortal, so not for the short report


def underdetermined(fits: pd.DataFrame) -> str:
    """A warning if the typical person has too few responses for some model."""
    counts = fits["n_trials"].dropna()
    if counts.empty:
        return ""
    n_trials = float(counts.median())
    sizes = dict(zip(fits["model"], fits["n_free"], strict=True))
    large = [
        f"{model_title(name)} ({counted(k, 'parameter')})"
        for name, k in sizes.items()
        if is_underdetermined(n_trials, k)
    ]
    if not large:
        return ""
    return (
        f"A typical person has {n_trials:g} responses to fit, which is too few for "
        f"{series(large)}. Estimates are then mostly noise, and AIC and BIC favour the smallest "
        "model whatever is true."
    )


def leads_of(leader: str, fits: pd.DataFrame) -> pd.DataFrame:
    """A row for each rival and criterion: the `mean` lead over people, and its 95% interval."""
    rows = []
    for column, criterion in CRITERIA.items():
        scores = by_person(fits, column) * (1 if column == "held_out" else -1)
        for rival in scores.columns.drop(leader):
            leads = (scores[leader] - scores[rival]).to_numpy()
            n, mean = len(leads), leads.mean() if len(leads) else math.nan
            margin = stdtrit(n - 1, 0.975) * leads.std(ddof=1) / math.sqrt(n) if n > 1 else math.nan
            rows.append((rival, criterion, n, mean, mean - margin, mean + margin))
    return pd.DataFrame(rows, columns=["rival", "criterion", "n", "mean", "low", "high"])


def verdict_on(
    comparison: pd.DataFrame,
    fits: pd.DataFrame,
    responses: str,
    unlike: Sequence[Difference] = (),
    at_chance: str = "",
    lucky: str = "",
) -> Verdict:
    """`comparison` has the leading model first. `at_chance` warns of models that could only
    guess, and `lucky` of those whose AIC and BIC depend on the search."""
    if len(comparison) < 2:
        return Verdict("", "")
    leader, has_evidence = comparison["model"].iloc[0], "log_evidence" in comparison
    # A population takes everyone with a response, even if their own fit failed.
    n_people = (
        fits["participant"][fits["n_trials"].fillna(0) > 0].nunique()
        if has_evidence
        else len(by_person(fits, "bic"))
    )
    if n_people < FEWEST_PEOPLE:
        found = Verdict("", f"That needs at least {FEWEST_PEOPLE} people.")
    elif has_evidence:
        found = _by_evidence(comparison)
    elif warning := underdetermined(fits):
        found = Verdict("", warning, MORE_TRIALS)
    else:
        found = _by_criteria(comparison, leads_of(leader, fits))

    best, sentences, advice = found.best, [found.text], [lucky, found.advice]
    if at_chance:
        best, sentences = "", [at_chance]
    if unlike:
        texts = [difference.text for difference in unlike[:_MOST_DIFFERENCES]]
        texts += [f"{n_more} more"] if (n_more := len(unlike) - len(texts)) else []
        note = f"The models were not set up alike: they differ in {series(texts)}."
        if best and any(_could_explain(difference, best, fits) for difference in unlike):
            best, sentences = "", [note, f"That alone could put {model_title(best)} ahead."]
        else:
            sentences.append(note)
        advice.append("Give them the same, with --set or under [models] in study.toml.")
    outcome = f"{model_title(best)} was" if best else "none can be called"
    opening = (
        f"Of {len(comparison)} models fitted to the {responses} of {people(n_people)}, "
        f"{outcome} the best."
    )
    return Verdict(best, " ".join([opening, *sentences]), " ".join(filter(None, advice)))


def _could_explain(difference: Difference, leader: str, fits: pd.DataFrame) -> bool:
    """A rival that had more to fit is cleared if it still loses when that costs it nothing. How a
    rival would have done with the leader's setting is otherwise unknown."""
    freer = next((model for model, state in difference.states.items() if state == FITTED), leader)
    if freer == leader:
        return leader in difference.states
    spared = difference.n_extra * (fits["model"] == freer)
    refunded = fits.assign(
        aic=fits["aic"] - 2 * spared,
        bic=fits["bic"] - spared * np.log(fits["n_trials"].astype(float)),
    )
    leads = leads_of(leader, refunded)
    return not (leads["low"][leads["rival"] == freer] > _TIE).all()


def _by_criteria(comparison: pd.DataFrame, leads: pd.DataFrame) -> Verdict:
    leader, second = comparison["model"][:2]
    unsure = leads[~(leads["low"] > _TIE)]
    if unsure.empty:
        (lead,) = leads[(leads["rival"] == second) & (leads["criterion"] == "BIC")].to_dict(
            "records"
        )
        return Verdict(
            leader,
            f"It led {'every rival' if len(comparison) > 2 else 'its rival'} reliably across "
            f"people by AIC, BIC and held-out trials. Its BIC was {number(lead['mean'])} a person "
            f"below that of {model_title(second)}, {interval(lead)}.",
        )
    rival = next(model for model in comparison["model"] if model in set(unsure["rival"]))
    criteria = series(unsure["criterion"][unsure["rival"] == rival], "or")
    return Verdict(
        "",
        f"BIC was lowest for {model_title(leader)}, but across people it did not reliably lead "
        f"{model_title(rival)} by {criteria}.",
        "`sortal fit --hierarchical` compares them more surely.",
    )


def _by_evidence(comparison: pd.DataFrame) -> Verdict:
    best, *rivals = rows = comparison.to_dict("records")

    def lead_over(rival: Mapping[Any, Any]) -> tuple[float, float]:
        error = math.hypot(best["log_evidence_error"], rival["log_evidence_error"])
        return best["log_evidence"] - rival["log_evidence"], error

    def titles(models: Sequence[Mapping[Any, Any]]) -> str:
        return series(model_title(row["model"]) for row in models)

    if failed := [row for row in rows if math.isnan(row["log_evidence"])]:
        return Verdict("", f"The population fit of {titles(failed)} failed.")
    if close := [row for row in rivals if lead_over(row)[0] < DECISIVE + 2 * lead_over(row)[1]]:
        return Verdict("", f"The population evidence does not tell {titles([best, *close])} apart.")
    lead, error = lead_over(rivals[0])
    margin = f"led {titles(rivals[:1])} by {number(lead)} ± {number(error)} in log evidence"
    if doubted := [row for row in (best, rivals[0]) if row["note"]]:
        return Verdict(
            "",
            f"Although {titles([best])} {margin}, the population fit of {titles(doubted)} is in "
            "doubt.",
        )
    text = f"Over the population it {margin}, where {DECISIVE} is odds of 20 to 1."
    smallest = min(rows, key=lambda row: row.get("bic", 0))
    if smallest is not best:
        text += (
            f" In separate fits BIC was lowest for {titles([smallest])}, but on one session it "
            "favours small models."
        )
    return Verdict(best["model"], text)
