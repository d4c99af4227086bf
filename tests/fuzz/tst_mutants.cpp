// Damaged copies of the sample kernels are typed soundly or refused clearly.
#include "core/api/translate.h"
#include "core/data/file_io.h"
#include "tests/fuzz/python_fuzzing.h"
#include "tests/support/paths.h"
#include "tests/support/suite.h"

#include <QDirIterator>

using namespace ks;

class TestMutants : public QObject {
    Q_OBJECT
private slots:
    void survive()
    {
        const int rounds =
            qEnvironmentVariableIsSet("KSMITH_FUZZ_ROUNDS") ? qEnvironmentVariableIntValue("KSMITH_FUZZ_ROUNDS") : 20;
        int typed = 0;
        for (QDirIterator files(QString::fromStdString(test::sourcePath("tests/data/conformance")), {"kernel.py"},
                                QDir::Files, QDirIterator::Subdirectories);
             files.hasNext();) {
            const std::string original = data::readFile(files.next().toStdString());
            for (int round = 0; round < rounds; ++round) {
                const SourceFile mutant{"mutant.py", test::mutateProgram(original, round + original.size() * 1000)};
                const test::TypingOutcome outcome = test::typeProgram(mutant.text, round);
                QVERIFY2(outcome.problem.empty(), (outcome.problem + " of:\n" + mutant.text).c_str());
                typed += outcome.typed;
                for (const KernelInfo& kernel : api::outline(mutant).kernels) {
                    for (const Diagnostic& found : api::translate(mutant, api::completeSetup(kernel, {})).diagnostics)
                        QVERIFY2(found.code != "internal-error", (found.message + " for:\n" + mutant.text).c_str());
                }
            }
        }
        QVERIFY(typed > 10 * rounds);
    }
};

KS_TEST_SUITE(TestMutants)
#include "tst_mutants.moc"
