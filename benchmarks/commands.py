"""Time and memory of whole commands. Parts can be named: help demo rehder learning
population long scaling factors imports."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import DATA, SORTAL, Cost, cost_of, imported_rehder, median_cost
from sortal.analysis import fit
from sortal.study import load


def afresh(folder: Path, *arguments: object, repeats: int = 1) -> Cost:
    """A command's median cost, with `folder` deleted before each run."""
    costs = []
    for _ in range(repeats):
        shutil.rmtree(folder, ignore_errors=True)
        costs.append(cost_of(*arguments))
    return median_cost(costs)


def help_(work: Path) -> None:
    times = timeit.repeat(lambda: subprocess.run([SORTAL, "--help"], capture_output=True), number=1)
    print(f"sortal --help: {statistics.median(times):.2f} s")


def demo(work: Path) -> None:
    """The first run compiles for the later ones, since a release has nothing in the usual cache."""
    own_cache = os.environ | {"NUMBA_CACHE_DIR": str(work / "kernels")}
    print("demo, compilation included:", cost_of("demo", work / "cold", env=own_cache))
    warm = [cost_of("demo", work / f"warm{number}", env=own_cache) for number in range(3)]
    print("demo, compiled:", median_cost(warm))
    print("reproduce, compilation included:", cost_of("reproduce", work / "papers", env=own_cache))


def rehder(work: Path) -> None:
    if not imported_rehder(study := work / "rehder"):
        return
    two, one = (
        afresh(study / "results", "fit", study, "--model", "all", "--jobs", n) for n in (2, 1)
    )
    print(
        f"every model on 72 people: two jobs {two}; one job {one}; "
        f"{one.seconds / two.seconds:.2f} times as fast"
    )


def learning(work: Path) -> None:
    """The six learning models that take longest to fit."""
    if not imported_rehder(study := work / "rehder"):
        return
    models = [f"--model={name}" for name in ("alcove", "atrium", "exit", "gcm", "sustain", "diva")]
    print("six models on 72 people:", _compiled_fit(study, *models))
    _print_comparison(study, "log_likelihood")


def population(work: Path) -> None:
    if imported_rehder(study := work / "rehder"):
        print("15 populations:", _compiled_fit(study, "--model=all", "--hierarchical"))
        _print_comparison(study, "log_likelihood", "log_evidence", "log_evidence_error", "note")


def long(work: Path) -> None:
    """Two people with 2,000 trials each, in which no item comes twice."""
    if not (trials := DATA.with_name("faults") / "long-continuous" / "trials.csv").exists():
        print("The long sessions are not part of the project, and were not found.")
        return
    flags = "--participant id --label cat --response resp --continuous d1,d2"
    cost_of("import", study := work / "long", trials, *flags.split())
    print("default fit of two long sessions:", _compiled_fit(study))
    _print_comparison(study, "log_likelihood")


def _compiled_fit(study: Path, *flags: str) -> Cost:
    """On one job, after a fit to the first trials of one person has compiled the models."""
    models = [flag.removeprefix("--model=") for flag in flags if flag.startswith("--model=")]
    dataset = load(study)
    first = f"participant == '{dataset.people['participant'].iloc[0]}'"
    fit(dataset.filter(people=first, trials="trial <= 32"), models, jobs=1)
    return cost_of("fit", study, *flags, "--jobs", 1)


def _print_comparison(study: Path, *columns: str) -> None:
    table = pd.read_csv(study / "results" / "comparison.csv")
    print(table[["model", *columns]].round(2).to_csv(index=False))


def scaling(work: Path) -> None:
    for size in (100, 1000):
        study = work / f"chips{size}"
        cost_of("new", "chips", study)
        cost_of("simulate", study, "--n", size)
        cost, page = cost_of("report", study), study / "results" / "report.html"
        print(
            f"fit and report {size:,} people: {cost}; the page is {page.stat().st_size / 1e6:.1f} "
            "MB"
        )
        print(f"report {size:,} people on cached fits: {_report_on_cached_fits(study)}")


def _report_on_cached_fits(study: Path) -> Cost:
    """Figures are cached too, so the fits are made again without them."""
    shutil.rmtree(study / "results", ignore_errors=True)
    cost_of("fit", study, "--model", "guess")
    return cost_of("report", study)


def factors(work: Path) -> None:
    rng, names = np.random.default_rng(0), [f"f{number}" for number in range(7)]
    person = np.repeat(np.arange(384), 64)
    table = {"id": person, **{name: person >> bit & 1 for bit, name in enumerate(names)}}
    table |= {name: rng.integers(2, size=len(person)) for name in ("shape", "answer")}
    table |= {"label": table["shape"], "rt": rng.lognormal(0, 0.4, len(person)).round(3)}
    pd.DataFrame(table).assign(source="simulated").to_csv(work / "trials.csv", index=False)
    flags = "--participant id --label label --response answer --nominal shape --rt rt --block 8"
    cost_of(
        "import", work / "study", work / "trials.csv", *flags.split(), "--between", ",".join(names)
    )
    print(
        f"report 384 people in 7 factors on cached fits: {_report_on_cached_fits(work / 'study')}"
    )


def imports(work: Path) -> None:
    rng = np.random.default_rng(0)
    for size in (100_000, 1_000_000):
        x = rng.random(size).round(4)
        table = {
            "id": np.arange(size) // 500,
            "n": np.arange(size) % 500,
            "x": x,
            "shape": rng.integers(3, size=size),
        }
        table |= {
            "label": x > 0.5,
            "answer": x + rng.normal(0, 0.2, size) > 0.5,
            "rt": rng.lognormal(0, 0.4, size).round(6),
        }
        pd.DataFrame(table).assign(source="simulated").to_csv(work / "trials.csv", index=False)
        flags = (
            "--participant id --label label --response answer --continuous x --nominal shape "
            "--rt rt"
        )
        cost = afresh(
            work / "imported",
            "import",
            work / "imported",
            work / "trials.csv",
            *flags.split(),
            repeats=3,
        )
        print(f"import {size:,} trials: {cost}")


if __name__ == "__main__":
    parts = {"help": help_, "demo": demo, "rehder": rehder, "scaling": scaling, "imports": imports}
    parts |= {"factors": factors, "learning": learning, "population": population, "long": long}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
        sys.stdout.flush()
