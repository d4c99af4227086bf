#include "core/data/array_file.h"
#include "tests/data_files/array_text.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

#include <QStringEncoder>
#include <random>

namespace ks::test {
class TestCsv : public QObject {
    Q_OBJECT
private slots:
    void givesTheCleanFilesResult_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        const auto row = [](const char* name, const QByteArray& bytes) { QTest::newRow(name) << bytes; };
        row("clean", "1.5,-2,3\n4,5,6.25\n");
        row("no last line end", "1.5,-2,3\n4,5,6.25");
        row("CRLF and a byte-order mark", "\xEF\xBB\xBF"
                                          "1.5,-2,3\r\n4,5,6.25\r\n");
        row("CR", "1.5,-2,3\r4,5,6.25\r");
        row("spaces after commas", "1.5, -2, 3\n4, 5, 6.25\n");
        row("semicolons", "1.5;-2;3\n4;5;6.25\n");
        row("semicolons and decimal commas", "1,5;-2;3\n4;5;6,25\n");
        row("quoted decimal commas", "\"1,5\",-2,3\n4,5,\"6,25\"\n");
        row("tabs", "1.5\t-2\t3\n4\t5\t6.25\n");
        row("tabs and decimal commas", "1,5\t-2\t3\n4\t5\t6,25\n");
        row("aligned with spaces", "  1.5  -2   3\n  4     5   6.25\n");
        row("numpy.savetxt", "# x y z\n1.500e+00 -2.000e+00 3.000e+00\n4.000e+00 5.000e+00 6.250e+00\n");
        row("a header", "x,y,z\n1.5,-2,3\n4,5,6.25\n");
        row("a quoted header with separators", "\"x, m\",\"y; \"\"s\"\"\",\"z\nkg\"\n1.5,-2,3\n4,5,6.25\n");
        row("a header in Windows-1252", "L\xE4nge;\xB5;z\n1,5;-2;3\n4;5;6,25\n");
        row("title rows", "Results of run 7\nMeasured on 2024-01-02,,\n\nx,y,z\n1.5,-2,3\n4,5,6.25\n");
        row("page breaks", "\f\n1.5,-2,3\n\f\n4,5,6.25\n");
        row("blank rows", "\n1.5,-2,3\n\n4,5,6.25\n\n");
        row("rules and comments", "####\n1.5,-2,3\n########\n## later\n4,5,6.25\n");
        row("a separator after each value", "1.5,-2,3,\n4,5,6.25,\n");
        row("all quoted", "\"1.5\",\"-2\",\"3\"\n\"4\",\"5\",\"6.25\"\n");
        row("Excel's sep line", "sep=;\n1,5;-2;3\n4;5;6,25\n");
        row("pandas' index", ",a,b,c\n0,1.5,-2,3\n1,4,5,6.25\n");
        const QString text = "x\ty\tz\r\n1.5\t-2\t3\r\n4\t5\t6.25\r\n";
        row("UTF-16 with a mark", QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(text));
        row("big-endian UTF-16 with none", QStringEncoder(QStringEncoder::Utf16BE)(text));
    }
    void givesTheCleanFilesResult()
    {
        QFETCH(QByteArray, bytes);
        KS_COMPARE_TEXT(arrayText(data::decodeCsv(bytes.toStdString())), "float64 (2, 3) 1.5 -2 3 4 5 6.25");
    }

