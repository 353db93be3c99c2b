"""The search, and the judgement of what it finds.

Each round tries some neighbours of the best design so far, all on the same simulated people and
orders. The next round draws new ones, so no design wins for long by suiting one draw. The last
leaders then meet on further draws, and the winner is judged on draws that chose nothing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....modeling.parallel.tasks import Task
from ....modeling.parallel.workers import Workers
from ....study.design.schema import Design
from ....study.progress import progress
from ....study.seeds import derive_seed, random_stream
from ...statistics.contrasts import one_sample
from ..simulated_choices import tell_duration
from .goal import LAPSING, TYPICAL, WIDER, Goal, Score, score
from .variations import Variation

JUDGING_ORDERS = {TYPICAL: 24, WIDER: 8, LAPSING: 8}
LONGEST = 1.05  # the mean session, over the first design's; it is only known to a few percent

_NEIGHBOURS, _ORDERS_A_ROUND = 12, 2
_FINALISTS, _FINAL_ORDERS = 6, 6
_PENALTY = 5  # on the aim, for each unit by which a limit is broken
_SLACK = 0.01  # of an accuracy


class Judgement(NamedTuple):
    gains: pd.DataFrame  # by kind of people: `before`, `after`, and the gain with its interval
    before: Score  # with typical people
    after: Score
    obstacle: str  # why the new design is not taken; empty if it is


def search(variation: Variation, goal: Goal, n_rounds: int, seed: int, workers: Workers) -> Design:
    original, best, leaders = variation.original, variation.start, [variation.start]
    everyone = list(range(len(original.groups)))
    n_searched = sum(len(part.groups) for part in variation.parts) * n_rounds
    n_judged = (_FINALISTS + 1) * _FINAL_ORDERS + 2 * sum(JUDGING_ORDERS.values())
    n_scores = n_searched * (_NEIGHBOURS + 2) * _ORDERS_A_ROUND + n_judged * len(everyone)
    tell_duration(
        "The search", lambda n: score(best, goal, [0], seed, fraction=n), n_scores, workers
    )
    with progress("Searching", n_rounds * len(variation.parts)) as advance:
        for number in range(n_rounds):
            seeds = [derive_seed(seed, "search", number, n) for n in range(_ORDERS_A_ROUND)]
            for place, part in enumerate(variation.parts):
                rng = random_stream(seed, "changes", number, place)
                tried = [best, *(variation.neighbour(best, part, rng) for _ in range(_NEIGHBOURS))]
                best = _best_of(tried, original, goal, part.groups, seeds, workers)
                advance()
            leaders += [best] * (best is not leaders[-1])
    seeds = [derive_seed(seed, "final", n) for n in range(_FINAL_ORDERS)]
    winner = _best_of(leaders[-_FINALISTS:], original, goal, everyone, seeds, workers, "Choosing")
    return variation.finished(winner) if winner is not original else original


def _scores(
    designs: Sequence[Design],
    goal: Goal,
    groups: Sequence[int],
    seeds: Sequence[int],
    workers: Workers,
    description: str = "",
    people: str = TYPICAL,
) -> list[list[Score]]:
    """For each design, a score for each seed."""
    tasks = [
        Task(score, design, goal, groups, seed, people) for seed in seeds for design in designs
    ]
    found = [outcome.required() for outcome in workers.run(tasks, description)]
    return [found[place :: len(designs)] for place in range(len(designs))]


def _mean(scores: Sequence[Score]) -> Score:
    success, aim, n_trials = np.mean(
        [[s["success"], s["aim"], s["n_trials"]] for s in scores], 0
    ).tolist()
    accuracy = np.mean([one["accuracy"] for one in scores], axis=0).tolist()
    return Score(success=success, aim=aim, n_trials=n_trials, accuracy=accuracy)


def _best_of(
    designs: Sequence[Design],
    original: Design,
    goal: Goal,
    groups: Sequence[int],
    seeds: Sequence[int],
    workers: Workers,
    description: str = "",
) -> Design:
    """The first wins a tie."""
    found = _scores([original, *designs], goal, groups, seeds, workers, description)
    first, *others = map(_mean, found)

    def merit(found: Score) -> float:
        longer = max(0, found["n_trials"] / first["n_trials"] - 1)
        too_hard = max(0, goal.min_accuracy - min(found["accuracy"]))
        return round(found["aim"] - _PENALTY * (longer + too_hard), 6)

    return designs[int(np.argmax(list(map(merit, others))))]


def judge(original: Design, new: Design, goal: Goal, seed: int, workers: Workers) -> Judgement:
    """Each order has its own people, so the interval over orders covers the luck of both."""
    everyone, rows, means = list(range(len(original.groups))), [], {}
    for people, n_orders in JUDGING_ORDERS.items():
        seeds = [derive_seed(seed, "judging", people, n) for n in range(n_orders)]
        found = _scores([original, new], goal, everyone, seeds, workers, "Judging", people)
        before, after = (pd.Series([one["success"] for one in scores]) for scores in found)
        gain = (after - before).mean()
        test = one_sample(after - before, 0) if (after - before).nunique() > 1 else {}
        rows.append(
            {"people": people, "before": before.mean(), "after": after.mean(), "gain": gain}
            | {end: test.get(end, gain) for end in ("low", "high")}
        )
        means[people] = list(map(_mean, found))
    gains, (old_score, new_score) = pd.DataFrame(rows), means[TYPICAL]
    obstacles = {
        "its gain was not reliable": not gains["low"][0] > 0,
        "its sessions would be longer": new_score["n_trials"] > LONGEST * old_score["n_trials"],
        "not every model could learn it": min(new_score["accuracy"]) < goal.min_accuracy - _SLACK,
    }
    obstacle = next((reason for reason, holds in obstacles.items() if holds), "")
    return Judgement(gains, old_score, new_score, obstacle)
