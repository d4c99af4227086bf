#include "core/ir/ir.h"

#include "core/base/wire.h"

#include <algorithm>

namespace ks::ir {
static_assert(std::ranges::all_of(kOps, [](const OpTraits& row) { return &traitsOf(row.op) == &row; }),
              "kOps must list the operations in the order of their enumerators");

std::string encode(const Module& module)
{
    return wire::encode(module);
}

Module decode(std::string_view bytes)
{
    return wire::decode<Module>(bytes);
}
} // namespace ks::ir
