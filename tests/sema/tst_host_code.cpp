// Constants that host code builds: each is Python's value, is refused, or comes with a warning.
#include "core/frontend/python/sema/host/constants.h"
#include "core/frontend/python/sema/host/evaluator.h"
#include "tests/sema/snippet.h"
#include "tests/support/paths.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

using namespace ks;
using ks::test::Snippet;

namespace {
QString hostCodeFile(const QString& name)
{
    QFile file(QString::fromStdString(test::sourcePath("tests/data/host_code/")) + name);
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()).trimmed() : QString();
}

bool isNear(double got, const QJsonValue& recorded, DType dtype)
{
    const double expected = recorded.toString().toDouble();
    const double tolerance = partType(dtype) == DType::F64 ? 1e-14 : 3e-7;
    return got == expected || (std::isnan(got) && std::isnan(expected)) ||
           std::abs(got - expected) <= tolerance * std::abs(expected);
}

/// Those of tests/sema/record_constants.py, each with what its kernel stores under CPython.
void addPrograms(const QString& name)
{
    QTest::addColumn<QString>("text");
    QTest::addColumn<QString>("expected");
    QStringList programs = hostCodeFile(name + ".txt").split("\n\n");
    const QStringList recorded = hostCodeFile(name + ".expected").split('\n');
    const QString preamble = programs.takeFirst();
    QCOMPARE(programs.size(), recorded.size());
    for (qsizetype i = 0; i < programs.size(); ++i) {
        const QString text = preamble + "\n" + programs[i] + "\n";
        QTest::addRow("%d: %s", static_cast<int>(i), qPrintable(programs[i].simplified().left(60)))
            << (text.contains("def kern(") ? text : text + "@cuda.jit\ndef kern(o):\n    o[0] = K\n") << recorded[i];
    }
}

Snippet programUnderTest()
{
    QFETCH(const QString, text);
    Snippet snippet(text.toStdString(), {"o=float64[1]:zeros"});
    snippet.setup.kernel = "kern";
    snippet.setup.geometry = {"1", "1"};
    return snippet;
}

bool isDoubted(const Snippet& snippet)
{
    const QString findings = snippet.findings();
    return findings.contains("assumed-constant") || findings.contains("not-constant");
}
} // namespace

class TestHostCode : public QObject {
    Q_OBJECT
private slots:
    void agreesWithPython_data()
    {
        QTest::addColumn<QString>("text");
        QTest::addColumn<QJsonObject>("expected");
        QStringList programs = hostCodeFile("programs.txt").split("\n\n");
        const QStringList recorded = hostCodeFile("expected.jsonl").split('\n');
        const QString preamble = programs.takeFirst();
        QCOMPARE(programs.size(), recorded.size());
        for (qsizetype i = 0; i < programs.size(); ++i) {
            QStringList lines = programs[i].split('\n');
            const QString result = lines.takeLast();
            QTest::addRow("%d: %s", static_cast<int>(i), qPrintable(result))
                << QStringList{preamble, lines.join('\n'), "RESULT = np.array([" + result + "])\n"}.join('\n')
                << QJsonDocument::fromJson(recorded[i].toUtf8()).object();
        }
    }
    void agreesWithPython()
    {
        QFETCH(const QString, text);
        QFETCH(const QJsonObject, expected);
        sema::World world{.stepsLeft = sema::host::kMaxSteps};
        const sema::Value result =
            sema::host::Evaluator(world).load({"host.py", text.toStdString()}).globals->names.at("RESULT");
        QVERIFY2(result.is(sema::Value::Kind::Array), result.text.c_str());
        const sema::ConstantArray& array = *result.array;
        QCOMPARE(QString::fromStdString(std::string(dtypeName(array.dtype))), expected["dtype"].toString());
        Shape shape{1};
        for (const auto& extent : expected["shape"].toArray())
            shape.push_back(extent.toInteger());
        QCOMPARE(array.shape, shape);
        const QJsonArray values = expected["values"].toArray();
        qsizetype next = 0;
        for (const sema::Number& element : array.elements) {
            const std::string spelling =
                sema::numberText(element.isWhole() ? sema::Number::ofInteger(element.integer) : element);
            QVERIFY2(element.isWhole() ? values[next++].toString().toStdString() == spelling
                                       : isNear(element.real, values[next++], array.dtype),
                     spelling.c_str());
            if (isComplex(array.dtype))
                QVERIFY2(isNear(element.imag, values[next++], array.dtype), spelling.c_str());
        }
    }

