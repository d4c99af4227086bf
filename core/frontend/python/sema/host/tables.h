// Constant arrays: making them, picking from them, broadcasting over them, and keeping their views true.
#pragma once
#include "core/frontend/python/sema/host/constants.h"

#include <functional>
#include <span>

namespace ks::sema::host {
/// Elements of an array, by their row-major positions in it.
struct Selection {
    Shape shape;
    std::vector<std::int64_t> offsets{0};
};

/// The number of elements, unless an extent is negative or they pass kMaxArrayElements.
[[nodiscard]] std::optional<std::int64_t> boundedCount(const Shape& shape);
[[nodiscard]] Value tooManyElements();
/// Converts the elements to `dtype`, or to their common type. No axes make a scalar.
[[nodiscard]] Value finishArray(Shape shape, std::vector<Number> elements, std::optional<DType> dtype = {});
/// What np.array makes of a number, an array or nested sequences, except that a Python number stays one.
[[nodiscard]] std::optional<ConstantArray> flatten(const Value& value);
[[nodiscard]] Value arrayValue(ConstantArray array);
/// Counts a negative axis from the end.
[[nodiscard]] std::optional<std::size_t> axisOf(const Value& axis, std::size_t rank);
[[nodiscard]] bool onlyKeywords(const Arguments& arguments, std::initializer_list<std::string_view> names);

[[nodiscard]] Selection stridedSelection(const Shape& shape, const Shape& strides, std::int64_t first = 0);
[[nodiscard]] Value copyOf(const ConstantArray& array, const Selection& selection);
[[nodiscard]] Value viewOf(const Value& array, const Selection& selection);
/// Notes that `made` may share `source`'s memory, so that a store to either leaves the other unknown.
[[nodiscard]] Value perhapsViewOf(const Value& source, Value made);
[[nodiscard]] bool isContiguous(const ConstantArray& array);

using ElementFunction = std::function<std::optional<Number>(std::span<const Number>)>;
/// Broadcasts the operands and calls `function` at each position.
[[nodiscard]] Value mapElements(std::span<const Value> operands, const ElementFunction& function);

// NumPy's functions by kind. Each gives nothing for a name that is not its own.
[[nodiscard]] std::optional<Value> callElementwise(std::string_view name, const Arguments& arguments);
[[nodiscard]] std::optional<Value> callAlongAxis(std::string_view name, const Arguments& arguments);
[[nodiscard]] std::optional<Value> callRearranging(std::string_view name, const Arguments& arguments);
[[nodiscard]] Value matrixProduct(const Value& a, const Value& b);
} // namespace ks::sema::host
