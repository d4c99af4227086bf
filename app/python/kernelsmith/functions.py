"""Reads a live function: its text, and the values that its free names have at this moment."""

import ast
import builtins
import dis
import enum
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from kernelsmith import sources, values
from kernelsmith.link import file_of

#: A line of text, the line of the user's file that it came from, and how many columns it has moved to the left.
Line = tuple[str, int, int]


@dataclass
class Use:
    """A place where a function reads something from outside itself: `WIDTH`, or all of `settings.WIDTH`."""

    node: ast.expr
    name: str
    value: Any


def _is_plain_holder(value: object) -> bool:
    """Whether its attributes are looked up now, because the front end would not know the object itself."""
    if isinstance(value, ModuleType):
        return not values.is_library(value.__name__)
    if isinstance(value, enum.Enum) or (isinstance(value, tuple) and hasattr(value, "_fields")):
        return True
    owner = value if isinstance(value, type) else type(value)
    return not values.is_library(owner.__module__) and not owner.__module__.startswith("kernelsmith.")


def _names_bound_in(scope: ast.AST) -> set[str]:
    bound = {node.id for node in ast.walk(scope) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return bound | {node.arg for node in ast.walk(scope) if isinstance(node, ast.arg)}


class LiveFunction:
    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        self.file = file_of(code)
        self._text = sources.find_text(function)
        self._first_line = code.co_firstlineno
        node = self._text.node
        self.line = node.lineno if self._text.in_place else code.co_firstlineno
        self.locals = _names_bound_in(node)

        steps = [step for each in sources.nested_code(code) for step in dis.get_instructions(each)]
        known = vars(builtins) | function.__globals__
        self._outside = {
            step.argval: known[step.argval] for step in steps if step.opname == "LOAD_GLOBAL" and step.argval in known
        }
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            try:
                self._outside[name] = cell.cell_contents
            except ValueError:
                continue  # It is not set yet, which the front end reports on its line.

        body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)
        self.uses = [use for part in body for use in self._uses_in(part, set())]
        arguments = node.args
        defaults = list(zip(arguments.defaults, function.__defaults__ or (), strict=False))
        for parameter, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
            if default is not None:
                defaults.append((default, (function.__kwdefaults__ or {})[parameter.arg]))
        for default, value in defaults:
            if not isinstance(default, ast.Constant):
                self.uses.append(Use(default, default.id if isinstance(default, ast.Name) else "default", value))

    def _uses_in(self, node: ast.AST, hidden: set[str]) -> Iterator[Use]:
        chain: list[ast.Attribute] = []
        root = node
        while isinstance(root, ast.Attribute):
            chain.insert(0, root)
            root = root.value
        if isinstance(root, ast.Name):
            if root.id in self._outside and root.id not in hidden:
                yield self._follow(Use(root, root.id, self._outside[root.id]), chain)
            return
        if isinstance(node, sources.Definition | ast.ListComp | ast.GeneratorExp):
            hidden = hidden | _names_bound_in(node)
        for child in ast.iter_child_nodes(node):
            yield from self._uses_in(child, hidden)

    @staticmethod
    def _follow(use: Use, chain: list[ast.Attribute]) -> Use:
        for step in chain:
            if not _is_plain_holder(use.value) or not hasattr(use.value, step.attr):
                break
            use = Use(step, f"{use.name}_{step.attr}", getattr(use.value, step.attr))
        if isinstance(use.value, np.ndarray):
            use.value = use.value.copy()
        return use

    def render(self, name: str, name_for: Callable[[Use], str], prologue: list[str], is_kernel: bool) -> list[Line]:
        """The function as a `def` at the left margin, without its decorators, starting with the `prologue`."""
        node = self._text.node
        edits = [(use.node, name_for(use)) for use in self.uses]
        if isinstance(node, ast.Lambda):
            return self._render_lambda(node, name, edits, prologue, is_kernel)
        # Python's tree counts columns in bytes of UTF-8.
        rows = {row: self._text.lines[row - 1].encode() for row in range(node.lineno, (node.end_lineno or 0) + 1)}
        for place, text in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
            last = place.end_lineno or place.lineno
            rest = rows[last][place.end_col_offset :]
            rows[place.lineno] = rows[place.lineno][: place.col_offset] + text.encode() + rest
            for row in range(place.lineno + 1, last + 1):
                del rows[row]
        lines: list[Line] = []
        for row, raw in rows.items():
            text = raw.decode().rstrip("\r")
            shift = min(node.col_offset, len(text) - len(text.lstrip(" \t")))
            origin = row if self._text.in_place else self._first_line
            if row == node.body[0].lineno > node.lineno:
                lines += [(text[shift : node.body[0].col_offset] + extra, origin, 0) for extra in prologue]
            lines.append((text[shift:], origin, shift))
        lines[0] = (re.sub(r"def\s+[^\s(]+", lambda _: f"def {name}", lines[0][0], count=1), *lines[0][1:])
        return lines

    def _render_lambda(
        self, node: ast.Lambda, name: str, edits: list[tuple[ast.expr, str]], prologue: list[str], is_kernel: bool
    ) -> list[Line]:
        names = {id(place): text for place, text in edits}

        def renamed(part: Any) -> Any:
            if id(part) in names:
                return ast.Name(names[id(part)], ast.Load())
            if isinstance(part, ast.AST):
                return type(part)(**{field: renamed(value) for field, value in ast.iter_fields(part)})
            return [renamed(item) for item in part] if isinstance(part, list) else part

        body = [*prologue, ("" if is_kernel else "return ") + ast.unparse(renamed(node.body))]
        text = [f"def {name}({ast.unparse(renamed(node.args))}):", *(f"    {line}" for line in body)]
        return [(line, self.line, 0) for line in text]


def python_function(value: Any) -> FunctionType | None:
    """The function behind one of Numba's or CuPy's decorators, or a plain function itself."""
    if isinstance(value, values.DeviceName | type | ModuleType):
        return None
    for candidate in (value, getattr(value, "_dispatcher", None)):
        for inner in (getattr(candidate, "py_func", None), getattr(candidate, "_func", None), candidate):
            if isinstance(inner, FunctionType):
                return inner
    return None


def is_overloaded(function: FunctionType) -> bool:
    """Whether Numba compiles an @overload in its place, so that its own body says nothing."""
    for name in ("numba.core.typing.templates", "numba.cuda.typing.templates"):
        for value, typed in getattr(getattr(sys.modules.get(name), "builtin_registry", None), "globals", ()):
            for template in getattr(typed, "templates", ()) if value is function else ():
                # register_jitable is an overload that gives the function itself.
                if "register_jitable" not in getattr(getattr(template, "_overload_func", None), "__qualname__", ""):
                    return True
    return False
