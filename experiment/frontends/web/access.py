"""What anyone with the link may see: the welcome, the consent form, and the player's messages."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from ....stimuli.checks import checked_images
from ....study.design.online import Online
from ....study.design.presentation import Display
from ....study.design.schema import Design
from ....study.errors import SortalError
from ....study.storage.record import Assignment
from ...checks import checked_appearance, checked_font, tasks_of
from ...pages import consent_pages, consent_wording, first_paragraph_if_default
from ...screen import leaves_room_for_texts
from ...screen_builder import ScreenBuilder
from ...steps import welcome
from .drawings import Json, Source
from .graph import Graph

PLAYER = Path(__file__).parent / "player"
PLAYER_FILES = [path for path in PLAYER.iterdir() if path.suffix in (".js", ".css")]
_NARROWEST = 4 / 3  # a window's width over its height
_QUIZ_ATTEMPTS = 5
_RECRUITERS = {"prolific": "Prolific", "sona": "SONA"}
_LABELS = ("return_link", "earlier_link", "progress")  # plain text, where the others are Markdown
_PUBLIC_ENDINGS = ("declined", "full", "unsuitable", "withdrawn")  # a failed quiz may be paid for


class Landing(NamedTuple):
    """All that the browser is sent before enrolment."""

    content: Json
    pictures: list[Source]
    font: bytes
    images: dict[str, str]  # their digests, for the records


def landing_of(design: Design, folder: Path, picture_prefix: str) -> Landing:
    """Refuses a design that a browser cannot honour."""
    checked_appearance(design, folder)
    font, online, display = checked_font(design, folder), design.online or Online(), design.display
    _check_for_a_browser(design, font.path, folder / "study.toml")
    builder = ScreenBuilder.for_person(design, Assignment(), folder)
    graph, form = Graph(builder), design.consent
    messages = dict(online.texts)
    messages["declined"] = first_paragraph_if_default(form, "declined") if form else ""
    labels = {name: messages.pop(name) for name in _LABELS}
    labels |= {name: getattr(design.texts, name) for name in ("title", "next", "back")}
    links = online.ending_links()
    widest = max(task.width() for version in design.versions() for task in tasks_of(version.phase))
    content = {
        "id_parameter": online.parameter,
        "recruiter": _RECRUITERS.get(online.recruiter or "", ""),
        "messages": {name: graph.drawings.html(text) for name, text in messages.items()},
        "labels": labels,
        "endings": {name: links[name] for name in _PUBLIC_ENDINGS},
        "welcome": graph.page(welcome(builder)),
        "consent": graph.consent(consent_pages(design)) if form else None,
        "consent_digest": consent_digest(design),
        "quiz_attempts": online.quiz_attempts or _usual_quiz_attempts(design),
        "look": {
            "text_size": display.text_size,
            "width": max(_NARROWEST, 1.02 * widest * display.size),
            "is_rtl": display.direction != "LTR",
            "language": online.language,
            "has_own_font": display.font != Display().font,
        },
    }
    content |= graph.as_json(picture_prefix)
    pictures, images = list(graph.drawings.pictures), checked_images(design, folder)
    return Landing(content, pictures, font.path.read_bytes(), images)


def consent_digest(design: Design) -> str:
    return hashlib.sha256(consent_wording(design).encode()).hexdigest()


def _usual_quiz_attempts(design: Design) -> int:
    """Nobody is sent away whom the analysis would keep."""
    return max(_QUIZ_ATTEMPTS, 1 + (design.exclude.max_quiz_failures or 0))


def _check_for_a_browser(design: Design, font: Path, place: Path) -> None:
    display = design.display
    for section in ("scanner", "event_codes"):
        if getattr(design, section):
            raise SortalError(
                f"{place}, {section}: a browser can keep neither a scanner's schedule nor a port. "
                "Run this study with `sortal run`, or remove the section."
            )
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
    online = design.online or Online()
    if len(online.completion_links) not in (0, 1, n_visits) and not design.within:
        setting = "completion_code" if online.completion_code else "completion_url"
        raise SortalError(
            f"{place}, online.{setting}: give one, or one for each of the {n_visits} visits."
        )
