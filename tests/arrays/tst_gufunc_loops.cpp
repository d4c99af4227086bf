// Which loops a team shares. Whatever is chosen, the result is that of the body run by one thread as a plain kernel.
#include "core/base/codes.h"
#include "tests/arrays/special_launches.h"

namespace ks::test {
class TestGufuncLoops : public OnBothDevices {
    Q_OBJECT

    static std::string source(const QString& body)
    {
        const std::string function =
            "(x, out):\n    n = x.shape[0]\n    " + QString(body).replace("\n", "\n    ").toStdString();
        return "@cuda.jit(device=True)\ndef first_of(x):\n    for v in x:\n        if v > 6:\n            return v\n   "
               " return 0\n"
               "@cuda.jit(device=True)\ndef total_of(x):\n    t = 0.0\n    for v in x:\n        t += v\n    return t\n"
               "@guvectorize(['void(float32[:], float32[:])'], '(n)->(n)', target='cuda')\ndef f" +
               function + "\n@cuda.jit(device=True)\ndef one_row" + function +
               "\n@cuda.jit\ndef plain(x, out):\n    one_row(x[cuda.blockIdx.x], out[cuda.blockIdx.x])\n";
    }

    /// Statements on whole numbers that stay small, so that any grouping of a sum is exact.
    static QString randomStatements(Dice& dice, int depth)
    {
        const auto indented = [&] { return "\n    " + randomStatements(dice, depth + 1).replace("\n", "\n    "); };
        QStringList lines;
        for (int count = 1 + dice.below(3); count > 0; --count) {
            const QString loop =
                dice.among({"for i in range(n):", "for i in range(n):", "for i in range(n):", "for i in range(1, n):",
                            "for i in range(n - 1):", "for i in range(n - 1, -1, -1):", "for i in range(0, n, 3):"});
            const QString term = dice.among(
                {"x[i]", "x[i]", "out[i]", "out[i]", "x[n - 1 - i]", "out[n - 1 - i]", "x[i] * (i % 3)", "out[0]"});
            const QString round = loop + "\n    ";
            switch (dice.below(depth < 2 ? 12 : 9)) {
            case 0: lines << round + "t += " + term << "t = t % 13"; break;
            case 1: lines << round + "t = max(t, " + term + ")"; break;
            case 2: lines << round + "out[i] = (" + term + " + t) % 11"; break;
            case 3:
                lines << round + "out[i] = (x[i] + t) % 7\n    s += out[i]"
                      << "t = s % 5\ns = 0.0";
                break;
            case 4:
                lines << round + "s += " + term + "\n    out[i] = s % 9"
                      << "s = 0.0";
                break;
            case 5: lines << round + "if " + term + " > t:\n        out[i] = t"; break;
            case 6:
                lines << "m = t\n" + round + "if " + term + " >= m:\n        m = " + term + "\n        at = i"
                      << "t = float32(at % 10)";
                break;
            case 7: lines << dice.among({"out[0] = t", "out[n - 1] = t + 1", "out[n // 2] = 3"}); break;
            case 8: lines << dice.among({"t = out[n - 1]", "t = x[1]", "t = out[0] + out[1]"}); break;
            case 9: lines << "if x[0] + t > 7:" + indented(); break;
            case 10: lines << "if t % 2 == 0:" + indented() + "\nelse:" + indented(); break;
            default: lines << QString("for k%1 in range(2):").arg(depth) + indented();
            }
        }
        return lines.join('\n');
    }

    /// Runs the gufunc as `call`, and says what differs from its body run by one thread.
    static QString compareWithOneThread(Call& call, const QString& body, const Shape& shape, const char* block)
    {
        Dice dice(3);
        const Viewed x{randomArray(dice, DType::F32, shape, 9)};
        Call plain(source(body));
        plain.with("x", x).with("out", x).setup.kernel = "plain";
        plain.setup.geometry = {std::to_string(shape[0]), "1"};
        call.meant = plain.meant = codes::kNegativeIndex;
        call.with("x", x).setup.kernel = "f";
        call.setup.geometry.block = block;
        const QString complaint = plain.run(false) + call.run(onGpu());
        return complaint.isEmpty() ? difference(call.result(), plain.result(), 1e-5) : complaint;
    }

