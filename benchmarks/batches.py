"""Trials a second when many parameter sets meet the same trials, as in a fit. If R has the package
catlearn, its ALCOVE is timed too."""

import shutil
import subprocess
from dataclasses import replace
from functools import partial

import numpy as np
from measuring import cpu_seconds
from sortal.analysis import simulate_dataset
from sortal.experiment.planning import plan_trials
from sortal.modeling.setups import set_up
from sortal.modeling.trials import Space, Trials, encode

N_SETS = 128
MODELS = {
    "shj": "alcove alcove:r=2 atrium exit gcm diva sustain delta configural limited-observer",
    "bounds": "alcove atrium gcm gcm:r=2:p=2",
}
CATLEARN = """
library(catlearn)
trials <- as.matrix(read.csv(file("stdin")))
state <- list(colskip = 1, c = 5.8, phi = 1.95, lw = 0.075, la = 0.05, r = 1, q = 1,
              h = t(unique(trials[, 2:4])), alpha = rep(1 / 3, 3), w = array(0, c(2, 8)))
seconds <- replicate(5, system.time(slpALCOVE(state, trials))[["user.self"]])
cat(nrow(trials) / median(seconds))
"""


def problems(template: str):
    design = simulate_dataset(template, 1, model="guess", jobs=1).design
    plans = (plan_trials(design, condition, None, 0) for condition in design.conditions)
    return design, [encode(plan, Space.of(design)) for plan in plans]


def rates(setup, sessions: list[Trials]) -> tuple[float, float]:
    """With many sets, and with one. Each run of a simulated model counts."""
    rng = np.random.default_rng(0)
    varied = {
        p.name: replace(p, search=p.typical or p.search).from_units(rng.random(N_SETS))
        for p in setup.free
    }

    def run(sets: dict) -> None:
        for trials in sessions:
            setup.model.predict_many(trials, setup.values, sets, 0)

    n_runs = setup.model.n_runs(setup.values) if setup.is_sampled else 1
    n_trials = n_runs * sum(map(len, sessions))
    many, one = cpu_seconds(partial(run, varied), partial(run, {}), repeats=5)
    return N_SETS * n_trials / many, n_trials / one


def catlearn_rate(sessions: list[Trials]) -> float | None:
    """All the sessions ten times over, in one call, so that R's own overhead does not count."""
    if not shutil.which("Rscript"):
        return None
    lines = ["ctrl,x1,x2,x3,t1,t2,m1,m2,m3"]
    for trials in sessions * 10:
        targets = np.where(trials.label[:, None] == [0, 1], 1, -1)
        table = np.column_stack([np.arange(len(trials)) == 0, trials.features, targets])
        lines += [",".join(map(str, [*row, 0, 0, 0])) for row in table.tolist()]
    command = ["Rscript", "-e", ";".join(CATLEARN.replace(",\n", ",").strip().splitlines())]
    ran = subprocess.run(command, input="\n".join(lines) + "\n", capture_output=True, text=True)
    return None if ran.returncode else float(ran.stdout)


def main() -> None:
    for template, models in MODELS.items():
        design, sessions = problems(template)
        for setup in set_up(design, models.split()):
            many, one = rates(setup, sessions if template == "shj" else sessions[:1])
            line = f"{template}, {setup.name}: {many:,.0f} trials/s, and {one:,.0f} for one set"
            if (template, setup.name) == ("shj", "alcove") and (peer := catlearn_rate(sessions)):
                line += f"; catlearn {peer:,.0f}, so {many / peer:.0f} times as fast"
            print(line, flush=True)


if __name__ == "__main__":
    main()
