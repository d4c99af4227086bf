"""Devices, contexts, streams and events. A served program sees one device, which runs its work in the order given."""

import asyncio
import contextlib
import itertools
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

from kernelsmith.serve import errors
from kernelsmith.serve.memory import serving_link

_stream_numbers = itertools.count(1)


def synchronize() -> None:
    serving_link().ask("wait")


class Stream:
    def __init__(self, number: int) -> None:
        self.handle = number

    def __int__(self) -> int:
        return self.handle

    def __repr__(self) -> str:
        return f"<CUDA stream {self.handle}>"

    def synchronize(self) -> None:
        synchronize()

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator["Stream"]:
        yield self
        synchronize()

    def add_callback(self, callback: Callable[["Stream", int, Any], None], arg: Any = None) -> None:
        synchronize()
        callback(self, 0, arg)

    def async_done(self) -> "asyncio.Future[Stream]":
        done: asyncio.Future[Stream] = asyncio.get_running_loop().create_future()
        synchronize()
        done.set_result(self)
        return done


def stream_number(given: object) -> int:
    if not given:
        return 0
    if not isinstance(given, Stream):
        raise TypeError(f"Expected a Stream object or 0, got {type(given).__name__}")
    return given.handle


def stream() -> Stream:
    return Stream(next(_stream_numbers))


def external_stream(ptr: int) -> Stream:
    return stream()


def default_stream() -> Stream:
    return Stream(0)


class Event:
    """Its clock counts the time that the device has spent on launches and copies."""

    def __init__(self, timing: bool = True) -> None:
        self._milliseconds: float | None = None

    def record(self, stream: Any = 0) -> None:
        self._milliseconds = serving_link().ask("wait")["clock"]

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def wait(self, stream: Any = 0) -> None:
        pass

    def elapsed_time(self, evtend: "Event") -> float:
        if self._milliseconds is None or evtend._milliseconds is None:
            raise errors.CudaAPIError(400, "CUDA_ERROR_INVALID_HANDLE: an event has not been recorded")
        return evtend._milliseconds - self._milliseconds


class MemoryInfo(NamedTuple):
    free: int
    total: int


class Device(contextlib.AbstractContextManager["Device"]):
    """Its limits are those that every supported GPU has. The simulator passes for a small card of capability 9.0."""

    id = 0
    WARP_SIZE = 32
    MAX_THREADS_PER_BLOCK = MAX_BLOCK_DIM_X = MAX_BLOCK_DIM_Y = 1024
    MAX_BLOCK_DIM_Z = 64
    MAX_GRID_DIM_X = 2**31 - 1
    MAX_GRID_DIM_Y = MAX_GRID_DIM_Z = 65535
    MAX_SHARED_MEMORY_PER_BLOCK = 48 << 10
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR = MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = TOTAL_CONSTANT_MEMORY = 64 << 10
    MAX_REGISTERS_PER_BLOCK = MAX_REGISTERS_PER_MULTIPROCESSOR = 65536
    MAX_THREADS_PER_MULTI_PROCESSOR = MAX_THREADS_PER_MULTIPROCESSOR = 1024
    COOPERATIVE_LAUNCH = CAN_MAP_HOST_MEMORY = MANAGED_MEMORY = UNIFIED_ADDRESSING = CONCURRENT_KERNELS = 1
    PCI_BUS_ID = PCI_DEVICE_ID = PCI_DOMAIN_ID = 0
    supports_float16 = True
    uuid = "GPU-00000000-0000-0000-0000-000000000000"

    def __init__(self) -> None:
        device = serving_link().device
        self.name: str = _Name(device["name"])
        self.compute_capability = divmod(int("".join(filter(str.isdigit, device["arch"])) or 90), 10)
        self.COMPUTE_CAPABILITY_MAJOR, self.COMPUTE_CAPABILITY_MINOR = self.compute_capability
        self.MULTIPROCESSOR_COUNT: int = device["multiprocessors"] or 4

    def __repr__(self) -> str:
        return f"<CUDA device 0 '{self.name}'>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device)

    def __hash__(self) -> int:
        return 0

    def __exit__(self, *exception: object) -> None:
        pass

    def reset(self) -> None:
        synchronize()

    def get_primary_context(self) -> "Context":
        return Context()


class _Name(str):
    """Older Numba gives a device's name as bytes and newer as text, so programs do either with it."""

    def decode(self, *arguments: str) -> str:
        return str(self)


class Context:
    def __init__(self) -> None:
        self.device = Device()
        self.deallocations = SimpleNamespace(clear=synchronize)
        self.memory_manager = self

    def get_memory_info(self) -> MemoryInfo:
        total = serving_link().device["memory"]
        return MemoryInfo(total - serving_link().ask("statistics")["live_bytes"], total)

    synchronize = reset = staticmethod(synchronize)
    create_stream = staticmethod(stream)
    get_default_stream = staticmethod(default_stream)
    create_event = Event

    def push(self) -> None:
        pass

    def pop(self) -> None:
        pass


class Gpus:
    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: int) -> Device:
        if index not in (0, -1):
            raise IndexError(f"there is no device {index}: a served program sees one, which --device chooses")
        return Device()

    def __str__(self) -> str:
        return str(Device())

    @property
    def current(self) -> Device:
        return Device()

    @property
    def lst(self) -> list[Device]:
        return [Device()]


def get_current_device() -> Device:
    return Device()


def current_context(devnum: int | None = None) -> Context:
    return Context()


def detect() -> bool:
    device = Device()
    print(f"Found 1 CUDA devices\nid 0    {device.name}    [SUPPORTED]")
    print(f"    Compute Capability: {device.COMPUTE_CAPABILITY_MAJOR}.{device.COMPUTE_CAPABILITY_MINOR}")
    return True


def _version(part: str) -> tuple[int, int]:
    """On the worker's machine. With no CUDA there, it is the oldest that Kernelsmith supports."""
    major, _, minor = (serving_link().ask("version")[part] or "12.0").partition(".")
    return int(major), int(minor)


def get_version() -> tuple[int, int]:
    return _version("runtime")


def get_driver_version() -> tuple[int, int]:
    return _version("driver")


class AllocationStats(NamedTuple):
    alloc: int
    free: int
    mi_alloc: int
    mi_free: int


def get_allocation_stats(stream: Any = None) -> AllocationStats:
    """Counts the allocations that kernels themselves have made."""
    return AllocationStats(*serving_link().ask("statistics")["in_kernels"])
