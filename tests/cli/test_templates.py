"""Each template goes from `sortal new` to a report."""

import pytest
from helpers import edit, report_text, rows_of, sit, stop_at, study_from, text_of
from releases import assert_results_are_kept
from reports import check_report
from sortal.study.storage.creation import TEMPLATES
from surface import REPORTED_TEMPLATES

STATED = {
    "five-four": "How typical is it of [category]?",
    "bounds": "In day1 (delay: delayed) and day2 (delay: delayed), a trial had",
    "dots": "ANOVA of accuracy at transfer",
    "base-rate": "The cues' places were shuffled on every trial",
    "weather": "Feedback was probabilistic",
    "study-order": "Overall accuracy is not compared",
    "ageing": "Each participant had 3 problems",
}


def test_new_with_no_name_lists_them(sortal):
    lines = sortal("new").out.splitlines()[1:]
    assert [line.split()[0] for line in lines] == list(TEMPLATES)
    assert "sortal new dots mystudy" in sortal("new", "dots", status=2).err


@pytest.mark.slow
@pytest.mark.usefixtures("laid_out_figures")
@pytest.mark.parametrize("template", REPORTED_TEMPLATES)
def test_from_new_to_a_report(template, tmp_path, sortal):
    sortal("new", template, tmp_path)
    assert sortal("preview", tmp_path).err == ""
    if template == "bounds":  # the time to fit the GCM grows with the square of the trials
        for day in (0, 1):
            edit(tmp_path, {f"phases.{day}.block": 20, f"phases.{day}.max_trials": 80})
    sortal("simulate", tmp_path, "--n", 8, "--jobs", 1)
    assert "failed" not in sortal("report", tmp_path, "--jobs", 1).err
    check_report(tmp_path / "results")
    page = report_text(tmp_path / "results" / "report.html")
    assert STATED[template] in page.replace("&#39;", "'")
    people = rows_of(tmp_path / "results" / "participants.csv")
    assert len({row["participant"] for row in people}) == 8
    chance = 1 / {"dots": 3, "study-order": 3, "base-rate": 4}.get(template, 2)
    assert sum(float(row["accuracy"]) for row in people) / len(people) > chance + 0.1
    assert_results_are_kept(template, tmp_path)


ANSWERED = {
    "recognition": "The share of “old” responses in test was",
    "similarity": "the effect of pair on the mean rating in before and after",
    "tones": "for “information-integration”",
    "dual-task": "Mean accuracy on the second task was",
    "scanner": "the stimulus for 2 s, with 2 s to press a key",
}


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("template", ANSWERED)
def test_a_wider_template_answers_its_question(template, tmp_path, sortal):
    sortal("new", template, tmp_path)
    sortal("simulate", tmp_path, "--n", 8, "--model", "prototype", "--jobs", 1)
    sortal("fit", tmp_path, "--only-models", "--model", "guess", "--jobs", 1)
    assert "failed" not in sortal("report", tmp_path, "--jobs", 1).err
    check_report(tmp_path / "results")
    assert ANSWERED[template] in text_of(tmp_path / "results" / "report.html")


def test_practice_alone_is_not_reported(tmp_path, sortal):
    sit(folder := study_from("ageing", tmp_path), "1", groups=("older",), at_trial=stop_at(2))
    assert "only practice trials" in sortal("report", folder, status=2).err