    void aWrongValueIsNeverSilent_data() { addPrograms("traps"); }
    void aWrongValueIsNeverSilent()
    {
        Snippet snippet = programUnderTest();
        if (!isDoubted(snippet))
            QTEST(snippet.result("o"), "expected");
    }

    void ordinaryFilesAreQuiet_data() { addPrograms("ordinary"); }
    void ordinaryFilesAreQuiet()
    {
        Snippet snippet = programUnderTest();
        QCOMPARE(snippet.findings(), "");
        QTEST(snippet.result("o"), "expected");
    }

    void theWarningNamesTheCauseAndADefineEndsIt_data()
    {
        QTest::addColumn<QString>("module");
        QTest::newRow("library") << "import heapq\nL = [5, 1]\nheapq.heapify(L)\nN = L[0]";
        QTest::newRow("global") << "N = 5\ndef configure(n):\n    global N\n    N = n";
        QTest::newRow("exec") << "N = 5\n\nexec('N = 1')";
        QTest::newRow("handler") << "\ntry:\n    import fast\n    N = 5\nexcept ImportError:\n    N = 1";
        QTest::newRow("launch") << "N = 5\n\nf[1, 1](a, b, c)\nN = 1";
    }
    void theWarningNamesTheCauseAndADefineEndsIt()
    {
        QFETCH(const QString, module);
        Snippet snippet = Snippet::numba("out[0] = N; out[1] = N", module);
        QCOMPARE(snippet.findings(), "3:assumed-constant");
        const Diagnostic warning = snippet.translate().diagnostics.at(0);
        KS_VERIFY_CONTAINS(warning.message, "'N' is assumed to be 5: it depends on line 6");
        KS_VERIFY_CONTAINS(warning.help, "ksmith record");
        KS_VERIFY_CONTAINS(warning.help, "--define N=VALUE");
        QCOMPARE(snippet.result(), "5 5 0 0");
        snippet.setup.defines["N"] = "1";
        QCOMPARE(snippet.findings(), "");
        QCOMPARE(snippet.result(), "1 1 0 0");
    }

    void eachKernelKeepsWhatItWasCompiledWith()
    {
        Snippet snippet("N = 1\nT = np.ones(1)\n@cuda.jit\ndef a(out):\n    out[0] = N + T[0]\na[1, 1](x)\n"
                        "N = 10\nT[0] = 20\n@cuda.jit\ndef b(out):\n    out[0] = N + T[0]\nb[1, 1](x)\n",
                        {"out=float64[1]:zeros"});
        snippet.setup.kernel = "a";
        QCOMPARE(snippet.result(), "2");
        snippet.setup.kernel = "b";
        QCOMPARE(snippet.result(), "30");
        QCOMPARE(snippet.findings(), "");
    }

    void theTextOfARawKernelCanBeAssumed()
    {
        const std::string kernel =
            "k = cupy.RawKernel(textwrap.dedent('__global__ void k(int* a) { *a = %d; }' % L[0]), 'k')";
        const std::string start = "import heapq, textwrap\nL = [5, 1]\n";
        QVERIFY(api::outline({"kernel.py", start + kernel}).diagnostics.empty());
        QCOMPARE(api::outline({"kernel.py", start + "heapq.heapify(L)\n" + kernel}).diagnostics.at(0).code,
                 "assumed-constant");
    }

