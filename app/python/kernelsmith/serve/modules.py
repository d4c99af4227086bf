"""The modules that a served program gets in the place of numba.cuda, and of Numba itself where that is missing."""

import contextlib
import functools
import importlib
import re
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from kernelsmith.serve import arrays, devices, errors, kernels, staging, ufuncs, without_numba
from kernelsmith.serve.memory import serving_link
from kernelsmith.values import DeviceName

#: What each module offers inside kernels. docs/intrinsics.md lists what the front end makes of these names.
_DEVICE_NAMES = {
    "numba.cuda": re.compile(
        r"threadIdx|blockIdx|blockDim|gridDim|grid|gridsize|laneid|warpsize|lanemask_lt|activemask|nanosleep"
        r"|shared|local|const|atomic|fp16|sync(threads(_and|_or|_count)?|warp)|threadfence(_block|_system)?"
        r"|(shfl(_up|_down|_xor)?|all|any|eq|ballot|match_any|match_all)_sync|selp|popc|brev|clz|ffs|fma|cbrt"
        r"|ld(ca|cg|cs|cv|lu)|st(cg|cs|wb|wt)|literal_unroll"
        r"|(u?int|float)\d+x[1-4]|(u?(char|short|int|long|longlong)|float|double)[1-4]"
    ),
    "numba.cuda.cg": re.compile(r"this_grid"),
    "numba.cuda.libdevice": re.compile(r"[a-z]\w*"),
    "numba.cuda.random": re.compile(r"(init_)?xoroshiro128p_\w+"),
}

_STATE = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)


def init_xoroshiro128p_states(states: Any, seed: int, subsequence_start: int = 0, stream: Any = 0) -> None:
    host = np.empty(states.size + subsequence_start, _STATE)
    serving_link().ask("states", (), host.view(np.uint8).data, count=host.size, seed=int(seed) % 2**64)
    states.copy_to_device(host[subsequence_start:].reshape(states.shape))


def create_xoroshiro128p_states(n: int, seed: int, subsequence_start: int = 0, stream: Any = 0) -> Any:
    states = arrays.device_array(n, _STATE, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start)
    return states


def _nothing(*arguments: Any, **keywords: Any) -> None:
    pass


def _named(*members: Any) -> dict[str, Any]:
    return {member.__name__: member for member in members}


def _cuda() -> dict[str, Any]:
    numba = importlib.import_module("numba")
    return {
        **_named(kernels.jit, ufuncs.Reduce, staging.In, staging.Out, staging.InOut),
        **_named(arrays.to_device, arrays.device_array, arrays.device_array_like, arrays.pinned, arrays.mapped),
        **_named(arrays.pinned_array, arrays.pinned_array_like, arrays.mapped_array, arrays.mapped_array_like),
        **_named(arrays.is_cuda_array, arrays.as_cuda_array, arrays.from_cuda_array_interface),
        **_named(devices.stream, devices.default_stream, devices.external_stream, devices.synchronize),
        **_named(devices.get_current_device, devices.current_context, devices.detect, devices.MemoryInfo),
        **_named(errors.CudaSupportError, errors.KernelRuntimeError),
        **dict.fromkeys(("legacy_default_stream", "per_thread_default_stream"), devices.default_stream),
        **dict.fromkeys(("profile_start", "profile_stop", "set_memory_manager", "cuda_error"), _nothing),
        **dict.fromkeys(("profiling", "defer_cleanup"), contextlib.nullcontext),
        **dict.fromkeys(("is_available", "is_supported_version", "is_float16_supported"), lambda: True),
        **{name: getattr(numba, name) for name in ("config", "types", "typeof")},
        **{name: getattr(numba.types, name) for name in without_numba.types() if hasattr(numba.types, name)},
        "reduce": ufuncs.Reduce,
        "vectorize": without_numba.vectorize,
        "guvectorize": without_numba.guvectorize,
        "managed_array": arrays.mapped_array,
        "event": devices.Event,
        "event_elapsed_time": devices.Event.elapsed_time,
        "gpus": devices.Gpus(),
        "list_devices": devices.Gpus,
        "select_device": devices.Gpus().__getitem__,
        "close": devices.synchronize,
        "require_context": lambda function: function,
        "runtime": SimpleNamespace(get_version=devices.get_version, is_supported_version=lambda: True),
        "devicearray": importlib.import_module("numba.cuda.cudadrv.devicearray"),
        "driver": importlib.import_module("numba.cuda.cudadrv.driver"),
        "implementation": "Kernelsmith",
    }


