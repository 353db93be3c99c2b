"""Schema induction beside the limited observer. Kittur, Holyoak and Hummel (2006) propose that
relations are learnt in this way, but give no equations, so these are ours.

A category's schema starts as the relations of its first member. Each later member is compared with
it with the probability `notice`, and whatever they do not share is dropped. A schema that is left
empty starts again, as the present member. The model follows the expected course of this, and takes
the relations to be independent.

    x      the item, shaped (relations, values): 1 at its value of each relation, and else 0
    S      a category's schema, shaped like x: the probability that it holds each value
    age    the expected number of comparisons that the schema has survived
    fit_k  the probability that category k's schema is not empty, and the item has all of it
    a_k    the probability that category k's schema gives the answer

When no schema answers, the observer's counts do. They count a relation at `relation_encoding` times
the rate of a feature.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...compiled import Floats
from ...model import PROPORTION, Parameter, States, Values, Varied, set_table
from ...trials import Space, Trials, first_informed_trial, nominal_cues
from ..observer.model import LimitedObserver
from . import kernel


def fit_to(schema: Floats, x: Floats) -> float:
    """fit = P(it holds no value that the item lacks) − P(it holds nothing)"""
    return float((1 - (schema * (1 - x)).sum(axis=1)).prod() - (1 - schema.sum(axis=1)).prod())


def answering(fits: Floats, ages: Floats, caution: float) -> Floats:
    """a_k = P(only k's schema fits) × age_k / (age_k + caution)"""
    alone = [fit * np.delete(1 - fits, k).prod() for k, fit in enumerate(fits)]
    return np.asarray(alone * ages / (ages + caution))


def after_member(schema: Floats, age: float, x: Floats, notice: float) -> tuple[Floats, float]:
    """A comparison keeps S x. With the probability `emptied` that is nothing, and it gives x."""
    emptied = (1 - (schema * x).sum(axis=1)).prod()
    compared, older = x * (schema + emptied), (1 - emptied) * (age + 1)
    return schema + notice * (compared - schema), age + notice * (older - age)


def with_counts(answers: Floats, counted: Floats) -> Floats:
    """P(k) = a_k + (1 − Σ a) × the observer's P(k)"""
    return np.asarray(answers + (1 - answers.sum(axis=-1, keepdims=True)) * counted)


class Schema(LimitedObserver):
    """Features are counted, as the limited observer counts them, but relations hardly are. Instead
    it keeps, for each category, the relations that all its members have shared. The defaults are
    calibrated to the summary of Kittur, Holyoak and Hummel's (2006) results."""

    name = "schema"
    settings = ()

    def parameters_for(self, space: Space, settings: Values) -> Sequence[Parameter]:
        retention, *others = super().parameters_for(space, settings)
        return (
            replace(retention, typical=(0.995, 1)),
            *others,
            Parameter("relation_encoding", 0.07, (0.003, 1), log=True, limits=PROPORTION,
                      typical=(0.01, 0.15),
                      description="The rate at which a relation is counted, as a share of a "
                      "feature's. At 1, with a notice of 0, this is the limited observer."),
            Parameter("notice", 0.9, (0, 1), limits=PROPORTION, typical=(0.2, 1),
                      description="How often a member is compared with its category's schema."),
            Parameter("caution", 15, (0.5, 100), log=True, free=False,
                      description="The comparisons that a schema must survive to be half trusted."),
        )  # fmt: skip

    def why_unsuitable(self, space: Space, settings: Values) -> str | None:
        if reason := super().why_unsuitable(space, settings):
            return reason
        cure = "mark them with relation = true under [dimensions], or import with --relations"
        return None if space.relations else f"no dimension is a relation ({cure})"

    def predict_plainly(self, trials: Trials, values: Values) -> Floats:
        answers = np.array([answer for answer, _ in _schemas(trials, values)])
        return with_counts(answers, super().predict_plainly(trials, values))

    def predict_many(self, trials: Trials, values: Values, varied: Varied, seed: int) -> Floats:
        answers = kernel.run(trials, set_table(values, varied, ["notice", "caution"]))
        return with_counts(answers, super().predict_many(trials, values, varied, seed))

    def inner_states(self, trials: Trials, values: Values, seed: int) -> States:
        answers, schemas = map(np.array, zip(*_schemas(trials, values), strict=True))
        held = schemas.sum(axis=3).mean(axis=1).T
        return {"schema_answers": answers.sum(axis=1)} | {
            f"in_schema_{name}": row for name, row in zip(trials.space.relations, held, strict=True)
        }


def _schemas(trials: Trials, values: Values) -> Iterator[tuple[Floats, Floats]]:
    """For each trial, a and every category's S."""
    codes, sizes = nominal_cues(trials)
    items = (codes[:, trials.space.is_relation, None] == np.arange(max(sizes))).astype(float)
    schemas, ages = np.zeros((trials.n_labels, *items.shape[1:])), np.zeros(trials.n_labels)
    first_informed = first_informed_trial(trials)
    for trial, (x, label) in enumerate(zip(items, trials.label, strict=True)):
        fits = np.array([fit_to(schema, x) for schema in schemas])
        yield answering(fits, ages, values["caution"]) * (trial >= first_informed), schemas.copy()
        if label >= 0:
            notice = values["notice"] if schemas[label].any() else 1
            schemas[label], ages[label] = after_member(schemas[label], ages[label], x, notice)
