#include "tests/ui/driver.h"

namespace ks::test {
class TestInspection : public QObject {
    Q_OBJECT

    /// The text of the lines that are lit as belonging with the cursor's.
    static QString litLines(const ui::CodeView& view)
    {
        constexpr unsigned litMarker = 1U << 6U;
        QString text;
        for (int line = 0; line < view.lines(); ++line)
            text += (view.markersAtLine(line) & litMarker) != 0 ? view.text(line) : QString();
        return text;
    }

    static void putCursorOn(Driver& user, ui::CodeView& view, const QString& text)
    {
        view.setFocus();
        view.setCursorPosition(static_cast<int>(view.text().left(view.text().lastIndexOf(text)).count('\n')), 0);
        view.ensureCursorVisible();
        view.repaint();
        user.settle();
    }

private slots:
    void linksLinesInEveryDirection()
    {
        Driver user;
        user.loadScale();
        putCursorOn(user, user.editor(), "out[i] =");
        KS_VERIFY_HAS(litLines(user.find<ui::CodeView>("CUDA code")), "factor");
        putCursorOn(user, user.find<ui::CodeView>("CUDA code"), "threadIdx");
        KS_VERIFY_HAS(litLines(user.editor()), "cuda.grid(1)");
        if (!user.hasCompiler())
            QSKIP("NVRTC is not installed.");
        user.showPanel("PTX");
        putCursorOn(user, user.find<ui::CodeView>("PTX code"), "st.global");
        KS_VERIFY_HAS(litLines(user.editor()), "out[i] =");
        user.showPanel("SASS");
        if (user.lookUp("SASS code") == nullptr)
            QSKIP("nvdisasm is not installed.");
        KS_VERIFY_HAS(litLines(user.find<ui::CodeView>("SASS code")), "STG");
    }

    void linksHandWrittenCudaWithItsPtx()
    {
        Driver user;
        if (!user.hasCompiler())
            QSKIP("NVRTC is not installed.");
        user.openExample("vector_add.cu");
        user.showPanel("PTX");
        putCursorOn(user, user.find<ui::CodeView>("PTX code"), "st.global");
        KS_VERIFY_HAS(litLines(user.editor()), "out[i] =");
    }

    void showsAnyArchitectureAndItsResources()
    {
        Driver user;
        if (!user.hasCompiler())
            QSKIP("NVRTC is not installed.");
        user.openExample("matmul.py");
        user.showPanel("PTX");
        user.choose("Architecture shown", "sm_80");
        KS_VERIFY_HAS(user.read("PTX code"), ".target sm_80");
        user.showPanel("Resources");
        KS_VERIFY_HAS(user.read("Resources"), "Shared: 2.00 KiB");
        KS_VERIFY_HAS(user.read("Occupancy limiter"), "of its 64 warps with blocks of 256 threads");
    }

    void listsAndDiffsSpecialisations()
    {
        Driver user;
        user.loadScale();
        const QString first = user.read("Specialisation");
        user.click("Run");
        user.choose("x dtype", "int16");
        QCOMPARE(user.find<QComboBox>("Specialisation").count(), 2);
        for (const QString& against : {QString("Diff with the previous run"), "Diff with " + first}) {
            user.choose("Diff", against);
            QVERIFY(user.read("CUDA code").contains(QRegularExpression(R"(\n\+ [^\n]*(short|int16_t))")));
            QVERIFY(user.read("CUDA code").contains(QRegularExpression(R"(\n- [^\n]*float)")));
        }
        user.choose("Specialisation", first);
        QCOMPARE(user.read("x dtype"), "float32");
        QCOMPARE(user.read("About the code"), "The code is the same.");
    }

    void findsThePlantedRace()
    {
        Driver user;
        user.openExample("racy_sum.py");
        user.click("Check");
        KS_VERIFY_HAS(user.read("Problems"), "|17|race");
        KS_VERIFY_HAS(user.read("Problem"), "partial");
        user.clickRow("Problems", 0);
        QCOMPARE(user.editor().cursorLine(), 17);
        user.editor().setCursorPosition(17, 17);
        user.type("\ncuda.syncthreads()");
        user.click("Check");
        user.showPanel("Problems");
        QVERIFY(user.lookUp<ui::Table>("Problems") == nullptr);
    }

    void countsTheCostOfEachLine()
    {
        Driver user;
        user.openExample("transpose.py");
        user.click("Check");
        KS_VERIFY_HAS(user.read("Origin of the costs"), "Source-level estimates");
        KS_VERIFY_HAS(user.read("Costs by line"), "|262,144|8.0×|");
        QCOMPARE(user.read("What one warp touches"), "One warp writes out: 32 sectors of 32 B, 13 % used");
        QVERIFY(!user.read("Advice on cost").isEmpty());
        std::array<char, 8> share{};
        user.editor().SendScintilla(QsciScintilla::SCI_MARGINGETTEXT, 12UL, static_cast<void*>(share.data()));
        QVERIFY2(QString(share.data()).remove('%').toInt() > 80, share.data());

        user.choose("Kernel", "tiled");
        user.click("Check");
        KS_VERIFY_HAS(user.read("What one warp touches"), "32 words in one of the 32 banks");
    }

    void stepsThroughAThread()
    {
        Driver user;
        user.loadScale();
        user.fill("Block", "32");
        user.showPanel("Thread");
        user.fill("Block x", "1");
        user.fill("Thread x", "5");
        user.click("Follow");
        for (int step = 0; step < 5; ++step)
            user.click("Step forwards");
        KS_VERIFY_HAS(user.read("Variables"), "out[37]|74");
        KS_VERIFY_HAS(user.read("Variables"), "i|37");
        user.click("Step back");
        QVERIFY(!user.read("Variables").contains("out[37]"));
    }

    void jumpsFromAnElementToItsWriter()
    {
        Driver user;
        user.loadScale();
        user.fill("Block", "16");
        user.click("Run");
        QCOMPARE(user.element(21), "out[21] = 42");
        user.click("Who wrote this?");
        QCOMPARE(user.find<QSpinBox>("Block x").value(), 1);
        QCOMPARE(user.find<QSpinBox>("Thread x").value(), 5);
        KS_VERIFY_HAS(user.read("Step"), "on line 7");
        KS_VERIFY_HAS(user.read("Variables"), "out[21]|42");
    }
};
KS_TEST_SUITE(TestInspection)
} // namespace ks::test

#include "tst_inspection.moc"
