#pragma once
#include <string>

namespace ks::data {
/// The code cells of a Jupyter notebook as one file, each under a heading, with IPython's own lines as comments. If its
/// only kernels are in cells of CUDA C++, each a program of its own, the first of those. Throws Error if the text is no
/// notebook.
[[nodiscard]] std::string notebookCode(std::string_view json, const std::string& path);
} // namespace ks::data
