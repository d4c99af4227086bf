#include "core/base/hash.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/summary.h"
#include "tests/data_files/array_text.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

#include <QProcess>
#include <clocale>
#include <cmath>

namespace ks::test {
namespace {
/// What a kernel would see of the VALUE.
HostArray argumentValue(std::string_view value, const std::string& folder = {}, const std::string& name = "x")
{
    const BoundArgument bound = data::bindArgument(data::parseArgument(name, value), folder);
    return bound.kind == BoundArgument::Kind::Scalar ? bound.scalar
                                                     : data::gather(*data::materialise(bound.buffer), bound.layout);
}
} // namespace

class TestArguments : public QObject {
    Q_OBJECT
private slots:
    void values_data()
    {
        QTest::addColumn<QString>("expected");
        QTest::newRow("3") << "int64 () 3";
        QTest::newRow("2.5") << "float64 () 2.5";
        QTest::newRow("2 :view=") << "int64 () 2";
        QTest::newRow("true") << "bool () True";
        QTest::newRow("0.5-1.5j") << "complex128 () 0.5-1.5j";
        QTest::newRow("18446744073709551615") << "uint64 () 18446744073709551615";
        QTest::newRow("float32:0.1") << "float32 () 0.1";
        QTest::newRow("int8[3]:ones") << "int8 (3,) 1 1 1";
        QTest::newRow("float32[0]:normal") << "float32 (0,)";
        QTest::newRow("int32[2,3,F]:arange") << "int32 (2, 3) 0 1 2 3 4 5";
        QTest::newRow("int32[2,3]:arange:view=.T") << "int32 (3, 2) 0 3 1 4 2 5";
        QTest::newRow("int32[2,3]:arange:view=[-1, ::-2]") << "int32 (2,) 5 3";
        QTest::newRow("{a:int8,b:float32[2]}:(1, [2, 3])") << "{a:int8@0,b:float32[2]@1;9} () (1, [2, 3])";
        // From numba.cuda.random.init_xoroshiro128p_states_cpu.
        QTest::newRow("[2]:states:seed=1") << "{s0:uint64@0,s1:uint64@8;16} (2,) (10451216379200822465, "
                                              "10451216379200822465) (8341117667364343960, 7824662623250379246)";
    }
    void values()
    {
        QFETCH(QString, expected);
        KS_COMPARE_TEXT(arrayText(argumentValue(QTest::currentDataTag())), expected.toStdString());
        const Argument argument = data::parseArgument("x", QTest::currentDataTag());
        QVERIFY(data::parseArgument("x", data::formatArgument(argument)) == argument);
    }

    void mistakes_data()
    {
        QTest::addColumn<QString>("cause");
        QTest::newRow("2,5") << "not a number";
        QTest::newRow("int8:300") << "does not fit in int8";
        QTest::newRow("int32:2.5") << "does not fit in int32";
        QTest::newRow("flaot32[4]:ones") << "not a dtype";
        QTest::newRow("float32[-4]:ones") << "extent";
        QTest::newRow("float32[4]:randon") << "not a way to fill";
        QTest::newRow("float32[4]:ones:view=[7]") << "7";
        QTest::newRow("float64[1000000,1000000,1000]:zeros") << "needs 7.1 PiB of host memory, and";
    }
    void mistakes()
    {
        QFETCH(QString, cause);
        KS_VERIFY_CONTAINS(failureOf([] { (void)argumentValue(QTest::currentDataTag()); }).message,
                           cause.toStdString());
    }

    void aMemoryCapIsReportedWithBothFigures()
    {
        if (!canCapMemory())
            QSKIP("sanitisers need unlimited address space");
        const std::string result = underCaps(
            {.memoryBytes = 200 << 20}, [] { return formatShape(argumentValue("float32[16384,16384]:zeros").shape); });
        KS_VERIFY_CONTAINS(result, "needs 1.0 GiB of host memory");
        KS_VERIFY_CONTAINS(result, "MiB is available");
    }

