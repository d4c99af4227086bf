// A kernel given as text, translated and run on the simulator in this process.
#pragma once
#include "core/api/translate.h"
#include "tests/support/faults.h"
#include "tests/support/suite.h"

namespace ks::test {
class Snippet {
public:
    /// A whole file. `arguments` are "NAME=VALUE" as on the command line.
    Snippet(std::string text, const std::vector<std::string>& arguments);
    /// The body of a Numba kernel of (x: float32[8] = 0..7, k: int32[8] = 0..7, out: float64[4]), run by one thread.
    /// Its first line is the file's third; `module` goes after the function, where the kernel still sees it.
    [[nodiscard]] static Snippet numba(const QString& body, const QString& module = {});
    [[nodiscard]] static Snippet cupy(const QString& body, const QString& module = {});

    [[nodiscard]] api::Translation translate(const api::TranslateOptions& options = {}) const;
    /// "LINE:CODE" of each diagnostic, separated by spaces.
    [[nodiscard]] QString findings() const;
    /// The array's elements after the run, separated by spaces; or the errors.
    [[nodiscard]] QString result(const std::string& name = "out");
    void apply(const Fix& fix);

    SourceFile source;
    Setup setup;
    std::string printed;
    std::int64_t allocations = 0;
    std::int64_t frees = 0;
};
} // namespace ks::test
