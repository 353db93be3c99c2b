"""Users' names never collide with ours, and can be read wherever they appear."""

import logging

import numpy as np
import pandas as pd
import pytest
from helpers import rows_of, study_from, unavailable
from sortal.analysis import export, fit, report_figures, report_tables, simulate, simulate_dataset
from sortal.analysis.figures.fonts import fonts_for
from sortal.study import SortalError, from_frame, import_files
from sortal.study.design.logged import reserved_in
from sortal.study.storage.columns import log_columns
from sortal.study.storage.creation import template_design

pytestmark = pytest.mark.usefixtures("arrow_text")

FLAGS = {"participant": "who", "label": "truth", "response": "said", "nominal": "shape"}
CRITERION = {"block": 4, "accuracy": 1, "streak": 1, "cap": 24}


def trials(factor, levels=("a", "b")):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {"who": who, factor: levels[who % 2], "shape": trial % 2, "truth": trial % 2}
        | {"said": trial % 2 if rng.random() < 0.7 else 1 - trial % 2}
        for who in range(10)
        for trial in range(24)
    )


def analysed(factor):
    dataset = from_frame(trials(factor), between=factor, **FLAGS, **CRITERION)
    results = fit(dataset, ["guess"], shrink=True, jobs=1)
    return results, report_tables(results)


@pytest.fixture(scope="module")
def plain():
    return analysed("group")


@pytest.mark.parametrize(
    "name",
    [
        *(
            "time",
            "reached",
            "unreached",
            "censored_at",
            "log_efficiency",
            "model_ttc",
            "ttc_group",
        ),
        *("shrunk", "population", "run", "person_gamma", "model_gamma", "p_0", "level_0", "index"),
    ],
)
def test_a_factor_of_any_name_gives_the_same_numbers(plain, name):
    (expected, expected_tables), (results, tables) = plain, analysed(name)
    assert list(tables) == list(expected_tables)
    assert "ttc_censored" in tables
    for key, table in tables.items():
        pd.testing.assert_frame_equal(
            *(each.select_dtypes("number") for each in (table, expected_tables[key]))
        )
    for key in ("participants", "parameters", "predictions"):
        ours, theirs = getattr(results, key), getattr(expected, key)
        called = f"{name}_value" if name in theirs else name
        pd.testing.assert_frame_equal(ours, theirs.rename(columns={"group": called}))


def test_a_condition_may_be_called_total():
    dataset = from_frame(trials("group", ["total", "stage"]), between="group", **FLAGS)
    flow = report_tables(fit(dataset, ["guess"], jobs=1))["participant_flow"]
    assert flow.iloc[0].to_dict() == {
        "stage": "enrolled",
        "stage_value": 5,
        "total_value": 5,
        "total": 10,
    }


def test_a_phase_may_be_called_after_the_end_of_a_column(tmp_path):
    changes = {"phases.1.name": "at", "phases.1.feedback": True, "phases.1.max_trials": 8}
    folder = study_from("custom", tmp_path, changes | {"phases.1.criterion": {"accuracy": 1.0}})
    (folder / "items.csv").write_text(
        "shape,colour,size,label\ncircle,blue,small,A\ntriangle,blue,small,B\n"
    )
    people = fit(simulate_dataset(folder, 4, jobs=1), ["guess"], jobs=1).participants
    assert people["censored_at_value"].tolist() == (people["status_at"] != "learner").tolist()


@pytest.mark.parametrize("name", ["excluded", "response_time", "participant_id", "duration"])
def test_exports_keep_both_columns(tmp_path, name):
    trials(name).assign(rt=0.5).to_csv(tmp_path / "trials.csv", index=False)
    import_files(tmp_path / "study", [tmp_path / "trials.csv"], between=name, rt="rt", **FLAGS)
    long = pd.read_csv(export(tmp_path / "study", tmp_path / "long.csv", format="long"))
    assert set(long["excluded"]) == {0}
    assert set(long["excluded_value" if name == "excluded" else name]) == {"a", "b"}
    bids = export(tmp_path / "study", tmp_path / "bids", format="bids")
    for path in (bids / "participants.tsv", next(bids.rglob("*_beh.tsv"))):
        header, row = (line.split("\t") for line in path.read_text().splitlines()[:2])
        assert len(set(header)) == len(header)
        assert sum(cell in ("a", "b") for cell in row) == 1
    assert dict(zip(header, row, strict=True))["response_time"] == "0.5"


def test_a_column_and_its_stand_in_are_not_merged():
    with pytest.raises(SortalError, match="you have one of that name too"):
        from_frame(trials("model").assign(model_value="x"), between="model,model_value", **FLAGS)


def test_every_column_of_a_log_is_reserved(tmp_path):
    design = template_design("shj")
    observing = design.phases[0].model_copy(update={"trial": {"kind": "observation"}})
    for each in (design, design.model_copy(update={"phases": (observing,)})):
        ours = {column.name for column in log_columns(each)} - {*each.factors, *each.dimensions}
        assert ours <= reserved_in(each)


def test_result_tables_tell_excel_their_encoding(tmp_path):
    folder = study_from("custom", tmp_path, {"factors.groupe": ["âgé", "jeune"]})
    simulate(folder, 4, jobs=1)
    fit(folder, ["guess"], jobs=1)
    path = folder / "results" / "participants.csv"
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert {row["groupe"] for row in rows_of(path)} == {"âgé", "jeune"}


@pytest.mark.slow
def test_figures_use_a_font_that_has_the_names_or_say_that_none_has(caplog, recwarn):
    if not fonts_for("实验 대조"):
        unavailable("This needs a font for Chinese and Korean")
    dataset = from_frame(trials("group", ["实验", "대조"]), between="group", **FLAGS)
    figure = report_figures(fit(dataset, ["guess"], jobs=1))["learning_curves_1"]
    figure.draw_without_rendering()
    assert not [each for each in recwarn if "Glyph" in str(each.message)]
    with caplog.at_level(logging.WARNING):
        fonts_for("\U00011600")
    assert "No installed font has \U00011600" in caplog.text
