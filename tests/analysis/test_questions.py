"""The report's analyses of trials, and declared tests, against the same sums made by hand."""

import docx
import numpy as np
import pandas as pd
import pytest
from helpers import edit, sit, study_from, text_of
from scipy import stats
from sections import findings_of, words_of
from sortal.analysis import anova, export, fit, report, report_figures, report_tables
from sortal.analysis.figures.chart import Chart
from sortal.analysis.pipeline import result_sections
from sortal.analysis.reporting.document import Text, blocks_in
from sortal.analysis.reporting.formats import printed
from sortal.analysis.reporting.word import word_file
from sortal.study import SortalError, import_files, load

WHO = {"subject": "id", "between": "group"}


@pytest.fixture(scope="module")
def trials():
    """Simulated. The fast group learns sooner, and everyone is better on near test items."""
    rng = np.random.default_rng(3)
    who, place = np.indices((15, 64)).reshape(2, -1)
    frame = pd.DataFrame({"id": who, "place": place, "group": np.where(who < 7, "fast", "slow")})
    frame["stage"] = np.where(place < 48, "learn", "test")
    frame["kind"] = np.where(place < 48, "", np.where(place % 4 < 2, "near", "far"))
    frame["x"], frame["context"] = place % 4, rng.choice(["day", "night"], len(frame))
    frame["label"] = np.where(place % 2, "A", "B")
    learnt = 0.5 + place / 48 * np.where(who < 7, 0.45, 0.1)
    chance = frame["kind"].map({"near": 0.9, "far": 0.55}).fillna(pd.Series(learnt))
    frame["ok"] = (rng.random(len(frame)) < chance) * 1.0
    frame["said"] = np.where(frame["ok"], frame["label"], frame["label"].map({"A": "B", "B": "A"}))
    frame["rt"] = rng.lognormal(0, 1, len(frame)).round(3)
    return frame.assign(age=who * 7 % 11 + 20, source="simulated")


def imported(folder, trials, changes=None):
    trials.to_csv(folder / "in.csv", index=False)
    import_files(
        folder / "study",
        [folder / "in.csv"],
        participant="id",
        label="label",
        response="said",
        continuous=["x"],
        context="context",
        between="group",
        rt="rt",
        no_feedback="stage=test",
        transfer_by="kind",
        block=8,
    )
    ages = trials[["id", "age"]].drop_duplicates().rename(columns={"id": "participant"})
    ages.to_csv(folder / "study" / "covariates.csv", index=False)
    return edit(folder / "study", changes or {})


def analysed(folder):
    return fit(load(folder), ["guess"], only_models=True, jobs=1)


def same_tests(ours, by_hand):
    assert ours["effect"].tolist() == by_hand["effect"].tolist()
    assert ours["F"].tolist() == pytest.approx(by_hand["F"].tolist())


