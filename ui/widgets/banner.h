#pragma once
#include "ui/widgets/controls.h"

namespace ks::ui {
/// A tinted strip with a message and the buttons that answer it. Hidden while it has nothing to say.
class Banner : public QWidget {
public:
    explicit Banner(const QString& name);

    /// Replaces the message and removes the buttons; an empty text hides the banner.
    void say(Tone tone, const QString& text);
    void offer(const QString& title, const Callback& clicked, const QString& icon = {});
    void offerDismissal();
    /// Puts the buttons under the text, for narrow places.
    void stackButtons();

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Tone m_tone = Tone::Accent;
    QLabel* m_text;
    QHBoxLayout* m_buttons;
    QBoxLayout* m_layout;
};
} // namespace ks::ui
