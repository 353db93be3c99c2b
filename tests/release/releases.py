"""The records of what each release offered.

Each JSON file here was written by the release that it is named after, and is never edited.
surface.py writes one.
"""

import json
from pathlib import Path

from surface import columns_of

RELEASES = {
    path.stem: json.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).parent.glob("*.json"))
}

# The ANOVA of people's estimated γs rejected in every null study.
WITHDRAWN_AS_WRONG = "log_gamma_"


def recorded_results(study):
    found = [release["results"].get(study) for release in RELEASES.values()]
    return list(filter(None, found))


def assert_results_are_kept(study, folder):
    """The folder has every file and column that any release wrote for that study or template."""
    assert recorded_results(study)
    for was in recorded_results(study):
        names = [*was.get("files", ()), *was["columns"]]
        names = [name for name in names if not Path(name).name.startswith(WITHDRAWN_AS_WRONG)]
        missing = [name for name in names if not (folder / name).is_file()]
        assert not missing, f"{study} lacks {missing}"
        for name in was["columns"].keys() & names:
            columns = was["columns"][name]
            kept = [column for column in columns_of(folder / name) if column in columns]
            assert kept == columns, f"{name} had the columns {columns}, and keeps {kept}"
