#pragma once
#include "core/base/source.h"

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace ks {
enum class Severity : std::uint8_t { Note, Warning, Error };

/// A second place that explains a diagnostic.
struct DiagnosticNote {
    std::string file;
    SourceSpan span;
    std::string message;
    KS_FIELDS(file, span, message)
    bool operator==(const DiagnosticNote&) const = default;
};

/// Replaces the text of `span`; an empty span inserts.
struct TextEdit {
    SourceSpan span;
    std::string text;
    KS_FIELDS(span, text)
    bool operator==(const TextEdit&) const = default;
};

/// A change of the set-up. `key` is "hint:NAME", "grid" or "block"; `value` is spelled as on the command line.
struct SetupEdit {
    std::string key;
    std::string value;
    KS_FIELDS(key, value)
    bool operator==(const SetupEdit&) const = default;
};

/// A repair that the window offers as one click. Text edits do not overlap and apply to the opened file.
struct Fix {
    std::string title;
    std::vector<TextEdit> edits;
    std::vector<SetupEdit> setupEdits;
    KS_FIELDS(title, edits, setupEdits)
    bool operator==(const Fix&) const = default;
};

/// A place, a cause (`message`) and a way out (`help`).
struct Diagnostic {
    Severity severity = Severity::Error;
    std::string code; ///< Lower case with hyphens. Scripts match on it, so a released code keeps its spelling.
    std::string file;
    SourceSpan span;
    std::string message;
    std::string help;
    std::vector<DiagnosticNote> notes;
    std::vector<Fix> fixes;
    KS_FIELDS(severity, code, file, span, message, help, notes, fixes)
    bool operator==(const Diagnostic&) const = default;
};
using Diagnostics = std::vector<Diagnostic>;

[[nodiscard]] bool hasErrors(const Diagnostics& diagnostics);
[[nodiscard]] const char* severityName(Severity severity);
/// "file:line:column: error: message [code]", then the notes and the help on lines of their own.
[[nodiscard]] std::string formatDiagnostic(const Diagnostic& diagnostic);

/// Who is to blame for a failure. The values are the command line's exit statuses.
enum class Fault : std::uint8_t { None = 0, Input = 1, Usage = 2, Environment = 3 };

/// A failure that ends an operation: a bad file, a bad option, a missing library.
/// Mistakes inside a kernel are returned as Diagnostics instead, so that one pass reports them all.
class Error : public std::runtime_error {
public:
    Error(Fault fault, Diagnostic diagnostic);
    Error(Fault fault, std::string code, std::string message, std::string help = {}, std::string file = {});

    [[nodiscard]] Fault fault() const { return m_fault; }
    [[nodiscard]] const Diagnostic& diagnostic() const { return m_diagnostic; }

private:
    Fault m_fault;
    Diagnostic m_diagnostic;
};
} // namespace ks
