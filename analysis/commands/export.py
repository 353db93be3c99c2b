"""`sortal export`: a study to deposit, as a Psych-DS bundle, in BIDS, or as one long table."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from html import escape
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from ...experiment.frontends.web.jatos_archive import DEFAULT_PLACES, export_for_jatos
from ...modeling.parallel.workers import Workers
from ...modeling.setups import set_up
from ...study.answers import questions_of
from ...study.covariates import COVARIATES_FILE, person_values
from ...study.dataset import Dataset
from ...study.design.pages import Question
from ...study.design.schema import Design
from ...study.errors import SortalError, choose_from, listed
from ...study.exporting.anonymous import anonymised, copy_study
from ...study.exporting.bids import Regressors, write_bids
from ...study.exporting.disclosure import SMALLEST_GROUP, carried_columns, identifying_columns
from ...study.files import write_new
from ...study.importing.mapping import names_in
from ...study.storage.columns import log_columns
from ...study.storage.folder import Folder, Study
from ...study.storage.loading import load_study
from ...study.storage.locks import LOCKS
from ...study.storage.record import ANALYSIS_PACKAGES, software_versions
from ...study.storage.session import Session
from ...study.storage.transaction import already_there, creating
from ...study.tables.table import escaped, for_spreadsheets, format_columns, format_rows, free_names
from ..fitting.names import model_title
from ..fitting.options import OPTIONS_FILE, FitOptions
from ..fitting.plan import without_own_models
from ..saving import cache_of, csv_text
from .predict import at_fits
from .report import report

logger = logging.getLogger("sortal")

FORMATS = ("psych-ds", "bids", "long", "jatos")


def export(
    folder: Folder,
    target: Folder,
    *,
    format: str = "psych-ds",
    key: Folder | None = None,
    jobs: int | None = None,
    free_text: bool = False,
    keep: str | Sequence[str] = (),
    places: int | None = None,
    states: str | None = None,
) -> Path:
    """Write an anonymous copy of a study to `target`, which must be new, and return that path.

    `format` is "psych-ds" (a folder with the data, a codebook and the report), "bids" (a folder,
    checked against the BIDS validator) or "long" (one CSV file). `key` names a file, outside the
    export, that will link the old IDs to the new. `free_text` keeps what people wrote, and `keep`
    names imported columns to keep though they could single someone out. The format "jatos" exports
    no data, but the study itself, to run online for `places` participants. For "bids", `states`
    names a model whose inner quantities, at each person's fit, join the trials and the events.

    >>> from sortal.analysis import simulate
    >>> from sortal.study import new_study
    >>> study = new_study("shj", "exported")
    >>> people = simulate(study, 2)
    >>> export(study, "trials.csv", format="long").name
    'trials.csv'
    """
    if format not in FORMATS:
        raise SortalError(f"There is no format '{format}'. {choose_from(format, FORMATS)}")
    study, target = Study(folder), Path(target)
    if states and format != "bids":
        raise SortalError("--states is for --format bids. Otherwise use `sortal predict --states`.")
    if format == "jatos":
        return export_for_jatos(study, target, DEFAULT_PLACES if places is None else places)
    if places is not None:
        raise SortalError("--places is for --format jatos. Leave it out.")
    if key and Path(key).resolve().is_relative_to(target.resolve()):
        raise SortalError(
            "The key undoes the replacement of IDs, so it must lie outside the export."
        )
    if format == "long" and target.is_dir():
        raise already_there(target)
    dataset, keep = load_study(study), names_in(keep) if isinstance(keep, str) else keep
    everyone = [*dataset.sessions, *(session for session, _ in dataset.excluded)]
    questions = questions_of([*(session.design for session in everyone), study.design])
    private = _free_text(questions, keep, is_wanted=free_text)
    analysed = _analysed_columns(study) if format == "psych-ds" else set()
    private += _identifying(study.design, everyone, keep, analysed)
    by_old_id = anonymised(dataset, private)
    sessions = list(by_old_id.values())
    questions = [question for question in questions if question.name not in private]
    for session, _ in dataset.excluded:
        if session.record.n_trials and not session.trials:
            logger.warning(f"{session.path} cannot be read, so the export lacks its trials.")
    excluded = {by_old_id[session.participant].participant for session, _ in dataset.excluded}
    regressors = _regressors(study, dataset, states, by_old_id, jobs) if states else Regressors()
    with ExitStack() as until_in_place:
        if key:
            until_in_place.enter_context(_key_file(Path(key), by_old_id))
        with creating(target) as draft:
            if format == "long":
                write_new(draft, for_spreadsheets(_long_table(sessions, questions, excluded)))
            elif format == "bids":
                write_bids(
                    study.design,
                    sessions,
                    questions,
                    excluded,
                    dataset.simulated,
                    regressors,
                    draft,
                )
            else:
                _write_bundle(study, dataset, by_old_id, draft, jobs)
            until_in_place.enter_context(study.unless_someone_withdrew())
    return target


def _regressors(
    study: Study, dataset: Dataset, model: str, by_old_id: dict[str, Session], jobs: int | None
) -> Regressors:
    with Workers(jobs, cache=cache_of(study)) as workers:
        table = at_fits(dataset, study, model, {}, workers, states=True)
    states = table.iloc[:, 2 + len(study.design.labels) :]
    new_ids = [by_old_id[who].participant for who in table["participant"]]
    cells = states.map(lambda value: "" if pd.isna(value) else f"{value:.6g}").to_numpy().tolist()
    title = model_title(set_up(study.design, [model])[0].name)
    return Regressors(
        {name: f"The {name} of {title}, at this person's fit" for name in states.columns},
        dict(zip(zip(new_ids, table["trial"].tolist(), strict=True), cells, strict=True)),
    )


def _free_text(questions: Sequence[Question], keep: Sequence[str], *, is_wanted: bool) -> list[str]:
    """The free text to leave out. Warns of that, and of any that stays in."""
    written = [question.name for question in questions if question.kind == "text"]
    if kept := [name for name in written if is_wanted or name in keep]:
        logger.warning(
            f"The export has the free text of {listed(kept)}. Read it for anything that could "
            "identify someone."
        )
    if left_out := [name for name in written if name not in kept]:
        logger.warning(
            f"The export leaves out the free text of {listed(left_out)}. --free-text keeps it."
        )
    return left_out


def _analysed_columns(study: Study) -> set[str]:
    """The names without which a bundle could not rebuild its results."""
    settings = study.design.analysis
    tested = (
        name for test in settings.tests for name in (*test.where, *test.effect, *test.contrast)
    )
    by = FitOptions.load(study.results_folder / OPTIONS_FILE).by
    return {*by, *settings.covariates, *settings.transfer_by, *tested}


def _identifying(
    design: Design, sessions: Sequence[Session], keep: Sequence[str], analysed: set[str]
) -> list[str]:
    """The carried columns to leave out. Warns of those, and of any that the analysis brings in."""
    for name in keep:
        if name not in (carried := carried_columns(design)):
            raise SortalError(f"--keep {name}: no import carried it. {choose_from(name, carried)}")
    written = [question.name for question in design.questions if question.kind == "text"]
    unsafe = identifying_columns(design, sessions, [*keep, *written])
    if needed := [name for name in unsafe if name in analysed]:
        logger.warning(
            f"The export includes {listed(needed)}, which the analysis uses, and which could "
            "single someone out."
        )
    if left_out := [name for name in unsafe if name not in analysed]:
        logger.warning(
            f"The export leaves out {listed(left_out)}, since fewer than {SMALLEST_GROUP} people "
            f"share some values, and could be recognised. --keep {','.join(left_out)} keeps them."
        )
    return left_out


@contextmanager
def _key_file(path: Path, by_old_id: dict[str, Session]) -> Iterator[None]:
    """Write the key before the export, so that no export lacks one, and delete it on failure.
    If an interrupted run left the same key, that file is used."""
    new_ids = [session.participant for session in by_old_id.values()]
    links = for_spreadsheets(format_columns({"participant": [*by_old_id], "exported_as": new_ids}))
    if path.is_file() and path.read_bytes() == links:
        yield
        return
    if path.exists():
        raise already_there(path)
    with creating(path) as draft:
        write_new(draft, links, sync=True)
    try:
        yield
    except BaseException:
        path.unlink()
        raise


def _long_table(
    sessions: Sequence[Session], questions: Sequence[Question], excluded: set[str]
) -> str:
    logs = [
        session.cells()
        | {
            q.name: [escaped(session.record.answers.get(q.name, ""))] * len(session.trials)
            for q in questions
        }
        for session in sessions
    ]
    names = free_names(["excluded"], (name for log in logs for name in log), "the export")
    text = [format_rows([[*map(escaped, names.values()), "excluded"]])]
    for session, log in zip(sessions, logs, strict=True):
        columns = [log.get(name) or [""] * len(session.trials) for name in names]
        flags = [str(int(session.participant in excluded))] * len(session.trials)
        text.append(format_rows(zip(*columns, flags, strict=True)))
    return "".join(text)


def _write_bundle(
    study: Study, dataset: Dataset, sessions: dict[str, Session], target: Path, jobs: int | None
) -> None:
    copy_study(study, dataset, sessions, target)
    options = FitOptions.load(study.results_folder / OPTIONS_FILE)
    if options.own_models:
        names = listed(setup.name for setup in options.own_models.values())
        logger.warning(
            f"The export leaves out your own models ({names}). Share their files beside it."
        )
        options = without_own_models(options, study.design)
    in_records = [*study.design.between, *(q.name for q in dataset.questions if q.kind != "text")]
    used = dict.fromkeys([*options.by, *study.design.analysis.covariates])
    if covariates := [name for name in used if name not in in_records]:
        _write_covariates(dataset, sessions, covariates, target)
    write_new(target / "results" / OPTIONS_FILE, options.as_json())
    if (study.results_folder / "cache").is_dir():  # results are keyed by trials, not by IDs
        shutil.copytree(study.results_folder / "cache", target / "results" / "cache")
    report(target, jobs=jobs)
    shutil.rmtree(target / "results" / "cache")
    shutil.rmtree(target / LOCKS)

    codebook = _codebook(study.design, dataset.questions, list(sessions.values()))
    write_new(target / "codebook.csv", for_spreadsheets(csv_text(codebook)))
    pins = "".join(f"{name}=={version(name)}\n" for name in ("numpy", *ANALYSIS_PACKAGES))
    write_new(target / "requirements.txt", pins)
    write_new(target / "README.md", _readme(study, dataset, options))


def _codebook(
    design: Design, questions: Sequence[Question], sessions: Sequence[Session]
) -> pd.DataFrame:
    columns = {
        column.name: column.description
        for session in sessions
        for column in log_columns(session.design)
    }
    columns |= {q.name: f"In results/participants.csv: {q.text}" for q in questions}
    given = {response.value for session in sessions for response in session.responses}
    values = {
        "label": design.all_labels,
        "response": (*design.all_labels, *sorted(given - {"", *design.all_labels})),
        "context": design.contexts,
        **design.factors,
        **{q.name: q.options for q in questions},
        **{name: dimension.values for name, dimension in design.dimensions.items()},
    }
    return pd.DataFrame(
        {"column": name, "description": text, "values": "; ".join(values.get(name, ()))}
        for name, text in columns.items()
    )


def _write_covariates(
    dataset: Dataset, sessions: dict[str, Session], names: Sequence[str], target: Path
) -> None:
    new_ids = {old.participant: sessions[old.participant].participant for old in dataset.sessions}
    people = sorted(new_ids, key=new_ids.__getitem__)
    columns = {"participant": [new_ids[who] for who in people]}
    for name in names:
        values = person_values(dataset, name)
        columns[name] = [str(values[who]) for who in people]
    write_new(target / COVARIATES_FILE, format_columns(columns))
    logger.warning(f"The export includes each person's {listed(names)}, which the analysis uses.")


def _readme(study: Study, dataset: Dataset, options: FitOptions) -> str:
    versions = software_versions()
    warning = "**SIMULATED DATA: no person gave these responses.**\n\n" if dataset.simulated else ""
    return f"""# {escape(study.design.name)}

{warning}A category-learning study in the Psych-DS layout. Participant IDs were replaced, and dates,
station names and notes were dropped.

| Path | Content |
|---|---|
| `data/` | For each participant, a CSV of trials and a JSON record of the session |
| `codebook.csv` | What each column means |
| `study.toml` | The design and the analysis settings |
| `results/` | `report.html`, its `appendix.html`, and their tables and figures |
| `requirements.txt` | The versions of the numerical libraries |

## Rebuilding the results

Install sortal {versions["sortal"]} on Python {versions["python"]}, with the libraries in
`requirements.txt`. Then, in this folder:

```
{options.command()}
sortal report .
```
"""
