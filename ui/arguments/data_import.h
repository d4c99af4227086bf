#pragma once
#include <QString>
#include <string>

class QWidget;

namespace ks::ui {
class Workbench;

inline const char* const kDataFileFilter = "Arrays and images (*.npy *.npz *.csv *.tsv *.txt *.png);;All files (*)";

/// Fills an argument of the current document from an .npy, .npz, CSV or PNG file, asking which member of an archive.
void importData(Workbench& bench, QWidget* parent, const std::string& argument, const QString& path);
} // namespace ks::ui
