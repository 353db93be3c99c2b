"""A figure as plain data, drawn for a notebook or as files that have the same bytes each time."""

import base64
import io
import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .fonts import embedding_only_glyphs, families_of, fonts_for

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "text.parse_math": False,  # a label with $ in it is text
    "svg.fonttype": "none",
    "svg.hashsalt": "sortal",
    "pdf.fonttype": 42,  # journals ask for embedded TrueType
}
_METADATA: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
FORMATS = tuple(_METADATA)
MOST_LINES = 7  # that one panel can tell apart


@dataclass(frozen=True)
class Chart:
    """`plot` names a function in `plots`, and `data` holds its arguments as plain values."""

    name: str
    caption: str
    plot: str
    data: dict[str, Any]
    simulated: bool = False

    @property
    def n_panels(self) -> int:
        return len(self.data["panels"])

    @property
    def n_parts(self) -> int:
        """Its panels or its rows, whichever are more."""
        return max(self.n_panels, len(self.data.get("groups", ())))

    @property
    def fonts(self) -> list[str]:
        return fonts_for(json.dumps(self.data, ensure_ascii=False))


def line(name: str, points: "pd.DataFrame", y: str = "mean", **style: bool) -> dict[str, Any]:
    """A series for the plot `lines`, along the table's index, with any `low` and `high`."""
    band = {end: points[end].tolist() for end in ("low", "high") if end in points}
    return {"name": name, "x": points.index.tolist(), "y": points[y].tolist(), **band, **style}


def strip_panel(
    groups: Mapping[str, "pd.DataFrame"], title: str, column: str, hollow: str = "", **axis: float
) -> dict[str, Any]:
    """A panel for the plot `strips`: a dot for each person, open where `hollow` is true."""
    present = [rows[rows[column].notna()] for rows in groups.values()]
    values = [rows[column].astype(float).tolist() for rows in present]
    flags = {"hollow": [rows[hollow].eq(True).tolist() for rows in present]} if hollow else {}
    return {"title": title, "values": values, **flags, **axis}


@contextmanager
def _plotted(
    plot: str, data: dict[str, Any], simulated: bool, fonts: Sequence[str]
) -> Iterator["Figure"]:
    import matplotlib.style

    from . import plots

    style = _STYLE | {"font.family": families_of(fonts)}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings(action="ignore"):
        figure = getattr(plots, plot)(**data)
        if simulated:
            figure.suptitle("SIMULATED DATA", x=0.995, ha="right", size=7, color="#a33b00")
        yield figure


def figure_of(chart: Chart, *, simulated: bool) -> "Figure":
    with _plotted(chart.plot, chart.data, simulated or chart.simulated, chart.fonts) as figure:
        figure.draw_without_rendering()  # ticks take their style when they are first drawn
    return figure


def draw(plot: str, data: dict[str, Any], simulated: bool, fonts: Sequence[str]) -> dict[str, str]:
    """Each format's file, in base 64."""
    files = {}
    with _plotted(plot, data, simulated, fonts) as figure, embedding_only_glyphs():
        if layout := figure.get_layout_engine():  # once, where saving would do so for each format
            layout.execute(figure)
            figure.set_layout_engine(None)
        for suffix, metadata in _METADATA.items():
            buffer = io.BytesIO()
            options: Any = {"pil_kwargs": {"compress_level": 2}} if suffix == "png" else {}
            figure.savefig(buffer, format=suffix, dpi=300, metadata=metadata, **options)
            files[suffix] = base64.b64encode(buffer.getvalue()).decode()
    return files
