"""What a release offered is still offered."""

import dataclasses
import inspect
import pkgutil
import shutil

import pytest
import surface
from helpers import FIXTURES, edit
from releases import RELEASES, assert_results_are_kept, recorded_results
from sortal.modeling.setups import names_taken
from sortal.study import SortalError
from sortal.study.importing.mapping import ImportMapping
from sortal.study.storage.creation import TEMPLATES, template_design


def recorded(part):
    """That part of each release whose record has it."""
    found = [release[part] for release in RELEASES.values() if part in release]
    assert found
    return found


def released(part):
    return [
        pytest.param(name, was, id=f"{commit}-{name}")
        for commit, release in RELEASES.items()
        for name, was in release.get(part, {}).items()
    ]


@pytest.fixture(scope="module")
def commands():
    return surface.commands()


@pytest.mark.parametrize(("name", "was"), released("commands"))
def test_commands_keep_their_arguments_and_flags(commands, name, was):
    def required(command):
        arguments = {argument["name"] for argument in command["arguments"] if argument["required"]}
        return arguments | {flag for flag, facts in command["flags"].items() if facts["required"]}

    now = commands[name]
    names = [argument["name"] for argument in was["arguments"]]
    assert [argument["name"] for argument in now["arguments"]][: len(names)] == names
    for flag, old in was["flags"].items():
        assert now["flags"][flag]["takes_value"] == old["takes_value"], flag
        assert now["flags"][flag]["repeatable"] >= old["repeatable"], flag
    assert required(now) <= required(was)


@pytest.mark.parametrize(("name", "was"), released("functions"))
def test_functions_keep_their_arguments_in_order_and_their_defaults(name, was):
    now = inspect.signature(pkgutil.resolve_name(name)).parameters
    for place, (argument, kind, default) in enumerate(was):
        assert now[argument].kind.name == kind
        assert kind != "POSITIONAL_OR_KEYWORD" or list(now)[place] == argument
        assert default in (None, repr(now[argument].default))
    added = set(now) - {argument for argument, _, _ in was}
    assert [
        argument for argument in added if now[argument].default is inspect.Parameter.empty
    ] == []


@pytest.mark.parametrize(
    ("part", "today"),
    [
        ("names", surface.public_names()),
        ("import_keywords", ImportMapping.model_fields),
        ("templates", TEMPLATES),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_names_are_kept(part, today):
    assert [name for names in recorded(part) for name in names if name not in today] == []


@pytest.mark.parametrize(("package", "names"), released("plugins"))
def test_looks_generators_and_kinds_of_trial_are_kept(package, names):
    assert set(names) <= set(surface.plugins()[package])


def test_returned_objects_keep_their_fields(tmp_path):
    found = surface.returned_objects(tmp_path)
    for fields in recorded("fields"):
        for function, names in fields.items():
            assert [name for name in names if not hasattr(found[function], name)] == [], function
    assert issubclass(SortalError, Exception)


@pytest.mark.parametrize(("name", "fields"), released("classes"))
def test_the_classes_for_a_model_of_your_own_keep_their_fields(name, fields):
    kind = pkgutil.resolve_name(name)
    assert set(fields) <= {*dir(kind), *(field.name for field in dataclasses.fields(kind))}


@pytest.mark.parametrize(("template", "models"), released("models"))
def test_models_keep_their_parameters_and_settings(template, models):
    design = template_design(template)
    for model, names in models.items():
        assert set(names) <= set(names_taken(design, model)), model


def test_settings_keep_their_names_choices_and_defaults():
    today = surface.settings()
    for settings in recorded("settings"):
        assert [name for name in settings if name not in today] == []
        for name, was in settings.items():
            assert set(was["choices"]) <= set(today[name]["choices"]), name
            assert "default" not in was or today[name]["default"] == was["default"], name
        # A new setting that must be given would refuse every older design with its section.
        sections = {name.rpartition(".")[0] for name in settings}
        added = (name for name in today.keys() - settings if name.rpartition(".")[0] in sections)
        assert [name for name in added if "default" not in today[name]] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "changes"), [case for designs in recorded("designs") for case in designs]
)
def test_every_setting_is_still_accepted(study, changes, tmp_path, sortal):
    """Between them, these designs use every setting of the release that lists them."""
    folder = shutil.copytree(
        FIXTURES / study, tmp_path / "study", ignore=shutil.ignore_patterns("data")
    )
    if study == "format1-partitioning":  # a preview draws every item, and Gabors are slow to draw
        header, *rows = (folder / "items.csv").read_text(encoding="utf-8").splitlines()
        (folder / "items.csv").write_text("\n".join([header, *rows[::10]]), encoding="utf-8")
    sortal("status" if "imported" in study else "preview", edit(folder, changes))


@pytest.mark.slow
@pytest.mark.parametrize(("template", "was"), released("notebooks"))
def test_a_notebook_finds_tables_and_figures_under_the_same_keys(template, was, monkeypatch):
    monkeypatch.setattr("sortal.analysis.commands.report.figure_of", lambda chart, simulated: None)
    today = surface.notebook_keys(template, was["n"])
    for part in ("tables", "figures"):
        assert [key for key in was[part] if key not in today[part]] == [], part


STUDIES = {study for results in recorded("results") for study in results}


# tests/cli/test_templates.py does the same for the other templates, whose reports it makes anyway.
@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize(
    "study",
    sorted(
        {study for results in recorded("results") for study in results}
        - {*surface.REPORTED_TEMPLATES}
    ),
)
def test_result_files_are_kept_with_their_columns(study, tmp_path, monkeypatch):
    monkeypatch.chdir(surface.start_study(study, tmp_path / "study"))
    # A later release's commands include those of the earlier ones.
    for command in max((was["commands"] for was in recorded_results(study)), key=len):
        surface.run_here(command)
    assert_results_are_kept(study, tmp_path / "study")
