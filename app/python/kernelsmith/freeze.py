"""Turns a live kernel into a source file that stands alone: its own text, its helpers', and the constants they use.

The rest of Kernelsmith then treats it as any other file. A name keeps its spelling unless two functions use it for
different things, and `settings.WIDTH` becomes the constant `settings_WIDTH`.
"""

import builtins
import keyword
import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FunctionType, ModuleType
from typing import Any

from kernelsmith import functions, values
from kernelsmith.functions import Line, LiveFunction, Use
from kernelsmith.link import Json, file_of, link
from kernelsmith.sources import Untranslatable

_KEPT_OPTIONS = ("fastmath", "debug", "max_registers", "launch_bounds", "inline", "forceinline", "identity", "link")

#: Numba compiles a device function once, so later kernels get it with the constants that the first one saw.
_helpers: "weakref.WeakKeyDictionary[Any, LiveFunction]" = weakref.WeakKeyDictionary()


@dataclass
class Decorator:
    """How a function was made into a kernel: the decorator's dotted name and its arguments."""

    path: str
    signatures: Sequence[Any] = ()
    arguments: Sequence[Any] = ()
    options: Mapping[str, Any] = field(default_factory=dict)


def cuda_jit(signatures: Sequence[Any], options: Mapping[str, Any], device: bool = False) -> Decorator:
    kept = kept_options(options)
    return Decorator("numba.cuda.jit", signatures, options={"device": True, **kept} if device else kept)


def vectorize(signatures: Sequence[Any], layout: Sequence[str], options: Json) -> Decorator:
    path = "numba.guvectorize" if layout else "numba.vectorize"
    return Decorator(path, signatures, layout, {"target": "cuda", **options})


