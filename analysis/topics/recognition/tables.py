from typing import NamedTuple

import pandas as pd
from scipy.special import ndtri

from ....study.design.phases import Phase
from ...data.scores import ByCondition, mean_over_people, rows_by_condition, stacked
from ...data.trials import TrialTable
from ..base import Analysis, Columns
from ..learning.tables import everyone_against_chance
from ..shared.anova import Anova, NoTest, anova_of

_MEASURES = ("hit_rate", "false_alarm_rate", "d_prime")


class Recognition(NamedTuple):
    phase: str
    means: dict[str, float]  # of people's own values of each measure
    by_condition: pd.DataFrame
    discrimination: pd.DataFrame  # the test of hits less false alarms against 0
    d_prime: Anova | NoTest
    by_kind: pd.DataFrame
    old_shares: ByCondition  # indexed by the kind of item
    kinds_compared: dict[str, Anova | NoTest]  # of each rate, where its items are of several kinds


def _rates(trials: TrialTable, old: "pd.Series[bool]", new: "pd.Series[bool]") -> pd.DataFrame:
    """Each run's rates on these old and new trials, and the d′ between them. For d′, each count
    gains a half (Hautus, 1995), since a rate of 0 or 1 would make it infinite."""
    runs, said_old = trials.frame["run"], trials.said_old
    hits, alarms = (said_old[kept].groupby(runs).agg(["sum", "count"]) for kept in (old, new))
    hit_z, alarm_z = (
        ((rows["sum"] + 0.5) / (rows["count"] + 1)).map(ndtri) for rows in (hits, alarms)
    )
    rates = (rows["sum"] / rows["count"] for rows in (hits, alarms))
    return pd.DataFrame(dict(zip(_MEASURES, [*rates, hit_z - alarm_z], strict=True)))


def _old_and_new(trials: TrialTable, phases: list[str]) -> tuple["pd.Series[bool]", ...]:
    kept = trials.among(phases) & trials.said_old.notna()
    return kept & (trials.was_studied == 1), kept & (trials.was_studied == 0)


def _phases(analysis: Analysis) -> list[Phase]:
    trials = analysis.trials
    names = set(trials.frame["phase"][trials.said_old.notna()])
    return [phase for phase in analysis.dataset.design.phases if phase.name in names]


def columns(analysis: Analysis) -> Columns:
    names = [phase.name for phase in _phases(analysis)]
    parts = {"": names} | {f"_{name}": [name] for name in names if len(names) > 1}
    for suffix, phases in parts.items() if names else ():
        rates = _rates(analysis.trials, *_old_and_new(analysis.trials, phases))
        yield rates.reindex(analysis.scores.index), suffix


def compute(analysis: Analysis) -> list[Recognition] | None:
    return [_of_phase(analysis, phase) for phase in _phases(analysis)] or None


def _of_phase(analysis: Analysis, phase: Phase) -> Recognition:
    dataset, trials = analysis.dataset, analysis.trials
    old, new = _old_and_new(trials, [phase.name])
    people = _rates(trials, old, new)
    # With unequal numbers of old and new items, mere bias moves both accuracy and d′ off chance.
    difference = (people["hit_rate"] - people["false_alarm_rate"]).dropna()
    scores = difference.to_frame("score").assign(chance=0.0)
    tests = everyone_against_chance(dataset, scores, rows_by_condition(dataset, scores))
    by = {name: trials.column(name) for name in dataset.design.analysis.transfer_by}
    kinds = _by_kind(trials, old, new, by)
    groups = rows_by_condition(dataset, kinds)
    return Recognition(
        phase.name,
        {name: float(people[name].mean()) for name in _MEASURES},
        pd.DataFrame(
            {"condition": condition, "n": len(rows)}
            | {name: rows[name].mean() for name in _MEASURES}
            for condition, rows in rows_by_condition(dataset, people).items()
        ),
        pd.DataFrame([{"phase": phase.name} | row for row in tests]).drop(
            columns=["se", "chance"], errors="ignore"
        ),
        anova_of(dataset, people["d_prime"].dropna()),
        stacked({name: _kind_means(rows) for name, rows in groups.items()}),
        {name: mean_over_people(rows, ["kind"], "said_old") for name, rows in groups.items()},
        {
            rate: anova_of(dataset, scores_by_kind)
            for rate, kept in (("hit rate", old), ("false-alarm rate", new))
            if kept.any() and (scores_by_kind := trials.scores(trials.said_old, kept, by)).factors
        },
    )


def _by_kind(
    trials: TrialTable,
    old: "pd.Series[bool]",
    new: "pd.Series[bool]",
    by: dict[str, "pd.Series[str]"],
) -> pd.DataFrame:
    """A row for each run and kind of item. The d′ of an old kind is against all the new items, and
    that of a new kind is against all the old."""
    names = pd.DataFrame(by, old.index).astype("string").fillna("").agg(" ".join, axis=1)
    rows = []
    for status, kept, rate in (("old", old, "hit_rate"), ("new", new, "false_alarm_rate")):
        for name in _in_listed_order(names[kept], by):
            of_kind = kept & (names == name)
            rates = _rates(trials, *((of_kind, new) if status == "old" else (old, of_kind)))
            kind = name if name.split()[:1] == [status] else f"{status} {name}".strip()
            rows.append(rates.assign(kind=kind, said_old=rates[rate]).dropna(subset="said_old"))
    table = pd.concat(rows) if rows else pd.DataFrame(columns=["kind", "said_old", "d_prime"])
    return table.astype({"kind": pd.CategoricalDtype(table["kind"].unique())})


def _in_listed_order(names: "pd.Series[str]", by: dict[str, "pd.Series[str]"]) -> list[str]:
    order = pd.DataFrame(by).loc[names.index].sort_values(list(by)).index if by else names.index
    return list(names[order].unique())


def _kind_means(rows: pd.DataFrame) -> pd.DataFrame:
    shares, d_prime = (mean_over_people(rows, ["kind"], name) for name in ("said_old", "d_prime"))
    table = shares[["n", "mean", "sd"]].rename(columns={"mean": "called_old"})
    return table.assign(d_prime=d_prime["mean"])
