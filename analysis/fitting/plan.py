"""Deciding, before any work, which models are fitted to which trials."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ...modeling.model import Parameter, Values
from ...modeling.responses.judgements import JUDGEMENTS
from ...modeling.responses.observed import PARAMETERS_OF
from ...modeling.setups import Setup, check_model_tables, names_taken, set_up, suitable_models
from ...study.dataset import Dataset
from ...study.design.schema import Design
from ...study.errors import SortalError, choose_from
from .observer import default_observer
from .options import FitOptions
from .parts import stretches_of
from .populations import predictors_of
from .runs import KINDS_OF_RESPONSE, PHASE, Run, answers_by_person, check_responses, described


class GammaFit(NamedTuple):
    setup: Setup
    scored: str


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
    design: Design,
    named: Sequence[str],
    users_models: Mapping[str, Setup] = {},
    responses: Sequence[str] = (),
) -> list[str]:
    """The models to fit. With none named, they are a baseline or two and the design's usual model.
    `all` leaves out a built-in model that has the name of one of the user's."""
    if named:
        files = [name for name in named if ".py" in name]
        taken = {(users_models.get(file) or set_up(design, [file])[0]).name for file in files}
        every = (
            [name for name in suitable_models(design, responses) if name not in taken]
            if "all" in named
            else []
        )
        return [model for name in named for model in (every if name == "all" else [name])]
    has_rules = len(design.labels) == 2 and not JUDGEMENTS.keys() & {*responses}
    names = ["guess", "rule"] if has_rules else ["guess"]
    if len(design.contexts) > 1:
        return [*names, *(_partitioning_models(design) if has_rules else ["context-rmc"])]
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
    has_judgements = any(kind in JUDGEMENTS for setup in setups for kind in setup.responses)
    if batch and (on not in tests or not (has_transfer or on in phases)):
        raise SortalError(
            "With inference=gibbs a model predicts only trials without feedback, so it cannot be "
            "fitted to training. Use inference=particles."
        )
    if on == "transfer" and not (has_transfer or has_judgements):
        raise SortalError("This study has no transfer trials. Fit on training instead.")
    return on or ("transfer" if batch else "both" if has_transfer or has_judgements else "training")


def _partitioning_models(design: Design) -> list[str]:
    """The models that are fitted by default where there are contexts and two labels."""
    plane = ",".join(design.dimensions)
    is_plane = len(design.dimensions) == len(design.dimensions_of("continuous")) == 2
    return [
        "rule:per_context=yes" + (f":dimensions={plane}" if is_plane and ":" not in plane else ""),
        "context-rmc",
    ]


def _gamma_fits(
    setups: Sequence[Setup], scored: str, context_model: Callable[..., Setup] | None
) -> tuple[GammaFit | None, GammaFit | None]:
    """The fit that gives a person's γ, and the one that gives their class.

    γ is from the user's own fit if there is one. Otherwise it is fitted as people are simulated, by
    particles on every trial. A class rests on transfer alone, by the paper's method, so that slow
    learning cannot pass for partitioning. `context_model` is None if neither may be added.
    """
    users_fits = (
        setup for setup in setups if setup.model_name == "context-rmc" and gamma_of(setup)
    )
    person = next((GammaFit(setup.for_choices(), scored) for setup in users_fits), None)
    if context_model is None:
        return person, person
    person = person or GammaFit(context_model(inference="particles"), "both")
    if person.setup.is_batch:
        return person, person
    return person, GammaFit(context_model(inference="gibbs"), "transfer")


def gamma_of(setup: Setup) -> Parameter | None:
    return next((parameter for parameter in setup.free if parameter.name == "gamma"), None)


def plan_fits(design: Design, options: FitOptions, has_transfer: bool) -> FitPlan:
    check_model_tables(design)
    options.check()
    has_contexts = len(design.contexts) > 1
    shared, responses = options.values, options.responses
    users_models = options.own_models
    names = list(dict.fromkeys(model_names(design, options.models, users_models, responses)))
    observer_name = options.observer or design.analysis.observer or default_observer(design)
    if options.observer is None and ".py" in observer_name:
        raise SortalError("study.toml, analysis.observer: name a model file with --observer.")
    transfer_name = "hierarchical-rmc" if has_contexts else "rmc"
    if not users_models:  # a remembered request was checked when it was made
        helpers = [observer_name, transfer_name] if has_transfer else [observer_name]
        if options.only_models:
            helpers = [observer_name] if options.observer else []
        of_responses = {p.name for kind in responses for p in PARAMETERS_OF[kind]}
        values = {name: value for name, value in shared.items() if name not in of_responses}
        set_up(
            design, [*names, *helpers], values, [p for p in options.free if p not in of_responses]
        )

    def with_known_values(name: str, values: Values) -> Setup:
        if name in users_models:
            return users_models[name].for_choices()
        known = names_taken(design, name)
        values = {key: value for key, value in values.items() if key in known}
        return set_up(design, [name], values)[0]

    anew = [name for name in names if name not in users_models]
    known = {key for name in anew for key in names_taken(design, name, responses)}
    their_values = {key: value for key, value in shared.items() if key in known}
    their_free = [key for key in options.free if key in known]
    made = iter(set_up(design, anew, their_values, their_free, responses))
    setups = [users_models.get(name) or next(made) for name in names]
    if len({setup.name for setup in setups}) < len(setups):
        raise SortalError("Two of the models have the same name. Rename one in its file.")

    def as_helper(name: str, *, but: str = "", **settings: str) -> Setup:
        """A model that was not named, such as the observer. It takes the values of `--set`, except
        those that were meant for a named model of another family."""
        family = with_known_values(name, {}).family
        takers = {key: {setup.family for setup in setups if key in setup.values} for key in shared}
        meant = [
            key
            for key in shared
            if key not in ("inference", but) and family in (takers[key] or [family])
        ]
        return with_known_values(name, {key: shared[key] for key in meant} | settings)

    scored = scored_trials(design, setups, options.on, has_transfer)
    has_helpers = not options.only_models
    observer = as_helper(observer_name) if has_helpers or options.observer else None
    if observer and observer.is_batch:
        raise SortalError(
            f"Efficiency needs trial-by-trial answers, which '{observer.name}' does not give with "
            "inference=gibbs. Use inference=particles."
        )
    tests_transfer = has_helpers and has_transfer
    context_model = (
        partial(as_helper, "context-rmc", but="gamma") if has_contexts and tests_transfer else None
    )
    everyone = {observer_name: observer, **dict(zip(names, setups, strict=True))}
    return FitPlan(
        replace(options, own_models={k: v for k, v in everyone.items() if v and v.source_digest}),
        setups,
        scored,
        observer,
        as_helper(transfer_name, inference="gibbs") if tests_transfer else None,
        *_gamma_fits(setups, scored, context_model),
    )


def without_own_models(options: FitOptions, design: Design) -> FitOptions:
    models = tuple(name for name in options.models if name not in options.own_models)
    observer = None if options.observer in options.own_models else options.observer
    names = model_names(design, models, responses=options.responses)
    known = {key for name in names for key in names_taken(design, name, options.responses)}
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
    options = plan.options
    people = list(answers_by_person(runs, plan.scored, options.responses))
    check_responses(runs, plan.scored, options.responses)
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
