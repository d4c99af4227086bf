#include "ui/bridge/bench_page.h"
#include "ui/bridge/wording.h"
#include "ui/library/panels.h"
#include "ui/widgets/code_view.h"
#include "ui/widgets/format.h"
#include "ui/widgets/table.h"

#include <QDateTime>

namespace ks::ui {
namespace {
class CachePanel : public BenchPage {
public:
    explicit CachePanel(Workbench& bench) : BenchPage(bench, "chip", Aspect::Compile | Aspect::Run)
    {
        m_table->onSelected([this](int row) { inspect(m_contents->entries[row].key); });
        const auto clearAll = [this] {
            confirm(this, "Remove every compiled kernel from the cache? Each is compiled again when it is next needed.",
                    "Clear", [this] { clear({}); });
        };
        const auto remove = [this] {
            if (const int row = m_table->currentRow(); row >= 0)
                clear(m_contents->entries[row].key);
        };
        setContents(column({toolRow({{m_summary, 1},
                                     makeButton("Remove the entry", remove),
                                     makeButton("Clear the cache", clearAll, "remove")}),
                            {split(Qt::Horizontal, {{m_table, 6}, {m_source, 5}}), 1}},
                           0, 0));
    }

private:
    void refresh() override
    {
        bench().compileQueue().post(
            this, "list",
            [engine = bench().compiler()] { return std::make_shared<api::CacheContents>(engine->cacheContents()); },
            [this](std::shared_ptr<api::CacheContents> contents) { present(std::move(contents)); },
            [this](const Diagnostic& failure) { showEmpty(explain(failure), "Try again", [this] { invalidate(); }); });
    }

    void present(std::shared_ptr<const api::CacheContents> contents)
    {
        m_contents = std::move(contents);
        m_table->setRows(static_cast<int>(m_contents->entries.size()), [contents = m_contents](int row) -> Row {
            const api::CacheEntry& entry = contents->entries[row];
            return {{qs(entry.kernel)},
                    {qs(entry.arch)},
                    bytesCell(entry.bytes),
                    countCell(entry.hits),
                    {.text = QDateTime::fromSecsSinceEpoch(entry.lastUsed).toString("yyyy-MM-dd HH:mm"),
                     .value = entry.lastUsed},
                    {.text = qs(entry.options), .tone = Tone::Muted}};
        });
        if (m_contents->entries.empty()) {
            showEmpty("The cache is empty. Each kernel that is compiled is kept here, for this window and the command "
                      "line alike.");
            return;
        }
        showContents();
        m_summary->setText(plural(std::ssize(m_contents->entries), "kernel") + ", " + formatBytes(m_contents->bytes) +
                           " of " + formatBytes(m_contents->capacity) + ", in " + qs(m_contents->path));
        m_table->selectRow(0);
    }

    void inspect(const std::string& key)
    {
        bench().compileQueue().post(
            this, "source", [engine = bench().compiler(), key] { return engine->cachedSource(key); },
            [this](const std::string& source) { m_source->showCode(source); },
            [this](const Diagnostic& failure) { m_source->showCode("// " + failure.message); });
    }

    void clear(const std::string& key)
    {
        bench().compileQueue().post(
            this, {}, [engine = bench().compiler(), key] { engine->clearCache(key); }, [this] { invalidate(); });
    }

    QLabel* m_summary = named(makeElided(), "Size of the cache");
    Table* m_table = new Table("Cached kernels", {"Kernel", "Arch", "Size", "Hits", "Last used", "Options"}, 5);
    CodeView* m_source = new CodeView("Source of the cached kernel", Language::Cuda);
    std::shared_ptr<const api::CacheContents> m_contents;
};
} // namespace

QWidget* makeCachePanel(Workbench& bench)
{
    return new CachePanel(bench);
}
} // namespace ks::ui
