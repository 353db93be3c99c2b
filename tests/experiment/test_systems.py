"""Windows and macOS, imitated: neither has been tried."""

import os
import platform
import subprocess
import sys
from types import SimpleNamespace

import pytest
from helpers import study_from
from lab import QUICK, seated
from sortal.experiment.frontends.psychopy import systems
from sortal.study import SortalError
from sortal.study.storage.folder import Study


def imitating(change, display, folder):
    """The change is applied to PsychoPy's window, as `self`, once it has opened."""
    setup = f"import platform\ndef change(self): {change}\nafter(visual.Window, '__init__', change)"
    return seated(display, folder, "1", setup=setup)


@pytest.mark.window
@pytest.mark.parametrize(
    "change",
    [
        "platform.mac_ver = lambda: ('13.6', (), ''); "
        "self.backend.refreshEventHandlerMacOS = lambda: None",
        "from psychopy.tools import systemtools; systemtools.isRegisteredApp = lambda: False; "
        "keyboard.KeyboardDevice._instance.muteOutsidePsychopy = True",
        "swap = self.backend.swapBuffers; "
        "self.backend.swapBuffers = lambda *given: (swap(*given), clock.advance(0.15))",
    ],
    ids=[
        "a display link that never calls back",
        "a window that seems not to be in front",
        "a driver that returns long after it has painted",
    ],
)
def test_a_session_runs_despite(display, tmp_path, change):
    with imitating(change, display, study_from("custom", tmp_path, QUICK)) as seat:
        seat.begin()
        seat.answer("f")
        assert seat.n_logged() == 1


@pytest.mark.window
def test_escape_works_when_the_keyboard_is_dead(display, tmp_path):
    change = "keyboard.Keyboard.getKeys = lambda *_, **__: []"
    with imitating(change, display, study_from("custom", tmp_path, QUICK)) as seat:
        seat.leave("Escape")
        seat.wait_for("text")
        seat.press("Escape")
        assert "the quit key was pressed" in seat.finish()[1]


@pytest.mark.window
def test_a_text_too_tall_is_refused_on_a_retina_screen(display, tmp_path):
    folder = study_from("custom", tmp_path, {"texts.too_slow": "line\n" * 36})
    change = (
        "visual.TextStim.boundingBox = property(lambda text, box=visual.TextStim.boundingBox: "
        "[side / 2 for side in box.fget(text)]); "
        "self.winHandle._width //= 2; self.winHandle._height //= 2"
    )
    with imitating(change, display, folder) as seat:
        assert "texts.too_slow: the text does not fit" in seat.finish()[1]


def test_later_macs_keep_their_display_link(monkeypatch):
    monkeypatch.setattr(platform, "mac_ver", lambda: ("14.0", (), ""))
    backend = SimpleNamespace(refreshEventHandlerMacOS="link")
    systems.drop_dead_display_link(backend)
    assert backend.refreshEventHandlerMacOS == "link"


def test_windows_refuses_joined_characters_and_warns_of_keys(tmp_path, sortal, monkeypatch, caplog):
    folder = study_from("custom", tmp_path, {"texts.thanks": "תּוֹדָה", "keys": ["z", "slash"]})
    said, design = sortal("preview", folder).err, Study(folder).design
    assert "cannot draw on Windows" in said
    assert "the place of z, slash depends" in said
    monkeypatch.setattr(systems, "sys", SimpleNamespace(platform="win32"))
    with pytest.raises(SortalError, match="HEBREW POINT"):
        systems.check_for_this_system(design)
    caplog.clear()
    accented = design.texts.model_copy(update={"thanks": "Děkujeme, תודה"})
    systems.check_for_this_system(design.model_copy(update={"texts": accented}))
    assert "z, slash" in caplog.text


def test_another_python_is_named_as_the_cause(monkeypatch):
    monkeypatch.setattr(systems, "sys", SimpleNamespace(version_info=(3, 13, 1)))
    monkeypatch.setattr(systems, "find_spec", lambda name: None)
    with pytest.raises(SortalError, match=r"need Python 3\.11, and this is 3\.13"):
        systems.require_psychopy()


def test_a_folder_that_takes_no_files_is_never_probed_with_tempfile(tmp_path):
    """On Windows, `tempfile` answers a PermissionError by trying 2³¹ other names."""
    folder, closed = study_from("custom", tmp_path / "study"), str(tmp_path / "closed")
    code = f"""
import os, sys
tries = []
def refuse(event, details):
    is_write = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write and str(details[0]).startswith(({closed!r}, {str(folder)!r})):
        tries.append(details[0])
        raise PermissionError(13, "Access is denied")
sys.addaudithook(refuse)
import tempfile
tempfile.TemporaryFile = tempfile.mkstemp = None
from pathlib import Path
import sortal.modeling.models.alcove.kernel
from sortal.experiment.sitting import check_disk
try:
    check_disk(Path({str(folder)!r}) / "data")
finally:
    print(len(tries))"""
    environment = os.environ | {"NUMBA_CACHE_DIR": closed}
    ran = subprocess.run(
        [sys.executable, "-Pc", code], env=environment, capture_output=True, text=True
    )
    assert "Trials cannot be saved" in ran.stderr
    assert ran.stdout == "2\n"
