#include "core/export/python_tables.h"

#include "core/export/python_text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::exporting {
namespace {
std::string_view pythonBool(bool value)
{
    return value ? "True" : "False";
}

std::string tableLines(const std::vector<std::string>& rows)
{
    return rows.empty() ? "()" : fmt::format("(\n            {},\n        )", fmt::join(rows, ",\n            "));
}

/// The keyword arguments of a _Variant.
std::string conditionsOf(const Program& program, const PortableKernel& kernel)
{
    const SpecialLaunch& special = kernel.special;
    std::string text;
    const auto list = [&text](std::string_view name, const auto& items, const auto& written) {
        std::vector<std::string> parts(items.size());
        std::ranges::transform(items, parts.begin(), written);
        text += parts.empty() ? "" : fmt::format(",\n                     {}={}", name, pythonTuple(parts));
    };
    text += special.transposed ? ", transposed=True" : "";
    text += special.longest > 0 ? fmt::format(", longest={}", special.longest) : "";
    text += special.mostItems > 0 ? fmt::format(", most_items={}", special.mostItems) : "";
    list("tuned_for", kernel.tunedFor, [](const ArrayLayout& layout) {
        return fmt::format("({}, {})", formatShape(layout.shape), formatShape(layout.strides));
    });
    list("cover", special.cover, [](const SpecialLaunch::Side& side) {
        return formatShape({side.operand, side.axis, side.added, side.perBlock});
    });
    list("strides", special.strides, [](const SpecialLaunch::Stride& each) {
        return formatShape({each.operand, each.axis, each.stride});
    });
    list("passes", special.passes, [&program](const SpecialLaunch::Pass& pass) {
        return fmt::format("({}, {})", pythonString(program.entries.at(pass.entry).name), pass.split);
    });
    list("scratch", special.scratchBytes, [](std::int64_t bytes) { return std::to_string(bytes); });
    return text;
}

std::string variantTable(const Specialisation& each)
{
    std::vector<std::string> rows;
    for (const PortableKernel& kernel : each.portable.kernels) {
        const Entry& entry = each.program.entries.at(kernel.entry);
        rows.push_back(fmt::format("_Variant({}, {}, {}, {}, {}, {}, \"{}\", {}{})", pythonString(entry.name),
                                   kernel.rank, kernel.vector, pythonBool(kernel.wide), kernel.threads,
                                   kernel.itemsPerBlock, layoutLetters(entry), formatShape(ranksOf(entry)),
                                   conditionsOf(each.program, kernel)));
    }
    return tableLines(rows);
}

std::string foldTable(const Program& program, const std::vector<FoldKernel>& kernels)
{
    std::vector<std::string> rows;
    rows.reserve(kernels.size());
    for (const FoldKernel& kernel : kernels)
        rows.push_back(fmt::format("_FoldKernel({}, {}, {}, {}, {}, {}, {})",
                                   pythonString(program.entries.at(kernel.entry).name), kernel.keptRank,
                                   kernel.foldedRank, kernel.lanes, kernel.vector, kernel.threads, kernel.step));
    return tableLines(rows);
}
} // namespace

std::string measuredTable(const Program& program, const MeasuredPlan& plan)
{
    std::vector<std::string> placements;
    placements.reserve(plan.operands.size());
    for (const MeasuredPlan::Placement& each : plan.operands)
        placements.push_back(
            fmt::format("({}, {}, {})", formatShape(each.shape), formatShape(each.strides), each.misalignment));
    std::vector<std::string> passes;
    for (const MeasuredPlan::Pass& pass : plan.passes) {
        std::vector<std::string> slots;
        for (const MeasuredPlan::Slot& slot : pass.arguments) {
            using Kind = MeasuredPlan::Slot::Kind;
            slots.push_back(slot.kind == Kind::Number
                                ? std::to_string(slot.number)
                                : formatShape({slot.kind == Kind::Scratch ? -1 : slot.operand, slot.number}));
        }
        passes.push_back(fmt::format("({}, {}, {}, {})", pythonString(program.entries.at(pass.entry).name), pass.blocks,
                                     pass.threads, pythonTuple(slots)));
    }
    return fmt::format("_Measured({}, {}, {})", pythonTuple(placements), plan.scratchBytes, tableLines(passes));
}

std::string pythonKernelTables(const Specialisation& specialisation)
{
    std::string text;
    const auto add = [&text](std::string_view name, std::string_view value) {
        text += fmt::format("        {}={},\n", name, value);
    };
    const PortableFunction& function = specialisation.portable;
    if (const std::optional<PortableFold>& fold = function.fold) {
        add("axis", fold->axis ? std::to_string(*fold->axis) : "None");
        add("has_initial", pythonBool(fold->hasInitial));
        add("takes_empty", pythonBool(fold->takesEmpty));
        add("takes_sizes", pythonBool(fold->takesSizes));
        add("commutative", pythonBool(fold->commutative));
        add("partial_size", std::to_string(sizeOf(fold->partial)));
        add("first", foldTable(specialisation.program, fold->first));
        add("later", foldTable(specialisation.program, fold->later));
    } else {
        add("variants", variantTable(specialisation));
    }
    if (!function.measured.passes.empty())
        add("measured", measuredTable(specialisation.program, function.measured));
    return text;
}
} // namespace ks::exporting
