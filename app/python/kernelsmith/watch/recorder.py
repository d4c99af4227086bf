"""Notes a watched program's launches, copies and allocations, and sends them to ksmith from a thread of its own.

Timing a launch costs more than launching it, so only some launches are timed, and the rest are marked as estimates.
Nothing that goes wrong here may reach the program.
"""

import collections
import contextlib
import functools
import os
import struct
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernelsmith import calls, freeze
from kernelsmith.link import ESTIMATED, EVENTS, Json, link, plain
from kernelsmith.watch import driver

# EventKind in core/store/recorded_program.h.
LAUNCH, TO_DEVICE, TO_HOST, ON_DEVICE, ALLOCATE, FREE = range(6)
#: Kind, flags, kernel, site, stream, bytes, start (seconds of the monotonic clock) and milliseconds.
_EVENT = struct.Struct("<iiiiQqdd")

_ALWAYS_TIMED = 16
#: A prime, so that the timed launches do not keep step with a loop in the program.
_TIMED_EVERY = 251
_SENDING_PERIOD = 0.2
_frame_at, _now = sys._getframe, time.monotonic
#: The code and offset of a launch, the stream that it named, and what packs its event.
_NOWHERE: tuple[object, int, object, Callable[..., bytes]] = (None, -1, None, _EVENT.pack)

#: A call's arguments as numbers and Views, its settings, and a function from its result to the arrays that it made.
Description = tuple[calls.Arguments, Json, Callable[[Any], Sequence[tuple[str, Any]]]]


class Recorder:
    def __init__(self) -> None:
        self.link = link()
        self.site = self.link.site
        #: Each is packed already, or a tuple in the order of _EVENT. A timed launch has a list of Intervals in the
        #: place of its milliseconds.
        self.events: collections.deque[bytes | tuple[Any, ...]] = collections.deque()
        self._sending = threading.Lock()
        self.link.before_exit.append(self.drain)
        threading.Thread(target=self._keep_sending, name="kernelsmith", daemon=True).start()

    def note(self, kind: int, size: int, start: float, flags: int = 0, label: str = "", stream: int = 0) -> None:
        """A copy or an allocation that began at `start` and has just returned."""
        with contextlib.suppress(OSError):
            site = self.site(sys._getframe(), label)
            self.events.append((kind, flags, 0, site, stream, size, start, 1000 * (time.monotonic() - start)))

    def note_free(self, size: int) -> None:
        self.events.append((FREE, 0, 0, 0, 0, size, time.monotonic(), 0.0))

    def drain(self, wait: bool = True) -> None:
        with self._sending, contextlib.suppress(OSError):
            packed = []
            for _ in range(len(self.events)):
                event = self.events[0]
                if isinstance(event, bytes):
                    packed.append(event)
                    self.events.popleft()
                    continue
                if type(event[7]) is list:
                    if not wait and not all(interval.is_over() for interval in event[7]):
                        break
                    times = [interval.milliseconds() for interval in event[7]]
                    known = bool(times) and None not in times
                    event = (LAUNCH, 0 if known else ESTIMATED, *event[2:7], sum(times) if known else 0.0)
                packed.append(_EVENT.pack(*event))
                self.events.popleft()
            if packed:
                self.link.send(EVENTS, b"", [b"".join(packed)])

    def _keep_sending(self) -> None:
        driver.allow_calls_during_captures()
        while True:
            time.sleep(_SENDING_PERIOD)
            self.drain(wait=False)


@functools.cache
def recorder() -> Recorder:
    return Recorder()


os.register_at_fork(after_in_child=recorder.cache_clear)


