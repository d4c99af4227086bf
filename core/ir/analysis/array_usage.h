// Which arrays a module reads and writes, followed through views, tuples and calls.
#pragma once
#include "core/ir/ir.h"

namespace ks::ir {
/// What may happen to the elements that a value views. An atomic both reads and writes.
struct ArrayUse {
    bool read = false;
    bool written = false;
    bool inTuple = false; ///< A view of them is put into a tuple.
};

struct ArrayUsage {
    std::vector<std::vector<ArrayUse>> variables; ///< By function, then by variable; parameters come first.
    std::vector<ArrayUse> results;                ///< By function.
    std::vector<ArrayUse> staticArrays;           ///< As Module::arrays.
};

/// Errs on the side of use: the order of statements and their conditions are ignored.
[[nodiscard]] ArrayUsage findArrayUsage(const Module& module);
} // namespace ks::ir
