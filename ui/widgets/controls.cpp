#include "ui/widgets/controls.h"

#include "ui/widgets/flat_style.h"
#include "ui/widgets/format.h"

#include <QAbstractItemView>
#include <QDialogButtonBox>
#include <QEvent>
#include <QFileDialog>
#include <QHelpEvent>
#include <QMenu>
#include <QPainter>
#include <QScrollArea>
#include <QSettings>
#include <QToolTip>

namespace ks::ui {
namespace {
template <typename Box>
Box* fillBox(std::initializer_list<LayoutItem> items, int margin, int spacing)
{
    auto* box = new Box;
    box->setContentsMargins(margin, margin, margin, margin);
    box->setSpacing(spacing);
    for (const LayoutItem& item : items) {
        if (item.widget != nullptr)
            box->addWidget(item.widget, item.stretch);
        else if (item.layout != nullptr)
            box->addLayout(item.layout, item.stretch);
        else
            box->addStretch(item.stretch);
    }
    return box;
}

template <typename Sender, typename Signal>
void callOn(Sender* sender, Signal signal, const Callback& callback)
{
    if (callback)
        QObject::connect(sender, signal, sender, callback);
}

class ElidedLabel : public QLabel {
public:
    explicit ElidedLabel(Tone tone) : m_tone(tone) { setTextFormat(Qt::PlainText); }
    [[nodiscard]] QSize minimumSizeHint() const override { return {20, fontMetrics().height()}; }

protected:
    void paintEvent(QPaintEvent* /*event*/) override
    {
        QPainter painter(this);
        painter.setPen(theme().colour(m_tone));
        painter.drawText(contentsRect(), static_cast<int>(alignment()),
                         fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1));
    }
    bool event(QEvent* event) override
    {
        if (event->type() != QEvent::ToolTip || sizeHint().width() <= width())
            return QLabel::event(event);
        QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), plainTip(text()), this);
        return true;
    }

private:
    Tone m_tone;
};
} // namespace

QLabel* makeElided(const QString& text, Tone tone)
{
    QLabel* label = new ElidedLabel(tone);
    label->setText(text);
    return label;
}

QLabel* makeLabel(const QString& text, Tone tone)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (tone == Tone::Muted) {
        label->setForegroundRole(QPalette::PlaceholderText);
    } else if (tone != Tone::Plain) {
        followTheme(label, [label, tone] {
            QPalette palette;
            palette.setColor(QPalette::WindowText, theme().colour(tone));
            palette.setColor(QPalette::Text, theme().colour(tone));
            label->setPalette(palette);
        });
    }
    return label;
}

QLabel* makeParagraph(const QString& text, Tone tone)
{
    QLabel* label = makeLabel(text, tone);
    label->setWordWrap(true);
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setMinimumWidth(40);
    return label;
}

QLabel* makeHeading(const QString& text)
{
    QLabel* label = makeLabel(text);
    QFont font = label->font();
    font.setBold(true);
    label->setFont(font);
    return label;
}

QPushButton* makeButton(const QString& text, const Callback& clicked, const QString& icon)
{
    auto* button = named(new QPushButton(QString(text).replace('&', "&&")), text);
    button->setAutoDefault(false);
    if (!icon.isEmpty())
        button->setIcon(themedIcon(icon));
    callOn(button, &QPushButton::clicked, clicked);
    return button;
}

QPushButton* makePrimary(QPushButton* button)
{
    button->setProperty(kPrimaryProperty, true);
    return button;
}

QToolButton* makeToolButton(const QString& icon, const QString& name, const Callback& clicked)
{
    auto* button = named(new QToolButton, name);
    if (!icon.isEmpty())
        button->setIcon(themedIcon(icon));
    button->setToolTip(plainTip(name));
    button->setAutoRaise(true);
    callOn(button, &QToolButton::clicked, clicked);
    return button;
}

QToolButton* makeMenuButton(const QString& icon, const QString& name, const std::function<void(QMenu&)>& fill)
{
    QToolButton* button = makeToolButton(icon, name);
    auto* menu = new QMenu(button);
    QObject::connect(menu, &QMenu::aboutToShow, menu, [menu, fill] {
        menu->clear();
        fill(*menu);
    });
    button->setMenu(menu);
    button->setPopupMode(QToolButton::InstantPopup);
    return button;
}

QAction* addItem(QMenu& menu, const QString& text, const Callback& chosen, bool enabled)
{
    QAction* action = menu.addAction(QString(text).replace('&', "&&"));
    action->setEnabled(enabled);
    callOn(action, &QAction::triggered, chosen);
    return action;
}

