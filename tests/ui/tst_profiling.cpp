#include "core/data/file_io.h"
#include "tests/support/paths.h"
#include "tests/ui/driver.h"
#include "ui/bridge/files.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/sweeper.h"
#include "ui/widgets/chart.h"
#include "ui/widgets/heat_map.h"

namespace ks::test {
class TestProfiling : public QObject {
    Q_OBJECT

    static void startSession(Driver& user)
    {
        user.bench.runner().profileOptions().budgetSeconds = 0.05;
        user.command("File", "Profiling session…");
        user.answerFileDialog(user.folder.filePath("runs.ksession"));
    }

private slots:
    void profilesWithoutPassingOffTheSimulatorAsAGpu()
    {
        Driver user;
        startSession(user);
        user.loadScale();
        user.showPanel("Profile");
        user.press("F7");
        KS_VERIFY_HAS(user.read("Profile figures"), "Simulator's wall time");
        QCOMPARE(user.read("What limits it"), "Too short to outweigh its launch (estimate)");
        KS_VERIFY_HAS(user.read("Summary of the run"), "on the simulator");
        KS_VERIFY_HAS(user.read("Time by line"), "out[i] = x[i] * factor");
        QVERIFY(user.lookUp("Roofline") == nullptr);
    }

    void placesAGpusRunUnderItsRoof()
    {
        Driver user;
        user.loadScale();
        user.showPanel("Profile");
        // What a card would report for 4 GFLOP over 8 GB in 8 ms.
        ui::RunResult run{ui::RunKind::Profile, user.document().analysis()};
        run.report.device = {.id = "cuda:0", .name = "Test card"};
        run.report.hasResults = true;
        run.report.timing = {.samples = {7.98, 7.99, 8, 8, 8, 8.01, 8.03},
                             .median = 8,
                             .min = 7.98,
                             .noise = 0.002,
                             .warnings = {"the clock was throttled"}};
        run.report.ceilings = {
            .bytesPerSecond = 2e12, .flops32PerSecond = 4e13, .flops64PerSecond = 2e13, .launchMilliseconds = 0.003};
        run.diagnosis = Diagnosis{.usage = {.fromCounters = true, .units = {.memory = 0.5}, .flops32 = 4e9},
                                  .limiter = {.line = 7, .headline = "Too few bytes in flight"},
                                  .leastBytes = 8e9};
        user.document().setRun(std::make_shared<ui::RunResult>(run));
        user.settle();
        QCOMPARE(user.read("What limits it"), "Too few bytes in flight");
        KS_VERIFY_HAS(user.read("Each unit against its peak"), "50 %");
        KS_VERIFY_HAS(user.read("Doubts about the profile"), "The clock was throttled.");
        const ui::ChartContents& chart = user.find<ui::Chart>("Roofline").contents();
        QCOMPARE(chart.series[0].points[1], QPointF(20, 40000));
        QCOMPARE(chart.series[1].points[0], QPointF(0.5, 500));
    }

    void zoomsTheTimeline()
    {
        Driver user;
        user.loadScale();
        user.showPanel("Timing");
        user.press("F5");
        const QString opened = user.read("Timeline");
        QTest::keyClick(&user.find("Timeline"), Qt::Key_0);
        const QString whole = user.read("Timeline");
        QVERIFY(opened != whole); // It opens on the kernel and the copies.
        QTest::keyClick(&user.find("Timeline"), Qt::Key_Plus);
        QVERIFY(user.read("Timeline") != whole);
        QTest::keyClick(&user.find("Timeline"), Qt::Key_0);
        QCOMPARE(user.read("Timeline"), whole);
    }

