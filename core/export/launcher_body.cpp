#include "core/export/launcher_body.h"

#include "core/codegen/text.h"
#include "core/export/c_interface.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace ks::exporting {
namespace {
using codegen::appendItem;
using codegen::concat;

class LauncherWriter {
public:
    LauncherWriter(const Specialisation& specialisation, std::string scope, std::set<std::string>& helpers)
        : m_each(specialisation), m_scope(std::move(scope)), m_helpers(helpers),
          m_parameters(cParameters(specialisation))
    {
    }

    std::string write()
    {
        if (m_each.form == Form::Kernel)
            writeKernel();
        else
            writeFunction();
        return m_body;
    }

private:
    std::string helper(const std::string& name)
    {
        m_helpers.insert(name);
        return "host::" + name;
    }

    void line(const std::string& text) { m_body += concat("    ", text, "\n"); }

    void refuseIf(const std::string& condition, std::string_view status)
    {
        m_body += fmt::format("    if ({})\n        return {};\n", condition, status);
    }

    [[nodiscard]] std::string kernelAddress(const Entry& entry) const
    {
        return concat("(const void*)&", m_scope, "::", entry.name);
    }

    /// An lvalue with the scalar as the kernel takes it.
    std::string scalar(const CParameter& item)
    {
        const DType dtype = item.parameter.element.dtype;
        if (!isNarrowFloat(dtype))
            return item.name;
        line(fmt::format("const {} {}({});", traitsOf(dtype).cuda, item.local, item.name));
        return item.local;
    }

    void declareArray(const CParameter& item, const std::string& rank, bool columnMajor)
    {
        line(fmt::format("const {} {}({}, {}, {}, {}{});", helper("Array"), item.local, item.name,
                         item.parameter.element.size(), rank,
                         item.shape.empty() ? "nullptr, nullptr" : concat(item.shape, ", ", item.strides),
                         columnMajor ? ", 'F'" : ""));
    }

    void checkArrays()
    {
        const std::vector<ParameterAbi>& abi = m_each.entry().parameters;
        std::vector<std::string> faults;
        for (std::size_t i = 0; i < abi.size(); ++i) {
            if (abi[i].passBy != PassBy::Array)
                continue;
            const std::string& array = m_parameters[i].local;
            declareArray(m_parameters[i], std::to_string(abi[i].rank), abi[i].layout == Layout::F);
            std::string fault = concat("!", array, ".valid");
            if (abi[i].layout != Layout::Any)
                fault += fmt::format(" || !{}.has_layout('{}')", array, layoutLetter(abi[i].layout));
            faults.push_back(abi[i].wide ? fault : concat(fault, " || !", array, ".is_narrow()"));
            for (std::size_t j = 0; m_each.distinctArrays && j < i; ++j) {
                if (abi[j].passBy == PassBy::Array && (abi[i].written || abi[j].written))
                    faults.push_back(concat(array, ".may_overlap(", m_parameters[j].local, ")"));
            }
        }
        if (!faults.empty())
            refuseIf(fmt::format("{}", fmt::join(faults, " ||\n        ")), "cudaErrorInvalidValue");
    }

