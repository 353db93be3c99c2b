"""The preview, the pre-registration, the Method, and results that have gone out of date."""

import html
import os
import re
import shutil
from pathlib import Path

import docx
import pytest
from helpers import edit, study_from
from sortal.analysis import power, report, simulate
from sortal.analysis.commands import report as report_module
from sortal.analysis.planning.preregistration import preregistration
from sortal.analysis.reporting.document import Text, blocks_in
from sortal.analysis.reporting.methods import design_and_stimuli
from sortal.analysis.reporting.pictures import examples
from sortal.analysis.reporting.procedure import planned_procedure
from sortal.stimuli.appearance import Appearance
from sortal.study.storage.creation import TEMPLATES
from sortal.study.storage.exclusions import exclude
from sortal.study.storage.folder import Study

pytestmark = pytest.mark.usefixtures("blank_figures")

WHOLE = Path(__file__).parents[1] / "fixtures" / "format2-whole"


def previewed(folder, sortal):
    sortal("preview", folder)
    page = (folder / "results" / "preview.html").read_text(encoding="utf-8")
    return html.unescape(re.sub(r'src="data:[^"]*"', "", page))


def sessions_in(page):
    return page.split("Every text, as it is")[0].split("The session of: ")[1:]


def test_each_group_s_screens_come_in_order(tmp_path, sortal):
    page = previewed(shutil.copytree(WHOLE, tmp_path / "study"), sortal)
    told, untold, *_ = sessions = sessions_in(page)
    assert len(sessions) == 4
    in_order = (
        *("About this study.", "○ I agree to take part", "Welcome.", "How old are you?"),
        *("press D.", "D: flat", "Which hand?", "all for today", "Visit 2 begins", "<img"),
        *("Watch these.", "Look for a rule.", "Only if told is yes", "What do you do?", "This is "),
        *("Correct. The answer is", "Wrong. The answer is", "To show that you are reading"),
        *("How hard was it?", "It was about rules.", "That is all. Thank you!"),
    )
    assert re.search(".*?".join(map(re.escape, in_order)), told, re.DOTALL)
    assert all(text in told for text in ("Which of these is", "How nice?", "How typical of"))
    assert "Look for a rule." not in untold
    assert not re.search(r"\{\w+\}", told)
    assert "This study has no places left" in page


def test_screens_have_the_names_that_people_read(tmp_path, sortal):
    changes = {"phases.0.break_every": 5, "timing.deadline": 3, "timing.stimulus": 1}
    page = previewed(study_from("base-rate", tmp_path, changes), sortal)
    assert "D: Dorvia<br>\nF: Felsis" in page
    assert "common1, which people read as “Dorvia”" in page
    assert "Counterbalancing varies the response keys, the category names" in page
    for text in ("a break after every 40 trials", "from 1 s on", "Only if the time runs out"):
        assert text in page


def test_many_conditions_are_sampled_and_that_is_said(tmp_path, sortal):
    factors = {f"factors.f{number}": ["a", "b"] for number in range(6)}
    pages = [{"text": "Rare page.", "only": {"f0": "b", "f1": "b", "f2": "b"}}]
    changes = factors | {"phases.0.instructions": pages, "phases.0.max_trials": 16}
    page = previewed(study_from("custom", tmp_path, changes), sortal)
    assert "12 of the 128 groups" in page
    assert "Of the 128 conditions, 16 are pictured" in page
    assert any("Rare page." in session for session in sessions_in(page))


@pytest.mark.parametrize("template", TEMPLATES)
def test_the_method_is_short_and_its_plan_is_in_the_future(template, tmp_path):
    study = Study(study_from(template, tmp_path))
    method = [*design_and_stimuli(study.design, study.folder), planned_procedure(study.design)]
    assert len(" ".join(method).split()) < 400
    *plan, references = preregistration(study)
    text = " ".join(block.text for block in blocks_in(plan, Text))
    past = r"\b(was|were|had|began|gave|knew|came|saw|showed|differed|belonged|appeared|ended)\b"
    assert not re.findall(past, text)
    assert not re.findall(r"(?<!be )\b(?:scored|counted|covered|used|varied|asked)\b", text)
    assert all(words in text for words in ("Holm's", "response time", "mixed models"))
    assert len(references.blocks) == len(re.findall(r", (?:19|20)\d\d\)", text))


