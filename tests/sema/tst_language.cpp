// What the peers refuse or get wrong, and which has one meaning in Python or NumPy; and what only a message can show.
#include "tests/sema/snippet.h"

using ks::test::Snippet;

class TestLanguage : public QObject {
    Q_OBJECT
private slots:
    void numba_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("expected");
        QTest::newRow("reversed") << "for v in reversed(range(1, 8, 3)):\n    out[0] = out[0] * 10 + v"
                                  << "741 0 0 0";
        QTest::newRow("a literal stays float64 beside a constant")
            << "out[0] = np.float32(0.1) == 0.1\nout[1] = np.float32(0.1) > 0.1\nout[2] = 0.1 in (np.float32(0.1), "
               "np.float32(1))"
            << "0 1 0 0";
        QTest::newRow("list of constants") << "for d in [-1, 0, 4]:\n    out[0] += d\nout[1] = k[2] in [2, 3]"
                                           << "3 1 0 0";
        QTest::newRow("computed shape") << "n = 3\ns = cuda.shared.array((n + 1, 2), float32)\nout[0] = s.size"
                                        << "8 0 0 0";
        QTest::newRow("logarithm to a base") << "out[0] = round(math.log(k[4] * 2, 2))"
                                             << "3 0 0 0";
        QTest::newRow("ceil as a bound") << "for j in range(math.ceil(x[5] / 2)):\n    out[j] = 1"
                                         << "1 1 1 0";
        QTest::newRow("numpy on scalars") << "out[0] = np.sqrt(x[4]) + np.abs(-k[3]) + np.clip(k[7], 0, 5)"
                                          << "10 0 0 0";
        QTest::newRow("copy to a slice") << "out[:] = x[2:6]\nout[1:3] *= 2"
                                         << "2 6 8 5";
        QTest::newRow("overlapping copy") << "out[:] = x[1:5]\nout[1:] = out[:-1]"
                                          << "1 1 2 3";
        QTest::newRow("array folds")
            << "out[0] = x.mean()\nout[1] = np.dot(x, k)\nout[2] = k[1:5].prod()\nout[3] = x.max()"
            << "3.5 140 24 7";
        QTest::newRow("flat") << "for v in k.reshape(2, -1).T.flat:\n    out[0] = out[0] * 10 + v"
                              << "4152637 0 0 0";
        QTest::newRow("isinstance prunes")
            << "if isinstance(x[0], float):\n    out[0] = 1\nelse:\n    out[0] = x[0] & 1"
            << "1 0 0 0";
        QTest::newRow("rank prunes") << "out[0] = x[1, 1] if x.ndim == 2 else x[1]"
                                     << "1 0 0 0";
        QTest::newRow("import inside") << "from math import floor as down\nout[0] = down(2.5)"
                                       << "2 0 0 0";
        QTest::newRow("walrus") << "n = k[5]\nwhile (n := n - 1) > 2:\n    out[0] += n"
                                << "7 0 0 0";
        QTest::newRow("keyword to an inner function")
            << "def g(v, extra=1):\n    return v + extra\nout[0] = g(2, extra=0.5)"
            << "2.5 0 0 0";
        QTest::newRow("set before a later break")
            << "n = 0\nwhile True:\n    if n == 2:\n        break\n    v = x[n]\n    n += 1\nout[0] = v"
            << "1 0 0 0";
        QTest::newRow("statements on one line") << "r = (max, k[3]); a = r[1]; out[0] = a + r[1]"
                                                << "6 0 0 0";
        QTest::newRow("annotation") << "v: float = 1.5\nw: int\nout[0] = v"
                                    << "1.5 0 0 0";
        QTest::newRow("gcd") << "out[0] = math.gcd(k[6] * 7, -k[4])"
                             << "2 0 0 0";
        QTest::newRow("inner functions")
            << "a = k[2]\ndef g(v):\n    return v + a\ndef h(v):\n    return g(v) * a\nout[0] = h(1)"
            << "6 0 0 0";
        QTest::newRow("break keeps its own type")
            << "j = 0\nfor _ in range(4):\n    if k[j] == 2:\n        j = 0.5\n        break\n    j += 1\nout[0] = j"
            << "0.5 0 0 0";
        QTest::newRow("functions in a tuple") << "for g in (math.floor, math.ceil):\n    out[0] += g(x[3] / 2)"
                                              << "3 0 0 0";
        QTest::newRow("set by an earlier round")
            << "for j in range(3):\n    if j:\n        out[j] = last\n    last = j + 0.5"
            << "0 0.5 1.5 0";
        QTest::newRow("dead names may clash") << "if k[1]:\n    t = x\nelse:\n    t = 1\nout[0] = 2"
                                              << "2 0 0 0";
        QTest::newRow("shapes that clash stop the thread") << "out[0] = 1\nout[:] = x"
                                                           << "1 0 0 0";
    }
    void numba()
    {
        QFETCH(const QString, body);
        QTEST(Snippet::numba(body).result(), "expected");
    }

    void cupy_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("expected");
        QTest::newRow("signed with unsigned") << "out[0] = jit.threadIdx.x - k[3]"
                                              << "-3 0 0 0";
        QTest::newRow("grid in a product") << "out[0] = (jit.grid(1) + 1) * 2 + jit.gridsize(1) * 2"
                                           << "4 0 0 0";
        QTest::newRow("huge unsigned") << "out[0] = cupy.uint64(-k[1]) > cupy.int64(-k[1])"
                                       << "1 0 0 0";
        QTest::newRow("invert a bool") << "out[0] = ~(k[1] > 0)\nout[1] = ~(k[0] > 0)"
                                       << "0 1 0 0";
        QTest::newRow("unpack a shape") << "r, c = x.reshape(2, 4).shape\nout[0] = r * 10 + c"
                                        << "24 0 0 0";
        QTest::newRow("keywords as names") << "signed = k[2]\nint = 3\nout[0] = signed * int"
                                           << "6 0 0 0";
        QTest::newRow("chained comparison") << "out[0] = 1 < k[2] < 3"
                                            << "1 0 0 0";
        QTest::newRow("count down from unsigned") << "for j in range(3, jit.threadIdx.x, -1):\n    out[j] = j"
                                                  << "0 1 2 3";
    }
    void cupy()
    {
        QFETCH(const QString, body);
        QTEST(Snippet::cupy(body).result(), "expected");
    }

    void refusals_data()
    {
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("findings");
        QTest::addColumn<QString>("words");
        QTest::newRow("try") << "try:\n    pass\nexcept E:\n    pass"
                             << "3:unsupported"
                             << "try";
        QTest::newRow("with") << "with a:\n    pass"
                              << "3:unsupported"
                              << "with";
        QTest::newRow("comprehension") << "v = [j for j in range(3)]\nout[0] = v[0]"
                                       << "3:unsupported"
                                       << "local array";
        QTest::newRow("changed list") << "v = [0, 0]\nv[0] = 1"
                                      << "4:type-error"
                                      << "cuda.local.array";
        QTest::newRow("float index") << "out[x[0]] = 1"
                                     << "3:type-error"
                                     << "int()";
        QTest::newRow("too many indices") << "out[0, 1] = 1"
                                          << "3:type-error"
                                          << "1 dimension";
        QTest::newRow("misspelt intrinsic") << "cuda.syncthread()"
                                            << "3:unsupported"
                                            << "did you mean cuda.syncthreads";
        QTest::newRow("host random") << "out[0] = np.random.rand()"
                                     << "3:unsupported"
                                     << "xoroshiro128p";
        QTest::newRow("other dialect") << "out[0] = cupy.sin(x[0])"
                                       << "3:unsupported"
                                       << "belongs to CuPy";
        QTest::newRow("undefined") << "out[0] = nothing"
                                   << "3:undefined-name"
                                   << "nothing";
        QTest::newRow("read before set") << "out[0] = t\nt = 1"
                                         << "3:undefined-name"
                                         << "before";
        QTest::newRow("no common type") << "t = x if k[0] else 1"
                                        << "3:type-error"
                                        << "no common type";
        QTest::newRow("clash that is read") << "t = None\nif k[0]:\n    t = 1\nout[0] = t"
                                            << "6:type-error"
                                            << "None";
        QTest::newRow("run-time shape") << "s = cuda.shared.array(k[0], float32)"
                                        << "3:type-error"
                                        << "dynamic shared";
        QTest::newRow("huge shared array") << "s = cuda.shared.array(1 << 20, float32)"
                                           << "3:too-large"
                                           << "4194304";
        QTest::newRow("complex to real") << "out[0] = 1j"
                                         << "3:type-error"
                                         << ".real";
        QTest::newRow("whole arrays") << "out[0] = x + k"
                                      << "3:type-error"
                                      << "loop";
        QTest::newRow("bit atomic on floats") << "cuda.atomic.xor(x, 0, 1)"
                                              << "3:type-error"
                                              << "float32";
        QTest::newRow("missing argument") << "cuda.atomic.add(x, 0)"
                                          << "3:bad-call"
                                          << "val";
        QTest::newRow("huge integer") << "out[0] = k[0] + 2**70"
                                      << "3:type-error"
                                      << "64 bits";
        QTest::newRow("every mistake at once, and no echoes")
            << "a = one\nout[0] = a\nfor j in two:\n    out[j] = three\nif four:\n    out[0] = 1 +\nout[1] = five"
            << "8:syntax 3:undefined-name 5:undefined-name 6:undefined-name 7:undefined-name 9:undefined-name"
            << "five";
    }
    void refusals()
    {
        QFETCH(const QString, body);
        QFETCH(const QString, words);
        Snippet snippet = Snippet::numba(body);
        QTEST(snippet.findings(), "findings");
        KS_VERIFY_CONTAINS(snippet.result().toStdString(), words.toStdString());
    }

    void cupyRefusesAFloatInAnIntegerVariable()
    {
        QCOMPARE(Snippet::cupy("total = 0\ntotal += x[1]").findings(), "4:type-error");
    }

    void thrustIsRefusedByName()
    {
        KS_VERIFY_CONTAINS(Snippet::cupy("jit.thrust.sort(jit.thrust.seq, x)").result().toStdString(),
                           "jit.thrust.sort");
    }

    void prints()
    {
        Snippet snippet = Snippet::numba("print('100% {}', k[2], x[1], k[1] > 0, (1, k[0] > 0), f'at {k[3]}')");
        QCOMPARE(snippet.result(), "0 0 0 0");
        KS_COMPARE_TEXT(snippet.printed, "100% {} 2 1.000000 True (1, False) at 3\n");
    }

    void assertionsAreReportedInDebugBuilds()
    {
        Snippet snippet = Snippet::numba("assert k[0] > 0, 'must be positive'");
        QCOMPARE(snippet.result(), "0 0 0 0");
        snippet.setup.options.debug = true;
        KS_VERIFY_CONTAINS(snippet.result().toStdString(), "must be positive");
    }

    void allocatesAndFrees()
    {
        Snippet snippet = Snippet::numba(
            "for n in range(1, 4):\n    a = np.ones((n, 2), np.int32)\n    out[n] = made(a[:, 0]).sum()",
            "@cuda.jit(device=True)\ndef made(like):\n    b = np.zeros_like(like)\n    b += like\n    return b");
        QCOMPARE(snippet.result(), "0 1 2 3");
        QCOMPARE(snippet.allocations, 6);
        QCOMPARE(snippet.frees, 6);
    }

    void recursionFindsItsResultType()
    {
        const QString module =
            "@cuda.jit(device=True)\ndef halved(n):\n    if n > 0:\n        return halved(n - 1) / 2\n    return 1";
        QCOMPARE(Snippet::numba("out[0] = halved(k[3])", module).result(), "0.125 0 0 0");
        QVERIFY(Snippet::numba("out[0] = endless(1)", "def endless(n):\n    return endless(n)")
                    .findings()
                    .contains("recursion"));
    }

    void hoverGivesTheSettledType()
    {
        const auto types = Snippet::numba("s = 0\nfor v in x:\n    s = s + v").translate().types;
        const auto at = [&types](int line, int column) {
            return std::find_if(types.begin(), types.end(),
                                [&](const ks::TypedSpan& typed) {
                                    return typed.span.line == line && typed.span.column == column;
                                })
                ->type;
        };
        KS_COMPARE_TEXT(at(3, 5), "int64");
        KS_COMPARE_TEXT(at(4, 14), "float32[::1]");
        KS_COMPARE_TEXT(at(5, 13), "float64");
        KS_COMPARE_TEXT(at(5, 17), "float32");
    }
};

KS_TEST_SUITE(TestLanguage)
#include "tst_language.moc"
