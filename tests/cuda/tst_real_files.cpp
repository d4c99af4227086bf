// CUDA C++ as people keep it: beside host code and libraries, in a project's folders, and with every kind of argument.
#include "core/data/elements.h"
#include "core/data/source_file.h"
#include "tests/harness/harness.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <filesystem>

namespace ks::test {
namespace {
api::Translation ofExtension(const QString& kernel, const QString& arguments, const QString& block)
{
    std::vector<std::string> given;
    for (const QString& argument : arguments.split(' '))
        given.push_back(argument.toStdString());
    return api::translate(data::loadSource(sourcePath("tests/data/real_files/extension.cu")).source,
                          setupOf(kernel.toStdString(), given, {block.isEmpty() ? "" : "1", block.toStdString()}));
}

constexpr const char* kTileUser = "#include <tile.h>\n__global__ void k(int* y) { y[0] = TILE; }\n";
} // namespace

class TestRealFiles : public QObject {
    Q_OBJECT
    Sandbox m_files;
    api::Engine m_engine;

    std::string write(const std::string& name, const std::string& text)
    {
        std::filesystem::create_directories(std::filesystem::path(m_files.path(name)).parent_path());
        return m_files.write(name, text);
    }

    static Program programOf(const std::string& path, const std::vector<std::string>& folders = {})
    {
        Setup setup = setupOf("k", {"y=int32[1]:zeros"});
        setup.includeFolders = folders;
        const api::Translation translation = api::translate(data::loadSource(path).source, setup);
        return translation.plan.programs.empty() ? Program() : translation.plan.programs[0];
    }

private slots:
    void compiles_data()
    {
        QTest::addColumn<QString>("kernel");
        QTest::addColumn<QString>("arguments"); // The last is the one to look at.
        QTest::addColumn<QString>("block");
        QTest::addColumn<QString>("expected");
        const auto row = [](const char* name, const char* kernel, const char* arguments, const char* block,
                            const char* expected) { QTest::newRow(name) << kernel << arguments << block << expected; };
        row("constant memory", "smooth", "taps=float32:[1,10,100] gain=2 x=float32:[1,2,3,4] n=4 y=float32[2]:zeros",
            "4", "642 864");
        row("accessor", "negate", "x=float32:[[1,2],[3,4]] y=float32[2,2]:zeros", "2,2", "-1 -2 -3 -4");
        row("strided half", "negate", "x=float16[2,2]:arange(1):view=.T y=float16[2,2]:zeros", "2,2", "-1 -3 -2 -4");
        row("bfloat16", "negate", "x=bfloat16:[[1.5,2]] y=bfloat16[1,2]:zeros", "2,2", "-1.5 -2");
        row("struct of pointers", "trace",
            "m.width=2 m.height=2 m.values=float32:[1,2,3,4] scale=(3,) y=float32[1]:zeros", "1", "15");
        row("rows", "last_of_rows", "rows=float32:[[1,2],[3,4],[5,6]] y=float32[3]:zeros", "3", "2 4 6");
        row("fetched texture", "fetch", "table=int32:[7,8,9] y=int32[3]:zeros", "3", "9 8 7");
        row("nearest texel", "sample", "image=float32[1,2,2]:arange(0,10) y=float32[1]:zeros", "1", "30");
        row("between texels", "sample", "image=float32[1,2,2]:arange(0,10):sampler=linear y=float32[1]:zeros", "1",
            "20");
        row("surface", "bump", "image=float32:[[1,2],[3,4]]", "1", "1 2 3 14");
        row("the file's launch", "fill", "y=int32[8]:zeros", "", "8 8 8 8 8 8 8 8");
    }
    void compiles()
    {
        if (!hasNvrtc())
            QSKIP("there is no NVRTC");
        QFETCH(const QString, kernel);
        QFETCH(const QString, arguments);
        QFETCH(const QString, block);
        const api::Translation translation = ofExtension(kernel, arguments, block);
        KS_VERIFY_WORKED(translation);
        const CompileReport report = m_engine.compile(translation, {"sm_80"});
        KS_VERIFY_WORKED(report);
    }

    void runs_data() { compiles_data(); }
    void runs()
    {
        if (!hasGpu())
            QSKIP("there is no GPU");
        QFETCH(const QString, kernel);
        QFETCH(const QString, arguments);
        QFETCH(const QString, block);
        const api::Translation translation = ofExtension(kernel, arguments, block);
        const RunReport report = m_engine.run(translation, {.profile = ProfileOptions{0.02}});
        KS_VERIFY_WORKED(report);
        const std::vector<Buffer>& buffers = translation.plan.buffers;
        const std::string name = arguments.section(' ', -1).section('=', 0, 0).toStdString();
        const HostArray result = m_engine.fetch(
            static_cast<int>(std::ranges::find(buffers, name, &Buffer::name) - buffers.begin()), Stage::After);
        QStringList values;
        for (std::int64_t i = 0; i < elementCount(result.shape); ++i)
            values << QString::fromStdString(data::elementText(result, i));
        QTEST(values.join(' '), "expected");
    }

