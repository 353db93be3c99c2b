"""Reading `study.toml`."""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import SortalError
from ..files import read_text
from .analysis_checks import check_analysis
from .checks import check_design
from .item_checks import check_item_use
from .items import with_items
from .mistakes import DesignError, Mistakes, as_one, gathered, read_settings, require_none
from .schema import DESIGN_FORMAT, Design

_SELF_CONTAINED = {
    *("seed", "shown_labels", "counterbalance", "consent", "questions", "debrief", "timing"),
    *("display", "feedback", "texts", "online", "analysis", "exclude", "models", "optimized"),
}
_NOT_ABOUT_ITEMS = {*_SELF_CONTAINED, "keys", "context_colours", "stimulus"}


def load_design(path: Path) -> Design:
    return parse_design(read_text(path), path)


def parse_design(text: str, path: Path) -> Design:
    try:
        settings = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SortalError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, decimals take a "
            "point, true and false are lower case, a path takes / and not \\, a phase starts "
            "with [[phases]], and each setting appears once."
        ) from None
    if (written := settings.get("format", DESIGN_FORMAT)) != DESIGN_FORMAT:
        cure = f"Write format = {DESIGN_FORMAT}, without quotes"
        if isinstance(written, int) and written > DESIGN_FORMAT:
            cure = "Upgrade sortal, or restore the line if it was edited"
        raise SortalError(
            f"{path} has format = {written!r}, and this sortal reads format {DESIGN_FORMAT}. "
            f"{cure}."
        )
    try:
        return _checked(settings, path.parent)
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None


def _checked(settings: dict[str, Any], folder: Path) -> Design:
    """Raises every mistake at once, but for those that another mistake would cause or hide."""
    try:
        design = read_settings(Design, settings, "")
    except DesignError as error:
        raise as_one([error, *_mistakes_beside(error, settings, folder)]) from None
    found = gathered(check_design(design))
    if not _sections_of(found) <= _NOT_ABOUT_ITEMS:
        raise as_one(found)
    try:
        design = with_items(design, folder)
    except SortalError as error:
        if not found:
            raise
        raise as_one([*found, DesignError("items", str(error))]) from None
    require_none([*found, *gathered(check_analysis(design), check_item_use(design))])
    return design


def _sections_of(errors: Iterable[DesignError]) -> set[str]:
    return {re.split(r"[.\[]", setting)[0] for error in errors for setting, _ in error.mistakes}


def _mistakes_beside(error: DesignError, settings: dict[str, Any], folder: Path) -> Mistakes:
    """The mistakes in the rest of a design, if it can do without its unreadable sections."""
    unreadable = _sections_of([error])
    if unreadable <= _SELF_CONTAINED:
        try:
            _checked({k: v for k, v in settings.items() if k not in unreadable}, folder)
        except DesignError as other:
            yield other
        except SortalError as other:
            yield DesignError("items", str(other))
