"""Trials with several items, sounds or responses, cut off half-way in the window and the browser.

Each must end with the log of a session without a window, which was stopped at the same place.
"""

import shutil

import numpy as np
import pytest
from helpers import but_for_times, log_of, sit, stop_at
from lab import seated
from online import Recording, awaited, follow, serving, tab, wait_for_notice
from wider_studies import WIDER, brief

# The number of responses after which a trial has been begun, and is not over.
MID_TRIAL = {"recognition": 4, "similarity": 1, "tones": 1, "dual-task": 3}


def rehearsed(folder, template):
    """The steps of the two sittings, and the log."""
    copy, rng = shutil.copytree(folder, folder.with_name("copy")), np.random.default_rng(0)
    before, after = Recording(rng), Recording(rng)
    before.at_trial = stop_at(MID_TRIAL[template])
    sit(copy, "1", front_end=before)
    sit(copy, "1", resume=True, front_end=after)
    return before.steps, after.steps, but_for_times(log_of(copy, "1"))


@pytest.mark.window
@pytest.mark.parametrize("template", WIDER)
def test_a_kill_in_mid_trial_loses_nothing(display, sound_card, tmp_path, template):
    folder = brief(template, tmp_path / "study")
    before, after, log = rehearsed(folder, template)
    for flags, steps in (((), before), (("--resume",), after)):
        with seated(display, folder, "1", *flags, setup=sound_card.setup) as seat:
            for _, given in steps:
                if given.rt is None:
                    seat.leave(given.key)
                else:
                    seat.next_question()
                    seat.step()  # in which any sound begins
                    seat.press(given.key, after=2)
            if flags:
                assert seat.finish()[0] == 0
            else:
                seat.next_question()
    assert but_for_times(log_of(folder, "1")) == log


@pytest.mark.browser
@pytest.mark.parametrize("template", WIDER)
def test_a_reload_in_mid_trial_loses_nothing(browser, tmp_path, template):
    folder = brief(template, tmp_path / "study")
    before, after, log = rehearsed(folder, template)
    with serving(folder) as server, tab(browser, f"{server.address}?participant=x7") as page:
        follow(page, before)
        awaited(page)
        page.reload()
        follow(page, after)
        wait_for_notice(page, "have arrived")
    assert but_for_times(log_of(folder, "web0001")) == log
