// Sessions and the command line's JSON share these keys.
#pragma once
#include "core/model/usage.h"
#include "core/store/json_codec.h"

namespace ks::store {
template <>
struct JsonNames<Limit> {
    static constexpr auto kNames = kLimitCodes;
};
template <>
struct JsonNames<TuneLevel> {
    static constexpr std::array kNames{"exact", "reorder", "relaxed"};
};

template <>
struct JsonFields<UnitShares> {
    static void list(auto& io, auto& shares)
    {
        for (const UnitName& unit : kUnits)
            io(unit.key, shares.*unit.share);
    }
};

template <>
struct JsonFields<Flow> {
    static void list(auto& io, auto& flow)
    {
        io("read_bytes", flow.read);
        io("written_bytes", flow.written);
    }
};

template <>
struct JsonFields<Traffic> {
    static void list(auto& io, auto& traffic)
    {
        io("l1", traffic.l1);
        io("l2", traffic.l2);
        io("memory", traffic.memory);
        io("shared_bytes", traffic.sharedBytes);
        io("l1_hit_rate", traffic.l1HitRate);
        io("l2_hit_rate", traffic.l2HitRate);
    }
};

template <>
struct JsonFields<LineTime> {
    static void list(auto& io, auto& lineTime)
    {
        io("line", lineTime.line);
        io("share", lineTime.share);
        io("global", lineTime.global);
        io("shared", lineTime.shared);
        io("atomics", lineTime.atomics);
        io("float64", lineTime.float64);
        io("stall", lineTime.stall);
    }
};

template <>
struct JsonFields<SampledInstruction> {
    static void list(auto& io, auto& sampledInstruction)
    {
        io("row", sampledInstruction.row);
        io("share", sampledInstruction.share);
        io("stall", sampledInstruction.stall);
    }
};

template <>
struct JsonFields<Usage> {
    static void list(auto& io, auto& usage)
    {
        io("from_counters", usage.fromCounters);
        io("ms", usage.milliseconds);
        io("units", usage.units);
        io("traffic", usage.traffic);
        io("occupancy", usage.occupancy);
        io("busy", usage.busy);
        io("active_lanes", usage.activeLanes);
        io("sector_excess", usage.sectorExcess);
        io("bank_excess", usage.bankExcess);
        io("flops32", usage.flops32);
        io("flops64", usage.flops64);
        io("lines", usage.lines);
        io("stalls", usage.stalls);
        io("instructions", usage.instructions);
        io("listing_rows", usage.listingRows);
    }
};

template <>
struct JsonFields<Limiter> {
    static void list(auto& io, auto& limiter)
    {
        io("code", limiter.limit);
        io("line", limiter.line);
        io("headline", limiter.headline);
        io("evidence", limiter.evidence);
        io("advice", limiter.advice);
        io("most_gain", limiter.gain);
        io("tune_level", limiter.tuneLevel);
    }
};

template <>
struct JsonFields<Diagnosis> {
    static void list(auto& io, auto& diagnosis)
    {
        io("usage", diagnosis.usage);
        io("limiter", diagnosis.limiter);
        io("estimated", diagnosis.estimated);
        io("least_bytes", diagnosis.leastBytes);
        io("origin", diagnosis.origin);
        io("copies", diagnosis.copies);
    }
};
} // namespace ks::store
