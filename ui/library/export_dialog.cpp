#include "core/api/export.h"
#include "core/base/codes.h"
#include "ui/bridge/devices.h"
#include "ui/bridge/runner.h"
#include "ui/bridge/wording.h"
#include "ui/library/panels.h"
#include "ui/widgets/banner.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/format.h"

#include <QDir>
#include <QListWidget>

namespace ks::ui {
namespace {
constexpr std::size_t kMostPreviewedBytes = 256 << 10;

Language previewLanguage(const QString& file)
{
    const QString suffix = QFileInfo(file).suffix();
    if (QStringList{"cu", "cuh", "h", "c", "cpp"}.contains(suffix))
        return Language::Cuda;
    return suffix == "py" ? Language::Python : suffix == "ptx" ? Language::Assembly : Language::Plain;
}

class ExportDialog : public QDialog {
public:
    ExportDialog(Workbench& bench, QWidget* parent)
        : QDialog(parent), m_bench(bench), m_source(bench.document().source())
    {
        m_target->addItems(
            {"CUDA C++ and a header", "CMake library", "CuPy module", "PyTorch operator", "PTX", "Cubin"});
        listSetups(bench.document());
        m_setupList->setMaximumHeight(130);
        m_preview->setFrameShape(QFrame::StyledPanel);
        m_name->setPlaceholderText(qs(bench.document().setup().kernel).section('<', 0, 0));
        const QDir beside = bench.document().path().isEmpty() ? QDir::home() : QFileInfo(bench.document().path()).dir();
        m_folder->setText(beside.filePath(QFileInfo(bench.document().title()).baseName() + "_export"));
        QToolButton* browse = makeToolButton("open", "Choose the folder", [this] {
            askFile(this, FileUse::Folder, "Export to", {}, {},
                    [this](const QString& path) { m_folder->setText(path); });
        });
        QWidget* choices = boxed(column({makeHeading("Export as"),
                                         m_target,
                                         m_summary,
                                         makeHeading("Set-ups"),
                                         m_setupList,
                                         form({{"Name", m_name}, {"Architectures", m_architectures}}),
                                         makeHeading("Files"),
                                         {m_fileList, 1}},
                                        0, 8));
        choices->setFixedWidth(290);
        m_write = layOutDialog(this, "Export",
                               column({{row({choices, {column({m_state, {m_preview, 1}}), 1}}, 0, 14), 1},
                                       row({makeLabel("Folder", Tone::Muted), {m_folder, 1}, browse})},
                                      0, 12),
                               "Export");
        resize(1040, 660);

        m_pause.setSingleShot(true);
        connect(&m_pause, &QTimer::timeout, this, [this] { build(); });
        connect(m_setupList, &QListWidget::itemChanged, this, [this] { changeRequest(); });
        connect(m_fileList, &QListWidget::currentRowChanged, this, [this](int row) { preview(row); });
        changeRequest();
    }

    ~ExportDialog() override
    {
        if (m_building)
            m_bench.runner().stop();
    }

    void accept() override
    {
        const QString typed = m_folder->text().trimmed();
        const std::string folder = (typed.startsWith("~/") ? QDir::home().filePath(typed.mid(2)) : typed).toStdString();
        m_bench.disk().post(
            this, {}, [files = m_files, folder] { return api::exportConflicts(*files, folder); },
            [this, folder](const std::vector<std::string>& conflicts) {
                QStringList names;
                for (const std::string& name : conflicts)
                    names << qs(name);
                if (names.isEmpty())
                    write(folder, false);
                else
                    confirm(this, "The folder already has other versions of " + names.join(", ") + ". Replace them?",
                            "Replace", [this, folder] { write(folder, true); });
            },
            [this](const Diagnostic& failure) { m_state->say(Tone::Error, explain(failure)); });
    }

private:
    void listSetups(const Document& document)
    {
        const auto add = [this](const QString& title, const Setup& setup, bool ticked) {
            (new QListWidgetItem(title, m_setupList))->setCheckState(ticked ? Qt::Checked : Qt::Unchecked);
            m_setups.push_back(setup);
        };
        for (const Setup& setup : document.setups().setups)
            add(qs(setup.name), setup, setup.name == document.setup().name);
        for (const Specialisation& other : document.specialisations()) {
            if (std::none_of(m_setups.begin(), m_setups.end(),
                             [&](const Setup& listed) { return listed.arguments == other.setup.arguments; }))
                add(qs(other.signature), other.setup, false);
        }
    }

    [[nodiscard]] api::ExportTarget target() const { return api::exportTargets()[m_target->currentIndex()]; }

    void changeRequest()
    {
        m_summary->setText(asSentence(std::string(api::exportTargetSummary(target()))));
        m_architectures->setEnabled(target() == api::ExportTarget::Ptx || target() == api::ExportTarget::Cubin ||
                                    target() == api::ExportTarget::Cmake);
        m_write->setEnabled(false);
        m_pause.start(120);
        ++m_request;
    }

