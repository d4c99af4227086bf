#include "core/api/planning/cupy_definition.h"

#include "core/codegen/code.h"
#include "core/ir/build.h"

#include <algorithm>
#include <fmt/core.h>
#include <set>
#include <sstream>

namespace ks::api::planning {
namespace {
constexpr const char* kCupyHalf = R"(#include <cuda_fp16.h>
// As in CuPy, arithmetic on float16 is done in float.
struct float16 {
    __half bits;
    float16() = default;
    template <class T> __device__ float16(T value) : bits(value) {}
    __device__ operator float() const { return __half2float(bits); }
    template <class T> __device__ float16& operator+=(T value) { return *this = *this + value; }
    template <class T> __device__ float16& operator-=(T value) { return *this = *this - value; }
    template <class T> __device__ float16& operator*=(T value) { return *this = *this * value; }
    template <class T> __device__ float16& operator/=(T value) { return *this = *this / value; }
};
__device__ inline float16 min(float16 a, float16 b) { return fminf(a, b); }
__device__ inline float16 max(float16 a, float16 b) { return fmaxf(a, b); }
__device__ inline bool isnan(float16 a) { return __hisnan(a.bits); }
__device__ inline bool isinf(float16 a) { return __hisinf(a.bits) != 0; }
__device__ inline bool isfinite(float16 a) { return !isnan(a) && !isinf(a); })";

constexpr const char* kCupyComplex = R"(#include <cuda/std/complex>
using cuda::std::complex;
namespace thrust = cuda::std;)";

constexpr const char* kCupyArray =
    R"(// A raw parameter. One index counts in row-major order; an array of indices gives one for each axis.
template <class T, int Rank>
struct CArray {
    static constexpr int ndim = Rank;
    T* first;
    long long extents[Rank];
    long long steps[Rank]; // in bytes

    template <class View>
    __device__ CArray(const View& view) : first((T*)view.data)
    {
        for (int axis = 0; axis != Rank; ++axis) {
            extents[axis] = view.shape[axis];
            steps[axis] = view.stride[axis] * (long long)sizeof(T);
        }
    }
    __device__ T* data() const { return first; }
    __device__ const long long* shape() const { return extents; }
    __device__ const long long* strides() const { return steps; }
    __device__ long long size() const
    {
        long long count = 1;
        for (int axis = 0; axis != Rank; ++axis)
            count *= extents[axis];
        return count;
    }
    __device__ T& operator[](long long index) const
    {
        long long offset = 0;
        for (int axis = Rank - 1; axis > 0; index /= extents[axis--])
            offset += index % extents[axis] * steps[axis];
        return *(T*)((char*)first + offset + index * steps[0]);
    }
    template <class Index>
    __device__ T& operator[](const Index* index) const
    {
        long long offset = 0;
        for (int axis = 0; axis != Rank; ++axis)
            offset += index[axis] * steps[axis];
        return *(T*)((char*)first + offset);
    }
};)";

constexpr const char* kCupyResults = R"(// Several results, which become the tuple that the kernel keeps them in.
template <class First, class... Rest>
struct CupyResults {
    First first;
    CupyResults<Rest...> rest;
    template <class Tuple, class... Earlier>
    __device__ Tuple after(Earlier... earlier) const { return rest.template after<Tuple>(earlier..., first); }
    template <class Tuple>
    __device__ operator Tuple() const { return after<Tuple>(); }
};
template <>
struct CupyResults<void> {
    template <class Tuple, class... Earlier>
    __device__ Tuple after(Earlier... earlier) const { return Tuple{earlier...}; }
};)";

bool isIdentifierLetter(char c)
{
    return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

std::optional<CupyParameter> readCupyParameter(const std::string& text)
{
    std::istringstream stream(text);
    std::vector<std::string> words;
    for (std::string word; stream >> word;)
        words.push_back(word);
    if (words.size() < 2)
        return std::nullopt;
    CupyParameter parameter{.name = words.back(), .typeName = words[words.size() - 2]};
    for (std::size_t k = 0; k + 2 < words.size(); ++k) {
        if (words[k] != "raw" && words[k] != "_non_const")
            return std::nullopt;
        parameter.raw = parameter.raw || words[k] == "raw";
    }
    const auto isName = [](const std::string& word) {
        return std::all_of(word.begin(), word.end(), isIdentifierLetter) && (word[0] < '0' || word[0] > '9');
    };
    const std::optional<DType> dtype = parseDType(parameter.typeName);
    if (!isName(parameter.name) || !isName(parameter.typeName) || (!parameter.hasPlaceholder() && !dtype))
        return std::nullopt;
    parameter.dtype = parameter.hasPlaceholder() ? DType::F32 : *dtype;
    return parameter;
}
} // namespace

