// Any schedule that the optimiser accepts gives the results of the kernel as written, and has no race.
#include "core/base/codes.h"
#include "tests/arrays/random_nests.h"
#include "tests/support/suite.h"

#include <QTest>

namespace ks::test {
class TestSchedules : public OnBothDevices {
    Q_OBJECT

    /// Empty if the schedule that was drawn is right. `applied` counts the nests that had one.
    static QString tryNest(int seed, int& applied)
    {
        Dice dice(seed);
        Call written = randomNest(dice);
        const QString label = QString("seed %1, ").arg(seed);
        if (const QString complaint = written.run(onGpu()); !complaint.isEmpty())
            return label + "as written: " + complaint;
        Call call = written;
        const std::vector<Schedule> candidates = call.translate({.survey = TuneLevel::Reorder}).schedule.candidates;
        for (int attempt = 0; attempt < 12 && !candidates.empty(); ++attempt) {
            const Schedule& like = candidates[dice.below(std::ssize(candidates))];
            call.setup.schedule = formatSchedule(dice.below(5) == 0 ? like : randomSchedule(dice, like));
            if (call.diagnostic(codes::kScheduleIgnored).startsWith("none:") &&
                call.diagnostic(codes::kBadSchedule).startsWith("none:")) {
                ++applied;
                QString complaint = call.run(onGpu());
                for (const char* output : {"out", "y"})
                    complaint =
                        complaint.isEmpty() ? difference(call.result(output), written.result(output)) : complaint;
                return complaint.isEmpty() ? QString()
                                           : label + QString::fromStdString(call.setup.schedule) + ": " + complaint;
            }
        }
        return {};
    }

private slots:
    void randomSchedulesKeepResults()
    {
        const int count = qEnvironmentVariableIsSet("KSMITH_NESTS") ? qEnvironmentVariableIntValue("KSMITH_NESTS")
                          : onGpu()                                 ? 520
                                                                    : 300;
        const int first = qEnvironmentVariableIntValue("KSMITH_FIRST_NEST");
        int applied = 0;
        QStringList complaints;
        for (int seed = first; seed < first + count; ++seed) {
            if (const QString complaint = tryNest(seed, applied); !complaint.isEmpty())
                complaints << complaint;
        }
        for (const QString& complaint : complaints)
            qWarning("%s", qPrintable(complaint));
        QCOMPARE(complaints.size(), 0);
        QVERIFY2(applied >= count * 9 / 10, qPrintable(QString("only %1 nests had a schedule").arg(applied)));
        qInfo("%d schedules", applied);
    }
};

KS_TEST_SUITE(TestSchedules)
} // namespace ks::test
#include "tst_schedules.moc"
