"""The kinds of figure. Each takes plain lists of numbers and names.

Colours are Okabe and Ito's, and a line's dashes or a marker's shape repeat what its colour says.
"""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from ...study.design.values import EVERYONE

Panel = dict[str, Any]

_WIDTH = 7.0  # inches: a journal's two columns
_LETTERS = 110  # how many fit across that width
_MOST_PRINTED = 20  # columns of a matrix that have room for their numbers
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dvp"


def _grid(
    count: int, columns: int | None = None, height: float = 2.1, **shared: Any
) -> tuple[Figure, list[Axes]]:
    columns = min(count, columns or (4 if count in (4, 7, 8) or count > 9 else 3))
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(_WIDTH, 0.5 + height * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def _log_axis(axes: Axes, which: str, values: Sequence[float]) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    axes.set(**{f"{which}scale": "log"})
    decades = math.log10(max(values) / min(values)) if len(values) else 0
    subs = (1,) if decades > 2.2 else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=subs) if decades > 0.7 else MaxNLocator(3))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())
    if axis.get_label_text():
        axis.set_label_text(f"{axis.get_label_text()} (log scale)")


def _title(axes: Axes, text: str, n_panels: int) -> None:
    width, text = 96 // min(n_panels, 4), text.removeprefix(EVERYONE).strip()
    axes.set_title("\n".join(textwrap.fill(line, width) for line in text.splitlines()))


def _name_ticks(axes: Axes, ticks: Sequence[str]) -> None:
    names = [tick.replace("_", "\n") for tick in ticks]
    widest = max(len(line) for name in names for line in name.splitlines() or [""])
    n_columns = axes.get_subplotspec().get_geometry()[1]  # type: ignore[union-attr]
    if (widest + 1) * len(names) * n_columns > _LETTERS:
        axes.set_xticks(range(len(ticks)), [" ".join(tick.split()) for tick in ticks], rotation=90)
    else:
        axes.set_xticks(range(len(ticks)), names)


