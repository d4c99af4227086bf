// The contract in docs/cli.md, through the real program.
#include "core/data/array_file.h"
#include "core/data/file_io.h"
#include "tests/harness/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <filesystem>
#include <random>

namespace test = ks::test;

namespace {
struct Finished {
    int status = -1;
    std::string output;
    std::string errors;

    /// Undefined unless the whole output is one JSON object with that key.
    QJsonValue operator[](const char* key) const
    {
        return QJsonDocument::fromJson(QByteArray::fromStdString(output))[key];
    }
    [[nodiscard]] QString firstError() const
    {
        const QJsonArray diagnostics = (*this)["diagnostics"].toArray();
        for (const QJsonValue diagnostic : diagnostics) {
            if (diagnostic["severity"] == "error")
                return diagnostic["code"].toString();
        }
        return {};
    }
};

struct Terminal : test::Sandbox {
    Terminal() { write("k.py", test::sampleKernels().text); }

    void start(QProcess& process, const QString& line) const
    {
        process.setWorkingDirectory(QString::fromStdString(path("")));
        process.start(QString::fromStdString(test::programPath("ksmith")), QProcess::splitCommand(line));
    }

    Finished operator()(const QString& line) const
    {
        QProcess process;
        start(process, line);
        process.waitForFinished(120000);
        return {process.exitStatus() == QProcess::NormalExit ? process.exitCode() : -1,
                process.readAllStandardOutput().toStdString(), process.readAllStandardError().toStdString()};
    }
};

QString saxpyLine(const QString& verb, const QString& more = {})
{
    return verb +
           " k.py --device sim --kernel saxpy --arg a=float32:2 --arg x=float32[8]:arange --arg y=float32[8]:ones " +
           more;
}
} // namespace

class TestCommandLine : public QObject {
    Q_OBJECT
private slots:
    void runReportsTheDocumentedKeys()
    {
        const Terminal ksmith;
        const Finished run = ksmith(saxpyLine("run", "--hint x=in --save y=y.npy --json"));
        QCOMPARE(run.status, 0);
        QCOMPARE(run["ok"], QJsonValue(true));
        QCOMPARE(run["device"], "sim");
        QCOMPARE(run["output"], "");
        QCOMPARE(run["transfers"]["to_device_bytes"], 64);
        QCOMPARE(run["transfers"]["to_host_bytes"], 32);
        for (const char* counter : {"alloc", "free", "mi_alloc", "mi_free"})
            QCOMPARE(run["memory"][counter], 2);
        QCOMPARE(run["memory"]["peak_bytes"], 64);
        QCOMPARE(run["kernel_ms"]["samples"], 1);
        QCOMPARE(test::valuesOf<float>(ks::data::loadArray(ksmith.path("y.npy")))[7], 15.F);
        const Finished text = ksmith(saxpyLine("run"));
        KS_VERIFY_CONTAINS(text.output, "y float32[8] = 1, 3, 5, 7, 9, 11, 13, 15\n");
        KS_VERIFY_CONTAINS(text.output, "not a GPU time");
    }

    void aTunedScheduleIsReportedSavedAndExported()
    {
        const Terminal ksmith;
        std::filesystem::copy_file(test::sourcePath("tests/data/tune/scaled_rows.py"), ksmith.path("rows.py"));
        const QJsonValue tune =
            ksmith("run rows.py --arg x=float32[40,3000]:ones --arg out=float32[40] --arg first=3 "
                   "--arg scale=2.0 --device sim --tune reorder --check --save-setup fast --json")["tune"];
        QVERIFY(tune["speedup"].isNull() && tune["source"] == "model" && !tune["candidates"].toArray().isEmpty());
        QVERIFY(tune["schedule"].toString().contains("regroup"));
        KS_VERIFY_CONTAINS(ksmith("run rows.py --device sim").output, "= 5994, 5994");
        KS_VERIFY_CONTAINS(ksmith("compile rows.py").output, "__shfl_xor_sync");
        QCOMPARE(ksmith("compile rows.py --schedule as-written").output.find("__shfl"), std::string::npos);
        QCOMPARE(ksmith("compile rows.py --schedule faster").status, 2);
        const Finished exported = ksmith("export rows.py --to cupy -o out");
        QCOMPARE(exported.status, 0);
        KS_VERIFY_CONTAINS(ks::data::readFile(ksmith.path("out/scaled_rows.py")), "constants=((1, 3),)");
        QCOMPARE(ksmith("export rows.py --to cmake --device sim -o project").status, 0);
    }

