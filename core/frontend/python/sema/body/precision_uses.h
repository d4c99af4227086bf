// Which expressions can be made float32 without taking precision from other work.
//
// One piece of source may serve several purposes: a function is typed for each signature, and a variable is read in
// several places. Wrapping it in float32() is safe only if it meets float32 work every time.
#pragma once
#include "core/base/source.h"

#include <map>
#include <tuple>

namespace ks::sema {
class PrecisionUses {
public:
    /// The expression at `span` is used in one specialisation, and owes its type to the one at `literal`, if that is
    /// set. A later note about the same use wins, since a loop's body is typed until its types settle.
    void note(int function, const SourceSpan& span, const SourceSpan& literal, bool meetsSingle)
    {
        m_uses[{function, span.file, span.line, span.column, span.endLine, span.endColumn}] = {span, literal,
                                                                                               meetsSingle};
    }

    [[nodiscard]] bool isOnlyForSingle(const SourceSpan& span) const
    {
        for (const auto& [place, use] : m_uses) {
            if (!use.meetsSingle && (use.span == span || use.literal == span))
                return false;
        }
        return true;
    }

private:
    struct Use {
        SourceSpan span;
        SourceSpan literal;
        bool meetsSingle = false;
    };
    std::map<std::tuple<int, int, int, int, int, int>, Use> m_uses;
};
} // namespace ks::sema
