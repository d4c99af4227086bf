#include "core/cuda/compile/compiler.h"

#include "core/base/codes.h"
#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/cuda/compile/compile_log.h"
#include "core/cuda/compile/host_headers.h"
#include "core/cuda/compile/listings.h"
#include "core/cuda/compile/occupancy.h"
#include "core/cuda/compile/signature.h"
#include "core/cuda/compile/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::cuda {
namespace {
bool isHandWritten(const Program& program)
{
    return !program.isTranslated();
}

/// Those that the user chose, as the cache lists them.
std::vector<std::string> chosenOptions(const Program& program)
{
    const CompileOptions& chosen = program.options;
    std::vector<std::string> options;
    if (chosen.fastMath.value_or(false))
        options.emplace_back("--use_fast_math");
    if (chosen.fusedMultiplyAdd)
        options.push_back(fmt::format("--fmad={}", *chosen.fusedMultiplyAdd));
    if (chosen.flushToZero)
        options.push_back(fmt::format("--ftz={}", *chosen.flushToZero));
    if (chosen.maxRegisters > 0)
        options.push_back(fmt::format("--maxrregcount={}", chosen.maxRegisters));
    if (isHandWritten(program) && chosen.debug == false)
        options.emplace_back("-DNDEBUG");
    for (const auto& [name, value] : program.macros)
        options.push_back(fmt::format("-D{}={}", name, value));
    return options;
}

NvrtcInput makeNvrtcInput(const Program& program, const std::string& arch)
{
    NvrtcInput input{program.cuda, program.headers, chosenOptions(program)};
    input.options.insert(input.options.end(), {"--gpu-architecture=" + arch, "--generate-line-info",
                                               "--ptxas-options=-v", "--device-int128"});
    if (!isHandWritten(program)) {
        input.options.emplace_back("--std=c++17");
        return input;
    }
    const bool modern = contains(program.cuda, "\nconcept ") || contains(program.cuda, "> concept ") ||
                        contains(program.cuda, "> requires") || containsWord(program.cuda, "consteval");
    input.options.insert(input.options.end(),
                         {modern ? "--std=c++20" : "--std=c++17", "--device-as-default-execution-space"});
    // "Never referenced" would be said of constants that only the host code, now left out, uses.
    input.options.emplace_back("--diag-suppress=177");
    addHostHeaders(input);
    input.source += kSignatureProbe;
    for (const Entry& entry : program.entries)
        input.names.push_back(entry.name);
    for (const Entry& entry : program.entries)
        input.names.push_back(signatureExpression(entry));
    return input;
}

NvrtcExtras extrasOf(const NvrtcInput& input, const Program& program)
{
    NvrtcExtras extras{.headers = {input.headers.begin() + std::ssize(program.headers), input.headers.end()}};
    for (const std::string& option : input.options) {
        if (option.starts_with("--std=") || option.starts_with("--device-") || option.starts_with("--pre-include="))
            extras.options.push_back(option);
    }
    return extras;
}

void requireArchitecture(const Nvrtc& nvrtc, const std::string& arch)
{
    const std::vector<std::string> known = nvrtc.architectures();
    const std::string plain = arch.ends_with('a') || arch.ends_with('f') ? arch.substr(0, arch.size() - 1) : arch;
    if (std::find(known.begin(), known.end(), plain) == known.end())
        throw Error(Fault::Usage, codes::kBadArchitecture,
                    fmt::format("NVRTC {} cannot compile for '{}'", nvrtc.version(), arch),
                    fmt::format("choose one of {}", fmt::join(known, ", ")));
}

void describeLaunch(const Program& program, const Launch& launch, std::string_view ptx, device::Binary& binary)
{
    CompileReport& report = binary.report;
    const std::optional<ArchitectureLimits> limits = architectureLimits(report.arch);
    if (!limits || launch.entry < 0 || launch.entry >= std::ssize(program.entries))
        return;
    const KernelResources& resources = report.resources[launch.entry];
    const Occupancy occupancy =
        computeOccupancy(*limits, resources, launch, ptxThreadLimit(ptx, binary.symbols[launch.entry]));
    report.occupancy = occupancy;
    if (launch.block.volume() > occupancy.largestBlock) {
        report.diagnostics.push_back(blockTooLarge(program, launch, resources.registers, occupancy.largestBlock));
        report.diagnostics.back().severity = Severity::Warning;
    }
}

void describeBinary(const Program& program, const store::CachedKernel& kernel, device::Binary& binary)
{
    CompileReport& report = binary.report;
    const std::vector<std::string_view> names = splitLines(kernel.symbols);
    const std::size_t count = program.entries.size();
    for (std::size_t index = 0; index < count; ++index) {
        const Entry& entry = program.entries[index];
        const std::string& symbol = binary.symbols.emplace_back(isHandWritten(program) ? names.at(index) : entry.name);
        report.resources.push_back(readResources(kernel.log, symbol));
        report.resources.back().entry = entry.name;
        report.resources.back().symbol = symbol;
        if (!isHandWritten(program))
            continue;
        for (Diagnostic& error : checkSignature(program, entry, signatureTypes(std::string(names.at(count + index))),
                                                ptxParameterSizes(kernel.ptx, symbol)))
            report.diagnostics.push_back(std::move(error));
    }
    report.ptx = ptxListing(kernel.ptx, program);
    report.cubin = kernel.cubin;
}
} // namespace

