"""Imported by the process that `faults.fresh_processes` forks, so that no fork repeats this."""

import gc

import fontTools.subset  # noqa: F401
import helpers  # noqa: F401
import matplotlib.style  # noqa: F401
import remembering  # noqa: F401
import statsmodels.stats.multitest  # noqa: F401
from numba.core.registry import cpu_target
from sortal import analysis

for name in analysis.__all__:
    getattr(analysis, name)
cpu_target.target_context.refresh()  # as numba does before it loads a kernel
gc.freeze()  # or each fork's first collection would copy all of the memory
