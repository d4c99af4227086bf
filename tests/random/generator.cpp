#include "tests/random/generator.h"

#include "core/data/array_file.h"
#include "core/data/elements.h"
#include "core/data/file_io.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <filesystem>

namespace ks::test {
namespace {
constexpr int kColumns = 12;

/// Small numbers, the ends of the type, and anything between.
std::uint64_t randomBits(Dice& dice, DType dtype)
{
    const int roll = dice.below(100);
    if (isFloat(dtype)) {
        const double value = roll < 8    ? dice.pick<double>({0.0, -0.0, 1.0, -1.0, INFINITY, -INFINITY, NAN, 1e30})
                             : roll < 30 ? dice.below(21) - 10
                                         : (dice.below(2000001) - 1000000) / 7001.0;
        return dtype == DType::F32 ? std::bit_cast<std::uint32_t>(static_cast<float>(value))
                                   : std::bit_cast<std::uint64_t>(value);
    }
    const std::uint64_t top = std::uint64_t{1} << (8 * sizeOf(dtype) - 1);
    if (roll < 15)
        return dice.pick<std::uint64_t>({0, 1, ~std::uint64_t{0}, top, top - 1, top + 1});
    if (roll < 60)
        return static_cast<std::uint64_t>(dice.below(40) - (isSigned(dtype) ? 15 : 0));
    const std::uint64_t bits = dice.bits();
    return bits >> dice.below(48);
}

HostArray randomArray(Dice& dice, DType dtype, Shape shape)
{
    HostArray array = data::allocateArray({dtype}, std::move(shape));
    for (std::size_t at = 0; at < array.data.size(); at += sizeOf(dtype)) {
        const std::uint64_t bits = randomBits(dice, dtype);
        std::memcpy(&array.data[at], &bits, sizeOf(dtype));
    }
    return array;
}

class KernelWriter {
public:
    explicit KernelWriter(RandomKernel& kernel)
        : m_kernel(kernel), m_dice(kernel.seed), m_terms(m_dice, kernel.style), m_numba(m_terms.numba()),
          m_module(m_numba ? "cuda" : "jit")
    {
    }

    void write()
    {
        m_text = m_numba ? "import math\n\nfrom numba import cuda, float16, float32, float64\n"
                           "from numba import int8, int16, int32, int64, uint8, uint16, uint32, uint64\n"
                         : "import cupy\nfrom cupyx import jit\n";
        if (m_numba && !m_kernel.style.floats)
            m_text = "from numba import cuda, int8, int16, int32, int64, uint8, uint16, uint32, uint64\n";
        for (int count = m_dice.below(3); count > 0; --count)
            writeHelper();
        writeKernel();
        m_kernel.source = std::move(m_text);
    }

private:
    void line(const std::string& text) { m_text += std::string(std::size_t{4} * m_indent, ' ') + text + '\n'; }

    void define(const std::string& head, bool device)
    {
        const bool numpyMode = m_kernel.style.dialect == Dialect::CupyNumpy;
        m_indent = 0;
        m_text += "\n\n";
        line(m_numba ? (device ? "@cuda.jit(device=True)" : "@cuda.jit")
                     : fmt::format("@jit.rawkernel({})", device      ? "device=True"
                                                         : numpyMode ? "mode='numpy'"
                                                                     : ""));
        line("def " + head + ":");
        m_indent = 1;
        m_terms.variables.clear();
        m_assignable.clear();
        m_inKernel = !device;
    }

    std::string fresh(std::string_view stem) { return fmt::format("{}{}", stem, m_names++); }

    /// Some variables stay small, so that there are ranges for the integer pass to find.
    void declare(const Term& source, bool isReal)
    {
        Term variable = Expressions::unknown(fresh("v"), isReal ? m_terms.realType() : m_terms.integerType());
        if (!isReal && m_dice.percent(40))
            variable.bits = std::min(variable.bits, 6 + m_dice.below(16));
        const Term value = m_terms.suited(m_terms.cast(source, variable.dtype), variable);
        line(variable.text + " = " + value.text);
        m_terms.variables.push_back(variable);
        m_assignable.push_back(variable);
    }

    void writeHelper()
    {
        Helper helper{fresh("helper"), 1 + m_dice.below(2), Expressions::unknown("", m_terms.integerType())};
        define(helper.name + (helper.arity == 1 ? "(p0)" : "(p0, p1)"), true);
        for (int i = 0; i < helper.arity; ++i)
            declare(Expressions::unknown(fmt::format("p{}", i), DType::U64), false);
        m_result = helper.result.dtype;
        writeBlock(1, 1 + m_dice.below(2));
        line("return " + m_terms.cast(m_terms.integer(2), m_result).text);
        m_terms.helpers.push_back(helper);
    }