std::vector<CupyParameter> readCupyParameters(const KernelInfo& kernel, const std::string& path)
{
    const auto fail = [&](std::string message, std::string help) {
        return Error(Fault::Input, Diagnostic{Severity::Error, "bad-signature", path, kernel.span, std::move(message),
                                              std::move(help)});
    };
    if (const auto unknown = kernel.texts.find("unknown"); unknown != kernel.texts.end())
        throw fail(fmt::format("'{}' is only known when the file runs", unknown->second),
                   "write it as a constant string");
    std::vector<CupyParameter> parameters;
    std::set<std::string> names;
    for (const std::string key : {"in_params", "out_params"}) {
        std::istringstream list(kernel.texts.contains(key) ? kernel.texts.at(key) : "");
        for (std::string item; std::getline(list, item, ',');) {
            if (item.find_first_not_of(" \t\n") == std::string::npos)
                continue;
            std::optional<CupyParameter> parameter = readCupyParameter(item);
            if (!parameter)
                throw fail(fmt::format("'{}' in {} is not a parameter", item, key),
                           "write a dtype or a one-letter placeholder and then a name, as in 'float32 x, raw T y'");
            if (parameter->name == "i" || !names.insert(parameter->name).second)
                throw fail(fmt::format("the parameter name '{}' is taken", parameter->name),
                           "give each parameter a name of its own; 'i' is the loop's index");
            parameter->output = key == "out_params";
            parameters.push_back(std::move(*parameter));
        }
    }
    if (parameters.empty())
        throw fail(fmt::format("'{}' has no parameters", kernel.name), "list them in in_params and out_params");
    return parameters;
}

std::vector<ParameterInfo> cupyParameterInfo(const KernelInfo& kernel)
{
    std::vector<ParameterInfo> list;
    try {
        std::set<std::string> known;
        bool shaped = false;
        for (const CupyParameter& parameter : readCupyParameters(kernel, {})) {
            const bool typed = !parameter.hasPlaceholder() || known.contains(parameter.typeName);
            if (parameter.output && !parameter.raw && typed && shaped)
                continue;
            known.insert(parameter.typeName);
            shaped = shaped || !parameter.raw;
            list.push_back({parameter.name, kernel.span, 1, ElementType{parameter.dtype}, parameter.output});
        }
    } catch (const Error&) {
        list.clear(); // Translating the kernel reports it.
    }
    return list;
}

bool isCupyExtra(const KernelInfo& kernel, const std::string& name)
{
    const auto outputs = kernel.texts.find("out_params");
    return outputs != kernel.texts.end() && !name.empty() &&
           (name == "size" || countIdentifier(outputs->second, name) > 0);
}

int countIdentifier(std::string_view text, std::string_view word)
{
    int count = 0;
    for (std::size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
        const std::size_t end = at + word.size();
        if ((at == 0 || !isIdentifierLetter(text[at - 1])) && (end == text.size() || !isIdentifierLetter(text[end])))
            ++count;
    }
    return count;
}

CupyCode::CupyCode(ir::Module& module, const KernelInfo& kernel, const std::vector<CupyParameter>& parameters)
    : m_module(module), m_kernel(kernel)
{
    const auto any = [&](auto test) { return std::any_of(parameters.begin(), parameters.end(), test); };
    if (mentions("float16") || any([](const CupyParameter& p) { return p.dtype == DType::F16; }))
        line(kCupyHalf);
    if (mentions("complex") || mentions("complex64") || mentions("complex128") ||
        any([](const CupyParameter& p) { return isComplex(p.dtype); }))
        line(kCupyComplex);
    if (any([](const CupyParameter& p) { return p.raw; }))
        line(kCupyArray);
    if (std::count_if(parameters.begin(), parameters.end(), [](const CupyParameter& p) { return p.output; }) > 1)
        line(kCupyResults);
    if (mentions("M_PI"))
        line("#ifndef M_PI\n#define M_PI 3.141592653589793\n#endif");
    std::set<std::string> defined;
    for (const CupyParameter& parameter : parameters) {
        if (parameter.hasPlaceholder() && defined.insert(parameter.typeName).second)
            line(fmt::format("typedef {} {};", userType(parameter.dtype), parameter.typeName));
    }
    userText("preamble");
}

