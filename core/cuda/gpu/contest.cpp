#include "core/cuda/gpu/contest.h"

#include "core/base/codes.h"
#include "core/cuda/gpu/loaded_plan.h"
#include "core/cuda/gpu/output_capture.h"
#include "core/device/sampling.h"

#include <algorithm>
#include <cmath>

namespace ks::cuda {
namespace {
constexpr int kMostContestSamples = 15;
constexpr double kContestMilliseconds = 25;
constexpr double kMostRoundMilliseconds = 5000;
/// A plan that takes this many times as long as the best so far is not timed again.
constexpr double kLosingRatio = 1.5;

// Doubles that are not negative have the same order as their bits, so atomicMax serves for them.
constexpr const char* kDifferenceSource = R"(
// The kinds are unsigned, signed, floating, and floating in the upper bits of a wider float.
__device__ double number(unsigned long long bits, int size, int kind)
{
    if (kind == 0)
        return bits;
    if (kind == 1)
        return static_cast<long long>(bits << (64 - 8 * size)) >> (64 - 8 * size);
    if (kind == 3 && size == 2)
        return __uint_as_float(bits << 16);
    if (size == 1) // A float of 8 bits is moved to its place in a float16. That scales e4m3 by 2^-8, and its errors too.
        bits = kind == 3 ? bits << 8 : (bits & 128) << 8 | (bits & 127) << 7;
    if (size > 2)
        return size == 4 ? __uint_as_float(bits) : __longlong_as_double(bits);
    float widened;
    asm("cvt.f32.f16 %0, %1;" : "=f"(widened) : "h"(static_cast<unsigned short>(bits)));
    return widened;
}

__device__ unsigned long long bits_at(const void* array, long long i, int size)
{
    return size == 1   ? static_cast<const unsigned char*>(array)[i]
           : size == 2 ? static_cast<const unsigned short*>(array)[i]
           : size == 4 ? static_cast<const unsigned*>(array)[i]
                       : static_cast<const unsigned long long*>(array)[i];
}

extern "C" __global__ void difference(const void* got, const void* wanted, long long count, int size, int kind,
                                      unsigned long long* found)
{
    double largest = 0, furthest = 0;
    for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        const unsigned long long a = bits_at(got, i, size), b = bits_at(wanted, i, size);
        const double x = number(a, size, kind), y = number(b, size, kind);
        largest = isfinite(y) ? fmax(largest, fabs(y)) : largest;
        if (a != b && !(isnan(x) && isnan(y)))
            furthest = fmax(furthest, isfinite(x - y) ? fmax(fabs(x - y), 1e-300) : 1e300);
    }
    for (int distance = 16; distance > 0; distance /= 2) {
        furthest = fmax(furthest, __shfl_xor_sync(~0u, furthest, distance));
        largest = fmax(largest, __shfl_xor_sync(~0u, largest, distance));
    }
    if (threadIdx.x % 32 == 0) {
        atomicMax(found, static_cast<unsigned long long>(__double_as_longlong(furthest)));
        atomicMax(found + 1, static_cast<unsigned long long>(__double_as_longlong(largest)));
    }
}
)";

DeviceBlock allocateForContest(std::int64_t bytes)
{
    DeviceBlock block = tryAllocate(bytes);
    if (!block)
        throw Error(Fault::Environment, codes::kOutOfMemory, "the GPU has no room for a second copy of the outputs",
                    "tune with smaller arrays, and keep the schedule");
    return block;
}

class Contest {
public:
    Contest(Card& card, const device::Job& job) : m_card(card), m_job(job), m_stream(card.stream(0)) {}

