#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "tests/harness/harness.h"
#include "tests/support/suite.h"

#include <csignal>
#include <fmt/format.h>
#include <future>
#include <random>
#include <thread>

namespace test = ks::test;

class TestEngine : public QObject {
    Q_OBJECT
    const ks::RunOptions m_sim{.device = "sim"};

    void verifyGoodRun(ks::api::Engine& engine)
    {
        const ks::RunReport report = engine.run(test::saxpy(), m_sim);
        KS_VERIFY_WORKED(report);
        QCOMPARE(test::valuesOf<float>(engine.fetch(1, ks::Stage::After)), std::vector<float>(64, 3));
    }

private slots:
    void init() { QTRY_VERIFY(test::childProcesses().empty()); }

    void hintsDecideTheCopies()
    {
        const test::Sandbox sandbox;
        ks::api::Engine engine;
        const auto run = [&](const char* x, const char* y) {
            return engine.run(ks::api::translate(test::sampleKernels(), test::setupOf("copy", {x, y})), m_sim);
        };
        const ks::RunReport report = run("x=int32[3]:arange in", "y=int32[3]:ones out");
        KS_VERIFY_WORKED(report);
        QCOMPARE(std::pair(report.transfers[0].toDeviceBytes, report.transfers[0].toHostBytes), std::pair(12L, 0L));
        QCOMPARE(std::pair(report.transfers[1].toDeviceBytes, report.transfers[1].toHostBytes), std::pair(0L, 12L));
        QCOMPARE(test::valuesOf<int>(engine.fetch(1, ks::Stage::After)), (std::vector{0, 1, 2}));
        QCOMPARE(test::valuesOf<int>(engine.fetch(1, ks::Stage::Before)), (std::vector{1, 1, 1}));
        QCOMPARE(test::valuesOf<int>(engine.fetch(1, ks::Stage::After, ks::ArrayLayout{{2}, {-1}, 2})),
                 (std::vector{2, 1}));
        QCOMPARE(engine.summarise(1, ks::Stage::After, 0).max, 2.0);
        const ks::MemoryStats& memory = report.memory;
        QCOMPARE(
            (std::vector{memory.alloc, memory.free, memory.miAlloc, memory.miFree, memory.liveBytes, memory.peakBytes}),
            (std::vector<std::int64_t>{2, 2, 2, 2, 0, 24}));

        KS_VERIFY_WORKED(run("x=int32[3]:arange", "y=int32[3]:ones in"));
        QCOMPARE(test::valuesOf<int>(engine.fetch(1, ks::Stage::After)), (std::vector{1, 1, 1}));
    }

    void aChangedFileIsSentAgain()
    {
        const test::Sandbox sandbox;
        ks::api::Engine engine;
        for (const char value : {'\1', '\2', '\1'}) {
            ks::HostArray array = ks::data::allocateArray({ks::DType::U8}, {2});
            array.data[1] = static_cast<std::byte>(value);
            ks::data::saveArray(sandbox.path("x.npy"), array);
            const ks::Setup setup = test::setupOf("copy", {"x=" + sandbox.path("x.npy"), "y=uint8[2]:ones"});
            KS_VERIFY_WORKED(engine.run(ks::api::translate(test::sampleKernels(), setup), m_sim));
            QCOMPARE(test::valuesOf<char>(engine.fetch(1, ks::Stage::After))[1], value);
        }
    }

    void aProfileLeavesTheResultOfOneRun()
    {
        const test::Sandbox sandbox;
        ks::api::Engine engine;
        const ks::RunReport report = engine.run(test::saxpy(), {.device = "sim", .profile = ks::ProfileOptions{0.05}});
        QVERIFY(!report.timing.samples.empty() && !report.ceilings);
        QCOMPARE(test::valuesOf<float>(engine.fetch(1, ks::Stage::After))[0], 3.F);
    }

