"""What was asked of a fit, and the file that remembers it."""

import json
import shlex
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from ...modeling.responses.judgements import JUDGEMENTS
from ...modeling.responses.observed import TIMES
from ...modeling.setups import Setup
from ...study.errors import SortalError, choose_from
from ...study.importing.mapping import flag

OPTIONS_FILE = "fit_options.json"

_MOST_STARTS, _SHORTEST_STRETCH = 10_000, 4


def kinds_of_response(rt: bool, also: Collection[str]) -> tuple[str, ...]:
    """What `--rt` and `--also` ask for, in one order however they were given."""
    for kind in also:
        if kind not in JUDGEMENTS:
            cure = "For times, use --rt." if kind == TIMES else choose_from(kind, JUDGEMENTS)
            raise SortalError(f"--also cannot fit '{kind}'. {cure}")
    return (*[TIMES] * rt, *(kind for kind in JUDGEMENTS if kind in also))


@dataclass(frozen=True)
class FitOptions:
    """What was asked of the last fit, kept so that a report can bring it up to date."""

    models: tuple[str, ...] = ()
    values: dict[str, str] = field(default_factory=dict)
    free: tuple[str, ...] = ()
    on: str | None = None
    starts: int = 4
    observer: str | None = None
    shrink: bool = False
    hierarchical: bool = False
    by: tuple[str, ...] = ()
    pooled: bool = False
    every: int | None = None
    only_models: bool = False
    # Users' own models as they were set up, without their code: nothing in a study is executed.
    own_models: dict[str, Setup] = field(default_factory=dict)
    format: Literal[1] = 1
    rt: bool = False
    also: tuple[str, ...] = ()

    @property
    def responses(self) -> tuple[str, ...]:
        """The kinds that are fitted beside choices."""
        return kinds_of_response(self.rt, self.also)

    def check(self) -> None:
        if not 1 <= self.starts <= _MOST_STARTS:
            raise SortalError(
                f"A fit cannot have {self.starts:,} starts. Give 1 to {_MOST_STARTS:,}."
            )
        if self.by and not (self.hierarchical or self.pooled):
            raise SortalError(
                "--by divides a population or a pool. Add --hierarchical or --pooled."
            )
        if self.every is not None and self.every < _SHORTEST_STRETCH:
            raise SortalError(
                f"Stretches of {self.every} trials cannot be fitted. Give --every "
                f"{_SHORTEST_STRETCH} or more."
            )
        if self.every and self.responses:
            raise SortalError("--every fits choices alone. Run it without --rt and --also.")
        if self.only_models and not self.models:
            raise SortalError("--only-models skips all that is not named. Name one with --model.")

    def command(self) -> str:
        words = ["sortal", "fit", "."]
        words += [word for name in self.models for word in ("--model", name)]
        words += [
            word for name, value in self.values.items() for word in ("--set", f"{name}={value}")
        ]
        named = {
            "--free": ",".join(self.free),
            "--also": ",".join(self.also),
            "--on": self.on,
            "--observer": self.observer,
            "--starts": str(self.starts),
            "--by": ",".join(self.by),
            "--every": str(self.every or ""),
        }
        words += [word for flag, value in named.items() if value for word in (flag, value)]
        switches = ("rt", "shrink", "hierarchical", "pooled", "only_models")
        return shlex.join(words + [flag(name) for name in switches if getattr(self, name)])

    def as_json(self) -> str:
        stored = asdict(self)
        for setup in stored["own_models"].values():
            del setup["source"]
        return json.dumps(stored, indent=2) + "\n"

    @classmethod
    def load(cls, path: Path) -> "FitOptions":
        if not path.exists():
            return cls()
        try:
            options = TypeAdapter(cls).validate_python(json.loads(path.read_bytes()))
        except (ValidationError, ValueError):
            raise SortalError(f"{path} is damaged. Delete it, or run `sortal fit` again.") from None
        named = [name for name in (*options.models, options.observer or "") if ".py" in name]
        if set(named) - set(options.own_models):
            raise SortalError(
                f"{path} names a model file, which only `sortal fit` may run. Run that."
            )
        return replace(
            options, own_models={k: replace(v, source="") for k, v in options.own_models.items()}
        )
