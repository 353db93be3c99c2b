"""Kills a whole session at seeded points, resumes it, and reports the data that each way leaves.

A point is a screen or a write to the disk. It needs a process of its own, for the audit hook.
"""

import json
import os
import random
import shutil
import signal
import sys
import zlib
from collections import defaultdict
from pathlib import Path

import remembering  # noqa: F401
from helpers import FULL_SWEEPS, log_of, sit
from sortal.experiment.screen import Input
from sortal.study.storage.folder import Study
from whole_study import whole_study

KILLS_AT_EACH_PLACE = 200 if FULL_SWEEPS else 3


class Steady:
    """It gives the same answers however often it is stopped, and fails the quiz once."""

    def __init__(self, folder, fatal=None):
        self.folder, self.fatal, self.points, self.where = folder, fatal, [], "before"

    def passing(self):
        self.points.append(self.where)
        if len(self.points) == self.fatal:
            os.kill(os.getpid(), signal.SIGKILL)

    def read(self, page):
        if page.question:
            self.where = "quiz" if page.expected else "questionnaire"
        elif "for today" in page.text:
            self.where = "between visits"
        self.passing()
        if page.expected:
            has_failed = Study(self.folder).find("1")[1].quiz_failures
            return Input("return", text=page.expected if has_failed else "1")
        if page.question:
            return Input("return", text="1" if page.question.choices else "42")
        return Input(page.key)

    def show(self, screen):
        if trial := screen.trial:
            is_after_choice = trial.asked == "rating" and trial.phase == "test"
            self.where = "between a choice and its rating" if is_after_choice else "trial"
        self.passing()
        if trial is None:
            return Input()
        keys = list(screen.inputs)
        chance = zlib.crc32(repr(trial).encode())
        return Input(keys[chance % len(keys)], rt=chance % 1000 / 1000)

    def finish(self):
        while not (found := Study(self.folder).find("1")) or found[1].status != "complete":
            sit(self.folder, "1", resume=bool(found), groups=["older"], early=True, front_end=self)


def data_of(folder):
    record = Study(folder).find("1")[1]
    return {
        "log": [row | {"interrupted": ""} for row in log_of(folder, "1")],
        "visits": [visit.after_trial for visit in record.visits],
        **record.model_dump(
            mode="json", exclude={"started", "consent", "interruptions", "visits", "design", "plan"}
        ),
    }


def sample_of(places):
    """The numbers of some points from each place in the session, so that rare places are tried."""
    rng, numbers = random.Random(0), defaultdict(list)
    for number, place in enumerate(places, 1):
        numbers[place].append(number)
    return [
        number
        for found in numbers.values()
        for number in rng.sample(found, min(len(found), KILLS_AT_EACH_PLACE))
    ]


def main(desk):
    watched = []

    def hear(event, details):
        is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if watched and (is_write or event == "os.rename"):
            watched[0].passing()

    sys.addaudithook(hear)
    watched.append(unharmed := Steady(whole_study(desk / "unharmed")))
    unharmed.finish()
    watched.clear()
    expected, outcomes = data_of(unharmed.folder), []
    for point in sample_of(unharmed.points):
        folder = whole_study(desk / "killed")
        if (child := os.fork()) == 0:
            watched.append(Steady(folder, point))
            watched[0].finish()
            os._exit(0)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        Steady(folder).finish()
        outcomes.append([unharmed.points[point - 1], status, data_of(folder) == expected])
        shutil.rmtree(folder)
    print(json.dumps({"expected": expected, "outcomes": outcomes}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