    void chooseGeometry()
    {
        const Launch& launch = m_each.launch;
        const auto dim3 = [](const Dim3& extents) {
            return fmt::format("dim3({}, {}, {})", extents.x, extents.y, extents.z);
        };
        line(fmt::format("const dim3 block = {}(geometry ? geometry->block : nullptr, {});", helper("given_or"),
                         dim3(launch.block)));
        std::string grid;
        if (m_each.launch.cover.empty()) {
            std::vector<std::string> same{fmt::format("block.x == {} && block.y == {} && block.z == {}", launch.block.x,
                                                      launch.block.y, launch.block.z)};
            for (std::size_t i = 0; i < m_parameters.size(); ++i) {
                if (!m_parameters[i].shape.empty())
                    same.push_back(fmt::format("{}({}, {{{}}})", helper("has_shape"), m_parameters[i].local,
                                               joinNumbers(launch.arguments[i].layout.shape)));
            }
            grid = fmt::format("{}\n            ? {}\n            : dim3(0)", fmt::join(same, " &&\n        "),
                               dim3(launch.grid));
        } else {
            grid = helper("covering") + "(block";
            for (const CoveredAxis& covered : m_each.launch.cover) {
                appendItem(grid, m_parameters[covered.parameter].local +
                                     (covered.axis < 0 ? ".size()" : fmt::format(".shape[{}]", covered.axis)));
            }
            grid += ')';
        }
        line(fmt::format("const dim3 grid = {}(geometry ? geometry->grid : nullptr,\n        {});", helper("given_or"),
                         grid));
        refuseIf("grid.x == 0 || grid.y == 0 || grid.z == 0",
                 m_each.launch.cover.empty() ? "cudaErrorInvalidConfiguration" : "cudaSuccess");
        if (m_each.narrowGrid)
            refuseIf(concat("!", helper("is_narrow_grid"), "(grid, block)"), "cudaErrorInvalidConfiguration");
    }

    /// The scheduled kernels stand for the set-up's own launch, and have its integers as constants.
    void trySchedule()
    {
        const Launch& launch = m_each.launch;
        std::string condition = fmt::format(
            "grid.x == {} && grid.y == {} && grid.z == {} && block.x == {} && block.y == {} && block.z == {}",
            launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z);
        const std::string outside = std::exchange(m_body, {});
        std::string operands;
        for (std::size_t i = 0; i < m_parameters.size(); ++i) {
            const CParameter& item = m_parameters[i];
            appendItem(operands,
                       item.parameter.isArray ? item.local : fmt::format("{{&{0}, sizeof {0}}}", scalar(item)));
            const Bytes& value = m_each.portable.measured.operands[i].value;
            if (!value.empty())
                condition += fmt::format(" &&\n        {} == decltype({})({}ull)", item.name, item.name, bitsOf(value));
        }
        line(fmt::format("const std::vector<{}> operands = {{{}}};", helper("Operand"), operands));
        tryMeasured();
        std::string inside;
        for (const char letter : m_body)
            inside += inside.empty() || inside.back() == '\n' ? std::string("    ") + letter : std::string(1, letter);
        m_body = fmt::format("{}    if ({}) {{\n{}    }}\n", outside, condition, inside);
    }

    void writeKernel()
    {
        const Entry& entry = m_each.entry();
        checkArrays();
        chooseGeometry();
        m_body += '\n';
        if (!m_each.portable.measured.passes.empty())
            trySchedule();
        line(helper("Arguments") + " arguments;");
        for (std::size_t i = 0; i < m_parameters.size(); ++i) {
            const ParameterAbi& abi = entry.parameters[i];
            const CParameter& item = m_parameters[i];
            if (abi.passBy == PassBy::Symbol)
                m_body += fmt::format("    if (const cudaError_t status = cudaMemcpyToSymbolAsync(::{}, {}, {}, 0,\n"
                                      "            cudaMemcpyDeviceToDevice, stream))\n        return status;\n",
                                      abi.symbol, item.name,
                                      elementCount(m_each.launch.arguments[i].layout.shape) * abi.element.size());
            else if (abi.passBy == PassBy::Array)
                line(fmt::format("arguments.array({}, '{}', {});", item.local, layoutLetter(abi.layout), abi.wide));
            else if (abi.passBy == PassBy::Value && abi.element.dtype == DType::Record)
                line(fmt::format("arguments.value({}, {});", item.name, abi.element.size()));
            else
                line(fmt::format("arguments.value({});", abi.passBy == PassBy::Value ? scalar(item) : item.name));
        }
        line(fmt::format("return arguments.launch({}, grid, block,\n        geometry && geometry->shared_bytes ? "
                         "geometry->shared_bytes : {}, stream{});",
                         kernelAddress(entry), m_each.launch.sharedBytes, entry.cooperative ? ", true" : ""));
    }