def _legend(figure: Figure, grid: Sequence[Axes]) -> None:
    entries = {
        label.removeprefix(" "): handle
        for axes in grid
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if len(entries) > 1:
        fitting = max(1, _LETTERS // (max(map(len, entries)) + 8))
        columns = min(4, len(entries), fitting)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def lines(
    panels: Sequence[Panel],
    x_label: str,
    y_label: str,
    y_range: Sequence[float] | None = None,
    level: float | None = None,
    share_x: bool = False,
    columns: int | None = None,
) -> Figure:
    """Curves, with a dotted line across each panel at `level`.

    A panel has a `title` and `series`. It may have its own `x_label` and legend (`has_legend`),
    named `ticks`, `log_x`, `log_y`, and a vertical line at `marker_x`. A series has a `name`, `x`
    and `y`. It may have an interval from `low` to `high`, drawn as a band or as `bars`, and the
    flags `steps`, `markers` and `is_data` (which draws it in black, on top). Its points are
    `joined` unless that is false.
    """
    figure, grid = _grid(
        len(panels), columns, 2.1 if len(panels) > 1 else 2.5, sharey=True, sharex=share_x
    )
    styles: dict[str, int] = {}
    for axes, panel in zip(grid, panels, strict=True):
        styles = {} if panel.get("has_legend") else styles
        for place, series in enumerate(panel["series"]):
            # Error bars stand a little apart, so that none hides another.
            shift = (
                (0.05 if series.get("joined", True) else 0.6 / len(panel["series"]))
                * (place - (len(panel["series"]) - 1) / 2)
                * series.get("bars", False)
            )
            style = -1 if series.get("is_data") else styles.setdefault(series["name"], len(styles))
            _line(axes, series | {"x": np.add(series["x"], shift)}, style)
        if level is not None:
            axes.axhline(level, color="#999999", linewidth=0.6, linestyle=":")
        if "marker_x" in panel:
            axes.axvline(panel["marker_x"], color="#555555", linewidth=0.7, linestyle="--")
        axes.xaxis.set_major_locator(
            MaxNLocator(6, integer=True, min_n_ticks=1, steps=[1, 2, 4, 5, 10])
        )
        if ticks := panel.get("ticks"):
            _name_ticks(axes, ticks)
            axes.margins(x=0.12)
        is_first = axes.get_subplotspec().is_first_col()  # type: ignore[union-attr]
        axes.set(xlabel=panel.get("x_label", x_label), ylabel=y_label if is_first else "")
        for which in "xy":
            if panel.get(f"log_{which}"):
                _log_axis(
                    axes, which, [value for series in panel["series"] for value in series[which]]
                )
        if y_range:
            axes.set(ylim=y_range)
        _title(axes, panel["title"], len(panels))
        if panel.get("has_legend"):
            axes.legend(fontsize=6)
    _legend(figure, [axes for axes in grid if not axes.get_legend()])
    return figure


def _line(axes: Axes, series: Panel, style: int) -> None:
    colour = "#000000" if style < 0 else _COLOURS[style % len(_COLOURS)]
    axes.plot(
        series["x"],
        series["y"],
        color=colour,
        linestyle=_DASHES[max(style, 0) % len(_DASHES)] if series.get("joined", True) else "",
        marker=_MARKERS[max(style, 0) % len(_MARKERS)] if series.get("markers") else "",
        markersize=3,
        drawstyle="steps-post" if series.get("steps") else "default",
        label=" " + series["name"],  # matplotlib hides a label that starts with an underscore
        zorder=3 if style < 0 else 2,
    )
    if series.get("bars"):
        axes.vlines(series["x"], series["low"], series["high"], color=colour, linewidth=0.9)
    elif "low" in series:
        axes.fill_between(
            series["x"], series["low"], series["high"], color=colour, alpha=0.15, linewidth=0
        )


def strips(panels: Sequence[Panel], groups: Sequence[str], columns: int | None = None) -> Figure:
    """A dot for each person, a row for each group, and a bar at each median. A panel has a
    `title`, `values` for each group, and maybe `hollow` flags, `log` and `marker_x`."""
    figure, grid = _grid(len(panels), columns or 3, 0.6 + 0.4 * len(groups), sharey=True)
    for axes, panel in zip(grid, panels, strict=True):
        for row, values in enumerate(panel["values"]):
            if values:
                hollow = panel["hollow"][row] if "hollow" in panel else [False] * len(values)
                _strip(axes, row, values, hollow)
        axes.set_yticks(
            range(len(groups)),
            [
                textwrap.fill(group, 20, break_long_words=False) * (group != EVERYONE)
                for group in groups
            ],
        )
        axes.set(ylim=(len(groups) - 0.5, -0.5), xlabel=panel["title"])
        if "marker_x" in panel:
            axes.axvline(panel["marker_x"], color="#555555", linewidth=0.7, linestyle="--")
        everyone = [value for values in panel["values"] for value in values]
        if panel.get("log") and everyone and min(everyone) > 0:
            _log_axis(axes, "x", everyone)
    return figure


def _strip(axes: Axes, row: int, values: Sequence[float], hollow: Sequence[bool]) -> None:
    order = np.argsort(values, kind="stable")
    x, is_hollow = np.array(values)[order], np.array(hollow)[order]
    # Steps of the golden ratio spread neighbouring dots evenly, with no random jitter.
    y = row + 0.64 * ((0.5 + 0.618034 * np.arange(len(x))) % 1 - 0.5)
    size = 12 if len(x) < 80 else 4
    axes.scatter(x[~is_hollow], y[~is_hollow], size, color=_COLOURS[0], alpha=0.6, linewidths=0)
    axes.scatter(
        x[is_hollow], y[is_hollow], size, facecolors="none", edgecolors=_COLOURS[1], linewidths=0.7
    )
    axes.vlines(float(np.median(x)), row - 0.4, row + 0.4, color="black", linewidth=1.2)


def maps(
    panels: Sequence[Panel],
    columns: int,
    x_label: str,
    y_label: str,
    colour_label: str,
    ticks: Sequence[Sequence[str]] = ((), ()),
    boundaries: Sequence[Sequence[Sequence[float]]] = (),
) -> Figure:
    """A coloured square for each item of a two-dimensional space.

    A panel has a `title`, and `x`, `y` and `values` from 0 to 1. It may have `inner` values, drawn
    as a disc inside each square, and `training` points as (x, y, whether it has the first label).
    `ticks` names the values, from 1, of a nominal axis. A boundary is a line through points.
    """
    n_title_lines = panels[0]["title"].count("\n") + 1
    height = min(2.4, 5.6 / min(columns, len(panels))) + 0.15 * n_title_lines
    figure, grid = _grid(len(panels), columns, height, sharex=True, sharey=True)
    scale: Any = {"cmap": "PuOr_r", "vmin": 0, "vmax": 1, "linewidths": 0.4}
    for axes, panel in zip(grid, panels, strict=True):
        for is_first in (True, False):
            points = [(x, y) for x, y, first in panel.get("training", []) if first == is_first]
            x, y = np.reshape(points, (-1, 2)).T
            colour = "#555555" if is_first else "white"
            axes.scatter(x, y, s=5, c=colour, edgecolors="#555555", linewidths=0.4, zorder=3)
        x, y = panel["x"], panel["y"]
        size = min(190, 7000 / max(len(x), 20) / min(columns, len(panels)) ** 1.3)
        drawn = axes.scatter(x, y, size, panel["values"], marker="s", edgecolors="#444444", **scale)
        if "inner" in panel:
            axes.scatter(x, y, 0.4 * size, panel["inner"], edgecolors="#888888", **scale)
        lines = LineCollection(
            boundaries, colors="black", linewidths=0.8, linestyles="--", zorder=0
        )
        axes.add_collection(lines, autolim=False)
        axes.set(xlabel=x_label, ylabel=y_label, box_aspect=1)
        axes.margins(0.1)
        for axis, names in zip((axes.xaxis, axes.yaxis), ticks, strict=True):
            if names:
                axis.set_ticks(range(1, len(names) + 1), names)
                axes.set(**{"xlim" if axis is axes.xaxis else "ylim": (0.5, len(names) + 0.5)})
        axes.label_outer()
        _title(axes, panel["title"], len(panels))
    figure.colorbar(
        drawn, ax=grid, label=colour_label, shrink=min(0.8, 2 / figure.get_figheight()), aspect=14
    )
    return figure


def tiles(panels: Sequence[Panel], names: Sequence[str], x_label: str) -> Figure:
    """A grid of coloured classes. A panel has a `title`, the names of its `rows`, and `codes`,
    each of which is an index into `names`, or -1 for a blank."""
    tallest = max(len(panel["rows"]) for panel in panels)
    figure, grid = _grid(len(panels), 2 if len(panels) == 4 else None, min(6, 0.7 + 0.11 * tallest))
    colours = ["white", *(_COLOURS * len(names))[: len(names)]]
    for axes, panel in zip(grid, panels, strict=True):
        codes = np.array(panel["codes"])
        edges = np.arange(codes.shape[1] + 1) + 0.5, np.arange(len(codes) + 1) - 0.5
        axes.pcolormesh(
            *edges, codes, cmap=ListedColormap(colours), vmin=-1.5, vmax=len(names) - 0.5
        )
        named = panel["rows"] if tallest <= 48 else []
        axes.set_yticks(range(len(named)), named, size=6)
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
        axes.set(xlabel=x_label)
        _title(axes, panel["title"], len(panels))
    patches = [Patch(color=colour) for colour in colours[1:]]
    figure.legend(patches, names, loc="outside lower center", ncols=3)
    return figure


def matrices(panels: Sequence[Panel], x_label: str, y_label: str) -> Figure:
    """Shares from 0 to 1, shaded and printed. A panel has a `title`, the names of its `rows` and
    `columns`, and a row of `values` for each."""
    n_rows, n_labels = max(len(panel["rows"]) for panel in panels), len(panels[0]["columns"])
    n_columns = min(len(panels), max(1, 14 // (n_labels + 1)))
    figure, grid = _grid(len(panels), n_columns, min(7, 0.6 + 0.2 * n_rows))
    for axes, panel in zip(grid, panels, strict=True):
        values = np.array(panel["values"])
        axes.imshow(
            values,
            cmap="Blues",
            vmin=0,
            vmax=1,
            aspect="auto" if n_columns > 1 else min(1, max(0.3, n_labels / 30)),
        )
        for (row, column), value in np.ndenumerate(values) if n_labels <= _MOST_PRINTED else ():
            colour = "white" if value > 0.6 else "black"
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=7, color=colour)
        axes.set_yticks(range(len(values)), panel["rows"])
        _name_ticks(axes, panel["columns"])
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.spines[:].set_visible(False)
        _title(axes, panel["title"], len(panels))
    return figure


def bounds(panels: Sequence[Panel], labels: Sequence[str], x_label: str, y_label: str) -> Figure:
    """Responses with fitted decision bounds. A panel has a `title`, `points` with their
    `responses`, and the lines of the `earlier` bounds and of the `last`."""
    figure, grid = _grid(len(panels), 5, 1.55, sharex=True, sharey=True)
    for axes, panel in zip(grid, panels, strict=True):
        points, responses = np.array(panel["points"]), np.array(panel["responses"])
        for place in range(len(labels)):
            style: Any = {"marker": "o^"[place], "color": _COLOURS[place], "linewidths": 0}
            x, y = points[responses == place].T
            axes.scatter(x, y, s=7, **style)
        for name, colour, width in (("earlier", "#b5b5b5", 0.6), ("last", "black", 1.2)):
            axes.add_collection(LineCollection(panel[name], colors=colour, linewidths=width))
        axes.set(box_aspect=1, title=panel["title"])
        axes.locator_params(nbins=3)
    figure.supxlabel(x_label, size=8)
    figure.supylabel(y_label, size=8)
    figure.legend(grid[0].collections[:2], labels, loc="outside upper center", ncols=2)
    return figure


def named_points(panels: Sequence[Panel], x_label: str, y_label: str) -> Figure:
    """A map with one unit on both axes. A series has a `name`, and its points' `names`, x and y."""
    figure, grid = _grid(len(panels), height=3.4)
    for axes, panel in zip(grid, panels, strict=True):
        for style, series in enumerate(panel["series"]):
            colour, marker = _COLOURS[style % len(_COLOURS)], _MARKERS[style % len(_MARKERS)]
            label = f" {series['name']}" if series["name"] else None
            axes.scatter(series["x"], series["y"], 22, color=colour, marker=marker, label=label)
            for name, x, y in zip(series["names"], series["x"], series["y"], strict=True):
                axes.annotate(name, (x, y), (3, 3), textcoords="offset points", fontsize=6.5)
        _title(axes, panel["title"], len(panels))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.margins(0.12)
        axes.set_aspect("equal", adjustable="datalim")
    _legend(figure, grid)
    return figure


def scatters(
    panels: Sequence[Panel], x_label: str, y_label: str, columns: int | None = None
) -> Figure:
    """A panel has a `title` and `series` of (name, x, y); maybe `log`, and `guides`: the offsets
    of lines y = x + offset."""
    figure, grid = _grid(len(panels), columns, 2.4 if len(panels) <= 3 else 1.8)
    styles: dict[str, int] = {}
    for axes, panel in zip(grid, panels, strict=True):
        for series in panel["series"]:
            style = styles.setdefault(series["name"], len(styles))
            colour, marker = _COLOURS[style % len(_COLOURS)], _MARKERS[style % len(_MARKERS)]
            axes.scatter(
                series["x"],
                series["y"],
                12,
                color=colour,
                marker=marker,
                alpha=0.75,
                linewidths=0,
                label=" " + series["name"],
            )
        values = [value for series in panel["series"] for value in (*series["x"], *series["y"])]
        ends = np.array([min(values), max(values)])
        axes.set(xlabel=x_label, ylabel=y_label, box_aspect=1)
        if panel.get("log"):
            for which in "xy":
                _log_axis(axes, which, values)
        axes.update_datalim(np.column_stack([ends, ends]))
        axes.autoscale_view()
        axes.set_autoscale_on(False)
        for offset in panel.get("guides", [0]):
            axes.plot(ends, ends + offset, color="#999999", linewidth=0.6, zorder=0)
        _title(axes, panel["title"], len(panels))
    _legend(figure, grid)
    return figure
