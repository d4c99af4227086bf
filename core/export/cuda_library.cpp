#include "core/export/cuda_library.h"

#include "core/codegen/text.h"
#include "core/export/c_interface.h"
#include "core/prelude/sections.h"

#include <fmt/format.h>

#include <algorithm>

namespace ks::exporting {
namespace {
using codegen::appendItem;
using codegen::concat;

const prelude::Sections& launchSections()
{
    static const prelude::Sections sections({
#include "embedded/launch.cuh.inc"
    });
    return sections;
}

void replaceEverywhere(std::string& text, std::string_view from, std::string_view to)
{
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
        text.replace(at, from.size(), to);
}

std::vector<std::string> nvccFlags(const Program& program)
{
    // Macros go into the text, where neither a shell nor nvcc can split them.
    std::vector<std::string> flags = compilerFlags(program);
    std::erase_if(flags, [](const std::string& flag) { return flag.starts_with("-D") && flag != "-DNDEBUG"; });
    return flags;
}

/// The body of one launcher.
class LauncherWriter {
public:
    LauncherWriter(const Specialisation& specialisation, std::string scope, std::set<std::string>& helpers)
        : m_each(specialisation), m_scope(std::move(scope)), m_helpers(helpers),
          m_parameters(cParameters(specialisation))
    {
    }

    std::string write()
    {
        if (m_each.form == Form::Kernel)
            writeKernel();
        else
            writeFunction();
        return m_body;
    }

private:
    std::string helper(const std::string& name)
    {
        m_helpers.insert(name);
        return "host::" + name;
    }

    void line(const std::string& text) { m_body += concat("    ", text, "\n"); }

    void refuseIf(const std::string& condition, std::string_view status)
    {
        m_body += fmt::format("    if ({})\n        return {};\n", condition, status);
    }

    [[nodiscard]] std::string kernelAddress(const Entry& entry) const
    {
        return concat("(const void*)&", m_scope, "::", entry.name);
    }

    /// An lvalue with the scalar as the kernel takes it.
    std::string scalar(const CParameter& item)
    {
        if (item.parameter.element.dtype != DType::F16)
            return item.name;
        line(fmt::format("const __half {} = __float2half({});", item.local, item.name));
        return item.local;
    }

    void declareArray(const CParameter& item, const std::string& rank, bool columnMajor)
    {
        line(fmt::format("const {} {}({}, {}, {}, {}{});", helper("Array"), item.local, item.name,
                         item.parameter.element.size(), rank,
                         item.shape.empty() ? "nullptr, nullptr" : concat(item.shape, ", ", item.strides),
                         columnMajor ? ", 'F'" : ""));
    }

    void checkArrays()
    {
        const std::vector<ParameterAbi>& abi = m_each.entry().parameters;
        std::vector<std::string> faults;
        for (std::size_t i = 0; i < abi.size(); ++i) {
            if (abi[i].passBy != PassBy::Array)
                continue;
            const std::string& array = m_parameters[i].local;
            declareArray(m_parameters[i], std::to_string(abi[i].rank), abi[i].layout == Layout::F);
            std::string fault = concat("!", array, ".valid");
            if (abi[i].layout != Layout::Any)
                fault += fmt::format(" || !{}.has_layout('{}')", array, layoutLetter(abi[i].layout));
            faults.push_back(abi[i].wide ? fault : concat(fault, " || !", array, ".is_narrow()"));
            for (std::size_t j = 0; m_each.distinctArrays && j < i; ++j) {
                if (abi[j].passBy == PassBy::Array && (abi[i].written || abi[j].written))
                    faults.push_back(concat(array, ".may_overlap(", m_parameters[j].local, ")"));
            }
        }
        if (!faults.empty())
            refuseIf(fmt::format("{}", fmt::join(faults, " ||\n        ")), "cudaErrorInvalidValue");
    }

