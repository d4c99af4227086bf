// What limits a kernel: its achieved bandwidth and arithmetic rate against the card's measured ceilings.
#pragma once
#include "core/api/engine.h"

namespace ks::api {
/// What all of a plan's launches do.
struct WorkCounts {
    std::int64_t bytes = 0;          ///< The least traffic to and from device memory: each element moved once.
    std::int64_t requestedBytes = 0; ///< As the loads and stores ask for them, before any cache; 0 if not counted.
    std::int64_t sectorBytes = 0;    ///< Likewise, rounded up to the 32-byte sectors that each warp touches.
    std::int64_t flops32 = 0;        ///< With float16's.
    std::int64_t flops64 = 0;
    std::int64_t launches = 0;
    bool counted = false; ///< The simulator counted; otherwise only `bytes` is known.
    std::string origin;   ///< "counted by the simulator on 16 of 4096 blocks", "bytes from the arguments' sizes".
};

/// From the arrays that each launch reads and writes. Needs no device.
[[nodiscard]] WorkCounts argumentCounts(const Translation& translation);
/// With the counts of a simulator run that had CheckOptions::countCosts; argumentCounts if `check` has none.
[[nodiscard]] WorkCounts simulatedCounts(const Translation& translation, const CheckReport& check);
/// Runs a sample of the blocks on the engine's simulator, which replaces the arrays that the engine holds from its
/// last run. Gives argumentCounts for hand-written CUDA C++, and when the sample fails or takes over `seconds`.
[[nodiscard]] WorkCounts countWork(Engine& engine, const Translation& translation, double seconds = 5);

enum class Bound : std::uint8_t {
    Unknown, ///< No GPU time or no ceilings.
    Memory,
    Arithmetic,
    Launch,
    Transfer, ///< The copies outlast the kernel and move more bytes than it uses.
};
/// "unknown", "memory", "arithmetic", "launch" or "transfer".
[[nodiscard]] std::string_view boundName(Bound bound);

struct Roofline {
    Bound bound = Bound::Unknown;
    WorkCounts counts;
    Ceilings ceilings;
    double bytesPerSecond = 0;
    double flopsPerSecond = 0;
    double intensity = 0;          ///< FLOP per byte.
    double peakFlopsPerSecond = 0; ///< The flat roof for this mix of float32 and float64.
    double memoryFraction = 0;     ///< Of the ceiling.
    double arithmeticFraction = 0;
    /// One sentence, which ends with where the counts came from. execute() puts its fuller Diagnosis in its place.
    std::string verdict;
};
/// `report` is that of a run with RunOptions::profile.
[[nodiscard]] Roofline roofline(const RunReport& report, const WorkCounts& counts);
} // namespace ks::api
