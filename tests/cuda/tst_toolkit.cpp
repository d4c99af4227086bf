// The parts of core/cuda that need neither a toolkit nor a GPU.
#include "core/cuda/compile/listings.h"
#include "core/cuda/compile/occupancy.h"
#include "core/cuda/compile/precompiled.h"
#include "core/cuda/gpu/monitor.h"
#include "core/cuda/machine.h"
#include "core/cuda/sanitizer_log.h"
#include "tests/harness/harness.h"
#include "tests/support/suite.h"

#include <filesystem>
#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

namespace test = ks::test;

class TestToolkit : public QObject {
    Q_OBJECT
private slots:
    void everyLayoutIsRecognised_data()
    {
        QTest::addColumn<QByteArray>("libraries");
        QTest::addColumn<QByteArray>("headers");
        QTest::newRow("installer") << QByteArray("lib64") << QByteArray("include");
        QTest::newRow("conda") << QByteArray("lib") << QByteArray("targets/x86_64-linux/include");
        QTest::newRow("pip") << QByteArray("nvidia/cu13/lib") << QByteArray("nvidia/cu13/include");
        QTest::newRow("pip, CUDA 12") << QByteArray("nvidia/cuda_nvrtc/lib")
                                      << QByteArray("nvidia/cuda_runtime/include");
        QTest::newRow("Debian") << QByteArray("lib/x86_64-linux-gnu") << QByteArray("include");
    }
    void everyLayoutIsRecognised()
    {
        QFETCH(QByteArray, libraries);
        QFETCH(QByteArray, headers);
        const test::Scratch root;
        for (const QByteArray& folder : {libraries, headers})
            std::filesystem::create_directories(root.path(folder.toStdString()));
        QVERIFY(!ks::cuda::inspectToolkit(root.path("")));
        root.write(libraries.toStdString() + "/libnvrtc.so.13", "one");
        root.write(headers.toStdString() + "/cuda_fp16.h", "");
        root.write(headers.toStdString() + "/cuda_runtime_api.h", "#define CUDART_VERSION  13010\n");
        const ks::cuda::Toolkit toolkit = ks::cuda::inspectToolkit(root.path("")).value_or(ks::cuda::Toolkit());
        QCOMPARE(toolkit.major, 13);
        KS_COMPARE_TEXT(toolkit.runtimeVersion(), "13.1");
        root.write(libraries.toStdString() + "/libnvrtc.so.13", "another");
        QVERIFY(ks::cuda::inspectToolkit(root.path("")).value_or(toolkit).identity != toolkit.identity);
    }

    void theMachinesToolkitCanBeHidden()
    {
        const test::ScopedVariable unchosen("KSMITH_CUDA_DIR", "");
        const test::ScopedVariable hidden("KSMITH_NO_SYSTEM_CUDA", "1");
        const test::ScopedVariable data("XDG_DATA_HOME", "/data");
        QCOMPARE(ks::cuda::toolkitRoots(), std::vector<std::string>{"/data/kernelsmith/cuda"});
    }

    void theToolkitSuitsTheCardAndHasHeaders()
    {
        const std::vector<ks::cuda::Toolkit> found{{.root = "conda", .major = 13},
                                                   {.root = "new", .major = 13, .includeFolders = {"include"}},
                                                   {.root = "old", .major = 12, .includeFolders = {"include"}}};
        KS_COMPARE_TEXT(ks::cuda::chooseToolkit(found, 13).value_or(found[0]).root, "new");
        KS_COMPARE_TEXT(ks::cuda::chooseToolkit(found, 12).value_or(found[0]).root, "old");
    }

    void everyKindOfSanitizerFindingIsKept()
    {
        const ks::LaunchPlan plan{.programs = {{.sourcePath = "k.cu"}}};
        KS_COMPARE_TEXT(
            test::errorCodes(ks::cuda::readSanitizerLog(
                "========= Malloc/Free Error encountered : Double free\n========= Stack overflow\n"
                "========= Potential invalid __shared__ read of size 4 bytes\n========= Deadlock detected\n",
                plan)),
            "kernel-fault stack-overflow out-of-bounds divergent-barrier");
    }

    void versionsAreJudgedTogether()
    {
        KS_COMPARE_TEXT(ks::cuda::supportProblem(90, 13000, 13), "");
        KS_COMPARE_TEXT(ks::cuda::supportProblem(70, 13000, 12), "");
        KS_VERIFY_CONTAINS(ks::cuda::supportProblem(90, 12080, 13), "update the driver to 580");
        KS_VERIFY_CONTAINS(ks::cuda::supportProblem(70, 13000, 13), "CUDA 12 toolkit");
        KS_VERIFY_CONTAINS(ks::cuda::supportProblem(90, 13000, 0), "not found");
    }

