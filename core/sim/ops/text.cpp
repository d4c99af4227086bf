#include "core/sim/ops/text.h"

#include "core/model/half.h"
#include "core/sim/checks/wording.h"
#include "core/sim/ops/handlers.h"
#include "core/sim/run/block.h"
#include "core/sim/run/cells.h"

#include <fmt/format.h>

namespace ks::sim {
namespace {
constexpr std::size_t kTraceLimit = 20000;

double realFromBits(std::uint64_t bits, bool wide)
{
    return wide ? std::bit_cast<double>(bits) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

std::string printedValue(const Warp& warp, const Reg& reg, int lane)
{
    const std::uint64_t bits = warp.bits(reg, lane);
    if (reg.rep == Rep::F32 || reg.rep == Rep::F64)
        return fmt::format("{:f}", realFromBits(bits, isWide(reg.rep)));
    return reg.rep == Rep::U64 ? std::to_string(bits) : std::to_string(static_cast<std::int64_t>(bits));
}

/// As Python shows it. `bits` and `imagBits` are as in registers.
std::string shownScalar(DType dtype, std::uint64_t bits, std::uint64_t imagBits)
{
    if (dtype == DType::Bool)
        return bits != 0 ? "True" : "False";
    if (isInteger(dtype))
        return isUnsigned(dtype) ? std::to_string(bits) : std::to_string(static_cast<std::int64_t>(bits));
    const bool wide = partType(dtype) == DType::F64;
    const auto shortest = [wide](std::uint64_t part) {
        const double value = realFromBits(part, wide);
        return wide ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
    };
    const std::string real = shortest(bits);
    if (!isComplex(dtype))
        return real.find_first_of(".en") == std::string::npos ? real + ".0" : real;
    const std::string imag = shortest(imagBits);
    return fmt::format("({}{}{}j)", real, imag.starts_with('-') ? "" : "+", imag);
}

/// Moves `next` past the value's registers.
std::string shownValue(const Warp& warp, int lane, const ir::Type& type, const Reg*& next)
{
    if (type.isTuple()) {
        std::string text;
        for (const ir::Type& item : type.items)
            text += (text.empty() ? "" : ", ") + shownValue(warp, lane, item, next);
        return "(" + text + (type.items.size() == 1 ? ",)" : ")");
    }
    if (type.isVoid())
        return "None";
    const std::uint64_t first = warp.bits(*next++, lane);
    if (type.isScalar())
        return shownScalar(type.dtype, first, isComplex(type.dtype) ? warp.bits(*next++, lane) : 0);
    Shape shape;
    for (int axis = 0; axis < type.rank; ++axis)
        shape.push_back(warp.integer(next[1 + axis], lane));
    next += 1 + 2 * type.rank;
    return fmt::format("<{}: {} {}>", warp.block->regions[first].name, dtypeName(type.dtype), formatShape(shape));
}

std::string shownElement(DType dtype, const std::byte* address)
{
    const int bytes = sizeOf(partType(dtype));
    std::array<std::uint64_t, 2> parts{};
    parts[0] = loadBytes(address, bytes);
    if (isComplex(dtype))
        parts[1] = loadBytes(address + bytes, bytes);
    if (const int spare = 64 - 8 * bytes; isSigned(dtype))
        parts[0] = static_cast<std::uint64_t>(static_cast<std::int64_t>(parts[0] << spare) >> spare);
    if (isNarrowFloat(dtype))
        parts[0] = std::bit_cast<std::uint32_t>(narrowToFloat(static_cast<std::uint16_t>(parts[0]), dtype));
    return shownScalar(dtype, parts[0], parts[1]);
}

/// The traced thread's lane, if it is one of `lanes` and the trace has room.
std::optional<int> tracedLane(const Warp& warp, LaneMask lanes)
{
    const LaunchState& launch = warp.block->launch;
    const int lane = launch.tracedThread - warp.firstThread;
    if (warp.block->index != launch.tracedBlock || lane < 0 || lane >= kLanes || (lanes & laneBit(lane)) == 0 ||
        launch.run.report.traceTruncated)
        return std::nullopt;
    return lane;
}

/// The step that a change belongs to. After a call that is a new one, back on the caller's line.
TraceStep& currentStep(const Warp& warp, int line)
{
    std::vector<TraceStep>& trace = warp.block->launch.run.report.trace;
    if (trace.empty() || trace.back().depth != warp.frame->depth)
        trace.push_back({.line = line, .function = warp.frame->routine->name, .depth = warp.frame->depth});
    return trace.back();
}

/// A load is noted before it happens, since it may overwrite its own index, and anything else afterwards.
template <bool Before>
void traceAccess(Warp& warp, SeenAccess& seen)
{
    const WarpAccess& access = seen.access;
    const std::optional<int> lane = tracedLane(warp, access.lanes);
    if (!lane || Before != (access.site->kind == AccessKind::Read))
        return;
    const Access& site = *access.site;
    const Region& region = *access.region;
    const std::byte* address = region.data + (warp.firstThread + *lane) * region.threadStride + access.offsets[*lane];
    TraceStep& step = currentStep(warp, site.line);
    for (int item = 0; item < site.items; ++item, address += sizeOf(site.dtype))
        (Before ? step.reads : step.changes)[elementName(warp, site, *lane, item)] = shownElement(site.dtype, address);
}
} // namespace

const Instr* opPrint(Warp& warp, const Instr* in)
{
    const auto& site = in->info<TextSite>();
    RunState& run = warp.block->launch.run;
    ++warp.effects;
    if (run.printedBytes > kPrintLimit)
        return in + 1;
    std::string text;
    forEachLane(warp.mask, [&](int lane) {
        auto value = site.values.begin();
        for (std::string_view rest = site.text; !rest.empty();) {
            const bool field = rest.starts_with("{}") && value != site.values.end();
            text += field ? printedValue(warp, *value++, lane) : std::string(1, rest.front());
            rest.remove_prefix(field || rest.starts_with("{{") ? 2 : 1);
        }
    });
    run.printedBytes += static_cast<std::int64_t>(text.size());
    std::vector<PrintedText>& output = warp.block->worker.output;
    if (output.empty() || output.back().block != warp.block->index)
        output.push_back({.block = warp.block->index});
    output.back().text += text;
    return in + 1;
}

const Instr* opTraceStep(Warp& warp, const Instr* in)
{
    if (!tracedLane(warp, warp.mask))
        return in + 1;
    CheckReport& report = warp.block->launch.run.report;
    if (report.trace.size() < kTraceLimit)
        report.trace.push_back({.line = in->index, .function = warp.frame->routine->name, .depth = warp.frame->depth});
    else
        report.traceTruncated = true;
    return in + 1;
}

const Instr* opTraceVariable(Warp& warp, const Instr* in)
{
    if (const std::optional<int> lane = tracedLane(warp, warp.mask)) {
        const auto& site = in->info<TextSite>();
        const Reg* next = site.values.data();
        currentStep(warp, site.span.line).changes[site.text] = shownValue(warp, *lane, site.type, next);
    }
    return in + 1;
}

std::string laneText(const Warp& warp, const Reg& reg, DType dtype, int lane)
{
    return shownScalar(dtype, warp.bits(reg, lane), 0);
}

Checker accessTracer()
{
    return {.wanted = [](const CheckOptions& options) { return options.traceThread.has_value(); },
            .beforeAccess = traceAccess<true>,
            .afterAccess = traceAccess<false>};
}
} // namespace ks::sim
