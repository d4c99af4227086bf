// Kernels that compile, and whose work would be lost without a word.
#include "tests/sema/snippet.h"

using namespace ks;
using ks::test::Snippet;

namespace {
const QString kMakers = "def pair(u, v):\n    made = cuda.local.array(2, float64)\n    made[0] = u\n    made[1] = v\n"
                        "    return made\n"
                        "def step(p):\n    made = cuda.local.array(2, float64)\n    made[0] = p[1]\n"
                        "    made[1] = p[0] + p[1]\n    return made\n"
                        "def both(u):\n    return pair(u, 1.0), pair(u + 1, 2.0)[:1]\n"
                        "POINT = np.dtype([('a', 'f8'), ('b', 'f8')])\n"
                        "def point(u):\n    p = cuda.local.array(1, POINT)[0]\n    p.a = u\n    return p\n"
                        "def down(n):\n    p = pair(n * 1.0, 0.0)\n    if n == 0:\n        return 0.0\n"
                        "    return down(n - 1) + p[0]\n";

Snippet arrayFunction(const std::string& text, const std::vector<std::string>& arguments, bool reduce = false)
{
    Snippet snippet(text, arguments);
    snippet.setup.kernel = "f";
    snippet.setup.reduce = reduce;
    return snippet;
}
} // namespace

