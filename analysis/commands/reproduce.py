"""The whole reproduction, as one document."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from ...modeling.parallel.workers import Cache, Workers
from ...study.errors import series
from ...study.storage.folder import Folder
from ...study.storage.transaction import changing
from ..papers.claims import AGREEMENT
from ..papers.classics.base_rates import base_rates, read_choices
from ..papers.classics.table import classic_section, classic_table
from ..papers.kittur import kittur
from ..papers.navarro import Navarro
from ..papers.shj import read_means, shj
from ..papers.sweep import sweep
from ..reporting.document import Finding, ReportTable, Section, Text
from ..reporting.page import document_files
from ..saving import save

REPORT_NAME = "reproduction.html"


def reproduce(
    folder: Folder = "reproduction",
    *,
    nosofsky: Folder | None = None,
    kruschke: Folder | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Recompute the papers' results, and write them to `reproduction.html` in a folder.

    `nosofsky` and `kruschke` are CSV files of people's means in those experiments. Without them,
    the models' fits to those means are "not checkable". It takes minutes, and keeps finished work
    in the folder, so a second run is quick.

    Returns a data frame with a row for each published number, with ours and a `verdict`. Its
    `attrs["classic_results"]` says which model shows which classic result.

    >>> table = reproduce("papers", jobs=1)  # doctest: +SKIP
    """
    folder = Path(folder)
    observed = read_means(Path(nosofsky)) if nosofsky else None
    choices = read_choices(Path(kruschke)) if kruschke else None
    assets = folder / "reproduction_files"
    with Workers(jobs, scheduler, Cache(assets / "cache")) as workers:
        navarro = Navarro(workers)
        sections = navarro.sections()
        rivals, rival_claims = sweep(workers)
        chips, chip_claims = kittur(workers)
        six_types, six_claims = shj(workers, observed)
        inverse, inverse_claims = base_rates(workers, choices)
        classics = classic_table(workers)
        claims = [*navarro.claims, *rival_claims, *chip_claims, *six_claims, *inverse_claims]
        table = pd.DataFrame(map(asdict, claims))
        counts = series(
            f"{count} {verdict}" for verdict, count in Counter(table["verdict"]).items()
        )
        about = (
            "Everything of ours here is computed from the models, and no participant is involved."
        )
        summary = Section(
            "Published and ours",
            [
                Text(f"{about} {AGREEMENT}"),
                ReportTable("published", "Published numbers beside ours.", table),
            ],
            [Finding(f"Of {len(table)} published results: {counts}.")],
        )
        title = "The published results, recomputed"
        files = document_files(
            folder / REPORT_NAME,
            title,
            [summary, classic_section(classics), *sections, rivals, chips, six_types, inverse],
            workers,
            simulated=False,
            assets=assets,
        )
    with changing(folder) as transaction:
        save(transaction, files, assets)
    table.attrs["classic_results"] = classics.to_dict("list")
    return table
