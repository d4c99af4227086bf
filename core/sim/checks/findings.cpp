#include "core/sim/checks/findings.h"

#include <algorithm>

namespace ks::sim {
namespace {
const char* problemCode(Problem problem)
{
    switch (problem) {
    case Problem::OutOfBounds: return "out-of-bounds";
    case Problem::Misaligned: return "misaligned-address";
    case Problem::ConstantWrite: return "read-only-write";
    case Problem::StackOverflow: return "stack-overflow";
    case Problem::RefusedAllocation: return "allocation-failed";
    case Problem::Failure: return "assertion";
    case Problem::DivergentBarrier: return "divergent-barrier";
    case Problem::BadMask:
    case Problem::AbsentSource: return "bad-mask";
    case Problem::Deadlock: return "deadlock";
    case Problem::OversizedGrid: return "grid-too-large";
    case Problem::Race: return "race";
    case Problem::UnsetRead: return "uninitialized-read";
    case Problem::Leak: return "leak";
    case Problem::SameValueWrite: break;
    }
    return "same-value-write";
}

auto groupKey(const Finding& finding)
{
    const Diagnostic& diagnostic = finding.diagnostic;
    const std::pair place(diagnostic.span.file, diagnostic.span.line);
    const std::pair other = finding.problem == Problem::Race && !diagnostic.notes.empty()
                                ? std::pair(diagnostic.notes[0].span.file, diagnostic.notes[0].span.line)
                                : place;
    return std::tuple(finding.problem, std::min(place, other), std::max(place, other), finding.subject);
}
} // namespace

Finding* SiteFindings::add(Problem problem, const Site* site, const Site* other, std::int64_t block, int count)
{
    const auto [entry, isNew] = m_groups.try_emplace({problem, site, other});
    Finding& finding = entry->second;
    finding.count += count;
    if (!isNew)
        return nullptr;
    finding.problem = problem;
    finding.block = block;
    finding.serial = m_groups.size();
    finding.diagnostic.code = problemCode(problem);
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
