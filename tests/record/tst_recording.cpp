// core/api/recording.h, as the window uses it.
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/file_io.h"
#include "core/worker/client.h"
#include "tests/record/programs.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <SQLiteCpp/Database.h>
#include <thread>

namespace ks::test {
namespace {
api::Recording recordAndRead(api::Session& session, api::RecordOptions options)
{
    return api::readRecording(session, api::Recorder(std::move(options)).run(&session).id);
}

std::int64_t countOf(const api::Recording& recording, api::EventKind kind)
{
    return std::ranges::count(recording.events, kind, &api::RecordedEvent::kind);
}

std::string copyAdvice(const api::Recording& recording)
{
    QStringList list;
    for (const api::NeedlessCopy& copy : recording.needlessCopies)
        list << QString("%1:%2:%3")
                    .arg(copy.advice.span.line)
                    .arg(recording.sites[copy.site].array.c_str())
                    .arg(copy.cost.bytes);
    list.sort();
    return list.join(' ').toStdString();
}

std::string recordedFixture()
{
    return data::readFile(sourcePath("tests/data/formats/version2.ksession"));
}
} // namespace

class TestRecording : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { KS_REQUIRE_PYTHON("numpy"); }

    void aScheduleServesTheLaunchesThatAreLikeTheFirst()
    {
        const Sandbox box;
        api::RecordOptions options = snippetOptions(box, "x = cuda.to_device(np.arange(128.0))\n"
                                                         "y = cuda.to_device(np.ones(128))\n"
                                                         "for _ in range(2): add[2, 32](x[:64], y[:64])\n"
                                                         "add[2, 32](x[64:], y[64:])\n"
                                                         "add[2, 32](x[1:65], y[1:65])\n"
                                                         "add[1, 32](x[:64], y[:64])\n"
                                                         "print(y.copy_to_host()[[0, 1, 40, 64, 127]])\n");
        std::vector<double> seen;
        options.chooseSchedule = [&seen](const SourceFile&, const Setup& setup) {
            seen.push_back(valuesOf<double>(*setup.arguments.at(0).computed.array).at(5));
            return "i:8x2x2";
        };
        api::Session session;
        const api::Recording recording = recordAndRead(session, options);
        KS_VERIFY_WORKED(recording.program);
        KS_COMPARE_TEXT(recording.output, "[  1.   5. 121. 129. 128.]\n");
        QCOMPARE(seen, std::vector{5.0});
    }

    void theTimelineHasEachStepWithItsLine()
    {
        const Sandbox box;
        api::Session session;
        const api::Recording recording =
            recordAndRead(session, snippetOptions(box, "x = cuda.to_device(np.ones(100))\n"
                                                       "y = cuda.to_device(np.ones(50))\n"
                                                       "stream = cuda.stream()\n"
                                                       "for _ in range(3): add[1, 64, stream](x, y)\n"
                                                       "del x\n"
                                                       "print(y.copy_to_host(stream=stream)[0], 'é')\n"
                                                       "sys.stdout.buffer.write(b'\\xff')\n"));
        KS_VERIFY_WORKED(recording.program);
        KS_COMPARE_TEXT(recording.output, "4.0 é\n\uFFFD");
        std::string steps;
        for (const api::RecordedEvent& event : recording.events)
            steps += "LDHCAF"[static_cast<int>(event.kind)] +
                     (event.site < 0 ? "" : std::to_string(recording.sites[event.site].line)) +
                     (event.stream != 0 ? "s " : " ");
        KS_COMPARE_TEXT(steps, "A11 D11 A12 D12 L14s L14s L14s F H16s F ");
        KS_COMPARE_TEXT(recording.sites[0].text, "x = cuda.to_device(np.ones(100))");
        std::vector<std::int64_t> memory;
        for (const api::MemoryPoint& point : recording.memory)
            memory.push_back(point.bytes);
        QCOMPARE(memory, (std::vector<std::int64_t>{800, 1200, 400, 0}));
        QVERIFY(recording.peakBytes == 1200 && recording.toDevice.bytes == 1200 && recording.toHost.bytes == 400);
        QVERIFY(recording.needlessCopies.empty() && recording.program.simulated);
    }

    void kernelsAreRankedByTime()
    {
        const Sandbox box;
        const api::Recording recording =
            api::Recorder(snippetOptions(box, "@cuda.jit\n"
                                              "def slow(x):\n"
                                              "    for i in range(2000000): x[0] = x[0] * 0.5 + i\n"
                                              "add[1, 4](np.ones(4), np.ones(4))\n"
                                              "add[1, 4](np.ones(4, 'f'), np.ones(4))\n"
                                              "slow[1, 1](np.ones(1))\n"))
                .run(nullptr);
        QCOMPARE(recording.kernels.size(), 2U);
        KS_COMPARE_TEXT(recording.kernels[0].name, "slow");
        KS_COMPARE_TEXT(recording.kernels[1].specialisations.at(1).selector, "add#2");
    }

