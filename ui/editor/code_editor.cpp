#include "ui/editor/code_editor.h"

#include <QRegularExpression>
#include <Qsci/qscicommandset.h>

namespace ks::ui {
namespace {
constexpr int kMostMarkedMatches = 2000;

bool continuesCharacter(const std::string& text, std::size_t offset)
{
    return offset < text.size() && (static_cast<unsigned char>(text[offset]) & 0xc0U) == 0x80U;
}
} // namespace

CodeEditor::CodeEditor(const QString& name, Language language, const std::string& text) : CodeView(name, language)
{
    showCode(text);
    setReadOnly(false);
    send(SCI_SETUNDOCOLLECTION, 1);
    setIndentationsUseTabs(text.find("\n\t") != std::string::npos);
    setBackspaceUnindents(true);
    setBraceMatching(SloppyBraceMatch);
    setCaretWidth(2);
    send(SCI_SETINDENTATIONGUIDES, SC_IV_LOOKFORWARD);
    send(SCI_INDICSETSTYLE, MatchIndicator, INDIC_ROUNDBOX);
    send(SCI_INDICSETALPHA, MatchIndicator, 70);
    // These keys belong to the window's menus.
    for (const auto command :
         {QsciCommand::WordPartLeft, QsciCommand::ZoomIn, QsciCommand::ZoomOut, QsciCommand::LineTranspose,
          QsciCommand::LineCopy, QsciCommand::SelectionLowerCase, QsciCommand::SelectionUpperCase})
        standardCommands()->find(command)->setKey(0);
    standardCommands()
        ->find(QsciCommand::Redo)
        ->setAlternateKey(QKeyCombination(Qt::CTRL | Qt::SHIFT, Qt::Key_Z).toCombined());
    connect(this, &QsciScintillaBase::SCN_CHARADDED, this, &CodeEditor::indentAfter);
    CodeEditor::restyle();
}

void CodeEditor::restyle()
{
    CodeView::restyle();
    setMatchedBraceForegroundColor(theme().text);
    setMatchedBraceBackgroundColor(theme().wash(theme().accent, 0.35));
    setUnmatchedBraceForegroundColor(theme().error);
    setUnmatchedBraceBackgroundColor(theme().base);
    setIndentationGuidesForegroundColor(theme().border);
    setCaretLineBackgroundColor(theme().wash(theme().muted, 0.08));
    setCaretLineVisible(true);
    sendColour(SCI_INDICSETFORE, MatchIndicator, theme().series[1]);
}

long CodeEditor::positionOf(int line, int column) const
{
    const long index = std::clamp(line, 1, lines()) - 1;
    const long start = send(SCI_POSITIONFROMLINE, index);
    const long end = send(SCI_GETLINEENDPOSITION, index);
    return column <= 1                                      ? start
           : column > send(SCI_COUNTCHARACTERS, start, end) ? end
                                                            : send(SCI_POSITIONRELATIVE, start, column - 1);
}

SourceSpan CodeEditor::placeOf(long position) const
{
    const long index = send(SCI_LINEFROMPOSITION, position);
    const int line = static_cast<int>(index) + 1;
    const int column = static_cast<int>(send(SCI_COUNTCHARACTERS, send(SCI_POSITIONFROMLINE, index), position)) + 1;
    return {line, column, line, column};
}

QString CodeEditor::textBetween(long start, long end) const
{
    return text(static_cast<int>(start), static_cast<int>(end));
}

void CodeEditor::replaceBetween(long start, long end, std::string_view text)
{
    send(SCI_SETTARGETRANGE, start, end);
    SendScintilla(SCI_REPLACETARGET, text.size(), text.data());
}

void CodeEditor::changeTo(const std::string& text)
{
    const std::string shown = code();
    if (shown == text)
        return;
    std::size_t head = std::mismatch(shown.begin(), shown.end(), text.begin(), text.end()).first - shown.begin();
    while (head > 0 && continuesCharacter(shown, head))
        --head;
    const auto rest = static_cast<std::ptrdiff_t>(head);
    std::size_t tail =
        std::mismatch(shown.rbegin(), shown.rend() - rest, text.rbegin(), text.rend() - rest).first - shown.rbegin();
    while (tail > 0 && continuesCharacter(shown, shown.size() - tail))
        --tail;
    const SourceSpan place = placeOf(cursor());
    const int top = firstVisibleLine();
    replaceBetween(rest, static_cast<long>(shown.size() - tail),
                   std::string_view(text).substr(head, text.size() - head - tail));
    send(SCI_SETEMPTYSELECTION, positionOf(place.line, place.column));
    setFirstVisibleLine(top);
}

void CodeEditor::indentAfter(int character)
{
    static const QRegularExpression opens(R"([:{(\[]\s*(#.*|//.*)?$)");
    static const QRegularExpression leaves(R"(^(return|raise|pass|break|continue)\b[^(\[]*$|^return\b.*[)\]]$)");
    const int line = cursorLine() - 1;
    const bool python = language() == Language::Python;
    if (character == '}' && !python && text(line).trimmed() == "}") {
        setIndentation(line, std::max(0, indentation(line) - tabWidth()));
    } else if (character == '\n' && line > 0) {
        const QString above = text(line - 1).trimmed();
        const int change = opens.match(above).hasMatch() && !above.startsWith('#') ? 1
                           : python && leaves.match(above).hasMatch()              ? -1
                                                                                   : 0;
        setIndentation(line, std::max(0, indentation(line - 1) + change * tabWidth()));
        send(SCI_GOTOPOS, send(SCI_GETLINEINDENTPOSITION, line));
    }
}

void CodeEditor::toggleComment()
{
    const QString mark = language() == Language::Python ? "#" : "//";
    const SourceSpan first = placeOf(send(SCI_GETSELECTIONSTART));
    const SourceSpan last = placeOf(send(SCI_GETSELECTIONEND));
    std::vector<int> filled;
    bool allCommented = true;
    long margin = LONG_MAX;
    for (int line = first.line - 1; line < last.line - (last.column == 1 && last.line > first.line ? 1 : 0); ++line) {
        if (const QString words = text(line).trimmed(); !words.isEmpty()) {
            filled.push_back(line);
            allCommented = allCommented && words.startsWith(mark);
            margin = std::min(margin, send(SCI_GETLINEINDENTPOSITION, line) - send(SCI_POSITIONFROMLINE, line));
        }
    }
    beginUndoAction();
    for (const int line : filled) {
        if (allCommented) {
            const long start = send(SCI_GETLINEINDENTPOSITION, line);
            const long end = start + static_cast<long>(mark.size());
            replaceBetween(start, end + (send(SCI_GETCHARAT, end) == ' ' ? 1 : 0), "");
        } else {
            const long start = send(SCI_POSITIONFROMLINE, line) + margin;
            replaceBetween(start, start, mark.toStdString() + ' ');
        }
    }
    endUndoAction();
}

void CodeEditor::goTo(const SourceSpan& span)
{
    scrollIntoView(span.line);
    send(SCI_GOTOPOS, span.column > 0 ? positionOf(span.line, span.column)
                                      : send(SCI_GETLINEINDENTPOSITION, std::clamp(span.line, 1, lines()) - 1));
}

bool CodeEditor::search(const SearchTerms& terms, long start, long end)
{
    const QByteArray wanted = terms.text.toUtf8();
    send(SCI_SETSEARCHFLAGS,
         (terms.matchCase ? int{SCFIND_MATCHCASE} : 0) | (terms.wholeWords ? int{SCFIND_WHOLEWORD} : 0));
    send(SCI_SETTARGETRANGE, start, end);
    return !wanted.isEmpty() &&
           SendScintilla(SCI_SEARCHINTARGET, static_cast<std::size_t>(wanted.size()), wanted.constData()) >= 0;
}

bool CodeEditor::findAgain(const SearchTerms& terms, bool forwards, bool stay)
{
    const long from = send(forwards && !stay ? SCI_GETSELECTIONEND : SCI_GETSELECTIONSTART);
    const long end = forwards ? length() : 0;
    if (!search(terms, from, end) && !search(terms, length() - end, end))
        return false;
    const long start = send(SCI_GETTARGETSTART);
    scrollIntoView(placeOf(start).line);
    send(SCI_SETSEL, start, send(SCI_GETTARGETEND));
    return true;
}

int CodeEditor::markMatches(const SearchTerms& terms)
{
    send(SCI_SETINDICATORCURRENT, MatchIndicator);
    send(SCI_INDICATORCLEARRANGE, 0, length());
    int count = 0;
    for (long from = 0; search(terms, from, length()); from = send(SCI_GETTARGETEND)) {
        if (++count <= kMostMarkedMatches)
            send(SCI_INDICATORFILLRANGE, send(SCI_GETTARGETSTART), send(SCI_GETTARGETEND) - send(SCI_GETTARGETSTART));
    }
    return count;
}

void CodeEditor::replaceMatch(const SearchTerms& terms, const QString& replacement)
{
    const long start = send(SCI_GETSELECTIONSTART);
    const long end = send(SCI_GETSELECTIONEND);
    if (search(terms, start, end) && send(SCI_GETTARGETSTART) == start && send(SCI_GETTARGETEND) == end)
        replaceSelectedText(replacement);
    findAgain(terms, true);
}

int CodeEditor::replaceAll(const SearchTerms& terms, const QString& replacement)
{
    const std::string before = code();
    const std::string inserted = replacement.toStdString();
    std::string after;
    int count = 0;
    long copied = 0;
    for (; search(terms, copied, length()); copied = send(SCI_GETTARGETEND), ++count)
        after.append(before, copied, send(SCI_GETTARGETSTART) - copied).append(inserted);
    changeTo(after.append(before, copied));
    return count;
}
} // namespace ks::ui
