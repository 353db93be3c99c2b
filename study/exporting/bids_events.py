"""The events of each run in a scanner, as the rows of a BIDS events file."""

from collections.abc import Iterator, Mapping, Sequence

from ..storage.session import Session
from ..tables.table import escaped
from ..trial import RUN, TIMED_EVENTS, Response, is_correct

EVENT_COLUMNS = {
    "onset": "Seconds from the run's trigger",
    "duration": "Seconds for which it was shown; 0 for a response",
    "trial_type": "fixation, item, response or feedback",
    "trial": "The trial's number in the log",
    "phase": "The name of the phase",
    "label": "The item's category, if it has one",
    "response": "What was answered on this trial",
    "correct": "1 if that was right, else 0",
    "response_time": "Seconds from the item to the key press",
}


def events_by_run(
    session: Session, more: Mapping[int, Sequence[str]] = {}
) -> dict[int, list[list[str]]]:
    """`more` has further cells for each trial, by its number."""
    runs: dict[int, list[list[str]]] = {}
    for number, trial, response in zip(
        session.numbers, session.trials, session.responses, strict=True
    ):
        if run := response.cells.get(RUN):
            correct = str(int(is_correct(trial, response))) if trial.answer else ""
            about = [
                str(number),
                *map(escaped, (trial.phase, trial.label, response.value)),
                correct,
            ]
            about += ["" if response.rt is None else str(response.rt), *more.get(number, ())]
            runs.setdefault(int(run), []).extend([*event, *about] for event in _events(response))
    return {run: sorted(rows, key=lambda row: float(row[0])) for run, rows in runs.items()}


def _events(response: Response) -> Iterator[list[str]]:
    """An event that was cut short by a crash has no duration."""
    cells = response.cells
    for event in TIMED_EVENTS:
        if onset := cells.get(f"{event}_onset"):
            yield [onset, cells.get(f"{event}_duration", ""), event]
    if response.rt is not None:
        yield [f"{float(cells['item_onset']) + response.rt:.4f}", "0", "response"]
