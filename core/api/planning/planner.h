// The steps behind api::translate, one planner for each kind of kernel. Not part of the public interface.
#pragma once
#include "core/api/translate.h"
#include "core/sema/python_file.h"

namespace ks::api::planning {
struct Request {
    const SourceFile& source;
    const Setup& setup;
    const KernelInfo& kernel;
    const std::vector<BoundArgument>& arguments; ///< In the set-up's order; look them up by name.
    const TranslateOptions& options;
    sema::PythonFile* python; ///< Null for a CUDA C++ file.
};

// A planner fills in the translation's plan, signature, strategy and types, and appends to its diagnostics.
// It either returns with errors among those, or throws Error, when there can be no plan.

/// A Python KernelKind::Kernel.
void planKernel(const Request& request, Translation& translation);
/// A KernelKind::Kernel in Dialect::CudaCpp: a .cu file, or the text of a RawKernel or RawModule.
void planCudaKernel(const Request& request, Translation& translation);
/// Every other KernelKind.
void planArrayFunction(const Request& request, Translation& translation);

/// The kernels of CUDA C++ text.
[[nodiscard]] Outline outlineCuda(const SourceFile& source, const std::map<std::string, std::string>& defines = {});
/// "_Z5scaleIfEvPT_" gives "scale<float>"; a name that is not mangled is its own.
[[nodiscard]] std::string plainKernelName(const std::string& name);

// What the planners share.

/// Throws Error, saying how to supply it, if the set-up has no argument of that name.
[[nodiscard]] const BoundArgument& requireArgument(const Request& request, const std::string& name);
/// Sets the launch's grid, block and shared bytes from the set-up. An automatic grid covers `cover`, whose first
/// extent goes along x. Throws Error for a geometry that no GPU accepts.
void resolveGeometry(const Request& request, const Shape& cover, Launch& launch,
                     const std::optional<Dim3>& preferredBlock = {});
/// Runs the integer pass, prints the CUDA, encodes the IR and settles the options, `defaults` yielding to the set-up's.
[[nodiscard]] Program finishProgram(const Request& request, ir::Module module, const CompileOptions& defaults);
} // namespace ks::api::planning
