// Seeded random shapes, strides and dtypes, each compared with a plain loop.
#include "core/base/codes.h"
#include "core/data/elements.h"
#include "tests/arrays/harness.h"

#include <cstring>
#include <numeric>
#include <set>

namespace ks::test {
namespace {
DType anyNumberType(Dice& dice)
{
    // The plain loops are exact, which the floats with fewest bits could not match.
    std::vector<DType> types = numberTypes();
    std::erase_if(types, isStorageFloat);
    return types[1 + dice.below(static_cast<int>(types.size()) - 1)];
}

/// Extents on both sides of every vector width, tile side and block size.
Shape randomShape(Dice& dice, int leastRank, std::int64_t mostElements)
{
    for (;;) {
        Shape shape(std::max(leastRank, dice.among({0, 1, 1, 2, 2, 2, 3, 3, 4})));
        for (std::int64_t& extent : shape)
            extent = dice.below(40) == 0
                         ? 0
                         : dice.among({1, 2, 3, 4, 7, 8, 16, 17, 32, 33, 48, 64, 68, 130, 1000, 4099, 8200});
        // An empty view still lies in an array with its other extents.
        Shape filled = shape;
        std::ranges::replace(filled, 0, 1);
        if (elementCount(filled) <= mostElements)
            return shape;
    }
}

Shape broadcastFrom(Dice& dice, Shape shape)
{
    shape.erase(shape.begin(), shape.begin() + dice.below(std::ssize(shape) + 1));
    for (std::int64_t& extent : shape)
        extent = dice.below(3) == 0 ? 1 : extent;
    return shape;
}

std::string signatureOf(DType dtype, int parameters)
{
    const std::string name = dtype == DType::Bool ? "boolean" : std::string(dtypeName(dtype));
    std::string list = name;
    while (--parameters > 0)
        list += ", " + name;
    return "['" + name + "(" + list + ")']";
}

/// `target` with the view's elements replaced.
HostArray scattered(const Viewed& target, const HostArray& items)
{
    HostArray whole = target.array;
    const ArrayLayout layout = target.layout();
    const std::int64_t size = whole.element.size();
    for (std::int64_t position = 0; position < elementCount(layout.shape); ++position) {
        const Shape index = data::unravelIndex(layout.shape, position);
        const std::int64_t offset =
            std::inner_product(index.begin(), index.end(), layout.strides.begin(), layout.offset);
        std::memcpy(&whole.data[offset * size], &items.data[position * size], size);
    }
    return whole;
}

/// The composition of the maps x -> high * x + low, each packed into one word: associative, but not commutative.
std::string composeSource(DType dtype, int half)
{
    return "H = " + std::to_string(half) + "\nM = (1 << H) - 1\n@vectorize(" + signatureOf(dtype, 2) +
           R"(, target='cuda')
def compose(a, b):
    scale = (b >> H) | 1
    return (((((a >> H) | 1) * scale) & M) << H) | (((a & M) * scale + (b & M)) & M)
)";
}

std::int64_t compose(std::int64_t a, std::int64_t b, int half)
{
    const std::int64_t mask = (std::int64_t{1} << half) - 1;
    const std::int64_t scale = (b >> half) | 1;
    return (((((a >> half) | 1) * scale) & mask) << half) | (((a & mask) * scale + (b & mask)) & mask);
}

using Combine = std::function<std::complex<double>(std::complex<double>, std::complex<double>)>;

HostArray foldPlainly(const Viewed& input, const Setup& setup, const Combine& combine)
{
    Shape shape = input.layout().shape;
    const Values values = valuesOf(input, shape);
    std::int64_t length = std::ssize(values);
    std::int64_t inner = 1;
    if (setup.axis) {
        const auto axis = shape.begin() + (*setup.axis + std::ssize(shape)) % std::ssize(shape);
        length = *axis;
        inner = elementCount({axis + 1, shape.end()});
        shape.erase(axis);
    } else {
        shape.clear();
    }
    Values totals(elementCount(shape));
    for (std::int64_t row = 0; row < std::ssize(totals); ++row) {
        const auto item = [&](std::int64_t k) { return values[(row / inner * length + k) * inner + row % inner]; };
        totals[row] = setup.initial.empty() ? item(0) : std::stoi(setup.initial);
        for (std::int64_t k = setup.initial.empty() ? 1 : 0; k < length; ++k)
            totals[row] = combine(totals[row], item(k));
    }
    return arrayOf(input.array.element.dtype, shape, totals);
}

void chooseFold(Dice& dice, const Shape& shape, Setup& setup)
{
    setup.reduce = true;
    if (!shape.empty() && dice.below(3) > 0)
        setup.axis = dice.below(2 * std::ssize(shape)) - static_cast<int>(shape.size());
    if (elementCount(shape) == 0 || dice.below(4) == 0)
        setup.initial = "7";
    setup.geometry.block = dice.among({"", "", "", "32", "128"});
}
} // namespace

