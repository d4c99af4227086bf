#include "core/export/description.h"

#include <nlohmann/json.hpp>

#include <array>

namespace ks::exporting {
namespace {
using Json = nlohmann::ordered_json;

Json describeParameters(const Entry& entry)
{
    static constexpr std::array kinds{"value", "pointer", "extent", "stride"};
    Json list = Json::array();
    for (const ParameterAbi& abi : entry.parameters) {
        Json item{{"name", abi.name}, {"dtype", dtypeName(abi.element.dtype)}, {"item_size", abi.element.size()}};
        for (const RecordField& field : abi.element.fields) {
            item["fields"].push_back({{"name", field.name},
                                      {"dtype", dtypeName(field.dtype)},
                                      {"offset", field.offset},
                                      {"shape", field.shape}});
        }
        if (abi.passBy == PassBy::Array)
            item.update({{"rank", abi.rank}, {"layout", std::string(1, layoutLetter(abi.layout))}, {"wide", abi.wide}});
        if (abi.passBy != PassBy::Value)
            item["written"] = abi.written;
        for (const AbiSlot& slot : abiSlots(abi)) {
            item["slots"].push_back({{"kind", kinds.at(static_cast<std::size_t>(slot.kind))}, {"size", slot.size}});
            if (slot.kind >= AbiSlot::Kind::Extent)
                item["slots"].back()["axis"] = slot.axis;
        }
        list.push_back(std::move(item));
    }
    return list;
}

Json describeKernel(const Specialisation& each, const CompiledImages& images)
{
    const Launch& launch = each.launch;
    Json parameters = describeParameters(each.entry());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (launch.arguments[i].buffer >= 0)
            parameters[i]["shape"] = launch.arguments[i].layout.shape;
    }
    return {{"entry", images.symbols.at(launch.entry)},
            {"parameters", std::move(parameters)},
            {"distinct_arrays", each.distinctArrays},
            {"launch",
             {{"grid", {launch.grid.x, launch.grid.y, launch.grid.z}},
              {"block", {launch.block.x, launch.block.y, launch.block.z}},
              {"shared_bytes", launch.sharedBytes},
              {"cooperative", each.entry().cooperative}}}};
}

Json describeMeasured(const MeasuredPlan& plan, const CompiledImages& images)
{
    static constexpr std::array kinds{"number", "operand", "scratch"};
    Json result{{"scratch_bytes", plan.scratchBytes}};
    for (const MeasuredPlan::Placement& each : plan.operands) {
        result["operands"].push_back(
            {{"shape", each.shape}, {"strides", each.strides}, {"misalignment", each.misalignment}});
        if (!each.value.empty())
            result["operands"].back()["bits"] = bitsOf(each.value);
    }
    for (const MeasuredPlan::Pass& pass : plan.passes) {
        Json slots = Json::array();
        for (const MeasuredPlan::Slot& slot : pass.arguments) {
            slots.push_back({{"kind", kinds.at(static_cast<std::size_t>(slot.kind))},
                             {"size", slot.size},
                             {"number", slot.number}});
            if (slot.kind == MeasuredPlan::Slot::Kind::Operand)
                slots.back()["operand"] = slot.operand;
        }
        result["passes"].push_back({{"entry", images.symbols.at(pass.entry)},
                                    {"blocks", pass.blocks},
                                    {"threads", pass.threads},
                                    {"slots", std::move(slots)}});
    }
    return result;
}

Json describeFold(const Program& program, const PortableFold& fold, const CompiledImages& images)
{
    const auto describeKernels = [&](const std::vector<FoldKernel>& kernels) {
        Json list = Json::array();
        for (const FoldKernel& kernel : kernels) {
            list.push_back({{"entry", images.symbols.at(kernel.entry)},
                            {"kept_rank", kernel.keptRank},
                            {"folded_rank", kernel.foldedRank},
                            {"lanes", kernel.lanes},
                            {"vector", kernel.vector},
                            {"threads", kernel.threads},
                            {"step", kernel.step},
                            {"parameters", describeParameters(program.entries.at(kernel.entry))}});
        }
        return list;
    };
    return {{"axis", fold.axis ? Json(*fold.axis) : Json()},
            {"has_initial", fold.hasInitial},
            {"takes_empty", fold.takesEmpty},
            {"takes_sizes", fold.takesSizes},
            {"commutative", fold.commutative},
            {"partial_size", sizeOf(fold.partial)},
            {"first", describeKernels(fold.first)},
            {"later", describeKernels(fold.later)}};
}

Json describeSpecial(const SpecialLaunch& special, const CompiledImages& images)
{
    Json result{{"transposed", special.transposed}, {"longest", special.longest},
                {"most_items", special.mostItems},  {"strides", Json::array()},
                {"passes", Json::array()},          {"scratch_bytes", special.scratchBytes}};
    for (const SpecialLaunch::Side& side : special.cover)
        result["cover"].push_back(
            {{"operand", side.operand}, {"axis", side.axis}, {"added", side.added}, {"per_block", side.perBlock}});
    for (const SpecialLaunch::Stride& each : special.strides)
        result["strides"].push_back({{"operand", each.operand}, {"axis", each.axis}, {"stride", each.stride}});
    for (const SpecialLaunch::Pass& pass : special.passes)
        result["passes"].push_back({{"entry", images.symbols.at(pass.entry)}, {"split", pass.split}});
    return result;
}

Json describeFunction(const Specialisation& each, const CompiledImages& images)
{
    Json result;
    for (const PortableOperand& operand : each.portable.operands) {
        result["operands"].push_back({{"name", operand.name},
                                      {"dtype", dtypeName(operand.dtype)},
                                      {"by_value", operand.byValue},
                                      {"output", operand.output},
                                      {"core", operand.core}});
    }
    for (const PortableKernel& kernel : each.portable.kernels) {
        Json& list = result[kernel.isSpecial() ? "special_variants" : "variants"];
        list.push_back({{"entry", images.symbols.at(kernel.entry)},
                        {"loop_rank", kernel.rank},
                        {"vector", kernel.vector},
                        {"threads", kernel.threads},
                        {"items_per_block", kernel.itemsPerBlock},
                        {"parameters", describeParameters(each.program.entries.at(kernel.entry))}});
        for (const ArrayLayout& layout : kernel.tunedFor)
            list.back()["tuned_for"].push_back({{"shape", layout.shape}, {"strides", layout.strides}});
        if (kernel.isSpecial()) {
            list.back().erase("items_per_block");
            list.back().update(describeSpecial(kernel.special, images));
        }
    }
    if (each.portable.fold)
        result["fold"] = describeFold(each.program, *each.portable.fold, images);
    return result;
}

Json describeChain(const Bundle& bundle, const Function& function)
{
    const Specialisation& chain = function.specialisations.front();
    Json result{{"name", function.name}};
    for (const Parameter& parameter : chain.parameters)
        result["parameters"].push_back(parameter.name);
    for (const ChainStep& step : chain.steps) {
        const Function& called = bundle.functions[step.function];
        result["steps"].push_back({{"name", called.name},
                                   {"signature", called.specialisations[step.specialisation].signature},
                                   {"arguments", step.arguments},
                                   {"repeat", step.repeat},
                                   {"swap", step.swap ? Json(*step.swap) : Json()}});
    }
    return result;
}
} // namespace

