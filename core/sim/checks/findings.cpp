#include "core/sim/checks/findings.h"

#include "core/base/codes.h"

#include <algorithm>

namespace ks::sim {
namespace {
const char* problemCode(Problem problem)
{
    switch (problem) {
    case Problem::OutOfBounds: return codes::kOutOfBounds;
    case Problem::Misaligned: return codes::kMisalignedAddress;
    case Problem::ConstantWrite: return codes::kReadOnlyWrite;
    case Problem::StackOverflow: return codes::kStackOverflow;
    case Problem::RefusedAllocation: return codes::kAllocationFailed;
    case Problem::Failure: return codes::kAssertion;
    case Problem::DivergentBarrier: return codes::kDivergentBarrier;
    case Problem::BadMask:
    case Problem::AbsentSource: return codes::kBadMask;
    case Problem::Deadlock: return codes::kDeadlock;
    case Problem::OversizedGrid: return codes::kGridTooLarge;
    case Problem::Race: return codes::kRace;
    case Problem::UnsetRead: return codes::kUninitializedRead;
    case Problem::Leak: return codes::kLeak;
    case Problem::SameValueWrite: break;
    }
    return codes::kSameValueWrite;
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
