#include "ui/editor/kernel_editor.h"

#include "ui/bridge/wording.h"
#include "ui/bridge/workbench.h"
#include "ui/editor/assistance.h"
#include "ui/editor/severity.h"
#include "ui/widgets/format.h"

#include <QHelpEvent>
#include <QMimeData>
#include <QRegularExpression>
#include <QScopedValueRollback>
#include <QToolTip>

namespace ks::ui {
namespace {
constexpr int kSeverities = 3;
constexpr int kProblemMargin = 1;
// Scintilla's numbers for markers and styles, clear of CodeView's and the lexers'.
constexpr int kFirstProblemMarker = 10;
constexpr int kStepMarker = 13;
constexpr int kStepLineMarker = 14;
constexpr int kFirstAnnotationStyle = 200;
constexpr std::size_t kMostMarkedProblems = 200;
constexpr int kNearbyLines = 80;

int rankOf(const Diagnostic& problem)
{
    return static_cast<int>(problem.severity);
}

QStringList describeLine(const RunResult& run, int line)
{
    QStringList lines;
    for (const LineTime& time : lineTimes(run)) {
        if (time.line == line)
            lines << formatPercent(time.share) + (time.stall.empty()
                                                      ? " of the time, by estimate"
                                                      : " of the warps' time. Mostly: " + qs(stallTitle(time.stall)));
    }
    for (const LineCost& cost : run.report.check.costs) {
        if (cost.line != line)
            continue;
        QStringList parts{plural(cost.executions, "warp execution")};
        if (cost.sectors > 0)
            parts << plural(cost.sectors, "sector") + " (ideal " + formatCount(cost.idealSectors) + ')';
        if (cost.bankConflicts > 0)
            parts << plural(cost.bankConflicts, "bank conflict");
        lines << ("Estimated: " + parts.join(", ") + '\n' + asSentence(cost.advice)).trimmed();
    }
    return lines;
}

/// Breaks it at spaces into lines of at most `room` pixels, each with a space at either end.
QString wrappedMessage(const QString& text, const QFontMetrics& metrics, int room)
{
    constexpr int kMostLines = 5;
    QStringList lines{QString()};
    for (const QString& word : text.split(' ')) {
        if (!lines.back().isEmpty() && lines.size() < kMostLines &&
            metrics.horizontalAdvance(lines.back() + word) > room)
            lines << QString();
        lines.back() += word + ' ';
    }
    for (QString& line : lines)
        line = ' ' + metrics.elidedText(line.trimmed(), Qt::ElideRight, room) + ' ';
    return lines.join('\n');
}
} // namespace

KernelEditor::KernelEditor(Workbench& bench, Document& document)
    : CodeEditor("Editor", document.isCuda() ? Language::Cuda : Language::Python, document.source().text),
      m_bench(bench), m_document(document)
{
    setMarginWidth(kProblemMargin, 12);
    setMarginMarkerMask(kProblemMargin, 0xf << kFirstProblemMarker);
    for (int rank = 0; rank < kSeverities; ++rank) {
        send(SCI_MARKERDEFINE, kFirstProblemMarker + rank, SC_MARK_CIRCLE);
        send(SCI_INDICSETSTYLE, FirstFreeIndicator + rank, rank == 0 ? INDIC_DOTS : INDIC_SQUIGGLE);
    }
    send(SCI_MARKERDEFINE, kStepMarker, SC_MARK_ARROW);
    send(SCI_MARKERDEFINE, kStepLineMarker, SC_MARK_BACKGROUND);
    setAnnotationDisplay(AnnotationIndented);
    send(SCI_AUTOCSETMAXHEIGHT, 9);
    send(SCI_CALLTIPSETPOSITION, 1);
    KernelEditor::restyle();

    connect(this, &QsciScintilla::textChanged, this, &KernelEditor::takeEdit);
    connect(this, &QsciScintilla::cursorPositionChanged, this, &KernelEditor::takeCursor);
    connect(this, &QsciScintillaBase::SCN_CHARADDED, this, &KernelEditor::assist);
    connect(&document, &Document::changed, this, &KernelEditor::takeChange);
    connect(&document, &Document::textReplaced, this, [this] {
        const QScopedValueRollback adopting(m_adopting, true);
        changeTo(m_document.source().text);
    });
    connect(&bench, &Workbench::lineLinked, this, [this](int line, QObject* from) {
        if (&m_bench.document() == &m_document)
            lightOrigin(line, from != this);
    });
}

void KernelEditor::restyle()
{
    CodeEditor::restyle();
    const Theme& colours = theme();
    const auto paintMarker = [this](int marker, const QColor& colour) {
        sendColour(SCI_MARKERSETFORE, marker, colour);
        sendColour(SCI_MARKERSETBACK, marker, colour);
    };
    for (int rank = 0; rank < kSeverities; ++rank) {
        const QColor colour = colours.colour(toneOf(static_cast<Severity>(rank)));
        paintMarker(kFirstProblemMarker + rank, colour);
        sendColour(SCI_INDICSETFORE, FirstFreeIndicator + rank, colour);
        sendColour(SCI_STYLESETFORE, kFirstAnnotationStyle + rank, colour);
        sendColour(SCI_STYLESETBACK, kFirstAnnotationStyle + rank, colours.wash(colour, 0.1));
        SendScintilla(SCI_STYLESETFONT, static_cast<unsigned long>(kFirstAnnotationStyle) + rank,
                      QFontInfo(QFont()).family().toUtf8().constData());
    }
    paintMarker(kStepMarker, colours.good);
    paintMarker(kStepLineMarker, colours.wash(colours.good, 0.22));
    setCallTipsBackgroundColor(colours.window);
    setCallTipsForegroundColor(colours.muted);
    setCallTipsHighlightColor(colours.accent);
}

bool KernelEditor::isAnalysed() const
{
    return m_document.analysis()->source.text == m_document.source().text;
}

void KernelEditor::takeEdit()
{
    if (m_adopting)
        return;
    m_typedLine = cursorLine();
    m_document.takeTypedText(code());
}

void KernelEditor::takeChange(Aspects aspects)
{
    if (aspects.testFlag(Aspect::File))
        setLanguage(m_document.isCuda() ? Language::Cuda : Language::Python);
    if (!aspects.testAnyFlags(kProblemAspects) || !isAnalysed())
        return;
    markProblems();
    markCosts();
    tintLinkedLines();
}

void KernelEditor::takeCursor()
{
    const int line = cursorLine();
    if (std::exchange(m_linkedLine, line) == line)
        return;
    if (m_typedLine != 0 && m_typedLine != line) {
        m_typedLine = 0;
        if (isAnalysed())
            annotateProblems();
    }
    emit m_bench.lineLinked(line, this);
}

void KernelEditor::markProblems()
{
    Diagnostics problems = m_document.problems();
    std::erase_if(problems,
                  [this](const Diagnostic& problem) { return !m_document.holds(problem.file, problem.span); });
    problems.resize(std::min(problems.size(), kMostMarkedProblems));
    if (problems.empty() && m_problems.empty())
        return;
    m_problems = std::move(problems);
    for (int rank = 0; rank < kSeverities; ++rank) {
        send(SCI_MARKERDELETEALL, kFirstProblemMarker + rank);
        send(SCI_SETINDICATORCURRENT, FirstFreeIndicator + rank);
        send(SCI_INDICATORCLEARRANGE, 0, length());
    }
    for (const Diagnostic& problem : m_problems) {
        const SourceSpan& span = problem.span;
        const int line = std::min(span.line, lines()) - 1;
        const long lineEnd = send(SCI_GETLINEENDPOSITION, line);
        long start = span.column > 0 ? positionOf(span.line, span.column) : send(SCI_GETLINEINDENTPOSITION, line);
        const long end =
            span.endLine == span.line && span.endColumn > span.column ? positionOf(span.line, span.endColumn) : lineEnd;
        if (start == end)
            start = std::max(0L, start - 1);
        send(SCI_SETINDICATORCURRENT, FirstFreeIndicator + rankOf(problem));
        send(SCI_INDICATORFILLRANGE, start, end - start);
        send(SCI_MARKERADD, line, kFirstProblemMarker + rankOf(problem));
    }
    annotateProblems();
}

void KernelEditor::annotateProblems()
{
    clearAnnotations();
    std::set<int> taken{m_typedLine};
    QFont font;
    font.setPointSizeF(codeFont().pointSizeF() + static_cast<double>(send(SCI_GETZOOM)));
    for (const Diagnostic& problem : m_problems) {
        const int line = std::min(problem.span.line, lines());
        if (problem.severity == Severity::Note || !taken.insert(line).second)
            continue;
        const long indent = SendScintilla(SCI_POINTXFROMPOSITION, 0UL, send(SCI_GETLINEINDENTPOSITION, line - 1)) +
                            send(SCI_GETXOFFSET);
        const int room = std::max(120, viewport()->width() - static_cast<int>(indent) - 24);
        annotate(line - 1, wrappedMessage(capitalised(problem.message).section('\n', 0, 0), QFontMetrics(font), room),
                 kFirstAnnotationStyle + rankOf(problem));
    }
}

void KernelEditor::resizeEvent(QResizeEvent* event)
{
    CodeEditor::resizeEvent(event);
    // Advice that appears below must not cover the line that it is about.
    const long cursorY = SendScintilla(SCI_POINTYFROMPOSITION, 0UL, cursor());
    if (cursorY < event->oldSize().height() && cursorY + textHeight(0) > event->size().height())
        ensureCursorVisible();
    if (event->size().width() != event->oldSize().width() && !m_problems.empty() && isAnalysed())
        annotateProblems();
}

void KernelEditor::markCosts()
{
    std::map<int, double> shares;
    for (const LineTime& line : m_document.isRunCurrent() ? lineTimes(*m_document.run()) : std::vector<LineTime>())
        shares[line.line] = line.share;
    setShares(shares);
    if (!m_problems.empty() && isAnalysed())
        annotateProblems(); // The shares take some of the messages' room.
}

void KernelEditor::tintLinkedLines()
{
    const Program* program = m_document.analysis()->program();
    // A half-typed line should not make the tints blink, so they stay for as long as the lines do.
    const SharedAnalysis& last = m_document.translated();
    if (program == nullptr && last &&
        std::count(last->source.text.begin(), last->source.text.end(), '\n') + 1 == lines())
        program = last->program();
    std::vector<int> origins;
    const auto tint = [&origins, count = lines()](int line) {
        origins.resize(count);
        if (line >= 1 && line <= count)
            origins[line - 1] = line;
    };
    if (program != nullptr && program->isTranslated()) {
        std::for_each(program->sourceLines.begin(), program->sourceLines.end(), tint);
    } else if (program != nullptr) {
        // Hand-written code is its own origin line for line, so only the lines that became instructions count.
        if (!m_document.compiled())
            return;
        for (const int line : m_document.compiled()->ptx.cudaLines)
            tint(line >= 1 && line <= std::ssize(program->sourceLines) ? program->sourceLines[line - 1] : 0);
    }
    setOrigins(std::move(origins));
}

const Diagnostic* KernelEditor::problemAtCursor() const
{
    const auto found =
        std::find_if(m_problems.begin(), m_problems.end(),
                     [line = cursorLine()](const Diagnostic& problem) { return problem.span.line == line; });
    return found == m_problems.end() ? nullptr : &*found;
}

void KernelEditor::goToNextProblem()
{
    // Those below the cursor come first, then round again from the top.
    const auto distance = [line = cursorLine()](const Diagnostic& problem) {
        return std::pair(problem.span.line <= line, problem.span.line);
    };
    const auto next =
        std::min_element(m_problems.begin(), m_problems.end(),
                         [&](const Diagnostic& a, const Diagnostic& b) { return distance(a) < distance(b); });
    if (next != m_problems.end())
        goTo(next->span);
}

void KernelEditor::showStep(int line)
{
    for (const int marker : {kStepMarker, kStepLineMarker}) {
        send(SCI_MARKERDELETEALL, marker);
        if (line > 0)
            send(SCI_MARKERADD, line - 1, marker);
    }
    if (line > 0)
        scrollIntoView(line);
}

void KernelEditor::assist(int character)
{
    if (character == '(' || character == ',' || character == ')')
        showCallTip();
    else if (character == '\n')
        send(SCI_CALLTIPCANCEL);
    else
        offerCompletions(false);
}

void KernelEditor::complete()
{
    offerCompletions(true);
}

void KernelEditor::offerCompletions(bool asked)
{
    static const QRegularExpression dottedName(R"([\w.]*$)", QRegularExpression::UseUnicodePropertiesOption);
    static const QRegularExpression inProse(R"(#|//|^[^"]*"[^"]*$)");
    const int line = cursorLine();
    const QString before = textBetween(positionOf(line, 1), cursor());
    const QString name = dottedName.match(before).captured();
    const QString stem = name.section('.', -1);
    QStringList words;
    if (asked || ((name.contains('.') || stem.size() >= 3 || isListActive()) && !inProse.match(before).hasMatch())) {
        const QString nearby =
            textBetween(positionOf(line - kNearbyLines, 1), positionOf(line, 1)) + before.chopped(name.size());
        words = completionsFor(name, *m_document.analysis(), nearby);
    }
    // A finished word closes the list, so that Enter starts a new line.
    if (words.isEmpty() || (!asked && words.contains(stem)))
        send(SCI_AUTOCCANCEL);
    else
        SendScintilla(SCI_AUTOCSHOW, static_cast<std::size_t>(stem.toUtf8().size()),
                      words.join(' ').toUtf8().constData());
}

