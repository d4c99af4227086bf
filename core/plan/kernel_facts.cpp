#include "core/plan/kernel_facts.h"

#include "core/data/arguments.h"

#include <cstring>
#include <fmt/format.h>

namespace ks::planning {
namespace {
std::optional<std::int64_t> integerArgument(const ir::Type& type, const KernelArgument& argument)
{
    if (!type.isScalar() || !isInteger(type.dtype) || std::ssize(argument.value) != sizeOf(type.dtype))
        return std::nullopt;
    std::int64_t value = 0;
    const HostArray wide = data::convertScalar({.element = {type.dtype}, .data = argument.value}, DType::I64);
    std::memcpy(&value, wide.data.data(), sizeof value);
    return value < 0 && isUnsigned(type.dtype) ? std::nullopt : std::optional(value);
}
} // namespace

KernelFacts::KernelFacts(const ir::Module& analysedModule, const ir::Function& analysedKernel, const Launch& launch,
                         const std::vector<std::optional<Shape>>& pointerLengths)
    : module(analysedModule), kernel(analysedKernel),
      indices(ir::analyseIndices(module, kernel)), arguments{.shapes = pointerLengths}
{
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
        const KernelArgument& argument = launch.arguments[i];
        if (pointerLengths.empty())
            arguments.shapes.push_back(argument.buffer >= 0 ? std::optional(argument.layout.shape) : std::nullopt);
        arguments.scalars.push_back(integerArgument(kernel.variables[i].type, argument));
    }
}

ir::LaunchValues KernelFacts::valuesFor(const Dim3& grid, const Dim3& block) const
{
    ir::LaunchValues values = arguments;
    for (int axis = 0; axis < 3; ++axis) {
        values.setGrid(axis, along(grid, axis));
        values.setBlock(axis, along(block, axis));
    }
    return values;
}

int KernelFacts::axes() const
{
    const auto reads = [this](int axis) {
        return (indices.registers &
                (ir::sourceOf(ir::Special::ThreadX, axis) | ir::sourceOf(ir::Special::BlockX, axis))) != 0;
    };
    return reads(2) ? 3 : reads(1) ? 2 : 1;
}

std::string KernelFacts::arrayName(int parameter) const
{
    return parameter < 0 ? "an array" : fmt::format("'{}'", kernel.variables[parameter].name);
}

std::int64_t& along(Dim3& dim, int axis)
{
    return axis == 0 ? dim.x : axis == 1 ? dim.y : dim.z;
}

std::int64_t along(const Dim3& dim, int axis)
{
    return axis == 0 ? dim.x : axis == 1 ? dim.y : dim.z;
}

std::string geometryText(const Dim3& dim)
{
    return dim.z > 1   ? fmt::format("{},{},{}", dim.x, dim.y, dim.z)
           : dim.y > 1 ? fmt::format("{},{}", dim.x, dim.y)
                       : std::to_string(dim.x);
}

Diagnostic& warnAt(const Request& request, Translation& translation, const char* code, const SourceSpan& span,
                   std::string message, std::string help)
{
    return translation.diagnostics.emplace_back(
        Diagnostic{.severity = Severity::Warning,
                   .code = code,
                   .file = request.source.path,
                   .span = span.line != 0 && span.file == 0 ? span : request.kernel.span,
                   .message = std::move(message),
                   .help = std::move(help)});
}
} // namespace ks::planning
