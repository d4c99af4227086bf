"""Finds the text from which a live function was compiled."""

import ast
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import decode_source
from types import CodeType, FunctionType
from typing import Any

from kernelsmith import hooks

Definition = ast.FunctionDef | ast.Lambda


class Untranslatable(Exception):
    """A kernel, or something that it uses, cannot be written down as source."""


@dataclass
class FunctionText:
    node: Definition
    lines: list[str]  #: Of the whole text that `node` is a part of.
    in_place: bool  #: Those lines are numbered as the function's file is.


#: How a call is prepared depends on the code around the function, which a notebook compiles apart from it.
_INCIDENTAL = {"PUSH_NULL", "PRECALL", "EXTENDED_ARG", "NOP", "RESUME", "COPY_FREE_VARS"}


def _fingerprint(code: CodeType) -> list[Any]:
    """Equal for two compilations of one text."""
    parts: list[Any] = [code.co_varnames]
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            parts.append(_fingerprint(step.argval))
        elif step.opname not in _INCIDENTAL:
            jumps = step.opcode in dis.hasjrel or step.opcode in dis.hasjabs
            parts.append((step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), "" if jumps else repr(step.argval)))
    return parts


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def _first_line(node: Definition) -> int:
    return min([node.lineno] + [each.lineno for each in getattr(node, "decorator_list", [])])


def _definitions(tree: ast.AST) -> list[Definition]:
    return [node for node in ast.walk(tree) if isinstance(node, Definition)]


@functools.lru_cache(maxsize=32)
def _compile(source: str | ast.AST) -> tuple[ast.AST, CodeType] | None:
    remembered = len(hooks.compiled)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree: Any = ast.parse(source) if isinstance(source, str) else source
            mode = {ast.Expression: "eval", ast.Interactive: "single"}.get(type(tree), "exec")
            return tree, compile(tree, "<kernelsmith>", mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, TypeError):
        return None
    finally:
        del hooks.compiled[remembered:]


def _find_in(source: str | ast.AST, code: CodeType) -> Definition | None:
    """The definition in `source` that compiles to `code`."""
    compiled = _compile(source)
    if compiled is None:
        return None
    tree, module = compiled
    place = (code.co_name, code.co_firstlineno)
    nodes = [node for node in _definitions(tree) if (getattr(node, "name", "<lambda>"), _first_line(node)) == place]
    # pytest rewrites the asserts of a test module's functions, and the file still says what they mean.
    if any(name.startswith("@py") for each in nested_code(code) for name in each.co_varnames + each.co_names):
        return nodes[0] if nodes else None
    twins = [each for each in nested_code(module) if (each.co_name, each.co_firstlineno) == place]
    if not any(_fingerprint(twin) == _fingerprint(code) for twin in twins):
        return None
    if len(nodes) == 1:
        return nodes[0]
    # Several lambdas start on that line, so each is compiled alone, inside a function that has the closure's names.
    for node in nodes:
        alone = _compile(f"lambda {', '.join(code.co_freevars)}: ({ast.unparse(node)})")
        if alone and _fingerprint(list(nested_code(alone[1]))[2]) == _fingerprint(code):
            return node
    return None


def find_text(function: FunctionType) -> FunctionText:
    code = function.__code__
    candidates: list[str | ast.AST] = ["".join(linecache.getlines(code.co_filename, function.__globals__))]
    for name, source in reversed(hooks.compiled):
        # A tree is compiled before it has its file's name, as far as the audit hook can tell.
        if name == code.co_filename or isinstance(source, ast.AST):
            candidates.append(decode_source(source) if isinstance(source, bytes) else source)
    for source in candidates:
        if isinstance(source, str) and code.co_name.strip("<>") not in source:
            continue
        node = _find_in(source, code)
        if node is not None and isinstance(source, str):
            return FunctionText(node, source.split("\n"), in_place=True)
        if node is not None:
            text = ast.unparse(node)
            return FunctionText(_definitions(ast.parse(text))[0], text.split("\n"), in_place=False)
    raise Untranslatable(f"the source of '{code.co_name}' cannot be found, or {code.co_filename} has changed since")
