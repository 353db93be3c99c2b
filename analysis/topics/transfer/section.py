from collections.abc import Iterator, Sequence

from ....modeling.setups import Setup
from ....study.design.schema import Design
from ....study.errors import counted, series
from ...figures.chart import MOST_LINES, Chart, line
from ...reporting.document import Evidence, Finding, Folded, ReportTable, Section, Text, warning
from ...reporting.formats import number
from ...reporting.sentences import capital
from ..shared.anova_section import add_anova
from ..shared.map_figures import map_figure, matrix_with_table
from .tables import ItemTest, Profile, Transfer

_MOST_TOLD, _MOST_LABELS = 6, 4  # items in a sentence; labels that each get their own findings


def describe(transfer: Transfer, design: Design) -> Iterator[Section]:
    section = Section("Transfer", list(_scope(transfer, design)))
    model = transfer.model if transfer.has_predictions else None
    beside = (
        f", beside the predictions of the rational model ({model.name}) with nothing fitted"
        if model
        else ""
    )
    maps = []
    for place, table in enumerate(transfer.maps, 1):
        caption = f"People's responses to the transfer items{beside}."
        maps += map_figure(f"generalization_{place}", caption, design, table)
    section.blocks += maps
    if model:
        section.blocks.append(Text(_method(model)))
        section.method = [_method(model)] if maps and not design.analysis.transfer_by else []
    if model and len(transfer.agreement):
        _add_agreement(section, transfer, model.name, design)
    profiles = _add_item_tests(
        section, transfer, transfer.last_test, "transfer", "at transfer", design
    )
    _add_items(
        section, transfer, design, [*profiles, *maps] if design.analysis.transfer_by else maps
    )
    for place, (phases, tests) in enumerate(
        zip(design.tests, transfer.earlier_tests, strict=False), 1
    ):
        _add_item_tests(section, transfer, tests, f"test{place}", f"in {series(phases)}", design)
    yield section


def _method(model: Setup) -> str:
    values, named = model.values, ("alpha", "coupling", "clusters", "beta", "lambda", "crossover")
    fixed = ", ".join(f"{name} = {values[name]:g}" for name in named if name in values)
    return (
        f"Transfer was predicted by {model.name} (Navarro, 2010; {fixed}) from the distinct "
        f"training items, by collapsed Gibbs sampling: {counted(values['chains'], 'chain')} of "
        f"{values['samples']:,} samples, at a lag of {values['lag']}, after {values['burn_in']:,} "
        "sweeps."
    )


def _scope(transfer: Transfer, design: Design) -> Iterator[Text]:
    """Which trials count as transfer, and what is missing."""
    if transfer.earlier_tests:
        yield Text(
            f"Transfer here is the last test ({series(design.transfer)}). The maps and R² leave "
            "out earlier ones."
        )
    if transfer.is_interleaved:
        yield warning(
            "Trials without feedback came at several points in training, and are pooled here. To "
            "tell them apart, import into a new folder with their column under --transfer-by."
        )
    for column, count in transfer.n_lacking.items():
        if count:
            yield warning(
                f"The logs of {counted(count, 'participant')} have no '{column}', which was "
                "added to the design after they ran. The ANOVAs here leave them out."
            )
    if transfer.model and not transfer.has_predictions:
        yield warning(
            f"{transfer.model.name} gave no predictions; the notes in participants.csv say why."
        )


def _add_agreement(section: Section, transfer: Transfer, model: str, design: Design) -> None:
    if len(design.dimensions) != 2:  # which would have maps
        points = [
            line(name, rows.set_index("predicted"), "observed")
            for name, rows in transfer.points.items()
        ]
        axes = {"x_label": f"Predicted by {model}", "y_label": "Share of responses"}
        caption = "Each transfer item's responses against the prediction of the rational model."
        if design.normal or design.dots:
            caption += (
                " Each person had their own items, so those with like predictions are pooled."
            )
        data = {"panels": [{"title": "", "series": points}], **axes}
        section.blocks.append(Chart("generalization", caption, "scatters", data))
    caption = (
        f"Squared correlations of {model}'s predictions with the mean responses to the transfer "
        "items. No parameter was fitted."
    )
    section.blocks.append(ReportTable("transfer_r2", caption, transfer.agreement))


def _add_items(section: Section, transfer: Transfer, design: Design, figures: list[Chart]) -> None:
    """How each item was answered. With few items the short report says so, and else it points."""
    evidence: list[Evidence] = [*figures[:1]]
    if transfer.items:
        caption = "Each label's share of the responses to each transfer item: means over people."
        matrix, table = matrix_with_table("transfer_items", caption, transfer.items, "item")
        is_drawn = len(design.labels) > _MOST_LABELS or not figures
        section.blocks += [*[matrix] * is_drawn, Folded("Responses by item", [table])]
        evidence = [*(evidence or [matrix]), table]
    if (
        len(transfer.items) == 1
        and len(shares := next(iter(transfer.items.values()))) <= _MOST_TOLD
    ):
        told = (
            f"“{row.idxmax()}” to {item} ({number(row.max())})" for item, row in shares.iterrows()
        )
        text = f"The commonest response at transfer, with its mean share, was {series(told)}."
        section.findings.insert(0, Finding(text, evidence))
    elif evidence:
        section.findings.insert(
            0, Finding("The responses to each transfer item are given in", evidence)
        )


def _add_item_tests(
    section: Section,
    transfer: Transfer,
    tests: Sequence[ItemTest],
    stem: str,
    where: str,
    design: Design,
) -> list[Chart]:
    """It gives the figures. With many labels, the shares of single ones are left to the matrix."""
    figures = []
    for test in tests:
        name, response = f"{stem}_{test.name}", test.response
        measure = (
            f"the share of “{response}” responses {where}" if response else f"accuracy {where}"
        )
        y_label = f"Share of “{response}” responses" if response else "Proportion correct"
        profile = (
            [_profile_figure(f"{name}_profile", measure, y_label, test.profile)]
            if test.profile
            else []
        )
        is_main = test.is_main and not (test.name.isdigit() and len(design.labels) > _MOST_LABELS)
        section.blocks += profile if is_main else [Folded(capital(measure), profile)] * len(profile)
        figures += profile if is_main else []

        def about(term: tuple[str, ...], response: str = response) -> bool:
            """Context may have a test of its own, and accuracy as a whole always has."""
            if transfer.has_context_effect and (response or "context" in term):
                return False
            return bool(response) or not set(term) <= {*design.factors, *design.analysis.covariates}

        add_anova(
            section,
            name,
            measure,
            test.anova,
            about=about if is_main else None,
            figures=profile,
            is_folded=not is_main,
        )
    return figures


def _profile_figure(name: str, measure: str, y_label: str, profile: Profile) -> Chart:
    """Its lines are the levels of a second item column, or else the conditions."""
    (along, *others), ticks = profile.columns, profile.levels
    lines = {
        condition: [
            line(
                f"{others[-1]}: {level}" if others else condition,
                means.set_axis(list(map(ticks.index, means.index))),
                markers=True,
                bars=True,
            )
            for level, means in by_level.items()
        ]
        for condition, by_level in profile.means.items()
    }
    if len(lines) == 1 or (not others and len(lines) <= MOST_LINES):
        lines = {"": [drawn for in_panel in lines.values() for drawn in in_panel]}
    panels = [{"title": title, "series": drawn, "ticks": ticks} for title, drawn in lines.items()]
    data = {"panels": panels, "x_label": along, "y_label": y_label, "y_range": (-0.03, 1.03)}
    return Chart(name, f"{capital(measure)}: means over people, with 95% intervals.", "lines", data)