    void writeKernel()
    {
        const bool floats = m_kernel.style.floats;
        auto& arguments = m_kernel.arguments;
        for (const std::string name : {"a", "b", "c", "d"}) {
            const DType dtype = floats && name > "b" ? m_terms.realType() : m_terms.integerType();
            arguments.emplace_back(name, randomArray(m_dice, dtype, {kRandomThreads}));
            m_terms.arrays.push_back(Expressions::unknown(name, dtype));
        }
        const DType scalar = m_terms.integerType();
        arguments.emplace_back("s", randomArray(m_dice, scalar, {}));
        const Order order = m_dice.percent(25) ? Order::F : Order::C;
        arguments.emplace_back(
            "out", data::allocateArray({floats ? DType::F64 : DType::I64}, {kRandomThreads, kColumns}, order));
        arguments.emplace_back("total", data::allocateArray({DType::I32}, {8}));

        define("kernel(a, b, c, d, s, out, total)", false);
        line(fmt::format("i = {}.grid(1)", m_module));
        m_terms.variables = {{"i", m_numba ? DType::I64 : DType::U32, 7},
                             {m_module + ".threadIdx.x", m_numba ? DType::I32 : DType::U32, 5},
                             Expressions::unknown("s", scalar)};
        for (int count = 3 + m_dice.below(3); count > 0; --count) {
            const bool isReal = floats && count % 2 == 0;
            declare(isReal ? m_terms.real(1) : m_terms.integer(1), isReal);
        }
        // Threads work together only while none can have returned.
        if (m_dice.percent(30))
            writeExchange();
        writeBlock(3, 4 + m_dice.below(4));
        for (std::size_t column = 0; column < m_assignable.size(); ++column)
            writeStore(static_cast<int>(column), m_assignable[column]);
    }

    void writeExchange()
    {
        const DType dtype = m_dice.percent(50) ? DType::I32 : DType::I64;
        const std::string given = m_terms.cast(m_terms.integer(2), dtype).text;
        const std::string lane = m_terms.cast(m_terms.ranged(1, kRandomBlock), DType::I32).text;
        if (m_dice.percent(50)) {
            const std::string kind = m_dice.pick<std::string>({"shfl", "shfl_up", "shfl_down", "shfl_xor"});
            const int distance = m_dice.below(9);
            return declare(Expressions::unknown(fmt::format("{}.{}_sync(0xFFFFFFFF, {}, {})", m_module, kind, given,
                                                            kind == "shfl" ? lane : std::to_string(distance)),
                                                dtype),
                           false);
        }
        line(m_numba ? fmt::format("tile = cuda.shared.array({}, {})", kRandomBlock, dtypeName(dtype))
                     : fmt::format("tile = jit.shared_memory(cupy.{}, {})", dtypeName(dtype), kRandomBlock));
        line(fmt::format("tile[{}.threadIdx.x] = {}", m_module, given));
        line(m_module + ".syncthreads()");
        declare(Expressions::unknown("tile[" + lane + "]", dtype), false);
    }

    void writeStore(int column, const Term& value)
    {
        const bool converts = !m_numba && value.dtype == DType::U64 && !m_kernel.style.floats;
        const int index = m_numba && m_dice.percent(20) ? column - kColumns : column;
        line(fmt::format("out[i, {}] = {}", index, converts ? m_terms.cast(value, DType::I64).text : value.text));
    }

    void writeBlock(int depth, int statements)
    {
        for (; statements > 0; --statements)
            writeStatement(depth);
    }

    void writeNested(int depth)
    {
        ++m_indent;
        writeBlock(depth - 1, 1 + m_dice.below(3));
        --m_indent;
    }

    void writeStatement(int depth)
    {
        const int roll = m_dice.below(depth > 0 ? 100 : 58);
        if (roll < 10 && m_inKernel) {
            const int column = kColumns - 1 - m_dice.below(6);
            writeStore(column, m_terms.any(3));
        } else if (roll < 13 && m_inKernel) {
            const Term index = m_terms.ranged(1, 8);
            line(fmt::format("{}(total, {}, {})", m_numba ? "cuda.atomic.add" : "jit.atomic_add", index.text,
                             m_terms.cast(m_terms.ranged(2, 100, -50), DType::I32).text));
        } else if (roll < 21 && (m_loops > 0 || roll < 14)) {
            line("if " + m_terms.condition(1) + ":");
            const std::string leave = m_loops > 0  ? (m_dice.percent(50) ? "break" : "continue")
                                      : m_inKernel ? "return"
                                                   : "return " + m_terms.cast(m_terms.integer(1), m_result).text;
            line("    " + leave);
        } else if (roll < 58) {
            writeAssignment();
        } else if (roll < 78) {
            writeIf(depth);
        } else {
            writeLoop(depth, roll < 92);
        }
    }

