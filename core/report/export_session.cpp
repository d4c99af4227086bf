#include "core/data/array_file.h"
#include "core/report/formats.h"
#include "core/report/run_facts.h"
#include "core/report/runs.h"
#include "core/store/record_json.h"

#include <fmt/format.h>

namespace ks::report {
namespace {
std::string sessionCsv(const std::vector<RunSummary>& runs, const std::optional<RunSummary>& baseline)
{
    using data::csvText;
    std::string text = "id,time,name,kernel,signature,device,clock,correctness,median_ms,min_ms,noise,samples,"
                       "registers,speedup,sweep,sweep_values,note\n";
    for (const RunSummary& run : runs) {
        const double speedup = baseline ? compareTimings(*baseline, run).speedup : 0;
        const std::string times =
            run.correctness == Correctness::Failed ? ",," : fmt::format("{},{},{}", run.median, run.min, run.noise);
        text += fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", run.id, timestampText(run.time),
                            csvText(run.name), csvText(run.kernel), csvText(run.signature), csvText(run.device),
                            run.simulated ? "simulator" : "gpu", store::correctnessName(run.correctness), times,
                            run.samples, run.registers, speedup > 0 ? fmt::format("{}", speedup) : "",
                            csvText(run.sweep), csvText(sweepPointText(run)), csvText(run.note));
    }
    return text;
}

std::string sessionJson(const Session& session, const std::vector<RunSummary>& runs,
                        const std::optional<RunSummary>& baseline)
{
    std::string text = fmt::format(R"({{"version": {}, "baseline": {}, "runs": [)", store::kSessionFormatVersion,
                                   baseline ? std::to_string(baseline->id) : "null");
    for (const RunSummary& run : runs)
        text += (&run == runs.data() ? "\n" : ",\n") + store::exportRecord(session.load(run.id));
    return text + "\n]}\n";
}
} // namespace

std::optional<SessionFormat> parseSessionFormat(std::string_view name)
{
    return name == "csv"     ? SessionFormat::Csv
           : name == "json"  ? SessionFormat::Json
           : name == "trace" ? SessionFormat::ChromeTrace
           : name == "html"  ? std::optional(SessionFormat::Html)
                             : std::nullopt;
}

std::string exportSession(const Session& session, SessionFormat format, const std::vector<RunId>& runs)
{
    std::vector<RunSummary> chosen = runs.empty() ? session.list() : std::vector<RunSummary>();
    for (const RunId id : runs)
        chosen.push_back(session.load(id).summary);
    std::optional<RunSummary> baseline;
    if (const std::optional<RunId> id = session.baseline())
        baseline = session.load(*id).summary;
    switch (format) {
    case SessionFormat::Csv: return sessionCsv(chosen, baseline);
    case SessionFormat::Json: return sessionJson(session, chosen, baseline);
    case SessionFormat::ChromeTrace: return chromeTrace(session, chosen);
    case SessionFormat::Html: break;
    }
    return htmlReport(session, chosen, baseline);
}
} // namespace ks::report
