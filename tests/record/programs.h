// For tests that record Python programs.
#pragma once
#include "core/api/recording.h"
#include "tests/harness/harness.h"
#include "tests/support/python.h"

#include <QJsonValue>

namespace ks::test {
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
