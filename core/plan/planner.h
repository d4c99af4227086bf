// The steps behind api::translate, one planner for each kind of kernel. Not part of the public interface.
#pragma once
#include "core/frontend/frontend.h"
#include "core/model/translation.h"
#include "core/passes/pipeline.h"

namespace ks::planning {
struct Request {
    const SourceFile& source;
    const Setup& setup;
    const KernelInfo& kernel;
    const std::vector<BoundArgument>& arguments; ///< In the set-up's order; look them up by name.
    const TranslateOptions& options;
    frontend::Frontend& file;
    frontend::KernelCode code;
    Schedule schedule; ///< The set-up's, whose compile options are already among `setup.options`.

    /// Only for the planners of Python functions.
    [[nodiscard]] const frontend::PythonBody& python() const { return std::get<frontend::PythonBody>(code); }
};

/// Runs the planner for the kernel's kind. Parameters without an argument take their defaults.
void planLaunch(const SourceFile& source, frontend::Frontend& file, const KernelInfo& kernel, const Setup& setup,
                std::vector<BoundArgument> arguments, const TranslateOptions& options, Translation& translation);

// A planner fills in the translation's plan, signature, strategy and types, and appends to its diagnostics.
// It either returns with errors among those, or throws Error, when there can be no plan.

/// A Python KernelKind::Kernel.
void planKernel(const Request& request, Translation& translation);
/// A KernelKind::Kernel in Dialect::CudaCpp: a .cu file, or the text of a RawKernel or RawModule.
void planCudaKernel(const Request& request, Translation& translation);
/// Every other KernelKind.
void planArrayFunction(const Request& request, Translation& translation);

// What the planners share.

/// Throws Error, saying how to supply it, if the set-up has no argument of that name.
[[nodiscard]] const BoundArgument& requireArgument(const Request& request, const std::string& name);
/// The integers of "16, TILE * 2, SHAPE", where a tuple stands for its items. Throws Error, which speaks of `subject`.
[[nodiscard]] Shape evaluateExtents(frontend::Frontend& file, std::string_view text, std::string_view subject);
/// Sets the launch's grid, block and shared bytes from the set-up. An automatic grid covers `cover`, whose first
/// extent goes along x. Throws Error for a geometry that no GPU accepts.
void resolveGeometry(const Request& request, const Shape& cover, Launch& launch,
                     const std::optional<Dim3>& preferredBlock = {});
/// Runs the passes, prints the CUDA, encodes the IR and settles the options, `defaults` yielding to the set-up's. A
/// pass may change the unit's launches, so the caller takes their geometry from it afterwards.
[[nodiscard]] Program finishProgram(const Request& request, passes::Unit& unit, const CompileOptions& defaults);
} // namespace ks::planning
