// Reading, rearranging and converting the elements of host arrays. Nothing here depends on the locale.
#pragma once
#include "core/model/array.h"

#include <complex>

namespace ks::data {
inline constexpr std::size_t kMaxRank = 32;
inline constexpr int kMaxRecordBytes = 1 << 20;

// `offset` counts elements from the start of `array.data`, in storage order. These throw Error if it is out of range.

/// A complex number gives its magnitude, and a record NaN.
[[nodiscard]] double elementAsDouble(const HostArray& array, std::int64_t offset);
[[nodiscard]] std::complex<double> elementAsComplex(const HostArray& array, std::int64_t offset);
/// Exact for integers; the fewest digits that read back for floats: "7", "0.1", "True", "1+2j", "(1.5, [2, 3])".
[[nodiscard]] std::string elementText(const HostArray& array, std::int64_t offset);

[[nodiscard]] bool isString(const RecordField& field);
/// The field's shape without a string's characters.
[[nodiscard]] Shape numpyShapeOf(const RecordField& field);

/// Where the element at `index` is stored.
[[nodiscard]] std::int64_t elementOffset(const HostArray& array, const Shape& index);
/// The index of the element that comes at `position` in row-major order.
[[nodiscard]] Shape unravelIndex(const Shape& shape, std::int64_t position);

/// A zeroed array. Throws Error, saying how much is needed and how much there is, if memory is short.
[[nodiscard]] HostArray allocateArray(ElementType element, Shape shape, Order order = Order::C);
/// Throws Error if `view`, whose offsets address `array.data`, reaches outside it.
void checkInside(const HostArray& array, const ArrayLayout& view);
/// A row-major copy of `view`, whose offsets address `array.data`. Throws Error if the view reaches outside it.
[[nodiscard]] HostArray gather(const HostArray& array, const ArrayLayout& view);
/// One field of a record array as a row-major array; a sub-array's axes come last.
[[nodiscard]] HostArray extractField(const HostArray& records, const RecordField& field);
/// NumPy's astype, except that floats saturate when they become integers and NaN becomes 0.
[[nodiscard]] HostArray convertArray(const HostArray& array, DType dtype);

/// `layout` seen through NumPy's basic indexing and transposes: ".T", "[1:, ::2]", "[..., 0].T", "[None, :]".
/// ".strided(3, [4, 5], [10, 2])" gives any offset, shape and strides.
[[nodiscard]] ArrayLayout applyView(ArrayLayout layout, std::string_view view);
/// Whether all of its elements lie among the first `count` of a buffer. It must have a stride for each axis.
[[nodiscard]] bool staysWithin(const ArrayLayout& layout, std::int64_t count);

/// "float32", or for a record "{x:float32@0,v:float64[3]@8;32}": its fields with their offsets, and its size.
[[nodiscard]] std::string formatElementType(const ElementType& element);
/// The inverse. Offsets and the size may be left out, which packs the fields as NumPy does. Throws Error.
[[nodiscard]] ElementType parseElementType(std::string_view text);
/// Why a record type is unusable, such as overlapping fields; empty if it is sound.
[[nodiscard]] std::string recordProblem(const ElementType& record);

/// "512 B", "1.5 MiB".
[[nodiscard]] std::string formatBytes(std::int64_t bytes);
} // namespace ks::data
