"""Print CPython's trees for its own standard library, in the notation of dump.cpp.

Usage: cpython_dump.py STRIDE [FOLDER]

Every STRIDE-th file gives a record: a line "SOURCE_BYTES DUMP_BYTES PATH", the source as UTF-8, then the dump.
"""

import ast
import re
import struct
import sys
import sysconfig
import tokenize
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

OPERATORS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "Mod": "%", "Pow": "**", "LShift": "<<",
    "RShift": ">>", "BitOr": "|", "BitXor": "^", "BitAnd": "&", "FloorDiv": "//", "Invert": "~", "Not": "not",
    "UAdd": "+", "USub": "-", "And": "and", "Or": "or", "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=",
    "Gt": ">", "GtE": ">=", "Is": "is", "IsNot": "is not", "In": "in", "NotIn": "not in",
}  # fmt: skip
COMPREHENSIONS = {"ListComp": "list", "SetComp": "set", "DictComp": "dict", "GeneratorExp": "generator"}
UNPRINTABLE = re.compile(rb"[^!-$&'*-~]")


def word(text: str | bytes) -> str:
    raw = text if isinstance(text, bytes) else text.encode("utf-8", "surrogatepass")
    return " " + UNPRINTABLE.sub(lambda match: b"%%%02X" % match[0][0], raw).decode() if raw else ""


def operator(node: ast.AST) -> str:
    return OPERATORS[type(node).__name__]


def bits(number: float) -> str:
    return f"{struct.unpack('Q', struct.pack('d', number))[0]:x}"


def start(node: Any) -> tuple[int, int]:
    return node.lineno, node.col_offset


def bare(kind: str, text: str = "", items: Sequence[str] = ()) -> str:
    return f"({kind}{word(text)}{''.join(' ' + item for item in items)})"


