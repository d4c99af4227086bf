// Finding kernels and their constants in a file, without running it.
#include "tests/sema/snippet.h"

using namespace ks;
using ks::test::Snippet;

class TestModules : public QObject {
    Q_OBJECT
private slots:
    void spellings_data()
    {
        QTest::addColumn<QString>("text");
        const QString body = "def f(out):\n    out[0] = 7\n";
        QTest::newRow("dotted") << "import numba.cuda\n@numba.cuda.jit\n" + body;
        QTest::newRow("aliased module") << "import numba as nb\n@nb.cuda.jit(cache=True)\n" + body;
        QTest::newRow("aliased submodule") << "import numba.cuda as gpu\n@gpu.jit('void(f8[::1])')\n" + body;
        QTest::newRow("aliased decorator") << "from numba.cuda import jit as kernel\n@kernel\n" + body;
        QTest::newRow("star") << "from numba import *\n@cuda.jit(void(float64[:]))\n" + body;
        QTest::newRow("mlir") << "from numba_cuda_mlir import cuda\n@cuda.jit\n" + body;
        QTest::newRow("guarded import")
            << "try:\n    from numba import cuda as c\nexcept ImportError:\n    c = None\n@c.jit\n" + body;
        QTest::newRow("stored decorator") << "from numba import cuda\nfast = cuda.jit(fastmath=True)\n@fast\n" + body;
        QTest::newRow("called") << "from numba import cuda\n" + body + "g = cuda.jit(f)\n";
        QTest::newRow("cupy") << "import cupyx.jit\n@cupyx.jit.rawkernel()\n" + body;
        QTest::newRow("factory") << "def make(n):\n    m = n + 4\n    @cuda.jit\n    def f(out):\n        out[0] = m\n "
                                    "   return f\ng = make(3)\n";
        QTest::newRow("factory default")
            << "def make(n=7):\n    @cuda.jit\n    def f(out):\n        out[0] = n\n    return f\n";
        QTest::newRow("class")
            << "class A:\n    N = 7\n    @staticmethod\n    @cuda.jit\n    def f(out):\n        out[0] = A.N\n";
        QTest::newRow("main guard")
            << "if __name__ == '__main__':\n    N = 7\n    @cuda.jit\n    def f(out):\n        out[0] = N\n";
        QTest::newRow("redefined") << "@cuda.jit\ndef f(out):\n    out[0] = 1\n@cuda.jit\n" + body;
        QTest::newRow("helper is no rival")
            << "@cuda.jit\ndef put(a):\n    a[0] = 7\n@cuda.jit\ndef f(out):\n    put(out)\n";
        QTest::newRow("computed table") << "T = np.zeros(4)\nfor i in range(4):\n    T[i] = i * i\nT = T + sum(j for j "
                                           "in (1, 2))\n@cuda.jit\ndef f(out):\n    out[0] = T[2]\n";
        QTest::newRow("missing relative import") << "from .util import timed\ntimed(1)\n@cuda.jit\n" + body;
        QTest::newRow("default argument") << "@cuda.jit\ndef f(out, n=7):\n    out[0] = n\n";
        QTest::newRow("endless host code") << "n = 0\nwhile True:\n    n += 1\n@cuda.jit\n" + body;
    }
    void spellings()
    {
        QFETCH(const QString, text);
        QCOMPARE(Snippet(text.toStdString(), {"out=float64[1]:zeros"}).result(), "7");
    }

    void kernelsOfOneFactoryGoByTheirVariables()
    {
        Snippet snippet("def make(n):\n    @cuda.jit\n    def f(out):\n        out[0] = n\n    return f\nsmall = "
                        "make(1)\nlarge = make(9)\n",
                        {"out=int32[1]:zeros"});
        QCOMPARE(snippet.findings(), "0:ambiguous-kernel");
        snippet.setup.kernel = "small";
        QCOMPARE(snippet.result(), "1");
        snippet.setup.kernel = "large";
        QCOMPARE(snippet.result(), "9");
    }

    void importsFromNeighbouringFiles()
    {
        const test::Scratch folder;
        folder.write("helpers.py", "from numba import cuda\nSCALE = 3\n@cuda.jit(device=True)\ndef triple(v):\n    "
                                   "return v * SCALE\ndef broken():\n    return oops\n");
        Snippet snippet =
            Snippet::numba("out[0] = triple(k[2]) + helpers.SCALE", "from helpers import triple\nimport helpers");
        snippet.source.path = folder.path("kernel.py");
        QCOMPARE(snippet.result(), "9 0 0 0");
        snippet.source.text = Snippet::numba("out[0] = helpers.broken()", "import helpers").source.text;
        KS_VERIFY_CONTAINS(snippet.result().toStdString(), "helpers.py:7:12");
    }

