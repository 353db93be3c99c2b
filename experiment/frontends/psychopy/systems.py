"""What Windows and macOS need of a session, and Linux does not."""

import ctypes
import logging
import platform
import sys
import unicodedata
from contextlib import suppress
from importlib.util import find_spec

from ....study.design.schema import Design
from ....study.errors import SortalError, listed
from ...checks import every_text

logger = logging.getLogger("sortal")

_SESSION_PYTHON = (3, 11)
_PER_MONITOR_AWARE = 2
_LAYOUT_DEPENDENT_KEYS = (*"aqwmyz", "comma", "period", "slash", "semicolon")
# Besides marks, pyglet joins these to a neighbour: joiners, and Thai, Lao and katakana signs.
_JOINED = "\u200c\u200d\uff9e\uff9fะาำๅเแโใไະາຳເແໂໃ"


def require_psychopy() -> None:
    is_other_python = sys.version_info[:2] != _SESSION_PYTHON
    version = f"Sessions need Python 3.11, and this is {sys.version_info[0]}.{sys.version_info[1]}."
    if find_spec("psychopy") is None:
        cause = version if is_other_python else "Sessions need PsychoPy, which is not installed."
        raise SortalError(
            f'{cause} In sortal\'s folder, with Python 3.11, run: python -m pip install ".[lab]"'
        )
    if is_other_python:
        logger.warning(f"{version} If the window or the keyboard fails, that is the likely cause.")


def claim_real_pixels() -> None:
    """Stop Windows from stretching the window at 125% and above. Call before importing pyglet."""
    if sys.platform == "win32":
        with suppress(OSError):
            ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_AWARE)


def drop_dead_display_link(backend: object) -> None:
    """Before macOS 14, each flip would wait for ever for a callback that does not exist."""
    major = platform.mac_ver()[0].partition(".")[0]
    if major and int(major) < 14:
        vars(backend).pop("refreshEventHandlerMacOS", None)


def undrawable_on_windows(design: Design) -> str:
    """Why PsychoPy's text would crash there, if it would: its pyglet takes no joined characters."""
    used = {character for text in every_text(design) for character in text}
    joined = sorted(c for c in used if unicodedata.category(c).startswith("M") or c in _JOINED)
    if not joined:
        return ""
    names = listed((unicodedata.name(sign, repr(sign)) for sign in joined), 3)
    return (
        f"The texts have combining characters ({names}), which PsychoPy cannot draw on Windows. "
        "Write the texts without them, or run the sessions on macOS or Linux."
    )


def keys_of(design: Design) -> list[str]:
    """The letters and signs that the trials ask for."""
    of_phases = (key for version in design.versions() for key in version.phase.keys)
    return list(dict.fromkeys([*design.keys, *of_phases]))


def keys_that_move_on_windows(design: Design) -> str:
    moving = [key for key in keys_of(design) if key in _LAYOUT_DEPENDENT_KEYS]
    if not moving:
        return ""
    return (
        f"On Windows, the place of {listed(moving)} depends on the keyboard's layout, so stations "
        "may differ. Give all the same layout, or choose keys such as f and j."
    )


def check_for_this_system(design: Design) -> None:
    if sys.platform == "win32":
        if problem := undrawable_on_windows(design):
            raise SortalError(f"study.toml: {problem}")
        if notice := keys_that_move_on_windows(design):
            logger.warning(notice)
