"""The report's methods, written from the design that the sessions ran with."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from ...experiment.trial_kinds.base import kinds_of
from ...stimuli.appearance import Appearance
from ...stimuli.checks import checked_images
from ...stimuli.generators.base import generator_of
from ...stimuli.looks.base import has_sounds, look_of
from ...study.dataset import Dataset
from ...study.design.items import items_digest
from ...study.design.logged import has_inference, has_ratings, has_second_task
from ...study.design.mistakes import DesignError
from ...study.design.schema import VARIED, Design
from ...study.errors import SortalError, counted, series
from ..fitting.names import model_title
from .document import Block, Folded, ReportTable, Section, Text, warning
from .formats import number
from .pictures import examples
from .procedure import procedure

_MOST_NAMED = 12  # levels of a factor


def method_and_materials(dataset: Dataset, folder: Path) -> tuple[list[Block], Section]:
    """The Method as far as its analysis, and the appendix's section on the stimuli."""
    sessions = [session for session in dataset.sessions if session.trials] or dataset.sessions
    versions = Counter(
        session.design.model_dump_json(exclude={"analysis", "models", "exclude"})
        for session in sessions
    )
    usual, count = versions.most_common(1)[0]
    design, materials = Design.model_validate_json(usual), Section("Stimuli")
    method: list[Block] = []
    if count < len(sessions):
        method.append(
            warning(f"This describes the design as {count} of the {len(sessions)} sessions ran it.")
        )
    method += [
        Text(" ".join([*_participants(dataset, design), *_design(design)])),
        Text(" ".join([*_stimuli(design, folder), *how_chosen(design)])),
    ]
    if design.runnable:
        try:
            checked_images(design, folder)
            galleries = list(examples(design, Appearance(design, folder)))
            method += galleries[:1]
            materials.blocks += galleries[1:]
        except (SortalError, DesignError):
            text = "The stimuli cannot be pictured, since an image file is missing or unreadable."
            materials.blocks.append(warning(text))
    if design.items:
        caption = "The item table. An empty phase or condition means all."
        table = ReportTable("items", caption, _item_table(design), is_verbatim=True)
        materials.blocks.append(Folded("The items", [table]))
    return [*method, Text(" ".join(procedure(dataset, design)))], materials


def _item_table(design: Design) -> pd.DataFrame:
    assert design.items is not None
    often = design.items.frequency
    table = pd.DataFrame(
        {"phase": " | ".join(item.phases), **item.condition, **item.features, **item.tags}
        | {"context": item.context, "label": item.label, **({often: item.times} if often else {})}
        for item in design.items.rows
    ).fillna("")
    return table.loc[:, (table != "").any()]


def design_and_stimuli(design: Design, folder: Path) -> list[str]:
    return [" ".join(["Design.", *_design(design)]), " ".join(_stimuli(design, folder))]


def _participants(dataset: Dataset, design: Design) -> Iterator[str]:
    sessions = [session for session in dataset.sessions if session.trials]
    who = "simulated participant" if dataset.simulated else "participant"
    yield f"Design. The analysis covers {counted(len(sessions), who)}."
    origins = (session.record.origin for session in sessions)
    if models := sorted({str(origin["model"]) for origin in origins if "model" in origin}):
        yield f"Their responses were drawn from the model {series(models)}."
        if "schema" in models:
            yield (
                "That model was built and calibrated to find relational family resemblance hard, "
                "so such an effect here is no evidence about people."
            )
        has_forecasts = any("response_values" in session.record.origin for session in sessions)
        if has_forecasts:
            yield "Their times were drawn from accumulators, with values fitted to nobody."
        if has_inference(design):
            yield "Inferences were not: they favoured the value most often seen with the category."
        kinds = [kind for version in design.versions() for kind in kinds_of(version.phase)]
        has_new_labels = any(phase.has_new_labels for phase in design.phases)
        if (
            any(kind.asks and not kind.is_modelled for kind in kinds)
            or has_second_task(design)
            or has_new_labels
        ):
            yield "Responses that no model gives were drawn by simple rules, fitted to nobody."
        if has_ratings(design):
            how = "followed the model's similarities or beliefs" if has_forecasts else "were random"
            yield f"Ratings of typicality or confidence {how}."
        if design.questions:
            yield "Answers to questions were drawn at random."


def _levels(levels: Sequence[str]) -> str:
    return series(levels, "or") if len(levels) <= _MOST_NAMED else f"{len(levels)} levels"


def _design(design: Design) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for name, levels in design.factors.items():
        how = f"varied {'within' if name in design.repeated else 'between'} participants"
        if name in design.given:
            how = "was a group that participants belonged to, and was not assigned"
            yield f"The factor {name} ({_levels(levels)}) {how}."
        else:
            alike.setdefault(how, []).append(f"{name} ({_levels(levels)})")
    for how, factors in alike.items():
        yield f"The factor{'s' * (len(factors) > 1)} {series(factors)} {how}."
    if not design.runnable:
        yield (
            "The trials were collected with other software and imported, so their presentation "
            "is not described here."
        )
        return
    if any(len(design.factors[name]) > 1 for name in design.between if name not in design.given):
        inside = f", within each level of {series(design.given)}" if design.given else ""
        yield f"Conditions were assigned in randomly permuted blocks{inside}."
    if design.within:
        yield (
            f"Each participant had {counted(len(design.problems), 'problem')}, in an order that "
            "was counterbalanced by a Williams square."
        )
    if balanced := counterbalanced(design):
        opening = (
            "Within each condition, counterbalancing" if design.factors else "Counterbalancing"
        )
        yield f"{opening} covered {series(balanced)}."


