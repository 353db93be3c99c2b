"""A model with its settings and parameter values decided: plain data that workers can be sent."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..study.design.schema import Design
from ..study.errors import SortalError, choose_from, listed, series
from ..study.files import read_text
from .compiled import Floats
from .model import Model, Parameter, Setting, Values, Varied
from .registry import MODEL_NAMES, built_in, from_source, source_digest
from .responses.choice import RESPONSE_RULES, response_probabilities
from .responses.judgements import JUDGEMENTS
from .responses.observed import PARAMETERS_OF, response_parameters
from .trials import Probes, Space, Trials


@dataclass(frozen=True)
class Setup:
    """name: as the user wrote it, such as `rmc:inference=gibbs`; `model_name` is then `rmc`.
    values: of every setting and parameter. For a free parameter it is the first guess of a fit.
    responses: the kinds of response that it predicts beside choices, such as `rt`.
    source, source_digest: the text of a user's model file and its hash; empty for a built-in one.
    """

    name: str
    model_name: str
    inference: str
    values: dict[str, Any]
    free: tuple[Parameter, ...]
    source_digest: str = ""
    source: str = field(default="", repr=False, compare=False)
    responses: tuple[str, ...] = ()
    learns_attention: bool = False  # the model's own, which a report can read without its file

    @property
    def model(self) -> Model:
        if not self.source_digest:
            return built_in(self.model_name)
        if not self.source:
            raise SortalError(
                f"'{self.name}' is a model of your own, which runs only when you name its file. "
                "Run `sortal fit` with that file again."
            )
        return from_source(self.source, f"{self.model_name}.py")

    @property
    def is_batch(self) -> bool:
        """Whether it learns from all the training items at once, and so predicts only tests."""
        return self.inference == "gibbs"

    @property
    def family(self) -> str:
        return self.model_name if self.source_digest else self.model.family or self.model_name

    @property
    def doubt_about_intervals(self) -> str:
        """Only a built-in model is asked, since a report must never run a user's file."""
        return "" if self.source_digest else self.model.doubt_about_intervals

    @property
    def is_sampled(self) -> bool:
        return self.inference in ("gibbs", "particles", "simulated")

    @property
    def n_free(self) -> int:
        """The number of free parameters, as AIC and BIC count them."""
        return sum(parameter.counted for parameter in self.free)

    @property
    def learner_parameters(self) -> list[Parameter]:
        """The free parameters that are not a response model's. They come first among the free."""
        others = {parameter.name for parameter in response_parameters(self.responses)}
        return [parameter for parameter in self.free if parameter.name not in others]

    def for_choices(self) -> "Setup":
        """Without any other kind of response, or its parameters."""
        dropped = {parameter.name for kind in self.responses for parameter in PARAMETERS_OF[kind]}
        values = {name: value for name, value in self.values.items() if name not in dropped}
        free = tuple(parameter for parameter in self.free if parameter.name not in dropped)
        return replace(self, values=values, free=free, responses=())

    def as_one_person(self) -> "Setup":
        return self.at({"chains": 1, "runs": 1}) if self.inference == "simulated" else self

    def at(self, values: Values) -> "Setup":
        """A copy with these values changed."""
        return replace(self, values={**self.values, **values})

    def using(self, inference: str) -> "Setup":
        return replace(self.at({"inference": inference}), inference=inference)

    def beliefs(self, trials: Trials, seed: int) -> Floats:
        """The model's own probabilities, before the response rules, checked."""
        with self.blamed_for_failure() as model:
            beliefs = np.ascontiguousarray(model.predict(trials, self.values, seed), dtype=float)
        if beliefs.shape != (len(trials), trials.n_labels):
            raise SortalError(
                f"'{self.name}' gave predictions shaped {beliefs.shape}. They should be "
                f"(trials, labels), here {(len(trials), trials.n_labels)}."
            )
        rows = beliefs[trials.label < 0] if self.is_batch else beliefs
        if not (np.allclose(rows.sum(axis=1), 1, atol=1e-6) and (rows >= 0).all()):
            raise SortalError(
                f"'{self.name}' gave numbers that are not probabilities. If it learns by steps, "
                "they have run away: lower its learning rates."
            )
        return beliefs

    @contextmanager
    def blamed_for_failure(self) -> Iterator[Model]:
        """Gives the model. An error in a user's file becomes a message that names it."""
        model = self.model
        try:
            yield model
        except Exception as error:
            if not self.source_digest:
                raise
            raise SortalError(f"'{self.name}' failed with {error!r}. Correct its file.") from error

    def with_similarities(
        self, beliefs: Floats, trials: Trials, probes: Probes | None, varied: Varied, seed: int
    ) -> Floats:
        """Each set's beliefs, followed by the logs of its similarities for any probes."""
        if probes is None:
            return beliefs
        with self.blamed_for_failure() as model:
            similarities = model.log_similarities(trials, probes, self.values, varied, seed)
            return np.concatenate([beliefs, similarities], axis=1)

    def learnt(self, trials: Trials, probes: Probes | None, seed: int) -> Floats:
        """What the response models go by, at the setup's own values: see `responses.observed`."""
        beliefs = self.beliefs(trials, seed)[None]
        return np.asarray(self.with_similarities(beliefs, trials, probes, {}, seed)[0])

    def predict(self, trials: Trials, seed: int) -> Floats:
        rules = self.values["determinism"], self.values["lapse"]
        return response_probabilities(self.beliefs(trials, seed), *rules)


