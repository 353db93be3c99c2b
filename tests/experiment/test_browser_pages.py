"""Pages and endings in Chromium: by mouse and keyboard, and checked by axe-core."""

import io

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import edit, log_of, rows_of, study_from, wait_for
from lab import short_part_is_on_the_left
from online import FAST, Server, awaited, follow_keys, serving, tab, wait_for_notice
from PIL import Image
from sortal.study.storage.folder import Study
from whole_study import two_visits

pytestmark = pytest.mark.browser

LAPTOP = {"width": 1280, "height": 650}
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
SHEET = f"""# Information sheet

We study **how people learn** categories. See [the lab's page](https://example.org/lab).

![A green bar](example.png)

## Your rights

- You may stop at any time.
- Your answers are stored without your name. <b onmouseover="a()">This is no tag.</b>

{"Taking part takes about twenty minutes, and has no known risks. " * 36}
"""
QUESTIONS = [
    {"name": "income", "kind": "number", "text": "Your income?", "range": [0, 1e6]},
    {"name": "pets", "kind": "choice", "text": "Pets?", "options": ["0", "1", "2", "3 or more"]},
    {"name": "town", "kind": "choice", "text": "Town?", "options": [f"T{n}" for n in range(40)]},
    {"name": "mood", "kind": "scale", "text": "Mood?", "low": "bad", "high": "good"},
    {"name": "why", "kind": "text", "text": "Why did you come?", "optional": True},
    {"name": "more", "kind": "text", "text": "Anything else?", "optional": True},
]
PROLIFIC = {"recruiter": "prolific", "completion_code": ["ONE", "TWO"]}
OPENING = ("space", "space", "=1", "=5", "=so", "f", "j", "space")  # up to the quiz


def record_of(folder):
    return Study(folder).find("web0001")[1]


def kept_by(page):
    """How many entries and tickets the browser has stored."""
    return page.evaluate("""async () => {
        const result = (asked) => new Promise((done) => asked.onsuccess = () => done(asked.result));
        const database = await result(indexedDB.open("sortal"));
        const count = (name) => result(database.transaction(name).objectStore(name).count());
        return [await count("entries"), await count("tickets")];
    }""")


def link_on(page):
    return page.locator("a.forward").get_attribute("href")


