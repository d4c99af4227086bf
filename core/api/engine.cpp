#include "core/api/engine.h"

#include "core/base/codes.h"
#include "core/base/wire.h"
#include "core/worker/client.h"

namespace ks::api {
namespace {
using worker::Message;

void requireTranslated(const Translation& translation)
{
    if (translation.fault != Fault::None || translation.plan.programs.empty())
        throw Error(translation.fault == Fault::None ? Fault::Usage : translation.fault, codes::kNotTranslated,
                    "the kernel has not been translated", "fix its errors first");
}

/// The worker's clock starts with the run; the report's starts with the translation.
void prependTranslation(RunReport& report, double milliseconds)
{
    for (TimelineEvent& event : report.timeline) {
        event.start += milliseconds;
        event.end += milliseconds;
    }
    for (Allocation& allocation : report.memory.allocations) {
        allocation.start += milliseconds;
        allocation.end += milliseconds;
    }
    report.timeline.insert(report.timeline.begin(), {Phase::Translate, "translate", 0, 0, milliseconds});
}
} // namespace

struct Engine::State {
    explicit State(EngineOptions options)
        : client({std::move(options.via), std::move(options.progress), options.oneJob})
    {
    }

    template <class Result>
    Result ask(Message kind, const std::string& payload = {})
    {
        return wire::decode<Result>(client.call(kind, payload).payload);
    }

    worker::Client client;
    std::map<std::string, DeviceInfo> devices; ///< By the name asked for; it labels a run whose worker was lost.
};

Engine::Engine(EngineOptions options) : m_state(std::make_unique<State>(std::move(options))) {}

Engine::~Engine() = default;

void Engine::prepare(const std::string& device)
{
    try {
        m_state->client.prepare(device);
    } catch (const Error&) {
        return; // The next call meets the same failure, and reports it.
    }
}

MachineInfo Engine::machine()
{
    return m_state->ask<MachineInfo>(Message::Machine);
}

DeviceInfo Engine::device(const std::string& id)
{
    return m_state->devices[id] = m_state->ask<DeviceInfo>(Message::Device, wire::encode(id));
}

CompileReport Engine::compile(const Translation& translation, const CompileRequest& request)
{
    try {
        requireTranslated(translation);
        worker::CompileCall call{translation.plan.programs[0], request.arch, request.sass, request.cubin};
        for (const Launch& launch : translation.plan.launches) {
            if (launch.program == 0 && !call.launch)
                call.launch = launch;
        }
        return m_state->ask<CompileReport>(Message::Compile, wire::encode(call));
    } catch (const Error& error) {
        return {.fault = error.fault(), .diagnostics = {error.diagnostic()}};
    }
}

RunReport Engine::run(const Translation& translation, const RunOptions& options, const Progress& progress)
{
    try {
        requireTranslated(translation);
        RunReport report = m_state->client.run(translation.plan, options, progress);
        prependTranslation(report, translation.milliseconds);
        if (!report.device.id.empty())
            m_state->devices[options.device] = report.device;
        return report;
    } catch (const Error& error) {
        return {
            .fault = error.fault(), .diagnostics = {error.diagnostic()}, .device = m_state->devices[options.device]};
    }
}

void Engine::stop()
{
    m_state->client.stop();
}

HostArray Engine::fetch(int buffer, Stage stage, const std::optional<ArrayLayout>& view)
{
    worker::Frame reply = m_state->client.call(Message::Fetch, wire::encode(worker::ArrayCall{buffer, stage, view}));
    auto array = wire::decode<HostArray>(reply.payload);
    array.data = std::move(reply.bulk);
    if (!isKnown(array.element.dtype) || std::ssize(array.data) != elementCount(array.shape) * array.element.size())
        throw Error(Fault::Environment, codes::kProtocol, "an array came back from the worker with the wrong size");
    return array;
}

ArraySummary Engine::summarise(int buffer, Stage stage, int bins, const std::optional<ArrayLayout>& view)
{
    return m_state->ask<ArraySummary>(Message::Summarise, wire::encode(worker::ArrayCall{buffer, stage, view, bins}));
}

ArraySketch Engine::sketch(int buffer, Stage stage, const ArrayLayout& table, const SketchOptions& options)
{
    auto answer =
        m_state->ask<ArraySketch>(Message::Sketch, wire::encode(worker::SketchCall{buffer, stage, table, options}));
    if (answer.positions.size() != answer.values.size())
        throw Error(Fault::Environment, codes::kProtocol, "a plot's values came back from the worker incomplete");
    return answer;
}

CacheContents Engine::cacheContents()
{
    return m_state->ask<CacheContents>(Message::CacheList);
}

std::string Engine::cachedSource(const std::string& key)
{
    return m_state->ask<std::string>(Message::CacheSource, wire::encode(key));
}

void Engine::clearCache(const std::string& key)
{
    m_state->client.call(Message::CacheClear, wire::encode(key));
}
} // namespace ks::api
