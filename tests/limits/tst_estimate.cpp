// The verdict with no GPU, for the workloads whose limits are known from a GPU's counters.
#include "core/data/file_io.h"
#include "tests/harness/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace ks::test {
class TestEstimate : public QObject {
    Q_OBJECT
    Sandbox m_sandbox;

    static QString ksmith(const QStringList& arguments)
    {
        QProcess process;
        process.start(QString::fromStdString(programPath("ksmith")), arguments);
        process.waitForFinished(-1);
        return process.readAllStandardOutput();
    }

    static QString dataPath(const QString& name)
    {
        return QString::fromStdString(sourcePath("tests/data/everyday/")) + name;
    }

    static QString contentsOf(const QString& path)
    {
        return QString::fromStdString(data::readFile(path.toStdString()));
    }

private slots:
    // These have small arrays. tests/benchmarks/limiters.py takes all the workloads.
    void namesTheLimitAndItsLine_data()
    {
        QTest::addColumn<QString>("line");
        QTest::newRow("atomic-sum") << "atomic.add";
        QTest::newRow("matmul-tiled") << "+=";
        QTest::newRow("gravity") << "";
        QTest::newRow("one-thread") << "total += x[i]";
        QTest::newRow("powers") << "% modulus";
        QTest::newRow("rare") << "value * value";
        QTest::newRow("tiny") << "";
        QTest::newRow("transpose-naive") << "out[";
        QTest::newRow("transpose-tiled") << "tile[";
    }

    void namesTheLimitAndItsLine()
    {
        QFETCH(QString, line);
        const QJsonValue workload =
            QJsonDocument::fromJson(contentsOf(dataPath("limits.json")).toUtf8())[QTest::currentDataTag()];
        const QString file = dataPath(workload["file"].toString());
        const QString output = ksmith(QStringList{"run", file, "--device=sim", "--costs", "--json"} +
                                      workload["flags"].toString().split(' '));
        const QJsonValue limiter = QJsonDocument::fromJson(output.toUtf8())["limiter"];
        QVERIFY2(workload["limits"].toArray().contains(limiter["code"]), qPrintable(limiter["text"].toString()));
        QCOMPARE(limiter["source"].toString(), "estimate");
        const QString blamed = contentsOf(file).split('\n').value(limiter["line"].toInt() - 1);
        QVERIFY2(!blamed.isEmpty() && blamed.contains(line), qPrintable(blamed));
    }

    void aReportHasTheVerdictAndKeepsTheSourceAsText()
    {
        const std::string file = m_sandbox.write("k.py", "from numba import cuda\n@cuda.jit\ndef k(a):\n"
                                                         "    a[cuda.grid(1)] += 1  # <b>bold</b>\n");
        const QString session = QString::fromStdString(m_sandbox.path("s.ksession"));
        const QString page = QString::fromStdString(m_sandbox.path("s.html"));
        ksmith({"profile", QString::fromStdString(file), "--device=sim", "--arg=a=float32[256]:ones", "--budget=0.01",
                "--session", session});
        ksmith({"session", "export", session, "--to", "html", "-o", page});
        const std::string html = data::readFile(page.toStdString());
        KS_VERIFY_CONTAINS(html, "Too short to outweigh its launch");
        KS_VERIFY_CONTAINS(html, "Device memory");
        QVERIFY(html.find("<b>bold") == std::string::npos);
    }
};

KS_TEST_SUITE(TestEstimate)
} // namespace ks::test
#include "tst_estimate.moc"