void KernelEditor::showCallTip()
{
    const CallTip tip = callTipFor(textBetween(positionOf(cursorLine(), 1), cursor()), *m_document.analysis());
    if (tip.text.isEmpty()) {
        send(SCI_CALLTIPCANCEL);
        return;
    }
    SendScintilla(SCI_CALLTIPSHOW, static_cast<unsigned long>(cursor()), tip.text.toUtf8().constData());
    send(SCI_CALLTIPSETHLT, tip.text.left(tip.start).toUtf8().size(), tip.text.left(tip.end).toUtf8().size());
}

void KernelEditor::goToDefinition()
{
    const QString word = textBetween(send(SCI_WORDSTARTPOSITION, cursor(), 1), send(SCI_WORDENDPOSITION, cursor(), 1));
    if (const std::optional<SourceSpan> place = definitionOf(word, cursorLine(), *m_document.analysis()))
        goTo(*place);
}

void KernelEditor::mouseReleaseEvent(QMouseEvent* event)
{
    CodeEditor::mouseReleaseEvent(event);
    if (event->button() == Qt::LeftButton && event->modifiers() == Qt::ControlModifier && !hasSelectedText())
        goToDefinition();
}

// A dropped file is for the window to open.
void KernelEditor::dragEnterEvent(QDragEnterEvent* event)
{
    if (event->mimeData()->hasUrls())
        event->ignore();
    else
        CodeEditor::dragEnterEvent(event);
}

