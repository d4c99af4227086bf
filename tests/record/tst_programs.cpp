// Whole programs through `ksmith record`, and their kernels through FILE.ksession:KERNEL.
#include "tests/record/programs.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonObject>

namespace ks::test {
namespace {
std::string sampleProgram(const std::string& name)
{
    return sourcePath("tests/data/programs/" + name);
}

Answered recordSnippet(const Sandbox& box, const std::string& text, std::vector<std::string> flags = {})
{
    flags.insert(flags.begin(), {"record", "--device", "sim", "--session", box.path("s.ksession")});
    const std::vector<std::string> command = snippetOptions(box, text).command;
    flags.insert(flags.end(), {"--", command[0], command[1], "--json"});
    return askKsmith(flags);
}

QJsonValue diagnosticOf(const Answered& answer, const char* code)
{
    for (const QJsonValue diagnostic : answer.json["diagnostics"].toArray()) {
        if (diagnostic["code"] == code)
            return diagnostic.toObject();
    }
    return {};
}
} // namespace

class TestPrograms : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { KS_REQUIRE_PYTHON("numpy"); }

    void passAndReplay_data()
    {
        QTest::addColumn<QString>("program");
        QTest::addColumn<QString>("mode");
        QTest::addColumn<QString>("modules");
        QTest::addColumn<QString>("launches");
        const auto add = [](const char* program, const char* modules, const char* modes, const char* launches) {
            for (const QString& mode : QString(modes).split(' '))
                QTest::addRow("%s %s", program, qPrintable(mode)) << program << mode << modules << launches;
        };
        const char* const all = "sim check gpu watch";
        add("gemm.py", "numpy", all, "matmul_bias 1");
        add("acoustic.py", "numpy", "sim gpu watch", "energy 50, inject 50, step 50");
        add("host_api.py", "numpy", all, "add 3, double_both 1, inner 1, larger 1");
        add("fluid/main.py", "numpy", "sim gpu watch", "step 2000");
        add("arrays.py", "numpy", all,
            "carry 1, clamp 1, draw 1, drift 1, exponent_bits 1, fill 3, reverse 2, scale 3");
        add("live_objects.py", "numpy", "sim gpu watch",
            "amplify 2, apply 2, generated 1, increment 3, rewritten 1, scale 2");
        add("cupy_kernels.py", "cupy", "watch", "gain 2, length 1, ramp 3, shift 1, twice<float> 1");
        add("torch_tensors.py", "torch", "gpu watch", "relu 1");
        add("stumpy_client.py", "stumpy", "sim", "");
        add("gamdpy_client.py", "gamdpy", "sim", "");
    }
    void passAndReplay()
    {
        QFETCH(QString, program);
        QFETCH(QString, mode);
        QFETCH(QString, modules);
        QFETCH(QString, launches);
        const bool onGpu = mode == "gpu" || mode == "watch";
        if (onGpu && !hasGpu())
            QSKIP("there is no GPU");
        const std::string needs = modules.toStdString() + (mode == "watch" && modules != "cupy" ? " numba_cuda" : "");
        KS_REQUIRE_PYTHON(needs);
        const Sandbox box;
        const std::string session = box.path("s.ksession");
        std::vector<std::string> line{"record", "--session",       session,
                                      "--",     pythonWith(needs), sampleProgram(program.toStdString())};
        if (mode != "watch")
            line.insert(line.begin() + 1, mode == "sim" ? "--device=sim" : mode == "gpu" ? "--serve" : "--check");
        const Answered recorded = askKsmith(line);
        QVERIFY2(recorded.status == 0 && recorded.json["exit_status"] == 0, recorded.text.c_str());
        QCOMPARE(recorded.json["simulated"].toBool(), !onGpu);
        QVERIFY(!recorded.json["kernels"].toArray().empty());
        if (!launches.isEmpty())
            KS_COMPARE_TEXT(recorded.launches(), launches.toStdString());
        for (const QJsonValue kernel : recorded.json["kernels"].toArray()) {
            for (const QJsonValue each : kernel["specialisations"].toArray()) {
                QCOMPARE(each["mode"].toString(), mode == "watch" ? "watch" : "serve");
                const Answered replayed = askKsmith({"run", session + ":" + each["selector"].toString().toStdString(),
                                                     "--device", onGpu ? "auto" : "sim"});
                QVERIFY2(replayed.status == 0 && !replayed.json["expect"].toObject().empty(), replayed.text.c_str());
            }
        }
    }

    void mistakesAreRaisedOnTheUsersLines()
    {
        const Sandbox box;
        const Answered answer =
            askKsmith({"record", "--device", "sim", "--", pythonWith("numpy"), sampleProgram("mistakes.py")});
        QVERIFY2(answer.status == 0 && answer.json["output"] == "ok\n", answer.text.c_str());
    }

