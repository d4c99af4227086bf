// The worker's handling of a GPU, against tests/fake_driver. tests/cuda/tst_gpu.cpp needs a real one.
#include "tests/harness/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

namespace test = ks::test;

class TestFakeGpu : public QObject {
    Q_OBJECT
    struct Machine : test::Sandbox {
        test::ScopedVariable driver{"LD_LIBRARY_PATH", test::programPath("../tests/fake_driver/lib")};
        ks::api::Engine engine;
    };

    static ks::api::Translation launchOf(ks::Geometry geometry, const char* x = "x=int32[4]:ones in")
    {
        return ks::api::translate(test::sampleKernels(),
                                  test::setupOf("copy", {x, "y=int32[4]:ones out"}, std::move(geometry)));
    }

private slots:
    void initTestCase()
    {
        if (!test::hasNvrtc())
            QSKIP("NVRTC is not installed");
    }

    void aBusyGpuIsPassedOver()
    {
        const test::ScopedVariable busy("FAKE_CUDA_BUSY", "0");
        Machine machine;
        KS_COMPARE_TEXT(machine.engine.run(test::saxpy(), {}).device.id, "cuda:1");
        KS_COMPARE_TEXT(test::errorCodes(machine.engine.run(test::saxpy(), {.device = "cuda:0"}).diagnostics),
                        "gpu-busy");
    }

    void anUnusableDriverIsExplained_data()
    {
        QTest::addColumn<QByteArray>("variable");
        QTest::addColumn<QByteArray>("value");
        QTest::addColumn<QByteArray>("words");
        const auto row = [](const char* variable, const char* value, const char* words) {
            QTest::newRow(words) << QByteArray(variable) << QByteArray(value) << QByteArray(words);
        };
        row("FAKE_CUDA_INIT", "34", "stub");
        row("FAKE_CUDA_INIT", "100", "sees no GPU");
        row("FAKE_CUDA_INIT", "803", "restart the machine");
        row("FAKE_CUDA_VERSION", "11080", "install driver 580");
        row("FAKE_CUDA_MAJOR", "6", "compute capability 7.0");
    }
    void anUnusableDriverIsExplained()
    {
        QFETCH(QByteArray, variable);
        QFETCH(QByteArray, value);
        QFETCH(QByteArray, words);
        const test::ScopedVariable fault(variable.constData(), value.toStdString());
        Machine machine;
        const ks::MachineInfo info = machine.engine.machine();
        KS_VERIFY_CONTAINS(test::allText(info.problems) + info.devices[0].advice, words.constData());
        const ks::RunReport refused = machine.engine.run(test::saxpy(), {.device = "cuda:0"});
        QCOMPARE(refused.fault, ks::Fault::Environment);
        KS_VERIFY_CONTAINS(test::allText(refused.diagnostics), words.constData());
        const ks::RunReport fallback = machine.engine.run(test::saxpy(), {});
        KS_VERIFY_WORKED(fallback);
        KS_COMPARE_TEXT(fallback.device.id, "sim");
    }

    void devicesGoByName()
    {
        Machine machine;
        KS_COMPARE_TEXT(machine.engine.device("auto").id, "cuda:0");
        KS_COMPARE_TEXT(machine.engine.device("cuda:1").arch, "sm_90");
        KS_COMPARE_TEXT(test::failureOf([&] { (void)machine.engine.device("cuda:2"); }).code, "no-gpu");
        KS_COMPARE_TEXT(test::failureOf([&] { (void)machine.engine.device("gpu"); }).code, "bad-device");
    }

    void arraysMakeTheRoundTripAndMemoryBalances()
    {
        Machine machine;
        for (const bool pinned : {false, true}) {
            ks::api::Translation translation = launchOf({}, "x=int32[4]:arange");
            translation.plan.pinnedMemory = pinned;
            const ks::RunReport report = machine.engine.run(translation, {});
            KS_VERIFY_WORKED(report);
            QCOMPARE(test::valuesOf<int>(machine.engine.fetch(0, ks::Stage::After)), (std::vector{0, 1, 2, 3}));
            QCOMPARE(test::valuesOf<int>(machine.engine.fetch(1, ks::Stage::After)), (std::vector{0, 0, 0, 0}));
            QCOMPARE(report.compiles.at(0).cacheHit, pinned);
            QCOMPARE(report.memory.freeDeviceBytes, (64 << 20) - 32);
            QCOMPARE(report.memory.free, 2);
            QVERIFY(std::abs(report.timing.median - 0.01) < 1e-4);
        }
    }

    void aProfileTimesNeitherCopiesNorRestores()
    {
        Machine machine;
        for (const bool cold : {false, true}) {
            const ks::RunReport report = machine.engine.run(
                test::saxpy(), {.profile = ks::ProfileOptions{.budgetSeconds = 0.2, .coldCache = cold}});
            KS_VERIFY_WORKED(report);
            QVERIFY(std::abs(report.timing.median - 0.01) < 1e-4);
            QCOMPARE(report.timing.batch > 1, !cold);
            QCOMPARE(report.timing.coldCache, cold);
            QVERIFY(report.ceilings);
        }
    }

    void eachFailureIsNamedAndTheNextRunWorks()
    {
        Machine machine;
        const auto failure = [&](const ks::api::Translation& translation) {
            const ks::RunReport report = machine.engine.run(translation, {.timeoutSeconds = 0.5});
            const bool recovered = machine.engine.run(launchOf({}), {}).hasResults;
            return recovered && !report.hasResults ? test::allText(report.diagnostics) : "no recovery";
        };
        KS_VERIFY_CONTAINS(failure(launchOf({"13", "32"})), "the kernel used an address outside its memory");
        KS_VERIFY_CONTAINS(failure(launchOf({"17", "32"})), "[timeout]");
        KS_VERIFY_CONTAINS(failure(launchOf({"1", "32", 200000})),
                           "needs 200000 bytes of shared memory, and this GPU allows 100000");
        KS_VERIFY_CONTAINS(failure(launchOf({}, "x=int32[33554432]:ones")),
                           "need 128.0 MiB of device memory, but only 64.0 MiB");
        ks::api::Translation cooperative = launchOf({"9", "32"});
        cooperative.plan.programs[0].entries[0].cooperative = true;
        KS_VERIFY_CONTAINS(failure(cooperative), "all 9 blocks running at once, and this GPU has room for 8");
    }

    void aBlockTooLargeForItsRegistersGetsAFix()
    {
        Machine machine;
        const ks::RunReport report = machine.engine.run(launchOf({"3,3", "32,32"}), {});
        KS_VERIFY_CONTAINS(test::allText(report.diagnostics), "at 128 registers a thread, the most is 512");
        KS_VERIFY_CONTAINS(test::allText(report.diagnostics), "cap the registers at 64");
        QVERIFY((report.diagnostics.at(0).fixes.at(0).setupEdits ==
                 std::vector<ks::SetupEdit>{{"block", "32,16"}, {"grid", "3,6"}}));
    }
};

KS_TEST_SUITE(TestFakeGpu)
#include "tst_fake_gpu.moc"