QString KernelEditor::tipAt(const QPoint& point) const
{
    if (!isAnalysed())
        return {};
    const long position = send(SCI_CHARPOSITIONFROMPOINTCLOSE, point.x(), point.y());
    const SourceSpan place = placeOf(position >= 0 ? position : send(SCI_POSITIONFROMPOINT, point.x(), point.y()));
    const bool inMargin = point.x() < marginWidth(0) + marginWidth(kProblemMargin) + marginWidth(kProblemMargin + 1);
    QStringList lines;
    if (const TypedSpan* typed = position >= 0 && !inMargin ? typedSpanAt(place, *m_document.analysis()) : nullptr) {
        const QString expression = textBetween(positionOf(typed->span.line, typed->span.column),
                                               positionOf(typed->span.endLine, typed->span.endColumn));
        lines << fontMetrics().elidedText(expression.simplified(), Qt::ElideMiddle, 320) + ": " + qs(typed->type);
    }
    for (const Diagnostic& problem : m_problems) {
        if (inMargin ? problem.span.line == place.line : position >= 0 && spanContains(problem.span, place))
            lines << explain(problem);
    }
    if (inMargin && m_document.isRunCurrent())
        lines << describeLine(*m_document.run(), place.line);
    return lines.join('\n');
}

bool KernelEditor::viewportEvent(QEvent* event)
{
    if (event->type() != QEvent::ToolTip)
        return CodeEditor::viewportEvent(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    QToolTip::showText(help->globalPos(), plainTip(tipAt(help->pos())), viewport(),
                       QRect(help->pos() - QPoint(6, 6), QSize(12, 12)));
    return true;
}
} // namespace ks::ui
