// A GPU for a served program. All work goes on one stream and is waited for, so each fault is known by its launch.
#include "core/base/codes.h"
#include "core/cuda/compile/text.h"
#include "core/cuda/gpu/gpu_device.h"
#include "core/cuda/gpu/loaded_plan.h"
#include "core/cuda/gpu/output_capture.h"
#include "core/data/elements.h"
#include "core/device/resident_device.h"

#include <fmt/format.h>

namespace ks::cuda {
namespace {
class GpuPlan final : public device::ResidentPlan {
public:
    GpuPlan(Card& card, const LaunchPlan& plan, const std::vector<device::Binary>& binaries)
        : m_card(card), m_loaded(card, plan, binaries)
    {
        for (const device::Binary& binary : binaries)
            m_prints = m_prints || containsWord(binary.report.ptx.text, "vprintf");
    }

    // The checks that a GPU can make were compiled into the program.
    device::LaunchOutcome launch(std::span<const std::uint64_t> addresses, bool /*check*/,
                                 device::Supervisor& /*supervisor*/) override
    {
        for (const std::size_t index : m_loaded.launches())
            m_loaded.admit(m_card, index);
        std::optional<OutputCapture> output;
        if (m_prints)
            output.emplace(stdout);
        record(m_start, m_card.stream(0));
        for (const std::size_t index : m_loaded.launches())
            m_loaded.enqueue(index, addresses);
        record(m_end, m_card.stream(0));
        synchronize();
        device::LaunchOutcome outcome{.milliseconds = millisecondsBetween(m_start, m_end),
                                      .output = output ? output->text() : ""};
        m_loaded.readStatus(outcome.diagnostics, outcome.inKernels);
        return outcome;
    }

private:
    Card& m_card;
    LoadedPlan m_loaded;
    bool m_prints = false;
    Event m_start = makeEvent();
    Event m_end = makeEvent();
};

class ResidentGpu final : public device::ResidentDevice {
public:
    explicit ResidentGpu(Card& card) : m_card(card) {}

    Block allocate(std::int64_t bytes) override
    {
        DeviceBlock block = tryAllocate(bytes);
        if (!block)
            throw Error(Fault::Environment, codes::kOutOfMemory,
                        fmt::format("an array needs {} of device memory, but only {} is free", data::formatBytes(bytes),
                                    data::formatBytes(freeDeviceBytes())),
                        "use smaller arrays or a narrower dtype; nvidia-smi shows what else is using the GPU");
        if (bytes > 0)
            clear(*block, bytes);
        return block;
    }

    void clear(std::uint64_t address, std::int64_t bytes) override
    {
        finish(driver().fill(address, 0, bytes, m_card.stream(0)), "clear an array");
    }

    void write(std::uint64_t address, std::span<const std::byte> bytes) override
    {
        finish(driver().copyToDevice(address, bytes.data(), bytes.size(), m_card.stream(0)), "copy an array in");
    }

    void read(std::uint64_t address, std::span<std::byte> bytes) override
    {
        finish(driver().copyToHost(bytes.data(), address, bytes.size(), m_card.stream(0)), "copy an array out");
    }

    void copy(std::uint64_t to, std::uint64_t from, std::int64_t bytes) override
    {
        Block between;
        if (std::max(to, from) - std::min(to, from) < static_cast<std::uint64_t>(bytes)) {
            between = allocate(bytes);
            copy(*between, from, bytes);
        }
        finish(driver().copyOnDevice(to, between ? *between : from, bytes, m_card.stream(0)), "copy an array");
    }

    std::unique_ptr<device::ResidentPlan> load(const LaunchPlan& plan, const Compile& compile) override
    {
        std::vector<device::Binary> binaries;
        for (const Program& program : plan.programs) {
            const CompileReport& report = binaries.emplace_back(compile(program)).report;
            for (const Diagnostic& diagnostic : report.diagnostics) {
                if (diagnostic.severity == Severity::Error)
                    throw Error(report.fault, diagnostic);
            }
        }
        return std::make_unique<GpuPlan>(m_card, plan, binaries);
    }

private:
    static void finish(Result queued, const char* action)
    {
        require(queued, action);
        synchronize();
    }

    Card& m_card;
};
} // namespace

std::unique_ptr<device::ResidentDevice> GpuDevice::reside()
{
    open();
    return std::make_unique<ResidentGpu>(m_card.value()); // NOLINT(bugprone-unchecked-optional-access): open() set it
}
} // namespace ks::cuda