    void aCheckFailsTheRunEvenIfTheProgramCatchesIt()
    {
        const Sandbox box;
        const std::string text = "@cuda.jit\n"
                                 "def count(total):\n"
                                 "    total[0] += 1\n"
                                 "try:\n"
                                 "    count[2, 32](np.zeros(1))\n"
                                 "except RuntimeError:\n"
                                 "    print('caught')\n";
        QCOMPARE(recordSnippet(box, text).status, 0);
        const Answered checked = recordSnippet(box, text, {"--check"});
        QVERIFY2(checked.status == 1 && checked.json["exit_status"] == 0 && checked.json["output"] == "caught\n",
                 checked.text.c_str());
        KS_COMPARE_TEXT(diagnosticOf(checked, "race")["file"].toString().toStdString(), box.path("program.py"));
        QCOMPARE(diagnosticOf(checked, "race")["line"], 13);
        const Answered again = askKsmith({"run", box.path("s.ksession:count"), "--check", "--device", "sim"});
        QCOMPARE(diagnosticOf(again, "race")["line"], 13);
    }

    void aCheckFindsUnsetDeviceMemory()
    {
        const Sandbox box;
        const Answered answer = recordSnippet(box, "add[1, 4](np.ones(4), cuda.device_array(4))\n", {"--check"});
        QCOMPARE(answer.status, 1);
        QCOMPARE(diagnosticOf(answer, "uninitialized-read")["line"], 9);
    }

    void aFaultThatNothingWaitedForFailsTheRun()
    {
        const Sandbox box;
        const Answered answer =
            recordSnippet(box, "x, y = cuda.to_device(np.ones(4)), cuda.to_device(np.ones(1 << 16))\n"
                               "add[1, 4](x, y)\n"
                               "add[256, 256](x, y)\n");
        QVERIFY2(answer.status == 1 && answer.json["exit_status"] == 0, answer.text.c_str());
    }

    void anEndlessKernelEndsAtItsTimeLimit()
    {
        const Sandbox box;
        const Answered answer = recordSnippet(box,
                                              "@cuda.jit\n"
                                              "def spin(x):\n"
                                              "    while x[0] == 0: pass\n"
                                              "spin[1, 1](np.zeros(1))\n",
                                              {"--timeout", "0.1"});
        QVERIFY2(answer.status == 1 && diagnosticOf(answer, "timeout").isObject(), answer.text.c_str());
    }

    void aKernelPrintsInItsTurn()
    {
        const Sandbox box;
        const Answered answer = recordSnippet(box, "say = cuda.jit(lambda n: print(n))\n"
                                                   "for n in 1, 2: say[1, 1](n); print(sys.argv[1])\n"
                                                   "sys.exit(7)\n");
        QCOMPARE(answer.json["output"].toString(), "1\n--json\n2\n--json\n");
        QVERIFY(answer.status == 1 && answer.json["exit_status"] == 7);
    }

    void everyCommandTakesARecordedKernel()
    {
        const Sandbox box;
        const Answered recorded = recordSnippet(box, "GAIN = int('3')\n"
                                                     "@cuda.jit\n"
                                                     "def gain(x):\n"
                                                     "    x[cuda.grid(1)] *= GAIN\n"
                                                     "gain[1, 4](np.ones(4))\n");
        QCOMPARE(recorded.json["kernels"][0]["line"], 13);
        const std::string kernel = box.path("s.ksession:gain");
        QCOMPARE(askKsmith({"profile", kernel, "--device", "sim", "--budget", "0.01"}).status, 0);
        KS_VERIFY_CONTAINS(askKsmith({"compile", kernel}).text, "__global__");
        QCOMPARE(askKsmith({"export", kernel, "--to", "cuda", "-o", box.path("out")}).status, 0);
        const Answered changed = askKsmith({"run", kernel, "--device", "sim", "--define", "GAIN=4"});
        QVERIFY2(changed.status == 1 && diagnosticOf(changed, "mismatch").isObject(), changed.text.c_str());
        QCOMPARE(askKsmith({"run", kernel, "--device", "sim", "--arg", "x=float64[4]:arange"}).status, 0);
        KS_VERIFY_CONTAINS(askKsmith({"run", box.path("s.ksession:other")}).text, "one of: gain");
        QCOMPARE(askKsmith({"session", "open", box.path("s.ksession"), "-o", box.path("opened")}).status, 0);
        QCOMPARE(askKsmith({"run", box.path("opened/gain.py"), "--device", "sim"}).json["expect"]["x"]["ok"], true);
        QCOMPARE(askKsmith({"session", "open", box.path("s.ksession"), "-o", box.path("opened")}).status, 2);
    }

    void cupyWithNoGpuIsExplained()
    {
        if (hasGpu())
            QSKIP("there is a GPU");
        const Sandbox box;
        const Answered answer = askKsmith({"record", "--", pythonWith("numpy"), sampleProgram("cupy_kernels.py")});
        QVERIFY2(answer.status == 1 && diagnosticOf(answer, "needs-gpu").isObject(), answer.text.c_str());
    }

    void badCommandsAreRefused()
    {
        const Sandbox box;
        QCOMPARE(askKsmith({"record"}).status, 2);
        QCOMPARE(askKsmith({"record", "--device", "tpu", "--", "true"}).status, 2);
        QVERIFY(diagnosticOf(askKsmith({"record", "--", box.path("missing")}), "cannot-start").isObject());
        QVERIFY(diagnosticOf(askKsmith({"record", "--", "true"}), "not-recorded").isObject());
    }
};

KS_TEST_SUITE(TestPrograms)
} // namespace ks::test

#include "tst_programs.moc"