    void needlessCopiesNameTheirLines()
    {
        const Sandbox box;
        api::Session session;
        const api::Recording recording =
            recordAndRead(session, snippetOptions(box, "x, y = np.ones(100), np.ones(100)\n"
                                                       "for _ in range(5): add[1, 100](x, y)\n"
                                                       "on_card = cuda.to_device(y)\n"
                                                       "add[1, 100](x, on_card)\n"
                                                       "for _ in range(5): add[1, 100](cuda.to_device(x), on_card)\n"
                                                       "table = cuda.to_device(x)\n"
                                                       "for _ in range(5):\n"
                                                       "    on_card = cuda.to_device(on_card.copy_to_host())\n"
                                                       "    add[1, 100](table, on_card)\n"
                                                       "for _ in range(5):\n"
                                                       "    on_card.copy_to_device(x)\n"
                                                       "    add[1, 100](table, on_card)\n"));
        KS_COMPARE_TEXT(copyAdvice(recording), "12:x:7200 12:y:6400 14:x:800 15::3200 18::4000");
    }

    void anOpenedLaunchHasItsViewsAndReference()
    {
        const Sandbox box;
        api::Session session;
        const api::Recording recording =
            recordAndRead(session, snippetOptions(box, "a = cuda.to_device(np.arange(8.0))\n"
                                                       "add[1, 4](a[1::2], a[::2])\n"
                                                       "add[1, 4](a[1::2], a[::2])\n"));
        const api::OpenedLaunch launch = api::openLaunch(session, recording.id, 0, box.path("opened"));
        KS_COMPARE_TEXT(data::formatArgument(launch.setup.arguments.at(1)),
                        "y.1.npy:view=.strided(0, [4], [2]):shares=x");
        QCOMPARE(valuesOf<double>(data::loadArray(box.path("opened/" + launch.setup.expectations.at(0).path))),
                 (std::vector<double>{1, 1, 5, 3, 9, 5, 13, 7}));
        QCOMPARE(api::translate(launch.source, launch.setup).plan.buffers.size(), 1U);
        Setup edited = launch.setup;
        edited.arguments[0] = data::parseArgument("x", "float64[2]:ones");
        KS_COMPARE_TEXT(errorCodes(api::translate(launch.source, edited).diagnostics), "bad-argument");
        edited.arguments[1].view = ".strided(2, [4], [2])";
        KS_COMPARE_TEXT(errorCodes(api::translate(launch.source, edited).diagnostics), "bad-view");
    }

    void pastTheCapOnlyShapesAreKept()
    {
        const Sandbox box;
        api::Session session;
        api::RecordOptions options = snippetOptions(box, "add[1, 4](np.ones(4), np.ones(4))\n"
                                                         "add[1, 4](np.ones(1000, 'f'), np.ones(4))\n");
        options.keptBytes = 1000;
        const api::Recording recording = recordAndRead(session, options);
        QVERIFY(api::openLaunch(session, "add").notes.empty());
        const api::OpenedLaunch large = api::openLaunch(session, "add#2");
        KS_VERIFY_CONTAINS(allText(large.notes), "size cap");
        KS_COMPARE_TEXT(data::formatArgument(large.setup.arguments.at(0)), "float32[1000]:zeros");
        QVERIFY(large.setup.expectations.empty() && !recording.specialisations.at(1).arraysKept);
    }

    void whatAKilledProgramDidStays()
    {
        const Sandbox box;
        api::Session session(box.path("s.ksession"));
        const api::Recording recording =
            recordAndRead(session, snippetOptions(box, "x = cuda.to_device(np.ones(4))\n"
                                                       "for _ in range(20): add[1, 4](x, x)\n"
                                                       "os.kill(os.getpid(), 9)\n"));
        QVERIFY(recording.program.exitStatus == 137 && recording.program.fault == Fault::Input);
        QCOMPARE(countOf(recording, api::EventKind::Launch), 20);
        QCOMPARE(api::openLaunch(session, "add").setup.expectations.size(), 1U);
    }

