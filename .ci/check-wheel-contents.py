"""Checks that the installed sortal has every file of the source, and that each module imports.

Run it with the Python that the wheel is installed in, and name the source's folder.
"""

import sys
from importlib import import_module, metadata
from pathlib import Path

PACKAGES = ("study", "stimuli", "experiment", "modeling", "analysis", "cli")
EXTRAS = {"psychopy", "pyglet", "starlette", "uvicorn", "anyio"}

source = Path(sys.argv[1])
files = [
    "sortal" / path.relative_to(source)
    for package in PACKAGES
    for path in (source / package).rglob("*")
    if path.is_file()
]
installed = {Path(file) for file in metadata.files("sortal")}
missing = [str(file) for file in files if file not in installed]
assert files and not missing, f"The wheel lacks {missing}. See tool.setuptools in pyproject.toml."

for file in files:
    if file.suffix == ".py" and file.stem != "__main__":
        try:
            import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
        except ModuleNotFoundError as error:
            if error.name not in EXTRAS or "frontends" not in file.parts:
                raise
print(f"The wheel has all {len(files)} files.")
