"""This process's connection to ksmith. core/record/python_link.h describes the messages."""

import atexit
import collections
import json
import linecache
import os
import socket
import struct
import sys
import threading
from collections.abc import Callable, Sequence
from types import CodeType, FrameType
from typing import Any

Json = dict[str, Any]
Buffer = bytes | bytearray | memoryview

ASK, TELL, LAUNCH, EVENTS, FREE = range(5)
HEADER = struct.Struct("<IIQ")
# The flags of RecordedEvent in core/store/recorded_program.h.
IMPLICIT, UNCHANGED, ESTIMATED = 1, 2, 8

# Read now, as programs and their tests may empty the environment later.
_ADDRESS = os.environ.get("KSMITH_RECORDER", "")

#: Frames in these folders belong to the libraries, and never count as the user's line.
library_folders: tuple[str, ...] = (os.path.dirname(__file__) + os.sep,)


class Failure(Exception):
    """Something that ksmith refused or found. `details` has its code, file and line."""

    def __init__(self, details: Json) -> None:
        super().__init__(details["text"])
        self.details = details


class Link:
    def __init__(self) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(None)
        self._socket.connect("\0" + _ADDRESS)
        self._lock = threading.RLock()
        self._sites: dict[tuple[int, int, str], int] = {}
        self._site_code: list[CodeType] = []  # Keeps the ids in the keys of _sites from being reused.
        self._is_library: dict[int, bool] = {}
        self._last_number = 0
        #: Allocations whose arrays are gone. A finaliser may run in the middle of a message, so it only adds to this.
        self.freed: collections.deque[int] = collections.deque()
        self.reusable: list[int] = []
        self.before_exit: list[Callable[[], None]] = []
        self.raise_failure: Callable[[Failure], None] | None = None
        self.device: Json = {}  #: The one that serves this process, once one does.
        self._unread_replies = 0

    def new_number(self) -> int:
        """For a kernel, a plan, a site or an allocation."""
        with self._lock:
            self._last_number += 1
            return self._last_number

    def send(self, kind: int, text: bytes, bulk: Sequence[Buffer] = ()) -> None:
        with self._lock:
            try:
                while self.freed:
                    number = self.freed.popleft()
                    self._socket.sendall(HEADER.pack(FREE, 4, 0) + struct.pack("<i", number))
                    self.reusable.append(number)
                self._socket.sendall(HEADER.pack(kind, len(text), sum(map(len, bulk))) + text)
                for part in bulk:
                    self._socket.sendall(part)
            except BaseException:
                self._socket.close()  # After half a message, nothing more would be understood.
                raise

    def tell(self, what: str, bulk: Sequence[Buffer] = (), **fields: Any) -> None:
        self.send(TELL, json.dumps({"do": what, **fields}).encode(), bulk)

    def ask(self, what: str, bulk: Sequence[Buffer] = (), into: memoryview | None = None, **fields: Any) -> Json:
        """Waits for all that was sent before. Raises the first failure that has not been raised yet."""
        with self._lock:
            self.send(ASK, json.dumps({"do": what, **fields}).encode(), bulk)
            self._unread_replies += 1
            while self._unread_replies:
                reply = self._next_reply(into if self._unread_replies == 1 else None)
        if "output" in reply:
            sys.stdout.write(reply["output"])
        if "failure" in reply:
            failure = Failure(reply["failure"])
            if self.raise_failure is not None:
                self.raise_failure(failure)
            raise failure
        return reply

    def _next_reply(self, into: memoryview | None) -> Json:
        # Ctrl-C most likely comes during this wait. It takes nothing, so a notebook can carry on afterwards.
        self._socket.recv(1, socket.MSG_PEEK)
        try:
            _, text_size, bulk_size = HEADER.unpack(self._receive(memoryview(bytearray(HEADER.size))))
            reply: Json = json.loads(bytes(self._receive(memoryview(bytearray(text_size)))))
            if bulk_size:
                self._receive(memoryview(bytearray(bulk_size)) if into is None else into)
            self._unread_replies -= 1
        except BaseException:
            self._socket.close()
            raise
        return reply

    def _receive(self, into: memoryview) -> memoryview:
        rest = into
        while rest:
            count = self._socket.recv_into(rest)
            if count == 0:
                raise ConnectionError("ksmith record has ended")
            rest = rest[count:]
        return into

    def user_frame(self, frame: FrameType) -> FrameType:
        """The innermost frame, from this one outwards, that is not a library's."""
        while frame.f_back is not None:
            code = frame.f_code
            is_library = self._is_library.get(id(code))
            if is_library is None:
                is_library = self._is_library[id(code)] = code.co_filename.startswith(library_folders)
                self._site_code.append(code)
            if not is_library:
                break
            frame = frame.f_back
        return frame

    def site(self, frame: FrameType, label: str = "") -> int:
        """The number of the user's line that led to `frame`. `label` names the array that a copy moves."""
        site = self._sites.get((id(frame.f_code), frame.f_lasti, label))
        if site is not None:
            return site
        frame = self.user_frame(frame)
        key = (id(frame.f_code), frame.f_lasti, label)
        site = self._sites.get(key)
        if site is None:
            site = self.new_number()
            self._site_code.append(frame.f_code)
            line = frame.f_lineno or 0
            text = plain(linecache.getline(frame.f_code.co_filename, line).strip()[:200])
            self.tell("site", id=site, file=file_of(frame.f_code), line=line, text=text, label=label)
            self._sites[key] = site
        return site

    def close(self) -> None:
        try:
            for finish in self.before_exit:
                finish()
            if not self._unread_replies:  # Otherwise it was interrupted, perhaps in a kernel that never ends.
                self.ask("exit")
        except (OSError, Failure):
            pass  # ksmith reports what went wrong, if it is still there.


def plain(text: str) -> str:
    """Without the surrogates that stand for undecodable bytes, which JSON cannot carry."""
    return text.encode(errors="replace").decode()


def file_of(code: CodeType) -> str:
    name = code.co_filename
    return plain(name if name.startswith("<") else os.path.abspath(name))


_link: Link | None = None
_connecting = threading.Lock()


def link() -> Link:
    """Connects on first use."""
    global _link
    if _link is None:
        with _connecting:
            _link = _link or Link()
    return _link


def _forget_parents_link() -> None:
    global _link
    if _link is not None:
        _link._socket.close()
    _link = None


@atexit.register
def _close() -> None:
    if _link is not None:
        _link.close()


os.register_at_fork(after_in_child=_forget_parents_link)
