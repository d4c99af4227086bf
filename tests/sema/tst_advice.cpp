#include "tests/sema/snippet.h"

using namespace ks;
using ks::test::Snippet;

class TestAdvice : public QObject {
    Q_OBJECT

    static QStringList results(Snippet& snippet)
    {
        return (snippet.result("x") + ' ' + snippet.result("k") + ' ' + snippet.result("out")).split(' ');
    }

private slots:
    void fixes_data()
    {
        QTest::addColumn<bool>("cupy");
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("findings");
        QTest::addColumn<QString>("fixed");
        QTest::newRow("literals") << false << "x[0] = x[1] * 0.5 + 2"
                                  << "3:float64-promotion"
                                  << "x[1] * float32(0.5) + float32(2)";
        QTest::newRow("index") << false << "x[0] = x[1] / (k[1] + 1)"
                               << "3:float64-promotion"
                               << "(float32(k[1] + 1))";
        QTest::newRow("accumulator") << false << "s = 0\nfor v in x:\n    s += v\nx[0] = s"
                                     << "3:float64-promotion"
                                     << "s = float32(0)";
        QTest::newRow("through a variable") << false << "h = 1.0 / k[3]\nx[0] = x[1] * h"
                                            << "3:float64-promotion"
                                            << "h = float32(1.0 / k[3])";
        QTest::newRow("a variable that float64 work shares") << false << "h = 0.1\nx[0] = x[1] * h\nout[0] = h"
                                                             << "3:float64-promotion"
                                                             << "h = 0.1\n    x[0] = x[1] * float32(h)";
        QTest::newRow("merge") << false << "v = 0.0\nif k[1]:\n    v = x[1]\nx[0] = v * v"
                               << "3:float64-promotion"
                               << "v = float32(0.0)";
        QTest::newRow("choice") << false << "x[0] = x[2] * (x[1] if k[1] else 0)"
                                << "3:float64-promotion"
                                << "else float32(0)";
        QTest::newRow("inexact comparison") << false << "k[0] = x[1] > 0.3"
                                            << "3:float64-promotion"
                                            << "> float32(0.3)";
        QTest::newRow("signs") << false << "v = 0\nif k[1]:\n    v = uint64(k[2])\nk[0] = v"
                               << "3:signed-unsigned"
                               << "v = uint64(0)";
        QTest::newRow("truncation") << false << "k[0] = int(math.pow(k[3], 2.0))"
                                    << "3:inexact-truncation"
                                    << "int(round(math.pow(k[3], 2.0)))";
        QTest::newRow("lost digits") << true << "out[0] += 0.1"
                                     << "3:literal-precision"
                                     << "+= float64(0.1)";
        QTest::newRow("lost digits in a variable") << true << "h = 0.1\nout[0] = out[1] * h"
                                                   << "3:literal-precision"
                                                   << "h = float64(0.1)";
    }
    void fixes()
    {
        QFETCH(const bool, cupy);
        QFETCH(const QString, body);
        QFETCH(const QString, fixed);
        Snippet snippet = cupy ? Snippet::cupy(body) : Snippet::numba(body);
        QTEST(snippet.findings(), "findings");
        const QStringList before = results(snippet);
        snippet.apply(snippet.translate().diagnostics[0].fixes.at(0));
        KS_VERIFY_CONTAINS(snippet.source.text, fixed.toStdString());
        // float32 values may move by a rounding. CuPy's fix is there to change float64 ones by as much.
        const QStringList after = results(snippet);
        for (qsizetype i = 0; i < before.size(); ++i)
            QVERIFY(i < 8 || cupy ? std::abs(after[i].toDouble() - before[i].toDouble()) < 1e-6
                                  : after[i] == before[i]);
        QVERIFY(snippet.source.text.starts_with("from ") || fixed.contains("round"));
        QCOMPARE(snippet.findings(), "");
    }

    void fixesThatWouldChangeResultsAreNotOffered_data()
    {
        QTest::addColumn<QString>("body");
        QTest::newRow("a logarithm that is not whole") << "k[0] = int(math.log2(k[7]))";
        QTest::newRow("a root") << "k[0] = int(math.pow(k[7], 0.5))";
        QTest::newRow("a negative number") << "v = -1\nif k[0]:\n    v = uint64(k[2])\nout[0] = v";
        QTest::newRow("too small for float32") << "out[0] = x[1] * 1e-60";
        QTest::newRow("a helper of both types")
            << "def g(v):\n    return v * 0.1\nx[0] = g(x[1])\nout[0] = g(out[1] + 1)";
    }
    void fixesThatWouldChangeResultsAreNotOffered()
    {
        QFETCH(const QString, body);
        const Diagnostics warnings = Snippet::numba(body).translate().diagnostics;
        QCOMPARE(warnings.size(), 1U);
        QVERIFY(warnings[0].fixes.empty());
    }

