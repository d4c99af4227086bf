// The core's values in the window's words.
#pragma once
#include "core/model/run_report.h"

#include <QStringList>

namespace ks::ui {
/// The core's messages name the command line's flags. This names the window's own controls in their place.
[[nodiscard]] QString inWindowTerms(QString text);
/// In the window's terms, and with a capital first letter, unless the first word is code such as "float32" or
/// "cuda.grid".
[[nodiscard]] QString capitalised(const std::string& words);
[[nodiscard]] QString asSentence(const std::string& words);
/// A diagnostic's message and its way out, as a sentence or two.
[[nodiscard]] QString explain(const Diagnostic& diagnostic);
/// Likewise, after its file and line unless it names the file itself.
[[nodiscard]] QString explainWithFile(const Diagnostic& diagnostic);
/// The first of the most severe, or null if there are none.
[[nodiscard]] const Diagnostic* worstOf(const Diagnostics& diagnostics);

/// "cache hit", or "cache miss (the options changed)".
[[nodiscard]] QString cacheText(const CompileReport& compile);
/// "512×512".
[[nodiscard]] QString extentsText(const Shape& shape);
/// Likewise, without trailing ones.
[[nodiscard]] QString extentsText(const Dim3& extents);
/// "c[3, 4]".
[[nodiscard]] QString elementName(const std::string& array, const Shape& index);
/// "c: float32[512, 512]".
[[nodiscard]] QString describeBuffer(const Buffer& buffer);
/// "In", "Out" or "InOut".
[[nodiscard]] QString intentTitle(Intent intent);
/// The lines of a source file without their indentation.
[[nodiscard]] QStringList trimmedLines(const SourceFile& source);

/// "TILE=16, N=4".
[[nodiscard]] QString assignmentsText(const std::map<std::string, std::string>& values);
/// The inverse; nothing if some part is not NAME=VALUE.
[[nodiscard]] std::optional<std::map<std::string, std::string>> parseAssignments(const QString& text);
} // namespace ks::ui
