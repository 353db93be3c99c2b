"""How typed answers and researchers' texts are read, in the lab and in a browser alike."""

import json
import subprocess

import pytest
from helpers import ROOT, Scripted, edit, sit, study_from
from online import deno
from sortal.experiment.answers import read_answer
from sortal.experiment.frontends.psychopy.page_turner import PageTurner
from sortal.experiment.frontends.psychopy.sheets import Sheets
from sortal.experiment.screen import MOST_TYPED, Input, Page
from sortal.experiment.wording import after_a_miss
from sortal.stimuli.fonts import font_of
from sortal.study.design.markdown import html_of
from sortal.study.design.pages import Question
from sortal.study.storage.creation import template_design

NUMBER = Question(name="n", kind="number", text="?", range=(-10, 1e6))
NUMBERS = {
    **{"45": 45, " 4,5 ": 4.5, "45.0000": 45, "0.125": 0.125, "1234.567": 1234.567, "−3": -3},
    **{"٢١٫٥": 21.5, "۴۲": 42, "४२": 42, "４２": 42, "𝟜𝟚": 42, ".5": 0.5, "5.": 5},
    **dict.fromkeys(("45.000", "45,000", "1.000.000", "1 000", "1,000.5"), "unclear_number"),
    **dict.fromkeys(("1e3", "old", "nan", "9" * 400, "0x10", "1_0"), "unclear_number"),
    **{"1000001": "out_of_range", "-11": "out_of_range", "": "unanswered", "  ": "unanswered"},
}


def test_a_number_is_read_as_it_was_meant_or_not_at_all(tmp_path):
    script, module = tmp_path / "read.js", ROOT / "experiment/frontends/web/player/answers.js"
    script.write_text(
        f"import {{ readAnswer }} from '{module.as_uri()}';"
        "const question = { kind: 'number', limits: [-10, 1e6] };"
        "const read = (typed) => Object.values(readAnswer(question, typed));"
        "console.log(JSON.stringify(JSON.parse(Deno.args[0]).map(read)));",
        encoding="utf-8",
    )
    in_a_browser = json.loads(subprocess.check_output(deno(script, json.dumps([*NUMBERS]))))
    for readings in (in_a_browser, [read_answer(NUMBER, typed) for typed in NUMBERS]):
        found = [objection or float(answer) for answer, objection in readings]
        assert dict(zip(NUMBERS, found, strict=True)) == NUMBERS


def turner_of(page, folder):
    design = template_design("shj")
    sheets = Sheets(page, design, font_of(design, folder).path, folder, (1120, 752), 800)
    return PageTurner(page, sheets, design.texts), sheets


def choice(*options, **settings):
    return Page(
        "?", question=Question(name="q", kind="choice", text="?", options=options, **settings)
    )


ENTER = "return"


@pytest.mark.parametrize(
    ("page", "actions", "given"),
    [
        (choice("0", "1", "2", "3 or more"), ["2", ENTER], "3"),
        (choice("0", "1", "2", "3 or more"), ["2", "7", ENTER], None),
        (choice("10", "1", "2"), ["1", ENTER], "2"),
        (choice("10", "1", "2"), ["1", "0", ENTER], "1"),
        (choice("a", "b", "c"), ["down", "down", "down", "down", "up", ENTER], "2"),
        (choice("a", "b"), [ENTER, ENTER, " ", ENTER], None),
        (choice("a", "b", optional=True), [ENTER], None),
        (choice("a", "b", optional=True), [0, "backspace", ENTER, ENTER], ""),
        (choice("Yes", "No")._replace(shortcuts=("j", "n")), ["j"], None),
        (choice("Yes", "No")._replace(shortcuts=("j", "n")), ["y", ENTER], None),
        (choice("Yes", "No")._replace(shortcuts=("j", "n")), ["N", ENTER], "2"),
        (Page("?", question=NUMBER), [*"45.000", ENTER], None),
        (
            Page("?", question=NUMBER),
            [*"45.000", ENTER, *["backspace"] * 4, *"000", ENTER],
            "45000",
        ),
    ],
)
def test_what_keys_and_clicks_answer_in_the_lab(tmp_path, page, actions, given):
    turner, _ = turner_of(page, tmp_path)
    *before, last = map(turner.take, actions)
    assert not any(before) and last == (None if given is None else Input(ENTER, text=given))


