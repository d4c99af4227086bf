// What a kernel asks of each part of the GPU, and the verdict that follows. Counters and the estimate both fill it in.
#pragma once
#include "core/base/fields.h"
#include "core/model/schedule.h"

#include <array>
#include <map>

namespace ks {
/// How busy each unit is over the kernel's time, from 0 to 1 at its peak.
struct UnitShares {
    double memory = 0;
    double l2 = 0;
    double l1 = 0; ///< With shared memory, which goes through the same pipe.
    double shared = 0;
    double atomics = 0; ///< Of the busiest slice of the L2, since one address has only one.
    double issue = 0;
    double float32 = 0;
    double integer = 0;
    double float64 = 0;
    double special = 0; ///< Roots, exponentials and conversions.
    double tensor = 0;
    KS_FIELDS(memory, l2, l1, shared, atomics, issue, float32, integer, float64, special, tensor)
};

struct UnitName {
    const char* key;
    const char* title;
    const char* phrase; ///< Its name inside a sentence.
    double UnitShares::*share;
};
inline constexpr auto kUnits = std::to_array<UnitName>({
    {"memory", "Device memory", "device memory", &UnitShares::memory},
    {"l2", "L2 cache", "the L2 cache", &UnitShares::l2},
    {"l1", "L1 cache", "the L1 cache", &UnitShares::l1},
    {"shared", "Shared memory", "shared memory", &UnitShares::shared},
    {"atomics", "Atomics", "the L2's atomics", &UnitShares::atomics},
    {"issue", "Instruction issue", "instruction issue", &UnitShares::issue},
    {"float32", "float32", "float32", &UnitShares::float32},
    {"integer", "Integer and logic", "integer and logic", &UnitShares::integer},
    {"float64", "float64", "float64", &UnitShares::float64},
    {"special", "Special functions", "special functions", &UnitShares::special},
    {"tensor", "Tensor cores", "the tensor cores", &UnitShares::tensor},
});

/// The bytes that cross one boundary of the memory system.
struct Flow {
    double read = 0;
    double written = 0;
    KS_FIELDS(read, written)

    [[nodiscard]] double total() const { return read + written; }
};

struct Traffic {
    Flow l1;     ///< Between the threads and the L1, in whole sectors.
    Flow l2;     ///< Between the L1 and the L2.
    Flow memory; ///< Between the L2 and device memory.
    double sharedBytes = 0;
    double l1HitRate = 0;
    double l2HitRate = 0;
    KS_FIELDS(l1, l2, memory, sharedBytes, l1HitRate, l2HitRate)
};

/// One line of the user's file. Each figure is a share of the whole kernel's time.
struct LineTime {
    int line = 0;
    double share = 0;
    // The parts of `share` that a verdict may blame.
    double global = 0;
    double shared = 0;
    double atomics = 0;
    double float64 = 0;
    std::string stall; ///< The commonest state of its warps, as a key of Usage::stalls.
    KS_FIELDS(line, share, global, shared, atomics, float64, stall)
};

struct SampledInstruction {
    int row = 0; ///< In the SASS listing of the plan's first program, from 1.
    double share = 0;
    std::string stall;
    KS_FIELDS(row, share, stall)
};

struct Usage {
    bool fromCounters = false;
    double milliseconds = 0; ///< The time of which the shares are parts. With no GPU it is the model's.
    UnitShares units;
    Traffic traffic;
    double occupancy = 0;    ///< Resident warps over the most that fit, on the multiprocessors that have work.
    double busy = 0;         ///< The share of the time for which the average multiprocessor has work.
    double activeLanes = 0;  ///< Of a warp's 32, in the average instruction.
    double sectorExcess = 1; ///< The sectors that global accesses touch, over those that neighbouring ones would.
    double bankExcess = 1;   ///< Likewise for passes through shared memory.
    double flops32 = 0;
    double flops64 = 0;
    std::vector<LineTime> lines; ///< In order of line.
    /// Only from counters: the share of the warps' time that is spent in each state, by NVIDIA's name for it.
    std::map<std::string, double> stalls;
    std::vector<SampledInstruction> instructions;
    int listingRows = 0; ///< Of the SASS that was sampled, to tell it from another compiler's.
    KS_FIELDS(fromCounters, milliseconds, units, traffic, occupancy, busy, activeLanes, sectorExcess, bankExcess,
              flops32, flops64, lines, stalls, instructions, listingRows)
};

/// "Waiting for global memory" for "long_scoreboard". A name that is new to this release comes back as it is.
[[nodiscard]] std::string stallTitle(const std::string& name);
/// The states under their titles, which some share, with the commonest first. Those under 1 % are left out.
[[nodiscard]] std::vector<std::pair<std::string, double>> rankedStalls(const Usage& usage);

enum class Limit : std::uint8_t {
    Bandwidth,
    Uncoalesced,
    Cache,
    SharedMemory,
    BankConflicts,
    Atomics,
    Float64,
    Arithmetic,
    Divergence,
    TooFewThreads,
    Latency,
    Launch,
};
/// In the order of the enumerators. Scripts rely on them.
inline constexpr std::array kLimitCodes{"bandwidth",      "uncoalesced",     "cache",   "shared-memory",
                                        "bank-conflicts", "atomics",         "float64", "arithmetic",
                                        "divergence",     "too-few-threads", "latency", "launch"};
[[nodiscard]] constexpr const char* limitCode(Limit limit)
{
    return kLimitCodes.at(static_cast<std::size_t>(limit));
}

struct Limiter {
    Limit limit = Limit::Latency;
    int line = 0;
    std::string headline; ///< A few words, with no full stop.
    std::string evidence; ///< A sentence with the figures behind it.
    std::string advice;   ///< A sentence on what to change.
    /// The time over the least that its bytes, its arithmetic and its launches allow, which no change can beat.
    double gain = 1;
    std::optional<TuneLevel> tuneLevel; ///< Set if Tune has something to try against this limit.

    /// "It could be at most 4.2 times as fast."
    [[nodiscard]] std::string gainText() const;
    /// The headline, the line and the sentences, as one paragraph.
    [[nodiscard]] std::string text() const;
};

struct Diagnosis {
    Usage usage;
    Limiter limiter;
    Limit estimated = Limit::Latency; ///< What the estimate names, to set beside the counters' verdict.
    double leastBytes = 0;            ///< Each element moved once to or from device memory.
    std::string origin;               ///< Where the figures came from. For an estimate, also how to get counters.
    std::string copies;               ///< A sentence on the copies to and from the host, if they outlast the kernel.
};
} // namespace ks
