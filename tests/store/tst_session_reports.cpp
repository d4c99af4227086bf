#include "core/api/session.h"
#include "tests/store/sample_run.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <random>

namespace ks::test {
namespace {
QJsonDocument exportedJson(const api::Session& session, api::SessionFormat format)
{
    return QJsonDocument::fromJson(QByteArray::fromStdString(api::exportSession(session, format)));
}

/// The length of the longest common subsequence, by the textbook's table.
int commonLines(const std::string& left, const std::string& right)
{
    std::vector<std::vector<int>> best(left.size() + 1, std::vector<int>(right.size() + 1));
    for (std::size_t i = 1; i <= left.size(); ++i) {
        for (std::size_t j = 1; j <= right.size(); ++j)
            best[i][j] =
                left[i - 1] == right[j - 1] ? best[i - 1][j - 1] + 1 : std::max(best[i - 1][j], best[i][j - 1]);
    }
    return best.back().back();
}

/// Diffs two texts that have a letter on each line. Returns how many lines are kept, or -1 if the rows are not a diff.
int keptByDiff(const std::string& left, const std::string& right)
{
    const auto lines = [](const std::string& letters) {
        std::string text;
        for (const char letter : letters)
            text += {letter, '\n'};
        return text;
    };
    std::string sides[2];
    int kept = 0;
    for (const api::DiffLine& row : api::diffLines(lines(left), lines(right))) {
        kept += row.kind == api::DiffLine::Kind::Same ? 1 : 0;
        if (row.kind != api::DiffLine::Kind::Added && std::ssize(sides[0] += row.text) != row.leftLine)
            return -1;
        if (row.kind != api::DiffLine::Kind::Removed && std::ssize(sides[1] += row.text) != row.rightLine)
            return -1;
    }
    return sides[0] == left && sides[1] == right ? kept : -1;
}
} // namespace

class TestSessionReports : public QObject {
    Q_OBJECT
private slots:
    void timings_data()
    {
        QTest::addColumn<double>("median");
        QTest::addColumn<double>("noise");
        QTest::addColumn<QString>("text");
        QTest::addColumn<bool>("regression");
        QTest::newRow("twice as fast") << 0.5 << 0.002 << "2.00× faster" << false;
        QTest::newRow("drift") << 1.006 << 0.002 << "no difference (within 0.7 %)" << false;
        QTest::newRow("slower, within the allowance") << 1.04 << 0.002 << "1.04× slower" << false;
        QTest::newRow("slower, beyond it") << 1.06 << 0.002 << "1.06× slower" << true;
        QTest::newRow("lost in noise") << 1.06 << 0.2 << "no difference (within 16.0 %)" << false;
        QTest::newRow("never timed") << 0.0 << 0.0 << "not comparable: a run has no time" << false;
    }
    void timings()
    {
        QFETCH(double, median);
        QFETCH(double, noise);
        QFETCH(QString, text);
        QFETCH(bool, regression);
        api::RunSummary candidate = sampleRun("b", median).summary;
        candidate.noise = noise;
        const api::TimingComparison result = api::compareTimings(sampleRun("a", 1).summary, candidate);
        KS_COMPARE_TEXT(result.text, text.toStdString());
        QCOMPARE(api::isRegression(result, 0.05), regression);
    }

    void outliersDoNotHideARegression()
    {
        api::RunSummary candidate = sampleRun("b", 1.5).summary;
        candidate.noise = 2;
        candidate.samples = 10000;
        QVERIFY(api::isRegression(api::compareTimings(sampleRun("a", 1).summary, candidate), 0.05));
    }

    void theSimulatorsTimeIsNeverAGpus()
    {
        RunReport report = sampleRun().report;
        report.device = {"sim", "Simulator"};
        const api::RunRecord run = api::makeRecord({}, {}, {}, report);
        QCOMPARE(api::compareTimings(sampleRun().summary, run.summary).speedup, 0);
        api::Session session;
        session.add(run);
        KS_VERIFY_CONTAINS(api::exportSession(session, api::SessionFormat::Csv), ",simulator,");
        KS_VERIFY_CONTAINS(api::exportSession(session, api::SessionFormat::ChromeTrace), "simulator wall time");
        QVERIFY(api::exportSession(session, api::SessionFormat::Html).find("Kernel time") == std::string::npos);
    }

    void aRecordHoldsThePlansFacts()
    {
        api::Translation translation{.diagnostics = {{.code = "first"}}};
        translation.plan = {.programs = {{.cuda = "a\n", .sourceLines = {4}}, {.cuda = "b\n", .sourceLines = {9}}},
                            .buffers = {{.name = "x", .dataHash = "abc"}, {.name = "y"}},
                            .launches = {{.grid = {7}}}};
        const api::RunRecord run = api::makeRecord({}, {}, translation, sampleRun().report, api::Correctness::Wrong);
        KS_COMPARE_TEXT(run.cuda, "a\n\nb\n");
        QVERIFY(run.sourceLines == (std::vector{4, 0, 9}) && run.grid.x == 7 && run.inputHashes.size() == 1);
        QVERIFY(run.summary.registers == 24 && run.summary.samples == 25 && run.report.diagnostics.size() == 2);
        QVERIFY(api::makeRecord({}, {}, translation, {}, api::Correctness::Correct).summary.correctness ==
                api::Correctness::Failed);
    }

