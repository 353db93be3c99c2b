import itertools
import random
import re
import tomllib

import pytest
from helpers import edit, snapshot, study_from
from hypothesis import given
from hypothesis import strategies as st
from sortal.analysis import simulate_dataset
from sortal.study import SortalError
from sortal.study.design.criterion import passing_score, trials_to_criterion
from sortal.study.design.phases import Criterion, Phase
from sortal.study.storage.creation import TEMPLATES
from sortal.study.storage.folder import Study


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_value_is_marked_published_or_assumed(tmp_path, template):
    text = (study_from(template, tmp_path) / "study.toml").read_text(encoding="utf-8")
    lines = text.splitlines()
    settings = [
        (above, line)
        for above, line in zip(["", *lines], lines, strict=False)
        if re.match(r"(?!format)\w+ = ", line)
    ]
    assert len(settings) > 30
    for above, line in settings:
        assert re.search("# (published|assumed)", above if line.endswith('"""') else line), line
    assert tomllib.loads(text)["format"] == 1


@pytest.mark.parametrize(
    ("template", "changes", "message"),
    [
        (
            "chips",
            {"timing.fixaton": 1},
            "timing.fixaton: there is no such setting. Did you mean 'fixation'",
        ),
        ("chips", {"timing.screen": 1}, "does not belong in this section"),
        ("chips", {"timing.feedback": -1}, "timing.feedback"),
        ("chips", {"timing.feedback": "1"}, "without quotes"),
        ("chips", {"phases.0.criterion.accuracy": 88}, "phases[1].criterion.accuracy"),
        ("chips", {"phases.0.block": 20}, "equally often"),
        ("chips", {"phases.0.max_trials": 30}, "nobody can reach"),
        ("chips", {"keys": ["f", "f"]}, "listed twice"),
        ("chips", {"keys": ["f", "escape"]}, "not a key"),
        ("chips", {"labels": ["math"]}, "at least 2"),
        ("chips", {"format": 2}, "Upgrade sortal"),
        ("chips", {"format": "1"}, "Write format = 1, without quotes"),
        ("chips", {"phases.0.trial": "recall"}, "supports. Choose from"),
        ("chips", {"display.background": "gray"}, "not a colour"),
        ("chips", {"display.units": "degrees"}, "distance_cm"),
        ("chips", {"texts.correct": "Yes, {lable}"}, "Did you mean 'label'"),
        ("chips", {"dimensions.larger.depends_on": ["octagon_size"]}, "circle"),
        ("chips", {"chips.featural_square": ["1", "5"]}, "never vary"),
        (
            "chips",
            {"stimulus.features.square_size.levels": [0.4, 0.3, 0.2, 0.15, 0.1]},
            "same rising levels",
        ),
        ("chips", {"models.observer.denominater": "printed"}, "Did you mean 'denominator'"),
        ("partitioning", {"models.hierarchical-rmc.lambda": 0}, "above 0"),
        ("partitioning", {"context_colours": ["#000000"]}, "different colour"),
        ("partitioning", {"dimensions.x.range": [0, 50]}, "items.csv, line"),
        ("partitioning", {"items.file": "../items.csv"}, "outside the study"),
        ("partitioning", {"analysis.transfer_by": ["aera"]}, "Did you mean 'area'"),
        ("partitioning", {"phases.1.feedback": True}, "need labels"),
        ("shj", {"factors": {"types": ["I", "II"]}}, "Did you mean 'types'"),
        (
            "custom",
            {"stimulus.features.shape.levels": ["circle", "triangel"]},
            "Did you mean 'triangle'",
        ),
        ("custom", {"stimulus": {"kind": "images"}}, "the column `image`"),
    ],
)
def test_a_bad_design_gets_one_message_and_changes_nothing(
    tmp_path, sortal, template, changes, message
):
    before = snapshot(study_from(template, tmp_path, changes))
    said = sortal("simulate", tmp_path, "--n", 1, status=2).err
    assert message in said
    assert said.count("\n") == 1
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_design_saved_on_windows_is_the_same(tmp_path, encoding):
    expected = Study(edit(study_from("partitioning", tmp_path), {"name": "Zoë’s study"})).design
    for path in (tmp_path / "study.toml", tmp_path / "items.csv"):
        path.write_text(path.read_text(encoding="utf-8"), encoding=encoding, newline="\r\n")
    assert Study(tmp_path).design == expected