    void theFilesLaunchGivesTheTemplateAndTheBlock()
    {
        const LaunchPlan plan = ofExtension("fill", "y=int32[8]:zeros", "").plan;
        KS_COMPARE_TEXT(plan.programs.at(0).entries.at(0).name, "fill<4, 2, false>");
        QCOMPARE(plan.launches.at(0).block, (Dim3{2, 4, 1}));
        // That block was meant for four rows.
        QVERIFY(ofExtension("fill<8>", "y=int32[8]:zeros", "").plan.launches.at(0).block != (Dim3{2, 4, 1}));
    }

    void constantMemoryIsCheckedAndMissed()
    {
        const QString rest = " x=float32[4]:ones n=4 y=float32[2]:zeros";
        const api::Translation unfilled = ofExtension("smooth", "gain=1" + rest, "4");
        KS_VERIFY_WORKED(unfilled);
        KS_VERIFY_CONTAINS(allText(unfilled.diagnostics), "reads 'taps' from constant memory");
        KS_VERIFY_CONTAINS(allText(ofExtension("smooth", "taps=float32[4]:ones" + rest, "4").diagnostics),
                           "at most 12 bytes");
    }

    void headersAreFoundInTheProject()
    {
        write("repo/.git/HEAD", "");
        write("repo/far/away/tile.h", "#define TILE 1\n");
        write("repo/src/kernels/shared/tile.h", "#define TILE 2\n");
        const std::string path = write("repo/src/kernels/a/k.cu", kTileUser);
        KS_COMPARE_TEXT(programOf(path).headers.at(0).path, "../shared/tile.h");
        KS_COMPARE_TEXT(programOf(path, {"../../../far/away"}).headers.at(0).text, "#define TILE 1\n");
    }

    void aHeaderTakesItsLaunchFromTheFileThatIncludesIt()
    {
        write("split/.git/HEAD", "");
        write("split/main.cu", "#include \"kernels/k.cuh\"\nvoid run() { const uint N = 8; k<N * 2><<<1, N>>>(0); }\n");
        KS_COMPARE_TEXT(
            programOf(write("split/kernels/k.cuh", "template <int N> __global__ void k(int* y) { *y = N; }"))
                .entries.at(0)
                .name,
            "k<16>");
    }

    void aBuildsFlagsAreReadButNeverRun()
    {
        write("built/odd place/tile.h", "#define TILE WIDTH\n");
        write("built/build/includes.rsp", "-I\"../odd place\"");
        write(
            "built/build/compile_commands.json",
            R"json([{"directory": ".", "file": "../k.cu", "command": "nvcc -D WIDTH=3 $(touch ran) --options-file includes.rsp"}])json");
        const Program program = programOf(write("built/k.cu", kTileUser));
        QCOMPARE(program.headers.size(), 1);
        KS_COMPARE_TEXT(program.macros.at("WIDTH"), "3");
    }

    void errorsNameTheirRealCause()
    {
        if (!hasNvrtc())
            QSKIP("there is no NVRTC");
        const auto errors = [this](const std::string& text) {
            const SourceFile source{write("lone/k.cu", text), text};
            return allText(
                m_engine.compile(api::translate(source, setupOf("k", {"y=int32[1]:zeros"})), {"sm_80"}).diagnostics);
        };
        KS_VERIFY_CONTAINS(errors(kTileUser), "it may come from tile.h, which was not found");
        write("lone/bad.cuh", "\n__device__ int f() { return missing; }\n");
        KS_VERIFY_CONTAINS(errors("#include \"bad.cuh\"\n__global__ void k(int* y) { *y = f(); }"), "bad.cuh:2:");
        KS_VERIFY_CONTAINS(errors("__global__ void c() {}\n__global__ void k(int* y) { c<<<1, 1>>>(); }"),
                           "child launches are not supported");
        KS_VERIFY_CONTAINS(errors("#include <thrust/sort.h>\n__global__ void k(int* y) { thrust::sort(y, y + 1); }"),
                           "Thrust's algorithms");
    }

    void oneMacroMayDefineAKernelAndItsHostCode()
    {
        const Program program =
            programOf(write("macro.cu", "#define BOTH(n) __global__ void n(int* y) { *y = 1; } \\\n"
                                        "  void n##_host(at::Tensor t) { n<<<1, 1>>>(0); }\nBOTH(k)\n"));
        KS_VERIFY_CONTAINS(program.cuda, "__global__ void k(");
        QVERIFY(program.cuda.find("BOTH(k)") == std::string::npos && program.cuda.find("k_host") == std::string::npos);
    }
};

KS_TEST_SUITE(TestRealFiles)
} // namespace ks::test
#include "tst_real_files.moc"
