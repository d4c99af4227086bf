"""The few calls of the CUDA driver that watching needs. They work on any library's memory and streams."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_float, c_int, c_size_t, c_void_p

from kernelsmith.link import Buffer

_NOT_READY = 600
_POINTER_CONTEXT = 1
_RELAXED_CAPTURE = 2


class DriverError(Exception):
    pass


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_library(), name)(*arguments):
        raise DriverError(f"{name} failed with status {status}")


def host_bytes(address: int, size: int) -> memoryview:
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


@contextlib.contextmanager
def _context_of(address: int) -> Iterator[None]:
    """Waits until the GPU that holds this address is idle."""
    context = c_void_p()
    _call("cuPointerGetAttribute", byref(context), _POINTER_CONTEXT, c_void_p(address))
    if not context:  # Memory from a pool belongs to no context.
        _call("cuCtxGetCurrent", byref(context))
    _call("cuCtxPushCurrent_v2", context)
    try:
        _call("cuCtxSynchronize")
        yield
    finally:
        _call("cuCtxPopCurrent_v2", byref(context))


def read(address: int, size: int) -> Buffer:
    data = bytearray(size)
    with _context_of(address):
        _call("cuMemcpyDtoH_v2", (ctypes.c_char * size).from_buffer(data), c_void_p(address), c_size_t(size))
    return data


def write(address: int, data: Buffer) -> None:
    with _context_of(address):
        _call("cuMemcpyHtoD_v2", c_void_p(address), bytes(data), c_size_t(len(data)))
        _call("cuCtxSynchronize")


def synchronize() -> None:
    _call("cuCtxSynchronize")


def is_capturing(stream: int) -> bool:
    """Work on a stream that is being captured into a graph does not run now, and must not be waited for."""
    status = c_int()
    return bool(_library().cuStreamIsCapturing(c_void_p(stream), byref(status)) or status.value)


def allow_calls_during_captures() -> None:
    """For the calling thread, whose questions would otherwise spoil a graph that another thread is capturing."""
    _library().cuThreadExchangeStreamCaptureMode(byref(c_int(_RELAXED_CAPTURE)))


class Interval:
    """The GPU's time from now until end(), on one stream."""

    def __init__(self, stream: int) -> None:
        self._stream = c_void_p(stream)
        self._start, self._end = c_void_p(), c_void_p()
        _call("cuEventCreate", byref(self._start), 0)
        _call("cuEventCreate", byref(self._end), 0)
        _call("cuEventRecord", self._start, self._stream)

    def end(self) -> None:
        _library().cuEventRecord(self._end, self._stream)

    def is_over(self) -> bool:
        return bool(_library().cuEventQuery(self._end) != _NOT_READY)

    def milliseconds(self) -> float | None:
        """Waits for the end, and may be called once. None after a fault on the GPU."""
        library, elapsed = _library(), c_float()
        failed = library.cuEventSynchronize(self._end) or library.cuEventElapsedTime(
            byref(elapsed), self._start, self._end
        )
        library.cuEventDestroy_v2(self._start)
        library.cuEventDestroy_v2(self._end)
        return None if failed else elapsed.value
