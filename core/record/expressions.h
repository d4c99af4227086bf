// Inputs and references that are NumPy expressions. They run in the user's own Python, and only once the user has
// agreed to them. Any thread may call, and everything throws Error on failure.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/setup.h"

namespace ks::record {
/// KSMITH_PYTHON if that is set, else python3.
[[nodiscard]] std::string userPython();
/// Takes the place of KSMITH_PYTHON for the rest of this program; empty to undo that.
void chooseUserPython(const std::string& python);

/// The set-up's expressions that the user has neither typed nor agreed to. It does not throw.
[[nodiscard]] std::vector<std::string> unagreedExpressions(const SourceFile& source, const Setup& setup);
/// Lets an expression run for kernels of this source's folder, until the program ends or, if `lasting`, for good.
void agreeToExpression(const SourceFile& source, const std::string& expression, bool lasting);

/// The set-up with each argument's expression worked out. One that gives a single number becomes a scalar.
[[nodiscard]] Setup withComputedArguments(const SourceFile& source, Setup setup);
/// An expectation's expression. It sees the arguments as they are before the run.
[[nodiscard]] ComputedArray computeExpected(const SourceFile& source, const Setup& setup,
                                            const Expectation& expectation);
} // namespace ks::record
