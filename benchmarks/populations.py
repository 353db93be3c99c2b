"""Whether population fits find the true model, sharpen estimates, and hold their error rate.

All participants are simulated. Parts can be named: models null rehder.
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from measuring import cost_of, imported_rehder
from sortal.analysis import fit
from sortal.analysis.fitting.individuals import comparison_table
from sortal.analysis.fitting.populations import population_of
from sortal.analysis.fitting.runs import encoded
from sortal.analysis.fitting.verdict import verdict_on
from sortal.analysis.simulation import simulate_session
from sortal.analysis.statistics.contrasts import holm
from sortal.analysis.topics import model_fits
from sortal.modeling.parallel.workers import Workers
from sortal.modeling.setups import set_up
from sortal.study import Dataset
from sortal.study.seeds import random_stream
from sortal.study.storage.creation import template_design
from sortal.study.storage.record import Slot

MODELS = ["observer", "limited-observer", "alcove", "gcm", "sustain"]


def study_of(model: str, seed: int, factors: dict[str, tuple[str, ...]]):
    """36 people on the six types, with parameters as `sortal recover` draws them."""
    design = template_design("shj")
    design = design.model_copy(update={"seed": seed, "factors": factors | design.factors})
    (setup,), sessions, truths = set_up(design, [model]), [], []
    for number in range(36):
        rng = random_stream(seed, "truth", model, number)
        truths.append(
            {
                p.name: replace(p, search=p.typical or p.search).from_unit(rng.random())
                for p in setup.free
            }
        )
        place, cell = divmod(number, len(design.conditions))
        slot = Slot(condition=design.conditions[cell], place=place)
        sessions.append(simulate_session(design, setup.at(truths[-1]), f"{number:02}", slot, seed))
    return Dataset.of(design, sessions), setup, pd.DataFrame(truths)


def compared(model: str, seed: int) -> dict[str, object]:
    dataset, setup, truths = study_of(model, seed, {})
    results = fit(dataset, MODELS, hierarchical=True, only_models=True, jobs=1)
    table, errors = results.comparison, {}
    for parameter in setup.free:
        own = results.parameters.query("model == @model and parameter == @parameter.name")
        true = truths[parameter.name].map(parameter.to_unit).to_numpy()
        covered = truths[parameter.name].between(
            own["posterior_low"].to_numpy(), own["posterior_high"].to_numpy()
        )
        errors[parameter.name] = [
            *(
                np.mean((own[each].map(parameter.to_unit) - true) ** 2)
                for each in ("posterior", "estimate")
            ),
            covered.mean(),
        ]
    fits = results.analysis.measured(model_fits.measure).fits
    by_criteria = verdict_on(comparison_table(fits), fits, "").best
    return {
        "true": model,
        "evidence": table["model"][0],
        "named": results.verdict.best,
        "bic": table["model"][table["bic"].idxmin()],
        "criteria": by_criteria,
        "doubts": (table["note"] != "").sum(),
        "errors": errors,
    }


def models() -> None:
    cases = [(model, seed) for seed in range(5) for model in MODELS]
    found = pd.DataFrame(joblib.Parallel(-1)(joblib.delayed(compared)(*case) for case in cases))
    ways = {
        "evidence": "highest evidence",
        "named": "named by evidence",
        "bic": "lowest BIC",
        "criteria": "named by agreeing criteria",
    }
    for column, way in ways.items():
        right, made = (found[column] == found["true"]).sum(), (found[column] != "").sum()
        print(f"{way}: right in {right}, wrong in {made - right}, of {len(found)} studies")
    print(found.query("evidence != true").drop(columns="errors"))
    print(f"{found['doubts'].sum()} of {5 * len(found)} population fits were in doubt")
    rows = [
        (row.true, *each)
        for row in found.itertuples()
        for each in ((k, *v) for k, v in row.errors.items())
    ]
    means = pd.DataFrame(rows).groupby([0, 1]).mean()
    ratios = np.sqrt(means[2] / means[3])
    print(
        f"error over maximum likelihood's: median {ratios.median():.2f}, from {ratios.min():.2f} "
        f"to {ratios.max():.2f}; people's intervals cover {means[4].min():.0%} to "
        f"{means[4].max():.0%}"
    )


def null_effect(seed: int) -> tuple[bool, bool]:
    dataset, setup, _ = study_of("alcove", 100 + seed, {"group": ("a", "b")})
    with Workers(1) as workers:
        runs = encoded(dataset.design, dataset.runs)
        population = population_of(dataset, runs, setup, "training", ["group"], workers)
    (row,) = (
        pd.DataFrame(population.terms())
        .query("parameter == 'lambda_w' and term == 'group: b - a'")
        .itertuples()
    )
    return row.low <= 0 <= row.high, min(holm([each["p"] for each in population.tests()])) < 0.05


def null() -> None:
    covered, stated = np.sum(
        joblib.Parallel(-1)(map(joblib.delayed(null_effect), range(100))), axis=0
    )
    print(
        f"a null effect on λw: the interval covers 0 in {covered} of 100 studies; an effect on any "
        f"parameter is stated in {stated}"
    )


def rehder() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if not imported_rehder(study := Path(folder) / "rehder"):
            return
        tables = []
        for jobs in (2, 1):
            shutil.rmtree(study / "results", ignore_errors=True)
            print(
                f"{jobs} jobs:",
                cost_of("fit", study, "--model", "all", "--hierarchical", "--jobs", jobs),
            )
            tables.append([path.read_bytes() for path in sorted((study / "results").glob("*.csv"))])
        print("the tables are", "the same" if tables[0] == tables[1] else "DIFFERENT")
        print(pd.read_csv(study / "results" / "comparison.csv").round(2).to_csv(index=False))


if __name__ == "__main__":
    parts = {"models": models, "null": null, "rehder": rehder}
    for name in sys.argv[1:] or parts:
        parts[name]()
        sys.stdout.flush()
