"""Reading `study.toml`."""

import tomllib
from pathlib import Path

from ..errors import SortalError
from ..files import read_text
from .analysis_checks import check_analysis
from .checks import check_design
from .item_checks import check_item_use
from .items import with_items
from .mistakes import DesignError, read_settings
from .schema import DESIGN_FORMAT, Design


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
    if settings.get("format", DESIGN_FORMAT) != DESIGN_FORMAT:
        raise SortalError(
            f"{path} has format = {settings['format']!r}, and this sortal reads format "
            f"{DESIGN_FORMAT}. Upgrade sortal, or restore the line if it was edited."
        )
    try:
        design = read_settings(Design, settings, "")
        check_design(design)
        design = with_items(design, path.parent)
        check_analysis(design)
        check_item_use(design)
    except DesignError as error:
        raise SortalError(f"{path}, {error}") from None
    return design
