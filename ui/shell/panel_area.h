#pragma once
#include "ui/bridge/workbench.h"

#include <QTabWidget>

class QMenu;

namespace ks::ui {
/// The tabs below the editor, and those beside it. After a run it turns to the one that has the news.
class PanelArea : public QTabWidget {
public:
    PanelArea(Workbench& bench, const std::function<void()>& enlarge);

    /// The generated code's tabs, for the window to place.
    [[nodiscard]] QTabWidget* codeTabs() const { return m_code; }
    void show(Panel panel);
    /// The titles of both groups' tabs, in lower case.
    [[nodiscard]] static QStringList names();
    void show(const QString& name);
    void addViewActions(QMenu& menu);

private:
    void showNews(const Document& document);
    void countProblems();

    Workbench& m_bench;
    QTabWidget* m_code;
};
} // namespace ks::ui
