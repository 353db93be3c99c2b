"""Deciding, before any work, which models are fitted to which trials."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ...modeling.model import Values
from ...modeling.setups import Setup, check_model_tables, names_taken, set_up, suitable_models
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.errors import SortalError, choose_from
from ..topics.context_specificity.gamma import GammaFit, gamma_fits, partitioning_models
from .observer import default_observer
from .options import FitOptions
from .parts import stretches_of
from .populations import predictors_of
from .runs import KINDS_OF_RESPONSE, PHASE, Run, answers_by_person, described


@dataclass(frozen=True)
class FitPlan:
    """A model is None if the design has no use for it, or `only_models` leaves it out."""

    options: FitOptions
    setups: list[Setup]
    scored: str
    observer: Setup | None
    transfer_model: Setup | None
    person_gamma: GammaFit | None
    context_classes: GammaFit | None


def model_names(
    design: Design, named: Sequence[str], own: Mapping[str, Setup] | None = None
) -> list[str]:
    """With none named: a baseline or two, and the model that is usual for the design. `all` leaves
    out a model whose name one of the user's has."""
    if named:
        files = [each for each in named if ".py" in each]
        taken = {((own or {}).get(each) or set_up(design, [each])[0]).name for each in files}
        every = (
            [name for name in suitable_models(design) if name not in taken]
            if "all" in named
            else []
        )
        return [name for each in named for name in (every if each == "all" else [each])]
    names = ["guess", "rule"] if len(design.labels) == 2 else ["guess"]
    if len(design.contexts) > 1:
        return [*names, *partitioning_models(design)]
    return [*names, "gcm" if design.dimensions_of("continuous") else "limited-observer"]


def scored_trials(
    design: Design, setups: Sequence[Setup], on: str | None, has_transfer: bool
) -> str:
    """Every model is scored on the same trials, or they could not be compared."""
    phases = {f"{PHASE}{phase.name}": phase for phase in design.main_phases}
    if on is not None and on not in (*KINDS_OF_RESPONSE, *phases):
        if f"{PHASE}{on}" not in phases:
            choices = dict.fromkeys(
                [*KINDS_OF_RESPONSE, *(phase.name for phase in design.main_phases)]
            )
            raise SortalError(f"Models cannot be fitted on '{on}'. {choose_from(on, choices)}")
        on = f"{PHASE}{on}"
    tests = [None, "transfer", *(name for name, phase in phases.items() if not phase.feedback)]
    batch = any(setup.is_batch for setup in setups)
    if batch and (on not in tests or not (has_transfer or on in phases)):
        raise SortalError(
            "With inference=gibbs a model predicts only trials without feedback, so it cannot be "
            "fitted to training. Use inference=particles."
        )
    if on == "transfer" and not has_transfer:
        raise SortalError("This study has no transfer trials. Fit on training instead.")
    return on or ("transfer" if batch else "both" if has_transfer else "training")


def plan_fits(design: Design, options: FitOptions, has_transfer: bool) -> FitPlan:
    check_model_tables(design)
    options.check()
    contexts, shared, own = len(design.contexts) > 1, options.values, options.own_models
    names = list(dict.fromkeys(model_names(design, options.models, own)))
    observer_name = options.observer or design.analysis.observer or default_observer(design)
    if options.observer is None and ".py" in observer_name:
        raise SortalError("study.toml, analysis.observer: name a model file with --observer.")
    transfer_name = "hierarchical-rmc" if contexts else "rmc"
    if not own:  # a remembered request was checked when it was made
        helpers = [observer_name, transfer_name] if has_transfer else [observer_name]
        if options.only_models:
            helpers = [observer_name] if options.observer else []
        set_up(design, [*names, *helpers], shared, options.free)

    def taking_its_share(name: str, values: Values) -> Setup:
        if name in own:
            return own[name]
        known = names_taken(design, name)
        values = {key: value for key, value in values.items() if key in known}
        return set_up(design, [name], values)[0]

    anew = [name for name in names if name not in own]
    known = {key for name in anew for key in names_taken(design, name)}
    their_values = {key: value for key, value in shared.items() if key in known}
    made = iter(set_up(design, anew, their_values, [key for key in options.free if key in known]))
    setups = [own.get(name) or next(made) for name in names]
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

    scored, has_helpers = (
        scored_trials(design, setups, options.on, has_transfer),
        not options.only_models,
    )
    observer = as_helper(observer_name) if has_helpers or options.observer else None
    if observer and observer.is_batch:
        raise SortalError(
            f"Efficiency needs trial-by-trial answers, which '{observer.name}' does not give with "
            "inference=gibbs. Use inference=particles."
        )
    tests_transfer = has_helpers and has_transfer
    context_model = (
        partial(as_helper, "context-rmc", but="gamma") if contexts and tests_transfer else None
    )
    everyone = {observer_name: observer, **dict(zip(names, setups, strict=True))}
    return FitPlan(
        replace(options, own_models={k: v for k, v in everyone.items() if v and v.source_digest}),
        setups,
        scored,
        observer,
        as_helper(transfer_name, inference="gibbs") if tests_transfer else None,
        *gamma_fits(setups, scored, context_model),
    )


def without_own_models(options: FitOptions, design: Design) -> FitOptions:
    models = tuple(name for name in options.models if name not in options.own_models)
    observer = None if options.observer in options.own_models else options.observer
    known = {key for name in model_names(design, models) for key in names_taken(design, name)}
    values = {key: value for key, value in options.values.items() if key in known}
    free = tuple(key for key in options.free if key in known)
    return replace(
        options,
        only_models=options.only_models and bool(models),
        models=models,
        values=values,
        free=free,
        observer=observer,
        own_models={},
    )


def check_request(dataset: Dataset, runs: Sequence[Run], plan: FitPlan) -> None:
    """Refuse what the data cannot give, before any work is done."""
    options, people = plan.options, list(answers_by_person(runs, plan.scored))
    if not people and (plan.scored.startswith(PHASE) or options.hierarchical or options.pooled):
        raise SortalError(f"Nobody has a {described(plan.scored)} response to fit. Check --on.")
    for predictor in predictors_of(dataset, people, options.by):
        if not (predictor.is_factor or options.hierarchical):
            raise SortalError(
                f"People cannot be pooled by '{predictor.name}', which is a number. Use "
                "--hierarchical."
            )
    for run in runs if options.every else ():
        stretches_of(run, plan.scored, options.every or 0)
