// What Tune chooses, what it says, and what each level forbids.
#include "core/api/tune.h"
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/source_file.h"
#include "tests/arrays/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QTest>

namespace ks::test {
class TestTune : public QObject {
    Q_OBJECT

    static api::AnalysisRequest everyday(const std::string& file, const std::string& kernel,
                                         const std::map<std::string, std::string>& arguments)
    {
        api::AnalysisRequest request{.source = data::loadSource(sourcePath("tests/data/everyday/" + file)).source,
                                     .setup = {.kernel = kernel},
                                     .completion = api::Completion::None};
        for (const auto& [name, value] : arguments)
            request.setup.arguments.push_back(data::parseArgument(name, value));
        return request;
    }

    static api::AnalysisRequest rowNorms()
    {
        return everyday("kernels.py", "row_norms", {{"x", "float32[2000,3001]:uniform"}, {"out", "float32[2000]"}});
    }

    static Schedule chosen(const api::AnalysisRequest& request, TuneLevel level)
    {
        return parseSchedule(api::tune({}, {request, level}).schedule);
    }

    static api::Task gpuTask() { return {.engine = std::make_shared<api::Engine>(), .onGpu = true}; }

    static Call kernel(const std::string& body)
    {
        Call call("from numba import cuda\n@cuda.jit\ndef f(x, out):\n    i = cuda.grid(1)\n" + body);
        call.with("x", "float32[64,100]:uniform").with("out", "float32[64]");
        call.setup.geometry = {"2", "32"};
        return call;
    }

private slots:
    void schedulesReadBackAsTheyArePrinted()
    {
        for (const char* text : {"as-written", "j:16x4x2 i:8x1x2 tile=16", "loops:256x4 split=64 gather regroup",
                                 "registers=64 float32 fast-math"})
            QCOMPARE(formatSchedule(parseSchedule(text)), text);
        for (const char* text :
             {"fast", "i:0", "i:4x", "i:2 i:2", "i:64 j:32", "i:1x16x16", "tile=-1", ":4", "i:1x1x1x1"})
            QVERIFY_THROWS_EXCEPTION(Error, (void)parseSchedule(text));
    }

    void theModelFollowsMemory()
    {
        const auto heat = everyday("kernels.py", "heat", {{"u", "float32[4096,4096]"}, {"out", "float32[4096,4096]"}});
        const Schedule schedule = chosen(heat, TuneLevel::Exact);
        QVERIFY(schedule.along("j").threads >= 32);
        QCOMPARE(schedule.along("j").run, 4);
    }

    void aKernelsOwnTilesAreReplaced()
    {
        const std::string square = "float32[2048,2048]";
        const auto tiled = everyday("kernels.py", "matmul_tiled", {{"a", square}, {"b", square}, {"out", square}});
        const Schedule schedule = chosen(tiled, TuneLevel::Exact);
        QVERIFY(schedule.tile > 0 && schedule.points() >= 16 && !schedule.regroup);
    }

    void eachLevelAllowsOnlyItsOwn()
    {
        const api::TuneResult exact = api::tune({}, {rowNorms(), TuneLevel::Exact});
        QCOMPARE(parseSchedule(exact.schedule).along(kLoopsAxis).threads, 1);
        QCOMPARE(exact.obstacles.at(0).span.line, 92);
        QVERIFY(!exact.speedup() && exact.summary.find("cost model") != std::string::npos);
        const Schedule reordered = chosen(rowNorms(), TuneLevel::Reorder);
        QVERIFY(reordered.regroup && reordered.along(kLoopsAxis).threads > 1 && !reordered.fastMath);

        const auto gravity = [](const char* dtype) {
            return everyday("kernels.py", "gravity",
                            {{"position", dtype + std::string("[512,3]")}, {"out", "float32[512]"}});
        };
        QVERIFY(!chosen(gravity("float32"), TuneLevel::Reorder).float32);
        QVERIFY(!chosen(gravity("float64"), TuneLevel::Relaxed).float32);
        api::AnalysisRequest relaxed = gravity("float32");
        relaxed.setup.schedule = formatSchedule(chosen(relaxed, TuneLevel::Relaxed));
        QCOMPARE(api::analyse(relaxed)->program()->cuda.find("double"), std::string::npos);
    }

