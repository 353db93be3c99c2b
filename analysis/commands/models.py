"""`sortal models`: which models suit a study, and what their parameters mean."""

import logging
import textwrap
from pathlib import Path

from ...modeling.model import Model, Parameter, Setting, Values
from ...modeling.registry import BUILT_IN, built_in, from_source
from ...modeling.responses.observed import PARAMETERS_OF
from ...modeling.setups import (
    all_parameters,
    default_settings,
    flag_for,
    set_up,
    why_no_judgements,
    why_unsuitable,
)
from ...modeling.trials import Space
from ...study.design.items import items_for
from ...study.design.schema import Dimension
from ...study.errors import SortalError, choose_from, listed
from ...study.files import read_text
from ...study.storage.folder import Study
from ...study.storage.loading import load_study
from ..fitting.fairness import NO_CHOICES, untaught_labels
from ..fitting.runs import encoded

logger = logging.getLogger("sortal")

_ONLY_IF_FREED = " Fitted only with --free."
# Without a study, parameters are named for the labels A and B and the dimensions x and y.
_EXAMPLES = {
    kind: Space(("A", "B"), (), dict.fromkeys("xy", Dimension(kind=kind, values=values)))
    for kind, values in (("continuous", ()), ("nominal", ("0", "1")))
}


def models_text(first: str | None, name: str | None) -> str:
    """What the command prints. A single argument is a study if it is one, and else a model."""
    if first is None:
        return _model_list(None)
    folder = Path(first)
    if name is not None:
        design = Study(folder).design
        (setup,) = set_up(design, [name])
        return _model_page(setup.model, {"": Space.of(design)}, setup.values)
    if (folder / "study.toml").exists():
        if first in BUILT_IN:
            logger.warning(f"{first} is a study. For the model, run: sortal models {first} {first}")
        return _model_list(folder)
    if first in BUILT_IN or first.endswith(".py"):
        model = built_in(first) if first in BUILT_IN else from_source(read_text(folder), first)
        return _model_page(model, _EXAMPLES, {})
    if folder.exists() or folder.name != first:
        return _model_list(folder)  # it is meant as a folder, and gets the usual message
    raise SortalError(f"There is no model or study '{first}'. {choose_from(first, BUILT_IN)}")


def _model_list(folder: Path | None) -> str:
    design = Study(folder).design if folder else None
    if design and not any(
        "classification" in version.phase.kinds
        for version in design.versions()
        if not version.phase.practice
    ):
        return f"No model suits this study: {NO_CHOICES}. To list them all, run: sortal models"
    untaught = _untaught(Study(folder)) if folder else []
    lines, suited = [], []
    for name, entry in BUILT_IN.items():
        model, objection = built_in(name), why_unsuitable(design, name) if design else None
        space = Space.of(design) if design and not objection else _EXAMPLES["continuous"]
        settings = default_settings(model, space)
        is_fitted = {
            p.name: p.free and not p.replaces for p in all_parameters(model, space, settings)
        }
        suits = f"No: {objection}" if objection else "Yes"
        if untaught and model.waits_for_every_label and not objection:
            suits = (
                "No: it guesses until every label is taught, and some people are never taught "
                f"{listed(untaught)}"
            )
        rows = {
            "Needs": entry.needs,
            "Fitted": ", ".join(key for key in is_fitted if is_fitted[key]),
            "Fixed": ", ".join(key for key in is_fitted if not is_fitted[key]),
            "Settings": ", ".join(f"{key}={value}" for key, value in settings.items()),
            "Suits": suits if design else "",
        }
        lines += [_title(model), *(_row(key, text, 10) for key, text in rows.items() if text)]
        suited += [] if objection else [name]
    return "\n".join(lines + ([f"\n--model all fits: {', '.join(suited)}."] if design else []))


def _untaught(study: Study) -> list[str]:
    """The labels that some condition never teaches. A generator makes items of every label."""
    design, missing = study.design, set[str]()
    if not design.runnable:
        missing.update(*untaught_labels(encoded(design, load_study(study).runs)).values())
    for condition in design.conditions if design.generators == ["items"] else ():
        missing |= set(design.labels) - {
            item.label
            for phase in design.phases_in(condition)
            if phase.feedback and not phase.practice
            for item in items_for(design, phase, condition)
        }
    return sorted(missing)


