"""Checking a lab computer, and saying how to mend what is wrong."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from ....stimuli.checks import checked_images
from ....stimuli.looks.base import has_sounds
from ....study.design.hardware import EventCodes
from ....study.design.mistakes import DesignError
from ....study.design.schema import Design
from ....study.errors import SortalError, listed
from ....study.storage.creation import template_design
from ....study.storage.folder import Study
from ....study.storage.recruits import ONLINE_FOLDER
from ...checks import checked_appearance, checked_font
from ...sitting import check_disk
from ..web.launch import launch_warnings
from .event_port import EventPort
from .run import window_for
from .speaker import Speaker
from .systems import keys_of
from .window import Window

_KEY_SECONDS = 10


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Literal["ok", "warning", "failed"]
    detail: str


def examine(folder: Path | None, *, windowed: bool, screen: int | None) -> Iterator[Finding]:
    """With no study, the chip task's design and the current folder stand in."""
    study = Study(folder) if folder else None
    design, folder = study.design if study else template_design("chips"), folder or Path()

    def stimuli() -> str:
        if study is None:
            return "no study was named"
        checked_appearance(study.design, study.folder)
        images = checked_images(design, study.folder)
        return f"all {len(images)} files load" if images else "every item can be drawn"

    before_window = [
        _attempt("stimuli", stimuli),
        _attempt("fonts", lambda: f"{checked_font(design, folder).family} covers the texts"),
    ]
    yield _attempt("disk", lambda: f"writable, {check_disk(folder / 'data') / 1e9:.1f} GB free")
    yield from before_window
    if before_window[0].verdict == "ok" and has_sounds(design):
        yield _attempt("sound", _sound_device)
    if codes := design.event_codes:
        yield _attempt("event codes", partial(_event_port, codes))
    if study and (design.online or (folder / ONLINE_FOLDER).exists()):
        warnings = [Finding("online", "warning", text) for text in launch_warnings(study)]
        yield from warnings or [Finding("online", "ok", "consent, credit and places are provided")]
    try:
        if any(finding.verdict == "failed" for finding in before_window):
            raise SortalError("Not tried. Mend the fault above, and run this again.")
        with window_for(design, folder, windowed=windowed, screen=screen) as window:
            facts = window.facts()
            yield Finding(
                "display", "ok", f"screen {facts['screen']}, {facts['window_pixels']} pixels"
            )
            yield _refresh_rate(window)
            yield _keyboard(window, design)
    except SortalError as error:
        yield Finding("display", "failed", str(error))
        for subject in ("refresh rate", "keyboard"):
            yield Finding(subject, "warning", "Not tried, since there is no window.")


def _attempt(subject: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(subject, "ok", check())
    except (SortalError, DesignError) as error:
        return Finding(subject, "failed", str(error))


def _event_port(codes: EventCodes) -> str:
    with closing(EventPort(codes)):
        return f"{codes.port} opens"


def _sound_device() -> str:
    with closing(Speaker()) as speaker:
        return f"{speaker.name} opens; each session begins with a check of the volume"


def _refresh_rate(window: Window) -> Finding:
    intervals = np.diff([window.flip() for _ in range(121)])
    period = np.median(intervals)
    uneven = int((np.abs(intervals - period) > 0.25 * period).sum())
    measured = f"{1 / period:.0f} Hz, with {uneven} of {len(intervals)} frames uneven"
    if 45 <= 1 / period <= 370 and uneven <= 6:
        return Finding("refresh rate", "ok", measured)
    return Finding(
        "refresh rate",
        "warning",
        f"{measured}. Onsets may be off by a frame or more. Turn on vertical sync in the graphics "
        "driver, use full screen, and close other programs.",
    )


def _keyboard(window: Window, design: Design) -> Finding:
    unseen = [*keys_of(design), "space"]
    end = window.now() + _KEY_SECONDS
    while unseen and window.now() < end:
        prompt = f"Press each of these keys:\n\n{listed(unseen).upper()}"
        window.text(prompt, design.display.background).draw()
        window.flip()
        pressed = {press.key for press in window.presses()}
        unseen = [key for key in unseen if key not in pressed]
    if not unseen:
        return Finding("keyboard", "ok", "every key arrived, with its own time stamp")
    return Finding(
        "keyboard",
        "warning",
        f"No press of {listed(unseen)} arrived in {_KEY_SECONDS} s. If you did press: on macOS "
        "and Linux, keys are named by their place on a US keyboard; click the window first; and "
        "on macOS, allow Input Monitoring for the terminal.",
    )
