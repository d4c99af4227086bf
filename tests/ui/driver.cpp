#include "tests/ui/driver.h"

#include "core/data/arguments.h"
#include "ui/bridge/devices.h"
#include "ui/library/examples.h"
#include "ui/shell/panel_area.h"

#include <QDropEvent>
#include <QFileDialog>
#include <QMenu>
#include <QMenuBar>
#include <QMimeData>
#include <QPlainTextEdit>
#include <QTabBar>

namespace ks::test {
namespace {
constexpr int kPatienceMs = 120'000;

QString tableText(const QAbstractItemView& view)
{
    const QAbstractItemModel& model = *view.model();
    QString text;
    for (int row = 0; row < model.rowCount(); ++row) {
        for (int column = 0; column < model.columnCount(); ++column)
            text += model.index(row, column).data().toString() + (column + 1 < model.columnCount() ? '|' : '\n');
    }
    return text;
}

QAction* findItem(const QList<QAction*>& actions, const QString& item)
{
    for (QAction* action : actions) {
        if (action->text().remove('&') == item)
            return action;
        if (QAction* inner = action->menu() != nullptr ? findItem(action->menu()->actions(), item) : nullptr)
            return inner;
    }
    return nullptr;
}
} // namespace

Driver::Driver(bool remember) : window(bench, remember)
{
    const QStringList size = qEnvironmentVariable("KSMITH_TOUR_SIZE", "1366x768").split('x');
    if (!remember)
        window.resize(size.front().toInt(), size.back().toInt());
    window.show();
    window.activateWindow();
    if (!QTest::qWaitForWindowActive(&window))
        abandon("the window did not open");
    settle();
    bench.devices().choose({{}, {.id = "sim"}});
    settle();
}

void Driver::abandon(const QString& why) const
{
    const QString picture = QDir::temp().filePath("kernelsmith-test-failure.png");
    const_cast<ui::MainWindow&>(window).grab().save(picture);
    QTest::qFail(qPrintable(why + "; see " + picture), __FILE__, __LINE__);
    throw Abandoned();
}

void Driver::settle()
{
    for (int look = 0; look < 2; ++look) {
        QTest::qWait(1);
        if (!QTest::qWaitFor([this] { return bench.isIdle(); }, kPatienceMs))
            abandon("the workbench stayed busy");
    }
    // With no window manager, nothing gives the focus back after a dialog.
    if (QApplication::activeModalWidget() == nullptr && !window.isActiveWindow() && window.isVisible()) {
        window.activateWindow();
        static_cast<void>(QTest::qWaitForWindowActive(&window));
    }
}

void Driver::load(const std::string& text, const QStringList& arguments, const std::string& name)
{
    Setup setup{.name = "default"};
    for (const QString& argument : arguments)
        setup.arguments.push_back(
            data::parseArgument(argument.section('=', 0, 0).toStdString(), argument.section('=', 1).toStdString()));
    bench.add({name, text}, {{setup}, setup.name});
    settle();
}

void Driver::loadScale()
{
    load(kScaleKernel, {"x=float32[100]:arange", "factor=float32:2", "out=float32[100]:zeros"});
}

void Driver::openExample(const QString& file)
{
    ui::openExample(bench, file);
    settle();
}

QString Driver::write(const QString& name, const QByteArray& contents) const
{
    QFile file(folder.filePath(name));
    if (!file.open(QIODevice::WriteOnly) || file.write(contents) != contents.size())
        abandon("cannot write " + file.fileName());
    return file.fileName();
}

bool Driver::hasCompiler() const
{
    return !bench.devices().local().nvrtcVersion.empty();
}

QWidget* Driver::search(const QString& name, const std::function<bool(QWidget*)>& fits) const
{
    const QWidget* scope = QApplication::activeModalWidget();
    const QList<QWidget*> widgets = (scope != nullptr ? scope : &window)->findChildren<QWidget*>();
    const auto found = std::find_if(widgets.rbegin(), widgets.rend(), [&](QWidget* widget) {
        return widget->accessibleName() == name && widget->isVisible() && fits(widget);
    });
    return found == widgets.rend() ? nullptr : *found;
}

QString Driver::read(const QString& name) const
{
    if (const auto* label = lookUp<QLabel>(name))
        return label->text();
    if (const auto* field = lookUp<QLineEdit>(name))
        return field->text();
    if (const auto* combo = lookUp<QComboBox>(name))
        return combo->currentText();
    if (const auto* code = lookUp<ui::CodeView>(name))
        return code->text();
    if (const auto* view = lookUp<QAbstractItemView>(name))
        return tableText(*view);
    return find(name).accessibleDescription();
}

QString Driver::element(int position)
{
    QWidget& values = find("Values");
    QTest::keyClick(&values, Qt::Key_Home);
    for (int step = 0; step < position; ++step)
        QTest::keyClick(&values, Qt::Key_Right);
    settle();
    return read("Selected element");
}

void Driver::click(const QString& name)
{
    auto& button = find<QAbstractButton>(name);
    if (!button.isEnabled())
        abandon("'" + name + "' is disabled");
    QTest::mouseClick(&button, Qt::LeftButton, {}, QPoint(8, button.height() / 2));
    settle();
}

void Driver::choose(const QString& combo, const QString& item)
{
    auto& box = find<QComboBox>(combo);
    const int index = box.findText(item, box.findText(item) >= 0 ? Qt::MatchExactly : Qt::MatchContains);
    if (index < 0 || !box.isEnabled())
        abandon("'" + combo + "' does not offer '" + item + "'");
    box.showPopup();
    box.view()->setCurrentIndex(box.model()->index(index, 0));
    QTest::keyClick(box.view(), Qt::Key_Return);
    settle();
}

void Driver::fill(const QString& name, const QString& text)
{
    QWidget* field = search(name, [](QWidget* widget) {
        return widget->inherits("QLineEdit") || widget->inherits("QSpinBox") || widget->inherits("QPlainTextEdit");
    });
    if (field == nullptr)
        abandon("there is no field named '" + name + "'");
    field->setFocus();
    QTest::keyClick(field, Qt::Key_A, Qt::ControlModifier);
    QTest::keyClick(field, Qt::Key_Delete);
    QTest::keyClicks(field, text);
    settle();
}

void Driver::trigger(QMenu& menu, const QString& item)
{
    emit menu.aboutToShow();
    QAction* action = findItem(menu.actions(), item);
    if (action == nullptr || !action->isEnabled())
        abandon("the menu does not offer '" + item + "'");
    action->trigger();
    settle();
}

void Driver::pick(const QString& button, const QString& item)
{
    trigger(*find<QToolButton>(button).menu(), item);
}

void Driver::command(const QString& menu, const QString& item)
{
    trigger(*findItem(window.menuBar()->actions(), menu)->menu(), item);
}

void Driver::press(const QString& keys)
{
    const QKeyCombination combination = QKeySequence(keys)[0];
    QTest::keyClick(QApplication::focusWidget() != nullptr ? QApplication::focusWidget() : &window, combination.key(),
                    combination.keyboardModifiers());
    settle();
}

void Driver::type(const QString& text)
{
    ui::CodeView& view = editor();
    view.setFocus();
    for (const QChar letter : text) {
        if (letter == '\n' || letter == '\b')
            QTest::keyClick(&view, letter == '\n' ? Qt::Key_Return : Qt::Key_Backspace);
        else
            QTest::keyClicks(&view, letter);
    }
    settle();
}

void Driver::showPanel(const QString& title)
{
    const QString place = ui::PanelArea::placeOf(title);
    if (place == "Machine") {
        choose("Device", title == "Cache" ? "Compile cache…" : "Devices and remote GPUs…");
    } else {
        auto& bar = find<QTabBar>(place.isEmpty() ? "Generated code tabs" : "Places");
        for (int index = 0; index < bar.count(); ++index) {
            if (bar.tabText(index) == (place.isEmpty() ? title : place))
                QTest::mouseClick(&bar, Qt::LeftButton, {}, bar.tabRect(index).center());
        }
    }
    if (lookUp<QAbstractButton>(title + " view") != nullptr)
        click(title + " view");
    settle();
    static_cast<void>(find(title + " panel"));
}

void Driver::clickRow(const QString& table, int row, Qt::KeyboardModifiers modifiers)
{
    auto& view = find<QAbstractItemView>(table);
    const QModelIndex index = view.model()->index(row, 0);
    if (!index.isValid())
        abandon(QString("'%1' has no row %2").arg(table).arg(row));
    view.scrollTo(index);
    QTest::mouseClick(view.viewport(), Qt::LeftButton, modifiers, view.visualRect(index).center());
    settle();
}

void Driver::answerFileDialog(const QString& path)
{
    auto* dialog = qobject_cast<QFileDialog*>(QApplication::activeModalWidget());
    if (dialog == nullptr)
        abandon("no file is being asked for");
    dialog->findChild<QLineEdit*>("fileNameEdit")->setText(path);
    static_cast<QDialog*>(dialog)->accept();
    settle();
}

void Driver::photograph(const QString& name)
{
    const QString pictures = qEnvironmentVariable("KSMITH_TOUR_DIR");
    if (pictures.isEmpty())
        return;
    QTest::qWait(100);
    QWidget* dialog = QApplication::activeModalWidget();
    QVERIFY((dialog != nullptr ? dialog : &window)->grab().save(pictures + "/tour-" + name + ".png"));
}

void Driver::drop(const QString& name, const QString& path)
{
    QMimeData dropped;
    dropped.setUrls({QUrl::fromLocalFile(path)});
    QDragEnterEvent enter({5, 5}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
    QDropEvent release({5, 5}, Qt::CopyAction, &dropped, Qt::LeftButton, {});
    const auto* area = lookUp<QAbstractScrollArea>(name);
    QWidget* target = area != nullptr ? area->viewport() : &find(name);
    QApplication::sendEvent(target, &enter);
    QApplication::sendEvent(target, &release);
    settle();
}
} // namespace ks::test