def _model_page(model: Model, spaces: dict[str, Space], chosen: Values) -> str:
    """`chosen` holds any values that a study or the user gave in place of the defaults."""
    space = min(spaces.values(), key=lambda space: bool(_objection(model, space, chosen)))
    declared = model.settings_for(space)
    settings = {setting.name: chosen.get(setting.name, setting.default) for setting in declared}
    # Some parameters exist only with another setting, or another kind of dimension.
    variants = [("", space, settings)] + [
        (f"Only with {setting.name}={value}.", space, settings | {setting.name: value})
        for setting in declared
        for value in setting.choices or setting.limits
    ]
    variants += [
        (f"Only with {kind} dimensions.", other, settings)
        for kind, other in spaces.items()
        if _objection(model, other, chosen) == _objection(model, space, chosen)
    ]
    parameters: dict[str, tuple[Parameter, str]] = {}
    for condition, where, values in variants:
        for parameter in all_parameters(model, where, values):
            parameters.setdefault(parameter.name, (parameter, condition))

    fitted: dict[str, tuple[str, str]] = {}
    fixed: dict[str, tuple[str, str]] = {}
    for name, (parameter, condition) in parameters.items():
        section = fitted if parameter.free and not parameter.replaces else fixed
        section[name] = parameter.description, f"{_parameter_facts(parameter, chosen)} {condition}"
    sections = {
        "Parameters that are fitted, unless you fix them with --set:": fitted,
        "Parameters that are fixed, unless you fit them with --free:": fixed,
        "Settings, which you change with --set:": {
            s.name: (s.description, _setting_facts(s, settings[s.name])) for s in declared
        },
    }
    for kind in PARAMETERS_OF:
        if not why_no_judgements(model, space, settings, [kind]):
            sections[f"Parameters that come with {flag_for(kind)}:"] = {
                p.name: (p.description, _parameter_facts(p, chosen) + _ONLY_IF_FREED * (not p.free))
                for p in all_parameters(model, space, settings, [kind])
                if p.name not in parameters
            }
    lines = [_title(model), *textwrap.wrap(" ".join((type(model).__doc__ or "").split()), 100)]
    width = 2 + max(len(name) for section in sections.values() for name in section)
    for heading, section in sections.items():
        lines += ["", heading] if section else []
        for name, texts in section.items():
            first, *rest = filter(None, texts)
            lines += [_row(name, first, width), *(_row("", text, width) for text in rest)]
    if len(spaces) > 1:
        lines += [
            "",
            "Names and ranges can vary with the design. For yours: sortal models DIR NAME",
        ]
    return "\n".join(lines)


def _objection(model: Model, space: Space, chosen: Values) -> str | None:
    return model.why_unsuitable(space, {**default_settings(model, space), **chosen})


def _parameter_facts(parameter: Parameter, chosen: Values) -> str:
    default = f"Default {chosen.get(parameter.name, parameter.default):g}"
    if parameter.choices:
        choices = (f"{number} ({text})" for number, text in enumerate(parameter.choices, 1))
        return f"{default}; can be {' or '.join(choices)}."
    allowed = parameter.allowed.removeprefix("a finite number ").replace("from -inf up", "anything")
    if parameter.replaces:
        return f"Another way to fix {parameter.replaces}, which is never fitted; can be {allowed}."
    search = "{:g} to {:g}".format(*parameter.search) + " (log scale)" * parameter.log
    return f"{default}; a fit searches {search}; can be {allowed}."


def _setting_facts(setting: Setting, default: str | int) -> str:
    allowed = " or ".join(setting.choices) or "from {:,} to {:,}".format(*setting.limits)
    return f"Default {default}; can be {allowed}."


def _title(model: Model) -> str:
    is_built_in = model.name in BUILT_IN and built_in(model.name) is model
    source = BUILT_IN[model.name].source if is_built_in else ""
    return f"{model.name} ({source})" if source else model.name


def _row(name: str, text: str, width: int) -> str:
    start = f"  {name:<{width}}"
    return textwrap.fill(text, 100, initial_indent=start, subsequent_indent=" " * len(start))
