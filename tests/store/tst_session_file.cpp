#include "core/base/wire.h"
#include "core/data/file_io.h"
#include "core/store/record_json.h"
#include "core/store/session_file.h"
#include "tests/store/sample_run.h"
#include "tests/support/faults.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <SQLiteCpp/Database.h>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

namespace ks::test {
namespace {
using store::Session;

std::string sessionFixture()
{
    return data::readFile(sourcePath("tests/data/formats/version1.ksession"));
}

/// The report goes through the wire codec, which knows members that the JSON might have forgotten.
bool isSampleRun(const store::RunRecord& run, const std::string& name = "naive", double median = 0.5)
{
    store::RunRecord sample = sampleRun(name, median);
    sample.summary.id = run.summary.id;
    return run.summary == sample.summary && run.setup == sample.setup && run.source == sample.source &&
           wire::encode(run.report) == wire::encode(sample.report) &&
           store::exportRecord(run) == store::exportRecord(sample);
}

void alterSession(const std::string& path, const char* sql)
{
    SQLite::Database(path, SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
}
} // namespace

class TestSessionFile : public QObject {
    Q_OBJECT
private slots:
    void version1StillReads()
    {
        const Scratch scratch;
        const Session session(scratch.write("a.ksession", sessionFixture()), Session::Mode::Existing);
        QCOMPARE(session.list().size(), 2U);
        QVERIFY(session.baseline() == 1);
        QVERIFY(isSampleRun(session.load(1)));
        QVERIFY(isSampleRun(session.load(2), "tiled", 0.25));
        QVERIFY(scratch.read("a.ksession") == sessionFixture());
    }

    void version3StillReads()
    {
        const Scratch scratch;
        const Session session(
            scratch.write("a.ksession", data::readFile(sourcePath("tests/data/formats/version3.ksession"))));
        const store::RunOverview overview = session.list().at(0).overview;
        KS_COMPARE_TEXT(overview.file + ' ' + overview.shape + ' ' + overview.limiter,
                        "transpose.py 4096×4096 bank-conflicts");
        const store::RunRecord run = session.load(1);
        const Diagnosis diagnosis = run.diagnosis.value_or(Diagnosis{});
        QVERIFY(diagnosis.usage.fromCounters && diagnosis.usage.bankExcess > 8 && !diagnosis.usage.stalls.empty());
        QVERIFY(diagnosis.limiter.limit == Limit::BankConflicts && diagnosis.limiter.line > 0);

        Session other;
        const store::RunRecord copy = other.load(other.add(run));
        QVERIFY(copy.summary.overview == overview);
        QVERIFY(wire::encode(copy.diagnosis.value_or(Diagnosis{}).usage) == wire::encode(diagnosis.usage));
    }

    void runsAreNamedPinnedAndDeleted()
    {
        Session session;
        const store::RunId first = session.add(sampleRun());
        const store::RunId second = session.add(sampleRun());
        const std::string awkward = "'); DROP TABLE runs; --";
        session.rename(second, awkward);
        session.annotate(second, "größer");
        session.setBaseline(second);
        QVERIFY(session.find(awkward) == second && session.find("1") == first && !session.find("") &&
                !session.find("9"));
        KS_COMPARE_TEXT(session.load(second).summary.note, "größer");
        session.remove({second});
        QVERIFY(!session.baseline());
        QVERIFY(isSampleRun(session.load(first)));
        QVERIFY(session.add(sampleRun()) > second);
        KS_COMPARE_TEXT(failureOf([&] { (void)session.load(second); }).code, "no-such-run");
        KS_COMPARE_TEXT(failureOf([&] { session.setBaseline(second); }).code, "no-such-run");
    }

    void saveAsCarriesOnInOneFile()
    {
        const Scratch scratch;
        Session session;
        session.add(sampleRun("secret"));
        KS_COMPARE_TEXT(failureOf([&] { session.saveAs(scratch.path("no/a.ksession")); }).code, "file-unwritable");
        session.saveAs(scratch.write("a.ksession", "older contents"));
        session.add(sampleRun());
        QCOMPARE(Session(scratch.path("a.ksession")).list().size(), 2U);
        QCOMPARE(scratch.names(), QStringList{"a.ksession"});
        session.remove({1});
        QVERIFY(scratch.read("a.ksession").find("secret") == std::string::npos);
    }

