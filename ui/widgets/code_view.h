#pragma once
#include "ui/widgets/theme.h"

#include <Qsci/qsciscintilla.h>
#include <map>
#include <string>
#include <vector>

namespace ks::ui {
enum class Language : std::uint8_t { Plain, Python, Cuda, Assembly };

/// Highlighted, themed, read-only code whose lines can be linked to the lines of a source file. Lines start at 1.
class CodeView : public QsciScintilla {
public:
    CodeView(const QString& name, Language language);

    void setLanguage(Language language);
    [[nodiscard]] Language language() const { return m_language; }
    /// Keeps the scroll position, so that the text can follow edits.
    void showCode(const std::string& code);
    /// Each line of `diff` starts with "+", "-" or a space.
    void showDiff(const std::string& diff);
    [[nodiscard]] std::string code() const;

    /// For each line, the source line that it belongs with, or 0. Lines of one origin share a tint.
    void setOrigins(std::vector<int> origins);
    [[nodiscard]] int originOf(int line) const;
    /// Lights the lines of one origin and, if asked, brings the first into view.
    void lightOrigin(int origin, bool scroll);
    [[nodiscard]] int cursorLine() const;
    /// Writes each line's share of the time beside it. With none, that margin goes.
    void setShares(const std::map<int, double>& shares);
    /// Scrolls so that the line is near the top, once the view has been laid out.
    void openAt(int line);

protected:
    enum Marker { FirstTint = 0, Lit = 6, Added, Removed, FirstFreeMarker };

    long send(unsigned message, long first = 0, long second = 0) const;
    void sendColour(unsigned message, long first, const QColor& colour) const;
    /// Follows a change of theme or language.
    virtual void restyle();
    void scrollIntoView(int line);
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitLineNumbers();
    void styleShares();
    void tintVisibleLines();
    void styleAssembly(int end);

    Language m_language;
    std::vector<int> m_origins;
    int m_litOrigin = 0;
    bool m_hasShares = false;
};
} // namespace ks::ui