    void changesThatAreNotFollowedAreDoubted_data()
    {
        QTest::addColumn<QString>("module");
        const QString table = "T = np.zeros((2, 2))\n";
        const QString first = "\nN = T[0][0]";
        QTest::newRow("row at an unknown index") << table + "row = T[int(input())]\nrow[0] = 1" + first;
        QTest::newRow("rows of a loop") << table + "for row in T:\n    row[0] = 1" + first;
        QTest::newRow("enumerated rows") << table + "for i, row in enumerate(T):\n    row += 1" + first;
        QTest::newRow("large view of a changed array") << "T = np.zeros(9000)\nrest = T[1:]\nT[1] = 1\nN = rest[0]";
        QTest::newRow("view or copy") << table + "T.T.reshape(2, 2)[0, 0] = 1" + first;
        QTest::newRow("view that is not followed") << table + "v = T.view()\nv[0, 0] = 1" + first;
        QTest::newRow("flat") << table + "T.flat[0] = 1" + first;
        QTest::newRow("output of a ufunc") << table + "np.add(T, 1, out=T)" + first;
        QTest::newRow("positional output") << table + "np.add(T, 1, T)" + first;
        QTest::newRow("compiled helper") << table + "@numba.njit\ndef g(t):\n    t[0, 0] = 1\ng(T)" + first;
        QTest::newRow("inside a tuple") << table + "unknown((T, 1))" + first;
        QTest::newRow("list under a condition") << "T = [[0]]\nrow = T[0]\nif input():\n    row[0] = 1" + first;
        QTest::newRow("deleted item") << "T = [[0], [1]]\ndel T[0]" + first;
        QTest::newRow("popped item") << "row = [0]\nT = [row]\n[row].pop().append(1)" + first;
        QTest::newRow("list that holds itself") << "T = []\nT.append(T)\nT.append(T)" + first;
        const QString row = "row = [0]\nT = [row]\n";
        QTest::newRow("inserted item") << row + "L = []\nL.insert(0, row)\nL[0][0] = 1" + first;
        QTest::newRow("item added to an unknown list")
            << row + "L = []\nopaque(L)\nL.append(row)\nL[-1][0] = 1" + first;
        QTest::newRow("name that may keep its list") << row + "if input():\n    row = load()\nrow[0] = 1" + first;
        QTest::newRow("extended slice") << "T = [1, 2]\nT[:1] += [3]\nN = T[1]";
        QTest::newRow("either of two lists") << row + "(row if input() else [1])[0] = 1" + first;
        QTest::newRow("list picked by a call") << row + "(T[int(input())] if input() else [1])[0] = 1" + first;
        QTest::newRow("array or its copy") << table + "(np.asarray(T) if input() else T.copy())[0] = 1" + first;
        QTest::newRow("list after an unknown or") << row + "(load() or row)[0] = 1" + first;
        QTest::newRow("changed list that may be reset") << "T = []\nT.append(1)\nif input():\n    T = []\nN = len(T)";
        QTest::newRow("list that its loop may change")
            << "T = [1, 2]\nN = 0\nfor x in T:\n    N += x\n    if input():\n        T[1] = 5";
        QTest::newRow("instance under a condition")
            << "class C:\n    def __init__(self, n):\n        self.n = n\nc = C(1)\nfor i in range(2):\n    i += 1\n"
               "    if input():\n        c = C(2)\nN = c.n";
        const QString rounds = "\nfor _ in range(int(input())):\n    ";
        QTest::newRow("second round") << "N = b = 1" + rounds + "N, b = b, N + b";
        QTest::newRow("fourth round") << "N = a = b = c = 1" + rounds + "N, a, b, c = a, b, c, 2";
        QTest::newRow("name first set in a loop") << "n = 0" + rounds + "N = n\n    n += 1";
        QTest::newRow("branch of a later round") << "N = n = 0" + rounds + "if n == 9:\n        N = 1\n    n += 1";
        QTest::newRow("list of a later round") << row + "a = [1]" + rounds + "a[0] = 1\n    a = row" + first;
        QTest::newRow("array of a later round") << table + rounds + "N = T[0, 0]\n    T += 1";
        QTest::newRow("later round of a comprehension")
            << row + "L = []\n[(row if L else L).append(1) for _ in input()]\nN = len(row)";
        QTest::newRow("nonlocal")
            << "def g():\n    n = 1\n    def h():\n        nonlocal n\n        n = 2\n    h()\n    return n\nN = g()";
        const QString config = "class C:\n    n = 1\nc = C()\n";
        QTest::newRow("setattr") << config + "setattr(c, input(), 2)\nN = c.n";
        QTest::newRow("__dict__") << config + "c.__dict__.update(n=2)\nN = c.n";
        QTest::newRow("attribute under a condition") << config + "if input():\n    c.n = 2\nN = c.n";
        QTest::newRow("filled by a parser")
            << config + "import argparse\nargparse.ArgumentParser().parse_args(namespace=c)\nN = c.n";
        QTest::newRow("foreign base") << "import pydantic\nclass C(pydantic.BaseModel):\n    n: int = 1\nN = C(n=2).n";
        QTest::newRow("unknown keywords") << "def g(n=1):\n    return n\nN = g(**load())";
    }
    void changesThatAreNotFollowedAreDoubted()
    {
        QFETCH(const QString, module);
        QVERIFY(isDoubted(Snippet::numba("out[0] = N", module)));
    }