    void randomContentsHaveTheirDistribution()
    {
        const ArraySummary uniform = data::summarise(argumentValue("float32[300000]:uniform"), 10);
        QVERIFY(uniform.min >= 0 && uniform.max < 1);
        for (const std::int64_t count : uniform.histogram)
            QVERIFY(std::abs(count - 30'000) < 700);
        const HostArray normal = argumentValue("float64[100000]:normal");
        double squares = 0;
        for (int i = 0; i < 100'000; ++i)
            squares += std::pow(data::elementAsDouble(normal, i), 2);
        QVERIFY(std::abs(data::summarise(normal).mean) < 0.015 && std::abs(squares / 100'000 - 1) < 0.02);
    }

    void randomContentsDependOnNameAndSeedButNotOrder()
    {
        const HostArray plain = argumentValue("float32[4,5]:normal");
        QVERIFY(argumentValue("float32[4,5,F]:normal") == plain);
        QVERIFY(argumentValue("float32[4,5]:normal:seed=1") != plain);
        QVERIFY(argumentValue("float32[4,5]:normal", {}, "y") != plain);
    }

    /// Saved set-ups and sessions hold only the recipe, so its bytes may never change.
    void recipesKeepTheirBytes()
    {
        std::string bytes;
        for (const char* recipe : {"float32[999]:uniform", "float64[999]:normal:seed=7", "int16[999]:uniform",
                                   "complex64[999]:normal", "float16[999]:uniform"})
            bytes += data::encodeNpy(argumentValue(recipe));
        KS_COMPARE_TEXT(contentHash(bytes), "aa05b3c2f53342812f4cbc4b801fa171");
    }

    void aChangedFileIsReadAgain()
    {
        const Scratch scratch;
        scratch.write("mes données.csv", "1\n2\n");
        QTest::qSleep(60); // Old enough to be remembered.
        KS_COMPARE_TEXT(arrayText(argumentValue("int8:mes données.csv", scratch.path(""))), "int8 (2,) 1 2");
        scratch.write("mes données.csv", "3\n4\n");
        KS_COMPARE_TEXT(arrayText(argumentValue("int8:mes données.csv", scratch.path(""))), "int8 (2,) 3 4");
    }

    void aGermanLocaleChangesNothing()
    {
        const QTemporaryDir locales;
        if (QProcess::execute("localedef", {"-i", "de_DE", "-f", "ISO-8859-1", locales.filePath("de_DE")}) != 0)
            QSKIP("the package 'locales' is not installed");
        const auto inGerman = [&] {
            qputenv("LOCPATH", locales.path().toUtf8());
            std::locale::global(std::locale("de_DE"));
            return std::string(std::localeconv()->decimal_point) + arrayText(argumentValue("float32:1234.5")) + " " +
                   data::encodeCsv(data::decodeCsv("1234.5,2.5e-1\n")) + data::formatBytes(1536);
        };
        KS_COMPARE_TEXT(underCaps({}, inGerman), ",float32 () 1234.5 1234.5\n0.25\n1.5 KiB");
    }

    void comparisonFindsTheFirstAndWorstMismatch()
    {
        const data::Comparison result = data::compareArrays(data::decodeCsv("1,2.5,nan\n4,9,inf\n", {}, DType::F32),
                                                            data::decodeCsv("1,2,nan\n4,5,inf\n"));
        QVERIFY(result.worstIndex == (Shape{1, 1}));
        KS_COMPARE_TEXT(data::describe(result),
                        "2 of 6 elements differ; the first is [0, 1]: got 2.5, expected 2 (largest error 4)");
    }

    void comparisonIsNeverTooForgiving()
    {
        const auto matches = [](const char* got, const char* expected) {
            return data::compareArrays(argumentValue(got), argumentValue(expected)).matches();
        };
        QVERIFY(matches("float32:0.1", "0.1"));
        QVERIFY(matches("int32[2,3,F]:arange", "float64[2,3]:arange"));
        QVERIFY(!matches("9007199254740993", "9007199254740992"));
        QVERIFY(!matches("-1", "18446744073709551615"));
        QVERIFY(!matches("float32:0", "float32:1e-9"));
        QVERIFY(!matches("nan", "1.0"));
        QVERIFY(!matches("int8[2,3]:zeros", "int8[3,2]:zeros"));
    }
};

KS_TEST_SUITE(TestArguments)
} // namespace ks::test
#include "tst_arguments.moc"