    void aRewriteThatDoesNotApplyNamesItsLine_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("expected");
        QTest::newRow("recurrence")
            << "    t = 0.0\n    for j in range(100):\n        t = t * 0.5 + x[i, j]\n    out[i] = t\n"
            << ":7:5: warning: the schedule 'loops:32 regroup' is not used: each round needs 't'";
        QTest::newRow("break")
            << "    for j in range(100):\n        if x[i, j] > 0.9:\n            break\n        out[i] += 1\n"
            << ":6:5: warning: the schedule 'loops:32 regroup' is not used: a break";
        QTest::newRow("print") << "    print(i)\n"
                               << ":6:5: warning: the schedule 'loops:32 regroup' is not used: the kernel prints";
        QTest::newRow("fence") << "    out[i] = 1\n    cuda.threadfence()\n"
                               << "may wait for each other";
    }

    void aRewriteThatDoesNotApplyNamesItsLine()
    {
        QFETCH(const QString, body);
        QFETCH(const QString, expected);
        Call call = kernel(body.toStdString());
        call.setup.schedule = "loops:32 regroup";
        const QString warning = call.diagnostic(codes::kScheduleIgnored);
        QVERIFY2(warning.contains(expected), qPrintable(warning));
        QCOMPARE(call.translation.plan.launches.at(0).grid.x, 2);
    }

    void aSchedulesRegisterCapHolds()
    {
        if (!hasCompiler())
            QSKIP("there is no NVRTC");
        const std::string square = "float32[1024,1024]";
        api::AnalysisRequest request =
            everyday("kernels.py", "matmul", {{"a", square}, {"b", square}, {"out", square}});
        request.setup.schedule = "j:16x4 i:16x4 tile=16 registers=40";
        QCOMPARE(sharedEngine().compile(api::analyse(request)->translation).resources.at(0).registers, 40);
    }

    void largeArrayFunctionsAreScheduledWithNoFlag()
    {
        const auto strategy = [](const api::AnalysisRequest& request) {
            return QString::fromStdString(api::analyse(request)->translation.strategy);
        };
        QVERIFY(strategy(everyday("arrays.py", "product", {{"a", "float32[512,512]"}, {"b", "float32[512,512]"}}))
                    .contains("tiles of 'a' and 'b'"));
        api::AnalysisRequest running = everyday("arrays.py", "running_sum", {{"x", "float32[4000000]"}});
        QVERIFY(strategy(running).contains("parallel scan for 'total'"));
        QVERIFY(strategy(everyday("arrays.py", "softmax", {{"x", "float32[4000000,8]"}})).contains("per item"));
        running.setup.strictOrder = true;
        QVERIFY(!strategy(running).contains("scan"));
    }

    void aScheduledGufuncsExportStillServesOtherCounts()
    {
        api::AnalysisRequest request = everyday("arrays.py", "softmax", {{"x", "float32[100,1000]"}});
        request.options.portable = true;
        const api::Translation translation = api::analyse(request)->translation;
        QVERIFY(!translation.portable.measured.passes.empty());
        QVERIFY(!translation.portable.kernels.at(0).tunedFor.empty());
        if (hasCompiler())
            QCOMPARE(compileProblems(translation), "");
    }

    void aSearchIsFasterRightAndRemembered()
    {
        if (!hasGpu())
            QSKIP("there is no GPU");
        const api::TuneResult exact = api::tune(gpuTask(), {rowNorms(), TuneLevel::Exact, 3, false});
        QCOMPARE(exact.error, 0);
        QVERIFY(exact.speedup() >= 1 && exact.candidates.size() > 10);
        const api::TuneResult found = api::tune(gpuTask(), {rowNorms(), TuneLevel::Reorder, 3, false});
        QVERIFY(found.speedup() >= 1 && found.error < 1e-4 && !found.remembered);
        const api::TuneResult again = api::tune(gpuTask(), {rowNorms(), TuneLevel::Reorder});
        QVERIFY(again.remembered);
        QCOMPARE(again.schedule, found.schedule);
    }

    void aCandidateWithOtherOutputsIsRejected()
    {
        if (!hasGpu())
            QSKIP("there is no GPU");
        api::AnalysisRequest request = rowNorms();
        // In float32 the small term is lost altogether.
        request.source.text = "from numba import cuda\n@cuda.jit\ndef row_norms(x, out):\n    i = cuda.grid(1)\n"
                              "    if i < out.size:\n        out[i] = (x[i, 0] + 1e9) - 1e9\n";
        const api::TuneResult result = api::tune(gpuTask(), {request, TuneLevel::Relaxed, 3, false});
        QVERIFY(parseSchedule(result.candidates.at(0).schedule).float32 && !result.candidates[0].rejection.empty());
        QVERIFY(!parseSchedule(result.schedule).float32);
    }
};

KS_TEST_SUITE(TestTune)
} // namespace ks::test
#include "tst_tune.moc"
