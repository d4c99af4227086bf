#include "app/worker/worker_service.h"

#include "app/worker/sanitizer.h"
#include "core/base/codes.h"
#include "core/base/wire.h"
#include "core/cuda/gpu/contest.h"
#include "core/data/elements.h"
#include "core/data/memory.h"
#include "core/data/parallel.h"
#include "core/data/summary.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ks::app {
namespace {
/// Throws its first error.
void requireCompiled(const device::Binary& binary)
{
    for (const Diagnostic& diagnostic : binary.report.diagnostics) {
        if (diagnostic.severity == Severity::Error)
            throw Error(binary.report.fault, diagnostic);
    }
}

using worker::Answer;
using worker::Message;

constexpr double kCompileSeconds = 300;
constexpr std::int64_t kInputStoreBytes = std::int64_t{8} << 30;

template <class Value>
Answer replyWith(const Value& value)
{
    return {Message::Reply, wire::encode(value)};
}

/// A run's programs, compiled on another thread while the device allocates and copies.
class Compilation {
public:
    using Step = std::function<device::Binary(std::size_t program)>;

    Compilation(LastingThread& thread, std::size_t programs, const device::Stopwatch& clock, Step step)
        : m_done(thread.post(std::packaged_task<void()>([this, programs, &clock, step = std::move(step)] {
              for (std::size_t index = 0; index < programs; ++index) {
                  const double start = clock.milliseconds();
                  m_binaries.push_back(step(index));
                  const char* label = m_binaries.back().report.cacheHit ? "cache hit" : "compile";
                  m_events.push_back({Phase::Compile, label, 0, start, clock.milliseconds()});
              }
          })))
    {
    }
    ~Compilation() { m_done.wait(); }
    Compilation(const Compilation&) = delete;
    Compilation& operator=(const Compilation&) = delete;

    /// Throws the first error.
    const std::vector<device::Binary>& binaries()
    {
        m_done.get();
        std::ranges::for_each(m_binaries, requireCompiled);
        return m_binaries;
    }

    /// The simulator does not need the binaries, so with `optional` their errors are only warnings.
    void addTo(RunReport& report, bool optional)
    {
        m_done.wait();
        for (std::size_t index = 0; index < m_events.size(); ++index) {
            CompileReport& compile = m_binaries[index].report;
            if (optional && compile.fault == Fault::Environment)
                continue;
            for (Diagnostic diagnostic : compile.diagnostics) {
                if (optional && diagnostic.severity == Severity::Error) {
                    diagnostic.severity = Severity::Warning;
                    diagnostic.message.insert(0, "this would not compile for a GPU: ");
                }
                // A launch that the GPU refused has said the same as an error.
                const auto says = [&](const Diagnostic& other) {
                    return other.code == diagnostic.code && other.message == diagnostic.message &&
                           other.span == diagnostic.span;
                };
                if (std::none_of(report.diagnostics.begin(), report.diagnostics.end(), says))
                    report.diagnostics.push_back(std::move(diagnostic));
            }
            compile.cubin.clear();
            report.compiles.push_back(std::move(compile));
            report.timeline.push_back(m_events[index]);
        }
    }

private:
    std::vector<device::Binary> m_binaries;
    std::vector<TimelineEvent> m_events;
    std::shared_future<void> m_done;
};

const Launch* firstLaunchOf(const LaunchPlan& plan, std::size_t program)
{
    const auto found = std::find_if(plan.launches.begin(), plan.launches.end(),
                                    [&](const Launch& launch) { return launch.program == static_cast<int>(program); });
    return found != plan.launches.end() ? &*found : nullptr;
}
} // namespace

WorkerService::WorkerService(WorkerOptions options)
    : m_options(std::move(options)),
      m_arrays(std::min<std::int64_t>(data::availableMemory() / 8, std::int64_t{4} << 30)),
      m_inputs(store::cacheFolder() + "/inputs", kInputStoreBytes)
{
    if (!m_options.prepare.empty())
        m_devices.prepare(m_options.prepare);
}

device::Binary WorkerService::compileProgram(const Program& program, cuda::CompileTask task,
                                             device::Supervisor& supervisor, bool alone)
{
    const device::TimeLimit limit(supervisor, kCompileSeconds,
                                  {.code = codes::kTimeout,
                                   .file = program.sourcePath,
                                   .message = fmt::format("the compiler was still running after {} s", kCompileSeconds),
                                   .help = "unroll less, or instantiate fewer templates"});
    task.precompileHeaders = alone && !m_options.oneJob;
    task.stop = &supervisor.stopFlag();
    return m_compiler.compile(program, task);
}

