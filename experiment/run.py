"""A session with a person, in a real window."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..stimuli.appearance import Appearance
from ..study.design import Design
from ..study.record import Slot
from .allocation import counterbalance
from .person import Person, check_fit
from .sitting import Outcome, Sitting, conduct
from .window import Window
from .wording import Wording, checked_font


@contextmanager
def window_for(
    design: Design, folder: Path, *, windowed: bool, screen: int | None
) -> Iterator[Window]:
    """An open window in which the design is known to fit."""
    font = checked_font(design, folder)
    display = design.display.model_copy(update={"screen": screen or design.display.screen})
    with closing(Window(display, font, windowed=windowed)) as window:
        anyone = counterbalance(design, design.seed, Slot(condition=design.conditions[0]))
        check_fit(window, Wording(design, anyone))
        yield window


def run_session(sitting: Sitting, *, windowed: bool = False, screen: int | None = None) -> Outcome:
    design, folder = sitting.check(), sitting.study.folder
    # The window opens first, so a failure to open it uses up no ID and no slot.
    with (
        window_for(design, folder, windowed=windowed, screen=screen or sitting.study.design.display.screen) as window,
        sitting.begin(window.facts()) as session,
    ):
        person = Person(window, Wording(design, session.record.assignment), Appearance(design, folder))
        outcome = conduct(session, person)
        if not outcome.stop_cause:
            person.thank()
    return outcome
