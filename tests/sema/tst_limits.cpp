// Past a limit, the refusal is quick and clear. Each file is translated under caps on time and memory.
#include "core/frontend/python/sema/host/evaluator.h"
#include "tests/sema/snippet.h"

using namespace ks;
using ks::test::Snippet;

namespace {
QString numbered(const QString& pattern, int count)
{
    QString text;
    for (int i = 0; i < count; ++i)
        text += QString(pattern).replace("$n", QString::number(i + 1)).replace("$i", QString::number(i));
    return text;
}

QString nestedLoops(int depth)
{
    QString text;
    for (int i = 0; i < depth; ++i)
        text += QString("%1s%2 = 0\n%1for i%2 in range(2):\n%1 s%2 += x[0]\n").arg(QString(i, ' ')).arg(i);
    return text;
}
} // namespace

class TestLimits : public QObject {
    Q_OBJECT
private slots:
    void bounded_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("module");
        QTest::addColumn<QString>("error");
        const QString call = "def g$i(v):\n    return g$n(v) + 1\n";
        QTest::newRow("calls 60 deep") << "out[0] = g0(1)" << numbered(call, 60) + "def g60(v):\n    return v"
                                       << "";
        QTest::newRow("calls 500 deep") << "out[0] = g0(1)" << numbered(call, 500) << "too-complex";
        QTest::newRow("calls that double")
            << "out[0] = g0(1)"
            << numbered("def g$i(v):\n    return g$n(v) + g$n(v)\n", 50) + "def g50(v):\n    return v"
            << "";
        QTest::newRow("recursion on growing types") << "g(1)"
                                                    << "def g(v):\n    g((v, v))"
                                                    << "too-complex";
        QTest::newRow("tuples that double") << "t0 = (k[0], k[1])\n" + numbered("t$n = (t$i, t$i)\n", 60) << ""
                                            << "too-complex";
        QTest::newRow("constant tuples that double") << "t0 = (1, 2)\n" + numbered("t$n = t$i + t$i\n", 60) << ""
                                                     << "type-error";
        QTest::newRow("constants that double") << "out[0] = N60"
                                               << "N0 = 1\n" + numbered("N$n = N$i + N$i\n", 60) << "";
        QTest::newRow("nested loops that widen") << nestedLoops(40) << ""
                                                 << "";
        QTest::newRow("long sum") << "out[0] = 0" + numbered(" + x[0]", 350) << ""
                                  << "";
        QTest::newRow("long kernel") << numbered("v$n = x[$i % 8] * x[1]\nif v$n > x[2]:\n    x[0] = v$n\n", 700) << ""
                                     << "";
        QTest::newRow("endless constant") << "out[0] = g(1)"
                                          << "def g(v):\n    return N\ndef h(n):\n    return h(n) + h(n)\nN = h(1)"
                                          << "not-constant";
        QTest::newRow("endless sums") << "out[0] = N"
                                      << "T = np.ones(65536)\nN = 0\nwhile True:\n    N += T.sum()"
                                      << "not-constant";
        QTest::newRow("endless stores") << "out[0] = N"
                                        << "T = np.ones(65536)\nN = 0\nwhile True:\n    T[:] = N\n    N += 1"
                                        << "not-constant";
        QTest::newRow("endless products") << "out[0] = N"
                                          << "T = np.ones((64, 64))\nN = 0\nwhile True:\n    N += (T @ T)[0, 0]"
                                          << "not-constant";
        QTest::newRow("endless sorts") << "out[0] = N"
                                       << "N = 0\nwhile True:\n    N += sorted(range(60000))[0]"
                                       << "not-constant";
        QTest::newRow("endless dict") << "out[0] = N"
                                      << "D = {}\nN = 0\nwhile True:\n    D[N] = N\n    N += 1"
                                      << "not-constant";
        QTest::newRow("lists that double") << "out[0] = N"
                                           << "N = [0]\nwhile True:\n    N.append(N[:])"
                                           << "not-constant";
        QTest::newRow("unknown lists that double")
            << "out[0] = N"
            << "T = [[0]]\nN = 0\nwhile True:\n    N += 1\n    if input():\n        T = [T, T][N - len(input())]"
            << "not-constant";
        QTest::newRow("endless undecided calls")
            << "out[0] = N"
            << numbered("def g$i():\n    return input() and [g$n() + g$n() for _ in input()]\n", 200) + "N = g0()"
            << "not-constant";
        QTest::newRow("nested loops of unknown length")
            << "out[0] = T[k[0]]"
            << nestedLoops(40).replace("range(2)", "input()").replace("x[0]", "1") +
                   "T = np.array([i for i in range(65536)])"
            << "";
        QTest::newRow("endless instances")
            << "out[0] = N"
            << "class C:\n    def __init__(self):\n        self.a = C()\n        self.b = C()\nN = C().a.n"
            << "not-constant";
        QTest::newRow("endless property")
            << "out[0] = N"
            << "class C:\n    @property\n    def n(self):\n        return self.n + self.n\nN = C().n"
            << "not-constant";
        QTest::newRow("endless searches of a range") << "out[0] = N"
                                                     << "N = 0\nwhile True:\n    N += -1 in range(60000)"
                                                     << "not-constant";
        QTest::newRow("endless searches of a range for a tuple") << "out[0] = N"
                                                                 << "N = 0\nwhile True:\n    N += (1,) in range(60000)"
                                                                 << "not-constant";
        QTest::newRow("endless maxima") << "out[0] = N"
                                        << "N = 0\nwhile True:\n    N += max(range(60000))"
                                        << "not-constant";
        QTest::newRow("endless dicts") << "out[0] = N"
                                       << "N = 0\nwhile True:\n    N += len({i: i for i in range(1000)})"
                                       << "not-constant";
        QTest::newRow("nested repeats") << "out[0] = N"
                                        << "N = len([(0,) * 60000] * 64)"
                                        << "not-constant";
        QTest::newRow("a sum of tuples") << "out[0] = N"
                                         << "N = len(sum([(i,) for i in range(30000)]))"
                                         << "not-constant";
        QTest::newRow("endless calls with large locals")
            << "out[0] = N"
            << "def f(n):\n    a = b = c = d = e = [0] * 60000\n    return n + 1\nN = 0\nwhile True:\n    N = f(N)"
            << "not-constant";
        QTest::newRow("the largest table from a comprehension")
            << "out[0] = T[k[0]]"
            << "T = np.array([math.sin(i / 100) * 2 + 1 for i in range(65536)])"
            << "";
        QTest::newRow("the largest table from a loop")
            << "out[0] = T[k[0]]"
            << "T = np.zeros(65536)\nfor i in range(65536):\n    T[i] = i * i % 7"
            << "";
        for (const char* work : {"sum(range(2000))", "max(range(2000))", "all(range(1, 2000))", "i in range(60000)",
                                 "int(np.array(range(500)).sum())", "int(sum(T))", "i in T"})
            QTest::newRow(work) << "out[0] = N"
                                << "T = np.arange(2000)\nN = 0\nfor i in range(3500):\n    N += " + QString(work) << "";
        for (const char* work : {"K.append(K)",
                                 "K.append(L[:])",
                                 "K = [K, K]",
                                 "t = spread(t, t)",
                                 "K.append(1); x = closure(K)",
                                 "x = closure(R)",
                                 "L[0] = N; K.append(L)",
                                 "L.reverse()",
                                 "x = R[input()]",
                                 "opaque(R)",
                                 "D[1j * N] = N",
                                 "D[N] = N; K.append(D)",
                                 "K.insert(0, [N])",
                                 "if input(): t = [N]",
                                 "for a, *b in enumerate([R]): N += 1",
                                 "for row in np.zeros((1, 60000)): N += 1",
                                 "x = list(map(lambda i: R, range(60000)))",
                                 "x = zip(*['a' * 60000] * 100)",
                                 "x = [*range(60000), *range(60000), *range(60000)]",
                                 "assert spread(*L)",
                                 "x = input() and closure(R)",
                                 "x = [spread(r) for r in R if input()]",
                                 "x = [(t := r) for r in R if input()]",
                                 "x = filter(closure, R)"})
            QTest::addRow("endless %s", work)
                << "out[0] = N"
                << "L = [0] * 60000\nR = [(0,) * 400] * 1000\nK = []\nD = {}\nt = (0,)\ndef spread(*a):\n    return a\n"
                   "def closure(a):\n    return lambda: a\nN = 0\nwhile True:\n    N += 1\n    " +
                       QString(work)
                << "not-constant";
        QTest::newRow("huge table") << "out[0] = T[0]"
                                    << "T = np.zeros(10**12)"
                                    << "not-constant";
        QTest::newRow("huge string") << "out[0] = len(S)"
                                     << "S = 'x' * 10**12"
                                     << "not-constant";
    }
    void bounded()
    {
        QFETCH(const QString, body);
        QFETCH(const QString, module);
        const Snippet snippet = Snippet::numba(body, module);
        const std::string outcome =
            test::underCaps({.memoryBytes = std::int64_t{1} << 30, .cpuSeconds = 30}, [&snippet] {
                for (const Diagnostic& diagnostic : snippet.translate().diagnostics) {
                    if (diagnostic.severity == Severity::Error)
                        return diagnostic.code;
                }
                return std::string();
            });
        QTEST(QString::fromStdString(outcome), "error");
    }

    void stepsGrowLinearly_data()
    {
        QTest::addColumn<QString>("program");
        QTest::newRow("append") << "L = [1]\nfor i in range(1, n):\n    L.append((L[-1] + L[i // 2]) % 97)\nN = len(L)";
        QTest::newRow("+=") << "L = []\nwhile len(L) < n:\n    L += [1]\nN = len(L)";
        QTest::newRow("store") << "L = [0] * n\nfor i, x in enumerate(L):\n    L[i] += 1\nN = sum(L)";
        QTest::newRow("tuple") << "T = (1,) * n\nN = 0\nfor i in range(n):\n    N += T[i] * len(T[i:i + 1])";
        QTest::newRow("dict") << "D = {}\nfor i in range(n):\n    if (i, 'a') not in D:\n"
                                 "        D[i, 'a'] = D.get(i, 1)\nN = len(D)";
        QTest::newRow("dict comprehension") << "D = {i: 1 for i in range(n)}\nN = sum(D[i] for i in D)";
        QTest::newRow("rows")
            << "M = [[0] * (n // 4) for _ in range(4)]\nfor i in range(n):\n    M[i % 4][i // 4] = 1\n"
               "N = int(np.array(M).sum())";
        QTest::newRow("early exit") << "L = [1] * n\nN = 0\nfor i in range(n):\n    for x in L:\n        N += x\n"
                                       "        break";
        QTest::newRow("helper") << "def push(items=None):\n    if items is not None:\n        items.append(1)\n"
                                   "    return items\nL = []\nfor i in range(n // 4):\n    L = push(L)\nN = 4 * len(L)";
        QTest::newRow("member")
            << "class C:\n    def __init__(self):\n        self.t = []\n        for i in range(n):\n"
               "            self.t.append(i)\nN = len(C().t)";
    }
    void stepsGrowLinearly()
    {
        QFETCH(const QString, program);
        std::vector<std::int64_t> steps;
        for (const int size : {6000, 60000}) {
            sema::World world{.stepsLeft = sema::host::kMaxSteps};
            const QString text = QString("import numpy as np\nn = %1\n").arg(size) + program + "\n";
            const sema::Value result =
                sema::host::Evaluator(world).load({"host.py", text.toStdString()}).globals->names.at("N");
            QVERIFY2(result.integer() == size, result.text.c_str());
            steps.push_back(sema::host::kMaxSteps - world.stepsLeft);
        }
        QCOMPARE_LE(steps[1], 11 * steps[0]);
    }

    void aListThatOutgrowsTheLimitSaysSo()
    {
        const Diagnostics diagnostics =
            Snippet::numba("out[0] = T[0]", "T = []\nfor i in range(40000):\n    T += [i, i]\nT = np.array(T)")
                .translate()
                .diagnostics;
        QVERIFY(diagnostics.at(0).message.find("the limit of 65536 items") != std::string::npos);
    }

    void theLimitIsNamed()
    {
        for (const char* module :
             {"N = 0\nwhile True:\n    N += 1", "N = len([i for i in range(60000) for j in range(60000) if i < 0])",
              "L = [0]\nwhile True:\n    L[0] += 1\nN = sum(L)"}) {
            const Diagnostics diagnostics = Snippet::numba("out[0] = N", module).translate().diagnostics;
            QVERIFY(diagnostics.at(0).message.find("limit on constant evaluation") != std::string::npos);
        }
    }
};

KS_TEST_SUITE(TestLimits)
#include "tst_limits.moc"