def test_every_kind_of_page_works_by_mouse_and_is_accessible(browser, tmp_path):
    changes = {
        "consent.text": SHEET,
        "questions": [question | {"at": "start"} for question in QUESTIONS],
        "online": PROLIFIC,
        "phases.0.block": 2,
        "phases.0.break_every": 1,
        "timing.thanks": 60,
    }
    folder = edit(two_visits(tmp_path / "study"), changes)
    Image.new("RGB", (300, 100), "#00aa55").save(folder / "example.png")

    def look(name):
        awaited(page)
        page.screenshot(path=tmp_path / f"{name}.png")
        assert Axe().run(page, options={"runOnly": WCAG_AA}).response["violations"] == []

    def click(name="Next", role="button"):
        awaited(page)
        page.get_by_role(role, name=name, exact=True).click()

    def objection():
        click()
        return page.get_by_role("alert").inner_text()

    with (
        serving(folder) as server,
        tab(browser, f"{server.address}?PROLIFIC_PID=x", viewport=LAPTOP) as page,
    ):
        look("welcome")
        assert page.title() == "Research study"
        page.get_by_role("button").dblclick()
        look("sheet")
        assert page.get_by_role("img", name="A green bar").evaluate("(i) => i.naturalWidth") == 300
        assert '<b onmouseover="a()">' in awaited(page)["text"]
        page.keyboard.press("Space")
        page.wait_for_function("() => scrollY > 0")  # and the page is not turned unread
        click()
        assert objection() == "Please give an answer."
        click("Back")
        click()
        awaited(page)
        colemak = {"type": "keyDown", "code": "KeyJ", "key": "n"}
        page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", colemak)
        assert page.get_by_role("radio", name="I do not agree").is_checked()
        click("I agree to take part", "radio")
        look("consent")
        click()

        awaited(page)
        page.keyboard.type("45.000")
        assert "thousands" in objection() and page.get_by_role("textbox").input_value() == "45.000"
        look("number")
        page.get_by_role("textbox").fill("4500")
        page.get_by_role("textbox").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
        page.keyboard.type("0\n")
        click("1", "radio")
        click()
        click("Back")
        assert awaited(page) and page.get_by_role("radio", name="1").is_checked()
        click("2", "radio")
        look("choice")
        click()
        click("T39", "radio")
        look("many")
        click()
        awaited(page)
        for key in ("Tab", "ArrowRight", "ArrowRight"):
            page.keyboard.press(key)
        look("scale")
        page.keyboard.press("Enter")
        page.reload()
        follow_keys(page, "space")
        assert awaited(page)["text"] == "Why did you come?"
        page.keyboard.press("Enter")  # in an empty box, this does not start a line
        assert page.get_by_role("textbox").input_value() == ""
        page.keyboard.insert_text("x" * 5001)
        assert "5000 characters" in objection()
        page.get_by_role("textbox").clear()
        page.keyboard.type("Curious.\nAnd paid.")
        look("text")
        click()
        assert "no answer" in objection()
        click()

        look("key")
        follow_keys(page, "f", "j")
        look("instructions")
        click()
        look("quiz")
        click("Back")
        assert awaited(page)["text"] == "Sort them."
        follow_keys(page, "space", "=1")
        awaited(page)
        page.evaluate("document.exitFullscreen()")
        follow_keys(page, "f")
        assert "whole screen" in awaited(page)["text"]
        look("full screen")
        follow_keys(page, "space", "f")
        look("break")
        assert 0.5 < float(page.get_by_role("progressbar").get_attribute("value")) < 1
        follow_keys(page, "space", "f", "f")
        look("visit over")
        assert "same browser" in awaited(page)["notice"] and "is ONE" in awaited(page)["notice"]
        assert link_on(page).endswith("complete?cc=ONE")
        page.reload()
        look("early")
        assert "not due" in awaited(page)["notice"]
        assert page.get_by_role("link").get_attribute("href").endswith("cc=ONE")

        server.let_time_pass(12 * 3600)
        page.evaluate("indexedDB.deleteDatabase('sortal')")  # as Safari does after a week
        page.reload()
        follow_keys(page, "space", "d", "k", *"dddd")
        look("debrief")
        click()
        look("end")
        assert link_on(page).endswith("cc=TWO") and kept_by(page) == [0, 1]
    record = record_of(folder)
    assert record.answers == {
        **{"income": "45000", "pets": "2", "town": "T39", "mood": "3"},
        **{"why": "Curious.\nAnd paid.", "more": ""},
    }
    assert (record.status, record.quiz_failures) == ("complete", 0)
    assert SHEET in record.consent.wording and record.consent.time