void Compiler::build(const Program& program, const CompileTask& task, device::Binary& binary)
{
    CompileReport& report = binary.report;
    NvrtcInput input = makeNvrtcInput(program, task.arch);
    report.extras = extrasOf(input, program);
    const std::string key = contentHash(requireToolkit().identity + wire::encode(input));
    std::unique_lock lock(m_cacheMutex);
    std::optional<store::CachedKernel> kernel = m_cache.find(key);
    lock.unlock();
    report.cacheHit = kernel.has_value();
    if (!kernel) {
        store::CachedKernel made{.kernel = program.entries.empty() ? "" : program.entries[0].name,
                                 .arch = task.arch,
                                 .options = fmt::format("{}", fmt::join(chosenOptions(program), " ")),
                                 .source = program.cuda};
        {
            // This comes first, as another worker may store the very same kernel while this one compiles.
            const std::lock_guard asking(m_cacheMutex);
            report.missCause = m_cache.explainMiss(made);
        }
        const Nvrtc& nvrtc = Nvrtc::instance();
        requireArchitecture(nvrtc, task.arch);
        // It skips declarations that generated code never uses, and leaves the binary as it is.
        if (!isHandWritten(program) && nvrtc.isAtLeast(12, 4))
            input.options.emplace_back("--minimal");
        NvrtcOutput output =
            task.precompileHeaders ? m_precompiled.compile(input, task.stop) : nvrtc.compile(input, task.stop);
        if (!output.succeeded) {
            report.diagnostics = readDiagnostics(output.log, program);
            if (!hasErrors(report.diagnostics))
                throw Error(Fault::Input, codes::kCompileError, std::string(trimmed(output.log).substr(0, 2000)), {},
                            program.sourcePath);
            return;
        }
        made.symbols = fmt::format("{}\n", fmt::join(output.loweredNames, "\n"));
        made.log = std::move(output.log);
        made.ptx = std::move(output.ptx);
        made.cubin = std::move(output.cubin);
        kernel = std::move(made);
        const std::lock_guard putting(m_cacheMutex);
        m_cache.put(key, *kernel);
    }
    report.diagnostics = readDiagnostics(kernel->log, program);
    describeBinary(program, *kernel, binary);
    if (task.launch != nullptr)
        describeLaunch(program, *task.launch, kernel->ptx, binary);
    if (task.sass && kernel->sass.empty()) {
        kernel->sass = disassemble(kernel->cubin);
        const std::lock_guard putting(m_cacheMutex);
        m_cache.put(key, *kernel);
    }
    if (task.sass)
        report.sass = sassListing(kernel->sass, program);
}

device::Binary Compiler::compile(const Program& program, const CompileTask& task)
{
    const device::Stopwatch clock;
    device::Binary binary{.report = {.arch = task.arch}};
    CompileReport& report = binary.report;
    try {
        build(program, task, binary);
        report.fault = hasErrors(report.diagnostics) ? Fault::Input : Fault::None;
    } catch (const Error& error) {
        report.fault = error.fault();
        report.diagnostics.push_back(error.diagnostic());
    }
    const std::lock_guard lock(m_cacheMutex);
    for (Diagnostic& warning : m_cache.takeWarnings())
        report.diagnostics.push_back(std::move(warning));
    report.milliseconds = clock.milliseconds();
    return binary;
}
} // namespace ks::cuda