class TestProperties : public OnBothDevices {
    Q_OBJECT

    /// KSMITH_SEEDS multiplies the number of cases, for a longer search.
    static int cases(int usual) { return usual * std::max(qEnvironmentVariableIntValue("KSMITH_SEEDS"), 1); }

    static QString about(int seed, const Call& call, const QString& complaint)
    {
        return complaint.isEmpty()
                   ? complaint
                   : QString("seed %1, %2: %3 %4")
                         .arg(seed)
                         .arg(call.translation.signature.c_str(), complaint, call.translation.strategy.c_str());
    }

    /// With no GPU, the compiler still has its say on a sample.
    static QString runAndSometimesCompile(int seed, Call& call)
    {
        const QString complaint = call.run(onGpu());
        const bool compiles = complaint.isEmpty() && !onGpu() && seed % 10 == 0 && hasCompiler();
        return compiles ? compileProblems(call.translation) : complaint;
    }

    static std::string strategyName(const Call& call)
    {
        return call.translation.strategy.substr(0, call.translation.strategy.find(':'));
    }

private slots:
    void ufuncsAgreeWithAPlainLoop()
    {
        std::set<std::string> strategies;
        for (int seed = 0; seed < cases(120); ++seed) {
            Dice dice(seed);
            const DType dtype = anyNumberType(dice);
            const Shape shape = randomShape(dice, 0, 10'000);
            const Viewed a = randomView(dice, dtype, shape, 20);
            const Viewed b = randomView(dice, dtype, dice.below(2) == 0 ? shape : broadcastFrom(dice, shape), 20);
            const Viewed c = randomView(dice, dice.below(4) == 0 ? DType::Bool : dtype, broadcastFrom(dice, shape), 5);
            const Viewed out = randomView(dice, dtype, shape, 20);
            const bool scalar = dice.below(4) == 0;
            const bool given = dice.below(2) == 0;
            Call call("@vectorize(" + signatureOf(dtype, 3) +
                      ", target='cuda')\ndef f(a, b, c):\n    return a + b * c\n");
            call.with("a", a).with("b", b);
            scalar ? call.with("c", "3") : call.with("c", c);
            if (given)
                call.with("out", out);
            call.setup.geometry.block = dice.among({"", "", "32", "1024"});
            KS_VERIFY_CLEAN(about(seed, call, runAndSometimesCompile(seed, call)));

            Values sums = valuesOf(a, shape);
            const Values bs = valuesOf(b, shape);
            const Values cs = scalar ? Values(sums.size(), 3) : valuesOf(c, shape);
            for (std::size_t k = 0; k < sums.size(); ++k)
                sums[k] += bs[k] * cs[k];
            const HostArray expected = arrayOf(dtype, shape, sums);
            KS_VERIFY_CLEAN(about(seed, call, difference(call.result(), given ? scattered(out, expected) : expected)));
            strategies.insert(strategyName(call));
        }
        QVERIFY(strategies.contains("Flat") && strategies.contains("Tiled"));
    }

    void reductionsKeepTheirOrder()
    {
        std::set<std::string> strategies;
        for (int seed = 0; seed < cases(80); ++seed) {
            Dice dice(seed);
            const DType dtype = dice.among({DType::U8, DType::U16, DType::I32, DType::I64});
            const int half = std::min(4 * sizeOf(dtype), 15);
            const Shape shape = randomShape(dice, 0, 20'000);
            const Viewed input = randomView(dice, dtype, shape, 1 << (2 * half));
            Call call(composeSource(dtype, half));
            chooseFold(dice, shape, call.with("a", input).setup);
            KS_VERIFY_CLEAN(about(seed, call, runAndSometimesCompile(seed, call)));
            const auto combine = [half](std::complex<double> a, std::complex<double> b) {
                return static_cast<double>(
                    compose(static_cast<std::int64_t>(a.real()), static_cast<std::int64_t>(b.real()), half));
            };
            KS_VERIFY_CLEAN(about(seed, call, difference(call.result(), foldPlainly(input, call.setup, combine))));
            QVERIFY(call.result("a").data == input.array.data);
            strategies.insert(strategyName(call));
        }
        QVERIFY(strategies.contains("Shuffle tree") && strategies.contains("By columns"));
    }

    void sumsAgreeWithAPlainLoop()
    {
        for (int seed = 0; seed < cases(50); ++seed) {
            Dice dice(seed);
            const DType dtype = anyNumberType(dice);
            const Shape shape = randomShape(dice, 1, dtype == DType::F16 ? 1000 : 20'000);
            const Viewed input = randomView(dice, dtype, shape, 3);
            Call call("@vectorize(" + signatureOf(dtype, 2) + ", target='cuda')\ndef add(a, b):\n    return a + b\n");
            chooseFold(dice, shape, call.with("a", input).setup);
            call.setup.strictOrder = dice.below(8) == 0;
            call.meant = codes::kStoreOverflow;
            KS_VERIFY_CLEAN(about(seed, call, runAndSometimesCompile(seed, call)));
            KS_VERIFY_CLEAN(
                about(seed, call, difference(call.result(), foldPlainly(input, call.setup, std::plus<>()))));
        }
    }

    void longReductionsTakeSeveralPasses()
    {
        const std::pair<Shape, std::optional<int>> folds[] = {{{70'001}, {}}, {{2, 66'003}, 1}, {{9001, 8}, 0}};
        for (const auto& [shape, axis] : folds) {
            Dice dice(1);
            const Viewed input{randomArray(dice, DType::I32, shape, 1 << 30)};
            Call call(composeSource(DType::I32, 15));
            call.with("a", input).setup.reduce = true;
            call.setup.axis = axis;
            KS_VERIFY_CLEAN(call.run(onGpu()));
            QVERIFY(call.translation.plan.launches.size() > 1);
            const auto combine = [](std::complex<double> a, std::complex<double> b) {
                return static_cast<double>(
                    compose(static_cast<std::int64_t>(a.real()), static_cast<std::int64_t>(b.real()), 15));
            };
            KS_VERIFY_CLEAN(difference(call.result(), foldPlainly(input, call.setup, combine)));
        }
    }

    void gufuncsAgreeWithAPlainLoop()
    {
        for (int seed = 0; seed < cases(50); ++seed) {
            Dice dice(seed);
            const DType dtype = dice.among({DType::I16, DType::I32, DType::F32, DType::F32, DType::F64});
            const std::int64_t length = dice.among({0, 1, 3, 8, 12, 33, 128, 260, 1000, 1001, 5000});
            Shape shape = randomShape(dice, 0, std::min<std::int64_t>(8000 / (length + 1), 200));
            Shape shared = broadcastFrom(dice, shape);
            const Shape loop = shape;
            shape.push_back(length);
            shared.push_back(length);
            const Viewed x = randomView(dice, dtype, shape, 3);
            const Viewed w = randomView(dice, dtype, shared, 3);
            const Viewed out = randomView(dice, dtype, shape, 3);
            const std::string row = std::string(dtypeName(dtype)) + "[:]";
            Call call("@guvectorize(['void(" + row + "," + row + "," + row + "," + row +
                      R"()'], '(n),(n)->(n),()', target='cuda')
def f(x, w, out, dot):
    total = 0
    for i in range(x.shape[0]):
        total += x[i] * w[i]
    for i in range(len(out)):
        out[i] = total - x[i] + i % 5
    dot[0] = total
)");
            call.with("x", x).with("w", w).with("out", out);
            call.setup.geometry.block = dice.among({"", "", "32", "64"});
            KS_VERIFY_CLEAN(about(seed, call, runAndSometimesCompile(seed, call)));

            Values rows = valuesOf(x, shape);
            const Values weights = valuesOf(w, shape);
            Values dots(elementCount(loop));
            for (std::int64_t k = 0; k < std::ssize(rows); ++k)
                dots[k / length] += rows[k] * weights[k];
            for (std::int64_t k = 0; k < std::ssize(rows); ++k)
                rows[k] = dots[k / length] - rows[k] + static_cast<double>(k % length % 5);
            KS_VERIFY_CLEAN(about(seed, call, difference(call.result("dot"), arrayOf(dtype, loop, dots))));
            KS_VERIFY_CLEAN(about(seed, call, difference(call.result(), scattered(out, arrayOf(dtype, shape, rows)))));
        }
    }
};

KS_TEST_SUITE(TestProperties)
} // namespace ks::test
#include "tst_properties.moc"
