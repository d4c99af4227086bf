#include "core/report/formats.h"
#include "core/report/run_facts.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace ks::report {
namespace {
class TraceWriter {
public:
    void addRun(const RunRecord& run)
    {
        const RunSummary& summary = run.summary;
        m_process = summary.id;
        const std::string where = summary.simulated ? "simulator wall time" : summary.device;
        add("M", "process_name", {{"args", {{"name", runTitle(summary) + " (" + where + ")"}}}});
        addLanes(run.report.timeline);
        for (const MemoryLevel& level : memoryLevels(run.report.memory))
            add("C", "device memory", {{"ts", level.milliseconds * 1000}, {"args", {{"bytes", level.bytes}}}});
    }

    [[nodiscard]] std::string finish() const
    {
        return R"({"displayTimeUnit": "ms", "traceEvents": [)" + m_events + "\n]}\n";
    }

private:
    /// Viewers drop slices of one thread that overlap without nesting, so such a slice gets a further thread.
    void addLanes(std::vector<TimelineEvent> events)
    {
        std::erase_if(events, [](const TimelineEvent& event) { return !std::isfinite(event.end - event.start); });
        std::sort(events.begin(), events.end(), [](const TimelineEvent& a, const TimelineEvent& b) {
            return std::tie(a.phase, a.stream, a.start) < std::tie(b.phase, b.stream, b.start);
        });
        struct Track {
            std::int64_t thread;
            double busyUntil;
        };
        std::map<std::string, std::vector<Track>> lanes;
        for (const TimelineEvent& event : events) {
            const std::string lane = laneName(event.phase, event.stream);
            std::vector<Track>& tracks = lanes[lane];
            auto track = std::find_if(tracks.begin(), tracks.end(),
                                      [&](const Track& candidate) { return candidate.busyUntil <= event.start; });
            if (track == tracks.end()) {
                track = tracks.insert(track, {++m_lastThread, 0});
                add("M", "thread_name", {{"tid", track->thread}, {"args", {{"name", lane}}}});
                add("M", "thread_sort_index", {{"tid", track->thread}, {"args", {{"sort_index", track->thread}}}});
            }
            track->busyUntil = event.end;
            add("X", event.label.empty() ? lane : event.label,
                {{"tid", track->thread},
                 {"cat", laneName(event.phase, 0)},
                 {"ts", event.start * 1000},
                 {"dur", std::max(event.end - event.start, 0.0) * 1000}});
        }
    }

    void add(const char* kind, const std::string& name, nlohmann::json event)
    {
        event["ph"] = kind;
        event["name"] = name;
        event["pid"] = m_process;
        m_events += m_events.empty() ? "\n" : ",\n";
        m_events += event.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    }

    std::string m_events;
    RunId m_process = 0;
    /// Viewers take thread numbers to be unique across processes, and distinct from the processes' own.
    std::int64_t m_lastThread = 1'000'000;
};
} // namespace

std::string chromeTrace(const Session& session, const std::vector<RunSummary>& runs)
{
    TraceWriter writer;
    for (const RunSummary& run : runs)
        writer.addRun(session.load(run.id));
    return writer.finish();
}
} // namespace ks::report