    void writeAssignment()
    {
        const Term target = m_dice.pick(m_assignable);
        if (isFloat(target.dtype) && m_dice.percent(40)) {
            const std::string op = m_dice.pick<std::string>({"+=", "-=", "*="});
            return line(fmt::format("{} {} {}", target.text, op, m_terms.real(2).text));
        }
        if (m_kernel.style.overflows && isSigned(target.dtype) && m_dice.percent(30)) {
            const std::string op = m_dice.pick<std::string>({"+=", "-=", "*=", "^="});
            return line(fmt::format("{} {} {}", target.text, op, m_terms.cast(m_terms.integer(2), target.dtype).text));
        }
        const Term value = isFloat(target.dtype) ? m_terms.real(3) : m_terms.integer(3);
        line(target.text + " = " + m_terms.suited(value, target).text);
    }

    void writeIf(int depth)
    {
        line("if " + m_terms.condition(2) + ":");
        writeNested(depth);
        if (m_dice.percent(25)) {
            line("elif " + m_terms.condition(1) + ":");
            writeNested(depth);
        }
        if (m_dice.percent(50)) {
            line("else:");
            writeNested(depth);
        }
    }

    void writeLoop(int depth, bool counted)
    {
        const std::string counter = fresh("k");
        const DType dtype = m_kernel.style.dialect == Dialect::CupyCuda ? DType::I32 : DType::I64;
        const auto bound = [&](int count, int low) {
            return m_dice.percent(40) ? std::to_string(low + m_dice.below(count))
                                      : m_terms.cast(m_terms.ranged(1, count, low), dtype).text;
        };
        if (counted) {
            const int step = m_dice.pick<int>({1, 1, 1, 2, 3, -1, -2});
            const std::string low = bound(5, -2);
            const std::string high = bound(8, 1);
            line(m_dice.percent(30) ? fmt::format("for {} in range({}):", counter, high)
                                    : fmt::format("for {} in range({}, {}, {}):", counter, step > 0 ? low : high,
                                                  step > 0 ? high : low, step));
        } else {
            line(counter + " = " + bound(4, -1));
            const std::string limit = bound(6, 1);
            line(fmt::format("while {} < {} and {}:", counter, limit, m_terms.condition(1)));
            line(fmt::format("    {} += {}", counter, 1 + m_dice.below(2)));
        }
        m_terms.variables.push_back({counter, dtype, 4});
        ++m_loops;
        writeNested(depth);
        --m_loops;
        m_terms.variables.pop_back();
    }

    RandomKernel& m_kernel;
    Dice m_dice;
    Expressions m_terms;
    bool m_numba;
    std::string m_module;
    std::string m_text;
    std::vector<Term> m_assignable;
    DType m_result = DType::I32;
    bool m_inKernel = false;
    int m_indent = 0;
    int m_loops = 0;
    int m_names = 0;
};
} // namespace

RandomKernel generateKernel(std::uint64_t seed)
{
    const Dialect cupy = seed / 8 % 3 == 2 ? Dialect::CupyNumpy : Dialect::CupyCuda;
    RandomKernel kernel{seed, {seed % 2 == 0 ? Dialect::Numba : cupy, seed % 8 >= 6, seed % 8 >= 4}};
    KernelWriter(kernel).write();
    return kernel;
}

std::pair<SourceFile, Setup> saveKernel(const RandomKernel& kernel, const std::string& folder)
{
    std::filesystem::create_directories(folder);
    const SourceFile source{folder + "/kernel.py", kernel.source};
    data::writeFileAtomically(source.path, source.text);
    Setup setup{.kernel = "kernel",
                .geometry = {std::to_string(kRandomThreads / kRandomBlock), std::to_string(kRandomBlock)},
                .options = {.fusedMultiplyAdd = false}};
    for (const auto& [name, array] : kernel.arguments) {
        data::saveArray(fmt::format("{}/{}.npy", folder, name), array);
        if (array.shape.empty())
            setup.arguments.push_back(
                {.name = name, .isArray = false, .element = array.element, .value = data::elementText(array, 0)});
        else
            setup.arguments.push_back({.name = name, .contents = Contents::File, .path = name + ".npy"});
    }
    return {source, setup};
}
} // namespace ks::test
