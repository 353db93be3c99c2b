"""A kernel is compiled again after an edit to anything that it uses, and only then."""

import importlib
import sys

import numba

STEP = "from sortal.modeling.compiled import step\n"
KERNEL = "from sortal.modeling.compiled import kernel\n"
FILES = {
    "__init__.py": "",
    "shared/__init__.py": "",
    "shared/deep.py": STEP + "@step\ndef deep(): return 1",
    "shared/near.py": STEP + "from .deep import deep\n@step\ndef near(): return deep()",
    "dotted.py": STEP + "@step\ndef hundreds(): return 100",
    "constants.py": "import collections\nTENS = 10\nPair = collections.namedtuple('Pair', 'a b')",
    "neighbour.py": KERNEL + "@kernel\ndef run(): return 0",
    "main.py": KERNEL
    + "from . import dotted\nfrom .constants import TENS, Pair\nfrom .shared.near import near\n"
    + "@kernel\ndef run(): return near() + TENS + dotted.hundreds() + Pair(1000, 2000).a",
}


def test_only_an_edit_to_what_a_kernel_uses_compiles_it_again(tmp_path, monkeypatch):
    package = tmp_path / "toy_kernels"
    (package / "shared").mkdir(parents=True)
    for name, code in FILES.items():
        (package / name).write_text(code, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))

    def after_editing(name, old, new):
        """The kernel's result on a fresh import, and whether it had to be compiled."""
        (package / name).write_text(FILES[name].replace(old, new), encoding="utf-8")
        run = importlib.import_module("toy_kernels.main").run
        result = run()
        for module in [module for module in sys.modules if module.startswith("toy_kernels")]:
            del sys.modules[module]
        return result, not run.stats.cache_hits

    assert after_editing("neighbour.py", "0", "0") == (1111, True)
    assert after_editing("neighbour.py", "0", "55") == (1111, False)
    assert after_editing("constants.py", "TENS", "# a comment\nTENS") == (1111, False)
    assert after_editing("shared/deep.py", "1", "2") == (1112, True)
    assert after_editing("dotted.py", "100", "200") == (1212, True)
    assert after_editing("constants.py", "10", "20") == (1222, True)
    assert after_editing("constants.py", "a b", "b a") == (2212, True)
