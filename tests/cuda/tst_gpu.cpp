// What only a real GPU can show.
#include "core/cuda/toolkit.h"
#include "tests/harness/harness.h"
#include "tests/support/suite.h"

#include <fmt/format.h>

namespace test = ks::test;

namespace {
constexpr const char* kGpuKernels = R"(#include <cassert>
__global__ void wild(int* a, long long n) { a[n + threadIdx.x] = 1; }
__global__ void spin(volatile int* a) { while (a[0] == 0) {} }
__global__ void hello(int* a) { printf("hi %d\n", a[0]++); }
__global__ void boom(int* a) { assert(threadIdx.x != 3); }
__global__ void racy(int* a) { __shared__ int s[64]; s[threadIdx.x] = threadIdx.x; a[threadIdx.x] = s[63 - threadIdx.x]; }
__global__ void roomy(int* a) { extern __shared__ int s[]; s[15000] = 7; __syncthreads(); a[0] = s[15000]; }
__device__ unsigned long long now() { unsigned long long t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
__global__ void wait(int* a, int ns) { const auto start = now(); while (now() - start < ns) {} a[0] += 1; }
__global__ void sum(const int* a, const int* b, int* c) { c[0] = a[0] + b[0]; }
)";

ks::api::Translation gpuKernel(const std::string& name, const std::vector<std::string>& arguments,
                               ks::Geometry geometry = {"1", "1"})
{
    return ks::api::translate({"k.cu", kGpuKernels}, test::setupOf(name, arguments, std::move(geometry)));
}
} // namespace

class TestGpu : public QObject {
    Q_OBJECT
    std::optional<test::Sandbox> m_sandbox;
    ks::api::Engine m_engine;

    std::vector<int> result(int buffer = 0) { return test::valuesOf<int>(m_engine.fetch(buffer, ks::Stage::After)); }

private slots:
    void initTestCase()
    {
        if (!test::hasGpu())
            QSKIP("there is no GPU");
        m_sandbox.emplace();
    }

    void printingIsCapturedOnceEvenInAProfile()
    {
        const ks::RunReport report =
            m_engine.run(gpuKernel("hello", {"a=int32[1]:ones"}), {.profile = ks::ProfileOptions{0.1}});
        KS_VERIFY_WORKED(report);
        KS_COMPARE_TEXT(report.output, "hi 1\n");
        QCOMPARE(result(), std::vector{2});
    }

    void structsOverloadsAndTemplatesGetTheirArguments()
    {
        const ks::SourceFile file{"k.cu", "struct P { char tag; double w; };\n__global__ void k(float* a) { *a = 1; }\n"
                                          "__global__ void k(int* a, P p, int2 v) { *a = p.tag + p.w + v.y; }\n"
                                          "template <class T, int N = 5> __global__ void t(T* a) { *a = N; }"};
        KS_VERIFY_WORKED(m_engine.run(
            ks::api::translate(file, test::setupOf("k", {"a=int32[1]:ones", "p=(1, 20)", "v=(0, 300)"})), {}));
        QCOMPARE(result(), std::vector{321});
        KS_VERIFY_WORKED(m_engine.run(ks::api::translate(file, test::setupOf("t", {"a=int32[1]:ones"})), {}));
        QCOMPARE(result(), std::vector{5});
    }

    void sharedMemoryBeyond48KiBIsGranted()
    {
        KS_VERIFY_WORKED(m_engine.run(gpuKernel("roomy", {"a=int32[1]:ones"}, {"1", "1", 64000}), {}));
        QCOMPARE(result(), std::vector{7});
    }

    void streamsGiveTheResultOfRunningInOrder()
    {
        ks::Setup setup =
            test::setupOf("", {"a=int32[1]:ones", "b=int32[1]:zeros", "c=int32[1]:zeros out", "ns=2000000"});
        setup.steps = {
            {"wait", {}, {"1", "1"}, 0, 2}, {"wait", {{"a", "b"}}, {"1", "1"}, 1, 3}, {"sum", {}, {"1", "1"}, 2}};
        for (const bool pinned : {false, true}) {
            setup.pinnedMemory = pinned;
            const ks::RunReport report = m_engine.run(ks::api::translate({"k.cu", kGpuKernels}, setup), {});
            KS_VERIFY_WORKED(report);
            QCOMPARE(result(2), std::vector{6});
            qInfo("five waits of 2 ms on two streams took %.3f ms", report.timing.median);
        }
        const ks::RunReport report =
            m_engine.run(ks::api::translate({"k.cu", kGpuKernels}, setup), {.profile = ks::ProfileOptions{0.2}});
        KS_VERIFY_WORKED(report);
        qInfo("profiled: %.3f ms", report.timing.median);
    }

