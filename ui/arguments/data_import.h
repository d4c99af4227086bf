#pragma once
#include <QString>
#include <string>

class QWidget;

namespace ks::ui {
class Workbench;

/// Fills an argument of the current document from a data file, asking which member of an archive.
void importData(Workbench& bench, QWidget* parent, const std::string& argument, const QString& path);
} // namespace ks::ui
