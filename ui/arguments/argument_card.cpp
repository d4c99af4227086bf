#include "ui/arguments/argument_card.h"

#include "core/data/elements.h"
#include "ui/arguments/data_import.h"
#include "ui/bridge/file_filters.h"
#include "ui/bridge/wording.h"
#include "ui/bridge/workbench.h"
#include "ui/widgets/format.h"

#include "core/api/recording.h"
#include "core/base/codes.h"
#include "core/data/arguments.h"
#include "ui/bridge/runner.h"
#include <QDropEvent>
#include <QFileInfo>
#include <QMenu>
#include <QMimeData>
#include <QRegularExpression>

namespace ks::ui {
namespace {
constexpr std::array kOfferedHints{Intent::In, Intent::Out, Intent::InOut};
constexpr std::int64_t kUsualLength = 1024;

/// Every dtype of numbers, with the kinds and sizes that people use most at the top.
const std::vector<DType>& offeredTypes()
{
    static const std::vector<DType> types = [] {
        std::vector<DType> sorted = numberTypes();
        std::ranges::stable_sort(sorted, {}, [](DType type) {
            return std::tuple(!isFloat(type), !isSigned(type), !isUnsigned(type), isComplex(type),
                              sizeOf(partType(type)) != 4, -sizeOf(type));
        });
        return sorted;
    }();
    return types;
}

/// "512, 512", "512x512", "(1e6,)" and "2**20" are all shapes.
std::optional<Shape> parseExtents(const QString& text)
{
    static const QRegularExpression separators(R"([\s,x×()\[\]]+)");
    Shape shape;
    for (const QString& part : QString(text).replace("**", "^").remove('_').split(separators, Qt::SkipEmptyParts)) {
        bool baseRead = false;
        bool powerRead = true;
        const double base = part.section('^', 0, 0).toDouble(&baseRead);
        const double extent = part.contains('^') ? std::pow(base, part.section('^', 1).toDouble(&powerRead)) : base;
        if (!baseRead || !powerRead || !(extent >= 0 && extent <= 1e15) || extent != std::floor(extent))
            return {};
        shape.push_back(static_cast<std::int64_t>(extent));
    }
    return shape.empty() && text.trimmed() != "()" ? std::nullopt : std::optional(shape);
}

/// The list of contents has the first seven in their order, and then these.
constexpr int kExpressionRow = 7;
constexpr int kNumbersRow = 8;

int contentsRow(const Argument& argument)
{
    return !argument.fill.empty()         ? kNumbersRow
           : !argument.expression.empty() ? kExpressionRow
                                          : static_cast<int>(argument.contents);
}

QString fillText(const Argument& argument)
{
    return qs(argument.contents == Contents::List
                  ? argument.fill
                  : std::string(data::contentsName(argument.contents)) + "(" + argument.fill + ")");
}

QString droppedFile(const QMimeData* dropped)
{
    return dropped->urls().size() == 1 ? dropped->urls().front().toLocalFile() : QString();
}
} // namespace

ArgumentCard::ArgumentCard(Workbench& bench, std::string name, int nameWidth) : m_bench(bench), m_name(std::move(name))
{
    const QString title = qs(m_name);
    m_type = compact(makeCombo(title + " dtype", {}, [this] { takeType(); }), "float32");
    m_hint = makeCombo(title + " hint", {"In", "Out", "InOut"}, [this] {
        edit([this](Argument& argument) { argument.intent = kOfferedHints[m_hint->currentIndex()]; });
    });
    compact(m_hint, "InOut")->setToolTip("In is copied to the device, Out is copied back, and InOut both.");
    m_shape = makeField(title + " shape", "shape", [this] { takeShape(); });
    m_value = makeField(title + " value", "value", [this] {
        edit([this](Argument& argument) { argument.value = m_value->text().trimmed().toStdString(); });
    });
    m_contents = makeCombo(title + " contents",
                           {"zeros", "ones", "arange", "uniform", "normal", "states", "file…", "NumPy…", "values…"},
                           [this] { takeContents(); });
    compact(m_contents, "uniform");
    m_details = named(makeElided(), title + " details");

    m_heading = makeElided(title, Tone::Plain);
    QFont bold = codeFont();
    bold.setBold(true);
    m_heading->setFont(bold);
    QToolButton* more = makeMenuButton("more", "More for " + title, [this](QMenu& menu) { fillMenu(menu); });
    m_heading->setFixedWidth(nameWidth);
    m_details->setContentsMargins(nameWidth + 9, 0, 0, 2);
    setLayout(column({row({m_heading, m_type, {m_shape, 1}, {m_value, 1}, m_contents, m_hint, more}, 0, 3), m_details},
                     0, 1));
    layout()->setContentsMargins(10, 2, 2, 2);
    setAccessibleName("Argument " + title);
    setAcceptDrops(true);
    setBackgroundRole(QPalette::Highlight);
}

void ArgumentCard::present(const Argument& argument, const Buffer* buffer, bool guessed)
{
    QFont font = m_heading->font();
    font.setItalic(guessed);
    m_heading->setFont(font);
    const bool isList = argument.isArray && argument.contents == Contents::List;
    const bool fromFile = argument.isArray && argument.contents == Contents::File;
    m_shown = argument;
    if ((fromFile || isList) && buffer != nullptr) {
        m_shown.element = buffer->element;
        m_shown.shape = buffer->shape;
        m_shown.order = buffer->order;
    }
    QStringList types;
    for (const DType type : offeredTypes())
        types << qs(dtypeName(type));
    types << "record…";
    if (!argument.isArray || fromFile)
        types << (fromFile ? "the file's" : "auto");
    const auto chosen = m_shown.element ? types.indexOf(qs(dtypeName(m_shown.element->dtype))) : -1;
    const auto recordRow = std::ssize(offeredTypes());
    showItems(m_type, types,
              static_cast<int>(!m_shown.element ? (argument.isArray && !fromFile ? -1 : types.size() - 1)
                               : chosen >= 0    ? chosen
                                                : recordRow));
    m_type->setEnabled(!argument.isArray || argument.contents != Contents::RandomStates);
    m_hint->setCurrentText(intentTitle(argument.intent));
    m_contents->setCurrentIndex(contentsRow(argument));
    showText(m_shape, !argument.namedShape.empty() && !fromFile ? qs(argument.namedShape)
                      : fromFile && buffer == nullptr           ? QString()
                                                                : extentsText(m_shown.shape).replace("×", ", "));
    showText(m_value, qs(argument.value));
    m_shape->setEnabled(!fromFile && !isList);
    const QString file = qs(argument.expression) + QFileInfo(qs(argument.path)).fileName() +
                         (argument.key.empty() ? "" : ": " + qs(argument.key));
    m_contents->setAccessibleDescription(fromFile ? file : QString());
    m_contents->setToolTip(
        plainTip(fromFile ? file : "What the array holds before the run. States are seeded xoroshiro128p generators."));
    m_type->setToolTip(m_type->currentText());
    compact(m_type, m_type->currentText().size() > 7 && m_shown.element ? m_type->currentText() : "float32");
    for (QWidget* control : std::initializer_list<QWidget*>{m_hint, m_shape, m_contents})
        control->setVisible(argument.isArray);
    m_value->setVisible(!argument.isArray);

    QStringList details;
    if (!argument.expression.empty())
        details << qs(argument.expression);
    if (!argument.fill.empty())
        details << fillText(argument);
    if (!argument.namedShape.empty() && buffer != nullptr)
        details << extentsText(buffer->shape);
    if (!argument.sampler.empty())
        details << "read as " + qs(argument.sampler);
    if (m_shown.order == Order::F && m_shown.shape.size() > 1)
        details << "column-major";
    if (argument.seed != 0)
        details << "seed " + QString::number(argument.seed);
    if (!argument.view.empty())
        details << "passed as " + qs(m_name + argument.view);
    if (m_shown.element && m_shown.element->dtype == DType::Record && argument.contents != Contents::RandomStates)
        details << qs(data::formatElementType(*m_shown.element));
    m_details->setText(details.join(" · "));
    m_details->setVisible(argument.isArray && !details.isEmpty());
}

void ArgumentCard::edit(const std::function<void(Argument&)>& change)
{
    m_bench.document().editArgument(m_name, change);
}

void ArgumentCard::takeKind(Kind kind)
{
    edit([kind](Argument& argument) {
        const bool wasArray = std::exchange(argument.isArray, kind != Kind::Scalar);
        if (!argument.isArray)
            argument.expression.clear();
        argument.order = kind == Kind::ColumnMajor ? Order::F : Order::C;
        if (!argument.isArray && argument.value.empty())
            argument.value = "1";
        if (argument.isArray && !wasArray && argument.contents != Contents::File) {
            argument.element = argument.element.value_or(ElementType());
            if (argument.shape.empty())
                argument.shape = {kUsualLength};
        }
    });
}

void ArgumentCard::takeType()
{
    const int index = m_type->currentIndex();
    if (index == std::ssize(offeredTypes())) {
        askForRecord();
        return;
    }
    edit([index](Argument& argument) {
        argument.element =
            index < std::ssize(offeredTypes()) ? std::optional(ElementType{offeredTypes()[index]}) : std::nullopt;
    });
}

void ArgumentCard::takeShape()
{
    const std::optional<Shape> shape = parseExtents(m_shape->text());
    static const QRegularExpression name(R"(\b[A-Za-z_]\w*)");
    const std::vector<Definition>& known = m_bench.document().analysis()->outline.definitions;
    const bool isNamed = !shape && std::ranges::count(known, name.match(m_shape->text()).captured().toStdString(),
                                                      &Definition::name) > 0;
    m_bench.runner().markUnreadable(
        m_shape, shape || isNamed
                     ? ""
                     : "Write whole numbers or the file's constants, with commas between them, such as 512, N.");
    if (shape || isNamed)
        edit([&](Argument& argument) {
            argument.shape = shape.value_or(argument.shape);
            argument.namedShape = isNamed ? m_shape->text().trimmed().toStdString() : "";
        });
}

void ArgumentCard::takeContents()
{
    const auto contents = static_cast<Contents>(m_contents->currentIndex());
    if (contents >= Contents::File) {
        const int row = m_contents->currentIndex();
        m_contents->setCurrentIndex(contentsRow(m_shown));
        row == kNumbersRow ? askForNumbers() : row == kExpressionRow ? askForExpression() : askForFile();
        return;
    }
    edit([contents, shown = m_shown](Argument& argument) {
        argument = shown;
        argument.path.clear();
        argument.key.clear();
        argument.expression.clear();
        argument.fill.clear();
        argument.contents = contents;
        if (contents == Contents::RandomStates)
            argument.element = randomStateType();
        else if (!shown.element || shown.contents == Contents::RandomStates)
            argument.element = ElementType();
        if (shown.contents == Contents::File && shown.shape.empty())
            argument.shape = {kUsualLength};
    });
}

void ArgumentCard::askForNumbers()
{
    const auto take = [this](const QString& typed) {
        const std::string text = typed.trimmed().toStdString();
        try {
            const Argument parsed =
                data::parseArgument(m_name, (text.starts_with('[') ? "float32:" : "float32[1]:") + text);
            edit([&parsed, shown = m_shown](Argument& argument) {
                argument = {.name = shown.name,
                            .element = shown.element.value_or(ElementType()),
                            .shape = shown.shape,
                            .order = shown.order,
                            .contents = parsed.contents,
                            .seed = shown.seed,
                            .view = shown.view,
                            .intent = shown.intent,
                            .fill = parsed.fill,
                            .namedShape = parsed.contents == Contents::List ? "" : shown.namedShape,
                            .sampler = shown.sampler};
            });
        } catch (const Error& error) {
            emit m_bench.notice(error.diagnostic());
        }
    };
    askText(this, "Values",
            "full(2.5), arange(start, step), uniform(low, high), normal(mean, deviation) or a list such as [1, 2, 3]:",
            m_shown.fill.empty() ? "uniform(0, 10)" : fillText(m_shown), take);
}

void ArgumentCard::askForRecord()
{
    const bool isRecord = m_shown.element && m_shown.element->dtype == DType::Record;
    const QString fields = isRecord ? qs(data::formatElementType(*m_shown.element)) : "{x:float32,v:float32[3]}";
    askText(this, "Record type", "The fields of " + qs(m_name) + ':', fields, [this](const QString& text) {
        try {
            edit([element = data::parseElementType(text.toStdString())](Argument& argument) {
                argument.element = element;
            });
        } catch (const Error& error) {
            emit m_bench.notice(error.diagnostic());
        }
    });
}

void ArgumentCard::askForFile()
{
    askFile(this, FileUse::Open, "Data for " + qs(m_name), {}, filterForOpeningArrays(),
            [this](const QString& path) { importData(m_bench, this, m_name, path); });
}

void ArgumentCard::askForExpression()
{
    const auto take = [this](const QString& text) {
        const std::string expression = text.trimmed().toStdString();
        if (expression.empty())
            return;
        api::agreeToExpression(m_bench.document().source(), expression, true);
        edit([&expression](Argument& argument) {
            const std::optional<ElementType> element = argument.expression.empty() ? std::nullopt : argument.element;
            argument = {.name = argument.name,
                        .element = element,
                        .contents = Contents::File,
                        .intent = argument.intent,
                        .expression = expression};
        });
    };
    askText(this, "NumPy expression",
            qs(m_name) + " = … It sees np, rng, the other arguments and the file's constants:",
            m_shown.expression.empty() ? "np.linspace(0, 1, 1024, dtype=np.float32)" : qs(m_shown.expression), take);
}

void ArgumentCard::fillMenu(QMenu& menu)
{
    const bool seeded = m_shown.contents == Contents::Uniform || m_shown.contents == Contents::Normal ||
                        m_shown.contents == Contents::RandomStates;
    const auto takeSeed = [this](const QString& text) {
        bool read = false;
        const std::uint64_t seed = text.toULongLong(&read);
        if (read)
            edit([seed](Argument& argument) { argument.seed = seed; });
        else
            emit m_bench.notice({.code = codes::kBadArgument,
                                 .message = "the seed was left as it was",
                                 .help = "write a whole number that is not negative"});
    };
    const auto takeView = [this](const QString& text) {
        edit([&text](Argument& argument) { argument.view = text.toStdString(); });
    };
    const Kind current = !m_shown.isArray            ? Kind::Scalar
                         : m_shown.order == Order::C ? Kind::RowMajor
                                                     : Kind::ColumnMajor;
    for (const auto& [title, kind] : {std::pair{"Scalar", Kind::Scalar},
                                      {"Array", Kind::RowMajor},
                                      {"Array in column-major order", Kind::ColumnMajor}}) {
        QAction* item = addItem(menu, title, [this, kind = kind] { takeKind(kind); });
        item->setCheckable(true);
        item->setChecked(kind == current);
    }
    menu.addSeparator();
    addItem(menu, "Load from a file…", [this] { askForFile(); });
    addItem(menu, "Compute with NumPy…", [this] { askForExpression(); });
    addItem(
        menu, "Random seed…",
        [this, takeSeed] { askText(this, "Random seed", "A whole number:", QString::number(m_shown.seed), takeSeed); },
        m_shown.isArray && seeded);
    addItem(
        menu, "Pass a view…",
        [this, takeView] {
            askText(this, "View",
                    "In NumPy's words, such as .T or [1:, ::2]. Empty for the whole array:", qs(m_shown.view),
                    takeView);
        },
        m_shown.isArray);
    if (m_bench.document().isCuda())
        addItem(
            menu, "Texture settings…",
            [this] {
                askText(this, "Texture settings",
                        "point or linear; wrap, clamp, mirror or border; texels or normalized; raw or scaled:",
                        qs(m_shown.sampler), [this](const QString& text) {
                            edit([&text](Argument& argument) { argument.sampler = text.trimmed().toStdString(); });
                        });
            },
            m_shown.isArray);
    menu.addSeparator();
    const auto forAllArrays = [this](const std::function<void(Argument&)>& change) {
        m_bench.document().editSetup([&](Setup& setup) {
            for (Argument& argument : setup.arguments) {
                if (argument.isArray && argument.contents != Contents::File &&
                    argument.contents != Contents::RandomStates)
                    change(argument);
            }
        });
    };
    addItem(
        menu, "Give every array this dtype",
        [forAllArrays, shown = m_shown] { forAllArrays([&](Argument& other) { other.element = shown.element; }); },
        m_shown.element.has_value());
    addItem(
        menu, "Give arrays of this rank this shape",
        [forAllArrays, shown = m_shown] {
            forAllArrays([&](Argument& other) {
                if (other.shape.size() == shown.shape.size())
                    std::tie(other.shape, other.namedShape) = std::tie(shown.shape, shown.namedShape);
            });
        },
        m_shown.isArray);
}

void ArgumentCard::dragEnterEvent(QDragEnterEvent* event)
{
    event->setAccepted(!droppedFile(event->mimeData()).isEmpty());
    setAutoFillBackground(event->isAccepted());
}

void ArgumentCard::dragLeaveEvent(QDragLeaveEvent* /*event*/)
{
    setAutoFillBackground(false);
}

void ArgumentCard::dropEvent(QDropEvent* event)
{
    setAutoFillBackground(false);
    event->acceptProposedAction();
    importData(m_bench, this, m_name, droppedFile(event->mimeData()));
}
} // namespace ks::ui
