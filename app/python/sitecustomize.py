"""Python runs this file as it starts, because `ksmith record` puts its folder first on PYTHONPATH."""

import importlib.machinery
import importlib.util
import os
import sys


def _run_the_hidden_sitecustomize() -> None:
    """The user's environment may have a file of this name too, and must behave as it does without us."""
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [path for path in sys.path if path != here])
    if spec is not None and spec.loader is not None:
        module = sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if sys.hexversion < 0x030A0000:
    sys.stderr.write("ksmith record: this program is not recorded, as that needs Python 3.10 or later\n")
elif "KSMITH_RECORDER" in os.environ:
    from kernelsmith import hooks

    hooks.install()
_run_the_hidden_sitecustomize()
