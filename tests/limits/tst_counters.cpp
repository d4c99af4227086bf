// Reading counters on a GPU, and each way in which they can be refused.
#include "core/api/execute.h"
#include "core/cuda/toolkit.h"
#include "tests/harness/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <filesystem>

namespace ks::test {
class TestCounters : public QObject {
    Q_OBJECT

    static api::RunResult profile(const std::shared_ptr<api::Engine>& engine, const SourceFile& source,
                                  const Setup& setup)
    {
        return api::execute(
            {.engine = engine, .device = "cuda:0", .onGpu = true, .simulator = std::make_shared<api::Engine>()},
            {.kind = api::RunKind::Profile,
             .analysis = {.source = source, .setup = setup},
             .profile = {.budgetSeconds = 0.05, .counters = true}});
    }

private slots:
    void aRefusalFallsBackToTheEstimate_data()
    {
        QTest::addColumn<QByteArray>("error");
        QTest::addColumn<QByteArray>("words");
        QTest::newRow("permission") << QByteArray("35") << QByteArray("NVreg_RestrictProfilingToAdminUsers=0");
        QTest::newRow("another profiler") << QByteArray("39") << QByteArray("Another profiler holds");
        QTest::newRow("an unknown error") << QByteArray("999") << QByteArray("CUPTI's error 999");
        QTest::newRow("too old") << QByteArray("0") << QByteArray("older than CUDA 12.6");
        QTest::newRow("missing") << QByteArray() << QByteArray("ksmith-fetch-cuda --missing");
    }

    void aRefusalFallsBackToTheEstimate()
    {
        namespace fs = std::filesystem;
        QFETCH(QByteArray, error);
        QFETCH(QByteArray, words);
        const std::optional<cuda::Toolkit>& toolkit = cuda::findToolkit();
        if (!toolkit)
            QSKIP("NVRTC is not installed");
        const Sandbox sandbox;
        const fs::path libraries = sandbox.path("cuda/lib");
        fs::create_directories(libraries);
        for (const fs::path library : {toolkit->nvrtc, toolkit->builtins}) {
            if (!library.empty())
                fs::create_symlink(library, libraries / library.filename());
        }
        if (!error.isEmpty()) {
            fs::create_symlink(programPath("../tests/fake_driver/libcupti.so"), libraries / "libcupti.so.12");
            fs::create_symlink(programPath("../tests/fake_driver/libnvperf_host.so"), libraries / "libnvperf_host.so");
        }
        const ScopedVariable only("KSMITH_CUDA_DIR", sandbox.path("cuda"));
        const ScopedVariable driver("LD_LIBRARY_PATH", programPath("../tests/fake_driver/lib"));
        const ScopedVariable refusal("FAKE_CUPTI_ERROR", error.toStdString());

        const api::RunResult run = profile(std::make_shared<api::Engine>(), sampleKernels(),
                                           setupOf("copy", {"x=int32[4]:ones", "y=int32[4]:ones"}));
        KS_VERIFY_WORKED(run.report);
        QVERIFY(run.report.timing.samples.size() > 1);
        const Diagnosis diagnosis = run.diagnosis.value_or(Diagnosis{});
        QVERIFY(!diagnosis.usage.fromCounters);
        KS_VERIFY_CONTAINS(diagnosis.origin, "estimate");
        KS_VERIFY_CONTAINS(diagnosis.origin, words.constData());
    }

    void countersFindTheLineAndLeaveTheResultAlone()
    {
        if (!hasGpu())
            QSKIP("there is no GPU");
        const Sandbox sandbox;
        const auto engine = std::make_shared<api::Engine>();
        const api::RunResult run =
            profile(engine,
                    {"k.cu", "__global__ void k(const int* x, int* total)\n{\n"
                             "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
                             "    atomicAdd(total + i % 2, x[i]);\n}\n"},
                    setupOf("k", {"x=int32[4194304]:ones", "total=int32[2]:zeros"}, {"16384", "256"}));
        KS_VERIFY_WORKED(run.report);
        if (!run.report.counters)
            QSKIP(run.report.countersNote.c_str());
        const Limiter limiter = run.diagnosis.value_or(Diagnosis{}).limiter;
        KS_COMPARE_TEXT(limitCode(limiter.limit), "atomics");
        QCOMPARE(limiter.line, 4);
        QCOMPARE(valuesOf<int>(engine->fetch(1, Stage::After)), std::vector(2, 1 << 21));
    }
};

KS_TEST_SUITE(TestCounters)
} // namespace ks::test
#include "tst_counters.moc"