CompileReport WorkerService::compile(const worker::CompileCall& call, device::Supervisor& supervisor)
{
    std::string arch = call.arch.empty() ? call.program.options.arch : call.arch;
    if (arch.empty())
        arch = m_devices.defaultArchitecture();
    supervisor.progress(device::kCompilingActivity);
    CompileReport report =
        compileProgram(call.program, {arch, call.launch ? &*call.launch : nullptr, call.sass}, supervisor).report;
    supervisor.throwIfStopped();
    if (!call.cubin)
        report.cubin.clear();
    return report;
}

std::vector<std::uint32_t> WorkerService::missingInputs(const worker::RunCall& call)
{
    std::vector<std::uint32_t> missing;
    std::set<std::string> seen;
    for (std::uint32_t index = 0; index < call.plan.buffers.size(); ++index) {
        const Buffer& buffer = call.plan.buffers[index];
        if (buffer.contents != Contents::File || !device::isCopiedIn(buffer) || m_arrays.isResident(buffer) ||
            !seen.insert(device::inputKey(buffer)).second)
            continue;
        if (std::optional<Bytes> kept = call.inputsOnDisk ? m_inputs.load(buffer) : std::nullopt)
            m_arrays.supply(buffer, std::move(*kept));
        else
            missing.push_back(index);
    }
    return missing;
}

Answer WorkerService::contest(const worker::RunCall& call, device::Device& device, device::Supervisor& supervisor)
{
    RunReport report{.device = device.info()};
    if (report.device.arch.empty() || call.plan.programs.size() != 1)
        throw Error(Fault::Usage, codes::kBadSchedule, "candidates can only be timed on a GPU, one launch at a time");
    const LaunchPlan difference{.programs = {cuda::differenceProgram()}};
    std::vector<const LaunchPlan*> plans{&call.plan};
    for (const LaunchPlan& rival : call.plan.rivals)
        plans.push_back(&rival);
    plans.push_back(&difference);
    supervisor.progress(device::kCompilingActivity);
    std::vector<device::Binary> binaries(plans.size());
    const std::shared_future<void> compiled = std::async(std::launch::async, [&] {
        data::forEachChunk(std::ssize(plans), 1, [&](std::int64_t i, std::int64_t) {
            if (!supervisor.stopFlag())
                binaries[i] = compileProgram(plans[i]->programs[0], {report.device.arch, firstLaunchOf(*plans[i], 0)},
                                             supervisor, false);
        });
    });
    const auto wait = [&]() -> const std::vector<device::Binary>& {
        compiled.get();
        supervisor.throwIfStopped();
        requireCompiled(binaries.front());
        requireCompiled(binaries.back());
        return binaries;
    };
    const device::Stopwatch clock;
    device::MemoryTracker memory(clock);
    try {
        device.run({call.plan, call.options, m_arrays, memory, supervisor, clock, wait}, report);
    } catch (const Error& error) {
        report.fault = error.fault();
        report.diagnostics.push_back(error.diagnostic());
    }
    return {Message::Reply, wire::encode(report), nullptr, !device.usable()};
}

