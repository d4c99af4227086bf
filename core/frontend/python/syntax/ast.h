// Python's syntax tree, node for node as CPython's `ast` module has it, but with one struct for each family.
#pragma once
#include "core/base/diagnostic.h"

namespace ks::syntax {
/// `text` and `items` are described beside each kind. An optional part that is left out is an Absent item.
struct Expr {
    enum class Kind : std::uint8_t {
        Absent,
        Name,      ///< text.
        Integer,   ///< text: the value in decimal, of any size.
        Float,     ///< number.
        Imaginary, ///< number.
        String,    ///< text: the value, with escapes applied and neighbours joined.
        Bytes,     ///< text, likewise.
        /// items: its String parts and the expressions in braces, in order. `operators` has, for each item, its
        /// conversion and format as written ("!r:.3f"), or nothing.
        FString,
        True,
        False,
        None,
        Ellipsis,
        Tuple, ///< items.
        List,
        Set,
        Dict,        ///< items: key, value, key, value...; the key of **mapping is Absent.
        Unary,       ///< text: "-", "+", "~" or "not"; items[0].
        Binary,      ///< text: the operator; items[0], items[1].
        BoolOp,      ///< text: "and" or "or"; two or more items.
        Compare,     ///< items: the operands; `operators` between them ("<", "not in", "is not").
        Conditional, ///< items: condition, value if true, value if false.
        Call,        ///< items: the callee, then the arguments in source order.
        Keyword,     ///< An argument text=items[0]; text is empty for **items[0].
        Starred,     ///< *items[0].
        Attribute,   ///< items[0].text.
        Subscript,   ///< items[0][items[1]].
        Slice,       ///< items: start, stop, step.
        Lambda,      ///< items: the Parameters, then the body.
        /// text: the name, with "*" or "**" before it; items: default, annotation. A bare "*" or "/" is left out.
        Parameter,
        Walrus, ///< items[0] := items[1].
        /// text: "list", "set", "dict" or "generator". items: the element (a Tuple of key and value for a dict), then
        /// for each `for` clause a Tuple of target, iterable and conditions.
        Comprehension,
        Await, ///< items[0].
        Yield, ///< text: "" or "from"; items[0].
    };

    Kind kind = Kind::Absent;
    std::string text;
    double number = 0;
    std::vector<Expr> items;
    std::vector<std::string> operators;
    SourceSpan span;
};

struct ImportedName {
    std::string name; ///< Dotted, or "*".
    std::string alias;
};

struct Stmt {
    enum class Kind : std::uint8_t {
        Invalid,         ///< It did not parse; `body` holds its indented block, if any. text: a def's name, if known.
        Expression,      ///< exprs[0].
        Assign,          ///< exprs: the targets, then the value.
        AugmentedAssign, ///< exprs[0] text= exprs[1], with text such as "+".
        AnnotatedAssign, ///< exprs: target, annotation, value.
        If,              ///< exprs[0], body, orElse. An elif is an If alone in orElse.
        While,           ///< exprs[0], body, orElse.
        For,             ///< exprs: target, iterable; body, orElse.
        Break,
        Continue,
        Pass,
        Return,     ///< exprs[0].
        Raise,      ///< exprs: exception, cause.
        Assert,     ///< exprs: condition, message.
        Delete,     ///< exprs.
        Global,     ///< names.
        Nonlocal,   ///< names.
        Import,     ///< names.
        ImportFrom, ///< text: the module with its leading dots; names.
        Function,   ///< text: the name; exprs: the Parameters, then the result's annotation; decorators, body.
        Class,      ///< text: the name; exprs: bases and Keywords; decorators, body.
        With,       ///< exprs: manager, target, manager, target...; body.
        Try,        ///< body; orElse: the Clauses "except" (exprs: type, name), "else" and "finally".
        Match,      ///< exprs[0]; body: the Clauses "case" (exprs: pattern, guard; "p as n" is a Walrus).
        Clause,     ///< text, exprs, body.
        TypeAlias,  ///< text; exprs[0].
    };

    Kind kind = Kind::Pass;
    bool isAsync = false;
    std::string text;
    std::vector<Expr> exprs;
    std::vector<Expr> decorators;
    std::vector<ImportedName> names;
    std::vector<Stmt> body;
    std::vector<Stmt> orElse;
    SourceSpan span; ///< From its keyword (not its decorators) to the end of its last block.
};

struct Comment {
    std::string text; ///< What follows the "#".
    SourceSpan span;
    bool ownLine = false;
};

struct Module {
    std::vector<Stmt> body;
    std::vector<Comment> comments; ///< In source order.
    Diagnostics diagnostics;
};
} // namespace ks::syntax
