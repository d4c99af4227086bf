#include "ui/program/command_row.h"

#include "ui/bridge/programs.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/session_log.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/format.h"

#include <QDateTime>
#include <QMenu>

namespace ks::ui {
namespace {
void fillRecordings(Workbench& bench, QWidget* panel, QMenu& menu)
{
    const std::shared_ptr<const api::Recording>& shown = bench.programs().recording();
    for (const auto& [id, program] : bench.session().listing()->recordings) {
        QStringList words{QDateTime::fromSecsSinceEpoch(program.time).toString("yyyy-MM-dd HH:mm ")};
        for (std::size_t word = 1; word < program.command.size(); ++word)
            words << qs(program.command[word]).replace('&', "&&");
        QAction* item = addItem(menu, words.join(' ').left(90), [&bench, id = id] { bench.programs().show(id); });
        item->setCheckable(true);
        item->setChecked(shown && shown->id == id);
    }
    menu.addSeparator();
    const auto remove = [&bench, panel, shown] {
        confirm(panel, "Delete this recording from the session?", "Delete", [&bench, id = shown->id] {
            bench.session().change([id](api::Session& session) { session.removeRecording(id); });
            bench.programs().showLatest();
        });
    };
    addItem(menu, "Delete this recording…", remove, shown && !bench.programs().isRunning());
}
} // namespace

QLayout* makeCommandRow(Workbench& bench, QWidget* panel)
{
    Programs& programs = bench.programs();
    QComboBox* python = narrowed(makeCombo("Interpreter", {}), 22);
    python->setToolTip("The Python that has your packages. NumPy expressions run in it too.");
    QLineEdit* arguments = makeField("Program and arguments", "train.py --epochs 1, or -m pytest");
    QCheckBox* check = makeCheck("Check launches");
    check->setToolTip("Looks for races, overruns and unset memory in every launch.");
    QPushButton* run = makeButton(
        "Run", [&programs] { programs.run(); }, "run");
    run->setAccessibleName("Run the command");

    const auto refresh = [=, &bench, &programs] {
        if (!panel->isVisible())
            return;
        showItems(python, programs.interpreters() << "Another…", 0);
        showText(arguments, programs.arguments());
        check->setChecked(programs.checks());
        run->setEnabled(!bench.runner().isBusy() && !bench.document().isCuda());
    };
    QObject::connect(python, &QComboBox::activated, panel, [=, &programs](int index) {
        const QString chosen = python->itemText(index);
        python->setCurrentIndex(0);
        if (index < python->count() - 1)
            programs.chooseInterpreter(chosen);
        else
            askFile(panel, FileUse::Open, "Python interpreter", {}, "Interpreters (python*)",
                    [&programs](const QString& path) { programs.chooseInterpreter(path); });
    });
    QObject::connect(arguments, &QLineEdit::textEdited, &programs, &Programs::setArguments);
    QObject::connect(arguments, &QLineEdit::returnPressed, &programs, &Programs::run);
    QObject::connect(check, &QCheckBox::clicked, &programs, &Programs::setChecks);
    bench.watch(panel, Aspect::File | Aspect::Activity | Aspect::Devices, refresh);
    onShown(panel, refresh);
    return toolRow(
        {python, {arguments, 1}, check, run, makeMenuButton("more", "Recordings", [&bench, panel](QMenu& menu) {
             fillRecordings(bench, panel, menu);
         })});
}
} // namespace ks::ui
