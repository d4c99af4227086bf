// What the tests of exports share.
#pragma once
#include "core/api/export.h"
#include "tests/samples/samples.h"

namespace ks::test {
/// One file with a kernel, a ufunc, a gufunc, a reduction and a chain, several of them specialised twice, most with
/// names that C++ or Python would trip over. It is exported under the name "mixed".
[[nodiscard]] api::ExportRequest mixedRequest(api::ExportTarget target);
/// The ReductionKernel of the same file, which only a GPU can run.
[[nodiscard]] api::ExportRequest reductionKernelRequest(api::ExportTarget target);
[[nodiscard]] api::ExportRequest requestFor(const Sample& sample, api::ExportTarget target);
/// Throws Error if the export fails.
[[nodiscard]] std::vector<api::ExportedFile> exportedFiles(const api::ExportRequest& request);
} // namespace ks::test