QComboBox* makeCombo(const QString& name, const QStringList& items, const Callback& chosen)
{
    auto* combo = named(new QComboBox, name);
    combo->setToolTip(plainTip(name));
    combo->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    combo->setFocusPolicy(Qt::StrongFocus);
    combo->setMaxVisibleItems(20);
    combo->addItems(items);
    callOn(combo, &QComboBox::activated, chosen);
    return combo;
}

QLineEdit* makeField(const QString& name, const QString& placeholder, const Callback& edited)
{
    auto* field = named(new QLineEdit, name);
    field->setToolTip(plainTip(name));
    field->setPlaceholderText(placeholder);
    field->setMinimumWidth(40);
    callOn(field, &QLineEdit::textEdited, edited);
    return field;
}

QCheckBox* makeCheck(const QString& text, const Callback& clicked)
{
    auto* check = named(new QCheckBox(text), text);
    callOn(check, &QCheckBox::clicked, clicked);
    return check;
}

QSpinBox* makeSpin(const QString& name, int least, int most, const Callback& changed)
{
    auto* spin = named(new QSpinBox, name);
    spin->setToolTip(plainTip(name));
    spin->setRange(least, most);
    spin->setFocusPolicy(Qt::StrongFocus);
    callOn(spin, &QSpinBox::valueChanged, changed);
    return spin;
}

void showValue(QSpinBox* spin, int value)
{
    const QSignalBlocker quiet(spin);
    if (spin->value() != value)
        spin->setValue(value);
}

void showText(QLineEdit* field, const QString& text)
{
    if (field->text() == text || (field->hasFocus() && field->isModified()))
        return;
    field->setText(text);
    field->setCursorPosition(0);
    markInvalid(field, {});
}

void showItems(QComboBox* combo, const QStringList& items, int current)
{
    bool same = combo->count() == items.size();
    for (int index = 0; same && index < combo->count(); ++index)
        same = combo->itemText(index) == items[index];
    if (!same) {
        combo->clear();
        combo->addItems(items);
        if (combo->sizeAdjustPolicy() != QComboBox::AdjustToContents)
            combo->view()->setMinimumWidth(std::min(combo->view()->sizeHintForColumn(0) + 8, 640));
    }
    combo->setCurrentIndex(current);
}

QComboBox* compact(QComboBox* combo, const QString& widest)
{
    combo->setProperty(kCompactProperty, true);
    combo->setSizeAdjustPolicy(QComboBox::AdjustToContentsOnFirstShow);
    combo->setFixedWidth(combo->fontMetrics().horizontalAdvance(widest) + 14);
    combo->view()->setMinimumWidth(combo->fontMetrics().horizontalAdvance("column-major") + 40);
    return combo;
}

QComboBox* narrowed(QComboBox* combo, int characters)
{
    combo->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    combo->setIconSize({0, 0});
    combo->setMinimumContentsLength(characters);
    return combo;
}

void markInvalid(QLineEdit* field, const QString& reason)
{
    QPalette palette;
    if (!reason.isEmpty())
        palette.setColor(QPalette::Text, theme().error);
    field->setPalette(palette);
    field->setToolTip(plainTip(reason.isEmpty() ? field->accessibleName() : reason));
    field->setAccessibleDescription(reason);
}

QHBoxLayout* row(std::initializer_list<LayoutItem> items, int margin, int spacing)
{
    return fillBox<QHBoxLayout>(items, margin, spacing);
}

QVBoxLayout* column(std::initializer_list<LayoutItem> items, int margin, int spacing)
{
    return fillBox<QVBoxLayout>(items, margin, spacing);
}

QWidget* boxed(QLayout* layout)
{
    auto* widget = new QWidget;
    widget->setLayout(layout);
    return widget;
}

QWidget* scrolled(QLayout* layout)
{
    auto* area = new QScrollArea;
    area->setFrameShape(QFrame::NoFrame);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidgetResizable(true);
    area->setWidget(boxed(layout));
    area->widget()->setBackgroundRole(QPalette::Base);
    return area;
}

QSplitter* split(Qt::Orientation orientation, std::initializer_list<LayoutItem> panes)
{
    auto* splitter = new QSplitter(orientation);
    splitter->setChildrenCollapsible(false);
    QList<int> sizes;
    for (const LayoutItem& pane : panes) {
        splitter->addWidget(pane.widget != nullptr ? pane.widget : boxed(pane.layout));
        sizes << 1000 * pane.stretch;
    }
    splitter->setSizes(sizes);
    return splitter;
}