def parse_assignments(assignments: Sequence[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (name and equals and value):
            raise SortalError(f"'{assignment}' sets nothing. Write NAME=VALUE, such as alpha=0.72.")
        if values.setdefault(name, value) != value:
            raise SortalError(f"'{name}' is given two values. Give it one.")
    return values


def set_up(
    design: Design,
    models: Sequence[str],
    values: Values | None = None,
    free: Collection[str] = (),
    responses: Sequence[str] = (),
) -> list[Setup]:
    """Set up models named as `rmc`, `rmc:inference=gibbs` or `my_model.py`.

    A shared value or freed name applies to each model that has it, and must apply to one. Giving
    a parameter a value fixes it; a value under `[models]` in the design only replaces its default.
    """
    values = values or {}
    requests = [_Request(design, text, values, responses) for text in dict.fromkeys(models)]
    known = list(dict.fromkeys(name for request in requests for name in request.known))
    freeable = [name for request in requests for name in request.freeable]
    for names, choices, what in (
        (values, known, "parameter or setting"),
        (free, freeable, "parameter"),
    ):
        for name in names:
            if name not in choices:
                whose = " or ".join(f"'{request.name}'" for request in requests)
                cure = _flag_that_adds(name) or choose_from(name, dict.fromkeys(choices))
                raise SortalError(f"'{name}' is not a {what} of {whose}. {cure}")
    if both := set(values) & set(free):
        raise SortalError(f"{listed(both)} cannot be both set and free. Choose one.")
    claimed = {
        name for request in requests for name in request.known if name not in request.deferring
    }
    return [request.setup(free, claimed) for request in requests]


def flag_for(kind: str) -> str:
    """The flag with which a kind of response is fitted beside choices."""
    return f"--also {kind}" if kind in JUDGEMENTS else "--rt"


def _flag_that_adds(parameter: str) -> str:
    for kind, parameters in PARAMETERS_OF.items():
        if any(known.name == parameter for known in parameters):
            return f"It comes with {flag_for(kind)}."
    return ""


def names_taken(design: Design, model: str, responses: Sequence[str] = ()) -> list[str]:
    """The parameters and settings of a model, named as for `set_up`."""
    return _Request(design, model, {}, responses).known


def suitable_models(design: Design, responses: Sequence[str] = ()) -> list[str]:
    return [name for name in MODEL_NAMES if not why_unsuitable(design, name, responses)]


def why_unsuitable(design: Design, name: str, responses: Sequence[str] = ()) -> str | None:
    """Why a built-in model with its default settings does not suit a design. None if it does."""
    model = built_in(name)
    settings = default_settings(model, Space.of(design))
    reason = _why_unsuitable(model, design, settings)
    return reason or why_no_judgements(model, Space.of(design), settings, responses)


def default_settings(model: Model, space: Space) -> dict[str, str | int]:
    return {setting.name: setting.default for setting in model.settings_for(space)}


def all_parameters(
    model: Model, space: Space, settings: Values, responses: Sequence[str] = ()
) -> list[Parameter]:
    """The model's parameters, followed by those of the response rule and of other responses."""
    rules = (replace(p, free=p.name in model.fitted_response_rules) for p in RESPONSE_RULES)
    slopes = [judged.parameters[0] for judged in JUDGEMENTS.values() if model.ignores_items]
    others = (
        replace(parameter, free=False) if parameter in slopes else parameter
        for kind in responses
        for parameter in PARAMETERS_OF[kind]
    )
    return [*model.parameters_for(space, settings), *rules, *others]


def why_no_judgements(
    model: Model, space: Space, values: Values, responses: Sequence[str]
) -> str | None:
    kinds = [kind for kind in responses if kind in JUDGEMENTS]
    if kinds and not model.has_similarity(space, values):
        return f"it gives no similarity of an item to a category, which {series(kinds)} would need"
    return None


def _why_unsuitable(model: Model, design: Design, settings: Values) -> str | None:
    learns = {
        "inference": model.learns_from_inference,
        "observation": model.learns_from_observation,
    }
    for phase in () if all(learns.values()) else (version.phase for version in design.versions()):
        for kind in phase.kinds if phase.feedback and not phase.practice else ():
            if not learns.get(kind, True):
                return f"it cannot learn from the {kind} trials of '{phase.name}'"
    return model.why_unsuitable(Space.of(design), settings)


def check_model_tables(design: Design) -> None:
    """Find a mistake under `[models]` even if today's command does not use that model."""
    for name in design.models:
        if name not in MODEL_NAMES:
            cure = choose_from(name, MODEL_NAMES)
            raise SortalError(f"study.toml, models.{name}: there is no such model. {cure}")
        _Request(design, name, {}).setup(())


class _Request:
    """One model as the user named it. Its values come in three layers, of which the later win:
    those in study.toml, those of `--set`, and those that follow its name."""

    def __init__(
        self, design: Design, text: str, shared: Values, responses: Sequence[str] = ()
    ) -> None:
        self.design, self.responses = design, tuple(responses)
        head, colon, suffix = text.partition(".py:") if ".py" in text else text.partition(":")
        file = Path(head + (".py" if colon else "")) if ".py" in text else None
        self.source = read_text(file) if file else ""
        self.model = from_source(self.source, str(file)) if file else built_in(head)
        self.name = f"{self.model.name}:{suffix}" if suffix else self.model.name
        stored = {} if file else design.models.get(self.model.name, {})
        private = parse_assignments(suffix.split(":") if suffix else [])
        self.layers: list[tuple[str, Values]] = [
            (f"study.toml, models.{self.model.name}: ", stored),
            ("", shared),
            (f"In '{self.name}', ", private),
        ]
        space = Space.of(design)
        self.settings = {s.name: self._setting(s) for s in self.model.settings_for(space)}
        self._refuse_for(_why_unsuitable(self.model, design, self.settings))
        self.parameters = all_parameters(self.model, space, self.settings, responses)
        self.deferring = {p.name for p in self.parameters if p.defers_to_other_models}
        self.freeable = [p.name for p in self.parameters if not p.replaces]
        self.known = [*(p.name for p in self.parameters), *self.settings]
        if twice := [name for name in self.known if self.known.count(name) > 1]:
            raise SortalError(
                f"'{self.name}' has two parameters or settings named '{twice[0]}'. Every model is "
                f"given {series(p.name for p in response_parameters(responses))}, so rename or "
                "remove your own."
            )
        for place, layer in (self.layers[0], self.layers[2]):
            for name in set(layer) - set(self.known):
                cure = choose_from(name, self.known)
                raise SortalError(f"{place}'{name}' is not a parameter or setting. {cure}")

    def _refuse_for(self, reason: str | None) -> None:
        if reason:
            raise SortalError(
                f"The model '{self.name}' does not suit this study: {reason}. "
                f"These do: {listed(suitable_models(self.design, self.responses))}."
            )

    def _setting(self, setting: Setting) -> str | int:
        given = [
            (place, layer[setting.name]) for place, layer in self.layers if setting.name in layer
        ]
        if not given:
            return setting.default
        place, value = given[-1]
        if not setting.choices:
            whole = Parameter(setting.name, 1, setting.limits, integer=True, limits=setting.limits)
            return int(whole.checked(value, place))
        if value not in setting.choices:
            cure = choose_from(str(value), setting.choices)
            raise SortalError(f"{place}{setting.name} cannot be '{value}'. {cure}")
        return str(value)

    def setup(self, freed: Collection[str], claimed: Collection[str] = ()) -> Setup:
        """`claimed` are the names that some model of the fit takes without deferring."""
        deferred = self.deferring.intersection(claimed)
        freed = set(freed) - deferred
        self.layers[1] = "", {k: v for k, v in self.layers[1][1].items() if k not in deferred}
        values, free = dict[str, Any](self.settings), []
        for parameter in self.parameters:
            if parameter.replaces:
                continue
            ways = [way for way in self.parameters if parameter.name in (way.name, way.replaces)]
            chosen, fixed = {parameter.name: float(parameter.default)}, False
            for number, (place, layer) in enumerate(self.layers):
                given = [way for way in ways if way.name in layer]
                if len(given) > 1:
                    names = " and ".join(way.name for way in given)
                    raise SortalError(f"{place}{names} set the same thing. Give only one.")
                for way in given:
                    chosen = {way.name: way.checked(layer[way.name], place)}
                    fixed = number > 0 or way is not parameter
            if parameter.name in freed and parameter.name not in chosen:
                raise SortalError(
                    f"{parameter.name} cannot be free while {listed(chosen)} sets it. Remove that "
                    "value."
                )
            values |= chosen
            varies = parameter.search[0] < parameter.search[1]
            if (parameter.free or parameter.name in freed) and varies and not fixed:
                free.append(parameter)
        space, responses = Space.of(self.design), self.responses
        self._refuse_for(why_no_judgements(self.model, space, values, responses))
        inference = self.model.inference(self.settings)
        digest = source_digest(self.source) if self.source else ""
        return Setup(
            self.name,
            self.model.name,
            inference,
            values,
            tuple(free),
            digest,
            self.source,
            responses,
            self.model.learns_attention,
        )
