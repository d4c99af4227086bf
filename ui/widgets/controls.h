// Short ways to make ordinary controls. Each gets the name that a screen reader speaks, and tests find it by that name.
#pragma once
#include "ui/widgets/theme.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QComboBox>
#include <QDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QSplitter>
#include <QToolButton>
#include <functional>

namespace ks::ui {
using Callback = std::function<void()>;

template <typename Widget>
Widget* named(Widget* widget, const QString& name)
{
    widget->setAccessibleName(name);
    return widget;
}

/// Shows its text as it is, never as HTML.
QLabel* makeLabel(const QString& text = {}, Tone tone = Tone::Plain);
/// A label that wraps and can be selected.
QLabel* makeParagraph(const QString& text = {}, Tone tone = Tone::Plain);
/// A label of one line that gives up the end of its text rather than widen its panel.
QLabel* makeElided(const QString& text = {}, Tone tone = Tone::Muted);
QLabel* makeHeading(const QString& text);
QPushButton* makeButton(const QString& text, const Callback& clicked, const QString& icon = {});
QPushButton* makePrimary(QPushButton* button);
QToolButton* makeToolButton(const QString& icon, const QString& name, const Callback& clicked = {});

/// A button that opens a menu, which `fill` builds afresh each time.
QToolButton* makeMenuButton(const QString& icon, const QString& name, const std::function<void(QMenu&)>& fill);
QAction* addItem(QMenu& menu, const QString& text, const Callback& chosen, bool enabled = true);

// These call back for the user's changes alone, not for the program's.
QComboBox* makeCombo(const QString& name, const QStringList& items, const Callback& chosen = {});
QLineEdit* makeField(const QString& name, const QString& placeholder, const Callback& edited = {});
QCheckBox* makeCheck(const QString& text, const Callback& clicked = {});
/// Set it with showValue.
QSpinBox* makeSpin(const QString& name, int least, int most, const Callback& changed = {});

void showValue(QSpinBox* spin, int value);
/// Leaves a field alone while the user types in it.
void showText(QLineEdit* field, const QString& text);
void showItems(QComboBox* combo, const QStringList& items, int current);
/// Lets a combo box be narrower than its longest item.
QComboBox* narrowed(QComboBox* combo, int characters);
/// For a dense row: drops the arrow, and leaves just room for `widest`.
QComboBox* compact(QComboBox* combo, const QString& widest);
/// Colours a field whose text cannot be used and says why; an empty reason clears that.
void markInvalid(QLineEdit* field, const QString& reason);

/// A widget or a layout with its stretch factor. An empty one is stretchable space.
struct LayoutItem {
    LayoutItem() = default;
    LayoutItem(QWidget* widget, int stretch = 0) : widget(widget), stretch(stretch) {}
    LayoutItem(QLayout* layout, int stretch = 0) : layout(layout), stretch(stretch) {}

    QWidget* widget = nullptr;
    QLayout* layout = nullptr;
    int stretch = 1;
};
inline constexpr int kGap = 6;
QHBoxLayout* row(std::initializer_list<LayoutItem> items, int margin = 0, int spacing = kGap);
QVBoxLayout* column(std::initializer_list<LayoutItem> items, int margin = 0, int spacing = kGap);
QWidget* boxed(QLayout* layout);
/// `layout` in a frameless area that scrolls up and down.
QWidget* scrolled(QLayout* layout);
/// Panes side by side or stacked, sharing the room by their stretch factors.
QSplitter* split(Qt::Orientation orientation, std::initializer_list<LayoutItem> panes);
/// Labelled fields, one a row.
QFormLayout* form(std::initializer_list<std::pair<QString, LayoutItem>> fields);
/// A strip of controls along the top of a panel, with a rule below.
QLayout* toolRow(std::initializer_list<LayoutItem> items);
/// A line one pixel high.
QWidget* makeRule();
/// Calls back each time that the widget comes on screen.
void onShown(QWidget* widget, const Callback& shown);
/// Empties a layout. Its widgets go later, so that one of them may ask for this.
void clearLayout(QLayout* layout);
/// Gives a dialog its title, `body`, and Cancel beside a default button that accepts it, which is returned.
QPushButton* layOutDialog(QDialog* dialog, const QString& title, QLayout* body, const QString& accept,
                          QPushButton* third = nullptr);
/// Opens a dialog without waiting for it, and deletes it once closed.
void openDialog(QDialog* dialog);
void askText(QWidget* parent, const QString& title, const QString& label, const QString& text,
             const std::function<void(const QString&)>& answered);
void askChoice(QWidget* parent, const QString& title, const QString& label, const QStringList& choices,
               const std::function<void(const QString&)>& answered);
enum class FileUse : std::uint8_t { Open, Save, Folder };
/// `start` is a folder or a suggested file; a relative one is taken from the folder that was used last.
void askFile(QWidget* parent, FileUse use, const QString& title, const QString& start, const QString& filter,
             const std::function<void(const QString&)>& answered);
/// Asks before something that cannot be undone.
void confirm(QWidget* parent, const QString& question, const QString& verb, const Callback& confirmed);
} // namespace ks::ui
