"""How often each test in the report rejects a true null, and how often the report then warns."""

from collections import defaultdict

import numpy as np
from sortal.analysis.statistics import ALPHA
from sortal.analysis.statistics.assumptions import assumption_checks, cautions
from sortal.analysis.statistics.cells import Cells
from sortal.analysis.statistics.contrasts import pairwise, planned, simple_effects
from sortal.analysis.statistics.factorial import all_effects
from sortal.analysis.statistics.survival import FEWEST_FOR_CHI_SQUARE, censored_tests
from sortal.study import SortalError

N_STUDIES = 2000
TWO_BY_TWO = {"a": ["1", "2"], "b": ["1", "2"]}


def between(sizes, draw):
    group = np.repeat(np.arange(4), sizes)
    return lambda rng: Cells(TWO_BY_TWO, {}, draw(rng, group)[:, None], group)


def ttc(rng, group):
    return np.clip(24 * np.ceil(rng.lognormal(5.3, 0.8, len(group)) / 24), 48, 601)


def transfer(rng):
    """Shares of five responses, with people differing in two of the areas: not spherical."""
    chance = np.clip(
        0.5 + rng.normal(0, 0.2, (48, 4, 1)) * np.array([1, 0.1, 0.1, 1])[:, None], 0, 1
    )
    scores = rng.binomial(5, np.broadcast_to(chance, (48, 4, 2))).reshape(48, 8) / 5
    return Cells(
        {"a": ["1", "2"]}, {"area": list("1234"), "context": ["1", "2"]}, scores, np.arange(48) % 2
    )


SCENARIOS = {
    "normal, cells of 14 to 27": between(
        [14, 19, 23, 27], lambda rng, group: rng.normal(size=len(group))
    ),
    "capped ttc, 24 a cell": between(24, ttc),
    "capped ttc, 6 a cell": between(6, ttc),
    "small cells twice as spread": between(
        [12, 12, 36, 36], lambda rng, group: rng.normal(0, 1 + (group < 2))
    ),
    "transfer, 2 x 4 x 2": transfer,
}


def tests_of(cells: Cells, is_ttc: bool):
    """Each test's kind, name and p value, and whether the report warns beside it."""
    warns = bool(cautions(cells, assumption_checks(cells)))
    for name, effect in all_effects(cells).items():
        yield "ANOVA", name, effect.p(corrected=True), warns
    for p in planned(cells, [{"a": "1", "b": "1"}]).get("p", []):
        yield "planned contrast", "", p, warns
    for kind, table in (
        ("pairwise, Holm", pairwise(cells)),
        ("simple effects, Holm", simple_effects(cells)),
    ):
        for factor, p in table.groupby("factor")["p_holm"].min().items():
            yield kind, factor, p, warns
    if is_ttc:
        reached = cells.scores[:, 0] <= 600
        small = np.bincount(cells.group, weights=reached).min() < FEWEST_FOR_CHI_SQUARE
        try:
            tests = censored_tests(
                Cells(cells.between, {}, cells.scores.clip(max=600), cells.group), reached
            )
        except SortalError:
            return
        yield from (("censored regression", row.effect, row.p, small) for row in tests.itertuples())


def main() -> None:
    for scenario, simulate in SCENARIOS.items():
        rng, results = np.random.default_rng(0), defaultdict(lambda: defaultdict(list))
        for _ in range(N_STUDIES):
            for kind, name, p, warns in tests_of(simulate(rng), "ttc" in scenario):
                results[kind][name].append((p < ALPHA, warns))
        for kind, by_name in results.items():
            rejected, warned = (
                100 * np.array([np.mean(runs, axis=0) for runs in by_name.values()]).T
            )
            print(
                f"{scenario}; {kind}: rejects {rejected.min():.1f} to {rejected.max():.1f}%, "
                f"warns in {warned.mean():.0f}%",
                flush=True,
            )


if __name__ == "__main__":
    main()
