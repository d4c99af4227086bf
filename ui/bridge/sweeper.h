#pragma once
#include "core/api/sweep.h"
#include "ui/bridge/document.h"

#include <QPointer>

namespace ks::ui {
class Workbench;

/// The latest sweep, which fills in as its points finish. Changes are Aspect::Sweep.
class Sweeper : public QObject {
public:
    explicit Sweeper(Workbench& bench);

    [[nodiscard]] const api::Sweep& sweep() const { return m_sweep; }
    [[nodiscard]] int finishedPoints() const;
    /// Rises with each change of the sweep.
    [[nodiscard]] int revision() const { return m_revision; }

    /// Sweeps the current document, on the chosen device and on every other card like it.
    void start(const std::vector<api::SweepAxis>& axes);
    /// Shows a recorded sweep, unless a job is under way.
    void present(api::Sweep sweep, Document* document);
    /// Runs the points that a stop left out.
    void resume();
    /// Writes a point's values back into the document that was swept.
    void apply(int point);
    [[nodiscard]] bool canApply() const { return !m_document.isNull(); }

private:
    void announce(Aspects aspects);
    void takePoint(int index, const api::SweepPoint& point);

    Workbench& m_bench;
    api::Sweep m_sweep;
    int m_revision = 0;
    QPointer<Document> m_document;
};
} // namespace ks::ui
