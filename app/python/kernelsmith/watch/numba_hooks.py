"""Wraps the places in numba.cuda that every launch, copy and allocation passes through."""

import contextlib
import functools
import importlib
import os
import threading
import time
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelsmith import calls, freeze, functions, link, values
from kernelsmith.watch import recorder as events
from kernelsmith.watch.recorder import Description, Timer, Watched, recorder, view_of


class _Current(threading.local):
    timer: Timer | None = None
    in_array_function = False  #: The launches are Numba's own, made for a ufunc or a reduction.
    in_launch = False  #: The copies are those of host arrays, which the launch notes itself.


_current = _Current()
_HOST_ARGUMENTS: set[type] = {np.ndarray}


def _wrap(holder: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replaces a member with the decorated function, which gets the original as its first argument."""

    def replace(wrapper: Callable[..., Any]) -> None:
        original = getattr(holder, name, None)
        if original is not None:
            setattr(holder, name, functools.wraps(original)(lambda *args, **kws: wrapper(original, *args, **kws)))

    return replace


def _stream_number(stream: Any) -> int:
    handle = getattr(stream, "handle", stream)
    return int(getattr(handle, "value", handle) or 0)


def _with_timer(timer: Timer | None, call: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    _current.timer = timer
    try:
        return call(*args, **keywords)
    finally:
        _current.timer = None


def _kernel_argument(value: Any, numba_type: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(_kernel_argument(*pair) for pair in zip(value, numba_type, strict=True))
    if type(value) in _HOST_ARGUMENTS and not isinstance(value, np.ndarray):
        return view_of(value.value, comes_back=type(value).__name__ != "In")
    dtype = values.scalar_dtype(numba_type)
    return view_of(value) if dtype is None else np.asarray(value).astype(dtype)[()]


def _note_host_arrays(watched: Watched, names: tuple[str, ...], args: tuple[Any, ...]) -> None:
    for name, argument in zip(names, args, strict=False):
        hint = type(argument).__name__
        array = argument.value if hint in ("In", "Out", "InOut") else argument
        if type(array) is not np.ndarray:
            continue
        note = functools.partial(recorder().note, size=array.nbytes, start=time.monotonic(), label=name)
        note(events.ALLOCATE)
        if hint != "Out":
            note(events.TO_DEVICE, flags=link.IMPLICIT | link.ESTIMATED)
        if hint != "In":
            unchanged = link.UNCHANGED if watched.written is not None and name not in watched.written else 0
            note(events.TO_HOST, flags=link.IMPLICIT | link.ESTIMATED | unchanged)
        recorder().note_free(array.nbytes)


#: forall() and specialize() compile a kernel again, and it is still the same one to the user.
_known: "weakref.WeakKeyDictionary[Any, dict[object, Watched]]" = weakref.WeakKeyDictionary()


def _watch_kernel(dispatcher: Any, kernel: Any, types: tuple[Any, ...]) -> None:
    function, original = dispatcher.py_func, kernel.launch
    names = calls.parameter_names(function)
    is_numbas = function.__name__.startswith(("__vectorized_", "__gufunc_")) or values.is_library(
        function.__module__ or ""
    )
    given: dict[str, Any] = {}
    watched = None
    if not is_numbas:
        write = functools.partial(freeze.read_now(function), freeze.cuda_jit((), dispatcher.targetoptions), given)
        watched = _known.setdefault(function, {}).setdefault(
            (types, write().source), Watched(write, types, _stream_number, may_share=True)
        )

    def launch(args: tuple[Any, ...], griddim: Any, blockdim: Any, stream: Any = 0, sharedmem: int = 0) -> Any:
        if watched is None:
            if _current.timer is not None:
                _current.timer.stream = _stream_number(stream)
            return original(args, griddim, blockdim, stream, sharedmem)
        if watched.untimed > 0 and _HOST_ARGUMENTS.isdisjoint(map(type, args)):
            original(args, griddim, blockdim, stream, sharedmem)
            return watched.note(4, stream)

        def describe() -> Description:
            arguments = [(n, _kernel_argument(v, t)) for n, v, t in zip(names, args, types, strict=False)]
            return arguments, events.geometry(griddim, blockdim, sharedmem), lambda result: ()

        given.update((name, value) for name, value in zip(names, args, strict=False) if freeze.has_field_names(value))
        _current.in_launch = True
        try:
            call = functools.partial(original, args, griddim, blockdim, stream, sharedmem)
            watched.run(lambda timer: _with_timer(timer, call), describe, stream)
        finally:
            _current.in_launch = False
            given.clear()
        _note_host_arrays(watched, names, args)

    kernel.launch = launch


class _ArrayFunction:
    """A ufunc, a gufunc or a reduction. One call counts as one launch, however many Numba makes for it."""

    def __init__(self, target: Any, decorator: freeze.Decorator) -> None:
        function = functions.python_function(target) or target
        self.names = calls.parameter_names(function)
        self.decorator = decorator
        self._write = freeze.read_now(function)
        self._watched: dict[object, Watched] = {}

    def call(self, call: Callable[[], Any], key: object, describe: Callable[[], Description], stream: Any) -> Any:
        if _current.in_array_function:
            return call()
        if key not in self._watched:
            self._watched[key] = Watched(lambda: self._write(self.decorator, {}), key, _stream_number, may_share=False)
        watched = self._watched[key]
        _current.in_array_function = True
        try:
            if watched.untimed <= 0:
                return watched.run(lambda timer: _with_timer(timer, call), describe, stream)
            result = call()
            watched.note(1, stream)
            return result
        finally:
            _current.in_array_function = False

    def apply(self, original: Callable[..., Any], owner: Any, *args: Any, **keywords: Any) -> Any:
        layout = self.decorator.arguments
        count = layout[0].partition("->")[0].count("(") if layout else len(self.names)
        outputs = self.names[count:] or ("result" if "out" in self.names else "out",)

        def describe() -> Description:
            out = keywords.get("out")
            given = [*args, *([] if out is None else out if isinstance(out, tuple | list) else [out])]
            operands = [np.asarray(value) if isinstance(value, list | tuple) else value for value in given]
            arguments = list(zip((*self.names[:count], *outputs), map(view_of, operands), strict=False))

            def made(result: Any) -> list[tuple[str, Any]]:
                results = result if isinstance(result, tuple) else (result,)
                return list(zip(outputs, results, strict=True)) if len(given) == count else []

            return arguments, {}, made

        key = tuple(getattr(value, "dtype", type(value)) for value in args[:count])
        return self.call(lambda: original(owner, *args, **keywords), key, describe, keywords.get("stream", 0))

    def reduce(self, call: Callable[[], Any], array: Any, settings: link.Json, res: Any, stream: Any) -> Any:
        def describe() -> Description:
            name = "result" if "out" in self.names else "out"
            return (
                [(self.names[0], view_of(array))],
                {"reduce": True, **settings},
                lambda result: [(name, np.asarray(result) if res is None else res[:1])],
            )

        return self.call(call, ("reduce", array.dtype), describe, stream)


def _watch_launches(dispatcher: Any, driver: Any) -> None:
    @_wrap(dispatcher.CUDADispatcher, "add_overload")
    def add_overload(original: Any, self: Any, kernel: Any, argtypes: Any) -> None:
        with contextlib.suppress(Exception):
            _watch_kernel(self, kernel, tuple(argtypes))
        original(self, kernel, argtypes)

    @_wrap(dispatcher.CUDADispatcher, "disable_compile")
    def disable_compile(original: Any, self: Any, *args: Any) -> None:
        if self.targetoptions.get("device"):
            self._kernelsmith_signatures = [each.signature for each in self.overloads.values()]
        original(self, *args)

    # The driver's own launch, by its name in numba-cuda and in Numba. Timing only this leaves the preparation out.
    for holder, name in ((dispatcher, "launch"), (driver, "launch_kernel")):

        @_wrap(holder, name)
        def launch(original: Any, *args: Any, **keywords: Any) -> Any:
            timer = _current.timer
            return original(*args, **keywords) if timer is None else timer.around(original, *args, **keywords)


def _watch_array_functions(vectorizers: Any, reduction: Any) -> None:
    for builder in (vectorizers.CUDAVectorize, vectorizers.CUDAGUFuncVectorize):

        @_wrap(builder, "add")
        def add(original: Any, self: Any, sig: Any = None) -> Any:
            vars(self).setdefault("_kernelsmith_signatures", []).append(sig)
            return original(self, sig)

        @_wrap(builder, "build_ufunc")
        def build_ufunc(original: Any, self: Any) -> Any:
            ufunc = original(self)
            layout = [self.signature] if hasattr(self, "signature") else []
            with contextlib.suppress(Exception):
                decorator = freeze.vectorize(vars(self).get("_kernelsmith_signatures", ()), layout, {})
                ufunc._kernelsmith = _ArrayFunction(self.pyfunc, decorator)
            return ufunc

    for kind in (vectorizers.CUDAUFuncDispatcher, vectorizers.CUDAGeneralizedUFunc):

        @_wrap(kind, "__call__")
        def call(original: Any, self: Any, *args: Any, **keywords: Any) -> Any:
            if not hasattr(self, "_kernelsmith"):
                return original(self, *args, **keywords)
            return self._kernelsmith.apply(original, self, *args, **keywords)

    @_wrap(vectorizers.CUDAUFuncDispatcher, "reduce")
    def reduce(original: Any, self: Any, arg: Any, stream: Any = 0) -> Any:
        call = functools.partial(original, self, arg, stream)
        return self._kernelsmith.reduce(call, arg, {}, None, stream) if hasattr(self, "_kernelsmith") else call()

    @_wrap(reduction.Reduce, "__call__")
    def fold(
        original: Any, self: Any, arr: Any, size: Any = None, res: Any = None, init: Any = 0, stream: Any = 0
    ) -> Any:
        call = functools.partial(original, self, arr, size, res, init, stream)
        try:
            if not hasattr(self, "_kernelsmith"):
                self._kernelsmith = _ArrayFunction(self._functor, freeze.Decorator("numba.cuda.reduce"))
            array, settings = arr[:size], {"initial": calls.scalar_text(arr.dtype.type(init))}
        except Exception:
            return call()
        return self._kernelsmith.reduce(call, array, settings, res, stream)


def _watch_memory(driver: Any) -> None:
    def watch_copies(name: str, kind: int) -> None:
        @_wrap(driver, name)
        def copy(original: Any, dst: Any, src: Any, size: int, stream: Any = 0) -> None:
            start = time.monotonic()
            original(dst, src, size, stream)
            if not _current.in_launch:
                # On a stream the call returns before the copy has ended.
                flags = (link.IMPLICIT if _current.in_array_function else 0) | (link.ESTIMATED if stream else 0)
                recorder().note(kind, int(size), start, flags, stream=_stream_number(stream))

    watch_copies("host_to_device", events.TO_DEVICE)
    watch_copies("device_to_host", events.TO_HOST)
    watch_copies("device_to_device", events.ON_DEVICE)

    for name in ("memalloc", "memallocmanaged"):

        @_wrap(driver.Context, name)
        def allocate(original: Any, self: Any, bytesize: int, *args: Any, **keywords: Any) -> Any:
            start = time.monotonic()
            block = original(self, bytesize, *args, **keywords)
            if not _current.in_launch:
                recorder().note(events.ALLOCATE, int(bytesize), start)
                # Views share the memory behind the pointer, so it is that whose end is the array's.
                with contextlib.suppress(TypeError):
                    owner = vars(block).get("_mem", block)
                    weakref.finalize(getattr(owner, "__repr__").__self__, recorder().note_free, int(bytesize))  # noqa: B009
            return block

    for holder in (driver.Context, driver.Device):

        @_wrap(holder, "reset")
        def reset(original: Any, self: Any) -> None:
            recorder().drain()  # Its events end with the context.
            original(self)


@functools.cache  # numba-cuda redirects the import of numba.cuda, which therefore ends twice.
def install() -> None:
    def module(name: str) -> Any:
        return importlib.import_module(f"numba.cuda.{name}")

    dispatcher, driver, hints = module("dispatcher"), module("cudadrv.driver"), module("args")
    _HOST_ARGUMENTS.update((hints.In, hints.Out, hints.InOut))
    link.library_folders += (os.path.dirname(dispatcher.__file__) + os.sep,)
    _watch_launches(dispatcher, driver)
    _watch_array_functions(module("vectorizers"), module("kernels.reduction"))
    _watch_memory(driver)