    void aProfileMeasuresCeilings()
    {
        for (const int microseconds : {100, 1000}) {
            const ks::RunReport report =
                m_engine.run(gpuKernel("wait", {"a=int32[1]:ones", fmt::format("ns={}", microseconds * 1000)}),
                             {.profile = ks::ProfileOptions{0.3}});
            KS_VERIFY_WORKED(report);
            const ks::Ceilings limits = report.ceilings.value_or(ks::Ceilings());
            QVERIFY(limits.bytesPerSecond > 0 && limits.flops32PerSecond > limits.flops64PerSecond &&
                    limits.launchMilliseconds > 0);
            qInfo("a wait of %d us: median %.2f us; ceilings %.3g B/s, %.3g and %.3g FLOP/s, %.2f us", microseconds,
                  report.timing.median * 1000, limits.bytesPerSecond, limits.flops32PerSecond, limits.flops64PerSecond,
                  limits.launchMilliseconds * 1000);
        }
    }

    void aCheckedBuildNamesTheIndexAsTheSimulatorDoes()
    {
        const ks::api::Translation translation = ks::api::translate(
            test::sampleKernels(), test::setupOf("copy", {"x=int32[9]:ones", "y=int32[10]:ones"}), {.checked = true});
        for (const char* device : {"sim", "auto"}) {
            const std::string text =
                test::allText(m_engine.run(translation, {.device = device, .check = {true}}).diagnostics);
            KS_VERIFY_CONTAINS(text, "error: thread 9 of block 0 ");
            KS_VERIFY_CONTAINS(text, "(shape (9,)): index 9 is out of bounds for axis 0 with size 9 [out-of-bounds]");
        }
    }

    void cudaCppIsCheckedByTheSanitizer()
    {
        if (ks::cuda::findTool("compute-sanitizer").empty())
            QSKIP("compute-sanitizer is not installed");
        const auto check = [&](const ks::api::Translation& translation) {
            return test::allText(m_engine.run(translation, {.check = {true}}).diagnostics);
        };
        KS_VERIFY_CONTAINS(check(gpuKernel("wild", {"a=int32[8]:ones", "n=8"})),
                           "k.cu:2: error: invalid write of 4 bytes");
        KS_VERIFY_CONTAINS(check(gpuKernel("racy", {"a=int32[64]:ones"}, {"1", "64"})), "k.cu:6: error: threads race");
        KS_COMPARE_TEXT(check(gpuKernel("wild", {"a=int32[8]:zeros", "n=7"})), "");
        QCOMPARE(result()[7], 1);
    }

    void everyFaultIsFollowedByAGoodRun()
    {
        const std::vector<std::pair<ks::api::Translation, std::string>> faults{
            {gpuKernel("wild", {"a=int32[1]:ones", "n=100000000000"}), "illegal-address"},
            {gpuKernel("spin", {"a=int32[1]:zeros"}), "timeout"},
            {gpuKernel("boom", {"a=int32[1]:zeros"}, {"1", "8"}), "assertion"},
            {gpuKernel("spin", {"a=int32[1]:zeros"}), "stopped"}};
        for (int round = 0; round < test::repetitions(4, 50); ++round) {
            const auto& fault = faults[round % faults.size()];
            const auto stopIfWanted = [&](const std::string& activity, double) {
                if (activity == "running" && fault.second == "stopped")
                    m_engine.stop();
            };
            const ks::RunOptions options{.timeoutSeconds = fault.second == "timeout" ? 0.05 : 30};
            KS_COMPARE_TEXT(test::errorCodes(m_engine.run(fault.first, options, stopIfWanted).diagnostics),
                            fault.second);
            KS_VERIFY_WORKED(m_engine.run(test::saxpy(), {}));
            QCOMPARE(test::valuesOf<float>(m_engine.fetch(1, ks::Stage::After)), std::vector<float>(64, 3));
        }
    }

    void editAndRunCyclesLeaveMemoryFlat()
    {
        const int runs = test::repetitions(200, 10000);
        std::int64_t host = 0;
        std::int64_t device = 0;
        for (int run = 0; run <= runs; ++run) {
            const ks::RunReport report = m_engine.run(test::editedCopy(run), {});
            KS_VERIFY_WORKED(report);
            QCOMPARE(result(1)[0], run + 1);
            if (run == runs / 10 || run == runs) {
                host = test::residentBytes(test::childProcesses().back()) - host;
                device = -report.memory.freeDeviceBytes - device;
            }
        }
        qInfo("%d cycles: the worker grew by %lld KiB on the host and %lld KiB on the GPU", runs,
              static_cast<long long>(host >> 10), static_cast<long long>(device >> 10));
        QVERIFY(host < 16 << 20 && device < 16 << 20);
    }

    void cleanupTestCase() { m_sandbox.reset(); }
};

KS_TEST_SUITE(TestGpu)
#include "tst_gpu.moc"
