// From a set-up to what an exporter needs. Not part of the public interface.
#pragma once
#include "core/export/cmake_project.h"
#include "core/export_driver/make_export.h"

namespace ks::exporting {
/// Thrown when a translation, compile or run has failed with diagnostics of its own.
struct Refusal {
    Fault fault;
    Diagnostics diagnostics;
};

/// With a `compiler`, hand-written code is compiled, for its NvrtcExtras. Appends warnings to `diagnostics`. Throws
/// Refusal or Error.
[[nodiscard]] Specialisation specialise(const SourceFile& source, const Setup& setup, const Services* compiler,
                                        Diagnostics& diagnostics, bool implied = false);
/// Adds the chain's kernels to `all`, and then the chain.
void specialiseChain(const SourceFile& source, const Setup& setup, const Services* compiler, Diagnostics& diagnostics,
                     std::vector<Specialisation>& all);
/// Adds a specialisation for each signature that the set-up's array function declares. One that does not translate is
/// a warning.
void specialiseSignatures(const SourceFile& source, const Setup& setup, Diagnostics& diagnostics,
                          std::vector<Specialisation>& all);

/// Runs the specialisation's set-up and adds its inputs and outputs to `files`. Throws Refusal or Error.
[[nodiscard]] TestCase recordRun(const ExportRequest& request, const Specialisation& specialisation,
                                 const Services& services, std::vector<File>& files);
} // namespace ks::exporting
