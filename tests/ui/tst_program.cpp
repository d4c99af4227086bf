// Running the user's own program from the window, and NumPy expressions.
#include "core/data/arguments.h"
#include "tests/support/paths.h"
#include "tests/support/python.h"
#include "tests/ui/driver.h"
#include "ui/bridge/files.h"
#include "ui/bridge/programs.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"

#include <QPlainTextEdit>
#include <QSettings>

namespace ks::test {
class TestProgram : public QObject {
    Q_OBJECT

    static void openProgram(Driver& user, const QByteArray& host)
    {
        user.bench.session().create(user.folder.filePath("s.ksession"));
        user.bench.files().open(user.write("my program.py", "import numpy as np\n" + QByteArray(kScaleKernel) + host));
        user.settle();
    }

private slots:
    void init()
    {
        KS_REQUIRE_PYTHON("numpy");
        QSettings().setValue("python", QString::fromStdString(pythonWith("numpy")));
    }
    void cleanup() { QSettings().remove("python"); }

    void isOfferedOnlyForHostCode()
    {
        Driver user;
        user.loadScale();
        QVERIFY(user.lookUp<QPushButton>("Run program") == nullptr);
        openProgram(user, "print('ran', file=open('ran', 'w'))\n");
        QVERIFY(user.lookUp<QPushButton>("Run program") != nullptr);
        QVERIFY(!QFile::exists(user.folder.filePath("ran")));
    }

    void showsKernelsAndCopiesAndOpensALaunch()
    {
        Driver user;
        openProgram(user, "x = np.arange(5000.0)\nout = cuda.device_array(5000)\nfor _ in range(3):\n"
                          "    scale[40, 128](x, 3, out)\nprint('sum', out.copy_to_host().sum())\n");
        user.click("Run program");
        KS_VERIFY_HAS(user.read("Kernels of the program"), "scale|3|");
        KS_VERIFY_HAS(user.read("Findings in the program"), "my program.py:12");
        KS_VERIFY_HAS(user.read("Timeline of the program"), "scale, Copy in, Copy out");
        user.showPanel("Log");
        QCOMPARE(user.find<QPlainTextEdit>("Program output").toPlainText(), "sum 37492500.0\n");
        user.showPanel("Program");
        user.click("Open the launch");
        QCOMPARE(user.document().setup().geometry.grid, "40");
        KS_VERIFY_HAS(user.read("Summary of the run"), "Matches ");
        user.editor().setText(user.editor().text().replace("* factor", "+ factor"));
        user.settle();
        user.click("Run again");
        KS_VERIFY_HAS(user.read("Summary of the run"), "Differs from ");
    }

    void showsOutputAsItComesAndStops()
    {
        Driver user;
        openProgram(user, "import time\nscale[1, 8](np.ones(8), 3, np.ones(8))\nprint('started')\ntime.sleep(600)\n");
        user.bench.programs().run();
        QTRY_VERIFY_WITH_TIMEOUT(user.lookUp<QPlainTextEdit>("Program output") != nullptr &&
                                     user.find<QPlainTextEdit>("Program output").toPlainText() == "started\n",
                                 60000);
        user.click("Stop");
        KS_VERIFY_HAS(user.read("Kernels of the program"), "scale|1|");
        KS_VERIFY_HAS(user.read("Findings in the program"), "was stopped");
    }

    void aMissingInterpreterIsNamed()
    {
        Driver user;
        openProgram(user, "print(1)\n");
        user.bench.programs().chooseInterpreter("/no/such/python");
        user.click("Run program");
        KS_VERIFY_HAS(user.read("Notice"), "/no/such/python");
    }

    void aSessionOpensOnItsRecording()
    {
        Driver user;
        QVERIFY(QFile::copy(QString::fromStdString(sourcePath("tests/data/formats/version2.ksession")),
                            user.folder.filePath("s.ksession")));
        user.bench.files().open(user.folder.filePath("s.ksession"));
        user.settle();
        user.showPanel("Program");
        QVERIFY(!user.read("Kernels of the program").isEmpty());
    }

    void expressionsFillArgumentsAndJudgeOutputs()
    {
        Driver user;
        user.loadScale();
        const auto answer = [&user](const QString& expression) {
            QApplication::activeModalWidget()->findChild<QLineEdit*>()->setText(expression);
            user.press("Return");
        };
        user.choose("x contents", "NumPy…");
        answer("np.arange(100, dtype=np.float32) ** 2");
        user.showPanel("Compare");
        user.pick("Reference", "A NumPy expression for out…");
        answer("x * factor");
        KS_VERIFY_HAS(user.read("Summary of the run"), "Matches x * factor");
        user.showPanel("Results");
        QCOMPARE(user.element(3), "out[3] = 18");
    }

    void anExpressionFromAFileIsShownFirst()
    {
        Driver user;
        const QString file = user.write("sent.py", kScaleKernel);
        store::saveSetups(
            file.toStdString(),
            {{{.name = "sent", .arguments = {data::parseArgument("x", "numpy:open('ran', 'w') and np.ones(4096)")}}},
             "sent"});
        user.bench.files().open(file);
        user.settle();
        user.click("Run");
        QVERIFY(!QFile::exists(user.folder.filePath("ran")));
        user.click("Allow it");
        QVERIFY(QFile::exists(user.folder.filePath("ran")));
        QVERIFY(user.document().analysis()->program() != nullptr);
    }
};
KS_TEST_SUITE(TestProgram)
} // namespace ks::test

#include "tst_program.moc"
