#include "ui/library/ufunc_source.h"

#include <QMap>
#include <QRegularExpression>

namespace ks::ui {
namespace {
QRegularExpression unicodePattern(const QString& text)
{
    return QRegularExpression(text,
                              QRegularExpression::UseUnicodePropertiesOption | QRegularExpression::MultilineOption);
}

/// NumPy's functions on scalars, as a kernel spells them. Any other name is left for the compiler to judge.
QString scalarSpelling(const QString& function)
{
    static const QMap<QString, QString> renamed{
        {"arcsin", "math.asin"},   {"arccos", "math.acos"},   {"arctan", "math.atan"},   {"arctan2", "math.atan2"},
        {"arcsinh", "math.asinh"}, {"arccosh", "math.acosh"}, {"arctanh", "math.atanh"}, {"abs", "abs"},
        {"absolute", "abs"},       {"minimum", "min"},        {"maximum", "max"},        {"power", "pow"},
        {"where", "where"},        {"clip", "clip"},          {"square", "square"}};
    static const QStringList same = QString("ceil copysign cos cosh degrees e erf erfc exp exp2 expm1 fabs floor fmod "
                                            "hypot inf isfinite isinf isnan log log10 "
                                            "log1p log2 nan pi radians sin sinh sqrt tan tanh trunc")
                                        .split(' ');
    return same.contains(function) ? "math." + function : renamed.value(function);
}

QString withScalarFunctions(QString body)
{
    static const QRegularExpression numpyName =
        unicodePattern(R"((?<![\w.])(?:(?:np|numpy|cp|cupy)\.(\w+)|(\w+)(?=\()))");
    for (QRegularExpressionMatch match = numpyName.match(body); match.hasMatch();) {
        const QString function = match.captured(1) + match.captured(2);
        QString spelled = scalarSpelling(function);
        if (spelled.isEmpty())
            spelled = match.hasCaptured(1) ? "np." + function : function;
        body.replace(match.capturedStart(), match.capturedLength(), spelled);
        match = numpyName.match(body, match.capturedStart() + spelled.size());
    }
    return body;
}

/// A body with no `return` gives its last line's value, which may be written as an assignment.
QStringList statementsOf(const QString& body)
{
    static const QRegularExpression returns = unicodePattern(R"(\breturn\b)");
    static const QRegularExpression assignment = unicodePattern(R"(^\s*\w+\s*=(?!=))");
    QStringList lines = withScalarFunctions(body).replace('\t', "    ").split('\n');
    lines.removeIf([](const QString& line) { return line.trimmed().isEmpty(); });
    if (lines.isEmpty())
        return {"pass"};
    const qsizetype margin = lines.front().indexOf(lines.front().trimmed());
    for (QString& line : lines)
        line = line.left(margin).trimmed().isEmpty() ? line.mid(margin) : line;
    if (returns.match(body).hasMatch())
        return lines;
    // The last statement starts on the last line that no open bracket reaches.
    qsizetype last = 0;
    qsizetype depth = 0;
    for (qsizetype index = 0; index < lines.size(); ++index) {
        last = depth == 0 ? index : last;
        depth += lines[index].count('(') - lines[index].count(')');
    }
    lines[last] = "return " + lines[last].remove(assignment).trimmed();
    return lines;
}
} // namespace

QStringList inputsOf(const QString& body)
{
    static const QRegularExpression comment = unicodePattern("#.*$");
    static const QRegularExpression target = unicodePattern(R"(^\s*(?:for\s+(\w+)\s+in\b|(\w+)\s*=(?!=)))");
    static const QRegularExpression name = unicodePattern(R"((?<![\w.])[^\W\d]\w*\b(?![(]|\.(?!real\b|imag\b)))");
    QStringList known =
        QString("False None True and break continue elif else for if in is not or pass return while").split(' ');
    QStringList inputs;
    for (const QString& line : QString(body).remove(comment).split('\n')) {
        const QRegularExpressionMatch set = target.match(line);
        for (const QRegularExpressionMatch& read :
             name.globalMatch(line.mid(std::max<qsizetype>(0, set.capturedEnd())))) {
            if (!known.contains(read.captured()) && !inputs.contains(read.captured()))
                inputs << read.captured();
        }
        known << set.captured(1) + set.captured(2);
    }
    return inputs;
}

QString ufuncSource(const UfuncRecipe& recipe)
{
    static const QMap<QString, QString> helpers{
        {"where", "def where(condition, a, b):\n    return a if condition else b\n"},
        {"clip", "def clip(x, low, high):\n    return min(max(x, low), high)\n"},
        {"square", "def square(x):\n    return x * x\n"}};
    const QString body = "    " + statementsOf(recipe.body).join("\n    ") + '\n';
    const auto uses = [&body](const QString& prefix) {
        return unicodePattern(R"((?<![\w.]))" + QRegularExpression::escape(prefix)).match(body).hasMatch();
    };
    QString functions;
    for (auto helper = helpers.begin(); helper != helpers.end(); ++helper) {
        if (uses(helper.key() + '('))
            functions += "\n\n@cuda.jit(device=True)\n" + helper.value();
    }
    QString imports = QString(uses("cmath.") ? "import cmath\n" : "") + (uses("math.") ? "import math\n" : "");
    imports += QString(imports.isEmpty() ? "" : "\n") + (uses("np.") ? "import numpy as np\n" : "");
    imports += functions.isEmpty() ? "from numba import vectorize\n" : "from numba import cuda, vectorize\n";

    QStringList signatures;
    for (const QString& dtype : recipe.dtypes)
        signatures << '"' + dtype + '(' + QStringList(recipe.inputs.size(), dtype).join(", ") + ")\"";
    const QString decorator =
        signatures.isEmpty() ? "@vectorize(target=\"cuda\")"
        : signatures.size() == 1
            ? "@vectorize([" + signatures.front() + "], target=\"cuda\")"
            : "@vectorize(\n    [\n        " + signatures.join(",\n        ") + ",\n    ],\n    target=\"cuda\",\n)";
    return imports + functions + "\n\n" + decorator + "\ndef " + recipe.name + '(' + recipe.inputs.join(", ") + "):\n" +
           body;
}
} // namespace ks::ui
