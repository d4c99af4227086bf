// The libraries' names. Every spelling of an import leads to one canonical path, such as "cuda.atomic.add".
#pragma once
#include "core/frontend/python/sema/value.h"

namespace ks::sema {
/// Whether a top-level package is one that is modelled here rather than looked for beside the file.
[[nodiscard]] bool isLibrary(std::string_view dottedName);
/// The Symbol for a dotted module name.
[[nodiscard]] Value libraryModule(std::string_view dottedName);
/// A type, a constant, or else the Symbol with the longer path, whether or not the library has it.
[[nodiscard]] Value libraryMember(const std::string& path, const std::string& name);
/// Whether libraryMember found something that is understood.
[[nodiscard]] bool isKnownMember(const Value& member);
/// Builtins, and what a kernel pasted without its imports means by `cuda`, `np` or `float32`.
[[nodiscard]] std::optional<Value> impliedName(const std::string& name);
} // namespace ks::sema
