"""Turning a plot into SVG, PDF and PNG files, the same bytes each time."""

import base64
import io
import warnings
from typing import Any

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


def draw(plot: str, data: dict[str, Any], simulated: bool) -> dict[str, str]:
    """Each format's file, in base 64."""
    import matplotlib.style

    from . import plots

    pass

    files = {}
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(action="ignore"):
        figure = getattr(plots, plot)(**data)
        if simulated:
            figure.suptitle("SIMULATED DATA", x=0.995, ha="right", size=7, color="#a33b00")
        for suffix, metadata in _METADATA.items():
            buffer = io.BytesIO()
            options = {"pil_kwargs": {"compress_level": 2}} if suffix == "png" else {}
            figure.savefig(buffer, format=suffix, dpi=300, metadata=metadata, **options)
            figure.set_layout_engine(None)  # laid out once; doing so is most of the time
            files[suffix] = base64.b64encode(buffer.getvalue()).decode()
    return files
