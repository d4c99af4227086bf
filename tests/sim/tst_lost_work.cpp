#include "tests/sim/harness.h"
#include "tests/support/suite.h"

namespace ks::test {
/// Kernels that are legal, but lose a value on the way. Each gets a warning, and its harmless twin none.
class TestLostWork : public QObject {
    Q_OBJECT
    static void row(const char* name, const char* body, const char* findings, const char* words = "")
    {
        QTest::newRow(name) << body << findings << words;
    }

    static void addStoreRows()
    {
        row("floats into bytes", "u8[i] = 125.0 * x[i] - 500", "store-overflow@5",
            "375.0 and -500.0 do not fit uint8: thread 7 of block 0 stores 119 in u8[7]");
        row("a sum of bytes", "u8[i] += 250 + x[i]", "store-overflow@5", "257 and 256 do not fit uint8");
        row("a product into int32", "out[i] = x[i] * 2**29", "store-overflow@5", "do not fit int32");
        row("a negative into unsigned", "u64[i] = x[i] - 1", "store-overflow@5", "-1 does not fit uint64");
        row("a NaN into an integer", "out[i] = math.sqrt(x[i] - 1.0)", "store-overflow@5", "nan does not fit int32");
        row("too large for float32", "f[i] = x[i] * 1e38", "store-overflow@5", "stores inf in f[7]");
        row("too large for float16", "h[i] = x[i] * 1e4", "store-overflow@5", "70000.0 does not fit float16");
        row("into a slice", "if i == 0:\n    u8[:] = x[7] * 50", "store-overflow@6", "350 does not fit");
        row("values that just fit", "u8[i] = 255.9 - 36.65 * x[i]\nout[i] = x[i] - 2**31", "");
        row("a conversion that is written", "u8[i] = np.uint8(x[i] * 100)", "");
        row("an infinity stays one", "f[i] = x[i] * math.inf", "");
    }

    static void addIndexRows()
    {
        row("the left neighbour", "out[i] = x[i - 1]", "negative-index@5",
            "thread 0 of block 0 reads x[-1] (shape (8,)): the computed index -1 wraps round to 7");
        row("updating the left neighbour", "out[i - 1] += 1", "negative-index@5", "out[-1]");
        row("an index from memory", "j = x[i] - 1\ncuda.atomic.add(out, j, 1)", "negative-index@6");
        row("the row above", "out[i] = m[i - 1][0]", "negative-index@5", "takes m[-1]");
        row("the second axis", "out[i] = m[0, i - 1]", "negative-index@5", "m[0, -1]");
        row("a guarded neighbour", "if i > 0:\n    out[i] = x[i - 1]", "");
        row("counting from the end", "out[i] = x[-1] + x[-i] + x[-1 - x[i]] + x[-x[i] - 1] + x[(i - 1) % 8]", "");
    }

    static void addSumRows()
    {
        row("a variable", "s = float32(2**24)\nfor j in range(99):\n    s += float32(1)\nf[i] = s", "sum-stalled@7",
            "the sum in 's' has stopped growing at 16777216: this float32 accumulator is too large for its addends");
        row("a sum of products", "s = float32(1e9)\nfor j in range(2000):\n    s = f[i] * f[i] + s\nf[i] = s",
            "sum-stalled@7");
        row("an element, through float64", "f[i] = 2**24\nfor j in range(99):\n    f[i] += 1.0", "sum-stalled@7");
        row("a float16 element", "for j in range(2200):\n    h[i] += 1.0", "sum-stalled@6", "at 2048");
        row("an atomic", "f[0] = 2**24\ncuda.syncthreads()\nfor j in range(9):\n    cuda.atomic.add(f, 0, 1)",
            "sum-stalled@8", "the sum in f[0]");
        row("a series that converges",
            "s = float32(0)\nterm = float32(1)\nfor j in range(200):\n    s += term\n    term *= float32(0.8)\nf[i] = "
            "s",
            "");
        row("adding zeros", "s = float32(2**24)\nfor j in range(99):\n    s += float32(u8[i])\nf[i] = s", "");
        row("a float64 sum", "s = 2.0**24\nfor j in range(99):\n    s += f[i]\nf[i] = s", "");
    }

private slots:
    void warnings_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("findings");
        QTest::addColumn<QString>("words");
        addStoreRows();
        addIndexRows();
        addSumRows();
    }
    void warnings()
    {
        QFETCH(QString, body);
        QFETCH(QString, findings);
        QFETCH(QString, words);
        const SimJob job{"\n@cuda.jit\ndef k(x, m, out, u8, u64, f, h):\n    i = cuda.grid(1)\n    " +
                             body.replace("\n", "\n    ").toStdString(),
                         {"x=int32[8]:arange", "m=int32[8,8]:zeros", "out=int32[8]:zeros", "u8=uint8[8]:zeros",
                          "u64=uint64[8]:zeros", "f=float32[8]:ones", "h=float16[8]:zeros"},
                         "1",
                         "8"};
        const SimResult run = checked(job);
        QVERIFY2(run.findings() == findings && run.text().contains(words), qPrintable("found: " + run.text()));
        QVERIFY(!hasErrors(run.diagnostics));
        QVERIFY(run.memory == simulated(job).memory);
    }

    void aUfuncsResultMustFitItsSignature()
    {
        const SimResult run = checked({"from numba import vectorize\n@vectorize(['uint8(uint8)'], target='cuda')\n"
                                       "def twice(a):\n    return a * 2",
                                       {"a=uint8[200]:arange"},
                                       "",
                                       ""});
        QCOMPARE(run.findings(), "store-overflow@4");
    }
};

KS_TEST_SUITE(TestLostWork)
} // namespace ks::test
#include "tst_lost_work.moc"
