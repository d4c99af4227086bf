#include "core/cuda/counters/attribution.h"

#include "core/cuda/compile/text.h"

#include <algorithm>
#include <charconv>

namespace ks::cuda {
namespace {
using States = std::map<std::string, double>;
/// How far back the load that an instruction waits for is looked for.
constexpr std::size_t kLongestWait = 400;

struct Instruction {
    int program = 0;
    int row = 0;
    int line = 0; ///< Of the user's file.
    std::string_view opcode;
    std::string_view operands;
    States states;

    [[nodiscard]] bool isOneOf(std::initializer_list<std::string_view> names) const
    {
        return std::ranges::count(names, opcode.substr(0, opcode.find('.'))) > 0;
    }
    [[nodiscard]] bool isAtomic() const { return isOneOf({"RED", "REDG", "ATOM", "ATOMG", "ATOMS"}); }
    [[nodiscard]] bool loadsGlobal() const { return isOneOf({"LDG", "LD", "LDGSTS"}); }
    [[nodiscard]] bool storesGlobal() const { return isOneOf({"STG", "ST"}); }
    [[nodiscard]] bool isFloat64() const
    {
        return isOneOf({"DFMA", "DADD", "DMUL", "DSETP"}) || contains(opcode, "F64");
    }

    /// That each lane moves.
    [[nodiscard]] int bytes() const
    {
        for (const auto& [suffix, width] : {std::pair{".128", 16}, {".64", 8}, {"16", 2}, {"8", 1}}) {
            if (contains(opcode.substr(0, opcode.find(".LTC")), suffix))
                return width;
        }
        return 4;
    }

