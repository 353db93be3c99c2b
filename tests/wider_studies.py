"""Brief versions of the templates whose trials have several items, sounds or responses."""

from helpers import edit, study_from
from lab import QUICK
from sortal.study.storage.creation import template_design

WIDER = ("recognition", "similarity", "tones", "dual-task")
_OWN_CHANGES = {
    "dual-task": {
        "phases.0.by_condition": None,
        "phases.0.criterion": None,
        "phases.0.second_task": {"kind": "stroop", "duration": 0.02},
    },
    "scanner": {
        "phases.0.timing": {"fixation": [0.05, 0.1], "deadline": 0.1, "feedback_delay": 0.05},
        "phases.0.block": 2,
        "phases.0.break_every": 1,
        "timing.blank": 0.05,
        "timing.feedback": 0.05,
        "scanner": {"lead_in": 0.1, "lead_out": 0.1},
    },
}


def brief(template, folder, changes=None, n_trials=3):
    phases = range(len(template_design(template).phases))
    lengths = {f"phases.{number}.max_trials": n_trials for number in phases}
    study_from(template, folder, QUICK | lengths | {"analysis": {}})
    if template == "scanner":  # for a run of two trials
        rows = "d1,d2,d3,d4,label\n0,0,0,0,A\n1,1,1,1,B\n"
        (folder / "items.csv").write_text(rows, encoding="utf-8")
    return edit(edit(folder, _OWN_CHANGES.get(template, {})), changes or {})
