// Stand-alone copies of a kernel, which need nothing of Kernelsmith. The same request gives the same bytes.
// The request, the targets and the writing of files are described in core/export_driver/request.h.
#pragma once
#include "core/api/engine.h"
#include "core/export_driver/request.h"

namespace ks::api {
using exporting::Export;
using exporting::exportConflicts;
using exporting::ExportedFile;
using exporting::ExportRequest;
using exporting::ExportTarget;
using exporting::exportTargetName;
using exporting::exportTargets;
using exporting::exportTargetSummary;
using exporting::parseExportTarget;
using exporting::writeExport;

/// Writes nothing and throws nothing. Ptx and Cubin compile on the engine, as do Cupy and Torch for hand-written code.
/// Cmake runs on it, which replaces the arrays that it holds from its last run.
[[nodiscard]] Export makeExport(const ExportRequest& request, Engine& engine);
} // namespace ks::api