    void writeFunction()
    {
        declareOperands();
        if (!m_each.portable.measured.passes.empty())
            tryMeasured();
        if (m_each.portable.fold)
            return writeFold(*m_each.portable.fold);
        declareVariants();
        if (m_each.form == Form::Reduction)
            line(fmt::format("return {}({}, {}, variants, stream);", helper("reduce"), m_parameters[0].local,
                             m_parameters[1].name));
        else
            line(fmt::format("return {}(operands, variants, stream);", helper("broadcast")));
    }

    void tryMeasured()
    {
        const MeasuredPlan& plan = m_each.portable.measured;
        std::string placements;
        for (const MeasuredPlan::Placement& each : plan.operands)
            appendItem(placements, fmt::format("{{{{{}}}, {{{}}}, {}}}", joinNumbers(each.shape),
                                               joinNumbers(each.strides), each.misalignment));
        line(fmt::format("static const {} measured = {{{{{}}}, {}, {{", helper("Measured"), placements,
                         plan.scratchBytes));
        for (const MeasuredPlan::Pass& pass : plan.passes) {
            std::string slots;
            for (const MeasuredPlan::Slot& slot : pass.arguments) {
                using Kind = MeasuredPlan::Slot::Kind;
                appendItem(slots, slot.kind == Kind::Number ? std::to_string(slot.number)
                                  : slot.kind == Kind::Operand
                                      ? fmt::format("{{{}, {}}}", slot.number, slot.operand)
                                      : fmt::format("{{{}, host::Measured::scratch}}", slot.number));
            }
            line(fmt::format("    {{{}, {}, {},\n         {{{}}}}},",
                             kernelAddress(m_each.program.entries.at(pass.entry)), pass.blocks, pass.threads, slots));
        }
        line("}};");
        line("if (measured.fits(operands))");
        line("    return measured.run(operands, stream);");
    }

    void writeFold(const PortableFold& fold)
    {
        line(fmt::format("static const {} fold = {{{}, {}, {}, {}, {}, {}, {{", helper("Fold"),
                         fold.axis ? std::to_string(*fold.axis) : "host::Fold::all_axes", fold.hasInitial,
                         fold.takesEmpty, fold.takesSizes, fold.commutative, sizeOf(fold.partial)));
        for (const std::vector<FoldKernel>* kernels : {&fold.first, &fold.later}) {
            for (const FoldKernel& kernel : *kernels)
                line(fmt::format("    {{{}, {}, {}, {}, {}, {}, {}}},",
                                 kernelAddress(m_each.program.entries.at(kernel.entry)), kernel.keptRank,
                                 kernel.foldedRank, kernel.lanes, kernel.vector, kernel.threads, kernel.step));
            line(kernels == &fold.first ? "}, {" : "}};");
        }
        line("return fold.run(operands, stream);");
    }

    [[nodiscard]] std::string specialFields(const SpecialLaunch& special)
    {
        std::string cover;
        std::string strides;
        std::string passes;
        for (const SpecialLaunch::Side& side : special.cover)
            appendItem(cover, "{" + joinNumbers({side.operand, side.axis, side.added, side.perBlock}) + "}");
        for (const SpecialLaunch::Stride& each : special.strides)
            appendItem(strides, "{" + joinNumbers({each.operand, each.axis, each.stride}) + "}");
        for (const SpecialLaunch::Pass& pass : special.passes)
            appendItem(passes,
                       fmt::format("{{{}, {}}}", kernelAddress(m_each.program.entries.at(pass.entry)), pass.split));
        return fmt::format("{{{}}}, {}, {}, {}, {{{}}}, {{{}}}, {{{}}}", cover, special.transposed, special.longest,
                           special.mostItems, strides, passes, joinNumbers(special.scratchBytes));
    }