QFormLayout* form(std::initializer_list<std::pair<QString, LayoutItem>> fields)
{
    auto* layout = new QFormLayout;
    layout->setContentsMargins({});
    layout->setHorizontalSpacing(10);
    layout->setVerticalSpacing(kGap - 1);
    layout->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    for (const auto& [caption, field] : fields) {
        if (field.widget != nullptr)
            layout->addRow(makeLabel(caption, Tone::Muted), field.widget);
        else
            layout->addRow(makeLabel(caption, Tone::Muted), field.layout);
    }
    return layout;
}

QLayout* toolRow(std::initializer_list<LayoutItem> items)
{
    QHBoxLayout* strip = row(items);
    strip->setContentsMargins(10, 5, kGap, 5);
    return column({strip, makeRule()}, 0, 0);
}

QWidget* makeRule()
{
    auto* rule = new QWidget;
    rule->setFixedHeight(1);
    rule->setBackgroundRole(QPalette::Mid);
    rule->setAutoFillBackground(true);
    return rule;
}

void onShown(QWidget* widget, const Callback& shown)
{
    struct Watcher : QObject {
        Watcher(QObject* parent, Callback shown) : QObject(parent), shown(std::move(shown)) {}
        bool eventFilter(QObject* /*watched*/, QEvent* event) override
        {
            if (event->type() == QEvent::Show)
                shown();
            return false;
        }
        Callback shown;
    };
    widget->installEventFilter(new Watcher(widget, shown));
}

void clearLayout(QLayout* layout)
{
    while (QLayoutItem* item = layout->takeAt(0)) {
        if (QWidget* widget = item->widget()) {
            widget->hide();
            widget->deleteLater();
        } else if (item->layout() != nullptr) {
            clearLayout(item->layout());
        }
        delete item;
    }
}

QPushButton* layOutDialog(QDialog* dialog, const QString& title, QLayout* body, const QString& accept,
                          QPushButton* third)
{
    dialog->setWindowTitle(title);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    QPushButton* button = makePrimary(named(buttons->addButton(accept, QDialogButtonBox::AcceptRole), accept));
    if (third != nullptr)
        buttons->addButton(third, QDialogButtonBox::DestructiveRole);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    dialog->setLayout(column({{body, 1}, buttons}, 14, 12));
    button->setDefault(true);
    return button;
}

void openDialog(QDialog* dialog)
{
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->open();
}

void askText(QWidget* parent, const QString& title, const QString& label, const QString& text,
             const std::function<void(const QString&)>& answered)
{
    auto* dialog = new QDialog(parent);
    QLineEdit* field = makeField(title, {});
    field->setText(text);
    field->selectAll();
    field->setMinimumWidth(320);
    layOutDialog(dialog, title, column({makeLabel(label), field}), "OK");
    QObject::connect(dialog, &QDialog::accepted, parent, [field, answered] { answered(field->text().trimmed()); });
    field->setFocus();
    openDialog(dialog);
}

void askChoice(QWidget* parent, const QString& title, const QString& label, const QStringList& choices,
               const std::function<void(const QString&)>& answered)
{
    auto* dialog = new QDialog(parent);
    QComboBox* combo = makeCombo(title, choices);
    layOutDialog(dialog, title, column({makeLabel(label), combo}), "OK");
    QObject::connect(dialog, &QDialog::accepted, parent, [combo, answered] { answered(combo->currentText()); });
    openDialog(dialog);
}

void askFile(QWidget* parent, FileUse use, const QString& title, const QString& start, const QString& filter,
             const std::function<void(const QString&)>& answered)
{
    const QString place = QDir(QSettings().value("folder", QDir::currentPath()).toString()).absoluteFilePath(start);
    auto* dialog = new QFileDialog(parent, title, place, filter);
    dialog->setAcceptMode(use == FileUse::Save ? QFileDialog::AcceptSave : QFileDialog::AcceptOpen);
    dialog->setFileMode(use == FileUse::Save   ? QFileDialog::AnyFile
                        : use == FileUse::Open ? QFileDialog::ExistingFile
                                               : QFileDialog::Directory);
    if (use == FileUse::Save)
        dialog->setDefaultSuffix(QFileInfo(start).suffix());
    QObject::connect(dialog, &QFileDialog::fileSelected, parent, [answered](const QString& path) {
        QSettings().setValue("folder", QFileInfo(path).absolutePath());
        answered(path);
    });
    openDialog(dialog);
}

void confirm(QWidget* parent, const QString& question, const QString& verb, const Callback& confirmed)
{
    auto* dialog = new QDialog(parent);
    dialog->setMinimumWidth(380);
    layOutDialog(dialog, verb, column({makeParagraph(question)}), verb);
    QObject::connect(dialog, &QDialog::accepted, parent, confirmed);
    openDialog(dialog);
}
} // namespace ks::ui