def test_each_other_ending_leads_back_with_its_own_code(browser, tmp_path, sortal):
    endings = {name: name.upper() for name in ("failed_quiz", "full", "unsuitable", "withdrawn")}
    online = PROLIFIC | {"endings": endings, "quiz_attempts": 2, "max_participants": 2}
    folder = two_visits(tmp_path / "study")
    with serving(edit(folder, {"online": online})) as server:
        link = f"{server.address}?PROLIFIC_PID="
        with tab(browser, link + "a", has_touch=True, is_mobile=True) as page:
            assert "keyboard" in awaited(page)["notice"] and link_on(page).endswith("=UNSUITABLE")
        with tab(browser, link + "a") as page:
            follow_keys(page, "space", "space", "=2")
            assert "return your submission" in awaited(page)["notice"]
            page.reload()
            follow_keys(page, *OPENING, "=2", "space", "space", "=2")
            for _ in range(2):
                assert "ends here" in awaited(page)["notice"]
                assert link_on(page).endswith("=FAILED_QUIZ")
                page.reload()
            page.goto(link + "b")
            follow_keys(page, *OPENING, "=1", "f")
            wait_for(lambda: log_of(folder, "web0002"))
            assert Study(folder).find("web0002")[1].slot == record_of(folder).slot
            assert kept_by(page)[0] > 0
            sortal("withdraw", folder, "b", "--yes")
            follow_keys(page, "f")
            wait_for_notice(page, "withdrawn")
            assert link_on(page).endswith("=WITHDRAWN") and kept_by(page) == [0, 1]
            assert len(page.context.cookies()) == 1  # which, like the ticket, is a's
            page.goto(link + "c")
            assert "no places" in awaited(page)["notice"] and link_on(page).endswith("=FULL")
    events = [row["event"] for row in rows_of(folder / "online" / "recruits.csv")]
    assert events == ["began", "failed the quiz", "began"]
    assert "failed too often" in sortal("status", folder).out


def test_consent_outlasts_an_outage_but_not_an_edit_of_the_form(browser, tmp_path):
    folder = two_visits(tmp_path / "study")
    server = Server(folder)
    try:
        with tab(browser, f"{server.address}?participant=x@y") as page:
            follow_keys(page, "space", "space")
            server.kill()
            page.evaluate("{ const real = setTimeout; setTimeout = (f, ms) => real(f, ms / 40); }")
            follow_keys(page, "=1")
            wait_for_notice(page, "check your internet connection")
            back = f"{server.address}back?id="
            edit(folder, {"consent.text": "New risks.", "online.declined_url": back + "{id}"})
            server = Server(folder, port=server.port)
            wait_for_notice(page, "has just been updated")
            page.reload()
            follow_keys(page, "space", "space", "=2")
            page.wait_for_url(back + "x%40y")
    finally:
        server.kill()
    assert not (folder / "data").exists()


def test_an_outage_starts_no_visit_early_and_a_link_drops_nothing(browser, tmp_path, sortal):
    folder = edit(two_visits(tmp_path / "study"), {"timing.thanks": 60})
    with serving(folder) as server, tab(browser, f"{server.address}?participant=x") as page:
        page.on("dialog", lambda dialog: dialog.accept())
        follow_keys(page, *OPENING, "=1", "f")
        wait_for(lambda: log_of(folder, "web0001"))
        page.route("**/api/entries*", lambda route: route.abort())
        follow_keys(page, "j", "j", "j")
        wait_for_notice(page, "being sent")
        link = sortal("serve", folder, "--link", "x").out.split()[-1]
        (second := page.context.new_page()).goto(server.address + link)
        assert "another tab" in awaited(page)["notice"]
        assert "not due" in awaited(second)["notice"]
        assert second.get_by_role("link").get_attribute("href") == "https://example.org/one?id=x"
    assert [row["key"] for row in log_of(folder, "web0001")] == [*"fjjj"]
    assert rows_of(folder / "online" / "recruits.csv")[-1]["event"] == "finished visit 1"


@pytest.mark.parametrize("labels", [["A", "BBBBBBBBBBBB"], ["א", "בבבבבבבבבבבב"]])
def test_from_right_to_left_the_left_key_is_named_on_the_left(browser, tmp_path, labels):
    changes = {"display.direction": "RTL", "counterbalance": [], "shown_labels": labels}
    folder = study_from("shj", tmp_path / "study", FAST | changes)
    with (
        serving(folder) as server,
        tab(browser, f"{server.address}?participant=x", viewport=LAPTOP) as page,
    ):
        follow_keys(page, "space", "f", "j")
        awaited(page)
        assert page.get_by_role("button").bounding_box()["x"] < LAPTOP["width"] / 2
        follow_keys(page, "space")
        awaited(page)
        pixels = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L"))
    assert record_of(folder).assignment.keys["A"] == "f"
    assert short_part_is_on_the_left(pixels[550:])
