"""The documented commands and examples are run, and the references are complete."""

import doctest
import os
import pkgutil
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer
from helpers import ROOT, report_text, rows_of, snapshot
from PIL import Image
from sortal import analysis, modeling, study
from sortal.cli import app
from sortal.modeling.registry import MODEL_NAMES, built_in
from sortal.modeling.trials import Space
from sortal.study.design.schema import AddedColumn
from sortal.study.design.values import Settings
from sortal.study.plugins import plugin_names
from sortal.study.storage.creation import TEMPLATES, template_design

PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
}
PUBLIC_NAMES = sorted(set(re.findall(r"`(sortal\.\w+\.\w+)", PAGES["python.md"])))

# Permissions do not stop an administrator, so writes are refused here too.
REFUSE_WRITES = """
import os, sys
def refuse(event, details):
    is_write = event == "os.mkdir" or event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write and not isinstance(details[0], int):
        if os.path.abspath(details[0]).startswith(os.getcwd()):
            raise PermissionError(13, "Read-only", details[0])
sys.addaudithook(refuse)
"""


@pytest.fixture
def follow(tmp_path, monkeypatch, sortal, blank_figures):
    """Follows a page in an empty folder. A block that names a file is saved as that file, and
    other sh and python blocks are run."""
    monkeypatch.chdir(tmp_path)

    def follow(page):
        for language, name, text in re.findall(
            r"^```(\w+) ?(\S*)\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL
        ):
            if name:
                Path(name).write_text(text, encoding="utf-8")
                for number, picture in enumerate(re.findall(r"images/\d\.png", text)):
                    (Path(name).parent / "images").mkdir(exist_ok=True)
                    Image.new("L", (30, 20), 60 * number).save(Path(name).parent / picture)
            elif language == "python":
                Path("example.py").write_text(text, encoding="utf-8")
                # A script with no main guard must work with worker processes too.
                two_cores = os.environ | {"LOKY_MAX_CPU_COUNT": "2"}
                subprocess.run([sys.executable, "example.py"], env=two_cores, check=True)
            elif language == "sh":
                for line in text.splitlines():
                    assert "failed" not in sortal(*shlex.split(line)[1:]).err

    return follow


def reported(folder):
    """The report's headings and text, how many people it is about, and the models it compares."""
    results = Path(folder) / "results"
    page = (results / "report.html").read_text(encoding="utf-8")
    return SimpleNamespace(
        headings=set(re.findall(r"<h2[^>]*>(.*?)</h2>", page)),
        text=report_text(results / "report.html"),
        n_people=len(rows_of(results / "participants.csv")),
        models={row["model"] for row in rows_of(results / "tables" / "model_comparison.csv")},
    )


@pytest.mark.slow
def test_the_tutorial_can_be_followed_and_then_the_notebook_which_writes_nothing(follow, tmp_path):
    follow("tutorial.md")
    rehearsal, deposit = reported("rehearsal"), reported("deposit")
    assert rehearsal.n_people == deposit.n_people == 15  # one of the 16 is excluded
    assert rehearsal.models == deposit.models == {"observer", "guess"}
    assert {"Question", "Results", "Method", "References"} <= rehearsal.headings & deposit.headings
    assert "Fell asleep" in rehearsal.text
    power = rows_of(Path("mystudy/results/power.csv"))
    assert {row["per_cell"] for row in power} == {"12", "24", "48"}

    cells = re.findall(r"^```python\n(.*?)^```", PAGES["notebook.md"], re.MULTILINE | re.DOTALL)
    assert len(cells) > 5
    before = snapshot(tmp_path)
    tmp_path.chmod(0o555)
    code = "\n".join([REFUSE_WRITES, *cells])
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    tmp_path.chmod(0o755)
    assert ran.returncode == 0, ran.stderr
    assert snapshot(tmp_path) == before


