#include "tests/samples/samples.h"

#include "core/data/arguments.h"
#include "core/data/file_io.h"
#include "core/sim/simulate.h"
#include "tests/support/paths.h"

#include <QProcess>
#include <QTemporaryDir>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <filesystem>

namespace ks::test {
namespace {
void throwFirstError(const Diagnostics& diagnostics)
{
    for (const Diagnostic& diagnostic : diagnostics) {
        if (diagnostic.severity == Severity::Error)
            throw Error(Fault::Input, diagnostic);
    }
}
} // namespace

Sample pythonSample(const std::string& code, const std::vector<std::string>& arguments, Geometry geometry)
{
    Sample sample{{"kernel.py", "import math\nimport cupy\nimport numpy as np\nfrom cupyx import jit\n"
                                "from numba import cuda, float32, int32, guvectorize, vectorize\n" +
                                    code},
                  {.geometry = std::move(geometry)}};
    for (const std::string& argument : arguments) {
        const std::size_t equals = argument.find('=');
        sample.setup.arguments.push_back(data::parseArgument(argument.substr(0, equals), argument.substr(equals + 1)));
    }
    return sample;
}

std::vector<std::string> conformanceSampleNames()
{
    std::vector<std::string> names;
    for (const std::string group : {"cases", "reports", "advice"}) {
        for (const auto& entry : std::filesystem::directory_iterator(sourcePath("tests/data/conformance/" + group)))
            names.push_back(group + "/" + entry.path().filename().string());
    }
    std::ranges::sort(names);
    return names;
}

Sample conformanceSample(const std::string& name)
{
    const std::string folder = sourcePath("tests/data/conformance/" + name);
    const auto json = nlohmann::ordered_json::parse(data::readFile(folder + "/case.json"));
    const std::string path = folder + (std::filesystem::exists(folder + "/kernel.py") ? "/kernel.py" : "/kernel.cu");
    const auto extents = [&json](const char* key) {
        return fmt::format("{}", fmt::join(json.value(key, std::vector<int>{}), ","));
    };
    Sample sample{{path, data::readFile(path)},
                  {.kernel = json.at("kernel"),
                   .geometry = {extents("grid"), extents("block"), json.value("shared", 0)},
                   .reduce = json.value("reduce", false)}};
    for (const auto& item : json.at("args").items())
        sample.setup.arguments.push_back(data::parseArgument(item.key(), item.value().get<std::string>()));
    return sample;
}

api::Translation translateSample(const Sample& sample, const api::TranslateOptions& options)
{
    api::Translation translation = api::translate(sample.source, sample.setup, options);
    throwFirstError(translation.diagnostics);
    return translation;
}

std::vector<Bytes> simulateBuffers(const LaunchPlan& plan)
{
    std::vector<Bytes> buffers;
    buffers.reserve(plan.buffers.size());
    for (const Buffer& buffer : plan.buffers)
        buffers.push_back(data::materialise(buffer)->data);
    const std::vector<std::span<std::byte>> memory(buffers.begin(), buffers.end());
    throwFirstError(sim::simulate(plan, memory, {}, {.threads = 1}).diagnostics);
    return buffers;
}

api::Engine& sampleEngine()
{
    static const QTemporaryDir cache;
    [[maybe_unused]] static const bool moved = qputenv("KSMITH_CACHE_DIR", cache.path().toLocal8Bit());
    static api::Engine engine;
    return engine;
}

bool nvrtcIsInstalled()
{
    return !sampleEngine().machine().nvrtcVersion.empty();
}

bool gpuIsInstalled()
{
    const DeviceInfo first = sampleEngine().machine().devices.at(0);
    return first.id != "sim" && first.supported;
}

QString diagnosticsText(const Diagnostics& diagnostics)
{
    std::string text;
    for (const Diagnostic& diagnostic : diagnostics)
        text += formatDiagnostic(diagnostic) + '\n';
    return QString::fromStdString(text);
}

QString commandFailure(const QString& program, const QStringList& arguments, const QString& folder)
{
    QProcess process;
    process.setProcessChannelMode(QProcess::MergedChannels);
    process.setWorkingDirectory(folder);
    process.start(program, arguments);
    if (process.waitForFinished(-1) && process.exitStatus() == QProcess::NormalExit && process.exitCode() == 0)
        return {};
    return program + " failed: " + QString::fromLocal8Bit(process.readAll()).right(3000);
}
} // namespace ks::test
