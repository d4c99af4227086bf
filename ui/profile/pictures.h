#pragma once
#include "core/api/execute.h"

#include <QScrollArea>

class QGridLayout;

namespace ks::ui {
class Bars;
class Chart;
class MemoryDiagram;

/// What the pictures need of one run.
struct Pictured {
    QString name;
    const RunReport* report = nullptr;
    const Diagnosis* diagnosis = nullptr; ///< May be null.
    std::string source;
};

/// The pictures of a profile, in as many columns as fit.
class Pictures : public QScrollArea {
public:
    Pictures();
    void present(const Pictured& run, const Pictured* baseline = nullptr);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    void arrange();

    Bars* m_units;
    MemoryDiagram* m_memory;
    Bars* m_lines;
    Bars* m_stalls;
    Chart* m_roofline;
    Chart* m_samples;
    QGridLayout* m_grid;
    std::vector<QWidget*> m_tiles; ///< Each picture under its title, in the order above.
};
} // namespace ks::ui
