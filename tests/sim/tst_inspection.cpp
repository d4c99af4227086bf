#include "tests/sim/harness.h"
#include "tests/support/suite.h"

using namespace ks;
using namespace ks::test;

class TestInspection : public QObject {
    Q_OBJECT
private slots:
    void tracesOneThread();
    void cutsAnEndlessTraceShort();
    void findsAnElementsWriter();
    void countsEachLine();
    void pricesTransposes();
    void countsCollisions();
    void scalesUpASample();
};

namespace {
SimJob transposeJob(int padding)
{
    SimJob job{R"(
@cuda.jit
def k(a, naive, tiled):
    tile = cuda.shared.array((32, )" +
                   std::to_string(32 + padding) + R"(), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    x, y = cuda.grid(2)
    naive[x, y] = a[y, x]
    tile[ty, tx] = a[y, x]
    cuda.syncthreads()
    tiled[x - tx + ty, y - ty + tx] = tile[tx, ty])",
               {"a=float32[128,128]:arange", "naive=float32[128,128]:zeros", "tiled=float32[128,128]:zeros"},
               "4,4",
               "32,32"};
    job.check.countCosts = true;
    return job;
}
} // namespace

void TestInspection::tracesOneThread()
{
    SimJob job{R"(
@cuda.jit(device=True)
def twice(v):
    return 2 * v
@cuda.jit
def k(out, scale):
    i = cuda.grid(1)
    for j in range(i % 4):
        if j == 1:
            out[i] = twice(j) * scale)",
               {"out=float32[128]:zeros", "scale=float32:1.5"},
               "2",
               "64"};
    job.check.traceThread = ThreadId{0, {1, 0, 0}, {34, 0, 0}};
    QStringList steps;
    for (const TraceStep& step : simulated(job).check.trace) {
        std::string text = std::string(step.depth, '>') + std::to_string(step.line);
        for (const auto& [name, value] : step.changes)
            text.append(" ").append(name).append("=").append(value);
        steps << QString::fromStdString(text);
    }
    QCOMPARE(steps.join("; "), "6 out=<out: float32 (128,)> scale=1.5; 7 i=98; 8 j=0; 9; 8 j=1; 9; 10; >3 v=1; >4; "
                               "10 out[98]=3.0; 8");
}

void TestInspection::cutsAnEndlessTraceShort()
{
    SimJob job{R"(
@cuda.jit
def k(out):
    for j in range(50000):
        out[0] += 1)",
               {"out=int32[1]:zeros"},
               "1",
               "1"};
    job.check.traceThread = ThreadId{};
    const SimResult run = simulated(job);
    QVERIFY(run.check.traceTruncated);
    QCOMPARE(run.values<int>("out")[0], 50000);
}

void TestInspection::findsAnElementsWriter()
{
    const LaunchPlan plan = planOf(transposeJob(0));
    const std::optional<ElementWriter> writer =
        simulated(plan, {.findWriter = ElementId{1, 70 * 128 + 33}}).check.writer;
    QCOMPARE(writer.value_or(ElementWriter{}).line, 7);
    QVERIFY((writer.value_or(ElementWriter{}).thread == ThreadId{0, {2, 1, 0}, {6, 1, 0}}));
    QVERIFY(!simulated(plan, {.findWriter = ElementId{0, 5}}).check.writer);
    QVERIFY(!simulated(plan, {.findWriter = ElementId{9, 0}}).check.writer);
}

void TestInspection::countsEachLine()
{
    SimJob job{R"(
@cuda.jit
def k(x, a):
    i = cuda.grid(1)
    for j in range(3):
        x[i] = a * x[i] + a
    if i % 8 == 0:
        x[i] = x[i] * 0.1)",
               {"x=float32[128]:ones", "a=float32:2"},
               "2",
               "64"};
    job.check.countCosts = true;
    const SimResult run = simulated(job);
    const LineCost loop = run.cost(6);
    QCOMPARE(loop.executions, 12);
    QCOMPARE(loop.activeLanes, 384);
    QCOMPARE(loop.flops32, 768);
    QCOMPARE(loop.bytesRead, 1536);
    QCOMPARE(loop.bytesWritten, 1536);
    QCOMPARE(loop.sectors, 96);
    QCOMPARE(loop.idealSectors, 96);
    QCOMPARE(loop.advice, "");
    QCOMPARE(run.cost(8).executions, 4);
    QCOMPARE(run.cost(8).activeLanes, 16);
    QCOMPARE(run.cost(8).flops64, 16);
}

void TestInspection::pricesTransposes()
{
    constexpr std::int64_t warps = 128 * 128 / 32;
    const SimResult plain = simulated(transposeJob(0));
    const LineCost naive = plain.cost(7);
    QCOMPARE(naive.sectors, warps * (4 + 32));
    QCOMPARE(naive.idealSectors, warps * 8);
    const WarpPicture picture = naive.worstAccess.value_or(WarpPicture{});
    QCOMPARE(picture.array, "naive");
    QCOMPARE(picture.laneOffsets.at(1) - picture.laneOffsets.at(0), 512);
    QVERIFY2(naive.advice.starts_with("Neighbouring threads write 'naive' 512 bytes apart"), naive.advice.c_str());
    QCOMPARE(plain.cost(8).bankConflicts, 0);
    QCOMPARE(plain.cost(10).bankConflicts, warps * 31);
    QVERIFY(plain.cost(10).advice.ends_with("pad its last axis by one element."));

    const LineCost padded = simulated(transposeJob(1)).cost(10);
    QCOMPARE(padded.bankConflicts, 0);
    QCOMPARE(padded.sectors, warps * 4);
    QCOMPARE(padded.advice, "");
}

void TestInspection::countsCollisions()
{
    SimJob job{R"(
@cuda.jit
def k(bins):
    cuda.atomic.add(bins, cuda.grid(1) % 4, 1))",
               {"bins=int32[4]:zeros"},
               "1",
               "64"};
    job.check.countCosts = true;
    const LineCost cost = simulated(job).cost(4);
    QCOMPARE(cost.atomicCollisions, 2 * 28);
    QVERIFY2(cost.advice.starts_with("88% of these atomics"), cost.advice.c_str());
}

void TestInspection::scalesUpASample()
{
    SimJob job = transposeJob(0);
    const SimResult whole = simulated(job);
    job.check.sampleBlocks = 4;
    const SimResult sample = simulated(job);
    QCOMPARE(sample.check.blocksRun, 4);
    QCOMPARE(sample.check.blocksTotal, 16);
    QCOMPARE(sample.cost(7).sectors, whole.cost(7).sectors);
    QCOMPARE(sample.cost(10).executions, whole.cost(10).executions);
    QCOMPARE(checked(job).check.blocksRun, 16);
}

KS_TEST_SUITE(TestInspection)
#include "tst_inspection.moc"
