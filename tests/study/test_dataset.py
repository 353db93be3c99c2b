"""A dataset in memory gives what the same study gives from its folder."""

import pandas as pd
import pytest
from helpers import FIXTURES, study_from
from sortal.analysis import fit, predict, report_figures, report_tables, simulate, simulate_dataset
from sortal.study import SortalError, combine, from_frame, import_files, load

pytestmark = pytest.mark.usefixtures("arrow_text")

ROLES = {"participant": "who", "label": "truth", "response": "said", "nominal": "shape"}


def short_study(folder):
    return study_from("shj", folder, {"phases.0.max_trials": 48})


@pytest.fixture(scope="module")
def six(tmp_path_factory):
    return simulate_dataset(short_study(tmp_path_factory.mktemp("six")), 12, jobs=1)


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "who": who,
            "problem": problem,
            "shape": ["star", "ring"][trial % 2],
            "size": trial / 8,
            "truth": trial % 2,
            "said": None
            if trial == 3
            else trial % 3 % 2,  # the gap makes the column's numbers floats
        }
        for who in ("007", "7a", "10")
        for problem in ("first", "second")
        for trial in range(12)
    )


@pytest.mark.parametrize("study", sorted(FIXTURES.glob("format*")), ids=lambda path: path.name)
def test_the_trials_are_the_logs(study):
    dataset = load(study)
    trials = dataset.trials
    text = dict.fromkeys(trials.select_dtypes(exclude="number"), str)
    logs = [pd.read_csv(session.path, dtype=text) for session in dataset.sessions]
    both = (table.astype(object).where(table.notna(), None) for table in (trials, pd.concat(logs)))
    ours, theirs = (table.to_dict("list") for table in both)
    assert list(ours.items()) == list(theirs.items())
    analysed = [
        log[~log["role"].isin(["practice", "catch"])] if "role" in log else log for log in logs
    ]
    assert dataset.people["n_trials"].tolist() == [len(log) for log in analysed]


def test_simulating_and_fitting_need_no_folder(six, tmp_path):
    folder = short_study(tmp_path)
    simulate(folder, 12, jobs=1)
    pd.testing.assert_frame_equal(six.trials, load(folder).trials)
    saved, held = (fit(source, ["rule", "guess"], jobs=1) for source in (folder, six))
    for name in ("participants", "fits", "parameters", "comparison"):
        pd.testing.assert_frame_equal(getattr(held, name), getattr(saved, name))
    pd.testing.assert_frame_equal(held.predictions[saved.predictions.columns], saved.predictions)
    rule = held.predictions.query("model == 'rule'").reset_index(drop=True)
    pd.testing.assert_frame_equal(rule[six.trials.columns], six.trials)


def test_a_data_frame_is_imported_as_its_file_would_be(frame, tmp_path):
    flags = ROLES | {"continuous": "size", "problem": "problem", "block": 4, "accuracy": 0.5}
    frame.to_csv(tmp_path / "trials.csv", index=False)
    import_files(tmp_path / "study", [tmp_path / "trials.csv"], **flags)
    held, stored = from_frame(frame, **flags), load(tmp_path / "study")
    pd.testing.assert_frame_equal(held.trials, stored.trials)
    assert held.people["participant"].tolist() == ["007", "7a", "10"]
    assert held.people["n_misses"].tolist() == [2, 2, 2]
    pd.testing.assert_frame_equal(*(predict(dataset, "gcm", jobs=1) for dataset in (held, stored)))
    frame.loc[5, "size"] = None
    with pytest.raises(SortalError, match="The data frame, row 5, column 'size'"):
        from_frame(frame, **flags)


def test_simulated_trials_stay_marked_through_a_data_frame(six):
    roles = {name: name for name in ("participant", "label", "response")}
    assert set(
        from_frame(six.trials, nominal=list(six.design.dimensions), **roles).people["source"]
    ) == {"simulated"}


def test_filters_keep_people_or_the_start_of_their_logs(six, frame):
    trials, people = six.trials, six.people
    early = six.filter(people=people["accuracy"] > 0.75, trials="trial <= 20 and type != 'I'")
    kept = people.query("accuracy > 0.75 and type != 'I'")["participant"]
    expected = trials[trials["participant"].isin(kept) & (trials["trial"] <= 20)]
    assert 0 < len(kept) < 10
    pd.testing.assert_frame_equal(early.trials, expected.reset_index(drop=True))
    flow = report_tables(fit(early, ["guess"], jobs=1))["participant_flow"]
    assert flow["total"].tolist() == [12, 12 - len(kept), len(kept)]

    second = from_frame(frame, problem="problem", **ROLES).filter(trials="problem == 'second'")
    assert predict(second, "guess", jobs=1)["trial"].tolist() == [*range(13, 25)] * 3


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"trials": "trial > 8"}, "not an earlier one"),
        ({"trials": "trail < 8"}, "Their columns are: participant, trial"),
        ({"people": "accuracy"}, "True or False for each of the 12 rows"),
        ({"people": [True, False]}, "True or False for each of the 12 rows"),
        ({"people": "type == 'VII'"}, "keeps no trial"),
    ],
)
def test_a_filter_that_would_mislead_is_refused(six, selection, message):
    with pytest.raises(SortalError, match=message):
        six.filter(**selection)


def test_two_studies_combine_under_a_new_factor(six, frame, tmp_path):
    other = simulate_dataset(short_study(tmp_path), 12, seed=5, jobs=1)
    both = combine({"lab": six, "web": other}, factor="site")
    assert both.people["site"].tolist() == ["lab"] * 12 + ["web"] * 12
    web = both.trials.query("site == 'web'").reset_index(drop=True)
    assert web["participant"].tolist() == ("web-" + other.trials["participant"]).tolist()
    results, alone = fit(both, ["rule"], jobs=1), fit(other, ["rule"], jobs=1)
    assert results.fits["log_likelihood"][12:].tolist() == alone.fits["log_likelihood"].tolist()
    assert report_tables(results)["accuracy_anova"]["effect"].tolist() == [
        "type",
        "site",
        "type:site",
    ]

    for datasets, factor, message in (
        ({"a": six, "b": simulate_dataset("custom", 1, jobs=1)}, "site", "same design"),
        ({"a": six, "b": from_frame(frame, **ROLES)}, "site", "one is simulated"),
        ({"a": six, "b": other}, "type", "already"),
        ({"a": six, "b": other}, "trial", "another column"),
    ):
        with pytest.raises(SortalError, match=message):
            combine(datasets, factor)


@pytest.mark.slow
def test_a_notebook_reaches_every_figure_and_table_of_the_results(
    six, tmp_path, sortal, blank_figures
):
    folder = short_study(tmp_path)
    simulate(folder, 12, jobs=1)
    sortal("report", folder, "--jobs", 1)
    results = fit(six, jobs=1)
    figures, tables = report_figures(results), report_tables(results)
    assert set(figures) == {path.stem for path in (folder / "results" / "figures").iterdir()}
    saved = {path.stem for path in (folder / "results" / "tables").iterdir()}
    assert {*tables, "inputs", "items"} == {*saved, "tests"}
    assert {figure.get_suptitle() for figure in figures.values()} == {"SIMULATED DATA"}
