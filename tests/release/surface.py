"""Describes what the installed sortal offers, as plain data.

To record a release, run this with that release's Python:

    python tests/release/surface.py tests/release/COMMIT.json
"""

import contextlib
import csv
import dataclasses
import inspect
import json
import re
import shutil
import sys
import tempfile
import typing
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest
import typer
from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from sortal import analysis, modeling, study
from sortal.cli import app, main
from sortal.modeling.registry import MODEL_NAMES
from sortal.modeling.setups import names_taken
from sortal.stimuli.looks.base import Look
from sortal.study.design.schema import Design
from sortal.study.importing.mapping import ImportMapping
from sortal.study.plugins import plugin, plugin_names
from sortal.study.storage.creation import TEMPLATES, template_design

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
METHODS = (
    "sortal.study.Dataset.filter",
    "sortal.study.Dataset.with_covariates",
    "sortal.modeling.Model.predict",
    "sortal.modeling.Parameter",
)
# tests/cli/test_templates.py takes each of these to a report.
REPORTED_TEMPLATES = (
    "five-four",
    "bounds",
    "dots",
    "base-rate",
    "weather",
    "study-order",
    "ageing",
)
# The commands whose files are recorded, for a template or a stored study.
RUNS = {
    "format1-chips": [
        "simulate . --n 14",
        "recover . --model guess --model observer --n 3",
        "fit . --model guess --model observer --shrink",
        "report .",
        "power . --from . --n 4 --simulations 20",
        "export . long.csv --format long --key key.csv",
        "predict . --model guess",
        "anova results/participants.csv --dv accuracy --between type --csv",
    ],
    "format1-partitioning": ["report ."],
    "format2-whole": [
        "preview .",
        "recover . --model guess --n 3 --hierarchical",
        "fit . --model guess --only-models --hierarchical --pooled --every 4",
        "export . bids --format bids",
        "export . bundle",
    ],
    "format2-online": ["fit . --model guess"],
    "partitioning": [
        "simulate . --n 2 --model guess",
        "fit . --every 200 --only-models --model unidimensional --model rule --model guess",
        "report .",
    ],
    **{template: ["preview .", "simulate . --n 8", "report ."] for template in REPORTED_TEMPLATES},
}
# How many people are simulated, for the keys of `report_tables` and `report_figures`.
NOTEBOOKS = {"chips": 12, "shj": 12, "five-four": 3, "ageing": 4}


def commands():
    root = typer.main.get_command(app)
    return {
        name: {
            "arguments": [
                {"name": parameter.name, "required": parameter.required}
                for parameter in command.params
                if parameter.param_type_name == "argument"
            ],
            "flags": {
                flag: {
                    "takes_value": not parameter.is_flag,
                    "repeatable": parameter.multiple,
                    "required": parameter.required,
                }
                for parameter in command.params
                if parameter.param_type_name == "option"
                for flag in parameter.opts
            },
        }
        for name, command in {"": root, **root.commands}.items()
    }


def public_names():
    """The functions and classes of docs/python.md, by their full names."""
    return {
        f"{package.__name__}.{name}": getattr(package, name)
        for package in (study, modeling, analysis)
        for name in package.__all__
    }


def arguments_of(function):
    """The name, kind and default of each."""
    return [
        [name, found.kind.name, None if found.default is found.empty else repr(found.default)]
        for name, found in inspect.signature(function).parameters.items()
    ]


def types_in(annotation):
    yield annotation
    for argument in typing.get_args(annotation):
        yield from types_in(argument)


def is_section(kind):
    return inspect.isclass(kind) and issubclass(kind, BaseModel)


def settings_of(section, prefix):
    for name, field in section.model_fields.items():
        types = list(types_in(field.annotation))
        inner = list(filter(is_section, types))
        literals = (kind for kind in types if typing.get_origin(kind) is typing.Literal)
        facts = {"choices": [choice for kind in literals for choice in typing.get_args(kind)]}
        if not field.is_required():
            default = field.get_default(call_default_factory=True)
            facts["default"] = None if inner else to_jsonable_python(default)
        yield f"{prefix}{name}", facts
        for kind in inner:
            yield from settings_of(kind, f"{prefix}{name}.")


def settings():
    """Each setting of study.toml: any words that it is limited to, and any default."""
    found = dict(settings_of(Design, ""))
    for package, prefix in [
        ("sortal.stimuli.generators", "{}."),
        ("sortal.experiment.trial_kinds", "phases.trial[{}]."),
    ]:
        for name in plugin_names(package):
            module = import_module(f"{package}.{name}")
            sections = [
                kind
                for kind in vars(module).values()
                if is_section(kind) and kind.__module__ == module.__name__
            ]
            # A module defines its inner sections first.
            found |= settings_of(sections[-1], prefix.format(name)) if sections else {}
    for name in plugin_names("sortal.stimuli.looks"):
        for feature, facts in plugin("sortal.stimuli.looks", name, Look).features.items():
            found[f"stimulus[{name}].features.{feature}"] = {
                "choices": list(getattr(facts, "levels", ())),
                "default": facts.default,
            }
    return found


