// Released keys keep their meaning and their defaults.
#include "core/store/record_json.h"

#include "core/store/diagnosis_json.h"
#include "core/store/diagnostic_json.h"
#include "core/store/setup_json.h"

namespace ks::store {
template <>
struct JsonNames<Phase> {
    static constexpr std::array kNames{"translate", "compile", "allocate", "copy_in", "kernel", "copy_out"};
};
template <>
struct JsonNames<Correctness> {
    static constexpr std::array kNames{"unchecked", "correct", "wrong", "failed"};
};

template <>
struct JsonFields<SourceFile> {
    static void list(auto& io, auto& source)
    {
        io("path", source.path);
        io("text", source.text);
    }
};

template <>
struct JsonFields<Dim3> {
    static void list(auto& io, auto& extents)
    {
        io("x", extents.x);
        io("y", extents.y);
        io("z", extents.z);
    }
};

template <>
struct JsonFields<DeviceInfo> {
    static void list(auto& io, auto& device)
    {
        io("id", device.id);
        io("name", device.name);
        io("arch", device.arch);
        io("memory_bytes", device.totalMemory);
        io("multiprocessors", device.multiprocessors);
    }
};

template <>
struct JsonFields<KernelResources> {
    static void list(auto& io, auto& resources)
    {
        io("entry", resources.entry);
        io("registers", resources.registers);
        io("shared_bytes", resources.sharedBytes);
        io("stack_bytes", resources.stackBytes);
        io("spill_store_bytes", resources.spillStoreBytes);
        io("spill_load_bytes", resources.spillLoadBytes);
    }
};

template <>
struct JsonFields<Occupancy> {
    static void list(auto& io, auto& occupancy)
    {
        io("active_warps", occupancy.activeWarps);
        io("max_warps", occupancy.maxWarps);
        io("limiter", occupancy.limiter);
        io("largest_block", occupancy.largestBlock);
        io("warps_by_block", occupancy.warpsByBlock);
    }
};

template <>
struct JsonFields<CompileReport> {
    static void list(auto& io, auto& compile)
    {
        io("fault", compile.fault);
        io("diagnostics", compile.diagnostics);
        io("arch", compile.arch);
        io("cache_hit", compile.cacheHit);
        io("ms", compile.milliseconds);
        io("resources", compile.resources);
        io("occupancy", compile.occupancy);
        io("miss_cause", compile.missCause);
    }
};

template <>
struct JsonFields<TimelineEvent> {
    static void list(auto& io, auto& event)
    {
        io("phase", event.phase);
        io("label", event.label);
        io("stream", event.stream);
        io("start_ms", event.start);
        io("end_ms", event.end);
    }
};

template <>
struct JsonFields<Allocation> {
    static void list(auto& io, auto& allocation)
    {
        io("owner", allocation.owner);
        io("bytes", allocation.bytes);
        io("start_ms", allocation.start);
        io("end_ms", allocation.end);
    }
};

template <>
struct JsonFields<MemoryStats> {
    static void list(auto& io, auto& memory)
    {
        io("alloc", memory.alloc);
        io("free", memory.free);
        io("mi_alloc", memory.miAlloc);
        io("mi_free", memory.miFree);
        io("live_bytes", memory.liveBytes);
        io("peak_bytes", memory.peakBytes);
        io("free_device_bytes", memory.freeDeviceBytes);
        io("allocations", memory.allocations);
    }
};

template <>
struct JsonFields<Transfer> {
    static void list(auto& io, auto& transfer)
    {
        io("name", transfer.name);
        io("to_device_bytes", transfer.toDeviceBytes);
        io("to_host_bytes", transfer.toHostBytes);
    }
};

template <>
struct JsonFields<KernelTiming> {
    static void list(auto& io, auto& timing)
    {
        io("median_ms", timing.median);
        io("min_ms", timing.min);
        io("noise", timing.noise);
        io("batch", timing.batch);
        io("cold_cache", timing.coldCache);
        io("warnings", timing.warnings);
        io("samples_ms", timing.samples);
    }
};

template <>
struct JsonFields<Ceilings> {
    static void list(auto& io, auto& ceilings)
    {
        io("bytes_per_second", ceilings.bytesPerSecond);
        io("flops32_per_second", ceilings.flops32PerSecond);
        io("flops64_per_second", ceilings.flops64PerSecond);
        io("launch_ms", ceilings.launchMilliseconds);
        io("l2_bytes", ceilings.l2Bytes);
    }
};

template <>
struct JsonFields<WarpPicture> {
    static void list(auto& io, auto& picture)
    {
        io("array", picture.array);
        io("shared", picture.shared);
        io("store", picture.store);
        io("access_bytes", picture.accessBytes);
        io("lane_offsets", picture.laneOffsets);
    }
};

template <>
struct JsonFields<LineCost> {
    static void list(auto& io, auto& cost)
    {
        io("line", cost.line);
        io("executions", cost.executions);
        io("active_lanes", cost.activeLanes);
        io("sectors", cost.sectors);
        io("ideal_sectors", cost.idealSectors);
        io("shared_accesses", cost.sharedAccesses);
        io("bank_conflicts", cost.bankConflicts);
        io("atomic_collisions", cost.atomicCollisions);
        io("flops16", cost.flops16);
        io("flops32", cost.flops32);
        io("flops64", cost.flops64);
        io("bytes_read", cost.bytesRead);
        io("bytes_written", cost.bytesWritten);
        io("worst_access", cost.worstAccess);
        io("advice", cost.advice);
    }
};

template <>
struct JsonFields<CheckReport> {
    static void list(auto& io, auto& check)
    {
        io("costs", check.costs);
        io("blocks_run", check.blocksRun);
        io("blocks_total", check.blocksTotal);
    }
};

template <>
struct JsonFields<RunReport> {
    static void list(auto& io, auto& report)
    {
        io("fault", report.fault);
        io("diagnostics", report.diagnostics);
        io("device", report.device);
        io("has_results", report.hasResults);
        io("output", report.output);
        io("compiles", report.compiles);
        io("timeline", report.timeline);
        io("transfers", report.transfers);
        io("memory", report.memory);
        io("timing", report.timing);
        io("ceilings", report.ceilings);
        io("check", report.check);
    }
};

template <>
struct JsonFields<RunOverview> {
    static void list(auto& io, auto& runOverview)
    {
        io("file", runOverview.file);
        io("shape", runOverview.shape);
        io("bytes_per_second", runOverview.bytesPerSecond);
        io("limiter", runOverview.limiter);
    }
};

template <>
struct JsonFields<RunSummary> {
    static void list(auto& io, auto& run)
    {
        io("id", run.id);
        io("time", run.time);
        io("name", run.name);
        io("note", run.note);
        io("kernel", run.kernel);
        io("signature", run.signature);
        io("device", run.device);
        io("simulated", run.simulated);
        io("correctness", run.correctness);
        io("median_ms", run.median);
        io("min_ms", run.min);
        io("noise", run.noise);
        io("samples", run.samples);
        io("registers", run.registers);
        io("sweep", run.sweep);
        io("sweep_values", run.sweepValues);
        io("overview", run.overview);
    }
};

template <>
struct JsonFields<RunRecord> {
    static void list(auto& io, auto& run)
    {
        JsonFields<RunSummary>::list(io, run.summary);
        io("source", run.source);
        io("setup", run.setup);
        io("input_hashes", run.inputHashes);
        io("cuda", run.cuda);
        io("source_lines", run.sourceLines);
        io("options", run.options);
        io("grid", run.grid);
        io("block", run.block);
        io("strategy", run.strategy);
        io("verdict", run.verdict);
        io("correctness_detail", run.correctnessDetail);
        io("versions", run.versions);
        io("report", run.report);
        io("diagnosis", run.diagnosis);
    }
};

namespace {
template <class T>
std::optional<T> decodeLeniently(std::string_view text)
{
    T value;
    try {
        JsonReader(JsonReader::UnknownKeys::Ignore).read(JsonIn::parse(text, nullptr, false), value);
    } catch (const JsonMismatch&) {
        return std::nullopt;
    }
    return value;
}
} // namespace

std::string_view correctnessName(Correctness correctness)
{
    return JsonNames<Correctness>::kNames.at(static_cast<std::size_t>(correctness));
}

std::string exportRecord(const RunRecord& run)
{
    return dumpJson(JsonWriter(JsonWriter::Defaults::Write).write(run));
}

std::string encodeRecord(const RunRecord& run)
{
    return dumpJson(JsonWriter(JsonWriter::Defaults::Omit).write(run));
}

std::optional<RunRecord> decodeRecord(std::string_view json)
{
    return decodeLeniently<RunRecord>(json);
}

std::string diagnosisJson(const Diagnosis& diagnosis)
{
    const JsonWriter writer(JsonWriter::Defaults::Write);
    JsonOut limiter = writer.write(diagnosis.limiter);
    limiter["text"] = diagnosis.limiter.text();
    limiter["source"] = diagnosis.usage.fromCounters ? "counters" : "estimate";
    limiter["estimated_code"] = limitCode(diagnosis.estimated);
    limiter["origin"] = diagnosis.origin;
    limiter["copies"] = diagnosis.copies;
    JsonOut usage = writer.write(diagnosis.usage);
    usage["least_bytes"] = diagnosis.leastBytes;
    return dumpJson({{"limiter", limiter}, {"usage", usage}});
}

std::string encodeOverview(const RunOverview& overview)
{
    return dumpJson(JsonWriter(JsonWriter::Defaults::Omit).write(overview));
}

std::optional<RunOverview> decodeOverview(std::string_view json)
{
    return decodeLeniently<RunOverview>(json);
}

std::string encodeSweepValues(const std::map<std::string, std::string>& values)
{
    return dumpJson(JsonWriter(JsonWriter::Defaults::Write).write(values));
}

std::optional<std::map<std::string, std::string>> decodeSweepValues(std::string_view json)
{
    return decodeLeniently<std::map<std::string, std::string>>(json);
}
} // namespace ks::store
