#include "core/export/python_module.h"

#include "core/codegen/text.h"
#include "core/export/python_plain.h"
#include "core/export/python_runtime.h"
#include "core/export/python_tables.h"
#include "core/export/python_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace ks::exporting {
namespace {
using codegen::appendItem;
using codegen::concat;

std::string tupleOfStrings(std::vector<std::string> items)
{
    std::ranges::transform(items, items.begin(), pythonString);
    return pythonTuple(items);
}

std::string tupleOfDim3(const Dim3& extents)
{
    return formatShape({extents.x, extents.y, extents.z});
}

/// What a function's parameter is like across its specialisations.
struct PythonParameter {
    std::string name;
    bool isArray = true;
    bool written = false;
    DType widest = DType::Bool;
};

/// What the templates' conditions ask about.
std::set<std::string_view> featuresOf(const Bundle& bundle)
{
    std::set<std::string_view> features;
    const auto note = [&features](std::string_view feature, bool present) {
        if (present)
            features.insert(feature);
    };
    for (const Function& function : bundle.functions) {
        for (const Specialisation& each : function.specialisations) {
            const bool isKernel = each.form == Form::Kernel;
            note("kernels", isKernel);
            note("cooperative", isKernel && each.entry().cooperative);
            note("symbols",
                 isKernel && std::ranges::count(each.entry().parameters, PassBy::Symbol, &ParameterAbi::passBy) > 0);
            note("measured", !each.portable.measured.passes.empty());
            note("includes", each.form != Form::Chain && (!each.program.isTranslated() ||
                                                          each.program.cuda.find("#include") != std::string::npos));
            for (const PortableKernel& kernel : each.portable.kernels) {
                note("special", kernel.isSpecial());
                note("tiles", kernel.special.transposed);
                note("gufuncs", kernel.special.longest > 0 || !kernel.tunedFor.empty());
            }
            for (const Parameter& parameter : parametersOf(each)) {
                note("scalars", !parameter.isArray && !isKernel);
                note("narrow_scalars", !parameter.isArray && isNarrowFloat(parameter.element.dtype));
            }
        }
    }
    return features;
}

class ModuleWriter {
public:
    ModuleWriter(const Bundle& bundle, Framework framework)
        : m_bundle(bundle), m_torch(framework == Framework::Torch),
          m_arrayType(m_torch ? "torch.Tensor" : "cupy.ndarray")
    {
    }

