#include "core/data/file_io.h"
#include "tests/support/paths.h"
#include "tests/ui/driver.h"
#include "ui/library/ufunc_source.h"

#include <QPlainTextEdit>
#include <QSettings>

namespace ks::test {
class TestLibrary : public QObject {
    Q_OBJECT
private slots:
    void cleanup() { QSettings().remove("remotes"); }

    void spellsNumpyFormulasForOneElement_data()
    {
        QTest::addColumn<QString>("formula");
        QTest::addColumn<QString>("function");
        QTest::newRow("functions") << "np.sqrt(x**2 + np.abs(y)) * np.pi"
                                   << "def f(x, y):\n    return math.sqrt(x**2 + abs(y)) * math.pi\n";
        QTest::newRow("assignment") << "z = exp(-t) * 1e3  # decay"
                                    << "def f(t):\n    return math.exp(-t) * 1e3  # decay\n";
        QTest::newRow("steps") << "  d = a - b\n  d * np.maximum(\n    d, c)"
                               << "def f(a, b, c):\n    d = a - b\n    return d * max(\n      d, c)\n";
        QTest::newRow("statements") << "if x > 0:\n\treturn x\nreturn z.real"
                                    << "def f(x, z):\n    if x > 0:\n        return x\n    return z.real\n";
        QTest::newRow("comparison") << "a == b"
                                    << "def f(a, b):\n    return a == b\n";
    }

    void spellsNumpyFormulasForOneElement()
    {
        QFETCH(QString, formula);
        QFETCH(QString, function);
        const QString source = ui::ufuncSource({"f", ui::inputsOf(formula), formula, {"float32"}});
        QCOMPARE(source.mid(source.indexOf("def f(")), function);
    }

    void makesAUfuncFromABody()
    {
        Driver user;
        user.pick("New", "Ufunc…");
        user.fill("Formula", "np.where(x > limit, np.square(x), x)");
        user.fill("Name", "2fast");
        QVERIFY(!user.find("Create").isEnabled());
        user.fill("Name", "squared_above");
        user.click("int32");
        user.click("Create");
        user.choose("x dtype", "int32");
        user.choose("x contents", "arange");
        user.pick("More for limit", "Scalar");
        user.choose("limit dtype", "int32");
        user.fill("limit value", "3");
        KS_VERIFY_HAS(user.read("Signature"), "int32");
        user.click("Run");
        QCOMPARE(user.element(3), "out[3] = 3");
        QCOMPARE(user.element(5), "out[5] = 25");
    }

    void exportsWithAPreviewAndAsksBeforeOverwriting()
    {
        Driver user;
        user.loadScale();
        const auto exportModule = [&user] {
            user.click("Export");
            user.choose("Export as", "CuPy module");
            user.fill("Folder", user.folder.path());
            QTRY_VERIFY_WITH_TIMEOUT(user.find("Export").isEnabled(), 60'000);
            KS_VERIFY_HAS(user.read("Preview of the export"), "import cupy");
            user.click("Export");
        };
        exportModule();
        const std::string module = user.folder.filePath("scale.py").toStdString();
        KS_VERIFY_HAS(QString::fromStdString(data::readFile(module)), "def scale(");
        KS_VERIFY_HAS(user.read("Notice"), "Exported");

        data::writeFileAtomically(module, "mine");
        exportModule();
        QCOMPARE(data::readFile(module), std::string("mine"));
        user.click("Replace");
        QVERIFY(data::readFile(module) != "mine");
    }

    void fetchesTheCompilerWhenAsked()
    {
        Driver user;
        const QString script =
            user.write("ksmith-fetch-cuda",
                       "#!/bin/sh\n[ -e \"$0.tried\" ] && exit 0\n: > \"$0.tried\"\necho no network >&2\nexit 3\n");
        QFile::setPermissions(script, QFile::ReadOwner | QFile::ExeOwner);
        const QByteArray path = qgetenv("PATH");
        const auto restore = qScopeGuard([&path] { qputenv("PATH", path); });
        qputenv("PATH", user.folder.path().toUtf8());
        emit user.bench.toolkitWanted();
        user.settle();
        QVERIFY(!QFile::exists(script + ".tried"));
        user.click("Download");
        QTRY_VERIFY(user.read("Outcome of the download").contains("did not finish"));
        KS_VERIFY_HAS(user.find<QPlainTextEdit>("Progress of the download").toPlainText(), "no network");
        user.click("Download");
        QTRY_COMPARE(user.read("Outcome of the download"), "The compiler is installed.");
        user.click("Close");
        user.loadScale();
        user.click("Run");
        QCOMPARE(user.element(1), "out[1] = 2");
    }

    void runsOnARemoteDevice()
    {
        Driver user;
        user.loadScale();
        user.command("Run", "Add a remote GPU…");
        user.fill("SSH host", "-oProxyCommand=x");
        QVERIFY(!user.find("Connect").isEnabled());
        user.fill("SSH host", "");
        user.fill("Command", "'" + QString::fromStdString(programPath("ksmith-worker")) + "'");
        user.fill("Name", "lab");
        user.click("Connect");
        KS_VERIFY_HAS(user.read("Device"), "lab: ");
        user.click("Run");
        QCOMPARE(user.element(6), "out[6] = 12");
        user.showPanel("Devices");
        user.click("Disconnect");
        QVERIFY(!user.read("Device").contains("lab"));
    }

    void offersToRetryARemoteAndNeverConnectsUnasked()
    {
        const QTemporaryDir folder;
        const QString calls = folder.filePath("calls");
        {
            Driver user;
            user.command("Run", "Add a remote GPU…");
            user.fill("Command", "echo x >> " + calls + "; echo no route today >&2; exit 255");
            user.click("Connect");
            KS_VERIFY_HAS(user.read("Failure of remote"), "no route today");
            user.click("Retry");
            QCOMPARE(QFileInfo(calls).size(), 4);
        }
        Driver later;
        later.showPanel("Devices");
        KS_VERIFY_HAS(later.read("State of remote"), "not connected");
        QCOMPARE(QFileInfo(calls).size(), 4);
    }
};
KS_TEST_SUITE(TestLibrary)
} // namespace ks::test

#include "tst_library.moc"
