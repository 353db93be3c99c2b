"""Numbers and tables as a paper prints them."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

_HEADINGS = {
    "epsilon_gg": "ε (GG)",
    "p_gg": "p (GG)",
    "p_holm": "p (Holm)",
    "partial_eta2": "η²p",
    "generalized_eta2": "η²G",
    "eta2_low": "η²p from",
    "eta2_high": "η²p to",
    "low": "95% from",
    "high": "95% to",
    "chi2": "χ²",
    "r2": "R²",
    "mse": "MSE",
    "bf10": "BF₁₀",
    "sha256": "SHA-256",
    "log_evidence_error": "± (Monte Carlo)",
    **{name: name for name in ("p", "t", "n", "df", "df1", "df2")},
}
_INTERVALS = {
    ("low", "high"): ("estimate", "mean", "median", "power"),
    ("eta2_low", "eta2_high"): ("partial_eta2",),
}
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "×": r"$\times$", "−": "$-$", "±": r"$\pm$"},
    **{"η²p": r"$\eta^2_p$", "η²G": r"$\eta^2_G$", "χ²": r"$\chi^2$", "²": "$^2$"},
    **{"α": r"$\alpha$", "β": r"$\beta$", "γ": r"$\gamma$", "ε": r"$\epsilon$", "λ": r"$\lambda$"},
    **{"φ": r"$\phi$", "₁₀": "$_{10}$", "[": "{[}", "]": "{]}"},
}


def heading(column: str) -> str:
    words = re.sub(r"\b(aic|bic|sd|se)\b", lambda found: found[0].upper(), column.replace("_", " "))
    is_condition = ", " in column  # the user's own levels keep their case
    return _HEADINGS.get(column) or (column if is_condition else words[:1].upper() + words[1:])


def number(value: float) -> str:
    """Two decimals, or fewer for a large number and more for a small one."""
    size = abs(value)
    if math.isnan(value):
        return "–"
    if size >= 1e9 or 1e-12 < size < 1e-4:
        return f"{value:.1e}".replace("-", "−")
    if size >= 100:
        decimals = 0 if size >= 1000 else 1
    else:
        decimals = 2 if size >= 0.1 or size <= 1e-12 else 3 if size >= 0.01 else 4
    return f"{round(value, decimals) + 0:,.{decimals}f}".replace("-", "−")


def share(value: float, decimals: int = 2) -> str:
    """A number that cannot exceed 1, without its leading zero."""
    if math.isnan(value):
        return "–"
    return f"{value:.{decimals}f}".replace("0.", ".", 1).replace("-", "−")


def p_value(p: float) -> str:
    if p < 0.001:
        return "< .001"
    return share(p, 4 if round(p, 3) == 0.05 else 3)  # .050 could be on either side of .05


def p_statement(p: float) -> str:
    return f"p {p_value(p)}" if p < 0.001 else f"p = {p_value(p)}"


def degrees(df: float) -> str:
    return f"{round(df, 2):g}"


def effect_name(effect: str) -> str:
    return effect.replace(":", " × ")


def _cell(column: str, value: Any) -> str:
    if isinstance(value, str):
        return effect_name(value) if column == "effect" else value
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if column in ("p", "p_gg", "p_holm"):
        return p_value(value)
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if column.startswith(("df", "best_by")):
        return degrees(value)
    return share(value, 3) if re.search("eta2|epsilon|share|exceedance", column) else number(value)


def _formatted_rows(
    frame: pd.DataFrame, is_verbatim: bool = False
) -> tuple[list[bool], list[list[str]]]:
    """Which columns are numeric, and every cell as text."""
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    names = ["" if is_verbatim else name for name in frame.columns]
    rows = frame.itertuples(index=False, name=None)
    return numeric, [list(map(_cell, names, row)) for row in rows]


def printed(
    frame: pd.DataFrame, is_verbatim: bool = False
) -> tuple[list[str], list[bool], list[list[str]]]:
    """The headings, which columns are numeric, and the cells. An interval follows its estimate."""
    numeric, rows = _formatted_rows(frame, is_verbatim)
    cells = {name: [row[place] for row in rows] for place, name in enumerate(frame.columns)}
    intervals = {}
    for (low, high), estimates in _INTERVALS.items():
        estimate = next((name for name in estimates if name in cells), None)
        if estimate and low in cells and high in cells and not is_verbatim:
            ends = zip(cells.pop(low), cells.pop(high), strict=True)
            intervals[estimate] = [
                "–" if start == "–" else f"[{start}, {end}]" for start, end in ends
            ]
    columns: list[tuple[str, bool, list[str]]] = []
    for name, is_number in zip(frame.columns, numeric, strict=True):
        if name in cells:
            columns.append((name if is_verbatim else heading(name), is_number, cells[name]))
        if name in intervals:
            columns.append(("95% CI", True, intervals[name]))
    headings, aligned, texts = zip(*columns, strict=True)
    return list(headings), list(aligned), list(map(list, zip(*texts, strict=True)))


def plain_table(frame: pd.DataFrame) -> str:
    """The table as aligned text, for a terminal."""
    numeric, rows = _formatted_rows(frame)
    rows.insert(0, [heading(column) for column in frame.columns])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in rows
    )


_SPECIAL = re.compile("|".join(map(re.escape, _LATEX)))


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _LATEX[found[0]], text)


def latex_table(frame: pd.DataFrame, caption: str, is_verbatim: bool = False) -> str:
    """A table for the booktabs package."""
    headings, numeric, rows = printed(frame, is_verbatim)
    head, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in [headings, *rows])
    alignment = "".join("r" if right else "l" for right in numeric)
    opening = [
        r"\begin{table}",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}",
    ]
    closing = [r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join([*opening, r"\toprule", head, r"\midrule", *body, *closing])
