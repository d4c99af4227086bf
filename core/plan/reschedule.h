// Where the planners meet the optimiser.
#pragma once
#include "core/passes/nest/optimise.h"
#include "core/plan/planner.h"

namespace ks::planning {
/// Applies the request's schedule to one launch, or with `chooses` the cost model's if the request names no axes.
/// Nothing if the launch stays as it is. A schedule that does not apply is a warning, since a kept one can outlive
/// the code that it was made for. The caller adds the scratch buffers, from `firstScratch` on.
[[nodiscard]] std::optional<passes::nest::Scheduled> reschedule(const Request& request, ir::Module module,
                                                                const passes::nest::Call& call, bool chooses,
                                                                int firstScratch, Translation& translation);
/// For a module that reschedule left alone: applies what the schedule says of arithmetic.
void applyArithmetic(const Request& request, ir::Module& module, Translation& translation);

/// The index of the entry for one of the module's functions.
[[nodiscard]] int entryOf(const Program& program, int function);
/// Compiles the calls as one program, and adds them to the plan.
void addCalls(const Request& request, ir::Module module, std::vector<passes::nest::Call> calls, bool anySize,
              const CompileOptions& defaults, Translation& translation);
int addScratchBuffer(LaunchPlan& plan, DType dtype, Shape shape);
void warnOfIgnoredSchedule(const Request& request, const Obstacle& obstacle, Translation& translation);
} // namespace ks::planning
