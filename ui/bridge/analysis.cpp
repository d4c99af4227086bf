#include "ui/bridge/analysis.h"

#include "core/api/session.h"

namespace ks::ui {
std::string markedDiff(const std::string& before, const std::string& after)
{
    std::string marked;
    if (before == after)
        return marked;
    using Kind = api::DiffLine::Kind;
    for (const api::DiffLine& line : api::diffLines(before, after))
        marked.append(line.kind == Kind::Added     ? "+ "
                      : line.kind == Kind::Removed ? "- "
                                                   : "  ")
            .append(line.text) += '\n';
    return marked;
}
} // namespace ks::ui
