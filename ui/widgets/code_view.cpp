#include "ui/widgets/code_view.h"

#include "ui/widgets/highlighting.h"

#include <QTimer>
#include <algorithm>

namespace ks::ui {
namespace {
constexpr int kTints = 5; // The last of the theme's series is too near the red of an error.
constexpr int kShareMargin = 2;
constexpr int kShareLevels = 6;
constexpr int kFirstShareStyle = 210; // Clear of the lexers' styles and the editor's.
} // namespace

CodeView::CodeView(const QString& name, Language language) : m_language(language)
{
    setAccessibleName(name);
    setUtf8(true);
    setEolMode(EolUnix);
    setReadOnly(true);
    setFrameShape(NoFrame);
    setTabWidth(4);
    setMarginLineNumbers(0, true);
    setMarginWidth(1, 0);
    setMarginMarkerMask(1, 0);
    setWrapMode(WrapWhitespace);
    setWrapIndentMode(WrapIndentIndented);
    setAnnotationDisplay(AnnotationHidden); // Otherwise every line of a new text is laid out before any is shown.
    setScrollWidth(1);
    setScrollWidthTracking(true);
    setExtraAscent(1);
    setExtraDescent(1);
    setMinimumSize(120, 60);
    send(SCI_SETMARGINLEFT, 0, 6);
    send(SCI_SETMODEVENTMASK, SC_MOD_INSERTTEXT | SC_MOD_DELETETEXT);
    send(SCI_SETUNDOCOLLECTION, 0);
    send(SCI_SETIDLESTYLING, SC_IDLESTYLING_TOVISIBLE);
    for (int marker = FirstTint; marker < FirstFreeMarker; ++marker)
        send(SCI_MARKERDEFINE, marker, SC_MARK_BACKGROUND);
    connect(this, &QsciScintilla::linesChanged, this, &CodeView::fitLineNumbers);
    connect(this, &QsciScintillaBase::SCN_ZOOM, this, &CodeView::fitLineNumbers);
    connect(this, &QsciScintillaBase::SCN_STYLENEEDED, this, &CodeView::styleAssembly);
    connect(this, &QsciScintillaBase::SCN_UPDATEUI, this, [this](int what) {
        if ((what & SC_UPDATE_V_SCROLL) != 0)
            tintVisibleLines();
    });
    followTheme(this, [this] { restyle(); });
}

long CodeView::send(unsigned message, long first, long second) const
{
    return SendScintilla(message, static_cast<unsigned long>(first), second);
}

void CodeView::sendColour(unsigned message, long first, const QColor& colour) const
{
    SendScintilla(message, static_cast<unsigned long>(first), colour);
}

void CodeView::setLanguage(Language language)
{
    if (std::exchange(m_language, language) != language)
        restyle();
}

void CodeView::restyle()
{
    const Theme& colours = theme();
    const QFont font = codeFont();
    SendScintilla(SCI_STYLESETFONT, STYLE_DEFAULT, QFontInfo(font).family().toUtf8().constData());
    send(SCI_STYLESETSIZEFRACTIONAL, STYLE_DEFAULT, qRound(font.pointSizeF() * int{SC_FONT_SIZE_MULTIPLIER}));
    sendColour(SCI_STYLESETFORE, STYLE_DEFAULT, colours.text);
    sendColour(SCI_STYLESETBACK, STYLE_DEFAULT, colours.base);
    send(SCI_STYLECLEARALL);

    const Highlighting rules = highlightingFor(m_language);
    send(SCI_SETLEXER, rules.lexer);
    SendScintilla(SCI_SETKEYWORDS, 0UL, rules.keywords);
    SendScintilla(SCI_SETKEYWORDS, 1UL, rules.types);
    SendScintilla(SCI_SETPROPERTY, "lexer.cpp.track.preprocessor", "0");
    for (const auto& [style, colour] : rules.colours)
        sendColour(SCI_STYLESETFORE, style, colour);

    setMarginsBackgroundColor(colours.base);
    setMarginsForegroundColor(blend(colours.muted, colours.base, 0.25));
    setCaretForegroundColor(colours.text);
    setSelectionBackgroundColor(colours.wash(colours.accent, 0.35));
    resetSelectionForegroundColor();
    for (int tint = 0; tint < kTints; ++tint)
        sendColour(SCI_MARKERSETBACK, FirstTint + tint, colours.wash(colours.series[tint], 0.075));
    sendColour(SCI_MARKERSETBACK, Lit, colours.wash(colours.accent, colours.dark ? 0.26 : 0.2));
    sendColour(SCI_MARKERSETBACK, Added, colours.wash(colours.good, 0.18));
    sendColour(SCI_MARKERSETBACK, Removed, colours.wash(colours.error, 0.18));
    styleShares();
    send(SCI_STARTSTYLING, 0);
    fitLineNumbers();
}

void CodeView::styleShares()
{
    const Theme& colours = theme();
    for (int level = 0; level < kShareLevels; ++level) {
        const double heat = static_cast<double>(level) / (kShareLevels - 1);
        sendColour(SCI_STYLESETBACK, kFirstShareStyle + level,
                   colours.wash(blend(colours.series[1], colours.error, heat), 0.08 + 0.42 * heat));
    }
}

void CodeView::setShares(const std::map<int, double>& shares)
{
    if (!std::exchange(m_hasShares, !shares.empty()) && shares.empty())
        return;
    const QSignalBlocker quiet(this);
    setMarginType(kShareMargin, TextMarginRightJustified);
    setMarginMarkerMask(kShareMargin, 0);
    clearMarginText();
    double most = 0;
    for (const auto& [line, share] : shares)
        most = std::max(most, share);
    for (const auto& [line, share] : shares) {
        if (share >= 0.005 && share <= 1.01)
            setMarginText(line - 1, QString::number(100 * share, 'f', 0) + '%',
                          kFirstShareStyle + qRound(share / most * (kShareLevels - 1)));
    }
    fitLineNumbers();
}

void CodeView::openAt(int line)
{
    QTimer::singleShot(0, this, [this, line] {
        setFirstVisibleLine(static_cast<int>(send(SCI_VISIBLEFROMDOCLINE, std::max(line - 3, 0))));
    });
}

void CodeView::fitLineNumbers()
{
    setMarginWidth(0, QString(QString::number(std::max(lines(), 10)).size() + 1, '9'));
    setMarginWidth(kShareMargin,
                   m_hasShares ? static_cast<int>(SendScintilla(SCI_TEXTWIDTH, STYLE_DEFAULT, "100%")) + 4 : 0);
    send(SCI_TEXTHEIGHT); // This settles the margins now, as lines would otherwise be wrapped to the old width.
}

void CodeView::styleAssembly(int end)
{
    const long first = send(SCI_POSITIONFROMLINE, send(SCI_LINEFROMPOSITION, send(SCI_GETENDSTYLED)));
    const long last = std::max<long>(end, send(SCI_GETLINEENDPOSITION, send(SCI_LINEFROMPOSITION, end)));
    if (m_language != Language::Assembly || last <= first)
        return;
    const QByteArray text = bytes(static_cast<int>(first), static_cast<int>(last));
    const std::string styles = assemblyStyles({text.constData(), static_cast<std::size_t>(last - first)});
    send(SCI_STARTSTYLING, first);
    SendScintilla(SCI_SETSTYLINGEX, styles.size(), styles.data());
}

std::string CodeView::code() const
{
    const auto* start = static_cast<const char*>(SendScintillaPtrResult(SCI_GETCHARACTERPOINTER));
    return {start, static_cast<std::size_t>(length())};
}

void CodeView::showCode(const std::string& code)
{
    send(SCI_MARKERDELETEALL, Added);
    send(SCI_MARKERDELETEALL, Removed);
    if (code == this->code())
        return;
    const int top = firstVisibleLine();
    const bool readOnly = isReadOnly();
    const QSignalBlocker quiet(this);
    setReadOnly(false);
    send(SCI_TARGETWHOLEDOCUMENT);
    SendScintilla(SCI_REPLACETARGET, code.size(), code.data());
    setReadOnly(readOnly);
    setScrollWidth(1);
    fitLineNumbers();
    setFirstVisibleLine(top);
}

void CodeView::showDiff(const std::string& diff)
{
    showCode(diff);
    setOrigins({});
    const QSignalBlocker quiet(this);
    bool first = true;
    for (int line = 0; line < lines(); ++line) {
        const long sign = send(SCI_GETCHARAT, send(SCI_POSITIONFROMLINE, line));
        if (sign != '+' && sign != '-')
            continue;
        send(SCI_MARKERADD, line, sign == '+' ? Added : Removed);
        if (std::exchange(first, false))
            setFirstVisibleLine(std::max(line - 3, 0));
    }
}

void CodeView::setOrigins(std::vector<int> origins)
{
    m_origins = std::move(origins);
    tintVisibleLines();
}

int CodeView::originOf(int line) const
{
    return line >= 1 && line <= std::ssize(m_origins) ? m_origins[line - 1] : 0;
}

int CodeView::cursorLine() const
{
    return static_cast<int>(send(SCI_LINEFROMPOSITION, send(SCI_GETCURRENTPOS))) + 1;
}

void CodeView::lightOrigin(int origin, bool scroll)
{
    m_litOrigin = origin;
    const auto first = std::find(m_origins.begin(), m_origins.end(), origin);
    if (scroll && origin > 0 && first != m_origins.end())
        scrollIntoView(static_cast<int>(first - m_origins.begin()) + 1);
    tintVisibleLines();
}

void CodeView::scrollIntoView(int line)
{
    const long shown = send(SCI_VISIBLEFROMDOCLINE, line - 1);
    const long page = send(SCI_LINESONSCREEN);
    if (shown < firstVisibleLine() || shown >= firstVisibleLine() + page - 1)
        setFirstVisibleLine(static_cast<int>(std::max(0L, shown - page / 3)));
}

void CodeView::resizeEvent(QResizeEvent* event)
{
    QsciScintilla::resizeEvent(event);
    tintVisibleLines();
}

// Only the lines near the screen carry markers, so a listing of any length costs the same.
void CodeView::tintVisibleLines()
{
    for (int marker = FirstTint; marker <= Lit; ++marker)
        send(SCI_MARKERDELETEALL, marker);
    const auto page = static_cast<int>(send(SCI_LINESONSCREEN));
    const auto top = static_cast<int>(send(SCI_DOCLINEFROMVISIBLE, firstVisibleLine()));
    for (int line = std::max(1, top - page); line <= std::min(lines(), top + 2 * page + 2); ++line) {
        if (const int origin = originOf(line); origin > 0)
            send(SCI_MARKERADD, line - 1, origin == m_litOrigin ? Lit : FirstTint + origin % kTints);
    }
}
} // namespace ks::ui
