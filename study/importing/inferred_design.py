"""The `study.toml` of imported data: written at the first import, and widened by later ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit

from ..design.reserved import RESERVED_NAMES
from ..design.schema import DESIGN_FORMAT, Design
from ..errors import SortalError, choose_from
from ..tables.table import natural_order
from .mapping import ImportMapping, names_in
from .merged_trials import Pool


@dataclass(frozen=True)
class Scoring:
    """The flags that go into the design rather than the mapping."""

    depends: Sequence[str] = ()
    block: int | None = None
    accuracy: float | None = None
    streak: int | None = None
    cap: int | None = None

    def check(self) -> None:
        for name in ("block", "streak", "cap"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise SortalError(f"--{name} cannot be {value}. Give 1 or more.")
        if self.accuracy is not None and not 0 < self.accuracy <= 1:
            raise SortalError(
                f"--accuracy cannot be {self.accuracy:g}. Give a share, such as 0.88."
            )


def name_in_design(column: str) -> str:
    """A column keeps its name, unless one of the log's or the results' own has it."""
    return f"{column}_value" if column.casefold() in RESERVED_NAMES else column


def known_spellings(design: Design, mapping: ImportMapping) -> dict[str, list[str]]:
    """By the files' column names; the labels are under the empty name."""
    if not {"training", "transfer"} <= {phase.name for phase in design.phases}:
        raise SortalError("Importing needs the phases training and transfer. Restore study.toml's.")
    known = {"": design.labels, mapping.context or "context": design.contexts}
    known |= {name: design.dimensions[name_in_design(name)].values for name in mapping.nominal}
    known |= {name: design.factors[name_in_design(name)] for name in _factors(mapping)}
    return {name: list(values) for name, values in known.items()}


def _factors(mapping: ImportMapping) -> list[str]:
    return [*mapping.between, *filter(None, [mapping.problem])]


def require_same_roles(design: Design, mapping: ImportMapping) -> None:
    had = {
        "nominal": design.dimensions_of("nominal"),
        "continuous": design.dimensions_of("continuous"),
        "between": design.between,
        "problem": list(filter(None, [design.problem])),
    }
    for role, names in had.items():
        if set(names) != set(map(name_in_design, mapping.roles.get(role, ()))):
            raise SortalError(
                f"This study was imported with --{role} {','.join(names) or '(none)'}. Use the "
                "same, or import into a new folder."
            )
    if bool(design.contexts) != bool(mapping.context):
        raise SortalError("--context differs from this study's first import. Use a new folder.")


def design_text(
    existing: str | None, name: str, pool: Pool, mapping: ImportMapping, scoring: Scoring
) -> str:
    for column in pool.facts:
        if column != name_in_design(column) and name_in_design(column) in pool.facts:
            raise SortalError(
                f"sortal has a column '{column}' of its own, and would call yours "
                f"'{name_in_design(column)}', but you have one of that name too. Rename one."
            )
    document: Any = tomlkit.parse(existing or _skeleton(name, mapping))

    def widen(table: Any, key: str, values: Sequence[str]) -> None:
        old = list(table.get(key, []))
        if new := sorted(set(values) - set(map(str, old)), key=natural_order):
            table[key] = old + new

    if list(map(str, document["labels"])) != pool.labels:
        document["labels"] = list(dict.fromkeys([*map(str, document["labels"]), *pool.labels]))
    if mapping.context:
        widen(document, "contexts", pool.facts[mapping.context])
    for column in _factors(mapping):
        widen(document["factors"], name_in_design(column), pool.facts[column])
    for column in mapping.nominal:
        widen(document["dimensions"][name_in_design(column)], "values", pool.facts[column])
    for text in scoring.depends:
        child, _, parents = (part.strip() for part in text.partition("="))
        choices = [*mapping.nominal, *filter(None, [mapping.context])]
        for column, allowed in [
            (child, mapping.nominal),
            *((p, choices) for p in names_in(parents) or [""]),
        ]:
            if column not in allowed:
                raise SortalError(
                    f"--depends {text}: write CHILD=PARENT,... with --nominal columns. "
                    + choose_from(column, allowed)
                )
        named = [
            "context" if p == mapping.context else name_in_design(p) for p in names_in(parents)
        ]
        widen(document["dimensions"][name_in_design(child)], "depends_on", named)
    phases = {str(phase["name"]): phase for phase in document["phases"]}
    if "pretest" not in phases and any(map(pool.pretest_rows, pool.rows_of)):
        pretest = tomlkit.item({"name": "pretest", "feedback": False}).add(tomlkit.nl())
        document["phases"].insert(0, pretest)
    _set_scoring(phases["training"], scoring)
    return tomlkit.dumps(document)


def _set_scoring(phase: Any, scoring: Scoring) -> None:
    for key, value in (("block", scoring.block), ("max_trials", scoring.cap)):
        if value is not None:
            phase[key] = value
    if scoring.accuracy is None and scoring.streak is None:
        return
    criterion = tomlkit.inline_table()
    given = {"accuracy": scoring.accuracy, "streak": scoring.streak}
    criterion.update(dict(phase.get("criterion", {})) | {k: v for k, v in given.items() if v})
    if "accuracy" not in criterion or "block" not in phase:
        raise SortalError("A criterion needs both --block and --accuracy. Add the missing one.")
    phase["criterion"] = criterion


def _skeleton(name: str, mapping: ImportMapping) -> str:
    def quoted(text: str) -> str:
        return tomlkit.string(text).as_string()

    def key(column: str) -> str:
        return tomlkit.key(name_in_design(column)).as_string()

    transfer_by = ", ".join(quoted(name_in_design(column)) for column in mapping.transfer_by)
    lines = [
        "# The design of imported data. The criterion, the dependencies and all from [analysis] on",
        "# can change at any time.",
        f"format = {DESIGN_FORMAT}",
        f"name = {quoted(name)}",
        "seed = 1",
        "labels = []",
        *(["contexts = []"] if mapping.context else []),
        *([f"problem = {quoted(name_in_design(mapping.problem))}"] if mapping.problem else []),
        "\n[factors]",
        *(f"{key(column)} = []" for column in _factors(mapping)),
        "\n[dimensions]",
        *(f'{key(column)} = {{ kind = "nominal", values = [] }}' for column in mapping.nominal),
        *(f'{key(column)} = {{ kind = "continuous" }}' for column in mapping.continuous),
        "\n[[phases]]  # for ttc, add: block = 8 and criterion = { accuracy = 1.0, streak = 4 }",
        'name = "training"\nfeedback = true',
        '\n[[phases]]\nname = "transfer"\nfeedback = false',
        f"\n[analysis]\ntransfer_by = [{transfer_by}]",
        'ttc = "blocks"  # "sliding" lets the criterion be met on any trial',
        'after_criterion = "omit"  # "error-free" keeps finished people in the learning curves',
    ]
    return "\n".join(lines) + "\n"
