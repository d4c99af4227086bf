// An opened file of either language, and the kernels in it.
#pragma once
#include "core/api/planning/planner.h"

namespace ks::api::planning {
class ProgramSource {
public:
    /// `file` must outlive this.
    ProgramSource(const SourceFile& file, const std::map<std::string, std::string>& defines);

    [[nodiscard]] const SourceFile& file() const { return m_file; }
    [[nodiscard]] const Outline& outline() const { return m_outline; }
    /// An empty name means the only kernel. Throws Error.
    [[nodiscard]] const KernelInfo& findKernel(const std::string& name) const;
    /// Runs the planner for the kernel's kind. Parameters without an argument take their defaults.
    void plan(const KernelInfo& kernel, const Setup& setup, std::vector<BoundArgument> arguments,
              const TranslateOptions& options, Translation& translation);

private:
    void addTextKernels(const KernelInfo& constructor);

    const SourceFile& m_file;
    std::unique_ptr<sema::PythonFile> m_python;
    Outline m_outline;
};
} // namespace ks::api::planning
