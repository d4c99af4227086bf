// Kernelsmith's side of the benchmarks: reads one JSON job a line, and answers each with one line.
#include "core/api/engine.h"
#include "core/data/arguments.h"
#include "core/data/file_io.h"

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <utility>

namespace {
using namespace ks;
using Json = nlohmann::json;

void requireSuccess(Fault fault, const Diagnostics& diagnostics)
{
    if (fault == Fault::None)
        return;
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += formatDiagnostic(diagnostic) + '\n';
    throw std::runtime_error(text);
}

Setup setupOf(const Json& job)
{
    Setup setup{.geometry = {.block = job.value("block", "")}, .reduce = job.value("reduce", false)};
    for (const Json& given : job.at("arguments")) {
        Argument& argument =
            setup.arguments.emplace_back(data::parseArgument(given.at(0), given.at(1).get<std::string>()));
        argument.intent = argument.name == "out" ? Intent::Out : Intent::In;
    }
    if (job.contains("axis") && !job["axis"].is_null())
        setup.axis = job["axis"].get<int>();
    return setup;
}

/// Enough for another program to launch the same kernels: each slot as its bytes, a pointer's relative to its buffer.
Json describeLaunches(const LaunchPlan& plan)
{
    Json launches = Json::array();
    for (const Launch& launch : plan.launches) {
        const Entry& entry = plan.programs[0].entries[launch.entry];
        Json slots = Json::array();
        for (std::size_t k = 0; k < launch.arguments.size(); ++k) {
            int buffer = launch.arguments[k].buffer;
            for (const Bytes& bytes : packArgument(entry.parameters[k], launch.arguments[k], 0))
                slots.push_back({{"buffer", std::exchange(buffer, -1)}, {"bytes", bytes}});
        }
        launches.push_back({{"entry", entry.name},
                            {"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
                            {"block", {launch.block.x, launch.block.y, launch.block.z}},
                            {"shared", launch.sharedBytes},
                            {"slots", slots}});
    }
    return launches;
}

Json compileJob(api::Engine& engine, const api::Translation& translation, const std::string& cubinPath)
{
    const CompileReport compiled = engine.compile(translation, {.cubin = true});
    requireSuccess(compiled.fault, compiled.diagnostics);
    data::writeFileAtomically(cubinPath, compiled.cubin);
    Json buffers = Json::array();
    for (const Buffer& buffer : translation.plan.buffers)
        buffers.push_back({{"name", buffer.name},
                           {"bytes", elementCount(buffer.shape) * buffer.element.size()},
                           {"scratch", buffer.scratch}});
    return {{"cubin", cubinPath},
            {"cuda", translation.plan.programs[0].cuda},
            {"strategy", translation.strategy},
            {"registers", compiled.resources.at(0).registers},
            {"stack_bytes", compiled.resources.at(0).stackBytes},
            {"buffers", buffers},
            {"launches", describeLaunches(translation.plan)}};
}

Json answer(api::Engine& engine, const Json& job)
{
    const SourceFile source{job.at("path"), job.at("text")};
    const Setup setup = setupOf(job);
    const std::string action = job.at("action");
    const auto start = std::chrono::steady_clock::now();
    const api::Translation translation = api::translate(source, setup);
    requireSuccess(translation.fault, translation.diagnostics);
    if (action == "compile")
        return compileJob(engine, translation, job.at("cubin"));
    RunReport report;
    if (action != "translate") {
        RunOptions options{.device = job.value("device", "cuda:0")};
        if (action == "profile")
            options.profile = ProfileOptions{.budgetSeconds = 0.3};
        report = engine.run(translation, options);
        requireSuccess(report.fault, report.diagnostics);
    }
    Json phases = Json::object();
    for (const TimelineEvent& event : report.timeline)
        phases[event.label] = phases.value(event.label, 0.0) + event.end - event.start;
    return {{"wall_ms", std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count()},
            {"kernel_ms", report.timing.median},
            {"peak_bytes", report.memory.peakBytes},
            {"phases_ms", phases}};
}
} // namespace

int main()
try {
    api::Engine engine;
    for (std::string line; std::getline(std::cin, line);) {
        try {
            std::cout << answer(engine, Json::parse(line)) << '\n';
        } catch (const std::exception& error) {
            std::cout << Json{{"error", error.what()}} << '\n';
        }
        std::cout.flush();
    }
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
