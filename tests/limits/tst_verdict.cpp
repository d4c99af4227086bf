// The rules that name a limit, and the way from samples to lines.
#include "core/cost/verdict.h"
#include "core/cuda/counters/attribution.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

namespace ks::test {
class TestVerdict : public QObject {
    Q_OBJECT

    /// A millisecond of a grid that fills the card.
    static cost::Subject fullGrid()
    {
        return {.milliseconds = 1, .blocks = 1e5, .blockThreads = 256, .residentBlocks = 8, .leastBytes = 1e9};
    }

    static std::string codeOf(Usage usage, const cost::Subject& subject = fullGrid())
    {
        usage.milliseconds = subject.milliseconds;
        usage.activeLanes = usage.activeLanes > 0 ? usage.activeLanes : 32;
        return limitCode(cost::limitOf(subject, usage));
    }

private slots:
    void eachLimitHasItsSign()
    {
        KS_COMPARE_TEXT(codeOf({.units = {.memory = 0.9, .l2 = 0.7}}), "bandwidth");
        KS_COMPARE_TEXT(codeOf({.units = {.memory = 0.5, .l2 = 0.5}}), "latency");
        KS_COMPARE_TEXT(codeOf({.units = {.memory = 0.67, .l2 = 0.82, .l1 = 0.62}}), "latency");
        KS_COMPARE_TEXT(codeOf({.units = {.memory = 0.3, .l1 = 0.9}, .sectorExcess = 4}), "uncoalesced");
        KS_COMPARE_TEXT(codeOf({.units = {.memory = 0.1, .l1 = 0.9}}), "cache");
        KS_COMPARE_TEXT(codeOf({.units = {.memory = 0.9}, .traffic = {.memory = {.read = 5e9}}}), "cache");
        KS_COMPARE_TEXT(codeOf({.units = {.l1 = 0.9, .shared = 0.81, .float32 = 0.14}}), "shared-memory");
        KS_COMPARE_TEXT(codeOf({.units = {.l1 = 0.9, .shared = 0.8}, .bankExcess = 16}), "bank-conflicts");
        KS_COMPARE_TEXT(codeOf({.units = {.memory = 0.01, .atomics = 0.33}}), "atomics");
        KS_COMPARE_TEXT(codeOf({.units = {.issue = 0.6, .float64 = 0.9}}), "float64");
        KS_COMPARE_TEXT(codeOf({.units = {.issue = 0.9, .float32 = 0.8}}), "arithmetic");
        KS_COMPARE_TEXT(codeOf({.units = {.issue = 0.9}, .activeLanes = 3}), "divergence");
        KS_COMPARE_TEXT(codeOf({}, {.milliseconds = 1}), "too-few-threads");
        KS_COMPARE_TEXT(codeOf({}, {.milliseconds = 0.003}), "launch");
    }

    void fewWarpsAreLaidAtTheirCause()
    {
        Usage sparse;
        sparse.fromCounters = true;
        sparse.occupancy = 0.3;
        cost::Subject subject = fullGrid();
        QVERIFY(cost::describeLimit(subject, sparse, Limit::Latency).advice.starts_with("Use fewer registers"));
        subject.blocks = 320;
        QVERIFY(cost::describeLimit(subject, sparse, Limit::Latency).advice.starts_with("Launch more blocks"));
    }

    void aWaitIsLaidAtTheLoadThatCausesIt()
    {
        const Listing listing{"k:\n"
                              "/*0000*/ LDG.E.64 R2, desc[UR4][R6.64] ;\n"
                              "/*0010*/ LDG.E R8, desc[UR4][R10.64] ;\n"
                              "/*0020*/ @P0 FADD R4, R3, 1 ;\n"
                              "/*0030*/ STG.E desc[UR4][R6.64], R4 ;\n"
                              "/*0040*/ EXIT ;",
                              {0, 1, 2, 3, 4, 5}};
        LaunchPlan plan;
        plan.programs.emplace_back().sourceLines = {11, 12, 13, 14, 15};
        Usage usage;
        cuda::attributeSamples(plan, {listing},
                               {{"k", 0x20, {{"long_scoreboard", 60}, {"selected", 10}}}, {"k", 0x40, {{"drain", 30}}}},
                               {}, usage);
        std::map<int, double> shares;
        for (const LineTime& line : usage.lines)
            shares[line.line] = line.share;
        QVERIFY((shares == std::map<int, double>{{11, 0.6}, {13, 0.1}, {14, 0.3}}));
        QCOMPARE(usage.instructions.at(0).row, 4); // The SASS pane shows where the warps really stood.
        QCOMPARE(usage.stalls.at("long_scoreboard"), 0.6);
    }
};

KS_TEST_SUITE(TestVerdict)
} // namespace ks::test
#include "tst_verdict.moc"
