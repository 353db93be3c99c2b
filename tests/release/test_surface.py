"""What a release offered is still offered.

Each JSON file here was written by the release that it is named after, and is never edited.
"""

import csv
import inspect
import json
import pkgutil
import shutil
from pathlib import Path

import pytest
import typer
from helpers import FIXTURES, edit
from sortal.analysis import fit, power, recover
from sortal.cli import app
from sortal.modeling.setups import names_taken
from sortal.study import SortalError, import_files, new_study
from sortal.study.importing.mapping import ImportMapping
from sortal.study.storage.creation import template_design

RELEASES = [
    json.loads(path.read_text(encoding="utf-8")) for path in Path(__file__).parent.glob("*.json")
]

# The ANOVA of people's estimated γs rejected in every null study.
WITHDRAWN_AS_WRONG = "log_gamma_"


def released(part):
    return [pytest.param(*each, id=each[0]) for one in RELEASES for each in one[part].items()]


@pytest.mark.parametrize(("name", "was"), released("commands"))
def test_commands_keep_their_arguments_and_flags(name, was):
    root = typer.main.get_command(app)
    parameters = (root.commands[name] if name else root).params
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    flags = {flag: each for each in parameters if each not in arguments for flag in each.opts}
    assert [each.name for each in arguments][: len(was["arguments"])] == [
        each["name"] for each in was["arguments"]
    ]
    for flag, old in was["flags"].items():
        assert flags[flag].is_flag != old["takes_value"], flag
        assert flags[flag].multiple >= old["repeatable"], flag
    needed_then = [each["name"] for each in was["arguments"] if each["required"]]
    needed_then += [flags[flag].name for flag, old in was["flags"].items() if old["required"]]
    assert {each.name for each in parameters if each.required} <= set(needed_then)


@pytest.mark.parametrize(("name", "was"), released("functions"))
def test_functions_keep_their_arguments_in_order_and_their_defaults(name, was):
    now = inspect.signature(pkgutil.resolve_name(name)).parameters
    for place, (argument, kind, default) in enumerate(was):
        assert now[argument].kind.name == kind
        assert kind != "POSITIONAL_OR_KEYWORD" or list(now)[place] == argument
        assert default in (None, repr(now[argument].default))
    added = set(now) - {argument for argument, _, _ in was}
    assert [each for each in added if now[each].default is inspect.Parameter.empty] == []


def test_imports_keep_their_keywords():
    assert {name for one in RELEASES for name in one["import_keywords"]} <= set(
        ImportMapping.model_fields
    )


def test_returned_objects_keep_their_fields(tmp_path):
    def has(found, fields):
        assert [name for name in fields.split() if not hasattr(found, name)] == []

    imported = shutil.copytree(FIXTURES / "format1-imported", tmp_path / "imported")
    account = import_files(imported, [FIXTURES / "format1-items" / "data" / "*.csv"], dry_run=True)
    has(account, "files added n_trials n_without_feedback accuracy skipped warnings")
    has(
        fit(imported, ["guess"], jobs=1),
        "participants fits parameters comparison predictions transfer",
    )
    has(recover(imported, ["guess"], n=3, jobs=1), "parameters confusion estimates notes")
    has(power(new_study("custom", tmp_path / "new"), jobs=1), "power difficulty assumed report")
    assert issubclass(SortalError, Exception)


@pytest.mark.parametrize(("template", "models"), released("models"))
def test_models_keep_their_parameters_and_settings(template, models):
    for model, names in models.items():
        assert set(names) <= set(names_taken(template_design(template), model)), model


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "changes"), [case for one in RELEASES for case in one["designs"]]
)
def test_every_setting_is_still_accepted(study, changes, tmp_path, sortal):
    """Between them, these designs use every setting of the release."""
    folder = shutil.copytree(
        FIXTURES / study, tmp_path / "study", ignore=shutil.ignore_patterns("data")
    )
    sortal("status" if "imported" in study else "preview", edit(folder, changes))


@pytest.mark.slow
@pytest.mark.parametrize(("study", "was"), released("results"))
def test_result_tables_keep_their_columns(study, was, tmp_path, sortal, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / study, tmp_path / "study"))
    for command in was["commands"]:
        printed = sortal(*command).out
        Path(f"{command[0]}.csv").write_text(printed, encoding="utf-8")
    for name, columns in was["columns"].items():
        if Path(name).name.startswith(WITHDRAWN_AS_WRONG):
            continue
        with Path(name).open(encoding="utf-8-sig", newline="") as file:
            assert [each for each in next(csv.reader(file)) if each in columns] == columns, name
