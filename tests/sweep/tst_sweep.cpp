#include "core/api/sweep.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/file_io.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QTemporaryDir>
#include <thread>

namespace ks::api {
class TestSweep : public QObject {
    Q_OBJECT

    /// MODE 2 gives a wrong answer, 3 an illegal address, 4 never ends and 5 does not translate.
    [[nodiscard]] SourceFile source() const
    {
        return {m_folder.filePath("scale.py").toStdString(), R"(from numba import cuda
MODE = 0  # tuned
SPARE, UNROLL = 'é', 1

@cuda.jit
def scale(x, out, n):
    i = cuda.grid(1)
    scratch = cuda.local.array(1 if MODE != 5 else -1, 'float32')
    while MODE == 4 and n > 0:
        out[0] = 1
    if i < n:
        out[i + (MODE == 3) * 100000000] = x[i] * 2 + (MODE == 2)
)"};
    }

    static Setup setup()
    {
        return {.arguments = {data::parseArgument("x", "float32[64]:uniform"),
                              data::parseArgument("out", "float32[64]:zeros"), data::parseArgument("n", "int32:64")},
                .timeoutSeconds = 20};
    }

    [[nodiscard]] Sweep plan(std::initializer_list<const char*> axes, const Setup& chosen = setup()) const
    {
        std::vector<SweepAxis> parsed;
        for (const char* axis : axes)
            parsed.push_back(parseSweepAxis(axis));
        return planSweep(source(), chosen, parsed);
    }

    static SweepOptions quick() { return {.profile = {.budgetSeconds = 0.01}}; }

    bool run(Sweep& sweep, const SweepOptions& options = quick())
    {
        const SweepLane lane{m_engine.get(), "sim"};
        return SweepRunner().run(sweep, {&lane, 1}, options);
    }

    static QString marks(const Sweep& sweep)
    {
        QStringList list;
        for (const SweepPoint& point : sweep.points)
            list << (point.record ? std::string(store::correctnessName(point.record->summary.correctness)).c_str()
                                  : "-");
        return list.join(' ');
    }

    QTemporaryDir m_folder;
    std::unique_ptr<Engine> m_engine;

private slots:
    void initTestCase()
    {
        qputenv("KSMITH_WORKER", test::programPath("ksmith-worker").c_str());
        qputenv("KSMITH_CACHE_DIR", m_folder.filePath("cache").toLocal8Bit());
        m_engine = std::make_unique<Engine>();
    }

    void axesAreReadAndChecked()
    {
        QVERIFY(parseSweepAxis(" x = f4[2,3]:ones, f4[4]:ones") == (SweepAxis{"x", {"f4[2,3]:ones", "f4[4]:ones"}}));
        for (const char* bad :
             {"MODE", "=1", "MODE=", "MODE=1,,2", "MDOE=1", "dtype=float33", "size=-1", "x=float32[:ones"})
            QVERIFY_THROWS_EXCEPTION(Error, (void)plan({bad}));
        QVERIFY_THROWS_EXCEPTION(Error, (void)plan({"MODE=1", "MODE=2"}));
    }

    void everyCombinationIsPlanned()
    {
        const Sweep sweep = plan({"size=8,16", "dtype=float64", "block=4x2,32"});
        QCOMPARE(sweep.points.size(), 4U);
        const Setup& third = sweep.points[2].setup;
        QCOMPARE(third.geometry.block, "4,2");
        QVERIFY(third.arguments[1].shape == Shape{16} && third.arguments[1].element->dtype == DType::F64);
        QCOMPARE(data::formatArgument(third.arguments[2]), "int32:16");
        QVERIFY(sweep.points[0].problem == sweep.points[1].problem &&
                sweep.points[1].problem != sweep.points[2].problem);
    }

