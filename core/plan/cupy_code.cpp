#include "core/plan/cupy_code.h"

#include "core/codegen/code.h"
#include "core/ir/build.h"

#include "core/model/cupy_half.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>
#include <sstream>

namespace ks::planning {
namespace {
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

} // namespace

CupyCode::CupyCode(ir::Module& module, const KernelInfo& kernel, const std::vector<CupyParameter>& parameters)
    : m_module(module), m_kernel(kernel), m_definition(frontend::cupyDefinitionOf(kernel))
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
    userText(&CupyDefinition::preamble);
}

void CupyCode::line(const std::string& code)
{
    m_module.externalCode += code + '\n';
    m_module.externalLines.resize(m_module.externalLines.size() + std::count(code.begin(), code.end(), '\n') + 1);
}

void CupyCode::userText(std::string CupyDefinition::*piece)
{
    const bool placed =
        (piece == &CupyDefinition::operation || piece == &CupyDefinition::mapExpr) && m_kernel.codeLine > 0;
    std::istringstream lines(m_definition.*piece);
    int number = 0;
    for (std::string next; std::getline(lines, next); ++number) {
        line(number == 0 && piece != &CupyDefinition::preamble ? "    " + next : next);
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
} // namespace ks::planning
