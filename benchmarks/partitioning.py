"""Whether γ is recovered, and whether the report's claims about partitioning hold.

All participants are simulated. Parts can be named: recovery null power claims.
"""

import sys
from statistics import NormalDist

import joblib
import numpy as np
from sortal.analysis import fit, simulate_dataset
from sortal.analysis.fitting.populations import Population
from sortal.analysis.fitting.runs import answers_in, encoded
from sortal.analysis.simulation import simulate_session
from sortal.analysis.statistics.predictors import as_predictor
from sortal.analysis.topics.partitioning.context_effect import context_effects
from sortal.analysis.topics.partitioning.tables import effect_by_condition
from sortal.modeling.estimation.likelihood import SharedLikelihood
from sortal.modeling.estimation.population.fitting import population_from
from sortal.modeling.parallel.tasks import Task
from sortal.modeling.parallel.workers import Workers
from sortal.modeling.setups import set_up
from sortal.study.storage.creation import template_design
from sortal.study.storage.record import Slot

DESIGN = template_design("partitioning")
(SETUP,) = set_up(DESIGN, ["context-rmc"])
SLOW_AND_BLIND = {
    "rmc": {"alpha": 5, "determinism": 0.5, "lapse": 0.2},
    "gcm": {"c": 8, "w_context": 0, "lapse": 0.1},
}


def in_parallel(function, cases):
    return joblib.Parallel(-1)(joblib.delayed(function)(*case) for case in cases)


def recovery() -> None:
    dataset = simulate_dataset("partitioning", 200)
    people = fit(dataset, ["context-rmc"], only_models=True).participants
    people["true"] = [each.record.origin["values"]["gamma"] for each in dataset.sessions]
    for condition, own in people.groupby("condition"):
        covered = own["true"].between(own["person_gamma_low"], own["person_gamma_high"]).mean()
        print(
            f"{condition}, {len(own)} people: rank correlation "
            f"{own['true'].corr(own['person_gamma'], method='spearman'):.2f}; intervals cover "
            f"{covered:.0%}; {own['person_gamma_determined'].mean():.0%} are determined"
        )


def pool_member(condition: int, number: int, size: int, is_null: bool) -> SharedLikelihood:
    """The γs are evenly spaced quantiles of their population, so a pool has no chance effect."""
    level = (number + 0.5) / size
    gamma = (
        0.003 * 10_000**level if is_null else 10 ** (condition - 1 + NormalDist().inv_cdf(level))
    )
    values = {"gamma": gamma, "lapse": np.random.default_rng([condition, number]).uniform(0, 0.04)}
    slot = Slot(condition=DESIGN.conditions[condition], place=number)
    session = simulate_session(
        DESIGN, SETUP.at(values), f"{condition} {number}", slot, int(is_null)
    )
    return SharedLikelihood(SETUP, [answers_in(encoded(DESIGN, [session])[0], "both")], seed=0)


def gamma_test(likelihoods: list[SharedLikelihood], seed: int) -> tuple[float, bool]:
    """The p of condition on γ, and whether the fit is in doubt."""
    condition = as_predictor("condition", ["systematic"] * 24 + ["randomized"] * 24)
    with Workers(1) as workers:
        outcome = Task(
            population_from, workers, SETUP, likelihoods, condition.columns, seed
        ).perform()
    population = Population(SETUP, [""] * 48, [condition], outcome)
    (test,) = (each for each in population.tests() if each["parameter"] == "gamma")
    return test["p"], bool(population.doubts)


def rejections(n_studies: int, size: int, is_null: bool) -> None:
    """Each study draws 24 people from each condition's pool, whose samplers are run only once."""
    pools = [
        in_parallel(pool_member, [(each, n, size, is_null) for n in range(size)]) for each in (0, 1)
    ]
    rng = np.random.default_rng(0)
    studies = (
        ([pool[each] for pool in pools for each in rng.choice(size, 24)], seed)
        for seed in range(n_studies)
    )
    p, doubted = np.transpose(in_parallel(gamma_test, studies))
    print(
        f"{'no' if is_null else 'a real'} difference in γ: rejected in {(p < 0.05).sum()} of "
        f"{n_studies} studies; {doubted.sum():.0f} fits in doubt"
    )


def claims_partitioning(seed: int, model: str | None) -> bool:
    values = SLOW_AND_BLIND.get(model)
    dataset = simulate_dataset("partitioning", 48, seed=seed, model=model, values=values, jobs=1)
    return effect_by_condition(dataset, context_effects(dataset))["partitions"].any()


def claims() -> None:
    for model, n_studies in (("gcm", 100), ("rmc", 50), (None, 20)):
        claimed = sum(
            in_parallel(claims_partitioning, [(seed, model) for seed in range(n_studies)])
        )
        print(
            f"{model or 'default people'}: partitioning is claimed in {claimed} of {n_studies} "
            "studies"
        )


if __name__ == "__main__":
    parts = {
        "recovery": recovery,
        "null": lambda: rejections(400, 500, is_null=True),
        "power": lambda: rejections(200, 500, is_null=False),
        "claims": claims,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
        sys.stdout.flush()