@pytest.mark.parametrize(
    ("timing", "ending"),
    [
        ({}, "pressed, feedback"),
        ({"deadline": 5}, "pressed or for at most 5 s, feedback"),
        ({"stimulus": 5, "deadline": 5}, "pressed or for at most 5 s, feedback"),
        ({"stimulus": 2, "deadline": 5}, "at most 2 s (with 5 s from its onset to respond),"),
        ({"stimulus": 2}, "at most 2 s (with unlimited time to respond),"),
    ],
)
def test_the_method_gives_each_mix_of_timings(tmp_path, timing, ending):
    assert ending in planned_procedure(
        Study(study_from("shj", tmp_path, {"timing": timing})).design
    )


def test_one_gallery_has_every_category_of_every_look(tmp_path):
    def names(template):
        study = Study(study_from(template, tmp_path / template))
        gallery = next(examples(study.design, Appearance(study.design, study.folder)))
        return {name for _, name in gallery.pictures}

    assert names("ageing") == {f"{ab} (type: {kind})" for ab in "AB" for kind in ("I", "II", "IV")}
    assert names("study-order") == {"Dax", "Fep", "Zorb"}
    assert len(names("chips")) == 8


def test_power_goes_out_of_date_with_the_design(tmp_path, sortal):
    def drafted():
        sortal("preview", folder)
        draft = docx.Document(folder / "results" / "preregistration.docx")
        return " ".join(paragraph.text for paragraph in draft.paragraphs), len(draft.tables)

    folder = study_from("custom", tmp_path)
    cells = {"by_shape": (40, 20), "by_colour": (60, 30)}
    power(folder, cells=cells, sizes=[8], simulations=20, jobs=1)
    edit(folder, {"texts.welcome": "Hello.", "timing.feedback": 2})
    text, n_tables = drafted()
    assert ("out of date" in text, n_tables) == (False, 2)
    edit(folder, {"phases.0.max_trials": 96})
    text, n_tables = drafted()
    assert ("is out of date: the phases changed" in text, n_tables) == (True, 0)
    assert "power analysis is out of date" in sortal("status", folder).out
    (folder / "results" / "power_sources.json").unlink()  # as an earlier version left it
    text, n_tables = drafted()
    assert ("may be out of date" in text, n_tables) == (True, 2)


def test_results_go_out_of_date_with_the_study(tmp_path, sortal, monkeypatch, caplog):
    def status():
        return sortal("status", folder).out

    folder = study_from("custom", tmp_path)
    simulate(folder, 3, model="guess", jobs=1)
    assert "out of date" not in status()
    sortal("fit", folder, "--model", "guess", "--only-models", "--jobs", 1)
    assembled = report_module.assembled

    def overtaken(*arguments):
        exclude(Study(folder), "sim001", "asleep")
        return assembled(*arguments)

    monkeypatch.setattr(report_module, "assembled", overtaken)
    report(folder, jobs=1)
    assert "changed while the report was being made" in caplog.text
    assert "out of date" not in sortal("exclude", folder, "sim001", "--undo").out + status()
    assert "out of date: the exclusions" in sortal("exclude", folder, "sim002", "--reason", "x").out
    simulate(folder, 1, model="guess", jobs=1)
    edit(folder, {"analysis.bin": 4})
    assert "the sessions, exclusions and design changed" in status()
    (folder / "results" / "report_sources.json").unlink()  # as an earlier version left them
    os.utime(folder / "results" / "report.html", (0, 0))
    assert "out of date" in status()
    sortal("withdraw", folder, "sim003", "--yes")
    assert not (folder / "results").exists()
