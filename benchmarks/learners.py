"""Trials a second of the models on the six types, beside their plain NumPy versions."""

import sys
from functools import partial

import numpy as np
from measuring import ROOT, cpu_seconds
from sortal.experiment.planning import plan_trials
from sortal.modeling.models.covis import model as covis
from sortal.modeling.models.covis.equations import run_plainly
from sortal.modeling.models.diva import equations as diva_equations
from sortal.modeling.models.diva import model as diva
from sortal.modeling.registry import built_in
from sortal.modeling.setups import set_up
from sortal.modeling.trials import Space, encode
from sortal.study.storage.creation import template_design

sys.path.insert(0, str(ROOT / "tests"))
from oracles import networks

DESIGN = template_design("shj")
PROBLEMS = [
    encode(plan_trials(DESIGN, condition, None, 0), Space.of(DESIGN))
    for condition in DESIGN.conditions
]
PLAIN = {
    "alcove": lambda t, v: networks.alcove(
        t.features, t.label, 2, v["c"], v["phi"], v["lambda_w"], v["lambda_a"]
    ),
    "sustain": lambda t, v: networks.sustain(
        t.features, t.label, [2, 2, 2], 2, v["r"], v["beta"], v["d"], v["eta"]
    ),
    "gcm": lambda t, v: networks.gcm(t.features, t.label, 2, v["c"], v["gamma"], np.ones(3)),
    "observer": lambda t, v: networks.observer(
        t.features, t.label, [2, 2, 2], {1: [0], 2: [0, 1]}, 2
    ),
}


def plain_diva(trials, values):
    networks = diva.random_networks(trials, values["n_hidden"], 1, 0)
    first = diva_equations.Network(*(weights[0] for weights in networks))
    return diva_equations.run_plainly(diva.inputs_of(trials), trials.label, values, first)


def plain_covis(trials, values):
    percepts = covis.percepts_of(trials, values)
    draws = covis.random_draws(percepts, values["lambda"], 1, 0)
    return run_plainly(percepts, trials.label, covis.constants_in(values), draws, 0)


PLAIN |= {
    name: built_in(name).predict_plainly for name in ("atrium", "delta", "configural", "exit")
}
PLAIN |= {
    "alcove:r=2": built_in("alcove").predict_plainly,
    "diva": plain_diva,
    "covis": plain_covis,
}


def run(predict, values, repeats: int) -> None:
    for trials in PROBLEMS * repeats:
        predict(trials, values)


def main() -> None:
    n_trials = sum(map(len, PROBLEMS))
    for setup in set_up(DESIGN, [*PLAIN, "prototype", "rmc:inference=local-map", "rmc"]):
        repeats = 2 if setup.is_sampled else 100
        works = [partial(run, partial(setup.model.predict, seed=0), setup.values, repeats)]
        works += [partial(run, PLAIN[setup.name], setup.values, 1)] if setup.name in PLAIN else []
        ours, *plain = cpu_seconds(*works)
        repeats *= setup.model.n_runs(setup.values) if setup.inference == "simulated" else 1
        line = f"{setup.name}: {repeats * n_trials / ours:,.0f} trials/s"
        for seconds in plain:
            line += (
                f"; NumPy {n_trials / seconds:,.0f}, so {repeats * seconds / ours:.0f} times as "
                "fast"
            )
        print(line, flush=True)


if __name__ == "__main__":
    main()
