"""Starting a study from a template."""

from pathlib import Path

from ..design.reading import parse_design
from ..design.schema import Design
from ..errors import SortalError, choose_from
from .description import DESCRIPTION_FILE, describe_data
from .folder import Folder
from .transaction import changing

TEMPLATES = ("chips", "partitioning", "shj", "custom")
_TEMPLATE_FOLDER = Path(__file__).parents[1] / "templates"


def _template_files(template: str) -> dict[str, str]:
    if template not in TEMPLATES:
        raise SortalError(f"There is no template '{template}'. {choose_from(template, TEMPLATES)}")
    parts = [_TEMPLATE_FOLDER / f"{name}.toml" for name in (template, "shared")]
    files = {"study.toml": "\n".join(part.read_text(encoding="utf-8") for part in parts)}
    items = _TEMPLATE_FOLDER / f"{template}.csv"
    return files | ({"items.csv": items.read_text(encoding="utf-8")} if items.exists() else {})


def template_design(template: str) -> Design:
    text = _template_files(template)["study.toml"].replace('"items.csv"', f'"{template}.csv"')
    return parse_design(text, _TEMPLATE_FOLDER / f"{template}.toml")


def new_study(template: str, folder: Folder) -> Path:
    """Write a template's `study.toml`, and its item table if it has one, into a folder."""
    folder, files = Path(folder), _template_files(template)
    with changing(folder) as transaction:
        for name in [*files, DESCRIPTION_FILE]:
            if (folder / name).exists():
                raise SortalError(f"{folder} already has a {name}. Name a new folder.")
        for name, text in files.items():
            transaction.write(folder / name, text, sync=True)
        describe_data(transaction, folder, [template_design(template)])
    return folder
