"""Numbers and tables as a paper prints them."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

from ...study.design.values import EVERYONE
from ..fitting.names import model_label

_HEADINGS = {
    "epsilon_gg": "ε (GG)",
    "p_gg": "p (GG)",
    "p_exploratory": "p (Holm, over all)",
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
    "d_prime": "d′",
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
    size = abs(float(f"{value:.{2 if abs(value) < 1 else 4}g}"))  # as it will be once rounded
    if math.isnan(value):
        return "–"
    if size >= 1e9 or 1e-12 < size < 1e-4:
        return f"{value:.1e}".replace("-", "−")
    if size >= 10:
        decimals = 0 if size >= 1000 else 1
    else:
        decimals = 2 if size >= 0.1 or size <= 1e-12 else 3 if size >= 0.01 else 4
    return f"{round(value, decimals) + 0:,.{decimals}f}".replace("-", "−")


def statistic(value: float) -> str:
    """An F, t or χ²."""
    return f"{round(value, 2) + 0:,.2f}".replace("-", "−") if abs(value) < 1e9 else number(value)


def bayes_factor(value: float) -> str:
    """Always BF₁₀: the evidence for an effect over none."""
    return "> 1,000" if value > 1000 else number(value)


def share(value: float, decimals: int = 2) -> str:
    """A statistic that cannot exceed 1, such as η² or R², without its leading zero. A score, such
    as accuracy, is a `number`."""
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
    return f"{df:.2f}".rstrip("0").rstrip(".")


def effect_name(effect: str) -> str:
    return effect.replace(":", " × ")


def _cell(column: str, value: Any) -> str:
    if isinstance(value, str):
        return effect_name(value) if column == "effect" else value
    if pd.isna(value):
        return "–"
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if column in ("p", "p_gg", "p_holm", "p_exploratory"):
        return p_value(value)
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if column.startswith(("df", "best_by", "people_best_by")):
        return degrees(value)
    if column in ("F", "t", "chi2", "statistic", "bf10"):
        return bayes_factor(value) if column == "bf10" else statistic(value)
    return (
        share(value)
        if re.search("eta2|epsilon|exceedance|^r2$|people's_own", column)
        else number(value)
    )


def _formatted_rows(
    frame: pd.DataFrame, is_verbatim: bool = False
) -> tuple[list[bool], list[list[str]]]:
    """Which columns are numeric, and every cell as text."""
    numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    names = ["" if is_verbatim else name for name in frame.columns]
    rows = frame.to_numpy(object).tolist()
    return numeric, [list(map(_cell, names, row)) for row in rows]


def corrected_for_sphericity(frame: pd.DataFrame) -> pd.DataFrame:
    """An ANOVA's table with one p and one pair of degrees of freedom for each test: the corrected
    ones. Its ε is kept only if there was something to correct."""
    if "p_gg" not in frame:
        return frame
    epsilon = frame["epsilon_gg"]
    corrected = frame.assign(
        df1=frame["df1"] * epsilon, df2=frame["df2"] * epsilon, p=frame["p_gg"]
    )
    return corrected.drop(columns=["p_gg", *["epsilon_gg"] * bool(np.allclose(epsilon, 1))])


def _with_models_in_words(frame: pd.DataFrame) -> pd.DataFrame:
    """A name with settings, such as `gcm:recency=yes`, is for typing and not for reading."""
    in_words = {
        column: [model_label(name) if ":" in name else name for name in frame[column]]
        for column in ("model", "true_model")
        if column in frame
    }
    return frame.assign(**in_words) if in_words else frame


def printed(
    frame: pd.DataFrame, is_verbatim: bool = False
) -> tuple[list[str], list[bool], list[list[str]]]:
    """The headings, which columns are numeric, and the cells.

    An interval follows its estimate, and an SD its mean. A study of one condition needs no column
    for it.
    """
    if not is_verbatim:
        frame = _with_models_in_words(corrected_for_sphericity(frame))
    numeric, rows = _formatted_rows(frame, is_verbatim)
    columns = [
        (str(name), is_number, [row[place] for row in rows])
        for place, (name, is_number) in enumerate(zip(frame.columns, numeric, strict=True))
    ]
    cells, merged, shown = {name: texts for name, _, texts in columns}, {EVERYONE}, []
    intervals = {}
    for ends, estimates in () if is_verbatim else _INTERVALS.items():
        if (
            estimate := next((name for name in estimates if name in cells), None)
        ) and cells.keys() >= set(ends):
            pairs = zip(*(cells[end] for end in ends), strict=True)
            intervals[estimate] = ["–" if low == "–" else f"[{low}, {high}]" for low, high in pairs]
            merged.update(ends)
    for name, is_number, texts in columns:
        if name in merged or set(texts) == {EVERYONE}:
            continue
        if sds := cells.get(f"{name} SD"):
            texts = [
                mean if sd == "–" else f"{mean} ({sd})" for mean, sd in zip(texts, sds, strict=True)
            ]
            merged.add(f"{name} SD")
        shown.append((name if is_verbatim else heading(name), is_number, texts))
        shown += [("95% CI", True, intervals[name])] if name in intervals else []
    headings, aligned, by_column = zip(*shown, strict=True)
    return list(headings), list(aligned), list(map(list, zip(*by_column, strict=True)))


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
