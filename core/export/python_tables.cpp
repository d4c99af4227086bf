#include "core/export/python_tables.h"

#include "core/export/python_text.h"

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

std::string variantTable(const Specialisation& each)
{
    std::vector<std::string> rows;
    for (const PortableKernel& kernel : each.portable.kernels) {
        const Entry& entry = each.program.entries.at(kernel.entry);
        std::string tunedFor;
        for (const ArrayLayout& layout : kernel.tunedFor)
            tunedFor += fmt::format("({}, {}), ", formatShape(layout.shape), formatShape(layout.strides));
        const std::string conditions = !tunedFor.empty() ? ", tuned_for=(" + tunedFor + ")"
                                       : kernel.tile > 0 ? fmt::format(", tile={}", kernel.tile)
                                       : kernel.rowOperand >= 0
                                           ? ", row=" + formatShape({kernel.rowOperand, kernel.longestRow})
                                           : "";
        rows.push_back(fmt::format("_Variant({}, {}, {}, {}, {}, {}, \"{}\", {}{})", pythonString(entry.name),
                                   kernel.rank, kernel.vector, pythonBool(kernel.wide), kernel.threads,
                                   kernel.itemsPerBlock, layoutLetters(entry), formatShape(ranksOf(entry)),
                                   conditions));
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
