// A CUDA C++ file's kernels, as far as its text tells.
#pragma once
#include "core/frontend/cuda/launches.h"

#include <memory>

namespace ks::cpp {
/// How a body uses a pointer. What is not certain is taken to be possible.
struct PointerUse {
    bool mayRead = false;
    bool mayWrite = false;
    const Token* read = nullptr; ///< A place where it certainly does.
    const Token* write = nullptr;
};

/// One of a kernel's arguments: a parameter, a member of one that holds pointers, or a __constant__ variable.
struct KernelParameter : Declarator {
    std::string label; ///< Its name, "matrix.width" for a member, or "arg2" if it has none.
    PointerUse use;
    TokenView declared; ///< The whole parameter or variable that it comes from.
    std::string symbol; ///< A variable's "scope::name".
    Shape shape;        ///< A variable's.
    int rank = 0;       ///< A texture's or a surface's.
    Sampler sampler;

    [[nodiscard]] bool isArray() const
    {
        return type.pointers > 0 || (type.passBy != PassBy::Value && type.passBy != PassBy::Symbol);
    }
    /// Whether the kernel has to be given other parameters, from which it puts this one together.
    [[nodiscard]] bool isUnpacked() const
    {
        return type.passBy == PassBy::Array || label.find('.') != std::string::npos;
    }
};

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
    [[nodiscard]] std::vector<FileLaunch> launches(const Declaration& kernel) const;
    /// The same, but a header that has none takes those of the nearest .cu file that does.
    [[nodiscard]] std::vector<FileLaunch> launchesInProject(const Declaration& kernel,
                                                            const PreprocessOptions& options) const;
    [[nodiscard]] const Unit& unit() const { return m_unit; }
    [[nodiscard]] bool usesTorch() const;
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

    /// Lets the kernel take tensor accessors and structs of pointers in pieces, as `abi` passes them, so that the
    /// devices and the exports need nothing but pointers and numbers.
    void unpackParameters(const Declaration& kernel, const std::vector<KernelParameter>& parameters,
                          const std::vector<ParameterAbi>& abi);
    /// The main file, then its headers: with only what that instance of the kernel reaches, and with the defines in
    /// place of the constants that they override. `macros` is left with the defines that the compiler still needs.
    [[nodiscard]] std::vector<SourceFile> deviceText(const Declaration& kernel, const std::string& instance,
                                                     std::map<std::string, std::string>& macros);

private:
    [[nodiscard]] std::vector<KernelParameter> declaredParameters(const Declaration& kernel,
                                                                  const std::map<std::string, Type>& bound) const;
    void addConstants(const std::set<const Declaration*>& reached, std::vector<KernelParameter>& list) const;

    Unit m_unit;
    std::vector<Declaration> m_declarations;
    TypeTable m_types;
    std::vector<const Declaration*> m_kernels;
    std::map<std::string, int> m_overloads;
    bool m_hasConstantMemory = false;
};

/// As the constructor, except that a define does not become a macro if it names a constant or a template's parameter.
[[nodiscard]] std::unique_ptr<CudaFile> openCudaFile(const SourceFile& source, PreprocessOptions options);

/// The kernels of CUDA C++ text.
[[nodiscard]] Outline outlineCuda(const SourceFile& source, const std::map<std::string, std::string>& defines = {},
                                  const std::vector<std::string>& includeFolders = {});
/// "_Z5scaleIfEvPT_" gives "scale<float>"; a name that is not mangled is its own.
[[nodiscard]] std::string plainKernelName(const std::string& name);

[[nodiscard]] std::string qualifiedName(const Declaration& kernel);
/// Its span if the token is in the main file; otherwise no particular place.
[[nodiscard]] SourceSpan mainFileSpan(const Token* token);
} // namespace ks::cpp
