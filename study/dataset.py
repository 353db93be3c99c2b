"""A study in memory: its design, people and trials. Every analysis is a function of one."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .answers import answer_columns, attention_of, covariate_columns, questions_of
from .design.criterion import trials_to_criterion
from .design.logged import has_ratings, is_probabilistic
from .design.pages import Question
from .design.phases import Phase
from .design.schema import Design
from .errors import SortalError, counted
from .frames import first_part, frame_as_table, rows_chosen, trial_frame
from .storage.record import Slot
from .storage.session import Session
from .tables.table import Table, free_names

if TYPE_CHECKING:
    import pandas as pd

    Selection = str | Sequence[bool] | pd.Series[bool]


TESTED = "tested"  # a fact about each person: `lab` or `online`


@dataclass(frozen=True, repr=False)
class Dataset:
    """A study's design, participants and trials, in memory.

    Get one from `load`, `from_frame`, `combine` or `sortal.analysis.simulate_dataset`, and pass
    it to `fit` or `predict`. It never changes: its methods return a new dataset.

    - `people` is a data frame with a row for each participant who is analysed.
    - `trials` is a data frame with a row for each of their trials, with the columns of a log.
    - `design` has the settings of `study.toml` as its attributes.
    - `filter` keeps part of the data, and `with_covariates` adds facts about people.

    Its other attributes are for sortal's own use, and may change.

    >>> from sortal.analysis import simulate_dataset
    >>> dataset = simulate_dataset("shj", 6, jobs=1)
    >>> dataset.design.labels
    ('A', 'B')
    >>> sorted(dataset.people["type"])
    ['I', 'II', 'III', 'IV', 'V', 'VI']
    >>> dataset.trials["trial"].head(3).tolist()
    [1, 2, 3]
    """

    design: Design
    sessions: list[Session]
    longest: Counter[str]  # the most trials of each phase in any imported log, excluded or not
    excluded: list[tuple[Session, str]] = field(default_factory=list)  # with the reason
    withdrawn: list[Slot] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    read_covariates: Callable[[], Table] | None = None  # read only when they are asked for

    @classmethod
    def of(cls, design: Design, sessions: list[Session]) -> "Dataset":
        longest: Counter[str] = Counter()
        for session in sessions:
            for run in () if session.design.runnable else session.runs():
                longest |= Counter(trial.phase for trial in run.trials)
        return cls(design, sessions, longest)

    def __repr__(self) -> str:
        noun = "simulated participant" if self.simulated else "participant"
        trials = counted(sum(len(session.trials) for session in self.sessions), "trial")
        return f"<Dataset {self.design.name!r}: {counted(len(self.sessions), noun)}, {trials}>"

    @property
    def trials(self) -> "pd.DataFrame":
        """A row for each trial. Editing this copy changes nothing: use `filter` to drop trials."""
        return self._trials.copy()

    @cached_property
    def _trials(self) -> "pd.DataFrame":
        return trial_frame(self.design, self.sessions)

    @property
    def people(self) -> "pd.DataFrame":
        """A row for each participant who is analysed."""
        import pandas as pd

        people = pd.DataFrame(
            {"participant": session.participant, **session.condition}
            | self.summary_of(session)
            | attention_of(session)
            | {"source": session.record.source}
            for session in self.sessions
        ).astype({"accuracy": float, "median_rt": float})
        columns = answer_columns(self.questions, self.sessions)
        if self.read_covariates:
            covariates = covariate_columns(self.read_covariates(), list(people["participant"]))
            columns |= {name: values for name, values in covariates.items() if name not in columns}
        extra = pd.DataFrame(columns).drop(columns=self.design.between, errors="ignore")
        names = free_names(list(people.columns), extra.columns, "the people")
        return people.join(extra.rename(columns=names))

    @property
    def questions(self) -> list[Question]:
        return questions_of([*(session.design for session in self.sessions), self.design])

    def summary_of(self, session: Session) -> dict[str, Any]:
        design = self.design
        optional: dict[str, object] = {
            "rewarded": session.rewarded if is_probabilistic(design) else None,
            "mean_rating": session.mean_rating if has_ratings(design) else None,
        }
        if self.has_online_sessions and TESTED not in design.factors:
            optional[TESTED] = where_tested(session)
        return {
            "status": "complete" if self.finished(session) else "stopped",
            "n_trials": session.n_trials,
            "n_misses": session.n_misses,
            "accuracy": session.accuracy(),
            "median_rt": session.median_rt,
        } | {name: value for name, value in optional.items() if value is not None}

    def filter(
        self, *, people: "Selection | None" = None, trials: "Selection | None" = None
    ) -> "Dataset":
        """Keep some of the participants, or the first part of their trials.

        `people` selects rows of `self.people`, and `trials` rows of `self.trials`. Each is either a
        pandas query, such as "accuracy > 0.6", or True or False for every row.

        Returns a new dataset, whose report counts those left out as excluded. Raises `SortalError`
        if no trial is kept, or if a trial is kept and an earlier one of the same problem is not:
        a model must learn from every trial that the participant learnt from.

        >>> from sortal.analysis import simulate_dataset
        >>> dataset = simulate_dataset("shj", 6, jobs=1)
        >>> dataset.filter(people="type in ['I', 'II']", trials="trial <= 16")
        <Dataset 'Six types of category': 2 simulated participants, 32 trials>
        """
        sessions = self.sessions
        if trials is not None:
            kept = iter(rows_chosen(self._trials, trials, "trials"))
            sessions = [
                first_part(session, [next(kept) for _ in session.trials]) for session in sessions
            ]
        stays = [trials is None or bool(session.trials) for session in sessions]
        if people is not None:
            chosen = rows_chosen(self.people, people, "people")
            stays = [first and second for first, second in zip(stays, chosen, strict=True)]
        staying = list(itertools.compress(sessions, stays))
        if not any(session.trials for session in staying):
            raise SortalError("The filter keeps no trial. Check its names and values.")
        pairs = zip(self.sessions, stays, strict=True)
        gone = [(session, "Filtered out") for session, stay in pairs if not stay]
        return replace(self, sessions=staying, excluded=[*self.excluded, *gone])

    def with_covariates(self, frame: "pd.DataFrame") -> "Dataset":
        """Add facts about the participants, in place of a study's `covariates.csv`.

        `frame` has a `participant` column, and a column for each covariate. Returns a new dataset,
        in which the covariates are columns of `people` and can be named in `fit(..., by=...)`.

        >>> import pandas as pd
        >>> from sortal.analysis import simulate_dataset
        >>> ages = pd.DataFrame({"participant": ["sim001", "sim002"], "age": [19, 72]})
        >>> simulate_dataset("custom", 2, jobs=1).with_covariates(ages).people["age"].tolist()
        [19.0, 72.0]
        """
        table = frame_as_table(frame)
        return replace(self, read_covariates=lambda: table)

    @cached_property
    def runs(self) -> list[Session]:
        """The sessions, split by problem. Analyses identify a run by its index in this list."""
        return [run for session in self.sessions for run in session.runs()]

    def cap(self, run: Session, phase: str) -> int:
        """The most trials allowed in a phase. For imported data, by default the longest log's."""
        return run.phase(phase).max_trials or self.longest[phase]

    def finished(self, session: Session) -> bool:
        """Whether a session ran to its end. For imported data, only a criterion or cap tells."""
        if session.design.runnable:
            return session.finished
        runs = session.runs() if session.design.problem else [session]
        return not any(self.stopped_in(run, phase) for run in runs for phase in run.design.phases)

    def stopped_in(self, run: Session, phase: Phase) -> bool:
        """Whether a run ended in this phase before it reached either the criterion or the cap."""
        if not (phase.criterion or phase.max_trials):
            return False
        scores, sliding = run.scores(phase.name), run.design.analysis.ttc == "sliding"
        reached = trials_to_criterion(scores, phase, sliding=sliding)
        return not reached and len(scores) < self.cap(run, phase.name)

    @cached_property
    def has_online_sessions(self) -> bool:
        return any(session.record.is_online for session in self.sessions)

    @property
    def mixes_lab_and_online(self) -> bool:
        return len(set(map(where_tested, self.sessions))) > 1

    @property
    def simulated(self) -> bool:
        return any(session.record.source == "simulated" for session in self.sessions)

    @property
    def warnings(self) -> list[str]:
        return (["These participants are SIMULATED."] if self.simulated else []) + self.notices


def where_tested(session: Session) -> str:
    return "online" if session.record.is_online else "lab"
