#include "core/export/cuda_library.h"

#include "core/base/codes.h"
#include "core/codegen/text.h"
#include "core/export/c_interface.h"
#include "core/export/launcher_body.h"
#include "core/prelude/sections.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace ks::exporting {
namespace {
using codegen::concat;

const prelude::Sections& launchSections()
{
    static const prelude::Sections sections({
#include "embedded/launch.cuh.inc"
        ,
#include "embedded/reductions.cuh.inc"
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

/// What goes into one .cu file.
struct TranslationUnit {
    std::vector<std::string> flags;
    const Program* handWritten = nullptr;
    std::vector<const Specialisation*> members;
};

std::vector<TranslationUnit> groupIntoUnits(const Bundle& bundle)
{
    std::vector<TranslationUnit> units;
    std::vector<const Specialisation*> chains;
    for (const Function& function : bundle.functions) {
        for (const Specialisation& each : function.specialisations) {
            if (each.form == Form::Chain) {
                chains.push_back(&each);
                continue;
            }
            const Program& program = each.program;
            auto unit = std::ranges::find_if(units, [&](const TranslationUnit& other) {
                return each.handWritten ? other.handWritten && other.handWritten->cuda == program.cuda
                                        : !other.handWritten && other.flags == nvccFlags(program);
            });
            if (unit == units.end())
                unit = units.insert(unit, {nvccFlags(program), each.handWritten ? &program : nullptr, {}});
            if (unit->handWritten && compilerFlags(*unit->handWritten) != compilerFlags(program))
                throw Error(Fault::Usage, codes::kExportConflict,
                            "one library cannot hold the same CUDA C++ twice, with different macros or options",
                            "export these set-ups one at a time, or to cupy, torch, ptx or cubin", program.sourcePath);
            unit->members.push_back(&each);
        }
    }
    units.at(0).members.insert(units[0].members.end(), chains.begin(), chains.end());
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

constexpr std::array kFloatHeaders{"cuda_bf16.h", "cuda_fp16.h", "cuda_fp8.h"};

/// Generated code in a namespace of its own, without the C linkage that would make its names clash.
std::string scopedText(std::string cuda, const std::string& scope)
{
    cuda.insert(0, "\n");
    for (const char* header : kFloatHeaders)
        replaceEverywhere(cuda, concat("\n#include <", header, ">\n\n"), "\n");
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
    std::set<std::string> includes;
    for (const Specialisation* each : unit.members) {
        if (each->form == Form::Chain) {
            launchers +=
                concat("\n", launcherPrototype(bundle, *each), "\n{\n", chainLauncherBody(bundle, *each), "}\n");
            continue;
        }
        const std::string scope =
            unit.handWritten ? "" : each->launcher.substr(each->launcher.find('_') + 1) + "_device";
        if (!unit.handWritten)
            kernels += concat(kernels.empty() ? "" : "\n", scopedText(each->program.cuda, scope));
        for (const char* header : kFloatHeaders) {
            if (each->program.cuda.find(concat("#include <", header, ">")) != std::string::npos)
                includes.insert(concat("#include <", header, ">\n"));
        }
        launchers += concat("\n", launcherPrototype(bundle, *each), "\n{\n    namespace host = ", stem, "_host;\n",
                            launcherBody(*each, scope, helpers), "}\n");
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
                       provenance(bundle), fmt::join(flags, " "), stem, bundle.name, fmt::join(includes, ""),
                       code + launchers);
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
