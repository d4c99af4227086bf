#include "core/export/python_plain.h"

#include "core/export/python_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ks::exporting {
namespace {
/// Its letter in Python's struct module, or 0.
char structLetter(DType dtype)
{
    static const std::map<std::string_view, char> letters{
        {"bool", '?'},   {"int8", 'b'},  {"uint8", 'B'},  {"int16", 'h'},   {"uint16", 'H'},  {"int32", 'i'},
        {"uint32", 'I'}, {"int64", 'q'}, {"uint64", 'Q'}, {"float16", 'e'}, {"float32", 'f'}, {"float64", 'd'}};
    const auto found = letters.find(dtypeName(dtype));
    return found != letters.end() ? found->second : '\0';
}

std::string refusal(const std::string& condition, const std::string& message)
{
    return fmt::format("    if {}:\n        raise ValueError({})\n", condition, pythonString(message));
}

std::string gridStatements(const Specialisation& kernel, const std::vector<std::string>& names, bool torch)
{
    const Launch& launch = kernel.launch;
    const std::string block = formatShape({launch.block.x, launch.block.y, launch.block.z});
    std::string text = fmt::format("    block = _extents(\"block\", {} if block is None else block)\n", block);
    std::vector<std::string> extents;
    extents.reserve(launch.cover.size());
    for (const CoveredAxis& axis : launch.cover)
        extents.push_back(fmt::format("-(-{}.{} // block[{}])", names[axis.parameter],
                                      axis.axis >= 0 ? fmt::format("shape[{}]", axis.axis)
                                      : torch        ? "numel()"
                                                     : "size",
                                      extents.size()));
    const std::string grid =
        extents.empty() ? formatShape({launch.grid.x, launch.grid.y, launch.grid.z}) : pythonTuple(extents);
    if (extents.empty()) {
        std::string changed = "block != " + block;
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (launch.arguments[i].buffer >= 0)
                changed += fmt::format(" or {}.shape != {}", names[i], formatShape(launch.arguments[i].layout.shape));
        }
        text += refusal("grid is None and (" + changed + ")",
                        "pass grid=: the exported " + grid + " is for the exported shapes and block only");
    }
    text += fmt::format("    grid = _extents(\"grid\", {} if grid is None else grid)\n", grid);
    if (kernel.narrowGrid)
        text += refusal("max(map(operator.mul, grid, block)) > 1 << 30",
                        "the grid has over 2**30 threads along an axis; export the kernel with one that large");
    return text;
}
} // namespace

bool isPlainKernel(const Function& function)
{
    const Specialisation& first = function.specialisations.front();
    if (function.specialisations.size() > 1 || first.form != Form::Kernel || !first.portable.measured.passes.empty())
        return false;
    const std::vector<ParameterAbi>& parameters = first.entry().parameters;
    const auto isPlain = [](const ParameterAbi& abi) {
        // The body uses these built-ins and modules, which a parameter would hide.
        const bool hides = abi.name == "max" || abi.name == "map" || abi.name == "operator" || abi.name == "cupy" ||
                           abi.name == "ValueError";
        const bool dense = abi.passBy == PassBy::Array && abi.layout == Layout::C && !abi.wide;
        return !hides && structLetter(abi.element.dtype) != '\0' && (dense || abi.passBy == PassBy::Value);
    };
    return std::ranges::all_of(parameters, isPlain) &&
           std::ranges::count(parameters, PassBy::Array, &ParameterAbi::passBy) > 0;
}

std::string plainKernelBody(const Specialisation& kernel, const std::vector<std::string>& names,
                            const std::string& program, Framework framework)
{
    const bool torch = framework == Framework::Torch;
    const std::vector<ParameterAbi>& abi = kernel.entry().parameters;
    std::vector<std::string> arguments;
    std::vector<std::string> devices;
    std::vector<std::string> overlaps;
    for (std::size_t i = 0; i < abi.size(); ++i) {
        if (abi[i].passBy == PassBy::Value) {
            arguments.push_back(fmt::format("_scalar({}, {}, \"{}\")", pythonString(names[i]), names[i],
                                            structLetter(abi[i].element.dtype)));
            continue;
        }
        arguments.push_back(fmt::format("*_array({}, {}, \"{}\", {})", pythonString(names[i]), names[i],
                                        dtypeName(abi[i].element.dtype), abi[i].rank));
        devices.push_back(names[i] + ".device");
        for (std::size_t j = 0; kernel.distinctArrays && j < i; ++j) {
            if (abi[j].passBy == PassBy::Array && (abi[i].written || abi[j].written))
                overlaps.push_back(
                    fmt::format("{}may_share_memory({}, {})", torch ? "_" : "cupy.", names[j], names[i]));
        }
    }
    std::string text = pythonFilled("    _arguments = [", arguments, ", ", "]\n");
    std::vector<std::string> faults;
    for (std::size_t i = 1; i < devices.size(); ++i)
        faults.push_back(devices[i] + " != " + devices[0]);
    faults.insert(faults.end(), overlaps.begin(), overlaps.end());
    if (!faults.empty())
        text += pythonFilled("    if (", faults, " or ", "):\n") +
                fmt::format("        raise ValueError(\"the arrays are on different GPUs{}\")\n",
                            overlaps.empty() ? "" : ", or a written one overlaps another");
    const std::int64_t shared = kernel.launch.sharedBytes;
    return text + gridStatements(kernel, names, torch) +
           fmt::format("    if 0 not in grid:\n        _queue({}, {}, {}.{}, grid, block, _arguments, {})\n", program,
                       pythonString(kernel.entry().name), devices[0], torch ? "index" : "id",
                       shared == 0 ? "shared_bytes or 0"
                                   : fmt::format("{} if shared_bytes is None else shared_bytes", shared));
}
} // namespace ks::exporting
