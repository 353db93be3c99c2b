"""The means of two factors' cells, as an interaction plot."""

from collections.abc import Sequence

from ...study.design.analyses import BLOCK
from ..statistics.cells import Cells
from ..statistics.contrasts import against
from .chart import Chart

_MOST_LINES = 7


def interaction_figure(
    name: str, what: str, cells: Cells, factors: Sequence[str] = ()
) -> Chart | None:
    """Of the two factors named, or else of a design that has just two. Blocks have their curves."""
    factors = sorted(factors or cells.levels, key=lambda each: -len(cells.levels[each]))
    if len(factors) != 2 or BLOCK in factors or len(cells.levels[factors[1]]) > _MOST_LINES:
        return None
    (along, by), lines = factors, []
    for level in cells.levels[by]:
        means = [against(cells, 0, {along: each, by: level}) for each in cells.levels[along]]
        ends = {
            key: [each[own] for each in means]
            for key, own in (("y", "estimate"), ("low", "low"), ("high", "high"))
        }
        lines.append(
            {"name": f"{by}: {level}", "x": [*range(len(means))], "markers": True, "bars": True}
            | ends
        )
    title = what[0].upper() + what[1:]
    data = {
        "panels": [{"title": "", "series": lines, "ticks": cells.levels[along]}],
        "x_label": along,
        "y_label": title,
    }
    return Chart(name, f"{title}, by {along} and {by}: means, with 95% intervals.", "lines", data)
