#include "core/passes/storage_floats.h"

#include "core/ir/build.h"
#include "core/ir/op_traits.h"

namespace ks::passes {
namespace {
bool holdsStorageFloat(const ir::Expr& expr)
{
    return expr.type.isScalar() && isStorageFloat(expr.type.dtype);
}

void widenTop(ir::Expr& expr)
{
    const DType result = expr.type.dtype;
    if (expr.op == ir::Op::Cast && (holdsStorageFloat(expr) || holdsStorageFloat(expr.args[0]))) {
        // CUDA converts these types to and from C's two floats. A float32 would round a wide integer twice.
        const DType from = expr.args[0].type.dtype;
        const DType between = isWordInteger(from) || from == DType::F64 ? DType::F64 : DType::F32;
        expr = ir::cast(ir::cast(std::move(expr.args[0]), between), result);
        return;
    }
    const ir::OpGroup group = ir::groupOf(expr.op);
    if ((group != ir::OpGroup::Arithmetic && group != ir::OpGroup::Comparison) || !holdsStorageFloat(expr.args[0]))
        return;
    const DType wide = expr.op == ir::Op::MultiplyAdd ? DType::F64 : DType::F32;
    for (ir::Expr& operand : expr.args) {
        if (holdsStorageFloat(operand))
            operand = ir::cast(std::move(operand), wide);
    }
    if (holdsStorageFloat(expr)) {
        expr.type = ir::Type::scalar(wide);
        expr = ir::cast(std::move(expr), result);
    }
}

void widenAll(ir::Expr& expr)
{
    for (ir::Expr& operand : expr.args)
        widenAll(operand);
    widenTop(expr);
}
} // namespace

void widenStorageFloats(ir::Module& module)
{
    for (ir::Function& function : module.functions) {
        ir::forEachStmt(function.body, [](ir::Stmt& statement) {
            for (ir::Expr& expr : statement.args)
                widenAll(expr);
        });
    }
}
} // namespace ks::passes
