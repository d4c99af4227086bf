// Works the real window as a user would, finding each control by the name that a screen reader speaks.
#pragma once
#include "tests/support/suite.h"
#include "ui/bridge/workbench.h"
#include "ui/shell/main_window.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/table.h"

#include <QApplication>
#include <QTemporaryDir>

/// Fails with both texts unless the first contains the second.
#define KS_VERIFY_HAS(whole, part)                                                                                     \
    do {                                                                                                               \
        const QString wholeText = (whole);                                                                             \
        QVERIFY2(wholeText.contains(part), qPrintable("no '" + QString(part) + "' in: " + wholeText.left(1500)));      \
    } while (false)

namespace ks::test {
inline constexpr const char* kScaleKernel = R"(from numba import cuda

@cuda.jit
def scale(x, factor, out):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = x[i] * factor
)";

/// A window on the simulator. Each action returns once the work that it started is done. A control that is missing,
/// hidden or disabled fails the test.
class Driver {
public:
    explicit Driver(bool remember = false);

    void settle();
    [[nodiscard]] ui::Document& document() const { return bench.document(); }
    /// Opens a text as an unsaved file, with arguments as the command line spells them ("x=float32[8]:arange").
    void load(const std::string& text, const QStringList& arguments = {}, const std::string& name = "kernel.py");
    /// The kernel that most tests use: out = x * 2 over 0 to 99.
    void loadScale();
    void openExample(const QString& file);
    [[nodiscard]] QString write(const QString& name, const QByteArray& contents) const;
    [[nodiscard]] bool hasCompiler() const;

    /// The newest visible widget of that name and type, or null.
    template <typename Widget = QWidget>
    [[nodiscard]] Widget* lookUp(const QString& name) const
    {
        return static_cast<Widget*>(
            search(name, [](QWidget* widget) { return dynamic_cast<Widget*>(widget) != nullptr; }));
    }
    template <typename Widget = QWidget>
    [[nodiscard]] Widget& find(const QString& name) const
    {
        auto* widget = lookUp<Widget>(name);
        if (widget == nullptr)
            abandon("nothing visible is named '" + name + "'");
        return *widget;
    }
    [[nodiscard]] ui::CodeView& editor() const { return find<ui::CodeView>("Editor"); }
    /// A label's, field's or code view's text, a combo box's choice, a table's rows with "|" between the cells, or
    /// else the description that a screen reader speaks.
    [[nodiscard]] QString read(const QString& name) const;
    /// The text of one element in Results, by selecting it: "out[3] = 6".
    [[nodiscard]] QString element(int position);

    void click(const QString& name);
    void choose(const QString& combo, const QString& item);
    /// Replaces the text of a field or a spin box.
    void fill(const QString& name, const QString& text);
    /// An item of the menu that a button opens.
    void pick(const QString& button, const QString& item);
    /// An item of the menu bar: command("Edit", "Undo").
    void command(const QString& menu, const QString& item);
    void press(const QString& keys);
    /// Into the editor; "\n" is Enter and "\b" is Backspace.
    void type(const QString& text);
    void showPanel(const QString& title);
    void clickRow(const QString& table, int row, Qt::KeyboardModifiers modifiers = {});
    void answerFileDialog(const QString& path);
    void drop(const QString& name, const QString& path);

    /// Saves the picture of the open dialog, or else of the window, if KSMITH_TOUR_DIR names a folder.
    void photograph(const QString& name);

    QTemporaryDir folder;
    ui::Workbench bench;
    ui::MainWindow window;

private:
    [[nodiscard]] QWidget* search(const QString& name, const std::function<bool(QWidget*)>& fits) const;
    [[noreturn]] void abandon(const QString& why) const;
    void trigger(QMenu& menu, const QString& item);
};

/// Ends a test function that a Driver gave up on, which has already been reported as a failure.
struct Abandoned {};
} // namespace ks::test
