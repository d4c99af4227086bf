// From a set-up to what an exporter needs. Not part of the public interface.
#pragma once
#include "core/api/export.h"
#include "core/export/cmake_project.h"

namespace ks::api::exports {
/// Thrown when a translation, compile or run has failed with diagnostics of its own.
struct Refusal {
    Fault fault;
    Diagnostics diagnostics;
};

/// With a `compiler`, hand-written code is compiled, for its NvrtcExtras. Appends warnings to `diagnostics`. Throws
/// Refusal or Error.
[[nodiscard]] exporting::Specialisation specialise(const SourceFile& source, const Setup& setup, Engine* compiler,
                                                   Diagnostics& diagnostics);

/// Runs the specialisation's set-up and adds its inputs and outputs to `files`. Throws Refusal or Error.
[[nodiscard]] exporting::TestCase recordRun(const ExportRequest& request,
                                            const exporting::Specialisation& specialisation, Engine& engine,
                                            std::vector<exporting::File>& files);
} // namespace ks::api::exports
