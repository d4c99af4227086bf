#include "core/plan/launch_advice.h"

#include "core/base/codes.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace ks::planning {
namespace {
/// The written arrays first.
std::vector<int> arraysByImportance(const KernelFacts& facts, const std::vector<ir::ArrayUse>& uses)
{
    std::vector<int> arrays;
    for (int i = 0; i < facts.kernel.parameterCount; ++i) {
        if (facts.arguments.shapes[i])
            arrays.push_back(i);
    }
    std::stable_partition(arrays.begin(), arrays.end(), [&uses](int i) { return uses[i].written; });
    return arrays;
}

Fix gridFix(const Dim3& grid)
{
    return {.title = "Use the grid " + geometryText(grid), .setupEdits = {{"grid", geometryText(grid)}}};
}

/// Whether some result is kept for each block or thread, so that another grid would lay the results out differently.
bool resultsDependOnGrid(const KernelFacts& facts)
{
    return std::ranges::any_of(facts.indices.accesses, [&](const ir::Access& access) {
        const ir::Sources sources = facts.indices.sourcesOfIndices(access);
        return access.array.global && access.writes() && (sources & ir::sourcesOf(ir::Special::BlockX)) != 0 &&
               (sources & ir::sourcesOf(ir::Special::GridDimX)) == 0;
    });
}

void adviseOnGivenGrid(const Request& request, const KernelFacts& facts, const GridNeed& need, const Launch& launch,
                       Translation& translation)
{
    for (int axis = 0; axis < 3 && !need.doubt; ++axis) {
        const std::int64_t blocks = along(launch.grid, axis);
        if (blocks >= along(need.least, axis) ||
            (facts.indices.registers & ir::sourceOf(ir::Special::GridDimX, axis)) != 0)
            continue;
        warnAt(request, translation, codes::kGridUncovered, need.reason,
               fmt::format("the launch has {} block{} along {}, so it does only part of the work, which takes {}",
                           blocks, blocks == 1 ? "" : "s", "xyz"[axis], along(need.least, axis)),
               "use a larger grid, or loop with a stride of the grid's size")
            .fixes = {gridFix(need.grid)};
        return;
    }
}

void adviseOnIdleGpu(const Request& request, const KernelFacts& facts, const GridNeed& need, const Launch& launch,
                     Translation& translation)
{
    constexpr std::int64_t kLargeArray = std::int64_t{1} << 20;
    const auto isLarge = [](const std::optional<Shape>& shape) { return shape && elementCount(*shape) >= kLargeArray; };
    const int multiprocessors = request.options.multiprocessors;
    const std::int64_t blocks = launch.grid.volume();
    if (std::ranges::none_of(facts.arguments.shapes, isLarge) || blocks * 4 > multiprocessors)
        return;
    Diagnostic& idle = warnAt(request, translation, codes::kGridIdle, {},
                              fmt::format("{} block{} can keep only that many of the GPU's {} multiprocessors busy",
                                          blocks, blocks == 1 ? "" : "s", multiprocessors),
                              "split the work among more blocks");
    // A grid barrier needs all the blocks to be running at once.
    bool waitsForGrid = false;
    for (const ir::Function& function : facts.module.functions) {
        ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
            waitsForGrid |= expr.op == ir::Op::Barrier && expr.index == static_cast<int>(ir::BarrierKind::Grid);
        });
    }
    if (!need.doubt && need.grid.volume() > blocks && !resultsDependOnGrid(facts) && !waitsForGrid)
        idle.fixes = {gridFix(need.grid)};
}

