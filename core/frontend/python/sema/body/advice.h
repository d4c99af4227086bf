// Warnings about the dialects' surprises, each with a fix where one is safe.
#pragma once
#include "core/frontend/python/sema/body/emitter.h"

namespace ks::sema {
/// What advice needs to know of one operand, or of one of the values that a variable may hold.
struct Ingredient {
    DType dtype = DType::I64;
    Provenance provenance;
    SourceSpan span;
    bool exactInSingle = false; ///< A constant that float32 holds exactly.
    bool beyondSingle = false;  ///< A constant that float32 would turn into 0 or infinity.
    bool notNegative = false;   ///< A constant that is 0 or more.
};
[[nodiscard]] Ingredient ingredientOf(Emitter& out, const Value& scalar);

enum class Mixing : std::uint8_t { Arithmetic, Comparison, Merge };
/// Adds to `advice` if mixing these as `result` widens float32 work or turns integers into floats.
[[nodiscard]] Provenance adviseOnMix(Emitter& out, std::span<const Ingredient> parts, DType result, Mixing mixing,
                                     Diagnostics& advice);
/// Likewise for the operands of the current expression.
[[nodiscard]] Provenance adviseOnOperands(Emitter& out, std::initializer_list<const Value*> operands, DType result,
                                          Mixing mixing = Mixing::Arithmetic);
void adviseOnLiteral(Emitter& out, const Value& number, DType target);
/// For a float that is about to be converted to an integer.
void adviseOnTruncation(Emitter& out, const Value& real);
void adviseOnCupyFloorDivision(Emitter& out, std::string_view op);

/// Takes away each float32 fix that would also narrow other work. `uses` are of all the signatures that share code.
void dropHarmfulFixes(Diagnostics& diagnostics, std::span<const PrecisionUses> uses);
/// For a value from host code, called `name` at `use`, that rests on an assumption.
[[nodiscard]] Diagnostic assumptionWarning(const World& world, const Assumption& why, std::string_view name,
                                           const Value& value, const SourceSpan& use);

/// In source order, without repeats, and with one promotion warning for each line and one for each assumed value.
void tidyDiagnostics(Diagnostics& diagnostics);
} // namespace ks::sema
