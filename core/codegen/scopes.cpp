#include "core/codegen/scopes.h"

#include "core/ir/build.h"

#include <algorithm>
#include <bit>

namespace ks::codegen {
namespace {
using ir::Stmt;

bool breaksOut(const ir::Block& block)
{
    const std::span<const Stmt> reachable = reachablePart(block);
    return std::any_of(reachable.begin(), reachable.end(), [](const Stmt& stmt) {
        return stmt.kind == Stmt::Kind::Break ||
               (stmt.kind == Stmt::Kind::If && (breaksOut(stmt.body) || breaksOut(stmt.orElse)));
    });
}

bool passesControlOn(const Stmt& stmt)
{
    switch (stmt.kind) {
    case Stmt::Kind::Break:
    case Stmt::Kind::Continue:
    case Stmt::Kind::Return:
    case Stmt::Kind::Fail: return false;
    case Stmt::Kind::If: return fallsThrough(stmt.orElse) || fallsThrough(stmt.body);
    case Stmt::Kind::While: return ir::constantInteger(stmt.args[0]).value_or(0) == 0 || breaksOut(stmt.body);
    default: return true;
    }
}

class VariableSet {
public:
    void add(int variable)
    {
        const auto word = static_cast<std::size_t>(variable / 64);
        m_words.resize(std::max(m_words.size(), word + 1));
        m_words[word] |= std::uint64_t{1} << (variable % 64);
    }
    [[nodiscard]] bool has(int variable) const { return (word(variable / 64) >> (variable % 64) & 1) != 0; }

    /// Adds those of `other` that are not in `except`.
    void add(const VariableSet& other, const VariableSet& except = {})
    {
        m_words.resize(std::max(m_words.size(), other.m_words.size()));
        for (std::size_t i = 0; i < other.m_words.size(); ++i)
            m_words[i] |= other.m_words[i] & ~except.word(i);
    }
    void keepOnly(const VariableSet& other)
    {
        for (std::size_t i = 0; i < m_words.size(); ++i)
            m_words[i] &= other.word(i);
    }

    [[nodiscard]] std::vector<int> members() const
    {
        std::vector<int> result;
        for (std::size_t i = 0; i < m_words.size(); ++i) {
            for (std::uint64_t rest = m_words[i]; rest != 0; rest &= rest - 1)
                result.push_back(static_cast<int>(i) * 64 + std::countr_zero(rest));
        }
        return result;
    }

private:
    [[nodiscard]] std::uint64_t word(std::size_t index) const { return index < m_words.size() ? m_words[index] : 0; }

    std::vector<std::uint64_t> m_words;
};

struct StmtFacts;
struct BlockFacts {
    VariableSet mentioned;
    VariableSet read;
    VariableSet usedDirectly; ///< By its own statements, not their nested blocks.
    VariableSet carriedIn;    ///< May be read before the block assigns them.
    VariableSet assigned;     ///< On every path that runs off the end.
    std::vector<StmtFacts> statements;
    int end = 0; ///< The number of the first statement after it.
};
struct StmtFacts {
    const Stmt* stmt = nullptr;
    int number = 0;
    VariableSet operands;
    BlockFacts body;
    BlockFacts orElse;

