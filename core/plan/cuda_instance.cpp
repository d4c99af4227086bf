#include "core/plan/cuda_instance.h"

#include "core/base/codes.h"

#include <algorithm>
#include <fmt/format.h>

namespace ks::planning {
namespace {
class InstanceChooser {
public:
    InstanceChooser(const Request& request, const cpp::CudaFile& file, const cpp::Declaration& kernel)
        : m_request(request), m_file(file), m_kernel(kernel), m_parameters(cpp::templateParametersOf(kernel)),
          m_launches(file.launchesInProject(kernel, {.arch = request.setup.options.arch}))
    {
    }

    CudaInstance choose(const std::map<std::string, std::string>& defines)
    {
        const cpp::Tokens asked = cpp::tokenize(cpp::plainKernelName(m_request.setup.kernel));
        for (const cpp::TokenView value :
             cpp::splitAt(cpp::insideGroup(asked, std::find(asked.begin(), asked.end(), "<") - asked.begin()), ","))
            m_values.push_back(cpp::spell(value));
        m_values.resize(std::max(m_values.size(), m_parameters.size()));
        for (std::size_t index = 0; index < m_parameters.size(); ++index) {
            const std::string& name = m_parameters[index].name;
            if (defines.contains(name) && (m_values[index].empty() || m_values[index] == name))
                m_values[index] = defines.at(name);
        }
        std::map<std::string, cpp::Type> types;
        for (std::size_t index = 0; index < m_parameters.size(); ++index) {
            if (m_values[index].empty())
                m_values[index] = valueFor(index);
            if (m_values[index].empty()) {
                m_values.resize(index);
                break;
            }
            for (std::size_t earlier = 0; earlier < index; ++earlier)
                m_values[index] = m_values[index] == m_parameters[earlier].name ? m_values[earlier] : m_values[index];
            if (m_parameters[index].isType)
                types[m_parameters[index].name] = m_file.types().read(cpp::tokenize(m_values[index]), types).type;
        }
        const cpp::FileLaunch* launch = matchingLaunch();
        return {m_values, std::move(types), launch != nullptr ? std::optional(*launch) : std::nullopt};
    }

private:
    /// The first launch whose numbers do not differ from those chosen so far.
    [[nodiscard]] const cpp::FileLaunch* matchingLaunch() const
    {
        const auto numberOf = [this](const std::string& text) {
            return cpp::evaluate(cpp::tokenize(text), m_file.types().constants());
        };
        for (const cpp::FileLaunch& launch : m_launches) {
            bool differs = false;
            for (std::size_t index = 0; index < std::min(m_values.size(), launch.templateValues.size()); ++index)
                differs = differs || (numberOf(m_values[index]) &&
                                      numberOf(m_values[index]) != numberOf(launch.templateValues[index]));
            if (!differs)
                return &launch;
        }
        return nullptr;
    }

    /// Empty for a default that is computed from earlier parameters, which is left to the compiler with all that
    /// follow.
    [[nodiscard]] std::string valueFor(std::size_t index) const
    {
        const cpp::TemplateParameter& parameter = m_parameters[index];
        const cpp::FileLaunch* launch = matchingLaunch();
        launch = launch != nullptr || m_launches.empty() ? launch : m_launches.data();
        std::string launched =
            launch != nullptr && index < launch->templateValues.size() ? launch->templateValues[index] : "";
        if (std::string deduced = parameter.isType ? deduce(parameter.name, launched) : ""; !deduced.empty())
            return deduced;
        const cpp::Tokens fallback = cpp::tokenize(parameter.fallback);
        const bool isComputed =
            fallback.size() > 1 && std::ranges::any_of(fallback, [this](const cpp::Token& word) {
                return std::ranges::count(m_parameters, word.text, &cpp::TemplateParameter::name) > 0;
            });
        if (!fallback.empty() && !isComputed)
            return parameter.fallback;
        if (!launched.empty() || isComputed)
            return launched;
        throw Error(Fault::Usage,
                    {.code = codes::kTemplateArgument,
                     .file = m_request.source.path,
                     .span = m_request.kernel.span,
                     .message = fmt::format("the template's parameter {} has no value", parameter.name),
                     .help = fmt::format("give one with --define {}=VALUE, or in the kernel's name: {}<...>",
                                         parameter.name, cpp::qualifiedName(m_kernel))});
    }

    /// The dtype of the first argument whose parameter is a T or a T*.
    [[nodiscard]] std::string deduce(const std::string& name, const std::string& launched) const
    {
        const std::optional<ElementType> usual = m_file.types().read(cpp::tokenize(launched)).type.element;
        const bool isTorchs = launched.starts_with("at::") ||
                              (m_file.usesTorch() &&
                               (name == "scalar_t" || std::ranges::any_of(m_launches, &cpp::FileLaunch::dispatches)));
        const auto spellingOf = [isTorchs](DType dtype) -> std::string {
            return isTorchs && dtype == DType::F16    ? "at::Half"
                   : isTorchs && dtype == DType::BF16 ? "at::BFloat16"
                                                      : cpp::cppSpelling(dtype);
        };
        std::string fromBareScalar;
        for (const cpp::KernelParameter& parameter : m_file.parameters(m_kernel)) {
            if (parameter.type.base != name || !parameter.symbol.empty())
                continue;
            const BoundArgument& argument = requireArgument(m_request, parameter.label);
            if (argument.kind == BoundArgument::Kind::Array) {
                const ElementType& element = argument.buffer.element;
                // An array of float32 also serves a launch's float4.
                if (element.dtype == DType::Record ||
                    (usual && usual->dtype == DType::Record && cpp::uniformDType(*usual) == element.dtype))
                    return launched;
                return spellingOf(element.dtype) + (parameter.isArray() ? "" : "*");
            }
            if (!argument.bare)
                return spellingOf(argument.scalar.element.dtype);
            fromBareScalar =
                argument.scalar.element.dtype == DType::I64 ? "int" : cpp::cppSpelling(argument.scalar.element.dtype);
        }
        return fromBareScalar;
    }

    const Request& m_request;
    const cpp::CudaFile& m_file;
    const cpp::Declaration& m_kernel;
    std::vector<cpp::TemplateParameter> m_parameters;
    std::vector<cpp::FileLaunch> m_launches;
    std::vector<std::string> m_values;
};
} // namespace

CudaInstance chooseInstance(const Request& request, const cpp::CudaFile& file, const cpp::Declaration& kernel,
                            const std::map<std::string, std::string>& defines)
{
    return InstanceChooser(request, file, kernel).choose(defines);
}
} // namespace ks::planning
