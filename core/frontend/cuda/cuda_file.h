// A CUDA C++ file's kernels, as far as its text tells.
#pragma once
#include "core/frontend/cuda/types.h"

#include <memory>

namespace ks::cpp {
/// How a body uses a pointer. What is not certain is taken to be possible.
struct PointerUse {
    bool mayRead = false;
    bool mayWrite = false;
    const Token* read = nullptr; ///< A place where it certainly does.
    const Token* write = nullptr;
};

struct KernelParameter : Declarator {
    std::string label; ///< Its name, or "arg2" if it has none.
    PointerUse use;
};

struct TemplateParameter {
    std::string name;
    bool isType = false;
    std::string fallback; ///< Its default, if it has one.
};
[[nodiscard]] std::vector<TemplateParameter> templateParametersOf(const Declaration& kernel);

class CudaFile {
public:
    /// Throws Error for input beyond the limits.
    CudaFile(const SourceFile& source, const PreprocessOptions& options);
    CudaFile(const CudaFile&) = delete;
    CudaFile& operator=(const CudaFile&) = delete;

    [[nodiscard]] const std::vector<const Declaration*>& kernels() const { return m_kernels; }
    [[nodiscard]] const TypeTable& types() const { return m_types; }
    [[nodiscard]] std::vector<KernelParameter> parameters(const Declaration& kernel,
                                                          const std::map<std::string, Type>& bound = {}) const;
    /// "scope::name", followed by the parameters' types if the name is overloaded.
    [[nodiscard]] std::string displayName(const Declaration& kernel) const;
    [[nodiscard]] bool isOverloaded(const Declaration& kernel) const;
    [[nodiscard]] bool hasGridBarrier(const Declaration& kernel) const;
    /// Whether it may learn its block's position other than by naming blockIdx itself.
    [[nodiscard]] bool hidesPosition(const Declaration& kernel) const;
    /// Whether a function of that name has a parameter that is a reference.
    [[nodiscard]] bool takesReferences(const std::string& function) const;
    /// `defines` may give types to a template's parameters.
    [[nodiscard]] Outline outline(const std::map<std::string, std::string>& defines) const;
    /// The names of its constants and of its kernels' template parameters.
    [[nodiscard]] std::set<std::string> settableNames() const;

    /// The main file, then its headers: without host code, and with the defines in place of the constants that they
    /// override. `macros` is left with the defines that the compiler still needs.
    [[nodiscard]] std::vector<SourceFile> deviceText(std::map<std::string, std::string>& macros);

private:
    Unit m_unit;
    std::vector<Declaration> m_declarations;
    TypeTable m_types;
    std::vector<const Declaration*> m_kernels;
    std::map<std::string, int> m_overloads;
};

/// As the constructor, except that a define does not become a macro if it names a constant or a template's parameter.
[[nodiscard]] std::unique_ptr<CudaFile> openCudaFile(const SourceFile& source, PreprocessOptions options);

/// The kernels of CUDA C++ text.
[[nodiscard]] Outline outlineCuda(const SourceFile& source, const std::map<std::string, std::string>& defines = {});
/// "_Z5scaleIfEvPT_" gives "scale<float>"; a name that is not mangled is its own.
[[nodiscard]] std::string plainKernelName(const std::string& name);

[[nodiscard]] std::string qualifiedName(const Declaration& kernel);
/// Its span if the token is in the main file; otherwise no particular place.
[[nodiscard]] SourceSpan mainFileSpan(const Token* token);
} // namespace ks::cpp
