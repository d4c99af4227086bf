#include "core/passes/demote_floats.h"

#include "core/ir/build.h"
#include "core/ir/library.h"
#include "core/ir/rewrite.h"

#include <algorithm>
#include <cmath>

namespace ks::passes {
namespace {
class Demoter {
public:
    bool run(ir::Module& module)
    {
        m_possible = module.externalCode.empty() && module.records.size() <= 1;
        for (const ElementType& record : module.records)
            m_possible = m_possible && record == randomStateType();
        for (ir::Function& function : module.functions)
            visit(function);
        return m_possible && m_demoted && m_hasSingles;
    }

private:
    void visit(ir::Type& type)
    {
        m_possible = m_possible && type.dtype != DType::C128 && !(type.isArray() && type.dtype == DType::F64);
        m_hasSingles = m_hasSingles || (type.isArray() && type.dtype == DType::F32);
        if (type.is(DType::F64)) {
            type.dtype = DType::F32;
            m_demoted = true;
        }
        for (ir::Type& item : type.items)
            visit(item);
    }

    void visit(ir::Function& function)
    {
        const auto declared = static_cast<int>(function.variables.size());
        for (ir::Stmt& stmt : function.body)
            visit(stmt);
        visit(function.result);
        for (int i = 0; i < declared; ++i) {
            if (!function.isKernel || i >= function.parameterCount || !function.variables[i].type.is(DType::F64)) {
                visit(function.variables[i].type);
                continue;
            }
            const int narrow =
                ir::addVariable(function, function.variables[i].name + "_f32", ir::Type::scalar(DType::F32));
            ir::substitute(function.body, {{i, ir::variable(function, narrow)}});
            ir::forEachStmt(function.body, [&](ir::Stmt& stmt) {
                stmt.target = stmt.kind == ir::Stmt::Kind::Assign && stmt.target == i ? narrow : stmt.target;
            });
            function.body.insert(function.body.begin(),
                                 ir::assign(narrow, ir::cast(ir::variable(function, i), DType::F32)));
        }
    }

    void visit(ir::Stmt& stmt)
    {
        for (ir::Expr& operand : stmt.args)
            visit(operand);
        for (ir::Block* block : {&stmt.body, &stmt.orElse}) {
            for (ir::Stmt& inner : *block)
                visit(inner);
        }
    }

    void visit(ir::Expr& expr)
    {
        const auto isDouble = [](const ir::Expr& each) { return each.type.is(DType::F64); };
        const bool wide = isDouble(expr) || std::ranges::any_of(expr.args, isDouble);
        for (ir::Expr& operand : expr.args)
            visit(operand);
        visit(expr.type);
        if (!wide)
            return;
        if (expr.op == ir::Op::Constant) {
            const auto rounded = static_cast<float>(expr.value.real);
            m_possible = m_possible && std::fpclassify(rounded) == std::fpclassify(expr.value.real);
            expr.value.real = rounded;
            expr.text.clear();
        } else if (expr.op == ir::Op::Cast && expr.args[0].type == expr.type) {
            expr = ir::Expr(expr.args[0]);
        } else if (expr.op == ir::Op::Library) {
            // The float32 form of sqrt is sqrtf, and that of isnand is isnanf.
            const ir::LibraryFunction* single = ir::findLibraryFunction(expr.text + "f");
            if (single == nullptr && expr.text.ends_with('d'))
                single = ir::findLibraryFunction(expr.text.substr(0, expr.text.size() - 1) + "f");
            m_possible = m_possible && single != nullptr;
            expr.text = single != nullptr ? single->name : "";
        } else if (expr.op == ir::Op::BitCast) {
            m_possible = false;
        }
    }

    bool m_possible = true;
    bool m_demoted = false;
    bool m_hasSingles = false;
};
} // namespace

bool demoteFloats(ir::Module& module)
{
    ir::Module demoted = module;
    if (!Demoter().run(demoted))
        return false;
    module = std::move(demoted);
    return true;
}
} // namespace ks::passes
