#include "core/codegen/text.h"
#include "core/data/file_io.h"
#include "tests/samples/samples.h"
#include "tests/support/paths.h"

class TestText : public QObject {
    Q_OBJECT
private slots:
    void namesBecomeIdentifiers_data()
    {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("identifier");
        for (const auto& [name, identifier] :
             std::initializer_list<std::pair<const char*, const char*>>{{"total", "total"},
                                                                        {"signed", "signed_"},
                                                                        {"threadIdx", "threadIdx_"},
                                                                        {"INT_MAX", "INT_MAX_"},
                                                                        {"σ", "sigma"},
                                                                        {"größe", "grose"},
                                                                        {"数", "u6570"},
                                                                        {"__x__", "_x_"},
                                                                        {"_Bool", "Bool"},
                                                                        {"2 */ x", "v2_x"},
                                                                        {"", "v"}})
            QTest::addRow("'%s'", name) << QString(name) << QString(identifier);
    }

    void namesBecomeIdentifiers()
    {
        QFETCH(QString, name);
        QFETCH(QString, identifier);
        QCOMPARE(QString::fromStdString(ks::codegen::safeIdentifier(name.toStdString())), identifier);
    }

    void aScopeNeverRepeatsAName()
    {
        ks::codegen::NameScope outer;
        QVERIFY(outer.takeGlobal("gamma") == "gamma_");
        QVERIFY(outer.take("σ") == "sigma");
        ks::codegen::NameScope inner(&outer);
        QVERIFY(inner.take("sigma") == "sigma_2");
    }

    void commentsStayOnTheirLine()
    {
        QVERIFY(ks::codegen::safeComment("a\nb\r") == "a b");
        QVERIFY(ks::codegen::safeComment("C:\\ ") == "C:\\ .");
    }

    void literalsKeepTheirBytes() { QVERIFY(ks::codegen::stringLiteral("\"\\\né") == "\"\\\"\\\\\\n\\303\\251\""); }

    void hostileNamesCompile()
    {
        if (!ks::test::nvrtcIsInstalled())
            QSKIP("NVRTC is not installed");
        const ks::test::Sample sample =
            ks::test::pythonSample(ks::data::readFile(ks::test::sourcePath("tests/data/codegen/awkward_names.py")),
                                   {"int=float32[8]:ones", "sigma=1.5", "int_size=2"});
        KS_VERIFY_EMPTY(ks::test::diagnosticsText(
            ks::test::sampleEngine().compile(ks::test::translateSample(sample), {.arch = "sm_90"}).diagnostics));
    }
};

KS_TEST_SUITE(TestText)
#include "tst_text.moc"
