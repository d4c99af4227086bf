"""Puts watched subclasses in the place of CuPy's kernel classes, whose methods are compiled and cannot be wrapped."""

import contextlib
import functools
import importlib
import os
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from kernelsmith import calls, freeze, link
from kernelsmith.sources import Untranslatable
from kernelsmith.watch import recorder as events
from kernelsmith.watch.recorder import Description, Timer, Watched, recorder, view_of


def _literal(value: Any) -> str:
    """Code keeps its lines, so that it can be read and edited."""
    if isinstance(value, str) and "\n" in value and "'''" not in value and value[-1] not in "'\\" and "\r" not in value:
        return f"r'''{value}'''"
    return repr(tuple(value) if isinstance(value, list) else value)


def _constructor(name: str, frame: FrameType, kind: str, args: Any, keywords: Any) -> Callable[[], freeze.Frozen]:
    """The source of a kernel that was made from text: the same call, with the text as it was then."""
    file, line = link.file_of(frame.f_code), frame.f_lineno

    def write() -> freeze.Frozen:
        given = [*map(_literal, args), *(f"{key}={_literal(value)}" for key, value in keywords.items())]
        source = f"import cupy\n\nkernel = cupy.{kind}(\n" + "".join(f"    {each},\n" for each in given) + ")\n"
        problem = "it was loaded from a compiled file" if keywords.get("code", "") is None else ""
        return freeze.Frozen(name, file, line, name, source, [(file, line, 0)] * source.count("\n"), problem)

    return write


