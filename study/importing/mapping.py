"""How a lab's files map onto trials. It is saved in the study, so later files need no flags."""

import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import ValidationError

from ..design.logged import RESERVED_NAMES
from ..design.values import Settings, later
from ..errors import SortalError, listed
from ..files import read_text
from ..tables.reader import Reading
from ..tables.table import is_missing, spelling_key
from .keys import KeyMap, parse_keys

MAPPING_FILE = "import.toml"
ITEMS_FILE = "import_items.csv"
FILE_NAME_COLUMN, FOLDER_COLUMN = "filename", "folder"
_ONE_COLUMN = (
    "label",
    "response",
    "correct",
    "error",
    "context",
    "problem",
    "rt",
    "rating",
    "visit",
)
_SEVERAL_COLUMNS = (
    *("participant", "nominal", "continuous", "between", "transfer_by", "order"),
    *("given", "absent", "cues", "carry", "relations"),
)
COMMA_LISTS = (*_SEVERAL_COLUMNS, "labels", "columns", "missing", "correct_codes")
_MAY_SHARE_A_COLUMN = {
    ("nominal", "transfer_by"),
    ("nominal", "absent"),
    ("transfer_by", "absent"),
    ("between", "given"),
    *((role, "relations") for role in ("nominal", "transfer_by", "absent")),
}


class ImportMapping(Settings):
    """Each field is the flag of `sortal import` with the same name."""

    format: Literal[1, 2] = 1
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
    observed: str | None = later(None)
    practice: str | None = later(None)
    rating: str | None = later(None)
    visit: str | None = later(None)
    given: tuple[str, ...] = later(())
    absent: tuple[str, ...] = later(())
    cues: tuple[str, ...] = later(())
    carry: tuple[str, ...] = later(())
    missing: tuple[str, ...] = later(())
    correct_codes: tuple[str, ...] = later(())
    recognition: str | None = later(None)
    studied: str | None = later(None)
    said_old: str | None = later(None)
    relations: tuple[str, ...] = later(())

    @property
    def reading(self) -> Reading:
        return Reading(
            header=expanded(self.columns),
            sheet=self.sheet,
            encoding=self.encoding,
            is_imported=True,
        )

    @property
    def makes_columns(self) -> bool:
        return bool(self.name_pattern or self.split or self.item)

    @property
    def is_complete(self) -> bool:
        outcomes = [self.label, self.response, self.correct or self.error]
        features = self.nominal_columns or self.continuous or self.cues
        return bool(self.participant and features) and sum(map(bool, outcomes)) > 1

    @property
    def old_responses(self) -> tuple[str, str]:
        """The column of the old/new answers, and the values in it that mean old."""
        column, _, values = (self.said_old or "").rpartition("=")
        return column.strip() or self.response or "", values

    @property
    def key_maps(self) -> list[KeyMap]:
        return list(map(parse_keys, self.keys))

    @property
    def nominal_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.nominal, *self.absent, *self.relations]))

    @property
    def groups(self) -> tuple[str, ...]:
        """The factors that vary between people, whether assigned or given."""
        return tuple(dict.fromkeys([*self.between, *self.given]))

    @property
    def factors(self) -> tuple[str, ...]:
        return (*self.groups, *filter(None, [self.problem]))

    @property
    def stage_columns(self) -> list[str]:
        """The columns that mark a stage of a session, at which a trial counter may restart."""
        tests = filter(None, [self.no_feedback, self.observed, self.practice, self.recognition])
        marks = [self.problem, self.visit, *self.order[:-1], *(parse_test(t)[0] for t in tests)]
        return [name for name in marks if name and name not in (self.label, self.response)]

    @property
    def roles(self) -> dict[str, tuple[str, ...]]:
        """The columns that are given a meaning, by flag."""
        named = {role: (getattr(self, role),) for role in _ONE_COLUMN if getattr(self, role)}
        return named | {role: getattr(self, role) for role in _SEVERAL_COLUMNS}

    @property
    def needed_columns(self) -> list[str]:
        tests = [*self.keep, *filter(None, [self.no_feedback, self.observed, self.practice])]
        tests += (
            [self.recognition, self.studied, self.old_responses[0]]
            if self.recognition and self.studied
            else []
        )
        names = [name for columns in self.roles.values() for name in columns]
        names += [parse_test(test)[0] for test in tests] + [parse_split(s)[0] for s in self.split]
        names += [group[0] for group, _ in self.key_maps if group]
        return list(dict.fromkeys([*names, *filter(None, [self.item])]))

    def check(self) -> None:
        if sum(map(bool, (self.label, self.response, self.correct or self.error))) < 2:
            raise SortalError(
                "Name the category with --label and the answer with --response. --correct can "
                "stand in for one of them."
            )
        if self.correct and self.error:
            raise SortalError("--correct and --error say the same thing. Give one of them.")
        if self.correct_codes and not (self.correct and len(set(self.correct_codes)) > 1):
            raise SortalError(
                "--correct-codes lists the values of --correct for right, wrong and any time-out. "
                "Give both flags, as in --correct status --correct-codes 1,2,3."
            )
        about_recognition = [self.recognition, self.studied, self.said_old]
        if any(about_recognition) and not all([*about_recognition, *self.old_responses]):
            raise SortalError(
                "Recognition needs all three flags, as in --recognition phase=memory --studied "
                "status=old --said-old answer=yes."
            )
        if not self.participant:
            raise SortalError(
                f"Name the participant's column with --participant, or use --participant "
                f"{FILE_NAME_COLUMN} for one file a person."
            )
        if not (self.nominal_columns or self.continuous or self.cues):
            raise SortalError(
                "Name the stimulus's features with --nominal or --continuous. If it has only a "
                "name, give that column to --nominal."
            )
        seen: dict[str, str] = {}
        for role, columns in self.roles.items():
            for column in columns if role not in ("participant", "order") else ():
                if (seen.get(column), role) in _MAY_SHARE_A_COLUMN:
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
        settings = {"format": 2 if self.later_settings() else 1}
        settings |= self.model_dump(mode="json", exclude={"format"}, exclude_defaults=True)
        return "# How `sortal import` reads this study's files: its flags.\n" + tomlkit.dumps(
            settings
        )