    void compileGuessesForTheKernelThatCallsTheOthers()
    {
        const Terminal ksmith;
        ksmith.write("two.py", "from numba import cuda\n@cuda.jit\ndef helper(out, i):\n    out[i] = 1\n"
                               "@cuda.jit\ndef k(out):\n    helper(out, cuda.grid(1))\n");
        const Finished printed = ksmith("compile two.py --emit ir");
        QCOMPARE(printed.status, 0);
        KS_VERIFY_CONTAINS(printed.output, "kernel k.");
        KS_VERIFY_CONTAINS(printed.errors, "--arg 'out=");
    }

    void anotherKernelCanBeTheReference()
    {
        const Terminal ksmith;
        const std::string body = "    i = cuda.grid(1)\n    if i < y.size:\n        y[i] = ";
        ksmith.write("r.py", "from numba import cuda\n@cuda.jit\ndef sum(x, y):\n" + body + "x[i] + x[i]\n" +
                                 "@cuda.jit\ndef twice(a, y):\n" + body + "2 * a[i]\n" +
                                 "@cuda.jit\ndef thrice(x, y):\n" + body + "3 * x[i]\n");
        const QString line = "run r.py --json --device sim --kernel sum --arg x=float32[9]:uniform --arg "
                             "y=float32[9]:zeros --reference ";
        QCOMPARE(ksmith(line + "twice")["expect"]["y"]["ok"], QJsonValue(true));
        const Finished wrong = ksmith(line + "thrice");
        QCOMPARE(wrong.status, 1);
        QCOMPARE(wrong["expect"]["y"]["mismatches"], 9);
        QCOMPARE(ksmith(line + "absent").firstError(), "unknown-kernel");
    }

    void comparesRecordedRunsInTurns()
    {
        const Terminal ksmith;
        for (const char* name : {"a", "b"})
            QCOMPARE(ksmith(saxpyLine("profile", QString("--budget 0 --session s.ksession --name ") + name)).status, 0);
        const Finished compared = ksmith("session compare s.ksession a b --interleave --device sim --json");
        QCOMPARE(compared.status, 0);
        QVERIFY(compared["baseline"]["speedup"].toDouble() > 0);
        QCOMPARE(ksmith("session compare s.ksession a b --interleave --device gpu --json").firstError(), "bad-device");
    }

    void listsAndAppliesFixes()
    {
        const Terminal ksmith;
        ksmith.write("f.py", "from numba import cuda, float32\r\n@cuda.jit\r\ndef k(x):\r\n    i = cuda.grid(1)\r\n"
                             "    if i < x.size:\r\n        x[i] = x[i] * 0.1  # µ\r\n");
        const QString line = "fix f.py --arg x=float32[8]:ones ";
        KS_VERIFY_CONTAINS(ksmith(line).output, "+         x[i] = x[i] * float32(0.1)");
        QCOMPARE(ksmith(line + "--apply 9").status, 2);
        QCOMPARE(ksmith(line + "--apply 1").status, 0);
        KS_VERIFY_CONTAINS(ks::data::readFile(ksmith.path("f.py"), 1000), "float32(0.1)  # µ\r\n");
        KS_VERIFY_CONTAINS(ksmith(line).output, "no fix");

        QCOMPARE(ksmith(line + "--hint x=in --apply 1").status, 2);
        QCOMPARE(ksmith(line + "--hint x=in --save-setup s --apply 1").status, 0);
        KS_VERIFY_CONTAINS(ksmith("run f.py --device sim --setup s").output, "x float32[8] = 0.1, 0.1");
    }

    void failuresHaveAStatusAndBothForms_data()
    {
        QTest::addColumn<QString>("line");
        QTest::addColumn<int>("status");
        QTest::addColumn<QString>("code");
        const auto row = [](const QString& line, int status, const char* code) {
            QTest::newRow(qPrintable(line.right(40))) << line << status << code;
        };
        row("frobnicate", 2, "usage");
        row("run", 2, "usage");
        row("cache", 2, "usage");
        row(saxpyLine("run", "--bogus"), 2, "usage");
        row(saxpyLine("run", "--timeout nan"), 2, "usage");
        row(saxpyLine("run", "--arg x"), 2, "usage");
        row(saxpyLine("run", "--hint x=up"), 2, "usage");
        row(saxpyLine("run", "--hint z=in"), 2, "usage");
        row(saxpyLine("run", "--save z=z.npy"), 2, "no-such-array");
        row(saxpyLine("run", "--setup none"), 2, "no-such-setup");
        row(saxpyLine("run", "--device gpu"), 2, "bad-device");
        row(saxpyLine("run", "--device cuda:99"), 3, "");
        row(saxpyLine("run", "--via false"), 3, "no-worker");
        row(saxpyLine("run", "--arg x=float32[7]:ones --check"), 1, "out-of-bounds");
        row(saxpyLine("profile", "--max-slowdown much"), 2, "usage");
        row("run k.py --device sim", 2, "ambiguous-kernel");
        row("run k.py --device sim --kernel copy --arg x=int32[2]:ones", 2, "missing-argument");
        row("run k.py --device sim --kernel spin --arg x=int32[2]:zeros --block 1 --timeout 0.1", 1, "timeout");
        row("cache show 123", 2, "no-such-entry");
    }
    void failuresHaveAStatusAndBothForms()
    {
        QFETCH(QString, line);
        QFETCH(int, status);
        QFETCH(QString, code);
        const Terminal ksmith;
        const Finished json = ksmith(line + " --json");
        QCOMPARE(json.status, status);
        QCOMPARE(json["ok"], QJsonValue(false));
        QVERIFY2(!json.firstError().isEmpty() && json.firstError().startsWith(code), json.output.c_str());
        const Finished text = ksmith(line);
        QCOMPARE(text.status, status);
        KS_VERIFY_CONTAINS(text.errors, "[" + json.firstError().toStdString() + "]");
    }

