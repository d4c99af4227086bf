#pragma once
#include "ui/bridge/workbench.h"

#include <QTabWidget>

class QMenu;
class QStackedWidget;
class QToolButton;

namespace ks::ui {
class PlaceBar;

/// The panels below the editor, and the tabs beside it. The panels are grouped into places, in the order in which
/// people work. After a run it turns to the panel that has the news.
class PanelArea : public QWidget {
public:
    PanelArea(Workbench& bench, const std::function<void()>& enlarge);

    /// The generated code's tabs, for the window to place.
    [[nodiscard]] QTabWidget* codeTabs() const { return m_code; }
    void show(Panel panel);
    /// The names of the panels, the places and the code tabs, in lower case.
    [[nodiscard]] static QStringList names();
    void show(const QString& name);
    /// The title of the place that holds the panel of that name; empty if there is no such panel.
    [[nodiscard]] static QString placeOf(const QString& name);
    void addViewActions(QMenu& menu);

private:
    void turnTo(int panel);
    void showNews(const Document& document);
    void showFirstCode();

    Workbench& m_bench;
    QTabWidget* m_code;
    PlaceBar* m_places;
    QStackedWidget* m_panels;
    std::vector<QToolButton*> m_buttons; ///< One for each panel.
    std::vector<int> m_lastPanels;       ///< For each place, the panel that it showed last.
    bool m_showsCudaFile = false;
};
} // namespace ks::ui
