"""Device arrays, and the host arrays that a GPU can reach."""

import contextlib
import functools
import math
import operator
import struct
from collections.abc import Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from kernelsmith import calls
from kernelsmith.serve import devices, memory
from kernelsmith.serve.memory import EXPLICIT, OURS, Allocation

HostArray = np.ndarray[Any, Any]
#: Past this many elements a kernel may need 64-bit indices; see kNarrowLimit in core/model/abi.h.
_NARROW_LIMIT = 1 << 30


def _bytes_of(array: HostArray) -> memoryview:
    """Of a contiguous array, in the order of memory."""
    return np.asarray(array).reshape(-1, order="A").view(np.uint8).data


def _shape(shape: Any) -> tuple[int, ...]:
    extents = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    if min(extents, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    return extents


class DeviceNDArray:
    """A view of an allocation in the worker. NumPy works out its slices and reshapes, on an array with no memory."""

    __cuda_memory__ = True
    __cuda_ndarray__ = True

    def __init__(
        self, shape: Any, strides: Sequence[int] | None, dtype: Any, stream: Any = 0, gpu_data: Any = None
    ) -> None:
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.shape = _shape(shape)
        self.strides = tuple(strides or calls.dense_strides(self.shape, self.dtype.itemsize))
        self.ndim = len(self.shape)
        self.size = math.prod(self.shape)
        self.nbytes = self.size * self.dtype.itemsize
        self.stream = stream
        self._low, self._high = calls.reach(self.shape, self.strides, self.dtype.itemsize)
        self.alloc_size = self._high - self._low
        self.gpu_data: DevicePointer = gpu_data or DevicePointer(Allocation(self.alloc_size), -self._low)
        self._allocation, self._offset = self.gpu_data.allocation, self.gpu_data.offset

    @functools.cached_property
    def _outline(self) -> HostArray:
        """An array of the same shape and strides, whose elements must never be touched."""
        return as_strided(np.empty(1, self.dtype), self.shape, self.strides, writeable=False)

    def _like(self, outline: HostArray) -> "DeviceNDArray":
        moved = outline.ctypes.data - self._outline.ctypes.data if outline.size else 0
        place = DevicePointer(self._allocation, self._offset + moved)
        return DeviceNDArray(outline.shape, outline.strides, outline.dtype, self.stream, place)

    @functools.cached_property
    def _argument(self) -> tuple[object, bytes, int]:
        """What a kernel is specialised on, this array's part of a launch message, and its allocation."""
        size = self.dtype.itemsize
        steps = [stride for extent, stride in zip(self.shape, self.strides, strict=True) if extent > 1]
        if any(distance % size for distance in (self._offset, *steps)):
            raise ValueError("a kernel's array needs an offset and strides that are multiples of its elements' size")
        numbers = (self._offset // size, *self.shape, *(stride // size for stride in self.strides))
        layout = "C" if self.is_c_contiguous() else "F" if self.is_f_contiguous() else "A"
        is_huge = max(self._allocation.size // size, self.size, *self.shape) > _NARROW_LIMIT
        kind = (self.dtype, self.ndim, layout, numbers if is_huge else None)
        return kind, struct.pack(f"<{len(numbers) + 1}q", self._allocation.number, *numbers), self._allocation.number

    def _view(self) -> calls.View:
        address = self._allocation.address + self._offset
        return calls.View(self.dtype, self.shape, self.strides, address, memory.read_address)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "shape": self.shape,
            "strides": None if self.is_c_contiguous() else self.strides,
            "data": (self._view().address, False),
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "stream": None,
            "version": 3,
        }

    @property
    def device_ctypes_pointer(self) -> Any:
        return self.gpu_data.device_ctypes_pointer

    @property
    def flags(self) -> dict[str, bool]:
        return {"C_CONTIGUOUS": self.is_c_contiguous(), "F_CONTIGUOUS": self.is_f_contiguous()}

    def is_c_contiguous(self) -> bool:
        return self._outline.flags.c_contiguous

    def is_f_contiguous(self) -> bool:
        return self._outline.flags.f_contiguous

    def _order(self) -> Any:
        return "F" if self.is_f_contiguous() and not self.is_c_contiguous() else "C"

    def _is_stored_like(self, other: HostArray) -> bool:
        same = (self.is_c_contiguous() and other.flags.c_contiguous) or (
            self.is_f_contiguous() and other.flags.f_contiguous
        )
        return same and other.dtype == self.dtype and other.shape == self.shape

    def _read_span(self, why: int, label: str = "") -> tuple[bytearray, HostArray]:
        """All the bytes from the first element to the last, and the elements among them."""
        data = bytearray(self.alloc_size)
        self._allocation.read(self._offset + self._low, memoryview(data), why, label)
        return data, np.ndarray(self.shape, self.dtype, data, -self._low, self.strides)

    def _read(self, into: HostArray, why: int = EXPLICIT, label: str = "") -> None:
        if self.size and self._is_stored_like(into) and into.flags.writeable:
            self._allocation.read(self._offset, _bytes_of(into), why, label)
        elif self.size:
            into[...] = self._read_span(why, label)[1].reshape(into.shape)

    def _write(self, values: Any, why: int = EXPLICIT, label: str = "") -> None:
        if isinstance(values, DeviceNDArray) and self._is_stored_like(values._outline):
            self._allocation.copy_from(self._offset, values._allocation, values._offset, self.nbytes, why)
        elif isinstance(values, DeviceNDArray):
            self._write(values._read_span(OURS)[1] if values.size else np.empty(values.shape, values.dtype), why, label)
        elif isinstance(values, np.ndarray) and self._is_stored_like(values):
            self._allocation.write(self._offset, _bytes_of(values), why, label)
        elif self.is_c_contiguous() or self.is_f_contiguous():
            dense = np.zeros(self.shape, self.dtype, self._order())
            dense[...] = values
            self._write(dense, why, label)
        else:
            # The bytes between this view's elements have to stay as they are.
            data, elements = self._read_span(OURS)
            elements[...] = values
            self._allocation.write(self._offset + self._low, data, why, label)

    def _require_like(self, other: Any) -> None:
        if other.dtype != self.dtype:
            raise TypeError(f"incompatible dtype: {self.dtype} vs. {other.dtype}")
        if [n for n in other.shape if n != 1] != [n for n in self.shape if n != 1]:
            raise ValueError(f"incompatible shape: {self.shape} vs. {other.shape}")

    def copy_to_host(self, ary: HostArray | None = None, stream: Any = 0) -> HostArray:
        if ary is None:
            ary = np.empty(self.shape, self.dtype, self._order())
        self._require_like(ary)
        with memory.on_stream(devices.stream_number(stream or self.stream)):
            self._read(ary)
        return ary

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        own = own_array(ary)
        source = np.asarray(ary) if own is None else own
        self._require_like(source)
        with memory.on_stream(devices.stream_number(stream or self.stream)):
            self.squeeze()._write(source.squeeze())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> HostArray:
        if copy is False:
            raise ValueError("a device array cannot be seen from the host without a copy")
        return np.asarray(self.copy_to_host(), dtype)

    def __len__(self) -> int:
        return len(self._outline)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.copy_to_host()) if self.ndim == 1 else (self[row] for row in range(len(self)))

    def _select(self, key: Any) -> tuple["DeviceNDArray", bool]:
        """The view, and whether the key picks one element."""
        parts = [
            part if part is None or part is ... or isinstance(part, slice) else operator.index(part)
            for part in (key if isinstance(key, tuple) else (key,))
        ]
        # With an ellipsis NumPy gives a view even of one element, which it would otherwise read.
        view = self._like(self._outline[(*parts, ...) if ... not in parts else tuple(parts)])
        return view, view.ndim == 0 and ... not in parts

    def __getitem__(self, key: Any) -> Any:
        view, is_element = self._select(key)
        if is_element and self.dtype.names:
            return DeviceRecord((), (), self.dtype, self.stream, view.gpu_data)
        return view.copy_to_host()[()] if is_element else view

    def __setitem__(self, key: Any, value: Any) -> None:
        source = own_array(value)
        self._select(key)[0]._write(value if source is None else source)

    def getitem(self, key: Any, stream: Any = 0) -> Any:
        return self[key]

    def setitem(self, key: Any, value: Any, stream: Any = 0) -> None:
        self[key] = value

    def reshape(self, *shape: Any, order: Any = "C") -> "DeviceNDArray":
        wanted = tuple(shape[0]) if len(shape) == 1 and np.iterable(shape[0]) else shape
        if wanted == self.shape:
            return self._like(self._outline)
        if not (self.is_c_contiguous() or self.is_f_contiguous()):
            raise NotImplementedError("reshaping an array that is not contiguous needs a copy")
        order = self._order() if order == "A" else order
        if not self.flags[f"{order}_CONTIGUOUS"]:
            raise NotImplementedError(f"reshaping this array in order {order} needs a copy")
        return self._like(self._outline.reshape(wanted, order=order))

    def ravel(self, order: Any = "C", stream: Any = 0) -> "DeviceNDArray":
        return self.reshape(self.size, order=order)

    def squeeze(self, axis: Any = None, stream: Any = 0) -> "DeviceNDArray":
        return self._like(self._outline.squeeze(axis))

    def view(self, dtype: Any) -> "DeviceNDArray":
        return self._like(self._outline.view(dtype))

    def transpose(self, axes: Sequence[int] | None = None) -> "DeviceNDArray":
        """A copy, as it is in Numba."""
        turned = self._like(self._outline.transpose(axes))
        if turned.strides == self.strides and turned.shape == self.shape:
            return self
        result = DeviceNDArray(turned.shape, None, self.dtype, self.stream)
        result._write(turned, OURS)
        return result

    T = property(transpose)

    def split(self, section: int, stream: Any = 0) -> Iterator["DeviceNDArray"]:
        if self.ndim != 1:
            raise ValueError("only support 1d array")
        return (self[start : start + section] for start in range(0, self.size, section))

    def bind(self, stream: Any = 0) -> "DeviceNDArray":
        return DeviceNDArray(self.shape, self.strides, self.dtype, stream, self.gpu_data)


class DeviceRecord(DeviceNDArray):
    """One record on the device. Its fields are picked by name or by position."""

    def _select(self, key: Any) -> tuple[DeviceNDArray, bool]:
        name = key if isinstance(key, str) else (self.dtype.names or ())[key]
        view = self._like(self._outline[name])
        return view, view.ndim == 0

    def __getitem__(self, key: Any) -> Any:
        view, is_element = self._select(key)
        return view.copy_to_host()[()] if is_element else view


class DevicePointer:
    """What Numba calls an array's gpu_data."""

    def __init__(self, allocation: Allocation, offset: int) -> None:
        self.allocation = allocation
        self.offset = offset
        self.size = allocation.size - offset

    @property
    def device_ctypes_pointer(self) -> Any:
        return SimpleNamespace(value=self.allocation.address + self.offset)


class MappedNDArray(np.ndarray[Any, Any]):
    """Host memory that kernels reach directly. Here it is copied to the worker and back around each launch."""

    def copy_to_host(self, ary: HostArray | None = None, stream: Any = 0) -> HostArray:
        if ary is None:
            return np.array(self)
        ary[...] = self
        return ary

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        self[...] = ary


def own_array(value: Any) -> DeviceNDArray | None:
    """The device array that `value` is, or that it wraps by way of __cuda_array_interface__."""
    if isinstance(value, DeviceNDArray):
        return value
    interface = getattr(value, "__cuda_array_interface__", None)
    return _from_interface(interface) if interface is not None else None


def _from_interface(interface: Mapping[str, Any]) -> DeviceNDArray | None:
    view = calls.interface_view(interface, memory.read_address)
    place = memory.locate(view.address)
    return DeviceNDArray(view.shape, view.strides, view.dtype, 0, DevicePointer(*place)) if place else None


def allocate(shape: Any, dtype: Any, order: str, why: int, label: str = "") -> DeviceNDArray:
    shape, dtype = _shape(shape), np.dtype(dtype)
    if dtype.hasobject:
        raise TypeError("an array of Python objects cannot go to the device")
    place = DevicePointer(Allocation(math.prod(shape) * dtype.itemsize, why, label), 0)
    return DeviceNDArray(shape, calls.dense_strides(shape, dtype.itemsize, order), dtype, 0, place)


def order_of(array: Any) -> Any:
    return "F" if array.flags["F_CONTIGUOUS"] and not array.flags["C_CONTIGUOUS"] else "C"


def device_array(
    shape: Any, dtype: Any = np.float64, strides: Sequence[int] | None = None, order: str = "C", stream: Any = 0
) -> DeviceNDArray:
    shape = _shape(shape)
    return DeviceNDArray(shape, strides or calls.dense_strides(shape, np.dtype(dtype).itemsize, order), dtype, stream)


def device_array_like(ary: Any, stream: Any = 0) -> DeviceNDArray:
    return device_array(ary.shape, ary.dtype, None, order_of(ary), stream)


def to_device(obj: Any, stream: Any = 0, copy: bool = True, to: DeviceNDArray | None = None) -> Any:
    if to is not None:
        if copy:
            to.copy_to_device(obj, stream)
        return to
    if is_cuda_array(obj):
        return as_cuda_array(obj)
    host = np.asarray(obj)
    array = allocate(host.shape, host.dtype, order_of(host), EXPLICIT)
    array.stream = stream
    if copy:
        with memory.on_stream(devices.stream_number(stream)):
            array._write(host)
    return DeviceRecord((), (), host.dtype, stream, array.gpu_data) if isinstance(obj, np.void) else array


def is_cuda_array(obj: Any) -> bool:
    return isinstance(obj, MappedNDArray) or hasattr(obj, "__cuda_array_interface__")


def as_cuda_array(obj: Any, sync: bool = True) -> Any:
    if not is_cuda_array(obj):
        raise TypeError("*obj* doesn't implement the cuda array interface.")
    array = own_array(obj)
    return obj if array is None else array


def from_cuda_array_interface(desc: Mapping[str, Any], owner: Any = None, sync: bool = True) -> Any:
    array = _from_interface(desc)
    return SimpleNamespace(__cuda_array_interface__=desc, owner=owner) if array is None else array


def pinned_array(shape: Any, dtype: Any = np.float64, strides: Any = None, order: Any = "C") -> HostArray:
    array: HostArray = np.zeros(shape, dtype, order)
    return array


def pinned_array_like(ary: Any) -> HostArray:
    return pinned_array(ary.shape, ary.dtype, order=order_of(ary))


def mapped_array(
    shape: Any, dtype: Any = np.float64, strides: Any = None, order: Any = "C", stream: Any = 0, **placement: bool
) -> MappedNDArray:
    return pinned_array(shape, dtype, strides, order).view(MappedNDArray)


def mapped_array_like(ary: Any, stream: Any = 0, **placement: bool) -> MappedNDArray:
    return pinned_array_like(ary).view(MappedNDArray)


@contextlib.contextmanager
def pinned(*arylist: HostArray) -> Iterator[None]:
    yield


@contextlib.contextmanager
def mapped(*arylist: HostArray, stream: Any = 0) -> Iterator[Any]:
    views = [array.view(MappedNDArray) for array in arylist]
    yield views[0] if len(views) == 1 else views
