// Measures the window's start-up, its idle memory, and the longest that its thread is kept from its events.
// Usage: bench_window [EDIT_AND_RUN_CYCLES]
#include "core/data/arguments.h"
#include "ui/bridge/files.h"
#include "ui/bridge/runner.h"
#include "ui/shell/main_window.h"
#include "ui/shell/panel_area.h"
#include "ui/shell/preferences.h"

#include <QAbstractScrollArea>
#include <QApplication>
#include <QScrollBar>
#include <QTemporaryDir>
#include <QTest>
#include <cstdio>
#include <ctime>
#include <unistd.h>

namespace {
using namespace ks;
using namespace ks::ui;

double clockMs(clockid_t clock)
{
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

QByteArray procFile(const QString& path)
{
    QFile file("/proc/" + path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

/// Counts the loading of libraries too.
double msSinceProcessStart()
{
    const QByteArray stat = procFile("self/stat");
    const double ticks = stat.mid(stat.lastIndexOf(')') + 2).split(' ').value(19).toDouble();
    return clockMs(CLOCK_BOOTTIME) - ticks * 1e3 / static_cast<double>(sysconf(_SC_CLK_TCK));
}

double residentMb(const QString& process)
{
    return procFile(process + "/statm").split(' ').value(1).toDouble() * static_cast<double>(getpagesize()) / 1e6;
}

double workersMb()
{
    double total = 0;
    for (const QString& process : QDir("/proc").entryList({"[0-9]*"})) {
        const QByteArray stat = procFile(process + "/stat");
        if (stat.mid(stat.lastIndexOf(')') + 2).split(' ').value(1).toInt() == getpid())
            total += residentMb(process);
    }
    return total;
}

void settle(const Workbench& bench)
{
    do
        QTest::qWait(30);
    while (!bench.isIdle());
}

/// Prints the longest gap between the ticks of a 1 ms timer during `act` and the work that it starts. The processor
/// time within a gap is given too, since on a busy machine the wall time includes waiting for a core.
void measure(const Workbench& bench, const QString& what, const std::function<void()>& act)
{
    std::array last{clockMs(CLOCK_MONOTONIC), clockMs(CLOCK_THREAD_CPUTIME_ID)};
    const double start = last[0];
    std::array longest{0.0, 0.0};
    QTimer ticks;
    ticks.setTimerType(Qt::PreciseTimer);
    QObject::connect(&ticks, &QTimer::timeout, [&] {
        const std::array now{clockMs(CLOCK_MONOTONIC), clockMs(CLOCK_THREAD_CPUTIME_ID)};
        longest = {std::max(longest[0], now[0] - last[0]), std::max(longest[1], now[1] - last[1])};
        last = now;
    });
    ticks.start(1);
    act();
    settle(bench);
    std::printf("%-52s %8.1f %10.1f %9.0f\n", qPrintable(what), longest[0], longest[1],
                clockMs(CLOCK_MONOTONIC) - start);
}

QAbstractScrollArea& viewNamed(const MainWindow& window, const QString& name)
{
    for (QAbstractScrollArea* view : window.findChildren<QAbstractScrollArea*>()) {
        if (view->accessibleName() == name && view->isVisible())
            return *view;
    }
    qFatal("Nothing visible is named %s", qPrintable(name));
}

void scrollThrough(QAbstractScrollArea& view)
{
    constexpr int stops = 40;
    for (int stop = 0; stop <= stops; ++stop) {
        view.verticalScrollBar()->setValue(view.verticalScrollBar()->maximum() / stops * stop);
        QTest::qWait(16);
    }
}

/// Device functions that the kernel all calls, so that every line is typed, printed and compiled.
std::string longFile(int lines)
{
    constexpr int bodyLines = 46;
    std::string text = "from numba import cuda\n";
    std::string calls;
    for (int function = 0; function < lines / (bodyLines + 4); ++function) {
        const std::string name = "step" + std::to_string(function);
        text += "@cuda.jit(device=True)\ndef " + name + "(a, b):\n";
        for (int line = 0; line < bodyLines; ++line)
            text += line % 2 == 0 ? "    a = a * b + b\n" : "    b = b - a * a\n";
        text += "    return a\n";
        calls += "        out[i] += " + name + "(x[i], out[i])\n";
    }
    return text + "@cuda.jit\ndef chain(x, out):\n    i = cuda.grid(1)\n    if i < out.size:\n" + calls;
}

void measureLongFile(Workbench& bench, MainWindow& window, const QString& path)
{
    data::saveSource({path.toStdString(), longFile(5000)});
    measure(bench, "Open, translate and compile 5,000 lines", [&] { bench.files().open(path); });
    measure(bench, "Scroll through them", [&] { scrollThrough(viewNamed(window, "Editor")); });
    measure(bench, "Type in them", [&] {
        emit bench.spanWanted({2001, 100});
        for (const char key : std::string_view(" + abs(b) * cuda.laneid")) {
            QTest::keyClick(&viewNamed(window, "Editor"), key);
            QTest::qWait(key == ' ' ? 400 : 40);
        }
    });
    measure(bench, "Show their PTX", [&] { window.panels().show("ptx"); });
    window.panels().show("cuda");
    measure(bench, "Run them", [&] { bench.runner().run(RunKind::Run); });
    measure(bench, "Check them", [&] { bench.runner().run(RunKind::Check); });
}

void measureCycles(Workbench& bench, int cycles)
{
    Document& document = bench.add({"cycles.py"});
    std::array<double, 2> early{};
    measure(bench, QString("Edit and run %1 times").arg(cycles), [&] {
        for (int cycle = 0; cycle < cycles; ++cycle) {
            document.replaceText("from numba import cuda\n@cuda.jit\ndef fill(a):\n    if cuda.grid(1) < a.size:\n     "
                                 "   a[cuda.grid(1)] = " +
                                 std::to_string(cycle) + '\n');
            bench.runner().run(RunKind::Run);
            settle(bench);
            if (cycle == cycles / 4)
                early = {residentMb("self"), workersMb()};
        }
    });
    std::printf("    after a quarter of them and at the end: window %.0f and %.0f MB, workers %.0f and %.0f MB\n",
                early[0], residentMb("self"), early[1], workersMb());
}

void measureLargeArray(Workbench& bench, MainWindow& window)
{
    const Setup setup{.name = "large",
                      .arguments = {data::parseArgument("a", "uint8[10000,10000]:uniform")},
                      .geometry = {"1", "32"},
                      .timeoutSeconds = 600};
    measure(bench, "Run with an array of 10^8 elements", [&] {
        bench.add({"large.py", "from numba import cuda\n@cuda.jit\ndef touch(a):\n    a[0, cuda.grid(1)] = 1\n"},
                  {{setup}, setup.name});
        bench.runner().run(RunKind::Run);
    });
    measure(bench, "Scroll through it", [&] { scrollThrough(viewNamed(window, "Values")); });
}

void measureLongSession(Workbench& bench, MainWindow& window, const QString& path)
{
    api::Session session;
    api::RunRecord record = recordOf(*bench.document().run(), {});
    for (int run = 0; run < 10'000; ++run, record.summary.median *= 1.0001)
        session.add(record);
    session.setBaseline(1);
    session.saveAs(path.toStdString());
    measure(bench, "Open a session of 10,000 runs", [&] { bench.files().open(path); });
    measure(bench, "Scroll through it", [&] { scrollThrough(viewNamed(window, "Runs")); });
}
} // namespace

int main(int argc, char** argv)
{
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    const QTemporaryDir scratch;
    for (const char* name : {"KSMITH_CACHE_DIR", "XDG_CONFIG_HOME", "XDG_STATE_HOME"})
        qputenv(name, scratch.filePath(name).toUtf8());
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    prepareApplication();
    Workbench bench;
    MainWindow window(bench, false);
    window.resize(1366, 768);
    window.show();
    window.start({}, [] {});
    if (!QTest::qWaitForWindowExposed(&window) ||
        !QTest::qWaitFor([&bench] { return bench.document().translated() != nullptr; }))
        return 1;
    window.repaint();
    std::printf("Up, with an example and its CUDA: %.0f ms (%.0f ms of processor time), on %s\n", msSinceProcessStart(),
                clockMs(CLOCK_PROCESS_CPUTIME_ID), qPrintable(QApplication::platformName()));
    settle(bench);
    std::printf("Idle memory: %.0f MB for the window, %.0f MB for its workers\n\n", residentMb("self"), workersMb());

    std::printf("%-52s %8s %10s %9s\n", "Longest stall, ms", "wall", "processor", "in all");
    measure(bench, "Run the example", [&] { bench.runner().run(RunKind::Run); });
    measure(bench, "Profile it", [&] { bench.runner().run(RunKind::Profile); });
    measure(bench, "Show each panel for the first time", [&] {
        for (const QString& panel : PanelArea::names() + QStringList{"results", "cuda"}) {
            window.panels().show(panel);
            settle(bench);
        }
    });
    measureCycles(bench, argc > 1 ? QByteArray(argv[1]).toInt() : 200);
    measureLongFile(bench, window, scratch.filePath("long.py"));
    measureLargeArray(bench, window);
    measureLongSession(bench, window, scratch.filePath("long.ksession"));
}
