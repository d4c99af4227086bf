// Opening Python as people keep it, and running it with nothing typed.
#include "core/api/analysis.h"
#include "core/data/arguments.h"
#include "core/data/file_io.h"
#include "core/data/source_file.h"
#include "tests/sema/snippet.h"
#include "tests/support/suite.h"

#include <QDir>
#include <QTemporaryDir>

namespace ks::test {
class TestFirstRun : public QObject {
    Q_OBJECT
    QTemporaryDir m_folder;

    std::string write(const QString& name, const std::string& text)
    {
        QDir().mkpath(QFileInfo(m_folder.filePath(name)).path());
        data::writeFileAtomically(m_folder.filePath(name).toStdString(), text);
        return m_folder.filePath(name).toStdString();
    }

    static QString resultOf(const std::string& path)
    {
        Snippet snippet("", {"y=float64[1]:zeros"});
        snippet.source = data::loadSource(path).source;
        return snippet.result("y");
    }

private slots:
    void guessesSuitTheBody_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("guess");
        const auto row = [](const char* name, const char* body, const char* guess) {
            QTest::newRow(name) << body << guess;
        };
        row("through a helper", "y[bucket(a[i], y.size)] = 1", "int32[4096]:uniform");
        row("a tuple", "rows, scale = a\n    y[rows[i]] = scale", "(int32[4096]:uniform, float32:2)");
        row("a row of three", "u, v, w = a[i]\n    y[i] = u + v + w", "float32[64,3]:uniform");
        row("a record", "hit = a[i]\n    y[hit.cell] = hit['energy']", "{cell:int32@0,energy:float32@4;8}[4096]:zeros");
        row("complex", "a[i] = y[i] * 2j", "complex64[4096]:zeros");
        row("an index in a tuple", "cell = (i, 0)\n    cuda.atomic.add(a, cell, y[i])", "float32[64,64]:zeros");
        row("an offset", "y[i] = y[i + a]", "int32:0");
        row("a row's length", "if i < a:\n        y[i * a + a - 1] = 1", "int32:64");
        row("indices into a matrix", "y[i, a[i]] = 1", "int32[64]:uniform(0,32)");
    }
    void guessesSuitTheBody()
    {
        QFETCH(const QString, body);
        Snippet snippet("def bucket(key, n):\n    return key % n\n@cuda.jit\ndef k(a, y):\n    i = cuda.grid(1)\n    " +
                            body.toStdString(),
                        {});
        snippet.setup = api::analyse({.source = snippet.source, .completion = api::Completion::IfEmpty})->setup;
        QTEST(QString::fromStdString(data::formatArgument(snippet.setup.arguments.at(0))), "guess");
        const QString result = snippet.result("y");
        QVERIFY2(!result.contains("error"), qPrintable(result));
    }

    void shapesAndGeometryNameConstants()
    {
        Snippet snippet("M, C = 2, 3\nSHAPE = (M, 4)\n@cuda.jit\ndef k(a, b):\n    pass\n",
                        {"a=float32[M+1,C]:ones", "b=int32[SHAPE,F]:zeros"});
        snippet.setup.geometry = {"1", "SHAPE"};
        const LaunchPlan plan = snippet.translate().plan;
        QCOMPARE(plan.buffers.at(0).shape, (Shape{3, 3}));
        QCOMPARE(plan.buffers.at(1).shape, (Shape{2, 4}));
        QCOMPARE(plan.launches.at(0).block, (Dim3{2, 4, 1}));
        snippet.setup.arguments[0].namedShape = "Q";
        QCOMPARE(snippet.findings(), "0:bad-geometry");
    }

    void importsComeFromTheFilesOwnPackage()
    {
        write("src/pkg/__init__.py", "");
        write("src/pkg/maths/helpers.py", "from ..units import METRE\ndef twice(v):\n    return 2 * v * METRE\n");
        write("src/pkg/units.py", "from scipy.constants import c\nMETRE = c / 299792458\n");
        const std::string kernel = "@cuda.jit\ndef k(y):\n    y[0] = helpers.twice(3) + pkg.maths.helpers.METRE\n";
        const std::string imports = "from pkg.maths import helpers\nimport pkg.maths.helpers\n";
        QCOMPARE(resultOf(write("src/pkg/gpu/k.py", imports + kernel)), "7");
        QCOMPARE(resultOf(write("tests/test_k.py", imports + kernel)), "7");
    }

    void aNotebookOpensAndIsNeverOverwritten()
    {
        const std::string text = R"json({"cells": [{"cell_type": "markdown", "source": "N = 9"},
            {"cell_type": "code", "source": ["!pip install numba\n", "N = (7\n", "  % 4)\n", "if N:\n", "    %time print(N)"]},
            {"cell_type": "code", "source": "%%bash\nrm -r x"},
            {"cell_type": "code", "source": "%%time\n@cuda.jit\ndef k(y):\n    y[0] = N"}]})json";
        const std::string path = write("k.ipynb", text);
        QCOMPARE(resultOf(path), "3");
        QVERIFY_THROWS_EXCEPTION(Error, data::saveSource(data::loadSource(path).source));
        QCOMPARE(data::readFile(path), text);
        QVERIFY_THROWS_EXCEPTION(Error, (void)data::loadSource(write("cut.ipynb", text.substr(0, 40))));
    }

    void whatNeedsARunOffersOne()
    {
        for (const char* text :
             {"@own_jit\ndef k(y):\n    y[cuda.grid(1)] = 1\n", "N = load()\n@cuda.jit\ndef k(y):\n    y[0] = N\n"})
            QVERIFY(Snippet(text, {"y=float64[1]:zeros"}).translate().diagnostics.at(0).help.ends_with(kRecordAdvice));
    }
};

KS_TEST_SUITE(TestFirstRun)
} // namespace ks::test
#include "tst_first_run.moc"
