"""Whether `optimize` and `power --model` hold up the long way round: fresh people go through whole
simulated sessions, and are fitted as real ones would be.

Name any of the parts to run only those: designs.py two three partitioning six_types predicted
"""

import logging
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import cost_of
from sortal.analysis import fit, optimize, power, recover
from sortal.analysis.planning.sequences import over_typical_range
from sortal.analysis.simulation import simulate_session
from sortal.modeling.parallel.tasks import Task
from sortal.modeling.parallel.workers import Workers
from sortal.modeling.setups import set_up
from sortal.study import Dataset, new_study
from sortal.study.storage.folder import Study
from sortal.study.storage.record import Slot

FRESH_SEED, N_STUDIES = 77, 100
GIBBS, FIXED = "context-rmc:inference=gibbs", ":attention_weights=fixed"
# The template, the people in each cell, and the true model before its rival.
POWER_CASES = [
    ("five-four", 12, ["gcm:recency=yes", "gcm"]),
    ("custom", 3, [f"gcm{FIXED}", "alcove"]),
    ("recognition", 12, [f"gcm{FIXED}", f"prototype{FIXED}"]),
]


def misassigned(study: Path, models: list[str], n: int) -> float:
    confusion = recover(study, models, n=n, seed=FRESH_SEED).confusion
    return float(1 - confusion[models].to_numpy().diagonal().mean())


def separated(folder: Path, models: list[str], n: int, *flags: str) -> None:
    first, second = new_study("five-four", folder / "first"), folder / "second"
    named = [word for model in models for word in ("--model", model)]
    print(
        f"The search for {models} {' '.join(flags)}: "
        f"{cost_of('optimize', first, second, *named, *flags)}"
    )
    print(pd.read_csv(second / "results" / "optimize" / "tables" / "gain.csv").round(3))
    before, after = (misassigned(study, models, n) for study in (first, second))
    print(f"Given to a wrong model by BIC: {before:.1%} before, {after:.1%} after.", flush=True)


def two(folder: Path) -> None:
    separated(folder / "free", ["gcm", "prototype"], 300)
    separated(folder / "held", ["gcm", "prototype"], 300, "--balanced", "--min-accuracy", "0.7")


def three(folder: Path) -> None:
    separated(folder, ["gcm", "alcove", "sustain"], 200)


def people_from(study: Path, model: str, groups: list[dict[str, str]], seed: int) -> Dataset:
    """One person for each entry of `groups`, with values from the model's typical ranges."""
    design, rng, sessions = Study(study).design, np.random.default_rng(seed), []
    (setup,) = set_up(design, [model])
    for place, group in enumerate(groups):
        values = {p.name: over_typical_range(p).from_unit(rng.random()) for p in setup.free}
        slot = Slot(condition=group, place=place)
        sessions.append(simulate_session(design, setup.at(values), f"{place:03}", slot, seed))
    return Dataset.of(design, sessions)


def partitioning(folder: Path) -> None:
    first, second = new_study("partitioning", folder / "first"), folder / "second"
    print(*optimize(first, second, [GIBBS], vary="test", parameters=["gamma"]).notes, sep="\n")
    for study in (first, second):
        people = people_from(study, GIBBS, [{"condition": "systematic"}] * 300, FRESH_SEED)
        is_low = np.array([one.record.origin["values"]["gamma"] < 1 for one in people.sessions])
        found = fit(people, [GIBBS], only_models=True).participants
        right_side = (found["person_gamma"] < 1) == is_low
        print(f"{study.name}: γ is on the right side of 1 for {right_side.mean():.1%}.")
        print(pd.crosstab(is_low, found["context_class"], rownames=["γ < 1"], normalize="index"))


def six_types(folder: Path, model: str = "configural", parameter: str = "rate") -> None:
    first, second = new_study("shj", folder / "first"), folder / "second"
    print(*optimize(first, second, [model], parameters=[parameter]).notes, sep="\n")
    for study in (first, second):
        found = recover(study, [model], n=360, seed=FRESH_SEED).parameters
        print(found[found["parameter"] == parameter].round(2).to_string(), flush=True)


def conclusion(study: Path, size: int, models: list[str], seed: int) -> tuple[bool, bool]:
    people = people_from(study, models[0], Study(study).design.groups * size, seed)
    results = fit(people, models, hierarchical=True, only_models=True, starts=1, jobs=1)
    return results.comparison["model"][0] == models[0], results.verdict.best == models[0]


def predicted(folder: Path) -> None:
    for number, (template, size, models) in enumerate(POWER_CASES):
        study = new_study(template, folder / str(number))
        expected = power(study, models=models, sizes=[size]).power.iloc[0]
        tasks = [Task(conclusion, study, size, models, seed) for seed in range(N_STUDIES)]
        with Workers() as workers:
            outcomes = workers.run(tasks, "Fitting studies", cached=False)
        leads, named = np.mean([outcome.required() for outcome in outcomes], axis=0)
        print(
            f"{template}, {size} a cell, {models}: the true model leads in {leads:.0%} (predicted "
            f"{expected['p_right']:.0%}), and is named in {named:.0%} "
            f"({expected['p_named_right']:.0%}).",
            flush=True,
        )


if __name__ == "__main__":
    logging.getLogger("sortal").setLevel(logging.ERROR)
    for part in (two, three, partitioning, six_types, predicted):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