File describeImages(const Bundle& bundle, const std::map<std::string, CompiledImages>& images)
{
    static constexpr std::array forms{"kernel", "map", "reduction", "fold"};
    Json kernels = Json::array();
    Json implied = Json::array();
    Json chains = Json::array();
    for (const Function& function : bundle.functions) {
        for (const Specialisation& each : function.specialisations) {
            if (each.form == Form::Chain) {
                chains.push_back(describeChain(bundle, function));
                continue;
            }
            const CompiledImages& own = images.at(each.launcher);
            Json item{{"name", function.name},
                      {"form", forms.at(static_cast<std::size_t>(each.form))},
                      {"signature", each.signature},
                      {"options", compilerFlags(each.program)},
                      {"files", own.files}};
            item.update(each.form == Form::Kernel ? describeKernel(each, own) : describeFunction(each, own));
            if (!each.portable.measured.passes.empty())
                item["measured"] = describeMeasured(each.portable.measured, own);
            (each.implied ? implied : kernels).push_back(std::move(item));
        }
    }
    kernels.insert(kernels.end(), implied.begin(), implied.end());
    Json document{
        {"format", "kernelsmith-export"}, {"version", 1}, {"source", bundle.sourceName}, {"kernels", kernels}};
    if (!chains.empty())
        document["chains"] = chains;
    return {bundle.name + ".json", document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'};
}
} // namespace ks::exporting
