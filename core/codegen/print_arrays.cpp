// Views, loads and stores.
//
// Where an array's pointer, extents and strides are in plain sight (kernel parameters, static arrays, and what is
// derived from them on the spot) it is indexed as C would do it. Anything else is "opaque": a ks::View object.
#include "core/base/codes.h"
#include "core/codegen/expression_printer.h"
#include "core/ir/build.h"

#include <algorithm>
#include <limits>

namespace ks::codegen {
namespace {
using ir::Expr;
using ir::Op;

Code times(const Code& a, const Code& b)
{
    if (a.integer == 0 || b.integer == 1)
        return a;
    if (a.integer == 1)
        return b;
    return infix(a, "*", b, Precedence::Product, commonType(a.dtype, b.dtype));
}

Code plus(const Code& a, Code b)
{
    if (a.integer == 0)
        return b;
    if (b.integer == 0)
        return a;
    const DType dtype = commonType(a.dtype, b.dtype);
    if (b.precedence == Precedence::Sum && b.dtype == dtype)
        b.precedence = Precedence::Product; // Integer sums regroup freely.
    return infix(a, "+", b, Precedence::Sum, dtype);
}

Code subscript(const Code& array, const Code& index, DType dtype)
{
    return postfix(array, concat("[", index.text, "]"), dtype);
}

Code member(const Code& object, const std::string& name, DType dtype)
{
    if (object.precedence == Precedence::Unary && object.text[0] == '*' && object.text.find('(') == std::string::npos)
        return {concat(object.text.substr(1), "->", name), Precedence::Postfix, dtype};
    return postfix(object, "." + name, dtype);
}

std::string joined(const std::vector<Code>& list)
{
    std::string text;
    for (const Code& item : list)
        appendItem(text, item.text);
    return text;
}

Code extentNamed(std::string text, DType dtype)
{
    return {std::move(text), Precedence::Postfix, dtype, true};
}

template <class ExtentOf>
Code denseStride(const ir::Type& type, int axis, const ExtentOf& extentOf)
{
    Code product = integerLiteral(1);
    const bool rowMajor = type.layout != Layout::F;
    for (int other = rowMajor ? axis + 1 : 0; other < (rowMajor ? type.rank : axis); ++other)
        product = times(product, extentOf(other));
    return product;
}
} // namespace

const FlatArray* ExpressionPrinter::flat(const Expr& array) const
{
    const auto found = array.op == Op::Variable ? m_names.flatArrays.find(array.index) : m_names.flatArrays.end();
    return found == m_names.flatArrays.end() ? nullptr : &found->second;
}

bool ExpressionPrinter::isOpaque(const Expr& array) const
{
    switch (array.op) {
    case Op::Variable: return flat(array) == nullptr;
    case Op::StaticArray:
    case Op::Subarray:
    case Op::Transpose:
    case Op::Reinterpret:
    case Op::Field:
    case Op::Cast: return false;
    default: return true;
    }
}

bool ExpressionPrinter::isConst(const Expr& array) const
{
    switch (array.op) {
    case Op::Variable: return !needsMutable(m_unit.usage.variables[m_function][array.index]);
    case Op::Call: return !needsMutable(m_unit.usage.results[array.index]);
    case Op::Select: return isConst(array.args[1]) || isConst(array.args[2]);
    case Op::StaticArray:
    case Op::Allocate:
    case Op::TupleItem:
    case Op::TupleAt: return false;
    default: return isConst(array.args[0]);
    }
}

/// Whether element() gives a ks::Unaligned.
bool ExpressionPrinter::isMisplaced(const Expr& array) const
{
    if (array.op == Op::Field)
        return m_unit.isMisplaced(array);
    if (array.op == Op::Reinterpret || isOpaque(array))
        return m_unit.viewsMayBeMisplaced(array.type.dtype);
    return !array.args.empty() && isMisplaced(array.args[0]);
}

std::string ExpressionPrinter::arrayName(const Expr& array) const
{
    const ir::Module& module = m_unit.module;
    if (array.op == Op::Variable) {
        const ir::Variable& variable = module.functions[m_function].variables[array.index];
        return variable.temporary ? "" : variable.name;
    }
    if (array.op == Op::StaticArray)
        return module.arrays[array.index].name;
    if (array.op == Op::Field)
        return module.records[array.args[0].type.record].fields[array.index].name;
    return array.op == Op::Call || array.args.empty() ? "" : arrayName(array.args[0]);
}

Code ExpressionPrinter::viewFromParts(const ir::Type& type, bool constView, Code pointer, const Indices& extents,
                                      const Indices& strides, const std::string& owner)
{
    if (m_unit.viewsMayBeMisplaced(type.dtype))
        pointer = prefix(concat("(", m_unit.viewedType(type, constView), "*)"), pointer);
    if (Unit::isPointer(type))
        return pointer;
    if (type.layout == Layout::C && !type.counted)
        return call(m_unit.helper("row_major") + (type.wide ? "<long long>" : ""),
                    concat(pointer.text, ", ", joined(extents)));
    const auto braced = [&type](Indices list) {
        for (Code& item : list) {
            if (ranksBelow(type.indexType(), item.dtype))
                item = converted(std::move(item), type.indexType());
        }
        return concat(", {", joined(list), "}");
    };
    return {concat(m_unit.typeName(type, constView), "{", pointer.text, braced(extents), braced(strides),
                   owner.empty() ? "" : ", ", owner, "}")};
}

Code ExpressionPrinter::viewOfFlat(const ir::Type& type, const FlatArray& parts, bool constView)
{
    Indices extents;
    Indices strides;
    for (const std::string& name : parts.extents)
        extents.push_back(extentNamed(name, type.indexType()));
    for (int axis = 0; axis < type.rank; ++axis) {
        strides.push_back(parts.strides.empty() ? denseStride(type, axis, [&](int other) { return extents[other]; })
                                                : Code{parts.strides[axis], Precedence::Postfix, type.indexType()});
    }
    return viewFromParts(type, constView, {parts.data}, extents, strides, "");
}

Code ExpressionPrinter::view(const Expr& array)
{
    const ir::Type& type = array.type;
    if (array.op == Op::Slice)
        return slice(array);
    if (array.op == Op::Allocate)
        return allocate(array);
    if (isOpaque(array)) {
        Code object = scalar(array);
        object.dtype = DType::Record;
        return object;
    }
    const Expr* base = array.args.empty() ? nullptr : &array.args[0];
    if (array.op == Op::Cast && !Unit::isPointer(base->type)) {
        const bool sameType = base->type.wide == type.wide && base->type.counted == type.counted;
        return sameType ? view(*base) : prefix(concat("(", m_unit.typeName(type, isConst(array)), ")"), view(*base));
    }
    if (array.op == Op::Subarray && isOpaque(*base) && !Unit::isPointer(type)) {
        const std::string whole = view(*base).text;
        return call(concat(m_unit.helper("subarray"), "<", std::to_string(array.index), ">"),
                    concat(whole, ", ", index(*base, array.index, array.args[1], array.span).text));
    }
    Indices extents;
    Indices strides;
    for (int axis = 0; axis < type.rank; ++axis) {
        extents.push_back(extent(array, axis));
        strides.push_back(stride(array, axis));
    }
    const bool shares = base && base->type.counted && type.counted;
    return viewFromParts(type, isConst(array), data(array), extents, strides,
                         shares ? postfix(view(*base), ".owner").text : "");
}

Code ExpressionPrinter::slice(const Expr& array)
{
    std::string arguments = view(array.args[0]).text;
    for (std::size_t i = 1; i < array.args.size(); ++i) {
        const Code bound = value(array.args[i]);
        if (bound.integer == std::numeric_limits<std::int64_t>::min())
            appendItem(arguments, m_unit.helper("before_first"));
        else if (bound.integer == std::numeric_limits<std::int64_t>::max())
            appendItem(arguments, m_unit.helper("after_last"));
        else if (i < 3 || bound.integer != 1 || bound.named)
            appendItem(arguments, bound.text);
    }
    return call(concat(m_unit.helper("slice"), "<", std::to_string(array.index), ">"), arguments);
}

Code ExpressionPrinter::allocate(const Expr& array)
{
    std::string arguments = std::to_string(m_unit.addFailureSite(
        codes::kAllocation, array.span,
        "the array could not be allocated: an extent is negative or the GPU's heap is full",
        "all threads share a small heap; use cuda.local.array, or pass a scratch array as an argument"));
    for (const Expr& length : array.args)
        appendItem(arguments, value(length).text);
    return call(concat(m_unit.helper("allocate"), "<", m_unit.viewedType(array.type, false),
                       array.type.wide ? ", long long>" : ">"),
                arguments);
}

Code ExpressionPrinter::staticName(const Expr& array)
{
    m_unit.noteArrayUse(array.index);
    m_namedArrays.insert(array.index);
    const auto own = m_names.staticArrays.find(array.index);
    const Code name{own != m_names.staticArrays.end() ? own->second : m_unit.globalArrayName(array.index)};
    return m_unit.isUntyped(array.index) ? prefix(concat("(", m_unit.elementType(array.type), "*)"), name) : name;
}

Code ExpressionPrinter::data(const Expr& array)
{
    if (const FlatArray* parts = flat(array))
        return {parts->data};
    if (isOpaque(array))
        return Unit::isPointer(array.type) ? view(array) : postfix(view(array), ".data");
    if (array.op == Op::StaticArray && (array.type.rank <= 1 || m_unit.isUntyped(array.index)))
        return staticName(array);
    if (array.op == Op::Cast || array.op == Op::Transpose)
        return data(array.args[0]);
    if (array.op != Op::Reinterpret)
        return prefix("&", element(array, Indices(array.type.rank, integerLiteral(0))));

    const Expr& base = array.args[0];
    const Code skipped = value(array.args[1]);
    Code pointer = data(base);
    if (skipped.integer != 0)
        pointer = infix(pointer, "+", skipped, Precedence::Sum, DType::Record);
    const bool sameType = base.type.dtype == array.type.dtype && base.type.record == array.type.record &&
                          isMisplaced(base) == isMisplaced(array);
    return sameType ? pointer : prefix(concat("(", m_unit.viewedType(array.type, isConst(array)), "*)"), pointer);
}

Code ExpressionPrinter::extent(const Expr& array, int axis)
{
    const DType dtype = array.type.indexType();
    const ir::Module& module = m_unit.module;
    if (const FlatArray* parts = flat(array))
        return extentNamed(parts->extents[axis], dtype);
    switch (array.op) {
    case Op::StaticArray:
        if (module.arrays[array.index].space != ir::Space::DynamicShared)
            return m_unit.constant(m_unit.staticExtent(array.index, axis));
        return extentNamed(concat(m_unit.helper("dynamic_shared_size"), "<", m_unit.elementType(array.type), ">()"),
                           DType::I32);
    case Op::Field: return integerLiteral(module.records[array.args[0].type.record].fields[array.index].shape[axis]);
    case Op::Subarray: return extent(array.args[0], axis < array.index ? axis : axis + 1);
    case Op::Transpose: return extent(array.args[0], array.type.rank - 1 - axis);
    case Op::Cast: return extent(array.args[0], axis);
    case Op::Reinterpret: {
        Code length = value(array.args[2 + axis]);
        return ranksBelow(dtype, length.dtype) ? converted(std::move(length), dtype) : length;
    }
    case Op::Slice:
        if (axis != array.index)
            return extent(array.args[0], axis);
        [[fallthrough]];
    default: return extentNamed(postfix(view(array), concat(".shape[", std::to_string(axis), "]")).text, dtype);
    }
}

Code ExpressionPrinter::stride(const Expr& array, int axis)
{
    const ir::Type& type = array.type;
    const DType dtype = type.indexType();
    if (type.layout != Layout::Any || array.op == Op::StaticArray || array.op == Op::Field)
        return denseStride(type, axis, [&](int other) { return extent(array, other); });
    if (const FlatArray* parts = flat(array))
        return {parts->strides[axis], Precedence::Postfix, dtype};
    switch (array.op) {
    case Op::Subarray: return stride(array.args[0], axis < array.index ? axis : axis + 1);
    case Op::Transpose: return stride(array.args[0], type.rank - 1 - axis);
    case Op::Cast: return stride(array.args[0], axis);
    case Op::Reinterpret: return converted(value(array.args[2 + type.rank + axis]), dtype);
    default: return postfix(view(array), concat(".stride[", std::to_string(axis), "]"), dtype);
    }
}

Code ExpressionPrinter::offset(const Expr& array, const Indices& indices)
{
    const ir::Type& type = array.type;
    Code sum = integerLiteral(0);
    for (int step = 0; step < type.rank; ++step) {
        const int axis = type.layout == Layout::F ? type.rank - 1 - step : step;
        Code position = indices[axis];
        // A stride may be negative, which an unsigned index would hide.
        const bool needsSign =
            type.layout == Layout::Any && isWordInteger(position.dtype) && isUnsigned(position.dtype);
        if (needsSign || (type.wide && type.rank > 1 && !position.integer))
            position = converted(std::move(position), type.indexType());
        if (type.layout == Layout::Any)
            sum = plus(sum, times(position, stride(array, axis)));
        else
            sum = plus(sum.integer == 0 ? sum : times(sum, extent(array, axis)), position);
    }
    return sum;
}

Code ExpressionPrinter::element(const Expr& array, Indices indices)
{
    const DType dtype = array.type.dtype;
    const auto subscripts = [&](Code object) {
        for (const Code& position : indices)
            object = subscript(object, position, dtype);
        return object;
    };
    switch (array.op) {
    case Op::Cast: return element(array.args[0], std::move(indices));
    case Op::Transpose: return element(array.args[0], {indices.rbegin(), indices.rend()});
    case Op::Subarray:
        indices.insert(indices.begin() + array.index, index(array.args[0], array.index, array.args[1], array.span));
        return element(array.args[0], std::move(indices));
    case Op::Field:
        return subscripts(
            member(element(array.args[0], {}), m_unit.fieldName(array.args[0].type.record, array.index), dtype));
    default: break;
    }
    if (indices.empty())
        return prefix("*", data(array), dtype);
    if (array.op == Op::StaticArray && !m_unit.isUntyped(array.index))
        return subscripts(staticName(array));
    if (!isOpaque(array))
        return subscript(data(array), offset(array, indices), dtype);
    return indices.size() == 1 ? subscripts(view(array))
                               : postfix(view(array), concat("(", joined(indices), ")"), dtype);
}

Code ExpressionPrinter::index(const Expr& array, int axis, const Expr& position, const SourceSpan& span)
{
    if (!m_unit.options.checkBounds) {
        Code code = value(position);
        const bool declared = array.op == Op::StaticArray || array.op == Op::Field;
        // The compiler warns of a constant subscript that is out of range, even where it is never reached.
        if (declared && code.integer &&
            (*code.integer < 0 || *code.integer >= extent(array, axis).integer.value_or(*code.integer + 1)))
            return hidden(code);
        return code;
    }
    const std::string name = arrayName(array);
    const int site =
        m_unit.addFailureSite(codes::kOutOfBounds, span.line != 0 ? span : position.span,
                              "an index is out of bounds for " + (name.empty() ? "the array" : "'" + name + "'"),
                              "compare the index with the array's shape before using it");
    const bool wraps = position.op == Op::Wrap;
    const std::string unchecked = value(wraps ? position.args[0] : position).text;
    return call(
        m_unit.helper("checked") + (wraps ? "<true>" : ""),
        concat(unchecked, ", ", extent(array, axis).text, ", ", std::to_string(axis), ", ", std::to_string(site)),
        DType::I64);
}

Code ExpressionPrinter::access(const std::vector<Expr>& args, const SourceSpan& span, int width)
{
    const Expr& array = args[0];
    Indices indices;
    for (int axis = 0; axis < array.type.rank; ++axis)
        indices.push_back(index(array, axis, args[1 + axis], span));
    if (width > 1 && m_unit.options.checkBounds) {
        const Expr last = ir::binary(Op::Add, ir::cast(args[indices.size()], DType::I64), ir::integer(width - 1));
        const Code check = index(array, array.type.rank - 1, last, span);
        indices.back() = {concat("((void)", check.text, ", ", indices.back().text, ")"), Precedence::Postfix,
                          DType::I64};
    }
    return element(array, std::move(indices));
}

Code ExpressionPrinter::address(const std::vector<Expr>& args, const SourceSpan& span, int width)
{
    const Code pointer = prefix("&", access(args, span, width));
    return isMisplaced(args[0]) ? prefix(concat("(", m_unit.elementType(args[0].type), "*)"), pointer) : pointer;
}

Code ExpressionPrinter::load(const Expr& expr)
{
    const DType dtype = expr.args[0].type.dtype;
    const bool vector = expr.op == Op::LoadVector;
    const int width = vector ? static_cast<int>(expr.type.items.size()) : 1;
    const std::string count = concat("<", std::to_string(width), ">");
    if (!vector && isMisplaced(expr.args[0]))
        return prefix(concat("(", m_unit.scalarType(dtype), ")"), access(expr.args, expr.span), dtype);
    if (!vector && expr.text.empty())
        return access(expr.args, expr.span);
    const std::string pointer = address(expr.args, expr.span, width).text;
    if (expr.text.empty())
        return call(m_unit.helper("load_vector") + count, pointer);
    if (!vector && dtype != DType::Bool && isReal(dtype))
        return call("__ld" + expr.text, pointer, dtype);
    const Code word = call("__ld" + expr.text, call(m_unit.helper("as_word") + count, pointer).text);
    return call(concat(m_unit.helper("bit_cast"), "<", m_unit.typeName(expr.type), ">"), word.text,
                vector ? DType::Record : dtype);
}

std::string ExpressionPrinter::store(const ir::Stmt& stmt)
{
    const Expr& stored = stmt.args.back();
    const bool misplaced = isMisplaced(stmt.args[0]);
    if (stored.type.isTuple() || (!stmt.text.empty() && !misplaced)) {
        const int width = std::max(static_cast<int>(stored.type.items.size()), 1);
        const std::string pointer = address(stmt.args, stmt.span, width).text;
        const std::string content = typed(stored).text;
        if (stmt.text.empty())
            return call(m_unit.helper("store_vector"), concat(pointer, ", ", content)).text;
        if (stored.type.isScalar() && stored.type.dtype != DType::Bool && isReal(stored.type.dtype))
            return concat("__st", stmt.text, "(", pointer, ", ", content, ")");
        return concat("__st", stmt.text, "(", m_unit.helper("as_word"), "<", std::to_string(width), ">(", pointer,
                      "), ", m_unit.helper("to_word"), "(", content, "))");
    }
    const Expr* first = stored.args.empty() ? nullptr : &stored.args[0];
    const bool updates =
        !misplaced && first && first->op == Op::Load && first->text.empty() &&
        std::equal(first->args.begin(), first->args.end(), stmt.args.begin(), stmt.args.end() - 1, sameExpression);
    return assignment(access(stmt.args, stmt.span), stored, updates);
}
} // namespace ks::codegen
