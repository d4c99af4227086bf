#include "core/api/remote.h"
#include "core/base/version.h"
#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/worker/client.h"
#include "tests/harness/harness.h"
#include "tests/support/suite.h"
#include "tests/worker/servers.h"

#include <csignal>
#include <filesystem>
#include <fmt/format.h>

namespace test = ks::test;

class TestRemote : public QObject {
    Q_OBJECT
    const ks::RunOptions m_sim{.device = "sim"};

    static std::string worker() { return ks::device::shellQuote(ks::worker::localWorkerPath()); }

    /// What a run through the command says, as its diagnostics or "ran".
    std::string outcomeVia(const std::string& command, const ks::api::Progress& progress = {})
    {
        const ks::RunReport report = ks::api::Engine({command}).run(test::saxpy(), m_sim, progress);
        return report.hasResults ? "ran" : test::allText(report.diagnostics);
    }

    /// How many arrays had to be sent for a new worker to copy x.npy.
    int uploadsFor(const std::string& command, const test::Scratch& folder)
    {
        ks::api::Engine engine({command});
        const ks::Setup setup = test::setupOf("copy", {"x=" + folder.path("x.npy") + " in", "y=uint8[300]:ones"});
        int uploads = 0;
        for (int run = 0; run < 2; ++run) {
            const ks::RunReport report =
                engine.run(ks::api::translate(test::sampleKernels(), setup), m_sim,
                           [&](const std::string& activity, double) { uploads += activity == "sending x" ? 1 : 0; });
            if (!report.hasResults || test::valuesOf<std::uint8_t>(engine.fetch(1, ks::Stage::After))[255] != 255)
                return -1;
        }
        return uploads;
    }

    /// Every byte value occurs in it, so a link that translates any of them is noticed.
    static void writeInput(const test::Scratch& folder)
    {
        ks::HostArray array = ks::data::allocateArray({ks::DType::U8}, {1 << 20});
        for (std::size_t index = 0; index < array.data.size(); ++index)
            array.data[index] = static_cast<std::byte>(index);
        ks::data::saveArray(folder.path("x.npy"), array);
    }

private slots:
    void aBannerIsSkipped()
    {
        const test::Sandbox sandbox;
        KS_COMPARE_TEXT(outcomeVia("echo Welcome; echo Maintenance >&2; printf 'no line end'; exec " + worker()),
                        "ran");
    }

    void aQueueIsReportedAndWaitedFor()
    {
        const test::Sandbox sandbox;
        const test::ScopedVariable impatient("KSMITH_CONNECT_TIMEOUT", "1");
        std::string heard;
        KS_COMPARE_TEXT(
            outcomeVia("echo 'srun: job 7 queued and waiting for resources' >&2; sleep 1.5; exec " + worker(),
                       [&](const std::string& activity, double) { heard += activity; }),
            "ran");
        KS_VERIFY_CONTAINS(heard, "waiting in the queue: srun: job 7 queued");
    }

    void stopLeavesTheQueue()
    {
        ks::api::Engine engine({"echo queued >&2; sleep 600"});
        const ks::RunReport report =
            engine.run(test::saxpy(), m_sim, [&](const std::string&, double) { engine.stop(); });
        KS_COMPARE_TEXT(test::errorCodes(report.diagnostics), "stopped");
        QTRY_VERIFY(test::childProcesses().empty());
    }

    void whatIsNotOurWorkerIsNamed()
    {
        const test::ScopedVariable impatient("KSMITH_CONNECT_TIMEOUT", "1");
        KS_VERIFY_CONTAINS(outcomeVia("echo 'KSMITH-WORKER 0 0.0.1'; cat"), "0 0.0.1, and ours");
        KS_VERIFY_CONTAINS(outcomeVia("echo 'Permission denied' >&2; exit 255"),
                           "exited with status 255: Permission denied");
        KS_VERIFY_CONTAINS(outcomeVia("cat"), "no worker answered within 1 s");
        KS_VERIFY_CONTAINS(outcomeVia(fmt::format("echo '{}'; exec yes", ks::worker::greeting())), "[protocol]");
    }

