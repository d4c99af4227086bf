// docs/intrinsics.md is written from the intrinsic table. With KSMITH_UPDATE_GOLDEN set, this rewrites it.
#include "core/data/file_io.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"
#include "tests/sema/snippet.h"
#include "tests/support/paths.h"

using namespace ks;

namespace {
std::string referenceTable(sema::Offered offered)
{
    std::map<std::string, std::string> byOwner;
    for (const auto& [name, intrinsic] : sema::intrinsicTable().entries) {
        if (intrinsic.offered != offered)
            continue;
        const std::size_t dot = name.rfind('.');
        const std::string owner = dot == std::string::npos ? "" : name.substr(0, dot);
        std::string& names =
            byOwner[owner.empty() ? "Builtins" : (sema::isMethod(name) ? "Methods of `" : "`") + owner + "`"];
        names += (names.empty() ? "" : " ") + name.substr(dot + 1);
    }
    std::string table = "| In | Names |\n|---|---|\n";
    for (const auto& [owner, names] : byOwner)
        table += "| " + owner + " | `" + names + "` |\n";
    return table;
}
} // namespace

class TestReference : public QObject {
    Q_OBJECT
private slots:
    void pageListsTheTable()
    {
        const std::string page = "# Intrinsics\n\nEvery name that a Python kernel can use, by its usual import. The "
                                 "editor's call tips give the parameters, and\n"
                                 "[Dialects](dialects.md) the types. `tests/sema/tst_reference.cpp` writes this page "
                                 "from the compiler's table.\n\n## Numba\n\n" +
                                 referenceTable(sema::Offered::Numba) + "\n## CuPy\n\n" +
                                 referenceTable(sema::Offered::Cupy) + "\n## Both\n\n" +
                                 referenceTable(sema::Offered::Everywhere);
        const std::string path = test::sourcePath("docs/intrinsics.md");
        if (qEnvironmentVariableIsSet("KSMITH_UPDATE_GOLDEN"))
            data::writeFileAtomically(path, page);
        KS_COMPARE_TEXT(data::readFile(path), page);
    }

    void everyIntrinsicTakesOrRefusesAnyArguments()
    {
        const QStringList values = {"x[1]", "k[1]", "x", "2", "None", "(1, 2)", "1j", "float32", "'s'", "k[1] > 0"};
        for (const Dialect dialect : {Dialect::Numba, Dialect::CupyCuda}) {
            for (const api::Builtin& builtin : api::builtins(dialect)) {
                const auto count =
                    static_cast<int>(std::count(builtin.arguments.begin(), builtin.arguments.end(), ',')) + 1;
                QString body;
                for (int i = 0; i < values.size(); ++i) {
                    QStringList arguments(count, values[i]);
                    for (int given = 1; given <= count; ++given) {
                        body += QString("v = %1(%2)\n").arg(builtin.name.c_str(), arguments.first(given).join(", "));
                        arguments[0] = values[(i + given) % 3];
                    }
                }
                const QString imports = "import cffi, operator, cupyx\nfrom numba.cuda import libdevice";
                const QString findings =
                    (dialect == Dialect::Numba ? test::Snippet::numba : test::Snippet::cupy)(body, imports).findings();
                QVERIFY2(!findings.contains("internal-error") && !findings.contains("undefined-name"),
                         builtin.name.c_str());
            }
        }
    }
};

KS_TEST_SUITE(TestReference)
#include "tst_reference.moc"
