#include "core/passes/nest/inline_calls.h"

#include "core/ir/analysis/dataflow.h"
#include "core/ir/build.h"

#include <algorithm>

namespace ks::passes::nest {
namespace {
/// Bounds recursion, and helpers that each call several others.
constexpr int kMostInlinedCalls = 64;

class Inliner {
public:
    Inliner(const ir::Module& module, ir::Function& function) : m_module(module), m_function(function)
    {
        if (function.isKernel && !function.body.empty() && function.body.back().kind == ir::Stmt::Kind::Evaluate)
            m_last = function.body.back().args.data();
    }

    void rewrite(ir::Block& block)
    {
        ir::Block result;
        for (ir::Stmt& stmt : block) {
            const bool wasCall = stmt.kind == ir::Stmt::Kind::Evaluate && stmt.args[0].op == ir::Op::Call;
            for (std::size_t k = 0; k < stmt.args.size() && stmt.kind != ir::Stmt::Kind::While; ++k)
                hoistCalls(stmt.args[k], result);
            rewrite(stmt.body);
            rewrite(stmt.orElse);
            if (!wasCall || stmt.args[0].op == ir::Op::Call)
                result.push_back(std::move(stmt));
        }
        block = std::move(result);
    }

private:
    [[nodiscard]] bool suits(const ir::Expr& call) const
    {
        const ir::Function& callee = m_module.functions[call.index];
        if (m_inlined == kMostInlinedCalls || callee.external || callee.body.empty())
            return false;
        if (&call == m_last && callee.result.isVoid())
            return true;
        const bool endsInReturn = callee.body.back().kind == ir::Stmt::Kind::Return;
        return (endsInReturn || callee.result.isVoid()) &&
               !ir::contains(ir::Statements(callee.body).first(callee.body.size() - (endsInReturn ? 1 : 0)),
                             ir::Stmt::Kind::Return);
    }

    void hoistCalls(ir::Expr& expr, ir::Block& before)
    {
        const bool conditional = expr.op == ir::Op::And || expr.op == ir::Op::Or || expr.op == ir::Op::Select;
        for (std::size_t k = 0; k < (conditional ? 1 : expr.args.size()); ++k)
            hoistCalls(expr.args[k], before);
        if (expr.op != ir::Op::Call || !suits(expr))
            return;
        ++m_inlined;
        m_last = &expr == m_last ? nullptr : m_last;
        const ir::Function& callee = m_module.functions[expr.index];
        const auto first = static_cast<int>(m_function.variables.size());
        m_function.variables.insert(m_function.variables.end(), callee.variables.begin(), callee.variables.end());
        for (int k = 0; k < callee.parameterCount; ++k) {
            if (!expr.args[k].type.isVoid())
                before.push_back(ir::assign(first + k, std::move(expr.args[k])));
        }
        ir::Block body = callee.body;
        ir::forEachExpr(body, [&](ir::Expr& inner) { inner.index += inner.op == ir::Op::Variable ? first : 0; });
        ir::forEachStmt(body, [&](ir::Stmt& stmt) {
            stmt.target += stmt.kind == ir::Stmt::Kind::Assign || stmt.kind == ir::Stmt::Kind::For ? first : 0;
        });
        expr = ir::boolean(false); // A call with no result is a whole statement, which is dropped.
        if (!callee.result.isVoid()) {
            expr = ir::variable(m_function, ir::addVariable(m_function, callee.name + "_result", callee.result, true));
            body.back().kind = ir::Stmt::Kind::Assign;
            body.back().target = expr.index;
        } else if (body.back().kind == ir::Stmt::Kind::Return) {
            body.pop_back();
        }
        rewrite(body);
        std::move(body.begin(), body.end(), std::back_inserter(before));
    }

    const ir::Module& m_module;
    ir::Function& m_function;
    /// What a kernel evaluates last. To return from that is to return from the kernel.
    const ir::Expr* m_last = nullptr;
    int m_inlined = 0;
};
} // namespace

void inlineCalls(const ir::Module& module, ir::Function& function)
{
    Inliner(module, function).rewrite(function.body);
}
} // namespace ks::passes::nest
