#include "core/ir/library.h"

#include <algorithm>
#include <deque>

namespace ks::ir {
namespace {
/// Functions of one signature. Its letters are h, i, l (int16, 32, 64), f and d; results follow the '>', after a 'v'
/// if all come back through pointers. A name may end in '*' for the four rounding modes, and is spelled in CUDA C++
/// as it stands, or with a leading "__" if written so here, or as the text after an '='.
struct LibraryGroup {
    std::string_view signature;
    std::string_view names;
};

constexpr LibraryGroup kLibraryGroups[] = {
    {"d>d", "acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi erf erfc erfcinv erfcx erfinv exp exp10 exp2 "
            "expm1 fabs floor j0 j1 lgamma log log10 log1p log2 logb nearbyint normcdf normcdfinv rcbrt rint round "
            "rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc y0 y1 __drcp* __dsqrt*"},
    {"f>f", "acosf acoshf asinf asinhf atanf atanhf cbrtf ceilf cosf coshf cospif erff erfcf erfcinvf erfcxf erfinvf "
            "expf exp10f exp2f expm1f fabsf floorf j0f j1f lgammaf logf log10f log1pf log2f logbf nearbyintf normcdff "
            "normcdfinvf rcbrtf rintf roundf rsqrtf sinf sinhf sinpif sqrtf tanf tanhf tgammaf truncf y0f y1f __frcp* "
            "__fsqrt* __frsqrt_rn __saturatef fast_cosf=__cosf fast_exp10f=__exp10f fast_expf=__expf "
            "fast_log10f=__log10f fast_log2f=__log2f fast_logf=__logf fast_sinf=__sinf fast_tanf=__tanf"},
    {"dd>d", "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder __dadd* __ddiv* __dmul*"},
    {"ff>f", "atan2f copysignf fdimf fmaxf fminf fmodf hypotf nextafterf powf remainderf __fadd* __fdiv* __fmul* "
             "__fsub* fast_fdividef=__fdividef fast_powf=__powf"},
    {"ddd>d", "fma __fma*"},
    {"fff>f", "fmaf __fmaf*"},
    {"di>d", "ldexp scalbn powi=ks::power"},
    {"fi>f", "ldexpf scalbnf powif=ks::power"},
    {"id>d", "jn yn"},
    {"if>f", "jnf ynf"},
    {"d>di", "frexp"},
    {"f>fi", "frexpf"},
    {"d>dd", "modf"},
    {"f>ff", "modff"},
    {"dd>di", "remquo"},
    {"ff>fi", "remquof"},
    {"d>vdd", "sincos sincospi"},
    {"f>vff", "sincosf sincospif fast_sincosf=__sincosf"},
    {"i>i", "abs __brev __clz __ffs __popc"},
    {"l>l", "llabs __brevll"},
    {"l>i", "__clzll __ffsll __popcll"},
    {"ii>i", "max min umax umin __hadd __mul24 __mulhi __rhadd __uhadd __umul24 __umulhi __urhadd"},
    {"ll>l", "llmax llmin ullmax ullmin __mul64hi __umul64hi"},
    {"iii>i", "__byte_perm __sad __usad"},
    {"d>f", "__double2float*"},
    {"d>i", "ilogb __double2hiint __double2loint __double2int* __double2uint* isfinited=isfinite isinfd=isinf "
            "isnand=isnan signbitd=signbit"},
    {"f>i", "ilogbf __float_as_int __float2int* __float2uint* finitef=isfinite isinff=isinf isnanf=isnan "
            "signbitf=signbit"},
    {"d>l", "llrint llround __double_as_longlong __double2ll* __double2ull*"},
    {"f>l", "llrintf llroundf __float2ll* __float2ull*"},
    {"f>h", "float2half_rn=ks::float_to_half_bits"},
    {"h>f", "half2float=ks::half_bits_to_float"},
    {"ii>d", "__hiloint2double"},
    {"i>d", "__int2double_rn __uint2double_rn"},
    {"i>f", "__int_as_float __int2float* __uint2float*"},
    {"l>d", "__longlong_as_double __ll2double* __ull2double*"},
    {"l>f", "__ll2float* __ull2float*"},
};

std::vector<DType> libraryTypes(std::string_view letters)
{
    constexpr DType types[] = {DType::I16, DType::I32, DType::I64, DType::F32, DType::F64};
    std::vector<DType> result;
    for (const char letter : letters) {
        if (letter != 'v')
            result.push_back(types[std::string_view("hilfd").find(letter)]);
    }
    return result;
}

class LibraryTable {
public:
    LibraryTable()
    {
        for (const LibraryGroup& group : kLibraryGroups) {
            for (std::string_view rest = group.names; !rest.empty();) {
                const std::string_view word = rest.substr(0, rest.find(' '));
                rest.remove_prefix(std::min(rest.size(), word.size() + 1));
                if (!word.ends_with('*')) {
                    add(word, group.signature);
                    continue;
                }
                for (const char* mode : {"_rd", "_rn", "_ru", "_rz"})
                    add(m_names.emplace_back(word.substr(0, word.size() - 1)).append(mode), group.signature);
            }
        }
        std::sort(m_functions.begin(), m_functions.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
    }

    [[nodiscard]] std::span<const LibraryFunction> functions() const { return m_functions; }

private:
    void add(std::string_view word, std::string_view signature)
    {
        const std::size_t equals = word.find('=');
        const std::size_t arrow = signature.find('>');
        m_functions.push_back({.name = word.starts_with("__") ? word.substr(2) : word.substr(0, equals),
                               .cuda = equals == std::string_view::npos ? word : word.substr(equals + 1),
                               .parameters = libraryTypes(signature.substr(0, arrow)),
                               .results = libraryTypes(signature.substr(arrow + 1)),
                               .returnsVoid = signature[arrow + 1] == 'v'});
    }

    std::deque<std::string> m_names;
    std::vector<LibraryFunction> m_functions;
};
} // namespace

std::span<const LibraryFunction> libraryFunctions()
{
    static const LibraryTable table;
    return table.functions();
}

const LibraryFunction* findLibraryFunction(std::string_view name)
{
    const std::span<const LibraryFunction> all = libraryFunctions();
    const auto before = [](const LibraryFunction& function, std::string_view key) { return function.name < key; };
    const auto found = std::lower_bound(all.begin(), all.end(), name, before);
    return found != all.end() && found->name == name ? &*found : nullptr;
}
} // namespace ks::ir