void adviseOnWrapping(const Request& request, const KernelFacts& facts, const Launch& launch, Translation& translation)
{
    constexpr int kMostSearches = 32;
    const ir::LaunchValues values = facts.valuesFor(launch.grid, launch.block);
    ir::Feasible anywhere(facts.indices.symbols, values, {});
    std::set<std::pair<ir::Polynomial, ir::GuardId>> tried;
    for (const auto& [narrow, guard, parameter] : facts.indices.narrowUses) {
        const ir::WideInt largest = ir::Range::of(narrow.dtype).high;
        if (launch.grid.volume() == 0 || anywhere.of(narrow.value).high <= largest)
            continue;
        // A guard that is not understood may hold the index back, but so rarely that the warning is worth more.
        std::vector<ir::Constraint> guards = facts.indices.constraints(guard);
        std::erase_if(guards, [&](const ir::Constraint& each) {
            return (facts.indices.symbols.sources(each.value) & (ir::kFromUnknown | ir::kFromRound)) ==
                   ir::kFromUnknown;
        });
        ir::Feasible guarded(facts.indices.symbols, values, std::move(guards));
        if (guarded.isEmpty() || guarded.of(narrow.value).high <= largest || tried.size() == kMostSearches ||
            !tried.emplace(narrow.value, guard).second)
            continue;
        const ir::WideInt reached = guarded.largeValueOf(narrow.value).value_or(0);
        if (reached <= largest)
            continue;
        const std::optional<Shape> shape = parameter >= 0 ? facts.arguments.shapes[parameter] : std::nullopt;
        std::string message = fmt::format(
            "this index is computed in {}, which holds up to {}, but it reaches {} in this launch and wraps",
            dtypeName(narrow.dtype), largest, reached);
        if (shape && elementCount(*shape) > largest)
            message += fmt::format("; {} has {} elements, more than 2^{}", facts.arrayName(parameter),
                                   elementCount(*shape), isSigned(narrow.dtype) ? 31 : 32);
        warnAt(request, translation, codes::kIndexOverflow, narrow.span, std::move(message),
               request.kernel.dialect == Dialect::CudaCpp
                   ? "compute it in 64 bits: make the first operand a size_t or a long long"
                   : "compute it in 64 bits: convert the first operand with int64()");
        return;
    }
}

const ir::Access* firstAccess(const KernelFacts& facts, int parameter, bool writesOnly)
{
    const auto found = std::ranges::find_if(facts.indices.accesses, [=](const ir::Access& access) {
        return access.array.parameter == parameter && (access.writes() || !writesOnly);
    });
    return found == facts.indices.accesses.end() ? nullptr : &*found;
}

void warnAboutHint(const Request& request, const ir::Access* access, const std::string& name, std::string message,
                   Intent better, Translation& translation)
{
    const std::string hint(intentName(better));
    const auto parameter = std::ranges::find(request.kernel.parameters, name, &ParameterInfo::name);
    const bool isHere = access != nullptr && access->span.line != 0 && access->span.file == 0;
    const SourceSpan declared = parameter == request.kernel.parameters.end() ? SourceSpan{} : parameter->span;
    warnAt(request, translation, codes::kHintMismatch, isHere ? access->span : declared, std::move(message),
           fmt::format("hint it '{}'", hint))
        .fixes = {{.title = fmt::format("Hint {} as {}", name, hint), .setupEdits = {{"hint:" + name, hint}}}};
}
} // namespace

Shape guessThreads(const KernelFacts& facts, const std::vector<ir::ArrayUse>& uses)
{
    const std::vector<int> arrays = arraysByImportance(facts, uses);
    if (arrays.empty())
        return {};
    const Shape& first = *facts.arguments.shapes[arrays[0]];
    Shape threads = facts.axes() == 1 ? Shape{elementCount(first)} : first;
    threads.resize(facts.axes(), 1);
    // An axis of the grid takes the array's axis that it indexes.
    for (const ir::Access& access : facts.indices.accesses) {
        for (std::size_t axis = 0;
             access.array.parameter == arrays[0] && access.array.direct && facts.axes() > 1 && axis < first.size();
             ++axis) {
            const ir::Sources blocks =
                facts.indices.symbols.sources(access.indices[axis]) & ir::sourcesOf(ir::Special::BlockX);
            for (int each = 0; each < facts.axes(); ++each)
                threads[each] = blocks == ir::sourceOf(ir::Special::BlockX, each) ? first[axis] : threads[each];
        }
    }
    return threads;
}

void warnOfGuess(const Request& request, const Launch& launch, const Doubt& doubt, Translation& translation)
{
    warnAt(request, translation, codes::kGridGuessed, doubt.span,
           fmt::format("the grid {} with the block {} is a guess that may not do all the work: {}",
                       geometryText(launch.grid), geometryText(launch.block), doubt.cause),
           "give the grid and block that your program launches it with (--grid and --block)");
}

