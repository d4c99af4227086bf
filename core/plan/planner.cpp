#include "core/plan/planner.h"

#include "core/base/codes.h"
#include "core/codegen/print_cuda.h"
#include "core/data/arguments.h"
#include "core/data/text.h"
#include "core/passes/nest/describe.h"
#include "core/plan/reschedule.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>

namespace ks::planning {
namespace {
constexpr std::int64_t kMaxBlockThreads = 1024;
constexpr Dim3 kMaxBlock{1024, 1024, 64};
constexpr Dim3 kMaxGrid{INT32_MAX, 65535, 65535};
constexpr std::int64_t kMaxDynamicShared = std::int64_t{1} << 20;

[[noreturn]] void refuseGeometry(const Request& request, std::string message, std::string help)
{
    throw Error(Fault::Usage, codes::kBadGeometry, std::move(message), std::move(help), request.source.path);
}

std::optional<std::int64_t> plainInteger(std::string_view text)
{
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

Dim3 readExtents(const Request& request, const char* what, const std::string& text, const Dim3& limit)
{
    Shape extents = evaluateExtents(request.file, text, fmt::format("the {}", what));
    const bool malformed = extents.empty() || extents.size() > 3;
    extents.resize(3, 1);
    if (malformed || *std::min_element(extents.begin(), extents.end()) < 1 || extents[0] > limit.x ||
        extents[1] > limit.y || extents[2] > limit.z)
        refuseGeometry(request, fmt::format("no GPU accepts the {} '{}'", what, text),
                       fmt::format("give one to three extents from 1 up to {}, {} and {}", limit.x, limit.y, limit.z));
    return {extents[0], extents[1], extents[2]};
}
} // namespace

Shape evaluateExtents(frontend::Frontend& file, std::string_view text, std::string_view subject)
{
    Shape extents;
    for (const std::string_view part : data::splitAtCommas(text)) {
        const std::optional<std::int64_t> plain = plainInteger(part);
        if (const std::optional<std::int64_t> extent = plain ? plain : file.evaluateInteger(part)) {
            extents.push_back(*extent);
            continue;
        }
        const std::string tuple = file.constantText(part).value_or("");
        const std::vector<std::string_view> items =
            data::splitAtCommas(std::string_view(tuple).substr(tuple.empty() ? 0 : 1, tuple.size() - 2));
        if (!tuple.starts_with('(') ||
            !std::ranges::all_of(items, [](std::string_view item) { return plainInteger(item).has_value(); }))
            throw Error(Fault::Usage, codes::kBadGeometry,
                        fmt::format("{}'s extent '{}' is neither an integer nor a constant of the file", subject, part),
                        "write numbers, constants or a tuple's name, as in 16,16 or TILE,TILE or SHAPE");
        for (const std::string_view item : items)
            extents.push_back(plainInteger(item).value_or(0));
    }
    return extents;
}

void planLaunch(const SourceFile& source, frontend::Frontend& file, const KernelInfo& kernel, const Setup& setup,
                std::vector<BoundArgument> arguments, const TranslateOptions& options, Translation& translation)
{
    for (const ParameterInfo& parameter : kernel.parameters) {
        const auto isGiven = [&parameter](const BoundArgument& argument) { return argument.name == parameter.name; };
        if (!parameter.defaultValue.empty() && std::none_of(arguments.begin(), arguments.end(), isGiven))
            arguments.push_back(
                data::bindArgument({.name = parameter.name, .isArray = false, .value = parameter.defaultValue}, {}));
    }
    const Schedule schedule = parseSchedule(setup.schedule);
    Setup scheduled = setup;
    if (schedule.fastMath)
        scheduled.options.fastMath = true;
    if (schedule.maxRegisters > 0)
        scheduled.options.maxRegisters = schedule.maxRegisters;
    const Request request{source, scheduled, kernel, arguments, options, file, file.codeOf(kernel), schedule};
    const bool handWritten = std::holds_alternative<frontend::CudaText>(request.code);
    if (setup.reduce && kernel.kind == KernelKind::Kernel)
        throw Error(Fault::Usage, codes::kBadReduction,
                    fmt::format("'{}' is a kernel, and only a ufunc of two arguments can reduce", kernel.name),
                    "leave out --reduce", source.path);
    if (kernel.kind != KernelKind::Kernel)
        planArrayFunction(request, translation);
    else
        (handWritten ? planCudaKernel : planKernel)(request, translation);
    ScheduleReport& report = translation.schedule;
    if (handWritten && !schedule.axes.empty())
        warnOfIgnoredSchedule(request, {"CUDA C++ keeps the threads that it was written with", kernel.span},
                              translation);
    report.applied.fastMath = schedule.fastMath;
    report.applied.maxRegisters = schedule.maxRegisters;
    // An array function's own mapping is no step of the schedule that was asked for.
    if (schedule.axes.empty())
        report.steps.clear();
    passes::nest::describeOptions(report.applied, report.steps);
}

const BoundArgument& requireArgument(const Request& request, const std::string& name)
{
    const auto found = std::find_if(request.arguments.begin(), request.arguments.end(),
                                    [&name](const BoundArgument& argument) { return argument.name == name; });
    if (found != request.arguments.end())
        return *found;
    const auto& parameters = request.kernel.parameters;
    const auto parameter = std::find_if(parameters.begin(), parameters.end(),
                                        [&name](const ParameterInfo& info) { return info.name == name; });
    const bool scalar =
        parameter != parameters.end() && parameter->guessedRank < 0 && request.kernel.kind == KernelKind::Kernel;
    throw Error(Fault::Usage,
                {.code = codes::kMissingArgument,
                 .file = request.source.path,
                 .span = parameter != parameters.end() ? parameter->span : request.kernel.span,
                 .message = fmt::format("'{}' has no value for '{}'", request.kernel.name, name),
                 .help = fmt::format("give one, as in --arg {0}={1} or --arg {0}={2}", name,
                                     scalar ? "2.5" : "data.npy", scalar ? "int32:7" : "'float32[1024]:uniform'")});
}

void resolveGeometry(const Request& request, const Shape& cover, Launch& launch,
                     const std::optional<Dim3>& preferredBlock)
{
    const Geometry& geometry = request.setup.geometry;
    const Dim3 usual = cover.size() >= 3 ? Dim3{8, 8, 4} : cover.size() == 2 ? Dim3{16, 16} : Dim3{256};
    launch.block = geometry.block.empty() ? preferredBlock.value_or(usual)
                                          : readExtents(request, "block", geometry.block, kMaxBlock);
    if (launch.block.volume() > kMaxBlockThreads)
        refuseGeometry(request,
                       fmt::format("the block '{}' has {} threads, and a GPU allows {}", geometry.block,
                                   launch.block.volume(), kMaxBlockThreads),
                       "make the block smaller");
    if (geometry.sharedBytes < 0 || geometry.sharedBytes > kMaxDynamicShared)
        refuseGeometry(request, fmt::format("no GPU gives a block {} bytes of shared memory", geometry.sharedBytes),
                       "ask for less; most GPUs have 48 to 227 KiB");
    launch.sharedBytes = geometry.sharedBytes;
    if (!geometry.grid.empty()) {
        launch.grid = readExtents(request, "grid", geometry.grid, kMaxGrid);
        return;
    }
    const auto blocks = [&](std::size_t axis, std::int64_t threads) {
        return axis < cover.size() ? (cover[axis] + threads - 1) / threads : 1;
    };
    launch.grid = {blocks(0, launch.block.x), blocks(1, launch.block.y), blocks(2, launch.block.z)};
    if (launch.grid.x > kMaxGrid.x || launch.grid.y > kMaxGrid.y || launch.grid.z > kMaxGrid.z)
        refuseGeometry(request, fmt::format("covering {} takes more blocks than a grid can have", formatShape(cover)),
                       "make the block larger, or set the grid and loop in the kernel");
}

Program finishProgram(const Request& request, passes::Unit& unit, const CompileOptions& defaults)
{
    CompileOptions options = request.setup.options;
    options.fastMath = options.fastMath.value_or(defaults.fastMath.value_or(false));
    options.fusedMultiplyAdd = options.fusedMultiplyAdd.value_or(defaults.fusedMultiplyAdd.value_or(true));
    options.flushToZero = options.flushToZero.value_or(defaults.flushToZero.value_or(false) || *options.fastMath);
    options.debug = options.debug.value_or(defaults.debug.value_or(false));
    options.maxRegisters = options.maxRegisters != 0 ? options.maxRegisters : defaults.maxRegisters;
    passes::run(unit, {.narrowIntegers = request.options.narrowIntegers});
    Program program = codegen::printCuda(unit.module, {.reportFailures = *options.debug || request.options.checked,
                                                       .checkBounds = request.options.checked});
    program.sourcePath = request.source.path;
    program.ir = ir::encode(unit.module);
    program.options = std::move(options);
    return program;
}
} // namespace ks::planning
