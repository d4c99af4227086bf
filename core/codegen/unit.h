// What the functions of one module share while they are printed: file-scope names, types and helpers.
#pragma once
#include "core/codegen/code.h"
#include "core/codegen/print_cuda.h"
#include "core/ir/analysis/array_usage.h"
#include "core/ir/library.h"

#include <map>
#include <unordered_set>

namespace ks::codegen {
/// Lines of CUDA C++, each with the line of the user's file that it came from.
struct Listing {
    std::string text;
    std::vector<int> sourceLines;

    void addLine(int indent, std::string_view line, int sourceLine = 0);
    /// Whole lines that have no source, after a blank line. Nothing if `lines` is empty.
    void addParagraph(std::string_view lines);
    void addParagraph(const Listing& lines);
};

/// What a function does, itself or through those that it calls.
struct FunctionFacts {
    bool reachable = false;
    bool synchronises = false; ///< Its threads may see each other's writes.
    bool gridBarrier = false;
};

/// A view needs a pointer to non-const. Tuples hold only such views, so that equal IR types are equal C++ types.
[[nodiscard]] inline bool needsMutable(const ir::ArrayUse& use)
{
    return use.written || use.inTuple;
}

class Unit {
public:
    Unit(const ir::Module& source, const PrintOptions& printOptions);

    const ir::Module& module;
    const PrintOptions& options;
    const ir::ArrayUsage usage;
    const std::unordered_set<const ir::Expr*> wrapping;

    /// Callees before their callers, as far as recursion allows.
    [[nodiscard]] const std::vector<int>& functionOrder() const { return m_order; }
    [[nodiscard]] const FunctionFacts& facts(int function) const { return m_facts[function]; }
    [[nodiscard]] const std::string& functionName(int function) const { return m_functionNames[function]; }
    [[nodiscard]] const NameScope& globalNames() const { return m_names; }

    /// "ks::name", and the helper's definition is included.
    std::string helper(std::string_view name);
    /// Includes what the dtype needs.
    std::string_view scalarType(DType dtype);
    std::string elementType(const ir::Type& array);
    /// The element type behind a view's pointer, which allows for misplaced fields of packed records.
    std::string viewedType(const ir::Type& array, bool isConst);
    std::string typeName(const ir::Type& type, bool isConst = false);
    [[nodiscard]] static bool isUniform(const ir::Type& tuple);
    /// A view of rank 0 that owns nothing is a plain pointer.
    [[nodiscard]] static bool isPointer(const ir::Type& array) { return array.rank == 0 && !array.counted; }

    const std::string& fieldName(int record, int field);
    [[nodiscard]] bool isMisplaced(const ir::Expr& field) const;
    [[nodiscard]] bool viewsMayBeMisplaced(DType dtype) const { return m_misplacedViews.contains(dtype); }

    Code constant(const ir::Expr& expr);
    /// A function that returns all the results of a library function as a tuple.
    std::string tupleReturning(const ir::LibraryFunction& function, const ir::Type& result);

    /// The one function that names a shared or local array, and so declares it; -1 if it stands at file scope.
    [[nodiscard]] int ownerOf(int staticArray) const { return m_arrayOwners[staticArray]; }
    [[nodiscard]] const std::string& globalArrayName(int staticArray) const { return m_arrayNames[staticArray]; }
    /// Whether the array is declared as bytes, and so has to be cast to its element type.
    [[nodiscard]] bool isUntyped(int staticArray) const;
    /// A constant, with the user's name for it if there is one.
    [[nodiscard]] ir::Expr staticExtent(int staticArray, std::size_t axis) const;
    std::string declareArray(int staticArray, const std::string& name);
    void noteArrayUse(int staticArray) { m_usedArrays.insert(staticArray); }

    int addFailureSite(std::string code, const SourceSpan& span, std::string message, std::string help = {});
    [[nodiscard]] Diagnostics takeFailureSites() { return std::move(m_sites); }

    /// Everything that has to stand before the functions. Call it once they are printed.
    [[nodiscard]] Listing preamble();

private:
    struct Record {
        std::string name;
        std::vector<std::string> fields;
        bool declared = false;
    };
    struct NamedConstant {
        std::string name;
        bool declared = false;
    };
    struct ConstantKey {
        std::string name;
        DType dtype;
        std::int64_t bits;
        // NOLINTNEXTLINE(modernize-use-nullptr): the check mistakes the 0 that the compiler compares with.
        auto operator<=>(const ConstantKey&) const = default;
    };

    void visitFunction(int index);
    void spreadFacts();
    void nameGlobals();
    void surveyExpressions(int function);
    void findMisplacedViews();
    [[nodiscard]] static std::optional<ConstantKey> constantKey(const ir::Expr& expr);
    Code realConstant(double value, DType dtype);
    Code unnamedConstant(const ir::Constant& value, DType dtype);
    const Record& record(int index);
    std::string mixedTuple(const ir::Type& type);
    std::string initialiser(int staticArray);

    NameScope m_names;
    std::vector<int> m_order;
    std::vector<FunctionFacts> m_facts;
    std::vector<std::vector<int>> m_callees;
    std::vector<std::string> m_functionNames;
    std::vector<int> m_arrayOwners;
    std::vector<std::string> m_arrayNames;
    std::set<int> m_usedArrays;
    bool m_severalDynamicArrays = false;
    std::vector<Record> m_records;
    std::unordered_set<DType> m_misplacedViews;
    std::vector<ir::Type> m_mixedTuples;
    std::map<ConstantKey, NamedConstant> m_constants;
    std::set<std::string> m_helpers;
    std::set<std::string> m_wrappedFunctions;
    std::set<std::string_view> m_headers;
    std::string m_definitions; ///< Structs and wrappers for `namespace ks`, each after those that it needs.
    std::string m_constantDefinitions;
    Diagnostics m_sites;
};
} // namespace ks::codegen
