#include "core/model/usage.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks {
std::string stallTitle(const std::string& name)
{
    static const std::map<std::string, const char*> titles{
        {"selected", "Running"},
        {"not_selected", "Ready, behind other warps"},
        {"long_scoreboard", "Waiting for global memory"},
        {"short_scoreboard", "Waiting for shared memory or maths"},
        {"lg_throttle", "Queueing for global memory"},
        {"mio_throttle", "Queueing for shared memory or L1"},
        {"tex_throttle", "Queueing for a texture or float64"},
        {"math_pipe_throttle", "Queueing for an arithmetic unit"},
        {"wait", "Waiting for an earlier result"},
        {"barrier", "Waiting at a barrier"},
        {"membar", "Waiting at a fence"},
        {"drain", "Finishing its stores"},
        {"branch_resolving", "Taking a branch"},
        {"no_instructions", "Fetching instructions"},
        {"imc_miss", "Fetching constants"},
        {"sleeping", "Sleeping"},
        {"warpgroup_arrive", "Waiting for the tensor cores"},
        {"dispatch_stall", "Other"},
        {"misc", "Other"},
    };
    const auto found = titles.find(name);
    return found != titles.end() ? found->second : name;
}

std::vector<std::pair<std::string, double>> rankedStalls(const Usage& usage)
{
    std::map<std::string, double> titled;
    for (const auto& [name, share] : usage.stalls)
        titled[stallTitle(name)] += share;
    std::vector<std::pair<std::string, double>> ranked(titled.begin(), titled.end());
    std::erase_if(ranked, [](const auto& entry) { return !(entry.second >= 0.01); });
    std::ranges::sort(ranked, [](const auto& a, const auto& b) { return a.second > b.second; });
    return ranked;
}

std::string Limiter::gainText() const
{
    if (gain < 1.1)
        return "There is little left to gain.";
    return fmt::format("It could be at most {:.{}f} times as fast.", gain, gain < 10 ? 1 : 0);
}

std::string Limiter::text() const
{
    return fmt::format("{}{}. {} {} {}", headline, line > 0 ? fmt::format(", on line {}", line) : "", evidence, advice,
                       gainText());
}
} // namespace ks
