// An opened file of either language. This is all that planning knows of how a file is read.
#pragma once
#include "core/frontend/kernel_code.h"

namespace ks::frontend {
class Frontend {
public:
    Frontend() = default;
    virtual ~Frontend() = default;
    Frontend(const Frontend&) = delete;
    Frontend& operator=(const Frontend&) = delete;

    [[nodiscard]] virtual const Outline& outline() const = 0;
    /// `kernel` is one of the outline's.
    [[nodiscard]] virtual KernelCode codeOf(const KernelInfo& kernel) = 0;
    /// The value of an expression over the file's constants, such as "TILE * 2", if it is an integer.
    [[nodiscard]] virtual std::optional<std::int64_t> evaluateInteger(std::string_view expression) = 0;
    /// A constant that is a number or a tuple of them, as Python spells it.
    [[nodiscard]] virtual std::optional<std::string> constantText(std::string_view name) = 0;
};

/// The language is told by the extension or, with none, by the text. `source` must outlive the result.
[[nodiscard]] std::unique_ptr<Frontend> open(const SourceFile& source,
                                             const std::map<std::string, std::string>& defines,
                                             const std::vector<std::string>& includeFolders = {});

/// The kernel that a name stands for, or null. The name may be an alias, mangled, or an instance such as
/// "scale<float>".
[[nodiscard]] const KernelInfo* lookUpKernel(const Outline& outline, const std::string& name);
/// The only kernel, or the only one that no other calls. Null if there is no such kernel.
[[nodiscard]] const KernelInfo* mainKernel(const Outline& outline);
/// The main kernel if the name is empty. Throws an Error that lists the choices, rather than giving null.
[[nodiscard]] const KernelInfo& findKernel(const SourceFile& source, const Outline& outline, const std::string& name);

[[nodiscard]] std::vector<Builtin> builtins(Dialect dialect);
} // namespace ks::frontend
