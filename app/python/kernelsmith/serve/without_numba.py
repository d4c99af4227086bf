"""What programs need of Numba itself where it is not installed: its types, and decorators that compile nothing."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernelsmith.serve import ufuncs
from kernelsmith.values import DeviceName


class Signature:
    def __init__(self, return_type: "Type", args: Sequence["Type"]) -> None:
        self.return_type = return_type
        self.args = tuple(args)


class Type:
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Type) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __call__(self, *args: Any) -> Any:
        if all(isinstance(argument, Type) for argument in args):
            return Signature(self, args)
        return np.dtype(self.name).type(*args)

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> "Array":
        axes = axes if isinstance(axes, tuple) else (axes,)
        return Array(self, len(axes), "C" if axes[-1].step == 1 else "F" if axes[0].step == 1 else "A")


class Array(Type):
    def __init__(self, dtype: Type, ndim: int, layout: str, readonly: bool = False) -> None:
        super().__init__(f"array({dtype}, {ndim}d, {layout})")
        self.dtype, self.ndim, self.layout = dtype, ndim, layout


class Record(Type):
    def __init__(self, dtype: np.dtype[Any]) -> None:
        super().__init__(f"Record({dtype})")
        self.dtype = dtype


class UniTuple(Type):
    def __init__(self, dtype: Type, count: int) -> None:
        super().__init__(f"UniTuple({dtype} x {count})")
        self.dtype, self.count = dtype, count


class Tuple(Type):
    def __init__(self, types: Sequence[Type]) -> None:
        super().__init__(f"Tuple({list(types)})")
        self.types = tuple(types)


def from_dtype(dtype: Any) -> Type:
    dtype = np.dtype(dtype)
    return Record(dtype) if dtype.names else Type(dtype.name)


def as_dtype(numba_type: Type) -> np.dtype[Any]:
    return numba_type.dtype if isinstance(numba_type, Record) else np.dtype(numba_type.name)


def typeof(value: Any) -> Type:
    if isinstance(value, tuple):
        return Tuple([typeof(item) for item in value])
    if np.isscalar(value):
        return from_dtype(np.asarray(value).dtype)
    layout = "C" if value.flags["C_CONTIGUOUS"] else "F" if value.flags["F_CONTIGUOUS"] else "A"
    return Array(from_dtype(value.dtype), value.ndim, layout)


def jit(function: Any = None, *args: Any, **options: Any) -> Any:
    """On the host the function runs as plain Python, and a kernel can still call it."""
    if not callable(function) or isinstance(function, Type):
        return jit

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return function(*arguments, **keywords)

    call.py_func = function  # type: ignore[attr-defined]
    return call


def _builder(signatures: Any, layout: Sequence[str], options: dict[str, Any]) -> Callable[[Any], Any]:
    """A function for the CPU runs on the device as well, as nothing else here could run it."""

    def build(function: Any) -> Any:
        builder = ufuncs.CUDAVectorize(function, *layout, targetoptions=options)
        for signature in [signatures] if isinstance(signatures, str | Signature) else signatures:
            builder.add(signature)
        return builder.build_ufunc()

    return build


def vectorize(ftylist_or_function: Any = (), **options: Any) -> Any:
    if callable(ftylist_or_function):
        return _builder((), (), options)(ftylist_or_function)
    return _builder(ftylist_or_function, (), options)


def guvectorize(*args: Any, **options: Any) -> Any:
    return _builder(args[0] if len(args) > 1 else (), args[-1:], options)


class NumbaError(Exception):
    pass


class TypingError(NumbaError):
    pass


class NumbaWarning(Warning):
    pass


class _Config:
    """Every setting is off until the program sets it."""

    def __getattr__(self, name: str) -> int:
        if not name.isupper():
            raise AttributeError(name)
        return 0


def types() -> dict[str, Any]:
    names = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    names += ["float16", "float32", "float64", "complex64", "complex128", "double", "bool_"]
    names += ["intp", "uintp", "intc", "uintc", "int_", "uint", "short", "ushort", "longlong", "ulonglong"]
    names += ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "c8", "c16", "b1"]
    scalars = {name: from_dtype(name) for name in names} | {"boolean": Type("bool"), "byte": Type("uint8")}
    return scalars | {"void": Type("none"), "none": Type("none"), "Array": Array, "UniTuple": UniTuple, "Tuple": Tuple}


def modules() -> dict[str, dict[str, Any]]:
    warnings = ("NumbaPerformanceWarning", "NumbaDeprecationWarning", "NumbaPendingDeprecationWarning")
    errors: dict[str, Any] = {name: type(name, (NumbaWarning,), {}) for name in warnings}
    errors |= {each.__name__: each for each in (NumbaError, TypingError, NumbaWarning)}
    conversions = {"from_dtype": from_dtype, "as_dtype": as_dtype}
    config = _Config()
    functions = {"jit": jit, "njit": jit, "vectorize": vectorize, "guvectorize": guvectorize, "typeof": typeof}
    in_kernels = {name: DeviceName(f"numba.{name}") for name in ("literal_unroll", "literally")}
    # Programs compare the version with the oldest that they accept; this is the one whose rules we follow.
    rest = {"prange": range, "config": config, "__version__": "0.62.0", "version_info": (0, 62, 0)}
    return {
        "numba": types() | errors | conversions | functions | in_kernels | rest,
        "numba.types": types(),
        "numba.errors": errors,
        "numba.extending": {"register_jitable": jit},
        "numba.core": {"config": config},
        "numba.core.types": types(),
        "numba.core.errors": errors,
        "numba.np": {},
        "numba.np.numpy_support": conversions,
    }
