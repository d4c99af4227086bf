#include "ui/library/examples.h"

#include "core/data/file_io.h"
#include "ui/bridge/session_log.h"
#include "ui/bridge/workbench.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/controls.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QListWidget>

namespace ks::ui {
namespace {
std::string resourceText(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : std::string();
}

bool isSessionFile(const QString& file)
{
    return file.endsWith(store::kSessionExtension.data());
}

void openBuiltIn(Workbench& bench, const QString& path)
{
    const std::string setups = resourceText(QString::fromStdString(store::setupPath(path.toStdString())));
    bench.add({QFileInfo(path).fileName().toStdString(), resourceText(path)},
              setups.empty() ? store::SetupFile() : store::decodeSetups(setups));
}

class Gallery : public QDialog {
public:
    Gallery(Workbench& bench, QWidget* parent) : QDialog(parent)
    {
        QString group;
        for (const Example& example : examples()) {
            if (std::exchange(group, example.group) != example.group) {
                auto* heading = new QListWidgetItem(group, m_list);
                QFont bold = font();
                bold.setBold(true);
                heading->setFont(bold);
                heading->setForeground(theme().muted);
                heading->setFlags(Qt::NoItemFlags);
                m_rows.emplace_back();
            }
            m_list->addItem("   " + example.title);
            m_rows.push_back(example);
        }
        m_list->setFixedWidth(m_list->sizeHintForColumn(0) + 30);
        m_preview->setFrameShape(QFrame::StyledPanel);
        m_summary->setMinimumHeight(2 * fontMetrics().lineSpacing());
        m_summary->setAlignment(Qt::AlignTop);
        layOutDialog(this, "Examples", row({m_list, {column({m_title, m_summary, {m_preview, 1}}), 1}}, 0, 14),
                     "Open the example");
        connect(m_list, &QListWidget::currentRowChanged, this, [this](int row) { preview(m_rows[row]); });
        connect(m_list, &QListWidget::itemDoubleClicked, this, &QDialog::accept);
        connect(this, &QDialog::accepted, &bench,
                [this, &bench] { openExample(bench, m_rows[m_list->currentRow()].file); });
        m_list->setCurrentRow(1);
        resize(920, 640);
    }

private:
    void preview(const Example& example)
    {
        m_title->setText(example.title);
        m_summary->setText(example.summary);
        m_preview->setLanguage(example.file.endsWith(".cu") ? Language::Cuda : Language::Python);
        m_preview->showCode(isSessionFile(example.file) ? std::string() : resourceText(":/examples/" + example.file));
        m_preview->setFirstVisibleLine(0);
    }

    QListWidget* m_list = named(new QListWidget, "Examples");
    QLabel* m_title = makeHeading({});
    QLabel* m_summary = makeParagraph({}, Tone::Muted);
    CodeView* m_preview = new CodeView("Preview of the example", Language::Python);
    std::vector<Example> m_rows;
};
} // namespace

std::vector<Example> examples()
{
    std::vector<Example> all;
    const QJsonArray entries =
        QJsonDocument::fromJson(QByteArray::fromStdString(resourceText(":/examples/gallery.json"))).array();
    all.reserve(entries.size());
    for (const auto& item : entries) {
        const QJsonObject entry = item.toObject();
        all.push_back({entry["file"].toString(), entry["group"].toString(), entry["title"].toString(),
                       entry["summary"].toString()});
    }
    // A session that is put in the folder needs no entry.
    for (const QFileInfo& session : QDir(":/examples").entryInfoList({"*.ksession"})) {
        all.push_back({session.fileName(), "Sessions", "Profiling session: " + session.baseName(),
                       "Runs that were recorded on a GPU. They open in the Session panel, where they can be compared "
                       "and restored with no GPU."});
    }
    return all;
}

void openExample(Workbench& bench, const QString& file)
{
    if (!isSessionFile(file)) {
        openBuiltIn(bench, ":/examples/" + file);
        return;
    }
    // The first release added the user's own runs to its copy in "examples", so that one is left alone.
    const QString copy = stateFolder() + "/example-sessions/" + file;
    const auto write = [file, copy] {
        QDir().mkpath(QFileInfo(copy).path());
        data::writeFileAtomically(copy.toStdString(), resourceText(":/examples/" + file));
    };
    bench.disk().post(&bench, {}, write, [&bench, copy] { bench.session().open(copy, true); });
}

void openTemplate(Workbench& bench, const QString& file)
{
    openBuiltIn(bench, ":/examples/templates/" + file);
}

void showGallery(Workbench& bench, QWidget* parent)
{
    openDialog(new Gallery(bench, parent));
}
} // namespace ks::ui
