#include "core/cuda/counters/metrics.h"

#include "core/cuda/counters/cupti.h"

#include <algorithm>
#include <cmath>

namespace ks::cuda {
namespace {
// These have the layouts of the parameters in cupti_profiler_host.h and cupti_range_profiler.h.
struct NoParameters {
    CuptiHeader header;
};
struct ChipName {
    CuptiHeader header;
    std::size_t device = 0;
    const char* name = nullptr;
};
struct NewEvaluator {
    CuptiHeader header;
    int profilerType = 0;
    const char* chip = nullptr;
    const void* availability = nullptr;
    void* evaluator = nullptr;
};
struct MetricNames {
    CuptiHeader header;
    void* evaluator = nullptr;
    const char** names = nullptr;
    std::size_t count = 0;
};
struct ImageSize {
    CuptiHeader header;
    void* object = nullptr;
    std::size_t size = 0;
};
struct Image {
    CuptiHeader header;
    void* object = nullptr;
    std::size_t size = 0;
    std::byte* bytes = nullptr;
};
struct NewProfiler {
    CuptiHeader header;
    ContextHandle context = nullptr;
    void* profiler = nullptr;
};
struct DataSize {
    CuptiHeader header;
    void* profiler = nullptr;
    const char** names = nullptr;
    std::size_t count = 0;
    std::size_t ranges = 0;
    std::uint32_t treeNodes = 0;
    std::size_t size = 0;
};
struct ProfilerSettings {
    CuptiHeader header{90};
    void* profiler = nullptr;
    std::size_t configurationSize = 0;
    const std::byte* configuration = nullptr;
    std::size_t dataSize = 0;
    std::byte* data = nullptr;
    int range = 1;  ///< One for each launch.
    int replay = 3; ///< By the caller, who knows which arrays change. CUPTI would save and restore all of them.
    std::size_t ranges = 0;
    std::uint16_t levels = 1;
    std::uint16_t leastLevel = 1;
    std::size_t pass = 0;
    std::uint16_t level = 1;
};
struct PassEnd {
    CuptiHeader header{41};
    void* profiler = nullptr;
    std::size_t pass = 0;
    std::size_t level = 0;
    std::uint8_t isLast = 0;
};
struct Evaluation {
    CuptiHeader header;
    void* evaluator = nullptr;
    const std::byte* data = nullptr;
    std::size_t dataSize = 0;
    std::size_t range = 0;
    const char** names = nullptr;
    std::size_t count = 0;
    double* values = nullptr;
};
static_assert(offsetof(ProfilerSettings, level) == 88 && offsetof(PassEnd, isLast) == 40);

struct Reading {
    std::string metric;
    double* target = nullptr;
    double scale = 1;
    bool isSum = true; ///< Over the launches. The others are averaged, by the launches' times.
};

Reading sumOf(const char* counter, double& target, double scale = 1)
{
    return {std::string(counter) + ".sum", &target, scale};
}

Reading shareOf(const char* counter, double& target, const char* over = "avg")
{
    return {std::string(counter) + '.' + over + ".pct_of_peak_sustained_elapsed", &target, 0.01, false};
}

/// One value for each name, launch after launch.
std::vector<double> collect(const Card& card, const Replay& replay, std::vector<const char*> names, const char* chip)
{
    void* evaluator = callCupti("cuptiProfilerHostInitialize", NewEvaluator{.chip = chip}).evaluator;
    const CuptiScope evaluating("cuptiProfilerHostDeinitialize", evaluator);
    callCupti("cuptiProfilerHostConfigAddMetrics", MetricNames{{}, evaluator, names.data(), names.size()});
    Bytes configuration(callCupti("cuptiProfilerHostGetConfigImageSize", ImageSize{{}, evaluator}).size);
    callCupti("cuptiProfilerHostGetConfigImage", Image{{}, evaluator, configuration.size(), configuration.data()});

    void* profiler = callCupti("cuptiRangeProfilerEnable", NewProfiler{{}, card.context()}).profiler;
    const CuptiScope profiling("cuptiRangeProfilerDisable", profiler);
    Bytes data(
        callCupti(
            "cuptiRangeProfilerGetCounterDataSize",
            DataSize{
                {}, profiler, names.data(), names.size(), replay.launches, static_cast<std::uint32_t>(replay.launches)})
            .size);
    callCupti("cuptiRangeProfilerCounterDataImageInitialize", Image{{}, profiler, data.size(), data.data()});
    callCupti("cuptiRangeProfilerSetConfig", ProfilerSettings{.profiler = profiler,
                                                              .configurationSize = configuration.size(),
                                                              .configuration = configuration.data(),
                                                              .dataSize = data.size(),
                                                              .data = data.data(),
                                                              .ranges = replay.launches});
    for (bool done = false; !done;) {
        replay.restore();
        callCupti("cuptiRangeProfilerStart", CuptiHandle{{}, profiler});
        replay.launch();
        done = callCupti("cuptiRangeProfilerStop", PassEnd{.profiler = profiler}).isLast != 0;
    }
    callCupti("cuptiRangeProfilerDecodeData", ImageSize{{}, profiler});
    std::vector<double> values(names.size() * replay.launches);
    for (std::size_t range = 0; range < replay.launches; ++range)
        callCupti("cuptiProfilerHostEvaluateToGpuValues", Evaluation{{},
                                                                     evaluator,
                                                                     data.data(),
                                                                     data.size(),
                                                                     range,
                                                                     names.data(),
                                                                     names.size(),
                                                                     &values[range * names.size()]});
    return values;
}
} // namespace

AccessCounts readMetrics(const Card& card, const Replay& replay, Usage& usage)
{
    constexpr double kSectorBytes = 32;
    constexpr double kPassBytes = 128;
    UnitShares& units = usage.units;
    Traffic& traffic = usage.traffic;
    AccessCounts accesses;
    double conflicts = 0;
    const bool renamed = card.attribute(DeviceAttribute::Major) >= 12;
    const std::vector<Reading> readings{
        sumOf("gpu__time_duration", usage.milliseconds, 1e-6),
        shareOf("dram__throughput", units.memory),
        shareOf("lts__throughput", units.l2),
        shareOf("l1tex__throughput", units.l1),
        shareOf("l1tex__data_pipe_lsu_wavefronts_mem_shared", units.shared),
        shareOf("lts__d_atomic_input_cycles_active", units.atomics, "max"),
        shareOf("sm__issue_active", units.issue),
        shareOf("sm__pipe_fma_cycles_active", units.float32),
        shareOf("sm__pipe_alu_cycles_active", units.integer),
        shareOf("sm__pipe_fp64_cycles_active", units.float64),
        shareOf("sm__inst_executed_pipe_xu", units.special),
        shareOf("sm__pipe_tensor_cycles_active", units.tensor),
        shareOf("sm__cycles_active", usage.busy),
        {"sm__warps_active.avg.pct_of_peak_sustained_active", &usage.occupancy, 0.01, false},
        {"smsp__thread_inst_executed_per_inst_executed.ratio", &usage.activeLanes, 1, false},
        {"l1tex__t_sector_hit_rate.pct", &traffic.l1HitRate, 0.01, false},
        {"lts__t_sector_hit_rate.pct", &traffic.l2HitRate, 0.01, false},
        sumOf(renamed ? "dram__bytes_op_read" : "dram__bytes_read", traffic.memory.read),
        sumOf(renamed ? "dram__bytes_op_write" : "dram__bytes_write", traffic.memory.written),
        sumOf("l1tex__m_xbar2l1tex_read_bytes", traffic.l2.read),
        sumOf("l1tex__m_l1tex2xbar_write_bytes", traffic.l2.written),
        sumOf("l1tex__t_sectors_pipe_lsu_mem_global_op_red", traffic.l1.written, kSectorBytes),
        sumOf("l1tex__t_sectors_pipe_lsu_mem_global_op_atom", traffic.l1.written, kSectorBytes),
        sumOf("l1tex__t_sectors_pipe_lsu_mem_global_op_ld", accesses.loadedSectors),
        sumOf("l1tex__t_sectors_pipe_lsu_mem_global_op_st", accesses.storedSectors),
        sumOf("l1tex__t_requests_pipe_lsu_mem_global_op_ld", accesses.loads),
        sumOf("l1tex__t_requests_pipe_lsu_mem_global_op_st", accesses.stores),
        sumOf("l1tex__data_pipe_lsu_wavefronts_mem_shared", traffic.sharedBytes, kPassBytes),
        sumOf("l1tex__data_bank_conflicts_pipe_lsu_mem_shared", conflicts, kPassBytes),
        sumOf("smsp__thread_inst_executed", accesses.threadInstructions),
    };
    std::vector<const char*> names(readings.size());
    std::ranges::transform(readings, names.begin(), [](const Reading& reading) { return reading.metric.c_str(); });

    callCupti("cuptiProfilerInitialize", NoParameters{});
    const CuptiScope initialised("cuptiProfilerDeInitialize", nullptr);
    const char* chip = callCupti("cuptiDeviceGetChipName", ChipName{{}, static_cast<std::size_t>(card.ordinal())}).name;
    const std::vector<double> values = collect(card, replay, names, chip);

    // The first reading is the launch's time.
    double whole = 0;
    for (std::size_t first = 0; first < values.size(); first += readings.size())
        whole += values[first];
    if (!(whole > 0))
        throw NoCounters("CUPTI gave no figures. Check whether Nsight Compute can read this GPU.");
    for (std::size_t index = 0; index < values.size(); ++index) {
        const std::size_t column = index % readings.size();
        const Reading& reading = readings[column];
        if (std::isfinite(values[index]))
            *reading.target += values[index] * reading.scale * (reading.isSum ? 1 : values[index - column] / whole);
    }
    traffic.l1.read += accesses.loadedSectors * kSectorBytes;
    traffic.l1.written += accesses.storedSectors * kSectorBytes;
    // A hit rate's parts come from different passes, so it can stray past 1.
    traffic.l1HitRate = std::min(traffic.l1HitRate, 1.0);
    traffic.l2HitRate = std::min(traffic.l2HitRate, 1.0);
    usage.bankExcess = traffic.sharedBytes > conflicts ? traffic.sharedBytes / (traffic.sharedBytes - conflicts) : 1;
    return accesses;
}
} // namespace ks::cuda
