#include "core/cuda/compile/host_headers.h"

#include "core/cuda/compile/text.h"
#include "core/model/cupy_half.h"

#include <algorithm>
#include <array>
#include <fmt/format.h>
#include <map>

namespace ks::cuda {
namespace {
// The 64-bit types are `long long`, as in the toolkit's own headers, which may declare them again.
constexpr const char* kStdintHeader = R"(
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
typedef unsigned char uint8_t;
typedef unsigned short uint16_t;
typedef unsigned int uint32_t;
typedef unsigned long long uint64_t;
typedef int64_t intptr_t;
typedef uint64_t uintptr_t;
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t; using ::size_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
}
#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-2147483647 - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-9223372036854775807LL - 1)
#define INT64_MAX 9223372036854775807LL
#define UINT64_MAX 18446744073709551615ULL
#define SIZE_MAX UINT64_MAX
#define INT32_C(x) x
#define UINT32_C(x) x##U
#define INT64_C(x) x##LL
#define UINT64_C(x) x##ULL
)";

constexpr const char* kLimitsHeader = R"(
#define CHAR_BIT 8
#define SCHAR_MIN (-128)
#define SCHAR_MAX 127
#define UCHAR_MAX 255
#define CHAR_MIN SCHAR_MIN
#define CHAR_MAX SCHAR_MAX
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MIN (-2147483647 - 1)
#define INT_MAX 2147483647
#define UINT_MAX 4294967295U
#define LONG_MIN (-9223372036854775807L - 1)
#define LONG_MAX 9223372036854775807L
#define ULONG_MAX 18446744073709551615UL
#define LLONG_MIN (-9223372036854775807LL - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL
)";

constexpr const char* kFloatHeader = R"(
#define FLT_RADIX 2
#define FLT_MANT_DIG 24
#define FLT_DIG 6
#define FLT_MIN 1.17549435082228750797e-38F
#define FLT_MAX 3.40282346638528859812e+38F
#define FLT_EPSILON 1.1920928955078125e-7F
#define DBL_MANT_DIG 53
#define DBL_DIG 15
#define DBL_MIN 2.2250738585072014e-308
#define DBL_MAX 1.7976931348623157e+308
#define DBL_EPSILON 2.220446049250313e-16
)";

constexpr const char* kMathHeader = R"(
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1203
#define INFINITY __builtin_bit_cast(float, 0x7f800000)
#define NAN __builtin_bit_cast(float, 0x7fc00000)
#else
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
)";

/// nvcc has these from the host's compiler and its C library. A file may define some itself, so each is a header.
constexpr std::array kHostCompilerNames{"typedef unsigned char uchar;\n",  "typedef unsigned short ushort;\n",
                                        "typedef unsigned int uint;\n",    "typedef unsigned long ulong;\n",
                                        "typedef long ssize_t;\n",         "#define __asm__ asm\n",
                                        "#define __volatile__ volatile\n", "#define register \n"};

std::string hostNameHeader(std::size_t index)
{
    return fmt::format("ks_host_name_{}.h", index);
}

constexpr std::string_view kMathFunctions =
    "abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fabs fdim floor "
    "fma fmax fmin fmod frexp hypot ilogb isfinite isinf isnan ldexp lgamma llrint llround log log10 log1p log2 logb "
    "lrint lround modf nearbyint nextafter pow remainder rint round scalbn signbit sin sinh sqrt tan tanh tgamma trunc "
    "ceilf cosf expf fabsf floorf fmaf fmaxf fminf logf powf sinf sqrtf tanhf";

/// Only host code can use these, and that is left out of what is compiled.
constexpr std::string_view kHostOnlyHeaders =
    "chrono ctime ctype.h cctype cuda.h cuda_profiler_api.h cuda_runtime.h cuda_runtime_api.h deque "
    "device_functions.h device_launch_parameters.h errno.h exception filesystem fstream functional getopt.h iomanip "
    "iostream list map memory memory.h mutex numeric omp.h ostream queue random set sstream stdarg.h "
    "stdbool.h stdexcept string sys/time.h sys/types.h thread time.h unistd.h unordered_map unordered_set vector "
    "windows.h cublas_v2.h cufft.h curand.h thrust/device_vector.h thrust/host_vector.h";