    void failuresAreMarkedAndTheSweepGoesOn()
    {
        Setup impatient = setup();
        impatient.timeoutSeconds = 2;
        Sweep sweep = plan({"MODE=3,0,2,4,5,1"}, impatient);
        int calls = 0;
        SweepOptions options = quick();
        options.onPoint = [&](int, const SweepPoint& point, int finished) {
            calls += finished == calls + 1 && point.record ? 1 : 0;
        };
        QVERIFY(run(sweep, options));
        QCOMPARE(marks(sweep), "failed unchecked wrong failed failed correct");
        QCOMPARE(calls, 6);
        QVERIFY(sweep.points[2].record->correctnessDetail.starts_with("against MODE=0, 'out': 64 of 64"));
        QVERIFY(!sweep.points[3].record->correctnessDetail.empty());
        sweep.points[1].record->summary.median = 3;
        sweep.points[2].record->summary.median = 1;
        sweep.points[5].record->summary.median = 2;
        QCOMPARE(bestPoint(sweep), 5);
    }

    void eachSizeHasItsOwnReference()
    {
        Sweep sweep = plan({"MODE=0,1", "size=8,40"});
        QVERIFY(run(sweep));
        QCOMPARE(marks(sweep), "unchecked unchecked correct correct");
        QCOMPARE(sweep.points[*bestPoint(sweep)].values.at("size"), "40");
    }

    void expectationsOutrankTheFirstPoint()
    {
        Setup expecting = setup();
        expecting.arguments[0].contents = Contents::Zeros;
        expecting.expectations = {{"out", "zeros.npy"}};
        data::saveArray(m_folder.filePath("zeros.npy").toStdString(), {{DType::F32}, {64}, Order::C, Bytes(256)});
        Sweep sweep = plan({"MODE=2,0"}, expecting);
        QVERIFY(run(sweep));
        QCOMPARE(marks(sweep), "wrong correct");
    }

    void recordsAreKeptOnlyWhileTheirFilesStand()
    {
        const auto path = [this](const char* name) { return m_folder.filePath(name).toStdString(); };
        const auto save = [&](const char* name, const char* recipe) {
            data::saveArray(path(name),
                            *data::materialise(data::bindArgument(data::parseArgument("x", recipe), {}).buffer));
        };
        const auto writeHelper = [&](const std::string& result) {
            data::writeFileAtomically(path("helper.py"),
                                      "@cuda.jit(device=True)\ndef g(v):\n    return " + result + "\n");
        };
        writeHelper("v + 1");
        save("x.npy", "int64[4]:zeros");
        save("e.npy", "int64[4]:ones");
        const SourceFile file{path("k.py"), "from helper import g\nT = 1\n@cuda.jit\ndef f(x):\n    "
                                            "x[cuda.threadIdx.x] = g(x[cuda.threadIdx.x]) + 0 * T\n"};
        Sweep sweep =
            planSweep(file, {.arguments = {data::parseArgument("x", "x.npy")}, .expectations = {{"x", "e.npy"}}},
                      {parseSweepAxis("T=1,2")});
        int runs = 0;
        SweepOptions options = quick();
        options.onPoint = [&runs](int, const SweepPoint&, int) { ++runs; };
        const auto resumed = [&] { return run(sweep, options) ? marks(sweep) : "stopped"; };
        QCOMPARE(resumed(), "correct correct");
        QCOMPARE(resumed(), "correct correct");
        QCOMPARE(runs, 2);
        writeHelper("v + 0");
        QCOMPARE(resumed(), "wrong wrong");
        save("x.npy", "int64[4]:ones");
        QCOMPARE(resumed(), "correct correct");
        save("e.npy", "int64[4]:arange");
        QCOMPARE(resumed(), "wrong wrong");
    }

    void aLeadWithinTheNoiseIsNoWin()
    {
        Sweep sweep = plan({"MODE=0,1,6"});
        const auto standings = [&sweep](bool simulated, std::array<double, 3> medians) {
            for (std::size_t i = 0; i < medians.size(); ++i)
                sweep.points[i].record = RunRecord{.summary = {.simulated = simulated,
                                                               .median = medians[i],
                                                               .min = 0.99 * medians[i],
                                                               .noise = 0.01,
                                                               .samples = 50}};
            return pointStandings(sweep);
        };
        using Words = std::vector<std::string>;
        QCOMPARE(standings(true, {1.2, 1, 5}), (Words{"no clear difference", "no clear difference", ""}));
        QCOMPARE(standings(true, {4, 1, 5}), (Words{"", "fastest", ""}));
        QCOMPARE(standings(false, {1.2, 1, 5}), (Words{"", "fastest", ""}));
        QCOMPARE(standings(false, {1.005, 1, 5}), (Words{"no clear difference", "no clear difference", ""}));
    }