def plugins():
    packages = ("stimuli.looks", "stimuli.generators", "experiment.trial_kinds")
    return {name: list(plugin_names(f"sortal.{name}")) for name in packages}


def returned_objects(folder):
    """One of each kind of object that docs/python.md gives the fields of."""
    imported = shutil.copytree(FIXTURES / "format1-imported", folder / "imported")
    logs = [FIXTURES / "format1-items" / "data" / "*.csv"]
    return {
        "sortal.study.import_files": study.import_files(imported, logs, dry_run=True),
        "sortal.study.Dataset": study.load(imported),
        "sortal.analysis.fit": analysis.fit(imported, ["guess"], jobs=1),
        "sortal.analysis.recover": analysis.recover(imported, ["guess"], n=3, jobs=1),
        "sortal.analysis.power": analysis.power(study.new_study("custom", folder / "new"), jobs=1),
    }


def documented_fields(name, found, page):
    """The object's fields that the page gives, in the rows and paragraphs about that name."""
    passages = re.split(r"\n\n|\n(?=\|)", page)
    text = "".join(passage for passage in passages if re.search(rf"`{name}[`(]", passage))
    fields = {*dir(found), *(field.name for field in dataclasses.fields(found))}
    return sorted(field for field in fields if re.search(rf"`{field}[`(]", text))


def start_study(name, folder):
    if name in TEMPLATES:
        return study.new_study(name, folder)
    return shutil.copytree(FIXTURES / name, folder)


def run_here(command):
    """Run a command in the working folder, and keep what it prints as COMMAND.csv."""
    with (
        Path(f"{command[0]}.csv").open("w", encoding="utf-8", newline="") as printed,
        contextlib.redirect_stdout(printed),
    ):
        with pytest.raises(SystemExit) as ended:
            main(command)
        assert ended.value.code == 0, command


def columns_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file, delimiter="\t" if Path(path).suffix == ".tsv" else ","))


def results_of(name, folder):
    commands = [command.split() for command in RUNS[name]]
    with contextlib.chdir(start_study(name, folder / name)):
        for command in commands:
            run_here(command)
        chatter = {f"{command[0]}.csv" for command in commands} - {"predict.csv", "anova.csv"}
        files = sorted(
            path.as_posix()
            for path in Path().rglob("*")
            if path.is_file() and not ({".locks", "cache"} & {*path.parts} or str(path) in chatter)
        )
        # Every person's files are alike, and an export gives them new IDs.
        first_log = [file for file in files if file.startswith("data/")][:1]
        files = first_log + [file for file in files if not ("sub-" in file or "subject-" in file)]
        tables = [file for file in files if file.endswith((".csv", ".tsv"))]
        return {
            "commands": commands,
            "columns": {table: columns_of(table) for table in tables},
            "files": [file for file in files if file not in tables],
        }


def notebook_keys(template, n):
    results = analysis.fit(analysis.simulate_dataset(template, n, jobs=1), ["guess"], jobs=1)
    return {
        "n": n,
        "tables": list(analysis.report_tables(results)),
        "figures": list(analysis.report_figures(results)),
    }


def record(folder):
    page = (Path(study.__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    functions = [name for name, found in public_names().items() if inspect.isfunction(found)]
    return {
        "commands": commands(),
        "names": list(public_names()),
        "functions": {name: arguments_of(resolve_name(name)) for name in [*functions, *METHODS]},
        "fields": {
            name: documented_fields(name, found, page)
            for name, found in returned_objects(folder).items()
        },
        "classes": {
            name: documented_fields(name, resolve_name(name), page)
            for name in ("sortal.modeling.Trials", "sortal.modeling.Parameter")
        },
        "import_keywords": list(ImportMapping.model_fields),
        "templates": list(TEMPLATES),
        "plugins": plugins(),
        "settings": settings(),
        "models": {template: models_of(template) for template in ("shj", "partitioning", "bounds")},
        "notebooks": {template: notebook_keys(template, n) for template, n in NOTEBOOKS.items()},
        "results": {name: results_of(name, folder) for name in RUNS},
    }


def models_of(template):
    """The parameters and settings of each model that suits the template."""
    found = {}
    for model in MODEL_NAMES:
        with contextlib.suppress(study.SortalError):
            found[model] = list(names_taken(template_design(template), model))
    return found


def as_json(value, depth=0):
    """JSON with a line for each thing that fits on one."""
    if len(text := json.dumps(value, ensure_ascii=False)) < 100 or not isinstance(value, dict):
        return text
    indent = "\n" + " " * (depth + 1)
    lines = (f"{json.dumps(key)}: {as_json(part, depth + 1)}" for key, part in value.items())
    return "{" + indent + f",{indent}".join(lines) + indent[:-1] + "}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(sys.argv[1]).write_text(as_json(record(Path(scratch))) + "\n", encoding="utf-8")
