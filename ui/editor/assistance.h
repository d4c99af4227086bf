// What the editor can say about the code under the cursor.
#pragma once
#include "ui/bridge/analysis.h"

#include <QStringList>

namespace ks::ui {
/// What may replace the last part of `name`, which is dotted and unfinished ("cuda.ato"). `nearby` is code whose
/// words are offered as well.
[[nodiscard]] QStringList completionsFor(const QString& name, const Analysis& analysis, const QString& nearby);

struct CallTip {
    QString text;  ///< "cuda.atomic.add(array, index, value)"; empty if the cursor is in no known call.
    int start = 0; ///< The argument that is being typed.
    int end = 0;
};
/// `before` is the line up to the cursor.
[[nodiscard]] CallTip callTipFor(const QString& before, const Analysis& analysis);

/// Where `name`, as used on `line`, is defined: in its function, or else in the file.
[[nodiscard]] std::optional<SourceSpan> definitionOf(const QString& name, int line, const Analysis& analysis);
[[nodiscard]] bool spanContains(const SourceSpan& span, const SourceSpan& place);
/// The smallest typed expression around a place, or null.
[[nodiscard]] const TypedSpan* typedSpanAt(const SourceSpan& place, const Analysis& analysis);
} // namespace ks::ui
