// NVRTC and the cache, through a worker. No GPU is needed.
#include "core/cuda/toolkit.h"
#include "tests/harness/harness.h"
#include "tests/support/suite.h"

#include <csignal>
#include <filesystem>
#include <fmt/format.h>

namespace test = ks::test;

class TestCompiler : public QObject {
    Q_OBJECT
    struct Bench : test::Sandbox {
        ks::api::Engine engine;

        ks::CompileReport compile(const std::string& text,
                                  const ks::Setup& setup = test::setupOf("", {"a=int32[1]:ones"}),
                                  const char* arch = "sm_90")
        {
            const ks::api::Translation translation = ks::api::translate({path("k.cu"), text}, setup);
            return translation.fault != ks::Fault::None ? ks::CompileReport{translation.fault, translation.diagnostics}
                                                        : engine.compile(translation, {arch});
        }
    };

private slots:
    void initTestCase()
    {
        if (!test::hasNvrtc())
            QSKIP("NVRTC is not installed");
    }

    void whateverChangesTheBinaryMissesTheCache()
    {
        Bench bench;
        const std::string text = "#include \"v.h\"\n__global__ void k(int* a) { a[0] = V; }";
        bench.write("v.h", "#define V 111");
        QVERIFY(!bench.compile(text).cacheHit);
        QVERIFY(bench.compile(text).cacheHit);
        bench.write("v.h", "#define V 222");
        KS_VERIFY_CONTAINS(bench.compile(text).ptx.text, "222");
        const ks::Setup plain = test::setupOf("", {"a=int32[1]:ones"});
        QVERIFY(!bench.compile(text, plain, "sm_80").cacheHit);
        for (const ks::CompileOptions& options : {ks::CompileOptions{.fastMath = true},
                                                  {.fusedMultiplyAdd = false},
                                                  {.flushToZero = true},
                                                  {.maxRegisters = 32}}) {
            ks::Setup setup = plain;
            setup.options = options;
            const ks::CompileReport report = bench.compile(text, setup);
            QVERIFY(report.fault == ks::Fault::None && !report.cacheHit);
        }
        const ks::CacheContents contents = bench.engine.cacheContents();
        QCOMPARE(contents.entries.size(), 7U);
        KS_COMPARE_TEXT(contents.entries[0].options, "--maxrregcount=32");
        KS_COMPARE_TEXT(bench.engine.cachedSource(contents.entries[0].key), text);
        QVERIFY(
            ks::api::Engine().compile(ks::api::translate({bench.path("other.cu"), text}, plain), {"sm_90"}).cacheHit);
    }

    void aHeaderInTheWorkingFolderIsNotUsed()
    {
        const test::Scratch elsewhere;
        elsewhere.write("v.h", "#define V 1\n");
        const std::filesystem::path before = std::filesystem::current_path();
        std::filesystem::current_path(elsewhere.path(""));
        Bench bench;
        bench.write("u.h", "#include \"v.h\"\n");
        const ks::CompileReport report = bench.compile("#include \"u.h\"\n__global__ void k(int* a) { *a = V; }");
        std::filesystem::current_path(before);
        KS_VERIFY_CONTAINS(test::allText(report.diagnostics), "v.h, which was not found");
    }

    void aPrecompiledHeaderIsNeverStale()
    {
        const test::Scratch temporary;
        {
            const test::ScopedVariable folder("TMPDIR", temporary.path(""));
            Bench bench;
            const auto compile = [&](int above, int below, int body) {
                bench.write("above.h", fmt::format("constexpr int kAbove = {};", above));
                bench.write("below.h", fmt::format("constexpr int kBelow = {};", below));
                const ks::CompileReport report = bench.compile(
                    fmt::format("#include \"above.h\"\n#include <cub/block/block_reduce.cuh>\n#include \"below.h\"\n"
                                "__global__ void k(int* a) {{ a[0] = cub::BlockReduce<int, 64>().Sum(a[1]); a[2] = "
                                "kAbove + kBelow + {} + __LINE__; }}",
                                body));
                qInfo("compiled in %.0f ms", report.milliseconds);
                return report.ptx.text + test::allText(report.diagnostics);
            };
            KS_VERIFY_CONTAINS(compile(1000, 100, 10), "1114;");
            KS_VERIFY_CONTAINS(compile(1000, 100, 20), "1124;");
            KS_VERIFY_CONTAINS(compile(1000, 200, 20), "1224;");
            KS_VERIFY_CONTAINS(compile(2000, 200, 20), "2224;");
            KS_VERIFY_CONTAINS(compile(1000, 300, 20), "1324;");
        }
        QTRY_VERIFY(temporary.names().isEmpty());
    }

