"""Deciding, before any work, which models are fitted to which trials."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ..modeling.estimation.maximum_likelihood import Fit, fit_person
from ..modeling.model import Values
from ..modeling.parallel.tasks import Task
from ..modeling.setups import Setup, check_model_tables, names_taken, set_up, suitable_models
from ..modeling.trials import Space, encode, indices_of
from ..study.design.schema import Design
from ..study.errors import SortalError, choose_from
from ..study.seeds import model_seed
from ..study.storage.session import Session
from .measures.efficiency import default_observer

OPTIONS_FILE = "fit_options.json"
_MOST_STARTS = 10_000
_SCORED = ("training", "transfer", "both")


@dataclass(frozen=True)
class FitOptions:
    """What was asked of the last fit, kept so that a report can bring it up to date."""

    models: tuple[str, ...] = ()
    values: dict[str, str] = field(default_factory=dict)
    free: tuple[str, ...] = ()
    on: str | None = None
    starts: int = 4
    observer: str | None = None
    shrink: bool = False
    # Users' own models as they were set up, without their code: nothing in a study is executed.
    own_models: dict[str, Setup] = field(default_factory=dict)
    format: Literal[1] = 1

    def without_own_models(self, design: Design) -> "FitOptions":
        models = tuple(name for name in self.models if name not in self.own_models)
        observer = None if self.observer in self.own_models else self.observer
        known = {key for name in model_names(design, models) for key in names_taken(design, name)}
        values = {key: value for key, value in self.values.items() if key in known}
        free = tuple(key for key in self.free if key in known)
        return replace(
            self, models=models, values=values, free=free, observer=observer, own_models={}
        )

    def command(self) -> str:
        words = ["sortal", "fit", "."]
        words += [word for name in self.models for word in ("--model", name)]
        words += [
            word for name, value in self.values.items() for word in ("--set", f"{name}={value}")
        ]
        named = {
            "--free": ",".join(self.free),
            "--on": self.on,
            "--observer": self.observer,
            "--starts": str(self.starts),
        }
        words += [word for flag, value in named.items() if value for word in (flag, value)]
        return shlex.join(words + ["--shrink"] * self.shrink)

    def as_json(self) -> str:
        stored = asdict(self)
        for setup in stored["own_models"].values():
            del setup["source"]
        return json.dumps(stored, indent=2) + "\n"

    @classmethod
    def load(cls, path: Path) -> "FitOptions":
        if not path.exists():
            return cls()
        try:
            options = TypeAdapter(cls).validate_python(json.loads(path.read_bytes()))
        except (ValidationError, ValueError):
            raise SortalError(f"{path} is damaged. Delete it, or run `sortal fit` again.") from None
        named = [name for name in (*options.models, options.observer or "") if ".py" in name]
        if set(named) - set(options.own_models):
            raise SortalError(
                f"{path} names a model file, which only `sortal fit` may run. Run that."
            )
        return replace(
            options, own_models={k: replace(v, source="") for k, v in options.own_models.items()}
        )


@dataclass(frozen=True)
class FitPlan:
    design: Design
    options: FitOptions
    setups: list[Setup]
    scored: str
    observer: Setup
    transfer_model: Setup | None
    person_gamma: tuple[Setup, str] | None

    def task(self, setup: Setup, run: Session, scored: str) -> Task[Fit]:
        return fit_task(self.design, setup, run, scored, self.options.starts, hold_out=True)


def fit_task(
    design: Design, setup: Setup, run: Session, scored: str, starts: int, *, hold_out: bool
) -> Task[Fit]:
    trials = encode(run.trials, Space.of(design))
    responses = indices_of([response.label for response in run.responses], design.labels)
    taught = trials.label >= 0
    is_pretest = (taught.cumsum() == 0) & taught.any()
    wanted = {"training": taught, "transfer": ~taught & ~is_pretest}.get(scored, True)
    rows = np.flatnonzero((responses >= 0) & wanted)
    seed = model_seed(design.seed)
    return Task(fit_person, setup, trials, responses, rows, seed, starts, hold_out)


def model_names(design: Design, named: Sequence[str]) -> list[str]:
    """With none named: a baseline or two, and the model that is usual for the design."""
    if named:
        return [
            name
            for each in named
            for name in (suitable_models(design) if each == "all" else [each])
        ]
    names = ["guess", *["rule"] * (len(design.labels) == 2)]
    if len(design.contexts) > 1:
        return [*names, "context-rmc"]
    return [*names, "gcm" if design.dimensions_of("continuous") else "limited-observer"]


def quick_values(design: Design, has_transfer: bool, on: str | None) -> dict[str, Any]:
    """Transfer in contexts is fitted by the paper's method, for which its calibrations hold."""
    as_in_paper = len(design.contexts) > 1 and has_transfer and on in (None, "transfer")
    is_chosen = "inference" in design.models.get("context-rmc", {})
    return {"inference": "gibbs"} if as_in_paper and not is_chosen else {}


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
        helpers = [observer_name, *[transfer_name] * has_transfer]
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
    # The user's own fit of γ if there is one, and otherwise the paper's method on transfer.
    candidates = [(setup, scored) for setup in setups if setup.model_name == "context-rmc"]
    if contexts and has_transfer:
        candidates.append((as_helper("context-rmc", but="gamma", inference="gibbs"), "transfer"))
    with_gamma = (each for each in candidates if "gamma" in (free.name for free in each[0].free))
    everyone = {observer_name: observer, **dict(zip(names, setups, strict=True))}
    return FitPlan(
        design,
        replace(options, own_models={k: v for k, v in everyone.items() if v.source_digest}),
        setups,
        scored,
        observer,
        as_helper(transfer_name, inference="gibbs") if has_transfer else None,
        next(with_gamma, None),
    )