    void run(RunReport& report)
    {
        const LaunchPlan& plan = m_job.plan;
        upload();
        const std::vector<device::Binary>& binaries = m_job.binaries();
        const Module module = loadModule(binaries.back().report.cubin);
        m_difference = findFunction(module, binaries.back().symbols[0]);
        const OutputCapture discarded(stdout);
        double start = 0;
        for (std::size_t i = 0; i <= plan.rivals.size(); ++i) {
            m_job.supervisor.progress("timing", static_cast<double>(i) / static_cast<double>(plan.rivals.size() + 1));
            if (i == 1)
                start = m_job.clock.milliseconds();
            if (i > 1 && m_job.clock.milliseconds() - start > kMostRoundMilliseconds) {
                report.contest.push_back({.failure = "there was no time left for it"});
                continue;
            }
            report.contest.push_back(i == 0 ? enter(plan, binaries[i], true)
                                            : enterRival(plan.rivals[i - 1], binaries[i]));
        }
    }

private:
    struct Output {
        std::size_t buffer = 0;
        std::int64_t bytes = 0;
        DeviceBlock before; ///< Null if it starts as zeros.
        DeviceBlock expected;
    };

    void upload()
    {
        const LaunchPlan& plan = m_job.plan;
        std::set<int> written;
        for (const Launch& launch : plan.launches) {
            for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
                if (device::entryOf(plan, launch).parameters[i].written)
                    written.insert(launch.arguments[i].buffer);
            }
        }
        m_job.arrays.begin(plan.buffers, 0);
        for (std::size_t i = 0; i < plan.buffers.size() && !plan.buffers[i].scratch; ++i) {
            const std::int64_t bytes = device::byteSize(plan.buffers[i]);
            const bool filled = device::isCopiedIn(plan.buffers[i]) && plan.buffers[i].contents != Contents::Zeros;
            const Address address = *m_blocks.emplace_back(allocateForContest(bytes));
            if (bytes == 0)
                continue;
            require(filled ? driver().copyToDevice(address, m_job.arrays.before(i)->data.data(), bytes, m_stream)
                           : driver().fill(address, 0, bytes, m_stream),
                    "copy an array in");
            if (!written.contains(static_cast<int>(i)))
                continue;
            m_outputs.push_back({i, bytes, filled ? allocateForContest(bytes) : nullptr, allocateForContest(bytes)});
            if (filled)
                require(driver().copyOnDevice(*m_outputs.back().before, address, bytes, m_stream), "keep an array");
        }
        synchronize();
    }

    /// A rival that the driver will not load or launch loses alone, unless it has left the context unusable.
    ContestEntry enterRival(const LaunchPlan& plan, const device::Binary& binary)
    {
        try {
            return enter(plan, binary, false);
        } catch (const Error& error) {
            m_job.supervisor.throwIfStopped();
            synchronize();
            return {.failure = error.what()};
        }
    }

    ContestEntry enter(const LaunchPlan& plan, const device::Binary& binary, bool isOriginal)
    {
        ContestEntry entry;
        for (const Diagnostic& diagnostic : binary.report.diagnostics) {
            if (diagnostic.severity == Severity::Error)
                return {.failure = diagnostic.message};
        }
        for (const KernelResources& resources : binary.report.resources)
            entry.registers = std::max(entry.registers, resources.registers);
        std::vector<DeviceBlock> blocks = m_blocks;
        for (std::size_t i = blocks.size(); i < plan.buffers.size(); ++i)
            blocks.push_back(allocateForContest(device::byteSize(plan.buffers[i])));
        std::vector<Address> addresses(blocks.size());
        std::ranges::transform(blocks, addresses.begin(), [](const DeviceBlock& block) { return *block; });
        const LoadedPlan loaded(m_card, plan, {binary});

        std::vector<double> samples{sample(plan, loaded, addresses, true)};
        if (isOriginal) {
            // A second run shows whether the kernel agrees with itself, which one with races or atomics may not.
            for (const Output& output : m_outputs)
                require(driver().copyOnDevice(*output.expected, addresses[output.buffer], output.bytes, m_stream),
                        "keep an array");
            samples = {sample(plan, loaded, addresses, true)};
        }
        entry.error = difference();
        double spent = 0;
        while (std::ssize(samples) < kMostContestSamples &&
               spent + samples.back() < kContestMilliseconds + 2 * std::min(m_best, 50.0) &&
               (samples.size() < 2 || samples.back() < kLosingRatio * m_best)) {
            samples.push_back(sample(plan, loaded, addresses, false));
            spent += samples.back();
        }
        if (samples.size() > 1)
            samples.erase(samples.begin());
        entry.milliseconds = device::summariseSamples(samples).median;
        m_best = std::min(m_best, entry.milliseconds);
        return entry;
    }

    /// An output that the kernel never reads is reset only for the run whose results are compared.
    double sample(const LaunchPlan& plan, const LoadedPlan& loaded, const std::vector<Address>& addresses, bool judged)
    {
        m_job.supervisor.throwIfStopped();
        const device::TimeLimit limit = m_job.limitKernelTime();
        const std::vector<std::size_t> reread = device::buffersToRestore(plan);
        for (const Output& output : m_outputs) {
            if (judged || std::ranges::count(reread, output.buffer) > 0)
                require(output.before
                            ? driver().copyOnDevice(addresses[output.buffer], *output.before, output.bytes, m_stream)
                            : driver().fill(addresses[output.buffer], 0, output.bytes, m_stream),
                        "restore an array");
        }
        for (std::size_t i = m_blocks.size(); i < addresses.size(); ++i)
            require(driver().fill(addresses[i], 0, device::byteSize(plan.buffers[i]), m_stream), "clear an array");
        {
            const StreamHold hold(m_stream, std::chrono::milliseconds(50));
            record(m_start, m_stream);
            for (const std::size_t launch : loaded.launches())
                loaded.enqueue(launch, addresses);
            record(m_end, m_stream);
        }
        synchronize();
        return millisecondsBetween(m_start, m_end);
    }

    double difference()
    {
        double error = 0;
        for (const Output& output : m_outputs) {
            const DType dtype = m_job.plan.buffers[output.buffer].element.dtype;
            int size = dtype == DType::Record ? 1 : sizeOf(dtype) / (isComplex(dtype) ? 2 : 1);
            int kind = dtype == DType::BF16 || dtype == DType::F8E5M2 ? 3
                       : isFloat(dtype) || isComplex(dtype)           ? 2
                       : isSigned(dtype)                              ? 1
                                                                      : 0;
            Address got = *m_blocks[output.buffer];
            Address wanted = *output.expected;
            Address result = *m_found;
            std::int64_t count = output.bytes / size;
            std::array<void*, 6> arguments{&got, &wanted, &count, &size, &kind, &result};
            std::array<double, 2> found{};
            require(driver().fill(result, 0, sizeof found, m_stream), "compare the outputs");
            require(driver().launch(m_difference, 2048, 1, 1, 256, 1, 1, 0, m_stream, arguments.data(), nullptr),
                    "compare the outputs");
            require(driver().copyToHost(found.data(), result, sizeof found, m_stream), "compare the outputs");
            synchronize();
            if (found[0] > 0)
                error = std::max(error, std::clamp(found[0] / std::max(found[1], 1e-300), 1e-300, 1e300));
        }
        return error;
    }

    Card& m_card;
    const device::Job& m_job;
    StreamHandle m_stream;
    std::vector<DeviceBlock> m_blocks; ///< Of the arguments, which all the plans share.
    std::vector<Output> m_outputs;
    DeviceBlock m_found = allocateForContest(16);
    FunctionHandle m_difference = nullptr;
    Event m_start = makeEvent();
    Event m_end = makeEvent();
    double m_best = HUGE_VAL;
};
} // namespace

Program differenceProgram()
{
    const ParameterAbi pointer{.passBy = PassBy::Pointer, .element = {DType::U64}};
    const ParameterAbi number{.element = {DType::I32}};
    return {.cuda = kDifferenceSource,
            .entries = {{.name = "difference",
                         .parameters = {pointer, pointer, {.element = {DType::I64}}, number, number, pointer}}}};
}

void runContest(Card& card, const device::Job& job, RunReport& report)
{
    Contest(card, job).run(report);
}
} // namespace ks::cuda
