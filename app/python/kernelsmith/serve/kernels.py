"""@cuda.jit: dispatchers, their specialisations, and launches.

A launch is sent without waiting for it, as it is queued on a GPU. What goes wrong in it is raised by the next call
that waits. A specialisation's first launch waits, and so does every launch that is checked, prints or has debug=True.
"""

import functools
import math
import numbers
import struct
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import FrameType, FunctionType
from typing import Any

import numpy as np

from kernelsmith import calls, freeze, functions
from kernelsmith.link import LAUNCH, Json, Link
from kernelsmith.serve import devices, errors, staging
from kernelsmith.serve.arrays import DeviceNDArray
from kernelsmith.serve.memory import serving_link
from kernelsmith.sources import Untranslatable

#: A launch message: the plan and the site, then the geometry, then the arguments.
START = struct.Struct("<ii")
GEOMETRY = struct.Struct("<8q")
_INT, _UNSIGNED, _FLOAT, _COMPLEX = (struct.Struct(f"<{code}").pack for code in ("q", "Q", "d", "dd"))
#: A program gets no further ahead of the worker than this many launches, so that a failure is raised soon.
_MOST_QUEUED = 256


@dataclass
class Plan:
    """A specialisation that ksmith has translated and loaded."""

    link: Link
    number: int
    written: set[str]
    waits: bool
    made: list[Json]
    queued: int = 0

    def launch(self, frame: FrameType, geometry_and_arguments: bytes) -> None:
        link = self.link
        link.send(LAUNCH, START.pack(self.number, link.site(frame)) + geometry_and_arguments)
        self.queued += 1
        if self.waits or self.queued >= _MOST_QUEUED:
            self.queued = 0
            link.ask("wait")


class _Compiled:
    """What a program may ask of a compiled kernel."""

    def max_cooperative_grid_blocks(self, blockdim: Any, dynsmemsize: int = 0) -> int:
        """One block on each multiprocessor always fits."""
        return devices.get_current_device().MULTIPROCESSOR_COUNT


class Specialisation(_Compiled):
    """One entry of the recording's list of kernels."""

    def __init__(self, frozen: freeze.Frozen, types: str) -> None:
        self.link = serving_link()
        self.number = self.link.new_number()
        self.launched = False
        self.plans: dict[object, Plan] = {}
        frozen.introduce(self.number, served=True, types=types)

    def plan(self, arguments: calls.Arguments, spans: list[calls.Span], settings: Json) -> Plan:
        number = self.link.new_number()
        try:
            call = calls.describe(arguments, spans, settings)
        except Untranslatable as problem:
            raise errors.typing_error(str(problem)) from None
        reply = self.link.ask("plan", id=number, kernel=self.number, call=call)
        return Plan(self.link, number, set(reply["written"]), reply["waits"], reply["made"])


#: Programs often decorate the same function again for each launch, which then needs no new translation.
_known: dict[object, Specialisation] = {}


def _specialisation(frozen: freeze.Frozen, types: object) -> Specialisation:
    key = (serving_link(), frozen.file, frozen.line, frozen.source, types)
    if key not in _known:
        _known[key] = Specialisation(frozen, repr(types))
    return _known[key]


def _pack(values: Sequence[Any], kinds: list[object], parts: list[bytes], allocations: list[int]) -> bool:
    """Adds to the lists for each value. False if one is neither a number, a device array nor a tuple of these."""
    for value in values:
        kind = type(value)
        if kind is DeviceNDArray or isinstance(value, DeviceNDArray):
            array_kind, part, allocation = value._argument
            kinds.append(array_kind)
            parts.append(part)
            allocations.append(allocation)
            continue
        if kind is int and value >= 1 << 63:
            kind = np.uint64
            parts.append(_UNSIGNED(value))
        elif kind is int:
            parts.append(_INT(value))
        elif kind is float:
            parts.append(_FLOAT(value))
        elif isinstance(value, np.number | np.bool_):
            parts.append(value.tobytes())
        elif kind is bool:
            parts.append(bytes([value]))
        elif kind is complex:
            parts.append(_COMPLEX(value.real, value.imag))
        elif kind is tuple:
            kinds.append(len(value))
            if not _pack(value, kinds, parts, allocations):
                return False
        else:
            return False
        kinds.append(kind)
    return True


#: Python's numbers are the same to Numba as these.
_NUMBA_TYPES: dict[object, object] = {int: np.int64, float: np.float64, bool: np.bool_, complex: np.complex128}