    static api::Translation exported(const QString& body)
    {
        Call general(source(body));
        general.with("x", "f4[48,48]:ones").setup.kernel = "f";
        return general.translate({.portable = true, .measured = false});
    }

private slots:
    void matchesOneThread_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("strategy");
        const QString fill = "\nfor i in range(n):\n    out[i] = x[i] + t";
        const auto row = [](const char* name, const QString& body, const QString& strategy) {
            QTest::newRow(name) << body << strategy;
        };
        row("a sum", "t = float32(1)\nfor i in range(n):\n    t += x[i]" + fill, "reducing into 't'");
        row("a sum over the row itself", "t = 0.0\nfor v in x:\n    t += v" + fill, "reducing into 't'");
        row("enumerate", "t = 0.0\nfor i, v in enumerate(x):\n    t += v * (i % 3)" + fill, "reducing into 't'");
        row("a maximum from the second", "t = x[0]\nfor i in range(1, n):\n    t = max(t, x[i])" + fill,
            "reducing into 't'");
        row("a minimum by if", "t = x[0]\nfor i in range(n):\n    if x[i] < t:\n        t = x[i]" + fill,
            "reducing into 't'");
        row("a count with continue", "t = 0\nfor i in range(n):\n    if x[i] < 4:\n        continue\n    t += 1" + fill,
            "reducing into 't'");
        row("backwards by two", "t = 0.0\nfor i in range(n - 1, -1, -2):\n    t -= x[i]" + fill, "reducing into 't'");
        row("mean and variance",
            "s = 0.0\nq = 0.0\nfor i in range(n):\n    s += x[i]\n    q += x[i] ** 2\nt = q / n - (s / n) ** 2" + fill,
            "'q', 's'");
        row("softmax that stores its exponentials",
            "m = -math.inf\nfor i in range(n):\n    m = max(m, x[i])\nt = 0.0\nfor i in range(n):\n    out[i] = "
            "math.exp(x[i] - m)\n"
            "    t += out[i]\nfor i in range(n):\n    out[i] /= t",
            "reducing into 'm', 't'");
        row("neighbours", "for i in range(n):\n    out[i] = x[i - 1] + x[(i + 1) % n]", "are independent");
        row("an output that other threads wrote",
            "for i in range(n):\n    out[i] = x[i]\nt = out[n // 2]\nout[0] = 9\nfor i in range(n):\n    out[i] += t",
            "are independent");
        row("an early return",
            "for i in range(n):\n    out[i] = 1\nif x[0] > 4:\n    return\nfor i in range(n):\n    out[i] = x[i]",
            "are independent");
        row("shared loops inside a sequential one",
            "t = 1.0\nfor k in range(5):\n    s = 0.0\n    for i in range(n):\n        s += x[i] * t\n    t = s % 7 + "
            "1" +
                fill,
            "reducing into 's'");
        row("a shared loop under a condition",
            "t = 0.0\nif x[0] > 4:\n    for i in range(n):\n        t += x[i]" + fill, "reducing into 't'");
        row("a sum after an early return",
            "for i in range(n):\n    out[i] = 1\nif x[0] > 4:\n    return\nt = 0.0\nfor i in range(n):\n    t += x[i]" +
                fill,
            "reducing into 't'");
        row("rows that a sequential loop rewrites",
            "for i in range(n):\n    out[i] = x[i]\nfor k in range(6):\n    s = 0.0\n    for i in range(n):\n        s "
            "+= out[n - 1 - i]\n"
            "    for i in range(n):\n        out[i] = (out[i] + s) % 11",
            "reducing into 's'");
        row("a while loop around a shared one",
            "t = 0.0\nwhile t < 40 + x[0]:\n    for i in range(n):\n        t += x[i] + 1" + fill, "while loop");
        row("both sides of a branch",
            "if x[1] > 4:\n    for i in range(n):\n        out[i] = x[i]\nelse:\n    t = 0.0\n    for i in range(n):\n"
            "        t += x[i]\n        out[i] = t",
            "scan for 't'");
        row("a position found backwards",
            "t = -1\nm = x[0]\nfor i in range(n - 1, -1, -1):\n    if x[i] > m:\n        m = x[i]\n        t = i" +
                fill,
            "reducing into 'm'");
        row("an assert", "assert x[0] < 99\nt = 0.0\nfor i in range(n):\n    t += x[i]" + fill, "reducing into 't'");
        row("a return from a sequential loop",
            "for i in range(n):\n    out[i] = 0\nfor k in range(7):\n    t = 0.0\n    for i in range(n):\n        t += "
            "x[i] + k\n"
            "    if t % 3 == 0:\n        return\n    for i in range(n):\n        out[i] = t",
            "reducing into 't'");
        row("a window",
            "for i in range(n):\n    t = 0.0\n    for k in range(max(0, i - 2), i + 1):\n        t += x[k]\n    out[i] "
            "= t",
            "are independent");
        row("a running sum", "t = 0.0\nfor i in range(n):\n    t += x[i]\n    out[i] = t", "scan for 't'");
        row("a recurrence through the output",
            "out[0] = x[0]\nfor i in range(1, n):\n    out[i] = out[i - 1] / 2 + x[i]", "from the one before");
        row("the last value", "t = 0.0\nfor i in range(n):\n    if x[i] > 2:\n        t = x[i]" + fill,
            "'t' keeps the value");
        const QString search = "t = -1\nm = %1\nfor i in range(n):\n    if %2:\n        m = x[i]\n        t = i";
        row("the first maximum's position", search.arg("x[0]", "x[i] > m") + fill, "reducing into 'm'");
        row("the last minimum's position", search.arg("math.inf", "m >= x[i]") + fill, "reducing into 'm'");
        row("a position that is never found", search.arg("99", "x[i] >= m") + fill, "reducing into 'm'");
        row("a position in a second loop", "s = x.sum()\n" + search.arg("-s", "x[i] > m") + fill, "reducing into 'm'");
        row("a count of records",
            "t = 0\nm = x[0]\nfor i in range(n):\n    if x[i] > m:\n        m = x[i]\n        t += 1" + fill,
            "scan for 'm'");
        row("a maximum by a conditional", "t = x[0]\nfor v in x:\n    t = v if v > t else t" + fill,
            "reducing into 't'");
        row("a flag", "t = 5\nfor i in range(n):\n    if x[i] == 8 and i > n - 4:\n        t = 2" + fill,
            "reducing into 't'");
        row("all", "t = True\nfor i in range(n):\n    t = t and x[i] + i > 2" + fill, "reducing into 't'");
        row("the built-in maximum", "t = max(x)" + fill, "reducing into");
        row("a device function in an expression", "t = 2 * total_of(x) - total_of(x[1:])" + fill, "reducing into 't'");
        row("a device function that returns early", "t = first_of(x)" + fill, "inside 'first_of'");
        row("a histogram", "for i in range(n):\n    out[i] = 0\nfor i in range(n):\n    out[int(x[i]) % n] += 1",
            "may write an element of 'out'");
        row("a search", "t = 0.0\nfor i in range(n):\n    if x[i] == 7:\n        break\n    t += 1" + fill, "a break");
        row("a sum that is also scaled", "t = 0.0\nfor i in range(n):\n    t = t / 2 + x[i]" + fill,
            "needs 't' from the one before");
        row("a loop in a device function", "t = total_of(x)" + fill, "reducing into 't'");
        row("a view of the output", "half = out[n // 2:]\nfor i in range(n):\n    out[i] = x[i]\nhalf[0] = out[0]",
            "A thread per item");
    }

