#include "core/ir/ir.h"

#include "core/base/wire.h"

namespace ks::ir {
std::string encode(const Module& module)
{
    return wire::encode(module);
}

Module decode(std::string_view bytes)
{
    return wire::decode<Module>(bytes);
}
} // namespace ks::ir
