// What a checked run on the simulator is asked for, and what it learns besides its diagnostics.
#pragma once
#include "core/model/launch_plan.h"
#include "core/model/usage.h"

namespace ks {
struct ThreadId {
    int launch = 0;
    Dim3 block{0, 0, 0};
    Dim3 thread{0, 0, 0};
    KS_FIELDS(launch, block, thread)
    bool operator==(const ThreadId&) const = default;
};

/// "thread 5 of block (1, 0)": with as many axes as the launch uses.
[[nodiscard]] std::string describeThread(const ThreadId& id, const Launch& launch);

/// The first thread that a message names in that form, with its "in launch 2" if it has one.
[[nodiscard]] std::optional<ThreadId> threadNamedIn(std::string_view message);

struct ElementId {
    int buffer = 0;
    std::int64_t offset = 0; ///< In elements from the buffer's start.
    KS_FIELDS(buffer, offset)
};

struct CheckOptions {
    bool findFaults = false; ///< Bounds, races, barriers, unset memory and leaks.
    bool countCosts = false;
    std::int64_t sampleBlocks = 0; ///< When counting alone: run at most this many blocks and scale up. 0: run all.
    std::optional<ThreadId> traceThread;
    std::optional<ElementId> findWriter;
    double sampleSeconds = 0; ///< If positive, a sample starts no more blocks of a launch after so long.
    KS_FIELDS(findFaults, countCosts, sampleBlocks, traceThread, findWriter, sampleSeconds)
};

/// The addresses of one warp-wide access, to draw.
struct WarpPicture {
    std::string array;
    bool shared = false;
    bool store = false;
    int accessBytes = 0;
    std::vector<std::int64_t> laneOffsets; ///< 32 byte offsets into the allocation; -1 for an idle lane.
    KS_FIELDS(array, shared, store, accessBytes, laneOffsets)
};

/// What the cost model needs to know of a line besides. Instructions and accesses are warp-wide.
struct LineDemand {
    double instructions = 0;
    double float32 = 0; ///< Those of them that go to each unit.
    double float64 = 0;
    double special = 0;
    double divisions = 0;  ///< The instructions that go to dividing integers.
    double accesses = 0;   ///< To global memory.
    double cacheLines = 0; ///< The 128-byte lines that they touch.
    double sharedPasses = 0;
    double storedSectors = 0;
    double missedSectors = 0;   ///< Those read for the first time in their block.
    double gatheredSectors = 0; ///< Those of them that lie at random in an array too large for the L2.
    double waits = 0;           ///< Trips to the L2 or beyond that a warp makes one after another.
    double atomics = 0;         ///< The updates that reach the L2.
    double hottestAtomics = 0;  ///< Those of them that fall on the busiest 64 bytes.
    double sharedAtomics = 0;   ///< Passes through shared memory.
    KS_FIELDS(instructions, float32, float64, special, divisions, accesses, cacheLines, sharedPasses, storedSectors,
              missedSectors, gatheredSectors, waits, atomics, hottestAtomics, sharedAtomics)

    void add(const LineDemand& other, double times = 1);
};

/// Source-level estimates for one line. Executions, sectors and shared passes count warp-wide operations.
struct LineCost {
    int line = 0;
    std::int64_t executions = 0;
    std::int64_t activeLanes = 0; ///< Summed over the executions.
    std::int64_t sectors = 0;
    std::int64_t idealSectors = 0;
    std::int64_t sharedAccesses = 0;
    std::int64_t bankConflicts = 0; ///< Passes beyond the least that the access needs.
    std::int64_t atomicCollisions = 0;
    std::int64_t flops16 = 0;
    std::int64_t flops32 = 0;
    std::int64_t flops64 = 0;
    std::int64_t bytesRead = 0; ///< Global memory, as requested.
    std::int64_t bytesWritten = 0;
    std::optional<WarpPicture> worstAccess;
    std::string advice;
    std::optional<Limit> adviceAgainst;
    LineDemand demand;
    KS_FIELDS(line, executions, activeLanes, sectors, idealSectors, sharedAccesses, bankConflicts, atomicCollisions,
              flops16, flops32, flops64, bytesRead, bytesWritten, worstAccess, advice, adviceAgainst, demand)
};

/// One executed statement of the traced thread.
struct TraceStep {
    int line = 0;
    std::string function;
    int depth = 0;                              ///< Of calls; 0 in the kernel.
    std::map<std::string, std::string> changes; ///< Variable or element ("c[3, 4]") to its new value.
    std::map<std::string, std::string> reads;   ///< Each element that it loaded, to its value.
    KS_FIELDS(line, function, depth, changes, reads)
};

struct ElementWriter {
    ThreadId thread;
    int line = 0;
    KS_FIELDS(thread, line)
};

struct CheckReport {
    std::vector<LineCost> costs;
    std::int64_t blocksRun = 0;
    std::int64_t blocksTotal = 0; ///< Greater than blocksRun when the costs are scaled up from a sample.
    std::vector<TraceStep> trace;
    bool traceTruncated = false;
    std::optional<ElementWriter> writer; ///< The last one to write CheckOptions::findWriter.
    LineDemand ownDemand;                ///< Of generated code that belongs to no line.
    KS_FIELDS(costs, blocksRun, blocksTotal, trace, traceTruncated, writer, ownDemand)
};
} // namespace ks