def _copy_of(name: str) -> dict[str, Any]:
    return {key: value for key, value in vars(importlib.import_module(name)).items() if not key.startswith("_")}


def _contents() -> dict[str, Any]:
    """Each module's members, or a function that gives them once Numba itself is loaded."""
    failures = _named(errors.CudaAPIError, errors.CudaDriverError, errors.CudaSupportError, errors.KernelRuntimeError)
    driver = SimpleNamespace(get_version=devices.get_driver_version, get_device_count=lambda: 1, is_available=True)
    statistics = SimpleNamespace(
        get_allocation_stats=devices.get_allocation_stats,
        memsys_stats_enabled=lambda stream=None: True,
        **dict.fromkeys(("memsys_enable_stats", "memsys_disable_stats", "ensure_initialized"), _nothing),
    )
    return {
        "numba.cuda": _cuda,
        "numba.cuda.api": lambda: _copy_of("numba.cuda"),
        "numba.cuda.args": _named(staging.In, staging.Out, staging.InOut),
        "numba.cuda.cg": {},
        "numba.cuda.core": lambda: {"config": importlib.import_module("numba").config},
        "numba.cuda.core.errors": lambda: _copy_of("numba.core.errors"),
        "numba.cuda.cudadrv": {},
        "numba.cuda.cudadrv.devicearray": {
            **_named(arrays.DeviceNDArray, arrays.DeviceRecord, arrays.MappedNDArray),
            "DeviceNDArrayBase": arrays.DeviceNDArray,
            "ManagedNDArray": arrays.MappedNDArray,
            "is_cuda_ndarray": lambda value: isinstance(value, arrays.DeviceNDArray | arrays.MappedNDArray),
        },
        "numba.cuda.cudadrv.devices": {"gpus": devices.Gpus(), "get_context": devices.current_context},
        "numba.cuda.cudadrv.driver": {
            **failures,
            **_named(devices.Stream, devices.Event, devices.Device, devices.Context),
            "driver": driver,
        },
        "numba.cuda.cudadrv.error": failures,
        "numba.cuda.cudadrv.runtime": lambda: {
            "runtime": importlib.import_module("numba.cuda").runtime,
            "get_version": devices.get_version,
        },
        "numba.cuda.dispatcher": _named(kernels.CUDADispatcher),
        "numba.cuda.errors": failures,
        "numba.cuda.libdevice": {},
        "numba.cuda.memory_management": {"rtsys": statistics},
        "numba.cuda.memory_management.nrt": {"rtsys": statistics},
        "numba.cuda.random": lambda: {
            **_named(create_xoroshiro128p_states, init_xoroshiro128p_states),
            "xoroshiro128p_dtype": _STATE,
            "xoroshiro128p_type": importlib.import_module("numba").from_dtype(_STATE),
        },
        "numba.cuda.types": lambda: _copy_of("numba.types"),
        "numba.cuda.vectorizers": dict.fromkeys(("CUDAVectorize", "CUDAGUFuncVectorize"), ufuncs.CUDAVectorize),
    }


_MODULES = _contents() | without_numba.modules()


def _missing_member(module: str, name: str) -> Any:
    if f"{module}.{name}" in _MODULES:
        return importlib.import_module(f"{module}.{name}")
    if module in _DEVICE_NAMES and _DEVICE_NAMES[module].fullmatch(name):
        return DeviceName(f"{module}.{name}")
    raise AttributeError(f"module '{module}', as Kernelsmith serves it, has no attribute '{name}'")


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        members = _MODULES[module.__name__]
        vars(module)["__getattr__"] = functools.partial(_missing_member, module.__name__)
        vars(module).update(members() if callable(members) else members)
        if module.__name__ == "numba":
            # `from numba import *` gives cuda too.
            vars(module)["__all__"] = [name for name in vars(module) if not name.startswith("_")] + ["cuda"]


def find_spec(name: str) -> ModuleSpec | None:
    if name not in _MODULES:
        return None
    return ModuleSpec(name, _Loader(), is_package=True)  # type: ignore[arg-type]
