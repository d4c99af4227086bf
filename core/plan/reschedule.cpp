#include "core/plan/reschedule.h"

#include "core/base/codes.h"
#include "core/passes/demote_floats.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::planning {
namespace nest = passes::nest;

namespace {
constexpr int kBlockRegisters = 65536;

std::optional<nest::Scheduled> applyFirstThatFits(const ir::Module& module, const nest::Call& call,
                                                  const std::vector<Schedule>& schedules, int firstScratch,
                                                  Translation& translation, Obstacle& why)
{
    for (const Schedule& schedule : schedules) {
        try {
            nest::Scheduled scheduled = nest::applySchedule(module, call, schedule, firstScratch, translation.schedule);
            translation.schedule.applied = schedule;
            return scheduled;
        } catch (const nest::Refusal& refusal) {
            why = refusal.obstacle;
        }
    }
    return std::nullopt;
}
} // namespace

std::optional<nest::Scheduled> reschedule(const Request& request, ir::Module module, const nest::Call& call,
                                          bool chooses, int firstScratch, Translation& translation)
{
    ScheduleReport& report = translation.schedule;
    Schedule wanted = request.schedule;
    wanted.float32 = wanted.float32 && passes::demoteFloats(module);
    if (request.options.survey) {
        Schedule base = wanted;
        base.regroup = base.axes.empty() ? *request.options.survey != TuneLevel::Exact && !request.setup.strictOrder
                                         : base.regroup;
        nest::surveySchedules(module, call, base, report);
    }
    std::vector<Schedule> schedules{wanted};
    if (wanted.axes.empty()) {
        ScheduleReport model;
        wanted.regroup = !request.setup.strictOrder;
        if (chooses)
            nest::surveySchedules(module, call, wanted, model);
        schedules = std::move(model.candidates);
    }
    Obstacle why;
    std::optional<nest::Scheduled> scheduled =
        applyFirstThatFits(module, call, schedules, firstScratch, translation, why);
    if (!scheduled) {
        if (!wanted.axes.empty())
            warnOfIgnoredSchedule(request, why, translation);
        return std::nullopt;
    }
    // The compiler ignores a cap on registers where a kernel has launch bounds, so the tighter of the two stays.
    const int cap = request.setup.options.maxRegisters;
    for (const nest::Call& each : scheduled->calls) {
        ir::Function& kernel = scheduled->module.functions[each.function];
        if (cap > 0 && cap * kernel.maxThreads <= kBlockRegisters)
            kernel.maxThreads = 0;
    }
    return scheduled;
}

void applyArithmetic(const Request& request, ir::Module& module, Translation& translation)
{
    translation.schedule.applied.float32 = request.schedule.float32 && passes::demoteFloats(module);
}

int entryOf(const Program& program, int function)
{
    const auto found = std::find_if(program.entries.begin(), program.entries.end(),
                                    [&](const Entry& entry) { return entry.irFunction == function; });
    return static_cast<int>(found - program.entries.begin());
}

void addCalls(const Request& request, ir::Module module, std::vector<nest::Call> calls, bool anySize,
              const CompileOptions& defaults, Translation& translation)
{
    passes::Unit unit{std::move(module)};
    for (const nest::Call& call : calls)
        unit.launches.push_back({call.function, call.grid, call.block, call.sharedBytes, anySize});
    Program program = finishProgram(request, unit, defaults);
    if (!unit.module.externalCode.empty())
        program.ir.clear(); // The simulator cannot run CUDA C++.
    for (std::size_t i = 0; i < calls.size(); ++i) {
        const passes::LaunchShape& shape = unit.launches[i];
        translation.plan.launches.push_back({.entry = entryOf(program, shape.function),
                                             .grid = shape.grid,
                                             .block = shape.block,
                                             .sharedBytes = shape.sharedBytes,
                                             .arguments = std::move(calls[i].arguments)});
    }
    translation.plan.programs.push_back(std::move(program));
    translation.plan.pinnedMemory = request.setup.pinnedMemory;
}

int addScratchBuffer(LaunchPlan& plan, DType dtype, Shape shape)
{
    plan.buffers.push_back({.name = fmt::format("scratch{}", plan.buffers.size()),
                            .element = {dtype},
                            .shape = std::move(shape),
                            .scratch = true});
    return static_cast<int>(plan.buffers.size()) - 1;
}

void warnOfIgnoredSchedule(const Request& request, const Obstacle& obstacle, Translation& translation)
{
    translation.diagnostics.push_back(
        {.severity = Severity::Warning,
         .code = codes::kScheduleIgnored,
         .file = request.source.path,
         .span = obstacle.span.file == 0 ? obstacle.span : request.kernel.span,
         .message = fmt::format("the schedule '{}' is not used: {}", request.setup.schedule, obstacle.text),
         .help = "tune the kernel again, or remove the schedule"});
}
} // namespace ks::planning