    void expressionsWithoutAKnownValueStillChangeThings_data()
    {
        QTest::addColumn<QString>("module");
        QTest::addColumn<bool>("changes");
        const QString start = "T = [1, 2]\nA = np.ones(2)\nn = 1\nclass C:\n    v = 1\n    def set(self):\n"
                              "        self.v = 2\n    def get(self):\n        return self.v\nc = C()\n"
                              "def push(t):\n    t.append(3)\ndef bump():\n    global n\n    n += 1\n"
                              "def total(t, i):\n    return t[i] + total(t, i - 1) + total(t, i - 2) if i else 0\n"
                              "@numba.njit\ndef compiled(a):\n    out = a.copy()\n    out[0] = 2\n    return out\n"
                              "def reference(a):\n    s = 0\n    for i, w in enumerate(a):\n        w *= a[i]\n"
                              "        s += w\n    return s\n";
        const auto addRows = [&](const char* expression, bool changes) {
            for (const char* place :
                 {"x = $ if input() else 0", "x = 0 if input() else $", "input() and $", "input() or 0 or $",
                  "x = 0 < len(input()) < $", "x = f'{input()} {$}'", "x = [*input(), $]", "x = {**load(), 1: $}",
                  "x = {$}", "x = [$ for _ in input()]", "x = [i for i in range(2) if input() if $]",
                  "x = {$ for _ in range(2)}", "x = [input() if i == 0 else $ for i in range(2)]", "assert $",
                  "with $ as x:\n    pass", "while $:\n    pass", "match $:\n    case _:\n        pass"}) {
                const QString statement = QString(place).replace("$", expression);
                QTest::newRow(qPrintable(statement.simplified()))
                    << start + statement + "\nN = len(T) + A[0] + n + c.v + len(list(range(1000)))" << changes;
            }
        };
        for (const char* change : {"T.pop()", "push(T)", "bump()", "c.set()", "(n := 2)", "A.fill(2)",
                                   "np.add(A, 1, out=A)", "np.add(A, 1, A)", "(lambda: push(T))()", "load().send(T)"})
            addRows(change, true);
        for (const char* use : {"print(T, A, c)", "c.get()", "push(T[:])", "total(T, int(input()))", "reference(A)",
                                "compiled(A)", "c.get() + load().dot(A)"})
            addRows(use, false);
        for (const char* calls : {"list(map(lambda i: push(T), input()))", "list(filter(push, [T]))",
                                  "list(map(lambda t, i: push(t), [T], [1]))", "add = T.append; add(1)",
                                  "x = any((n := t) > 0 for t in T)"})
            QTest::newRow(calls) << start + calls + "\nN = len(T) + n" << true;
    }
    void expressionsWithoutAKnownValueStillChangeThings()
    {
        QFETCH(const QString, module);
        QFETCH(const bool, changes);
        Snippet snippet = Snippet::numba("out[0] = N", module);
        if (changes)
            QVERIFY(isDoubted(snippet));
        else
            QCOMPARE(snippet.findings() + snippet.result(), "1005 0 0 0");
    }

