"""Sessions in headless Chromium, with real key presses, against a real server."""

import io
import json
import shutil
from contextlib import suppress

import numpy as np
import psutil
import pytest
from helpers import (
    FULL_SWEEPS,
    but_for_times,
    edit,
    log_of,
    rows_of,
    sit,
    study_from,
    text_of,
    wait_for,
)
from lab import HEIGHT, QUICK, WIDTH, seated
from launcher import PATIENCE
from online import (
    FAST,
    Recording,
    Server,
    answer,
    awaited,
    follow,
    follow_keys,
    give,
    let_time_pass,
    serving,
    tab,
    wait_for_notice,
)
from PIL import Image
from scipy.ndimage import gaussian_filter
from sortal.analysis import fit, report, report_tables
from sortal.experiment.screen import Input
from sortal.study import load
from sortal.study.storage.creation import TEMPLATES, template_design
from whole_study import N_VISITS, whole_study
from wider_studies import WIDER

pytestmark = pytest.mark.browser

SAVED = {"notice": "That is all. Thank you! Your answers have arrived. You may close this page."}


def short(template, folder, n_trials=6):
    """With the start of each phase, and no long waits."""
    changes = FAST | {"hours_between_visits": 0, "analysis": {}}
    for number, phase in enumerate(template_design(template).phases):
        settings = {"max_trials": n_trials}
        settings |= {name: None for name in ("criterion", "catch") if getattr(phase, name)}
        if any("timing" in variant.settings for variant in phase.by_condition):
            settings["by_condition"] = None
        if phase.timing:
            settings["timing"] = {
                "stimulus": 0.05,
                "mask": 0.03,
                "feedback_delay": 0.05 * phase.feedback,
            }
        if "observation" in phase.kinds:
            settings["trial"] = {"kind": "observation", "duration": 0.03}
        changes |= {f"phases.{number}.{name}": value for name, value in settings.items()}
    return study_from(template, folder, changes)


def in_both(browser, folder, n_visits, groups=None):
    """The same person and answers: first through the lab's timeline, and then in the browser."""
    lab, rng = shutil.copytree(folder, folder.with_name("lab")), np.random.default_rng(0)
    query = "".join(f"&{name}={level}" for name, level in (groups or {}).items())
    with serving(folder) as server, tab(browser, f"{server.address}?participant=x7{query}") as page:
        for visit in range(n_visits):
            person = Recording(rng)
            sit(
                lab,
                "1",
                resume=bool(visit),
                groups=tuple((groups or {}).values()),
                front_end=person,
            )
            steps = person.steps
            welcome = next(n for n, (text, *_) in enumerate(steps) if text.startswith("Welcome."))
            if visit:
                page.reload()
            follow(page, [steps[welcome], *steps[:welcome], *steps[welcome + 1 :]])
            wait_for_notice(page, "have arrived")
    assert but_for_times(log_of(folder, "web0001")) == but_for_times(log_of(lab, "1")) != []
    records = [
        json.loads(next((study / "data").glob("*.json")).read_bytes()) for study in (folder, lab)
    ]
    for name in ("status", "n_trials", "answers", "quiz_failures", "slot", "plan"):
        assert records[0].get(name) == records[1].get(name)
    assert len(records[0].get("visits", ())) == n_visits - 1


# The others are in test_wider_templates.py, or run only in the lab.
@pytest.mark.parametrize("template", sorted({*TEMPLATES} - {*WIDER, "scanner"}))
@pytest.mark.usefixtures("blank_figures")
def test_each_template_gives_the_labs_log(browser, tmp_path, sortal, template):
    design = template_design(template)
    groups = {name: design.factors[name][-1] for name in design.given}
    n_visits = 1 + sum(phase.new_visit for phase in design.phases)
    in_both(browser, folder := short(template, tmp_path / "study"), n_visits, groups)
    sortal("fit", folder, "--only-models", "--model", "guess", "--jobs", 1)
    # Another test renders a report of online sessions, so here the tables are usually enough.
    if FULL_SWEEPS:
        assert "took part online" in text_of(report(folder, jobs=1))
    else:
        assert report_tables(fit(load(folder), ["guess"], jobs=1))