@pytest.mark.slow
def test_the_design_page_can_be_followed(follow):
    follow("design.md")
    birds = reported("birds")
    assert birds.n_people == 6
    assert {"Question", "Results", "Method"} <= birds.headings
    assert "finch" in birds.text


@pytest.mark.slow
def test_the_python_page_can_be_followed(follow):
    follow("python.md")
    six = reported("six")
    assert six.n_people == 18
    assert six.models == {"prototype", "guess"}
    assert {"Question", "Results", "Method"} <= six.headings


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("name", PUBLIC_NAMES)
def test_the_example_in_each_public_docstring_runs(name, tmp_path, monkeypatch):
    """A class's examples include those of its methods."""
    found = pkgutil.resolve_name(name)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for number, test in enumerate(doctest.DocTestFinder().find(found, name)):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        runner.run(test)
    assert runner.failures == 0
    # The example of reproduce would take minutes, so it may be marked to be skipped.
    is_excused = name == "sortal.analysis.reproduce" and ">>>" in found.__doc__
    assert runner.tries or is_excused, "its docstring has no example that runs"


def test_every_command_and_flag_is_documented():
    for name, command in typer.main.get_command(app).commands.items():
        row = next(
            line for line in PAGES["commands.md"].splitlines() if line.startswith(f"| `{name} ")
        )
        flags = {
            flag for parameter in command.params for flag in parameter.opts if flag.startswith("--")
        }
        assert (
            set(re.findall(r"--[a-z-]+", PAGES["importing.md"] if name == "import" else row))
            >= flags
        ), name


def sections_under(kind):
    return [found for child in kind.__subclasses__() for found in (child, *sections_under(child))]


def test_every_setting_model_and_public_name_is_documented():
    for name in ("generators", "trial_kinds"):
        package = f"sortal.{'stimuli' if name == 'generators' else 'experiment'}.{name}"
        for plugin in plugin_names(package):
            import_module(f"{package}.{plugin}")
    sections = (kind for kind in sections_under(Settings) if "importing" not in kind.__module__)
    settings = {name for section in sections for name in section.model_fields}
    pages = ("design", "procedure", "tasks", "stimuli", "analyses", "online")
    manual = "".join(PAGES[f"{page}.md"] for page in pages)
    of_an_item = {"rows", "tags", "condition", "context", "times"}
    of_a_record = {"added_columns", *AddedColumn.model_fields}
    assert [
        name
        for name in settings - of_an_item - of_a_record
        if not re.search(rf"[`\[. \n]{name}(\]*`|\]| =)", manual)
    ] == []
    assert [name for name in TEMPLATES if f"| `{name}` |" not in manual] == []
    assert [
        name
        for name in plugin_names("sortal.stimuli.looks")
        if f"| `{name}` |" not in PAGES["stimuli.md"]
    ] == []
    space = Space.of(template_design("partitioning"))
    for model in map(built_in, MODEL_NAMES):
        chosen = {setting.name: setting.default for setting in model.settings_for(space)}
        parameters = model.parameters_for(space, chosen)
        names = [model.name, *chosen, *(parameter.name for parameter in parameters)]
        assert [
            name
            for name in names
            if f"`{name}`" not in PAGES["models.md"] and not name.startswith(("w_", "bias_"))
        ] == []
    for package in (analysis, modeling, study):
        assert [
            name
            for name in package.__all__
            if f"{package.__name__}.{name}" not in PAGES["python.md"]
        ] == []


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        without_examples = re.sub("```.*?```", "", text, flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", without_examples):
            path = (ROOT if page == "README.md" else ROOT / "docs") / (target or page)
            assert path.exists(), (page, target)
            assert not anchor or re.search(
                rf"^#+ {anchor.replace('-', ',? ')}$",
                PAGES[path.name],
                re.MULTILINE | re.IGNORECASE,
            ), (page, anchor)


def test_help_imports_no_numerical_library():
    code = (
        "import sys, sortal.cli; sys.exit(bool({'numpy', 'pydantic', 'pandas'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