def counterbalanced(design: Design) -> list[str]:
    names = {
        "keys": "the response keys",
        "labels": "the category names",
        "colours": "the context colours",
        "dimensions": "which feature showed each dimension",
        "values": "which form of a feature showed each value",
    }
    balanced = [
        names[name] for name in design.counterbalance if name != "colours" or design.contexts
    ]
    generator = generator_of(design)
    if len(set(generator.variants)) > 1:
        balanced.append(generator.what_varies)
    return balanced


def _stimuli(design: Design, folder: Path) -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for name, dimension in design.dimensions.items():
        kind = counted(len(dimension.values), "value") if dimension.values else "continuous"
        alike.setdefault(kind, []).append(name)
    dimensions = [
        f"{len(names)} continuous dimensions"
        if len(names) > 8 and kind == "continuous"
        else f"{series(names)} ({kind}{' each' * (len(names) > 1 and kind != 'continuous')})"
        for kind, names in alike.items()
    ]
    yield (
        f"Stimuli. Items belonged to the categories {series(design.labels)}, and varied on "
        f"{', and on '.join(dimensions)}."
    )
    if design.stimulus:
        display = design.display
        size = (
            f"{display.size:g} degrees"
            if display.units == "degrees"
            else f"{display.size:g} of the screen's height"
        )
        looks = [look_of(design, folder, look).description for look in design.stimulus.sets]
        what = looks[0] if len(set(looks)) == 1 else f"{series(looks)} in successive problems"
        is_seen = not has_sounds(design)
        yield f"Each was {what}{f', drawn within a square of {size}' * is_seen}."
        if varied := [
            f"{name} ({feature.dimension})"
            for name, feature in design.stimulus.features.items()
            if name != feature.dimension
        ]:
            before = ", before counterbalancing," if design.rearranges_features else ""
            before = f" in the first problem{before}" if len(looks) > 1 else before
            yield f"The features that varied{before} were {series(varied)}."
        if design.shown_labels:
            yield f"Participants knew the categories as {series(design.shown_labels)}."
        if design.stimulus.shuffle_places:
            yield "The cues' places were shuffled on every trial."
    if design.contexts:
        shown = ", shown as the background colour" if design.runnable else ""
        yield (f"Each appeared in a context ({series(design.contexts, 'or')}){shown}.")
    if design.runnable:
        yield from filter(None, [generator_of(design).method()])


def aim_of_search(models: Iterable[str], parameters: Sequence[str]) -> str:
    titles = series(map(model_title, models))
    return f"estimate {series(parameters)} of {titles}" if parameters else f"tell {titles} apart"


def how_chosen(design: Design) -> Iterator[str]:
    """What any searches did. It is in the past tense in a pre-registration too."""
    for found in design.optimized:
        aim = aim_of_search(found.models, found.parameters)
        shown = number if found.parameters else "{:.1%}".format
        measure = "the share of simulated people whose own model won"
        if found.parameters:
            measure = "the correlation of true and estimated values"
        yield (
            f"A search by simulation chose {VARIED[found.varied]}, to "
            f"{aim}. On new draws, it raised {measure} from {shown(found.before)} to "
            f"{shown(found.after)} (95% CI of the gain [{shown(found.low)}, {shown(found.high)}])."
        )
    if design.optimized and design.optimized[-1].items != items_digest(design):
        yield "The items or their order were edited after that search."


def what_models_see(design: Design) -> Iterator[str]:
    if len(design.dimensions_of("continuous")) > 1:
        how = "all by one factor" if design.shared_unit else "each to a range of 1"
        yield f"For the models, the continuous dimensions were scaled {how}."
    unused = {
        phase.name: None
        for phase, _, _ in design.versions()
        if not phase.practice
        and (phase.has_new_labels or not all(kind.is_modelled for kind in kinds_of(phase)))
    }
    if unused:
        yield f"The trials of {series(unused)} were ignored by the models."


def analysis_plan(design: Design) -> Iterator[str]:
    """How the data are analysed. It needs none, so a pre-registration can hold the same words."""
    settings = design.analysis
    yield "A missed response was scored as wrong."
    if any(version.phase.criterion for version in design.versions()):
        window = "on a sliding window" if settings.ttc == "sliding" else "at the ends of blocks"
        yield (
            f"Trials to criterion were counted {window}. In ANOVAs a non-learner scored the cap "
            "plus one, and anyone who stopped early was left out."
        )
        yield (
            "In analyses by block, a learner counted as error-free after their last trial."
            if settings.after_criterion == "error-free"
            else "ANOVAs by block covered the trials until the first learner left."
        )
    yield from what_models_see(design)
    if settings.bin:
        yield f"Blocks were bins of {counted(settings.bin, 'trial')}."
    for name, labels in settings.recode.items():
        yield f"A response of {series(labels, 'or')} was coded as {name}."
    yield (
        "ANOVAs used Type III sums of squares, with the Greenhouse-Geisser correction for "
        "within-participant effects, and α = .05. Their means weigh every cell equally."
    )
    if settings.covariates:
        yield f"Comparisons were adjusted for {series(settings.covariates)}, centred on the mean."
    yield (
        "BF₁₀ is the evidence for an effect over none, with a Cauchy prior of scale 0.707 on its "
        "standardized size (Rouder et al., 2009)."
    )
