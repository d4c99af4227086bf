#pragma once
#include "core/model/dtype.h"

#include <cstddef>

namespace ks {
using Shape = std::vector<std::int64_t>;
using Bytes = std::vector<std::byte>;

enum class Order : std::uint8_t { C, F };

/// Which copies surround a launch, as with Numba's cuda.In, cuda.Out and cuda.InOut.
enum class Intent : std::uint8_t { InOut, In, Out };

/// Where an array's elements lie in a buffer. Strides and the offset count elements; strides may be 0 or negative.
struct ArrayLayout {
    Shape shape;
    Shape strides;
    std::int64_t offset = 0;
    KS_FIELDS(shape, strides, offset)
    bool operator==(const ArrayLayout&) const = default;
};

/// A dense little-endian array in host memory. A scalar is an array with an empty shape.
struct HostArray {
    ElementType element;
    Shape shape;
    Order order = Order::C;
    Bytes data;
    KS_FIELDS(element, shape, order, data)
    bool operator==(const HostArray&) const = default;
};

/// Throws Error if an extent is negative or the product passes 2^56, so that a size in bytes cannot overflow.
[[nodiscard]] std::int64_t elementCount(const Shape& shape);
[[nodiscard]] ArrayLayout denseLayout(const Shape& shape, Order order);
/// NumPy's contiguity flags: strides of axes of extent 1 do not matter, and an empty array is dense.
[[nodiscard]] bool isDense(const ArrayLayout& layout, Order order);
/// As Python prints a tuple: "()", "(3,)", "(2, 3)".
[[nodiscard]] std::string formatShape(const Shape& shape);
/// "in", "out" or "inout".
[[nodiscard]] std::string_view intentName(Intent intent);
[[nodiscard]] std::optional<Intent> parseIntent(std::string_view name);
} // namespace ks
