// Calls of CUDA C++ functions that cuda.declare_device names and link= supplies.
#include "core/base/codes.h"
#include "core/frontend/python/sema/body/arrays.h"
#include "core/frontend/python/sema/body/calls.h"
#include "core/ir/build.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>

namespace ks::sema {
void addLinkedCode(ir::Module& module, const std::string& code)
{
    if (module.externalCode.find(code) != std::string::npos)
        return;
    module.externalCode += code + "\n";
    module.externalLines.resize(std::ranges::count(module.externalCode, '\n'));
}

Value callDeclared(Emitter& out, const FunctionDef& declared, std::vector<Value> arguments)
{
    const Decoration& decoration = declared.decoration;
    if (!decoration.problems.empty()) {
        std::ranges::copy(decoration.problems, std::back_inserter(out.instance.diagnostics));
        throw Refusal();
    }
    ir::Module& module = out.builder.module();
    for (const std::string& code : decoration.linkedCode)
        addLinkedCode(module, code);
    const Items& types = decoration.signatures.at(0).items;
    const auto isPlain = [](const Value& type) {
        return type.type && isReal(type.type->element.dtype) && !isNarrowFloat(type.type->element.dtype);
    };
    if (arguments.size() + 1 != types.size() || !std::all_of(types.begin() + 1, types.end(), isPlain) ||
        (types[0].type && !isPlain(types[0])))
        out.refuse(codes::kBadCall,
                   fmt::format("{}() is not declared for {} real numbers or pointers", declared.name, arguments.size()),
                   "make the call and the signature agree");
    if (module.externalCode.find(declared.name) == std::string::npos)
        out.refuse(codes::kUndefinedName, fmt::format("no linked file defines {}()", declared.name),
                   "name its .cu file in link=[...]");
    const DType result = types[0].type ? types[0].type->element.dtype : DType::I32;
    ir::Function wrapper{.name = fmt::format("call_{}_{}", declared.name, module.functions.size()),
                         .result = ir::Type::scalar(result),
                         .external = true,
                         .span = out.span};
    std::vector<ir::Expr> passed;
    std::vector<std::string> views;
    std::vector<std::string> parameters;
    std::string forwarded;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const DeclaredType& type = *types[i + 1].type;
        const std::string_view spelled = traitsOf(type.element.dtype).cuda;
        if (type.rank >= 0) {
            // The array goes along with its address, so that it counts as read and written.
            const ir::Expr array = named(out, out.lowerArray(arguments[i]));
            const ir::Expr own =
                ir::variable(wrapper, ir::addVariable(wrapper, "array", passed.emplace_back(array).type));
            const std::vector origin(array.type.rank, ir::integer(0));
            if (array.type.dtype != type.element.dtype)
                out.refuseValue(arguments[i], fmt::format("an array of {}", dtypeName(type.element.dtype)),
                                "change its dtype or the signature");
            wrapper.body.push_back(ir::store(own, origin, ir::load(own, origin)));
            views.push_back(fmt::format("class View{}", i));
            parameters.push_back(fmt::format("View{}", i));
            arguments[i] = Value::runtime(ir::node(ir::Op::Address, ir::Type::scalar(DType::U64), ir::operands(array)));
        }
        const DType dtype = type.rank >= 0 ? DType::U64 : type.element.dtype;
        ir::addVariable(wrapper, "value", passed.emplace_back(out.lowerAs(std::move(arguments[i]), dtype)).type);
        parameters.push_back(fmt::format("{} a{}", traitsOf(dtype).cuda, i));
        forwarded += type.rank >= 0 ? fmt::format(", ({}*)a{}", spelled, i) : fmt::format(", a{}", i);
    }
    wrapper.parameterCount = static_cast<int>(passed.size());
    // In Numba's convention the result goes through a pointer, and what is returned is a status.
    const std::string call =
        decoration.texts.contains("plain")
            ? fmt::format("{}{}({})", types[0].type ? "result = " : "", declared.name, forwarded.erase(0, 2))
            : fmt::format("{}(&result{})", declared.name, forwarded);
    addLinkedCode(module,
                  fmt::format("\n{0}__device__ {1} {2}({3})\n{{\n    {1} result{{}};\n    {4};\n    return result;\n}}",
                              views.empty() ? "" : fmt::format("template <{}>\n", fmt::join(views, ", ")),
                              traitsOf(result).cuda, wrapper.name, fmt::join(parameters, ", "), call));
    module.functions.push_back(std::move(wrapper));
    return out.effect(ir::node(ir::Op::Call, ir::Type::scalar(result), std::move(passed),
                               static_cast<int>(module.functions.size()) - 1));
}
} // namespace ks::sema
