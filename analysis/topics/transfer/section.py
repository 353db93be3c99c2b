from collections.abc import Iterator, Sequence

import pandas as pd

from ....study.design.schema import Design
from ....study.errors import counted, series
from ...figures.chart import MOST_LINES, Chart, line
from ...reporting.document import ReportTable, Section, Text, warning
from ...reporting.formats import share
from ...reporting.sentences import capital
from ..shared.anova_section import add_anova
from ..shared.map_figures import map_figure
from .tables import ItemTest, Profile, Transfer


def describe(transfer: Transfer, design: Design) -> Iterator[Section]:
    section = Section("Transfer", list(_scope(transfer, design)))
    beside = f", and for {transfer.model} trained on the same items" * transfer.has_predictions
    for place, table in enumerate(transfer.maps, 1):
        caption = f"Generalization maps for people{beside}."
        section.blocks += map_figure(f"generalization_{place}", caption, design, table)
    if len(transfer.agreement):
        _add_agreement(section, transfer, design)
    _add_item_tests(section, transfer, transfer.last_test, "transfer", "at transfer")
    for place, (phases, tests) in enumerate(
        zip(design.tests, transfer.earlier_tests, strict=False), 1
    ):
        _add_item_tests(section, transfer, tests, f"test{place}", f"in {series(phases)}")
    yield section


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
            f"{transfer.model} gave no predictions; the notes in participants.csv say why."
        )


def _add_agreement(section: Section, transfer: Transfer, design: Design) -> None:
    model, agreement = transfer.model, transfer.agreement
    if len(design.dimensions) != 2:  # which would have maps
        points = []
        for condition in agreement["condition"]:
            items = pd.concat(table.items[condition] for table in transfer.maps)
            points.append(line(condition, items.set_index("predicted"), "observed"))
        axes = {"x_label": f"Predicted by {model}", "y_label": "Share of responses"}
        caption = "Each transfer item's responses against the model's prediction."
        data = {"panels": [{"title": "", "series": points}], **axes}
        section.blocks.append(Chart("generalization", caption, "scatters", data))
    caption = (
        f"Squared correlations of {model}'s predictions with the mean responses to the transfer "
        "items. No parameter was fitted."
    )
    section.blocks.append(ReportTable("transfer_r2", caption, agreement))
    values = [
        share(row["r2"]) + (f" ({row['condition']})" if len(agreement) > 1 else "")
        for row in agreement.dropna(subset="r2").to_dict("records")
    ]
    # Where each person has their own items, a mean is one person's, and R² says little.
    if values and not (design.normal or design.dots):
        section.findings.append(
            f"With no fitted parameter, {model} predicted the mean transfer responses with R² = "
            f"{'; '.join(values)}."
        )


def _add_item_tests(
    section: Section, transfer: Transfer, tests: Sequence[ItemTest], stem: str, where: str
) -> None:
    for test in tests:
        name, response = f"{stem}_{test.name}", test.response
        measure = f"the share of {response} responses {where}" if response else f"accuracy {where}"
        if test.profile:
            y_label = f"P({response})" if response else "Proportion correct"
            section.blocks.append(
                _profile_figure(f"{name}_profile", measure, y_label, test.profile)
            )

        def about(term: tuple[str, ...], response: str = response) -> bool:
            """Where context has a test of its own, these uncorrected terms must not speak for
            it."""
            return not (transfer.has_context_effect and (response or "context" in term))

        add_anova(section, name, measure, test.anova, is_folded=not test.is_main, about=about)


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
