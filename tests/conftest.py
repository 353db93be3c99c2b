import gc
import shutil
from importlib.util import find_spec

import pandas as pd
import pytest
import remembering  # noqa: F401
from helpers import Ran, leave_figures_blank, study_from, unavailable
from hypothesis import settings
from lab import virtual_screen
from sortal.analysis import simulate
from sortal.cli import main
from sound_card import virtual_sound_card

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

gc.set_threshold(20_000)  # as the command does, whichever test comes first
# As pandas keeps text in the base install. PsychoPy brings Arrow, which is slower on small tables.
# The commands that tests start use that, and so do the tests that ask for `arrow_text`.
pd.options.mode.string_storage = "python"


def pytest_collection_finish():
    gc.freeze()  # or each full collection would go over every library


@pytest.fixture(scope="module")
def arrow_text():
    with pd.option_context("mode.string_storage", "auto"):
        yield


@pytest.fixture
def sortal(capsys):
    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        ran = Ran(ended.value.code, *capsys.readouterr())
        assert status is None or ran.status == status, ran
        return ran

    return run


@pytest.fixture
def blank_figures(monkeypatch, request):
    """Makes reports quick, for tests that read their words and tables but not their pictures.

    A figure is still built, unless this process has built one from data of the same shape. Its
    files are blank, since laying it out and rendering it take most of a report's time. Work stays
    in this process unless `jobs` is given.
    """
    leave_figures_blank(monkeypatch.setattr, laid_out="laid_out_figures" in request.fixturenames)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


@pytest.fixture
def laid_out_figures(blank_figures):
    """Blank figures whose ticks and labels are still placed, which unusual data can upset."""


@pytest.fixture(scope="session")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool") and find_spec("psychopy")):
        unavailable("Window tests need Xvfb, xdotool and the lab extra")
    with virtual_screen() as name:
        yield name


@pytest.fixture(scope="session")
def sound_card():
    if not (shutil.which("pulseaudio") and shutil.which("parec")):
        unavailable("Tests of sounds need PulseAudio")
    with virtual_sound_card() as card:
        yield card


@pytest.fixture(scope="session")
def browser():
    # The shell has the same engine, and opens a tab in a third of the time.
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        unavailable("Browser tests need Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Makes a fresh copy of a small simulated study."""
    originals = {}

    def copy(template, folder):
        if template not in originals:
            originals[template] = study_from(template, tmp_path_factory.mktemp(template) / "study")
            simulate(
                originals[template], {"chips": 16, "partitioning": 6}.get(template, 12), jobs=1
            )
        return shutil.copytree(originals[template], folder)

    return copy
