"""Every built-in model, with the settings that change its equations, on random designs."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from helpers import make_trials
from sortal.modeling.registry import MODEL_NAMES
from sortal.modeling.setups import set_up
from sortal.study.errors import SortalError

FAMILY = ("rmc", "context-rmc", "hierarchical-rmc")
MODELS = [
    *(name for name in MODEL_NAMES if name not in (*FAMILY, "covis")),
    "covis:runs=3",
    *(
        f"{name}:{method}"
        for name in FAMILY
        for method in (
            "particles=8:chains=2",
            "inference=local-map",
            "inference=gibbs:samples=10:burn_in=10",
        )
    ),
    "atrium:rules=gated",
    "rule:per_context=yes",
    "limited-observer:capacity=2",
    "observer:denominator=printed",
    "gcm:r=2",
    "gcm:r=2:p=2:recency=yes",
    "alcove:r=2",
    "atrium:gate_trains_attention=yes",
    "prototype:prototypes=mean",
    "delta:coding=presence",
    "conjunctive:noises=2",
    "sustain:after_recruiting=recompute",
]


def random_case(model, seed, n_trials):
    """On the first kind of design, from the seed on, that the model suits."""
    kinds = list(itertools.product((2, 3, 4), [(2,), (2, 3, 2)]))
    for n_labels, nominal in (kinds * 2)[seed % len(kinds) :]:
        try:
            return case_on(model, seed, n_trials, n_labels, nominal)
        except SortalError as error:
            if "does not suit" not in str(error):
                raise
    pytest.fail(f"{model} suits none of these designs")


def case_on(model, seed, n_trials, n_labels, nominal):
    rng = np.random.default_rng(seed)
    items = np.column_stack(
        [rng.integers(nominal, size=(12, len(nominal))), rng.normal(size=(12, 3 - len(nominal)))]
    )
    shown = np.concatenate([np.arange(12), rng.integers(12, size=n_trials - 12)])
    labels = np.where(
        (rng.random(n_trials) < 0.2) & (np.arange(n_trials) >= 12), -1, shown % n_labels
    )
    design, trials = make_trials(
        items[shown],
        labels,
        (shown // 6).tolist(),
        nominal=nominal,
        n_labels=n_labels,
        parents={"d1": ["d0"]} if len(nominal) > 1 else {},
        relations=(1, 2),
    )
    (setup,) = set_up(design, [model])
    drawn = {
        p.name: float(replace(p, search=p.typical or p.search).from_unit(rng.random()))
        for p in setup.free
    }
    return setup.at(drawn), trials, rng
