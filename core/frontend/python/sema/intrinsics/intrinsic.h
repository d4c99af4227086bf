// The functions and registers that the dialects offer, by canonical path. A method is named after its owner's kind:
// "array.sum", "grid_group.sync".
#pragma once
#include "core/frontend/python/sema/value.h"

#include "core/frontend/python/sema/dialect_rules.h"
#include <functional>

namespace ks::sema {
class Emitter;

struct Intrinsic {
    /// Gets one value for each parameter, None for an optional one that was left out, and then any further ones.
    using Lowering = std::function<Value(Emitter& out, std::vector<Value>& arguments)>;

    std::string parameters; ///< "array, index, mask=, *rest". A method's first is the value that it was taken from.
    Lowering lower;
    Offered offered = Offered::Everywhere;
    bool isProperty = false; ///< It is read rather than called.
};

class IntrinsicTable {
public:
    /// `names` are separated by spaces, and each gets `prefix`.
    void add(std::string_view prefix, std::string_view names, const std::string& parameters,
             const Intrinsic::Lowering& lower);
    void addProperty(const std::string& name, Intrinsic::Lowering lower);

    std::map<std::string, Intrinsic, std::less<>> entries;
};

[[nodiscard]] const IntrinsicTable& intrinsicTable();
[[nodiscard]] const Intrinsic* findIntrinsic(std::string_view name);
[[nodiscard]] bool isMethod(std::string_view name);
/// Refuses, by name, a Symbol that the dialect does not offer.
[[nodiscard]] Value callIntrinsic(Emitter& out, Value symbol, Arguments arguments);

/// Refuses a value that is not an integer known while compiling.
[[nodiscard]] std::int64_t requireConstant(Emitter& out, const Value& value);
[[nodiscard]] ElementType requireElementType(Emitter& out, const Value& value);
[[nodiscard]] std::vector<std::string_view> splitWords(std::string_view text);

// Shared by several libraries.
[[nodiscard]] Value absoluteValue(Emitter& out, Value value);
[[nodiscard]] Value conjugateOf(Emitter& out, Value value);
/// `test` is "isnan", "isinf" or "isfinite".
[[nodiscard]] Value classifyNumber(Emitter& out, std::string_view test, Value value);
/// `name` is libdevice's or cmath's. The operands are converted to `dtype`.
[[nodiscard]] Value applyFunction(Emitter& out, std::string_view name, std::vector<Value>& operands, DType dtype);
/// `op` is an operator, "min", "max", "and" or "or". `start` is None to begin with the first element.
[[nodiscard]] Value foldElements(Emitter& out, const Value& array, std::string_view op, const Value& start,
                                 bool nanWins);

void addBuiltins(IntrinsicTable& table);
void addMath(IntrinsicTable& table);
void addNarrowFloats(IntrinsicTable& table);
void addUfuncs(IntrinsicTable& table);
void addArrays(IntrinsicTable& table);
void addMemory(IntrinsicTable& table);
void addThreads(IntrinsicTable& table);
void addBits(IntrinsicTable& table);
void addGroups(IntrinsicTable& table);
} // namespace ks::sema
