// Automatic grids, geometry that no GPU accepts, and chains of launches.
#include "tests/sema/snippet.h"

using namespace ks;
using ks::test::Snippet;

class TestLaunches : public QObject {
    Q_OBJECT
private slots:
    void automaticGrid_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("expected");
        // None of these has a guard, so the block has to divide the work.
        QTest::newRow("rows along x") << "i, j = cuda.grid(2)\nout[i, j] = 1"
                                      << "10,100 of 10,10";
        QTest::newRow("columns along x") << "j, i = cuda.grid(2)\nout[i][j] = 1"
                                         << "100,10 of 10,10";
        QTest::newRow("a row a thread") << "for j in range(1000):\n    out[cuda.grid(1), j] = 1"
                                        << "1,1 of 100,1";
        QTest::newRow("unravelled") << "i = cuda.grid(1)\nout[i // 1000, i % 1000] = 1"
                                    << "400,1 of 250,1";
        QTest::newRow("a row a block") << "out[cuda.blockIdx.x, cuda.threadIdx.x] = 1"
                                       << "100,1 of 1000,1";
        QTest::newRow("histogram") << "cuda.atomic.add(out, (0, x[cuda.grid(1)]), 1)"
                                   << "20,1 of 250,1";
        QTest::newRow("tile") << "t = cuda.shared.array((8, 33), int32)\nt[cuda.threadIdx.y, cuda.threadIdx.x] = 0\nj, "
                                 "i = cuda.grid(2)\nout[i, j] = 1"
                              << "32,13 of 32,8";
    }
    void automaticGrid()
    {
        QFETCH(QString, body);
        const Snippet snippet(("@cuda.jit\ndef f(x, out):\n    " + body.replace("\n", "\n    ")).toStdString(),
                              {"x=int32[5000]:zeros", "out=int32[100,1000]:zeros"});
        const Launch launch = snippet.translate().plan.launches.at(0);
        QTEST(QString("%1,%2 of %3,%4").arg(launch.grid.x).arg(launch.grid.y).arg(launch.block.x).arg(launch.block.y),
              "expected");
    }

    void badGeometry()
    {
        for (const Geometry& geometry : {Geometry{"0", "1"},
                                         {"1,70000", "1"},
                                         {"1", "64,64"},
                                         {"1", "1,1,65"},
                                         {"1,1,1,1", "1"},
                                         {"N", "1"},
                                         {"1", "1.5"},
                                         {"1", "1", -4}}) {
            Snippet snippet = Snippet::numba("pass");
            snippet.setup.geometry = geometry;
            QCOMPARE(snippet.findings(), "0:bad-geometry");
            QCOMPARE(snippet.translate().fault, Fault::Usage);
        }
    }

    void gridsThatDoNotSuitTheData()
    {
        Snippet snippet("@cuda.jit\ndef f(out):\n    out[cuda.grid(1)] = 1\n", {"out=int32[1024]:zeros"});
        snippet.setup.geometry = {"2", "128"};
        QCOMPARE(snippet.findings(), "3:grid-uncovered");
        snippet.apply(snippet.translate().diagnostics[0].fixes.at(0));
        KS_COMPARE_TEXT(snippet.setup.geometry.grid, "8");
        QCOMPARE(snippet.findings(), "");

        Snippet strided("@cuda.jit\ndef f(out):\n    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):\n       "
                        " out[i] = 1\n",
                        {"out=int32[4000000]:zeros"});
        strided.setup.geometry = {"2", "128"};
        QCOMPARE(strided.findings(), "");
        KS_COMPARE_TEXT(strided.translate({.multiprocessors = 132}).diagnostics.at(0).code, "grid-idle");
    }

    void chainsShareAndSwapBuffers()
    {
        Snippet snippet(
            "@cuda.jit\ndef step(a, b):\n    b[0] = a[0] * 2\n@cuda.jit\ndef add(p, q):\n    q[0] += p[0] + 100\n",
            {"a=int32[1]:ones", "b=int32[1]:zeros", "out=int32[1]:zeros"});
        snippet.setup.steps = {{.kernel = "step", .geometry = {"1", "1"}, .repeat = 5, .swap = {"a", "b"}},
                               {.kernel = "add", .bindings = {{"p", "a"}, {"q", "out"}}, .geometry = {"1", "1"}}};
        QCOMPARE(snippet.result(), "132");
        QCOMPARE(snippet.translate().plan.programs.size(), 2U);
        snippet.setup.steps[1].bindings["p"] = "missing";
        QCOMPARE(snippet.findings(), "0:bad-step");
    }

    void oneArrayPassedTwiceIsNotRestricted()
    {
        Snippet snippet("@cuda.jit\ndef f(a, b):\n    b[0] = 5\n    b[1] = a[0]\n", {"out=int32[2]:zeros"});
        snippet.setup.steps = {{.kernel = "f", .bindings = {{"a", "out"}, {"b", "out"}}, .geometry = {"1", "1"}}};
        QCOMPARE(snippet.result(), "5 5");
        QVERIFY(snippet.translate().plan.programs.at(0).cuda.find("__restrict__") == std::string::npos);
    }
};

KS_TEST_SUITE(TestLaunches)
#include "tst_launches.moc"