    void occupancyAgreesWithNvidiasCalculator()
    {
#if __has_include(<cuda_occupancy.h>)
        for (const int arch : {75, 80, 86, 87, 89, 90, 100, 103, 110, 120}) {
            const auto limits =
                ks::cuda::architectureLimits("sm_" + std::to_string(arch)).value_or(ks::cuda::ArchitectureLimits());
            cudaOccDeviceProp card;
            card.computeMajor = arch / 10;
            card.computeMinor = arch % 10;
            card.maxThreadsPerBlock = 1024;
            card.maxThreadsPerMultiprocessor = limits.warps * 32;
            card.regsPerBlock = card.regsPerMultiprocessor = 65536;
            card.warpSize = 32;
            card.sharedMemPerBlock = 49152;
            card.sharedMemPerMultiprocessor = limits.sharedBytes;
            card.sharedMemPerBlockOptin = limits.sharedBytes - limits.reservedSharedBytes;
            card.reservedSharedMemPerBlock = limits.reservedSharedBytes;
            card.numSms = 1;
            for (int sample = 0; sample < 2000; ++sample) {
                cudaOccFuncAttributes kernel;
                kernel.maxThreadsPerBlock = 1024;
                kernel.numRegs = 8 + sample * 7 % 248;
                kernel.sharedSizeBytes = sample % 3 == 0 ? 0 : sample * 997 % 48000;
                const int threads = 1 + sample * 37 % 1024;
                const cudaOccDeviceState state;
                cudaOccResult expected{};
                QCOMPARE(cudaOccMaxActiveBlocksPerMultiprocessor(&expected, &card, &kernel, &state, threads, 0),
                         CUDA_OCC_SUCCESS);
                const ks::KernelResources used{.registers = kernel.numRegs,
                                               .sharedBytes = static_cast<std::int64_t>(kernel.sharedSizeBytes)};
                QCOMPARE(std::pair(arch, ks::cuda::computeOccupancy(limits, used,
                                                                    {.block =
                                                                     { threads }})
                                             .activeWarps),
                         std::pair(arch, expected.activeBlocksPerMultiprocessor * ((threads + 31) / 32)));
            }
        }
#else
        QSKIP("cuda_occupancy.h is not installed");
#endif
    }

    void aPrecompiledHeaderIsKeyedOnAllThatWentIntoIt()
    {
        const ks::cuda::NvrtcInput input{"// c\n#include \"a.h\"\n#include <cub/x.cuh>\n#include \"b.h\"\nint x;\n",
                                         {{"a.h", "1"}, {"b.h", "1"}}};
        const ks::cuda::HeavyPrefix prefix = ks::cuda::findHeavyPrefix(input);
        QCOMPARE(prefix.size, input.source.find("#include \"b.h\""));
        const auto changesKey = [&](const std::function<void(ks::cuda::NvrtcInput&)>& edit) {
            ks::cuda::NvrtcInput edited = input;
            edit(edited);
            return ks::cuda::findHeavyPrefix(edited).key != prefix.key;
        };
        QVERIFY(changesKey([](auto& edited) { edited.headers[0].text = "2"; }));
        QVERIFY(changesKey([](auto& edited) { edited.options = {"-DX=1"}; }));
        QVERIFY(changesKey([](auto& edited) { edited.source.insert(0, "#define Y\n"); }));
        QVERIFY(!changesKey([](auto& edited) { edited.headers[1].text = "2"; }));
        QVERIFY(!changesKey([](auto& edited) { edited.source += "int y;\n"; }));
        QCOMPARE(ks::cuda::findHeavyPrefix({"#if 1\n#include <cub/x.cuh>\nint x;\n#endif\n"}).size, 0U);
    }

    void inlinedHelpersGoToTheLineThatCalledThem()
    {
        const ks::Program program{.sourceLines = {0, 0, 7}};
        const ks::Listing ptx = ks::cuda::ptxListing(
            "{\n\t.loc\t1 2 5, function_name $L__info_string0, inlined_at 1 9 9\n\t.loc\t1 3 1\n\tld;\n"
            "\t.loc\t1 1 5, function_name $L__info_string0, inlined_at 1 3 1\n\tadd;\n}\n\t.file\t1 \"/kernel.cu\"\n",
            program);
        KS_COMPARE_TEXT(ptx.text, "{\n\tld;\n\tadd;\n}\n");
        QCOMPARE(ptx.cudaLines, (std::vector{0, 3, 3, 0}));
        const ks::Listing sass =
            ks::cuda::sassListing("k:\n\t//## File \"/kernel.cu\", line 1 inlined at \"/kernel.cu\", line 3\n"
                                  "\t//## File \"/kernel.cu\", line 3\n   /*0000*/ IADD ;\n",
                                  program);
        QCOMPARE(sass.cudaLines, (std::vector{0, 3}));
    }

    void sanitizerFindingsAreGroupedByLine()
    {
        const std::string overrun = "========= Invalid __global__ write of size 4 bytes\n"
                                    "=========     at wild(float *)+0x90 in kernel.cu:2\n"
                                    "=========     by thread (6,0,0) in block (1,0,0)\n"
                                    "========= \n";
        const std::string race =
            "========= Error: Race reported between Write access at racy(int *)+0x80 in kernel.cu:1\n"
            "=========     and Read access at racy(int *)+0xb0 in kernel.cu:2 [256 hazards]\n";
        const ks::LaunchPlan plan{.programs = {{.sourcePath = "k.py", .cuda = "\n\n", .sourceLines = {11, 12}}}};
        const ks::Diagnostics found =
            ks::cuda::readSanitizerLog("========= COMPUTE-SANITIZER\n" + overrun + overrun + race, plan);
        KS_COMPARE_TEXT(test::errorCodes(found), "out-of-bounds race");
        KS_VERIFY_CONTAINS(
            test::allText(found),
            "k.py:12: error: invalid write of 4 bytes of global memory, in block (1,0,0), thread (6,0,0)");
        KS_VERIFY_CONTAINS(test::allText(found), "reported 2 times");
        KS_VERIFY_CONTAINS(test::allText(found), "k.py:12: note: read here");
    }

    void onlyRealThrottlingIsWarnedOf()
    {
        QVERIFY(ks::cuda::timingWarnings(0x1, 1).empty());
        const std::vector<std::string> warnings = ks::cuda::timingWarnings(0x4, 3);
        KS_VERIFY_CONTAINS(warnings.at(0), "power limit");
        KS_VERIFY_CONTAINS(warnings.at(1), "2 other processes");
    }
};

KS_TEST_SUITE(TestToolkit)
#include "tst_toolkit.moc"
