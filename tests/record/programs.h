// For tests that record Python programs.
#pragma once
#include "core/api/recording.h"
#include "tests/harness/harness.h"

#include <QJsonValue>

namespace ks::test {
/// The first of KSMITH_PYTHON, python3 and /usr/bin/python3 that has these modules; empty if none has.
[[nodiscard]] std::string pythonWith(const std::string& modules);

struct Answered {
    int status = -1;
    QJsonValue json;
    std::string text; ///< Both outputs.

    /// Their launches by name, as "copy 2, fill 1".
    [[nodiscard]] std::string launches() const;
};
/// Runs ksmith with --json, which goes after the first argument.
[[nodiscard]] Answered askKsmith(std::vector<std::string> arguments);

/// Options that serve `text` on the simulator, after the usual imports and a kernel `add(x, y)` that adds x to y.
/// `text` starts on line 11.
[[nodiscard]] api::RecordOptions snippetOptions(const Scratch& folder, const std::string& text);
} // namespace ks::test

#define KS_REQUIRE_PYTHON(modules)                                                                                     \
    do {                                                                                                               \
        if (ks::test::pythonWith(modules).empty())                                                                     \
            QSKIP((std::string("no Python has ") + (modules) + "; KSMITH_PYTHON can name one").c_str());               \
    } while (false)