    void aTimeLimitEndsAnEndlessKernel()
    {
        const test::Sandbox sandbox;
        ks::api::Engine engine;
        const ks::RunReport report = engine.run(test::endless(), {.device = "sim", .timeoutSeconds = 0.1});
        KS_COMPARE_TEXT(test::errorCodes(report.diagnostics), "timeout");
        QCOMPARE(report.fault, ks::Fault::Input);
        KS_COMPARE_TEXT(test::failureOf([&] { (void)engine.fetch(0, ks::Stage::After); }).code, "no-results");
        verifyGoodRun(engine);
    }

    void stopEndsAnEndlessKernel()
    {
        const test::Sandbox sandbox;
        ks::api::Engine engine;
        const ks::RunReport report =
            engine.run(test::endless(), m_sim, [&](const std::string&, double) { engine.stop(); });
        KS_COMPARE_TEXT(test::errorCodes(report.diagnostics), "stopped");
        verifyGoodRun(engine);
    }

    void aKilledWorkerIsReplaced()
    {
        const test::Sandbox sandbox;
        ks::api::Engine engine;
        const ks::api::Translation translation = test::saxpy(20000);
        std::mt19937 random(3);
        for (int round = 0; round < 200; ++round) {
            (void)engine.device("sim");
            const int worker = test::childProcesses().at(0);
            std::thread killer([worker, delay = random() % 15000] {
                std::this_thread::sleep_for(std::chrono::microseconds(delay));
                ::kill(worker, SIGKILL);
            });
            const ks::RunReport report = engine.run(translation, m_sim);
            killer.join();
            QVERIFY2(report.hasResults || test::errorCodes(report.diagnostics) == "worker-crash",
                     test::allText(report.diagnostics).c_str());
            // A killed process takes a moment to close its end of the link.
            for (bool gone = false; !gone; gone = !test::isAlive(worker))
                (void)test::failureOf([&] { (void)engine.device("none"); });
            if (round % 20 == 0)
                verifyGoodRun(engine);
        }
    }

    void arraysTooLargeForTheHostAreRefusedWithBothSizes()
    {
        const test::Sandbox sandbox;
        ks::api::Engine engine;
        const ks::Setup setup =
            test::setupOf("copy", {"x=float64[1099511627776]:ones", "y=float64[1]:ones"}, {"1", "1"});
        const ks::RunReport report = engine.run(ks::api::translate(test::sampleKernels(), setup), m_sim);
        QCOMPARE(report.fault, ks::Fault::Environment);
        KS_VERIFY_CONTAINS(test::allText(report.diagnostics),
                           "TiB of host memory is needed for this run's arrays, but only");
        verifyGoodRun(engine);
    }

    void withNoToolkitTheSimulatorStillRuns()
    {
        const test::Sandbox sandbox;
        const test::ScopedVariable nowhere("KSMITH_CUDA_DIR", sandbox.path("none"));
        ks::api::Engine engine;
        verifyGoodRun(engine);
        KS_COMPARE_TEXT(test::errorCodes(engine.compile(test::saxpy()).diagnostics), "no-nvrtc");
        KS_VERIFY_CONTAINS(test::allText(engine.machine().problems), "KSMITH_CUDA_DIR");
    }

    void editAndRunCyclesLeaveMemoryFlat()
    {
        if (!test::canCapMemory())
            QSKIP("a sanitiser keeps freed memory");
        const test::Sandbox sandbox;
        const test::ScopedVariable smallCache("KSMITH_CACHE_MB", "1");
        ks::api::Engine engine;
        const int cycles = test::repetitions(60, 10000);
        std::int64_t settled = 0;
        for (int cycle = 0; cycle < cycles; ++cycle) {
            KS_VERIFY_WORKED(engine.run(test::editedCopy(cycle), m_sim));
            QCOMPARE(test::valuesOf<int>(engine.fetch(1, ks::Stage::After))[0], cycle + 1);
            if (cycle == cycles / 5)
                settled = test::residentBytes(test::childProcesses().at(0));
        }
        const std::int64_t grown = test::residentBytes(test::childProcesses().at(0)) - settled;
        qInfo("%d cycles: the worker grew by %lld KiB", cycles, static_cast<long long>(grown >> 10));
        QVERIFY(grown < 8 << 20);
    }
};

KS_TEST_SUITE(TestEngine)
#include "tst_engine.moc"
