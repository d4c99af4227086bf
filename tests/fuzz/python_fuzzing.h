// Feeding the parser and the type checker text that is nearly a kernel.
#pragma once
#include <cstdint>
#include <string>

namespace ks::test {
/// Replaces, repeats or drops a few tokens or lines. Most results still parse, so they reach the type checker.
[[nodiscard]] std::string mutateProgram(const std::string& text, std::uint32_t seed);

struct TypingOutcome {
    int typed = 0;       ///< Kernels that were accepted.
    std::string problem; ///< A broken rule of the IR or of diagnostics; empty if there is none.
};
/// Types each kernel of the text, for arguments that depend on `seed`.
[[nodiscard]] TypingOutcome typeProgram(const std::string& text, std::uint32_t seed);
} // namespace ks::test