    void matchesOneThread()
    {
        QFETCH(QString, body);
        QFETCH(QString, strategy);
        // A block of 32 is too small to hold its rows in registers.
        const std::tuple<Shape, const char*> cases[] = {{{9, 8}, ""}, {{3, 37}, ""}, {{2, 2100}, "32"}, {{2, 520}, ""}};
        const api::Translation general = exported(body);
        for (const auto& [shape, block] : cases) {
            Call call(source(body));
            KS_VERIFY_CLEAN(compareWithOneThread(call, body, shape, block));
            if (shape[1] > 100)
                KS_VERIFY_CONTAINS(call.translation.strategy.c_str(), strategy);
            std::set<int> launched;
            KS_VERIFY_CLEAN(onGpu() ? QString() : trySpecialKernels(general, call, launched));
            QVERIFY(onGpu() || !launched.empty() || call.translation.strategy.starts_with("A thread per item"));
        }
    }

    void randomBodiesMatchOneThread()
    {
        const int count = 60 * std::max(qEnvironmentVariableIntValue("KSMITH_SEEDS"), 1);
        int shared = 0;
        for (int seed = 0; seed < count; ++seed) {
            Dice dice(seed);
            const QString body = "t = float32(2)\ns = 0.0\nat = 0\nfor i in range(n):\n    out[i] = x[i]\n" +
                                 randomStatements(dice, 0) + "\nout[1] = t";
            const Shape shape = dice.among<Shape>({{19, 8}, {7, 13}, {5, 40}, {3, 130}, {2, 516}, {2, 2100}});
            Call call(source(body));
            QString complaint = compareWithOneThread(call, body, shape, dice.among({"", "", "32", "64"}));
            std::set<int> launched;
            if (complaint.isEmpty() && !onGpu())
                complaint = trySpecialKernels(exported(body), call, launched);
            KS_VERIFY_CLEAN(complaint.isEmpty() ? complaint
                                                : QString("seed %1: %2\n%3").arg(seed).arg(complaint, body));
            shared += call.translation.strategy.starts_with("A thread per item") ? 0 : 1;
        }
        QVERIFY2(shared > count / 2, qPrintable(QString("only %1 bodies had a team").arg(shared)));
    }

