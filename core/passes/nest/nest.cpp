#include "core/passes/nest/nest.h"

#include <algorithm>

namespace ks::passes::nest {
int Nest::addSymbol(const std::string& name, Rounds points, std::int64_t multiple)
{
    const DType dtype = indexTypeFor(static_cast<double>(std::max(points.high, -points.low)));
    const int index = ir::addVariable(function, name, ir::Type::scalar(dtype));
    symbols.define(index, {{static_cast<double>(points.low), static_cast<double>(points.high - 1)}, dtype, multiple});
    return index;
}

Expr Nest::addShared(const std::string& name, DType dtype, std::int64_t count)
{
    module.arrays.push_back(
        {.name = name, .element = {dtype}, .shape = {count}, .alignment = 16, .span = function.span});
    return ir::staticArray(module, static_cast<int>(module.arrays.size()) - 1);
}

void Nest::resize(Axis& axis, Rounds points)
{
    axis.points = points;
    symbols.define(axis.variable, {{static_cast<double>(points.low), static_cast<double>(points.high - 1)},
                                   symbols[axis.variable].dtype});
}

void append(Block& block, Block more)
{
    std::ranges::move(more, std::back_inserter(block));
}

int sizeOfCode(ir::Statements block)
{
    int size = 0;
    ir::forEachExpr(block, [&size](const Expr&) { ++size; });
    return size;
}

bool jumpsOut(ir::Statements block)
{
    return std::any_of(block.begin(), block.end(), [](const Stmt& stmt) {
        return stmt.kind == Kind::Break || stmt.kind == Kind::Continue ||
               (stmt.kind == Kind::If && (jumpsOut(stmt.body) || jumpsOut(stmt.orElse)));
    });
}
} // namespace ks::passes::nest
