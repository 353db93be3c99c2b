"""Today's code and a release's, timed in turn. Name parts as for commands.py, or `learners` or
`batches`."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from measuring import ROOT

RELEASE = "fe74c00"
PARTS = (
    "learners",
    "batches",
    "help",
    "demo",
    "learning",
    "population",
    "long",
    "scaling",
    "imports",
)


def unpacked(into: Path) -> Path:
    """The release, as a package named sortal."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True)
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(into / "sortal", filter="data")
    (into / "sortal" / "__init__.py").touch()
    return into / "sortal"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        release = unpacked(Path(folder))
        versions = {RELEASE: os.environ | {"PYTHONPATH": folder}, "today": os.environ}
        subprocess.run([sys.executable, "-m", "compileall", "-q", release], check=True)
        for part in sys.argv[1:] or PARTS:
            for name, environment in versions.items():
                print(f"-- {name}", flush=True)
                if part == "learners":  # it calls modules that have moved, so each runs its own
                    script = [(release if name == RELEASE else ROOT) / "benchmarks" / "learners.py"]
                elif part == "batches":
                    script = [ROOT / "benchmarks" / "batches.py"]
                else:
                    script = [ROOT / "benchmarks" / "commands.py", part]
                subprocess.run([sys.executable, *script], env=environment, check=True)


if __name__ == "__main__":
    main()