    void errorsAreOnTheUsersLines()
    {
        Bench bench;
        const ks::CompileReport report =
            bench.compile("__global__ void k(int* a) {\n\ta[0] = x;\n    a[1] = y;\n}\nvoid unfinished( {");
        QCOMPARE(report.fault, ks::Fault::Input);
        const std::string text = test::allText(report.diagnostics);
        KS_VERIFY_CONTAINS(text, "k.cu:2:9: error: identifier \"x\" is undefined");
        KS_VERIFY_CONTAINS(text, "k.cu:3:12: error: identifier \"y\" is undefined");
        QVERIFY2(text.find("ks_signature") == std::string::npos, text.c_str());
        KS_VERIFY_CONTAINS(
            test::allText(
                bench.compile("__global__ void k(int* a) { __shared__ int s[16384]; s[a[0]] = 1; a[1] = s[a[2]]; }")
                    .diagnostics),
            "64.0 KiB of static shared memory");
        QCOMPARE(bench.compile("__global__ void k(int* a) {}", test::setupOf("", {"a=int32[1]:ones"}), "sm_1").fault,
                 ks::Fault::Usage);
    }

    void theCompilerChecksTypesThatTheTextHides()
    {
        Bench bench;
        const std::string text = "template <class T> struct Box { using type = T; T a, b; };\n__global__ void "
                                 "k(Box<float>::type* a, Box<int> n) {}";
        const std::string errors =
            test::allText(bench.compile(text, test::setupOf("", {"a=int32[1]:ones", "n=int32:1"})).diagnostics);
        KS_VERIFY_CONTAINS(errors, "'a' is float*, so it needs float32, but was given int32");
        KS_VERIFY_CONTAINS(errors, "'n' takes 8 bytes, but was given 4");
    }

    void commonIncludesAndHostCodeCompile()
    {
        Bench bench;
        const ks::CompileReport report = bench.compile(R"(#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdio>
#include <cuda_runtime.h>
#include <iostream>
#include <stdint.h>
using namespace std;
constexpr int kOnlyForTheHost = 3;
constexpr float kFar = INFINITY;
__global__ void k(int32_t* a) {
    assert(a[0] < INT_MAX);
    std::uint64_t n = std::min(a[0], 3) + std::sqrt(a[1] * M_PI) + fminf(FLT_MAX, kFar) + isnan(a[2] * NAN);
    printf("%llu", n);
}
int main() { k<<<kOnlyForTheHost, 1>>>(nullptr); cout << "done"; })");
        KS_COMPARE_TEXT(test::allText(report.diagnostics), "");
    }

    void resourcesAndOccupancyNeedNoGpu()
    {
        Bench bench;
        const ks::CompileReport report =
            bench.compile("__global__ void __launch_bounds__(128) k(int* a) { __shared__ int s[256]; int l[64]; "
                          "l[a[0]] = s[a[1]] = 1; a[2] = s[a[3]] + l[a[4]]; }");
        KS_VERIFY_WORKED(report);
        QVERIFY(report.resources.at(0).registers > 0);
        QCOMPARE(report.resources[0].sharedBytes, 1024);
        QCOMPARE(report.resources[0].stackBytes, 256);
        QCOMPARE(report.occupancy.value_or(ks::Occupancy()).largestBlock, 128);
        KS_COMPARE_TEXT(report.diagnostics.at(0).code, "block-too-large");
    }

    void listingsLeadBackToPythonLines()
    {
        Bench bench;
        const ks::api::Translation translation = test::saxpy();
        const bool sass = !ks::cuda::findTool("nvdisasm").empty();
        const ks::CompileReport report = bench.engine.compile(translation, {"sm_90", sass});
        const auto lineOf = [&](const ks::Listing& listing, const char* instruction) {
            const auto row = QString::fromStdString(listing.text.substr(0, listing.text.find(instruction))).count('\n');
            return translation.plan.programs[0].sourceLines.at(listing.cudaLines.at(row) - 1);
        };
        KS_VERIFY_WORKED(report);
        QCOMPARE(lineOf(report.ptx, "fma.rn"), 7);
        if (!sass)
            QSKIP("nvdisasm is not installed");
        QCOMPARE(lineOf(report.sass, "FFMA"), 7);
    }

    void aCrashInsideNvrtcCostsOnlyTheWorker()
    {
        const test::Sandbox sandbox;
        QTRY_VERIFY(test::childProcesses().empty());
        ks::api::Engine engine(
            {.progress = [](const std::string&, double) { ::kill(test::childProcesses().at(0), SIGABRT); }});
        const ks::api::Translation slow =
            ks::api::translate({"k.cu", "#include <cooperative_groups.h>\n__global__ void k() {}"}, {});
        KS_COMPARE_TEXT(test::errorCodes(engine.compile(slow, {"sm_90"}).diagnostics), "compiler-crash");
        KS_VERIFY_WORKED(engine.run(test::saxpy(), {.device = "sim"}, [](const std::string&, double) {}));
    }
};

KS_TEST_SUITE(TestCompiler)
#include "tst_compiler.moc"