    /// Whether `user` names a register that this load fills.
    [[nodiscard]] bool feeds(const Instruction& user) const
    {
        const std::int64_t first = numberAfter(operands, "R");
        for (std::int64_t number = first; number < first + std::max(bytes() / 4, 1); ++number) {
            if (containsWord(user.operands, 'R' + std::to_string(number)))
                return true;
        }
        return false;
    }
};

struct Code {
    std::vector<Instruction> instructions;
    std::map<std::pair<std::string_view, std::int64_t>, std::size_t> byAddress;
};

/// The compiler's own routines, such as a long division, follow the kernel in its section and have no lines. They take
/// that of their first caller.
void readListing(const Program& program, const Listing& listing, int index, Code& code)
{
    std::string_view function;
    std::map<std::string_view, int> callers;
    int callerLine = 0;
    int row = 0;
    for (const std::string_view whole : splitLines(listing.text)) {
        const int cudaLine = listing.cudaLines.at(row++);
        std::string_view text = trimmed(whole);
        if (text.ends_with(':') && !text.starts_with(".L")) {
            text.remove_suffix(1);
            callerLine = text.starts_with("$__") ? callers[text] : 0;
            function = text.starts_with('$') ? function : text;
        }
        std::int64_t offset = 0;
        if (!text.starts_with("/*") ||
            std::from_chars(text.data() + 2, text.data() + text.size(), offset, 16).ec != std::errc())
            continue;
        text = trimmed(between(text, "*/", ";"));
        if (text.starts_with('@'))
            text = trimmed(text.substr(std::min(text.find(' '), text.size())));
        const std::size_t gap = std::min(text.find(' '), text.size());
        const int ownLine =
            cudaLine >= 1 && cudaLine <= std::ssize(program.sourceLines) ? program.sourceLines[cudaLine - 1] : 0;
        const Instruction instruction{index, row, callerLine > 0 ? callerLine : ownLine, text.substr(0, gap),
                                      text.substr(gap)};
        if (instruction.isOneOf({"CALL"}))
            callers.try_emplace(between(text, "`(", ")"), instruction.line);
        code.byAddress.try_emplace({function, offset}, code.instructions.size());
        code.instructions.push_back(instruction);
    }
}

/// A warp stops where it needs a value, but the time belongs to the load that was to bring it. Likewise, the wait
/// at its end belongs to its last store.
const Instruction& culpritOf(const Code& code, std::size_t index, const std::string& state)
{
    const Instruction& waiting = code.instructions[index];
    if (state != "long_scoreboard" && state != "short_scoreboard" && state != "drain")
        return waiting;
    for (std::size_t back = 1; back <= std::min(index, kLongestWait); ++back) {
        const Instruction& earlier = code.instructions[index - back];
        if (state == "drain" && (earlier.storesGlobal() || earlier.isAtomic()))
            return earlier;
        const bool loads = state == "long_scoreboard"
                               ? earlier.isOneOf({"LDG", "LD", "ATOM", "ATOMG"})
                               : state == "short_scoreboard" && earlier.isOneOf({"LDS", "ATOMS"});
        if (loads && earlier.feeds(waiting))
            return earlier;
    }
    return waiting;
}

std::string commonestOf(const States& states)
{
    const auto most = std::ranges::max_element(states, {}, [](const auto& entry) { return entry.second; });
    return most != states.end() ? most->first : "";
}

void addLines(const Code& code, Usage& usage)
{
    std::map<int, std::pair<LineTime, States>> lines;
    for (std::size_t index = 0; index < code.instructions.size(); ++index) {
        const Instruction& sampled = code.instructions[index];
        double share = 0;
        for (const auto& [state, part] : sampled.states) {
            const Instruction& culprit = culpritOf(code, index, state);
            auto& [time, states] = lines[culprit.line];
            share += part;
            states[state] += part;
            time.share += part;
            time.global += culprit.loadsGlobal() || culprit.storesGlobal() ? part : 0;
            time.shared += culprit.isOneOf({"LDS", "STS", "LDSM"}) ? part : 0;
            time.atomics += culprit.isAtomic() ? part : 0;
            time.float64 += culprit.isFloat64() ? part : 0;
        }
        if (sampled.program == 0 && share >= 5e-4)
            usage.instructions.push_back({sampled.row, share, commonestOf(sampled.states)});
    }
    lines.erase(0);
    for (auto& [line, entry] : lines) {
        entry.first.line = line;
        entry.first.stall = commonestOf(entry.second);
        usage.lines.push_back(entry.first);
    }
}

/// An instruction is caught running in proportion to how often it runs, which gives the mix without counting each kind.
void addMix(const Code& code, const AccessCounts& accesses, Usage& usage)
{
    double all = 0;
    Flow counted;
    Flow widths;
    for (const Instruction& instruction : code.instructions) {
        const auto running = instruction.states.find("selected");
        // The least weight lets an access count even if it was never caught.
        const double weight = running != instruction.states.end() ? running->second : 1e-9;
        all += weight;
        usage.flops32 += weight * (instruction.isOneOf({"FFMA"}) ? 2 : instruction.isOneOf({"FADD", "FMUL"}) ? 1 : 0);
        usage.flops64 += weight * (instruction.isOneOf({"DFMA"}) ? 2 : instruction.isOneOf({"DADD", "DMUL"}) ? 1 : 0);
        if (!instruction.loadsGlobal() && !instruction.storesGlobal())
            continue;
        const auto side = instruction.loadsGlobal() ? &Flow::read : &Flow::written;
        counted.*side += weight;
        widths.*side += weight * instruction.bytes();
    }
    const double scale = all > 0 ? accesses.threadInstructions / all : 0;
    usage.flops32 *= scale;
    usage.flops64 *= scale;
    // A full warp of neighbouring accesses touches as many sectors as each lane moves bytes.
    const auto ideal = [&](double Flow::*side, double requests, double sectors) {
        return std::min(requests * (counted.*side > 0 ? widths.*side / counted.*side : 4), sectors);
    };
    const double least = ideal(&Flow::read, accesses.loads, accesses.loadedSectors) +
                         ideal(&Flow::written, accesses.stores, accesses.storedSectors);
    usage.sectorExcess = least > 0 ? (accesses.loadedSectors + accesses.storedSectors) / least : 1;
}
} // namespace

void attributeSamples(const LaunchPlan& plan, const std::vector<Listing>& listings,
                      const std::vector<InstructionSamples>& samples, const AccessCounts& accesses, Usage& usage)
{
    Code code;
    for (int index = 0; index < std::ssize(listings); ++index)
        readListing(plan.programs[index], listings[index], index, code);
    double all = 0;
    for (const InstructionSamples& each : samples) {
        for (const auto& [state, count] : each.states)
            all += count;
    }
    for (const InstructionSamples& each : samples) {
        const auto place = code.byAddress.find({each.function, each.offset});
        for (const auto& [state, count] : each.states) {
            if (count == 0)
                continue;
            usage.stalls[state] += count / all;
            if (place != code.byAddress.end())
                code.instructions[place->second].states[state] += count / all;
        }
    }
    usage.listingRows = listings.empty() ? 0 : static_cast<int>(listings[0].cudaLines.size());
    addLines(code, usage);
    addMix(code, accesses, usage);
}
} // namespace ks::cuda