    void aSilentLinkIsGivenUpAndRetried()
    {
        const test::Sandbox sandbox;
        QTRY_VERIFY(test::childProcesses().empty());
        ks::api::Engine engine({"exec " + worker()});
        (void)engine.device("sim");
        {
            const test::ScopedVariable impatient("KSMITH_LINK_TIMEOUT", "1");
            ::kill(test::childProcesses().at(0), SIGSTOP);
            KS_COMPARE_TEXT(test::errorCodes(engine.run(test::saxpy(), m_sim).diagnostics), "link-lost");
        }
        QVERIFY(engine.run(test::saxpy(), m_sim).hasResults);
    }

    void largeInputsTravelOnceUnlessTheCopyIsDamaged()
    {
        const test::Sandbox sandbox;
        writeInput(sandbox);
        QCOMPARE(uploadsFor(worker(), sandbox), 1);
        QCOMPARE(uploadsFor(worker(), sandbox), 0);
        const std::string kept = std::filesystem::directory_iterator(sandbox.path("cache/inputs"))->path().filename();
        sandbox.write("cache/inputs/" + kept, std::string(1 << 20, 'x'));
        QCOMPARE(uploadsFor(worker(), sandbox), 1);
    }

    void aHostNameStaysText()
    {
        const test::Sandbox sandbox;
        const test::ScopedVariable echo("KSMITH_SSH", "printf '%s|'");
        const std::string printed =
            ks::device::runCommand({"/bin/sh", "-c", ks::api::sshWorkerCommand("a';$(id)")}, 10).output;
        KS_VERIFY_CONTAINS(printed, "|--|a';$(id)|");
        KS_COMPARE_TEXT(test::failureOf([] { (void)ks::api::sshWorkerCommand("-V"); }).code, "bad-host");
    }

    void overSsh()
    {
        const test::SshServer server;
        if (!server.problem().empty())
            QSKIP(server.problem().c_str());
        const test::ScopedVariable ssh("KSMITH_SSH", server.clientCommand());
        const std::string command = ks::api::sshWorkerCommand("gpu-box");
        KS_VERIFY_CONTAINS(outcomeVia(command), "install-worker");
        KS_VERIFY_CONTAINS(ks::api::installWorker("gpu-box"),
                           fmt::format("/kernelsmith/worker-{}/ksmith-worker", ks::version()));

        const test::Scratch folder;
        writeInput(folder);
        QCOMPARE(uploadsFor(command, folder), 1);
        QCOMPARE(uploadsFor(command, folder), 0);

        // The link drops in the middle of an endless kernel: the far worker must go, and a retry must work.
        ks::api::Engine engine({command});
        std::vector<int> farSide;
        const ks::RunReport dropped = engine.run(test::endless(), m_sim, [&](const std::string& activity, double) {
            if (activity == "connecting" || !farSide.empty())
                return;
            farSide = server.sessionProcesses();
            for (const int child : test::childProcesses()) {
                if (child != server.pid())
                    ::kill(child, SIGKILL);
            }
        });
        KS_COMPARE_TEXT(test::errorCodes(dropped.diagnostics), "link-lost");
        QVERIFY(!farSide.empty());
        QTRY_VERIFY(std::ranges::none_of(farSide, test::isAlive));
        QVERIFY(engine.run(test::saxpy(), m_sim).hasResults);
    }

    void underSlurm()
    {
        if (!qEnvironmentVariableIsSet("KSMITH_TEST_SLURM"))
            QSKIP("set KSMITH_TEST_SLURM=1 to start a one-node Slurm, which needs root, slurmctld, slurmd and munge");
        const test::Sandbox sandbox;
        const test::SlurmNode node;
        QVERIFY2(node.problem().empty(), node.problem().c_str());
        const test::ScopedVariable configuration("SLURM_CONF", node.configuration());
        const std::string command = "exec srun --exclusive " + worker();
        writeInput(sandbox);
        QCOMPARE(uploadsFor(command, sandbox), 1);

        std::optional<ks::api::Engine> holder(std::in_place, ks::api::EngineOptions{command});
        (void)holder->device("sim");
        KS_COMPARE_TEXT(outcomeVia(command,
                                   [&](const std::string& activity, double) {
                                       if (activity.starts_with("waiting in the queue"))
                                           holder.reset();
                                   }),
                        "ran");
        QVERIFY(!holder);
    }
};

KS_TEST_SUITE(TestRemote)
#include "tst_remote.moc"