class Dumper:
    """With no `source`, places are left out."""

    def __init__(self, source: str | None) -> None:
        self.lines = None if source is None else source.encode().split(b"\n")
        self.placeless: Dumper = self if source is None else Dumper(None)

    def place(self, node: Any) -> str:
        if self.lines is None:
            return ""
        first = len(self.lines[node.lineno - 1][: node.col_offset].decode()) + 1
        last = len(self.lines[node.end_lineno - 1][: node.end_col_offset].decode()) + 1
        return f"@{node.lineno}:{first}-{node.end_lineno}:{last}"

    def node(self, origin: Any, kind: str, words: Sequence[str | bytes] = (), items: Sequence[Any] = ()) -> str:
        return f"({kind}{self.place(origin)}{''.join(map(word, words))}{''.join(' ' + self.expr(i) for i in items)})"

    def constant(self, node: ast.Constant) -> str:
        value = node.value
        if isinstance(value, bool) or value is None or value is Ellipsis:
            return self.node(node, str(value))
        if isinstance(value, int):
            return self.node(node, "Integer", [str(value)])
        if isinstance(value, float):
            return self.node(node, "Float", [bits(value)])
        if isinstance(value, complex):
            return self.node(node, "Imaginary", [bits(value.imag)])
        assert isinstance(value, str | bytes)
        return self.node(node, "String" if isinstance(value, str) else "Bytes", [value])

    def parameters(self, args: ast.arguments) -> list[str]:
        plain = args.posonlyargs + args.args
        defaults = [None] * (len(plain) - len(args.defaults)) + list(args.defaults)
        rows: list[tuple[str, ast.arg | None, ast.expr | None]] = [
            *(("", arg, default) for arg, default in zip(plain, defaults, strict=True)),
            ("*", args.vararg, None),
            *(("", arg, default) for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)),
            ("**", args.kwarg, None),
        ]
        return [self.node(a, "Parameter", [stars + a.arg], [default, a.annotation]) for stars, a, default in rows if a]

    def comprehension(self, node: Any) -> str:
        dump = self.placeless.expr
        is_dict = isinstance(node, ast.DictComp)
        element = bare("Tuple", "", [dump(node.key), dump(node.value)]) if is_dict else dump(node.elt)
        clauses = [bare("Tuple", "", [dump(part) for part in (c.target, c.iter, *c.ifs)]) for c in node.generators]
        return self.node(node, "Comprehension", [COMPREHENSIONS[type(node).__name__]], [element, *clauses])

    def expr(self, node: Any) -> str:
        """Takes a node, None for an absent one, or text that is already dumped."""
        match node:
            case None:
                return "_"
            case str():
                return node
            case ast.Name():
                return self.node(node, "Name", [node.id])
            case ast.Constant():
                return self.constant(node)
            case ast.Attribute():
                return self.node(node, "Attribute", [node.attr], [node.value])
            case ast.Call():
                return self.node(node, "Call", [], [node.func, *sorted([*node.args, *node.keywords], key=start)])
            case ast.keyword():
                return self.node(node, "Keyword", [node.arg or ""], [node.value])
            case ast.JoinedStr():
                parts = [part.value if isinstance(part, ast.FormattedValue) else part for part in node.values]
                return self.node(node, "FString", [], [self.placeless.expr(part) for part in parts])
            case ast.Tuple() | ast.List() | ast.Set():
                return self.node(node, type(node).__name__, [], node.elts)
            case ast.Dict():
                return self.node(
                    node, "Dict", [], [x for pair in zip(node.keys, node.values, strict=True) for x in pair]
                )
            case ast.UnaryOp():
                return self.node(node, "Unary", [operator(node.op)], [node.operand])
            case ast.BinOp():
                return self.node(node, "Binary", [operator(node.op)], [node.left, node.right])
            case ast.BoolOp():
                return self.node(node, "BoolOp", [operator(node.op)], node.values)
            case ast.Compare():
                return self.node(node, "Compare", [operator(op) for op in node.ops], [node.left, *node.comparators])
            case ast.IfExp():
                return self.node(node, "Conditional", [], [node.test, node.body, node.orelse])
            case ast.Starred() | ast.Await() | ast.Yield():
                return self.node(node, type(node).__name__, [], [node.value])
            case ast.YieldFrom():
                return self.node(node, "Yield", ["from"], [node.value])
            case ast.Subscript():
                return self.node(node, "Subscript", [], [node.value, node.slice])
            case ast.Slice():
                return self.node(node, "Slice", [], [node.lower, node.upper, node.step])
            case ast.Lambda():
                return self.node(node, "Lambda", [], [*self.parameters(node.args), node.body])
            case ast.NamedExpr():
                return self.node(node, "Walrus", [], [node.target, node.value])
        return self.comprehension(node)

    def header(self, node: Any) -> tuple[str, list[str], list[Any]]:
        """A statement's kind, words and expressions."""
        kind = type(node).__name__.removeprefix("Async")
        match node:
            case ast.Expr():
                return "Expression", [], [node.value]
            case ast.Assign():
                return kind, [], [*node.targets, node.value]
            case ast.AugAssign():
                return "AugmentedAssign", [operator(node.op)], [node.target, node.value]
            case ast.AnnAssign():
                return "AnnotatedAssign", [], [node.target, node.annotation, node.value]
            case ast.Global() | ast.Nonlocal():
                return kind, node.names, []
            case ast.Import() | ast.ImportFrom():
                module = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
                return kind, [module, *(n.name + (f"={n.asname}" if n.asname else "") for n in node.names)], []
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return "Function", [node.name], [*self.parameters(node.args), node.returns]
            case ast.ClassDef():
                return "Class", [node.name], sorted([*node.bases, *node.keywords], key=start)
            case ast.With() | ast.AsyncWith():
                return kind, [], [x for item in node.items for x in (item.context_expr, item.optional_vars)]
            case ast.Delete():
                return kind, [], node.targets
        if kind == "TypeAlias":
            return kind, [node.name.id], [node.value]
        fields = ("subject", "target", "iter", "test", "msg", "value", "exc", "cause")
        return kind.removesuffix("Star"), [], [getattr(node, field) for field in fields if field in node._fields]

    def clause(self, text: str, exprs: Sequence[Any], body: Sequence[ast.stmt], depth: int) -> Iterator[str]:
        yield f"{' ' * depth}Clause {text}{''.join(' ' + self.placeless.expr(expr) for expr in exprs)}\n"
        yield from self.block(body, depth + 1)

    def block(self, body: Sequence[Any], depth: int = 0) -> Iterator[str]:
        for node in body:
            kind, words, exprs = self.header(node)
            words = ["async", *words] if type(node).__name__.startswith("Async") else words
            parts = ["@" + self.expr(d) for d in getattr(node, "decorator_list", [])] + [self.expr(e) for e in exprs]
            yield f"{' ' * depth}{kind}{self.place(node)}{''.join(map(word, words))}{''.join(' ' + p for p in parts)}\n"
            yield from self.block(getattr(node, "body", []), depth + 1)
            for case in getattr(node, "cases", []):
                yield from self.clause("case", ["_", case.guard], case.body, depth + 1)
            if kind == "Try":
                yield " " * depth + "else\n"
                for handler in node.handlers:
                    name = handler.name and bare("Name", handler.name)
                    yield from self.clause("except", [handler.type, name], handler.body, depth + 1)
                for text, statements in (("else", node.orelse), ("finally", node.finalbody)):
                    yield from self.clause(text, [], statements, depth + 1) if statements else ()
            elif getattr(node, "orelse", None):
                yield " " * depth + "else\n"
                yield from self.block(node.orelse, depth + 1)


def comparable(source: str) -> bool:
    """Kernelsmith keeps named escapes as written, and names in their first spelling rather than their normal form."""
    if "\\N{" in source:
        return False
    names = re.findall(r"\w+", source) if not source.isascii() else []
    return all(unicodedata.is_normalized("NFKC", name) for name in names)


def main() -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(10000)
    root = Path(sys.argv[2] if len(sys.argv) > 2 else sysconfig.get_path("stdlib"))
    paths = [path for path in sorted(root.rglob("*.py")) if "site-packages" not in path.relative_to(root).parts]
    for path in paths[:: int(sys.argv[1])]:
        try:
            with tokenize.open(path) as file:
                source = file.read()
            tree = ast.parse(source)
            compile(tree, path, "exec", dont_inherit=True)
        except (SyntaxError, ValueError):
            continue
        if comparable(source):
            text, dump = source.encode(), "".join(Dumper(source).block(tree.body)).encode()
            sys.stdout.buffer.write(b"%d %d %s\n" % (len(text), len(dump), bytes(path)) + text + dump)


if __name__ == "__main__":
    main()
