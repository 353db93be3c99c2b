"""What many tests need: paths, small studies, and ways to run the command."""

import csv
import json
import math
import os
import pickle
import re
import shlex
import sys
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit
from PIL import Image
from sortal.experiment.screen import Input, SessionStopped
from sortal.experiment.sitting import Sitting, run_sitting
from sortal.modeling.setups import set_up
from sortal.modeling.trials import Space, Trials
from sortal.study import new_study
from sortal.study.design.phases import Phase
from sortal.study.design.schema import Design, Dimension
from sortal.study.storage.folder import Study

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "tests" / "reference"
FIXTURES = ROOT / "tests" / "fixtures"
FULL_SWEEPS = bool(os.environ.get("SORTAL_FULL_SWEEPS"))  # set by `make faults`
SORTAL = str(Path(sys.executable).with_name("sortal"))


@dataclass(frozen=True)
class Ran:
    status: int
    out: str
    err: str


def real_data(name):
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"other people's data is not part of the project: no ../shared/data/{name}")
    return path


@cache
def _parsed(text):
    """Pickled, which gives a fresh copy sooner than parsing again does."""
    return pickle.dumps(tomlkit.parse(text))


def edit(folder, changes):
    """Set values in study.toml by paths such as 'phases.0.block'. None removes one."""
    path = folder / "study.toml"
    document = pickle.loads(_parsed(path.read_text(encoding="utf-8")))
    for place, value in changes.items():
        *outer, key = place.split(".")
        table = document
        for step in outer:
            table = table[int(step)] if step.isdigit() else table.setdefault(step, {})
        if value is None:
            del table[key]
        else:
            table[key] = value
    path.write_text(tomlkit.dumps(document), encoding="utf-8")
    return folder


def study_from(template, folder, changes=None):
    study = new_study(template, folder)
    return edit(study, changes) if changes else study


