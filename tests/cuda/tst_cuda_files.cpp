// Reading CUDA C++ files, which needs no toolkit.
#include "tests/harness/harness.h"
#include "tests/support/suite.h"

#include <filesystem>
#include <random>

namespace test = ks::test;

namespace {
ks::api::Translation planCpp(const std::string& text, const std::string& kernel,
                             const std::vector<std::string>& arguments, std::map<std::string, std::string> defines = {})
{
    ks::Setup setup = test::setupOf(kernel, arguments);
    setup.defines = std::move(defines);
    return ks::api::translate({"k.cu", text}, setup);
}

/// "k(a:float32*, n:int32)" for each kernel.
std::string kernelsOf(const std::string& text)
{
    std::string result;
    for (const ks::KernelInfo& kernel : ks::api::outline({"k.cu", text}).kernels) {
        result += kernel.name + "(";
        for (const ks::ParameterInfo& parameter : kernel.parameters)
            result += (result.ends_with('(') ? "" : ", ") + parameter.name + ":" +
                      std::string(parameter.guessedElement ? ks::dtypeName(parameter.guessedElement->dtype) : "?") +
                      (parameter.guessedRank > 0 ? "*" : "");
        result += ")";
    }
    return result;
}

std::string entryName(const ks::api::Translation& translation)
{
    return translation.plan.programs.empty() ? test::allText(translation.diagnostics)
                                             : translation.plan.programs[0].entries[0].name;
}

constexpr const char* kWholeProgram = R"(#include <iostream>
#include <vector>
#define CHECK(x) do { if ((x) != cudaSuccess) std::cerr << "}"; } while (0)
#define TILE 16
constexpr int kRows = TILE * 2;
static std::vector<float> x(10);
struct Timer { cudaEvent_t start; };
inline float twice(float v) { return 2 * v; }
__global__ void add(float* x) { x[0] = twice(x[1]) + kRows; }
void add(std::vector<float>& host) {
#ifdef VERBOSE
    std::cout << "adding";
#endif
    add<<<1, TILE>>>(host.data());
}
int main() { CHECK(cudaDeviceReset()); add(x); }
)";
} // namespace

class TestCudaFiles : public QObject {
    Q_OBJECT
private slots:
    void kernelsAndTypesAreFound()
    {
        KS_COMPARE_TEXT(
            kernelsOf("extern \"C\" { __global__ void k(const float* __restrict__ a, unsigned long long n, bool) {} }"),
            "k(a:float32*, n:uint64, arg2:bool)");
        KS_COMPARE_TEXT(
            kernelsOf(
                "namespace a::b { void __global__ __launch_bounds__(32) k(short v[], std::size_t n, void* p) {} }"),
            "a::b::k(v:int16*, n:uint64, p:?*)");
        KS_COMPARE_TEXT(kernelsOf("typedef double real; using ptr = const real*; enum class M : uint8_t { A };\n"
                                  "__global__ void k(ptr a, float4* v, M m, complex<double>* z, __half h) {}"),
                        "k(a:float64*, v:float32*, m:uint8, z:complex128*, h:float16)");
        KS_COMPARE_TEXT(kernelsOf("/* __global__ void no() {} */ const char* s = \"__global__ void no() {}\";\n"
                                  "__global__ void k(void);\n#if 0\n__global__ void no() {}\n#elif (1 << 2) >= 4 && "
                                  "!defined(X)\n__global__ void k(void) {}\n#endif"),
                        "k()");
        KS_COMPARE_TEXT(kernelsOf("#define MAKE(T) __global__ void fill_##T(T* a) {}\nMAKE(int)\nMAKE(float)"),
                        "fill_int(a:int32*)fill_float(a:float32*)");
    }

    void templatesAreInstantiated()
    {
        const std::string text = "template <typename T, int N = 4> __global__ void k(T* a, T b) {}";
        KS_COMPARE_TEXT(entryName(planCpp(text, "k", {"a=int16[4]:ones", "b=2"})), "k<short, 4>");
        KS_COMPARE_TEXT(entryName(planCpp(text, "k<double,8>", {"a=float64[4]:ones", "b=2"})), "k<double, 8>");
        KS_COMPARE_TEXT(entryName(planCpp(text, "_Z1kIfLi2EEvPT_S0_", {"a=float32[4]:ones", "b=2"})), "k<float, 2>");
        const ks::api::Translation defined = planCpp(text, "", {"a=float32[4]:ones", "b=2"}, {{"N", "16"}});
        KS_COMPARE_TEXT(entryName(defined), "k<float, 16>");
        QVERIFY(defined.plan.programs[0].macros.empty());
        KS_VERIFY_CONTAINS(entryName(planCpp("template <int N> __global__ void k() {}", "k", {})), "--define N=VALUE");
    }