void chooseGeometry(const Request& request, const KernelFacts& facts, const Shape& guess, Launch& launch,
                    Translation& translation)
{
    // How many blocks the work takes depends on the block, so that is settled first.
    const Dim3 preferred = request.setup.geometry.block.empty() ? findBlock(facts) : Dim3{};
    resolveGeometry(request, {}, launch, preferred);
    if (facts.kernel.maxThreads > 0 && launch.block.volume() > facts.kernel.maxThreads)
        throw Error(Fault::Usage, codes::kBadGeometry,
                    fmt::format("the block has {} threads, and the kernel's launch_bounds allow {}",
                                launch.block.volume(), facts.kernel.maxThreads),
                    "make the block smaller, or raise launch_bounds", request.source.path);
    GridNeed need = findGrid(facts, launch.block, guess);
    const Geometry& given = request.setup.geometry;
    if (const std::optional<Dim3> exact = need.unguarded && given.block.empty() && given.grid.empty()
                                              ? findExactBlock(facts, launch.block, guess)
                                              : std::nullopt) {
        launch.block = *exact;
        need = findGrid(facts, launch.block, guess);
    }
    const std::size_t earlier = translation.diagnostics.size();
    if (request.setup.geometry.grid.empty()) {
        const Dim3& block = launch.block;
        resolveGeometry(request, {need.grid.x * block.x, need.grid.y * block.y, need.grid.z * block.z}, launch, block);
        launch.cover = need.rule;
        if (const std::optional<Doubt> doubt = need.doubt ? need.doubt : doubtBlock(facts, launch.block))
            warnOfGuess(request, launch, *doubt, translation);
    } else {
        adviseOnGivenGrid(request, facts, need, launch, translation);
    }
    if (translation.diagnostics.size() == earlier)
        adviseOnIdleGpu(request, facts, need, launch, translation);
    adviseOnWrapping(request, facts, launch, translation);
}

void adviseOnHints(const Request& request, const KernelFacts& facts, const std::vector<ir::ArrayUse>& uses,
                   const Launch& launch, Translation& translation)
{
    const ir::LaunchValues values = facts.valuesFor(launch.grid, launch.block);
    for (const int i : arraysByImportance(facts, uses)) {
        // One parameter's use says nothing of an array that is also passed as another.
        if (std::ranges::count(launch.arguments, launch.arguments[i].buffer, &KernelArgument::buffer) > 1)
            continue;
        const Buffer& buffer = translation.plan.buffers[launch.arguments[i].buffer];
        const ir::ArrayUse& use = uses[i];
        const ir::Access* first = firstAccess(facts, i, false);
        const std::string& name = buffer.name;
        const std::int64_t count = elementCount(buffer.shape);
        // What a kernel leaves unwritten in an Out array comes back uninitialised.
        const auto fillsAll = [&] {
            return !use.read && launch.grid.volume() > 0 && elementCount(launch.arguments[i].layout.shape) == count &&
                   ir::storesEveryElement(facts.indices, i, values);
        };
        if (buffer.intent == Intent::In && use.written)
            warnAboutHint(
                request, firstAccess(facts, i, true), name,
                fmt::format("the kernel writes '{}', but it is hinted In, so the writes are not copied back", name),
                Intent::InOut, translation);
        else if (buffer.intent == Intent::Out && !use.written)
            warnAboutHint(
                request, first, name,
                fmt::format("'{}' is hinted Out, but the kernel never writes it, so it comes back uninitialised", name),
                Intent::In, translation);
        else if (buffer.intent == Intent::Out && first != nullptr && first->kind != ir::Access::Kind::Store)
            warnAboutHint(
                request, first, name,
                fmt::format("the kernel reads '{}' before it writes it, but it is hinted Out, so it is not copied in",
                            name),
                Intent::InOut, translation);
        else if (buffer.intent == Intent::InOut && (!use.written || fillsAll()))
            translation.hints.push_back({name, use.written ? Intent::Out : Intent::In, count * buffer.element.size()});
    }
}
} // namespace ks::planning