    void readsOtherTables_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        QTest::newRow("a column") << "t\n1\n2.5\n"
                                  << "float64 (2,) 1 2.5";
        QTest::newRow("a quoted blank row above the header") << "Title\n\"\"\nt\n1\n"
                                                             << "float64 (1,) 1";
        QTest::newRow("a row") << "1,2,3\n"
                               << "float64 (3,) 1 2 3";
        QTest::newRow("a leading zero shows a decimal comma") << "1,05\n2,5\n"
                                                              << "float64 (2,) 1.05 2.5";
        QTest::newRow("a header shows two columns") << "a,b\n1,5\n2,5\n"
                                                    << "float64 (2, 2) 1 5 2 5";
        QTest::newRow("the file says which") << "decimal=,\n1,5\n2,5\n"
                                             << "float64 (2,) 1.5 2.5";
        QTest::newRow("thousands") << "1.234,5;2\n3;4\n"
                                   << "float64 (2, 2) 1234.5 2 3 4";
        QTest::newRow("not finite") << "nan,inf,-Inf\n"
                                    << "float64 (3,) nan inf -inf";
        QTest::newRow("integers beyond a double") << "9007199254740993\n1\n"
                                                  << "int64 (2,) 9007199254740993 1";
        QTest::newRow("complex") << "(1+2j)\n3\n"
                                 << "complex128 (2,) 1+2j 3+0j";
    }
    void readsOtherTables()
    {
        QFETCH(QString, text);
        QFETCH(QString, expected);
        KS_COMPARE_TEXT(arrayText(data::decodeCsv(text.toStdString())), expected.toStdString());
    }

    void namesTheCause_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<int>("line");
        QTest::addColumn<QString>("cause");
        QTest::newRow("two columns or decimal commas") << "1,5\n2,5\n" << 1 << "decimal comma";
        QTest::newRow("thousands or decimals") << "1,234\t5\n2,345\t6\n" << 1 << "thousands separator";
        QTest::newRow("decimal commas between commas") << "a,b\n1,5,2,5\n" << 2 << "decimal commas";
        QTest::newRow("mixed marks") << "1,5;2\n3.25;4\n" << 2 << "same decimal mark";
        QTest::newRow("points between semicolons") << "1;2\n3;4.000\n" << 2 << "thousands separator";
        QTest::newRow("an accountant's minus") << "1.5,2\n3,(4)\n" << 2 << "negative";
        QTest::newRow("a word in a column's first value") << "value\nabout 1.5\n2\n" << 2 << "about";
        QTest::newRow("full-width digits") << "value\n１．５\n2\n" << 2 << "not a number";
        QTest::newRow("a no-break space") << "1;2\u00A0000\n" << 1 << "no-break space";
        QTest::newRow("a short row") << "1,2,3\n\n4,5\n" << 3 << "has 2 values";
        QTest::newRow("an empty cell") << "1,2,3\n4,,6\n" << 2 << "column 2 is empty";
        QTest::newRow("an empty row") << "a,b\n1.5,2.0\n,\n3.0,4.0\n" << 3 << "row is empty";
        QTest::newRow("an empty row of tabs") << "1.5\t2\n\t\n3\t4\n" << 2 << "row is empty";
        QTest::newRow("a gap in a column") << "v\n1.5\n\n2.5\n" << 3 << "row is empty";
        QTest::newRow("pandas' gap in a column") << "v\n1.5\n\"\"\n2.5\n" << 3 << "column 1 is empty";
        QTest::newRow("an empty last column") << "a,b,c\n1.5,2,\n3,4,\n" << 2 << "column 3 is empty";
        QTest::newRow("a number too wide for its column") << "1.5\n########\n2.5\n" << 2 << "only #";
        QTest::newRow("a first cell too wide") << "1.5,2\n####,3\n2.5,4\n" << 2 << "'####'";
        QTest::newRow("a typo in the first row") << "1.5,2x,3\n4,5,6\n" << 1 << "'2x'";
        QTest::newRow("a missing value in the first row") << "NA\n2\n3\n" << 1 << "'NA'";
        QTest::newRow("a totals row") << "a,b\n1.5,2\nTotal,2\n" << 3 << "'Total'";
        QTest::newRow("an open quote") << "1,2,3\n\"4,5,6\n" << 2 << "never closed";
        QTest::newRow("a header alone") << "a,b,c\n" << 0 << "no row of numbers";
        QTest::newRow("nothing") << "" << 0 << "no row of numbers";
    }
    void namesTheCause()
    {
        QFETCH(QString, text);
        QFETCH(int, line);
        QFETCH(QString, cause);
        const Diagnostic failure = failureOf([&] { (void)data::decodeCsv(text.toStdString(), "t.csv"); });
        KS_VERIFY_CONTAINS(failure.message, cause.toStdString());
        QCOMPARE(failure.span.line, line);
        QVERIFY(failure.file == "t.csv" && !failure.help.empty());
    }

    void warnsOfEachGuess_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const char* text, const char* expected) {
            QTest::newRow(name) << text << expected;
        };
        row("pandas' column of floats", "0\n7.27\n7.83\n5.0\n", "float64 (3,) 7.27 7.83 5 header-guessed@1");
        row("pandas' column of integers", "0\n7\n8\n", "float64 (3,) 0 7 8 header-guessed@1");
        row("pandas' table of integers", "0,1,2\n7,8,9\n", "float64 (2, 3) 0 1 2 7 8 9 header-guessed@1");
        row("a column that pandas cannot have written", "0\n0.5\n1\n", "float64 (3,) 0 0.5 1");
        row("a first value of 0.0", "0.0\n0.5\n", "float64 (2,) 0 0.5");
        row("a named column", "n\n0\n7\n\n\n", "float64 (2,) 0 7");
        row("double spacing", "v\n\n1.5\n\n2.5\n\n", "float64 (2,) 1.5 2.5");
        row("an empty first row", "v\n\n1.5\n2.5\n", "float64 (2,) 1.5 2.5 bad-csv@2");
        row("an empty last row", "a,b\n1.5,2\n,\n", "float64 (2,) 1.5 2 bad-csv@3");
        row("an empty row above the header", "Title,\n,\na,b\n1.5,2\n", "float64 (2,) 1.5 2");
    }
    void warnsOfEachGuess()
    {
        QFETCH(QString, text);
        Diagnostics warnings;
        std::string result = arrayText(data::decodeCsv(text.toStdString(), "t.csv", {}, &warnings));
        for (const Diagnostic& warning : warnings)
            result += " " + warning.code + "@" + std::to_string(warning.span.line);
        QTEST(QString::fromStdString(result), "expected");
    }

    void aValueThatTheDtypeCannotHoldIsRefused()
    {
        for (const char* text : {"1\n256\n", "1\n-1\n", "1\n2.5\n"})
            KS_VERIFY_CONTAINS(failureOf([&] { (void)data::decodeCsv(text, {}, DType::U8); }).message, "does not fit");
    }

    void whatIsWrittenReadsBackExactly()
    {
        std::mt19937 random(1);
        for (const DType dtype : {DType::U8, DType::I64, DType::U64, DType::F16, DType::F32, DType::F64, DType::C64}) {
            for (const Shape& shape : {Shape{40}, Shape{20, 2}, Shape{8, 5}}) {
                HostArray array = data::allocateArray({dtype}, shape, Order::F);
                // Without this bit a float cannot be a NaN, whose payload text would lose.
                for (std::byte& byte : array.data)
                    byte = static_cast<std::byte>(random() & 0xBF);
                for (const char separator : {',', '\t'})
                    KS_COMPARE_TEXT(arrayText(data::decodeCsv(data::encodeCsv(array, separator), {}, dtype)),
                                    arrayText(array));
            }
        }
    }

    void textCannotBecomeAFormula() { KS_COMPARE_TEXT(data::csvText("=SUM(1,\"a\")"), "\"'=SUM(1,\"\"a\"\")\""); }

    void largeAndAwkwardFilesTakeLinearTime_data()
    {
        QTest::addColumn<QByteArray>("bytes");
        QTest::newRow("many rows") << QByteArray("1.5,2\n").repeated(100'000);
        QTest::newRow("one long row") << QByteArray("1.5,").repeated(200'000);
        QTest::newRow("one long quoted row") << QByteArray("\"1\",").repeated(200'000);
        QTest::newRow("many titles") << QByteArray("a title\n").repeated(100'000) + "1\n";
        QTest::newRow("many quoted line ends") << QByteArray("\"a\n\",").repeated(200'000) + "\n1\n";
    }
    void largeAndAwkwardFilesTakeLinearTime()
    {
        QFETCH(QByteArray, bytes);
        const auto read = [&] { return data::formatElementType(data::decodeCsv(bytes.toStdString()).element); };
        KS_COMPARE_TEXT(underCaps({.memoryBytes = 256 << 20, .cpuSeconds = 60}, read), "float64");
    }
};

KS_TEST_SUITE(TestCsv)
} // namespace ks::test
#include "tst_csv.moc"
