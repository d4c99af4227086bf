#include "core/device/sampling.h"
#include "core/device/stream_order.h"
#include "tests/support/suite.h"

namespace {
/// Measures a device whose nth launch takes `time(n)` milliseconds.
ks::KernelTiming measureModel(const std::function<double(int)>& time, double* seconds = nullptr)
{
    double clock = 0;
    int launches = 0;
    const auto sample = [&] {
        const double taken = time(launches++);
        clock += taken / 1000;
        return taken;
    };
    ks::KernelTiming timing = ks::device::measure({}, {sample, [&] { return clock; }, [](double) {}});
    if (seconds != nullptr)
        *seconds = clock;
    return timing;
}
} // namespace

class TestTimingMethod : public QObject {
    Q_OBJECT
private slots:
    void statistics()
    {
        const ks::KernelTiming timing = ks::device::summariseSamples({4, 1, 3, 2});
        QCOMPARE(timing.median, 2.5);
        QCOMPARE(timing.min, 1.0);
        QCOMPARE(timing.noise, std::sqrt(5.0 / 3) / 2.5);
        QCOMPARE(timing.samples, (std::vector<double>{4, 1, 3, 2}));
    }

    void warmUpIsLeftOutAndASteadyKernelStopsEarly()
    {
        const ks::KernelTiming timing = measureModel([](int n) { return std::max(20.0 - n, 10.0); });
        QCOMPARE(timing.samples, std::vector<double>(10, 10.0));
    }

    void aNoisyKernelStopsAtTheBudget()
    {
        double seconds = 0;
        const ks::KernelTiming timing = measureModel([](int n) { return 1.0 + n % 2; }, &seconds);
        QVERIFY(seconds >= 2 && seconds < 2.01);
        QVERIFY(timing.noise > 0.3);
    }

    void aKernelLongerThanTheBudgetIsTimedOnce()
    {
        QCOMPARE(measureModel([](int) { return 5000.0; }).samples.size(), 1U);
    }

    void onlyShortKernelsAreBatched()
    {
        QCOMPARE(ks::device::chooseBatch(0.1, 400), 1);
        QCOMPARE(ks::device::chooseBatch(0.005, 400), 50);
        QCOMPARE(ks::device::chooseBatch(0.005, 7), 7);
        QCOMPARE(ks::device::chooseBatch(0, 0), 1);
    }

    void streamsWaitOnlyForWhatTheyShare()
    {
        ks::LaunchPlan plan{.programs = {{.entries = {{.parameters = {{.written = false}, {.read = false}}}}}},
                            .buffers = {{}, {}, {}}};
        const auto copy = [&](int from, int to, int stream) {
            plan.launches.push_back({.stream = stream, .arguments = {{from}, {to}}});
        };
        copy(0, 1, 0);
        copy(0, 2, 1); // Both only read buffer 0.
        copy(1, 2, 1); // Reads what the first wrote.
        copy(2, 0, 0); // Reads what the third wrote, and overwrites what the second read.
        QCOMPARE(ks::device::crossStreamWaits(plan), (std::vector<std::vector<std::size_t>>{{}, {}, {0}, {1, 2}}));
    }
};

KS_TEST_SUITE(TestTimingMethod)
#include "tst_timing_method.moc"
