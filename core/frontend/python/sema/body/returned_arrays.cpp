#include "core/frontend/python/sema/body/returned_arrays.h"

#include "core/ir/analysis/dataflow.h"
#include "core/ir/build.h"

#include <algorithm>
#include <map>
#include <utility>

namespace ks::sema {
namespace {

/// What a value may view: a static array by its index, and the parameter k as -1 - k.
using Sources = std::set<int>;

bool holdsArrays(const ir::Type& type)
{
    return type.isArray() || std::ranges::any_of(type.items, holdsArrays);
}

int countReads(ir::Statements block, int variable)
{
    int count = 0;
    ir::forEachExpr(block, [&](const ir::Expr& expr) { count += ir::isVariable(expr, variable) ? 1 : 0; });
    return count;
}

class ArrayMover {
public:
    explicit ArrayMover(ir::Module& module) : m_module(module) {}

    /// Callees come first, as what they return decides what this function declares.
    void visit(int index)
    {
        if (!m_functions.try_emplace(index).second)
            return;
        ir::Function& function = m_module.functions[index];
        Facts& facts = m_functions[index];
        bool callsMaker = false;
        ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
            if (expr.op != ir::Op::Call)
                return;
            visit(expr.index);
            const Facts& callee = m_functions[expr.index];
            facts.recursive = facts.recursive || !callee.finished || callee.recursive;
            callsMaker = callsMaker || !callee.moved.empty();
        });
        if (callsMaker) {
            ir::forEachExpr(function.body, [this](ir::Expr& expr) { declareFor(expr); });
            findSources(function);
            m_recursive = facts.recursive;
            checkLoops(function, function.body, false);
        }
        if (holdsArrays(function.result))
            takeAsParameters(function, facts);
        facts.finished = true;
    }

    std::vector<SourceSpan> unplaced;

private:
    struct Facts {
        std::vector<int> moved; ///< The arrays that its last parameters stand for.
        Sources result;
        bool finished = false;
        bool recursive = false;
    };

    int copyOf(int array)
    {
        m_module.arrays.push_back(ir::StaticArray(m_module.arrays[array]));
        return static_cast<int>(m_module.arrays.size()) - 1;
    }

    void declareFor(ir::Expr& expr)
    {
        if (expr.op != ir::Op::Call)
            return;
        for (const int array : m_functions[expr.index].moved)
            expr.args.push_back(ir::staticArray(m_module, copyOf(array)));
    }

    Sources sourcesOf(const ir::Expr& expr)
    {
        if (!holdsArrays(expr.type))
            return {};
        if (expr.op == ir::Op::StaticArray || expr.op == ir::Op::Variable)
            return expr.op == ir::Op::Variable ? m_variables[expr.index] : Sources{expr.index};
        const Facts* callee = expr.op == ir::Op::Call ? &m_functions[expr.index] : nullptr;
        Sources all;
        for (int k = 0; k < std::ssize(expr.args); ++k) {
            if (callee == nullptr || !callee->finished || callee->result.contains(-1 - k))
                all.merge(sourcesOf(expr.args[k]));
        }
        return all;
    }

