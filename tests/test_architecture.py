"""What docs/architecture.md promises to those who add to sortal."""

import os
import re
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from itertools import pairwise
from xml.etree import ElementTree

import grimp
import pandas as pd
import pytest
from helpers import ROOT, edit, log_of, report_text, rows_of, study_from, text_of
from scipy.stats import ttest_1samp
from sortal.analysis import fit, simulate

PACKAGES = ("study", "stimuli", "experiment", "modeling", "analysis", "cli")

NEW_FILES = {
    "stimuli/looks/bar.py": """
from ..scene import box
from .base import Amount, Look

class Bar(Look):
    description = "a black bar"
    features = {"length": Amount(0.5, (0.1, 1), (0, 1))}

    def draw(self, levels, tags):
        return (box(0, 0, levels["length"], 0.1, "#000000"),)
""",
    "stimuli/generators/halves.py": """
from .base import Exemplar, ItemGenerator

class Halves(ItemGenerator):
    def blocks(self, phase, condition, variant, seed, rng):
        labels, split = self.design.labels, self.design.halves["split"]
        while True:
            xs = rng.random(phase.block).tolist()
            yield [Exemplar({"x": x}, "", labels[x > split], {"far": str(x > 0.9)}) for x in xs]
""",
    "experiment/trial_kinds/liking.py": """
from ...study.design.schema import AddedColumn
from ..other_items import other_item
from ..screen import Caption
from .base import Procedure, TrialKind

class Liking(TrialKind):
    points: int = 5

    n_items = 2
    columns = {"longer": AddedColumn(description="The side of the longer bar")}

    def procedures(self, block):
        for item, other in zip(block.items, reversed(block.items)):
            side = "left" if item.features["x"] > other.features["x"] else "right"
            yield Procedure("liking", "", "", {"longer": side}, [other])

    def present(self, trial, builder):
        keys = {str(point): str(point) for point in range(1, self.points + 1)}
        pair = [trial, other_item(trial, builder.design, 2)]
        shown = builder.row(trial, pair, Caption("How nice?", "below"))
        return builder.question(trial, shown, keys)

    def simulated_response(self, trial, options, mind):
        return options[0] if trial.tags["longer"] == "left" else options[-1]

    def method(self, design, phase):
        return f"a rating on {self.points} points"
""",
    "modeling/models/last.py": """
import numpy as np
from ..model import Model

class LastLabel(Model):
    name = "last"

    def predict(self, trials, values, seed):
        votes = 1.0 + (np.append(-1, trials.label[:-1])[:, None] == np.arange(trials.n_labels))
        return votes / votes.sum(axis=1, keepdims=True)
""",
    # A mistake that the tests of every model must catch.
    "modeling/models/peeking.py": """
import numpy as np
from ..model import Model

class Peeking(Model):
    name = "peeking"

    def predict(self, trials, values, seed):
        votes = 1.0 + (trials.label[:, None] == np.arange(trials.n_labels))
        return votes / votes.sum(axis=1, keepdims=True)
""",
}
# A file, the start of a line in it, and the line that goes before that.
NEW_LINES = [
    (
        "study/design/schema.py",
        "    stimulus: Stimulus",
        '    halves: Annotated[RawSettings | None, Generates(tags=("far",))] = None',
    ),
    (
        "modeling/registry.py",
        '    "guess":',
        '    "last": Entry("last.LastLabel", "last", "repeats", ""),',
    ),
    (
        "modeling/registry.py",
        '    "guess":',
        '    "peeking": Entry("peeking.Peeking", "peek", "", ""),',
    ),
]

# Run on the changed copy, in one process: the commands, and then the tests of every model.
USE_THE_ADDITIONS = """
import sys, pytest
from helpers import leave_figures_blank
from sortal.cli import main

leave_figures_blank()
folder, outcomes = sys.argv[1:]
fit = "fit --model last --observer guess"  # the usual observer would be compiled anew for the copy
for command in ("preview", "simulate --n 3 --model last", fit, "report"):
    name, *flags = command.split()
    with pytest.raises(SystemExit, match="^0$"):
        main([name, folder, *flags])
options = ["-k", "[last or -last] or [peeking or -peeking]", "--tb=no", "-p", "no:cacheprovider"]
pytest.main(["tests/modeling/test_every_model.py", *options, f"--junit-xml={outcomes}"])
"""


