#pragma once
#include "ui/widgets/controls.h"

#include <QStackedLayout>

namespace ks::ui {
/// A panel that shows either its contents or, while it has none, what to do to get some.
class Page : public QWidget {
public:
    explicit Page(const QString& icon);

    void setContents(QLayout* contents);
    void showContents();
    void showEmpty(const QString& text, const QString& action = {}, const Callback& clicked = {});

    /// Has refresh() called: now, or for a hidden page when it is next shown.
    void invalidate();

    /// A splitter decides a page's size. Asking by width would wrap every hidden page's text anew at each change.
    [[nodiscard]] bool hasHeightForWidth() const override { return false; }
    [[nodiscard]] int heightForWidth(int /*width*/) const override { return -1; }
    [[nodiscard]] QSize sizeHint() const override { return m_stack->sizeHint(); }

protected:
    virtual void refresh() {}
    void showEvent(QShowEvent* event) override;

private:
    QStackedLayout* m_stack;
    QLabel* m_hint;
    QHBoxLayout* m_action;
    bool m_stale = true;
};
} // namespace ks::ui
