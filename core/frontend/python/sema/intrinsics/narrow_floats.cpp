// numba.cuda.fp16 and numba.cuda.bf16.
#include "core/frontend/python/sema/body/calls.h"
#include "core/frontend/python/sema/body/operators.h"
#include "core/frontend/python/sema/intrinsics/intrinsic.h"
#include "core/ir/build.h"
#include "core/ir/op_traits.h"

#include <fmt/format.h>

namespace ks::sema {
namespace {
void addHalfOperations(IntrinsicTable& table, const std::string& module, DType dtype)
{
    struct Operation {
        const char* name;
        ir::Op op;
        int operands;
        int index = 0;
    };
    using ir::Op;
    static constexpr Operation operations[] = {{"hadd", Op::Add, 2},           {"hsub", Op::Subtract, 2},
                                               {"hmul", Op::Multiply, 2},      {"hdiv", Op::Divide, 2},
                                               {"hfma", Op::MultiplyAdd, 3},   {"hneg", Op::Negate, 1},
                                               {"habs", Op::Abs, 1},           {"hmin", Op::Minimum, 2},
                                               {"hmax", Op::Maximum, 2},       {"heq", Op::Equal, 2},
                                               {"hne", Op::NotEqual, 2},       {"hlt", Op::Less, 2},
                                               {"hle", Op::LessEqual, 2},      {"hgt", Op::Greater, 2},
                                               {"hge", Op::GreaterEqual, 2},   {"hmin_nan", Op::Minimum, 2, 1},
                                               {"hmax_nan", Op::Maximum, 2, 1}};
    for (const Operation& operation : operations) {
        const std::string parameters("a, b, c", 3 * operation.operands - 2);
        const auto lower = [operation, dtype](Emitter& out, std::vector<Value>& given) {
            std::vector<ir::Expr> operands;
            operands.reserve(given.size());
            for (Value& value : given)
                operands.push_back(out.lowerAs(std::move(value), dtype));
            return Value::runtime(ir::node(operation.op,
                                           ir::Type::scalar(ir::isComparison(operation.op) ? DType::Bool : dtype),
                                           std::move(operands), operation.index));
        };
        table.add(module, operation.name, parameters, lower);
        const bool rounds = operation.op == Op::Add || operation.op == Op::Subtract || operation.op == Op::Multiply ||
                            operation.op == Op::MultiplyAdd;
        if (dtype != DType::BF16 || !rounds)
            continue;
        table.add(module, operation.name + std::string(operation.op == Op::MultiplyAdd ? "_relu" : "_rn"), parameters,
                  [operation, lower](Emitter& out, auto& given) {
                      return operation.op != Op::MultiplyAdd ? lower(out, given)
                                                             : callSupport(out, "rectified", {lower(out, given)});
                  });
        table.add(module, operation.name + std::string("_sat"), parameters,
                  [lower](Emitter& out, auto& given) { return callSupport(out, "saturated", {lower(out, given)}); });
    }
    for (const std::string_view name :
         splitWords("sin cos tanh exp exp2 exp10 log log2 log10 sqrt rsqrt floor ceil rint trunc"))
        table.add(module + "h", name, "a",
                  [name, dtype](Emitter& out, auto& given) { return applyFunction(out, name, given, dtype); });
    table.add(module, "htanh_approx", "a",
              [dtype](Emitter& out, auto& given) { return applyFunction(out, "tanh", given, dtype); });
    table.add(module, "hrcp", "a", [dtype](Emitter& out, auto& given) {
        return Value::runtime(ir::binary(Op::Divide, ir::real(1, dtype), out.lowerAs(given[0], dtype)));
    });
}

/// Each conversion has CUDA's name, such as short2bfloat16_rz, and Numba's, int16_to_bfloat16_rz.
void addBrainFloatConversions(IntrinsicTable& table)
{
    static constexpr std::pair<const char*, DType> others[] = {
        {"char", DType::I8},   {"uchar", DType::U8},  {"short", DType::I16}, {"ushort", DType::U16},
        {"int", DType::I32},   {"uint", DType::U32},  {"ll", DType::I64},    {"ull", DType::U64},
        {"float", DType::F32}, {"double", DType::F64}};
    for (const auto& other : others) {
        const DType dtype = other.second;
        for (const std::string_view mode : {"_rn", "_rz", "_rd", "_ru", ""}) {
            if (mode.empty() ? isInteger(dtype) : dtype == DType::F64 || (sizeOf(dtype) == 1 && mode != "_rz"))
                continue;
            const auto from = [dtype, mode, stem = std::string(other.first)](Emitter& out, std::vector<Value>& given) {
                ir::Expr number = out.lowerAs(std::move(given[0]), dtype);
                // Rounding twice in one direction gives what rounding once would.
                const Value wide = Value::runtime(
                    isInteger(dtype) && sizeOf(dtype) == 8
                        ? libraryCall(stem + "2double" + std::string(mode), ir::operands(std::move(number)))
                        : ir::cast(std::move(number), DType::F64));
                return mode.empty() || mode == "_rn"
                           ? explicitCast(out, wide, DType::BF16)
                           : callSupport(out, "round_to_bfloat16", {wide, Value::ofText(std::string(mode))});
            };
            const auto to = [dtype, mode](Emitter& out, std::vector<Value>& given) {
                ir::Expr number = ir::cast(out.lowerAs(std::move(given[0]), DType::BF16), DType::F32);
                if (!isInteger(dtype))
                    return Value::runtime(ir::cast(std::move(number), dtype));
                const char* stem = sizeOf(dtype) < 4    ? "int"
                                   : sizeOf(dtype) == 4 ? (isSigned(dtype) ? "int" : "uint")
                                   : isSigned(dtype)    ? "ll"
                                                        : "ull";
                ir::Expr whole = libraryCall(fmt::format("float2{}{}", stem, mode), ir::operands(std::move(number)));
                if (const std::int64_t span = std::int64_t{1} << (8 * std::min(sizeOf(dtype), 4)); sizeOf(dtype) < 4) {
                    const std::int64_t least = isSigned(dtype) ? -span / 2 : 0;
                    whole = ir::binary(ir::Op::Minimum,
                                       ir::binary(ir::Op::Maximum, ir::cast(std::move(whole), DType::I32),
                                                  ir::integer(least, DType::I32)),
                                       ir::integer(least + span - 1, DType::I32));
                }
                return Value::runtime(ir::cast(std::move(whole), dtype));
            };
            if (sizeOf(dtype) > 1)
                table.add("cuda.bf16.",
                          fmt::format("{0}2bfloat16{2} {1}_to_bfloat16{2}", other.first, dtypeName(dtype), mode), "x",
                          from);
            if (isInteger(dtype) || (dtype == DType::F32 && mode.empty()))
                table.add("cuda.bf16.",
                          fmt::format("bfloat162{0}{2} bfloat16_to_{1}{2}", other.first, dtypeName(dtype), mode), "x",
                          to);
        }
        if (sizeOf(dtype) != 2)
            continue;
        const auto bits = [](DType source, DType target) {
            return [source, target](Emitter& out, std::vector<Value>& given) {
                return Value::runtime(ir::node(ir::Op::BitCast, ir::Type::scalar(target),
                                               ir::operands(out.lowerAs(std::move(given[0]), source))));
            };
        };
        table.add("cuda.bf16.", fmt::format("{}_as_bfloat16 {}_as_bfloat16", other.first, dtypeName(dtype)), "x",
                  bits(dtype, DType::BF16));
        table.add("cuda.bf16.", fmt::format("bfloat16_as_{} bfloat16_as_{}", other.first, dtypeName(dtype)), "x",
                  bits(DType::BF16, dtype));
    }
}
} // namespace

void addNarrowFloats(IntrinsicTable& table)
{
    addHalfOperations(table, "cuda.fp16.", DType::F16);
    addHalfOperations(table, "cuda.bf16.", DType::BF16);
    addBrainFloatConversions(table);
    table.add("cuda.bf16.", "hisnan", "a",
              [](Emitter& out, auto& given) { return classifyNumber(out, "isnan", std::move(given[0])); });
    table.add("cuda.bf16.", "hisinf", "a",
              [](Emitter& out, auto& given) { return callSupport(out, "sign_of_infinity", std::move(given)); });
}
} // namespace ks::sema
