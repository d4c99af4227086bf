#include "tests/samples/samples.h"

class TestNvrtc : public QObject {
    Q_OBJECT
private slots:
    void initTestCase()
    {
        if (!ks::test::nvrtcIsInstalled())
            QSKIP("NVRTC is not installed");
    }

    // ptxas 13.0 sign-extends before neg.s16 rather than after it, and so gives +32768 for -32768.
    void sixteenBitNegationAvoidsTheAssemblersFault()
    {
        for (const std::string negation : {"-a[0]", "np.int16(0 - a[0])", "np.int16(a[0] * -1)"}) {
            const ks::test::Sample sample =
                ks::test::pythonSample("@cuda.jit\ndef k(a, out):\n    out[0] = " + negation + "\n",
                                       {"a=int16[1]:ones", "out=int64[1]:zeros"});
            const std::string ptx =
                ks::test::sampleEngine().compile(ks::test::translateSample(sample), {.arch = "sm_90"}).ptx.text;
            KS_VERIFY_HAS(ptx, "neg.s32");
            KS_VERIFY_LACKS(ptx, "neg.s16");
        }
    }

    void conformanceCasesCompileWithoutWarnings_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<bool>("checked");
        for (const std::string& name : ks::test::conformanceSampleNames()) {
            QTest::addRow("%s", name.c_str()) << QString::fromStdString(name) << false;
            if (name.find("/cuda-") == std::string::npos)
                QTest::addRow("%s checked", name.c_str()) << QString::fromStdString(name) << true;
        }
    }

    void conformanceCasesCompileWithoutWarnings()
    {
        QFETCH(QString, name);
        QFETCH(bool, checked);
        const ks::api::Translation translation =
            ks::api::translate(ks::test::conformanceSample(name.toStdString()).source,
                               ks::test::conformanceSample(name.toStdString()).setup, {.checked = checked});
        QVERIFY2(translation.fault == ks::Fault::None, qPrintable(ks::test::diagnosticsText(translation.diagnostics)));
        const ks::Program& program = translation.plan.programs.at(0);
        QVERIFY(program.ir.empty() || std::ssize(program.sourceLines) == std::ranges::count(program.cuda, '\n'));
        const ks::CompileReport report = ks::test::sampleEngine().compile(translation, {.arch = "sm_90"});
        KS_VERIFY_EMPTY(ks::test::diagnosticsText(report.diagnostics));
        KS_VERIFY_HAS(report.ptx.text, ".entry");
    }
};

KS_TEST_SUITE(TestNvrtc)
#include "tst_nvrtc.moc"
