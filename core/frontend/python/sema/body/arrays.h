// Indexing, views, and loops over every element of a view.
#pragma once
#include "core/frontend/python/sema/body/emitter.h"

#include <functional>

namespace ks::sema {
/// What a subscript or a record's field denotes.
struct Place {
    ir::Expr array;
    std::vector<ir::Expr> indices;
    bool isElement = false; ///< Otherwise it is all of `array`, which may be one record.
    std::string meaning;    ///< Of a field; see RecordField.
};

/// A slice is the Object "slice" with three items, and `...` is the Object "ellipsis".
[[nodiscard]] Place locate(Emitter& out, ir::Expr array, const Value& index);
/// Refuses an index that does not pick one number.
[[nodiscard]] Place locateElement(Emitter& out, const Value& array, const Value& index);
/// Takes one index for each of the first axes, none wrapped.
[[nodiscard]] Place placeAt(ir::Expr array, std::vector<ir::Expr> indices);
[[nodiscard]] Value read(Place place);
void write(Emitter& out, Place place, Value value);
void requireWritable(Emitter& out, const ir::Expr& array);
/// `base[index]` for an array or a tuple.
[[nodiscard]] Value subscript(Emitter& out, Value base, const Value& index);

/// As int64, and a constant where the array's shape is one.
[[nodiscard]] Value extentOf(Emitter& out, const ir::Expr& array, int axis);
[[nodiscard]] Value sizeOfArray(Emitter& out, const ir::Expr& array);
[[nodiscard]] const ir::StaticArray* declarationOf(Emitter& out, const ir::Expr& array);
/// A variable or a declared array that views the same elements.
[[nodiscard]] ir::Expr named(Emitter& out, ir::Expr array);
[[nodiscard]] ir::Expr allocate(Emitter& out, const ElementType& element, std::vector<ir::Expr> extents);

/// Emits loops over `array`, which has been through named(), in row-major order.
void forEachElement(Emitter& out, const ir::Expr& array,
                    const std::function<void(const std::vector<ir::Expr>&)>& visit);
/// Emits loops over the extents, and gives `visit` each operand's element there. Scalars and named arrays broadcast.
void forEachBroadcast(Emitter& out, const std::vector<Value>& extents, const std::vector<Value>& operands,
                      const std::function<void(std::vector<Value>, const std::vector<ir::Expr>&)>& visit);
/// Sees each element as several of `dtype`, and gives the view of those at position `lane`.
[[nodiscard]] ir::Expr laneOf(Emitter& out, ir::Expr array, DType dtype, int lane);
/// Stores `compute` of the operands' elements in each element of `target`. Scalars and arrays broadcast.
/// If `updates`, the target's own element follows the operands'.
void mapInto(Emitter& out, ir::Expr target, std::vector<Value> operands,
             std::function<Value(std::vector<Value>)> compute, bool updates = false);
} // namespace ks::sema
