"""Starting a study from a template."""

from pathlib import Path

from ..design.reading import parse_design
from ..design.schema import Design
from ..errors import SortalError, choose_from
from ..files import write_atomically
from .description import write_description
from .folder import Folder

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
    for name in [*files, "dataset_description.json"]:
        if (folder / name).exists():
            raise SortalError(f"{folder} already has a {name}. Name a new folder.")
    for name, text in files.items():
        write_atomically(folder / name, text)
    write_description(folder, [template_design(template)])
    return folder
