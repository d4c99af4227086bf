#pragma once
#include "core/model/abi.h"

namespace ks::ir {
/// The type of an IR value.
///
/// An array value is a view: a pointer, a shape and strides in elements. It may point into any memory space.
/// A reference to one record is an array of rank 0. Vector types and vector loads are tuples.
struct Type {
    enum class Kind : std::uint8_t { Void, Scalar, Array, Tuple };

    Kind kind = Kind::Void;
    DType dtype = DType::Bool; ///< Of a scalar, or of an array's elements.
    Layout layout = Layout::C;
    bool wide = false;    ///< Extents, strides and offsets need 64 bits (see kNarrowLimit).
    bool counted = false; ///< The view shares ownership of memory from Op::Allocate, if it points into any.
    int rank = 0;
    int record = -1; ///< Index into Module::records when dtype is Record.
    std::vector<Type> items;
    KS_FIELDS(kind, dtype, layout, wide, counted, rank, record, items)
    bool operator==(const Type&) const = default;

    [[nodiscard]] static Type scalar(DType dtype) { return {.kind = Kind::Scalar, .dtype = dtype}; }
    [[nodiscard]] static Type array(DType dtype, int rank, Layout layout = Layout::C, bool wide = false)
    {
        return {.kind = Kind::Array, .dtype = dtype, .layout = layout, .wide = wide, .rank = rank};
    }
    [[nodiscard]] static Type tuple(std::vector<Type> items)
    {
        return {.kind = Kind::Tuple, .items = std::move(items)};
    }

    [[nodiscard]] bool isVoid() const { return kind == Kind::Void; }
    [[nodiscard]] bool isScalar() const { return kind == Kind::Scalar; }
    [[nodiscard]] bool isArray() const { return kind == Kind::Array; }
    [[nodiscard]] bool isTuple() const { return kind == Kind::Tuple; }
    [[nodiscard]] bool is(DType type) const { return isScalar() && dtype == type; }
    /// The type of an array's extents and strides.
    [[nodiscard]] DType indexType() const { return wide ? DType::I64 : DType::I32; }
};

/// As a user would write it: "float32", "float32[:, ::1]", "(int64, float64)".
[[nodiscard]] std::string typeName(const Type& type);
} // namespace ks::ir
