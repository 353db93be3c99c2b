"""The `study.toml` of imported data: written at the first import, and widened by later ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit

from ..design.logged import VISIT, has_ratings, has_roles
from ..design.schema import ABSENT, DESIGN_FORMAT, Design
from ..errors import SortalError, choose_from, listed
from ..tables.table import natural_order
from ..trial import PRACTICE, RATING, RECOGNITION
from .carried import Carried
from .mapping import ImportMapping, flag, name_in_design, names_in
from .pool import CUES, LABELS, Pool

PRETEST, OBSERVATION, TRAINING, TRANSFER = "pretest", "observation", "training", "transfer"


@dataclass(frozen=True)
class Scoring:
    """The flags that go into the design rather than the mapping."""

    depends: Sequence[str] = ()
    block: int | None = None
    accuracy: float | None = None
    streak: int | None = None
    cap: int | None = None

    def __post_init__(self) -> None:
        for name in ("block", "streak", "cap"):
            if (value := getattr(self, name)) is not None and value < 1:
                raise SortalError(f"--{name} cannot be {value}. Give 1 or more.")
        if self.accuracy is not None and not 0 < self.accuracy <= 1:
            raise SortalError(
                f"--accuracy cannot be {self.accuracy:g}. Give a share, such as 0.88."
            )


def known_spellings(design: Design, mapping: ImportMapping) -> dict[str, list[str]]:
    """The values that the study already has, keyed by the files' column names."""
    if not {TRAINING, TRANSFER} <= set(design.phase_names):
        raise SortalError("Importing needs the phases training and transfer. Restore study.toml's.")
    known = {LABELS: design.labels, mapping.context or "context": design.contexts}
    known[CUES] = design.imported.cues if design.imported else ()
    known |= {n: design.dimensions[name_in_design(n)].values for n in mapping.nominal_columns}
    known |= {name: design.factors[name_in_design(name)] for name in mapping.factors}
    return {name: list(values) for name, values in known.items()}


def require_same_roles(design: Design, mapping: ImportMapping) -> None:
    """Refuse flags that would give the new logs other columns than the study's logs have."""
    cues = design.imported.cues if design.imported else ()
    columns = design.imported.columns if design.imported else ()
    nominal = [n for n in design.dimensions_of("nominal") if n not in map(name_in_design, cues)]
    carried = [name for name in columns if name != VISIT or VISIT in mapping.carry]
    named = {
        "nominal": (nominal, mapping.nominal_columns),
        "continuous": (design.dimensions_of("continuous"), mapping.continuous),
        "between": (design.between, mapping.groups),
        "problem": (list(filter(None, [design.problem])), mapping.roles.get("problem", ())),
        "carry": ([*carried, *(question.name for question in design.questions)], mapping.carry),
    }
    for role, (had, given) in named.items():
        if set(had) != set(map(name_in_design, given)):
            raise SortalError(
                f"This study was imported with --{role} {','.join(had) or '(none)'}. Use the "
                "same, or import into a new folder."
            )
    was_used = {
        "context": bool(design.contexts),
        "cues": bool(cues),
        "rating": has_ratings(design),
        "practice": has_roles(design),
        "recognition": RECOGNITION in design.phase_names,
        "observed": OBSERVATION in design.phase_names,
        "visit": VISIT in columns and VISIT not in mapping.carry,
    }
    for role, was in was_used.items():
        if was != bool(getattr(mapping, role)):
            raise SortalError(
                f"{flag(role)} differs from this study's first import. Use a new folder."
            )


def widening_notices(old: Design, new: Design) -> list[str]:
    """Warn of new labels and values, which change every model's priors and chance levels."""
    pairs = {"the labels": (old.labels, new.labels), "the contexts": (old.contexts, new.contexts)}
    pairs |= {f"'{n}'": (old.dimensions[n].values, d.values) for n, d in new.dimensions.items()}
    return [
        f"This import adds {listed(map(repr, added), 5)} to {what}. That changes everyone's fits, "
        "so fit again. If it is a slip, withdrawing those who have it takes it out."
        for what, (before, after) in pairs.items()
        if (added := [value for value in after if value not in before])
    ]


