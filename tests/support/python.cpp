#include "tests/support/python.h"

#include <QProcess>
#include <map>

namespace ks::test {
std::string pythonWith(const std::string& modules)
{
    static std::map<std::string, std::string> known;
    const auto [found, isNew] = known.try_emplace(modules);
    const QString question =
        QString("import importlib.util as u; raise SystemExit(not all(map(u.find_spec, '%1'.split())))")
            .arg(QString::fromStdString(modules));
    for (const QString& python :
         {qEnvironmentVariable("KSMITH_PYTHON"), QString("python3"), QString("/usr/bin/python3")}) {
        if (isNew && found->second.empty() && !python.isEmpty() && QProcess::execute(python, {"-c", question}) == 0)
            found->second = python.toStdString();
    }
    return found->second;
}
} // namespace ks::test
