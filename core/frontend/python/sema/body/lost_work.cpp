#include "core/frontend/python/sema/body/lost_work.h"

#include "core/base/codes.h"
#include "core/frontend/python/sema/name_use.h"
#include "core/ir/analysis/expressions.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::sema {
namespace {
using syntax::Expr;
using syntax::Stmt;

/// Where a name is read, other than to work out its own next value.
struct Reads {
    std::string_view name;
    bool countsShape = false;
    std::vector<SourceSpan> places;

    void visit(const Expr& expr)
    {
        const bool measures = (expr.kind == Expr::Kind::Attribute && (expr.text == "size" || expr.text == "shape")) ||
                              (expr.kind == Expr::Kind::Call && expr.items[0].text == "len");
        if (expr.kind == Expr::Kind::Name && expr.text == name)
            places.push_back(expr.span);
        for (const Expr& item : measures && !countsShape ? std::span<const Expr>() : expr.items)
            visit(item);
    }

    void visit(std::span<const Stmt> block)
    {
        for (const Stmt& stmt : block) {
            const bool assigns = stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::AugmentedAssign;
            const bool own = assigns && stmt.exprs[0].kind == Expr::Kind::Name && stmt.exprs[0].text == name;
            const std::size_t known = places.size();
            // `view += 1` writes to the elements, and a call in `n = f(n)` may do anything.
            const auto calls = [](const Expr& expr) { return expr.kind == Expr::Kind::Call; };
            if (!own || (countsShape && (stmt.kind != Stmt::Kind::Assign || calls(stmt.exprs.back())))) {
                for (const Expr& expr : stmt.exprs)
                    visit(expr);
            }
            visit(stmt.body);
            visit(stmt.orElse);
            if (stmt.kind == Stmt::Kind::Function && places.size() > known)
                places.push_back({.line = INT32_MAX}); // It may be called at any time.
        }
    }
};

/// The accesses of one function to dynamic shared memory.
class SharedAccesses {
public:
    explicit SharedAccesses(const Emitter& out) : m_module(out.builder.module()), m_function(out.function)
    {
        ir::forEachStmt(m_function.body, [this](const ir::Stmt& stmt) {
            if (stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::For)
                m_values[stmt.target].push_back(stmt.kind == ir::Stmt::Kind::For ? nullptr : stmt.args.data());
        });
        ir::forEachStmt(m_function.body, [this](const ir::Stmt& stmt) {
            if (stmt.kind == ir::Stmt::Kind::Store)
                note(stmt.args[0], &stmt.args[1], true);
        });
        ir::forEachExpr(m_function.body, [this](const ir::Expr& expr) {
            if ((expr.op == ir::Op::Load || expr.op == ir::Op::Atomic) && expr.args.size() > 1)
                note(expr.args[0], &expr.args[1], expr.op == ir::Op::Atomic);
            for (const ir::Expr& argument : expr.op == ir::Op::Call ? expr.args : std::span<const ir::Expr>())
                note(argument, nullptr, true);
        });
    }

    struct Use {
        bool fromStart = false;
        bool written = false;
        std::vector<const ir::Expr*> offsetIndices;
    };
    std::map<int, Use> arrays;

private:
    /// The one expression that a variable is set to, or the expression itself.
    [[nodiscard]] const ir::Expr& resolved(const ir::Expr& expr) const
    {
        const ir::Expr* at = &expr;
        for (int steps = 0; steps < 16; ++steps) {
            const auto found = at->op == ir::Op::Variable ? m_values.find(at->index) : m_values.end();
            if (found != m_values.end() && found->second.size() == 1 && found->second[0] != nullptr)
                at = found->second[0];
            else if (at->op == ir::Op::Cast || at->op == ir::Op::Wrap)
                at = at->args.data();
        }
        return *at;
    }

    /// Whether it is the same in every thread and every round.
    [[nodiscard]] bool isFixed(const ir::Expr& expr, int depth) const
    {
        const ir::Expr& value = resolved(expr);
        if (value.op == ir::Op::Variable)
            return value.type.isArray() || !m_values.contains(value.index);
        const auto isSize = [&value](ir::Special which) { return value.index == static_cast<int>(which); };
        if (value.op == ir::Op::Special)
            return isSize(ir::Special::BlockDimX) || isSize(ir::Special::BlockDimY) || isSize(ir::Special::BlockDimZ);
        return depth < 8 &&
               std::ranges::all_of(value.args, [&](const ir::Expr& arg) { return isFixed(arg, depth + 1); });
    }