    std::string write()
    {
        for (const Function& function : m_bundle.functions)
            m_functionNames.push_back(m_names.takeGlobal(function.name, !function.specialisations.front().handWritten));
        for (std::size_t i = 0; i < m_functionNames.size(); ++i)
            writeFunction(m_bundle.functions[i], m_functionNames[i], fmt::format("_SPECIALISATIONS_{}", i + 1));
        if (!m_cooperative.empty())
            m_tables += fmt::format("_COOPERATIVE = {}\n", pythonTuple(m_cooperative));
        std::vector<std::string> names = m_functionNames;
        std::ranges::sort(names);
        std::ranges::transform(names, names.begin(), pythonString);
        const PythonRuntime runtime =
            pythonRuntime(m_torch ? Framework::Torch : Framework::Cupy, featuresOf(m_bundle), m_functions + m_tables);
        // A comment on the first two lines could be taken for an encoding declaration.
        return fmt::format(R"("""GPU functions for {}, compiled with NVRTC when they are first called."""

# {} The launch code is under SPDX-License-Identifier: MIT-0.
from __future__ import annotations

{}
__all__ = [{}]
{}{}{}{}{})",
                           m_torch ? "PyTorch" : "CuPy", provenance(m_bundle), runtime.imports, fmt::join(names, ", "),
                           m_sources, m_functions, runtime.code, m_tables.empty() ? "" : "\n\n", m_tables);
    }

private:
    [[nodiscard]] std::vector<PythonParameter> nameParameters(const Function& function) const
    {
        const Specialisation& first = function.specialisations.front();
        PythonNames names;
        for (const char* keyword : {"grid", "block", "shared_bytes"})
            names.reserve(first.form == Form::Kernel ? keyword : "out");
        if (first.form == Form::Chain) {
            names.reserve("range");
            for (const std::string& name : m_functionNames)
                names.reserve(name);
        }
        std::vector<PythonParameter> list;
        for (const Parameter& parameter : parametersOf(first))
            list.push_back({names.take(parameter.name, !first.handWritten), parameter.isArray});
        for (const Specialisation& each : function.specialisations) {
            const std::vector<Parameter> own = parametersOf(each);
            for (std::size_t i = 0; i < own.size(); ++i) {
                list[i].written |= own[i].written;
                list[i].widest = higherRanked(list[i].widest, own[i].element.dtype);
            }
        }
        return list;
    }

    [[nodiscard]] std::string_view annotation(const PythonParameter& parameter) const
    {
        const DType dtype = parameter.widest;
        return parameter.isArray        ? m_arrayType
               : dtype == DType::Record ? "bytes"
               : isComplex(dtype)       ? "complex"
               : isFloat(dtype)         ? "float"
               : dtype == DType::Bool   ? "bool"
                                        : "int";
    }

    /// The parameters as an operator's schema declares them; their own names might be words of that language.
    static std::string schemaOf(const std::vector<PythonParameter>& parameters)
    {
        std::string schema;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            const PythonParameter& parameter = parameters[i];
            const std::string type = parameter.written                   ? fmt::format("Tensor(a{}!)", i)
                                     : parameter.isArray                 ? "Tensor"
                                     : parameter.widest == DType::Record ? "int[]"
                                                                         : "Scalar";
            appendItem(schema, fmt::format("{} arg{}", type, i));
        }
        return schema;
    }

    /// Gives the name of the operator's object. `fake` tells torch.compile the results' shapes without running
    /// anything.
    std::string registerOperator(const std::string& name, const std::string& schema, const std::string& run,
                                 const std::string& fake, const std::vector<std::string>& written = {})
    {
        std::string object = fmt::format("_OPERATOR_{}", ++m_operatorCount);
        m_tables += fmt::format("{0} = torch.library.custom_op(\n    \"ks_{1}::{2}\", {3}, mutates_args={4},\n    "
                                "schema=\"{5}\")\n{0}.register_fake({6})\n",
                                object, m_bundle.name, m_operatorNames.take(m_operatorWords.take(name, false)), run,
                                tupleOfStrings(written), schema, fake);
        return object;
    }

    /// Registers an operator that writes to some of its tensors, and gives the statements that call it.
    std::string callWritingOperator(const std::string& name, std::vector<PythonParameter> parameters,
                                    std::string_view moreSchema, const std::string& run,
                                    const std::vector<std::string>& passed)
    {
        const auto schema = [&](std::string_view result) {
            return concat("(", schemaOf(parameters), parameters.empty() || moreSchema.empty() ? "" : ", ", moreSchema,
                          ") -> ", result);
        };
        const std::string arguments = fmt::format("{}", fmt::join(passed, ", "));
        const std::string inPlace = schema("()");
        Shape written;
        std::vector<std::string> mutated;
        std::vector<std::string> targets;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (std::exchange(parameters[i].written, false)) {
                written.push_back(static_cast<std::int64_t>(i));
                mutated.push_back(fmt::format("arg{}", i));
                targets.push_back(passed[i]);
            }
        }
        std::string call = fmt::format(
            "    {}({})\n", registerOperator(name, inPlace, run, "lambda *values: None", mutated), arguments);
        if (written.empty() ||
            std::ranges::none_of(parameters, [](const auto& each) { return each.isArray && isComplex(each.widest); }))
            return call;
        const std::string copying = registerOperator(
            name + "_on_copies", schema("Tensor[]"),
            fmt::format("lambda *values: _on_copies({}, {}, values)", run, formatShape(written)),
            fmt::format("lambda *values: [torch.empty_like(values[i]) for i in {}]", formatShape(written)));
        return fmt::format("    if torch.compiler.is_compiling():\n        _copy_back({}, {}({}))\n    else:\n    {}",
                           pythonTuple(targets), copying, arguments, call);
    }

    void define(const std::string& name, const std::vector<std::string>& parameters, std::string_view result,
                const Function& function, std::string_view about, const std::string& body)
    {
        std::vector<std::string> types;
        for (const Specialisation& each : function.specialisations) {
            const std::string literal = pythonString(each.signature);
            types.push_back(literal.substr(1, literal.size() - 2));
        }
        m_functions += fmt::format(
            "\n\n{}    \"\"\"{}{}\"\"\"\n{}",
            pythonFilled(concat("def ", name, "("), parameters, ", ", concat(") -> ", result, ":\n")), about,
            types[0].empty() || isPlainKernel(function)
                ? ""
                : fmt::format("\n\n    Compiled for:\n        {}\n    ", fmt::join(types, "\n        ")),
            body);
    }

    void writeFunction(const Function& function, const std::string& name, const std::string& table)
    {
        const Form form = function.specialisations.front().form;
        const std::vector<PythonParameter> parameters = nameParameters(function);
        if (form == Form::Chain)
            return writeChain(function, name, parameters);
        if (!isPlainKernel(function)) {
            std::string rows;
            for (const Specialisation& each : function.specialisations)
                rows += form == Form::Kernel ? kernelRow(each, parameters) : functionRow(each, parameters);
            m_tables += fmt::format("{} = (\n{})\n", table, rows);
        }

        std::vector<std::string> declared;
        std::vector<std::string> passed;
        std::vector<PythonParameter> inputs;
        for (const PythonParameter& parameter : parameters) {
            if (form != Form::Kernel && parameter.written)
                continue;
            inputs.push_back(parameter);
            declared.push_back(concat(parameter.name, ": ", annotation(parameter)));
            const bool listed = m_torch && !parameter.isArray && parameter.widest == DType::Record;
            passed.push_back(listed ? concat("[*", parameter.name, "]") : parameter.name);
        }
        if (form == Form::Kernel)
            writeKernel(function, name, table, inputs, declared, passed);
        else if (form != Form::Reduction)
            writeMap(function, name, table, parameters, declared, passed);
        else
            writeReduction(function, name, table, declared[0], passed[0]);
    }

    void writeChain(const Function& function, const std::string& name, const std::vector<PythonParameter>& parameters)
    {
        std::vector<std::string> declared;
        declared.reserve(parameters.size());
        for (const PythonParameter& parameter : parameters)
            declared.push_back(concat(parameter.name, ": ", annotation(parameter)));
        std::string body;
        for (const ChainStep& step : function.specialisations.front().steps) {
            const Specialisation& called = m_bundle.functions[step.function].specialisations[step.specialisation];
            const std::vector<Parameter> own = parametersOf(called);
            std::vector<std::string> inputs;
            std::vector<std::string> outputs;
            for (std::size_t i = 0; i < own.size(); ++i)
                (called.form != Form::Kernel && own[i].written ? outputs : inputs)
                    .push_back(parameters[step.arguments[i]].name);
            if (!outputs.empty())
                inputs.push_back("out=" + (outputs.size() == 1 ? outputs[0] : pythonTuple(outputs)));
            const std::string_view indent = step.repeat > 1 ? "        " : "    ";
            body += step.repeat > 1 ? fmt::format("    for _ in range({}):\n", step.repeat) : "";
            body += fmt::format("{}{}({})\n", indent, m_functionNames[step.function], fmt::join(inputs, ", "));
            if (step.swap)
                body += fmt::format("{0}{1}, {2} = {2}, {1}\n", indent, parameters[step.swap->first].name,
                                    parameters[step.swap->second].name);
        }
        define(name, declared, "None", function, "Makes the chain's launches in order, on the current stream.", body);
    }

    void writeKernel(const Function& function, const std::string& name, const std::string& table,
                     const std::vector<PythonParameter>& parameters, std::vector<std::string> declared,
                     std::vector<std::string> passed)
    {
        declared.insert(declared.end(),
                        {"*", "grid: int | Sequence[int] | None = None", "block: int | Sequence[int] | None = None",
                         "shared_bytes: int | None = None"});
        std::string body = fmt::format("    _launch({}, {}, grid, block, shared_bytes)\n", table, pythonTuple(passed));
        std::string run = fmt::format("lambda *values: _launch({}, values[:-3], *values[-3:])", table);
        std::string runner;
        if (isPlainKernel(function)) {
            const Specialisation& kernel = function.specialisations.front();
            body = plainKernelBody(kernel, passed, writeProgram(kernel), m_torch ? Framework::Torch : Framework::Cupy);
            run = "_run_" + name;
            std::vector<std::string> own(declared.begin(), declared.begin() + std::ssize(passed));
            own.insert(own.end(), {"grid: Any", "block: Any", "shared_bytes: int | None"});
            runner = concat("\n\n", pythonFilled(concat("def ", run, "("), own, ", ", ") -> None:\n"), body);
        }
        if (m_torch) {
            passed.emplace_back("_listed(grid), _listed(block), shared_bytes");
            body = callWritingOperator(name, parameters, "SymInt[]? grid, SymInt[]? block, SymInt? shared_bytes", run,
                                       passed) +
                   runner;
        }
        define(name, declared, "None", function,
               "Launches the kernel on the current stream, by default with the geometry that it was exported with.",
               body);
    }

    void writeMap(const Function& function, const std::string& name, const std::string& table,
                  const std::vector<PythonParameter>& parameters, std::vector<std::string> declared,
                  const std::vector<std::string>& passed)
    {
        const std::size_t inputs = passed.size();
        const std::size_t outputs = parameters.size() - inputs;
        const auto repeated = [outputs](std::string_view type) {
            return fmt::format("{}", fmt::join(std::vector(outputs, type), ", "));
        };
        const std::string result =
            outputs == 1 ? std::string(m_arrayType) : concat("tuple[", repeated(m_arrayType), "]");
        declared.insert(declared.end(), {"*", concat("out: ", result, " | None = None")});
        std::string body = fmt::format("    return _apply({}, {}, {})\n", table, pythonTuple(passed),
                                       outputs == 1 ? "None if out is None else [out]" : "out");
        if (m_torch) {
            const std::vector<PythonParameter> read(parameters.begin(), parameters.begin() + static_cast<int>(inputs));
            const std::string allocating = registerOperator(
                name,
                concat("(", schemaOf(read), ") -> ", outputs == 1 ? "Tensor" : concat("(", repeated("Tensor"), ")")),
                fmt::format("lambda *values: _apply({}, values)", table),
                fmt::format("lambda *values: {}_select({}, values).allocate(values){}", outputs == 1 ? "" : "tuple(",
                            table, outputs == 1 ? "[0]" : ")"));
            std::vector<std::string> all = passed;
            for (std::size_t i = 0; i < outputs; ++i)
                all.push_back(outputs == 1 ? "out" : fmt::format("out[{}]", i));
            const std::string fill = callWritingOperator(
                name + "_out", parameters, "",
                fmt::format("lambda *values: _select({0}, values[:{1}]).apply(values[:{1}], values[{1}:])", table,
                            inputs),
                all);
            body = fmt::format("    if out is None:\n        return {}({})\n{}    return out\n", allocating,
                               fmt::join(passed, ", "), fill);
        }
        const Specialisation& first = function.specialisations.front();
        define(name, declared, result, function,
               first.form == Form::Map ? "Applies the function on the current stream, broadcasting as NumPy does."
               : first.setup.axis      ? fmt::format("Folds along axis {} on the current stream.", *first.setup.axis)
                                       : "Folds all axes to a 0-d array on the current stream.",
               body);
    }

    void writeReduction(const Function& function, const std::string& name, const std::string& table,
                        const std::string& declared, const std::string& array)
    {
        std::string call = fmt::format("_select({0}, [{1}]).reduce({1})", table, array);
        if (m_torch) {
            call = registerOperator(
                       name, "(Tensor arg0) -> Tensor",
                       fmt::format("lambda array: _select({}, [array]).reduce(array)", table),
                       fmt::format("lambda array: _empty((), _select({}, [array]).outputs[0].dtype, array)", table)) +
                   concat("(", array, ")");
        }
        define(name, {declared}, m_arrayType, function, "Folds the whole array to a 0-d one on the current stream.",
               concat("    return ", call, "\n"));
    }

    std::string writeProgram(const Specialisation& each)
    {
        const Program& program = each.program;
        const auto [source, isNew] =
            m_sourceNames.emplace(program.cuda, fmt::format("_SOURCE_{}", m_sourceNames.size() + 1));
        if (isNew)
            m_sources += fmt::format("\n{} = {}\n", source->second, pythonBlock(program.cuda));

        std::vector<std::string> entries;
        for (const Entry& entry : program.entries)
            entries.push_back(entry.name);
        std::vector<std::string> flags = compilerFlags(program);
        flags.insert(flags.end(), each.extras.options.begin(), each.extras.options.end());
        std::map<std::string, std::string> headers;
        for (const SourceFile& header : program.headers)
            headers.emplace(header.path, header.text);
        for (const SourceFile& header : each.extras.headers)
            headers.emplace(header.path, header.text);
        std::string items;
        for (const auto& [path, text] : headers)
            items += fmt::format("    ({}, {}),\n", pythonString(path), pythonBlock(text));

        std::string name = fmt::format("_PROGRAM_{}", ++m_programCount);
        m_sources += fmt::format("{} = ({}, {}, {}{})  # The source, its kernels and the options.\n", name,
                                 source->second, tupleOfStrings(entries), tupleOfStrings(flags),
                                 items.empty() ? "" : concat(", (\n", items, ")"));
        if (each.form == Form::Kernel && each.entry().cooperative)
            m_cooperative.push_back(pythonTuple({name, pythonString(each.entry().name)}));
        return name;
    }

    std::string kernelRow(const Specialisation& each, const std::vector<PythonParameter>& names)
    {
        const Entry& entry = each.entry();
        std::string parameters;
        for (std::size_t i = 0; i < entry.parameters.size(); ++i) {
            const ParameterAbi& abi = entry.parameters[i];
            parameters += fmt::format("            _Parameter({}, \"{}\", {}", pythonString(names[i].name),
                                      dtypeName(abi.element.dtype), abi.element.size());
            if (abi.passBy != PassBy::Value) {
                parameters +=
                    fmt::format(", \"{}\", {}{}{}{}", abi.passBy != PassBy::Array ? 'P' : layoutLetter(abi.layout),
                                formatShape(each.launch.arguments[i].layout.shape), abi.wide ? ", wide=True" : "",
                                abi.written ? ", written=True" : "",
                                abi.symbol.empty() ? "" : ", symbol=" + pythonString(mangledVariable(abi.symbol)));
            }
            parameters += "),\n";
        }
        std::vector<std::string> cover;
        for (const CoveredAxis& axis : each.launch.cover)
            cover.push_back(formatShape({axis.parameter, axis.axis}));
        std::string options;
        const auto option = [&options](bool wanted, const std::string& text) {
            options += wanted ? concat("        ", text, ",\n") : "";
        };
        option(each.launch.sharedBytes > 0, fmt::format("shared_bytes={}", each.launch.sharedBytes));
        option(!cover.empty(), "cover=" + pythonTuple(cover));
        option(each.distinctArrays, "distinct_arrays=True");
        option(each.narrowGrid, "narrow_grid=True");
        const MeasuredPlan& measured = each.portable.measured;
        std::vector<std::string> constants;
        for (std::size_t i = 0; i < measured.operands.size(); ++i) {
            if (!measured.operands[i].value.empty())
                constants.push_back(fmt::format("({}, {})", i, bitsOf(measured.operands[i].value)));
        }
        option(!measured.passes.empty(), "measured=" + measuredTable(each.program, measured));
        option(!constants.empty(), "constants=" + pythonTuple(constants));
        return fmt::format("    _Kernel(\n        {},\n        {},\n        (\n{}        ),\n        grid={},\n"
                           "        block={},\n{}    ),\n",
                           writeProgram(each), pythonString(entry.name), parameters, tupleOfDim3(each.launch.grid),
                           tupleOfDim3(each.launch.block), options);
    }

    std::string functionRow(const Specialisation& each, const std::vector<PythonParameter>& names)
    {
        std::vector<std::string> inputs;
        std::vector<std::string> outputs;
        const std::vector<PortableOperand>& operands = each.portable.operands;
        for (std::size_t i = 0; i < operands.size(); ++i) {
            const PortableOperand& operand = operands[i];
            (operand.output ? outputs : inputs)
                .push_back(fmt::format(
                    "_Operand({}, \"{}\"{}{})", pythonString(operand.output ? operand.name : names[i].name),
                    dtypeName(operand.dtype), operand.core.empty() ? "" : ", " + tupleOfStrings(operand.core),
                    operand.byValue ? fmt::format(", scalar={}", sizeOf(operand.dtype)) : ""));
        }
        return fmt::format("    {}(\n        {},\n        {},\n        {},\n{}    ),\n",
                           each.portable.fold ? "_Fold" : "_Function", writeProgram(each), pythonTuple(inputs),
                           pythonTuple(outputs), pythonKernelTables(each));
    }

    const Bundle& m_bundle;
    bool m_torch;
    std::string_view m_arrayType;
    PythonNames m_names;
    PythonNames m_operatorWords;
    codegen::NameScope m_operatorNames;
    std::map<std::string, std::string> m_sourceNames;
    std::vector<std::string> m_functionNames; ///< One for each of the bundle's functions.
    std::vector<std::string> m_cooperative;   ///< The programs and entries that have a grid barrier.
    int m_programCount = 0;
    int m_operatorCount = 0;
    std::string m_functions;
    std::string m_sources;
    std::string m_tables;
};
} // namespace

File pythonModule(const Bundle& bundle, Framework framework)
{
    return {bundle.name + ".py", ModuleWriter(bundle, framework).write()};
}
} // namespace ks::exporting
