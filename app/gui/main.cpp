#include "core/base/codes.h"
#include "core/base/version.h"
#include "ui/bridge/programs.h"
#include "ui/bridge/runner.h"
#include "ui/library/examples.h"
#include "ui/shell/main_window.h"
#include "ui/shell/panel_area.h"
#include "ui/shell/preferences.h"

#include <QApplication>
#include <QCommandLineParser>
#include <QFileInfo>
#include <cstdio>

namespace {
using namespace ks;
using namespace ks::ui;

struct Options {
    QString file;
    QString example;
    QString setup;
    std::optional<RunKind> run;
    bool runProgram = false;
    bool tune = false;
    QStringList panels;
    QString screenshot;
    QSize size;
    std::optional<ThemeChoice> theme;
};

int complain(Fault fault, const QString& message)
{
    std::fprintf(stderr, "kernelsmith: %s\n", qPrintable(message));
    return static_cast<int>(fault);
}

void describeOptions(QCommandLineParser& parser)
{
    parser.setApplicationDescription("A workbench for GPU kernels. ksmith does the same from a terminal.");
    parser.addPositionalArgument("FILE", "A kernel (.py, .cu) or a session (.ksession).", "[FILE]");
    parser.addOptions(
        {{{"h", "help"}, "Show this text."},
         {"version", "Show the version."},
         {"example", "Open a built-in example, such as matmul.", "NAME"},
         {"setup", "Choose one of the file's set-ups.", "NAME"},
         {"run", "Run the kernel."},
         {"check", "Run it with checks."},
         {"profile", "Profile it."},
         {"tune", "Tune it."},
         {"run-program", "Run the file in your own Python, and record its kernels."},
         {"panel", "Show a panel; may be repeated. One of: " + PanelArea::names().join(", ") + '.', "NAME"},
         {"screenshot", "Save the window's picture once all is done, and exit. Needs no display.", "OUT.png"},
         {"size", "The window's size, such as 1366x768.", "WxH"},
         {"theme", "light or dark, for this start.", "THEME"}});
}

/// Throws Error for a bad value.
Options readOptions(const QCommandLineParser& parser)
{
    const auto require = [](bool holds, const QString& message) {
        if (!holds)
            throw Error(Fault::Usage, codes::kUsage, message.toStdString());
    };
    Options options{.file = parser.positionalArguments().value(0),
                    .setup = parser.value("setup"),
                    .runProgram = parser.isSet("run-program"),
                    .tune = parser.isSet("tune"),
                    .panels = parser.values("panel"),
                    .screenshot = parser.value("screenshot")};
    require(parser.positionalArguments().size() + (parser.isSet("example") ? 1 : 0) <= 1,
            "give one file or one example");
    for (const auto& [flag, kind] :
         {std::pair{"run", RunKind::Run}, {"check", RunKind::Check}, {"profile", RunKind::Profile}}) {
        if (parser.isSet(flag))
            options.run = kind;
    }
    for (const QString& panel : options.panels)
        require(PanelArea::names().contains(panel, Qt::CaseInsensitive),
                "there is no panel '" + panel + "'; choose from " + PanelArea::names().join(", "));
    if (parser.isSet("example")) {
        QStringList names;
        for (const Example& example : examples()) {
            names << example.file;
            if (options.example.isEmpty() && (example.file == parser.value("example") ||
                                              QFileInfo(example.file).baseName() == parser.value("example")))
                options.example = example.file;
        }
        require(!options.example.isEmpty(),
                "there is no example '" + parser.value("example") + "'; choose from " + names.join(", "));
    }
    if (const QString size = parser.value("size"); parser.isSet("size")) {
        options.size = {size.section('x', 0, 0).toInt(), size.section('x', 1).toInt()};
        require(!options.size.isEmpty() && options.size.boundedTo({8192, 8192}) == options.size,
                "--size takes a width and a height, such as 1366x768");
    }
    if (const QString theme = parser.value("theme"); parser.isSet("theme")) {
        require(theme == "light" || theme == "dark", "--theme takes light or dark");
        options.theme = theme == "dark" ? ThemeChoice::Dark : ThemeChoice::Light;
    }
    return options;
}

/// Calls `then` once the workbench has had nothing to do for two looks in a row.
void whenSettled(Workbench& bench, const std::function<void()>& then, bool wasIdle = false)
{
    QTimer::singleShot(20, &bench, [&bench, then, wasIdle] {
        wasIdle&& bench.isIdle() ? then() : whenSettled(bench, then, bench.isIdle());
    });
}

int showWindow(const Options& options)
{
    prepareApplication();
    if (options.theme)
        applyTheme(*options.theme);
    const bool interactive = options.screenshot.isEmpty();
    Workbench bench;
    MainWindow window(bench, interactive);
    if (options.size.isValid() || !interactive)
        window.resize(options.size.isValid() ? options.size : QSize(1366, 768));
    window.show();

    int status = 0;
    QObject::connect(&bench, &Workbench::notice, &window, [&status, interactive](const Diagnostic& notice) {
        if (!interactive && notice.severity == Severity::Error)
            status = complain(Fault::Input, QString::fromStdString(formatDiagnostic(notice)));
    });
    const auto opened = [&] {
        const std::string setup = options.setup.toStdString();
        if (!setup.empty() && bench.document().setups().find(setup) == nullptr) {
            emit bench.notice({.code = codes::kUnknownSetup, .message = "there is no set-up named '" + setup + "'"});
            return;
        }
        bench.document().chooseSetup(setup);
        if (options.runProgram)
            bench.programs().run();
        else if (options.tune)
            bench.runner().tune();
        else if (options.run)
            bench.runner().run(*options.run);
    };
    if (options.example.isEmpty()) {
        window.start(options.file, opened);
    } else {
        openExample(bench, options.example);
        opened();
    }
    const auto photograph = [&] {
        if (!window.grab().save(options.screenshot, "PNG"))
            status = complain(Fault::Environment, "cannot write " + options.screenshot);
        QCoreApplication::exit();
    };
    whenSettled(bench, [&] {
        for (const QString& panel : options.panels)
            window.panels().show(panel);
        if (!interactive)
            whenSettled(bench, photograph);
    });
    QApplication::exec();
    return status;
}
} // namespace

int main(int argc, char** argv)
{
    QCommandLineParser parser;
    Options options;
    {
        // Mistakes and --help must not need a display.
        const QCoreApplication console(argc, argv);
        describeOptions(parser);
        if (!parser.parse(QCoreApplication::arguments()))
            return complain(Fault::Usage, parser.errorText() + " See --help.");
        if (parser.isSet("help") || parser.isSet("version")) {
            std::fputs(qPrintable(parser.isSet("help")
                                      ? parser.helpText()
                                      : "kernelsmith " + QString::fromStdString(std::string(version())) + '\n'),
                       stdout);
            return 0;
        }
        try {
            options = readOptions(parser);
        } catch (const Error& error) {
            return complain(error.fault(), QString::fromStdString(error.diagnostic().message));
        }
    }
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM") && qEnvironmentVariableIsEmpty("DISPLAY") &&
        qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")) {
        if (options.screenshot.isEmpty())
            return complain(Fault::Environment,
                            "there is no display to open the window on; use ksmith in a terminal, or --screenshot");
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    const QApplication application(argc, argv);
    return showWindow(options);
}
