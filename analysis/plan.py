"""Deciding, before any work, which models are fitted to which trials."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..modeling.model import Values
from ..modeling.setups import Setup, check_model_tables, names_taken, set_up, suitable_models
from ..study.design.schema import Design
from ..study.errors import SortalError, choose_from
from .measures.efficiency import default_observer
from .measures.partitioning import gamma_fit, quick_values
from .options import FitOptions

_MOST_STARTS = 10_000
_SCORED = ("training", "transfer", "both")


@dataclass(frozen=True)
class FitPlan:
    design: Design
    options: FitOptions
    setups: list[Setup]
    scored: str
    observer: Setup
    transfer_model: Setup | None
    person_gamma: tuple[Setup, str] | None


def model_names(design: Design, named: Sequence[str]) -> list[str]:
    """With none named: a baseline or two, and the model that is usual for the design."""
    if named:
        return [
            name
            for each in named
            for name in (suitable_models(design) if each == "all" else [each])
        ]
    names = ["guess", "rule"] if len(design.labels) == 2 else ["guess"]
    if len(design.contexts) > 1:
        return [*names, "context-rmc"]
    return [*names, "gcm" if design.dimensions_of("continuous") else "limited-observer"]


def scored_trials(setups: Sequence[Setup], on: str | None, has_transfer: bool) -> str:
    """Every model is scored on the same trials, or they could not be compared."""
    if on is not None and on not in _SCORED:
        raise SortalError(f"Models cannot be fitted on '{on}'. {choose_from(on, _SCORED)}")
    batch = any(setup.is_batch for setup in setups)
    if batch and (on not in (None, "transfer") or not has_transfer):
        raise SortalError(
            "With inference=gibbs a model predicts only trials without feedback, so it cannot be "
            "fitted to training. Use inference=particles."
        )
    if on == "transfer" and not has_transfer:
        raise SortalError("This study has no transfer trials. Fit on training instead.")
    return on or ("transfer" if batch else "both" if has_transfer else "training")


def plan_fits(design: Design, options: FitOptions, has_transfer: bool) -> FitPlan:
    check_model_tables(design)
    if not 1 <= options.starts <= _MOST_STARTS:
        raise SortalError(
            f"A fit cannot have {options.starts:,} starts. Give 1 to {_MOST_STARTS:,}."
        )
    contexts = len(design.contexts) > 1
    quick = {} if options.models else quick_values(design, has_transfer, options.on)
    shared, own = quick | options.values, options.own_models
    names = list(dict.fromkeys(model_names(design, options.models)))
    observer_name = options.observer or design.analysis.observer or default_observer(design)
    if options.observer is None and ".py" in observer_name:
        raise SortalError("study.toml, analysis.observer: name a model file with --observer.")
    transfer_name = "hierarchical-rmc" if contexts else "rmc"
    if not own:  # a remembered request was checked when it was made
        helpers = [observer_name, transfer_name] if has_transfer else [observer_name]
        set_up(design, [*names, *helpers], shared, options.free)

    def taking_its_share(name: str, values: Values, free: Sequence[str] = ()) -> Setup:
        if name in own:
            return own[name]
        known = names_taken(design, name)
        values = {key: value for key, value in values.items() if key in known}
        return set_up(design, [name], values, [key for key in free if key in known])[0]

    setups = [taking_its_share(name, shared, options.free) for name in names]
    if len({setup.name for setup in setups}) < len(setups):
        raise SortalError("Two of the models have the same name. Rename one in its file.")

    def as_helper(name: str, *, but: str = "", **settings: str) -> Setup:
        """It takes the shared values, but for those that only another family's fit was given."""
        family = taking_its_share(name, {}).family
        takers = {key: {each.family for each in setups if key in each.values} for key in shared}
        meant = [
            key
            for key in shared
            if key not in ("inference", but) and family in (takers[key] or [family])
        ]
        return taking_its_share(name, {key: shared[key] for key in meant} | settings)

    scored, observer = scored_trials(setups, options.on, has_transfer), as_helper(observer_name)
    if observer.is_batch:
        raise SortalError(
            f"Efficiency needs trial-by-trial answers, which '{observer.name}' does not give with "
            "inference=gibbs. Use inference=particles."
        )
    as_in_paper = None
    if contexts and has_transfer:
        as_in_paper = as_helper("context-rmc", but="gamma", inference="gibbs")
    everyone = {observer_name: observer, **dict(zip(names, setups, strict=True))}
    return FitPlan(
        design,
        replace(options, own_models={k: v for k, v in everyone.items() if v.source_digest}),
        setups,
        scored,
        observer,
        as_helper(transfer_name, inference="gibbs") if has_transfer else None,
        gamma_fit(setups, scored, as_in_paper),
    )


def without_own_models(options: FitOptions, design: Design) -> FitOptions:
    models = tuple(name for name in options.models if name not in options.own_models)
    observer = None if options.observer in options.own_models else options.observer
    known = {key for name in model_names(design, models) for key in names_taken(design, name)}
    values = {key: value for key, value in options.values.items() if key in known}
    free = tuple(key for key in options.free if key in known)
    return replace(
        options, models=models, values=values, free=free, observer=observer, own_models={}
    )
