#include "core/passes/nest/nest.h"

#include <algorithm>

namespace ks::passes::nest {
int Nest::addSymbol(const std::string& name, const Rounds& points, std::int64_t multiple)
{
    const DType dtype = indexTypeFor(static_cast<double>(std::max(points.high, -points.low)));
    const int index = ir::addVariable(function, name, ir::Type::scalar(dtype));
    symbols.define(
        index,
        {{static_cast<double>(points.low), static_cast<double>(points.high - 1)}, dtype, multiple, points.limit});
    return index;
}

Affine Nest::addSize(const std::string& name, Expr value, const Symbol& known)
{
    const int index = ir::addVariable(function, name, ir::Type::scalar(known.dtype));
    symbols.define(index, known);
    sizes.push_back(ir::assign(index, ir::cast(std::move(value), known.dtype)));
    sizes.back().span = function.span;
    return Affine::of(index);
}

std::int64_t Nest::lengthOf(int array) const
{
    std::int64_t length = 1;
    const Array& about = arrays.at(array);
    for (std::size_t axis = 0; axis < about.extents.size(); ++axis)
        length *= about.strides[axis] == 0 ? 1 : symbols.usual(about.extents[axis]);
    return length;
}

bool Nest::isInside(int array, const Address& address) const
{
    const Array& about = arrays.at(array);
    for (std::size_t axis = about.ownAxes; axis < address.size(); ++axis) {
        if (symbols.range(address[axis]).low < 0 || symbols.range(address[axis] - about.extents[axis]).high >= 0)
            return false;
    }
    return true;
}

Affine Nest::offsetOf(int array, const Address& address) const
{
    Affine offset;
    for (std::size_t axis = 0; axis < address.size(); ++axis)
        offset = offset + address[axis] * arrays.at(array).strides[axis];
    return offset;
}

Exprs Nest::indices(const Address& address) const
{
    Exprs result;
    for (const Affine& index : address)
        result.push_back(symbols.expr(index));
    return result;
}

Expr Nest::addShared(const std::string& name, DType dtype, std::int64_t count)
{
    module.arrays.push_back(
        {.name = name, .element = {dtype}, .shape = {count}, .alignment = 16, .span = function.span});
    return ir::staticArray(module, static_cast<int>(module.arrays.size()) - 1);
}

void Nest::resize(Axis& axis, const Rounds& points)
{
    axis.points = points;
    symbols.define(axis.variable, {{static_cast<double>(points.low), static_cast<double>(points.high - 1)},
                                   symbols[axis.variable].dtype,
                                   1,
                                   points.limit});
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
