// Printing, verifying and rewriting IR, and the list of passes.
#include "core/ir/build.h"
#include "core/ir/print.h"
#include "core/ir/rewrite.h"
#include "core/ir/verify.h"
#include "core/passes/pipeline.h"
#include "tests/support/suite.h"

#include <random>

using namespace ks;
using namespace ks::ir;

namespace {
/// A kernel of (out: int32[:], n: int32) with a local i, which stores n at every index below n.
struct SampleKernel {
    Module module;
    int out =
        addVariable(module.functions.emplace_back(Function{.name = "fill", .isKernel = true, .parameterCount = 2}),
                    "out", Type::array(DType::I32, 1));
    int n = addVariable(function(), "n", Type::scalar(DType::I32));
    int i = addVariable(function(), "i", Type::scalar(DType::I32));

    SampleKernel()
    {
        function().body = {forRange(i, word(0), read(n), word(1), {store(read(out), operands(read(i)), read(n))})};
    }
    Function& function() { return module.functions[0]; }
    Stmt& loop() { return function().body[0]; }
    Expr read(int index) { return variable(function(), index); }
    static Expr word(std::int32_t value) { return integer(value, DType::I32); }

    std::string simplifiedText(Expr expr)
    {
        simplify(expr);
        return print(module, function(), expr);
    }
};

struct RandomWord {
    Expr expr;
    std::int32_t value = 0;
};

/// An expression over one variable, and what C++ makes of it when that variable is `n`.
RandomWord randomWord(std::mt19937& random, const Expr& variable, std::int32_t n, int depth)
{
    constexpr std::array<std::int32_t, 7> kConstants{0, 1, -1, 2, 7, INT32_MAX, INT32_MIN};
    if (depth == 0) {
        const std::int32_t constant = kConstants.at(random() % kConstants.size());
        return random() % 3 == 0 ? RandomWord{variable, n} : RandomWord{SampleKernel::word(constant), constant};
    }
    const RandomWord a = randomWord(random, variable, n, depth - 1);
    const RandomWord b = randomWord(random, variable, n, static_cast<int>(random() % depth));
    const std::int64_t x = a.value;
    const std::int64_t y = b.value;
    const std::array<std::pair<Op, std::int64_t>, 9> choices{{{Op::Add, x + y},
                                                              {Op::Subtract, x - y},
                                                              {Op::Multiply, x * y},
                                                              {Op::Minimum, std::min(x, y)},
                                                              {Op::Maximum, std::max(x, y)},
                                                              {Op::BitAnd, x & y},
                                                              {Op::BitOr, x | y},
                                                              {Op::BitXor, x ^ y},
                                                              {Op::Less, x < y ? x : ~y}}};
    const auto [op, value] = choices.at(random() % choices.size());
    Expr expr = binary(op, a.expr, b.expr);
    return {op == Op::Less ? select(std::move(expr), a.expr, unary(Op::BitNot, b.expr)) : std::move(expr),
            static_cast<std::int32_t>(value)};
}
} // namespace

class TestToolkit : public QObject {
    Q_OBJECT
private slots:
    void eachTraitsRowIsAtItsOwnEnumerator()
    {
        for (std::size_t index = 0; index < kOps.size(); ++index)
            QCOMPARE(static_cast<std::size_t>(kOps[index].op), index);
        QCOMPARE(kOps.back().op, Op::Print);
    }

    void printsAModule()
    {
        QCOMPARE(print(SampleKernel().module), "kernel fill.0(out.0: int32[::1], n.1: int32):\n"
                                               "    var i.2: int32\n"
                                               "    for i.2 in range(0:int32, n.1, 1:int32):\n"
                                               "        out.0[i.2] = n.1\n");
    }

