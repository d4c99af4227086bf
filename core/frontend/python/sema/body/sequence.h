// What a `for` can loop over, other than a plain range.
#pragma once
#include "core/frontend/python/sema/body/emitter.h"

#include <functional>

namespace ks::sema {
struct Sequence {
    ir::Expr length; ///< An int64.
    std::function<Value(const ir::Expr& position)> item;
};

/// `keep` must make a value safe to use in every round of the loop.
[[nodiscard]] Sequence sequenceOf(Emitter& out, Value iterable, const std::function<void(Value&)>& keep);
/// The items that an assignment to `count` targets takes from the value.
[[nodiscard]] std::vector<Value> unpack(Emitter& out, Value value, std::size_t count);
} // namespace ks::sema
