#include "core/frontend/python/syntax/parser.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"
#include "tests/syntax/dump.h"

#include <random>

namespace ks::test {
namespace {
constexpr std::string_view kCleanKernel =
    "@cuda.jit\ndef k(a, größe):\n    if a[0] > 1:\n        a[0] = größe * (1 +\n 2)\n";

syntax::Module parsed(std::string_view text)
{
    return syntax::parseModule({"k.py", std::string(text)});
}

std::string repeated(std::string_view piece, int count)
{
    std::string text;
    for (int i = 0; i < count; ++i)
        text += piece;
    return text;
}
} // namespace

class TestParser : public QObject {
    Q_OBJECT
private slots:
    void expressions_data()
    {
        QTest::addColumn<QString>("tree");
        QTest::newRow("-a ** -b") << "(Unary - (Binary ** (Name a) (Unary - (Name b))))";
        QTest::newRow("a - b - c") << "(Binary - (Binary - (Name a) (Name b)) (Name c))";
        QTest::newRow("a & 1 == 0") << "(Compare == (Binary & (Name a) (Integer 1)) (Integer 0))";
        QTest::newRow("0 <= i < n") << "(Compare <= < (Integer 0) (Name i) (Name n))";
        QTest::newRow("a[::2, 0]") << "(Subscript (Name a) (Tuple (Slice _ _ (Integer 2)) (Integer 0)))";
        QTest::newRow("0xFFFF_FFFF_FFFF_FFFF_F") << "(Integer 295147905179352825855)";
        QTest::newRow("1_0.5e-1j") << "(Imaginary 1.05)";
        QTest::newRow("1if a else 2") << "(Conditional (Name a) (Integer 1) (Integer 2))";
        QTest::newRow("'a' r'\\n' \"\\x41\"") << "(String a\\nA)";
        QTest::newRow("f'{d['k']}'") << "(FString (Subscript (Name d) (String k)))";
    }
    void expressions()
    {
        QFETCH(QString, tree);
        const std::optional<syntax::Expr> expr = syntax::parseExpression(QTest::currentDataTag());
        QVERIFY(expr);
        KS_COMPARE_TEXT(dump(*expr), tree.toStdString());
    }

    void pastedTextGivesTheCleanTree_data()
    {
        QTest::addColumn<QString>("text");
        const QString clean = QString::fromUtf8(kCleanKernel.data(), kCleanKernel.size());
        QTest::newRow("tabs") << QString(clean).replace("    ", "\t");
        QTest::newRow("CRLF") << QString(clean).replace("\n", "\r\n");
        QTest::newRow("uniform indentation") << "    " + QString(clean).replace("\n", "\n    ");
        QTest::newRow("no last line end") << clean.trimmed();
        QTest::newRow("comments and blank lines") << QString(clean).replace("\n", "  # it's\n\n   \n");
        QTest::newRow("a cell magic") << "%%time\n" + clean;
        QTest::newRow("line magics and commands")
            << "!pip install 'numba\n%matplotlib inline\nt = %timeit -o f(\n" + clean;
    }
    void pastedTextGivesTheCleanTree()
    {
        QFETCH(QString, text);
        const syntax::Module module = parsed(text.toStdString());
        QVERIFY(module.diagnostics.empty());
        KS_COMPARE_TEXT(dump(std::vector{module.body.back()}), dump(parsed(kCleanKernel).body));
    }

    void columnsCountCharacters()
    {
        const SourceSpan span = parsed("größe = αβ\n").body.at(0).exprs.at(1).span;
        QVERIFY(span == (SourceSpan{1, 9, 1, 11}));
    }

    void aMistakeCostsOnlyItsStatement_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<int>("line");
        QTest::newRow("a missing operand") << "x = 1 +\n" << 1;
        QTest::newRow("a missing colon") << "if x\n    y = 1\n" << 1;
        QTest::newRow("an open bracket") << "x = f(1,\n" << 1;
        QTest::newRow("the wrong bracket") << "x = a[1)\n" << 1;
        QTest::newRow("an open string") << "x = 'abc\n" << 1;
        QTest::newRow("an empty block") << "def f():\n" << 1;
        QTest::newRow("an unexpected indent") << "x = 1\n    y = 2\n" << 2;
        QTest::newRow("a dedent to nowhere") << "if x:\n        y = 1\n    z = 2\n" << 3;
        QTest::newRow("tabs against spaces") << "if x:\n        y = 1\n\tz = 2\n" << 3;
        QTest::newRow("assigning to a call") << "f(x) = 1\n" << 1;
        QTest::newRow("= in a condition") << "if x = 1:\n    pass\n" << 1;
        QTest::newRow("C's &&") << "x = a && b\n" << 1;
        QTest::newRow("a typographic quote") << "x = “a”\n" << 1;
        QTest::newRow("Python 2's print") << "print 'a'\n" << 1;
        QTest::newRow("a leading zero") << "x = 017\n" << 1;
    }
    void aMistakeCostsOnlyItsStatement()
    {
        QFETCH(QString, text);
        QFETCH(int, line);
        const syntax::Module module = parsed(text.toStdString() + std::string(kCleanKernel));
        QCOMPARE(module.diagnostics.size(), 1U);
        QCOMPARE(module.diagnostics[0].span.line, line);
        KS_COMPARE_TEXT(module.diagnostics[0].file, "k.py");
        KS_COMPARE_TEXT(dump(std::vector{module.body.back()}), dump(parsed(kCleanKernel).body));
    }