class Timer:
    """Collects the GPU's time for the launches of one call."""

    def __init__(self, stream: int) -> None:
        self.stream = stream
        self.intervals: list[driver.Interval] = []

    def around(self, launch: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        interval = None
        with contextlib.suppress(driver.DriverError):
            interval = driver.Interval(self.stream)
        try:
            return launch(*arguments, **keywords)
        finally:
            if interval is not None:
                interval.end()
                self.intervals.append(interval)


class Watched:
    """One specialisation of a kernel."""

    def __init__(
        self, write: Callable[[], freeze.Frozen], types: object, stream_number: Callable[[Any], int], may_share: bool
    ) -> None:
        self._stream_number = stream_number
        self._write = write
        self._types = repr(types)
        self._may_share = may_share
        self._launches = 0
        self._is_kept = False
        self._recorder = recorder()
        self._number = self._recorder.link.new_number()
        self._append = self._recorder.events.append
        self._last = _NOWHERE
        self.untimed = 0  #: How many of the next launches go through note() rather than run().
        self.written: set[str] | None = None

    def note(self, depth: int, stream: Any) -> None:
        """For a launch that the frame `depth` above this one has just made. A launch may take only microseconds, so
        one from the same place and with the same stream as the last reuses all of its event but the time."""
        self.untimed -= 1
        try:
            frame = _frame_at(depth)
            code, offset, given, pack = self._last
            if frame.f_lasti != offset or frame.f_code is not code or stream is not given:
                mine = self._recorder
                fields = (LAUNCH, ESTIMATED, self._number, mine.site(frame), self._stream_number(stream), 0)
                pack = functools.partial(_EVENT.pack, *fields)
                if mine.link.user_frame(frame) is frame:
                    self._last = (frame.f_code, frame.f_lasti, stream, pack)
        except (OSError, ValueError):
            return
        self._append(pack(_now(), 0.0))

    def run(self, launch: Callable[[Timer | None], Any], describe: Callable[[], Description], given: Any) -> Any:
        """Makes a timed launch. If it is the first, its arrays are kept."""
        if self._launches == 0:
            self._introduce()
        self._launches += 1
        self._last = _NOWHERE
        stream = self._stream_number(given)
        capturing = driver.is_capturing(stream)
        first, made = None, None
        if not self._is_kept and not capturing:
            self._is_kept = True
            with self._excusing():
                arguments, settings, made = describe()
                first = calls.FirstLaunch(self._number, arguments, settings, self._may_share)
        timer = Timer(stream)
        start = time.monotonic()
        result = launch(None if capturing else timer)
        with self._excusing():
            site = self._recorder.site(sys._getframe())
            self._recorder.events.append((LAUNCH, 0, self._number, site, stream, 0, start, timer.intervals))
            if first is not None and made is not None:
                driver.synchronize()
                self._recorder.drain()
                self.written = first.written
                first.finish([(name, view_of(array)) for name, array in made(result)])
        self.untimed = _TIMED_EVERY - 1 if self._launches >= _ALWAYS_TIMED else 0
        return result

    def _introduce(self) -> None:
        try:
            frozen = self._write()
        except Exception as failure:
            frozen = freeze.Frozen("kernel", "", 0, problem=f"it could not be read: {failure!r}")
        with contextlib.suppress(OSError):
            frozen.introduce(self._number, served=False, types=self._types)

    def _excusing(self) -> contextlib.AbstractContextManager[None]:
        return _Excuse(self._number)


class _Excuse(contextlib.AbstractContextManager[None]):
    """Lists a kernel with the reason why it could not be kept, in the place of an exception."""

    def __init__(self, kernel: int) -> None:
        self._kernel = kernel

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> bool:
        if isinstance(failure, Exception):
            with contextlib.suppress(OSError):
                link().tell("excuse", kernel=self._kernel, problem=plain(str(failure) or repr(failure)))
        return isinstance(failure, Exception)


def view_of(value: Any, comes_back: bool = True) -> Any:
    """A View of any library's array, in tuples too. Numbers stay as they are."""
    if isinstance(value, tuple):
        return tuple(view_of(item, comes_back) for item in value)
    if getattr(value, "requires_grad", False):
        value = value.detach()
    if hasattr(value, "__cuda_array_interface__"):
        view = calls.interface_view(value.__cuda_array_interface__, driver.read)
        view.dtype = value.dtype if isinstance(getattr(value, "dtype", None), np.dtype) else view.dtype
        return view
    if isinstance(value, np.void):
        value = np.ndarray((), value.dtype, value)
    return calls.host_view(value, comes_back) if isinstance(value, np.ndarray) else value


def geometry(grid: Any, block: Any, shared: Any) -> Json:
    def extents(given: Any) -> list[int]:
        listed = [int(extent) for extent in np.atleast_1d(given)]
        return listed + [1] * (3 - len(listed))

    return {"grid": extents(grid), "block": extents(block), "shared": int(shared or 0)}