    void theVerifierNamesEachBreach()
    {
        QVERIFY(verify(SampleKernel().module).empty());
        const std::vector<std::pair<std::string, void (*)(SampleKernel&)>> breaches{
            {"a store is ill-typed", [](SampleKernel& k) { k.loop().body[0].args.back() = real(1); }},
            {"variable is ill-typed", [](SampleKernel& k) { k.loop().args[1].index = 99; }},
            {"add is ill-typed", [](SampleKernel& k) { k.loop().args[1] = binary(Op::Add, k.read(k.n), integer(1)); }},
            {"add has 1 operands", [](SampleKernel& k) { k.loop().args[1] = unary(Op::Add, k.read(k.n)); }},
            {"a for loop's body assigns", [](SampleKernel& k) { k.loop().body.push_back(assign(k.n, k.read(k.i))); }},
            {"a break or continue", [](SampleKernel& k) { k.function().body.push_back(statement(Stmt::Kind::Break)); }},
            {"barrier has an effect",
             [](SampleKernel& k) { k.loop().args[0] = node(Op::Barrier, Type::scalar(DType::I32), {}); }},
        };
        for (const auto& [expected, damage] : breaches) {
            SampleKernel kernel;
            damage(kernel);
            const std::vector<std::string> problems = verify(kernel.module);
            QVERIFY2(problems.size() == 1 && problems[0].starts_with(expected), expected.c_str());
        }
    }

    void substitutesAllAtOnce()
    {
        SampleKernel k;
        Expr difference = binary(Op::Subtract, k.read(k.n), k.read(k.i));
        substitute(difference, {{k.n, k.read(k.i)}, {k.i, k.read(k.n)}});
        QCOMPARE(k.simplifiedText(difference), "i.2 - n.1");
    }

    void simplifiesOnlyWhatIsSafe()
    {
        SampleKernel k;
        const auto word = SampleKernel::word;
        QCOMPARE(k.simplifiedText(binary(Op::Add, binary(Op::Add, word(1), k.read(k.n)), word(2))), "n.1 + 3:int32");
        QCOMPARE(k.simplifiedText(binary(Op::Multiply, word(0), k.read(k.n))), "0:int32");
        QCOMPARE(k.simplifiedText(binary(Op::Multiply, load(k.read(k.out), operands(word(9))), word(0))),
                 "out.0[9:int32] * 0:int32");
        QCOMPARE(k.simplifiedText(binary(Op::Add, cast(k.read(k.n), DType::F64), real(0))),
                 "cast<float64>(n.1) + 0:float64");
        QCOMPARE(k.simplifiedText(binary(Op::Less, integer(-1, DType::U64), integer(1, DType::U64))), "false");
    }

    void aConstantLimitRemovesBranchesAndLoops()
    {
        SampleKernel k;
        Block& body = k.function().body;
        body = {ifElse(binary(Op::Less, k.read(k.n), SampleKernel::word(1)), body, {statement(Stmt::Kind::Return)})};
        substitute(body, {{k.n, SampleKernel::word(0)}});
        simplify(body);
        QVERIFY(body.empty());
    }

    void simplifyingKeepsEveryValue()
    {
        SampleKernel k;
        std::mt19937 random(14); // NOLINT(cert-msc32-c,cert-msc51-cpp): A failure must be repeatable.
        for (int round = 0; round < 2000; ++round) {
            const auto n = static_cast<std::int32_t>(random());
            RandomWord sample = randomWord(random, k.read(k.n), n, 4);
            simplify(sample.expr);
            substitute(sample.expr, {{k.n, SampleKernel::word(n)}});
            QCOMPARE(k.simplifiedText(sample.expr), std::to_string(sample.value) + ":int32");
        }
    }

    void thePassesSeeTheLaunch()
    {
        for (const std::int64_t blocks : {std::int64_t{4}, std::int64_t{1} << 30}) {
            passes::Unit unit{SampleKernel().module, {{.grid = {blocks}, .block = {256}}}};
            passes::run(unit);
            QCOMPARE(unit.module.functions[0].narrowGrid, blocks == 4);
        }
    }

    void testsVerifyAroundThePasses()
    {
        SampleKernel k;
        k.loop().args[1] = real(1);
        passes::Unit unit{k.module};
        QVERIFY_THROWS_EXCEPTION(Error, passes::run(unit));
    }
};

KS_TEST_SUITE(TestToolkit)
#include "tst_toolkit.moc"
