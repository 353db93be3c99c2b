"""Whether results still follow from the study, told by digests of what they were made from."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..covariates import COVARIATES_FILE
from ..design.items import path_in_study
from ..design.texts import materials_of
from ..errors import SortalError, series
from ..files import file_hash
from .folder import Study
from .record import Stored, read_stored
from .transaction import reading

REPORT_SOURCES = "report_sources.json"
_PEOPLE = "participants.csv"  # every fit and every report writes it


class Sources(Stored):
    """A digest of each thing that a result was made from, by its name in a sentence."""

    format: int = 1
    digests: dict[str, str]


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def changed_sources(path: Path, now: Mapping[str, str]) -> list[str] | None:
    """What differs from the record at `path`. None if it is damaged, or the results have none."""
    try:
        then = read_stored(path, Sources).digests
    except (SortalError, OSError):
        return None
    return [name for name in then if then[name] != now.get(name)]


def _digest_of_files(paths: Iterable[Path]) -> str:
    def content(path: Path) -> str:
        try:
            return file_hash(path)
        except OSError:  # missing, or held by another program
            return ""

    return digest({path.name: content(path) for path in paths})


def _data_files(study: Study) -> dict[str, list[Path]]:
    return {
        "sessions": [*study.data_folder.glob("subject-*")],
        "exclusions": [*(study.root / "exclusions").glob("*.json")],
        "covariates": [study.folder / COVARIATES_FILE],
    }


def _materials(study: Study) -> list[Path]:
    return [path_in_study(study.folder, name) for name in materials_of(study.design)]


def data_digests(study: Study) -> dict[str, str]:
    with reading(study.folder):
        return {name: _digest_of_files(paths) for name, paths in _data_files(study).items()}


def report_digests(study: Study) -> dict[str, str]:
    """The design counts as it was read, so a comment in its file changes nothing."""
    design = study.design.model_dump(mode="json", exclude={"online"})
    later_work = (study.results_folder / name for name in ("fit_options.json", "recovery.json"))
    return data_digests(study) | {
        "design": digest([json.dumps(design), _digest_of_files(_materials(study))]),
        "fits": _digest_of_files(later_work),
    }


def out_of_date(study: Study) -> str:
    """A sentence if the results no longer follow from the study, or may not. Otherwise empty."""
    results = study.results_folder
    made = [path for path in (results / "report.html", results / _PEOPLE) if path.exists()]
    if not made:
        return ""
    cure = f"`sortal report{' --pilot' * study.pilot}` brings them up to date."
    changed = changed_sources(results / REPORT_SOURCES, report_digests(study))
    if changed is None:
        changed = _written_since(study, min(path.stat().st_mtime_ns for path in made))
    if not changed:
        return ""
    return (
        f"The results are out of date: the {series(changed)} changed after they were computed. "
        f"{cure}"
    )


def _written_since(study: Study, moment: int) -> list[str]:
    """For the results of a fit alone or of an earlier sortal, only the files' times can tell. A
    folder's time shows that a file has left it."""
    files = _data_files(study) | {"design": [study.design_path, *_materials(study)]}
    files["sessions"].append(study.data_folder)
    files["exclusions"].append(study.root / "exclusions")
    return [
        name
        for name, paths in files.items()
        if any(path.exists() and path.stat().st_mtime_ns > moment for path in paths)
    ]
