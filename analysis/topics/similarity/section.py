from collections.abc import Iterator

import pandas as pd

from ....study.design.schema import Design
from ....study.errors import counted
from ...figures.chart import Chart, line
from ...reporting.document import Finding, Folded, ReportTable, Section, Text
from ...reporting.formats import number, share
from ..shared.anova_section import add_anova
from ..shared.course_section import phase_number
from .tables import Similarities, Space

METHOD = (
    "Items were placed by metric multidimensional scaling, so that their Euclidean distances fit "
    "their mean dissimilarities. Stress is the share of those distances that is misfit; lower is "
    "better. The axes are the directions of greatest spread, and need not mean anything."
)


def describe(phases: list[Similarities], design: Design) -> Iterator[Section]:
    section = Section("Similarity", method=[METHOD])
    for phase, by_pair, space in phases:
        name = f"similarity_{phase_number(design, phase)}"
        if isinstance(space, Space):
            add_space(section, name, f" in {phase}", space, n_dimensions=2)
        else:
            section.blocks.append(Text(space.reason))
        if by_pair:
            add_anova(section, name, f"rated similarity in {phase}", by_pair, is_central=True)
    if design.rearranges_features:
        section.warn(
            "Counterbalancing changed how each item looked, and the maps pool those looks."
        )
    yield section


def add_space(section: Section, name: str, where: str, space: Space, n_dimensions: int) -> None:
    """A map of the solution's first two axes, its coordinates, and the fit of every solution."""
    solution = space.solutions[n_dimensions - 1]
    points = solution.coordinates.reindex(columns=["m1", "m2"], fill_value=0)
    labels = [space.labels.get(item, "") for item in points.index]
    series = [
        {"name": label, "names": list(rows.index), "x": list(rows["m1"]), "y": list(rows["m2"])}
        for label, rows in points.groupby(labels)
    ]
    data = {"panels": [{"title": "", "series": series}], "x_label": "m1", "y_label": "m2"}
    axes = f", on the first two of {n_dimensions} axes" if n_dimensions > 2 else ""
    caption = f"The items{where}{axes}. Those that were rated more alike lie closer together."
    figure = Chart(f"{name}_map", caption, "named_points", data)
    fits = pd.DataFrame(
        {"dimensions": count, "stress": fit.stress, "r2": fit.r2}
        for count, fit in enumerate(space.solutions, 1)
    )
    caption = f"The fit{where}, by the number of dimensions."
    curve = {
        "title": "",
        "series": [line("", fits.set_index("dimensions"), "stress", markers=True)],
    }
    data = {"panels": [curve], "x_label": "Dimensions", "y_label": "Stress"}
    table = ReportTable(f"{name}_fit", caption, fits)
    coordinates = ReportTable(
        f"{name}_coordinates", f"The items' coordinates{where}.", solution.coordinates.reset_index()
    )
    section.blocks += [figure, Chart(f"{name}_stress", caption, "lines", data), table]
    section.blocks.append(Folded(f"Coordinates{where}", [coordinates]))
    text = (
        f"A space of {counted(n_dimensions, 'dimension')} fitted the ratings{where} with a "
        f"stress of {number(solution.stress)}, R² = {share(solution.r2)}."
    )
    section.findings.append(Finding(text, [figure, table]))