    void anEndlessKernelCanBeWatchedAndStopped()
    {
        const Sandbox box;
        api::Session session;
        api::RecordOptions options = snippetOptions(box, "@cuda.jit\n"
                                                         "def spin(x):\n"
                                                         "    while x[0] == 0: pass\n"
                                                         "print('started')\n"
                                                         "spin[1, 1](np.zeros(1))\n");
        std::atomic<bool> heard = false;
        options.output = [&heard](std::string_view) { heard = true; };
        api::Recorder recorder(options);
        std::thread running([&] { recorder.run(&session); });
        const bool seen = QTest::qWaitFor(
            [&] {
                const auto kernels =
                    heard ? api::readRecording(session, 1).specialisations : std::vector<api::RecordedSpecialisation>();
                return !kernels.empty() && kernels[0].arraysKept;
            },
            60'000);
        const bool unfinished = seen && !api::readProgram(session, 1).exitStatus;
        recorder.stop();
        running.join();
        QVERIFY(unfinished);
        KS_COMPARE_TEXT(errorCodes(api::readProgram(session, 1).diagnostics), "stopped");
        KS_VERIFY_CONTAINS(allText(api::openLaunch(session, "spin").notes), "no reference");
        QVERIFY(childProcesses().size() <= 1);
    }

    void processesAndThreadsShareOneRecording()
    {
        const Sandbox box;
        api::Session session;
        const api::Recording recording = recordAndRead(
            session,
            snippetOptions(
                box, "import multiprocessing, multiprocessing.dummy\n"
                     "def work(n):\n"
                     "    y = np.ones(4)\n"
                     "    add[1, 4](np.full(4, float(n)), y)\n"
                     "    return y[0]\n"
                     "if __name__ == '__main__':\n"
                     "    for kind in multiprocessing.dummy, *map(multiprocessing.get_context, ['fork', 'spawn']):\n"
                     "        with kind.Pool(2) as pool:\n"
                     "            assert pool.map(work, range(4)) == [1, 2, 3, 4]\n"));
        QVERIFY2(recording.program.fault == Fault::None, recording.output.c_str());
        QCOMPARE(recording.specialisations.size(), 1U);
        QCOMPARE(recording.kernels.at(0).launches, 12);
    }

    void aWorkerBehindACommandServes()
    {
        const Sandbox box;
        api::RecordOptions options = snippetOptions(box, "y = np.ones(4)\nadd[1, 4](y, y)\nprint(y[0])\n");
        options.via = device::shellQuote(worker::localWorkerPath());
        KS_COMPARE_TEXT(api::Recorder(options).run(nullptr).output, "2.0\n");
    }

    void theUsersOwnSitecustomizeStillRuns()
    {
        const Sandbox box;
        box.write("sitecustomize.py", "print('mine')\n");
        const ScopedVariable path("PYTHONPATH", box.path(""));
        KS_COMPARE_TEXT(api::Recorder(snippetOptions(box, "")).run(nullptr).output, "mine\n");
    }
};

class TestRecordedFile : public QObject {
    Q_OBJECT
private slots:
    void version2StillReads()
    {
        const Sandbox box;
        api::Session session(box.write("a.ksession", recordedFixture()), api::Session::Mode::Existing);
        QCOMPARE(session.list().size(), 2U);
        const api::Recording recording = api::readRecording(session, session.recordings().at(0));
        KS_COMPARE_TEXT(recording.output, "done\n");
        QVERIFY(recording.program.exitStatus == 0 && recording.kernels.at(0).launches == 3);
        KS_COMPARE_TEXT(copyAdvice(recording), "13:x:160 13:y:128");
        const api::OpenedLaunch launch = api::openLaunch(session, "", box.path("opened"));
        KS_VERIFY_WORKED(api::translate(launch.source, launch.setup));
        QCOMPARE(valuesOf<double>(data::loadArray(box.path("opened/" + launch.setup.expectations.at(0).path))),
                 (std::vector<double>{1, 2, 3, 4}));
        QVERIFY(box.read("a.ksession") == recordedFixture());
        session.removeRecording(recording.id);
        QVERIFY(session.recordings().empty() && box.read("a.ksession").find("cuda.grid") == std::string::npos);
    }

    void aChangedPartFailsItsChecksum()
    {
        for (const std::string kind : {"program", "specialisation", "sites", "events", "output", "array"}) {
            const Sandbox box;
            const std::string path = box.write("a.ksession", recordedFixture());
            SQLite::Database(path, SQLite::OPEN_READWRITE)
                .exec("UPDATE recording_parts SET bytes = substr(bytes, 2) WHERE kind = '" + kind + "'");
            const api::Session session(path);
            const auto readAll = [&] { (void)api::openLaunch(session, api::readRecording(session, 1).id, 0); };
            KS_VERIFY_CONTAINS(failureOf(readAll).message, "checksum");
        }
    }
};

KS_TEST_SUITE(TestRecording)
KS_TEST_SUITE(TestRecordedFile)
} // namespace ks::test

#include "tst_recording.moc"
