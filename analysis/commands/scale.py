"""`sortal scale`: from ratings of pairs to coordinates, ready for an item table."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...modeling.parallel.workers import Workers
from ...study.errors import SortalError, counted, listed
from ...study.files import write_atomically
from ...study.storage.folder import Study
from ...study.storage.loading import load_study
from ...study.tables.reader import Reading, read_table
from ...study.tables.table import MISSING_CODES, one_spelling, spelling_notices
from ..reporting.document import Section, Text
from ..reporting.page import document_files
from ..saving import save_results
from ..statistics.scaling import dissimilarity_matrix, most_dimensions, scalings
from ..topics.similarity.section import METHOD, add_space
from ..topics.similarity.tables import Space, rated_pairs, rated_phases

logger = logging.getLogger("sortal")

_FURTHER_DIMENSIONS = 2  # whose fit is shown too


def scale(
    source: Path, n_dimensions: int, pair: Sequence[str], rating: str, *, dissimilarity: bool
) -> pd.DataFrame:
    """Gives each item's coordinates, and writes a page with a map and the fit."""
    study = Study(source) if source.is_dir() else None
    labels, simulated = dict[str, str](), False
    if study is None:
        pairs = _pairs_in_file(source, pair, rating, dissimilarity)
        page = source.with_name(f"{source.stem}_scaling.html")
    elif pair or rating or dissimilarity:
        raise SortalError("--pair, --rating and --dissimilarity are for a file. Leave them out.")
    else:
        dataset, page = load_study(study), study.results_folder / "scaling.html"
        if not (phases := rated_phases(dataset)):
            raise SortalError(
                f'{source} has no ratings of pairs. Run a phase with trial = "similarity", or name '
                "a file of ratings."
            )
        if len(phases) > 1:
            logger.warning(f"This scales '{phases[0]}', the first of the phases that rate pairs.")
        (pairs, labels), simulated = rated_pairs(dataset, phases[0]), dataset.simulated
    matrix = dissimilarity_matrix(pairs)
    if not 1 <= n_dimensions <= (most := most_dimensions(matrix)):
        partners = matrix.notna().sum()
        rare = (
            f" {partners.idxmin()!r} is in only {counted(partners.min(), 'pair')}: check its name."
        )
        raise SortalError(
            f"These ratings of {len(matrix)} items can determine at most "
            f"{counted(most, 'dimension')}, and {n_dimensions} were asked for. Ask for 1 or more "
            "within that, or collect ratings of more pairs."
            + (rare if partners.min() < partners.max() else "")
        )
    space = Space(list(scalings(matrix, min(most, n_dimensions + _FURTHER_DIMENSIONS))), labels)
    add_space(section := Section("The space", [Text(METHOD)]), "scaling", "", space, n_dimensions)
    assets, title = page.with_suffix(""), f"Scaling: {source.resolve().name}"
    with Workers(1) as workers:
        files = document_files(page, title, [section], workers, simulated=simulated, assets=assets)
    if study:
        save_results(study, files, assets)
    else:
        write_atomically(page, files[page] or "")
    logger.info(f"{'SIMULATED DATA. ' * simulated}{section.findings[0].text} See {page}.")
    return space.solutions[n_dimensions - 1].coordinates.round(4).reset_index()


def _pairs_in_file(path: Path, pair: Sequence[str], rating: str, is_distance: bool) -> pd.DataFrame:
    table = read_table(path, Reading(wanted=[*pair, rating] if rating else pair))
    if len(set(pair)) != 2 or not rating:
        raise SortalError(
            f"Name the two items' columns and the rating's, as in --pair left,right --rating "
            f"rating. {path} has: {listed(table.columns)}."
        )
    ratings = pd.Series(table.numbers(rating, optional=True), dtype=float)
    usual = ratings[~ratings.isin(MISSING_CODES)]
    low, high = usual.min(), usual.max()
    is_code = ratings.isin(MISSING_CODES) & ~ratings.between(low - 1, high + 1) | (ratings < 0) & (
        low >= 0
    )
    for row in ratings.index[is_code][:1]:
        raise table.error(
            row,
            rating,
            f"{ratings[row]:g} looks like a code for a missing rating. Empty such cells.",
        )
    table = table.subset(ratings.dropna().index.tolist())
    sides = [table.filled_text(column) for column in pair]
    spelling = one_spelling(sides[0] + sides[1])
    for notice in [*table.omissions(), *spelling_notices(spelling, "the items")]:
        logger.warning(notice)
    ratings = ratings.dropna().reset_index(drop=True)
    if is_distance and ratings.min() < 0:
        raise SortalError(f"{path}: a dissimilarity cannot be below 0. Add a constant to them all.")
    if not is_distance:
        logger.info(
            f"A higher rating is taken to mean more alike, with {ratings.max():g} for no "
            "difference. If it means more different, add --dissimilarity."
        )
    first, second = ([spelling[cell] for cell in cells] for cells in sides)
    gaps = ratings if is_distance else ratings.max() - ratings
    return pd.DataFrame({"first": first, "second": second, "dissimilarity": gaps})