    void chooseGeometry()
    {
        const Launch& launch = m_each.launch;
        const auto dim3 = [](const Dim3& extents) {
            return fmt::format("dim3({}, {}, {})", extents.x, extents.y, extents.z);
        };
        line(fmt::format("const dim3 block = {}(geometry ? geometry->block : nullptr, {});", helper("given_or"),
                         dim3(launch.block)));
        std::string grid;
        if (m_each.launch.cover.empty()) {
            std::vector<std::string> same{fmt::format("block.x == {} && block.y == {} && block.z == {}", launch.block.x,
                                                      launch.block.y, launch.block.z)};
            for (std::size_t i = 0; i < m_parameters.size(); ++i) {
                if (!m_parameters[i].shape.empty())
                    same.push_back(fmt::format("{}({}, {{{}}})", helper("has_shape"), m_parameters[i].local,
                                               joinNumbers(launch.arguments[i].layout.shape)));
            }
            grid = fmt::format("{}\n            ? {}\n            : dim3(0)", fmt::join(same, " &&\n        "),
                               dim3(launch.grid));
        } else {
            grid = helper("covering") + "(block";
            for (const CoveredAxis& covered : m_each.launch.cover) {
                appendItem(grid, m_parameters[covered.parameter].local +
                                     (covered.axis < 0 ? ".size()" : fmt::format(".shape[{}]", covered.axis)));
            }
            grid += ')';
        }
        line(fmt::format("const dim3 grid = {}(geometry ? geometry->grid : nullptr,\n        {});", helper("given_or"),
                         grid));
        refuseIf("grid.x == 0 || grid.y == 0 || grid.z == 0",
                 m_each.launch.cover.empty() ? "cudaErrorInvalidConfiguration" : "cudaSuccess");
        if (m_each.narrowGrid)
            refuseIf(concat("!", helper("is_narrow_grid"), "(grid, block)"), "cudaErrorInvalidConfiguration");
    }

    void writeKernel()
    {
        const Entry& entry = m_each.entry();
        checkArrays();
        chooseGeometry();
        m_body += '\n';
        line(helper("Arguments") + " arguments;");
        for (std::size_t i = 0; i < m_parameters.size(); ++i) {
            const ParameterAbi& abi = entry.parameters[i];
            const CParameter& item = m_parameters[i];
            if (abi.passBy == PassBy::Array)
                line(fmt::format("arguments.array({}, '{}', {});", item.local, layoutLetter(abi.layout), abi.wide));
            else if (abi.passBy == PassBy::Value && abi.element.dtype == DType::Record)
                line(fmt::format("arguments.value({}, {});", item.name, abi.element.size()));
            else
                line(fmt::format("arguments.value({});", abi.passBy == PassBy::Value ? scalar(item) : item.name));
        }
        line(fmt::format("return arguments.launch({}, grid, block,\n        geometry && geometry->shared_bytes ? "
                         "geometry->shared_bytes : {}, stream{});",
                         kernelAddress(entry), m_each.launch.sharedBytes, entry.cooperative ? ", true" : ""));
    }

