#include "core/ir/type.h"

namespace ks::ir {
std::string typeName(const Type& type)
{
    std::string text;
    switch (type.kind) {
    case Type::Kind::Void: return "None";
    case Type::Kind::Scalar: return std::string(dtypeName(type.dtype));
    case Type::Kind::Tuple:
        for (const Type& item : type.items)
            text += (text.empty() ? "" : ", ") + typeName(item);
        return "(" + text + (type.items.size() == 1 ? ",)" : ")");
    case Type::Kind::Array: break;
    }
    if (type.rank == 0)
        return type.dtype == DType::Record ? "record" : std::string(dtypeName(type.dtype)) + "[()]";
    const int denseAxis = type.layout == Layout::C ? type.rank - 1 : type.layout == Layout::F ? 0 : -1;
    for (int axis = 0; axis < type.rank; ++axis)
        text += std::string(axis > 0 ? ", " : "") + (axis == denseAxis ? "::1" : ":");
    return std::string(dtypeName(type.dtype)) + "[" + text + "]";
}
} // namespace ks::ir
