#include "core/model/abi.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

namespace ks {
namespace {
Bytes lowBytes(std::uint64_t value, int size)
{
    Bytes bytes(static_cast<std::size_t>(size));
    std::memcpy(bytes.data(), &value, bytes.size());
    return bytes;
}
} // namespace

bool needsWideIndices(const ArrayLayout& layout)
{
    std::int64_t reach = 0;
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
        if (layout.shape[axis] > kNarrowLimit || std::abs(layout.strides[axis]) > kNarrowLimit)
            return true;
        reach += std::max<std::int64_t>(layout.shape[axis] - 1, 0) * std::abs(layout.strides[axis]);
        if (reach >= kNarrowLimit)
            return true;
    }
    return elementCount(layout.shape) > kNarrowLimit;
}

Layout classifyLayout(const ArrayLayout& layout)
{
    return isDense(layout, Order::C) ? Layout::C : isDense(layout, Order::F) ? Layout::F : Layout::Any;
}

std::string mangledVariable(std::string_view name)
{
    if (name.find("::") == std::string_view::npos)
        return std::string(name);
    std::string mangled = "_ZN";
    while (!name.empty()) {
        const std::string_view part = name.substr(0, name.find("::"));
        mangled.append(std::to_string(part.size())).append(part);
        name.remove_prefix(std::min(part.size() + 2, name.size()));
    }
    return mangled + "E";
}

std::vector<AbiSlot> abiSlots(const ParameterAbi& parameter)
{
    if (parameter.passBy == PassBy::Value)
        return {{AbiSlot::Kind::Value, 0, parameter.element.size()}};
    if (parameter.passBy == PassBy::Symbol)
        return {};
    std::vector<AbiSlot> result{{AbiSlot::Kind::Pointer, 0, 8}};
    if (parameter.passBy != PassBy::Array)
        return result;
    const int size = parameter.wide ? 8 : 4;
    for (int axis = 0; axis < parameter.rank; ++axis)
        result.push_back({AbiSlot::Kind::Extent, axis, size});
    for (int axis = 0; parameter.layout == Layout::Any && axis < parameter.rank; ++axis)
        result.push_back({AbiSlot::Kind::Stride, axis, size});
    return result;
}

std::vector<Bytes> packArgument(const ParameterAbi& parameter, const KernelArgument& argument,
                                std::uint64_t bufferAddress)
{
    const ArrayLayout& layout = argument.layout;
    std::vector<Bytes> packed;
    for (const AbiSlot& slot : abiSlots(parameter)) {
        const auto axis = static_cast<std::size_t>(slot.axis);
        switch (slot.kind) {
        case AbiSlot::Kind::Value: packed.push_back(argument.value); break;
        case AbiSlot::Kind::Pointer:
            packed.push_back(lowBytes(bufferAddress + layout.offset * parameter.element.size(), slot.size));
            break;
        case AbiSlot::Kind::Extent: packed.push_back(lowBytes(layout.shape.at(axis), slot.size)); break;
        case AbiSlot::Kind::Stride: packed.push_back(lowBytes(layout.strides.at(axis), slot.size)); break;
        }
    }
    return packed;
}
} // namespace ks