Answer WorkerService::run(const worker::RunCall& call, device::Supervisor& supervisor)
{
    const LaunchPlan& plan = call.plan;
    m_arrays.forgetRun();
    device::validatePlan(plan);
    device::Device& device = m_devices.find(call.options.device);
    if (const std::vector<std::uint32_t> missing = missingInputs(call); !missing.empty())
        return {Message::Missing, wire::encode(missing)};

    if (call.options.contest)
        return contest(call, device, supervisor);
    RunReport report{.device = device.info()};
    const bool simulated = report.device.arch.empty();
    const bool handWritten = std::any_of(plan.programs.begin(), plan.programs.end(),
                                         [](const Program& program) { return !program.isTranslated(); });
    if (simulated && call.options.device == "auto")
        report.diagnostics = m_devices.unsupportedGpus();
    const std::string ownArch = simulated ? cuda::kDefaultArchitecture : report.device.arch;
    const device::Stopwatch clock;
    supervisor.progress(device::kCompilingActivity);
    Compilation compilation(m_compileThread, plan.programs.size(), clock, [&](std::size_t index) {
        const Program& program = plan.programs[index];
        return compileProgram(
            program, {program.options.arch.empty() ? ownArch : program.options.arch, firstLaunchOf(plan, index)},
            supervisor);
    });
    device::MemoryTracker memory(clock);
    const auto binaries = [&]() -> const std::vector<device::Binary>& {
        try {
            return compilation.binaries();
        } catch (const Error&) {
            supervisor.throwIfStopped();
            throw;
        }
    };
    const device::Job job{plan, call.options, m_arrays, memory, supervisor, clock, binaries};
    try {
        if (call.options.check.findFaults && handWritten && !simulated) {
            m_devices.makeRoomForChild(report.device.id);
            report.diagnostics = checkUnderSanitizer(job, report.device.id);
        }
        if (!hasErrors(report.diagnostics))
            device.run(job, report);
    } catch (const Error& error) {
        report.fault = error.fault();
        report.diagnostics.push_back(error.diagnostic());
    }
    compilation.addTo(report, simulated && !handWritten);
    if (supervisor.stopFlag())
        std::erase_if(report.diagnostics,
                      [](const Diagnostic& diagnostic) { return diagnostic.code == codes::kCompileError; });
    if (report.fault == Fault::None && hasErrors(report.diagnostics))
        report.fault = Fault::Input;
    report.memory = memory.stats();
    std::stable_sort(report.timeline.begin(), report.timeline.end(),
                     [](const TimelineEvent& a, const TimelineEvent& b) { return a.start < b.start; });
    return {Message::Reply, wire::encode(report), nullptr, !device.usable()};
}

Answer WorkerService::serve(const worker::Frame& request, device::Supervisor& supervisor)
{
    auto call = wire::decode<worker::ServeCall>(request.payload);
    if (!m_served) {
        device::Device& device = m_devices.find(call.device);
        m_served.emplace(device, supervisor, [this, &supervisor, arch = device.info().arch](const Program& program) {
            supervisor.progress(device::kCompilingActivity);
            device::Binary binary = compileProgram(program, {arch}, supervisor);
            supervisor.progress("running");
            return binary;
        });
    }
    return m_served->perform(std::move(call), request.bulk);
}

device::HostArrays::Shared WorkerService::selectArray(const worker::ArrayCall& call)
{
    device::HostArrays::Shared whole = m_arrays.fetch(call.buffer, call.stage);
    return call.view ? std::make_shared<const HostArray>(data::gather(*whole, *call.view)) : whole;
}

Answer WorkerService::handle(worker::Frame request, device::Supervisor& supervisor)
{
    switch (request.kind) {
    case Message::Machine: return replyWith(m_devices.machine());
    case Message::Device: return replyWith(m_devices.find(wire::decode<std::string>(request.payload)).info());
    case Message::Compile: return replyWith(compile(wire::decode<worker::CompileCall>(request.payload), supervisor));
    case Message::Run: return run(wire::decode<worker::RunCall>(request.payload), supervisor);
    case Message::Serve: return serve(request, supervisor);
    case Message::Upload: {
        const auto call = wire::decode<worker::UploadCall>(request.payload);
        if (call.keepOnDisk)
            m_inputs.save(call.buffer, request.bulk);
        m_arrays.supply(call.buffer, std::move(request.bulk));
        return {};
    }
    case Message::Fetch: {
        const device::HostArrays::Shared array = selectArray(wire::decode<worker::ArrayCall>(request.payload));
        return {Message::Reply, wire::encode(HostArray{array->element, array->shape, array->order}), array};
    }
    case Message::Summarise: {
        const auto call = wire::decode<worker::ArrayCall>(request.payload);
        return replyWith(data::summarise(*selectArray(call), std::clamp(call.bins, 0, 1 << 16)));
    }
    case Message::Sketch: {
        const auto call = wire::decode<worker::SketchCall>(request.payload);
        return replyWith(data::sketch(*m_arrays.fetch(call.buffer, call.stage), call.table, call.options));
    }
    case Message::CacheList: return replyWith(m_cache.contents());
    case Message::CacheSource: return replyWith(m_cache.source(wire::decode<std::string>(request.payload)));
    case Message::CacheClear: {
        const auto key = wire::decode<std::string>(request.payload);
        m_cache.remove(key);
        if (key.empty())
            m_inputs.clear();
        return {};
    }
    default: throw Error(Fault::Environment, codes::kProtocol, "the worker was sent a message that is not a request");
    }
}

void WorkerService::cleanUp(bool idle)
{
    m_compiler.discardTemporaryFiles();
    if (idle)
        m_cache.close();
}
} // namespace ks::app
