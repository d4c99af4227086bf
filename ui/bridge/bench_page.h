#pragma once
#include "ui/bridge/workbench.h"
#include "ui/widgets/page.h"

namespace ks::ui {
/// A panel that refreshes itself, while it is on screen, whenever one of `aspects` changes.
class BenchPage : public Page {
public:
    BenchPage(Workbench& bench, const QString& icon, Aspects aspects) : Page(icon), m_bench(bench)
    {
        bench.watch(this, aspects, [this] { invalidate(); });
    }

protected:
    [[nodiscard]] Workbench& bench() const { return m_bench; }
    [[nodiscard]] Document& document() const { return m_bench.document(); }

private:
    Workbench& m_bench;
};
} // namespace ks::ui
