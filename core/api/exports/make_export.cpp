#include "core/api/exports/specialise.h"
#include "core/export/cuda_library.h"
#include "core/export/description.h"
#include "core/export/python_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace ks::api {
namespace {
struct ExportTargetWords {
    std::string_view name;
    std::string_view summary;
};
constexpr std::array<ExportTargetWords, 6> kExportTargets{{
    {"cuda", "A .cu file and a header, with plain C launchers."},
    {"cmake", "A CMake library project, with a self-test against this run's outputs."},
    {"cupy", "A typed Python module for CuPy arrays."},
    {"torch", "A typed Python module with a PyTorch custom operator that works under torch.compile."},
    {"ptx", "PTX for each architecture, with a JSON description of how to launch it."},
    {"cubin", "Machine code for each architecture, with a JSON description of how to launch it."},
}};

/// An architecture goes into file names and CMake text, so its spelling is checked before any compiler sees it.
void requireArchitectureName(std::string_view name)
{
    std::string_view digits = name.substr(name.starts_with("sm_") ? 3 : name.size());
    if (digits.ends_with('a') || digits.ends_with('f'))
        digits.remove_suffix(1);
    if (digits.size() < 2 || digits.size() > 3 || digits.find_first_not_of("0123456789") != std::string_view::npos)
        throw Error(Fault::Usage, "bad-architecture", fmt::format("'{}' is not an architecture", name),
                    "write it as sm_80 or sm_90");
}

std::vector<std::string> chooseArchitectures(const ExportRequest& request, Engine& engine)
{
    std::vector<std::string> chosen;
    const auto add = [&chosen](const std::string& name) {
        requireArchitectureName(name);
        if (std::ranges::find(chosen, name) == chosen.end())
            chosen.push_back(name);
    };
    std::ranges::for_each(request.architectures, add);
    for (const Setup& setup : request.setups) {
        if (request.architectures.empty() && !setup.options.arch.empty())
            add(setup.options.arch);
    }
    if (chosen.empty()) {
        const std::vector<DeviceInfo> devices = engine.machine().devices;
        add(devices.empty() || devices[0].arch.empty() ? "sm_90" : devices[0].arch);
    }
    return chosen;
}

std::vector<exporting::File> exportImages(const ExportRequest& request, const exporting::Bundle& bundle, Engine& engine)
{
    const bool cubin = request.target == ExportTarget::Cubin;
    const bool several = bundle.functions.size() > 1 || bundle.functions[0].specialisations.size() > 1;
    const std::vector<std::string> architectures = chooseArchitectures(request, engine);
    std::vector<exporting::File> files;
    std::map<std::string, exporting::CompiledImages> images;
    for (const exporting::Function& function : bundle.functions) {
        for (const exporting::Specialisation& each : function.specialisations) {
            const std::string stem =
                several ? fmt::format("{}.{}", bundle.name, each.launcher.substr(each.launcher.find('_') + 1))
                        : bundle.name;
            exporting::CompiledImages& own = images[each.launcher];
            const Translation translation = translate(request.source, each.setup, {.portable = true});
            for (const std::string& architecture : architectures) {
                const CompileReport report = engine.compile(translation, {.arch = architecture, .cubin = cubin});
                if (report.fault != Fault::None)
                    throw exports::Refusal{report.fault, report.diagnostics};
                own.files[architecture] = fmt::format("{}.{}.{}", stem, architecture, cubin ? "cubin" : "ptx");
                own.symbols.clear();
                for (const KernelResources& resources : report.resources)
                    own.symbols.push_back(resources.symbol);
                files.push_back({own.files[architecture], cubin ? report.cubin : report.ptx.text, cubin});
            }
        }
    }
    files.insert(cubin ? files.begin() : files.end(), exporting::describeImages(bundle, images));
    return files;
}

std::vector<exporting::File> exportProject(const ExportRequest& request, const exporting::Bundle& bundle,
                                           Engine& engine)
{
    const std::vector<std::string> architectures = chooseArchitectures(request, engine);
    std::vector<exporting::File> data;
    std::vector<exporting::TestCase> cases;
    for (const exporting::Function& function : bundle.functions) {
        for (const exporting::Specialisation& each : function.specialisations)
            cases.push_back(exports::recordRun(request, each, engine, data));
    }
    std::vector<exporting::File> files = exporting::cmakeProject(bundle, architectures, cases);
    std::ranges::move(data, std::back_inserter(files));
    return files;
}

std::vector<exporting::File> exportFiles(const ExportRequest& request, const exporting::Bundle& bundle, Engine& engine)
{
    switch (request.target) {
    case ExportTarget::Cuda: return exporting::cudaLibrary(bundle).files();
    case ExportTarget::Cmake: return exportProject(request, bundle, engine);
    case ExportTarget::Cupy: return {exporting::pythonModule(bundle, exporting::Framework::Cupy)};
    case ExportTarget::Torch: return {exporting::pythonModule(bundle, exporting::Framework::Torch)};
    default: return exportImages(request, bundle, engine);
    }
}
} // namespace

std::vector<ExportTarget> exportTargets()
{
    return {ExportTarget::Cuda,  ExportTarget::Cmake, ExportTarget::Cupy,
            ExportTarget::Torch, ExportTarget::Ptx,   ExportTarget::Cubin};
}

std::string_view exportTargetName(ExportTarget target)
{
    return kExportTargets.at(static_cast<std::size_t>(target)).name;
}

std::optional<ExportTarget> parseExportTarget(std::string_view name)
{
    for (const ExportTarget target : exportTargets()) {
        if (exportTargetName(target) == name)
            return target;
    }
    return std::nullopt;
}

std::string_view exportTargetSummary(ExportTarget target)
{
    return kExportTargets.at(static_cast<std::size_t>(target)).summary;
}

Export makeExport(const ExportRequest& request, Engine& engine)
{
    Export result;
    try {
        if (request.setups.empty())
            throw Error(Fault::Usage, "nothing-to-export", "no set-up was chosen", "choose at least one");
        const bool python = request.target == ExportTarget::Cupy || request.target == ExportTarget::Torch;
        std::vector<exporting::Specialisation> specialisations;
        specialisations.reserve(request.setups.size());
        for (const Setup& setup : request.setups)
            specialisations.push_back(
                exports::specialise(request.source, setup, python ? &engine : nullptr, result.diagnostics));
        const exporting::Bundle bundle =
            exporting::assemble(request.name, request.source.path, std::move(specialisations));
        for (exporting::File& file : exportFiles(request, bundle, engine))
            result.files.push_back({std::move(file.name), std::move(file.content), file.binary});
        return result;
    } catch (const exports::Refusal& refusal) {
        return {refusal.fault, refusal.diagnostics, {}};
    } catch (const Error& error) {
        return {error.fault(), {error.diagnostic()}, {}};
    } catch (const std::exception& error) {
        return {Fault::Environment,
                {{.code = "internal",
                  .file = request.source.path,
                  .message = fmt::format("the export failed: {}", error.what())}},
                {}};
    }
}
} // namespace ks::api
