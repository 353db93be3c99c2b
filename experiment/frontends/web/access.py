"""What anyone with the link may see: the welcome, the consent form, and the player's messages."""

from pathlib import Path
from typing import NamedTuple

from ....stimuli.checks import checked_images
from ....study.design.online import Online
from ....study.design.schema import Design
from ....study.design.values import Settings
from ....study.errors import SortalError
from ....study.storage.record import Assignment
from ...checks import checked_appearance, checked_font
from ...pages import consent_screen, page_screens
from ...screen import MOST_TYPED, TYPING_Y, leaves_room_for_texts
from ...screen_builder import ScreenBuilder
from ...steps import welcome
from ...trial_kinds.base import kinds_of
from .drawings import Json, Source
from .graph import END, WRONG, Graph

PLAYER = Path(__file__).parent / "player"
PLAYER_FILES = [path for path in PLAYER.iterdir() if path.suffix in (".js", ".css")]
_NARROWEST = 4 / 3  # a window's width over its height


class Landing(NamedTuple):
    """All that the browser is sent before enrolment."""

    content: Json
    pictures: list[Source]
    font: bytes
    images: dict[str, str]  # their digests, for the records


def farewell_text(section: Settings, name: str) -> str:
    """The lab's default ends by calling the experimenter, and online there is none."""
    text: str = getattr(section, name)
    return text.partition("\n\n")[0] if text == type(section).model_fields[name].default else text


def landing_of(design: Design, folder: Path, study: str, picture_prefix: str) -> Landing:
    """Refuses a design that a browser cannot honour. `study` names it in a browser's storage."""
    checked_appearance(design, folder)
    font, online, display = checked_font(design, folder), design.online or Online(), design.display
    _check_for_a_browser(design, font.path, folder / "study.toml")
    builder = ScreenBuilder.for_person(design, Assignment(), folder)
    graph, form, consent = Graph(builder), design.consent, None
    if form:
        ends = {form.agree: END, form.decline: WRONG}
        asking = graph.node(consent_screen(form, builder), ends)
        consent = graph.pages(page_screens(form.text, {}, builder), asking)
    widest = max(kind.width for version in design.versions() for kind in kinds_of(version.phase))
    content = {
        "study": study,
        "id_parameter": online.parameter,
        "texts": online.texts.model_dump() | {"declined": form and farewell_text(form, "declined")},
        "declined_url": online.declined_url or "",
        "welcome": graph.page(welcome(builder)),
        "consent": consent,
        "look": {
            "text_size": display.text_size,
            "width": max(_NARROWEST, 1.02 * widest * display.size),
            "entry": TYPING_Y,
            "most_typed": MOST_TYPED,
            "is_rtl": display.direction != "LTR",
        },
    }
    content |= graph.as_json(picture_prefix)
    pictures, images = list(graph.drawings.pictures), checked_images(design, folder)
    return Landing(content, pictures, font.path.read_bytes(), images)


def _check_for_a_browser(design: Design, font: Path, place: Path) -> None:
    display = design.display
    if display.units == "degrees":
        raise SortalError(
            f"{place}, display.units: a browser knows neither the screen's size nor the distance "
            'to it, so it cannot show degrees. Use units = "height".'
        )
    if not leaves_room_for_texts(display.size, display.text_size):
        raise SortalError(
            f"{place}, display.size: the stimulus leaves no room for the texts. Make it smaller."
        )
    if font.suffix.lower() not in (".ttf", ".otf"):
        raise SortalError(
            f"{place}, display.font: browsers cannot load {font.name}. Put a .ttf or .otf file in "
            "the study's folder, and name that."
        )
    n_visits = 1 + sum(phase.new_visit for phase in design.phases)
    n_urls = len(design.online.completion_url) if design.online else 0
    if n_urls not in (0, 1, n_visits) and not design.within:
        raise SortalError(
            f"{place}, online.completion_url: give one address, or one for each of the {n_visits} "
            "visits."
        )
