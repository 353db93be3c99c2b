"""What the schema learner explains, which of its assumptions that needs, and whether population
evidence tells it from the limited observer. All the participants are simulated."""

import numpy as np
import pandas as pd
from sortal.analysis import fit, simulate_dataset
from sortal.analysis.papers.classics.effects import from_template
from sortal.analysis.papers.classics.table import shows_effect
from sortal.analysis.planning.sequences import predict_sequences
from sortal.modeling.setups import set_up
from sortal.study.design.criterion import trials_to_criterion

VERSIONS = {
    "defaults": {},
    "no schema": {"notice": 0},
    "relations counted as features are": {"relation_encoding": 1},
    "neither": {"notice": 0, "relation_encoding": 1},
}
N_STUDIES, N_PEOPLE = 10, 16
# A study of the limited observer has one set of values, from the ranges that `simulate` uses.
RIVAL_PEOPLE = {"retention": (0.96, 1), "encoding": (0.03, 0.4), "determinism": (2, 5)}


def learning(version: str) -> pd.DataFrame:
    (design, sequences), rng, rows = from_template("chips", 50), np.random.default_rng(0), []
    (setup,) = set_up(design, ["schema"], VERSIONS[version])
    for prediction in predict_sequences(setup, sequences):
        for scores in rng.random((20, 600)) < prediction.accuracy:
            ttc = trials_to_criterion(scores.tolist(), design.phases[0])
            rows.append((version, prediction.sequence.condition, ttc or 601, ttc is None))
    return pd.DataFrame(rows, columns=["version", "condition", "ttc", "failed"])


def named(true: str, seed: int) -> str:
    rng = np.random.default_rng(seed)
    drawn = {name: rng.uniform(*ends) for name, ends in RIVAL_PEOPLE.items()}
    how = {} if true == "schema" else {"model": true, "values": drawn | {"lapse": 0.05}}
    people = simulate_dataset("chips", N_PEOPLE, seed=seed, **how)
    results = fit(people, ["schema", "limited-observer"], hierarchical=True, only_models=True)
    first, second = results.comparison["log_evidence"]
    leader = results.comparison["model"][0]
    print(
        f"{true} {seed}: {leader} by {first - second:.1f}; named: {results.verdict.best}",
        flush=True,
    )
    return str(leader)


if __name__ == "__main__":
    table = pd.concat(map(learning, VERSIONS)).groupby(["version", "condition"], sort=False).mean()
    print(table.round(3))
    at_defaults, *ranged = shows_effect("schema", "Relations")
    print(f"Shows the result at its defaults: {at_defaults}; over its range: {np.mean(ranged):.0%}")
    for true in ("schema", "limited-observer"):
        right = sum(named(true, seed) == true for seed in range(N_STUDIES))
        print(f"The evidence favours the true {true} in {right} of {N_STUDIES} studies.")
