// The generated CUDA that people read first. With KSMITH_UPDATE_GOLDEN set, the files are rewritten instead.
#include "core/data/file_io.h"
#include "tests/samples/samples.h"
#include "tests/support/paths.h"

class TestGolden : public QObject {
    Q_OBJECT
private slots:
    void generatedCodeIsAsRecorded_data()
    {
        QTest::addColumn<QString>("name");
        for (const char* name : {"numba-matmul-tiled", "numba-black-scholes", "numba-block-scan"})
            QTest::newRow(name) << QString(name);
    }

    void generatedCodeIsAsRecorded()
    {
        QFETCH(QString, name);
        const std::string cuda = ks::test::translateSample(ks::test::conformanceSample("cases/" + name.toStdString()))
                                     .plan.programs.at(0)
                                     .cuda;
        const std::string path = ks::test::sourcePath("tests/codegen/golden/" + name.toStdString() + ".cu");
        if (qEnvironmentVariableIsSet("KSMITH_UPDATE_GOLDEN"))
            ks::data::writeFileAtomically(path, cuda);
        QCOMPARE(QString::fromStdString(cuda).split('\n'),
                 QString::fromStdString(ks::data::readFile(path)).split('\n'));
    }
};

KS_TEST_SUITE(TestGolden)
#include "tst_golden.moc"
