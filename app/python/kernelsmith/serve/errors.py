"""Turns what ksmith refuses or finds into the exceptions that Numba would raise."""

import ast
import builtins
import importlib
import linecache
import re
from typing import NoReturn

from kernelsmith.link import Failure


class CudaDriverError(Exception):
    pass


class CudaSupportError(ImportError):
    pass


class CudaAPIError(CudaDriverError):
    def __init__(self, code: int, msg: str) -> None:
        super().__init__(code, msg)
        self.code = code
        self.msg = msg

    def __str__(self) -> str:
        return f"[{self.code}] {self.msg}"


class KernelRuntimeError(RuntimeError):
    """An error that a check found, or that a thread raised."""


_DRIVER_ERRORS = {
    "bad-geometry": (1, "CUDA_ERROR_INVALID_VALUE"),
    "bad-launch": (1, "CUDA_ERROR_INVALID_VALUE"),
    "too-much-shared": (1, "CUDA_ERROR_INVALID_VALUE"),
    "out-of-memory": (2, "CUDA_ERROR_OUT_OF_MEMORY"),
    "illegal-address": (700, "CUDA_ERROR_ILLEGAL_ADDRESS"),
    "block-too-large": (701, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"),
    "misaligned-address": (716, "CUDA_ERROR_MISALIGNED_ADDRESS"),
    "grid-too-large": (720, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE"),
}
_PYTHON_ERRORS: dict[str, type[Exception]] = {
    "out-of-bounds": IndexError,
    "signature-mismatch": TypeError,
    "no-signature": TypeError,
    "bad-output": TypeError,
    "shape-mismatch": ValueError,
    "empty-reduction": TypeError,
}


def driver_error(code: str, text: str) -> CudaAPIError:
    number, name = _DRIVER_ERRORS[code]
    return CudaAPIError(number, f"{name}: {text}")


def typing_error(text: str) -> Exception:
    error: Exception = importlib.import_module("numba.core.errors").TypingError(text)
    return error


def _exception_for(failure: Failure) -> Exception:
    code, text = failure.details["code"], str(failure)
    if code in _DRIVER_ERRORS:
        return driver_error(code, text)
    if code in _PYTHON_ERRORS:
        return _PYTHON_ERRORS[code](text)
    if code == "assertion":
        named = re.search(r"\b[A-Z]\w*Error\b", failure.details["message"])
        raised: type[Exception] = getattr(builtins, named[0], KernelRuntimeError) if named else AssertionError
        return raised(text)
    return typing_error(text) if failure.details["translating"] else KernelRuntimeError(text)


def raise_failure(failure: Failure) -> NoReturn:
    """The traceback ends at the kernel's own line, as it would if Python had run the kernel."""
    error = _exception_for(failure)
    file, line = failure.details["file"], failure.details["line"]
    if line > 0:
        text = linecache.getline(file, line).rstrip().encode()
        tree = ast.parse("raise error")
        place = {"lineno": line, "end_lineno": line, "col_offset": len(text) - len(text.lstrip())}
        for node in ast.walk(tree):
            vars(node).update(place, end_col_offset=len(text))
        exec(compile(tree, file, "exec").replace(co_name=failure.details["kernel"] or "<kernel>"), {"error": error})
    raise error
