"""Sessions as a data frame, and choosing rows of one. pandas is loaded only when it is needed."""

import itertools
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from .design.logged import POSITION, VISIT, gap_column, has_ratings, is_probabilistic, planned_tags
from .design.schema import Design
from .errors import SortalError, listed
from .storage.columns import log_columns
from .storage.rows import every_column
from .storage.session import Session
from .tables.table import Table

if TYPE_CHECKING:
    import pandas as pd

FRAME = Path("The data frame")  # in place of a file's name

_NUMBERS = {
    **dict.fromkeys(("trial", "block", "feedback"), "int64"),
    **dict.fromkeys(("correct", "rt", "onset", "late_frames", "interrupted"), "float64"),
}


def trial_frame(design: Design, sessions: Sequence[Session]) -> "pd.DataFrame":
    """Names stay text, so `007` is never 7. An empty cell is a missing value."""
    import pandas as pd

    logs = [every_column(session.record, session.values()) for session in sessions]
    added = dict(itertools.chain(*(session.design.added_columns.items() for session in sessions)))
    names = [
        column.name for column in log_columns(design.model_copy(update={"added_columns": added}))
    ]
    dtypes = _NUMBERS | dict.fromkeys(design.dimensions_of("continuous"), "float64")
    if has_ratings(design):
        dtypes |= {"rating": "float64", "rating_rt": "float64"}
    if is_probabilistic(design):
        dtypes["rewarded"] = "float64"
    numeric = {POSITION, VISIT, gap_column("fixation"), gap_column("blank")}
    dtypes |= dict.fromkeys(numeric & set(planned_tags(design)), "float64")
    dtypes |= {name: "float64" for name, column in added.items() if column.is_number}
    columns = {}
    for name in dict.fromkeys([*names, *(name for log in logs for name in log)]):
        cells = (cell for log in logs for cell in log.get(name) or [None] * len(log["trial"]))
        columns[name] = pd.Series(
            [None if cell == "" else cell for cell in cells], dtype=dtypes.get(name)
        )
    return pd.DataFrame(columns)


def rows_chosen(frame: "pd.DataFrame", selection: Any, what: str) -> list[bool]:
    import pandas as pd

    if isinstance(selection, str):
        try:
            chosen = pd.Series(cast(Any, frame.eval(selection, local_dict={}, global_dict={})))
        except Exception as error:  # pandas raises a different class for each kind of mistake
            raise SortalError(
                f"The {what} cannot be filtered by {selection!r} ({error}). Their columns are: "
                f"{listed(frame.columns)}."
            ) from None
    else:
        chosen = pd.Series(selection)
    is_aligned = len(chosen) == len(frame) and chosen.index.isin(frame.index).all()
    if not (is_aligned and chosen.index.is_unique and pd.api.types.is_bool_dtype(chosen)):
        raise SortalError(
            f"A filter needs True or False for each of the {len(frame):,} rows of this dataset's "
            f'{what}. Give a comparison, as in "accuracy > 0.6" or "trial <= 100".'
        )
    return chosen.sort_index().fillna(False).tolist()


def first_part(session: Session, kept: Sequence[bool]) -> Session:
    """The session with only the kept trials, which must be the first ones of each problem.

    A gap is refused, since a model must learn from every trial that the person learnt from.
    """
    ended: set[tuple[str, ...]] = set()
    factors = session.design.repeated
    for trial, number, is_kept in zip(session.trials, session.numbers, kept, strict=True):
        if trial.role:  # no model learns from practice or catch trials
            continue
        problem = tuple([trial.tags[name] for name in factors])
        if not is_kept:
            ended.add(problem)
        elif problem in ended:
            raise SortalError(
                f"The filter keeps trial {number} of participant '{session.participant}' but not "
                "an earlier one, which the models need to learn from. Cut only the end of a log. "
                "To score one phase, use fit(..., on=...); for other sums, filter `.trials` itself."
            )
    return replace(
        session,
        trials=list(itertools.compress(session.trials, kept)),
        responses=list(itertools.compress(session.responses, kept)),
        kept_numbers=list(itertools.compress(session.numbers, kept)),
    )


def frame_as_table(frame: "pd.DataFrame") -> Table:
    names = [_as_text(name) for name in frame.columns]
    for name, count in Counter(names).items():
        if count > 1:
            raise SortalError(f"{FRAME} has two columns named '{name}'. Rename one of them.")
    filled = frame.astype(object).where(frame.notna(), "")
    columns = {
        name: list(map(_as_text, cells))
        for name, (_, cells) in zip(names, filled.items(), strict=True)
    }
    prints = list(map(hash, zip(*columns.values(), strict=True)))
    return Table(FRAME, columns, range(len(frame)), fingerprints=prints, unit="row", names=names)


def _as_text(cell: object) -> str:
    # One missing value turns a column of whole numbers into floats.
    is_whole = isinstance(cell, float) and cell.is_integer()
    return unicodedata.normalize("NFC", f"{cell:.0f}" if is_whole else str(cell).strip())
