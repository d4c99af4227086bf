// How a diagnostic is spelled in a session. Released keys keep their meaning and their defaults.
#pragma once
#include "core/base/diagnostic.h"
#include "core/store/json_codec.h"

#include <array>

namespace ks::store {
template <>
struct JsonNames<Severity> {
    static constexpr std::array kNames{"note", "warning", "error"};
};
template <>
struct JsonNames<Fault> {
    static constexpr std::array kNames{"none", "input", "usage", "environment"};
};

template <>
struct JsonFields<SourceSpan> {
    static void list(auto& io, auto& span)
    {
        io("line", span.line);
        io("column", span.column);
        io("end_line", span.endLine);
        io("end_column", span.endColumn);
        io("file", span.file);
    }
};

template <>
struct JsonFields<DiagnosticNote> {
    static void list(auto& io, auto& note)
    {
        io("file", note.file);
        io("span", note.span);
        io("message", note.message);
    }
};

template <>
struct JsonFields<Diagnostic> {
    static void list(auto& io, auto& diagnostic)
    {
        io("severity", diagnostic.severity);
        io("code", diagnostic.code);
        io("file", diagnostic.file);
        io("span", diagnostic.span);
        io("message", diagnostic.message);
        io("help", diagnostic.help);
        io("notes", diagnostic.notes);
    }
};
} // namespace ks::store