    void anotherFileIsRefusedUntouched_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::addColumn<QByteArray>("sql");
        QTest::addColumn<QString>("code");
        const QByteArray good = QByteArray::fromStdString(sessionFixture());
        QTest::newRow("newer") << good << QByteArray("PRAGMA user_version = 4") << "newer-version";
        QTest::newRow("another program's") << QByteArray() << QByteArray("CREATE TABLE t(x)") << "bad-session";
        QTest::newRow("text") << QByteArray("print(1)\n").repeated(100) << QByteArray() << "bad-session";
        QTest::newRow("a few bytes") << QByteArray("hello") << QByteArray() << "bad-session";
        QTest::newRow("one byte") << QByteArray("\n") << QByteArray() << "bad-session";
        QTest::newRow("half") << good.left(good.size() / 2) << QByteArray() << "bad-session";
        QTest::newRow("one byte short") << good.chopped(1) << QByteArray() << "bad-session";
        QTest::newRow("a zeroed page") << QByteArray(good).replace(4096, 4096, QByteArray(4096, 0)) << QByteArray()
                                       << "bad-session";
    }
    void anotherFileIsRefusedUntouched()
    {
        QFETCH(QByteArray, bytes);
        QFETCH(QByteArray, sql);
        QFETCH(QString, code);
        const Scratch scratch;
        const std::string path = scratch.write("a.ksession", bytes.toStdString());
        if (!sql.isEmpty())
            alterSession(path, sql.constData());
        const std::string before = scratch.read("a.ksession");
        KS_COMPARE_TEXT(failureOf([&] { Session(path).add(sampleRun()); }).code, code.toStdString());
        QVERIFY(scratch.read("a.ksession") == before);
        QCOMPARE(scratch.names(), QStringList{"a.ksession"});
    }

    void aChangedRunFailsItsChecksum()
    {
        const Scratch scratch;
        const std::string path = scratch.write("a.ksession", sessionFixture());
        alterSession(path, "UPDATE details SET json = replace(json, '4096', '4097') WHERE run = 1");
        const Session session(path);
        KS_VERIFY_CONTAINS(failureOf([&] { (void)session.load(1); }).message, "checksum");
        QVERIFY(isSampleRun(session.load(2), "tiled", 0.25));
    }

    void theFirstChangeMigratesVersion1()
    {
        const Scratch scratch;
        const std::string path = scratch.write("a.ksession", sessionFixture());
        QVERIFY(Session(path).recordings().empty());
        Session(path).annotate(1, sampleRun().summary.note);
        QCOMPARE(SQLite::Database(path).execAndGet("PRAGMA user_version").getInt(), store::kSessionFormatVersion);
        QVERIFY(isSampleRun(Session(path).load(2), "tiled", 0.25));
        alterSession(path, "UPDATE runs SET samples = samples + 1 WHERE id = 2");
        KS_VERIFY_CONTAINS(failureOf([&] { (void)Session(path).list(); }).message, "checksum");
    }

    void aFlippedBitInASummaryIsNoticed()
    {
        const Scratch scratch;
        const double median = 0.123456789;
        Session(scratch.path("a.ksession")).add(sampleRun("naive", median));
        std::string stored(reinterpret_cast<const char*>(&median), sizeof median);
        std::reverse(stored.begin(), stored.end());
        const std::string good = scratch.read("a.ksession");
        const std::size_t at = good.find(stored);
        QVERIFY(at != std::string::npos);
        for (std::size_t place = at - 24; place < at + 24; ++place) {
            std::string bytes = good;
            bytes[place] = static_cast<char>(bytes[place] ^ (1 << place % 8));
            Session session(scratch.write("b.ksession", bytes));
            KS_COMPARE_TEXT(failureOf([&] { (void)session.list(); }).code, "bad-session");
            KS_COMPARE_TEXT(failureOf([&] { (void)session.load(1); }).code, "bad-session");
            KS_COMPARE_TEXT(failureOf([&] { session.rename(1, "laundered"); }).code, "bad-session");
        }
    }

