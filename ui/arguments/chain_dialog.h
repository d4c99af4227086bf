#pragma once
#include <QString>
#include <string>

class QWidget;

namespace ks::ui {
class Document;

/// Opens the dialog in which a set-up's launches are chained.
void editChain(Document& document, QWidget* parent);
/// A grid or block as typed ("16x16", "(16, 16)"), as a Geometry spells it ("16,16").
[[nodiscard]] std::string geometryText(const QString& typed);
} // namespace ks::ui
