#include "tests/ui/driver.h"

#include <QHelpEvent>
#include <QToolTip>

namespace ks::test {
class TestEditor : public QObject {
    Q_OBJECT

    static QString hover(Driver& user, int line, int index)
    {
        ui::CodeView& editor = user.editor();
        const long position = editor.positionFromLineIndex(line - 1, index);
        const QPoint point(
            static_cast<int>(editor.SendScintilla(QsciScintilla::SCI_POINTXFROMPOSITION, 0UL, position)) + 2,
            static_cast<int>(editor.SendScintilla(QsciScintilla::SCI_POINTYFROMPOSITION, 0UL, position)) + 4);
        QHelpEvent event(QEvent::ToolTip, point, editor.viewport()->mapToGlobal(point));
        QApplication::sendEvent(editor.viewport(), &event);
        return QToolTip::text();
    }

private slots:
    void indentsAsOneTypes()
    {
        Driver user;
        user.type("def f(x):\nif x:\nreturn 1\nreturn 2\ny = 3");
        QCOMPARE(user.read("Editor"), "def f(x):\n    if x:\n        return 1\n    return 2\ny = 3");
        user.load("", {}, "braces.cu");
        user.type("void f() {\nint a;\n}");
        QCOMPARE(user.read("Editor"), "void f() {\n    int a;\n}");
    }

    void togglesComments()
    {
        Driver user;
        user.load("if a:\n    b = 1\n\n    c = 2\n");
        user.editor().setSelection(1, 0, 4, 0);
        user.press("Ctrl+/");
        QCOMPARE(user.read("Editor"), "if a:\n    # b = 1\n\n    # c = 2\n");
        user.press("Ctrl+/");
        QCOMPARE(user.read("Editor"), "if a:\n    b = 1\n\n    c = 2\n");
        QVERIFY(!user.document().isModified());
    }

    void findsAndReplaces()
    {
        Driver user;
        user.load("größe = 1\nsum = größe + sums + SUM\n");
        user.press("Ctrl+H");
        user.fill("Find", "sum");
        QCOMPARE(user.read("Matches"), "3 found");
        user.click("Whole words");
        user.click("Match case");
        QCOMPARE(user.read("Matches"), "1 found");
        user.fill("Replace with", "total");
        user.click("Replace");
        user.click("Whole words");
        user.click("Match case");
        user.click("Replace all");
        QCOMPARE(user.read("Editor"), "größe = 1\ntotal = größe + totals + total\n");
        user.press("Escape");
        QVERIFY(user.lookUp("Find") == nullptr);
        user.press("Ctrl+Z");
        QCOMPARE(user.read("Editor"), "größe = 1\ntotal = größe + sums + SUM\n");
    }

    void goesToLinesAndDefinitions()
    {
        Driver user;
        user.openExample("mandelbrot.py");
        user.press("Ctrl+G");
        user.fill("Go to line", "21");
        user.click("OK");
        QCOMPARE(user.editor().cursorLine(), 21);
        const auto definitionAt = [&user](const QString& word) {
            user.editor().setCursorPosition(20, static_cast<int>(user.editor().text(20).indexOf(word)) + 1);
            user.press("F12");
            return user.editor().cursorLine();
        };
        QCOMPARE(definitionAt("escape_time"), 5);
        QCOMPARE(definitionAt("limit"), 16);
        QCOMPARE(definitionAt("row"), 17);
    }

    void completesAndGivesCallTips()
    {
        Driver user;
        user.loadScale();
        user.editor().setCursorPosition(7, 0);
        user.type("    cuda.ato");
        QVERIFY(user.editor().isListActive());
        user.type("\n.add(");
        QVERIFY(user.editor().isCallTipActive());
        user.type("x, 0, 1)");
        QVERIFY(!user.editor().isCallTipActive());
        QCOMPARE(user.editor().text(7), "    cuda.atomic.add(x, 0, 1)");

        user.command("File", "CuPy kernel");
        user.editor().setCursorPosition(8, 0);
        user.type("    jit.syncthr\n");
        QCOMPARE(user.editor().text(8), "    jit.syncthreads");
    }

    void showsTypesOnHover()
    {
        Driver user;
        user.loadScale();
        KS_VERIFY_HAS(hover(user, 7, 25), "factor: float32");
        KS_VERIFY_HAS(hover(user, 7, 22), "x[i] * factor: float32");
    }

    void fixesAPromotionInOneClickAndUndoesIt()
    {
        Driver user;
        user.openExample("promotion.py");
        const QString before = user.read("Editor");
        user.press("F8");
        KS_VERIFY_HAS(user.read("Advice for this line"), "float64");
        for (int fix = 0; fix < 3 && user.lookUp("Advice for this line") != nullptr; ++fix)
            user.press("Alt+Return");
        QVERIFY(user.lookUp("Advice for this line") == nullptr);
        QVERIFY(!user.read("CUDA code").contains("double"));
        while (user.editor().isUndoAvailable())
            user.press("Ctrl+Z");
        QCOMPARE(user.read("Editor"), before);
    }

    void silencesAWarningOnItsLine()
    {
        Driver user;
        user.openExample("promotion.py");
        user.showPanel("Problems");
        user.click("Silence it on this line");
        KS_VERIFY_HAS(user.read("Editor"), "32.0  # noqa: float64-promotion\n");
        QVERIFY(user.document().problems().empty());
    }

    void keepsEachTabsOwnState()
    {
        Driver user;
        user.loadScale();
        user.click("Run");
        user.openExample("saxpy.py");
        QCOMPARE(user.read("Kernel"), "saxpy");
        QVERIFY(user.lookUp("Values") == nullptr);
        user.press("Ctrl+PgUp");
        QCOMPARE(user.read("Kernel"), "scale");
        QCOMPARE(user.element(3), "out[3] = 6");
        user.press("Ctrl+W");
        QCOMPARE(user.read("Kernel"), "saxpy");
    }

    void zooms()
    {
        Driver user;
        const int usual = user.editor().textHeight(0);
        user.press("Ctrl+=");
        user.press("Ctrl+=");
        QVERIFY(user.editor().textHeight(0) > usual);
        user.press("Ctrl+0");
        QCOMPARE(user.editor().textHeight(0), usual);
    }
};
KS_TEST_SUITE(TestEditor)
} // namespace ks::test

#include "tst_editor.moc"
