// Calls of device functions, types and intrinsics.
#pragma once
#include "core/frontend/python/sema/body/emitter.h"

namespace ks::sema {
/// The variables of the enclosing device code that an inner function reads. They become extra parameters.
using Captures = std::vector<std::pair<std::string, Value>>;

/// The Object for `functions[k]` where k is not constant. Its items are the tuple and the index.
inline constexpr const char* kChosenFunction = "function chosen at run time";
/// The one field name of a result that may be None, which is the tuple (value, whether it is one).
inline constexpr const char* kMaybeNone = "?";
[[nodiscard]] inline bool mayBeNone(const FieldNames& names)
{
    return names && names->size() == 1 && names->front() == kMaybeNone;
}
/// The Object for an inner function that is passed on. Its items are the values that its `fieldNames` have.
inline constexpr const char* kClosure = "closure";

[[nodiscard]] Value callValue(Emitter& out, Value callee, Arguments arguments);
[[nodiscard]] Value callFunction(Emitter& out, const FunctionDef& function, Arguments arguments,
                                 const Captures& captures = {});
/// A function that cuda.declare_device names.
[[nodiscard]] Value callDeclared(Emitter& out, const FunctionDef& declared, std::vector<Value> arguments);
/// Adds CUDA C++ to what stands before the module's functions, unless it is there already.
void addLinkedCode(ir::Module& module, const std::string& code);
/// A function of support_library.h.
[[nodiscard]] Value callSupport(Emitter& out, const std::string& name, std::vector<Value> arguments);

/// `base.name`; a method is a Symbol with `base` bound.
[[nodiscard]] Value attribute(Emitter& out, Value base, const std::string& name);
/// What a name of the host side stands for in device code, such as the register behind `cuda.laneid`.
[[nodiscard]] Value onDevice(Emitter& out, Value value, std::string_view spelling);
/// What Numba would compile for this call: the callee itself, unless it is the stub of an @overload.
[[nodiscard]] Value resolveOverload(Emitter& out, Value callee, const Arguments& arguments);
} // namespace ks::sema