def test_the_lab_says_what_is_wrong_with_an_answer(tmp_path):
    turner, _ = turner_of(Page("?", question=NUMBER), tmp_path)
    for action in [*"2000000", ENTER]:
        turner.take(action)
    assert turner.objection == "Please type a number from -10 to 1000000."
    essay = Question(name="q", kind="text", text="?")
    turner, _ = turner_of(Page("?", question=essay, answer="x" * MOST_TYPED), tmp_path)
    turner.take("y")
    assert "5000 characters" in turner.objection and "y" not in turner.answer


def test_an_option_on_another_sheet_is_shown_before_it_is_taken(tmp_path):
    turner, sheets = turner_of(choice(*(f"{n} {'word ' * 10}." for n in range(40))), tmp_path)
    turner.take(0)
    for _ in range(len(sheets)):
        turner.take("right")
    assert turner.sheet == len(sheets) - 1 > 1
    assert (turner.take(ENTER), turner.sheet) == (None, 0)
    assert turner.take(ENTER).text == "1"
    clickable = [key for sheet in range(len(sheets)) for key in sheets.draw(sheet)[1]]
    assert [key for key in clickable if isinstance(key, int)] == list(range(40))


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (
            "# A\n- **b**\n- *c*",
            "<h2>A</h2><ul><li><strong>b</strong></li><li><em>c</em></li></ul>",
        ),
        ("F: A\n     J: B\n---", "<p>F: A<br>J: B<br>---</p>"),
        ("<script>a()</script> &lt;", "<p>&lt;script&gt;a()&lt;/script&gt; &amp;lt;</p>"),
        ("[a](javascript:b())", "<p>[a](javascript:b())</p>"),
        ("[a](&#106;avascript:b())", "<p>[a](&amp;#106;avascript:b())</p>"),
        ("[a](/api/plan) <ms-word:b>", "<p>a ms-word:b</p>"),
        (
            '[a](https://example.org/"onclick=b)',
            '<p><a href="https://example.org/%22onclick=b" target="_blank" '
            'rel="noopener noreferrer">a</a></p>',
        ),
        ('![a "b"](secret.png "c")', '<p><img alt="a &quot;b&quot;"></p>'),
    ],
)
def test_markdown_gives_no_more_than_a_document(text, html):
    assert html_of(text).replace("\n", "") == html


def test_a_label_in_a_page_stays_as_it_is(tmp_path):
    labels = ["*a*", "[b](https://example.org)"]
    folder = study_from("shj", tmp_path / "study", {"shown_labels": labels})
    edit(folder, {"phases.0.max_trials": 8, "phases.0.criterion": None})
    instructions = html_of(sit(folder, "1").pages[3][1])
    assert all(f": {label}" in instructions for label in labels)


@pytest.mark.parametrize(
    ("wrong", "lesson"),
    [
        ("Falsch! Das ist {label}.", "Das ist {label}."),
        ("错误。答案是{label}。", "答案是{label}。"),
        ("It was {label}.", "It was {label}."),
        ("Wrong.", ""),
    ],
)
def test_a_miss_is_taught_the_answer_but_not_called_wrong(wrong, lesson):
    assert after_a_miss(wrong) == lesson


def test_the_feedback_on_a_miss(tmp_path):
    class Absent(Scripted):
        def show(self, screen):
            super().show(screen)
            return Input()

    changes = {"phases.0.max_trials": 8, "phases.0.criterion": None, "timing.deadline": 1}
    person = sit(study_from("shj", tmp_path / "study", changes), "1", front_end=Absent())
    said = {caption.text for screen in person.screens for caption in screen.captions}
    assert {"Too slow. The answer is A.", "Too slow. The answer is B."} <= said
