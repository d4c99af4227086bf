"""Spells the values that kernels use: constants, dtypes, Numba's types, and the names that libraries define."""

import enum
import math
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelsmith.sources import Untranslatable

#: The most elements that the front end accepts in a constant array.
_MOST_ELEMENTS = 65536
_LIBRARIES = {"numba", "numba_cuda", "numpy", "cupy", "cupyx", "math", "cmath", "operator", "builtins"}
#: Where a function that was imported by its own name is looked for.
_HOMES = (
    "builtins math cmath operator numpy numba.cuda numba.cuda.random numba.cuda.libdevice numba.cuda.cg numba "
    "cupyx.jit cupyx.jit.cg cupyx.jit.cub cupy cupyx cupyx.scipy.special"
)
_CUDA_GROUPS = ("atomic", "shared", "local", "const", "fp16")


class DeviceName:
    """Stands for something that exists only inside kernels, such as cuda.grid, while a program is served."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __getattr__(self, name: str) -> "DeviceName":
        if name.startswith("_"):
            raise AttributeError(name)
        return DeviceName(f"{self._path}.{name}")

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        raise NotImplementedError(f"{self._path} cannot be called from host code")

    def __repr__(self) -> str:
        return f"<{self._path}>"


def is_library(module_name: str) -> bool:
    return module_name.partition(".")[0] in _LIBRARIES


def library_path(value: object) -> str | None:
    """The dotted name under which a library offers this very object."""
    if isinstance(value, DeviceName):
        return value._path
    homes: dict[str, object] = {name: sys.modules[name] for name in _HOMES.split() if name in sys.modules}
    if "numba.cuda" in homes:
        homes |= {f"numba.cuda.{group}": getattr(homes["numba.cuda"], group, None) for group in _CUDA_GROUPS}
    for home, holder in homes.items():
        names = [name for name, member in getattr(holder, "__dict__", {}).items() if member is value and name[0] != "_"]
        if names:
            own = getattr(value, "__name__", None)
            return f"{home}.{own if own in names else names[0]}"
    return None


def is_numba_type(value: object) -> bool:
    """Numba and numba-cuda each have a class of this name, and so has our stand-in."""
    return any(
        base.__name__ == "Type" and base.__module__.startswith(("numba", "kernelsmith")) for base in type(value).__mro__
    )


def scalar_dtype(numba_type: object) -> np.dtype[Any] | None:
    name = str(numba_type)
    return np.dtype(name) if name.rstrip("0123456789") in ("bool", "int", "uint", "float", "complex") else None


def element_text(dtype: np.dtype[Any]) -> str:
    """As the command line spells an array's elements: float32, or {x:float32@0,v:float64[3]@8;32}."""
    if dtype.fields is None:
        if dtype.kind not in "biufc" or not dtype.isnative or dtype.char in "gG":
            raise Untranslatable(f"arrays of {dtype} are not supported")
        return dtype.name
    fields = []
    for name, (field, offset, *_) in sorted(dtype.fields.items(), key=lambda item: item[1][1]):
        if field.base.fields is not None:
            raise Untranslatable("records within records are not supported")
        shape = f"[{','.join(map(str, field.shape))}]" if field.shape else ""
        fields.append(f"{name}:{element_text(field.base)}{shape}@{offset}")
    return f"{{{','.join(fields)};{dtype.itemsize}}}"


class Speller:
    """Writes values as Python expressions.

    `module` imports a library and gives its name in the text. `other` spells what is no plain constant.
    """

    def __init__(self, module: Callable[[str], str], other: Callable[[Any], str]) -> None:
        self._module = module
        self._other = other

    def spell(self, value: Any) -> str:
        if isinstance(value, enum.Enum):
            return self.spell(value.value)
        if isinstance(value, np.number | np.bool_):
            return f"{self._dtype(value.dtype)}({self.spell(value.item())})"
        if isinstance(value, float) and not math.isfinite(value):
            return ("-" if value < 0 else "") + self._module("math") + (".nan" if math.isnan(value) else ".inf")
        if isinstance(value, complex):
            return f"complex({self.spell(value.real)}, {self.spell(value.imag)})"
        if value is None or isinstance(value, int | float | str | bytes | range):
            return repr(value)
        if isinstance(value, tuple | list):
            items = ", ".join(map(self.spell, value))
            if hasattr(value, "_fields"):
                return f"{self._other(type(value))}({items})"
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self.spell(key)}: {self.spell(item)}" for key, item in value.items()) + "}"
        if isinstance(value, np.ndarray):
            return self._array(value)
        if isinstance(value, np.dtype):
            return self._dtype(value) if value.fields else f"{self._module('numpy')}.dtype({value.name!r})"
        return self.numba_type(value) if is_numba_type(value) else self._other(value)

    def _array(self, array: np.ndarray[Any, Any]) -> str:
        if array.size > _MOST_ELEMENTS or array.dtype.fields:
            raise Untranslatable(f"a constant array holds at most {_MOST_ELEMENTS} numbers; pass it as an argument")
        items = [self.spell(item) for item in array.ravel().tolist()]
        rows = [", ".join(items[start : start + 8]) for start in range(0, len(items), 8)]
        listed = "".join(f"\n    {row}," for row in rows) + "\n" if len(rows) > 1 else "".join(rows)
        text = f"{self._module('numpy')}.array([{listed}], dtype={self._dtype(array.dtype)})"
        return text if array.ndim == 1 else f"{text}.reshape({array.shape})"

    def _dtype(self, dtype: np.dtype[Any]) -> str:
        numpy = self._module("numpy")
        if dtype.names is None:
            return f"{numpy}.{'bool_' if dtype.kind == 'b' else element_text(dtype)}"
        fields = [(name, dtype[name].base, dtype[name].shape) for name in dtype.names]
        text = ", ".join(
            f"({name!r}, {self._dtype(base)}{f', {shape}' if shape else ''})" for name, base, shape in fields
        )
        for align in (False, True):
            if np.dtype(fields, align=align) == dtype:
                return f"{numpy}.dtype([{text}], align={align})"
        raise Untranslatable("a record type with offsets of its own can only be an argument's")

    def numba_type(self, value: Any) -> str:
        kind = type(value).__name__
        numba = self._module("numba")
        if kind == "Array":
            axes = [":"] * value.ndim
            if not axes:
                return f"{numba}.types.Array({self.numba_type(value.dtype)}, 0, 'C')"
            if value.layout != "A":
                axes[-1 if value.layout == "C" else 0] = "::1"
            return f"{self.numba_type(value.dtype)}[{', '.join(axes)}]"
        if kind == "Record":
            return f"{numba}.from_dtype({self._dtype(value.dtype)})"
        if kind == "UniTuple":
            return f"{numba}.types.UniTuple({self.numba_type(value.dtype)}, {value.count})"
        if kind == "Tuple":
            return f"{numba}.types.Tuple([{', '.join(map(self.numba_type, value.types))}])"
        if scalar_dtype(value) is None and str(value) != "none":
            raise Untranslatable(f"Numba's type {value} is not supported")
        return f"{numba}.{ {'bool': 'boolean', 'none': 'void'}.get(str(value), value) }"

    def signature(self, signature: Any) -> str:
        if isinstance(signature, str):
            return repr(signature)
        parameters = ", ".join(map(self.numba_type, getattr(signature, "args", signature)))
        result = getattr(signature, "return_type", None)
        return f"({parameters},)" if result is None else f"{self.numba_type(result)}({parameters})"