    /// Whether it has a fixed term, which may put it past another array. A small one is only a halo.
    [[nodiscard]] bool hasOffset(const ir::Expr& index, int depth = 0) const
    {
        const ir::Expr& value = resolved(index);
        if (const auto constant = ir::constantInteger(value))
            return *constant >= 4 || (*constant < 0 && *constant != INT64_MIN && depth == 0);
        if (value.op == ir::Op::Subtract && depth < 8)
            return hasOffset(value.args[0], depth + 1);
        return isFixed(value, 0) || (value.op == ir::Op::Add && depth < 8 &&
                                     (hasOffset(value.args[0], depth + 1) || hasOffset(value.args[1], depth + 1)));
    }

    void note(const ir::Expr& view, const ir::Expr* index, bool writes)
    {
        const ir::Expr* root = &resolved(view);
        for (int steps = 0; steps < 16 && root->type.isArray() && !root->args.empty(); ++steps) {
            const auto start = root->args.size() > 1 ? ir::constantInteger(root->args[1]) : 0;
            if (!start || (*start != 0 && *start != INT64_MIN))
                return; // The view starts further on.
            root = &resolved(root->args[0]);
        }
        if (root->op != ir::Op::StaticArray || m_module.arrays[root->index].space != ir::Space::DynamicShared)
            return;
        Use& use = arrays[root->index];
        use.written = use.written || writes;
        if (index != nullptr && hasOffset(*index))
            use.offsetIndices.push_back(&resolved(*index));
        else
            use.fromStart = true;
    }

    const ir::Module& m_module;
    const ir::Function& m_function;
    std::map<int, std::vector<const ir::Expr*>> m_values; ///< Null for the rounds of a loop.
};
} // namespace

void adviseOnRebinding(Emitter& out, const Expr& target, const Value& value, const Stmt* loop)
{
    const auto& parameters = out.instance.parameters;
    const auto parameter = std::ranges::find(parameters, target.text, &Parameter::name);
    if (parameter == parameters.end() || parameter->fixed || !(parameter->type.isArray() || out.instance.isKernel))
        return;
    Reads reads{target.text, value.isRuntimeArray()};
    reads.visit(out.instance.definition->body);
    const auto comesAfter = [&](const SourceSpan& read) {
        return std::pair(read.line, read.column) > std::pair(target.span.line, target.span.column) ||
               (loop != nullptr && read.line >= loop->span.line);
    };
    const bool isRead = std::ranges::any_of(reads.places, comesAfter);
    // An array that is replaced by a number or a new array before anything touches it was meant to be filled.
    std::set<std::string> mentioned;
    (void)anyExpression(out.instance.definition->body, true, [&](const Expr& expr) {
        if (expr.span == value.span)
            collectNames(expr, mentioned);
        return false;
    });
    const bool isNew = !value.isRuntimeArray() || value.expr->op == ir::Op::StaticArray || value.expr->type.counted;
    const bool untouched =
        parameter->type.isArray() && isNew && !mentioned.contains(target.text) &&
        std::ranges::none_of(reads.places, [&](const SourceSpan& read) { return read.line < target.span.line; });
    if (isRead && !untouched)
        return;
    out.report(out.diagnostic(
        Severity::Warning, target.span, codes::kReboundParameter,
        fmt::format("this rebinds the name '{0}', and writes nothing to the {1} that was passed as '{0}'", target.text,
                    parameter->type.isArray() ? "array" : "value"),
        fmt::format("{}store to an element, as in {}[i] = ...", parameter->type.isArray() ? "" : "pass an array and ",
                    target.text)));
}

void adviseOnSharedOverlap(Emitter& out)
{
    const std::vector<ir::StaticArray>& declared = out.builder.module().arrays;
    if (std::ranges::count(declared, ir::Space::DynamicShared, &ir::StaticArray::space) < 2)
        return;
    const SharedAccesses accesses(out);
    for (const auto& [second, later] : accesses.arrays) {
        for (const auto& [first, earlier] : accesses.arrays) {
            const bool sameIndex =
                std::ranges::any_of(earlier.offsetIndices, [&others = later.offsetIndices](const ir::Expr* a) {
                    return std::ranges::any_of(others, [a](const ir::Expr* b) { return ir::sameExpr(*a, *b); });
                });
            if (first >= second || declared[first].span == declared[second].span || !earlier.written ||
                !later.written || !((earlier.fromStart && later.fromStart) || sameIndex))
                continue;
            const auto nameOf = [&declared](int array) {
                const ir::StaticArray& each = declared[array];
                return each.name.empty() ? fmt::format("that of line {}", each.span.line) : "'" + each.name + "'";
            };
            out.report(out.diagnostic(
                Severity::Warning, declared[second].span, codes::kSharedOverlap,
                fmt::format("both dynamic shared arrays start at the same address, so {} and {} overwrite each other",
                            nameOf(first), nameOf(second)),
                "declare one array and give each use its own part, as in a = both[:n] and b = both[n:]"));
            break;
        }
    }
}
} // namespace ks::sema
