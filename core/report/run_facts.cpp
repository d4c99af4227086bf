#include "core/report/run_facts.h"

#include "core/data/arguments.h"
#include "core/data/elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <fmt/format.h>

namespace ks::report {
namespace {
std::string extentsText(const Dim3& d)
{
    return d.z != 1   ? fmt::format("{} × {} × {}", d.x, d.y, d.z)
           : d.y != 1 ? fmt::format("{} × {}", d.x, d.y)
                      : std::to_string(d.x);
}

std::string switchText(std::optional<bool> value)
{
    return !value ? "" : *value ? "on" : "off";
}

std::string bytesIfAny(std::int64_t bytes)
{
    return bytes > 0 ? data::formatBytes(bytes) : "";
}

void addSetupFacts(const RunRecord& run, std::vector<RunFact>& facts)
{
    const Setup& setup = run.setup;
    for (const Argument& argument : setup.arguments) {
        std::string text = data::formatArgument(argument);
        if (argument.isArray)
            text += fmt::format(" ({})", intentName(argument.intent));
        if (const auto hash = run.inputHashes.find(argument.name); hash != run.inputHashes.end())
            text += ", hash " + hash->second.substr(0, 12);
        facts.push_back({"argument " + argument.name, text});
    }
    for (const auto& [name, value] : setup.defines)
        facts.push_back({"constant " + name, value});
    for (std::size_t i = 0; i < setup.steps.size(); ++i) {
        const Step& step = setup.steps[i];
        facts.push_back({fmt::format("step {}", i + 1),
                         fmt::format("{} × {} on stream {}", step.kernel, step.repeat, step.stream)});
    }
    facts.insert(facts.end(),
                 {{"reduction axis", setup.axis ? std::to_string(*setup.axis) : ""},
                  {"schedule", setup.schedule},
                  {"strict order", setup.strictOrder ? "on" : ""},
                  {"host memory", setup.pinnedMemory ? "pinned" : "pageable"},
                  {"architecture", run.options.arch},
                  {"fast math", switchText(run.options.fastMath)},
                  {"fused multiply-add", switchText(run.options.fusedMultiplyAdd)},
                  {"flush to zero", switchText(run.options.flushToZero)},
                  {"debug", switchText(run.options.debug)},
                  {"register cap", run.options.maxRegisters > 0 ? std::to_string(run.options.maxRegisters) : ""}});
}

void addResourceFacts(const RunRecord& run, std::vector<RunFact>& facts)
{
    const RunReport& report = run.report;
    std::int64_t shared = 0;
    std::int64_t spilled = 0;
    for (const CompileReport& compile : report.compiles) {
        for (const KernelResources& resources : compile.resources) {
            shared = std::max(shared, resources.sharedBytes);
            spilled = std::max(spilled, resources.spillStoreBytes);
        }
    }
    const Occupancy occupancy =
        report.compiles.empty() ? Occupancy() : report.compiles[0].occupancy.value_or(Occupancy());
    Transfer copied;
    for (const Transfer& transfer : report.transfers) {
        copied.toDeviceBytes += transfer.toDeviceBytes;
        copied.toHostBytes += transfer.toHostBytes;
    }
    facts.insert(
        facts.end(),
        {{"registers", run.summary.registers > 0 ? std::to_string(run.summary.registers) : ""},
         {"static shared memory", bytesIfAny(shared)},
         {"spills", bytesIfAny(spilled)},
         {"occupancy",
          occupancy.maxWarps > 0 ? fmt::format("{:.0f} %", 100.0 * occupancy.activeWarps / occupancy.maxWarps) : ""},
         {"copied in", bytesIfAny(copied.toDeviceBytes)},
         {"copied out", bytesIfAny(copied.toHostBytes)},
         {"peak memory", bytesIfAny(report.memory.peakBytes)}});
}
} // namespace

std::vector<RunFact> runFacts(const RunRecord& run)
{
    const RunSummary& summary = run.summary;
    const bool timedOnGpu = !summary.simulated && summary.samples > 0;
    std::vector<RunFact> facts{{"kernel", summary.kernel},
                               {"signature", summary.signature},
                               {"device", summary.device},
                               {"correctness", std::string(store::correctnessName(summary.correctness))},
                               {"grid", extentsText(run.grid)},
                               {"block", extentsText(run.block)},
                               {"dynamic shared memory", bytesIfAny(run.setup.geometry.sharedBytes)},
                               {"strategy", run.strategy},
                               {"L2 cache", !timedOnGpu                   ? ""
                                            : run.report.timing.coldCache ? "cold"
                                                                          : "warm"}};
    addSetupFacts(run, facts);
    addResourceFacts(run, facts);
    for (const auto& [part, number] : run.versions)
        facts.push_back({part + " version", number});
    std::erase_if(facts, [](const RunFact& fact) { return fact.value.empty(); });
    return facts;
}

std::string sweepPointText(const RunSummary& run)
{
    std::string text;
    for (const auto& [name, value] : run.sweepValues)
        text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
    return text;
}

std::string runTitle(const RunSummary& run)
{
    if (!run.name.empty())
        return fmt::format("#{} {}", run.id, run.name);
    return fmt::format("#{} {}{}{}", run.id, run.kernel, run.sweepValues.empty() ? "" : " ", sweepPointText(run));
}

std::string durationText(double milliseconds)
{
    const double value = milliseconds < 1      ? milliseconds * 1000
                         : milliseconds < 1000 ? milliseconds
                                               : milliseconds / 1000;
    return fmt::format("{:.{}f} {}", value,
                       value < 10    ? 2
                       : value < 100 ? 1
                                     : 0,
                       milliseconds < 1      ? "µs"
                       : milliseconds < 1000 ? "ms"
                                             : "s");
}

std::string timestampText(std::int64_t secondsSince1970)
{
    const std::time_t seconds = secondsSince1970;
    std::tm utc{};
    if (::gmtime_r(&seconds, &utc) == nullptr)
        return {};
    return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z", std::int64_t{utc.tm_year} + 1900, utc.tm_mon + 1,
                       utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec);
}

std::string laneName(Phase phase, int stream)
{
    constexpr std::array kPhases{"translate", "compile", "allocate", "copy in", "kernel", "copy out"};
    const std::string name = kPhases.at(static_cast<std::size_t>(phase));
    return stream == 0 ? name : fmt::format("{}, stream {}", name, stream);
}

std::vector<MemoryLevel> memoryLevels(const MemoryStats& memory)
{
    std::map<double, std::int64_t> changes;
    for (const Allocation& allocation : memory.allocations) {
        if (std::isnan(allocation.start))
            continue;
        changes[allocation.start] += allocation.bytes;
        if (allocation.end >= allocation.start)
            changes[allocation.end] -= allocation.bytes;
    }
    std::vector<MemoryLevel> levels;
    levels.reserve(changes.size());
    for (const auto& [time, change] : changes)
        levels.push_back({time, change + (levels.empty() ? 0 : levels.back().bytes)});
    return levels;
}
} // namespace ks::report
