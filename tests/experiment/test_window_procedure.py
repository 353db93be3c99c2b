"""Every kind of screen in the real window: real keys, and the pixels against the log."""

import itertools

import numpy as np
import pytest
from helpers import edit, log_of, snapshot, study_from
from lab import (
    FRAME,
    HEIGHT,
    QUICK,
    STIMULUS,
    WIDTH,
    differs,
    hex_of,
    seated,
    short_part_is_on_the_left,
)
from PIL import Image
from sortal.study.storage.folder import Study
from whole_study import two_visits, whole_study

pytestmark = pytest.mark.window

GREEN, RED, GREY = "#00734d", "#b3261e", "#808080"


@pytest.fixture
def keep(tmp_path):
    """Saves a screenshot, to be looked at."""
    return lambda name, pixels: Image.fromarray(pixels).save(
        tmp_path / f"{name}.png", compress_level=1
    )


def mask_of(pixels, colour):
    return ~differs(pixels, bytes.fromhex(colour[1:]))


def disc_in(pixels, left=0, right=WIDTH):
    """The colour and the width of the disc between two columns."""
    line = pixels[HEIGHT // 2, left:right]
    colour = hex_of(line[int(np.flatnonzero((line != 128).any(axis=1)).mean())])
    return colour, mask_of(line[None], colour).sum()


def as_logged(row):
    shown = dict(row[f"{name}_shown"].split(": ") for name in ("d1", "d2"))
    return shown["colour"], pytest.approx(float(shown["size"]) * STIMULUS, abs=3)


class Reader:
    """Goes through the screens one at a time, passing over blanks and fixation crosses."""

    def __init__(self, seat):
        self.seat, self.last = seat, None

    def next(self):
        def is_new(pixels):
            return not np.array_equal(pixels, self.last) and (~mask_of(pixels, GREY)).sum() >= 200

        self.last = self.seat.wait(is_new)
        return self.last

    def press(self, *keys):
        for key in keys:
            seen = self.next()
            self.seat.press(key)
        return seen

    def type(self, text, *corrections):
        self.next()
        self.seat.send("type", text)
        for key in corrections:
            self.seat.send("key", key)
        self.seat.step(2)  # one frame brings the text in, and the next draws it
        self.last = self.seat.screen()
        self.seat.press("Return")
        self.seat.step()
        return self.last


def test_a_whole_session_over_three_visits(display, tmp_path, keep):
    shorter = {
        "timing.thanks": 20,
        "phases.1.trial.duration": 0.02,
        "phases.2.criterion": None,
        "phases.2.max_trials": 4,
    }
    folder = edit(whole_study(tmp_path / "study"), QUICK | shorter)
    before = snapshot(folder)
    with seated(display, folder, "1", "--group", "older") as seat:
        reader = Reader(seat)
        reader.press("space", "space")
        keep("declining", reader.type("n"))
        keep("declined", reader.press("space"))
        status, said = seat.finish()
    assert (status, snapshot(folder)) == (0, before) and "Nothing was recorded" in said

    with seated(display, folder, "1", "--group", "older") as seat:
        reader = Reader(seat)
        reader.press("space", "space")
        keep("consent", reader.type("j"))
        reader.press("space")
        reader.type("7")
        keep("number", reader.type("19", "BackSpace"))
        keep("practice", reader.press("d", "k", "d"))
        reader.next()
        reader.press("k")
        reader.next()
        keep("choice", reader.type("r"))
        reader.press("space")
        assert "Visit 1 is over" in seat.finish()[1]

    seen = []  # for each trial, its screens
    for visit in (2, 3):
        with seated(display, folder, "1", "--resume", "--early") as seat:
            reader, record = Reader(seat), Study(folder).find("1")[1]
            pages = ["space"] * (1 + (record.slot.condition["told"] == "yes"))
            reader.press("space", "f", "j")
            if visit == 2:
                keep("page", page := reader.press("space"))
                assert mask_of(page, "#00ff00").sum() == pytest.approx(858 * 286, rel=0.02)
                reader.press(*pages[1:]) if pages[1:] else None
                keep("quiz", reader.type("a"))
                reader.press("space", *pages)
                reader.type("w")
            else:
                reader.press(*pages)
            plan = record.plan
            for row in (row for row, cell in enumerate(plan["visit"]) if cell == str(visit)):
                phase, role = plan["phase"][row], plan["role"][row]
                if phase == "study":
                    seen.append([reader.next()])
                    continue
                seen.append([reader.press("2" if phase == "liking" else "fj"[row % 2])])
                if phase == "test":
                    seen[-1].append(reader.press("KP_5" if row % 2 else "1"))
                elif phase != "liking" and not role:
                    seen[-1].append(reader.next())
            if visit == 3:
                keep("scale", reader.type("10"))
                keep("text", reader.type("By colour, mostly: 90% sure!"))
                reader.press("space")
            reader.press("space")
            assert seat.finish()[0] == 0

    record, log = Study(folder).find("1")[1], log_of(folder, "1")
    assert record.answers == {
        "years": "71",
        "hand": "right",
        "effort": "10",
        "strategy": "By colour, mostly: 90% sure!",
    }
    assert (record.status, record.quiz_failures) == ("complete", 1)
    assert [row["response"] for row in log[:2]] == ["flat", "tall"]
    catches, names = {}, {}
    for row, screens in zip(log[2:], seen, strict=True):
        for number, pixels in enumerate(screens):
            keep(f"{row['role'] or row['phase']}-{number}", pixels)
        if row["role"]:
            catches[screens[0].tobytes()] = row["answer"]
            assert not (screens[0][:380] != 128).any() and row["response"] == row["key"]
            continue
        if row["phase"] == "infer":
            sides = [disc_in(screens[0], left, left + WIDTH // 2) for left in (0, WIDTH // 2)]
            assert sides[row["options"].split(" | ").index(row["answer"])] == as_logged(row)
            assert sides[0] != sides[1]
            assert row["response"] == row["options"].split(" | ")["fj".index(row["key"])]
        for pixels in screens[row["phase"] == "infer" :]:
            assert disc_in(pixels) == as_logged(row)
        if row["phase"] in ("training", "infer"):
            assert hex_of(screens[1][96, 5]) == (GREEN if row["correct"] == "1" else RED)
        if row["phase"] == "study":
            assert (
                names.setdefault(row["taught"], screens[0][75:115].tobytes())
                == screens[0][75:115].tobytes()
            )
        if row["phase"] == "test":
            assert (
                row["rating"] == "15"[(int(row["trial"]) - 1) % 2] and float(row["rating_rt"]) > 0
            )
    assert len(set(names.values())) == 2 and len(catches) == len(set(catches.values()))
    assert [row["rating"] for row in log if row["phase"] == "liking"] == ["2"] * 4


def test_long_pages_and_questions_by_mouse(display, tmp_path, keep):
    pets = {"name": "pets", "kind": "choice", "text": "Pets?", "options": ["0", "1", "2"]}
    why = {"name": "why", "kind": "text", "text": "Why?"}
    changes = {
        "consent.text": "# Your rights\n\n" + "You may stop whenever you like. " * 74,
        "questions": [pets | {"at": "start"}, why | {"at": "start"}],
    }
    folder = edit(two_visits(tmp_path / "study"), changes)
    forward, back, options = (1110, 735), (170, 735), [(400, 160), (400, 208), (400, 256)]
    with seated(display, folder, "1") as seat:

        def click(*places):
            seen = []
            for place in places:
                seat.click(*place)
                seen.append(seat.screen())
            return seen

        keep("sheet", first := seat.wait_for("text"))
        second, again, _, third, asking = click(forward, back, forward, forward, forward)
        assert np.array_equal(again, first)
        assert len({pixels.tobytes() for pixels in (first, second, third, asking)}) == 4
        keep("unanswered", click(forward)[0])
        assert not (folder / "data").exists()
        keep("agreeing", click(options[0])[0])
        click(forward, forward, options[1], forward, back)
        keep("pets", click(options[2])[0])
        click(forward)
        seat.send("type", "One")
        seat.send("key", "shift+Return", "t", "w", "o")
        seat.step(2)
        keep("why", seat.screen())
        click(forward)
    assert Study(folder).find("1")[1].answers == {"pets": "2", "why": "One\ntwo"}


@pytest.mark.parametrize("labels", [["A", "BBBBBBBBBBBB"], ["א", "בבבבבבבבבבבב"]])
def test_from_right_to_left_the_left_key_is_named_on_the_left(display, tmp_path, keep, labels):
    changes = {"display.direction": "RTL", "counterbalance": [], "shown_labels": labels}
    with seated(display, study_from("shj", tmp_path / "study", QUICK | changes), "1") as seat:
        seat.begin()
        keep("reminder", pixels := seat.next_question())
    assert short_part_is_on_the_left(pixels[685:725, :, 0])


def test_the_mask_replaces_the_stimulus_and_feedback_waits(display, tmp_path, keep):
    frames = {"stimulus": 4, "mask": 3, "feedback_delay": 6, "feedback": 2}
    timing = {name: count * FRAME for name, count in frames.items()}
    folder = study_from(
        "bounds",
        tmp_path / "study",
        QUICK | {"phases.0.timing": timing, "phases.0.by_condition": None},
    )

    def showing(pixels):
        square = pixels[HEIGHT // 2 - 230 : HEIGHT // 2 + 230, WIDTH // 2 - 230 : WIDTH // 2 + 230]
        if hex_of(pixels[HEIGHT // 2, 5]) in (GREEN, RED):
            return "feedback"
        if (square[:20] != 128).mean() > 0.9:
            return "mask"
        return "patch" if (square != 128).mean() > 0.2 else "nothing"

    def watch(n_frames):
        """What is shown from this frame on, and for how many frames."""
        seen = []
        for _ in range(n_frames):
            seen.append(showing(seat.screen()))
            latest[seen[-1]] = seat.screen()
            seat.step()
        return [(kind, len(list(run))) for kind, run in itertools.groupby(seen)]

    latest = {}
    with seated(display, folder, "1") as seat:
        seat.begin()
        patch = seat.wait(lambda pixels: showing(pixels) == "patch")
        assert watch(9) == [("patch", 4), ("mask", 3), ("nothing", 2)]
        seat.press("f", after=0.5)
        # The first frame comes one frame after the key, so feedback is six frames after it.
        assert watch(8) == [("nothing", 5), ("feedback", 2), ("nothing", 1)]
        assert showing(seat.screen()) == "patch"
        seat.press("j")  # an early response brings the mask forward
        assert watch(7) == [("mask", 3), ("nothing", 2), ("feedback", 2)]
    for kind, pixels in latest.items():
        keep(kind, pixels)
    assert not (latest["feedback"][:355] != 128).any()
    row = log_of(folder, "1")[0]
    assert float(row["rt"]) == pytest.approx(9 * FRAME + 0.5, abs=1e-3)
    square = patch[160:640, 400:880, 0] - 128.0
    # The spectrum at tenths of a cycle, up to the highest frequency that the design can draw.
    tenths = np.arange(-300, 301)
    waves = np.exp(-2j * np.pi * np.outer(tenths, np.arange(480)) / 4800)
    spectrum = np.abs(waves @ square @ waves[300:].T)
    down, across = np.unravel_index(spectrum.argmax(), spectrum.shape)
    down = tenths[down]
    assert np.hypot(down, across) / 10 == pytest.approx(
        3 + 0.18 * float(row["frequency"]), abs=0.15
    )
    assert np.degrees(np.arctan2(down, across)) == pytest.approx(
        0.9 * float(row["orientation"]), abs=1
    )


def first_trials(display, folder, keys, count, *flags):
    with seated(display, folder, "1", *flags) as seat:
        seat.begin(keys)
        screens = [seat.answer(keys[number % len(keys)]) for number in range(count)]
    return list(zip(screens, log_of(folder, "1"), strict=True))


def test_dots_are_where_the_log_says(display, tmp_path, keep):
    for pixels, row in first_trials(
        display, study_from("dots", tmp_path / "study", QUICK), "fgh", 6
    ):
        keep("dots", pixels)
        ys, xs = np.nonzero(mask_of(pixels, "#000000"))
        dots = (
            np.array([[float(row[f"{axis}{n}"]) for axis in "xy"] for n in range(1, 10)])
            * 0.47
            / 25
            * STIMULUS
        )
        distances = np.hypot(
            xs[:, None] - WIDTH / 2 - dots[:, 0], HEIGHT / 2 - ys[:, None] - dots[:, 1]
        )
        assert distances.min(axis=1).max() < 8 and distances.min(axis=0).max() < 1.5


def test_cards_are_where_the_log_says(display, tmp_path, keep):
    folder = study_from(
        "weather", tmp_path / "study", QUICK | {"phases.0.catch": None, "phases.0.timing": None}
    )
    for pixels, row in first_trials(display, folder, "fj", 8):
        keep("weather", pixels)
        cards = row["places"].split(" | ")
        assert sorted(cards) == sorted(
            row[f"card{n}_shown"].split(": ")[1] for n in range(1, 5) if row[f"card{n}"] == "1"
        )
        for place, card in enumerate(cards):
            middle = WIDTH // 2 + round((place - (len(cards) - 1) / 2) * STIMULUS / 4)
            shown = pixels[HEIGHT // 2 - 90 : HEIGHT // 2 + 90, middle - 56 : middle + 56, 0]
            likeness = {
                f"images/{path.name}": np.corrcoef(
                    shown.ravel(), np.ravel(Image.open(path).convert("L").resize((112, 180)))
                )[0, 1]
                for path in (folder / "images").iterdir()
            }
            assert max(likeness, key=likeness.get) == card and likeness[card] > 0.8


def test_words_are_in_the_order_that_the_log_says(display, tmp_path, keep):
    words = {}
    for pixels, row in first_trials(
        display, study_from("base-rate", tmp_path / "study", QUICK), "dfjk", 16
    ):
        keep("base-rate", pixels)
        for half, word in zip(
            (pixels[300:400], pixels[400:500]), row["places"].split(" | "), strict=True
        ):
            words.setdefault(word, set()).add(
                np.flatnonzero((half > 200).any(axis=(0, 2))).tobytes()
            )
    assert len(words) == len(set().union(*words.values())) == 6
