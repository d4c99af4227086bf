#include "core/api/roofline.h"
#include "core/data/arguments.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>

namespace ks::api {
class TestRoofline : public QObject {
    Q_OBJECT

    /// On a card that does 1 TB/s, 10 TFLOP/s in float32 and 1 in float64, and launches in 4 µs.
    static RunReport reportOf(double milliseconds)
    {
        return {.timing = {.median = milliseconds}, .ceilings = Ceilings{1e12, 1e13, 1e12, 0.004}};
    }

    static Translation saxpy()
    {
        return translate(
            {"k.py", "from numba import cuda\n@cuda.jit\ndef saxpy(a, x, y, unused):\n    i = cuda.grid(1)\n"
                     "    y[i] = a * x[i] + y[i]\n"},
            {.arguments = {data::parseArgument("a", "float32:2"), data::parseArgument("x", "float32[8192]:ones"),
                           data::parseArgument("y", "float32[8192]:ones"),
                           data::parseArgument("unused", "float32[8]:ones")},
             .geometry = {.block = "64"}});
    }

private slots:
    void memoryBound()
    {
        const Roofline result =
            roofline(reportOf(1), {.bytes = 900'000'000, .flops32 = 450'000'000, .counted = true, .origin = "by hand"});
        QCOMPARE(result.bound, Bound::Memory);
        QCOMPARE(result.intensity, 0.5);
        QCOMPARE(result.verdict.c_str(), "Memory bound: 900 GB/s is 90 % of the card's measured 1.00 TB/s (by hand).");
    }

    void scatteredAccessesAreNamed()
    {
        const WorkCounts counts{
            .bytes = 100'000'000, .requestedBytes = 100'000'000, .sectorBytes = 450'000'000, .counted = true};
        QVERIFY(
            QString::fromStdString(roofline(reportOf(1), counts).verdict).contains("scattered accesses touch 4.5×"));
    }

    void float64LowersTheRoof()
    {
        const Roofline result = roofline(
            reportOf(1), {.bytes = 1'000'000, .flops32 = 1'000'000'000, .flops64 = 700'000'000, .counted = true});
        QCOMPARE(result.bound, Bound::Arithmetic);
        QCOMPARE(result.arithmeticFraction, 0.8);
    }

    void aTinyKernelIsLaunchBound()
    {
        QCOMPARE(roofline(reportOf(0.005), {.bytes = 4096, .launches = 1}).bound, Bound::Launch);
    }

    void copiesAreTheLimitWhenSomeAreNeedless()
    {
        RunReport report = reportOf(1);
        report.timeline = {{Phase::CopyIn, "x", 0, 0, 40}};
        report.transfers = {{"x", 900'000'000, 900'000'000}};
        QCOMPARE(roofline(report, {.bytes = 900'000'000}).bound, Bound::Transfer);
        report.transfers[0].toHostBytes = 0;
        QCOMPARE(roofline(report, {.bytes = 900'000'000}).bound, Bound::Memory);
    }

    void theSimulatorGivesNoVerdict()
    {
        const Roofline result = roofline({.timing = {.median = 1}}, {.bytes = 8});
        QCOMPARE(result.bound, Bound::Unknown);
        QCOMPARE(result.bytesPerSecond, 0.0);
    }

    void argumentsCountAsTheyAreUsed() { QCOMPARE(argumentCounts(saxpy()).bytes, 3 * 4 * 8192); }

    void aSampleOfBlocksIsScaledUp()
    {
        const QTemporaryDir cache;
        qputenv("KSMITH_WORKER", test::programPath("ksmith-worker").c_str());
        qputenv("KSMITH_CACHE_DIR", cache.path().toLocal8Bit());
        Engine engine;
        const WorkCounts counts = countWork(engine, saxpy(), 60);
        QCOMPARE(counts.origin.c_str(), "counted by the simulator on 16 of 128 blocks");
        QCOMPARE(counts.flops32, 2 * 8192);
        QCOMPARE(counts.requestedBytes, 3 * 4 * 8192);
    }
};

KS_TEST_SUITE(TestRoofline)
} // namespace ks::api
#include "tst_roofline.moc"