    void anErrorShowsItsLineAndPrintingStaysInsideTheJson()
    {
        const Terminal ksmith;
        ksmith.write("bad.py", "from numba import cuda\n@cuda.jit\ndef k():\n    print(missing)\n");
        KS_VERIFY_CONTAINS(ksmith("run bad.py --device sim").errors,
                           "    4 |     print(missing)\n      |           ^^^^^^^\n");
        const QJsonValue diagnostic = ksmith("--json run bad.py --device sim")["diagnostics"][0];
        QCOMPARE((QJsonArray{diagnostic["file"], diagnostic["line"], diagnostic["column"]}),
                 (QJsonArray{"bad.py", 4, 11}));
        ksmith.write("hello.py", "from numba import cuda\n@cuda.jit\ndef k():\n    print('a \"b\"')\n");
        QCOMPARE(ksmith("run hello.py --device sim --grid 1 --block 1 --json")["output"], "a \"b\"\n");
    }

    void expectationsDecideTheStatus()
    {
        const Terminal ksmith;
        ksmith.write("want.csv", "1,3,5,7,9,11,13,15.1\n");
        const Finished wrong = ksmith(saxpyLine("run", "--expect y=want.csv --json"));
        QCOMPARE(wrong.status, 1);
        QCOMPARE(wrong["expect"]["y"]["mismatches"], 1);
        QCOMPARE(ksmith(saxpyLine("run", "--expect y=want.csv --rtol 0.01")).status, 0);
    }

    void theSavedSetupFillsInWhatIsLeftOut()
    {
        const Terminal ksmith;
        std::filesystem::create_directory(ksmith.path("sub"));
        ksmith.write("sub/k.py", test::sampleKernels().text);
        ksmith.write("x.csv", "5\n6\n");
        QCOMPARE(ksmith("run sub/k.py --device sim --kernel copy --arg x=x.csv --arg y=int32[2]:ones --hint y=out "
                        "--block 8 --save-setup mine")
                     .status,
                 0);
        KS_VERIFY_CONTAINS(ksmith.read("sub/k.ksmith.json"), "../x.csv");
        const Finished again = ksmith("run sub/k.py --device sim --arg y=int64[2]:ones --json");
        QCOMPARE(again["arrays"]["y"]["first_values"], (QJsonArray{"5", "6"}));
        QCOMPARE(again["block"][0], 8);
        QCOMPARE(again["transfers"]["to_device_bytes"], 16);
    }

    void compileFillsTheCache()
    {
        if (!test::hasNvrtc())
            QSKIP("NVRTC is not installed");
        const Terminal ksmith;
        QCOMPARE(ksmith(saxpyLine("compile", "--arch sm_90 --json"))["cache"], "miss");
        QCOMPARE(ksmith(saxpyLine("run", "--json"))["cache"], "hit");
        KS_VERIFY_CONTAINS(ksmith(saxpyLine("compile", "--arch sm_80 --emit ptx")).output, ".target sm_80");
        QCOMPARE(ksmith(saxpyLine("compile", "--arch sm_80 --emit cubin -o k.cubin")).status, 0);
        QVERIFY(ksmith.read("k.cubin").starts_with("\177ELF"));
        QCOMPARE(ksmith("cache stats --json")["count"], 2);
        KS_VERIFY_CONTAINS(ksmith("cache show " + ksmith("cache list --json")["entries"][0]["key"].toString()).output,
                           "__global__");
        QCOMPARE(ksmith("cache clear --json")["count"], 0);

        ksmith.write("t.cu", "template <class T> __global__ void fill(T* a, T v) { *a = v; }");
        KS_VERIFY_CONTAINS(ksmith("compile t.cu --kernel fill<double> --emit ptx").output, "st.global.f64");
        QCOMPARE(ksmith("run t.cu --device sim --arg a=int32[1]:ones --arg v=1 --json").firstError(), "needs-gpu");
    }