    void aFixForOneSignatureLeavesTheOthersAlone_data()
    {
        QTest::addColumn<QString>("signatures");
        QTest::addColumn<QString>("result");
        QTest::addColumn<bool>("offered");
        const QString both = "'float32(float32)', 'float64(float64)'";
        QTest::newRow("inexact constants") << both << "v * 0.1 + 0.3" << false;
        QTest::newRow("exact constants") << both << "v * 0.5 + 2" << true;
        QTest::newRow("float32 alone") << "'float32(float32)'"
                                       << "v * 0.1 + 0.3" << true;
        QTest::newRow("integers") << "'float32(float32)', 'int64(int64)'"
                                  << "v * 3 + 1" << false;
    }
    void aFixForOneSignatureLeavesTheOthersAlone()
    {
        QFETCH(const QString, signatures);
        QFETCH(const QString, result);
        QFETCH(const bool, offered);
        const QString text =
            QString("@vectorize([%1], target='cuda')\ndef f(v):\n    return %2\n").arg(signatures, result);
        const std::vector<Fix> fixes =
            Snippet(text.toStdString(), {"v=float32[4]:uniform"}).translate().diagnostics.at(0).fixes;
        QCOMPARE(!fixes.empty(), offered);
        if (!offered || !signatures.contains("float64"))
            return;
        Snippet wide(text.toStdString(), {"v=float64[4]:uniform"});
        const QString before = wide.result();
        wide.apply(fixes[0]);
        QCOMPARE(wide.result(), before);
    }

    void fixesUseTheFilesOwnImports()
    {
        Snippet snippet = Snippet::numba("x[0] *= 0.5", "import numpy as xp");
        snippet.apply(snippet.translate().diagnostics.at(0).fixes.at(0));
        KS_VERIFY_CONTAINS(snippet.source.text, "x[0] *= xp.float32(0.5)");
    }

    void silence_data()
    {
        QTest::addColumn<QString>("body");
        QTest::newRow("single precision") << "x[0] = x[1] * float32(0.5) + x[2] ** 2";
        QTest::newRow("float64 data") << "out[0] = out[1] * x[1] * 0.5";
        QTest::newRow("meant") << "out[0] = float64(x[1]) * 0.5";
        QTest::newRow("exact comparison") << "k[0] = x[1] > 0";
        QTest::newRow("choice that is only stored") << "x[0] = x[1] if k[1] else 0";
        QTest::newRow("merge that is never read") << "t = 0\nif k[1]:\n    t = x[1]";
        QTest::newRow("exact function") << "k[0] = int(math.sqrt(k[4]))";
        QTest::newRow("noqa") << "x[0] *= 0.5  # noqa";
        QTest::newRow("noqa with its code") << "x[0] *= 0.5  # noqa: float64-promotion";
    }
    void silence()
    {
        QFETCH(const QString, body);
        QCOMPARE(Snippet::numba(body).findings(), "");
    }

    void warningsWithoutAFix()
    {
        QCOMPARE(Snippet::numba("x[0] *= 0.5  # noqa: maybe-unset").findings(), "3:float64-promotion");
        QCOMPARE(Snippet::numba("if k[1]:\n    t = 1\nk[0] = t + t").findings(), "5:maybe-unset");
        QCOMPARE(Snippet::cupy("x[0] = x[1] // x[2]").findings(), "3:float-floor-division");
    }

    void hintsAreSuggestedWithTheirSavings()
    {
        const auto hints = Snippet::numba("for i in range(4):\n    out[i] = x[0]\nk[0] += 1").translate().hints;
        QCOMPARE(hints.size(), 2U);
        QVERIFY(hints[0].argument == "out" && hints[0].intent == Intent::Out && hints[0].savedBytes == 32);
        QVERIFY(hints[1].argument == "x" && hints[1].intent == Intent::In && hints[1].savedBytes == 32);
    }

    void hintsThatContradictTheCode()
    {
        Snippet snippet = Snippet::numba("x[0] = 1\nk[0] += 1\nout[0] = 0\nout[0] += 1");
        snippet.setup.arguments[0].intent = Intent::In;
        snippet.setup.arguments[1].intent = Intent::Out;
        snippet.setup.arguments[2].intent = Intent::Out;
        QCOMPARE(snippet.findings(), "3:hint-mismatch 4:hint-mismatch");
        for (const Diagnostic& warning : snippet.translate().diagnostics)
            snippet.apply(warning.fixes.at(0));
        QCOMPARE(snippet.findings(), "");
    }
};

KS_TEST_SUITE(TestAdvice)
#include "tst_advice.moc"
