#include "tests/sim/harness.h"
#include "tests/support/suite.h"

using namespace ks;
using namespace ks::test;

class TestFindings : public QObject {
    Q_OBJECT
private slots:
    void aFindingNamesItsThread()
    {
        const ThreadId found = threadNamedIn("thread (3, 1) of block 7 in launch 2 wrote it").value_or(ThreadId{});
        QVERIFY((found == ThreadId{1, {7, 0, 0}, {3, 1, 0}}));
        QVERIFY(!threadNamedIn("no thread wrote it"));
    }
    void findings_data();
    void findings();
    void spinLocks_data();
    void spinLocks();
    void largeLaunchOnManyThreads();
    void oneBarrierThroughTwoCalls();
    void gridBarrierNeedsResidentBlocks();
    void verdictIgnoresWhichBlockReads();
    void ticketsOnManyThreads();
    void waitingForEarlierBlocksIsNoRace();

private:
    static void addBoundsRows();
    static void addRaceRows();
    static void addOrderedRows();
    static void addAtomicOrderRows();
    static void addPeekRows();
    static void addBarrierRows();
    static void addUnsetRows();
};

namespace {
/// The body starts on line 9, and runs in two blocks of 64 threads.
SimJob findingsJob(const QString& body)
{
    const std::string head = R"(
@cuda.jit
def k(x, m, out, flag):
    s = cuda.shared.array(64, int32)
    t = cuda.threadIdx.x
    b = cuda.blockIdx.x
    i = cuda.grid(1)
    # The row follows.
    )";
    return {head + QString(body).replace("\n", "\n    ").toStdString(),
            {"x=int32[128]:arange", "m=int32[4,8]:zeros", "out=int32[130]:zeros", "flag=int32[2]:zeros"},
            "2",
            "64"};
}

void findingRow(const char* name, const char* body, const char* findings, const char* words = "")
{
    QTest::newRow(name) << body << findings << words;
}
} // namespace

void TestFindings::addBoundsRows()
{
    findingRow("past the end", "out[i] = x[i + 2]", "out-of-bounds@9",
               "thread 62 of block 1 reads x[128] (shape (128,)): index 128 is out of bounds for axis 0 with size 128 "
               "(and 1 more like it)");
    findingRow("into the next row", "if i < 9:\n    out[i] = m[1, i]", "out-of-bounds@10",
               "m[1, 8] (shape (4, 8)): index 8 is out of bounds for axis 1");
    findingRow("a row that is not there", "if i == 4:\n    out[i] = m[i][0]", "out-of-bounds@10",
               "index 4 is out of bounds for axis 0");
    findingRow("beyond a slice", "v = x[4:8]\nif i == 4:\n    out[i] = v[i]", "out-of-bounds@11",
               "v[4] (shape (4,), a view of 'x')");
    findingRow("too far from the end", "if i == 0:\n    out[0] = m[0, x[i] - 9]", "out-of-bounds@10", "index -9 is");
    findingRow("shared", "s[t + 1] = 1", "out-of-bounds@9", "s[64] (shared, shape (64,))");
    findingRow("a view that starts between elements", "out[i] = x[1:9].view(np.int64)[0]", "misaligned-address@9",
               "at byte 4");
    findingRow("a negative size", "a = np.empty(x[i] - 1, np.int32)\nout[i] = a.size", "allocation-failed@9",
               "shape (-1,)");
    findingRow("counting from the end is fine", "out[i] = x[-1 - i]", "");
    findingRow("a guard in the same expression is fine", "out[i] = i < 4 and m[i, 0] == 0", "");
    findingRow("a failed assert", "assert i != 70, 'seventy'", "assertion@9", "thread 6 of block 1");
}

