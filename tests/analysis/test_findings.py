"""Every sentence of the short report is true to the tests, and says what it covers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import FULL_SWEEPS, REFERENCE, edit, rows_of, sit, stop_at, study_from
from reports import Page, check_report, varied_trials
from sections import charts_of, findings_of
from sortal.analysis import fit, report, report_tables, simulate, simulate_dataset
from sortal.analysis.reporting.document import Finding, Section
from sortal.analysis.reporting.tested import DECLARED, table_of_tests
from sortal.analysis.topics.exploration import corrected_together
from sortal.study import from_frame, import_files
from statsmodels.stats.multitest import multipletests

pytestmark = pytest.mark.usefixtures("blank_figures")

FLAGS = {"participant": "id", "label": "label", "response": "said", "nominal": "cue"}
SEEDS = range(10) if FULL_SWEEPS else (0, 1, 2, 4, 5, 8)


def reported(folder, trials, changes=None, *, only_models=True, **flags):
    if not isinstance(trials, Path):
        trials.to_csv(folder / "in.csv", index=False)
    import_files(
        folder / "study", [trials if isinstance(trials, Path) else folder / "in.csv"], **flags
    )
    fit(edit(folder / "study", changes or {}), ["guess"], only_models=only_models)
    return report(folder / "study").parent


@pytest.mark.usefixtures("laid_out_figures")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_varied_study_is_reported_truly(tmp_path, seed):
    trials, flags, best = varied_trials(seed)
    declared = [
        {"measure": "rt", "effect": "group"},
        {"measure": "accuracy", "contrast": {"group": "high"}},
    ]
    results = reported(tmp_path, trials, {"analysis.tests": declared[: seed % 3]}, **flags)
    _, stated = check_report(results)
    family = pd.read_csv(results / "tests.csv").dropna(subset="p_exploratory")
    assert list(family["p_exploratory"]) == pytest.approx(
        multipletests(family["p"], method="holm")[1]
    )
    if best:
        texts = " ".join(row["text"] for row in stated if "ccuracy" in row["measure"])
        side = "higher" if best == "high" else "lower"
        said = (
            f"higher for group “{best}”",
            f"highest for “{best}”",
            f"The first was reliably {side}",
        )
        assert any(words in texts for words in said), texts


def test_the_varied_studies_have_planted_effects_and_tiny_cells():
    studies = list(map(varied_trials, SEEDS))
    assert sum(best is not None for _, _, best in studies) >= 2
    assert any(
        trials.groupby(flags["between"])["id"].nunique().min() == 1 for trials, flags, _ in studies
    )


def test_the_check_notices_a_wrong_number_and_a_denial(tmp_path):
    trials, flags, _ = varied_trials(3)
    results = reported(tmp_path, trials, **flags)
    _, stated = check_report(results)
    page = (results / "report.html").read_text(encoding="utf-8")
    statistic = f"= {stated[-1]['statistic']:,.2f},"
    for wrong in (
        page.replace(statistic, "= 1.23,"),
        page.replace("<p>", "<p>no reliable evidence "),
    ):
        (results / "report.html").write_text(wrong, encoding="utf-8")
        with pytest.raises(AssertionError):
            check_report(results)


ID = {"participant": "id", "label": "cat", "response": "resp", "nominal": "d1,d2", "between": "grp"}
SUBJECT = {
    "participant": "subject",
    "label": "category",
    "response": "response",
    "nominal": "shape,shade",
}
CUES = {"participant": "id", "label": "category", "response": "answer", "cues": "cue1,cue2"}


@pytest.mark.parametrize(
    ("name", "flags", "said", "unsaid"),
    [
        (
            "group-effect-denied",
            ID | {"block": 8, "accuracy": 1, "streak": 2},
            ["(0.91) than for", "(0.61)"],
            [],
        ),
        ("one-in-a-cell", ID, ["F(1, 3) = 93.94", "one group is one person"], []),
        ("small-n-chance", SUBJECT | {"between": "group"}, ["which is above chance (0.50)"], []),
        (
            "stray-label",
            SUBJECT,
            ["no reliable evidence that it differed from chance (0.49)"],
            ["above"],
        ),
        (
            "observation-report",
            CUES | {"observed": "stage=study"},
            ["“scarce” to X+Y (0.87)"],
            ["training and transfer", "fficiency", "accuracy in observation"],
        ),
    ],
)
def test_studies_that_were_misreported(tmp_path, name, flags, said, unsaid):
    results = reported(tmp_path, REFERENCE / "reports" / f"{name}.csv", only_models=False, **flags)
    short, _ = check_report(results)
    assert [words for words in said if words not in short.text] == []
    everything = short.text + Page(results / "appendix.html").text * (name != "stray-label")
    assert [words for words in unsaid if words in everything] == []


def test_people_who_did_no_trial_are_in_no_n(tmp_path):
    folder = study_from("custom", tmp_path)
    for who in range(6):
        sit(folder, str(who), **({"at_trial": stop_at(0)} if who > 1 else {}))
    fit(folder, ["guess"], only_models=True)
    short, _ = check_report(report(folder).parent)
    for words in (
        "Of 6 participants enrolled, 2 were analysed: 4 did no trial",
        "2 of 2 participants reached",
        "covers 2 participants",
    ):
        assert words in short.text
    assert len(rows_of(folder / "results" / "participants.csv")) == 6


def test_visits_and_the_blocks_that_a_test_covers_are_named(tmp_path):
    folder = study_from("bounds", tmp_path, {"phases.0.max_trials": 80, "phases.1.max_trials": 80})
    simulate(folder, 4, model="guess")
    assert "Visit 2 began with day2, and 4 came to it" in " ".join(
        findings_of(fit(folder, ["guess"], only_models=True))
    )
    results = fit(simulate_dataset("chips", 16), ["guess"], only_models=True)
    (blocks,) = (text for text in findings_of(results) if "changed over blocks" in text)
    n_covered = report_tables(results)["blocks_1_means"]["cell"].str.split(", ").str[-1].nunique()
    assert f"the first {n_covered} of up to" in blocks and f"in block {n_covered}," in blocks


def test_only_a_repeat_of_a_declared_test_is_left_out_of_the_family():
    """Permutation tests that all reach their smallest p have the same p, and are not repeats."""
    frame = pd.DataFrame(
        {"effect": ["a", "b", "c"], "df": 1, "chi2": 9.0, "p": [0.0002, 0.0002, 0.01]}
    )
    table, declared = (
        table_of_tests("t", "", rows, "", "", "effect") for rows in (frame, frame[2:])
    )
    findings = [Finding("", test=test) for test in table.tests]
    corrected_together([Section(DECLARED, [declared]), Section("", [table], findings)])
    assert [test.get("p_exploratory") for test in table.tests] == [0.0004, 0.0004, None]


def choices_among_five(has_one_foil):
    rng = np.random.default_rng(0)
    who, place = np.indices((8, 40)).reshape(2, -1)
    label = place % 5
    foil = (label + (1 if has_one_foil else rng.integers(1, 5, len(who)))) % 5
    said = np.where(rng.random(len(who)) < 0.5, label, foil)
    return pd.DataFrame(
        {"id": who, "cue": label, "label": label, "said": said, "source": "simulated"}
    )


def test_chance_is_not_stated_where_trials_offered_two_labels_of_five():
    offered_two, offered_all = (
        fit(from_frame(choices_among_five(has_one_foil), **FLAGS), ["guess"], only_models=True)
        for has_one_foil in (True, False)
    )
    assert "chance" not in " ".join(findings_of(offered_two))
    assert charts_of(offered_two)["learning_curves_1"]["level"] is None
    assert "above chance (0.20, if every trial offered all" in " ".join(findings_of(offered_all))


def test_many_labels_get_a_confusion_matrix():
    trials = choices_among_five(has_one_foil=False)
    results = fit(from_frame(trials, **FLAGS), ["guess"], only_models=True)
    by_hand = pd.crosstab(trials["label"], trials["said"], normalize="index").to_numpy()
    assert np.array(charts_of(results)["confusions_1"]["panels"][0]["values"]) == pytest.approx(
        by_hand
    )


def test_a_groups_transfer_accuracy_is_one_number_everywhere(tmp_path):
    """With three times as many old items as new, a mean of the two kinds would be another
    number."""
    trials, flags, _ = varied_trials(4, is_null=True)
    trials = trials[trials.groupby("id")["id"].transform("size") >= 48].query("stage == 'learn'")
    trials = trials.assign(
        stage=np.where(trials.index < 16, "learn", "test"),
        kind=np.where(trials.index % 4, "old", "new"),
    )
    trials["said"] = trials["said"].where(
        (trials["kind"] == "new") | (trials["group"] != "high"), trials["label"]
    )
    flags = FLAGS | {"between": "group", "no_feedback": "stage=test", "transfer_by": "kind"}
    short, stated = check_report(reported(tmp_path, trials, **flags))
    test = trials.query("stage == 'test' and group == 'high'")
    mean = f"{(test['said'] == test['label']).mean():.2f}"
    (text,) = (
        row["text"] for row in stated if row["effect"] == "group" and "transfer" in row["measure"]
    )
    assert f"“high” ({mean})" in text
    assert any(row[0] == "high" and row[-1].startswith(mean) for row in short.tables["means"])


def test_a_study_with_very_many_effects_still_has_a_short_report(tmp_path):
    rng = np.random.default_rng(0)
    who, place = np.indices((192, 32)).reshape(2, -1)
    factors = {name: who >> bit & 1 for bit, name in enumerate("abcde")}
    cell_means = rng.uniform(0.1, 0.95, (32, 4))[who % 32, place // 8]
    said = np.where(rng.random(len(who)) < cell_means, place % 2, 1 - place % 2)
    trials = pd.DataFrame(
        {"id": who, "cue": place % 2, "label": place % 2, "said": said, **factors}
    )
    trials = trials.assign(rt=0.3 + cell_means + rng.random(len(who)) / 9, source="simulated")
    short, stated = check_report(
        reported(tmp_path, trials, between="a,b,c,d,e", rt="rt", block=8, **FLAGS)
    )
    assert "given only in the appendix" in short.text
    tests = pd.read_csv(tmp_path / "study" / "results" / "tests.csv").query("p_exploratory < .05")
    main_effects = tests[tests["effect"].isin(factors)]
    assert len(main_effects) and set(
        zip(main_effects["analysis"], main_effects["effect"], strict=True)
    ) <= {(row["analysis"], row["effect"]) for row in stated}