    void checkSpeaksOfTheUsersOwnAccesses()
    {
        const auto findings = [](const QString& body) {
            Call call(source(body));
            call.with("x", "f4[3,64]:ones").setup.kernel = "f";
            std::map<std::string, HostArray> buffers;
            return simulateChecked(call.translate({.chooseSchedule = false}).plan, buffers);
        };
        KS_VERIFY_CONTAINS(findings("for i in range(n):\n    out[i] = x[i + 1]"), "reads x[64] (shape (64,))");
        // Holding out[0] in a register would read it before anything has written it.
        const QString flagged = findings("for i in range(n):\n    if x[i] > 0:\n        out[0] = 1");
        QVERIFY2(!flagged.contains(codes::kUninitializedRead), qPrintable(flagged));
    }

    void strictOrderKeepsASumSequential()
    {
        // From the left, each 1 is lost against 2^24.
        Values values(300, 1);
        values[0] = 1 << 24;
        for (const bool strict : {true, false}) {
            Call call("@guvectorize(['void(float32[:], float32[:])'], '(n)->()', target='cuda')\ndef f(x, out):\n"
                      "    out[0] = 0\n    for i in range(len(x)):\n        out[0] += x[i]\n");
            call.with("x", Viewed{arrayOf(DType::F32, {300}, values)}).setup.strictOrder = strict;
            call.meant = codes::kSumStalled;
            KS_VERIFY_CLEAN(call.run(onGpu()));
            QCOMPARE(difference(call.result(), arrayOf(DType::F32, {}, {1 << 24})).isEmpty(), strict);
            KS_VERIFY_CONTAINS(call.translation.strategy.c_str(), strict ? "strict order" : "reducing into");
        }
    }

    void matrixProductsBroadcast()
    {
        Dice dice(5);
        const Viewed a = randomView(dice, DType::F64, {2, 1, 5, 7}, 9);
        const Viewed b = randomView(dice, DType::F64, {3, 7, 40}, 9);
        Call call(R"(@guvectorize(['void(f8[:, :], f8[:, :], f8[:, :])'], '(m,k),(k,n)->(m,n)', target='cuda')
def product(a, b, out):
    for i in range(a.shape[0]):
        for j in range(b.shape[1]):
            out[i, j] = 0
            for k in range(a.shape[1]):
                out[i, j] += a[i, k] * b[k, j]
)");
        KS_VERIFY_CLEAN(call.with("a", a).with("b", b).run(onGpu()));
        const Values left = valuesOf(a, {2, 3, 5, 7});
        const Values right = valuesOf(b, {2, 3, 7, 40});
        Values expected(std::size_t{6} * 5 * 40);
        for (std::size_t at = 0; at < expected.size(); ++at) {
            for (std::size_t k = 0; k < 7; ++k)
                expected[at] += left[at / 40 * 7 + k] * right[(at / 200 * 7 + k) * 40 + at % 40];
        }
        KS_VERIFY_CLEAN(difference(call.result(), arrayOf(DType::F64, {2, 3, 5, 40}, expected)));
        KS_VERIFY_CONTAINS(call.translation.strategy.c_str(), "are independent");
    }
};

KS_TEST_SUITE(TestGufuncLoops)
} // namespace ks::test
#include "tst_gufunc_loops.moc"
