"""A stand-in for the participant: it looks at the real screen and presses real keys.

The session stands still between two steps (see stepped_window.py), so no test races a screen.
"""

import os
import subprocess
from contextlib import contextmanager

import numpy as np
from launcher import Program
from PIL import ImageGrab

FRAME = 1 / 60
QUICK = {"timing.fixation": 0.02, "timing.feedback": 0.02, "timing.blank": 0, "timing.thanks": 0.02}
"""Each of these screens then lasts for one frame."""
HEIGHT, WIDTH = 800, 1280
STIMULUS = 480  # pixels: the templates' 0.6 of the screen's height
_MOST_FRAMES = 200  # that a test waits for a screen


def differs(pixels, colour):
    """A channel at a time, which is many times faster than any(axis=2)."""
    red, green, blue = (pixels[..., channel] != value for channel, value in enumerate(colour))
    return red | green | blue


def kind_of(pixels):
    """The kind of screen, told from where its ink is."""

    def has_ink(part):
        return differs(part, pixels[5, 5]).any()

    if has_ink(pixels[28:32]):  # the top of a sheet
        return "text"
    if has_ink(pixels[685:725]):
        return "question"
    if has_ink(pixels[75:115]):
        return "feedback"
    if has_ink(pixels[:, :600]):
        return "text"
    return "fixation" if has_ink(pixels[:, 600:]) else "blank"


def xdotool(display, *words):
    command, environment = ["xdotool", *map(str, words)], os.environ | {"DISPLAY": display}
    return subprocess.run(command, env=environment, capture_output=True, text=True).stdout


class Seat:
    """`time` is the session's clock. It is None before the first screen and after the last."""

    def __init__(self, display, program, log):
        self.display, self.program, self.log = display, program, log
        self.time = self._pixels = None

    def wait_for_window(self):
        self.time = self.program.hear()

    def screen(self):
        assert self.time is not None, self.program.output()
        if self._pixels is None:
            self._pixels = np.asarray(ImageGrab.grab(xdisplay=self.display))
        return self._pixels

    def n_logged(self):
        return self.log.read_bytes().count(b"\n") - 1 if self.log.exists() else 0

    def step(self, n_frames=1):
        for _ in range(n_frames):
            self.time, self._pixels = self.program.ask("frame"), None

    def skip(self, seconds):
        """Lets time pass within this frame."""
        self.time = self.program.ask(seconds)

    def send(self, *words):
        """Runs xdotool, and waits until the session's keyboard has the events."""
        xdotool(self.display, *words)
        xdotool(self.display, "key", "--delay", 0, "F12")
        self.program.ask("keys")

    def press(self, key, after=FRAME / 2):
        """Taps a key, so quickly that it is up again by the next frame, which is then shown."""
        self.skip(after)
        self.send("key", "--delay", 0, key)
        self.step()

    def click(self, x, y):
        self.skip(1)  # or it would be taken for a double click
        self.send("mousemove", x, y, "click", 1)
        self.step(2)  # one frame brings it in, and the next draws what it did

    def wait(self, is_wanted):
        """Steps until the pixels are those wanted, and gives them."""
        for _ in range(_MOST_FRAMES):
            if is_wanted(self.screen()):
                return self.screen()
            self.step()
        raise AssertionError("the window never got there")

    def wait_for(self, *kinds):
        return self.wait(lambda pixels: kind_of(pixels) in kinds)

    def leave(self, key):
        """Presses a key on a text screen, and steps until that screen has gone."""
        page = self.wait_for("text")
        self.press(key)
        if self.time is not None:
            self.wait(lambda pixels: not np.array_equal(pixels, page))
        return page

    def begin(self, keys="fj"):
        """Goes through the welcome, the key check and the instructions."""
        return [self.leave(key) for key in ("space", *keys, "space")]

    def next_question(self):
        """Passes any text screen. Gives the pixels of the trial that follows."""
        while kind_of(self.wait_for("question", "text")) == "text":
            self.leave("space")
        return self.screen()

    def answer(self, key, after=FRAME / 2):
        pixels = self.next_question()
        self.press(key, after)
        return pixels

    def finish(self):
        """Steps to the end of the program. Gives its exit status and all that it printed."""
        for _ in range(_MOST_FRAMES):
            if self.time is None:
                return self.program.status, self.program.output()
            self.step()
        raise AssertionError("the program never ended")


@contextmanager
def virtual_screen():
    """Gives the DISPLAY of a new X server."""
    reading, writing = os.pipe()
    command = f"Xvfb -displayfd {writing} -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset"
    with subprocess.Popen(command.split(), pass_fds=[writing], stderr=subprocess.DEVNULL) as server:
        os.close(writing)
        try:
            with os.fdopen(reading) as pipe:
                yield f":{pipe.readline().strip()}"
        finally:
            server.terminate()


@contextmanager
def at_screen(display, *arguments, log=None, setup=""):
    """Starts a command. Call the seat's `wait_for_window` once nothing else holds that up."""
    program = Program("stepped_window", arguments, display, setup)
    try:
        yield Seat(display, program, log)
    finally:
        program.kill()


@contextmanager
def seated(display, folder, participant, *flags, setup=""):
    """`sortal run`, held at its first screen. Leaving the block kills it."""
    root = folder / "pilot" if "--pilot" in flags else folder
    log = root / "data" / f"subject-{participant}_data.csv"
    arguments = ("run", folder, "--participant", participant, *flags)
    with at_screen(display, *arguments, log=log, setup=setup) as seat:
        seat.wait_for_window()
        yield seat


def hex_of(pixel):
    return "#" + bytes(pixel[:3]).hex()


def short_part_is_on_the_left(grey):
    """Of a line of white text on grey, in two parts with a wide gap between them."""
    inked = np.flatnonzero((grey > 200).any(axis=0))
    return inked[np.diff(inked).argmax()] < (inked[0] + inked[-1]) / 2 - 40
