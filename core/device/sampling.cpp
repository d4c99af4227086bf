#include "core/device/sampling.h"

#include <algorithm>
#include <cmath>

namespace ks::device {
namespace {
constexpr std::size_t kSamplesForNoise = 10; // Fewer say too little about the spread.
constexpr std::size_t kFewestSamples = 3;
constexpr std::size_t kMostSamples = 10000;

/// Welford's running variance.
class RunningNoise {
public:
    void add(double value)
    {
        const double step = value - m_mean;
        m_mean += step / ++m_count;
        m_squares += step * (value - m_mean);
    }
    [[nodiscard]] double relative() const
    {
        return m_count > 1 && m_mean > 0 ? std::sqrt(m_squares / (m_count - 1)) / m_mean : 0;
    }

private:
    double m_count = 0;
    double m_mean = 0;
    double m_squares = 0;
};

bool hasSettled(const std::vector<double>& times)
{
    if (times.size() < 3)
        return false;
    const auto [least, most] = std::minmax_element(times.end() - 3, times.end());
    return *most <= *least * 1.02;
}
} // namespace

KernelTiming summariseSamples(std::vector<double> samples)
{
    KernelTiming timing{.samples = samples};
    if (samples.empty())
        return timing;
    RunningNoise noise;
    for (const double sample : samples)
        noise.add(sample);
    std::sort(samples.begin(), samples.end());
    timing.median = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
    timing.min = samples.front();
    timing.noise = noise.relative();
    return timing;
}

int chooseBatch(double passMilliseconds, int limit)
{
    constexpr double kLongEnough = 0.05;
    constexpr double kBatchTarget = 0.25;
    if (passMilliseconds >= kLongEnough)
        return 1;
    const double wanted = std::ceil(kBatchTarget / std::max(passMilliseconds, 0.001));
    return std::max(1, std::min(static_cast<int>(wanted), limit));
}

KernelTiming measure(const ProfileOptions& options, const SampleSource& source)
{
    const double start = source.clock();
    const double budget = std::max(options.budgetSeconds, 1e-9);
    const auto take = [&](std::vector<double>& times) {
        source.progress(std::min((source.clock() - start) / budget, 1.0));
        times.push_back(source.sample());
        return source.clock() - start;
    };

    // An idle card needs some milliseconds of work before its clocks rise, however steady the first times look.
    constexpr double kClockRampSeconds = 0.03;
    for (std::vector<double> warmUp;;) {
        const double spent = take(warmUp);
        if (spent >= budget / 4 || (spent >= kClockRampSeconds && hasSettled(warmUp)))
            break;
    }

    std::vector<double> samples;
    for (RunningNoise noise; samples.size() < kMostSamples;) {
        const double spent = take(samples);
        noise.add(samples.back());
        if (samples.size() >= kSamplesForNoise && noise.relative() < options.targetNoise)
            break;
        if (spent >= budget && (samples.size() >= kFewestSamples || samples.back() / 1000 >= budget))
            break;
    }
    return summariseSamples(std::move(samples));
}
} // namespace ks::device
