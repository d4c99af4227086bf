#include "core/frontend/python/sema/symbols.h"

#include "core/frontend/python/sema/intrinsics/intrinsic.h"

#include <algorithm>
#include <limits>
#include <numbers>
#include <set>

namespace ks::sema {
namespace {
using NameSet = std::set<std::string_view>;

std::string canonicalPath(std::string path)
{
    static const std::map<std::string_view, std::string_view> aliases = {
        {"numpy", "np"},
        {"numba_cuda_mlir", "numba"},
        {"numba_cuda", "numba"},
        {"numba.numba", "numba"},
        {"numba.cuda", "cuda"},
        {"numba.core", "numba"},
        {"numba.types", "numba"},
        {"numba.extending", "numba"},
        {"numba.np", "numba"},
        {"numba.numpy_support", "numba"},
        {"cuda.types", "numba"},
        {"cuda.libdevice", "libdevice"},
        {"cupyx.jit", "jit"},
        {"numba.misc", "numba"},
        {"numba.special", "numba"},
        {"cuda.misc", "numba"},
        {"cuda.literal_unroll", "numba.literal_unroll"},
        {"cuda.vectorize", "numba.vectorize"},
        {"cuda.guvectorize", "numba.guvectorize"},
        {"cuda._internal", "cuda"},
        {"cuda.cuda_bf16", "cuda.bf16"},
        {"cuda.cuda_fp8", "cuda.fp8"},
        {"cuda.Reduce", "cuda.reduce"},
        {"numba.prange", "range"},
    };
    const auto found = aliases.find(path);
    return found == aliases.end() ? std::move(path) : std::string(found->second);
}

std::optional<Number> libraryConstant(const std::string& path, const std::string& name)
{
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    static const std::map<std::string_view, double> mathematical = {{"pi", std::numbers::pi},
                                                                    {"e", std::numbers::e},
                                                                    {"tau", 2 * std::numbers::pi},
                                                                    {"inf", kInfinity},
                                                                    {"Inf", kInfinity},
                                                                    {"euler_gamma", std::numbers::egamma},
                                                                    {"nan", std::numeric_limits<double>::quiet_NaN()},
                                                                    {"NaN", std::numeric_limits<double>::quiet_NaN()}};
    static const std::map<std::string_view, double> floatInfo = {{"max", std::numeric_limits<double>::max()},
                                                                 {"min", std::numeric_limits<double>::min()},
                                                                 {"epsilon", std::numeric_limits<double>::epsilon()}};
    // CODATA's values of 2022, as SciPy has them since 1.15.
    static const std::map<std::string_view, double> physical = {{"pi", 3.141592653589793},
                                                                {"c", 299792458.0},
                                                                {"speed_of_light", 299792458.0},
                                                                {"h", 6.62607015e-34},
                                                                {"Planck", 6.62607015e-34},
                                                                {"hbar", 1.0545718176461565e-34},
                                                                {"e", 1.602176634e-19},
                                                                {"elementary_charge", 1.602176634e-19},
                                                                {"eV", 1.602176634e-19},
                                                                {"k", 1.380649e-23},
                                                                {"Boltzmann", 1.380649e-23},
                                                                {"N_A", 6.02214076e+23},
                                                                {"Avogadro", 6.02214076e+23},
                                                                {"R", 8.31446261815324},
                                                                {"G", 6.6743e-11},
                                                                {"g", 9.80665},
                                                                {"epsilon_0", 8.8541878188e-12},
                                                                {"mu_0", 1.25663706127e-06},
                                                                {"m_e", 9.1093837139e-31},
                                                                {"electron_mass", 9.1093837139e-31},
                                                                {"m_p", 1.67262192595e-27},
                                                                {"proton_mass", 1.67262192595e-27},
                                                                {"m_n", 1.67492750056e-27},
                                                                {"m_u", 1.66053906892e-27},
                                                                {"atomic_mass", 1.66053906892e-27},
                                                                {"alpha", 0.0072973525643},
                                                                {"sigma", 5.6703744191844314e-08}};
    if (const auto found = physical.find(name); path == "scipy.constants" && found != physical.end())
        return Number::ofFloat(found->second);
    if (path == "sys" && name == "maxsize")
        return Number::ofInteger(std::numeric_limits<std::int64_t>::max());
    if (path == "cmath" && name == "infj")
        return Number::ofComplex({0, kInfinity});
    const bool numeric = path == "math" || path == "cmath" || path == "np" || path == "cupy";
    if (!numeric && path != "sys.float_info")
        return std::nullopt;
    const auto& table = numeric ? mathematical : floatInfo;
    const auto found = table.find(name);
    return found == table.end() ? std::nullopt : std::optional(Number::ofFloat(found->second));
}
} // namespace

bool isLibrary(std::string_view dottedName)
{
    static const NameSet libraries = {"numba",      "numba_cuda",  "numba_cuda_mlir", "numpy",    "cupy",
                                      "cupyx",      "math",        "cmath",           "operator", "enum",
                                      "sys",        "collections", "typing",          "textwrap", "builtins",
                                      "__future__", "dataclasses", "functools"};
    return libraries.contains(dottedName.substr(0, dottedName.find('.')));
}

Value libraryModule(std::string_view dottedName)
{
    std::string path;
    while (!dottedName.empty()) {
        const std::string_view part = dottedName.substr(0, dottedName.find('.'));
        path = canonicalPath(path.empty() ? std::string(part) : path + "." + std::string(part));
        dottedName.remove_prefix(std::min(part.size() + 1, dottedName.size()));
    }
    return Value::symbol(std::move(path));
}

Value libraryMember(const std::string& path, const std::string& name)
{
    if (path == "builtins")
        return Value::symbol(name);
    if (path == "numba" || path == "cuda" || path == "np" || path == "cupy") {
        if (const auto dtype = parseDType(name == "float_" && path == "np" ? "float64" : name))
            return Value::ofType(*dtype);
        if (path == "numba" && name == "float_")
            return Value::ofType(DType::F32);
        if ((path == "numba" || path == "cuda") && (name == "void" || name == "none"))
            return {.kind = Value::Kind::Type};
        if (name == "newaxis")
            return Value::none();
    }
    if (path == "cuda.bf16" || path == "cuda.fp8" || path == "ml_dtypes") {
        if (const auto dtype = parseDType(name == "nv_bfloat16" ? "bfloat16" : name); dtype && isStorageFloat(*dtype))
            return Value::ofType(*dtype);
    }
    if (path == "cuda.random" && (name == "xoroshiro128p_dtype" || name == "xoroshiro128p_type"))
        return Value::ofType(DeclaredType{.element = randomStateType()});
    if (const auto constant = libraryConstant(path, name))
        return Value::of(*constant);
    return Value::symbol(canonicalPath(path + "." + name));
}

bool isKnownMember(const Value& member)
{
    static const NameSet hostNames = {
        "cuda",          "numba",         "jit",          "libdevice",       "cuda.jit",
        "cuda.reduce",   "numba.jit",     "numba.njit",   "numba.vectorize", "numba.guvectorize",
        "jit.rawkernel", "np.array",      "np.arange",    "np.linspace",     "np.dtype",
        "cuda.shared",   "cuda.local",    "cuda.const",   "cuda.atomic",     "cuda.threadIdx",
        "cuda.blockIdx", "cuda.blockDim", "cuda.gridDim", "cuda.cg",         "cuda.fp16"};
    return !member.is(Value::Kind::Symbol) || hostNames.contains(member.text) || findIntrinsic(member.text) != nullptr;
}

std::optional<Value> impliedName(const std::string& name)
{
    static const NameSet builtins = {
        "abs",       "all",      "any",      "bool",  "classmethod", "complex",      "dict",    "divmod",
        "enumerate", "filter",   "float",    "int",   "isinstance",  "iter",         "len",     "list",
        "map",       "max",      "min",      "next",  "open",        "ord",          "pow",     "print",
        "range",     "reversed", "round",    "set",   "sorted",      "staticmethod", "str",     "sum",
        "tuple",     "type",     "zip",      "bytes", "bytearray",   "property",     "setattr", "vars",
        "getattr",   "hasattr",  "callable", "id",    "hash",        "repr",         "format",  "exec",
        "eval",      "globals",  "locals",   "object"};
    static const std::map<std::string_view, std::string_view> conventional = {{"cuda", "cuda"},
                                                                              {"numba", "numba"},
                                                                              {"math", "math"},
                                                                              {"cmath", "cmath"},
                                                                              {"np", "np"},
                                                                              {"cupy", "cupy"},
                                                                              {"cp", "cupy"},
                                                                              {"vectorize", "numba.vectorize"},
                                                                              {"guvectorize", "numba.guvectorize"},
                                                                              {"jit", "jit"}};
    if (name == "inf" || name == "nan") // As NumPy prints them in an array that is pasted into a file.
        return libraryMember("math", name);
    if (builtins.contains(name))
        return Value::symbol(name);
    if (const auto found = conventional.find(name); found != conventional.end())
        return Value::symbol(std::string(found->second));
    if (const auto dtype = parseDType(name); dtype && dtypeName(*dtype) == name)
        return Value::ofType(*dtype);
    return std::nullopt;
}
} // namespace ks::sema
