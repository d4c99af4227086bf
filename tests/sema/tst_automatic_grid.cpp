// The automatic geometry does all of a kernel's work once, or says that it is a guess.
#include "tests/sema/snippet.h"

#include <random>

using namespace ks;
using ks::test::Snippet;

class TestAutomaticGrid : public QObject {
    Q_OBJECT

    static Snippet kernel(QString body, const QString& x, const QString& out, const QString& n = "0")
    {
        return {("@cuda.jit\ndef f(x, out, n):\n    i = cuda.grid(1)\n    tx = cuda.threadIdx.x\n"
                 "    bx = cuda.blockIdx.x\n    " +
                 body.replace("\n", "\n    ") +
                 "\n@cuda.jit(device=True)\ndef put(a, k):\n    if k < a.size:\n        a[k] += 1\n")
                    .toStdString(),
                {("x=float64[" + x + "]:ones").toStdString(), ("out=float64[" + out + "]:zeros").toStdString(),
                 ("n=" + n).toStdString()}};
    }

    static Snippet cpp(const QString& body, const QString& shape, const QString& height, const QString& width)
    {
        Snippet snippet(("__global__ void f(float* out, int h, int w) {\n" + body + "\n}").toStdString(),
                        {("out=float32[" + shape + "]:zeros").toStdString(), ("h=" + height).toStdString(),
                         ("w=" + width).toStdString()});
        snippet.source.path = "kernel.cu";
        return snippet;
    }

    static QString geometry(const Snippet& snippet)
    {
        const Launch launch = snippet.translate().plan.launches.at(0);
        return QString("%1,%2 of %3,%4").arg(launch.grid.x).arg(launch.grid.y).arg(launch.block.x).arg(launch.block.y);
    }