def design_text(
    existing: str | None, name: str, pool: Pool, carried: Carried, scoring: Scoring
) -> str:
    mapping = pool.mapping
    for column in pool.facts:
        if column != name_in_design(column) and name_in_design(column) in pool.facts:
            raise SortalError(
                f"sortal has a column '{column}' of its own, and would call yours "
                f"'{name_in_design(column)}', but you have one of that name too. Rename one."
            )
    document: Any = tomlkit.parse(existing or _skeleton(name, pool, carried))

    if list(map(str, document["labels"])) != pool.labels:
        document["labels"] = list(dict.fromkeys([*map(str, document["labels"]), *pool.labels]))
    if mapping.context:
        _widen(document, "contexts", pool.facts[mapping.context])
    if mapping.given:
        _widen(document, "given", list(map(name_in_design, mapping.given)))
    for column in mapping.factors:
        _widen(document["factors"], name_in_design(column), pool.facts[column])
    for column in mapping.nominal_columns:
        _widen(document["dimensions"][name_in_design(column)], "values", pool.facts[column])
    for column in mapping.relations:
        document["dimensions"][name_in_design(column)]["relation"] = True
    for text in scoring.depends:
        child, parents = _dependency(text, [*mapping.nominal_columns, *pool.cues], mapping.context)
        _widen(document["dimensions"][child], "depends_on", parents)
    phases = {str(phase["name"]): phase for phase in document["phases"]}
    if pool.practice_labels:
        _widen(phases[PRACTICE], "labels", pool.practice_labels)
    if len(phases.get(PRACTICE, {}).get("labels", ())) == 1:  # a phase needs two
        _widen(phases[PRACTICE], "labels", pool.labels)
    if PRETEST not in phases and any(map(pool.pretest_rows, pool.rows_of)):
        pretest = tomlkit.item({"name": PRETEST, "feedback": False}).add(tomlkit.nl())
        document["phases"].insert(int(PRACTICE in phases), pretest)
    _set_scoring(phases[TRAINING], scoring)
    return tomlkit.dumps(document)


def _widen(table: Any, key: str, values: Sequence[str]) -> None:
    """Add new values to a list in `study.toml`. `absent` goes first, as cue models expect."""
    old = list(table.get(key, []))
    new = set(values) - {"", *map(str, old)}
    if new:
        table[key] = old + sorted(new, key=lambda value: (value != ABSENT, natural_order(value)))


def _dependency(text: str, nominal: list[str], context: str | None) -> tuple[str, list[str]]:
    child, _, rest = (part.strip() for part in text.partition("="))
    parents, choices = names_in(rest), [*nominal, *filter(None, [context])]
    for column, allowed in [(child, nominal), *((parent, choices) for parent in parents or [""])]:
        if column not in allowed:
            raise SortalError(
                f"--depends {text}: write CHILD=PARENT,... with --nominal columns. "
                + choose_from(column, allowed)
            )
    named = ["context" if parent == context else name_in_design(parent) for parent in parents]
    return name_in_design(child), named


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


def _skeleton(name: str, pool: Pool, carried: Carried) -> str:
    mapping = pool.mapping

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
        *(["given = []"] if mapping.given else []),
        "\n[factors]",
        *(f"{key(column)} = []" for column in mapping.factors),
        "\n[dimensions]",
        *(
            f'{key(column)} = {{ kind = "nominal", values = [] }}'
            for column in mapping.nominal_columns
        ),
        *(f'{key(cue)} = {{ kind = "nominal", values = ["0", "1"] }}' for cue in pool.cues),
        *(f'{key(column)} = {{ kind = "continuous" }}' for column in mapping.continuous),
        *_imported_section(pool, carried),
        *_phase(mapping.practice, PRACTICE, "feedback = true\npractice = true"),
        *_phase(mapping.observed, OBSERVATION, 'feedback = true\ntrial = "observation"'),
        "\n[[phases]]  # for ttc, add: block = 8 and criterion = { accuracy = 1.0, streak = 4 }",
        'name = "training"\nfeedback = true',
        '\n[[phases]]\nname = "transfer"\nfeedback = false',
        *_phase(mapping.recognition, RECOGNITION, 'feedback = false\ntrial = "recognition"'),
        *_phase(mapping.rating, RATING, 'feedback = false\ntrial = "rating"'),
        *(
            "\n[[questions]]\n" + tomlkit.dumps(question.model_dump(exclude_defaults=True)).strip()
            for question in carried.questions
        ),
        f"\n[analysis]\ntransfer_by = [{transfer_by}]",
        'ttc = "blocks"  # "sliding" lets the criterion be met on any trial',
        'after_criterion = "omit"  # "error-free" keeps finished people in the learning curves',
    ]
    return "\n".join(lines) + "\n"


def _phase(flag_value: str | None, name: str, settings: str) -> list[str]:
    return [f'\n[[phases]]\nname = "{name}"\n{settings}'] if flag_value else []


def _imported_section(pool: Pool, carried: Carried) -> list[str]:
    settings = {
        "columns": [*([VISIT] if pool.mapping.visit else []), *carried.item_columns],
        "cues": pool.cues,
        "ratings": bool(pool.mapping.rating),
    }
    used = {name: value for name, value in settings.items() if value}
    return ["\n[imported]  # what else the logs hold", tomlkit.dumps(used).strip()] if used else []
