"""Notices the imports of numba.cuda and CuPy, and decides whether to serve or to watch them."""

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: Text and trees that the program compiled itself, each with its file name. Kernels from `python -c`, from exec() and
#: from decorators that rewrite a function have no other source.
compiled: list[tuple[str, Any]] = []
_MOST_COMPILED = 4096


def _remember_compiled(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "compile":
        return
    source, name = arguments[0], str(arguments[1])
    if isinstance(source, bytes):
        if os.path.isfile(name) or not (b"def " in source or b"lambda" in source):
            return
    elif source is None or (isinstance(source, str) and not ("def " in source or "lambda" in source)):
        return
    compiled.append((name, source))
    del compiled[:-_MOST_COMPILED]


class _ThenCall:
    """A loader that has the real one load a module, and then hands the module on."""

    def __init__(self, loader: Any, then: Callable[[Any], None]) -> None:
        self._loader = loader
        self._then = then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        try:
            self._then(module)
        except Exception as failure:
            # A release that is built differently inside must still run the user's program.
            print(f"ksmith: warning: this {module.__name__} cannot be watched in full: {failure!r}", file=sys.stderr)


def _watch_numba(cuda: ModuleType) -> None:
    from kernelsmith.watch import numba_hooks

    numba_hooks.install()


def _watch_cupy(cupy: ModuleType) -> None:
    from kernelsmith.watch import cupy_hooks

    cupy_hooks.install(cupy)


def _numba_has_gpu() -> bool:
    if os.environ.get("NUMBA_ENABLE_CUDASIM", "0") != "0":
        return False
    if importlib.util.find_spec("numba_cuda") is not None:
        return True
    # Numba's own CUDA target works only where a toolkit is installed. Another process asks it, because in this one
    # the target could not be unloaded again.
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name != "KSMITH_RECORDER"}
    question = [sys.executable, "-c", "from numba import cuda; raise SystemExit(not cuda.is_available())"]
    return subprocess.run(question, env=environment, capture_output=True, check=False).returncode == 0


class _Finder:
    def __init__(self) -> None:
        self._numba_is_missing = False
        self._serving: bool | None = None

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: Any = None) -> ModuleSpec | None:
        if name == "cupy":
            return self._find_cupy(name, path)
        if name == "numba":
            real = self._find_real(name, path)
            self._numba_is_missing = real is None
            if real is not None:
                return real
        is_cuda = name == "numba.cuda" or name.startswith("numba.cuda.")
        if not is_cuda and not (self._numba_is_missing and name.partition(".")[0] == "numba"):
            return None
        if self._serves_numba():
            from kernelsmith.serve import modules

            return modules.find_spec(name)
        if name != "numba.cuda":
            return None
        import numpy

        # numba-cuda 0.30 compiles nothing without this name, which NumPy 2.5 dropped.
        vars(numpy).setdefault("row_stack", numpy.vstack)
        return self._find_real(name, path, _watch_numba)

    def _find_cupy(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        from kernelsmith.link import link

        return self._find_real(name, path, _watch_cupy) if link().ask("cupy")["gpu"] else None

    def _serves_numba(self) -> bool:
        if self._serving is None:
            from kernelsmith.link import link

            self._serving = self._numba_is_missing or not link().ask("may_watch")["yes"] or not _numba_has_gpu()
        return self._serving

    def _find_real(
        self, name: str, path: Sequence[str] | None, then: Callable[[Any], None] | None = None
    ) -> ModuleSpec | None:
        for finder in sys.meta_path:
            spec = finder.find_spec(name, path) if finder is not self and hasattr(finder, "find_spec") else None
            if spec is not None:
                if then is not None and spec.loader is not None:
                    spec.loader = _ThenCall(spec.loader, then)  # type: ignore[assignment]
                return spec
        return None


def install() -> None:
    sys.addaudithook(_remember_compiled)
    sys.meta_path.insert(0, _Finder())
