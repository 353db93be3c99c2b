"""The software versions that are stored beside data and results."""

import platform
from functools import cache
from importlib.metadata import version

ANALYSIS_PACKAGES = ("scipy", "numba", "pandas", "matplotlib")


@cache
def software_versions(*packages: str) -> dict[str, str]:
    return {
        **{name: version(name) for name in ("sortal", "numpy", *packages)},
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.release()}",
    }