std::string CupyCode::text(const std::string& key) const
{
    const auto found = m_kernel.texts.find(key);
    return found == m_kernel.texts.end() ? "" : found->second;
}

bool CupyCode::mentions(std::string_view word) const
{
    return std::any_of(m_kernel.texts.begin(), m_kernel.texts.end(), [&](const auto& entry) {
        return entry.first != "name" && countIdentifier(entry.second, word) > 0;
    });
}

void CupyCode::line(const std::string& code)
{
    m_module.externalCode += code + '\n';
    m_module.externalLines.resize(m_module.externalLines.size() + std::count(code.begin(), code.end(), '\n') + 1);
}

void CupyCode::userText(const std::string& key)
{
    const bool placed = (key == "operation" || key == "map_expr") && m_kernel.codeLine > 0;
    std::istringstream lines(text(key));
    int number = 0;
    for (std::string next; std::getline(lines, next); ++number) {
        line(number == 0 && key != "preamble" ? "    " + next : next);
        // Escaped line ends make more lines of text than of the file.
        m_module.externalLines.back() =
            placed ? std::min(m_kernel.codeLine + number, std::max(m_kernel.span.endLine, m_kernel.codeLine))
                   : m_kernel.span.line;
    }
}

int CupyCode::openFunction(const std::string& name, const std::vector<ir::Variable>& parameters, const ir::Type& result,
                           const std::vector<bool>& written)
{
    ir::Function function{.name = name,
                          .parameterCount = static_cast<int>(parameters.size()),
                          .variables = parameters,
                          .result = result,
                          .external = true,
                          .span = m_kernel.span};
    std::string list;
    std::string views;
    for (int k = 0; k < function.parameterCount; ++k) {
        const ir::Type& type = parameters[k].type;
        const std::string view = fmt::format("View{}", k);
        codegen::appendItem(list, fmt::format("{} {}_in", type.isArray() ? view : codegen::scalarTypeName(type.dtype),
                                              parameters[k].name));
        if (!type.isArray())
            continue;
        codegen::appendItem(views, "class " + view);
        const std::vector<ir::Expr> origin(type.rank, ir::integer(0, DType::I32));
        ir::Expr element = ir::load(ir::variable(function, k), origin);
        function.body.push_back(written[k] ? ir::store(ir::variable(function, k), origin, std::move(element))
                                           : ir::evaluate(std::move(element)));
    }
    line(views.empty() ? "" : fmt::format("\ntemplate <{}>", views));
    const std::string_view resultName = result.isScalar() ? codegen::scalarTypeName(result.dtype) : "auto";
    line(fmt::format("__device__ __forceinline__ {} {}({})\n{{", result.isVoid() ? "void" : resultName, name, list));
    m_module.functions.push_back(std::move(function));
    return static_cast<int>(m_module.functions.size()) - 1;
}

std::string CupyCode::userType(DType dtype)
{
    if (isComplex(dtype))
        return fmt::format("complex<{}>", codegen::scalarTypeName(partType(dtype)));
    return std::string(dtype == DType::F16 ? "float16" : codegen::scalarTypeName(dtype));
}

std::string CupyCode::toKernel(const std::string& value, DType dtype)
{
    if (isComplex(dtype))
        return fmt::format("{0}({1}.real(), {1}.imag())", codegen::scalarTypeName(dtype), value);
    return dtype == DType::F16 ? value + ".bits" : value;
}

std::string CupyCode::toUser(const std::string& value, DType dtype)
{
    return isComplex(dtype) ? fmt::format("{0}({1}.real, {1}.imag)", userType(dtype), value) : value;
}
} // namespace ks::api::planning
