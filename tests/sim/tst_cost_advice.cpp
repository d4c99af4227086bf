#include "tests/sim/harness.h"
#include "tests/support/suite.h"

#include <numeric>

namespace ks::test {
namespace {
/// `a` is the input and `out` the output. `i` is cuda.grid(1), `x, y` is cuda.grid(2), and `t` is threadIdx.x.
struct Variant {
    QString body;
    std::string a;
    std::string out;
    std::string grid;
    std::string block;
};

SimResult counted(const Variant& variant)
{
    SimJob job{"\n@cuda.jit\ndef k(a, out):\n    i = cuda.grid(1); x, y = cuda.grid(2); t = cuda.threadIdx.x\n    " +
                   QString(variant.body).replace("\n", "\n    ").toStdString(),
               {"a=" + variant.a, "out=" + variant.out},
               variant.grid,
               variant.block};
    job.check.countCosts = true;
    return simulated(job);
}

QString allAdvice(const SimResult& run)
{
    std::string text;
    for (const LineCost& cost : run.check.costs)
        text += cost.advice;
    return QString::fromStdString(text);
}

std::int64_t totalOf(const SimResult& run, std::int64_t LineCost::*count)
{
    return std::accumulate(run.check.costs.begin(), run.check.costs.end(), std::int64_t{0},
                           [count](std::int64_t sum, const LineCost& cost) { return sum + cost.*count; });
}

/// `cured` is `wasteful` with the advice applied: it has the same results, a lower count, and needs no more advice.
void verifyCure(const Variant& wasteful, const char* words, const Variant& cured, std::int64_t LineCost::*count)
{
    const SimResult before = counted(wasteful);
    const SimResult after = counted(cured);
    QVERIFY2(allAdvice(before).contains(words), qPrintable("advised: " + allAdvice(before)));
    QVERIFY2(!allAdvice(after).contains(words), qPrintable("advised: " + allAdvice(after)));
    QVERIFY(before.memory[1] == after.memory[1]);
    if (count)
        QVERIFY2(totalOf(after, count) < totalOf(before, count),
                 qPrintable(QString("%1 became %2").arg(totalOf(before, count)).arg(totalOf(after, count))));
}

const std::string kSquare = "float32[64,64]:arange";
const std::string kSquareOut = "float32[64,64]:zeros";

Variant tiledTranspose(const QString& type, int side, int rowLength)
{
    return {
        QString("s = cuda.shared.array((%2, %3), np.%1)\nu = cuda.threadIdx.y\ns[u, t] = a[y, x]\ncuda.syncthreads()\n"
                "out[x - t + u, y - u + t] = s[t, u]")
            .arg(type)
            .arg(side)
            .arg(rowLength),
        type.toStdString() + "[64,64]:arange", type.toStdString() + "[64,64]:zeros",
        QString("%1,%1").arg(64 / side).toStdString(), QString("%1,%1").arg(side).toStdString()};
}
} // namespace

class TestCostAdvice : public QObject {
    Q_OBJECT
private slots:
    void aBroadcastReadNeedsNoCure()
    {
        for (const auto& [grid, block] : {std::pair("4,4", "16,16"), {"8,8", "8,8"}, {"2,8", "32,8"}}) {
            QCOMPARE(allAdvice(counted(
                         {"s = float32(0)\nfor j in range(64):\n    v = a[y, j]\n    s += v * a[j, x]\nout[y, x] = s",
                          kSquare, kSquareOut, grid, block})),
                     "");
        }
    }

    void swappingTheAxes()
    {
        verifyCure({"out[x, y] = a[x, y]", kSquare, kSquareOut, "4,4", "16,16"}, "swap the axes",
                   {"out[y, x] = a[y, x]", kSquare, kSquareOut, "4,4", "16,16"}, &LineCost::sectors);
    }

    void aTileWhereSwappingWouldOnlyMoveTheWaste()
    {
        verifyCure({"out[x, y] = a[y, x]", kSquare, kSquareOut, "2,2", "32,32"}, "shared tile",
                   tiledTranspose("float32", 32, 33), &LineCost::sectors);
    }

    void theOtherOrderForAThreadToARow()
    {
        const QString body = "s = float32(0)\nfor j in range(64):\n    s += a[i, j]\nout[i] = s";
        verifyCure({body, kSquare, "float32[64]:zeros", "1", "64"}, "store it column-major",
                   {body, "float32[64,64,F]:arange", "float32[64]:zeros", "1", "64"}, &LineCost::sectors);
    }

    void aGridStrideLoop()
    {
        const auto copying = [](const QString& index) {
            return Variant{QString("for j in range(16):\n    out[%1] = a[%1]").arg(index), "int32[1024]:arange",
                           "int32[1024]:zeros", "1", "64"};
        };
        verifyCure(copying("i * 16 + j"), "grid-stride loop", copying("j * 64 + i"), &LineCost::sectors);
    }