    void writeFunction()
    {
        line(fmt::format("static const std::vector<{}> variants = {{", helper("Variant")));
        for (const PortableKernel& kernel : m_each.portable.kernels) {
            const Entry& entry = m_each.program.entries.at(kernel.entry);
            std::string layouts;
            Shape ranks;
            for (const ParameterAbi& abi : entry.parameters) {
                layouts += layoutLetter(abi.layout);
                ranks.push_back(abi.rank);
            }
            std::string tunedFor;
            for (const ArrayLayout& layout : kernel.tunedFor)
                tunedFor += fmt::format("{}{{{{{}}}, {{{}}}}}", tunedFor.empty() ? "" : ", ", joinNumbers(layout.shape),
                                        joinNumbers(layout.strides));
            line(fmt::format("    {{{}, {}, {}, {}, {}, {}, \"{}\", {{{}}}, {{{}}}}},", kernelAddress(entry),
                             kernel.rank, kernel.vector, kernel.wide, kernel.threads, kernel.itemsPerBlock, layouts,
                             joinNumbers(ranks), tunedFor));
        }
        line("};");
        if (m_each.form == Form::Reduction) {
            declareArray(m_parameters[0], m_parameters[0].rank, false);
            return line(fmt::format("return {}({}, {}, variants, stream);", helper("reduce"), m_parameters[0].local,
                                    m_parameters[1].name));
        }
        std::vector<std::string> dimensions;
        std::string operands;
        for (std::size_t i = 0; i < m_parameters.size(); ++i) {
            const CParameter& item = m_parameters[i];
            if (!item.parameter.isArray) {
                appendItem(operands, fmt::format("{{&{0}, sizeof {0}}}", scalar(item)));
                continue;
            }
            Shape core;
            for (const std::string& name : m_each.portable.operands[i].core) {
                core.push_back(std::ranges::find(dimensions, name) - dimensions.begin());
                if (core.back() == std::ssize(dimensions))
                    dimensions.push_back(name);
            }
            declareArray(item, item.rank, false);
            const bool plain = core.empty() && !item.parameter.written;
            appendItem(operands, plain ? item.local
                                       : fmt::format("{{{}, {{{}}}, {}}}", item.local, joinNumbers(core),
                                                     item.parameter.written));
        }
        line(fmt::format("return {}({{{}}}, variants, stream);", helper("broadcast"), operands));
    }

