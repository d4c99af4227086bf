// Python's operations on constants. Each gives an Unknown value for whatever it does not follow; none has any effect.
#pragma once
#include "core/sema/value.h"

namespace ks::sema::host {
/// The most elements in a constant array, tuple or range, and the most bytes in a string.
inline constexpr std::int64_t kMaxElements = 65536;
inline constexpr std::size_t kMaxText = std::size_t{1} << 22;

[[nodiscard]] Value binary(std::string_view op, const Value& a, const Value& b);
[[nodiscard]] Value unary(std::string_view op, const Value& a);
[[nodiscard]] Value compare(std::string_view op, const Value& a, const Value& b);
[[nodiscard]] Value attribute(const Value& base, const std::string& name);
/// A slice is the Object "slice" with three items. Tuples may hold items that are not constant.
[[nodiscard]] Value subscript(const Value& base, const Value& index);
/// Calls a Symbol, a Type or a named tuple's class.
[[nodiscard]] Value call(const Value& callee, const Arguments& arguments);
/// What a `for` over it would yield.
[[nodiscard]] std::optional<std::vector<Value>> iterate(const Value& iterable);
/// The positions that a slice picks from a sequence of that length.
[[nodiscard]] std::optional<std::vector<std::int64_t>> slicePositions(const Value& slice, std::int64_t length);
/// The extents in an integer or a tuple of integers.
[[nodiscard]] std::optional<Shape> shapeOf(const Value& value);

// Strings.
[[nodiscard]] std::optional<std::string> toText(const Value& value);
[[nodiscard]] Value percentFormat(const std::string& pattern, const Value& operands);
[[nodiscard]] Value callTextMethod(const std::string& text, std::string_view method, const Arguments& arguments);

// NumPy.
[[nodiscard]] Value callNumpy(std::string_view name, const Arguments& arguments);
[[nodiscard]] Value callArrayMethod(const Value& array, std::string_view method, const Arguments& arguments);
[[nodiscard]] Value arrayBinary(std::string_view op, const Value& a, const Value& b);
[[nodiscard]] Value arrayAttribute(const Value& array, const std::string& name);
[[nodiscard]] Value arraySubscript(const Value& array, const Value& index);
/// False if the store was not followed.
bool storeInArray(ConstantArray& array, const Value& index, const Value& value);
/// np.dtype(description, align=...).
[[nodiscard]] Value makeDType(const Value& description, bool align);
/// The function of that name in `math` (or NumPy's spelling of it) on floats.
[[nodiscard]] std::optional<double> realFunction(std::string_view name, const std::vector<double>& arguments);
} // namespace ks::sema::host
