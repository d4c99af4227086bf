#include "core/record/tally.h"

#include "core/base/codes.h"
#include "core/data/elements.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::record {
namespace {

CopyTotal operator+(const CopyTotal& a, const CopyTotal& b)
{
    return {a.count + b.count, addBytes(a.bytes, b.bytes), a.milliseconds + b.milliseconds};
}

/// What is left once one launch of that many has made its copies.
CopyTotal allButOneShare(const CopyTotal& total, std::int64_t launches)
{
    return {total.count - total.count / launches, total.bytes - total.bytes / launches,
            total.milliseconds - total.milliseconds / static_cast<double>(launches)};
}
} // namespace

std::int64_t addBytes(std::int64_t total, std::int64_t change)
{
    std::int64_t sum = 0;
    return !__builtin_add_overflow(total, change, &sum) ? sum : change > 0 ? INT64_MAX : INT64_MIN;
}

std::vector<std::string> selectorsOf(const std::vector<RecordedSpecialisation>& specialisations)
{
    std::map<std::string, int> seen;
    std::vector<std::string> selectors;
    for (const RecordedSpecialisation& each : specialisations) {
        const int count = ++seen[each.name];
        selectors.push_back(count == 1 ? each.name : fmt::format("{}#{}", each.name, count));
    }
    return selectors;
}

void Tally::add(const RecordedEvent& event)
{
    if (event.kind == EventKind::Launch) {
        Launches& launches = m_launches[event.specialisation];
        ++launches.count;
        ++m_sites[event.site].launches;
        if (event.has(RecordedEvent::kEstimated))
            return;
        launches.first = launches.timed++ == 0 ? event.milliseconds : launches.first;
        launches.milliseconds += event.milliseconds;
    } else if (event.kind == EventKind::Allocate || event.kind == EventKind::Free) {
        m_liveBytes = addBytes(m_liveBytes, event.kind == EventKind::Free ? -event.bytes : event.bytes);
        m_peakBytes = std::max(m_peakBytes, m_liveBytes);
    } else if (event.kind != EventKind::OnDevice) {
        const auto countIn = [&event](CopyTotal& total) {
            total = total + CopyTotal{1, event.bytes, event.milliseconds};
        };
        const bool sent = event.kind == EventKind::ToDevice;
        Site& site = m_sites[event.site];
        countIn(sent ? m_toDevice : m_toHost);
        if (event.has(RecordedEvent::kUnchanged))
            countIn(site.unchanged);
        else if (event.has(RecordedEvent::kImplicit))
            countIn(sent ? site.sent : site.fetched);
        else if (event.has(RecordedEvent::kRepeated))
            countIn(site.repeated);
        else if (event.has(RecordedEvent::kReturned))
            countIn(site.returned);
    }
}

double Tally::typicalMilliseconds(int specialisation) const
{
    const auto found = m_launches.find(specialisation);
    if (found == m_launches.end())
        return 0;
    // A first launch also loads the kernel, so it counts only if there is no other.
    const Launches& launches = found->second;
    return launches.timed < 2 ? launches.first
                              : (launches.milliseconds - launches.first) / static_cast<double>(launches.timed - 1);
}

void Tally::rankKernels(Recording& recording) const
{
    const std::vector<std::string> selectors = selectorsOf(recording.specialisations);
    std::map<std::tuple<std::string, std::string, int>, std::size_t> places;
    for (int index = 0; index < std::ssize(recording.specialisations); ++index) {
        const RecordedSpecialisation& each = recording.specialisations[index];
        const auto [place, isNew] = places.try_emplace({each.name, each.file, each.line}, recording.kernels.size());
        if (isNew)
            recording.kernels.push_back({each.name, each.file, each.line});
        const Launches launches = m_launches.contains(index) ? m_launches.at(index) : Launches();
        const double milliseconds =
            launches.milliseconds + static_cast<double>(launches.count - launches.timed) * typicalMilliseconds(index);
        KernelTotal& kernel = recording.kernels[place->second];
        kernel.specialisations.push_back({index, selectors[index], launches.count, milliseconds});
        kernel.launches += launches.count;
        kernel.milliseconds += milliseconds;
        kernel.estimated = kernel.estimated || launches.timed < launches.count;
        kernel.problem = kernel.problem.empty() ? each.problem : kernel.problem;
    }
    std::ranges::stable_sort(recording.kernels, std::greater(), &KernelTotal::milliseconds);
}

void Tally::findNeedlessCopies(Recording& recording) const
{
    const auto isKnown = [&recording](int site) { return site >= 0 && site < std::ssize(recording.sites); };
    std::map<std::pair<std::string, int>, std::int64_t> launchesByLine;
    for (const auto& [index, site] : m_sites) {
        if (isKnown(index))
            launchesByLine[{recording.sites[index].file, recording.sites[index].line}] += site.launches;
    }
    for (const auto& [index, site] : m_sites) {
        if (!isKnown(index))
            continue;
        const RecordedSite& line = recording.sites[index];
        const auto add = [&, index = index](const CopyTotal& cost, const std::string& cause, std::string help) {
            recording.needlessCopies.push_back(
                {index,
                 cost,
                 {.severity = Severity::Warning,
                  .code = codes::kNeedlessCopy,
                  .file = line.file,
                  .span = {line.line},
                  .message = fmt::format("{}; {} of copying could be saved", cause, data::formatBytes(cost.bytes)),
                  .help = std::move(help)}});
        };
        const std::int64_t launches = launchesByLine[{line.file, line.line}];
        const std::string array = line.array.empty() ? "an argument" : fmt::format("'{}'", line.array);
        if (launches > 1 && (site.sent + site.fetched).count > 1)
            add(allButOneShare(site.sent + site.fetched, launches) + site.unchanged,
                fmt::format("{} is a host array, which each of this line's {} launches copies", array, launches),
                "unless the host uses it in between, make a device array before the loop (cuda.to_device) and pass "
                "that");
        else if (site.unchanged.count > 0)
            add(site.unchanged, fmt::format("{} is copied back, though the kernel never writes it", array),
                "pass it as cuda.In(...), or as a device array");
        if (site.repeated.count > 1)
            add(site.repeated, fmt::format("this line sends the same bytes {} times", site.repeated.count + 1),
                "copy them once, before the loop");
        if (site.returned.count > 1)
            add(site.returned,
                fmt::format("{} times, this line sends back what was just copied from the device", site.returned.count),
                "keep using the device array");
    }
    std::ranges::stable_sort(recording.needlessCopies, std::greater(),
                             [](const NeedlessCopy& copy) { return copy.cost.bytes; });
}

void Tally::fill(Recording& recording) const
{
    rankKernels(recording);
    findNeedlessCopies(recording);
    recording.toDevice = m_toDevice;
    recording.toHost = m_toHost;
    recording.peakBytes = m_peakBytes;
}
} // namespace ks::record