    void sqlInsideAFileIsNotRun()
    {
        const Scratch scratch;
        const std::string path = scratch.write("a.ksession", sessionFixture());
        alterSession(path, "CREATE TRIGGER t AFTER UPDATE ON runs BEGIN DELETE FROM runs; END");
        Session session(path);
        session.rename(1, "x");
        QCOMPARE(session.list().size(), 2U);
    }

    void aReadOnlySessionOpens()
    {
        namespace fs = std::filesystem;
        const Scratch scratch;
        const std::string path = scratch.write("a.ksession", sessionFixture());
        fs::permissions(scratch.path(""), fs::perms::all);
        fs::permissions(path, fs::perms::owner_read | fs::perms::group_read | fs::perms::others_read);
        const auto use = [&] {
            Session session(path, Session::Mode::Existing);
            return session.load(2).summary.name + " " + failureOf([&] { session.rename(1, "x"); }).code;
        };
        KS_COMPARE_TEXT(underCaps({.unprivileged = true}, use), "tiled file-unwritable");
    }

    void aFullDiskKeepsEarlierRuns()
    {
        const Scratch scratch;
        const std::string path = scratch.write("a.ksession", sessionFixture());
        const auto fill = [&]() -> std::string {
            for (Session session(path);;)
                session.add(sampleRun());
        };
        KS_VERIFY_CONTAINS(underCaps({.fileBytes = 100 << 10}, fill), "disk-full");
        const Session session(path);
        QVERIFY(session.list().size() > 2);
        QVERIFY(isSampleRun(session.load(session.list().back().id)));
    }

    void aKillLosesAtMostTheRunInProgress()
    {
        const Scratch scratch;
        const std::string path = scratch.path("a.ksession");
        const store::RunRecord run = sampleRun();
        const auto addForEver = [&]() -> std::string {
            std::ofstream acknowledged(scratch.path("acknowledged"), std::ios::app);
            for (Session session(path);; acknowledged << '.' << std::flush)
                session.add(run);
        };
        std::mt19937 random(4);
        std::size_t unacknowledged = 0;
        for (int round = 0; round < 200; ++round) {
            const std::chrono::microseconds delay(1 + random() % (1000 + 200 * round));
            KS_COMPARE_TEXT(underCaps({.killAfter = delay}, addForEver), "signal 9");
            const Session session(path);
            const std::vector<store::RunSummary> runs = session.list();
            const std::size_t known = scratch.read("acknowledged").size() + unacknowledged;
            QVERIFY(runs.size() == known || runs.size() == known + 1);
            unacknowledged += runs.size() - known;
            QVERIFY(runs.empty() || isSampleRun(session.load(runs.back().id)));
        }
        QVERIFY(!Session(path).list().empty());
    }

    void eightWritersShareANewFile()
    {
        const Scratch scratch;
        const std::string path = scratch.path("a.ksession");
        std::vector<std::string> failures(8);
        {
            std::vector<std::jthread> writers;
            writers.reserve(failures.size());
            for (std::string& failure : failures) {
                writers.emplace_back([&path, result = &failure] {
                    *result = failureOf([&] {
                                  Session session(path);
                                  for (int i = 0; i < 5; ++i)
                                      session.add(sampleRun());
                              }).message;
                });
            }
        }
        for (const std::string& failure : failures)
            KS_COMPARE_TEXT(failure, "no error");
        QCOMPARE(Session(path).list().size(), 40U);
    }

    /// The time is reported, not asserted.
    void opensTenThousandRuns()
    {
        const Scratch scratch;
        const std::string path = scratch.write("a.ksession", sessionFixture());
        alterSession(
            path, "WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < 10000) "
                  "INSERT INTO details SELECT i, source_hash, cuda_hash, json_hash, json FROM n, details WHERE run = 1;"
                  "INSERT INTO runs SELECT run, time, name, note, kernel, signature, device, simulated, correctness, "
                  "median_ms, min_ms, noise, samples, registers, sweep, sweep_values FROM details, runs "
                  "WHERE run > 2 AND id = 1");
        QBENCHMARK_ONCE
        {
            const Session session(path);
            QCOMPARE(session.list().size(), 10000U);
            QVERIFY(isSampleRun(session.load(10000)));
        }
    }
};

KS_TEST_SUITE(TestSessionFile)
} // namespace ks::test
#include "tst_session_file.moc"