@pytest.mark.parametrize("pooled", [False, True])
def test_the_player_stops_at_the_labs_criterion(browser, tmp_path, pooled):
    criterion = {"accuracy": 0.85, "streak": 2, "pooled": pooled}
    changes = {"phases.0.block": 8, "phases.0.criterion": criterion, "phases.0.break_every": 2}
    in_both(browser, folder := edit(short("shj", tmp_path / "study", 160), changes), 1)
    assert 16 <= len(log_of(folder, "web0001")) < 160


@pytest.mark.usefixtures("blank_figures")
def test_every_kind_of_screen_and_a_report(browser, tmp_path):
    changes = {"hours_between_visits": 0, "phases.2.max_trials": 24}
    folder = edit(whole_study(tmp_path / "study"), changes)
    document = (folder / "study.toml").read_text(encoding="utf-8")
    (folder / "study.toml").write_text(
        document.replace("duration = 0.3", "duration = 0.03"), "utf-8"
    )
    in_both(browser, folder, N_VISITS, {"age": "older"})
    for participant in "12":
        sit(folder, participant, groups=("older",))
    text = text_of(report(folder, jobs=1))
    assert (
        "1 participant took part online, in their own browser (Chrome: 1), and 2 in the lab" in text
    )
    people = rows_of(folder / "results" / "participants.csv")
    assert {row["participant"]: row["tested"] for row in people}["web0001"] == "online"


@pytest.mark.window
@pytest.mark.parametrize("template", ["chips", "partitioning", "bounds", "weather"])
def test_the_browser_shows_what_the_window_shows(browser, display, tmp_path, template):
    steady = {"phases.0.timing": None} if template_design(template).phases[0].timing else {}
    folder = edit(short(template, tmp_path / "study", 2), QUICK | steady)
    lab = shutil.copytree(folder, tmp_path / "lab")
    with seated(display, lab, "1") as seat:
        seat.begin()
        theirs = seat.answer("f")
    size = {"width": WIDTH, "height": HEIGHT}
    with (
        serving(folder) as server,
        tab(browser, f"{server.address}?participant=x", viewport=size) as page,
    ):
        follow_keys(page, "space", "f", "j", "space")
        awaited(page)
        trials = np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("RGB")), theirs
    Image.fromarray(np.hstack(trials)).save(tmp_path / "both.png", compress_level=1)
    first, second = (gaussian_filter(pixels.mean(axis=2), 4).ravel() for pixels in trials)
    assert np.corrcoef(first, second)[0, 1] > 0.97
    assert np.abs(trials[0].astype(int) - trials[1])[150:650].mean() < 1


def test_deadlines_masks_and_keys_that_do_not_count(browser, tmp_path):
    changes = {"timing.deadline": 1.5, "timing.stimulus": 0.1, "timing.mask": 0.1}
    folder = edit(short("shj", tmp_path / "study", 3), changes)
    with serving(folder) as server, tab(browser, f"{server.address}?participant=x") as page:
        follow_keys(page, "space", "f", "j", "space")
        awaited(page)
        let_time_pass(page, 1.4)
        page.keyboard.down("f")  # and it stays down through the second trial
        awaited(page)
        page.keyboard.down("f")
        page.keyboard.press("k")
        let_time_pass(page, 1.55)
        cyrillic = {"type": "keyDown", "code": "KeyJ", "key": "о"}
        page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", cyrillic)
        wait_for(lambda: len(log_of(folder, "web0001")) == 3)
    log = log_of(folder, "web0001")
    assert [row["key"] for row in log] == ["f", "", "j"]
    assert float(log[0]["rt"]) == pytest.approx(1.4, abs=1 / 60)


def test_who_is_turned_away_spends_no_place(browser, tmp_path):
    folder = whole_study(tmp_path / "study")
    with serving(folder) as server:
        link = f"{server.address}?age=older&participant="
        with tab(browser, link + "x", has_touch=True, is_mobile=True) as page:
            assert "needs a computer with a keyboard" in awaited(page)["notice"]
        with tab(browser, link + "{{%PROLIFIC_PID%}}") as page:
            assert "link is incomplete" in awaited(page)["notice"]
        with tab(browser, link + "x") as page:
            awaited(page)
            (second := page.context.new_page()).goto(link + "x")
            assert "open in another tab" in awaited(second)["notice"]
            follow_keys(page, "space", "space", "left", "space", "space", "=2")
            wait_for_notice(page, "Nothing has been recorded")
            assert awaited(page) == {"notice": "Thank you. Nothing has been recorded."}
    assert not (folder / "data").exists() and not (folder / "online" / "recruits.csv").exists()


