"""Applying the rules under `[exclude]`. They are applied afresh at each load, and never stored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from .dataset import TESTED, Dataset
from .design.online import ONLINE_LEVEL
from .errors import counted, listed
from .storage.session import Session


def screened(dataset: Dataset) -> Dataset:
    """The dataset without those who break a rule, and with warnings about the rest."""
    kept, excluded = [], list(dataset.excluded)
    for session in dataset.sessions:
        if reason := broken_rule(dataset, session):
            excluded.append((session, reason))
        else:
            kept.append(session)
    analysed = replace(dataset, sessions=kept, excluded=excluded)
    notices = [*_cap_notices(dataset), *_online_notices(analysed), *_untaught_notices(analysed)]
    return replace(analysed, notices=dataset.notices + notices)


def broken_rule(dataset: Dataset, session: Session) -> str | None:
    rules = dataset.design.exclude
    if rules.unfinished and not dataset.finished(session):
        return "Rule: did not finish"
    accuracy, median_rt = session.accuracy(), session.median_rt
    if rules.min_accuracy and accuracy is not None and accuracy < rules.min_accuracy:
        return f"Rule: accuracy below {rules.min_accuracy:g}"
    if rules.max_misses is not None and session.n_misses > rules.max_misses * session.n_asked:
        return f"Rule: missed more than {rules.max_misses:g} of the trials"
    if rules.min_median_rt and median_rt is not None and median_rt < rules.min_median_rt:
        return f"Rule: median response time below {rules.min_median_rt:g} s"
    on_catch = session.catch_accuracy
    if rules.min_catch_accuracy and on_catch is not None and on_catch < rules.min_catch_accuracy:
        return f"Rule: accuracy on catch trials below {rules.min_catch_accuracy:g}"
    least = rules.min_second_task_accuracy
    if least and (on_second := session.second_task_accuracy) is not None and on_second < least:
        return f"Rule: accuracy on the second task below {least:g}"
    if (most := rules.max_quiz_failures) is not None and session.record.quiz_failures > most:
        return f"Rule: failed the quiz more than {counted(most, 'time')}"
    return None


def _cap_notices(dataset: Dataset) -> Iterator[str]:
    """Warnings of what is assumed about imported data whose phases have no cap on trials."""
    design = dataset.design
    if design.runnable:
        return
    if design.exclude.unfinished and not any(p.criterion or p.max_trials for p in design.phases):
        yield (
            "The rule `unfinished` excludes nobody, since no phase says when it ends. Give one "
            "max_trials or a criterion in study.toml."
        )
    for phase in (phase for phase in design.phases if phase.criterion and not phase.max_trials):
        ends = [
            len(run.scores(phase.name)) for run in dataset.runs if dataset.stopped_in(run, phase)
        ]
        if ends:
            length, count = Counter(ends).most_common(1)[0]
            yield (
                f"With no cap given, it is taken to be the longest log, "
                f"{counted(dataset.longest[phase.name], 'trial')}. So {len(ends)} who ended "
                "sooner without reaching the criterion count as stopped, not as non-learners"
                + (f" ({count} of them at trial {length})" if count > 1 else "")
                + ". Set max_trials in study.toml."
            )


def _online_notices(dataset: Dataset) -> Iterator[str]:
    design = dataset.design
    is_a_factor = any(ONLINE_LEVEL in design.factors[name] for name in design.given)
    if dataset.mixes_lab_and_online and not is_a_factor:
        yield (
            f"Some people were tested in the lab and some online. To allow for it, put "
            f'"{TESTED}" among the covariates under [analysis].'
        )


def _untaught_notices(dataset: Dataset) -> Iterator[str]:
    """A warning about people who were never taught some of the study's labels."""
    lacking, design = [], dataset.design
    for run in dataset.runs:
        taught = [trial.taught for trial in run.trials if trial.taught in design.labels]
        if len(taught) >= 5 * len(design.labels) and len(set(taught)) < len(design.labels):
            lacking.append(run.name)
    if lacking:
        yield (
            f"Some of the labels were never taught to {listed(lacking, 5)}. The models still count "
            "them as choices, and the observers and gcm only guess until they have seen every "
            "label. Put conditions with different labels in separate studies."
        )
