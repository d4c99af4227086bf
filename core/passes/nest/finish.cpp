#include "core/passes/nest/finish.h"

#include "core/passes/nest/apply.h"
#include "core/passes/nest/fold.h"
#include "core/passes/nest/lift.h"
#include "core/passes/nest/vectors.h"

namespace ks::passes::nest {
Block withPrivateArrays(Nest& nest, const Placement& place, Block body)
{
    Emitter code(nest.function, nest.function.span);
    std::map<int, Expr> copies;
    const auto forEachElement = [&](const std::function<void(int, const Expr&, const Expr&)>& visit) {
        for (const auto& entry : nest.privateArrays) {
            const int array = entry.first;
            const Expr neutral = neutralOf(entry.second, nest.variable(array).type.dtype);
            code.loop("bin", nest.symbols.expr(place.thread), ir::integer(nest.lengthOf(array), DType::I32),
                      place.threads, [&](const Expr& bin) { visit(array, bin, neutral); });
        }
    };
    const auto barrier = [&] {
        if (!copies.empty())
            code.blockBarrier();
    };
    forEachElement([&](int array, const Expr& bin, const Expr& neutral) {
        copies[array] =
            nest.addShared(nest.function.variables[array].name + "_of_block", neutral.type.dtype, nest.lengthOf(array));
        code.emit(ir::store(copies[array], {bin}, neutral));
    });
    barrier();
    ir::forEachExpr(body, [&](Expr& expr) {
        if (expr.op == Op::Variable && copies.contains(expr.index))
            expr = copies.at(expr.index);
    });
    code.emit(std::move(body));
    barrier();
    forEachElement([&](int array, const Expr& bin, const Expr& neutral) {
        // A copy that was subtracted from holds the negated total.
        const ir::AtomicOp given = nest.privateArrays.at(array);
        const ir::AtomicOp op = given == ir::AtomicOp::Subtract ? ir::AtomicOp::Add : given;
        const Expr total = code.let("total", ir::load(copies[array], {bin}));
        code.when(ir::binary(Op::NotEqual, total, neutral), [&] {
            code.emit(ir::evaluate(
                ir::node(Op::Atomic, total.type, {nest.variable(array), bin, total}, static_cast<int>(op))));
        });
    });
    return code.takeBlock();
}

void finishKernel(Nest& nest, Block body, const std::string& suffix, Call& call)
{
    fold(nest, body);
    dropUnused(nest, body);
    joinAccesses(nest, body);
    std::set<int> statics;
    ir::forEachExpr(body, [&statics](const Expr& expr) {
        if (expr.op == Op::StaticArray)
            statics.insert(expr.index);
    });
    std::int64_t sharedBytes = 0;
    for (const int index : statics) {
        const ir::StaticArray& array = nest.module.arrays[index];
        if (array.space == ir::Space::Shared)
            sharedBytes += (elementCount(array.shape) * array.element.size() + 15) / 16 * 16;
    }
    if (sharedBytes > kMostSharedBytes)
        throw Refusal({"it would take more shared memory than a block has", nest.function.span});

    ir::Function kernel = nest.function;
    kernel.name += suffix;
    kernel.variables.clear();
    kernel.maxThreads = static_cast<int>(call.block.volume());
    kernel.minBlocks = 0;
    std::map<int, int> numbers;
    const auto renumber = [&](int& variable) {
        const auto [found, isNew] = numbers.emplace(variable, static_cast<int>(numbers.size()));
        if (isNew)
            kernel.variables.push_back(nest.function.variables[variable]);
        variable = found->second;
    };
    std::set<int> buffers;
    kernel.distinctArrays = true;
    const ir::Variables used = ir::exposedIn(body);
    for (Parameter parameter : nest.parameters) {
        if (!nest.open && !used.contains(parameter.variable))
            continue;
        renumber(parameter.variable);
        call.arguments.push_back(parameter.argument);
        if (!nest.open && parameter.argument.buffer >= 0 && !buffers.insert(parameter.argument.buffer).second)
            kernel.distinctArrays = false;
    }
    kernel.parameterCount = static_cast<int>(call.arguments.size());
    ir::forEachStmt(body, [&](Stmt& stmt) {
        if (stmt.kind == Kind::Assign || stmt.kind == Kind::For)
            renumber(stmt.target);
    });
    ir::forEachExpr(body, [&](Expr& expr) {
        if (expr.op == Op::Variable)
            renumber(expr.index);
    });
    kernel.body = std::move(body);
    if (!suffix.empty()) {
        call.function = static_cast<int>(nest.module.functions.size());
        nest.module.functions.emplace_back();
    }
    nest.module.functions[call.function] = std::move(kernel);
}
} // namespace ks::passes::nest
