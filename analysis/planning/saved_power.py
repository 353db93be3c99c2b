"""What a power analysis rests on, and whether the saved one still fits the design."""

from ...study.design.schema import GENERATORS, Design
from ...study.errors import series
from ...study.storage.folder import Study
from ...study.storage.freshness import changed_sources, data_digests, digest

POWER_SOURCES = "power_sources.json"
_OF_A_PHASE = {"name", "feedback", "block", "max_trials", "criterion", "order", "max_run"}
_OF_A_PHASE |= {"practice", "only"}


def power_digests(study: Study, *, from_pilot: bool) -> dict[str, str]:
    """Wording, looks and timing enter no simulation, so they may change freely."""
    design = study.design
    digests = {name: digest(content) for name, content in _settings(design).items()}
    if from_pilot:
        digests["pilot data"] = digest(data_digests(Study(study.folder, pilot=True)))
    return digests


def _settings(design: Design) -> dict[str, object]:
    analysis = design.analysis
    by_condition: dict[str, list[str]] = {}
    for phase, conditions, _ in design.versions():
        settings = digest([phase.model_dump(mode="json", include=_OF_A_PHASE), phase.kinds])
        for condition in conditions:
            by_condition.setdefault(digest(condition), []).append(settings)
    items = {"labels", "dimensions", "contexts", *GENERATORS}
    tests = [test.model_dump(mode="json", exclude={"question"}) for test in analysis.tests]
    return {
        "factors": [design.factors, design.repeated],
        "phases": by_condition,
        "items": design.model_dump(mode="json", include=items),
        "declared tests": [tests, analysis.contrasts],
        "settings of the analysis": [
            analysis.model_dump(mode="json", include={"ttc", "observer", "recode"}),
            design.models,
        ],
    }


def power_changes(study: Study) -> list[str] | None:
    """What has changed since `sortal power` ran. None if it left no record of that."""
    path = study.results_folder / POWER_SOURCES
    return changed_sources(path, power_digests(study, from_pilot=True)) if path.exists() else None


def power_notice(study: Study) -> str:
    """A sentence if the saved power analysis is out of date, or may be. Otherwise empty."""
    if study.pilot or not (study.results_folder / "power.html").exists():
        return ""
    changes = power_changes(study)
    if changes is None:
        return (
            "The power analysis may be out of date: it has no record of the design that it was "
            "for. Run `sortal power` again."
        )
    if not changes:
        return ""
    return (
        f"The power analysis is out of date: the {series(changes)} changed after it was made. "
        "Run `sortal power` again."
    )
