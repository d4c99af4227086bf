// NumPy expressions as inputs and references, through the real command line.
#include "core/data/arguments.h"
#include "core/data/array_file.h"
#include "core/store/setups.h"
#include "tests/record/programs.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QJsonArray>
#include <filesystem>

namespace ks::test {
namespace {
constexpr const char* kAxpyFile = R"(from numba import cuda
N = 3
N += 2
SHAPE = (N, 2)

@cuda.jit
def axpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]
)";

struct ExpressionBox : Sandbox {
    ExpressionBox() { write("k.py", kAxpyFile); }

    [[nodiscard]] Answered ask(const std::string& verb, std::vector<std::string> flags) const
    {
        flags.insert(flags.begin(), {verb, path("k.py"), "--device=sim"});
        return askKsmith(flags);
    }

    ScopedVariable python{"KSMITH_PYTHON", pythonWith("numpy")};
    ScopedVariable state{"XDG_STATE_HOME", path("state")};
};

QString firstErrorText(const Answered& answer)
{
    for (const QJsonValue diagnostic : answer.json["diagnostics"].toArray()) {
        if (diagnostic["severity"] == "error")
            return diagnostic["code"].toString() + ": " + diagnostic["message"].toString();
    }
    return {};
}
} // namespace

class TestExpressions : public QObject {
    Q_OBJECT
private slots:
    void initTestCase() { KS_REQUIRE_PYTHON("numpy"); }

    void seeConstantsAndEachOther()
    {
        const ExpressionBox box;
        const Answered run = box.ask("run", {"--arg", "y=float32:numpy:x[::-1] * SHAPE[1]", "--arg",
                                             "a=numpy:print(1) or x.size", "--arg", "x=numpy:np.linspace(0, 1, N)",
                                             "--expect", "y=numpy:y + a * x", "--save", "y=" + box.path("y.npy")});
        QVERIFY2(run.status == 0, run.text.c_str());
        QVERIFY(valuesOf<float>(data::loadArray(box.path("y.npy"))) == std::vector({2.0F, 2.75F, 3.5F, 4.25F, 5.0F}));
    }

    void aWrongResultFails()
    {
        const ExpressionBox box;
        const std::vector<std::string> inputs{
            "--arg", "a=2", "--arg", "x=float32[9,2]:uniform:view=[:, 1]", "--arg", "y=float32[9]:normal", "--expect"};
        for (const auto& [reference, status] : {std::pair{"y=numpy:y + 2 * x", 0}, {"y=numpy:y + x", 1}}) {
            std::vector<std::string> flags = inputs;
            flags.emplace_back(reference);
            QCOMPARE(box.ask("run", flags).status, status);
        }
    }

    void aSweepWorksOutTheReferenceAtEachPoint()
    {
        const ExpressionBox box;
        const Answered swept =
            box.ask("profile", {"--arg", "a=2", "--arg", "x=float32[8]:arange", "--arg", "y=float32[8]:ones",
                                "--expect", "y=numpy:y + a * x", "--sweep", "a=3,4", "--budget", "0.01"});
        QVERIFY2(swept.status == 0, swept.text.c_str());
        QCOMPARE(QString::fromStdString(swept.text).count("\"correct\""), 2);
    }

    void mistakesNameTheirCause_data()
    {
        QTest::addColumn<QString>("expression");
        QTest::addColumn<QString>("error");
        QTest::newRow("name") << "np.ones(M)"
                              << "bad-expression: the expression for 'x' failed: NameError";
        QTest::newRow("syntax") << "np.ones("
                                << "bad-expression: the expression for 'x' failed: SyntaxError";
        QTest::newRow("text") << "'\"); x'"
                              << "not made of numbers";
        QTest::newRow("circle") << "y + 1"
                                << "in turn needs 'x'";
    }
    void mistakesNameTheirCause()
    {
        QFETCH(const QString, expression);
        QFETCH(const QString, error);
        const ExpressionBox box;
        const Answered run =
            box.ask("run", {"--arg", "a=2", "--arg", "x=numpy:" + expression.toStdString(), "--arg", "y=numpy:x * 2"});
        QVERIFY2(run.status != 0 && firstErrorText(run).contains(error), run.text.c_str());
    }

    void withNoPythonOnlyExpressionsFail()
    {
        const ExpressionBox box;
        const ScopedVariable none("KSMITH_PYTHON", box.path("missing"));
        QCOMPARE(box.ask("run", {"--arg", "a=2", "--arg", "x=float32[4]", "--arg", "y=float32[4]"}).status, 0);
        const Answered run = box.ask("run", {"--arg", "a=2", "--arg", "x=numpy:np.ones(4)", "--arg", "y=float32[4]"});
        QVERIFY2(run.status == 3 && firstErrorText(run).startsWith("no-python"), run.text.c_str());
    }

    void oneFromAFileWaitsForAgreement()
    {
        const ExpressionBox box;
        const std::string expression = "open('ran', 'w') and np.ones(4)";
        Setup sent = setupOf("axpy", {"a=2", "y=float32[4]"});
        sent.name = "sent";
        sent.arguments.push_back(data::parseArgument("x", "numpy:" + expression));
        store::saveSetups(box.path("k.py"), {{sent}, sent.name});
        for (const char* verb : {"run", "compile", "profile"}) {
            const QString refusal = firstErrorText(box.ask(verb, {}));
            QVERIFY2(refusal.startsWith("not-agreed") && refusal.contains(expression.c_str()), qPrintable(refusal));
        }
        QVERIFY(!std::filesystem::exists(box.path("ran")));
        QCOMPARE(box.ask("run", {"--trust"}).status, 0);
        QVERIFY(std::filesystem::exists(box.path("ran")));
        QCOMPARE(box.ask("run", {}).status, 0);
    }

    void version2SetupsStillRead()
    {
        const Setup setup = store::loadSetups(sourcePath("tests/data/formats/version2.py")).setups.at(0);
        QCOMPARE(data::formatArgument(setup.arguments.at(0)), "float32:numpy:np.linspace(0, 1, N)");
        QCOMPARE(setup.arguments.at(2).shares, "y");
        QCOMPARE(setup.expectations.at(0).expression, "y + x");
    }
};
KS_TEST_SUITE(TestExpressions)
} // namespace ks::test

#include "tst_expressions.moc"