def _is_cupys(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(link.library_folders)


def _timed(call: Callable[[], Any], compiles: bool) -> Callable[[Timer | None], Any]:
    """A call that compiles is not timed, as the time would be the compiler's."""
    return lambda timer: call() if timer is None or compiles else timer.around(call)


def _types_of(args: Any) -> object:
    return tuple([getattr(value, "dtype", type(value)) for value in args])


def install(cupy: Any) -> None:
    folder = os.path.dirname(cupy.__file__)
    link.library_folders += (folder + os.sep, folder + "x" + os.sep)
    current_stream = cupy.cuda.get_current_stream

    def stream_of(stream: Any) -> int:
        return int((stream if stream is not None else current_stream()).ptr)

    _watch_raw_kernels(cupy, stream_of)
    _watch_array_kernels(cupy, stream_of)
    _watch_python_kernels(cupy, stream_of)
    _watch_memory(cupy)


def _watch_raw_kernels(cupy: Any, stream_of: Callable[[Any], int]) -> None:
    launch = cupy.RawKernel.__call__

    class RawKernel(cupy.RawKernel):  # type: ignore[misc]
        _watched: Watched | None = None

        def __init__(self, *args: Any, **keywords: Any) -> None:
            super().__init__(*args, **keywords)
            self._watch(self.name, sys._getframe(1))

        def _watch(self, name: str, frame: FrameType) -> None:
            if not _is_cupys(frame):
                keywords = {"code": self.code, "options": self.options}
                self._watched = _watched_text(name, frame, self.code, self.options, keywords)

        def __call__(self, grid: Any, block: Any, args: Any, **keywords: Any) -> None:
            watched = self._watched
            if watched is None:
                launch(self, grid, block, args, **keywords)
            elif watched.untimed <= 0:
                self._launch_timed(watched, grid, block, args, keywords)
            else:
                launch(self, grid, block, args, **keywords)
                watched.note(2, keywords.get("stream"))

        def _launch_timed(self, watched: Watched, grid: Any, block: Any, args: Any, keywords: Any) -> None:
            def describe() -> Description:
                # A host array of one element is passed by value.
                values = [a.ravel()[0] if type(a) is np.ndarray and not a.dtype.names else a for a in args]
                settings = events.geometry(grid, block, keywords.get("shared_mem"))
                return [("", view_of(value)) for value in values], settings, lambda result: ()

            _ = self.kernel  # This compiles it.
            call = functools.partial(launch, self, grid, block, args, **keywords)
            watched.run(_timed(call, compiles=False), describe, keywords.get("stream"))

    known: dict[object, Watched] = {}

    def _watched_text(name: str, frame: FrameType, code: str, options: Any, keywords: Any) -> Watched:
        """Programs often make the same kernel again for each launch."""
        if (name, code, options) not in known:
            known[name, code, options] = Watched(
                _constructor(name, frame, "RawModule", (), keywords), (), stream_of, may_share=True
            )
        return known[name, code, options]

    class RawModule(cupy.RawModule):  # type: ignore[misc]
        def get_function(self, name: str) -> Any:
            kernel = RawKernel.__new__(RawKernel)
            kernel.__setstate__(super().get_function(name).__getstate__())
            kernel._watch(name, sys._getframe(1))
            return kernel

    _replace(cupy, RawKernel, RawModule)


def _replace(cupy: Any, *classes: type) -> None:
    for each in classes:
        each.__module__, each.__qualname__ = "cupy", each.__name__  # So that pickle finds it.
        setattr(cupy, each.__name__, each)


def _watch_array_kernels(cupy: Any, stream_of: Callable[[Any], int]) -> None:
    known: dict[str, dict[object, Watched]] = {}

    def describe(kernel: Any, reduces: bool, args: Any, keywords: Any) -> Description:
        inputs, outputs = ([each.name for each in group] for group in (kernel.in_params, kernel.out_params))
        arguments = list(zip(inputs + ([] if reduces else outputs), map(view_of, args), strict=False))
        settings: link.Json = {}
        if keywords.get("size") is not None:
            arguments.append(("size", int(keywords["size"])))
        axes = np.atleast_1d(keywords.get("axis") if keywords.get("axis") is not None else []).tolist()
        if len(axes) == 1:
            settings["axis"] = axes[0]
        elif axes and len(axes) < max(getattr(value, "ndim", 0) for value in args):
            raise Untranslatable("it reduces several axes at once, which is not supported")

        def made(result: Any) -> list[tuple[str, Any]]:
            results = result if isinstance(result, tuple) else (result,)
            dense = map(cupy.ascontiguousarray, results)
            return list(zip(outputs, dense, strict=False)) if reduces or len(args) == len(inputs) else []

        return arguments, settings, made

    def subclass(base: Any) -> type:
        kind, launch_plain = base.__name__, base.__call__

        def initialise(self: Any, *args: Any, **keywords: Any) -> None:
            base.__init__(self, *args, **keywords)
            if not _is_cupys(sys._getframe(1)):
                self._write = _constructor(self.name, sys._getframe(1), kind, args, {**keywords, "name": self.name})
                self._watched = known.setdefault(repr((args, keywords)), {})

        def call(self: Any, *args: Any, **keywords: Any) -> Any:
            if self._watched is None:
                return launch_plain(self, *args, **keywords)
            types = _types_of(args)
            watched = self._watched.get(types)
            stream = keywords.get("stream")
            if watched is not None and watched.untimed > 0:
                result = launch_plain(self, *args, **keywords)
                watched.note(2, stream)
                return result
            launch = _timed(functools.partial(launch_plain, self, *args, **keywords), compiles=watched is None)
            watched = self._watched[types] = watched or Watched(self._write, types, stream_of, may_share=False)
            return watched.run(launch, lambda: describe(self, kind == "ReductionKernel", args, keywords), stream)

        return type(kind, (base,), {"__init__": initialise, "__call__": call, "_watched": None})

    _replace(cupy, subclass(cupy.ElementwiseKernel), subclass(cupy.ReductionKernel))


def _watch_python_kernels(cupy: Any, stream_of: Callable[[Any], int]) -> None:
    raw = importlib.import_module("cupyx.jit._interface")._JitRawKernel
    launch_raw, call_vectorized = raw.__call__, cupy.vectorize.__call__

    def run(
        owner: Any,
        function: Any,
        decorator: freeze.Decorator,
        key: object,
        call: Callable[[], Any],
        describe: Callable[[], Description],
        stream: Any,
    ) -> Any:
        known = vars(owner).setdefault("_kernelsmith", {})
        watched = known.get(key)
        if watched is not None and watched.untimed > 0:
            result = call()
            watched.note(3, stream)
            return result
        launch = _timed(call, compiles=watched is None)
        is_kernel = isinstance(owner, raw)
        watched = known[key] = watched or Watched(
            lambda: freeze.freeze(function, decorator), key, stream_of, may_share=is_kernel
        )
        return watched.run(launch, describe, stream)

    def named(function: Any, args: Any) -> calls.Arguments:
        return list(zip(calls.parameter_names(function), map(view_of, args), strict=True))

    def rawkernel(self: Any, grid: Any, block: Any, args: Any, shared_mem: int = 0, stream: Any = None) -> None:
        run(
            self,
            self._func,
            freeze.Decorator("cupyx.jit.rawkernel", options={"mode": self._mode}),
            tuple([(a.dtype, a.ndim, a._c_contiguous) if type(a) is cupy.ndarray else type(a) for a in args]),
            lambda: launch_raw(self, grid, block, args, shared_mem, stream),
            lambda: (named(self._func, args), events.geometry(grid, block, shared_mem), lambda result: ()),
            stream,
        )

    def vectorized(self: Any, *args: Any) -> Any:
        return run(
            self,
            self.pyfunc,
            freeze.Decorator("cupy.vectorize"),
            _types_of(args),
            lambda: call_vectorized(self, *args),
            lambda: (named(self.pyfunc, args), {}, lambda result: [("out", cupy.ascontiguousarray(result))]),
            None,
        )

    raw.__call__, cupy.vectorize.__call__ = rawkernel, vectorized


def _watch_memory(cupy: Any) -> None:
    sizes: dict[int, int] = {}

    class Hook(cupy.cuda.MemoryHook):  # type: ignore[misc]
        name = "Kernelsmith"

        def malloc_postprocess(self, mem_size: int, mem_ptr: int, **_: Any) -> None:
            if mem_ptr:
                sizes[mem_ptr] = mem_size
                recorder().note(events.ALLOCATE, mem_size, time.monotonic())

        def free_postprocess(self, mem_ptr: int, **_: Any) -> None:
            if mem_ptr in sizes:
                recorder().note_free(sizes.pop(mem_ptr))

    Hook().__enter__()

    def watch_copies(name: str, kind: int, source: type) -> None:
        original = getattr(cupy, name)

        @functools.wraps(original)
        def copy(*args: Any, **keywords: Any) -> Any:
            start = time.monotonic()
            result = original(*args, **keywords)
            if args and isinstance(args[0], source):
                with contextlib.suppress(AttributeError):
                    recorder().note(kind, result.nbytes, start)
            return result

        setattr(cupy, name, copy)

    watch_copies("asarray", events.TO_DEVICE, np.ndarray)
    watch_copies("array", events.TO_DEVICE, np.ndarray)
    watch_copies("asnumpy", events.TO_HOST, cupy.ndarray)
