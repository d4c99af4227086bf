// The name filters of the dialogs that open and save arrays, made from data::arrayFormats().
#pragma once
#include <QString>

namespace ks::ui {
[[nodiscard]] QString filterForOpeningArrays();
[[nodiscard]] QString filterForSavingArrays();
} // namespace ks::ui