def name_in_design(column: str) -> str:
    """A column's name in the study. It gains `_value` if sortal uses that name itself."""
    return f"{column}_value" if column.casefold() in RESERVED_NAMES else column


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


def expanded(names: Iterable[str]) -> list[str]:
    """'key1..3' stands for key1, key2, key3, and 'cat/key1..2' for cat1, key1, cat2, key2."""
    every = []
    for name in names:
        if found := re.fullmatch(r"(.*\D)([0-9]{1,4})\.\.([0-9]{1,4})", name):
            numbers = range(int(found[2]), int(found[3]) + 1)
            every += [f"{stem}{number}" for number in numbers for stem in found[1].split("/")]
        else:
            every.append(name)
    return every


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


def path_fields(path: Path) -> dict[str, str]:
    """The values of `filename` and `folder`, for a file with no columns of these names."""
    return {FILE_NAME_COLUMN: path.stem, FOLDER_COLUMN: path.absolute().parent.name}


def pattern_fields(pattern: str | None) -> list[str]:
    return re.findall(r"\{([^{}]+)\}", pattern or "")


def fields_of_name(pattern: str, path: Path) -> dict[str, str]:
    """Match a pattern such as '{condition}sub{number}' or '{id}/day{visit}' to a path's end."""
    names = pattern_fields(pattern)
    pieces = re.split(r"(\{[^{}]+\}|\*)", pattern)
    if not names or len(pieces) > 13:
        raise SortalError(
            f"--name-pattern {pattern}: use one to six fields, such as {{group}}_{{id}}."
        )
    wild = {"*": ".*?"} | {f"{{{name}}}": "(.+?)" for name in names}
    expression = "".join(wild.get(piece) or re.escape(piece) for piece in pieces)
    end = Path(*path.absolute().parts[-1 - pattern.count("/") :]).as_posix()
    found = re.fullmatch(expression, end.removesuffix(path.suffix)) or re.fullmatch(expression, end)
    if found is None:
        raise SortalError(
            f"The name of {path} does not fit the pattern {pattern}, so {listed(names)} cannot be "
            "taken from it. Correct the pattern, or leave the file out."
        )
    return dict(zip(names, found.groups(), strict=True))


def settings_in(flags: Mapping[str, Any]) -> dict[str, object]:
    """Keyword arguments as a mapping's settings. Text may stand for a list, as in a flag."""
    settings = {name: value for name, value in flags.items() if value}
    for name, field in ImportMapping.model_fields.items():
        if field.default == () and isinstance(text := settings.get(name), str):
            settings[name] = names_in(text) if name in COMMA_LISTS else (text,)
    return settings