    void declareVariants()
    {
        line(fmt::format("static const std::vector<{}> variants = {{", helper("Variant")));
        for (const PortableKernel& kernel : m_each.portable.kernels) {
            const Entry& entry = m_each.program.entries.at(kernel.entry);
            std::string tunedFor;
            for (const ArrayLayout& layout : kernel.tunedFor)
                tunedFor += fmt::format("{}{{{{{}}}, {{{}}}}}", tunedFor.empty() ? "" : ", ", joinNumbers(layout.shape),
                                        joinNumbers(layout.strides));
            line(fmt::format("    {{{}, {}, {}, {}, {}, {}, \"{}\", {{{}}}, {{{}}}, {{{}}}}},", kernelAddress(entry),
                             kernel.rank, kernel.vector, kernel.wide, kernel.threads, kernel.itemsPerBlock,
                             layoutLetters(entry), joinNumbers(ranksOf(entry)), tunedFor,
                             kernel.isSpecial() ? specialFields(kernel.special) : ""));
        }
        line("};");
    }

    void declareOperands()
    {
        std::vector<std::string> dimensions;
        std::string operands;
        for (std::size_t i = 0; i < m_parameters.size(); ++i) {
            const CParameter& item = m_parameters[i];
            if (!item.parameter.isArray) {
                appendItem(operands, fmt::format("{{&{0}, sizeof {0}}}", scalar(item)));
                continue;
            }
            Shape core;
            for (const std::string& name : m_each.portable.operands[i].core) {
                core.push_back(std::ranges::find(dimensions, name) - dimensions.begin());
                if (core.back() == std::ssize(dimensions))
                    dimensions.push_back(name);
            }
            declareArray(item, item.rank.empty() ? "0" : item.rank, false);
            const bool plain = core.empty() && !item.parameter.written;
            appendItem(operands, plain ? item.local
                                       : fmt::format("{{{}, {{{}}}, {}}}", item.local, joinNumbers(core),
                                                     item.parameter.written));
        }
        line(fmt::format("const std::vector<{}> operands = {{{}}};", helper("Operand"), operands));
    }

    const Specialisation& m_each;
    std::string m_scope;
    std::set<std::string>& m_helpers;
    std::vector<CParameter> m_parameters;
    std::string m_body;
};
} // namespace

std::string launcherBody(const Specialisation& specialisation, std::string scope, std::set<std::string>& helpers)
{
    return LauncherWriter(specialisation, std::move(scope), helpers).write();
}

std::string chainLauncherBody(const Bundle& bundle, const Specialisation& chain)
{
    const std::vector<CParameter> given = cParameters(chain);
    std::vector<std::string> wrongRanks;
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (given[i].parameter.isArray)
            wrongRanks.push_back(fmt::format("{} != {}", given[i].rank, chain.launch.arguments[i].layout.shape.size()));
    }
    std::string body = wrongRanks.empty() ? ""
                                          : fmt::format("    if ({})\n        return cudaErrorInvalidValue;\n",
                                                        fmt::join(wrongRanks, " || "));
    for (const CParameter& item : given) {
        if (item.parameter.isArray)
            body +=
                fmt::format("    (void){}, (void){}; // Not every launcher takes these.\n", item.shape, item.strides);
    }
    for (const ChainStep& step : chain.steps) {
        const Specialisation& called = bundle.functions[step.function].specialisations[step.specialisation];
        const std::vector<CParameter> taken = cParameters(called);
        std::string arguments;
        for (std::size_t i = 0; i < taken.size(); ++i) {
            for (const auto part : {&CParameter::name, &CParameter::rank, &CParameter::shape, &CParameter::strides}) {
                if (!(taken[i].*part).empty())
                    appendItem(arguments, given[step.arguments[i]].*part);
            }
        }
        appendItem(arguments, called.form == Form::Kernel ? "nullptr, stream" : "stream");
        body += fmt::format("    for (int round = 0; round < {}; ++round) {{\n        if (const cudaError_t status = "
                            "::{}({}))\n            return status;\n",
                            step.repeat, called.launcher, arguments);
        for (const auto part : {&CParameter::name, &CParameter::shape, &CParameter::strides}) {
            if (step.swap)
                body += fmt::format("        std::swap({}, {});\n", given[step.swap->first].*part,
                                    given[step.swap->second].*part);
        }
        body += "    }\n";
    }
    return body + "    return cudaSuccess;\n";
}
} // namespace ks::exporting
