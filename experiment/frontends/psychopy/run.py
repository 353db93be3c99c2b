"""A session with a person, in a real window."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from ....stimuli.looks.base import has_sounds
from ....study.design.schema import Design
from ....study.errors import SortalError
from ....study.storage.folder import Study
from ....study.storage.naming import checked_id
from ....study.storage.record import Slot
from ...checks import checked_font
from ...counterbalancing import counterbalance
from ...sitting import Outcome, Sitting, run_sitting
from ...wording import Wording
from .dialog import Entry, ask
from .event_port import EventPort
from .front_end import WindowFrontEnd, check_fit
from .speaker import Speaker
from .systems import check_for_this_system
from .window import Window, require_psychopy_and_display


@contextmanager
def window_for(
    design: Design, folder: Path, *, windowed: bool, screen: int | None
) -> Iterator[Window]:
    """An open window in which the design is known to fit."""
    font = checked_font(design, folder)
    check_for_this_system(design)
    display = design.display.model_copy(update={"screen": screen or design.display.screen})
    with closing(Window(display, font, windowed=windowed)) as window:
        anyone = counterbalance(design, design.seed, Slot(condition=design.groups[0]))
        check_fit(window, Wording(design, anyone))
        yield window


def choose_sitting(
    folder: Path,
    participant: str | None,
    *,
    pilot: bool,
    resume: bool,
    station: str,
    groups: Sequence[str] = (),
    early: bool = False,
) -> Sitting | None:
    """With no participant, ask in a dialog until the answer can be run. None if it is cancelled."""

    def sitting_for(entry: Entry) -> Sitting:
        study, person = Study(folder, pilot=entry.pilot), checked_id(entry.participant)
        name = station.strip().casefold()
        return Sitting(study, person, entry.resume, name, tuple(entry.groups), entry.early)

    entry = Entry(participant or "", resume, pilot, tuple(groups), early)
    if participant is not None:
        return sitting_for(entry)
    design, problem = Study(folder).design, ""
    given = {factor: design.factors[factor] for factor in design.given}
    has_visits = any(phase.new_visit for phase in design.phases)
    require_psychopy_and_display()
    while answer := ask(design.name, entry, problem, given, has_visits):
        try:
            sitting = sitting_for(answer)
            sitting.check()
            return sitting
        except SortalError as error:
            entry = answer
            problem = (
                str(error)
                .replace("add --resume", "tick Resume")
                .replace("leave out --resume", "untick Resume")
                .replace("add --early", "tick Early")
                .replace("Add --group with", "Choose")
                .replace("leave out --group", "leave it empty")
            )
    return None


def run_session(
    sitting: Sitting, *, windowed: bool = False, screen: int | None = None
) -> Outcome | None:
    """None if the person does not consent."""
    design, folder = sitting.check(), sitting.study.folder
    today = sitting.study.design  # whose hardware also serves a resumed session
    screen = screen or today.display.screen
    # All of it opens first, so a failure to open any uses up no ID and no slot.
    with ExitStack() as opened:
        speaker = opened.enter_context(closing(Speaker())) if has_sounds(design) else None
        codes = today.event_codes
        port = opened.enter_context(closing(EventPort(codes))) if codes else None
        window = opened.enter_context(window_for(design, folder, windowed=windowed, screen=screen))
        front_end = WindowFrontEnd(window, design, folder, speaker, port)
        facts = window.facts() | ({"sound_device": speaker.name} if speaker else {})
        return run_sitting(sitting, design, front_end, facts)
