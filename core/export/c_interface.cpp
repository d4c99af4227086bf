#include "core/export/c_interface.h"

#include "core/codegen/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace ks::exporting {
namespace {
using codegen::concat;

/// C has no float16: a scalar is passed as a float, and an array, like one of records, as void*.
std::string_view cTypeOf(const Parameter& parameter)
{
    const DType dtype = parameter.element.dtype;
    return isNarrowFloat(dtype) && !parameter.isArray ? "float" : traitsOf(dtype).c;
}

std::string describeArray(const Specialisation& each, std::size_t index, const Parameter& parameter)
{
    const ElementType& element = parameter.element;
    std::string text = element.dtype == DType::Record ? fmt::format("records of {} bytes", element.size())
                                                      : std::string(dtypeName(element.dtype));
    if (each.form == Form::Chain)
        return fmt::format("{}, {}-D{}", text, each.launch.arguments[index].layout.shape.size(),
                           parameter.written ? ", written" : "");
    if (each.form != Form::Kernel) {
        const std::vector<std::string>& core = each.portable.operands[index].core;
        if (!core.empty())
            text += fmt::format(", last axes ({})", fmt::join(core, ", "));
        if (parameter.written)
            text += each.foldsAllAxes()      ? ", one element on the device"
                    : each.form == Form::Map ? ", written, with the broadcast shape"
                                             : fmt::format(", written, with the broadcast shape less its axis {}",
                                                           each.setup.axis.value_or(0));
        return text;
    }
    const ParameterAbi& abi = each.entry().parameters[index];
    if (abi.passBy == PassBy::Array) {
        text += fmt::format(", {}-D", abi.rank);
        if (abi.layout != Layout::Any)
            text += abi.rank < 2 ? ", dense" : abi.layout == Layout::C ? ", dense row-major" : ", dense column-major";
    }
    if (each.launch.cover.empty())
        text += ", exported with the shape " + formatShape(each.launch.arguments[index].layout.shape);
    return text;
}

std::string describeLauncher(const Specialisation& each)
{
    const auto line = [](const std::string& text) { return concat("// ", codegen::safeComment(text), "\n"); };
    std::string text = line(concat(each.kernel, each.usedToReduce ? ".reduce" : "", ": ",
                                   each.form == Form::Chain ? "calls the other launchers in order" : each.signature));
    const std::vector<CParameter> parameters = cParameters(each);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (parameters[i].parameter.isArray)
            text += line(concat("  ", parameters[i].name, ": ", describeArray(each, i, parameters[i].parameter)));
    }
    if (each.form != Form::Kernel)
        return text;
    const Launch& launch = each.launch;
    const std::string grid = each.launch.cover.empty() ? formatShape({launch.grid.x, launch.grid.y, launch.grid.z})
                                                       : "covering " + parameters[each.launch.cover[0].parameter].name;
    return text + line(fmt::format("  By default: grid {}, block {}, {} bytes of dynamic shared memory.", grid,
                                   formatShape({launch.block.x, launch.block.y, launch.block.z}), launch.sharedBytes));
}
} // namespace

std::vector<CParameter> cParameters(const Specialisation& specialisation)
{
    codegen::NameScope names;
    for (const char* name : {"geometry", "stream", "arguments", "variants", "operands", "measured", "fold", "block",
                             "grid", "complex", "I", "host"})
        names.reserve(name);
    if (specialisation.form == Form::Chain) {
        names.reserve("round");
        names.reserve("status");
    }
    std::vector<CParameter> list;
    for (const Parameter& parameter : parametersOf(specialisation))
        list.push_back({parameter, std::string(cTypeOf(parameter)), names.takeGlobal(parameter.name)});
    for (std::size_t i = 0; i < list.size(); ++i) {
        CParameter& item = list[i];
        const bool kernel = specialisation.form == Form::Kernel;
        const bool shaped = kernel
                                ? specialisation.entry().parameters[i].passBy == PassBy::Array
                                : item.parameter.isArray && !(specialisation.foldsAllAxes() && item.parameter.written);
        if (shaped && !kernel)
            item.rank = names.take(item.name + "_rank");
        if (shaped && (!kernel || specialisation.entry().parameters[i].rank > 0)) {
            item.shape = names.take(item.name + "_shape");
            item.strides = names.take(item.name + "_strides");
        }
        item.local = names.take(item.name + (item.parameter.isArray ? "_array" : "_value"));
    }
    return list;
}

std::string launcherPrototype(const Bundle& bundle, const Specialisation& specialisation)
{
    std::vector<std::string> lines;
    for (const CParameter& item : cParameters(specialisation)) {
        const bool pointer = item.parameter.isArray || item.parameter.element.dtype == DType::Record;
        std::string line =
            concat(pointer && !item.parameter.written ? "const " : "", item.type, pointer ? "* " : " ", item.name);
        if (!item.rank.empty())
            line += ", int " + item.rank;
        if (!item.shape.empty())
            line += concat(", const int64_t* ", item.shape, ", const int64_t* ", item.strides);
        lines.push_back(std::move(line));
    }
    lines.push_back(concat(specialisation.form == Form::Kernel ? "const " + bundle.name + "_geometry* geometry, " : "",
                           "cudaStream_t stream"));
    return fmt::format("cudaError_t {}(\n    {})", specialisation.launcher, fmt::join(lines, ",\n    "));
}

File launcherHeader(const Bundle& bundle)
{
    std::string declarations;
    const auto isKernel = [](const Function& function) { return function.specialisations[0].form == Form::Kernel; };
    if (std::ranges::any_of(bundle.functions, isKernel)) {
        declarations = fmt::format(R"(
// A null geometry, or a member that is all zeros, takes the kernel's default. A fixed default grid suits only the
// shapes and block that it was exported with; a launcher that is given others returns cudaErrorInvalidConfiguration.
typedef struct {{
    unsigned grid[3];
    unsigned block[3];
    size_t shared_bytes;
}} {}_geometry;
)",
                                   bundle.name);
    }
    for (const Function& function : bundle.functions) {
        for (const Specialisation& each : function.specialisations)
            declarations += concat("\n", describeLauncher(each), launcherPrototype(bundle, each), ";\n");
    }
    return {bundle.name + ".h", fmt::format(R"(// {}
//
// Each launcher queues its work on the stream and returns. Data pointers are device pointers; shapes and strides are
// host arrays. Strides count elements, and null strides mean dense. cudaErrorInvalidValue means that the arrays have
// the wrong shapes or layout, that a written one overlaps another, or that one spans over 2^30 elements where the
// kernel was exported for less.
#pragma once
#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif
{}
#ifdef __cplusplus
}}
#endif
)",
                                            provenance(bundle), declarations)};
}
} // namespace ks::exporting