    void anArrayForEachField()
    {
        verifyCure({"out[i] = a[i].x", "{x:int32,v:int32[15]}[64]:arange", "int32[64]:zeros", "1", "64"},
                   "array of its own", {"out[i] = a[i]", "int32[64]:arange", "int32[64]:zeros", "1", "64"},
                   &LineCost::sectors);
    }

    void groupingScatteredIndices()
    {
        const auto copying = [](const QString& index) {
            return Variant{"j = " + index + "\nout[j] = a[j]", "int32[1024]:arange", "int32[1024]:zeros", "4", "256"};
        };
        verifyCure(copying("i * (i + 1) // 2 % 1024"), "sort or group", copying("i"), &LineCost::sectors);
    }

    void aWiderBlock()
    {
        verifyCure({"out[y, x] = a[y, x]", kSquare, kSquareOut, "32,2", "2,32"}, "32 threads wide",
                   {"out[y, x] = a[y, x]", kSquare, kSquareOut, "2,32", "32,2"}, &LineCost::sectors);
        QVERIFY(
            !allAdvice(counted({"v = a[y, x]\nout[x, y] = v", kSquare, kSquareOut, "16,8", "4,8"})).contains("wide"));
    }

    void paddedRows()
    {
        const QString body = "v = a[y, x]\nout[y, x] = v";
        verifyCure({body, "uint8[64,65]:ones", "uint8[64,64]:zeros", "2,8", "32,8"}, "multiple of 32 bytes",
                   {body, "uint8[64,96]:ones", "uint8[64,64]:zeros", "2,8", "32,8"}, &LineCost::sectors);
    }

    void aPaddedTile()
    {
        verifyCure(tiledTranspose("float32", 32, 32), "by one element", tiledTranspose("float32", 32, 33),
                   &LineCost::bankConflicts);
        verifyCure(tiledTranspose("float32", 16, 16), "by 2 elements", tiledTranspose("float32", 16, 18),
                   &LineCost::bankConflicts);
        verifyCure(tiledTranspose("uint8", 32, 32), "by 4 elements", tiledTranspose("uint8", 32, 36),
                   &LineCost::bankConflicts);
    }

    void neighboursInASharedVector()
    {
        const auto staging = [](const QString& index) {
            return Variant{QString("s = cuda.shared.array(1024, int32)\ns[%1] = a[t]\nout[t] = s[%1]").arg(index),
                           "int32[32]:arange", "int32[32]:zeros", "1", "32"};
        };
        verifyCure(staging("t * 32"), "use neighbouring elements", staging("t"), &LineCost::bankConflicts);
    }

    void combiningAtomicsInTheWarp()
    {
        verifyCure(
            {"cuda.atomic.add(out, 0, a[i])", "int32[64]:arange", "int32[1]:zeros", "1", "64"}, "combine values",
            {"v = a[i]\nfor d in (16, 8, 4, 2, 1):\n    v += cuda.shfl_down_sync(0xFFFFFFFF, v, d)\nif t % 32 == 0:\n"
             "    cuda.atomic.add(out, 0, v)",
             "int32[64]:arange", "int32[1]:zeros", "1", "64"},
            &LineCost::atomicCollisions);
        QCOMPARE(
            allAdvice(counted({"cuda.atomic.cas(out, 0, 0, a[i])", "int32[64]:ones", "int32[1]:zeros", "1", "64"})),
            "");
    }

    void float32Literals()
    {
        const std::string ones = "float32[64]:ones";
        verifyCure({"v = a[i] * a[i]\nout[i] = v * 0.5", ones, ones, "1", "64"}, "computes in float64",
                   {"v = a[i] * a[i]\nout[i] = v * float32(0.5)", ones, ones, "1", "64"}, &LineCost::flops64);
        QCOMPARE(allAdvice(counted({"v = a[i] * a[i]\nout[i] += v", ones, "float64[64]:ones", "1", "64"})), "");
    }

    void narrowOperandsOfARemainder()
    {
        const QString body = "for d in range(2, 50):\n    out[i] += %1 % d == 0";
        verifyCure({body.arg("a[i]"), "int64[64]:arange", "int32[64]:zeros", "1", "64"}, "64-bit integer remainder",
                   {body.arg("int32(a[i])"), "int64[64]:arange", "int32[64]:zeros", "1", "64"}, nullptr);
    }

    void oneBranchForNeighbours()
    {
        verifyCure({"if i % 4 == 0:\n    out[i // 4] = a[i // 4]", "int32[64]:arange", "int32[64]:zeros", "1", "256"},
                   "same path", {"if i < 64:\n    out[i] = a[i]", "int32[64]:arange", "int32[64]:zeros", "1", "256"},
                   &LineCost::executions);
    }
};

KS_TEST_SUITE(TestCostAdvice)
} // namespace ks::test
#include "tst_cost_advice.moc"
