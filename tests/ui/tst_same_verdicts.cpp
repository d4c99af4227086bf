// The window and the command line, given one file and one set-up, must agree on whether the answer is right.
#include "core/store/setups.h"
#include "tests/support/paths.h"
#include "tests/ui/driver.h"

#include <QJsonDocument>
#include <QJsonObject>
#include <QProcess>

namespace ks::test {
class TestSameVerdicts : public QObject {
    Q_OBJECT
private slots:
    void theWindowAndTheCommandLineAgree_data()
    {
        QTest::addColumn<QString>("dtype");
        QTest::addColumn<QByteArray>("expected");
        QTest::addColumn<double>("rtol");
        QTest::addColumn<int>("mismatches");
        const auto row = [](const char* name, const char* dtype, const char* expected, double rtol, int mismatches) {
            QTest::newRow(name) << dtype << QByteArray(expected) << rtol << mismatches;
        };
        row("equal integers", "int64", "1000000000000\n1000000000001\n", -1, 0);
        row("close integers", "int64", "1000000000001\n1000000000001\n", -1, 1);
        row("close integers with a tolerance", "int64", "1000000000050\n1000000000051\n", 0.001, 0);
        row("fractions beside integers", "int64", "0.5\n1000000000001\n", -1, 1);
        row("floats within the usual tolerance", "float32", "1e12\n1e12\n", -1, 0);
        row("floats beyond it", "float64", "1.1e12\n0.9e12\n", -1, 2);
        row("another shape", "float64", "1\n2\n3\n", -1, -1);
        row("an unreadable file", "float64", "", -1, -1);
    }
    void theWindowAndTheCommandLineAgree()
    {
        QFETCH(QString, dtype);
        QFETCH(QByteArray, expected);
        QFETCH(double, rtol);
        QFETCH(int, mismatches);
        const std::string text = "from numba import cuda\n@cuda.jit\ndef k(out):\n    i = cuda.grid(1)\n"
                                 "    if i < out.size:\n        out[i] = 1000000000000 + i\n";
        Driver user;
        user.load(text, {"out=" + dtype + "[2]:zeros"});
        user.document().editSetup([&](Setup& setup) {
            setup.expectations = {{"out", user.write("want.csv", expected).toStdString()}};
            setup.rtol = rtol >= 0 ? std::optional(rtol) : std::nullopt;
        });
        user.settle();
        user.click("Run");
        const ui::RunResult& window = *user.document().run();
        QCOMPARE(window.matches(), mismatches == 0);
        QCOMPARE(window.mismatches(), std::max(mismatches, 0));

        const QString path = user.write("k.py", QByteArray::fromStdString(text));
        store::saveSetupChanges(path.toStdString(), {}, {{user.document().setup()}, user.document().setup().name});
        QProcess ksmith;
        ksmith.start(QString::fromStdString(programPath("ksmith")), {"run", path, "--device", "sim", "--json"});
        QVERIFY(ksmith.waitForFinished());
        QCOMPARE(ksmith.exitCode(), window.matches() ? 0 : 1);
        const QJsonDocument json = QJsonDocument::fromJson(ksmith.readAllStandardOutput());
        QCOMPARE(json["expect"]["out"]["mismatches"].toInt(), window.mismatches());
    }
};
KS_TEST_SUITE(TestSameVerdicts)
} // namespace ks::test

#include "tst_same_verdicts.moc"