    void anOverloadIsChosenByItsArguments()
    {
        const std::string text = "__global__ void k(float* a) {}\n__global__ void k(int* a) {}";
        KS_COMPARE_TEXT(entryName(planCpp(text, "k", {"a=int32[4]:ones"})), "static_cast<void (*)(int*)>(k)");
        KS_VERIFY_CONTAINS(entryName(planCpp(text, "k(float*)", {"a=int32[4]:ones"})), "argument-type");
    }

    void wrongArgumentsAreAllRefused()
    {
        const std::string text = "__global__ void k(const float* a,\n int n, unsigned char c, float f, float** p) {}";
        const ks::api::Translation wrong =
            planCpp(text, "", {"a=float64[4]:ones", "n=2.5", "c=256", "f=float64:1", "p=float32[1]:ones"});
        QCOMPARE(wrong.diagnostics.size(), 5U);
        KS_VERIFY_CONTAINS(test::allText(wrong.diagnostics),
                           "k.cu:1:32: error: 'a' is const float*, but was given an array of float64");
    }

    void structsAreLaidOutAsTheCompilerDoes()
    {
        const ks::api::Translation translation =
            planCpp("struct P { char tag; double w[2]; float2 v; short a, b; __device__ int f() { return 1; } "
                    "};\n__global__ void k(P p) {}",
                    "", {"p=(1, 2, 3, 4, 5, 6, 7)"});
        KS_VERIFY_WORKED(translation);
        const ks::HostArray bytes{.data = translation.plan.launches[0].arguments[0].value};
        QCOMPARE(bytes.data.size(), 40U);
        QCOMPARE(test::valuesOf<double>(bytes)[2], 3.0);
        QCOMPARE(test::valuesOf<float>(bytes)[7], 5.F);
        QCOMPARE(test::valuesOf<short>(bytes)[17], 7);
    }

    void hostCodeIsLeftOutAndLinesKeepTheirNumbers()
    {
        const ks::api::Translation translation = planCpp(kWholeProgram, "", {"x=float32[2]:ones"});
        KS_VERIFY_WORKED(translation);
        const QString text = QString::fromStdString(translation.plan.programs[0].cuda);
        for (const char* gone : {"main", "<<<", "Timer", "x(10)", "adding"})
            QVERIFY2(!text.contains(gone), gone);
        QVERIFY(text.contains("inline float twice") && text.contains("kRows =") && text.contains("#endif"));
        QVERIFY(text.split('\n').at(8).startsWith("__global__ void add"));
    }

    void definesOverrideMacrosAndConstants()
    {
        ks::Setup setup = test::setupOf("", {"x=float32[2]:ones"}, {"kRows", "TILE"});
        setup.defines = {{"TILE", "8"}, {"kRows", "3"}, {"EXTRA", "1"}};
        const ks::api::Translation translation = ks::api::translate({"k.cu", kWholeProgram}, setup);
        KS_VERIFY_WORKED(translation);
        const ks::Program& program = translation.plan.programs[0];
        KS_VERIFY_CONTAINS(program.cuda, "#define TILE 8\nconstexpr int kRows = 3;");
        QCOMPARE(program.macros, (std::map<std::string, std::string>{{"EXTRA", "1"}}));
        QCOMPARE(std::pair(translation.plan.launches[0].grid.x, translation.plan.launches[0].block.x),
                 std::pair(3L, 8L));
    }

    void headersTravelUnderOneNameEach()
    {
        const test::Scratch folder;
        std::filesystem::create_directory(folder.path("sub"));
        folder.write("sub/a.h",
                     "#pragma once\n#include \"t.h\"\n#include \"a.h\"\n#ifdef OTHER\n#include \"../t.h\"\n#endif\n");
        folder.write("sub/t.h", "\xEF\xBB\xBFtypedef short T;\r\n");
        folder.write("t.h", "typedef float T;\n");
        const ks::api::Translation translation =
            ks::api::translate({folder.path("k.cu"), "#include \"sub/a.h\"\n__global__ void k(T* a) {}"},
                               test::setupOf("", {"a=int16[1]:ones"}));
        KS_VERIFY_WORKED(translation);
        const std::vector<ks::SourceFile>& headers = translation.plan.programs[0].headers;
        QCOMPARE(headers.size(), 3U);
        KS_VERIFY_CONTAINS(headers[0].text,
                           "#include \"sub/t.h\"\n#include \"sub/a.h\"\n#ifdef OTHER\n#include \"t.h\"");
    }

