"""Each kind of figure is rendered here. Most other tests leave their figures blank."""

import base64
import inspect
import io

import numpy as np
from PIL import Image
from sortal.analysis.figures import plots
from sortal.analysis.figures.chart import draw
from sortal.modeling.parallel.tasks import Task
from sortal.modeling.parallel.workers import Workers

AXES = {"x_label": "Across", "y_label": "Up"}
SERIES = [
    {"name": name, "x": [1, 2], "y": [0.2, 0.6], "low": [0, 0.5], "high": [0.4, 0.7]}
    for name in "ab"
]
BOUND = {"points": [[0, 1], [1, 0]], "responses": [0, 1], "earlier": [], "last": [[[0, 0], [1, 1]]]}
# A panel of each kind, and the rest of its data.
KINDS = {
    "lines": ({"series": SERIES}, AXES),
    "scatters": ({"series": SERIES}, AXES),
    "named_points": ({"series": [one | {"names": ["p", "q"]} for one in SERIES]}, AXES),
    "strips": (
        {"values": [[1, 2, 30]], "hollow": [[False, False, True]], "log": True},
        {"groups": ["a"]},
    ),
    "maps": (
        {
            "x": [0, 1],
            "y": [0, 1],
            "values": [0.1, 0.9],
            "inner": [0.3, 0.6],
            "training": [(0, 1, True)],
        },
        AXES | {"columns": 4, "colour_label": "P(A)"},
    ),
    "tiles": ({"rows": ["a"], "codes": [[0, 1]]}, {"names": ["a", "b"], "x_label": "Across"}),
    "matrices": ({"rows": ["a"], "columns": ["A", "B"], "values": [[0.1, 0.9]]}, AXES),
    "bounds": (BOUND, AXES | {"labels": ["A", "B"]}),
}


def test_each_kind_is_drawn_in_three_formats_and_the_same_in_any_process():
    public = {
        name
        for name, function in inspect.getmembers(plots, inspect.isfunction)
        if function.__module__ == plots.__name__ and name[0] != "_"
    }
    assert public == set(KINDS)
    tasks = [
        Task(draw, kind, {"panels": [{"title": "A title", **panel}], **rest}, True, [])
        for kind, (panel, rest) in KINDS.items()
    ]
    with Workers(2) as workers:
        drawn = [outcome.required() for outcome in workers.run(tasks, "Drawing")]
    assert drawn[0] == tasks[0].call()
    for files in drawn:
        svg, pdf, png = (base64.b64decode(files[suffix]) for suffix in ("svg", "pdf", "png"))
        assert b"SIMULATED DATA" in svg and b"A title" in svg
        assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf  # TrueType, embedded
        red, _, blue = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=int).T
        assert red.shape[0] == 2100  # seven inches at 300 dots each
        assert (blue - red > 40).any()  # every kind draws some of its data in blue or purple