void TestFindings::addRaceRows()
{
    findingRow("inside a warp", "s[t] = t\nout[i] = s[t ^ 1]", "race@10",
               "race inside a warp: thread 0 of block 0 reads s[1] (shared, shape (64,)), which thread 1 of block 0 "
               "writes on line 9");
    findingRow("between warps", "s[t] = t\ncuda.syncwarp()\nif t >= 32:\n    out[i] = s[t - 32]", "race@12",
               "between warps");
    findingRow("a write after a read", "s[t] = t\ncuda.syncthreads()\nv = s[t ^ 1]\ns[t] = v", "race@12", "on line 11");
    findingRow("a write after many reads",
               "s[t] = t\ncuda.syncthreads()\nv = s[0]\ncuda.syncwarp()\nif t == 63:\n    s[0] = v", "race@14");
    findingRow("between blocks", "if b == 0:\n    x[t] = 1\ncuda.syncthreads()\nif b == 1:\n    out[t] = x[t]",
               "race@13", "between blocks");
    findingRow("a sum with no atomic", "flag[0] += x[i]", "race@9");
    findingRow("lanes of one store", "if i < 2:\n    flag[0] = i", "race@10", "inside a warp");
    findingRow("blocks overwrite each other", "out[t] = i", "race@9", "between blocks");
    findingRow("a read beside atomics", "cuda.atomic.add(flag, 0, 1)\nout[i] = flag[0]", "race@10",
               "atomically updates");
    findingRow("clearing beside atomics", "s[t] = 0\ncuda.atomic.add(s, t // 2, 1)", "race@10");
    findingRow("half a warp is not the other half",
               "s[t] = t\ncuda.syncwarp(0xFFFF if t % 32 < 16 else 0xFFFF0000)\nout[i] = s[t ^ 16]", "race@11");
    findingRow("a flag with no fence",
               "if i == 0:\n    x[0] = 5\n    cuda.atomic.exch(flag, 0, 1)\nif i == 64:\n"
               "    while cuda.atomic.add(flag, 0, 0) == 0:\n        pass\n    out[0] = x[0]",
               "race@15", "threadfence");
    findingRow("a block's fence does not reach another block",
               "if i == 0:\n    x[0] = 5\n    cuda.threadfence_block()\n    cuda.atomic.exch(flag, 0, 1)\nif i == 64:\n"
               "    while cuda.atomic.add(flag, 0, 0) == 0:\n        pass\n    out[0] = x[0]",
               "race@16");
    findingRow("equal values are only a note", "flag[1] = m[0, 0] + 1", "same-value-write@9", "note:");
}

void TestFindings::addOrderedRows()
{
    findingRow("a barrier orders a block", "s[t] = t\ncuda.syncthreads()\nout[i] = s[63 - t]", "");
    findingRow("a barrier orders global memory too", "x[i] = t\ncuda.syncthreads()\nout[i] = x[i ^ 63]", "");
    findingRow("syncwarp orders a warp", "s[t] = t\ncuda.syncwarp()\nout[i] = s[t ^ 31]", "");
    findingRow("syncwarp orders its mask",
               "s[t] = t\ncuda.syncwarp(0xFFFF if t % 32 < 16 else 0xFFFF0000)\nout[i] = s[t ^ 15]", "");
    findingRow("an unlock by a plain store after a fence",
               "while cuda.atomic.cas(flag, 0, 0, 1) != 0:\n    pass\ncuda.threadfence()\nx[0] += 1\n"
               "cuda.threadfence()\nflag[0] = 0",
               "");
    findingRow("a grid barrier orders blocks", "x[i] = t\ncuda.cg.this_grid().sync()\nout[i] = x[127 - i]", "");
    findingRow("everyone may raise one flag", "if x[i] > 3:\n    flag[0] = 1", "");
    findingRow("a look before an atomic", "if x[i] > flag[0]:\n    cuda.atomic.max(flag, 0, x[i])", "");
    findingRow("a flag after a fence",
               "if i == 64:\n    x[0] = 5\n    cuda.threadfence()\n    cuda.atomic.exch(flag, 0, 1)\nif i == 0:\n"
               "    while cuda.atomic.add(flag, 0, 0) == 0:\n        pass\n    out[0] = x[0]",
               "");
    findingRow(
        "the last block gathers",
        "x[i] = 1\ncuda.syncthreads()\nif t == 0:\n    cuda.threadfence()\n    s[0] = cuda.atomic.add(flag, 0, 1)\n"
        "cuda.syncthreads()\nif s[0] == 1:\n    out[t] = x[t] + x[t + 64]",
        "");
}