    void onePassReportsEveryMistake()
    {
        QList<int> lines;
        for (const Diagnostic& diagnostic : parsed("def f():\n  a = = 1\n  b = 2\n  c = 3 4\nd = )\n").diagnostics)
            lines << diagnostic.span.line;
        QCOMPARE(lines, (QList<int>{2, 4, 5}));
    }

    void pastALimitIsAQuickRefusal_data()
    {
        QTest::addColumn<QByteArray>("text");
        const auto row = [](const char* name, const std::string& text) {
            QTest::newRow(name) << QByteArray::fromStdString(text);
        };
        constexpr int kMany = 20'000;
        row("brackets", "x = " + repeated("(", kMany) + "1" + repeated(")", kMany));
        row("open brackets", repeated("x = [\n", kMany));
        row("signs", "x = " + repeated("-", kMany) + "1");
        row("sums", "x = 1" + repeated("+1", kMany));
        row("powers", "x = 1" + repeated("**1", kMany));
        row("attributes", "x = a" + repeated(".b", kMany));
        row("calls", "x = a" + repeated("()", kMany));
        row("conditionals", "x = " + repeated("1 if a else ", kMany) + "0");
        row("lambdas", "x = " + repeated("lambda: ", kMany) + "0");
        row("f-strings", "x = " + repeated("f'{", kMany) + "0" + repeated("}'", kMany));
        row("elifs", "if a: pass\n" + repeated("elif a: pass\n", kMany));
        row("a huge integer", "x = 0x" + repeated("f", 1'000'000));
        row("mistakes", repeated("x = = 1\n", kMany));
        row("size", std::string(syntax::kMaxSourceSize + 1, '#'));
        std::string blocks;
        for (std::size_t depth = 0; depth < 1500; ++depth)
            blocks += std::string(depth, ' ') + "if a:\n";
        row("blocks", blocks);
    }
    void pastALimitIsAQuickRefusal()
    {
        QFETCH(QByteArray, text);
        const auto parse = [&] {
            const std::size_t count = parsed(text.toStdString()).diagnostics.size();
            return count > 0 && count <= syntax::kMaxSyntaxErrors + 1 ? "refused" : std::to_string(count) + " errors";
        };
        KS_COMPARE_TEXT(underCaps({.memoryBytes = 512 << 20, .cpuSeconds = 30}, parse), "refused");
    }

    void whatPeopleBringIsWithinTheLimits()
    {
        for (const std::string& text :
             {"x = " + repeated("(1 + ", 50) + "1" + repeated(")", 50), "x = 1" + repeated(" + a[0]", 300),
              "if a: pass\n" + repeated("elif a: pass\n", 300), "x = [" + repeated("1.5, ", 20'000) + "]",
              repeated(kCleanKernel, 2000)})
            QVERIFY2(parsed(text).diagnostics.empty(), text.substr(0, 30).c_str());
    }

    void halfTypedTextAlwaysParses()
    {
        constexpr std::string_view kKeys = "()[]{}'\"\\\n\t :,.=*@#%!f0_\xC3";
        std::mt19937 random(3);
        for (int round = 0; round < 3000; ++round) {
            std::string text(kCleanKernel);
            for (int edit = 0; edit <= round % 6; ++edit) {
                const std::size_t at = random() % text.size();
                const std::size_t length = random() % 3;
                text.replace(at, length, 1, kKeys[random() % kKeys.size()]);
            }
            const auto lines = std::count(text.begin(), text.end(), '\n') + 1;
            for (const Diagnostic& diagnostic : parsed(text).diagnostics)
                QVERIFY2(diagnostic.span.line >= 1 && diagnostic.span.line <= lines, text.c_str());
        }
    }
};

KS_TEST_SUITE(TestParser)
} // namespace ks::test
#include "tst_parser.moc"
