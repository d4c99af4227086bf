// Runs random kernels on the simulator and on a GPU, and leaves them with the simulator's results for compare.py.
//
// Usage: random-kernels FOLDER FIRST_SEED COUNT THREADS [DEVICE]
// DEVICE is cuda:0 unless given; "sim" compares nothing, and "none" only writes the kernels.
#include "core/api/engine.h"
#include "core/data/array_file.h"
#include "core/data/compare.h"
#include "core/data/file_io.h"
#include "tests/random/generator.h"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <thread>

namespace {
using Outputs = std::map<std::string, ks::HostArray>;

void requireSuccess(ks::Fault fault, const ks::Diagnostics& diagnostics)
{
    for (const ks::Diagnostic& diagnostic : diagnostics) {
        if (fault != ks::Fault::None && diagnostic.severity == ks::Severity::Error)
            throw std::runtime_error(ks::formatDiagnostic(diagnostic));
    }
}

Outputs runOn(ks::api::Engine& engine, const ks::api::Translation& translation, const std::string& device)
{
    const ks::RunReport report = engine.run(translation, {.device = device});
    requireSuccess(report.fault, report.diagnostics);
    for (const ks::Diagnostic& warning : report.diagnostics)
        fmt::print("{}\n", ks::formatDiagnostic(warning));
    Outputs outputs;
    for (int index = 0; index < std::ssize(translation.plan.buffers); ++index) {
        const std::string& name = translation.plan.buffers[index].name;
        if (name == "out" || name == "total")
            outputs[name] = engine.fetch(index, ks::Stage::After);
    }
    return outputs;
}

/// Throws if the devices disagree.
void compareDevices(ks::api::Engine& engine, std::uint64_t seed, const std::string& root, const std::string& device)
{
    const ks::test::RandomKernel kernel = ks::test::generateKernel(seed);
    const std::string folder = fmt::format("{}/{}{}", root, kernel.hasReference() ? "integer" : "other", seed);
    const auto [source, setup] = ks::test::saveKernel(kernel, folder);
    if (device == "none")
        return;
    const ks::api::Translation translation = ks::api::translate(source, setup);
    requireSuccess(translation.fault, translation.diagnostics);
    ks::data::writeFileAtomically(folder + "/kernel.cu", translation.plan.programs[0].cuda);
    const Outputs simulated = runOn(engine, translation, "sim");
    for (const auto& [name, array] : simulated)
        ks::data::saveArray(fmt::format("{}/{}.expected.npy", folder, name), array);
    for (const auto& [name, array] : device == "sim" ? Outputs{} : runOn(engine, translation, device)) {
        const ks::data::Comparison comparison = ks::data::compareArrays(array, simulated.at(name), {0.0, 0.0});
        if (!comparison.matches())
            throw std::runtime_error(
                fmt::format("'{}' on {} against the simulator: {}", name, device, describe(comparison)));
    }
}
} // namespace

int main(int argc, char** argv)
{
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() < 4) {
        std::fputs("usage: random-kernels FOLDER FIRST_SEED COUNT THREADS [DEVICE]\n", stderr);
        return 2;
    }
    const auto number = [&arguments](std::size_t index) {
        return std::strtoull(arguments[index].c_str(), nullptr, 10);
    };
    const std::string device = arguments.size() > 4 ? arguments[4] : "cuda:0";
    std::atomic<std::uint64_t> next = number(1);
    std::atomic<int> failures = 0;
    std::vector<std::thread> threads(number(3));
    for (std::thread& thread : threads) {
        thread = std::thread([&] {
            ks::api::Engine engine;
            for (std::uint64_t seed = next++; seed < number(1) + number(2); seed = next++) {
                try {
                    compareDevices(engine, seed, arguments[0], device);
                } catch (const std::exception& error) {
                    fmt::print("seed {}: {}\n", seed, error.what());
                    std::fflush(stdout);
                    ++failures;
                }
            }
        });
    }
    for (std::thread& thread : threads)
        thread.join();
    fmt::print("{} kernels on {}: {} failed or disagreed with the simulator\n", number(2), device, failures.load());
    return failures == 0 ? 0 : 1;
}