    void aStoppedSweepResumesWithItsReference()
    {
        Sweep sweep = plan({"MODE=0,4,2,1"});
        SweepRunner runner;
        SweepOptions options = quick();
        std::jthread stopper;
        options.onPoint = [&](int, const SweepPoint&, int) {
            stopper = std::jthread([&runner] {
                std::this_thread::sleep_for(std::chrono::milliseconds(200));
                runner.stop();
            });
        };
        const SweepLane lane{m_engine.get(), "sim"};
        QVERIFY(!runner.run(sweep, {&lane, 1}, options));
        QCOMPARE(marks(sweep), "unchecked - - -");
        sweep.points[1].setup.defines["MODE"] = "6";
        QVERIFY(run(sweep));
        QCOMPARE(marks(sweep), "unchecked correct wrong correct");
    }

    void pointsSpreadOverTheWorkersThatAnswer()
    {
        // The endless point holds one lane while the other does the rest.
        Setup impatient = setup();
        impatient.timeoutSeconds = 4;
        Sweep sweep = plan({"MODE=0,4,1,2"}, impatient);
        Engine second({.via = "'" + test::programPath("ksmith-worker") + "'"});
        Engine absent({.via = "false"});
        Engine queued({.via = "exec sleep 600"});
        const SweepLane lanes[] = {{m_engine.get(), "sim"}, {&second, "sim"}, {&absent, "sim"}, {&queued, "sim"}};
        int last = -1;
        SweepOptions options = quick();
        options.onPoint = [&](int index, const SweepPoint&, int) { last = index; };
        QVERIFY(SweepRunner().run(sweep, lanes, options));
        QCOMPARE(marks(sweep), "unchecked failed correct wrong");
        QCOMPARE(last, 1);
        QCOMPARE(sweep.notes.size(), 1U);
    }

    void pointsAreCompiledAheadIntoTheCache()
    {
        if (m_engine->machine().nvrtcVersion.empty())
            QSKIP("there is no NVRTC");
        Sweep sweep = plan({"dtype=int16,int32,float64"});
        SweepOptions options = quick();
        options.compilers = 2;
        m_engine->clearCache();
        options.onPoint = [](int index, const SweepPoint&, int) {
            for (int wait = 0; index == 0 && wait < 600 && Engine().cacheContents().entries.size() < 3; ++wait)
                std::this_thread::sleep_for(std::chrono::milliseconds(50));
        };
        QVERIFY(run(sweep, options));
        QVERIFY(m_engine->compile(translate(source(), sweep.points[2].setup)).cacheHit);
        QCOMPARE(m_engine->cacheContents().entries.size(), 3U);
    }

    void theWinnerIsWrittenBack()
    {
        Setup overridden = setup();
        overridden.defines["MODE"] = "7";
        const SweepChoice choice =
            applyPoint(source(), overridden, plan({"UNROLL=16", "MODE=1", "block=8x8"}).points[0]);
        QVERIFY(choice.text.starts_with("from numba import cuda\nMODE = 1  # tuned\nSPARE, UNROLL = 'é', 16\n\n"));
        QVERIFY(choice.setup.defines.empty());
        QCOMPARE(choice.setup.geometry.block, "8,8");
    }

    void onlyAPlainDefinitionIsEdited()
    {
        const SweepPoint point{.values = {{"N", "8"}}};
        QCOMPARE(applyPoint({"k.cu", "#ifndef N\n#  define N 4 // rows\n#endif\n#define NN 5\n"}, {}, point).text,
                 "#ifndef N\n#  define N 8 // rows\n#endif\n#define NN 5\n");
        for (const char* text : {"N = M = 4\n", "N = 4\nif WIDE:\n    N = 5\n", "from sizes import N\n"}) {
            const SweepChoice choice = applyPoint({"k.py", text}, {}, point);
            QCOMPARE(choice.text, text);
            QCOMPARE(choice.setup.defines.at("N"), "8");
        }
    }
};

KS_TEST_SUITE(TestSweep)
} // namespace ks::api
#include "core/data/file_io.h"
#include "tst_sweep.moc"
