// Writes one Routine: hands out registers, appends instructions and works out at once what is already known.
#pragma once
#include "core/sim/ops/handlers.h"

#include <array>
#include <map>

namespace ks::sim {
[[nodiscard]] Rep repOf(DType dtype);

/// A place ahead in the code, and the jumps that wait to learn where it is.
struct Label {
    std::vector<std::size_t> jumps;
};

class Emitter {
public:
    /// How many temporaries of each width are in use.
    using Mark = std::array<std::size_t, 3>;

    Emitter(Routine& routine, Target target) : m_routine(routine), m_target(target) {}

    [[nodiscard]] Target target() const { return m_target; }

    [[nodiscard]] Reg constant(Rep rep, std::uint64_t bits);
    [[nodiscard]] Reg integer(std::int64_t value) { return constant(Rep::I64, static_cast<std::uint64_t>(value)); }
    [[nodiscard]] Reg real(Rep rep, double value);
    [[nodiscard]] Reg variable(Rep rep);
    [[nodiscard]] Reg temporary(Rep rep);
    [[nodiscard]] Mark mark() const { return m_used; }
    void releaseTemporaries(Mark mark) { m_used = mark; }

    /// `handler` must depend on nothing but its operands.
    [[nodiscard]] Reg compute(Handler handler, Rep result, std::initializer_list<Reg> operands);
    [[nodiscard]] Reg arith(Arith op, Reg a) { return arith(op, a, a, a); }
    [[nodiscard]] Reg arith(Arith op, Reg a, Reg b) { return arith(op, a, b, a); }
    [[nodiscard]] Reg arith(Arith op, Reg a, Reg b, Reg c);
    [[nodiscard]] Reg select(Reg condition, Reg whenTrue, Reg whenFalse);
    /// Keeps the number, as far as C++ does.
    [[nodiscard]] Reg convert(Reg from, Rep to);
    /// Keeps the bits; both Reps have one width.
    [[nodiscard]] Reg relabel(Reg from, Rep to);
    /// As one step, so `from` may be a permutation of `to`. Registers of `to` that are known stay as they are.
    void assign(const Value& to, Value from);

    void emit(const Instr& instr);
    /// Says that the last instruction fills the temporary named by `slot`, which assign() may then point elsewhere.
    void offerResult(std::uint32_t& slot) { m_lastResult = &slot; }
    [[nodiscard]] std::size_t here() const { return m_routine.code.size(); }
    void jump(Label& label);
    void jumpUnless(Reg condition, Label& label);
    /// `instr` jumps to an earlier result of here().
    void jumpBack(Instr instr, std::size_t to);
    void place(Label& label);
    /// Lanes that have run apart meet here.
    void join(Label& label);

private:
    void move(Reg to, Reg from);

    Routine& m_routine;
    Target m_target;
    std::map<std::pair<int, std::uint64_t>, std::uint32_t> m_constants;
    /// Widths never share a register: a waiting lane's value must survive whatever the other lanes do meanwhile.
    std::array<std::vector<std::uint32_t>, 3> m_temporaries;
    Mark m_used{};
    std::uint32_t* m_lastResult = nullptr;
};
} // namespace ks::sim