    void namesComparesRestoresAndDeletesRuns()
    {
        Driver user;
        startSession(user);
        user.loadScale();
        user.press("F7");
        user.pick("More for these runs", "Rename…");
        user.fill("Name of the run", "<first>");
        user.click("OK");
        user.click("Pin as baseline");
        user.editor().setCursorPosition(6, 30);
        user.type(" + x[0]");
        user.press("F7");
        user.pick("More for these runs", "Add a note…");
        user.fill("Note on the run", "one more load");
        user.click("OK");
        QVERIFY2(
            user.read("Runs").contains(QRegularExpression(
                R"(^1\|<first>\|kernel.py\|scale\|100\|.* \(CPU\)\|baseline\|\|launch\|.*\n2\|.*one more load\n$)")),
            qPrintable(user.read("Runs")));

        user.click("Compare");
        KS_VERIFY_HAS(user.read("Source of the candidate"), "+         out[i] = x[i] * factor + x[0]");
        user.click("Rerun both in turns");
        KS_VERIFY_HAS(user.read("Speed-up"), "rerun here in turns");
        user.click("Close");

        user.clickRow("Runs", 0);
        user.click("Details");
        KS_VERIFY_HAS(user.read("Details of the run"), "x|float32[100]:arange");
        user.click("Restore into the editor");
        QCOMPARE(user.read("Editor"), kScaleKernel);
        QCOMPARE(user.read("Set-up"), "<first>");

        user.pick("Export the session", "CSV…");
        user.answerFileDialog(user.folder.filePath("runs.csv"));
        KS_VERIFY_HAS(QString::fromStdString(data::readFile(user.folder.filePath("runs.csv").toStdString())),
                      "one more load");
        user.pick("More for these runs", "Delete…");
        user.click("Delete");
        QCOMPARE(api::Session(user.folder.filePath("runs.ksession").toStdString()).list().size(), 1U);

        Driver reader;
        reader.click("Open");
        reader.answerFileDialog(user.folder.filePath("runs.ksession"));
        KS_VERIFY_HAS(reader.read("Runs"), "one more load");
        KS_VERIFY_HAS(reader.read("Editor"), "factor + x[0]");
        QVERIFY(reader.document().recorded() && !reader.document().run()->launched);
    }

    void aRecordedRunFillsEveryPanel()
    {
        Driver user;
        user.bench.files().open(user.write("s.ksession", QByteArray::fromStdString(data::readFile(
                                                             sourcePath("resources/examples/transpose.ksession")))));
        user.settle();
        user.clickRow("Runs", 1);
        KS_VERIFY_HAS(user.read("Summary of the run"), "Run 2, recorded on");
        user.click("See why");
        QCOMPARE(user.read("What limits it"), "Bank conflicts in shared memory");
        KS_VERIFY_HAS(user.read("What the warps are doing"), "shared memory");
        user.showPanel("Session");
        user.click("Compare");
        user.photograph("comparison");
        user.click("Close");
        user.fill("Filter the runs", "ROWS=4");
        QCOMPARE(user.read("Runs").count('\n'), 1);
        user.clickRow("Runs", 0);
        user.showPanel("Sweep");
        QCOMPARE(user.read("Configurations").count("ROWS="), 6);
        user.photograph("recorded-sweep");
    }

    void refusesADamagedSession()
    {
        Driver user;
        const QString path = user.write("damaged.ksession", "not a database at all");
        user.click("Open");
        user.answerFileDialog(path);
        KS_VERIFY_HAS(user.read("Notice"), "damaged.ksession");
        QCOMPARE(data::readFile(path.toStdString()), std::string("not a database at all"));
    }

    void sweepsAndAppliesAPoint()
    {
        Driver user;
        startSession(user);
        user.load("from numba import cuda\nSTEP = 1\n@cuda.jit\ndef fill(out):\n    i = cuda.grid(1)\n    if i < "
                  "out.size:\n        out[i] = i // STEP * STEP + i % min(STEP, 2)\n",
                  {"out=int32[64]:zeros"});
        user.showPanel("Sweep");
        user.fill("What to vary", "STEP=1,2,4");
        user.click("Sweep");
        QVERIFY2(user.read("Configurations")
                     .contains(QRegularExpression(R"(STEP=1.*reference\nSTEP=2.*correct\nSTEP=4.*wrong\n)")),
                 qPrintable(user.read("Configurations")));
        QCOMPARE(user.find<ui::Chart>("Sweep chart").contents().series[0].points.size(), 2);
        user.clickRow("Configurations", 2);
        QVERIFY(!user.find("Apply").isEnabled());
        user.clickRow("Configurations", 1);
        user.click("Apply");
        KS_VERIFY_HAS(user.read("Editor"), "STEP = 2\n");
        user.showPanel("Session");
        QCOMPARE(user.read("Runs").count("STEP="), 3);
    }

    void stopsAndResumesASweep()
    {
        Driver user;
        user.loadScale();
        user.showPanel("Sweep");
        user.fill("What to vary", "factor=1,2 block=32,64");
        QTest::mouseClick(&user.find<QPushButton>("Sweep"), Qt::LeftButton);
        QTRY_VERIFY_WITH_TIMEOUT(!user.bench.sweeper().sweep().points.empty(), 60'000);
        user.click("Stop");
        user.click("Resume");
        KS_VERIFY_HAS(user.read("Progress of the sweep"), "4 of 4");
        QCOMPARE(user.find<ui::HeatMap>("Sweep heat map").grid().rows, 2);
    }
};
KS_TEST_SUITE(TestProfiling)
} // namespace ks::test

#include "tst_profiling.moc"