    void valuesThatNeedRunningAreRefusedAndCanBeDefined_data()
    {
        QTest::addColumn<QString>("module");
        QTest::newRow("command line") << "import sys\nN = int(sys.argv[1])";
        QTest::newRow("condition") << "N = 1\nif len(input()):\n    N = 2";
        QTest::newRow("set by a function") << "N = 1\ndef g():\n    global N\n    N = input()\ng()";
        QTest::newRow("too large") << "N = 9 ** 9 ** 9";
    }
    void valuesThatNeedRunningAreRefusedAndCanBeDefined()
    {
        QFETCH(const QString, module);
        Snippet snippet = Snippet::numba("out[0] = N", module);
        QCOMPARE(snippet.findings(), "3:not-constant");
        snippet.setup.defines["N"] = "5";
        QCOMPARE(snippet.result(), "5 0 0 0");
    }

    void definesReachDerivedConstants()
    {
        Snippet snippet = Snippet::numba("out[0] = AREA\nout[1] = cuda.blockDim.x", "TILE = 2\nAREA = TILE * TILE");
        snippet.setup.defines["TILE"] = "3";
        snippet.setup.geometry.block = "TILE";
        QCOMPARE(snippet.result(), "9 3 0 0");
    }

    void openingRunsNothing()
    {
        const test::Scratch folder;
        const std::string text = "import os\nos.system('touch " + folder.path("a") + "')\nopen('" + folder.path("b") +
                                 "', 'w')\n!touch c\n@cuda.jit\ndef f(out):\n    pass\n";
        QCOMPARE(api::outline({folder.path("kernel.py"), text}).kernels.size(), 1U);
        QVERIFY(folder.names().isEmpty());
    }

    void decoratorOptionsBecomeCompileOptions()
    {
        Snippet snippet(
            "@cuda.jit(fastmath=True, max_registers=40, launch_bounds=128)\ndef f(out):\n    out[cuda.grid(1)] = 1\n",
            {"out=float32[256]:zeros"});
        LaunchPlan plan = snippet.translate().plan;
        QCOMPARE(plan.programs.at(0).options.fastMath, true);
        QCOMPARE(plan.programs[0].options.maxRegisters, 40);
        QCOMPARE(plan.launches.at(0).block.x, 128);
        snippet.setup.options.fastMath = false;
        plan = snippet.translate().plan;
        QCOMPARE(plan.programs.at(0).options.fastMath, false);
        QCOMPARE(Snippet::cupy("pass").translate().plan.programs.at(0).options.flushToZero, true);
    }

    void signaturesConvertScalarsAndRefuseArrays()
    {
        const std::string text = "@cuda.jit('void(float64[:], int32)')\ndef f(out, n):\n    out[0] = n\n";
        QCOMPARE(Snippet(text, {"out=float64[1]:zeros", "n=2.75"}).result(), "2");
        QCOMPARE(Snippet(text, {"out=float32[1]:zeros", "n=2"}).findings(), "2:signature-mismatch");
    }

    void tupleArguments()
    {
        QCOMPARE(
            Snippet("@cuda.jit\ndef f(out, p):\n    out[0] = p[0] * p[1]\n", {"out=float64[1]:zeros", "p=(3, 0.5)"})
                .result(),
            "1.5");
    }

    void guessedArgumentsRun()
    {
        Snippet snippet(
            "@cuda.jit(device=True)\ndef put(t, i, v):\n    t[i, 0] = v\n"
            "@cuda.jit\ndef f(table, index, states, n, scale):\n    i = cuda.grid(1)\n    if i < n:\n"
            "        put(table, i, scale * index[index[i]] * cuda.random.xoroshiro128p_uniform_float32(states, i))\n",
            {});
        snippet.setup = api::completeSetup(api::outline(snippet.source).kernels.at(0), {});
        KS_COMPARE_TEXT(snippet.translate().signature, "(float32[:, ::1], int32[::1], record[::1], int32, float32)");
        QCOMPARE(snippet.result("table").count(' '), 64 * 64 - 1);
    }
};

KS_TEST_SUITE(TestModules)
#include "tst_modules.moc"
