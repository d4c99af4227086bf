#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>
#include <QTemporaryDir>

using namespace ks::test;

class TestCheckCommand : public QObject {
    Q_OBJECT
private slots:
    void showsCostsBesideTheSource();
    void leadsFromAnElementToItsThread();
    void failsOnAFinding();
    void refusesWhatTheLaunchLacks_data();
    void refusesWhatTheLaunchLacks();

private:
    /// Runs a transpose of 64 by 64, and returns the exit status.
    int transpose(const QString& kernel, const QStringList& flags, const QString& grid = "2,2");

    QTemporaryDir m_cache;
    QString m_output;
};

int TestCheckCommand::transpose(const QString& kernel, const QStringList& flags, const QString& grid)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    environment.insert("KSMITH_CACHE_DIR", m_cache.path());
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.start(QString::fromStdString(programPath("ksmith")),
                  QStringList{"run", QString::fromStdString(sourcePath("tests/benchmarks/sim/transposes.py")),
                              "--kernel", kernel, "--device=sim", "--arg=a=float32[64,64]:arange",
                              "--arg=out=float32[64,64]:zeros", "--grid", grid, "--block=32,32"} +
                      flags);
    process.waitForFinished(-1);
    m_output = process.readAll();
    return process.exitCode();
}

void TestCheckCommand::showsCostsBesideTheSource()
{
    QCOMPARE(transpose("naive", {"--check"}), 0);
    for (const char* part :
         {"no fault in", "Source-level estimates:", "14 128 32.0 4608 1024 16384 16384 | out[x, y] = a[y, x]",
          "line 14: Neighbouring threads", "one warp writes 'out' at bytes 0, 256, 512"})
        QVERIFY2(m_output.simplified().contains(part), qPrintable(m_output));
}

void TestCheckCommand::leadsFromAnElementToItsThread()
{
    QCOMPARE(transpose("naive", {"--writer", "out[40, 3]"}), 0);
    QVERIFY2(m_output.contains("line 14; follow that thread with --trace 1,0,0:8,3,0"), qPrintable(m_output));
    QCOMPARE(transpose("naive", {"--trace", "1,0,0:8,3,0", "--json"}), 0);
    const QJsonArray steps = QJsonDocument::fromJson(m_output.toUtf8())["trace"]["steps"].toArray();
    QCOMPARE(steps.size(), 3);
    QCOMPARE(steps.at(2)["changes"]["out[40, 3]"].toString(), "232.0");
}

void TestCheckCommand::failsOnAFinding()
{
    QCOMPARE(transpose("naive", {"--check"}, "3,2"), 1);
    QVERIFY2(m_output.contains("thread (0, 0) of block (2, 0) reads a[0, 64] (shape (64, 64))"), qPrintable(m_output));
    QVERIFY(!m_output.contains("no fault in"));
}

void TestCheckCommand::refusesWhatTheLaunchLacks_data()
{
    QTest::addColumn<QString>("flag");
    for (const char* flag :
         {"--trace=2:0", "--trace=0:32", "--trace=0", "--trace=0:0:2", "--trace=0:-1", "--trace=0,0,0,0:0",
          "--trace=:", "--writer=out[1]", "--writer=out[64,0]", "--writer=out[1,1", "--writer=b[0]"})
        QTest::newRow(flag) << flag;
}

void TestCheckCommand::refusesWhatTheLaunchLacks()
{
    QFETCH(QString, flag);
    QCOMPARE(transpose("naive", {flag}), 2);
    QVERIFY2(m_output.contains("help: "), qPrintable(m_output));
}

KS_TEST_SUITE(TestCheckCommand)
#include "tst_check_command.moc"