def kept_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that can change a result or the code."""
    kept = {name: options[name] for name in _KEPT_OPTIONS if options.get(name) not in (None, "never", (), [])}
    kept = {name: value for name, value in kept.items() if value is not False}
    return kept | {name: True for name in ("fastmath", "link") if kept.get(name)}


@dataclass
class Frozen:
    name: str  #: As the user knows it.
    file: str
    line: int
    entry: str = ""  #: Its name in `source`.
    source: str = ""
    origins: list[tuple[str, int, int]] = field(
        default_factory=list
    )  #: For each line: the user's file, line and shift.
    problem: str = ""  #: Why there is no source.
    unknown: dict[str, str] = field(default_factory=dict)  #: Names that `source` leaves undefined, with the reasons.

    def introduce(self, number: int, served: bool, types: str) -> None:
        """Adds it to the recording. `types` tells the specialisations of one source apart."""
        origins = [{"file": file, "line": line, "shift": shift} for file, line, shift in self.origins]
        fields: Json = vars(self) | {"origins": origins}
        link().tell("kernel", id=number, served=served, types=types, **fields)


def _identifier(text: str) -> str:
    name = re.sub(r"\W", "_", text.strip("<>"))
    return name + "_" if keyword.iskeyword(name) else name if name.isidentifier() else "_" + name


class _Writer:
    def __init__(self, root: Decorator) -> None:
        self._for_cupy = root.path.startswith("cupy")
        self._meanings: dict[str, object] = {}  # What each name at the top level stands for.
        self._function_names: dict[int, str] = {}
        self._locals: set[str] = set()
        self._unknown: dict[str, str] = {}
        self._imports: list[str] = []
        self._blocks: list[tuple[str, list[Line]]] = []  # Constants and functions, each after what it needs.
        self._speller = values.Speller(
            self._import, lambda value: self._name(getattr(value, "__name__", "item"), value)
        )

    def _claim(self, wanted: str, meaning: object, avoid: set[str]) -> tuple[str, bool]:
        """A name for `meaning`, and whether it is new."""
        name, count = wanted, 1
        while self._meanings.get(name, meaning) != meaning or name in avoid or hasattr(builtins, name):
            count += 1
            name = f"{wanted}_{count}"
        is_new = name not in self._meanings
        self._meanings[name] = meaning
        return name, is_new

    def _import(self, path: str, wanted: str = "") -> str:
        home, _, member = path.rpartition(".")
        if home == "builtins":
            return member
        wanted = wanted or {"numpy": "np"}.get(path, member)
        name, is_new = self._claim(wanted, ("import", path), self._locals - {wanted})
        if is_new:
            line = f"from {home} import {member}" if home else f"import {member}"
            self._imports.append(line + (f" as {name}" if name != member else ""))
        return name

    def _constant(self, wanted: str, text: str) -> str:
        name, is_new = self._claim(wanted, ("constant", text), self._locals)
        if is_new:
            self._blocks.append(("", [(line, 0, 0) for line in f"{name} = {text}".split("\n")]))
        return name

    def _name(self, wanted: str, value: Any) -> str:
        """Defines what is no plain constant at the top level."""
        wanted = _identifier(wanted)
        if isinstance(value, ModuleType) and values.is_library(value.__name__):
            return self._import(value.__name__, wanted)
        if path := values.library_path(value):
            parts = path.split(".")
            if len(parts) > 3 and parts[2] not in ("random", "libdevice", "special"):
                return self._constant(wanted, ".".join([self._import(".".join(parts[:2])), *parts[2:]]))
            return self._import(path, wanted)
        if function := functions.python_function(value):
            return self._helper(wanted, value, function)
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            maker = self._import("collections.namedtuple")
            return self._constant(_identifier(value.__name__), f"{maker}({value.__name__!r}, {value._fields!r})")
        if hasattr(value, "__cuda_array_interface__"):
            raise Untranslatable("a device array must be passed as an argument")
        raise Untranslatable(f"a kernel cannot use a value of type {type(value).__name__}")

    def _helper(self, wanted: str, wrapper: Any, function: FunctionType) -> str:
        if id(wrapper) in self._function_names:
            return self._function_names[id(wrapper)]
        if wrapper is function and functions.is_overloaded(function):
            raise Untranslatable("Numba compiles an @overload in its place, which is not supported")
        if wrapper not in _helpers:
            _helpers[wrapper] = LiveFunction(function)
        if self._for_cupy:
            decorator = Decorator("cupyx.jit.rawkernel", options={"device": True})
        else:
            options = getattr(wrapper, "targetoptions", {}) if hasattr(wrapper, "forall") else {}
            decorator = cuda_jit(getattr(wrapper, "_kernelsmith_signatures", ()), options, device=True)
        return self.add_function(wanted, wrapper, _helpers[wrapper], decorator, {})

    def _name_for(self, use: Use) -> str:
        try:
            value = use.value
            is_named = callable(value) or isinstance(value, ModuleType)
            if is_named and not values.is_numba_type(value):
                return self._name(use.name, value)
            return self._constant(use.name, self._speller.spell(value))
        except Untranslatable as problem:
            # The front end never looks at a branch that constants rule out, so only a use that it reaches is an error.
            name = self._claim(use.name, ("unknown", id(use.value)), self._locals)[0]
            self._unknown[name] = str(problem)
            return name

    def add_function(
        self, wanted: str, wrapper: object, function: LiveFunction, decorator: Decorator, tuples: Mapping[str, Any]
    ) -> str:
        name = self._claim(wanted, ("function", id(wrapper)), self._locals)[0]
        self._function_names[id(wrapper)] = name
        outer, self._locals = self._locals, function.locals
        prologue = [f"{parameter} = {self._rebuild(parameter, value)}" for parameter, value in tuples.items()]
        is_kernel = "jit" in decorator.path and not decorator.options.get("device")
        lines = function.render(name, self._name_for, prologue, is_kernel)
        self._locals = outer
        self._blocks.append((function.file, [(self._decorator(decorator), function.line, 0), *lines]))
        return name

    def _rebuild(self, text: str, value: Any) -> str:
        """A set-up's tuples have no field names, so the kernel starts by giving them back."""
        if not isinstance(value, tuple):
            return text
        items = "".join(f"{self._rebuild(f'{text}[{index}]', item)}, " for index, item in enumerate(value))
        return f"{self._name('', type(value)) if hasattr(value, '_fields') else ''}({items.rstrip()})"

    def _decorator(self, decorator: Decorator) -> str:
        arguments = [self._speller.spell(argument) for argument in decorator.arguments]
        if decorator.signatures:
            arguments.insert(0, f"[{', '.join(map(self._speller.signature, decorator.signatures))}]")
        arguments += [f"{name}={self._speller.spell(value)}" for name, value in decorator.options.items()]
        home, _, member = decorator.path.rpartition(".")
        return f"@{self._import(home)}.{member}" + (f"({', '.join(arguments)})" if arguments else "")

    def finish(self, frozen: Frozen) -> None:
        lines = [(text, "", 0, 0) for text in sorted(self._imports, key=lambda text: (text[0] == "f", text))]
        last_file = None
        for file, block in self._blocks:
            lines += [("", "", 0, 0)] * (2 if file or last_file else 1 if last_file is None else 0)
            lines += [(text, file, line, shift) for text, line, shift in block]
            last_file = file
        frozen.source = "".join(line[0] + "\n" for line in lines)
        frozen.origins = [line[1:] for line in lines]
        frozen.unknown = self._unknown


def has_field_names(value: object) -> bool:
    return isinstance(value, tuple) and (hasattr(value, "_fields") or any(map(has_field_names, value)))


def read_now(function: FunctionType) -> Callable[[Decorator, Mapping[str, Any]], Frozen]:
    """Takes the function's constants as they are now. The result writes the file, given a launch's arguments."""
    code = function.__code__
    live: LiveFunction | None = None
    problem = ""
    try:
        live = LiveFunction(function)
    except Untranslatable as failure:
        problem = str(failure)

    def write(decorator: Decorator, arguments: Mapping[str, Any]) -> Frozen:
        name = _identifier(function.__name__)
        frozen = Frozen(name, file_of(code), live.line if live else code.co_firstlineno, problem=problem)
        if live is not None:
            writer = _Writer(decorator)
            tuples = {parameter: value for parameter, value in arguments.items() if has_field_names(value)}
            try:
                frozen.entry = writer.add_function(name, function, live, decorator, tuples)
                writer.finish(frozen)
            except Untranslatable as failure:
                frozen.problem = str(failure)
        return frozen

    return write


def freeze(function: FunctionType, decorator: Decorator) -> Frozen:
    return read_now(function)(decorator, {})