/// Before release 13, the histogram's header brings in Thrust if it comes earlier. Before 12.4, those
/// for loads and stores have host code.
constexpr std::string_view kDeviceCubHeaders =
    "block/block_discontinuity block/block_exchange block/block_load block/block_radix_sort "
    "block/block_reduce block/block_scan block/block_store warp/warp_reduce warp/warp_scan block/block_histogram";

std::vector<std::string> wordsOf(std::string_view text)
{
    std::vector<std::string> words;
    while (!text.empty()) {
        words.emplace_back(text.substr(0, text.find(' ')));
        text.remove_prefix(std::min(words.back().size() + 1, text.size()));
    }
    return words;
}

std::string intoStd(std::string_view scope, std::string_view names)
{
    std::string text = "namespace std {\n";
    for (const std::string& name : wordsOf(names))
        text += fmt::format("using {}::{};\n", scope, name);
    return text + "}\n";
}

/// Each #define yields to one that the user or the toolkit made first.
std::string guardMacros(std::string_view text)
{
    std::string guarded;
    for (const std::string_view line : splitLines(text)) {
        const std::string_view name = between(line, "#define ", " ");
        guarded += name.empty() ? fmt::format("{}\n", line)
                                : fmt::format("#ifndef {}\n{}\n#endif\n", name.substr(0, name.find('(')), line);
    }
    return guarded;
}

const std::map<std::string, std::string, std::less<>>& standIns()
{
    static const auto headers = [] {
        std::map<std::string, std::string, std::less<>> all;
        const auto addC = [&](const std::string& name, const std::string& text) {
            all[name + ".h"] = guardMacros(text);
            // Before release 12.6, libcu++ includes its own "cstddef" and the like by bare names, and gets these.
            all["c" + name] =
                fmt::format("#include <{0}.h>\n#if __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 6 && "
                            "__has_include(<cuda/std/c{0}>)\n#include <cuda/std/c{0}>\n#endif\n",
                            name);
        };
        addC("stdint", kStdintHeader);
        addC("inttypes", "#include <stdint.h>");
        addC("limits", kLimitsHeader);
        addC("float", kFloatHeader);
        addC("math", kMathHeader + intoStd("", kMathFunctions));
        addC("stddef", intoStd("", "size_t ptrdiff_t"));
        addC("stdio", intoStd("", "printf size_t"));
        addC("stdlib", intoStd("", "abs malloc free size_t"));
        addC("string", intoStd("", "memcpy memset size_t"));
        addC("assert", "");
        for (const std::string& name : wordsOf(kHostOnlyHeaders))
            all[name] = "namespace std {}\n";
        for (std::size_t index = 0; index < kHostCompilerNames.size(); ++index)
            all[hostNameHeader(index)] = guardMacros(kHostCompilerNames[index]);
        for (const std::string& name : wordsOf("array complex limits tuple type_traits utility"))
            all[name] = fmt::format(
                "#include <cuda/std/type_traits>\n#if __has_include(<cuda/std/{0}>)\n#include <cuda/std/{0}>\n#endif\n"
                "namespace std {{ using namespace ::cuda::std; }}\n",
                name);
        all["iterator"] = "namespace std {\nclass ostream;\nstruct random_access_iterator_tag {};\ntemplate <class T> "
                          "struct iterator_traits { using value_type = typename T::value_type; };\n"
                          "template <class T> struct iterator_traits<T*> { using value_type = T; };\n"
                          "template <class T> struct iterator_traits<const T*> { using value_type = T; };\n}\n";
        all["algorithm"] =
            "namespace std {\n"
            "template <class T> constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }\n"
            "template <class T> constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }\n"
            "template <class T> constexpr const T& clamp(const T& v, const T& low, const T& high)\n"
            "{ return v < low ? low : high < v ? high : v; }\n}\n";
        all["thrust/complex.h"] = "#include <cuda/std/complex>\nnamespace thrust { using namespace ::cuda::std; }\n";
        all["cupy/complex.cuh"] = all["thrust/complex.h"] + "using cuda::std::complex;\n";
        all["cupy/carray.cuh"] = kCupyHalf + std::string("\n");
        for (const std::string& name : wordsOf(kDeviceCubHeaders))
            all["cub/cub.cuh"] += fmt::format(
                "#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= {}\n#include <cub/{}.cuh>\n#endif\n",
                name.ends_with("load") || name.ends_with("store") ? 1204 : 1200, name);
        for (auto& [name, text] : all)
            text.insert(0,
                        fmt::format("#ifndef KS_HEADER_{0}\n#define KS_HEADER_{0}\n", std::hash<std::string>()(name)))
                .append("#endif\n");
        return all;
    }();
    return headers;
}

