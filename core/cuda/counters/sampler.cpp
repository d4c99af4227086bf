#include "core/cuda/counters/sampler.h"

#include "core/cuda/counters/cupti.h"

#include <algorithm>
#include <cmath>
#include <span>

namespace ks::cuda {
namespace {
/// Enough for a tenth of a percent, and decoded in a twentieth of a second.
constexpr double kWantedSamples = 200e3;
constexpr std::size_t kInstructionsAtOnce = 4096;

// These have the layouts of those in cupti_pcsampling.h.
struct ContextAndResult {
    CuptiHeader header;
    ContextHandle context = nullptr;
    void* result = nullptr;
};
struct StateNames {
    CuptiHeader header;
    ContextHandle context = nullptr;
    std::size_t count = 0;
    std::uint32_t* numbers = nullptr;
    char** names = nullptr;
};
struct SamplerSetting {
    enum Kind : int {
        Period = 1,
        States = 2,
        HardwareBytes = 4,
        Mode = 5,
        OnRequest = 6,
        Buffer = 8,
        Sleep = 9
    }; // NOLINT
    Kind kind = Period;
    int status = 0;
    std::uint64_t value = 0;
    const void* items = nullptr;
    std::uint64_t unused = 0;
};
struct SamplerSettings {
    CuptiHeader header;
    ContextHandle context = nullptr;
    std::size_t count = 0;
    SamplerSetting* settings = nullptr;
};
struct StateCount {
    std::uint32_t state = 0;
    std::uint32_t samples = 0;
};
struct SampledAddress {
    std::size_t size = sizeof(SampledAddress);
    std::uint64_t cubin = 0;
    std::uint64_t offset = 0;
    std::uint64_t functionIndex = 0;
    const char* function = nullptr;
    std::size_t count = 0;
    StateCount* counts = nullptr;
    std::uint32_t launch = 0;
};
struct SampleBuffer {
    std::size_t size = sizeof(SampleBuffer);
    std::size_t room = 0;
    std::uint64_t samples = 0;
    std::uint64_t dropped = 0;
    std::size_t filled = 0;
    std::size_t remaining = 0;
    std::uint64_t range = 0;
    SampledAddress* addresses = nullptr;
    std::uint64_t foreignSamples = 0;
    std::uint8_t overflowed = 0;
};

/// By CUPTI's number. It lists some totals too, and each state again for the cycles in which no warp ran.
std::map<std::uint32_t, std::string> warpStates(ContextHandle context)
{
    constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
    std::size_t count = 0;
    callCupti("cuptiPCSamplingGetNumStallReasons", ContextAndResult{{}, context, &count});
    std::vector<std::uint32_t> numbers(count);
    std::vector<std::array<char, 128>> texts(count);
    std::vector<char*> names(count);
    std::ranges::transform(texts, names.begin(), [](std::array<char, 128>& text) { return text.data(); });
    callCupti("cuptiPCSamplingGetStallReasons", StateNames{{}, context, count, numbers.data(), names.data()});
    std::map<std::uint32_t, std::string> states;
    for (std::size_t index = 0; index < count; ++index) {
        if (const std::string_view name = names[index]; name.starts_with(kPrefix) && !name.ends_with("_not_issued"))
            states[numbers[index]] = name.substr(kPrefix.size());
    }
    return states;
}
} // namespace

std::vector<InstructionSamples> sampleInstructions(const Card& card, double cycles, const std::function<void()>& run)
{
    // CUPTI writes to the buffer until sampling is disabled, so the buffer is declared first.
    std::vector<StateCount> counts;
    std::vector<SampledAddress> addresses(kInstructionsAtOnce);
    SampleBuffer buffer{.room = addresses.size(), .addresses = addresses.data()};
    ContextHandle context = card.context();
    callCupti("cuptiPCSamplingEnable", CuptiHandle{{}, context});
    const CuptiScope sampling("cuptiPCSamplingDisable", context);

    const std::map<std::uint32_t, std::string> states = warpStates(context);
    std::vector<std::uint32_t> wanted(states.size());
    std::ranges::transform(states, wanted.begin(), [](const auto& entry) { return entry.first; });
    counts.resize(addresses.size() * wanted.size());
    for (std::size_t index = 0; index < addresses.size(); ++index)
        addresses[index].counts = &counts[index * wanted.size()];
    // A multiprocessor samples one of its warps every 2^period cycles.
    const auto period = static_cast<std::uint64_t>(std::clamp(std::log2(cycles / kWantedSamples), 5.0, 24.0));
    std::array settings{SamplerSetting{SamplerSetting::Period, 0, period},
                        SamplerSetting{SamplerSetting::States, 0, wanted.size(), wanted.data()},
                        SamplerSetting{SamplerSetting::HardwareBytes, 0, std::uint64_t{32} << 20},
                        SamplerSetting{SamplerSetting::Mode, 0, 1},
                        SamplerSetting{SamplerSetting::OnRequest, 0, 1},
                        SamplerSetting{SamplerSetting::Buffer, 0, reinterpret_cast<std::uintptr_t>(&buffer)},
                        SamplerSetting{SamplerSetting::Sleep, 0, 5}};
    callCupti("cuptiPCSamplingSetConfigurationAttribute",
              SamplerSettings{{}, context, settings.size(), settings.data()});

    std::vector<InstructionSamples> found;
    const auto take = [&] {
        for (const SampledAddress& address : std::span(addresses).first(std::min(buffer.filled, addresses.size()))) {
            InstructionSamples& samples = found.emplace_back(InstructionSamples{
                address.function != nullptr ? address.function : "", static_cast<std::int64_t>(address.offset)});
            for (const StateCount& count : std::span(address.counts, address.count)) {
                if (states.contains(count.state))
                    samples.states[states.at(count.state)] += count.samples;
            }
        }
    };
    callCupti("cuptiPCSamplingStart", CuptiHandle{{}, context});
    run();
    callCupti("cuptiPCSamplingStop", CuptiHandle{{}, context});
    take();
    do {
        callCupti("cuptiPCSamplingGetData", ContextAndResult{{}, context, &buffer});
        take();
    } while (buffer.filled > 0);
    return found;
}
} // namespace ks::cuda
