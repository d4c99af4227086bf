#include "core/data/file_io.h"
#include "tests/support/paths.h"
#include "tests/ui/driver.h"
#include "ui/bridge/files.h"
#include "ui/bridge/wording.h"
#include "ui/shell/panel_area.h"

#include <QMenuBar>
#include <QProcess>
#include <QRandomGenerator>
#include <QSettings>
#include <QTabBar>

namespace ks::test {
class TestShell : public QObject {
    Q_OBJECT

    static void open(Driver& user, const QString& path)
    {
        user.press("Ctrl+O");
        user.answerFileDialog(path);
    }

    static QByteArray contents(const QString& path)
    {
        return QByteArray::fromStdString(data::readFile(path.toStdString()));
    }

    static std::pair<int, QString> runProgram(const QStringList& arguments)
    {
        QProcess program;
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
            environment.remove(name);
        program.setProcessEnvironment(environment);
        program.setProcessChannelMode(QProcess::MergedChannels);
        program.start(QString::fromStdString(programPath("kernelsmith")), arguments);
        program.waitForFinished(120'000);
        return {program.exitStatus() == QProcess::NormalExit ? program.exitCode() : -1, program.readAll()};
    }

private slots:
    void messagesNameControlsInPlaceOfFlags()
    {
        QCOMPARE(ui::inWindowTerms("raise the time limit (--timeout)"),
                 "raise the time limit (Run options > Time limit)");
        QCOMPARE(ui::inWindowTerms("choose one with --kernel"), "choose one from the Kernel list");
        QCOMPARE(ui::inWindowTerms("i-- is not Python"), "i-- is not Python");
    }

    void cleanup()
    {
        QSettings().clear();
        QDir(ui::stateFolder() + "/unsaved").removeRecursively();
        ui::applyTheme(ui::ThemeChoice::Light);
    }

    void savesAFileTheWayItWasFound()
    {
        Driver user;
        const QString path = user.write("mein Kern ü.py", "# coding: latin-1\r\n# gr\xf6\xdf"
                                                          "e\r\n");
        open(user, path);
        KS_VERIFY_HAS(user.read("Editor"), "größe");
        user.editor().setCursorPosition(2, 0);
        user.type("n = 1\n");
        QVERIFY(user.window.isWindowModified());
        user.press("Ctrl+S");
        QCOMPARE(contents(path), "# coding: latin-1\r\n# gr\xf6\xdf"
                                 "e\r\nn = 1\r\n");
        QVERIFY(!user.window.isWindowModified());
        QCOMPARE(ui::Files::recent().front(), path);
    }

    void opensADroppedFileAndTheModuleThatHoldsAnError()
    {
        Driver user;
        static_cast<void>(user.write(
            "helpers.py", "from numba import cuda\n@cuda.jit(device=True)\ndef twice(x):\n    return x * missing\n"));
        user.drop(
            "Editor",
            user.write(
                "main.py",
                "from numba import cuda\nfrom helpers import twice\n@cuda.jit\ndef k(a):\n    a[0] = twice(a[0])\n"));
        user.showPanel("Problems");
        KS_VERIFY_HAS(user.read("Problems"), "helpers.py:4");
        user.clickRow("Problems", 0);
        QCOMPARE(user.document().title(), "helpers.py");
        QCOMPARE(user.editor().cursorLine(), 4);
    }

    void followsAnotherEditorWithoutLosingWork()
    {
        Driver user;
        const QString path = user.write("shared.py", "a = 1\n");
        open(user, path);
        data::writeFileAtomically(path.toStdString(), "a = 2\n");
        QTRY_COMPARE(user.read("Editor"), "a = 2\n");
        user.type("# mine\n");
        data::writeFileAtomically(path.toStdString(), "a = 3\n");
        QTRY_VERIFY(user.lookUp("Changed on disk") != nullptr);
        QCOMPARE(user.read("Editor"), "# mine\na = 2\n");
        user.click("Reload");
        QCOMPARE(user.read("Editor"), "a = 3\n");
        user.command("Edit", "Undo");
        QCOMPARE(user.read("Editor"), "# mine\na = 2\n");
    }

    void asksBeforeLosingEdits()
    {
        Driver user;
        user.type("x = 1");
        user.window.close();
        user.settle();
        user.click("Save");
        user.answerFileDialog(user.folder.filePath("no such folder/x.py"));
        QVERIFY(user.window.isVisible());
        KS_VERIFY_HAS(user.read("Notice"), "x.py");
        user.window.close();
        user.settle();
        user.click("Save");
        user.answerFileDialog(user.folder.filePath("x.py"));
        QCOMPARE(contents(user.folder.filePath("x.py")), "x = 1");
        QTRY_VERIFY(!user.window.isVisible());
    }

    void bringsBackUnsavedEdits()
    {
        {
            // The window goes without being closed, as in a crash.
            Driver user;
            user.loadScale();
            user.type("# not saved\n");
        }
        Driver later(true);
        later.window.start({}, [] {});
        later.settle();
        KS_VERIFY_HAS(later.read("Notice"), "unsaved edits");
        KS_VERIFY_HAS(later.read("Editor"), "# not saved\nfrom numba");
        QCOMPARE(later.read("x contents"), "arange");
    }

    /// KSMITH_WINDOW_KILLS sets how many times.
    void losesNothingWhenKilled()
    {
        {
            Driver user;
            user.loadScale();
            user.type("# not saved\n");
        }
        const QTemporaryDir marker;
        const auto anyProcessLeft = [&marker] {
            const QStringList processes = QDir("/proc").entryList({"[0-9]*"});
            return std::any_of(processes.begin(), processes.end(), [&marker](const QString& process) {
                const QString folder = QFileInfo("/proc/" + process + "/cwd").symLinkTarget();
                return folder == QFileInfo(marker.path()).canonicalFilePath();
            });
        };
        QRandomGenerator random(9);
        for (int left = std::max(qEnvironmentVariableIntValue("KSMITH_WINDOW_KILLS"), 10); left > 0; --left) {
            QProcess program;
            program.setWorkingDirectory(marker.path());
            program.start(QString::fromStdString(programPath("kernelsmith")), {"--run"});
            QVERIFY(program.waitForStarted());
            QVERIFY(!program.waitForFinished(random.bounded(900)));
            QVERIFY(anyProcessLeft());
            program.kill();
            program.waitForFinished();
            QTRY_VERIFY_WITH_TIMEOUT(!anyProcessLeft(), 30'000);
        }
        Driver later(true);
        later.window.start({}, [] {});
        later.settle();
        KS_VERIFY_HAS(later.read("Editor"), "# not saved\nfrom numba");
        QCOMPARE(later.bench.documents().size(), 1U);
        later.click("Run");
        later.showPanel("Session");
        KS_VERIFY_HAS(later.read("Runs"), "scale");
    }

    void startsOnAnExampleThenRemembersFilesAndLayout()
    {
        const QTemporaryDir folder;
        int width = 0;
        {
            Driver user(true);
            user.window.start({}, [] {});
            user.settle();
            QCOMPARE(user.document().title(), "matmul.py");
            user.press("Ctrl+S");
            user.answerFileDialog(folder.filePath("mine.py"));
            QSplitter& splitter = *user.window.findChild<QSplitter*>();
            splitter.setSizes({340, splitter.width() - 341});
            width = user.find("Arguments").width();
            user.window.close();
            QTRY_VERIFY(!user.window.isVisible());
        }
        Driver later(true);
        later.window.start({}, [] {});
        later.settle();
        QCOMPARE(later.document().title(), "mine.py");
        QCOMPARE(later.read("Set-up"), "tiled");
        QCOMPARE(later.find("Arguments").width(), width);
    }

    void changesTheme()
    {
        Driver user;
        const auto brightness = [&user] { return qGray(user.editor().grab().toImage().pixel(200, 200)); };
        user.command("View", "Dark");
        QVERIFY(brightness() < 60);
        user.command("View", "Light");
        QVERIFY(brightness() > 220);
    }

    void fitsASmallScreenAndNamesEveryControl()
    {
        Driver user;
        for (const bool afterRun : {false, true}) {
            if (afterRun) {
                user.loadScale();
                user.click("Check");
            }
            for (const QString& panel : ui::PanelArea::names()) {
                user.window.panels().show(panel);
                user.settle();
                QVERIFY2(user.window.minimumSizeHint().width() <= 1366 && user.window.minimumSizeHint().height() <= 700,
                         qPrintable(panel));
                for (const QWidget* widget : user.window.findChildren<QWidget*>()) {
                    const bool ownPart =
                        widget->parentWidget()->inherits("QAbstractSpinBox") || widget->focusProxy() != nullptr;
                    if (widget->isVisible() && (widget->focusPolicy() & Qt::TabFocus) != 0 && !ownPart)
                        QVERIFY2(!widget->accessibleName().isEmpty(),
                                 qPrintable(panel + ": " + widget->metaObject()->className() + " in " +
                                            widget->parentWidget()->accessibleName()));
                }
            }
        }
        const QTabBar& tabs = user.find<QTabBar>("Places");
        QVERIFY(tabs.tabRect(tabs.count() - 2).right() < tabs.width());
    }

    void givesEachShortcutOneMeaning()
    {
        Driver user;
        QStringList keys;
        for (const QAction* action : user.window.menuBar()->findChildren<QAction*>()) {
            for (const QKeySequence& shortcut : action->shortcuts())
                keys << shortcut.toString();
        }
        QVERIFY(keys.size() > 30);
        QCOMPARE(keys.removeDuplicates(), 0);
        user.loadScale();
        user.press("Alt+2");
        QStringList visited;
        for (int step = 0; step < 6; ++step, user.press("Tab"))
            visited << QApplication::focusWidget()->accessibleName();
        QCOMPARE(visited, (QStringList{"Kernel", "Set-up", "Set-ups", "x dtype", "x shape", "x contents"}));
    }

    void takesItsOwnPictureWithNoDisplay()
    {
        const QTemporaryDir folder;
        const QString picture = folder.filePath("window.png");
        QCOMPARE(runProgram({"--example", "promotion", "--run", "--panel", "timing", "--theme", "dark", "--screenshot",
                             picture})
                     .first,
                 0);
        QCOMPARE(QImage(picture).size(), QSize(1366, 768));
        const auto [status, message] = runProgram({folder.filePath("missing.py"), "--screenshot", picture});
        QCOMPARE(status, 1);
        KS_VERIFY_HAS(message, "missing.py");
        QCOMPARE(runProgram({"--panel", "nothing"}).first, 2);
        QCOMPARE(runProgram({}).first, 3);
        KS_VERIFY_HAS(runProgram({"--help"}).second, "--screenshot");
    }
};
KS_TEST_SUITE(TestShell)
} // namespace ks::test

#include "tst_shell.moc"
