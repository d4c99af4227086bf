// Kernels for tests of what comes after the front end, and the means to compile and run them.
#pragma once
#include "core/api/engine.h"
#include "tests/support/suite.h"

namespace ks::test {
struct Sample {
    SourceFile source;
    Setup setup;
};

/// `code` follows the usual imports. An argument is "NAME=VALUE", as on the command line.
[[nodiscard]] Sample pythonSample(const std::string& code, const std::vector<std::string>& arguments,
                                  Geometry geometry = {});
/// The names of the conformance cases, such as "cases/numba-saxpy".
[[nodiscard]] std::vector<std::string> conformanceSampleNames();
[[nodiscard]] Sample conformanceSample(const std::string& name);

/// Throws Error if there is no plan.
[[nodiscard]] api::Translation translateSample(const Sample& sample, const api::TranslateOptions& options = {});
/// The bytes of each buffer after the plan has run on the simulator. Throws Error if it fails.
[[nodiscard]] std::vector<Bytes> simulateBuffers(const LaunchPlan& plan);

/// An engine with a cache of its own.
[[nodiscard]] api::Engine& sampleEngine();
[[nodiscard]] bool nvrtcIsInstalled();
[[nodiscard]] bool gpuIsInstalled();
[[nodiscard]] QString diagnosticsText(const Diagnostics& diagnostics);
/// Runs a program to its end. Gives its output if it failed, and otherwise nothing.
[[nodiscard]] QString commandFailure(const QString& program, const QStringList& arguments, const QString& folder = {});
} // namespace ks::test

#define KS_VERIFY_EMPTY(complaint)                                                                                     \
    do {                                                                                                               \
        const QString complaintText = QString() + (complaint); /* A copy: it may be part of a temporary. */            \
        QVERIFY2(complaintText.isEmpty(), qPrintable(complaintText));                                                  \
    } while (false)

#define KS_VERIFY_HAS(whole, part)                                                                                     \
    do {                                                                                                               \
        const std::string wholeText = std::string() + (whole); /* A copy: it may be part of a temporary. */            \
        QVERIFY2(wholeText.find(part) != std::string::npos, wholeText.c_str());                                        \
    } while (false)

#define KS_VERIFY_LACKS(whole, part)                                                                                   \
    do {                                                                                                               \
        const std::string wholeText = std::string() + (whole); /* A copy: it may be part of a temporary. */            \
        QVERIFY2(wholeText.find(part) == std::string::npos, wholeText.c_str());                                        \
    } while (false)
