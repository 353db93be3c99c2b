"""How a lab's files map onto trials. It is saved in the study, so later files need no flags."""

import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import ValidationError

from ..design.values import Settings
from ..errors import SortalError, listed
from ..files import read_text
from ..tables.table import is_missing, spelling_key

MAPPING_FILE = "import.toml"
ITEMS_FILE = "import_items.csv"
FILE_NAME_COLUMN = "filename"


class ImportMapping(Settings):
    """Each field is the flag of `sortal import` with the same name."""

    format: Literal[1] = 1
    participant: tuple[str, ...] = ()
    label: str | None = None
    response: str | None = None
    correct: str | None = None
    error: str | None = None
    nominal: tuple[str, ...] = ()
    continuous: tuple[str, ...] = ()
    context: str | None = None
    between: tuple[str, ...] = ()
    problem: str | None = None
    transfer_by: tuple[str, ...] = ()
    rt: str | None = None
    rt_unit: Literal["s", "ms"] = "s"
    order: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    no_feedback: str | None = None
    keys: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    several: Literal["first", "last"] | None = None
    split: tuple[str, ...] = ()
    item: str | None = None
    name_pattern: str | None = None
    columns: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    exact_case: bool = False

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        """The columns that are given a meaning, by flag."""
        single = ("label", "response", "correct", "error", "context", "problem", "rt")
        several = ("participant", "nominal", "continuous", "between", "transfer_by", "order")
        return {role: (getattr(self, role),) for role in single if getattr(self, role)} | {
            role: getattr(self, role) for role in several
        }

    @property
    def needed_columns(self) -> list[str]:
        tests = [*self.keep, *filter(None, [self.no_feedback])]
        names = [name for columns in self.roles.values() for name in columns]
        names += [parse_test(test)[0] for test in tests] + [parse_split(s)[0] for s in self.split]
        names += [group[0] for group, _ in map(parse_keys, self.keys) if group]
        return list(dict.fromkeys([*names, *filter(None, [self.item])]))

    def check(self) -> None:
        if sum(map(bool, (self.label, self.response, self.correct or self.error))) < 2:
            raise SortalError(
                "Name the category with --label and the answer with --response. --correct can "
                "stand in for one of them."
            )
        if self.correct and self.error:
            raise SortalError("--correct and --error say the same thing. Give one of them.")
        if not self.participant:
            raise SortalError(
                f"Name the participant's column with --participant, or use --participant "
                f"{FILE_NAME_COLUMN} for one file a person."
            )
        if not self.nominal and not self.continuous:
            raise SortalError(
                "Name the stimulus's features with --nominal or --continuous. If it has only a "
                "name, give that column to --nominal."
            )
        seen: dict[str, str] = {}
        for role, columns in self.roles.items():
            for column in columns if role not in ("participant", "order") else ():
                if role == "transfer_by" and seen.get(column) == "nominal":
                    continue
                if seen.get(column) == role:
                    raise SortalError(f"{flag(role)} names '{column}' twice. Name it once.")
                if column in seen:
                    raise SortalError(
                        f"The column '{column}' is given to both {flag(seen[column])} and "
                        f"{flag(role)}. Give it to one."
                    )
                seen[column] = role

    def as_toml(self) -> str:
        settings = {"format": self.format} | self.model_dump(mode="json", exclude_defaults=True)
        return "# How `sortal import` reads this study's files: its flags.\n" + tomlkit.dumps(
            settings
        )


def flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def mapping_from(settings: dict[str, object], place: str = "") -> ImportMapping:
    try:
        return ImportMapping.model_validate(settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise SortalError(
            f"{place}{flag(str(problem['loc'][0]))}: {problem['msg']}. Correct it."
        ) from None


def saved_settings(folder: Path) -> dict[str, object]:
    path = folder / MAPPING_FILE
    try:
        settings = tomllib.loads(read_text(path)) if path.exists() else {}
    except tomllib.TOMLDecodeError as error:
        raise SortalError(f"{path} is not valid TOML: {error}. Correct or delete it.") from None
    mapping_from(settings, f"{path}, ")
    return settings


def names_in(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def parse_test(text: str) -> tuple[str, Callable[[str], bool]]:
    """'COL' passes a filled cell, 'COL=A,B' one of those values, and 'COL!=A,B' any other."""
    column, sign, values = (*re.split(r"(!=|=)", text, maxsplit=1), "", "")[:3]
    if not sign:
        return column.strip(), lambda cell: not is_missing(cell)
    wanted = {spelling_key(value) for value in names_in(values)} or {""}
    return column.strip(), lambda cell: (spelling_key(cell) in wanted) == (sign == "=")


def parse_split(text: str) -> tuple[str, tuple[str, ...]]:
    column, _, parts = text.partition("=")
    if len(names_in(parts)) < 2:
        raise SortalError(f"--split {text}: write the column, then its parts, as in code=d1,d2,d3.")
    return column.strip(), names_in(parts)


def parse_keys(text: str) -> tuple[tuple[str, str] | None, dict[str, str]]:
    """'f=A,j=B' for everyone, or 'group=2:f=B,j=A' for the rows of one group."""
    grouped = re.fullmatch(r"([^=,:]+)=([^=,:]+):(.+=.+)", text)
    pairs = [pair.partition("=") for pair in names_in(grouped[3] if grouped else text)]
    keys = {spelling_key(key): label.strip() for key, _, label in pairs if key and label.strip()}
    if not keys or len(keys) < len(pairs):
        raise SortalError(
            f"--keys {text}: give each key once, as in f=A,j=B, or for one group, group=2:f=B,j=A."
        )
    return ((grouped[1].strip(), spelling_key(grouped[2])) if grouped else None), keys


def fields_of_name(pattern: str, path: Path) -> dict[str, str]:
    """Match a pattern such as '{condition}sub{number}' or '{id}_*' to a file's name."""
    names = re.findall(r"\{([^{}]+)\}", pattern)
    pieces = re.split(r"(\{[^{}]+\}|\*)", pattern)
    if not names or len(pieces) > 13:
        raise SortalError(
            f"--name-pattern {pattern}: use one to six fields, such as {{group}}_{{id}}."
        )
    wild = {"*": ".*?"} | {f"{{{name}}}": "(.+?)" for name in names}
    expression = "".join(wild.get(piece) or re.escape(piece) for piece in pieces)
    found = re.fullmatch(expression, path.stem) or re.fullmatch(expression, path.name)
    if found is None:
        raise SortalError(
            f"The name of {path} does not fit the pattern {pattern}, so {listed(names)} cannot be "
            "taken from it. Correct the pattern, or leave the file out."
        )
    return dict(zip(names, found.groups(), strict=True))


COMMA_LISTS = (
    "participant",
    "nominal",
    "continuous",
    "between",
    "transfer_by",
    "order",
    "labels",
    "columns",
)


def _is_list(name: str, value: object) -> bool:
    field = ImportMapping.model_fields.get(name)
    return isinstance(value, str) and field is not None and field.default == ()


def settings_in(flags: Mapping[str, Any]) -> dict[str, object]:
    """Keyword arguments as a mapping's settings. Text may stand for a list, as in a flag."""

    def as_list(name: str, text: str) -> tuple[str, ...]:
        return names_in(text) if name in COMMA_LISTS else (text,)

    return {
        name: as_list(name, value) if _is_list(name, value) else value
        for name, value in flags.items()
        if value
    }
