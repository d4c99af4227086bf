#include "core/frontend/python/sema/body/advice.h"

#include "core/base/codes.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <tuple>

namespace ks::sema {
namespace {
constexpr const char* kPromotion = codes::kFloat64Promotion;

/// How the opened file can name a library's member; empty if it imports nothing that has it.
std::string spellingIn(const Scope& globals, std::string_view member, std::string_view package)
{
    const std::optional<DType> dtype = parseDType(member);
    std::string qualified;
    for (const auto& [name, value] : globals.names) {
        if (dtype && value.is(Value::Kind::Type) && name == member && value.elementType() == ElementType{*dtype})
            return name;
        const bool offers = value.text == package || (dtype && value.text == "np");
        if (value.is(Value::Kind::Symbol) && offers && qualified.empty())
            qualified = fmt::format("{}.{}", name, member);
    }
    return qualified;
}

/// Puts a call of the library's `member` around the text, importing it if need be.
std::vector<Fix> wrapIn(Emitter& out, const SourceSpan& span, std::string_view member, bool builtin = false)
{
    if (span.file != 0 || span.line == 0)
        return {};
    const Unit& unit = out.builder.world().units.front();
    std::string spelling = builtin ? std::string(member) : spellingIn(*unit.globals, member, out.rules().package);
    Fix fix;
    if (spelling.empty()) {
        const auto isPreamble = [](const syntax::Stmt& stmt) {
            return stmt.text == "__future__" ||
                   (stmt.kind == syntax::Stmt::Kind::Expression && stmt.exprs[0].kind == syntax::Expr::Kind::String);
        };
        const syntax::Stmt& first = *std::find_if_not(unit.tree.body.begin(), unit.tree.body.end() - 1, isPreamble);
        const int line = first.decorators.empty() ? first.span.line : first.decorators[0].span.line;
        spelling = member;
        fix.edits.push_back(
            {{line, 1, line, 1},
             fmt::format("{}from {} import {}\n", unit.textOf({first.span.line, 1, first.span.line, first.span.column}),
                         out.rules().package, member)});
    }
    const std::string_view text = unit.textOf(span);
    fix.title = fmt::format("Write {}({})", spelling, text.empty() || text.size() > 24 ? "..." : text);
    fix.edits.push_back({{span.line, span.column, span.line, span.column}, spelling + "("});
    fix.edits.push_back({{span.endLine, span.endColumn, span.endLine, span.endColumn}, ")"});
    return {std::move(fix)};
}

std::string quoted(Emitter& out, const SourceSpan& span)
{
    const std::string_view text = out.builder.world().units[span.file].textOf(span);
    return text.empty() || text.size() > 40 ? "this value" : fmt::format("'{}'", text);
}

bool isSingle(const Ingredient& part)
{
    // Work on narrower floats needs no more than float32 either.
    return partType(part.dtype) == DType::F32 || isNarrowFloat(part.dtype) || part.provenance.holdsSingle;
}

/// Whether it is wide only because of how a number or an index is typed.
bool isIncidentallyWide(const Ingredient& part)
{
    return isWhole(part.dtype) ? numbaFloatType(part.dtype) == DType::F64
                               : partType(part.dtype) == DType::F64 && part.provenance.literal.line != 0;
}

Diagnostic promotionWarning(Emitter& out, const Ingredient& part, Mixing mixing)
{
    const bool traced = part.provenance.literal.line != 0 && (!isWhole(part.dtype) || mixing == Mixing::Merge);
    const SourceSpan& culprit = traced ? part.provenance.literal : part.span;
    const char* narrow = isComplex(part.dtype) ? "complex64" : "float32";
    const bool direct = culprit == part.span && mixing != Mixing::Merge;
    Diagnostic warning = out.diagnostic(
        Severity::Warning, culprit, kPromotion,
        direct ? fmt::format("{} is {}, so this float32 work is done in float64", quoted(out, culprit),
                             dtypeName(part.dtype))
               : fmt::format("{} is not a float32, so the float32 work that it meets is done in float64",
                             quoted(out, culprit)),
        fmt::format(
            "float64 is up to 64 times slower on many GPUs; convert it to {}, or write float64(...) if that is meant",
            narrow));
    if (culprit.line != out.span.line)
        warning.notes.push_back({out.unit().source.path, out.span,
                                 mixing == Mixing::Merge ? "the two types merge here" : "it meets float32 here"});
    if (part.beyondSingle)
        return warning;
    // The second is the fallback, if the cause also feeds float64 work. dropHarmfulFixes keeps one.
    warning.fixes = wrapIn(out, culprit, narrow);
    if (!direct && mixing != Mixing::Merge)
        std::ranges::move(wrapIn(out, part.span, narrow), std::back_inserter(warning.fixes));
    return warning;
}

Diagnostic signWarning(Emitter& out, std::span<const Ingredient> parts)
{
    const auto found =
        std::find_if(parts.begin(), parts.end(), [](const Ingredient& part) { return isSigned(part.dtype); });
    Diagnostic warning =
        out.diagnostic(Severity::Warning, found->span, codes::kSignedUnsigned,
                       fmt::format("{} is {} and meets a uint64, so both become float64, which drops digits above 2^53",
                                   quoted(out, found->span), dtypeName(found->dtype)),
                       "give both the same signedness");
    // A negative number would become a huge one.
    const std::string_view text = out.builder.world().units[found->span.file].textOf(found->span);
    if (found->notNegative || (!text.empty() && text.find_first_not_of("0123456789_") == std::string_view::npos))
        warning.fixes = wrapIn(out, found->span, "uint64");
    return warning;
}

bool isInexactCall(const ir::Expr& expr)
{
    if (expr.op == ir::Op::Divide || expr.op == ir::Op::Cast)
        return std::all_of(expr.args.begin(), expr.args.end(), isInexactCall);
    const std::string_view name = expr.text;
    return expr.op == ir::Op::Library && !name.starts_with("powi") &&
           (name.starts_with("pow") || name.starts_with("exp") || name.starts_with("log") || name.starts_with("cbrt") ||
            name.starts_with("tgamma"));
}

/// Whether the exact result is whole, or at most a half, so that rounding gives what truncating it should.
bool isWholePower(const ir::Expr& expr)
{
    const auto isWholeNumber = [](const ir::Expr& operand) {
        const ir::Expr* inner = &operand;
        while (inner->op == ir::Op::Cast && !isWhole(inner->type.dtype))
            inner = inner->args.data();
        return isWhole(inner->type.dtype) ||
               (inner->op == ir::Op::Constant && inner->value.real == std::floor(inner->value.real));
    };
    if (expr.op == ir::Op::Cast)
        return isWholePower(expr.args[0]);
    const std::string_view name = expr.text;
    return (name.starts_with("pow") || name.starts_with("exp2") || name.starts_with("exp10") ||
            name.starts_with("tgamma")) &&
           std::ranges::all_of(expr.args, isWholeNumber);
}

/// The text that a fix made by wrapIn puts its call around.
SourceSpan wrappedSpan(const Fix& fix)
{
    const SourceSpan& open = fix.edits[fix.edits.size() - 2].span;
    const SourceSpan& close = fix.edits.back().span;
    return {open.line, open.column, close.line, close.column};
}

bool hasEdit(const Fix& fix, const TextEdit& edit)
{
    return std::find(fix.edits.begin(), fix.edits.end(), edit) != fix.edits.end();
}

/// Makes `kept`'s fix do `other`'s work too, unless one lies inside the other.
void absorbFix(Diagnostic& kept, const Diagnostic& other, SourceSpan& last)
{
    if (kept.fixes.empty() || other.fixes.empty())
        return;
    const SourceSpan span = wrappedSpan(other.fixes[0]);
    if (std::tie(span.line, span.column) <= std::tie(last.endLine, last.endColumn))
        return;
    Fix& fix = kept.fixes[0];
    fix.title = "Keep this line in float32";
    for (const TextEdit& edit : other.fixes[0].edits) {
        if (!hasEdit(fix, edit))
            fix.edits.push_back(edit);
    }
    last = span;
}
} // namespace

Ingredient ingredientOf(Emitter& out, const Value& scalar)
{
    Ingredient part{out.dtypeOf(scalar), scalar.provenance, scalar.span};
    if (scalar.is(Value::Kind::Number)) {
        part.provenance = {.literal = scalar.number.python ? scalar.span : SourceSpan{}};
        part.exactInSingle = static_cast<float>(scalar.number.toDouble()) == scalar.number.toDouble();
    }
    if (const Value& known = scalar.known ? *scalar.known : scalar; known.is(Value::Kind::Number)) {
        const double value = known.number.toDouble();
        part.beyondSingle = std::isnormal(value) && !std::isnormal(static_cast<float>(value));
        part.notNegative = value >= 0;
    }
    return part;
}

Provenance adviseOnMix(Emitter& out, std::span<const Ingredient> parts, DType result, Mixing mixing,
                       Diagnostics& advice)
{
    const auto isMeant = [](const Ingredient& part) {
        return partType(part.dtype) == DType::F64 && !isSingle(part) && !isIncidentallyWide(part);
    };
    const bool meant = std::ranges::any_of(parts, isMeant);
    const bool single = std::ranges::any_of(parts, isSingle);
    for (const Ingredient& part : parts) {
        // Beside a float64, a constant that float32 holds exactly gives the same result with either type.
        const bool harmless = meant ? part.exactInSingle : single;
        if (partType(part.dtype) != DType::F32 && (meant || mixing != Mixing::Merge))
            out.builder.precisionUses().note(out.instance.function, part.span, part.provenance.literal, harmless);
    }
    if (partType(result) != DType::F64 || meant)
        return {};
    if (mixing == Mixing::Merge &&
        std::all_of(parts.begin(), parts.end(), [](const Ingredient& part) { return isWhole(part.dtype); })) {
        advice.push_back(signWarning(out, parts));
        return {};
    }
    Provenance mixed{.holdsSingle = single};
    for (const Ingredient& part : parts) {
        if (!isIncidentallyWide(part))
            continue;
        if (mixing == Mixing::Merge && mixed.literal.line == 0)
            mixed.literal = part.provenance.literal;
        // The compiler narrows a comparison with such a constant by itself.
        if (mixed.holdsSingle && !(mixing == Mixing::Comparison && part.exactInSingle))
            advice.push_back(promotionWarning(out, part, mixing));
    }
    if (!mixed.holdsSingle && mixed.literal.line == 0)
        mixed.literal = out.span;
    return mixed;
}

Provenance adviseOnOperands(Emitter& out, std::initializer_list<const Value*> operands, DType result, Mixing mixing)
{
    std::vector<Ingredient> parts;
    for (const Value* operand : operands)
        parts.push_back(ingredientOf(out, *operand));
    return adviseOnMix(out, parts, result, mixing, out.instance.diagnostics);
}

void adviseOnLiteral(Emitter& out, const Value& number, DType target)
{
    const double value = number.number.real;
    if (out.dialect() != Dialect::CupyCuda || !number.is(Value::Kind::Number) || !number.number.python ||
        number.number.dtype != DType::F64 || partType(target) != DType::F64 || static_cast<float>(value) == value ||
        value != value)
        return;
    Diagnostic warning =
        out.diagnostic(Severity::Warning, number.span, codes::kLiteralPrecision,
                       fmt::format("CuPy rounds {} to float32 first, so this float64 work uses {}",
                                   quoted(out, number.span), static_cast<double>(static_cast<float>(value))),
                       "give the constant the type float64");
    warning.fixes = wrapIn(out, number.span, "float64");
    out.report(std::move(warning));
}

void adviseOnTruncation(Emitter& out, const Value& real)
{
    if (!real.is(Value::Kind::Runtime) || !isInexactCall(*real.expr))
        return;
    Diagnostic warning = out.diagnostic(
        Severity::Warning, real.span, codes::kInexactTruncation,
        fmt::format("{} can fall just short of a whole number on a GPU, and is then truncated to one too few",
                    quoted(out, real.span)),
        "if the result should be whole, round it first, or use ** on integers");
    // int(log2(7)) is meant to be 2, and rounding would make it 3.
    if (isWholePower(*real.expr))
        warning.fixes =
            wrapIn(out, real.span, out.rules().builtinsAreNumpy ? "rint" : "round", !out.rules().builtinsAreNumpy);
    out.report(std::move(warning));
}

void adviseOnCupyFloorDivision(Emitter& out, std::string_view op)
{
    out.report(out.diagnostic(
        Severity::Warning, out.span, codes::kFloatFloorDivision,
        fmt::format("CuPy's float {} is built on floor(a / b), so 1 // 0.1 is 10 where Python and NumPy give 9", op),
        "for NumPy's answer, use cupy.fmod(a, b) as the remainder and cupy.rint((a - remainder) / b) as the quotient"));
}

Diagnostic assumptionWarning(const World& world, const Assumption& why, std::string_view name, const Value& value,
                             const SourceSpan& use)
{
    const std::string& cause = world.units[why.span.file].source.path;
    const bool definable = value.is(Value::Kind::Number) || value.is(Value::Kind::Text) ||
                           value.is(Value::Kind::Tuple) || value.is(Value::Kind::Type) || value.is(Value::Kind::None);
    return {.severity = Severity::Warning,
            .code = codes::kAssumedConstant,
            .file = world.units[use.file].source.path,
            .span = use,
            .message = fmt::format("'{}' is assumed{}: it depends on line {}{}, where {}", name,
                                   value.is(Value::Kind::Number) ? " to be " + numberText(value.number) : "",
                                   why.span.line, why.span.file != use.file ? " of " + cause : "", why.reason),
            .help = fmt::format("run the program with `ksmith record` (Run program in the window), or {}",
                                definable ? fmt::format("set the value with --define {}=VALUE", name)
                                          : "set what it depends on with --define NAME=VALUE"),
            .notes = {{cause, why.span, "only running the file would tell what this does"}}};
}

void dropHarmfulFixes(Diagnostics& diagnostics, std::span<const PrecisionUses> uses)
{
    // Each test looks at every use, so a generated file with thousands of warnings gets fixes for its first ones.
    constexpr int kMostFixes = 200;
    int tested = 0;
    for (Diagnostic& warning : diagnostics) {
        if (warning.code != kPromotion || warning.fixes.empty())
            continue;
        const bool isTested = ++tested <= kMostFixes;
        std::erase_if(warning.fixes, [&](const Fix& fix) {
            return !isTested || !std::ranges::all_of(uses, [span = wrappedSpan(fix)](const PrecisionUses& each) {
                return each.isOnlyForSingle(span);
            });
        });
        warning.fixes.resize(std::min<std::size_t>(warning.fixes.size(), 1));
        if (warning.fixes.empty() && isTested)
            warning.help = "float64 is up to 64 times slower on many GPUs, but this also serves work that is not "
                           "float32; give the float32 work a function or a value of its own";
    }
}

void tidyDiagnostics(Diagnostics& diagnostics)
{
    const auto key = [](const Diagnostic& found) {
        return std::tie(found.span.file, found.span.line, found.span.column, found.code);
    };
    std::stable_sort(diagnostics.begin(), diagnostics.end(),
                     [&key](const Diagnostic& a, const Diagnostic& b) { return key(a) < key(b); });
    Diagnostics kept;
    std::size_t promotion = diagnostics.size();
    SourceSpan last;
    std::set<std::string> assumed;
    for (Diagnostic& found : diagnostics) {
        if (!kept.empty() && key(kept.back()) == key(found))
            continue;
        if (found.code == codes::kAssumedConstant && !assumed.insert(found.message).second)
            continue;
        if (found.code == kPromotion) {
            if (promotion < kept.size() && kept[promotion].span.line == found.span.line &&
                kept[promotion].span.file == found.span.file) {
                absorbFix(kept[promotion], found, last);
                continue;
            }
            promotion = kept.size();
            last = found.fixes.empty() ? found.span : wrappedSpan(found.fixes[0]);
        }
        kept.push_back(std::move(found));
    }
    diagnostics = std::move(kept);
}
} // namespace ks::sema
