#include "core/ir/analysis/array_usage.h"

namespace ks::ir {
namespace {
/// One bit for each array in a value, in the order of its tuple's leaves. Leaves past the last bit share it.
struct LeafUses {
    std::uint64_t read = 0;
    std::uint64_t written = 0;
    bool inTuple = false;
    bool operator==(const LeafUses&) const = default;

    [[nodiscard]] LeafUses with(const LeafUses& other) const
    {
        return {read | other.read, written | other.written, inTuple || other.inTuple};
    }
    [[nodiscard]] ArrayUse summary() const { return {read != 0, written != 0, inTuple}; }
};

constexpr int kLeafBits = 64;

int countLeaves(const Type& type)
{
    int count = type.isArray() ? 1 : 0;
    for (const Type& item : type.items)
        count += countLeaves(item);
    return count;
}

/// `tuple`'s leaves from `first` on, `count` of them, renumbered from 0.
LeafUses extractLeaves(const LeafUses& tuple, int first, int count)
{
    const auto take = [=](std::uint64_t bits) -> std::uint64_t {
        if (first + count >= kLeafBits)
            return bits != 0 ? ~std::uint64_t{0} : 0;
        return (bits >> first) & ((std::uint64_t{1} << count) - 1);
    };
    return {take(tuple.read), take(tuple.written), true};
}

LeafUses insertLeaves(const LeafUses& item, int first, int count)
{
    const auto put = [=](std::uint64_t bits) -> std::uint64_t {
        if (first + count >= kLeafBits)
            return bits != 0 ? ~std::uint64_t{0} : 0;
        return (bits & ((std::uint64_t{1} << count) - 1)) << first;
    };
    return {put(item.read), put(item.written), true};
}

/// Pushes uses backwards, from each access to whatever the accessed view may have come from, until nothing changes.
class UsageFinder {
public:
    explicit UsageFinder(const Module& module)
        : m_module(module), m_results(module.functions.size()), m_statics(module.arrays.size())
    {
        for (const Function& function : module.functions)
            m_variables.emplace_back(function.variables.size());
    }

    ArrayUsage run()
    {
        do {
            m_changed = false;
            for (m_function = 0; m_function < m_module.functions.size(); ++m_function)
                forEachStmt(m_module.functions[m_function].body, [this](const Stmt& stmt) { visit(stmt); });
        } while (m_changed);

        ArrayUsage usage{.results = summarise(m_results), .staticArrays = summarise(m_statics)};
        for (const std::vector<LeafUses>& variables : m_variables)
            usage.variables.push_back(summarise(variables));
        return usage;
    }

private:
    static std::vector<ArrayUse> summarise(const std::vector<LeafUses>& uses)
    {
        std::vector<ArrayUse> result;
        result.reserve(uses.size());
        for (const LeafUses& use : uses)
            result.push_back(use.summary());
        return result;
    }

    void record(LeafUses& known, const LeafUses& use)
    {
        const LeafUses merged = known.with(use);
        m_changed = m_changed || merged != known;
        known = merged;
    }

    void visit(const Stmt& stmt)
    {
        LeafUses first;
        if (stmt.kind == Stmt::Kind::Assign)
            first = m_variables[m_function][stmt.target];
        else if (stmt.kind == Stmt::Kind::Return)
            first = m_results[m_function];
        else if (stmt.kind == Stmt::Kind::Store)
            first.written = 1;
        visitOperands(stmt.args, first);
    }

    void visitOperands(const std::vector<Expr>& operands, const LeafUses& first)
    {
        for (std::size_t i = 0; i < operands.size(); ++i)
            visit(operands[i], i == 0 ? first : LeafUses{});
    }

    void visitTuple(const Expr& expr, const LeafUses& use)
    {
        const Type& tuple = expr.op == Op::MakeTuple ? expr.type : expr.args[0].type;
        LeafUses whole;
        int first = 0;
        for (int item = 0; item < static_cast<int>(tuple.items.size()); ++item) {
            const int count = countLeaves(tuple.items[item]);
            if (expr.op == Op::MakeTuple)
                visit(expr.args[item], extractLeaves(use, first, count));
            else if (expr.op == Op::TupleAt || item == expr.index)
                whole = whole.with(insertLeaves(use, first, count));
            first += count;
        }
        if (expr.op != Op::MakeTuple)
            visitOperands(expr.args, whole);
    }

    void visit(const Expr& expr, LeafUses use)
    {
        if (expr.type.isScalar())
            use = {};
        switch (expr.op) {
        case Op::Variable: return record(m_variables[m_function][expr.index], use);
        case Op::StaticArray: return record(m_statics[expr.index], use);
        case Op::Load:
        case Op::LoadVector: return visitOperands(expr.args, {.read = 1});
        case Op::Atomic: return visitOperands(expr.args, {.read = 1, .written = 1});
        case Op::MakeTuple:
        case Op::TupleItem:
        case Op::TupleAt: return visitTuple(expr, use);
        case Op::Select:
            for (const Expr& operand : expr.args)
                visit(operand, use);
            return;
        case Op::Call:
            record(m_results[expr.index], use);
            for (std::size_t i = 0; i < expr.args.size(); ++i)
                visit(expr.args[i], m_variables[expr.index][i]);
            return;
        default: return visitOperands(expr.args, use);
        }
    }

    const Module& m_module;
    std::vector<std::vector<LeafUses>> m_variables;
    std::vector<LeafUses> m_results;
    std::vector<LeafUses> m_statics;
    std::size_t m_function = 0;
    bool m_changed = false;
};
} // namespace

ArrayUsage findArrayUsage(const Module& module)
{
    return UsageFinder(module).run();
}
} // namespace ks::ir
