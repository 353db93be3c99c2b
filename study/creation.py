"""Starting a study from a template."""

from pathlib import Path

from .errors import SortalError, choose_from
from .files import write_atomically
from .folder import Folder, Study
from .metadata import write_description

TEMPLATES = ("chips", "partitioning", "shj", "custom")
_TEMPLATE_FOLDER = Path(__file__).parent / "templates"


def new_study(template: str, folder: Folder) -> Study:
    """Write a template's `study.toml`, and its item table if it has one, into a folder."""
    if template not in TEMPLATES:
        raise SortalError(f"There is no template '{template}'. {choose_from(template, TEMPLATES)}")
    parts = [_TEMPLATE_FOLDER / f"{name}.toml" for name in (template, "shared")]
    files = {"study.toml": "\n".join(part.read_text(encoding="utf-8") for part in parts)}
    items = _TEMPLATE_FOLDER / f"{template}.csv"
    if items.exists():
        files["items.csv"] = items.read_text(encoding="utf-8")
    for name in [*files, "dataset_description.json"]:
        if (Path(folder) / name).exists():
            raise SortalError(f"{folder} already has a {name}. Name a new folder.")
    for name, text in files.items():
        write_atomically(Path(folder) / name, text)
    study = Study(folder)
    write_description(study.folder, [study.design])
    return study
