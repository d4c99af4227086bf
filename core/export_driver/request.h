// What can be asked of an export, and what comes of it.
#pragma once
#include "core/base/diagnostic.h"
#include "core/model/setup.h"

namespace ks::exporting {
enum class ExportTarget : std::uint8_t {
    Cuda,  ///< A .cu file and a header, with plain C launchers.
    Cmake, ///< That as a library project, with a self-test.
    Cupy,  ///< A Python module.
    Torch, ///< A Python module that registers a custom operator.
    Ptx,   ///< For each architecture, with a JSON description.
    Cubin,
};
/// In the order above.
[[nodiscard]] std::vector<ExportTarget> exportTargets();
/// As `--to` spells it: "cuda", "cmake", "cupy", "torch", "ptx" or "cubin".
[[nodiscard]] std::string_view exportTargetName(ExportTarget target);
[[nodiscard]] std::optional<ExportTarget> parseExportTarget(std::string_view name);
/// One sentence for a menu or a help text.
[[nodiscard]] std::string_view exportTargetSummary(ExportTarget target);

struct ExportRequest {
    SourceFile source;
    /// One or more, of any kernels of the file. Set-ups of one kernel become specialisations of one function.
    std::vector<Setup> setups;
    ExportTarget target = ExportTarget::Cuda;
    std::string name; ///< Of the files, the library and the module; empty for the first kernel's.
    /// For Ptx and Cubin, and CMake's default. Empty: the set-up's, else the first GPU's, else sm_90.
    std::vector<std::string> architectures;
    std::string device = "auto"; ///< Where Cmake runs each set-up, for the outputs that its self-test expects.
};

struct ExportedFile {
    std::string name; ///< Relative to the export's folder, with "/" between folders.
    std::string content;
    bool binary = false; ///< Not for a text preview.
    bool operator==(const ExportedFile&) const = default;
};

struct Export {
    Fault fault = Fault::None; ///< Anything else means that there are no files.
    Diagnostics diagnostics;
    std::vector<ExportedFile> files; ///< The one to preview comes first.
};

/// The names of those files that exist in the folder with other contents.
[[nodiscard]] std::vector<std::string> exportConflicts(const std::vector<ExportedFile>& files,
                                                       const std::string& folder);
/// Creates the folder if need be. Throws Error; with the code "file-exists", before writing anything, if there are
/// conflicts and `overwrite` is false.
void writeExport(const std::vector<ExportedFile>& files, const std::string& folder, bool overwrite);
} // namespace ks::exporting
