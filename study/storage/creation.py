"""Starting a study from a template."""

from pathlib import Path

from ..design.reading import parse_design
from ..design.schema import Design
from ..design.texts import images_of
from ..errors import SortalError, choose_from
from .description import DESCRIPTION_FILE, describe_data
from .folder import Folder
from .transaction import changing

TEMPLATES = {
    "chips": "Relational and featural categories (Kittur, Holyoak & Hummel, 2006)",
    "partitioning": "Knowledge partitioning by context (Navarro, 2010)",
    "shj": "The six types of category (Shepard, Hovland & Jenkins, 1961)",
    "five-four": "The 5-4 structure, with typicality ratings (Medin & Schaffer, 1978)",
    "bounds": "Rule-based and information-integration Gabors, with delayed feedback, over two days",
    "dots": "Dot patterns distorted from prototypes (Posner & Keele, 1968)",
    "base-rate": "The inverse base-rate effect (Kruschke, 1996)",
    "weather": "Weather prediction from probabilistic cues",
    "study-order": "Blocked or interleaved study, by observation or feedback",
    "ageing": "Given age groups, three types within each person, and a covariate",
    "recognition": "Old/new recognition after category learning, with confidence",
    "similarity": "Ratings of similarity before and after category learning",
    "tones": "Categories of tones that vary in pitch and duration",
    "dual-task": "Category learning beside a numerical Stroop task (Waldron & Ashby, 2001)",
    "scanner": "Category learning in runs that keep to a scanner's trigger",
    "custom": "A starting point for your own design",
}
_TEMPLATE_FOLDER = Path(__file__).parents[1] / "templates"


def _design_text(template: str) -> str:
    if template not in TEMPLATES:
        raise SortalError(f"There is no template '{template}'. {choose_from(template, TEMPLATES)}")
    parts = [_TEMPLATE_FOLDER / f"{name}.toml" for name in (template, "shared")]
    return "\n".join(part.read_text(encoding="utf-8") for part in parts)


def template_design(template: str) -> Design:
    text = _design_text(template).replace('"items.csv"', f'"{template}.csv"')
    return parse_design(text, _TEMPLATE_FOLDER / f"{template}.toml")


def new_study(template: str, folder: Folder) -> Path:
    """Start a study from a template, as `sortal new` does.

    `template` is a name such as "shj" or "custom": `sortal new` lists them all. Its `study.toml`,
    with any item table and images, is written into `folder`, which is made if need be.

    Returns the folder as a `Path`. Raises `SortalError`, and writes nothing, if there is no such
    template or the folder already has one of these files.

    >>> from sortal.study import new_study
    >>> folder = new_study("shj", "six_types")
    >>> (folder / "study.toml").exists(), (folder / "items.csv").exists()
    (True, True)
    """
    folder, design = Path(folder), template_design(template)
    files: dict[str, str | bytes] = {"study.toml": _design_text(template)}
    if design.items:
        files["items.csv"] = (_TEMPLATE_FOLDER / design.items.file).read_text(encoding="utf-8")
    files |= {name: (_TEMPLATE_FOLDER / name).read_bytes() for name in images_of(design)}
    with changing(folder) as transaction:
        for name in [*files, DESCRIPTION_FILE]:
            if (folder / name).exists():
                raise SortalError(f"{folder} already has a {name}. Name a new folder.")
        for name, content in files.items():
            transaction.write(folder / name, content, sync=True)
        describe_data(transaction, folder, [design])
    return folder