    void build()
    {
        if (m_bench.runner().isBusy()) {
            m_pause.start();
            return;
        }
        const Device device = m_bench.devices().current();
        api::ExportRequest request{.source = m_source,
                                   .target = target(),
                                   .name = m_name->text().trimmed().toStdString(),
                                   .device = device.info.id};
        for (int row = 0; row < m_setupList->count(); ++row) {
            if (m_setupList->item(row)->checkState() == Qt::Checked)
                request.setups.push_back(m_setups[row]);
        }
        for (const QString& arch : m_architectures->text().replace(',', ' ').split(' ', Qt::SkipEmptyParts))
            request.architectures.push_back(arch.toStdString());
        if (request.setups.empty()) {
            present({.fault = Fault::Usage, .diagnostics = {{.message = "tick at least one set-up"}}});
            return;
        }
        if (request.target == api::ExportTarget::Cmake) {
            m_state->say(Tone::Accent, "Running the kernel, for the outputs that the self-test expects…");
            m_bench.runner().forgetArrays(*device.engine);
        }
        m_building = true;
        const auto done = [self = QPointer(this), number = m_request, &bench = m_bench](api::Export made) {
            emit bench.changed(Aspect::Run);
            if (self)
                self->m_building = false;
            if (self && self->m_request == number)
                self->present(std::move(made));
        };
        m_bench.runner().start(
            "Preparing the export", [request](const Task& task) { return api::makeExport(request, *task.engine); },
            done, [done](const Diagnostic& failure) { done({.fault = Fault::Input, .diagnostics = {failure}}); });
    }

    void present(api::Export made)
    {
        // The kernel's own warnings are in Problems. Those about what the export leaves out belong here.
        if (made.fault == Fault::None)
            std::erase_if(made.diagnostics, [](const Diagnostic& each) {
                return each.code != codes::kNotExportable && each.code != codes::kScheduleIgnored;
            });
        const Diagnostic* problem = worstOf(made.diagnostics);
        m_state->say(made.fault != Fault::None ? Tone::Error : Tone::Warning,
                     problem != nullptr ? explain(*problem) : QString());
        m_fileList->clear();
        m_files = std::make_shared<std::vector<api::ExportedFile>>(std::move(made.files));
        for (const api::ExportedFile& file : *m_files)
            m_fileList->addItem(qs(file.name));
        m_fileList->setCurrentRow(0);
        m_write->setEnabled(!m_files->empty());
    }

    void preview(int row)
    {
        const api::ExportedFile* file = row >= 0 ? &(*m_files)[row] : nullptr;
        const bool readable = file != nullptr && !file->binary && file->content.size() <= kMostPreviewedBytes;
        m_preview->setLanguage(readable ? previewLanguage(qs(file->name)) : Language::Plain);
        m_preview->showCode(readable          ? file->content
                            : file != nullptr ? formatBytes(std::ssize(file->content)).toStdString() + ", not shown."
                                              : "");
        m_preview->setFirstVisibleLine(0);
    }

    void write(const std::string& folder, bool overwrite)
    {
        m_bench.disk().post(
            this, {}, [files = m_files, folder, overwrite] { api::writeExport(*files, folder, overwrite); },
            [this, folder] {
                emit m_bench.notice(
                    {.severity = Severity::Note,
                     .message = "exported " + plural(std::ssize(*m_files), "file").toStdString() + " to " + folder});
                done(Accepted);
            },
            [this](const Diagnostic& failure) { m_state->say(Tone::Error, explain(failure)); });
    }

    Workbench& m_bench;
    SourceFile m_source;
    std::vector<Setup> m_setups; ///< One for each row of m_setupList.
    std::shared_ptr<const std::vector<api::ExportedFile>> m_files;
    QTimer m_pause;
    int m_request = 0; ///< Rises with each change, so that an answer to an earlier request is dropped.
    bool m_building = false;

    QComboBox* m_target = makeCombo("Export as", {}, [this] { changeRequest(); });
    QLabel* m_summary = makeParagraph({}, Tone::Muted);
    QListWidget* m_setupList = named(new QListWidget, "Set-ups to export");
    QLineEdit* m_name = makeField("Name of the export", {}, [this] { changeRequest(); });
    QLineEdit* m_architectures = makeField("Architectures", "the device's", [this] { changeRequest(); });
    QListWidget* m_fileList = named(new QListWidget, "Exported files");
    Banner* m_state = new Banner("State of the export");
    CodeView* m_preview = new CodeView("Preview of the export", Language::Cuda);
    QLineEdit* m_folder = makeField("Folder", {});
    QPushButton* m_write = nullptr;
};
} // namespace

void showExport(Workbench& bench, QWidget* parent)
{
    openDialog(new ExportDialog(bench, parent));
}
} // namespace ks::ui