def rows_of(path):
    if not path.exists():
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def text_of(path):
    page = re.sub(r"<style>.*</style>", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", " ", page).split())


def report_text(path):
    """The words of a report and of its appendix."""
    return f"{text_of(path)} {text_of(path.with_name('appendix.html'))}"


def leave_figures_blank(replace=setattr, *, laid_out=False):
    """Stops Matplotlib laying figures out and rendering them: see the fixture `blank_figures`."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine
    from sortal.analysis.reporting import page

    replace(Figure, "savefig", _save_blank_figure)
    if not laid_out:
        replace(ConstrainedLayoutEngine, "execute", lambda engine, figure: None)
        if not FULL_SWEEPS:
            replace(page, "draw", _draw_each_shape_once)


def _save_blank_figure(figure, file, *, format, **options):
    if format == "svg":
        file.write(b'<svg xmlns="http://www.w3.org/2000/svg" width="4" height="3"/>')
    else:
        Image.new("1", (4, 3)).save(file, format, creationDate=None, modDate=None)


_BLANK_FILES = {}


def _draw_each_shape_once(plot, data, simulated, fonts):
    from sortal.analysis.figures.chart import draw

    if (key := (plot, _shape_of(data), *fonts)) not in _BLANK_FILES:
        _BLANK_FILES[key] = draw(plot, data, simulated, fonts)
    return _BLANK_FILES[key]


def _shape_of(data):
    """What could upset a plot: the keys, lists of none or one, and missing or odd numbers."""
    if isinstance(data, dict):
        return frozenset((key, _shape_of(part)) for key, part in data.items())
    if isinstance(data, list | tuple):
        return min(len(data), 2), frozenset(map(_shape_of, data))
    if isinstance(data, float):
        return ("positive" if data > 0 else "not positive") if math.isfinite(data) else str(data)
    return type(data), bool(data)


def log_of(folder, participant):
    return rows_of(folder / "data" / f"subject-{participant}_data.csv")


def but_for_times(log):
    times = ("participant", "rt", "rating_rt", "second_rt", "onset", "late_frames")
    return [{name: cell for name, cell in row.items() if name not in times} for row in log]


def snapshot(folder):
    """Every file's bytes, but for the empty lock files."""
    files = (path for path in folder.rglob("*") if path.is_file() and path.parent.name != ".locks")
    return {path.relative_to(folder): path.read_bytes() for path in files}


def make_trials(
    features, label, context=None, *, nominal=(), n_labels=2, parents=None, span=None, relations=()
):
    """A design and its trials. `nominal` gives the number of values of the first dimensions."""
    features, label = np.array(features, dtype=float), np.array(label, dtype=np.int64)
    dimensions = {
        f"d{place}": Dimension(
            kind="nominal",
            values=range(nominal[place]),
            depends_on=(parents or {}).get(f"d{place}", ()),
            relation=place in relations,
        )
        if place < len(nominal)
        else Dimension(kind="continuous", range=span)
        for place in range(features.shape[1])
    }
    design = Design(
        format=1,
        name="Test",
        labels=range(n_labels),
        contexts=() if context is None else range(max(2, max(context) + 1)),
        dimensions=dimensions,
        phases=[Phase(name="training", feedback=True)],
    )
    context = np.zeros(len(label)) if context is None else context
    return design, Trials(Space.of(design), features, np.array(context, dtype=np.int64), label)


def predictions(made, model, seed=1, **values):
    design, trials = made
    return set_up(design, [model], values)[0].predict(trials, seed)


def catlearn(name):
    table = pd.read_csv(REFERENCE / "catlearn" / f"{name}.csv")
    about = json.loads((REFERENCE / "catlearn" / f"{name}.json").read_text())
    return (
        about,
        table,
        table.filter(regex=r"^x\d").to_numpy(),
        table.filter(regex=r"^p\d").to_numpy(),
    )


def documented_command(page, start):
    lines = (ROOT / "docs" / page).read_text(encoding="utf-8").splitlines()
    return shlex.split(next(line for line in lines if line.startswith(start)))


class Scripted:
    """A windowless front end. Its answer depends only on the trial and how many came before."""

    def __init__(self, n_done=0, right_from=0, at_trial=None):
        self.right_from, self.at_trial = right_from, at_trial
        self.count, self.pages, self.questions, self.screens = n_done, [], [], []

    def read(self, page):
        if question := page.question:
            self.questions.append(page)
            typed = "By its shape" if question.kind == "text" else f"{max(question.limits[0], 1):g}"
            return Input("return", text=page.expected or typed)
        self.pages.append((self.count, page.text))
        return Input(page.key)

    def show(self, screen):
        self.screens.append(screen)
        if screen.trial is None:
            return Input()
        if self.at_trial:
            self.at_trial(self.count)
        self.count += 1
        is_right = bool(screen.trial.answer) and self.count > self.right_from
        by_label = sorted(screen.inputs, key=screen.inputs.get)
        keys = (key for key in by_label if (screen.inputs[key] == screen.trial.answer) == is_right)
        return Input(next(keys), rt=0.5)


def sit(
    folder,
    participant,
    *,
    resume=False,
    station="",
    pilot=False,
    groups=(),
    early=False,
    front_end=None,
    **script,
):
    """A sitting through all that `sortal run` does but the window."""
    study = Study(folder, pilot=pilot)
    sitting = Sitting(study, participant, resume, station, groups, early)
    design = sitting.check()
    n_done = len(study.read_session(*study.find(participant)).trials) if resume else 0
    front_end = front_end or Scripted(n_done, **script)
    front_end.ending = run_sitting(sitting, design, front_end, {})
    return front_end


def stop_at(trial):
    def at_trial(count):
        if count == trial:
            raise SessionStopped("the quit key was pressed")

    return at_trial


def wait_for(condition, every=0.02):
    end = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < end
        time.sleep(every)


def unavailable(what):
    """Skip, unless the run must prove everything, as CI's does."""
    message = f"{what}. On Debian or Ubuntu: sh .ci/system-packages"
    (pytest.fail if os.environ.get("SORTAL_NO_SKIPS") else pytest.skip)(message)