    /// The different values in the result.
    static QString valuesIn(Snippet& snippet)
    {
        QStringList values = snippet.result().split(' ');
        values.removeDuplicates();
        return values.join(' ');
    }

private slots:
    void doesAllTheWork_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("x");
        QTest::addColumn<QString>("out");
        QTest::addColumn<QString>("values");
        const QString add = "cuda.atomic.add(out, ";
        QTest::newRow("a warp for each row")
            << "w = i // 32\nif w < x.shape[0]:\n    for j in range(cuda.laneid, x.shape[1], 32):\n        " + add +
                   "w, x[w, j])"
            << "100,70"
            << "100"
            << "70";
        QTest::newRow("bins") << "if i < x.size:\n    " + add + "i % 8, x[i])"
                              << "4096"
                              << "8"
                              << "512";
        QTest::newRow("bins with no guard") << add + "i & 7, x[i])"
                                            << "4096"
                                            << "8"
                                            << "512";
        QTest::newRow("every fourth") << "if i < x.size and i % 4 == 0:\n    out[i // 4] += x[i]"
                                      << "4096"
                                      << "1024"
                                      << "1";
        QTest::newRow("an early return") << "if i >= x.size:\n    return\n" + add + "i >> 3, 1)"
                                         << "4000"
                                         << "500"
                                         << "8";
        QTest::newRow("a count") << "if i < n:\n    " + add + "0, 1)"
                                 << "1"
                                 << "1"
                                 << "3000";
        QTest::newRow("a named test") << "inside = i < x.size\nif inside:\n    " + add + "0, 1)"
                                      << "700"
                                      << "1"
                                      << "700";
        QTest::newRow("four a thread") << "for k in range(4):\n    put(out, 4 * i + k)"
                                       << "1"
                                       << "4099"
                                       << "1";
        QTest::newRow("backwards") << "out[-1 - i] += 1"
                                   << "1"
                                   << "1024"
                                   << "1";
        QTest::newRow("a slice") << "part = out[4 * i:4 * i + 4]\nfor k in range(part.size):\n    part[k] += 1"
                                 << "1"
                                 << "2001"
                                 << "1";
        QTest::newRow("a flattened view") << "put(out.reshape(out.size), i)"
                                          << "1"
                                          << "30,40"
                                          << "1";
        QTest::newRow("a sum outside its guard") << "v = x[i] if i < x.size else 0.0\n" + add + "0, v)"
                                                 << "5000"
                                                 << "1"
                                                 << "5000";
        QTest::newRow("a grid-stride sum")
            << "s = 0.0\nwhile i < x.size:\n    s += x[i]\n    i += cuda.gridsize(1)\n" + add + "0, s)"
            << "5000"
            << "1"
            << "5000";
        QTest::newRow("an integral") << "s = 0\nfor k in range(i, n, cuda.gridsize(1)):\n    s += 1\n" + add + "0, s)"
                                     << "1"
                                     << "1"
                                     << "3000";
        QTest::newRow("few partial sums")
            << "s = 0.0\nfor k in range(i, x.size, cuda.gridsize(1)):\n    s += x[k]\n" + add + "bx, s)"
            << "5120"
            << "4"
            << "1280";
        QTest::newRow("one block") << "for k in range(tx, out.size, cuda.blockDim.x):\n    out[k] += 1"
                                   << "1"
                                   << "1000"
                                   << "1";
        QTest::newRow("a row for each block") << "if tx < out.shape[1]:\n    out[bx, tx] += 1"
                                              << "1"
                                              << "9,300"
                                              << "1";
        QTest::newRow("a written-out block size") << "put(out, bx * 128 + tx)"
                                                  << "1"
                                                  << "1000"
                                                  << "1";
        QTest::newRow("a large written-out block") << "put(out, bx * 512 + tx)"
                                                   << "1"
                                                   << "2000"
                                                   << "1";
        QTest::newRow("two halves of a tile") << "put(out, bx * 256 + tx)\nput(out, bx * 256 + tx + 128)"
                                              << "1"
                                              << "1000"
                                              << "1";
        QTest::newRow("four warps a block") << "if tx % 32 == 0:\n    put(out, bx * 4 + tx // 32)"
                                            << "1"
                                            << "50"
                                            << "1";
        QTest::newRow("a flat matrix")
            << "c, r = cuda.grid(2)\nif r < x.shape[0] and c < x.shape[1]:\n    out[r * x.shape[1] + c] += 1"
            << "40,50"
            << "2000"
            << "1";
        QTest::newRow("column sums") << "c, r = cuda.grid(2)\nif r < x.shape[0] and c < x.shape[1]:\n    " + add +
                                            "c, x[r, c])"
                                     << "40,50"
                                     << "50"
                                     << "40";
        QTest::newRow("a clamped chunk")
            << "end = i * 8 + 8\nif end > out.size:\n    end = out.size\nfor k in range(i * 8, end):\n    out[k] += 1"
            << "1"
            << "5003"
            << "1";
    }
    void doesAllTheWork()
    {
        QFETCH(const QString, body);
        QFETCH(const QString, x);
        QFETCH(const QString, out);
        Snippet snippet = kernel(body, x, out, "3000");
        QCOMPARE(snippet.findings(), "");
        QTEST(valuesIn(snippet), "values");
    }

    void admitsAGuess_data()
    {
        QTest::addColumn<QString>("body");
        QTest::newRow("no bound") << "cuda.atomic.add(out, 0, 1)\nx[i % 2] = 1";
        QTest::newRow("a bound on a float") << "if math.sqrt(i) < 90.5:\n    cuda.atomic.add(out, 0, 1)";
        QTest::newRow("a bound in memory") << "if i < x[0]:\n    cuda.atomic.add(out, i % 8, 1)";
        QTest::newRow("a clamp") << "out[min(i, out.size - 1)] = 1";
        QTest::newRow("chunks by the grid's size")
            << "c = x.size // cuda.gridsize(1)\nfor k in range(i * c, i * c + c):\n    x[k] = 2";
        QTest::newRow("a queue") << "put(x, int(cuda.atomic.add(out, 0, 1)))";
        QTest::newRow("too few partial sums") << "v = x[i] if i < x.size else 0.0\ncuda.atomic.add(out, bx, v)";
        QTest::newRow("a guard wider than the array") << "if i < x.size:\n    out[i] = 1";
        QTest::newRow("a written-out grid size") << "for k in range(i, x.size, 1024):\n    x[k] += 1";
        QTest::newRow("more columns than threads") << "if tx < x.size:\n    x[tx] = bx";
    }
    void admitsAGuess()
    {
        QFETCH(const QString, body);
        KS_VERIFY_CONTAINS(kernel(body, "5000", "8").findings().toStdString(), ":grid-guessed");
    }

    void randomKernelsAgreeWithALargerGrid()
    {
        std::mt19937 random(17); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must be repeatable.
        const auto pick = [&random](const QStringList& choices) { return choices[random() % choices.size()]; };
        int proved = 0;
        for (int round = 0; round < 60; ++round) {
            const QString position =
                pick({"i", "i // 3", "2 * i + 1", "i - 7", "n - i", "i >> 5", "i * i", "bx", "max(i, 5)"});
            const QString guard = pick({"0 <= p < x.size", "p >= 0 and p + 9 < n", "not (p < 0 or p >= 700)",
                                        "p == 611", "0 <= p and 3 * p <= x.size", "abs(p) < n"});
            const QString index = pick({"0", "p % 8", "p // 400 % 8", "int(x[abs(p) % 9])"});
            Snippet snippet =
                kernel(QString("p = %1\nif %2:\n    cuda.atomic.add(out, %3, 1)").arg(position, guard, index), "700",
                       "8", "650");
            snippet.setup.geometry.block = "32";
            if (snippet.findings().contains("grid-guessed"))
                continue;
            ++proved;
            const QString automatic = snippet.result();
            snippet.setup.geometry.grid = "800";
            QVERIFY2(snippet.result() == automatic, snippet.source.text.c_str());
        }
        QVERIFY(proved > 40);
    }

    void cudaKernels_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("geometry");
        const QString i = "int i = blockIdx.x * blockDim.x + threadIdx.x; ";
        QTest::newRow("a thread a row") << i + "if (i >= h) return; for (int c = 0; c < w; ++c) out[i * w + c] += 1;"
                                        << "4,1 of 256,1";
        QTest::newRow("a warp a row")
            << i + "float* row = out + (size_t)(i / 32) * w; if (i / 32 < h) atomicAdd(&row[0], 1.f);"
            << "125,1 of 256,1";
        QTest::newRow("a block a row")
            << "for (int c = threadIdx.x; c < w; c += blockDim.x) out[blockIdx.x * w + c] = 1;"
            << "1000,1 of 256,1";
        QTest::newRow("rows along x")
            << i + "const auto c = blockIdx.y * blockDim.y + threadIdx.y; if (i < h && c < w) out[i * w + c] = 0;"
            << "63,4 of 16,16";
        QTest::newRow("a stride")
            << i + "for (; i < h * w; i += gridDim.x * blockDim.x) { if (out[i] > 0) continue; out[i] = 1; }"
            << "196,1 of 256,1";
        QTest::newRow("vectors") << i + "if (i < h * w / 4) reinterpret_cast<float4*>(out)[i].x = 1;"
                                 << "49,1 of 256,1";
    }
    void cudaKernels()
    {
        QFETCH(const QString, body);
        const Snippet snippet = cpp(body, "1000,50", "1000", "50");
        QCOMPARE(snippet.findings(), "");
        QTEST(geometry(snippet), "geometry");
    }

    void cudaThatCannotBeFollowedIsAGuess()
    {
        QCOMPARE(cpp("auto at = [&] { return blockIdx.x; }; out[at()] = 1;", "512", "1", "1").findings(),
                 "1:grid-guessed");
    }

    void indicesThatWrap_data()
    {
        QTest::addColumn<QString>("index");
        QTest::addColumn<QString>("rows");
        QTest::addColumn<bool>("wraps");
        QTest::newRow("int") << "r * w + c"
                             << "500000" << true;
        QTest::newRow("widened too late") << "(size_t)(r * w) + c"
                                          << "500000" << true;
        QTest::newRow("widened in time") << "(size_t)r * w + c"
                                         << "500000" << false;
        QTest::newRow("the last that fits") << "r * w + c"
                                            << "429496" << false;
        QTest::newRow("unsigned holds twice as much") << "r * (unsigned)w + c"
                                                      << "500000" << false;
        QTest::newRow("unsigned") << "r * (unsigned)w + c"
                                  << "900000" << true;
        QTest::newRow("on the way to a small index") << "r * h / h"
                                                     << "50000" << true;
        QTest::newRow("a hash") << "(r * 2654435761u) % w"
                                << "50000" << false;
    }
    void indicesThatWrap()
    {
        QFETCH(const QString, index);
        QFETCH(const QString, rows);
        QFETCH(const bool, wraps);
        const Snippet snippet =
            cpp("int r = blockIdx.x * blockDim.x + threadIdx.x;\nif (r < h) for (int c = 0; c < w; c++)\nout[" + index +
                    "] += 1;",
                rows + ",5000", rows, "5000");
        QCOMPARE(snippet.findings(), wraps ? "4:index-overflow" : "");
    }

    void pythonIndicesThatWrap()
    {
        const std::string body = "def f(out, n):\n    i = %.grid(1)\n    if i < n:\n        out[i * n // n] = 1\n";
        const auto findings = [&body](const std::string& decorator, const std::string& module) {
            return Snippet(decorator + std::string(body).replace(body.find('%'), 1, module),
                           {"out=int8[70000]:zeros", "n=uint32:70000"})
                .findings();
        };
        QCOMPARE(findings("@jit.rawkernel()\n", "jit"), "5:index-overflow");
        QCOMPARE(findings("@cuda.jit\n", "cuda"), "");
    }

    void outIsHintedOnlyIfEveryElementIsWritten_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("out");
        QTest::addColumn<bool>("hinted");
        const QString rc = "c, r = cuda.grid(2)\n";
        QTest::newRow("a map") << "if i < out.size:\n    out[i] = x[i]"
                               << "1000" << true;
        QTest::newRow("a count that is all of it") << "if i < n:\n    out[i] = 1"
                                                   << "600" << true;
        QTest::newRow("a count that is not") << "if i < n:\n    out[i] = 1"
                                             << "601" << false;
        QTest::newRow("a stencil") << "if 0 < i < out.size - 1:\n    out[i] = x[i - 1] + x[i + 1]"
                                   << "1000" << false;
        QTest::newRow("a stencil with its border") << "if i >= out.size:\n    return\nif i == 0 or i == out.size - "
                                                      "1:\n    out[i] = 0\nelse:\n    out[i] = x[i - 1]"
                                                   << "1000" << true;
        QTest::newRow("a filter") << "if i < out.size and x[i] > 1:\n    out[i] = 1"
                                  << "1000" << false;
        QTest::newRow("a return that may come first") << "if x[0] > 0:\n    if x[1] > 0:\n        return\nout[i] = 1"
                                                      << "256" << false;
        QTest::newRow("every other") << "if 2 * i < out.size:\n    out[2 * i] = 1"
                                     << "1000" << false;
        QTest::newRow("a grid-stride loop") << "for k in range(i, out.size, cuda.gridsize(1)):\n    out[k] = 1"
                                            << "1000" << true;
        QTest::newRow("a loop that breaks")
            << "for k in range(out.shape[1]):\n    if x[k] > 0:\n        break\n    out[i, k] = 1"
            << "256,3" << false;
        QTest::newRow("a matrix") << rc + "if r < out.shape[0] and c < out.shape[1]:\n    out[r][c] = 1"
                                  << "30,50" << true;
        QTest::newRow("a flat matrix") << rc + "if r < 30 and c < 50:\n    out[r * 50 + c] = 1"
                                       << "1500" << true;
        QTest::newRow("a padded matrix") << rc + "if r < 30 and c < 49:\n    out[r * 50 + c] = 1"
                                         << "1500" << false;
        QTest::newRow("a triangle") << rc + "if r < 30 and c <= r:\n    out[r, c] = 1"
                                    << "30,30" << false;
        QTest::newRow("a diagonal") << "if i < 30:\n    out[i, i] = 1"
                                    << "30,30" << false;
        QTest::newRow("one result a block") << "if tx == 0:\n    out[bx] = 1"
                                            << "9" << true;
    }
    void outIsHintedOnlyIfEveryElementIsWritten()
    {
        QFETCH(const QString, body);
        QFETCH(const QString, out);
        QFETCH(const bool, hinted);
        Snippet snippet = kernel(body, "1000", out, "600");
        const auto hints = snippet.translate().hints;
        QCOMPARE(std::ranges::count(hints, Intent::Out, &api::HintSuggestion::intent), hinted ? 1 : 0);
        // An Out array starts with anything at all, so its old contents must not show.
        const QString fromZeros = snippet.result();
        snippet.setup.arguments[1].contents = Contents::Normal;
        QCOMPARE(snippet.result() == fromZeros, hinted);
    }

    void aSmallGridIsNotHintedOutAndItsFixFinishesTheWork()
    {
        Snippet snippet = kernel("if i < x.size and i % 4 == 0:\n    out[i // 4] = 1", "4096", "1024");
        snippet.setup.geometry.grid = "4";
        QCOMPARE(snippet.findings(), "7:grid-uncovered");
        QCOMPARE(std::ranges::count(snippet.translate().hints, Intent::Out, &api::HintSuggestion::intent), 0);
        snippet.apply(snippet.translate().diagnostics[0].fixes.at(0));
        QCOMPARE(valuesIn(snippet), "1");
    }

    void moreBlocksAreOfferedOnlyIfTheResultsStay()
    {
        const QString loop = "s = 0.0\nfor k in range(i, x.size, cuda.gridsize(1)):\n    s += x[k]\n";
        const auto fixes = [](Snippet snippet) {
            snippet.setup.geometry.grid = "2";
            return snippet.translate({.multiprocessors = 132}).diagnostics.at(0).fixes.size();
        };
        QCOMPARE(fixes(kernel(loop + "cuda.atomic.add(out, 0, s)", "2000000", "64")), 1U);
        QCOMPARE(fixes(kernel(loop + "cuda.atomic.add(out, bx, s)", "2000000", "64")), 0U);
    }
};

KS_TEST_SUITE(TestAutomaticGrid)
#include "tst_automatic_grid.moc"
