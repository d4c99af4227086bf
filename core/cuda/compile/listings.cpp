#include "core/cuda/compile/listings.h"

#include "core/base/codes.h"
#include "core/cuda/compile/nvrtc.h"
#include "core/cuda/compile/text.h"
#include "core/device/process.h"
#include "core/device/scratch_folder.h"

#include <array>
#include <fmt/format.h>
#include <fstream>

namespace ks::cuda {
namespace {
bool isUsersLine(const Program& program, std::int64_t line)
{
    return line >= 1 && line <= std::ssize(program.sourceLines) && program.sourceLines[line - 1] > 0;
}

void appendListingLine(Listing& listing, std::string_view line, int cudaLine)
{
    if (trimmed(line).empty() && (listing.text.empty() || listing.text.ends_with("\n\n")))
        return;
    listing.text.append(trimmed(line).empty() ? "" : line).push_back('\n');
    listing.cudaLines.push_back(trimmed(line).empty() ? 0 : cudaLine);
}

std::string_view entryHead(std::string_view ptx, const std::string& symbol)
{
    return between(ptx, ".entry " + symbol + "(", "{");
}
} // namespace

Listing ptxListing(std::string_view ptx, const Program& program)
{
    const std::vector<std::string_view> lines = splitLines(ptx);
    std::int64_t mainFile = 0;
    for (const std::string_view line : lines) {
        if (trimmed(line).starts_with(".file") && contains(line, fmt::format("\"{}\"", kProgramName)))
            mainFile = numberAfter(line, ".file");
    }
    Listing listing;
    std::map<std::array<std::int64_t, 3>, int> resolved; // File, line and column, to the line that is shown for it.
    int current = 0;
    bool inDebugSection = false;
    for (const std::string_view line : lines) {
        const std::string_view text = trimmed(line);
        if (text.starts_with(".loc\t") || text.starts_with(".loc ")) {
            const std::vector<std::int64_t> place = numbersIn(text.substr(0, text.find(',')));
            const std::vector<std::int64_t> caller = numbersIn(between(text, "inlined_at", "\n"));
            if (place.size() != 3)
                continue;
            current = place[0] == mainFile ? static_cast<int>(place[1]) : 0;
            if (caller.size() == 3 && !isUsersLine(program, current))
                current = resolved[{caller[0], caller[1], caller[2]}];
            resolved[{place[0], place[1], place[2]}] = current;
        } else if (inDebugSection || (text.starts_with(".section") && contains(text, ".debug_"))) {
            inDebugSection = !text.ends_with('}');
        } else if (!text.starts_with(".file")) {
            if (line.starts_with('}'))
                current = 0;
            appendListingLine(listing, line, current);
        }
    }
    return listing;
}

std::string disassemble(const std::string& cubin)
{
    const std::string tool = findTool("nvdisasm");
    if (tool.empty())
        throw Error(Fault::Environment, codes::kNoNvdisasm, "nvdisasm is not installed, so SASS cannot be shown",
                    "run `ksmith-fetch-cuda --missing`, which downloads it, or put nvdisasm on the PATH");
    const device::ScratchFolder folder;
    const std::string path = folder.path() + "/kernel.cubin";
    std::ofstream(path, std::ios::binary) << cubin;
    device::CommandResult result = device::runCommand({tool, "-c", "-gi", path}, 120);
    if (result.status != 0)
        throw Error(Fault::Environment, codes::kNvdisasm,
                    fmt::format("{} {}: {}", tool, device::describeExit(result.status), trimmed(result.errors)),
                    "put the nvdisasm of NVRTC's own release on the PATH; for sm_70, conda-forge has cuda-nvdisasm=12");
    return std::move(result.output);
}

Listing sassListing(std::string_view disassembly, const Program& program)
{
    Listing listing;
    int current = 0;
    bool annotating = false;
    for (const std::string_view line : splitLines(disassembly)) {
        const std::string_view text = trimmed(line);
        if (text.starts_with("//## File")) {
            // A group of annotations goes from the innermost call outwards.
            if (!std::exchange(annotating, true))
                current = 0;
            if (between(text, "\"", "\"") == kProgramName && !isUsersLine(program, current))
                current = static_cast<int>(numberAfter(text, "\", line "));
            continue;
        }
        annotating = false;
        if (text.starts_with("//-----"))
            current = 0;
        else if (text.starts_with("/*"))
            appendListingLine(listing, fmt::format("    {}", text), current);
        else if (text.empty() || (text.ends_with(':') && !text.starts_with(".text.")))
            appendListingLine(listing, text, 0);
    }
    return listing;
}

std::vector<std::int64_t> ptxParameterSizes(std::string_view ptx, const std::string& symbol)
{
    std::vector<std::int64_t> sizes;
    for (const std::string_view line : splitLines(entryHead(ptx, symbol))) {
        if (!trimmed(line).starts_with(".param"))
            continue;
        const std::int64_t count = numberAfter(line, "[");
        sizes.push_back(count > 0 ? count : numberAfter(line, ".param") / 8);
    }
    return sizes;
}

int ptxThreadLimit(std::string_view ptx, const std::string& symbol)
{
    const std::vector<std::int64_t> extents = numbersIn(between(entryHead(ptx, symbol), ".maxntid", "\n"));
    std::int64_t threads = extents.empty() ? 0 : 1;
    for (const std::int64_t extent : extents)
        threads *= extent;
    return static_cast<int>(threads);
}
} // namespace ks::cuda
