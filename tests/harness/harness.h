// For tests that drive a real worker.
#pragma once
#include "core/api/engine.h"
#include "tests/support/faults.h"

#include <QTest>
#include <cstring>

namespace ks::test {
/// Sets an environment variable for a scope, and so for the workers started in it.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const std::string& value);
    ~ScopedVariable();
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;

private:
    const char* m_name;
    std::optional<std::string> m_before;
};

/// A folder for a test's files, with a kernel cache of its own.
struct Sandbox : Scratch {
    ScopedVariable cache{"KSMITH_CACHE_DIR", path("cache")};
};

/// Each argument is "NAME=VALUE" as on the command line, followed by " in" or " out" for a hint.
[[nodiscard]] Setup setupOf(const std::string& kernel, const std::vector<std::string>& arguments,
                            Geometry geometry = {});
/// The codes of the errors, separated by spaces.
[[nodiscard]] std::string errorCodes(const Diagnostics& diagnostics);
[[nodiscard]] std::string allText(const Diagnostics& diagnostics);

template <class T>
[[nodiscard]] std::vector<T> valuesOf(const HostArray& array)
{
    std::vector<T> values(array.data.size() / sizeof(T));
    if (!values.empty())
        std::memcpy(values.data(), array.data.data(), array.data.size());
    return values;
}

/// saxpy(a, x, y) adds a * x to y; copy(x, y) fills y; spin(x) never ends while x[0] is 0.
[[nodiscard]] SourceFile sampleKernels();
/// Of saxpy, with a = 2 and both arrays ones, x hinted In.
[[nodiscard]] api::Translation saxpy(int count = 64);
[[nodiscard]] api::Translation endless();
/// Of copy, with its source edited so that buffer 1 starts with `number` + 1.
[[nodiscard]] api::Translation editedCopy(int number);

[[nodiscard]] bool hasNvrtc();
[[nodiscard]] bool hasGpu();

/// The living children of a process; by default of this one.
[[nodiscard]] std::vector<int> childProcesses(int parent = 0);
[[nodiscard]] bool isAlive(int pid);
[[nodiscard]] std::int64_t residentBytes(int pid);
/// `usual`, or `thorough` if KSMITH_TEST_THOROUGH is 1. A larger value of it asks for a count between the two.
[[nodiscard]] int repetitions(int usual, int thorough);
} // namespace ks::test

/// For anything that has `fault` and `diagnostics`.
#define KS_VERIFY_WORKED(report)                                                                                       \
    QVERIFY2((report).fault == ks::Fault::None, ks::test::allText((report).diagnostics).c_str())
