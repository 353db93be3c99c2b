"""The small dialog in which an assistant types the participant's ID.

It runs in a process of its own: Qt aborts when a system library is missing, and an open dialog
changes the screen size that PsychoPy's window is then told.
"""

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from html import escape

from ....study.errors import SortalError


@dataclass(frozen=True)
class Entry:
    participant: str = ""
    resume: bool = False
    pilot: bool = False
    groups: Sequence[str] = ()
    early: bool = False


def ask(
    title: str, entry: Entry, problem: str, given: Mapping[str, Sequence[str]], has_visits: bool
) -> Entry | None:
    """Show the dialog, filled in with `entry`. None means that it was cancelled."""
    form = {"title": title, "problem": problem, "given": given, "has_visits": has_visits}
    request = json.dumps(form | {"entry": asdict(entry)})
    # -P keeps the user's own modules, in the current folder, from being imported.
    command = [sys.executable, "-P", "-m", __name__]
    done = subprocess.run(command, input=request.encode(), capture_output=True, check=False)
    if done.returncode != 0:
        raise SortalError(
            "The dialog could not open. Give the ID with --participant instead. On Debian or "
            "Ubuntu, the dialog needs the packages libxcb-icccm4, libxcb-keysyms1 and libegl1."
        )
    answer = json.loads(done.stdout.splitlines()[-1])
    return Entry(**answer) if answer else None


def _show() -> None:
    from psychopy import gui

    request = json.load(sys.stdin)
    entry = Entry(**request["entry"])
    dialog = gui.Dlg(title=f"sortal: {request['title']}")
    if request["problem"]:
        dialog.addText(f"<p>{escape(request['problem'])}</p>", color="#b00020").setWordWrap(True)
    field = dialog.addField("participant", entry.participant, label="Participant ID")
    menus = {}
    for factor, levels in request["given"].items():
        chosen = next((name for name in levels if {name, f"{factor}={name}"} & {*entry.groups}), "")
        menus[factor] = dialog.addField(
            f"group {factor}", chosen, choices=["", *levels], label=f"<p>{escape(factor)}</p>"
        )
    or_visit = ", or start the next visit" if request["has_visits"] else ""
    dialog.addField("resume", entry.resume, label=f"Resume an unfinished session{or_visit}")
    if request["has_visits"]:
        dialog.addField("early", entry.early, label="Early (before the visit is due)")
    dialog.addField("pilot", entry.pilot, label="Pilot (kept apart from the data)")
    dialog.requiredMsg.hide()  # a note about asterisks, of which there are none
    field.setFocus()
    field.selectAll()
    values = dialog.show()
    answer = None
    if dialog.OK:
        groups = [
            f"{name}={menu.currentText()}" for name, menu in menus.items() if menu.currentText()
        ]
        resume, pilot, early = (bool(values.get(name)) for name in ("resume", "pilot", "early"))
        answer = asdict(Entry(field.text(), resume, pilot, groups, early))
    print(json.dumps(answer))


if __name__ == "__main__":
    _show()