void TestFindings::addAtomicOrderRows()
{
    findingRow("the last block resets the counter",
               "if t == 0:\n    x[b] = 1\n    cuda.threadfence()\n    s[0] = cuda.atomic.add(flag, 0, 1)\n"
               "cuda.syncthreads()\nif s[0] == 1 and t == 5:\n    out[0] = x[0] + x[1]\n    flag[0] = 0",
               "");
    findingRow("the last ticket resets it with no fence", "if cuda.atomic.add(flag, 0, 1) == 127:\n    flag[0] = 0",
               "");
    findingRow("an earlier ticket resets it", "if cuda.atomic.add(flag, 0, 1) == 100:\n    flag[0] = 0", "race@10");
    findingRow("the last block by number resets it",
               "if t == 0:\n    cuda.threadfence()\n    r = cuda.atomic.add(flag, 0, 1)\n    if b == 1 and r >= 0:\n"
               "        flag[0] = 0",
               "race@11", "last to first");
    findingRow("a lock whose result is ignored",
               "if t == 0:\n    cuda.atomic.cas(flag, 0, 0, 1)\n    x[0] += 1\n    cuda.threadfence()\n"
               "    cuda.atomic.exch(flag, 0, 0)",
               "race@11", "tests the atomic's result");
    findingRow("a store hidden behind one of the same value",
               "if t == 0:\n    flag[0] = 0\n    if b == 1:\n        flag[0] = 1", "race@10", "last to first");
    findingRow("a race is not also called harmless", "s[0] = 0\ncuda.syncthreads()\ns[0] += 1", "race@11",
               "cuda.atomic.add");
}

void TestFindings::addPeekRows()
{
    findingRow("a look whose value is stored",
               "v = flag[0]\nif x[i] > v:\n    cuda.atomic.max(flag, 0, x[i])\nout[i] = v", "race@11");
    findingRow("a look whose value only the first thread stores",
               "if i == 0:\n    out[0] = flag[0]\nif x[i] > flag[0]:\n    cuda.atomic.max(flag, 0, x[i])", "race@12");
    findingRow("a look that decides on a store",
               "if x[i] > flag[0]:\n    cuda.atomic.max(flag, 0, x[i])\n    out[i] = i", "race@10");
    findingRow("a look that decides through a variable",
               "won = 0\nif x[i] > flag[0]:\n    cuda.atomic.max(flag, 0, x[i])\n    won = 1\nout[i] = won", "race@11");
    findingRow("a look that decides on a return",
               "if x[i] < flag[0]:\n    return\ncuda.atomic.max(flag, 0, x[i])\nout[i] = i", "race@11");
    findingRow("a look whose variable is used again",
               "v = flag[0]\nif x[i] > v:\n    cuda.atomic.max(flag, 0, x[i])\nv = x[i]\nout[i] = v", "");
    findingRow("a look that raises flags",
               "j = i % 8\nif i > x[j]:\n    cuda.atomic.max(x, j, i)\n    out[j] = 1\n    flag[0] = 1", "");
    findingRow("a look that the atomic confirms",
               "if flag[0] == 0:\n    if cuda.atomic.cas(flag, 0, 0, 1) == 0:\n        out[0] = i", "");
    findingRow("the first guess of a cas loop",
               "old = flag[0]\nwhile True:\n    guess = old\n    old = cuda.atomic.cas(flag, 0, guess, guess + 2)\n"
               "    if old == guess:\n        break\nout[i] = guess",
               "");
}

