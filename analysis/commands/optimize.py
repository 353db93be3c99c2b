"""`sortal optimize`: a new study whose design tells models apart, or measures a parameter."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import platformdirs

from ...experiment.checks import checked_appearance
from ...modeling.parallel.tasks import Task
from ...modeling.parallel.workers import Cache, Workers
from ...stimuli.checks import checked_images, lookalikes
from ...study.design.items import item_columns, path_in_study, with_rows
from ...study.design.reading import load_design
from ...study.design.schema import Design, Item
from ...study.design.texts import materials_of
from ...study.errors import SortalError, choose_from
from ...study.files import try_writing, write_new
from ...study.importing.mapping import names_in, parse_test
from ...study.storage.description import DESCRIPTION_FILE, description_of
from ...study.storage.folder import Folder, Study
from ...study.storage.transaction import creating, require_new
from ..planning.disagreement import item_predictions
from ..planning.optimizing.goal import Goal
from ..planning.optimizing.search import judge, search
from ..planning.optimizing.sheet import cautions, conclusions, search_sections
from ..planning.optimizing.variations import VARIATIONS
from ..planning.optimizing.writing import changed_files
from ..planning.simulated_choices import rival_setups
from ..reporting.page import document_files
from ..saving import Files

_MOST_ROUNDS, _MOST_ITEMS = 1000, 2000


@dataclass(frozen=True)
class Optimization:
    """What `optimize` found.

    improved: whether the new study has a new design. If not, it is a copy of the first.
    gains: the score `before` and `after`, and the `gain` with its 95% interval from `low` to
        `high`. The first row is for typical `people`, and the others test how far the gain holds.
    notes: the conclusions, and what to check before running the study.
    report: the path of the page that explains it.
    """

    improved: bool
    gains: pd.DataFrame
    notes: list[str]
    report: Path


def optimize(
    folder: Folder,
    target: Folder,
    models: Sequence[str],
    *,
    vary: str = "labels",
    parameters: Sequence[str] = (),
    keep: Sequence[str] = (),
    balanced: bool = False,
    min_accuracy: float = 0,
    rounds: int = 30,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Optimization:
    """Search for a better design, and write it to `target` as a study that is ready to run.

    The aim is to tell the `models` apart or, given one model, to estimate its `parameters`. `vary`
    is "labels" (the category structure), "test" (its items) or "order" (that of training). `keep`
    holds the items that pass any of its tests, such as "item=A1,A2". With `balanced`, the
    categories get no more unequal. `min_accuracy` is what every model must reach by the end of
    training.

    The study in `folder` is untouched, and no session gets longer. Returns an `Optimization`.

    >>> from sortal.study import new_study
    >>> study = new_study("custom", "first")
    >>> found = optimize(study, "second", ["guess", "guess"], rounds=1, jobs=1)
    >>> found.improved, found.gains["after"].tolist()  # nothing tells a model from itself
    (False, [0.5, 0.5, 0.5])
    """
    study, target = Study(folder), Path(target)
    design = study.design
    _check(study, target, vary, rounds, models)
    named = names_in(parameters) if isinstance(parameters, str) else tuple(parameters)
    goal = Goal(tuple(rival_setups(design, models)), named, min_accuracy)
    goal.check()
    checked_appearance(design, study.folder)
    checked_images(design, study.folder)
    is_held = _held_by(design, [keep] if isinstance(keep, str) else keep)
    variation, seed = (
        VARIATIONS[vary](design, is_held, balanced),
        design.seed if seed is None else seed,
    )
    request = Task(_unfinished, str(target.resolve())).key()
    with _unfinished(request) as cache, Workers(jobs, scheduler, cache) as workers:
        new = search(variation, goal, rounds, seed, workers)
        judgement = judge(design, new, goal, seed, workers)
        improved = not judgement.obstacle
        shown = [design, new] if improved else [design]
        predictions = [item_predictions(one, goal.setups, seed, workers) for one in shown]
        sections = search_sections(variation, new, goal, judgement, predictions)
        page, title = Path("results", "optimize.html"), f"Design search: {design.name}"
        files = document_files(
            page, title, sections, workers, simulated=True, assets=page.with_suffix("")
        )
        if improved:
            changed = changed_files(study, variation, new, goal, judgement)
            files |= {path_in_study(Path(), name): content for name, content in changed}
        notes = [*conclusions(goal, judgement), *(cautions(variation) if improved else ())]
        notes += _write(study, target, files)
    return Optimization(improved, judgement.gains, notes, target / page)


def _check(study: Study, target: Path, vary: str, rounds: int, models: Sequence[str]) -> None:
    if not models:
        raise SortalError("Name the models to tell apart, as in --model gcm --model prototype.")
    if vary not in VARIATIONS:
        raise SortalError(f"A search cannot vary '{vary}'. {choose_from(vary, VARIATIONS)}")
    if not 1 <= rounds <= _MOST_ROUNDS:
        raise SortalError(f"A search cannot have {rounds:,} rounds. Give 1 to {_MOST_ROUNDS:,}.")
    if (n_items := len(study.design.item_rows)) > _MOST_ITEMS:
        raise SortalError(
            f"The table has {n_items:,} items, and the limit is {_MOST_ITEMS:,}. Use fewer."
        )
    if target.resolve().is_relative_to(study.folder.resolve()):
        raise SortalError(
            f"A search leaves {study.folder} untouched. Name a new folder outside it."
        )
    require_new(target)


def _held_by(design: Design, tests: Sequence[str]) -> Callable[[Item], bool]:
    """Tests are written as for `import`, on the columns of the item table."""

    def cells(row: Item, column: str) -> list[str]:
        (cell,) = item_columns(with_rows(design, [row]))[column]
        return cell.split("|") if column == "phase" else [cell]

    parsed = list(map(parse_test, tests)) if design.items else []
    for text, (column, passes) in zip(tests, parsed, strict=False):
        if column not in (columns := item_columns(design)):
            raise SortalError(
                f"--keep {text}: the items have no such column. {choose_from(column, columns)}"
            )
        if not any(passes(cell) for row in design.item_rows for cell in cells(row, column)):
            known = dict.fromkeys(filter(None, columns[column]))
            raise SortalError(
                f"--keep {text} holds no item. {choose_from(text.partition('=')[2], known)}"
            )
    return lambda row: any(passes(cell) for column, passes in parsed for cell in cells(row, column))


@contextmanager
def _unfinished(name: str) -> Iterator[Cache | None]:
    """A cache outside both studies, which lasts only if the search is cut short."""
    folder = platformdirs.user_cache_path("sortal", False) / "searches" / name
    try:
        try_writing(folder)
    except OSError:
        yield None
        return
    yield Cache(folder)
    shutil.rmtree(folder, ignore_errors=True)


def _write(study: Study, target: Path, files: Files) -> list[str]:
    """The first study's materials, and then these files. Gives any warnings about the stimuli."""
    design = study.design
    font = [name for name in [design.display.font] if name and (study.folder / name).is_file()]
    copies = {
        path_in_study(Path(), name): path_in_study(study.folder, name).read_bytes()
        for name in (study.design_path.name, *materials_of(design), *font)
    }
    with creating(target) as draft:
        for name, content in (copies | files).items():
            if content is not None:
                write_new(draft / name, content, sync=True)
        new = load_design(draft / study.design_path.name)
        write_new(draft / DESCRIPTION_FILE, description_of(draft / DESCRIPTION_FILE, [new]))
        return lookalikes(new, checked_appearance(new, draft))
