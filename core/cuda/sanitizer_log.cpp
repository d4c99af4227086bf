#include "core/cuda/sanitizer_log.h"

#include "core/base/codes.h"
#include "core/cuda/compile/compile_log.h"
#include "core/cuda/compile/text.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::cuda {
namespace {
using Finding = std::vector<std::string_view>;

/// Each line starts with a rule of "=", and a finding's further lines are indented.
std::vector<Finding> splitFindings(std::string_view log)
{
    std::vector<Finding> findings;
    for (std::string_view line : splitLines(log)) {
        if (!line.starts_with("========= "))
            continue;
        line.remove_prefix(10);
        if (!line.starts_with(' ') || findings.empty())
            findings.emplace_back();
        findings.back().push_back(trimmed(line));
    }
    return findings;
}

/// For a line that has " in FILE:LINE".
bool placeFrame(const LaunchPlan& plan, std::string_view line, Diagnostic& diagnostic)
{
    const std::size_t at = line.rfind(" in ");
    if (at == std::string_view::npos)
        return false;
    const std::string_view place = line.substr(at + 4);
    return contains(place, ":") && std::any_of(plan.programs.begin(), plan.programs.end(), [&](const Program& program) {
               return placeInUserFile(program, place.substr(0, place.find(':')), numberAfter(place, ":"), diagnostic);
           });
}

std::optional<Diagnostic> readFinding(const Finding& finding, const LaunchPlan& plan)
{
    const std::string_view title = finding[0];
    Diagnostic diagnostic{.file = plan.programs.at(0).sourcePath, .message = std::string(title)};
    if (title.starts_with("Invalid __") || title.starts_with("Potential invalid __")) {
        diagnostic.code = codes::kOutOfBounds;
        diagnostic.message = fmt::format("invalid {} of {} bytes of {} memory",
                                         contains(title, "write")  ? "write"
                                         : contains(title, "read") ? "read"
                                                                   : "atomic update",
                                         numberAfter(title, "size"), between(title, "__", "__"));
        diagnostic.help = "compare the index with the array's length before using it";
    } else if (contains(title, "Race reported")) {
        diagnostic.code = codes::kRace;
        diagnostic.message = "threads race on shared memory";
        diagnostic.help = "put __syncthreads() between the two accesses, or __syncwarp() within one warp";
    } else if (title.starts_with("Barrier error")) {
        diagnostic.code = codes::kDivergentBarrier;
        diagnostic.help = "every thread that the barrier names must reach it";
    } else if (title.starts_with("Deadlock detected")) {
        diagnostic.code = codes::kDivergentBarrier;
        diagnostic.help = "the threads wait for one another at different barriers; make them all reach the same one";
    } else if (title.starts_with("Malloc/Free")) {
        diagnostic.code = codes::kKernelFault;
        diagnostic.help = "free each pointer that malloc gave once, and nothing else";
    } else if (title.starts_with("Stack overflow")) {
        diagnostic.code = codes::kStackOverflow;
        diagnostic.help = "look for deep recursion, or an index outside a local array";
    } else {
        return std::nullopt;
    }
    for (const std::string_view line : finding) {
        Diagnostic frame;
        const bool placed = placeFrame(plan, line, frame);
        if (placed && diagnostic.span.line == 0) {
            diagnostic.file = frame.file;
            diagnostic.span = frame.span;
        }
        if (diagnostic.code == codes::kRace && placed)
            diagnostic.notes.push_back(
                {frame.file, frame.span, contains(line, "Write access") ? "written here" : "read here"});
        else if (line.starts_with("by thread"))
            diagnostic.message += fmt::format(", in block ({}), thread ({})", between(line, "block (", ")"),
                                              between(line, "thread (", ")"));
        else if (contains(line, "is misaligned"))
            diagnostic.code = codes::kMisalignedAddress;
        else if (line.starts_with("and is") && contains(line, "nearest allocation"))
            diagnostic.notes.push_back(
                {.message = fmt::format("the address is {} the nearest array, which has {} bytes",
                                        between(line, "and is ", " the nearest"), between(line, "of size ", " "))});
    }
    return diagnostic;
}
} // namespace

Diagnostics readSanitizerLog(std::string_view log, const LaunchPlan& plan)
{
    Diagnostics diagnostics;
    std::vector<int> counts;
    for (const Finding& finding : splitFindings(log)) {
        std::optional<Diagnostic> found = readFinding(finding, plan);
        if (!found)
            continue;
        const auto same = std::find_if(diagnostics.begin(), diagnostics.end(), [&](const Diagnostic& earlier) {
            return earlier.code == found->code && earlier.file == found->file && earlier.span == found->span;
        });
        if (same != diagnostics.end()) {
            ++counts[same - diagnostics.begin()];
        } else {
            diagnostics.push_back(std::move(*found));
            counts.push_back(1);
        }
    }
    for (std::size_t index = 0; index < diagnostics.size(); ++index) {
        if (counts[index] > 1)
            diagnostics[index].notes.push_back(
                {.message = fmt::format("reported {} times on this line", counts[index])});
    }
    return diagnostics;
}
} // namespace ks::cuda
