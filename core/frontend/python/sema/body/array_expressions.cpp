#include "core/frontend/python/sema/body/array_expressions.h"

#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/ir/build.h"

#include <algorithm>

namespace ks::sema {
namespace {
constexpr const char* kArrayExpression = "array expression";

void collectLeaves(const Value& value, std::vector<Value>& leaves)
{
    if (!isArrayExpression(value))
        return leaves.push_back(value);
    for (const Value& operand : std::span(value.items).subspan(1))
        collectLeaves(operand, leaves);
}

/// NumPy keeps the arrays' dtype where Numba's operators on numbers would widen it, so these go through its ufuncs.
std::string ufuncOf(const std::string& operation, std::size_t operands)
{
    static const std::map<std::string, std::string> names{
        {"+", "add"},         {"-", "subtract"},   {"*", "multiply"},   {"/", "true_divide"},
        {"&", "bitwise_and"}, {"|", "bitwise_or"}, {"^", "bitwise_xor"}};
    const auto found = names.find(operation);
    return operation.find('.') != std::string::npos ? operation
           : operands == 2 && found != names.end()  ? "np." + found->second
                                                    : "";
}

Value elementOfTree(Emitter& out, const Value& tree, std::vector<Value>::iterator& leaf)
{
    if (!isArrayExpression(tree))
        return std::move(*leaf++);
    const std::string& operation = tree.items[0].text;
    std::vector<Value> operands;
    operands.reserve(tree.items.size());
    for (const Value& operand : std::span(tree.items).subspan(1))
        operands.push_back(elementOfTree(out, operand, leaf));
    if (const std::string ufunc = ufuncOf(operation, operands.size()); !ufunc.empty())
        return callValue(out, Value::symbol(ufunc), {std::move(operands)});
    if (operands.size() == 1)
        return unaryOperator(out, operation, std::move(operands[0]));
    const bool compares = operation.ends_with('=') || operation == "<" || operation == ">";
    return (compares ? comparison : binaryOperator)(out, operation, std::move(operands[0]), std::move(operands[1]));
}

/// An expression that is ready to be looped over.
struct Elementwise {
    std::vector<Value> leaves;
    ElementFunction compute;
    std::vector<Value> extents;
    DType dtype = DType::F64;

    Elementwise(Emitter& out, Value expression) : leaves{std::move(expression)}
    {
        compute = expandExpressions(out, leaves, [](std::vector<Value> items) { return std::move(items[0]); });
        std::vector<Value> samples;
        samples.reserve(leaves.size());
        for (Value& leaf : leaves) {
            if (!isArrayOperand(leaf)) {
                out.share(leaf);
                samples.push_back(leaf);
                continue;
            }
            const ir::Expr array = named(out, out.lower(std::move(leaf)));
            leaf = Value::runtime(array);
            samples.push_back(read(placeAt(array, std::vector(array.type.rank, ir::integer(0)))));
            extents.insert(extents.begin(), std::max<std::ptrdiff_t>(array.type.rank - std::ssize(extents), 0),
                           Value::ofInteger(1));
            for (int axis = 0; axis < array.type.rank; ++axis) {
                Value& extent = extents[extents.size() - array.type.rank + axis];
                const Value own = extentOf(out, array, axis);
                extent = extent.integer() == 1 ? own
                         : extent.integer()
                             ? extent
                             : Value::runtime(ir::select(out.truth(comparison(out, "==", own, Value::ofInteger(1))),
                                                         out.lower(extent), out.lower(own)));
                out.share(extent);
            }
        }
        (void)out.capture([&] { dtype = out.dtypeOf(compute(std::move(samples))); });
    }
};
} // namespace

bool isArrayExpression(const Value& value)
{
    return value.isObject(kArrayExpression);
}

bool isArrayOperand(const Value& value)
{
    return isArrayExpression(value) || (value.is(Value::Kind::Array) && !value.array->shape.empty()) ||
           (value.isRuntimeArray() && value.expr->type.rank > 0 && value.expr->type.dtype != DType::Record);
}

Value arrayExpression(std::string operation, std::vector<Value> operands)
{
    operands.insert(operands.begin(), Value::ofText(std::move(operation)));
    return Value::object(kArrayExpression, std::move(operands));
}

ElementFunction expandExpressions(Emitter& out, std::vector<Value>& operands, ElementFunction compute)
{
    if (std::ranges::none_of(operands, isArrayExpression))
        return compute;
    const std::vector<Value> trees = std::exchange(operands, {});
    for (const Value& tree : trees)
        collectLeaves(tree, operands);
    return [&out, trees, compute = std::move(compute)](std::vector<Value> elements) {
        std::vector<Value> results;
        results.reserve(elements.size());
        auto leaf = elements.begin();
        for (const Value& tree : trees)
            results.push_back(elementOfTree(out, tree, leaf));
        std::move(leaf, elements.end(), std::back_inserter(results));
        return compute(std::move(results));
    };
}

Value materialised(Emitter& out, Value value)
{
    if (!isArrayExpression(value))
        return value;
    Elementwise work(out, std::move(value));
    std::vector<ir::Expr> extents;
    extents.reserve(work.extents.size());
    for (const Value& extent : work.extents)
        extents.push_back(out.lower(extent));
    const ir::Expr result = allocate(out, {work.dtype}, std::move(extents));
    forEachBroadcast(out, work.extents, work.leaves, [&](std::vector<Value> elements, const std::vector<ir::Expr>& at) {
        write(out, placeAt(result, at), work.compute(std::move(elements)));
    });
    return Value::runtime(result);
}

Value sumOfExpression(Emitter& out, Value expression)
{
    Elementwise work(out, std::move(expression));
    const DType dtype = !isWhole(work.dtype) ? work.dtype : isUnsigned(work.dtype) ? DType::U64 : DType::I64;
    const ir::Expr total = out.temporary(ir::integer(0, dtype), "total");
    forEachBroadcast(out, work.extents, work.leaves, [&](std::vector<Value> elements, const std::vector<ir::Expr>&) {
        out.emit(ir::assign(total.index,
                            ir::binary(ir::Op::Add, total, out.lowerAs(work.compute(std::move(elements)), dtype))));
    });
    return Value::runtime(total);
}
} // namespace ks::sema