    void devicesAlwaysListTheSimulator()
    {
        const Terminal ksmith;
        const test::ScopedVariable nowhere("KSMITH_CUDA_DIR", ksmith.path("none"));
        const Finished devices = ksmith("devices --json");
        QCOMPARE(devices.status, 0);
        QCOMPARE(devices["devices"].toArray().last().toObject()["id"], "sim");
        QVERIFY(devices["versions"]["nvrtc"].isNull());
        KS_VERIFY_CONTAINS(ksmith(saxpyLine("compile")).output, "__global__");
        QCOMPARE(ksmith(saxpyLine("compile", "--emit ptx")).status, 3);
    }

    void profilesAreRecordedComparedAndGated()
    {
        const Terminal ksmith;
        const QString session = "--budget 0.05 --session s.ksession --json ";
        QCOMPARE(ksmith(saxpyLine("profile", session + "--name small"))["run"], 1);
        const QString larger = "--arg x=float32[8000000]:ones --arg y=float32[8000000]:ones ";
        const Finished slower = ksmith(saxpyLine("profile", session + larger + "--baseline small --max-slowdown 5%"));
        QVERIFY2(slower["baseline"]["speedup"].isDouble(), slower.output.c_str());
        QCOMPARE(slower.status, slower["baseline"]["text"].toString().contains("slower") ? 1 : 0);
        QCOMPARE(ksmith(saxpyLine("profile", "--budget 0.05 --baseline s.ksession:2 --max-slowdown 5")).status, 0);
        QCOMPARE(ksmith(saxpyLine("profile", session + "--baseline 9")).firstError(), "no-such-run");
        QCOMPARE(ksmith("session pin s.ksession small --json")["runs"][0]["baseline"], QJsonValue(true));
        KS_VERIFY_CONTAINS(ksmith("session compare s.ksession small 2").output, "8000000");
        KS_VERIFY_CONTAINS(ksmith("session export s.ksession --to csv").output, "small");
    }

    void aSweepMarksBadPointsAndResumes()
    {
        const Terminal ksmith;
        const QString sweep = "--budget 0.01 --session s.ksession --resume --json --sweep block=";
        const Finished first = ksmith(saxpyLine("profile", sweep + "32,4096"));
        QCOMPARE(first.status, 0);
        QCOMPARE(first["sweep"][0]["values"]["block"], 32);
        QVERIFY(first["sweep"][0]["kernel_ms"]["median"].toDouble() > 0);
        QCOMPARE(first["sweep"][1]["ok"], QJsonValue(false));
        QCOMPARE(ksmith(saxpyLine("profile", sweep + "32,4096,64"))["sweep"][2]["ok"], QJsonValue(true));
        QCOMPARE(ksmith("session list s.ksession --json")["runs"].toArray().size(), 3);
    }

    void exportKeepsEditedFilesUnlessForced()
    {
        const Terminal ksmith;
        QCOMPARE(ksmith(saxpyLine("export", "--to cuda -o out")).status, 0);
        ksmith.write("out/saxpy.cu", "edited");
        QCOMPARE(ksmith(saxpyLine("export", "--to cuda -o out --json")).firstError(), "file-exists");
        QCOMPARE(ksmith(saxpyLine("export", "--to cuda -o out --force")).status, 0);
        KS_VERIFY_CONTAINS(ksmith.read("out/saxpy.cu"), "__global__");
    }

    void killingItLeavesNoWorkerAndNoDamage()
    {
        const Terminal ksmith;
        std::mt19937 random(7);
        for (int round = 0; round < test::repetitions(40, 200); ++round) {
            QProcess process;
            ksmith.start(
                process,
                round % 2 == 0
                    ? QString("run k.py --device sim --kernel spin --arg x=int32[2]:zeros --block 1 --timeout 0")
                    : saxpyLine("profile", QString("--budget 0 --session s.ksession --save y=y.npy --max-registers %1")
                                               .arg(24 + round)));
            QVERIFY(process.waitForStarted());
            const auto pid = static_cast<int>(process.processId());
            QTest::qSleep(static_cast<int>(1 + random() % 200));
            const std::vector<int> workers = test::childProcesses(pid);
            process.kill();
            process.waitForFinished();
            QTRY_VERIFY(std::ranges::none_of(workers, test::isAlive));
            if (std::filesystem::exists(ksmith.path("y.npy")))
                QCOMPARE(ks::data::loadArray(ksmith.path("y.npy")).data.size(), 32U);
        }
        const Finished last = ksmith(saxpyLine("profile", "--budget 0 --session s.ksession"));
        QCOMPARE(last.status, 0);
        QVERIFY2(last.errors.find("cache") == std::string::npos, last.errors.c_str());
    }
};

KS_TEST_SUITE(TestCommandLine)
#include "tst_command_line.moc"