def test_learning_transfer_and_times_are_those_of_the_trials(trials, tmp_path):
    changes = {"analysis.bin": 12, "analysis.rt_limits": [0.3, 4], "analysis.covariates": ["age"]}
    results = analysed(imported(tmp_path, trials, changes))
    tables, design = report_tables(results), WHO | {"covariates": "age"}
    learning = trials.query("stage == 'learn'").assign(block=trials["place"] // 12)
    same_tests(tables["blocks_1_anova"], anova(learning, "ok", within="block", **design))
    by_kind = anova(trials.query("stage == 'test'"), "ok", within=["kind", "context"], **design)
    same_tests(tables["transfer_accuracy_anova"], by_kind)
    timed = learning.query("ok == 1 and 0.3 <= rt <= 4")
    medians = timed.groupby(["id", "group", "age"])["rt"].median().reset_index()
    same_tests(tables["rt_1_anova"], anova(medians, "rt", **design))
    fast = learning.query("group == 'fast'").groupby("id")["ok"].mean()
    assert tables["chance"]["t"][0] == pytest.approx(stats.ttest_1samp(fast, 0.5).statistic)
    assert any("higher for kind “near”" in text for text in findings_of(results))
    n_tests = sum(
        len(table)
        for name, table in tables.items()
        if "p" in table and name not in ("tests", "exploratory")
    )
    assert len(tables["tests"]) == n_tests


def test_declared_tests_lead_in_their_order(trials, tmp_path):
    tests = [
        {
            "measure": "accuracy",
            "phases": "transfer",
            "contrast": {"kind": "far"},
            "versus": {"kind": "near"},
        },
        {
            "measure": "response",
            "response": "A",
            "ranges": {"x": [1, 1.5]},
            "where": {"group": "slow"},
            "against": 0.5,
        },
        {"measure": "rt", "effect": "context_change"},
        {"measure": "accuracy", "phases": "training", "effect": ["block", "group"]},
        {"measure": "accuracy", "where": {"kind": "nowhere"}, "effect": "group"},
    ]
    results = analysed(
        imported(tmp_path, trials, {"analysis.tests": tests, "analysis.rt_limits": [0.001, 500]})
    )
    ours = report_tables(results)["tests"].query("declared")
    chosen = trials.query("x == 1 and group == 'slow'").assign(a=trials["said"] == "A")
    switched = trials.assign(change=trials["context"] != trials["context"].shift())
    times = (
        switched.query("ok == 1 and place % 48 > 0")
        .groupby(["id", "group", "change"])["rt"]
        .median()
    )
    blocks = trials.query("stage == 'learn'").assign(block=trials["place"] // 8)
    assert ours["statistic"].tolist() == pytest.approx(
        [
            -(anova(trials.query("stage == 'test'"), "ok", within="kind", **WHO)["F"][1] ** 0.5),
            stats.ttest_1samp(chosen.groupby("id")["a"].mean(), 0.5).statistic,
            anova(times.reset_index(), "rt", within="change", **WHO)["F"][1],
            anova(blocks, "ok", within="block", **WHO)["F"][2],
        ]
    )
    found = findings_of(results)
    assert "for kind “far”, and" in found[1] and "The first was reliably lower" in found[1]
    assert "could not be made" in found[5]


@pytest.mark.parametrize(("after", "n_blocks"), [("omit", 2), ("error-free", 6)])
def test_people_who_stop_at_criterion_enter_as_asked(trials, tmp_path, after, n_blocks):
    learning = trials.query("stage == 'learn'").assign(block=trials["place"] // 8)
    done = (learning["id"] < 4) & (learning["block"] >= 1)
    learning.loc[done, "ok"], learning.loc[done, "said"] = 1, learning["label"]
    changes = {"analysis.after_criterion": after, "phases.0.criterion": {"accuracy": 1.0}}
    logged = trials.assign(said=learning["said"].combine_first(trials["said"])).drop(
        learning.index[done & (learning["block"] > 1)]
    )
    tables = report_tables(analysed(imported(tmp_path, logged, changes)))
    same_tests(
        tables["blocks_1_anova"],
        anova(learning[learning["block"] < n_blocks], "ok", within="block", **WHO),
    )


def test_logs_of_uneven_length_do_not_leave_most_people_out(trials, tmp_path):
    logged = trials.query("place < 16 + 8 * (id % 5) or place >= 48")
    means = report_tables(analysed(imported(tmp_path, logged)))["blocks_1_means"]
    assert means.groupby(means["cell"].str[:4])["n"].first().sum() >= 12


def test_chance_is_among_the_labels_that_a_condition_has(trials, tmp_path):
    other = trials[["label", "said"]].replace({"A": "C", "B": "D"})
    four = trials.assign(**trials[["label", "said"]].where(trials["group"] == "fast", other))
    assert set(report_tables(analysed(imported(tmp_path, four)))["chance"]["chance"]) == {0.5}


def test_recoded_responses_and_fitted_items_are_those_of_the_logs(simulated, tmp_path):
    dataset = load(simulated("base-rate", tmp_path / "study"))
    results = fit(dataset, ["guess"], only_models=True, jobs=1)
    tables, test = report_tables(results), results.predictions.query("phase == 'transfer'")
    test = test.assign(
        common=test["response"].str.startswith("common") * 1.0,
        fitted=test["p_common1"] + test["p_common2"],
    )
    by_hand = anova(test, "common", within=["symptoms", "pair"], subject="participant")
    same_tests(tables["transfer_recoded_1_anova"], by_hand)
    row = tables["fitted_items"].set_index("item").loc["PC+PR 2"]
    own = test[(test["symptoms"] == "PC+PR") & (test["pair"].astype(str) == "2")]
    assert [row["observed"], row["guess"]] == pytest.approx(
        own[["common", "fitted"]].mean().tolist()
    )


def test_there_is_no_curve_of_one_point_and_maps_take_names(trials, tmp_path):
    figures = report_figures(analysed(imported(tmp_path, trials, {"analysis.bin": 48})))
    assert not [name for name in figures if "curves" in name]
    changes = {
        "analysis.axis_names": {"x": "Height"},
        "analysis.boundaries": [[[0, 0], [100, 100]]],
        "phases.0.max_trials": 40,
    }
    folder = study_from("partitioning", tmp_path / "maps", changes)
    sit(folder, "a")
    axes = report_figures(analysed(folder))["generalization_1"].axes[0]
    assert axes.get_xlabel() == "Height"
    assert [[[0, 0], [100, 100]]] in [
        [path.vertices.tolist() for path in each.get_paths()] for each in axes.collections
    ]


def words_in(path):
    document = docx.Document(path)
    cells = (cell for table in document.tables for row in table.rows for cell in row.cells)
    return " ".join(
        each.text
        for each in (*document.sections[0].header.paragraphs, *document.paragraphs, *cells)
    )


@pytest.mark.slow
def test_the_word_file_and_an_export_have_the_page_s_results(trials, tmp_path, blank_figures):
    folder = imported(tmp_path, trials, {"analysis.covariates": ["age"]})
    fit(folder, ["guess"], only_models=True, jobs=1)
    page, word = report(folder, jobs=1), folder / "results" / "report.docx"
    words, tests = words_in(word), pd.read_csv(folder / "results" / "tests.csv")
    f = tests.query("analysis == 'transfer_accuracy_anova' and effect == 'kind'")[
        "statistic"
    ].item()
    for phrase in ("SIMULATED", "Table 1.", "Figure 2.", f"{f:.2f}", "Rouder, J. N."):
        assert phrase in words
        assert phrase in text_of(page)
    assert len(docx.Document(word).inline_shapes) == page.read_text(encoding="utf-8").count(
        'class="plot"'
    )
    theirs = pd.read_csv(export(folder, tmp_path / "bundle", jobs=1) / "results" / "tests.csv")
    assert theirs["statistic"].tolist() == pytest.approx(
        tests["statistic"].tolist(), rel=1e-3, abs=1e-4, nan_ok=True
    )
    (folder / "covariates.csv").write_text("participant,age\n0,20\n", encoding="utf-8")
    with pytest.raises(SortalError, match="has no row for 1"):
        report(folder, jobs=1)


@pytest.mark.slow
def test_the_plan_is_drafted_and_its_changes_are_told(simulated, tmp_path, sortal, blank_figures):
    folder = simulated("chips", tmp_path / "study")
    draft = folder / "results" / "preregistration.docx"
    assert "the plan has not changed" in words_of(analysed(folder))
    late = {"question": "Any speed?", "measure": "accuracy", "effect": "type"}
    edit(folder, {"analysis.tests": [late], "exclude.min_accuracy": 0.3, "analysis.bin": 12})
    sortal("preview", folder)
    assert "no power analysis" in words_in(draft)
    sortal("power", folder, "--from", folder, "--n", "9,31", "--simulations", 20)
    sortal("preview", folder)
    for phrase in (
        "Any speed?",
        "relational, family with the mean",
        "accuracy below 0.3",
        "ANOVA of ttc",
    ):
        assert phrase in words_in(draft)
    text = words_of(analysed(folder))
    assert "exclude.min_accuracy was unset and is now 0.3" in text
    assert "analysis.bin was unset" in text
    assert (
        text.count("It was declared after the first session.") == 2
    )  # the finding, and its section


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"measure": "accuracy"}, "give one of"),
        ({"measure": "accuracy", "effect": "typ"}, "Did you mean 'type'"),
        ({"measure": "accuracy", "contrast": {"type": "VII"}}, "a level of type"),
        ({"measure": "ttc", "effect": "block"}, "varies by"),
        ({"measure": "rt", "against": "chance"}, "no chance level"),
        ({"measure": "rating", "effect": "type"}, "no phase has a rating"),
        ({"measure": "response", "effect": "type"}, "go together"),
        ({"measure": "rt", "effect": "type", "ranges": {"d1": [0, 1]}}, "continuous"),
    ],
)
def test_a_test_that_cannot_be_made_is_found_before_the_data(tmp_path, sortal, test, message):
    folder = study_from("shj", tmp_path, {"analysis.tests": [test]})
    assert message in sortal("preview", folder, status=2).err


def test_a_level_named_like_one_of_our_columns_keeps_its_name():
    frame = pd.DataFrame({"mean": [1], "low": [2], "high": [3]})
    assert printed(frame, is_verbatim=True)[0] == ["mean", "low", "high"]
    assert printed(frame) == (["Mean", "95% CI"], [True, True], [["1", "[2, 3]"]])


def test_a_figure_of_very_many_conditions_is_left_out(trials, tmp_path):
    results = analysed(
        imported(
            tmp_path,
            trials.assign(
                id=trials.index // 12, group=trials.index // 12, stage="learn", kind="near"
            ),
        )
    )
    sections = result_sections(results.analysis)
    assert "fitted_curves_1" not in [chart.name for chart in blocks_in(sections, Chart)]
    assert any("it would have 80 parts" in block.text for block in blocks_in(sections, Text))
    (tmp_path / "w.docx").write_bytes(word_file("", sections[:1], {}, {}, simulated=True))
    assert "too wide for a page" in words_in(tmp_path / "w.docx")
