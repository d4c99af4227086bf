// What C++ types mean in dtypes. A type that is not understood has no element; the compiler still checks its use.
#pragma once
#include "core/frontend/cuda/declarations.h"
#include "core/model/abi.h"

#include <memory>

namespace ks::cpp {
struct Declarator;

struct Type {
    std::optional<ElementType> element; ///< A struct or a vector such as float4 is a record.
    int alignment = 1;
    int pointers = 0;
    bool isConst = false;          ///< What a pointer points at cannot be written.
    bool eitherSign = false;       ///< Plain char.
    std::string base;              ///< The name that was looked up, which may be a template's parameter.
    PassBy passBy = PassBy::Value; ///< Array for one of PyTorch's accessors; or Texture, Surface or Symbol.
    int rank = 0;                  ///< An accessor's.
    std::shared_ptr<const std::vector<Declarator>> members; ///< Of a struct that holds pointers, and so is no record.
};

/// A parameter, a field or a typedef.
struct Declarator {
    Type type;
    const Token* name = nullptr;
    std::vector<TokenView> extents;
    TokenView initialiser;
    std::string spelling; ///< Of the type.
};

/// The names that a file gives to types and to integers. Namespaces are ignored.
class TypeTable {
public:
    explicit TypeTable(const std::vector<Declaration>& declarations);

    /// `bound` has the arguments of a template's parameters.
    [[nodiscard]] Declarator read(TokenView tokens, const std::map<std::string, Type>& bound = {}) const;
    /// The declarators of "float *a, b[4]".
    [[nodiscard]] std::vector<Declarator> readEach(TokenView tokens) const;
    [[nodiscard]] NameLookup constants() const;

private:
    void learn(const Declaration& declaration);
    void learnEnum(const Declaration& declaration);
    [[nodiscard]] Type layOut(const Declaration& record) const;
    [[nodiscard]] Type named(const std::string& name, TokenView arguments,
                             const std::map<std::string, Type>& bound) const;

    std::map<std::string, Type> m_types;
    std::map<std::string, std::int64_t> m_constants;
};

/// How C++ spells a dtype, as a template's argument; empty for complex numbers and records.
[[nodiscard]] std::string cppSpelling(DType dtype);
/// The dtype of all of a record's fields, if they share one and leave no padding; any other element's own.
[[nodiscard]] std::optional<DType> uniformDType(const ElementType& element);
/// For "constexpr int N = 16;" and the like: the 16.
[[nodiscard]] TokenView constantInitialiser(const Declaration& declaration);
} // namespace ks::cpp
