#include "core/base/codes.h"
#include "core/export/cuda_library.h"
#include "core/export/description.h"
#include "core/export/python_module.h"
#include "core/export_driver/specialise.h"
#include "core/plan/translate.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace ks::exporting {
namespace {
/// An architecture goes into file names and CMake text, so its spelling is checked before any compiler sees it.
void requireArchitectureName(std::string_view name)
{
    std::string_view digits = name.substr(name.starts_with("sm_") ? 3 : name.size());
    if (digits.ends_with('a') || digits.ends_with('f'))
        digits.remove_suffix(1);
    if (digits.size() < 2 || digits.size() > 3 || digits.find_first_not_of("0123456789") != std::string_view::npos)
        throw Error(Fault::Usage, codes::kBadArchitecture, fmt::format("'{}' is not an architecture", name),
                    "write it as sm_80 or sm_90");
}

std::vector<std::string> chooseArchitectures(const ExportRequest& request, const Services& services)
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
        const std::vector<DeviceInfo> devices = services.machine().devices;
        add(devices.empty() || devices[0].arch.empty() ? "sm_90" : devices[0].arch);
    }
    return chosen;
}

std::vector<File> exportImages(const ExportRequest& request, const Bundle& bundle, const Services& services)
{
    const bool cubin = request.target == ExportTarget::Cubin;
    const bool several = bundle.functions.size() > 1 ||
                         std::ranges::count(bundle.functions[0].specialisations, false, &Specialisation::implied) > 1;
    const std::vector<std::string> architectures = chooseArchitectures(request, services);
    std::vector<File> files;
    std::map<std::string, CompiledImages> images;
    for (const Function& function : bundle.functions) {
        for (const Specialisation& each : function.specialisations) {
            if (each.form == Form::Chain)
                continue;
            const std::string stem =
                several || each.implied
                    ? fmt::format("{}.{}", bundle.name, each.launcher.substr(each.launcher.find('_') + 1))
                    : bundle.name;
            CompiledImages& own = images[each.launcher];
            const Translation translation =
                planning::translate(request.source, each.setup, {.portable = true, .measured = !each.implied});
            for (const std::string& architecture : architectures) {
                const CompileReport report = services.compile(translation, architecture, cubin);
                if (report.fault != Fault::None)
                    throw Refusal{report.fault, report.diagnostics};
                own.files[architecture] = fmt::format("{}.{}.{}", stem, architecture, cubin ? "cubin" : "ptx");
                own.symbols.clear();
                for (const KernelResources& resources : report.resources)
                    own.symbols.push_back(resources.symbol);
                files.push_back({own.files[architecture], cubin ? report.cubin : report.ptx.text, cubin});
            }
        }
    }
    files.insert(cubin ? files.begin() : files.end(), describeImages(bundle, images));
    return files;
}

std::vector<File> exportProject(const ExportRequest& request, const Bundle& bundle, const Services& services)
{
    const std::vector<std::string> architectures = chooseArchitectures(request, services);
    std::vector<File> data;
    std::vector<TestCase> cases;
    for (const Function& function : bundle.functions) {
        for (const Specialisation& each : function.specialisations)
            cases.push_back(recordRun(request, each, services, data));
    }
    std::vector<File> files = cmakeProject(bundle, architectures, cases);
    std::ranges::move(data, std::back_inserter(files));
    return files;
}

struct TargetRow {
    ExportTarget target;
    std::string_view name;
    std::string_view summary;
    std::vector<File> (*write)(const ExportRequest&, const Bundle&, const Services&);
    bool compilesWhenLoaded = false; ///< So it must be told what NVRTC needed for hand-written code.
};

std::vector<File> exportLibrary(const ExportRequest& /*request*/, const Bundle& bundle, const Services& /*services*/)
{
    return cudaLibrary(bundle).files();
}

template <Framework Host>
std::vector<File> exportModule(const ExportRequest& /*request*/, const Bundle& bundle, const Services& /*services*/)
{
    return {pythonModule(bundle, Host)};
}

/// The one list of targets, from which the command line and the window make their choices.
constexpr auto kTargets = std::to_array<TargetRow>({
    {ExportTarget::Cuda, "cuda", "A .cu file and a header, with plain C launchers.", exportLibrary},
    {ExportTarget::Cmake, "cmake", "A CMake library project, with a self-test against this run's outputs.",
     exportProject},
    {ExportTarget::Cupy, "cupy", "A typed Python module for CuPy arrays.", exportModule<Framework::Cupy>, true},
    {ExportTarget::Torch, "torch",
     "A typed Python module with a PyTorch custom operator that works under torch.compile.",
     exportModule<Framework::Torch>, true},
    {ExportTarget::Ptx, "ptx", "PTX for each architecture, with a JSON description of how to launch it.", exportImages},
    {ExportTarget::Cubin, "cubin", "Machine code for each architecture, with a JSON description of how to launch it.",
     exportImages},
});

const TargetRow& rowOf(ExportTarget target)
{
    return kTargets.at(std::ranges::find(kTargets, target, &TargetRow::target) - kTargets.begin());
}
} // namespace

std::vector<ExportTarget> exportTargets()
{
    std::vector<ExportTarget> targets;
    std::ranges::transform(kTargets, std::back_inserter(targets), &TargetRow::target);
    return targets;
}

std::string_view exportTargetName(ExportTarget target)
{
    return rowOf(target).name;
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
    return rowOf(target).summary;
}

Export makeExport(const ExportRequest& request, const Services& services)
{
    Export result;
    try {
        if (request.setups.empty())
            throw Error(Fault::Usage, codes::kNothingToExport, "no set-up was chosen", "choose at least one");
        const TargetRow& target = rowOf(request.target);
        std::vector<Specialisation> specialisations;
        const Services* compiler = target.compilesWhenLoaded ? &services : nullptr;
        for (const Setup& setup : request.setups) {
            if (!setup.steps.empty()) {
                specialiseChain(request.source, setup, compiler, result.diagnostics, specialisations);
                continue;
            }
            specialisations.push_back(specialise(request.source, setup, compiler, result.diagnostics));
            specialiseSignatures(request.source, setup, result.diagnostics, specialisations);
        }
        const Bundle bundle = assemble(request.name, request.source.path, std::move(specialisations));
        for (File& file : target.write(request, bundle, services))
            result.files.push_back({std::move(file.name), std::move(file.content), file.binary});
        return result;
    } catch (const Refusal& refusal) {
        return {refusal.fault, refusal.diagnostics, {}};
    } catch (const Error& error) {
        return {error.fault(), {error.diagnostic()}, {}};
    } catch (const std::exception& error) {
        return {Fault::Environment,
                {{.code = codes::kInternal,
                  .file = request.source.path,
                  .message = fmt::format("the export failed: {}", error.what())}},
                {}};
    }
}
} // namespace ks::exporting