    void whatEveryRoundGivesStaysKnown_data()
    {
        QTest::addColumn<QString>("body");
        QTest::newRow("comprehension") << "N = sum([i for i in range(3)])";
        QTest::newRow("array") << "T = np.arange(4)\n    N = T[3]";
        QTest::newRow("list") << "L = [1]\n    L.append(2)\n    N = sum(L)";
        QTest::newRow("instance") << "c = C()\n    N = c.n";
        QTest::newRow("recursion") << "N = depth(3)";
        QTest::newRow("single round") << "N = n\n    n += 1\n    break";
    }
    void whatEveryRoundGivesStaysKnown()
    {
        QFETCH(const QString, body);
        const QString start = "class C:\n    n = 3\ndef depth(k):\n    return 1 + depth(k - 1) if k else 0\nn = 3\n";
        Snippet snippet = Snippet::numba("out[0] = N", start + "for _ in input():\n    " + body);
        // Calls in later rounds are not followed to the end, so their value is kept, but as an assumed one.
        const bool calls = body.contains("C()") || body.contains("depth");
        QCOMPARE(snippet.findings() + snippet.result(), calls ? "3:assumed-constant3 0 0 0" : "3 0 0 0");
    }

    void aFactoryInUndecidedCodeGivesOneKernel()
    {
        const Outline outline = api::outline(
            {"kernel.py", "def make(n):\n    @cuda.jit\n    def f(out):\n        out[0] = n\n    return f\n"
                          "k = make(1) if input() else make(2)\nassert make(3)\n"
                          "n = 4\nfor _ in input():\n    k = make(n)\n    n += 1\n"});
        QCOMPARE(outline.kernels.size(), 1U);
    }

    void aKernelSeesWhatItsFactoryWasGiven_data()
    {
        QTest::addColumn<QString>("text");
        const QString kernel = "        @cuda.jit\n        def f(out):\n            out[0] = n\n";
        const QString solver = "class Solver:\n    def __init__(self, n=5):\n";
        QTest::newRow("constructor") << solver + kernel + "Solver(7)\n";
        QTest::newRow("method") << solver +
                                       "        self.n = n\n    def build(self, more=0):\n        n = self.n + more\n" +
                                       kernel + "Solver(4).build(3)\n";
        QTest::newRow("constructor under a condition")
            << solver + "        self.n = n\n        n = self.n\n" + kernel + "if input():\n    Solver(7)\n";
        QTest::newRow("partial") << "import functools\ndef make(n=5):\n" + kernel + "functools.partial(make, 7)()\n";
        QTest::newRow("list changed later")
            << "def make(items):\n" + QString(kernel).replace("= n", "= items[1]") + "a = [0]\nmake(a)\na.append(7)\n";
    }
    void aKernelSeesWhatItsFactoryWasGiven()
    {
        QFETCH(const QString, text);
        QCOMPARE(Snippet(text.toStdString(), {"out=float64[1]:zeros"}).result(), "7");
    }
};

KS_TEST_SUITE(TestHostCode)
#include "tst_host_code.moc"
