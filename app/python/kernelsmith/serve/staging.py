"""Brings a call's arguments to the worker, and the results back afterwards."""

import enum
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelsmith import calls
from kernelsmith.link import IMPLICIT, UNCHANGED
from kernelsmith.serve import arrays, memory
from kernelsmith.serve.arrays import DeviceNDArray, DevicePointer, HostArray, MappedNDArray
from kernelsmith.serve.memory import OURS
from kernelsmith.watch import driver


class InOut:
    """A host array that is copied to the device before a launch, and back after it."""

    copies_in = True
    copies_out = True

    def __init__(self, value: Any) -> None:
        self.value = value


class In(InOut):
    copies_out = False


class Out(InOut):
    copies_in = False


class _Borrowed:
    """An array that a GPU would use where it lies: a mapped one, or PyTorch's or CuPy's."""

    def __init__(self, view: calls.View, write: Callable[[int, Any], None]) -> None:
        self.view = view
        self.write = write


def _read_host(address: int, size: int) -> memoryview:
    return driver.host_bytes(address, size)


def _write_host(address: int, data: Any) -> None:
    driver.host_bytes(address, len(data))[:] = data


class Staging:
    """`values` are the arguments with a device array in the place of every other kind of array."""

    def __init__(self, arguments: calls.Arguments) -> None:
        self._copied: list[tuple[str, DeviceNDArray, HostArray]] = []
        self._borrowed: list[_Borrowed] = []
        self._spans: list[tuple[calls.Span, memory.Allocation]] = []
        self.has_device_arrays = False
        staged = [(name, self._stage(name, value)) for name, value in arguments]
        self._places: dict[int, DeviceNDArray] = {}
        for span in calls.find_spans([("", each.view) for each in self._borrowed], may_share=True):
            allocation = memory.Allocation(span.end - span.start, OURS)
            allocation.write(0, span.read(), OURS)
            self._spans.append((span, allocation))
            for view in span.views:
                place = DevicePointer(allocation, view.address - span.start)
                self._places[id(view)] = DeviceNDArray(view.shape, view.strides, view.dtype, 0, place)
        self.values = [(name, self._place(value)) for name, value in staged]

    def _stage(self, name: str, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(self._stage(name, item) for item in value)
        if isinstance(value, enum.Enum):
            return value.value
        hint = value if isinstance(value, InOut) else InOut(value)
        value = hint.value
        if isinstance(value, MappedNDArray):
            view = calls.View(value.dtype, value.shape, value.strides, value.ctypes.data, _read_host)
            return self._borrow(_Borrowed(view, _write_host))
        if isinstance(value, np.ndarray | np.void):
            host = np.asarray(value) if isinstance(value, np.ndarray) else np.ndarray((), value.dtype, value)
            array = arrays.allocate(host.shape, host.dtype, arrays.order_of(host), IMPLICIT, name)
            if hint.copies_in:
                array._write(host, IMPLICIT, name)
            if hint.copies_out and host.flags.writeable:
                self._copied.append((name, array, host))
            return array
        if (own := arrays.own_array(value)) is not None:
            self.has_device_arrays = True
            return own
        if hasattr(value, "__cuda_array_interface__"):
            return self._borrow(
                _Borrowed(calls.interface_view(value.__cuda_array_interface__, driver.read), driver.write)
            )
        return value

    def _borrow(self, borrowed: _Borrowed) -> _Borrowed:
        self.has_device_arrays = True
        self._borrowed.append(borrowed)
        return borrowed

    def _place(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._place, value))
        return self._places[id(value.view)] if isinstance(value, _Borrowed) else value

    def copy_back(self, written: set[str]) -> None:
        for name, array, host in self._copied:
            array._read(host, IMPLICIT if name in written else IMPLICIT | UNCHANGED, name)
        changed = {id(view._allocation) for name, value in self.values if name in written for view in leaves(value)}
        for span, allocation in self._spans:
            if id(allocation) in changed and allocation.size:
                write = next(each.write for each in self._borrowed if each.view is span.views[0])
                write(span.start, memory.read_address(allocation.address, allocation.size))


def leaves(value: Any) -> list[DeviceNDArray]:
    if isinstance(value, tuple):
        return [array for item in value for array in leaves(item)]
    return [value] if isinstance(value, DeviceNDArray) else []


def as_views(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(as_views, value))
    return value._view() if isinstance(value, DeviceNDArray) else value
