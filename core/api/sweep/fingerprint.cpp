#include "core/api/sweep/fingerprint.h"

#include "core/base/hash.h"
#include "core/base/wire.h"
#include "core/data/file_cache.h"
#include "core/data/file_io.h"
#include "core/record/expressions.h"

#include <filesystem>
#include <fmt/format.h>
#include <set>

namespace ks::api::sweeping {
std::string fingerprint(const SourceFile& source, const Setup& setup, const Translation& translation,
                        const DeviceInfo& card)
{
    LaunchPlan plan = translation.plan;
    for (Buffer& buffer : plan.buffers)
        buffer.data.reset(); // Its hash stands for it.
    std::vector<std::string> parts{wire::encode(plan), card.name};
    for (const Diagnostic& diagnostic : translation.diagnostics) {
        if (diagnostic.severity == Severity::Error)
            parts.push_back(diagnostic.message);
    }
    const std::string folder = std::filesystem::path(source.path).parent_path();
    for (const Expectation& expectation : setup.expectations) {
        if (!expectation.expression.empty()) {
            parts.push_back(record::computeExpected(source, setup, expectation).hash);
            continue;
        }
        data::ArrayPath file = data::splitArrayPath(expectation.path);
        file.path = data::resolvePath(folder, file.path);
        const data::LoadedArray expected = data::loadRemembered(file, std::nullopt);
        parts.insert(parts.end(), {expected.hash, wire::encode(expected.array->element),
                                   formatShape(expected.array->shape), wire::encode(expected.array->order)});
    }
    return contentHash(wire::encode(parts));
}

void dropStaleRecords(Sweep& sweep, const DeviceInfo& card, const std::function<bool()>& stopped)
{
    int dropped = 0;
    std::set<std::string> current;
    const auto hashOf = [](const RunRecord& record, const char* key) {
        return record.inputHashes.contains(key) ? record.inputHashes.at(key) : "";
    };
    for (SweepPoint& point : sweep.points) {
        if (stopped())
            return;
        if (!point.record)
            continue;
        const Translation now = translate(sweep.source, point.setup, {.multiprocessors = card.multiprocessors});
        if (const std::string own = fingerprint(sweep.source, point.setup, now, card);
            own == hashOf(*point.record, kOwnFingerprint)) {
            current.insert(own);
        } else {
            point.record.reset();
            ++dropped;
        }
    }
    for (SweepPoint& point : sweep.points) {
        const std::string reference = point.record ? hashOf(*point.record, kReferenceFingerprint) : "";
        if (!reference.empty() && !current.contains(reference)) {
            point.record.reset();
            ++dropped;
        }
    }
    if (dropped > 0)
        sweep.notes.push_back(fmt::format("{} earlier point{} run again, as the code, an input, the reference or the "
                                          "device has changed",
                                          dropped, dropped == 1 ? " is" : "s are"));
}
} // namespace ks::api::sweeping