def test_passing_scores():
    assert [passing_score(*case) for case in ((0.88, 24), (0.88, 25), (0.28, 25), (1, 40))] == [
        22,
        22,
        7,
        40,
    ]


@given(
    st.lists(st.sampled_from([1, 1, 1, 0, 0.5]), max_size=40), st.integers(1, 5), st.integers(1, 3)
)
def test_the_criterion_against_checking_every_prefix(scores, block, streak):
    phase = Phase(
        name="t",
        feedback=True,
        block=block,
        max_trials=30,
        criterion=Criterion(accuracy=0.75, streak=streak),
    )

    def met(n):
        return all(
            sum(scores[n - block * (k + 1) : n - block * k]) >= -(-3 * block // 4)
            for k in range(streak)
        )

    ends = [n for n in range(block * streak, min(len(scores), 30) + 1) if met(n)]
    assert trials_to_criterion(scores, phase, sliding=True) == min(ends, default=None)
    assert trials_to_criterion(scores, phase) == min(
        (n for n in ends if n % block == 0), default=None
    )


@pytest.mark.parametrize("separator", [",", ";"])
def test_a_last_item_named_average_is_an_item_and_a_real_footer_is_not(tmp_path, separator, caplog):
    folder = study_from("custom", tmp_path)
    rows = [
        "name,shape,colour,size,label",
        "ideal,circle,blue,small,A",
        "average,triangle,blue,small,B",
    ]
    for footer in ([], ["Total,2,,,"]):
        text = "\n".join([*rows, *footer]).replace(",", separator)
        (folder / "items.csv").write_text(text, encoding="utf-8")
        names = [item.tags["name"] for item in Study(folder).design.items.rows]
        assert names[0] == "ideal"
        assert ("footer" in caplog.text) == bool(footer)
        assert footer or names == ["ideal", "average"]


def mistakes_in(folder, template, changes):
    try:
        Study(study_from(template, folder, changes)).design  # noqa: B018
    except SortalError as error:
        lines = str(error).splitlines()
        return [
            line.strip().partition(": ")[0].rpartition(", ")[2]
            for line in lines[-len(lines) + 1 :] or lines
        ]
    return []


def test_the_mistakes_of_a_design_come_together(tmp_path):
    changes = {
        "timing.fixaton": 1,
        "display.background": "gray",
        "keys": ["f", "escape"],
        "texts.correct": "Yes, {lable}",
        "phases.0.block": 7,
        "analysis.transfer_by": ["aera"],
    }
    found = mistakes_in(tmp_path, "partitioning", changes)
    assert sorted(found) == sorted(name.replace(".0.", "[1].") for name in changes)


def test_a_mistake_is_reported_once_and_two_never_crash(tmp_path):
    def settings_in(value, place=()):
        if isinstance(value, dict) or (isinstance(value, list) and place == ("phases",)):
            pairs = value.items() if isinstance(value, dict) else enumerate(value)
            return [
                found for key, inner in pairs for found in settings_in(inner, (*place, str(key)))
            ]
        return [".".join(place)]

    rng, folders = random.Random(0), (tmp_path / str(n) for n in itertools.count())
    for template in TEMPLATES:
        text = (study_from(template, next(folders)) / "study.toml").read_text(encoding="utf-8")
        names = settings_in(tomllib.loads(text))
        for _ in range(2):
            first, second = rng.sample(names, 2)
            assert len(mistakes_in(next(folders), template, {first: {"a": [[]]}})) <= 1, first
            values = rng.choices([0, 3, True, "x", ["x", "y"], []], k=2)
            mistakes_in(next(folders), template, dict(zip((first, second), values, strict=True)))


def test_an_item_column_may_be_called_status(tmp_path):
    study_from("partitioning", tmp_path)
    for path in (tmp_path / "study.toml", tmp_path / "items.csv"):
        text = re.sub(r"\barea\b", "status", path.read_text(encoding="utf-8"))
        path.write_text(text, encoding="utf-8")
    dataset = simulate_dataset(tmp_path, 2, model="guess", jobs=1)
    assert dataset.trials["status"].nunique() > 1 and set(dataset.people["status"]) == {"complete"}