class TestLostWork : public QObject {
    Q_OBJECT
private slots:
    void returnedLocalArrays_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("expected");
        QTest::addColumn<bool>("onHeap");
        QTest::newRow("two calls") << "a = pair(1.0, 2.0)\nb = pair(10.0, 20.0)\nout[0] = b[0] - a[0]"
                                   << "9" << false;
        QTest::newRow("nested calls") << "out[0] = step(step(step(pair(1.0, 1.0))))[1]"
                                      << "5" << false;
        QTest::newRow("passed up in a tuple")
            << "a, b = both(1.0)\nc, d = both(5.0)\nout[0] = a[0] + b[0] + c[0] + d[0]"
            << "14" << false;
        QTest::newRow("record") << "p = point(1.0)\nq = point(5.0)\nout[0] = q.a - p.a"
                                << "4" << false;
        QTest::newRow("one for each round") << "for i in range(4):\n    p = pair(i * 1.0, 1.0)\n    out[0] += p[0]"
                                            << "6" << false;
        QTest::newRow("fed back") << "p = pair(1.0, 1.0)\nfor i in range(5):\n    p = step(p)\nout[0] = p[1]"
                                  << "13" << false;
        QTest::newRow("an earlier round's is kept") << "best = pair(0.0, 0.0)\nfor i in range(4):\n    p = pair(i * "
                                                       "1.0, 1.0)\n    if i == 1:\n        best = p\n"
                                                       "out[0] = best[0]"
                                                    << "1" << true;
        QTest::newRow("the last round's is kept")
            << "p = pair(0.0, 0.0)\nfor i in range(4):\n    last = p\n    p = pair(i * 1.0, 1.0)\n"
               "    out[0] += p[0] - last[0]"
            << "3" << true;
        QTest::newRow("recursion") << "out[0] = down(3)"
                                   << "6" << true;
    }
    void returnedLocalArrays()
    {
        QFETCH(const QString, body);
        QFETCH(const QString, expected);
        QFETCH(const bool, onHeap);
        Snippet snippet = Snippet::numba(body, kMakers);
        QCOMPARE(snippet.result(), expected + " 0 0 0");
        QCOMPARE(snippet.findings().contains("array-escapes"), onHeap);
        QCOMPARE(snippet.allocations > 0, onHeap);
        QCOMPARE(snippet.frees, snippet.allocations);
    }

    void aReturnedArrayIsDeclaredByTheKernel()
    {
        const std::string code =
            Snippet::numba("out[0] = pair(1.0, 2.0)[1]", kMakers).translate().plan.programs.at(0).cuda;
        QCOMPARE_GT(code.find("double made[2]"), code.find("__global__"));
        QVERIFY(code.find("double made[2]") != std::string::npos);
    }

    void overloads_data()
    {
        QTest::addColumn<QString>("chooser");
        QTest::addColumn<QString>("expected");
        QTest::newRow("plain") << "return lambda v: 7"
                               << "7 7 7 0";
        QTest::newRow("by class") << "if isinstance(v, types.Array):\n        return lambda v: v[3]\n"
                                     "    if isinstance(v, (types.Float, types.Complex)):\n        return lambda v: 1\n"
                                     "    return lambda v: 2"
                                  << "1 2 3 0";
        QTest::newRow("by type") << "n = 5 if v == types.int32 else v.ndim if isinstance(v, types.Array) else 0\n"
                                    "    def body(v):\n        return n\n    return body"
                                 << "0 5 1 0";
        QTest::newRow("declined") << "if v == types.int32:\n        return lambda v: 1"
                                  << "overload-stub";
        QTest::newRow("undecided") << "if v in types.real_domain:\n        return None\n    return load()"
                                   << "overload-stub";
    }
    void overloads()
    {
        QFETCH(const QString, chooser);
        QFETCH(const QString, expected);
        Snippet snippet = Snippet::numba("out[0] = g(x[0])\nout[1] = g(k[0])\nout[2] = g(x)",
                                         "from numba import types\nfrom numba.extending import overload\n"
                                         "def g(v):\n    raise NotImplementedError\n"
                                         "@overload(g, target='cuda')\ndef choose(v):\n    " +
                                             chooser);
        KS_VERIFY_CONTAINS(snippet.result().toStdString(), expected.toStdString());
    }

    void aStubWithALoweringIsNotCompiledInSilence()
    {
        const QString lowering = "\nfrom numba.cuda.cudaimpl import lower\n@lower(g, float32)\ndef low(*a):\n    pass";
        QCOMPARE(Snippet::numba("g(x[0])", "def g(v):\n    pass" + lowering).findings(), "3:overload-stub");
        Snippet own = Snippet::numba("out[0] = g(k[2])", "def g(v):\n    return v" + lowering);
        QCOMPARE(own.findings() + " " + own.result(), "3:overload-stub 2 0 0 0");
    }

    void rectOfSpecialValues()
    {
        Snippet snippet = Snippet::numba("z = cmath.rect(x[0], -math.inf)\nout[0] = z.real\nout[1] = z.imag\n"
                                         "z = cmath.rect(math.inf, x[0])\nout[2] = z.real\nout[3] = z.imag");
        QCOMPARE(snippet.result(), "0 0 inf 0");
    }

    void rebinding_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("findings");
        QTest::newRow("a number") << "if x.size > 0:\n    out = x[0]"
                                  << "4:rebound-parameter";
        QTest::newRow("a sum") << "out = 0\nfor v in k:\n    out += v"
                               << "3:rebound-parameter 5:rebound-parameter";
        QTest::newRow("after use") << "out[0] = 1\nout = out[0] + 1"
                                   << "4:rebound-parameter";
        QTest::newRow("another array") << "out = x"
                                       << "3:rebound-parameter";
        QTest::newRow("a new array") << "out = cuda.local.array(4, float64)\nout[0] = 1"
                                     << "3:rebound-parameter";
        QTest::newRow("in a helper") << "def put(a, v):\n    a = v\nput(out, 1)"
                                     << "4:rebound-parameter";
        QTest::newRow("a view") << "out = out[1:]\nout[0] = 1"
                                << "";
        QTest::newRow("a view that is updated") << "out = out[1:]\nout += 1"
                                                << "";
        QTest::newRow("an element") << "x = x[1]\nout[0] = x"
                                    << "";
        QTest::newRow("a swap") << "b = x\nfor i in range(2):\n    x[0] = b[1]\n    x, b = b, x"
                                << "";
        QTest::newRow("a number in a helper") << "def g(n):\n    n = 1\n    return 2\nout[0] = g(3)"
                                              << "";
    }
    void rebinding()
    {
        QFETCH(const QString, body);
        QTEST(Snippet::numba(body).findings(), "findings");
    }

    void aGufuncThatRebindsItsResult()
    {
        QCOMPARE(arrayFunction("@guvectorize(['void(f4[:], f4[:])'], '(n)->()')\ndef f(a, out):\n    out = a[0]\n",
                               {"a=float32[2,3]:ones"})
                     .findings(),
                 "3:rebound-parameter");
    }

    void dynamicSharedArrays_data()
    {
        QTest::addColumn<QString>("uses");
        QTest::addColumn<bool>("overlap");
        QTest::newRow("one index") << "a[t] = 1\nb[t] = 2" << true;
        QTest::newRow("different indices") << "a[2 * t] = 1\nb[0] = 2" << true;
        QTest::newRow("one offset") << "a[n + t] = 1\nb[n + t] = 2" << true;
        QTest::newRow("slices from the start") << "c = b[:n]\na[t] = 1\nc[t] = 2" << true;
        QTest::newRow("through a helper") << "def put(s):\n    s[0] = 1\nput(a)\nput(b)" << true;
        QTest::newRow("a later slice") << "c = b[n:]\na[t] = 1\nc[t] = 2" << false;
        QTest::newRow("an offset") << "a[t] = 1\nb[n + t] = 2" << false;
        QTest::newRow("read as another type") << "a[t] = 1\nout[0] = b[t]" << false;
    }
    void dynamicSharedArrays()
    {
        QFETCH(const QString, uses);
        const Snippet snippet = Snippet::numba("a = cuda.shared.array(0, float32)\nb = cuda.shared.array(0, int32)\n"
                                               "t = cuda.threadIdx.x\nn = cuda.blockDim.x\n" +
                                               uses);
        QTEST(snippet.findings().contains("4:shared-overlap"), "overlap");
    }

    void aGufuncThatWritesItsInput()
    {
        const auto gufunc = [](const std::string& options, const std::string& row) {
            return arrayFunction("@guvectorize(['void(f4[:], f4[:])'], '(n)->()'" + options +
                                     ")\ndef f(row, out):\n    s = float32(0)\n    for i in range(row.size):\n"
                                     "        s += row[i]\n    for i in range(row.size):\n        row[i] /= s\n"
                                     "    out[0] = s\n",
                                 {"row=" + row});
        };
        QCOMPARE(gufunc("", "float32[1,2]:ones").findings(), "2:input-written");
        for (const char* options : {", writable_args=(0,)", ", writable_args=('row',)"}) {
            Snippet snippet = gufunc(options, "float32[1,2]:ones");
            QCOMPARE(snippet.findings() + snippet.result("row"), "0.5 0.5");
            QCOMPARE(snippet.translate().plan.buffers.at(0).intent, Intent::InOut);
            QCOMPARE(gufunc(options, "float32[2,512]:ones").result("row").count("0.001953125"), 1024);
            QVERIFY(gufunc(options, "int8[1,2]:ones").findings().contains("input-written"));
        }
    }

    void reductions_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<bool>("warns");
        for (const char* body : {"a - b", "a + b * b", "(a + b) / 2", "a + 1", "a + abs(b)", "10 * a + b", "g(a, b)",
                                 "a if b == 0 else a - 1", "max(a, abs(b))"})
            QTest::newRow(body) << body << true;
        for (const char* body : {"a + b", "a * b", "max(a, b)", "a if a < b else b", "b", "a + b - a * b", "a + b + 1",
                                 "math.hypot(a, b)", "max(abs(a), abs(b))", "(a + b) % 7", "math.sqrt(a * a + b * b)"})
            QTest::newRow(body) << body << false;
    }
    void reductions()
    {
        QFETCH(const QString, body);
        const std::string text = "@cuda.jit(device=True)\ndef g(a, b):\n    return b - a\n"
                                 "@vectorize\ndef f(a, b):\n    return " +
                                 body.toStdString() + "\n";
        QTEST(arrayFunction(text, {"a=float64[9]:arange"}, true).findings() == "5:not-associative", "warns");
    }

    void strictOrderFoldsFromTheLeft()
    {
        for (const std::string dtype : {"int64", "float64"}) {
            Snippet snippet =
                arrayFunction("@vectorize\ndef f(a, b):\n    return a - b\n", {"a=" + dtype + "[1000]:arange"}, true);
            snippet.setup.strictOrder = true;
            QCOMPARE(snippet.findings() + snippet.result(), "-499500");
        }
    }
};

KS_TEST_SUITE(TestLostWork)
#include "tst_lost_work.moc"