def test_each_trial_is_logged_once_through_every_mishap(browser, tmp_path):
    """On the browser's own clock: no screen here has a deadline."""
    folder, rng = short("shj", tmp_path / "study", 40), np.random.default_rng(1)
    server, pressed = Server(folder), []
    edit(folder, {"online.completion_url": f"{server.address}back?id={{id}}"})
    server.kill()
    server, link = Server(folder, port=server.port), f"{server.address}?participant=x"

    def opened():
        context = browser.browser_type.launch_persistent_context(
            tmp_path / "profile",
            executable_path=shutil.which("chromium"),
            viewport={"width": 480, "height": 300},
            args=["--disable-background-networking"],
            timeout=1000 * PATIENCE,
        )
        context.set_default_timeout(1000 * PATIENCE)
        context.pages[0].goto(link)
        return context.pages[0]

    def do(n_trials):
        """Ends with the next trial on the screen, or a notice."""
        goal = len(pressed) + n_trials
        while len(pressed) < goal:
            keys = awaited(page)["keys"]
            pressed.extend([str(rng.choice(keys))] if keys == ["f", "j"] else [])
            give(page, Input(pressed[-1] if keys == ["f", "j"] else keys[0]))
        if len(pressed) < 40:
            awaited(page)

    def kill_the_browser():
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if str(tmp_path / "profile") in " ".join(process.cmdline()):
                    process.kill()

    try:
        page = opened()
        for mishap in rng.permutation(["reload", "outage", "server", "browser", "lost replies"]):
            do(rng.integers(1, 4))
            if mishap == "lost replies":
                page.route("**/api/entries*", lambda route: route.fetch() and route.abort())
            if mishap == "server":
                server.kill()
            page.context.set_offline(mishap in ("outage", "browser"))
            do(rng.integers(2, 5))
            if mishap == "browser":
                kill_the_browser()
                page = opened()
            server = Server(folder, port=server.port) if mishap == "server" else server
            page.unroute_all(behavior="ignoreErrors")
            page.context.set_offline(False)
            if mishap == "reload":
                page.on("dialog", lambda dialog: dialog.accept())
                page.reload()
        do(1)
        page.context.set_offline(True)
        do(40 - len(pressed))
        wait_for_notice(page, "being sent")
        page.wait_for_timeout(500)
        assert page.url == link and len(log_of(folder, "web0001")) < 40
        page.context.set_offline(False)
        page.wait_for_url(f"{server.address}back?id=x")
        page.context.close()
    finally:
        server.kill()
        kill_the_browser()
    log = log_of(folder, "web0001")
    assert [row["key"] for row in log] == pressed
    assert sum(row["interrupted"] == "1" for row in log) == 2
    assert all(float(row["rt"]) > 0 for row in log)


def test_another_browser_needs_a_new_link_and_goes_on(browser, tmp_path, sortal):
    folder, rng = short("five-four", tmp_path / "study"), np.random.default_rng(0)
    with (
        serving(folder, "--pilot") as server,
        tab(browser, f"{server.address}?participant=x") as page,
    ):
        follow_keys(page, "space", "f", "j", "space", "f", "f")
        page.evaluate("dispatchEvent(new Event('blur'))")
        follow_keys(page, "f")
        wait_for(lambda: len(log_of(folder / "pilot", "web0001")) == 3)
        with tab(browser, f"{server.address}?participant=x") as other:
            assert "used in another browser" in awaited(other)["notice"]
            link = sortal("serve", folder, "--pilot", "--link", "x").out.split()[-1]
            with other.expect_event("load"):
                other.goto(server.address + link)
            awaited(other)
            page.evaluate("dispatchEvent(new Event('blur'))")
            while answer(other, rng):
                pass
            assert awaited(other) == SAVED
        page.evaluate("dispatchEvent(new Event('blur'))")
        wait_for_notice(page, "went on in another browser")
    record = json.loads((folder / "pilot" / "data" / "subject-web0001_data.json").read_bytes())
    assert (record["status"], record["source"]) == ("complete", "pilot")
    assert "focus lost" in [note["event"] for note in record["display"]["events"]]
