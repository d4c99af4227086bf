// What reading a file reveals before any argument is chosen.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/array.h"

#include <map>

namespace ks {
enum class Dialect : std::uint8_t { Numba, CupyCuda, CupyNumpy, CudaCpp };

enum class KernelKind : std::uint8_t {
    Kernel,          ///< @cuda.jit, @jit.rawkernel, __global__, or the text of a RawKernel or RawModule.
    Ufunc,           ///< @vectorize, cupy.vectorize.
    Gufunc,          ///< @guvectorize.
    Reduction,       ///< @cuda.reduce.
    CupyElementwise, ///< cupy.ElementwiseKernel.
    CupyReduction,   ///< cupy.ReductionKernel.
};

/// A type written in a signature or a C++ declaration.
struct DeclaredType {
    ElementType element;
    int rank = -1;              ///< -1 for a scalar. A C++ pointer has rank 1 and accepts any.
    std::optional<Order> order; ///< Set by "::1".
    bool operator==(const DeclaredType&) const = default;
};

struct Signature {
    std::vector<DeclaredType> parameters;
    std::optional<DeclaredType> result;
    std::string text; ///< "float32(float32, float32)".
    bool operator==(const Signature&) const = default;
};

/// What a body does with an integer, or with the elements of an array of them.
enum class IntegerRole : std::uint8_t {
    Length,      ///< It bounds a loop or an index, or nothing more is known.
    InnerLength, ///< The same, in code that also indexes a little way ahead.
    Position,    ///< It is an index, or is added to one.
    Step,        ///< It multiplies an index, as the length of a flat array's rows does.
};

/// The guesses come from how the body uses the parameter; they only pre-fill the Arguments panel.
struct ParameterInfo {
    std::string name;
    SourceSpan span;
    int guessedRank = -1; ///< -1 for a scalar.
    std::optional<ElementType> guessedElement;
    bool guessedWritten = false;
    std::string defaultValue; ///< Scalar text, if the parameter has a default.
    IntegerRole guessedRole = IntegerRole::Length;
    Shape guessedShape;                      ///< The extents that the code fixes; 0, or none, where any will do.
    std::vector<ParameterInfo> guessedItems; ///< Of a tuple.
    bool operator==(const ParameterInfo&) const = default;
};

struct KernelInfo {
    std::string name; ///< As --kernel spells it.
    KernelKind kind = KernelKind::Kernel;
    Dialect dialect = Dialect::Numba;
    SourceSpan span;
    std::vector<ParameterInfo> parameters;
    std::vector<Signature> signatures;
    std::string layout; ///< A gufunc's "(m,k),(k,n)->(m,n)".
    /// The constant text arguments of a CuPy constructor by CuPy's names ("code", "in_params", "operation",
    /// "reduce_expr", "preamble"...; tuples such as "options" are joined by newlines), and a ufunc's "identity".
    /// It is for showing. Planning reads the typed form in core/frontend/kernel_code.h.
    std::map<std::string, std::string> texts;
    int codeLine = 0;                 ///< The line of the file on which "code" or "operation" starts.
    std::vector<std::string> aliases; ///< Other names that --kernel accepts: "factory.kernel", a variable.
    bool calledByOthers = false;      ///< Another kernel calls it, so it is not the one to launch by default.
    std::vector<std::string> templateParameters; ///< Of a C++ template, in order.
    bool operator==(const KernelInfo&) const = default;
};

/// A module constant that --define can override, or any other name that an editor can jump to.
struct Definition {
    std::string name;
    SourceSpan span;
    std::string value;  ///< Python text of a numeric constant; otherwise empty.
    std::string detail; ///< A function's "name(a, b)"; otherwise empty.
    bool operator==(const Definition&) const = default;
};

struct Outline {
    std::vector<KernelInfo> kernels;
    std::vector<Definition> definitions;
    Diagnostics diagnostics;
    bool hasHostCode = false; ///< It is a Python program or a test, which does more than define kernels.
};

/// A name that a dialect offers inside kernels.
struct Builtin {
    std::string name;      ///< With its usual prefix: "cuda.atomic.add", "math.sqrt", "jit.grid".
    std::string arguments; ///< "(array, index, value)"; empty if it is not called.
};

/// The inferred type of one expression, for hovering.
struct TypedSpan {
    SourceSpan span;
    std::string type;
};
} // namespace ks
