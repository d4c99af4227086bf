#include "core/sim/checks/findings.h"

#include "core/base/codes.h"

#include <algorithm>
#include <set>

namespace ks::sim {
namespace {

auto groupKey(const Finding& finding)
{
    const Diagnostic& diagnostic = finding.diagnostic;
    const std::pair place(diagnostic.span.file, diagnostic.span.line);
    const std::pair other = finding.problem.topic == Topic::Race && !diagnostic.notes.empty()
                                ? std::pair(diagnostic.notes[0].span.file, diagnostic.notes[0].span.line)
                                : place;
    return std::tuple(finding.problem.topic, finding.problem.code, std::min(place, other), std::max(place, other),
                      finding.subject);
}

/// Threads that race on a line often write the same value too, and calling that harmless would mislead.
void dropNotesBesideRaces(std::vector<Finding>& findings)
{
    std::set<std::tuple<int, int, std::string>> racing;
    for (const Finding& finding : findings) {
        if (finding.problem.topic != Topic::Race)
            continue;
        racing.emplace(finding.diagnostic.span.file, finding.diagnostic.span.line, finding.subject);
        for (const DiagnosticNote& note : finding.diagnostic.notes)
            racing.emplace(note.span.file, note.span.line, finding.subject);
    }
    std::erase_if(findings, [&racing](const Finding& finding) {
        return finding.problem.code == codes::kSameValueWrite &&
               racing.contains({finding.diagnostic.span.file, finding.diagnostic.span.line, finding.subject});
    });
}
} // namespace

Finding* SiteFindings::add(const Problem& problem, const Site* site, const Site* other, std::int64_t block, int count)
{
    const auto [entry, isNew] = m_groups.try_emplace({&problem, site, other});
    Finding& finding = entry->second;
    finding.count += count;
    if (!isNew)
        return nullptr;
    finding.problem = problem;
    finding.block = block;
    finding.serial = m_groups.size();
    finding.diagnostic.code = problem.code;
    finding.diagnostic.severity = problem.severity;
    return &finding;
}

std::vector<Finding> SiteFindings::take()
{
    std::vector<Finding> findings;
    findings.reserve(m_groups.size());
    for (auto& [key, finding] : m_groups)
        findings.push_back(std::move(finding));
    m_groups.clear();
    return findings;
}

Diagnostics groupFindings(std::vector<Finding> findings)
{
    dropNotesBesideRaces(findings);
    std::map<decltype(groupKey(findings[0])), Finding*> groups;
    for (Finding& finding : findings) {
        if (const auto [entry, isNew] = groups.try_emplace(groupKey(finding), &finding); !isNew)
            entry->second->count += finding.count;
    }
    Diagnostics diagnostics;
    for (const auto& [key, finding] : groups) {
        Diagnostic& diagnostic = diagnostics.emplace_back(std::move(finding->diagnostic));
        if (finding->count > 1)
            diagnostic.message += " (and " + std::to_string(finding->count - 1) + " more like it)";
    }
    return diagnostics;
}
} // namespace ks::sim