def _extents(given: Any, name: str, most: tuple[int, int, int]) -> tuple[int, ...]:
    extents = list(given) if isinstance(given, tuple | list) else [given]
    if len(extents) > 3:
        raise ValueError(f"{name} must be a sequence of 1, 2 or 3 integers, got {given!r}")
    if not all(isinstance(extent, numbers.Integral) for extent in extents):
        raise TypeError(f"{name} must be a sequence of integers, got {given!r}")
    extents = [int(extent) for extent in extents] + [1] * (3 - len(extents))
    if not all(1 <= extent <= limit for extent, limit in zip(extents, most, strict=True)):
        raise errors.driver_error("bad-geometry", f"{name} is {given}, and must lie between 1 and {most}")
    return tuple(extents)


@functools.lru_cache(maxsize=1024, typed=True)
def _geometry(grid: Any, block: Any, stream: int, shared: int) -> tuple[Json, bytes, bool]:
    """As a call's settings and as a part of a launch message, and whether it needs 64-bit thread indices."""
    grid, block = _extents(grid, "griddim", (2**31 - 1, 65535, 65535)), _extents(block, "blockdim", (1024, 1024, 64))
    if math.prod(block) > 1024:
        raise errors.driver_error("bad-geometry", f"a block has at most 1024 threads, not {math.prod(block)}")
    is_huge = max(blocks * threads for blocks, threads in zip(grid, block, strict=True)) > 1 << 30
    return {"grid": grid, "block": block, "shared": shared}, GEOMETRY.pack(*grid, *block, shared, stream), is_huge


class Configured:
    """kernel[grid, block, stream, shared], waiting for its arguments."""

    def __init__(self, dispatcher: "CUDADispatcher", grid: Any, block: Any, stream: Any = 0, shared: int = 0) -> None:
        self.dispatcher = dispatcher
        self.griddim = tuple(grid) if type(grid) is list else grid
        self.blockdim = tuple(block) if type(block) is list else block
        self.stream = stream
        self.sharedmem = shared

    def __call__(self, *args: Any) -> None:
        dispatcher = self.dispatcher
        stream = devices.stream_number(self.stream) if self.stream else 0
        settings, geometry, is_huge = _geometry(self.griddim, self.blockdim, stream, int(self.sharedmem))
        kinds: list[object] = []
        parts = [geometry]
        allocations: list[int] = []
        if _pack(args, kinds, parts, allocations):
            plan = dispatcher._plans.get((is_huge, len(set(allocations)) == len(allocations), *kinds))
            if plan is not None and plan.link is serving_link():
                return plan.launch(sys._getframe(1), b"".join(parts))
        dispatcher._launch_slowly(args, settings, geometry, is_huge)


class _Overloads(dict[object, Any]):
    """Numba keys these by its own types, and fills them before any launch. Ours are keyed by a launch's arguments."""

    def __missing__(self, signature: object) -> _Compiled:
        return _Compiled()