void TestFindings::addBarrierRows()
{
    findingRow("a barrier in a branch", "if t < 16:\n    cuda.syncthreads()\nout[i] = 1", "divergent-barrier@10",
               "went past it");
    findingRow("a barrier in each arm", "if t < 32:\n    cuda.syncthreads()\nelse:\n    cuda.syncthreads()",
               "divergent-barrier@10", "line 12");
    findingRow("unequal rounds", "for j in range(t % 2 + 1):\n    cuda.syncthreads()", "divergent-barrier@10");
    findingRow("returned threads do not count", "if t >= 40:\n    return\ncuda.syncthreads()\nout[i] = 1", "");
    findingRow("nor if they return in a loop",
               "for j in range(64):\n    if t == j:\n        return\n    cuda.syncthreads()", "");
    findingRow("nor if a last guard ends them", "if t < 40:\n    s[t] = t\n    cuda.syncthreads()\n    out[i] = s[0]",
               "");
    findingRow("a branch inside a last guard", "if t < 40:\n    if t < 8:\n        cuda.syncthreads()\n    out[i] = 1",
               "divergent-barrier@11");
    findingRow("a whole block may skip it", "if b == 1:\n    cuda.syncthreads()", "");
    findingRow("a mask without the caller", "out[i] = cuda.shfl_sync(0xFFFF, t, 0)", "bad-mask@9",
               "leaves out its own lane, 16");
    findingRow("a mask with absentees", "if t % 32 < 8:\n    out[i] = cuda.shfl_sync(0xFFFFFFFF, t, 0)\nx[i] = 0",
               "bad-mask@10", "names lane 8");
    findingRow("a source outside the mask", "if t % 32 < 8:\n    out[i] = cuda.shfl_sync(0xFF, t, 9)", "bad-mask@10",
               "lane 9");
    findingRow("a reduction over part of a warp",
               "if t % 32 < 8:\n    v = t\n    for d in (4, 2, 1):\n        v += cuda.shfl_down_sync(0xFF, v, d)\n"
               "    if t == 0:\n        out[b] = v",
               "");
    findingRow("a shuffle against a barrier",
               "if t < 8:\n    out[i] = cuda.shfl_sync(0xFFFFFFFF, t, 0)\ncuda.syncthreads()", "deadlock@10",
               "waits at this shuffle");
    findingRow("a lock that is never released", "while cuda.atomic.cas(flag, 0, 0, 1) != 0:\n    pass", "deadlock@9",
               "spins");
    findingRow("a flag that nobody sets", "while flag[0] == 0:\n    pass", "deadlock@9");
}

void TestFindings::addUnsetRows()
{
    findingRow("unset shared memory", "if t < 60:\n    s[t] = t\ncuda.syncthreads()\nout[i] = s[t]",
               "uninitialized-read@12", "s[60]");
    findingRow("another block's shared memory", "if b == 0:\n    s[t] = t\nout[i] = s[t]", "uninitialized-read@11",
               "of block 1");
    findingRow("counting into unset memory", "cuda.atomic.add(s, t, 1)", "uninitialized-read@9");
    findingRow("unset local memory", "a = cuda.local.array(2, int32)\na[t % 2] = 1\nout[i] = a[0]",
               "uninitialized-read@11", "thread 1 of block 0");
    findingRow("an empty allocation", "a = np.empty(2, np.int32)\nout[i] = a[1]", "uninitialized-read@10", "a[1]");
    findingRow("a leak", "a = np.zeros(2, np.int32)\nassert i != 3\nout[i] = a[1]", "assertion@10 leak@9", "8 bytes");
}

void TestFindings::findings_data()
{
    QTest::addColumn<QString>("body");
    QTest::addColumn<QString>("findings");
    QTest::addColumn<QString>("words");
    addBoundsRows();
    addRaceRows();
    addOrderedRows();
    addAtomicOrderRows();
    addPeekRows();
    addBarrierRows();
    addUnsetRows();
}

void TestFindings::findings()
{
    QFETCH(QString, body);
    QFETCH(QString, findings);
    QFETCH(QString, words);
    const SimResult run = checked(findingsJob(body));
    QVERIFY2(run.findings() == findings && run.text().contains(words), qPrintable("found: " + run.text()));
}

void TestFindings::spinLocks_data()
{
    QTest::addColumn<QString>("lock");
    QTest::addColumn<QString>("fence");
    QTest::addColumn<QString>("findings");
    QTest::newRow("one lock") << "0"
                              << "cuda.threadfence()"
                              << "";
    QTest::newRow("no fence") << "0"
                              << "pass"
                              << "race@7";
    QTest::newRow("a lock for each block protects nothing") << "cuda.blockIdx.x"
                                                            << "cuda.threadfence()"
                                                            << "race@7";
}

void TestFindings::spinLocks()
{
    QFETCH(QString, lock);
    QFETCH(QString, fence);
    const QString source = QString(R"(
@cuda.jit
def k(locks, total):
    for _ in range(12):
        while cuda.atomic.cas(locks, %1, 0, 1) != 0:
            pass
        total[0] += 1
        %2
        cuda.atomic.exch(locks, %1, 0))")
                               .arg(lock, fence);
    const SimJob job{source.toStdString(), {"locks=int32[3]:zeros", "total=int32[1]:zeros"}, "3", "70"};
    const SimResult run = checked(job);
    QTEST(run.findings(), "findings");
    QCOMPARE(run.values<int>("total")[0], 12 * 210);
    if (lock == "0")
        QCOMPARE(simulated(job).values<int>("total")[0], 12 * 210);
}