@pytest.fixture
def copy(tmp_path):
    """The source, as a package named sortal."""
    root = tmp_path / "source" / "sortal"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, root / package)
    (root / "__init__.py").touch()
    return root


def python_with(copy, *arguments):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(copy.parent), str(ROOT / "tests")]),
        "LOKY_MAX_CPU_COUNT": "1",
        "PYTEST_ADDOPTS": "",  # those of this run are not for the one inside it
        "NUMBA_CACHE_DIR": str(copy.parent / "kernels"),
    }
    command = [sys.executable, "-P", *map(str, arguments)]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, cwd=ROOT)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def test_no_module_imports_one_that_imports_it():
    graph = grimp.build_graph(*(f"sortal.{name}" for name in PACKAGES), cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "sortal.study.dataset" in imports["sortal.analysis.pipeline"]
    TopologicalSorter(imports).prepare()


@pytest.mark.slow
def test_a_look_a_generator_a_kind_of_trial_and_a_model_each_take_one_file(copy, tmp_path):
    for name, code in NEW_FILES.items():
        (copy / name).write_text(code, encoding="utf-8")
    for name, before, line in NEW_LINES:
        text = (copy / name).read_text(encoding="utf-8")
        assert text.count(before) == 1, (name, before)
        (copy / name).write_text(text.replace(before, f"{line}\n{before}"), encoding="utf-8")
    folder = study_from("custom", tmp_path / "study", {"items": None, "halves.split": 0.5})
    edit(folder, {"dimensions": {"x": {"kind": "continuous", "range": [0, 1]}}})
    edit(folder, {"stimulus": {"kind": "bar", "features": {"length": {"dimension": "x"}}}})
    edit(folder, {"phases.0.block": 8, "phases.1.block": 6, "phases.1.max_trials": 6})
    edit(folder, {"phases.1.trial": {"kind": "liking", "points": 3}})
    python_with(copy, "-c", USE_THE_ADDITIONS, folder, tmp_path / "outcomes.xml")
    log, page = log_of(folder, "sim001"), report_text(folder / "results" / "report.html")
    pairs = [row for row in log if row["asked"] == "liking"]
    assert {
        (row["longer"], row["response"], float(row["x"]) > float(row["x_2"])) for row in pairs
    } == {
        ("left", "1", True),
        ("right", "3", False),
    }
    assert "The side of the longer bar" in (folder / "dataset_description.json").read_text("utf-8")
    assert [row["far"] for row in log] == [str(float(row["x"]) > 0.9) for row in log]
    assert all(
        words in page for words in ("a black bar", "a rating on 3 points", "was last (repeats)")
    )
    assert "The trials of transfer were ignored by the models." in page
    last, peeking = (outcomes_of(model, tmp_path / "outcomes.xml") for model in ("last", "peeking"))
    assert last.keys() == peeking.keys()
    assert set(last.values()) - {"skipped"} == {"passed"}, last
    assert any("ahead" in test and peeking[test] == "failure" for test in peeking), peeking


def outcomes_of(model, report):
    """Of the tests that had the model as a parameter, by their names without it."""
    named = re.compile(rf"(?<=[\[-]){model}(?=[\]-])")
    return {
        named.sub("", case.get("name")): case[0].tag if len(case) else "passed"
        for case in ElementTree.parse(report).iter("testcase")
        if named.search(case.get("name"))
    }


NEW_TOPIC = """
import pandas as pd
from ...reporting.document import Finding, Section
from ...reporting.tested import table_of_tests
from ...statistics.contrasts import one_sample
from ..base import Topic

def measure(analysis, workers):
    first = analysis.trials.share_of(analysis.dataset.design.labels[:1])
    return analysis.trials.scores(first, analysis.trials.among([])).values.to_frame("bias")

def compute(analysis):
    return pd.DataFrame([{"effect": "bias"} | one_sample(analysis.measured(measure)["bias"], 0.5)])

def describe(tests, design):
    table = table_of_tests("bias", "Bias.", tests, "bias", "t test", "effect")
    text = f"The share of {design.labels[0]} was {tests['estimate'][0]:.3f}."
    yield Section("Bias", [table], [Finding(text, [table])])

TOPIC = Topic(compute, describe, measure, lambda analysis: [(analysis.measured(measure), "")])
"""
REPORT_WITHOUT_FIGURES = """
import helpers, sortal.cli
helpers.leave_figures_blank()
sortal.cli.main()
"""


@pytest.mark.slow
def test_a_new_topic_is_one_folder_and_one_line(copy, tmp_path):
    (copy / "analysis" / "topics" / "bias").mkdir()
    (copy / "analysis" / "topics" / "bias" / "__init__.py").write_text(NEW_TOPIC, "utf-8")
    pipeline = copy / "analysis" / "pipeline.py"
    text = pipeline.read_text("utf-8").replace('    "ratings",\n', '    "ratings",\n    "bias",\n')
    pipeline.write_text(text, "utf-8")
    folder = study_from("custom", tmp_path / "study")
    simulate(folder, 5, jobs=1)
    fit(folder, ["guess"], only_models=True, jobs=1)
    python_with(copy, "-c", REPORT_WITHOUT_FIGURES, "report", folder)

    logs = pd.concat(map(pd.read_csv, (folder / "data").glob("*.csv")))
    bias = (logs["response"] == "A").groupby(logs["participant"]).mean()
    results = folder / "results"
    assert pd.read_csv(results / "participants.csv")["bias"].tolist() == pytest.approx(list(bias))
    (test,) = (row for row in rows_of(results / "tests.csv") if row["analysis"] == "bias")
    assert float(test["statistic"]) == pytest.approx(ttest_1samp(bias, 0.5).statistic)
    assert f"The share of A was {bias.mean():.3f} (" in text_of(results / "report.html")


def test_what_words_or_draws_a_result_cannot_compute_one():
    packages = (f"sortal.{name}" for name in PACKAGES)
    graph = grimp.build_graph(*packages, include_external_packages=True, cache_dir=None)
    tests = graph.find_descendants("sortal.analysis.statistics")
    for package in ("sortal.analysis.reporting", "sortal.analysis.figures"):
        modules = graph.find_descendants(package)
        assert not [test for test in tests if graph.find_downstream_modules(test) & modules]
    topics = graph.find_descendants("sortal.analysis.topics")
    showing = {module for module in topics if module.endswith(("section", "figures"))}
    assert len(showing) > 15
    data = {"sortal.study.dataset", "sortal.analysis.topics.base"}
    computing = {
        *tests,
        *data,
        *graph.find_descendants("sortal.analysis.data"),
        "scipy",
        "statsmodels",
    }
    for module in showing:
        assert not graph.find_modules_directly_imported_by(module) & computing, module
    for module in graph.find_descendants("sortal.analysis.reporting"):
        assert not graph.find_modules_directly_imported_by(module) & {"scipy", "statsmodels"}


def test_an_edit_outdates_only_the_cached_work_that_could_run_it(copy):
    code = """
import sys
from sortal.modeling.parallel.tasks import code_digest

print(code_digest("modeling"), code_digest())
for name in sys.argv[1:]:
    with open(name, "a", encoding="utf-8") as file:
        file.write("# a comment\\n")
    code_digest.cache_clear()
    print(code_digest("modeling"), code_digest())
"""
    edited = [
        "experiment/frontends/psychopy/window.py",
        "analysis/pipeline.py",
        "modeling/model.py",
    ]
    assert all((copy / name).is_file() for name in edited)
    printed = python_with(copy, "-c", code, *(copy / name for name in edited))
    fits, figures = zip(*map(str.split, printed.splitlines()), strict=True)
    assert [old != new for old, new in pairwise(fits)] == [False, False, True]
    assert [old != new for old, new in pairwise(figures)] == [False, True, True]


def test_the_files_that_the_page_points_at_exist():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    paths = re.findall(r"`(\w+/[\w/.]+)`", page)
    assert len(paths) > 15
    assert [path for path in paths if not (ROOT / path).exists()] == []
