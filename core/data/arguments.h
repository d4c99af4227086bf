// From the user's words for an argument to its value. Everything here throws Error for bad input.
#pragma once
#include "core/model/launch_plan.h"

namespace ks::data {
/// Reads the command line's VALUE: "data.npy", "data.npz:key", "float32:2.5", "2.5", "float32[8,8,F]:uniform",
/// "[256]:states:seed=1", "(3, 4.0)", "float32:data.csv" (converted on loading), "data.npy:view=[::2].T",
/// "int32[M,K]:uniform(0,8)", "int32:[1,2,3]".
[[nodiscard]] Argument parseArgument(const std::string& name, std::string_view value);
/// What follows "numpy:", if the text starts with that. parseArgument takes it too, with or without a dtype before it.
[[nodiscard]] std::optional<std::string> numpyExpression(std::string_view text);
/// The inverse of parseArgument.
[[nodiscard]] std::string formatArgument(const Argument& argument);
/// "zeros", "ones", "arange", "uniform", "normal", "states", "file", "full" or "list".
[[nodiscard]] std::string_view contentsName(Contents contents);
[[nodiscard]] std::optional<Contents> parseContents(std::string_view name);

/// Loads the argument's file (relative to `folder`; remembered until it changes on disk) or parses its scalar, and
/// applies its view. Generated contents stay a recipe. `warnings`, if given, gains those about the file.
[[nodiscard]] BoundArgument bindArgument(const Argument& argument, const std::string& folder,
                                         Diagnostics* warnings = nullptr);
/// A scalar as another dtype, as a C cast converts it.
[[nodiscard]] HostArray convertScalar(const HostArray& scalar, DType dtype);
/// The buffer's host copy before a run: the same bytes on every machine.
[[nodiscard]] std::shared_ptr<const HostArray> materialise(const Buffer& buffer);
} // namespace ks::data
