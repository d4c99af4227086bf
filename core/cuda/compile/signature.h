// Holding the arguments that were planned for hand-written CUDA C++ against the types that the compiler saw.
#pragma once
#include "core/model/launch_plan.h"

namespace ks::cuda {
/// Appended to the source, so that signatureExpression can be asked for.
inline constexpr const char* kSignatureProbe = "\n\ntemplate <class Function> __device__ char ks_signature;\n";
/// A name expression whose lowered name spells out the entry's type.
[[nodiscard]] std::string signatureExpression(const Entry& entry);
/// The parameter types in that lowered name: {"float const*", "int"}.
[[nodiscard]] std::vector<std::string> signatureTypes(const std::string& loweredName);

/// An error for each parameter that would get the wrong kind, dtype or size of value. `types` may be empty.
[[nodiscard]] Diagnostics checkSignature(const Program& program, const Entry& entry,
                                         const std::vector<std::string>& types, const std::vector<std::int64_t>& sizes);
} // namespace ks::cuda