    void aGridBarrierAsksForACooperativeLaunch()
    {
        const auto cooperative = [](const std::string& body) {
            return planCpp("__device__ void wait(cg::grid_group& g) { cg::sync(g); }\n__global__ void k() {" + body +
                               "}",
                           "", {})
                .plan.programs.at(0)
                .entries[0]
                .cooperative;
        };
        QVERIFY(cooperative("cg::this_grid().sync();"));
        QVERIFY(cooperative("auto all = cg::this_grid(); all.sync();"));
        QVERIFY(cooperative("auto all = cg::this_grid(); wait(all);"));
        QVERIFY(!cooperative(
            "auto all = cg::this_grid(); auto block = cg::this_thread_block(); block.sync(); all.size();"));
    }

    void theAutomaticGridFollowsTheKernelsAxes()
    {
        const auto grid = [](const std::string& body) {
            return planCpp("__global__ void k(float* in, float* out) {" + body + "}", "",
                           {"in=float32[8]:ones", "out=float32[32,160]:ones"})
                .plan.launches.at(0)
                .grid;
        };
        QVERIFY((grid("out[blockIdx.x] = in[0] + 1;") == ks::Dim3{5120}));
        QVERIFY((grid("out[blockIdx.y * 160 + blockIdx.x] = in[0] + 1;") == ks::Dim3{160, 32}));
    }

    void hintsAreHeldAgainstTheBody()
    {
        const ks::api::Translation translation =
            planCpp("__global__ void k(const float* a, float* b) {\nb[0] = a[0];\n}", "",
                    {"a=float32[8]:ones out", "b=float32[8]:ones in"});
        KS_VERIFY_CONTAINS(test::allText(translation.diagnostics), "2:8: warning: 'a' is read, but is hinted Out");
        KS_VERIFY_CONTAINS(test::allText(translation.diagnostics), "2:1: warning: 'b' is written, but is hinted In");
    }

    void rawKernelTextKeepsItsLinesAndOptions()
    {
        const ks::SourceFile file{"k.py",
                                  "import cupy as cp\n\nfill = cp.RawKernel(r'''\nextern \"C\" __global__\nvoid "
                                  "fill(float* a) { a[0] = V; }\n''', 'fill', options=('-DV=2', '--use_fast_math'))\n"};
        const ks::api::Translation translation = ks::api::translate(file, test::setupOf("", {"a=float32[1]:ones"}));
        KS_VERIFY_WORKED(translation);
        const ks::Program& program = translation.plan.programs[0];
        QCOMPARE(program.sourceLines, (std::vector{3, 4, 5}));
        KS_COMPARE_TEXT(program.macros.at("V"), "2");
        QVERIFY(program.options.fastMath == true && program.options.flushToZero == true);
    }

    void runawayInputIsRefusedQuickly()
    {
        const test::Scratch folder;
        folder.write("loop.h", "#include \"loop.h\"\n");
        std::string doubling = "#define M0 x x\n";
        for (int level = 1; level < 60; ++level)
            doubling += QString("#define M%1 M%2 M%2\n").arg(level).arg(level - 1).toStdString();
        for (const std::string& text : {doubling + "M59\n", std::string("#include \"loop.h\"\n")}) {
            KS_COMPARE_TEXT(
                test::underCaps({.memoryBytes = std::int64_t{1} << 30, .cpuSeconds = 30},
                                [&] {
                                    return test::errorCodes(ks::api::outline({folder.path("k.cu"), text}).diagnostics);
                                }),
                "too-complex");
        }
    }

    void halfTypedTextNeverCrashes()
    {
        const std::string whole =
            std::string(kWholeProgram) +
            "#define F(a, ...) a##_ #a __VA_ARGS__\ntypedef struct __align__(8) { int a[2], b; } S;\n"
            "enum E : int { A = 1, B }; using U = S; bool operator<(S, S);\n"
            "template <class T = U, int N = (2 > 1)> __global__ void k(T* x, S s[N]) { F(x, 1, 2); x[0] = R\"(\")\"; }";
        std::mt19937 random(6);
        for (int round = 0; round < test::repetitions(1500, 200000); ++round) {
            std::string text = whole;
            for (auto edits = 1 + random() % 4; edits > 0; --edits)
                text.replace(random() % text.size(), random() % 12,
                             whole.substr(random() % whole.size(), random() % 12));
            text.resize(round % 4 == 0 ? random() % text.size() : text.size());
            const ks::api::Translation translation = planCpp(text, round % 2 == 0 ? "add" : "k<float>",
                                                             {"x=float32[2]:ones", "s=int32[3]:ones"}, {{"TILE", "2"}});
            QVERIFY2(translation.fault != ks::Fault::Environment,
                     (text + test::allText(translation.diagnostics)).c_str());
        }
    }
};

KS_TEST_SUITE(TestCudaFiles)
#include "tst_cuda_files.moc"
