// From a NumPy formula to a file that Numba would accept.
#pragma once
#include <QStringList>

namespace ks::ui {
struct UfuncRecipe {
    QString name;
    QStringList inputs;
    QString body; ///< An expression, or statements that return. NumPy's function names may be used.
    QStringList dtypes;
};

/// The names that a body reads before it sets them, in order.
[[nodiscard]] QStringList inputsOf(const QString& body);
[[nodiscard]] QString ufuncSource(const UfuncRecipe& recipe);
} // namespace ks::ui
