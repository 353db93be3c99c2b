"""Item updates a second of the Gibbs sampler on one core, beside pylace's and plain NumPy's."""

import sys
from functools import partial

import numpy as np
import pandas as pd
from measuring import ROOT, cpu_seconds
from sortal.analysis.papers.layout import planned
from sortal.modeling.models.rmc.batch import final_samples
from sortal.modeling.setups import set_up
from sortal.modeling.trials import Trials
from sortal.study.storage.creation import template_design

sys.path.insert(0, str(ROOT / "tests"))
from oracles import rational

DESIGN = template_design("partitioning")


def items(count: int) -> Trials:
    """The 40 training items; for more, jittered copies of them."""
    plan, rows = planned(DESIGN, "systematic", 0), np.arange(count) % 40
    jitter = np.random.default_rng(0).normal(0, 1.5 * (count > 40), (count, 2))
    return Trials(plan.space, plan.features[rows] + jitter, plan.context[rows], plan.label[rows])


def pylace(trials: Trials, sweeps: int):
    """On the two features alone, which is its fastest; ours also weighs labels and contexts."""
    try:
        from lace import Engine, RowKernel, StateTransition
    except ImportError:
        return None
    engine = Engine.from_df(
        pd.DataFrame(trials.features, columns=["x", "y"]), n_states=1, flat_columns=True, rng_seed=1
    )
    gibbs = [StateTransition.row_assignment(RowKernel.gibbs())]
    return lambda: engine.update(sweeps, transitions=gibbs, quiet=True)


def main() -> None:
    for count in (40, 400):
        trials, samples = items(count), 40_000 // count
        for model, values in (("context-rmc", {"gamma": 3.7}), ("hierarchical-rmc", {})):
            (setup,) = set_up(DESIGN, [model], values | {"inference": "gibbs", "samples": samples})
            updates = (
                setup.values["chains"]
                * (setup.values["burn_in"] + samples * setup.values["lag"])
                * count
            )
            ours = partial(final_samples, trials, setup.values, 1)
            peer = pylace(trials, 400_000 // count)
            seconds = cpu_seconds(*filter(None, [ours, peer]))
            r_hat, effective = ours()[1].convergence()
            rate = updates / seconds[0]
            line = (
                f"{model}, {count} items: {rate / 1e6:.1f} million updates/s, "
                f"{effective / seconds[0]:,.0f} effective samples/s (R-hat {r_hat:.2f})"
            )
            if peer:
                line += (
                    f"; pylace {0.4 / seconds[1]:.2f} million, so {rate * seconds[1] / 4e5:.1f} "
                    "times as fast"
                )
            print(line, flush=True)
        rows = rational.Rows(trials.features, trials.label, trials.context)
        (seconds,) = cpu_seconds(
            partial(rational.gibbs, rows, 3.7, 400 // count, np.random.default_rng(0)), repeats=3
        )
        print(f"plain NumPy, {count} items: {400 / seconds:,.0f} updates/s")


if __name__ == "__main__":
    main()