    const Specialisation& m_each;
    std::string m_scope;
    std::set<std::string>& m_helpers;
    std::vector<CParameter> m_parameters;
    std::string m_body;
};

/// What goes into one .cu file.
struct TranslationUnit {
    std::vector<std::string> flags;
    const Program* handWritten = nullptr;
    std::vector<const Specialisation*> members;
};

std::vector<TranslationUnit> groupIntoUnits(const Bundle& bundle)
{
    std::vector<TranslationUnit> units;
    for (const Function& function : bundle.functions) {
        for (const Specialisation& each : function.specialisations) {
            const Program& program = each.program;
            auto unit = std::ranges::find_if(units, [&](const TranslationUnit& other) {
                return each.handWritten ? other.handWritten && other.handWritten->cuda == program.cuda
                                        : !other.handWritten && other.flags == nvccFlags(program);
            });
            if (unit == units.end())
                unit = units.insert(unit, {nvccFlags(program), each.handWritten ? &program : nullptr, {}});
            if (unit->handWritten && compilerFlags(*unit->handWritten) != compilerFlags(program))
                throw Error(Fault::Usage, "export-conflict",
                            "one library cannot hold the same CUDA C++ twice, with different macros or options",
                            "export these set-ups one at a time, or to cupy, torch, ptx or cubin", program.sourcePath);
            unit->members.push_back(&each);
        }
    }
    return units;
}

/// The user's headers go to include/, wherever they were, so that nothing is written outside the export's folder.
std::string handWrittenText(const Program& program, std::vector<File>& headers)
{
    std::vector<std::pair<std::string, std::string>> renamed;
    for (const SourceFile& header : program.headers) {
        const std::string base = header.path.substr(header.path.find_last_of('/') + 1);
        const std::string stem = codegen::safeIdentifier(base.substr(0, base.find_last_of('.')));
        renamed.emplace_back(header.path, fmt::format("{}_{}.cuh", stem, headers.size() + renamed.size()));
    }
    const auto redirected = [&renamed](std::string text, std::string_view folder) {
        for (const auto& [from, to] : renamed) {
            for (const char* lead : {"include ", "include"}) {
                replaceEverywhere(text, concat(lead, "\"", from, "\""), concat(lead, "\"", folder, to, "\""));
                replaceEverywhere(text, concat(lead, "<", from, ">"), concat(lead, "\"", folder, to, "\""));
            }
        }
        return text;
    };
    for (std::size_t i = 0; i < renamed.size(); ++i)
        headers.push_back({"include/" + renamed[i].second, redirected(program.headers[i].text, "")});

    std::string defined;
    std::string undefined;
    for (const auto& [name, value] : program.macros) {
        defined += concat("#define ", name, " ", codegen::safeComment(value), "\n");
        undefined += concat("#undef ", name, "\n");
    }
    if (program.cuda.find("main(") != std::string::npos || program.cuda.find("main (") != std::string::npos) {
        defined += "#define main [[maybe_unused]] static unused_main\n";
        undefined += "#undef main\n";
    }
    return concat(defined, redirected(program.cuda, "include/"), program.cuda.ends_with('\n') ? "" : "\n", undefined);
}

/// Generated code in a namespace of its own, without the C linkage that would make its names clash.
std::string scopedText(std::string cuda, const std::string& scope)
{
    cuda.insert(0, "\n");
    replaceEverywhere(cuda, "\n#include <cuda_fp16.h>\n\n", "\n");
    replaceEverywhere(cuda, "\nextern \"C\" __global__ ", "\n__global__ ");
    replaceEverywhere(cuda, "\nextern \"C\" {\n__device__ Status ks_status;\n}", "\n__device__ Status ks_status;");
    return concat("namespace ", scope, " {", cuda, "} // namespace ", scope, "\n");
}

std::string unitText(const Bundle& bundle, const TranslationUnit& unit, const std::string& stem,
                     std::vector<File>& headers)
{
    std::string kernels = unit.handWritten ? handWrittenText(*unit.handWritten, headers) : "";
    std::string launchers;
    std::set<std::string> helpers;
    bool usesHalf = false;
    for (const Specialisation* each : unit.members) {
        const std::string scope =
            unit.handWritten ? "" : each->launcher.substr(each->launcher.find('_') + 1) + "_device";
        if (!unit.handWritten)
            kernels += concat(kernels.empty() ? "" : "\n", scopedText(each->program.cuda, scope));
        usesHalf |= each->program.cuda.starts_with("#include <cuda_fp16.h>");
        launchers += concat("\n", launcherPrototype(bundle, *each), "\n{\n    namespace host = ", stem, "_host;\n",
                            LauncherWriter(*each, scope, helpers).write(), "}\n");
    }
    std::vector<std::string> flags = unit.flags;
    flags.insert(flags.begin(), "-std=c++17 -arch=native");
    const std::string host = concat("// The launch code (SPDX-License-Identifier: MIT-0).\nnamespace ", stem,
                                    "_host {\n", launchSections().text(helpers), "} // namespace ", stem, "_host\n");
    // The user's macros must not reach the launch code.
    const std::string code = unit.handWritten ? concat(host, "\n", kernels) : concat(kernels, "\n", host);
    return fmt::format(R"(// {0}
// Build with: nvcc {1} -c {2}.cu
#include "{3}.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>
{4}
{5})",
                       provenance(bundle), fmt::join(flags, " "), stem, bundle.name,
                       usesHalf ? "#include <cuda_fp16.h>\n" : "", code + launchers);
}
} // namespace

std::vector<File> CudaLibrary::files() const
{
    std::vector<File> all;
    all.reserve(sources.size() + headers.size());
    for (const Source& source : sources)
        all.push_back(source.file);
    all.insert(all.end(), headers.begin(), headers.end());
    return all;
}

CudaLibrary cudaLibrary(const Bundle& bundle)
{
    CudaLibrary library{.headers = {launcherHeader(bundle)}};
    for (const TranslationUnit& unit : groupIntoUnits(bundle)) {
        const std::string stem =
            library.sources.empty() ? bundle.name : fmt::format("{}_{}", bundle.name, library.sources.size() + 1);
        library.sources.push_back({{stem + ".cu", unitText(bundle, unit, stem, library.headers)}, unit.flags});
    }
    return library;
}
} // namespace ks::exporting