void TestFindings::largeLaunchOnManyThreads()
{
    SimJob job{R"(
@cuda.jit
def k(x, out, seen, shift):
    i = cuda.grid(1)
    seen[0] = 1
    x[i] += 1
    if i < out.size - shift:
        out[i] = x[i + shift] + (out[i] if shift else 0))",
               {"x=int32[262144]:arange", "out=int32[262144]:zeros out", "seen=int32[1]:zeros", "shift=0"},
               "1024",
               "256"};
    job.control.threads = 4;
    QCOMPARE(checked(job).text(), "");
    job.arguments.back() = "shift=256";
    const SimResult run = checked(job);
    QVERIFY2(run.findings().startsWith("race@") && run.findings().endsWith(" uninitialized-read@8 unwritten-output@8"),
             qPrintable(run.text()));
    QVERIFY(run.text().contains("no thread writes 256 of its 262144 elements, starting with out[261888]"));
    QCOMPARE(run.diagnostics.back().fixes.at(0).setupEdits, (std::vector<SetupEdit>{{"hint:out", "inout"}}));
}

void TestFindings::oneBarrierThroughTwoCalls()
{
    const SimResult run = checked({R"(
@cuda.jit(device=True)
def wait():
    cuda.syncthreads()
@cuda.jit
def k(x):
    if cuda.threadIdx.x < 5:
        wait()
    else:
        wait())",
                                   {"x=int32[1]:zeros"}});
    QCOMPARE(run.findings(), "divergent-barrier@4");
}

void TestFindings::gridBarrierNeedsResidentBlocks()
{
    SimJob job{"\n@cuda.jit\ndef k(x):\n    cuda.cg.this_grid().sync()", {"x=int32[1]:zeros"}, "264", "1024"};
    QVERIFY(simulated(job).finished);
    job.grid = "265";
    QCOMPARE(simulated(job).findings(), "grid-too-large@4");
}

void TestFindings::verdictIgnoresWhichBlockReads()
{
    for (const char* ticket : {"", "tickets[b] = "}) {
        for (int pair = 0; pair < 9; ++pair) {
            const int reader = pair / 3;
            const int writer = pair % 3;
            const QString source = QString(R"(
@cuda.jit
def k(part, count, tickets, out):
    b = cuda.blockIdx.x
    part[b] = b
    cuda.threadfence()
    %1cuda.atomic.add(count, 0, 1)
    if b == %2:
        out[0] = part[%3])")
                                       .arg(ticket)
                                       .arg(reader)
                                       .arg(writer);
            const SimResult run = checked(
                {source.toStdString(),
                 {"part=int32[3]:zeros", "count=int32[1]:zeros", "tickets=int32[3]:zeros", "out=int32[1]:zeros"},
                 "3",
                 "1"});
            QVERIFY2(run.findings().startsWith("race@") == (reader != writer), qPrintable(source + '\n' + run.text()));
            QCOMPARE(run.values<int>("count")[0], 3);
        }
    }
}

void TestFindings::ticketsOnManyThreads()
{
    SimJob job{R"(
@cuda.jit
def k(count, done):
    if cuda.atomic.add(count, 0, 1) == cuda.gridsize(1) - 1:
        count[0] = 0
        done[0] += 1)",
               {"count=int32[1]:zeros", "done=int32[1]:zeros"},
               "256",
               "256"};
    job.control.threads = 4;
    const SimResult run = checked(job);
    QCOMPARE(run.text(), "");
    QCOMPARE(run.values<int>("done")[0], 1);
}

void TestFindings::waitingForEarlierBlocksIsNoRace()
{
    // More blocks than a GPU holds at once, so the kernel ends only if the early ones are allowed to start.
    const SimResult run = checked({R"(
@cuda.jit
def k(sums, ready):
    b = cuda.blockIdx.x
    if b > 0:
        while cuda.atomic.add(ready, b - 1, 0) == 0:
            pass
        sums[b] += sums[b - 1]
    cuda.threadfence()
    cuda.atomic.exch(ready, b, 1))",
                                   {"sums=int32[5000]:ones", "ready=int32[5000]:zeros"},
                                   "5000",
                                   "1"});
    QCOMPARE(run.text(), "");
    QCOMPARE(run.values<int>("sums").back(), 5000);
}

KS_TEST_SUITE(TestFindings)
#include "tst_findings.moc"
