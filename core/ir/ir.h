// The typed IR: structured statements over expression trees, with every conversion and index wrap explicit.
#pragma once
#include "core/base/source.h"
#include "core/ir/op_traits.h"
#include "core/ir/type.h"

namespace ks::ir {
/// A scalar's value: bools and integers in `integer` (uint64 by its bits), the rest in `real` and `imag`,
/// already rounded to the type.
struct Constant {
    std::int64_t integer = 0;
    double real = 0;
    double imag = 0;
    KS_FIELDS(integer, real, imag)
    bool operator==(const Constant&) const = default;
};

struct Expr {
    Op op = Op::Constant;
    /// Proved: integer arithmetic does not overflow, or a shift's count is within the width.
    bool exact = false;
    int index = 0;
    Type type;
    std::vector<Expr> args;
    Constant value;
    std::string text;
    SourceSpan span;
    KS_FIELDS(op, exact, index, type, args, value, text, span)
};

struct Stmt {
    enum class Kind : std::uint8_t {
        Assign, ///< variables[target] = args[0].
        Store, ///< args[0][indices...] = args.back(). A tuple is stored as Op::LoadVector loads it. `text`: cache hint.
        Evaluate, ///< args[0], for its effect.
        If,       ///< if (args[0]) body else orElse.
        While,    ///< while (args[0]) body.
        /// for (target = args[0]; target < args[1]; target += args[2]) body, with > if the step is negative.
        /// All four have one integer type. The body assigns neither the target nor anything that args[1] and args[2]
        /// use, and those two read no memory. The target is not read after the loop. A step of 0 runs no rounds.
        /// `text` is empty, "unroll" or "unroll N".
        For,
        Break,
        Continue,
        Return, ///< With args[0] unless the function's result is Void.
        /// A failed assert or a raise, described by `text`: the thread ends here. It is reported in debug builds and
        /// checked runs, and silent otherwise.
        Fail,
        Comment, ///< `text`, one line. `target` is 1 if it ended the line of the next statement rather than stood
                 ///< alone.
    };

    Kind kind = Kind::Evaluate;
    bool ascending = false; ///< Proved: the step of a For is positive.
    int target = -1;
    std::vector<Expr> args;
    std::vector<Stmt> body;
    std::vector<Stmt> orElse;
    std::string text;
    SourceSpan span;
    KS_FIELDS(kind, ascending, target, args, body, orElse, text, span)
};
using Block = std::vector<Stmt>;

/// Visible throughout its function, and zero until assigned.
struct Variable {
    std::string name; ///< Not unique: a Python name has one variable for each type that it takes.
    Type type;
    bool temporary = false; ///< Made by the compiler; the user never named it.
    KS_FIELDS(name, type, temporary)
};

struct Function {
    std::string name; ///< Not unique: there is one function for each specialisation.
    std::string comment;
    bool isKernel = false; ///< A kernel's parameters are scalars and arrays, and its result is Void.
    bool forceInline = false;
    int parameterCount = 0; ///< The first variables are the parameters; they may be assigned.
    std::vector<Variable> variables;
    Type result;
    Block body;
    int maxThreads = 0; ///< __launch_bounds__; 0 for none.
    int minBlocks = 0;
    bool distinctArrays = false; ///< No two array parameters overlap.
    bool narrowGrid = false;     ///< Blocks times threads along each axis stay within kNarrowLimit.
    /// Module::externalCode defines it under `name`, so only a GPU can run it. `body` just stands for its effects.
    bool external = false;
    SourceSpan span;
    KS_FIELDS(name, comment, isKernel, forceInline, parameterCount, variables, result, body, maxThreads, minBlocks,
              distinctArrays, narrowGrid, external, span)
};

enum class Space : std::uint8_t {
    Shared,
    DynamicShared, ///< Rank 1. All start at one address; the extent is the launch's bytes over the element's size.
    Local,         ///< One for each thread.
    Constant,      ///< Read-only, filled from `data`.
};

/// A dense row-major array that exists for the whole launch.
struct StaticArray {
    std::string name;
    Space space = Space::Shared;
    ElementType element;
    Shape shape;
    int alignment = 0; ///< 0: the element's own.
    Bytes data;
    SourceSpan span;
    std::vector<std::string> extentNames; ///< The user's constants ("TILE") for as many extents as are listed, or "".
    KS_FIELDS(name, space, element, shape, alignment, data, span, extentNames)
};

struct Module {
    std::vector<std::string> files; ///< By SourceSpan::file.
    std::vector<ElementType> records;
    std::vector<StaticArray> arrays;
    std::vector<Function> functions; ///< In no particular order.
    std::string externalCode;        ///< Whole lines of CUDA C++ that stand before the functions.
    std::vector<int> externalLines;  ///< For each of them, the line of the user's file that it came from, or 0.
    KS_FIELDS(files, records, arrays, functions, externalCode, externalLines)
};

/// For Program::ir.
[[nodiscard]] std::string encode(const Module& module);
[[nodiscard]] Module decode(std::string_view bytes);

/// Calls `visit` on the expression and then on everything below it.
template <class E, class F>
void forEachNode(E& expr, F&& visit)
{
    visit(expr);
    for (auto& arg : expr.args)
        forEachNode(arg, visit);
}

/// Calls `visit` on each statement and then on those nested in it.
template <class B, class F>
void forEachStmt(B& block, F&& visit)
{
    for (auto& stmt : block) {
        visit(stmt);
        forEachStmt(stmt.body, visit);
        forEachStmt(stmt.orElse, visit);
    }
}

template <class B, class F>
void forEachExpr(B& block, F&& visit)
{
    forEachStmt(block, [&visit](auto& stmt) {
        for (auto& arg : stmt.args)
            forEachNode(arg, visit);
    });
}
} // namespace ks::ir
