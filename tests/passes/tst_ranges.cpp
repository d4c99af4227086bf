#include "core/ir/analysis/range.h"
#include "tests/support/suite.h"

#include <random>

class TestRanges : public QObject {
    Q_OBJECT
    using Op = ks::ir::Op;

    static long long floored(long long a, long long b)
    {
        return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
    }

    static std::optional<long long> apply(Op op, long long a, long long b)
    {
        switch (op) {
        case Op::Add: return a + b;
        case Op::Subtract: return a - b;
        case Op::Multiply: return a * b;
        case Op::Negate: return -a;
        case Op::Abs: return std::abs(a);
        case Op::Divide: return b == 0 ? std::nullopt : std::optional(a / b);
        case Op::Remainder: return b == 0 ? std::nullopt : std::optional(a % b);
        case Op::FloorDivide: return floored(a, b);
        case Op::FloorModulo: return b == 0 ? 0 : a - floored(a, b) * b;
        case Op::Minimum: return std::min(a, b);
        case Op::Maximum: return std::max(a, b);
        case Op::BitAnd: return a & b;
        case Op::BitOr: return a | b;
        case Op::BitXor: return a ^ b;
        case Op::BitNot: return ~a;
        case Op::ShiftLeft: return b < 0 ? 0 : a << b;
        case Op::ShiftRight: return a >> (b < 0 ? 63 : b);
        default: return a < 0 ? a + b : a;
        }
    }

private slots:
    void everyResultLiesInItsRange()
    {
        std::mt19937 engine(1);
        const auto interval = [&engine] {
            const long long low = static_cast<long long>(engine() % 41) - 20;
            return ks::ir::Range{low, low + static_cast<long long>(engine() % 12)};
        };
        for (int round = 0; round < 300; ++round) {
            const ks::ir::Range a = interval();
            const ks::ir::Range b = interval();
            for (const Op op : {Op::Add, Op::Subtract, Op::Multiply, Op::Negate, Op::Abs, Op::Divide, Op::Remainder,
                                Op::FloorDivide, Op::FloorModulo, Op::Minimum, Op::Maximum, Op::BitAnd, Op::BitOr,
                                Op::BitXor, Op::BitNot, Op::ShiftLeft, Op::ShiftRight, Op::Wrap}) {
                const ks::ir::Range range = ks::ir::applyToRanges(op, ks::DType::I64, a, b);
                for (auto x = static_cast<long long>(a.low); x <= a.high; ++x) {
                    for (auto y = static_cast<long long>(b.low); y <= b.high; ++y) {
                        const std::optional<long long> result = apply(op, x, y);
                        if (result && !ks::ir::Range::of(*result).within(range))
                            QFAIL(qPrintable(
                                QString("operation %1 of %2 and %3").arg(static_cast<int>(op)).arg(x).arg(y)));
                    }
                }
            }
        }
    }
};

KS_TEST_SUITE(TestRanges)
#include "tst_ranges.moc"