    [[nodiscard]] bool uses(int variable) const
    {
        return operands.has(variable) || (stmt->kind == Stmt::Kind::Assign && stmt->target == variable);
    }
    [[nodiscard]] bool countsWith(int variable) const
    {
        return stmt->kind == Stmt::Kind::For && stmt->target == variable;
    }
    [[nodiscard]] bool mentions(int variable) const
    {
        return uses(variable) || countsWith(variable) || body.mentioned.has(variable) || orElse.mentioned.has(variable);
    }
};

VariableSet assignedByBranches(const StmtFacts& branch)
{
    if (!fallsThrough(branch.stmt->body))
        return branch.orElse.assigned;
    VariableSet both = branch.body.assigned;
    if (fallsThrough(branch.stmt->orElse))
        both.keepOnly(branch.orElse.assigned);
    return both;
}

BlockFacts gatherFacts(const ir::Block& block, int& count)
{
    BlockFacts facts;
    facts.statements.reserve(block.size());
    for (const Stmt& stmt : reachablePart(block)) {
        StmtFacts own{.stmt = &stmt,
                      .number = count++,
                      .body = gatherFacts(stmt.body, count),
                      .orElse = gatherFacts(stmt.orElse, count)};
        for (const ir::Expr& arg : stmt.args) {
            ir::forEachNode(arg, [&own](const ir::Expr& expr) {
                if (expr.op == ir::Op::Variable)
                    own.operands.add(expr.index);
            });
        }
        facts.read.add(own.operands);
        facts.usedDirectly.add(own.operands);
        if (stmt.kind == Stmt::Kind::Assign)
            facts.usedDirectly.add(stmt.target);
        facts.carriedIn.add(own.operands, facts.assigned);
        if (stmt.kind == Stmt::Kind::Assign || stmt.kind == Stmt::Kind::For) {
            facts.mentioned.add(stmt.target);
            facts.assigned.add(stmt.target); // A loop's counter is not read after it.
        }
        for (const BlockFacts* inner : {&own.body, &own.orElse}) {
            facts.read.add(inner->read);
            facts.mentioned.add(inner->mentioned);
            facts.carriedIn.add(inner->carriedIn, facts.assigned);
        }
        if (stmt.kind == Stmt::Kind::If)
            facts.assigned.add(assignedByBranches(own));
        facts.statements.push_back(std::move(own));
    }
    facts.mentioned.add(facts.read);
    facts.end = count;
    return facts;
}

/// Whether each nested block that mentions the variable could have one of its own.
bool canSink(const BlockFacts& block, int variable)
{
    if (block.usedDirectly.has(variable))
        return false;
    const auto selfContained = [variable](const BlockFacts& inner) {
        return !inner.mentioned.has(variable) || (inner.read.has(variable) && !inner.carriedIn.has(variable));
    };
    return std::all_of(block.statements.begin(), block.statements.end(), [&](const StmtFacts& facts) {
        return facts.countsWith(variable) || (selfContained(facts.body) && selfContained(facts.orElse));
    });
}

void place(const BlockFacts& block, int variable, Declarations& declarations)
{
    if (!block.mentioned.has(variable))
        return;
    const bool sink = canSink(block, variable);
    for (const StmtFacts& facts : block.statements) {
        if (!facts.mentions(variable))
            continue;
        if (!sink) {
            declarations.scopes[variable].emplace_back(facts.number, block.end);
            if (facts.uses(variable) && !facts.operands.has(variable))
                declarations.within[facts.stmt] = variable;
            else
                declarations.before[facts.stmt].push_back(variable);
            return;
        }
        if (facts.countsWith(variable)) {
            declarations.scopes[variable].emplace_back(facts.number, facts.body.end);
            declarations.within[facts.stmt] = variable;
        } else {
            place(facts.body, variable, declarations);
            place(facts.orElse, variable, declarations);
        }
    }
}
} // namespace

std::span<const ir::Stmt> reachablePart(const ir::Block& block)
{
    const auto last = std::find_if_not(block.begin(), block.end(), passesControlOn);
    return {block.begin(), last == block.end() ? last : last + 1};
}

bool fallsThrough(const ir::Block& block)
{
    return std::all_of(block.begin(), block.end(), passesControlOn);
}

bool Declarations::meet(int first, int second) const
{
    return std::ranges::any_of(scopes[first], [&](const auto& a) {
        return std::ranges::any_of(scopes[second],
                                   [&a](const auto& b) { return a.first < b.second && b.first < a.second; });
    });
}

Declarations placeDeclarations(const ir::Function& function)
{
    int count = 0;
    const BlockFacts facts = gatherFacts(function.body, count);
    const std::vector<bool> none(function.variables.size());
    Declarations declarations{.mentioned = none, .read = none, .assigned = none};
    declarations.scopes.resize(none.size());
    for (const int variable : facts.mentioned.members()) {
        declarations.mentioned[variable] = true;
        declarations.read[variable] = facts.read.has(variable);
        if (variable >= function.parameterCount)
            place(facts, variable, declarations);
    }
    ir::forEachStmt(function.body, [&declarations](const Stmt& stmt) {
        if (stmt.kind == Stmt::Kind::Assign)
            declarations.assigned[stmt.target] = true;
    });
    return declarations;
}
} // namespace ks::codegen
