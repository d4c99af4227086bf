#include "tests/sim/harness.h"
#include "tests/support/suite.h"

#include <cmath>

using namespace ks;
using namespace ks::test;

class TestExecution : public QObject {
    Q_OBJECT
private slots:
    void lanesPartAndMeet();
    void recursionDiverges();
    void endlessRecursionIsReported();
    void barrierInsideACall();
    void printsInOrderOfThreads();
    void fusesOnlyWhenAsked();
    void flushesOnlyWhenAsked();
    void countsAllocations();
    void wildIndicesEndTheLaunch_data();
    void wildIndicesEndTheLaunch();
    void aRaiseIsAWarningUnlessDebugging();
    void stopsAnEndlessLoop();
    void laterBlockFreesEarlierOne();
    void hostThreadsShareAtomics();
};

void TestExecution::lanesPartAndMeet()
{
    const SimResult run = simulated({R"(
@cuda.jit
def k(steps, together):
    i = cuda.grid(1)
    n = i + 1
    for count in range(1000):
        if n == 1:
            break
        if n % 2 == 0:
            n //= 2
            continue
        n = 3 * n + 1
    steps[i] = count
    together[i] = cuda.activemask())",
                                     {"steps=int32[80]:zeros", "together=uint32[80]:zeros"},
                                     "2",
                                     "40"});
    for (int thread = 0; thread < 80; ++thread) {
        int steps = 0;
        for (int n = thread + 1; n != 1; ++steps)
            n = n % 2 == 0 ? n / 2 : 3 * n + 1;
        QCOMPARE(run.values<int>("steps")[thread], steps);
        QCOMPARE(run.values<uint>("together")[thread], thread % 40 < 32 ? 0xFFFFFFFFU : 0xFFU);
    }
}

void TestExecution::recursionDiverges()
{
    const SimResult run = simulated({R"py(
@cuda.jit("int64(int64)", device=True)
def fib(n):
    if n < 2:
        return n
    return fib(n - 1) + fib(n - 2)
@cuda.jit
def k(out):
    i = cuda.grid(1)
    out[i] = fib(i))py",
                                     {"out=int32[10]:zeros"},
                                     "1",
                                     "10"});
    QCOMPARE(run.values<int>("out"), (std::vector{0, 1, 1, 2, 3, 5, 8, 13, 21, 34}));
}

void TestExecution::endlessRecursionIsReported()
{
    const SimResult run = simulated({R"py(
@cuda.jit("int64(int64)", device=True)
def down(n):
    if n == 0:
        return 0
    return down(n - 2) + 1
@cuda.jit
def k(out):
    out[0] = down(1))py",
                                     {"out=int32[1]:zeros"}});
    QCOMPARE(run.findings(), "stack-overflow@6");
    QVERIFY(!run.finished);
}

void TestExecution::barrierInsideACall()
{
    const SimResult run = checked({R"(
@cuda.jit(device=True)
def total(s, t, value):
    s[t] = value
    step = 64
    while step > 0:
        cuda.syncthreads()
        if t < step:
            s[t] += s[t + step]
        step //= 2
    cuda.syncthreads()
    result = s[0]
    cuda.syncthreads()
    return result
@cuda.jit
def k(out):
    s = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    a = total(s, t, t)
    out[cuda.grid(1)] = a + total(s, t, 1))",
                                   {"out=int32[256]:zeros out"},
                                   "2",
                                   "128"});
    QCOMPARE(run.text(), "");
    QCOMPARE(run.values<int>("out"), std::vector(256, 127 * 64 + 128));
}

void TestExecution::printsInOrderOfThreads()
{
    const SimResult run = simulated({R"(
@cuda.jit
def k(x):
    i = cuda.grid(1)
    print("{at}", i, x[i] / 2))",
                                     {"x=int32[3]:arange"},
                                     "3",
                                     "1"});
    QCOMPARE(run.output, "{at} 0 0.000000\n{at} 1 0.500000\n{at} 2 1.000000\n");
}

void TestExecution::fusesOnlyWhenAsked()
{
    SimJob job{R"(
@cuda.jit
def k(out, a):
    b = a + out[0]
    out[0] = b * b - a * a)",
               {"out=float32[1]:zeros", "a=float32:0.1"},
               "1",
               "1"};
    const volatile float square = 0.1F * 0.1F;
    QVERIFY(simulated(job).values<float>("out")[0] == std::fma(0.1F, 0.1F, -square));
    job.options.fusedMultiplyAdd = false;
    QVERIFY(simulated(job).values<float>("out")[0] == 0);
}