    /// Fills m_variables, and gives those of the result.
    Sources findSources(const ir::Function& function)
    {
        m_variables.assign(function.variables.size(), {});
        for (int k = 0; k < function.parameterCount; ++k)
            m_variables[k] = {-1 - k};
        Sources result;
        for (bool grew = true; std::exchange(grew, false);) {
            ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
                if (stmt.args.empty() || (stmt.kind != ir::Stmt::Kind::Assign && stmt.kind != ir::Stmt::Kind::Return))
                    return;
                Sources& held = stmt.kind == ir::Stmt::Kind::Assign ? m_variables[stmt.target] : result;
                const std::size_t before = held.size();
                held.merge(sourcesOf(stmt.args[0]));
                grew = grew || held.size() > before;
            });
        }
        return result;
    }

    void takeAsParameters(ir::Function& function, Facts& facts)
    {
        for (const int source : findSources(function)) {
            if (source >= 0 && m_module.arrays[source].space == ir::Space::Local && !facts.recursive)
                facts.moved.push_back(source);
        }
        for (const int array : facts.moved) {
            const int added = function.parameterCount++;
            const std::string& name = m_module.arrays[array].name;
            function.variables.insert(function.variables.begin() + added,
                                      {name.empty() ? "result" : name, ir::staticArray(m_module, array).type});
            ir::forEachStmt(function.body, [added](ir::Stmt& stmt) {
                const bool sets = stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::For;
                stmt.target += sets && stmt.target >= added ? 1 : 0;
            });
            ir::forEachExpr(function.body, [&](ir::Expr& expr) {
                if (expr.op == ir::Op::Variable && expr.index >= added) {
                    ++expr.index;
                } else if (expr.op == ir::Op::StaticArray && expr.index == array) {
                    expr.op = ir::Op::Variable;
                    expr.index = added;
                }
            });
        }
        facts.result = findSources(function);
    }

    /// The variables that the statement sets, and those that the next statements at once take from them.
    static ir::Variables refreshedBy(ir::Statements rest)
    {
        ir::Variables fresh;
        for (const ir::Stmt& stmt : rest) {
            bool derived = stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::Comment;
            const ir::Statements one = ir::only(stmt);
            ir::forEachExpr(one, [&](const ir::Expr& expr) {
                derived = derived && (&stmt == rest.data() || !holdsArrays(expr.type) || expr.op == ir::Op::TupleItem ||
                                      (expr.op == ir::Op::Variable && fresh.contains(expr.index)));
            });
            if (!derived)
                break;
            if (stmt.kind == ir::Stmt::Kind::Assign)
                fresh.insert(stmt.target);
        }
        return fresh;
    }

    /// Whether some variable may still view an earlier round's `array` after the call in `rest[0]` has filled it again.
    bool isKept(const ir::Function& function, ir::Statements rest, int array)
    {
        const ir::Variables fresh = refreshedBy(rest);
        for (int variable = 0; variable < std::ssize(m_variables); ++variable) {
            if (fresh.contains(variable) || !m_variables[variable].contains(array))
                continue;
            // It is safe if it lives only in the statements after the call.
            if (ir::exposedIn(rest).contains(variable) ||
                countReads(rest, variable) < countReads(function.body, variable))
                return true;
        }
        return false;
    }

    void checkLoops(ir::Function& function, ir::Block& block, bool inLoop)
    {
        for (std::size_t i = 0; i < block.size(); ++i) {
            const bool repeats = block[i].kind == ir::Stmt::Kind::For || block[i].kind == ir::Stmt::Kind::While;
            checkLoops(function, block[i].body, repeats || inLoop);
            checkLoops(function, block[i].orElse, inLoop);
            int turn = -1;
            for (ir::Expr& operand : block[i].args) {
                ir::forEachNode(operand, [&](ir::Expr& expr) {
                    if (expr.op == ir::Op::Call && (inLoop || m_recursive))
                        checkCall(function, expr, ir::Statements(block).subspan(i), turn);
                });
            }
            if (turn >= 0) {
                ir::Stmt flip = ir::assign(turn, ir::unary(ir::Op::Not, ir::variable(function, turn)));
                flip.span = block[i].span;
                block.insert(block.begin() + static_cast<std::ptrdiff_t>(i++), std::move(flip));
            }
        }
    }

    /// `state = step(state)` reads the last result while it writes the next, so two arrays take turns.
    void checkCall(ir::Function& function, ir::Expr& call, ir::Statements rest, int& turn)
    {
        const Facts& callee = m_functions[call.index];
        const int given = static_cast<int>(call.args.size() - callee.moved.size());
        Sources passed;
        bool returnsArgument = false;
        for (int k = 0; k < given; ++k) {
            passed.merge(sourcesOf(call.args[k]));
            returnsArgument = returnsArgument || callee.result.contains(-1 - k);
        }
        for (ir::Expr& storage : std::span(call.args).subspan(given)) {
            const int array = storage.index;
            if (m_recursive || isKept(function, rest, array) || (passed.contains(array) && returnsArgument)) {
                unplaced.push_back(m_module.arrays[array].span);
            } else if (passed.contains(array)) {
                if (turn < 0)
                    turn = ir::addVariable(function, "turn", ir::Type::scalar(DType::Bool), true);
                storage = ir::select(ir::variable(function, turn), storage, ir::staticArray(m_module, copyOf(array)));
            }
        }
    }

    ir::Module& m_module;
    std::map<int, Facts> m_functions;
    std::vector<Sources> m_variables; ///< Of the function in hand.
    bool m_recursive = false;
};
} // namespace

std::vector<SourceSpan> moveReturnedArraysToCallers(ir::Module& module, int root)
{
    ArrayMover mover(module);
    if (root >= 0)
        mover.visit(root);
    return std::move(mover.unplaced);
}
} // namespace ks::sema
