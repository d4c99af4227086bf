"""Describes one call of a kernel to ksmith, and keeps the arrays of a specialisation's first launch."""

import ctypes
import enum
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import numpy as np

from kernelsmith.link import Buffer, Json, link
from kernelsmith.sources import Untranslatable
from kernelsmith.values import element_text

Reader = Callable[[int, int], Buffer]
#: A parameter's name, or "" to go by position, and a number, a View or a tuple of these.
Arguments = Sequence[tuple[str, Any]]


@dataclass
class View:
    """An array in the memory that `read` reaches, given an address and a size. Strides count bytes."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    address: int
    read: Reader
    comes_back: bool = True  #: What the kernel writes can be read afterwards.

    def extent(self) -> tuple[int, int]:
        low, high = reach(self.shape, self.strides, self.dtype.itemsize)
        return self.address + low, self.address + high


def reach(shape: Sequence[int], strides: Sequence[int], itemsize: int) -> tuple[int, int]:
    """The first byte of an array and the byte after its last, counted from its first element."""
    if 0 in shape:
        return 0, 0
    steps = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(step for step in steps if step < 0), sum(step for step in steps if step > 0) + itemsize


def dense_strides(shape: Sequence[int], itemsize: int, order: str = "C") -> tuple[int, ...]:
    sizes = [max(extent, 1) for extent in shape]
    return tuple(
        itemsize * math.prod(sizes[:axis] if order == "F" else sizes[axis + 1 :]) for axis in range(len(sizes))
    )


def host_view(array: np.ndarray[Any, Any], comes_back: bool = True) -> View:
    """Each one has a reader of its own, because a host array is copied for each parameter and so shares nothing."""

    def read(address: int, size: int, _keep_alive: object = array) -> bytes:
        return bytes((ctypes.c_char * size).from_address(address))

    return View(array.dtype, array.shape, array.strides, array.ctypes.data, read, comes_back)


def interface_view(interface: Mapping[str, Any], read: Reader) -> View:
    """From a __cuda_array_interface__."""
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V" and "descr" in interface:
        dtype = np.lib.format.descr_to_dtype(interface["descr"])  # type: ignore[no-untyped-call, unused-ignore]
    shape = tuple(interface["shape"])
    strides = interface.get("strides") or dense_strides(shape, dtype.itemsize)
    return View(dtype, shape, tuple(strides), interface["data"][0] or 0, read)


def parameter_names(function: FunctionType) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def scalar_text(value: Any) -> str:
    """As --arg spells it."""
    if isinstance(value, enum.Enum):
        return scalar_text(value.value)
    if isinstance(value, np.number | np.bool_):
        return f"{element_text(value.dtype)}:{scalar_text(value.item())}"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, complex):
        return f"{value.real!r}{value.imag:+}j"
    if isinstance(value, int | float):
        return repr(value)
    raise Untranslatable(f"a value of type {type(value).__name__} cannot be passed to a kernel")


def views_in(value: Any) -> Iterator[View]:
    if isinstance(value, View):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from views_in(item)


@dataclass
class Span:
    """A stretch of memory that holds one array, or several that overlap."""

    start: int
    end: int
    views: list[View]

    def read(self) -> Buffer:
        return self.views[0].read(self.start, self.end - self.start) if self.end > self.start else b""


def find_spans(arguments: Arguments, may_share: bool) -> list[Span]:
    spans: list[Span] = []
    for view in (view for _, value in arguments for view in views_in(value)):
        span = Span(*view.extent(), [view])
        for other in list(spans) if may_share else []:
            if other.views[0].read == view.read and other.start < span.end and span.start < other.end:
                spans = [each for each in spans if each is not other]
                span = Span(min(span.start, other.start), max(span.end, other.end), other.views + span.views)
        spans.append(span)
    return spans


def describe(arguments: Arguments, spans: list[Span], settings: Json) -> Json:
    """`settings` holds the geometry, or how to reduce."""
    places = {id(view): index for index, span in enumerate(spans) for view in span.views}

    def value_of(value: Any) -> Json:
        if isinstance(value, tuple):
            return {"items": [value_of(item) for item in value]}
        if not isinstance(value, View):
            return {"scalar": scalar_text(value)}
        size = value.dtype.itemsize
        offset = value.address - spans[places[id(value)]].start
        strides = [stride if extent > 1 else 0 for extent, stride in zip(value.shape, value.strides, strict=True)]
        if any(distance % size for distance in (offset, *strides)):
            raise Untranslatable("an array's strides and offset must be multiples of its elements' size")
        return {
            "element": element_text(value.dtype),
            "memory": places[id(value)],
            "offset": offset // size,
            "shape": value.shape,
            "strides": [stride // size for stride in value.strides],
        }

    described = [{"name": name, **value_of(value)} for name, value in arguments]
    return {"arguments": described, "memories": [span.end - span.start for span in spans], **settings}


class FirstLaunch:
    """Gives the session a call's arrays before it is made, so that they are there if it fails, and then its results."""

    def __init__(self, kernel: int, arguments: Arguments, settings: Json, may_share: bool) -> None:
        self._kernel = kernel
        self._spans = find_spans(arguments, may_share)
        call = describe(arguments, self._spans, settings)
        room = link().ask("room", kernel=kernel, bytes=sum(call["memories"]))
        self._fits: bool = room["fits"]
        #: The parameters that the kernel may write. None if another process has recorded this launch.
        self.written: set[str] | None = None
        self._results: set[int] = set()
        if room["wanted"]:
            before = [span.read() for span in self._spans] if self._fits else []
            flags = link().ask("inputs", before, kernel=kernel, call=call, kept=self._fits)["written"]
            written = [argument for argument, flag in zip(arguments, flags, strict=True) if flag]
            self.written = {name for name, _ in written}
            self._results = {id(view) for _, value in written for view in views_in(value) if view.comes_back}

    def finish(self, made: Sequence[tuple[str, View]] = ()) -> None:
        """`made` are the results that the call allocated."""
        spans = find_spans(made, may_share=False)
        if not self._fits or not link().ask("more_room", bytes=sum(span.end - span.start for span in spans))["fits"]:
            return
        parts = [span.read() if self._results & set(map(id, span.views)) else None for span in self._spans]
        parts += [span.read() for span in spans]
        sizes = [None if part is None else len(part) for part in parts]
        kept = [part for part in parts if part is not None]
        link().tell("results", kept, kernel=self._kernel, made=describe(made, spans, {}), sizes=sizes)