void TestExecution::flushesOnlyWhenAsked()
{
    SimJob job{R"(
@cuda.jit
def k(out, a):
    out[0] = out[0] * a * a)",
               {"out=float32[1]:ones", "a=float32:1e-20"},
               "1",
               "1"};
    QCOMPARE(std::fpclassify(simulated(job).values<float>("out")[0]), FP_SUBNORMAL);
    job.options.flushToZero = true;
    QCOMPARE(std::fpclassify(simulated(job).values<float>("out")[0]), FP_ZERO);
}

void TestExecution::countsAllocations()
{
    const SimResult run = checked({R"(
@cuda.jit(device=True)
def filled(n):
    a = np.zeros(n, np.int32)
    a[n - 1] = n
    return a
@cuda.jit
def k(out):
    i = cuda.grid(1)
    for n in range(1, 4):
        a = filled(n)
        tail = a[n - 1:]
        a = filled(1)
        out[i] += tail[0] + a[0])",
                                   {"out=int32[4]:zeros"},
                                   "1",
                                   "4"});
    QCOMPARE(run.text(), "");
    QCOMPARE(run.values<int>("out"), std::vector(4, 9));
    const MemoryStats& heap = run.allocations;
    QCOMPARE((std::vector{heap.alloc, heap.free, heap.miAlloc, heap.miFree}), std::vector<std::int64_t>(4, 24));
    QCOMPARE(heap.liveBytes, 0);
}

void TestExecution::wildIndicesEndTheLaunch_data()
{
    QTest::addColumn<QString>("statement");
    QTest::addColumn<QString>("index");
    for (const char* statement : {"x[0] = x[n]", "x[n] = 1", "cuda.atomic.add(x, n, 1)", "s[n] = 1", "own[n] = 1"}) {
        for (const char* index : {"8", "-9", "1000000000000", "-9223372036854775000"})
            QTest::addRow("%s with %s", statement, index) << statement << index;
    }
}

void TestExecution::wildIndicesEndTheLaunch()
{
    QFETCH(QString, statement);
    QFETCH(QString, index);
    const SimResult run = simulated({R"(
@cuda.jit
def k(x, n):
    s = cuda.shared.array(8, int32)
    own = cuda.local.array(8, int32)
    )" + statement.toStdString(),
                                     {"x=int32[8]:zeros", "n=int64:" + index.toStdString()}});
    QCOMPARE(run.findings(), "out-of-bounds@6");
    QVERIFY(!run.finished);
}

void TestExecution::aRaiseIsAWarningUnlessDebugging()
{
    SimJob job{R"(
@cuda.jit
def k(x):
    i = cuda.grid(1)
    if i == 1:
        raise ValueError("one")
    x[i] = 7)",
               {"x=int32[3]:zeros"},
               "1",
               "3"};
    const SimResult plain = simulated(job);
    QCOMPARE(plain.findings(), "thread-raised@6");
    QVERIFY2(plain.text().contains("warning: ValueError: one, in thread 1"), qPrintable(plain.text()));
    QCOMPARE(plain.values<int>("x"), (std::vector{7, 0, 7}));
    job.options.debug = true;
    QCOMPARE(simulated(job).findings(), "assertion@6");
}

void TestExecution::stopsAnEndlessLoop()
{
    for (const char* body : {"pass", "x[0] += 1"}) {
        std::atomic<bool> stop = false;
        SimJob job{
            std::string("\n@cuda.jit\ndef k(x):\n    while x[1] == 0:\n        ") + body, {"x=int32[2]:zeros"}, "4"};
        job.control = {.stop = &stop, .progress = [&stop](double) { stop = true; }};
        QVERIFY(!simulated(job).finished);
        QVERIFY(stop);
    }
}

void TestExecution::laterBlockFreesEarlierOne()
{
    for (const int threads : {1, 3}) {
        SimJob job{R"(
@cuda.jit
def k(turn, order):
    b = cuda.gridDim.x - 1 - cuda.blockIdx.x
    while cuda.atomic.add(turn, 0, 0) != b:
        pass
    order[b] = cuda.blockIdx.x
    cuda.threadfence()
    cuda.atomic.add(turn, 0, 1))",
                   {"turn=int32[1]:zeros", "order=int32[6]:zeros"},
                   "6",
                   "1"};
        job.control.threads = threads;
        QCOMPARE(simulated(job).values<int>("order"), (std::vector{5, 4, 3, 2, 1, 0}));
    }
}

void TestExecution::hostThreadsShareAtomics()
{
    SimJob job{R"(
@cuda.jit
def k(bins):
    cuda.atomic.add(bins, cuda.grid(1) % 4, 1))",
               {"bins=float32[4]:zeros"},
               "1000",
               "256"};
    job.control.threads = 4;
    const SimResult run = checked(job);
    QCOMPARE(run.text(), "");
    QCOMPARE(run.values<float>("bins"), std::vector(4, 64000.0F));
}

KS_TEST_SUITE(TestExecution)
#include "tst_execution.moc"