    void aComparisonListsOnlyWhatDiffers()
    {
        api::RunRecord candidate = sampleRun("tiled");
        candidate.block = {32, 8};
        candidate.setup.defines.clear();
        const api::RunComparison result = api::compareRuns(sampleRun(), candidate);
        std::string rows;
        for (const api::RunDifference& row : result.differences)
            rows += row.what + ": " + row.baseline + " > " + row.candidate + "; ";
        KS_COMPARE_TEXT(rows, "block: 16 × 16 > 32 × 8; constant TILE: 16 > none; ");
        QCOMPARE(result.sourceDiff.size(), 4U);
        QVERIFY(result.sourceDiff[1].kind == api::DiffLine::Kind::Removed);
    }

    void diffsAreTrueAndShortest()
    {
        std::mt19937 random(5);
        const auto letters = [&] {
            std::string text(random() % 12, 'a');
            for (char& letter : text)
                letter = static_cast<char>('a' + random() % 3);
            return text;
        };
        for (int round = 0; round < 2000; ++round) {
            const std::string left = letters();
            const std::string right = letters();
            QCOMPARE(keptByDiff(left, right), commonLines(left, right));
        }
        QCOMPARE(keptByDiff("x" + std::string(9000, 'a') + "y", "x" + std::string(9000, 'b') + "y"), 2);
    }

    void csvAndJsonHoldTheFigures()
    {
        api::Session session;
        session.setBaseline(session.add(sampleRun()));
        session.add(sampleRun("=1+1", 0.25));
        KS_COMPARE_TEXT(api::exportSession(session, api::SessionFormat::Csv, {2}),
                        "id,time,name,kernel,signature,device,clock,correctness,median_ms,min_ms,noise,samples,"
                        "registers,speedup,sweep,sweep_values,note\n"
                        "2,2026-09-21T14:13:20Z,'=1+1,transpose,\"(float32[:, ::1])\",Test GPU,gpu,correct,0.25,"
                        "0.2421875,0.002,25,24,2,TILE,TILE=16,a note\n");
        const QJsonDocument json = exportedJson(session, api::SessionFormat::Json);
        QCOMPARE(json["baseline"].toInt(), 1);
        QCOMPARE(json["runs"][1]["median_ms"].toDouble(), 0.25);
        QCOMPARE(json["runs"][1]["report"]["timing"]["samples_ms"].toArray().size(), 25);
    }

    void overlappingSlicesGetTheirOwnThreads()
    {
        api::RunRecord run = sampleRun();
        run.report.timeline = {
            {Phase::Kernel, "a", 0, 1, 3}, {Phase::Kernel, "b", 0, 2, 4}, {Phase::Kernel, "c", 0, 3, 5}};
        api::Session session;
        session.add(run);
        QMap<QString, QJsonObject> slices;
        QList<int> memory;
        const QJsonArray events = exportedJson(session, api::SessionFormat::ChromeTrace)["traceEvents"].toArray();
        for (const QJsonValue event : events) {
            if (event["ph"] == "X")
                slices[event["name"].toString()] = event.toObject();
            if (event["ph"] == "C")
                memory << event["args"]["bytes"].toInt();
        }
        QVERIFY(slices["b"]["ts"] == 2000 && slices["b"]["dur"] == 2000);
        QVERIFY(slices["a"]["tid"] != slices["b"]["tid"] && slices["a"]["tid"] == slices["c"]["tid"]);
        QCOMPARE(memory, (QList<int>{4096, 8192, 4096, 0}));
    }

    void usersTextStaysText()
    {
        const std::string markup = "\"><img src=x>\xFF";
        api::RunRecord run = sampleRun(markup);
        api::RunSummary& summary = run.summary;
        summary.note = summary.kernel = summary.device = summary.signature = summary.sweep = markup;
        summary.sweepValues = {{markup, markup}};
        run.cuda = run.verdict = run.strategy = run.correctnessDetail = run.setup.arguments[0].name = markup;
        run.report.output = run.report.timeline[0].label = run.report.diagnostics[0].message = markup;
        run.report.check.costs[0].advice = run.report.timing.warnings[0] = markup;
        api::Session session;
        session.add(sampleRun());
        session.setBaseline(session.add(run));
        const std::string html = api::exportSession(session, api::SessionFormat::Html);
        for (const char* absent : {"<img", "<script", "<link", "url(", "\xFF", "nan\""})
            QVERIFY2(html.find(absent) == std::string::npos, absent);
        QCOMPARE(QByteArray::fromStdString(html).count("<svg"), 6); // For each run: its sweep, samples and timeline.
        QVERIFY(exportedJson(session, api::SessionFormat::Json).isObject());
        QVERIFY(exportedJson(session, api::SessionFormat::ChromeTrace).isObject());
    }
};

KS_TEST_SUITE(TestSessionReports)
} // namespace ks::test
#include "tst_session_reports.moc"
