#pragma once
#include "core/base/source.h"
#include "ui/widgets/code_view.h"

namespace ks::ui {
struct SearchTerms {
    QString text;
    bool matchCase = false;
    bool wholeWords = false;
};

/// Text editing that needs no knowledge of kernels: indentation, comments, searching. Positions count bytes.
class CodeEditor : public CodeView {
public:
    CodeEditor(const QString& name, Language language, const std::string& text);

    /// Changes only what differs, as one step to undo, so that the cursor and the scroll position survive.
    void changeTo(const std::string& text);
    void toggleComment();
    void goTo(const SourceSpan& span);

    /// Selects the next match, wrapping at the ends. With `stay`, a match at the selection's start counts.
    bool findAgain(const SearchTerms& terms, bool forwards, bool stay = false);
    /// Marks the matches and returns how many there are.
    int markMatches(const SearchTerms& terms);
    /// Replaces the selection if it is a match, and selects the next.
    void replaceMatch(const SearchTerms& terms, const QString& replacement);
    int replaceAll(const SearchTerms& terms, const QString& replacement);

protected:
    enum Indicator { MatchIndicator = 8, FirstFreeIndicator };

    [[nodiscard]] long cursor() const { return send(SCI_GETCURRENTPOS); }
    /// Lines and columns as in a SourceSpan. A place past the end of a line is its end.
    [[nodiscard]] long positionOf(int line, int column) const;
    [[nodiscard]] SourceSpan placeOf(long position) const;
    [[nodiscard]] QString textBetween(long start, long end) const;
    void restyle() override;

private:
    void indentAfter(int character);
    void replaceBetween(long start, long end, std::string_view text);
    /// Leaves the match as Scintilla's target. Searches backwards if `end` comes before `start`.
    bool search(const SearchTerms& terms, long start, long end);
};
} // namespace ks::ui
