"""Allocations in the worker, and copies to and from them."""

import contextlib
import sys
import threading
import weakref
from collections.abc import Iterator

from kernelsmith.link import Buffer, Json, Link, link
from kernelsmith.serve import errors

# Why a copy is made: EXPLICIT, OURS, or some of the flags in link.py.
EXPLICIT = 0
#: A copy or an allocation that the program would not make on a GPU, and that is therefore not recorded.
OURS = -1

# An array's address is made up, and lies where no real one can: a mark, the allocation's number, then the offset.
_MARK = 1 << 62
_OFFSET_BITS = 40
#: Asking for this many bytes may fail, so the program waits to hear.
_RISKY_BYTES = 1 << 20
_live: "weakref.WeakValueDictionary[int, Allocation]" = weakref.WeakValueDictionary()


def serving_link() -> Link:
    connection = link()
    if connection.raise_failure is None:
        connection.device = connection.ask("device")
        connection.raise_failure = errors.raise_failure
    return connection


class _Current(threading.local):
    stream = 0


_current = _Current()


@contextlib.contextmanager
def on_stream(number: int) -> Iterator[None]:
    """The copies made meanwhile are recorded on that stream."""
    outer, _current.stream = _current.stream, number or _current.stream
    try:
        yield
    finally:
        _current.stream = outer


def _event(why: int, label: str) -> Json:
    """What to record of a copy or an allocation."""
    if why == OURS:
        return {"site": 0}
    return {"site": link().site(sys._getframe(), label), "flags": why, "stream": _current.stream}


class Allocation:
    def __init__(self, size: int, why: int = EXPLICIT, label: str = "") -> None:
        self.size = size
        self.link = serving_link()
        try:
            self.number = self.link.reusable.pop()
        except IndexError:
            self.number = self.link.new_number()
        self.address = _MARK | self.number << _OFFSET_BITS
        # The finaliser comes first, because asking may raise an earlier launch's failure after it has allocated.
        weakref.finalize(self, self.link.freed.append, self.number).atexit = False
        send = self.link.tell if size < _RISKY_BYTES else self.link.ask
        send("allocate", id=self.number, bytes=size, **_event(why, label))
        _live[self.number] = self

    def write(self, offset: int, data: Buffer, why: int = EXPLICIT, label: str = "") -> None:
        if len(data):
            self.link.tell("write", [data], id=self.number, offset=offset, **_event(why, label))

    def read(self, offset: int, into: memoryview, why: int = EXPLICIT, label: str = "") -> None:
        self.link.ask("read", (), into, id=self.number, offset=offset, bytes=len(into), **_event(why, label))

    def copy_from(self, offset: int, source: "Allocation", source_offset: int, size: int, why: int = EXPLICIT) -> None:
        fields = {"id": self.number, "offset": offset, "source": source.number, "source_offset": source_offset}
        self.link.tell("copy", (), bytes=size, **_event(why, ""), **fields)


def locate(address: int) -> tuple[Allocation, int] | None:
    """The allocation that one of our made-up addresses lies in, and the offset there."""
    allocation = _live.get((address ^ _MARK) >> _OFFSET_BITS) if address & _MARK else None
    return (allocation, address - allocation.address) if allocation is not None else None


def read_address(address: int, size: int) -> Buffer:
    data = bytearray(size)
    if place := locate(address):
        place[0].read(place[1], memoryview(data), OURS)
    return data