class CUDADispatcher:
    def __init__(self, py_func: FunctionType, signatures: Sequence[Any], targetoptions: dict[str, Any]) -> None:
        functools.update_wrapper(self, py_func)
        self.py_func = py_func
        self.targetoptions = targetoptions
        self.specialized = False
        self.overloads = _Overloads()
        self._kernelsmith_signatures = signatures
        self._plans: dict[object, Plan] = {}
        # With signatures Numba compiles at once, and so takes the constants as they are now.
        self._write = freeze.read_now(py_func) if signatures and not targetoptions.get("device") else None

    def __repr__(self) -> str:
        return f"CUDADispatcher({self.py_func!r})"

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def __call__(self, *args: Any, **keywords: Any) -> None:
        raise ValueError(
            "Kernel launch configuration was not specified. Use kernel[blockspergrid, threadsperblock](...)"
        )

    def __getitem__(self, configuration: Any) -> Configured:
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise ValueError("must specify at least the griddim and blockdim")
        return Configured(self, *configuration)

    def configure(self, griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0) -> Configured:
        return Configured(self, griddim, blockdim, stream, sharedmem)

    def forall(self, ntasks: int, tpb: int = 0, stream: Any = 0, sharedmem: int = 0) -> Callable[..., None]:
        if ntasks < 0:
            raise ValueError(f"Can't create ForAll with negative task count: {ntasks}")
        threads = tpb or 256  # No kernel has too many registers for a block of this size.
        return Configured(self, -(-ntasks // threads), threads, stream, sharedmem) if ntasks else lambda *args: None

    def specialize(self, *args: Any) -> "CUDADispatcher":
        """Takes the constants as they are now. The types follow from the launch, as they do without this."""
        special = CUDADispatcher(self.py_func, self._kernelsmith_signatures, self.targetoptions)
        special.specialized = True
        special._write = self._write or freeze.read_now(self.py_func)
        special.overloads, special._plans = self.overloads, self._plans
        return special

    def compile(self, sig: Any) -> None:
        self._write = self._write or freeze.read_now(self.py_func)

    def disable_compile(self, val: bool = True) -> None:
        pass

    @property
    def signatures(self) -> list[Any]:
        return list(self._kernelsmith_signatures or self.overloads)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("inspect_", "get_")):
            raise AttributeError(
                f"{name} describes Numba's own code, and Kernelsmith compiles this kernel; "
                f"see `ksmith compile SESSION.ksession:{self.py_func.__name__}`"
            )
        raise AttributeError(f"'CUDADispatcher' object has no attribute {name!r}")

    def _name_arguments(self, args: tuple[Any, ...]) -> calls.Arguments:
        names = calls.parameter_names(self.py_func)
        defaults = self.py_func.__defaults__ or ()
        if not len(names) - len(defaults) <= len(args) <= len(names):
            raise TypeError(f"{self.py_func.__name__}() takes {len(names)} arguments, but {len(args)} were given")
        return list(zip(names, args + defaults[len(defaults) - (len(names) - len(args)) :], strict=True))

    def _launch_slowly(self, args: tuple[Any, ...], settings: Json, geometry: bytes, is_huge: bool) -> None:
        """For the first launch with these types, and for any with host arrays."""
        if self.targetoptions.get("device"):
            raise TypeError(f"{self.py_func.__name__} is a device function, which only a kernel can call")
        given = self._name_arguments(args)
        staged = staging.Staging(given)
        kinds: list[object] = []
        parts = [geometry]
        allocations: list[int] = []
        for name, value in staged.values:
            if not _pack([value], kinds, parts, allocations):
                raise errors.typing_error(f"'{name}' is a {type(value).__name__}, which cannot be passed to a kernel")
        kinds += [type(value) for _, value in given if freeze.has_field_names(value)]

        types = tuple(kind[:3] if isinstance(kind, tuple) else _NUMBA_TYPES.get(kind, kind) for kind in kinds)
        special = self.overloads.get(types)
        if special is None or special.link is not serving_link():
            decorator = freeze.cuda_jit(self._kernelsmith_signatures, self.targetoptions)
            special = _specialisation((self._write or freeze.read_now(self.py_func))(decorator, dict(given)), types)
        key = (is_huge, len(set(allocations)) == len(allocations), *kinds)
        plan = special.plans.get(key)
        views = [] if plan and special.launched else [(name, staging.as_views(value)) for name, value in staged.values]
        if plan is None:
            plan = special.plans[key] = special.plan(views, _whole_allocations(staged.values, views), settings)
        self.overloads[types], self._plans[key] = special, plan

        first = None if special.launched else calls.FirstLaunch(special.number, views, settings, may_share=True)
        special.launched = True
        plan.launch(sys._getframe(), b"".join(parts))
        if first is not None:
            plan.link.ask("wait")
            first.finish()
        staged.copy_back(plan.written)


def _whole_allocations(values: calls.Arguments, views: calls.Arguments) -> list[calls.Span]:
    spans: dict[int, calls.Span] = {}
    for (_, value), (_, described) in zip(values, views, strict=True):
        for array, view in zip(staging.leaves(value), calls.views_in(described), strict=True):
            start, size = array._allocation.address, array._allocation.size
            spans.setdefault(start, calls.Span(start, start + size, [])).views.append(view)
    return list(spans.values())


def jit(func_or_sig: Any = None, device: bool = False, **options: Any) -> Any:
    function = functions.python_function(func_or_sig)
    signatures = [] if function or func_or_sig is None else func_or_sig if type(func_or_sig) is list else [func_or_sig]

    def decorate(target: Any) -> CUDADispatcher:
        inner = functions.python_function(target)
        if inner is None:
            raise TypeError(f"cuda.jit takes a function, not {type(target).__name__}")
        return CUDADispatcher(inner, signatures, {"device": device, **options})

    return decorate(function) if function else decorate
