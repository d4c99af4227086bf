// Translates a Python kernel and runs it on the simulator, with no worker between.
#pragma once
#include "core/sim/simulate.h"

#include <QStringList>
#include <cstring>

namespace ks::test {
struct SimJob {
    /// If it starts with a line break, Numba's usual imports come first, on line 1.
    std::string source;
    /// As on the command line, "x=float32[8]:ones", with " out" or " in" after it for a hint.
    std::vector<std::string> arguments;
    std::string grid = "1";
    std::string block = "32";
    CheckOptions check;
    CompileOptions options;
    sim::Control control;
    std::string kernel;
};

struct SimResult : sim::Outcome {
    LaunchPlan plan;
    std::vector<Bytes> memory;

    template <class T>
    [[nodiscard]] std::vector<T> values(const std::string& name) const
    {
        const Bytes& bytes = memory.at(buffer(name));
        std::vector<T> result(bytes.size() / sizeof(T));
        std::memcpy(result.data(), bytes.data(), bytes.size());
        return result;
    }
    [[nodiscard]] int buffer(const std::string& name) const;
    /// Each diagnostic as "code@line", with spaces between.
    [[nodiscard]] QString findings() const;
    [[nodiscard]] QString text() const;
    [[nodiscard]] LineCost cost(int line) const;
};

/// Throws if the kernel does not translate.
[[nodiscard]] LaunchPlan planOf(const SourceFile& source, const Setup& setup);
[[nodiscard]] LaunchPlan planOf(const SimJob& job);
/// The plan's buffers as a device holds them before the first launch.
[[nodiscard]] std::vector<Bytes> deviceMemory(const LaunchPlan& plan);
[[nodiscard]] SimResult simulated(const LaunchPlan& plan, const CheckOptions& check, const sim::Control& control = {});
[[nodiscard]] SimResult simulated(const SimJob& job);
[[nodiscard]] SimResult checked(SimJob job);
} // namespace ks::test