/// Whether the text uses one of the header's names and defines none of them.
bool reliesOn(std::string_view text, std::string_view header)
{
    bool used = false;
    for (const std::string_view line : splitLines(header)) {
        const bool isType = line.starts_with("typedef");
        const std::string name(isType ? between(line.substr(line.rfind(' ')), " ", ";")
                                      : between(line, "#define ", " "));
        if (name.empty() || !containsWord(text, name))
            continue;
        if (contains(text, "define " + name) || contains(text, " " + name + (isType ? ";" : " =")) ||
            contains(text, "using " + name))
            return false;
        used = true;
    }
    return used;
}
} // namespace

std::string_view includedName(std::string_view line)
{
    line = trimmed(line);
    if (!line.starts_with('#') || !(line = trimmed(line.substr(1))).starts_with("include"))
        return {};
    line = trimmed(line.substr(7));
    return line.starts_with('<') ? between(line, "<", ">") : line.starts_with('"') ? between(line, "\"", "\"") : "";
}

bool isHeavyHeader(std::string_view name)
{
    for (const std::string_view start :
         {"cub/", "cuda/", "thrust/", "cooperative_groups", "curand_kernel.h", "mma.h"}) {
        if (name.starts_with(start))
            return true;
    }
    const auto standIn = standIns().find(name);
    return standIn != standIns().end() && contains(standIn->second, "::cuda::std");
}

void addHostHeaders(NvrtcInput& input)
{
    std::string text = input.source;
    for (const SourceFile& header : input.headers)
        text += "\n" + header.text;
    std::vector<std::pair<std::string, std::string_view>> implied{
        {"stdint.h", kStdintHeader}, {"limits.h", kLimitsHeader}, {"float.h", kFloatHeader}, {"math.h", kMathHeader}};
    for (std::size_t index = 0; index < kHostCompilerNames.size(); ++index)
        implied.emplace_back(hostNameHeader(index), kHostCompilerNames[index]);
    std::vector<std::string_view> wanted;
    for (const auto& [name, header] : implied) {
        if (reliesOn(text, header)) {
            wanted.emplace_back(name);
            input.options.push_back(fmt::format("--pre-include={}", name));
        }
    }
    for (const std::string_view line : splitLines(text)) {
        wanted.push_back(includedName(line));
        // Before release 13, CUB's own headers include the host's even under NVRTC.
        if (wanted.back().starts_with("cub/")) {
            for (const auto& standIn : standIns()) {
                if (!contains(standIn.first, "/"))
                    wanted.emplace_back(standIn.first);
            }
        }
    }
    while (!wanted.empty()) {
        const auto standIn = standIns().find(wanted.back());
        wanted.pop_back();
        if (standIn == standIns().end() ||
            std::any_of(input.headers.begin(), input.headers.end(),
                        [&](const SourceFile& file) { return file.path == standIn->first; }))
            continue;
        input.headers.push_back({standIn->first, standIn->second});
        for (const std::string_view line : splitLines(standIn->second))
            wanted.push_back(includedName(line));
    }
}
} // namespace ks::cuda
