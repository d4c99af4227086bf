// The inputs and outputs that an exported project's self-test is given.
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/elements.h"
#include "core/export_driver/specialise.h"
#include "core/plan/translate.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

namespace ks::exporting {
namespace {
constexpr std::int64_t kMostRecordedBytes = std::int64_t{256} << 20;

class RunRecorder {
public:
    RunRecorder(const ExportRequest& request, const Specialisation& specialisation, const Services& services,
                std::vector<File>& files)
        : m_request(request), m_each(specialisation), m_services(services), m_files(files),
          m_translation(planning::translate(request.source, specialisation.setup)), m_test{.specialisation =
                                                                                               &specialisation}
    {
    }

    TestCase record()
    {
        run();
        if (m_each.form == Form::Kernel || m_each.form == Form::Chain)
            recordKernel();
        else
            recordFunction();
        return std::move(m_test);
    }

private:
    void run()
    {
        if (m_translation.fault != Fault::None)
            throw Refusal{m_translation.fault, m_translation.diagnostics};
        std::int64_t bytes = 0;
        for (Buffer& buffer : m_translation.plan.buffers) {
            // An Out array would start with chance contents, and writes to an In array would be lost.
            buffer.intent = buffer.scratch ? buffer.intent : Intent::InOut;
            bytes += buffer.scratch ? 0 : elementCount(buffer.shape) * buffer.element.size();
        }
        if (bytes > kMostRecordedBytes)
            throw Error(Fault::Input, codes::kExportTooLarge,
                        fmt::format("the self-test would hold {} of arrays, and {} is the most",
                                    data::formatBytes(bytes), data::formatBytes(kMostRecordedBytes)),
                        "export a set-up with smaller arrays, whose launcher serves large ones too, or export to cuda",
                        m_request.source.path);
        const RunReport report =
            m_services.run(m_translation, {.device = m_request.device, .timeoutSeconds = m_each.setup.timeoutSeconds});
        if (report.fault != Fault::None)
            throw Refusal{report.fault, report.diagnostics};
    }

    std::string addFile(const HostArray& array, std::string_view role)
    {
        std::string name = fmt::format("{}.{}.{}.npy", m_each.launcher, m_test.buffers.size(), role);
        m_files.push_back({"data/" + name, data::encodeNpy(array), true});
        return name;
    }

    /// Either array may be null.
    int addBuffer(const HostArray* input, const HostArray* expected)
    {
        const HostArray& either = input != nullptr ? *input : *expected;
        TestBuffer buffer{.element = either.element, .count = elementCount(either.shape)};
        if (input != nullptr && std::ranges::any_of(input->data, [](std::byte byte) { return byte != std::byte{}; }))
            buffer.inputFile = addFile(*input, "input");
        if (expected != nullptr)
            buffer.expectedFile = addFile(*expected, "expected");
        const ElementType& element = either.element;
        for (const RecordField& field :
             element.fields.empty() ? std::vector{RecordField{.dtype = element.dtype}} : element.fields) {
            const data::Tolerance usual = data::defaultTolerance(field.dtype);
            buffer.tolerances.emplace_back(m_each.setup.rtol.value_or(usual.rtol),
                                           m_each.setup.atol.value_or(usual.atol));
        }
        m_test.buffers.push_back(std::move(buffer));
        return static_cast<int>(m_test.buffers.size()) - 1;
    }

    void recordKernel()
    {
        const LaunchPlan& plan = m_translation.plan;
        m_test.arguments = m_each.launch.arguments;
        const std::vector<Parameter> parameters = parametersOf(m_each);
        for (int index = 0; index < std::ssize(plan.buffers) && !plan.buffers[index].scratch; ++index) {
            bool written = false;
            for (std::size_t i = 0; i < m_test.arguments.size(); ++i)
                written |= m_test.arguments[i].buffer == index && parameters[i].written;
            const HostArray after = written ? m_services.fetchResult(index) : HostArray{};
            addBuffer(data::materialise(plan.buffers[index]).get(), written ? &after : nullptr);
        }
    }

    [[nodiscard]] std::optional<BoundArgument> bound(const std::string& name) const
    {
        const std::vector<Argument>& arguments = m_each.setup.arguments;
        const auto given = std::ranges::find(arguments, name, &Argument::name);
        if (given == arguments.end())
            return std::nullopt;
        return data::bindArgument(*given, std::filesystem::path(m_request.source.path).parent_path());
    }

    // The launcher takes only the signature's dtypes, so arrays that the run converted on the fly are converted here.
    void recordFunction()
    {
        const std::vector<Buffer>& buffers = m_translation.plan.buffers;
        for (const PortableOperand& operand : m_each.portable.operands) {
            if (operand.byValue) {
                m_test.arguments.push_back({.value = operand.value});
                continue;
            }
            const std::optional<BoundArgument> argument = bound(operand.name);
            const auto found = std::find_if(buffers.rbegin(), buffers.rend(),
                                            [&](const Buffer& each) { return each.name == operand.name; });
            const auto index = static_cast<int>(buffers.rend() - found) - 1;
            const HostArray before = data::convertArray(*data::materialise(buffers.at(index)), operand.dtype);
            const HostArray after =
                operand.output ? data::convertArray(m_services.fetchResult(index), operand.dtype) : HostArray{};
            const bool viewed = argument && argument->kind == BoundArgument::Kind::Array;
            m_test.arguments.push_back({.buffer = addBuffer(&before, operand.output ? &after : nullptr),
                                        .layout = viewed ? argument->layout : denseLayout(before.shape, before.order)});
        }
    }

    const ExportRequest& m_request;
    const Specialisation& m_each;
    const Services& m_services;
    std::vector<File>& m_files;
    Translation m_translation;
    TestCase m_test;
};
} // namespace

TestCase recordRun(const ExportRequest& request, const Specialisation& specialisation, const Services& services,
                   std::vector<File>& files)
{
    return RunRecorder(request, specialisation, services, files).record();
}
} // namespace ks::exporting
