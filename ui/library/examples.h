// The kernels that are built into the program from resources/examples.
#pragma once
#include <QString>
#include <vector>

class QWidget;

namespace ks::ui {
class Workbench;

struct Example {
    QString file;
    QString group;
    QString title;
    QString summary;
};
[[nodiscard]] std::vector<Example> examples();

/// Opens an unsaved copy of a kernel with its set-ups, or a copy of a session.
void openExample(Workbench& bench, const QString& file);
void openTemplate(Workbench& bench, const QString& file);
void showGallery(Workbench& bench, QWidget* parent);
} // namespace ks::ui
