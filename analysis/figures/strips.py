"""A dot for each person, by condition."""

from typing import Any

import pandas as pd


def strip_panel(
    groups: dict[str, pd.DataFrame], title: str, column: str, hollow: str = ""
) -> dict[str, Any]:
    present = [rows[rows[column].notna()] for rows in groups.values()]
    panel = {"title": title, "values": [rows[column].astype(float).tolist() for rows in present]}
    return panel | (
        {"hollow": [rows[hollow].eq(True).tolist() for rows in present]} if hollow else {}
    )
