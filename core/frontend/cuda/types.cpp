#include "core/frontend/cuda/types.h"

#include <algorithm>
#include <array>

namespace ks::cpp {
namespace {
constexpr std::int64_t kLargestStruct = 1 << 20;

Type plainType(DType dtype)
{
    return {ElementType{dtype}, sizeOf(dtype)};
}

Type vectorType(DType dtype, int lanes)
{
    Type type{ElementType{DType::Record, {}, lanes * sizeOf(dtype)},
              lanes == 3 ? sizeOf(dtype) : std::min(lanes * sizeOf(dtype), 16)};
    for (int lane = 0; lane < lanes; ++lane)
        type.element->fields.push_back({std::string(1, "xyzw"[lane]), dtype, lane * sizeOf(dtype)});
    return type;
}

const std::map<std::string, Type>& libraryTypes()
{
    static const auto types = [] {
        std::map<std::string, Type> all;
        for (const DType dtype :
             {DType::I8, DType::U8, DType::I16, DType::U16, DType::I32, DType::U32, DType::I64, DType::U64})
            all[std::string(dtypeName(dtype)) + "_t"] = plainType(dtype);
        using Named = std::initializer_list<std::pair<const char*, DType>>;
        for (const auto& [name, dtype] : Named{{"bool", DType::Bool},
                                               {"float", DType::F32},
                                               {"double", DType::F64},
                                               {"half", DType::F16},
                                               {"__half", DType::F16},
                                               {"size_t", DType::U64},
                                               {"uintptr_t", DType::U64},
                                               {"ptrdiff_t", DType::I64},
                                               {"intptr_t", DType::I64},
                                               {"uint", DType::U32},
                                               {"cuComplex", DType::C64},
                                               {"cuFloatComplex", DType::C64},
                                               {"cuDoubleComplex", DType::C128},
                                               {"ushort", DType::U16},
                                               {"ulong", DType::U64},
                                               {"float16", DType::F16},
                                               {"Half", DType::F16},
                                               {"uchar", DType::U8},
                                               {"clock_t", DType::I64},
                                               {"__nv_bfloat16", DType::BF16},
                                               {"nv_bfloat16", DType::BF16},
                                               {"BFloat16", DType::BF16},
                                               {"__nv_fp8_e4m3", DType::F8E4M3},
                                               {"__nv_fp8_e5m2", DType::F8E5M2},
                                               {"__nv_fp8_storage_t", DType::U8}})
            all[name] = plainType(dtype);
        for (const auto& [name, dtype] : Named{{"char", DType::I8},
                                               {"uchar", DType::U8},
                                               {"short", DType::I16},
                                               {"ushort", DType::U16},
                                               {"int", DType::I32},
                                               {"uint", DType::U32},
                                               {"long", DType::I64},
                                               {"ulong", DType::U64},
                                               {"longlong", DType::I64},
                                               {"ulonglong", DType::U64},
                                               {"float", DType::F32},
                                               {"double", DType::F64}}) {
            for (int lanes = 1; lanes <= 4; ++lanes)
                all[name + std::to_string(lanes)] = vectorType(dtype, lanes);
        }
        all["half2"] = all["__half2"] = vectorType(DType::F16, 2);
        all["nv_bfloat162"] = all["__nv_bfloat162"] = vectorType(DType::BF16, 2);
        all["dim3"] = all["uint3"];
        all["cudaExtent"] = vectorType(DType::U64, 3);
        all["cudaTextureObject_t"].passBy = PassBy::Texture;
        all["cudaSurfaceObject_t"].passBy = PassBy::Surface;
        return all;
    }();
    return types;
}

Type integerType(const std::set<std::string>& words)
{
    const bool isUnsigned = words.contains("unsigned");
    const auto pick = [&](DType signedType, DType unsignedType) {
        return plainType(isUnsigned ? unsignedType : signedType);
    };
    Type type = words.contains("char")    ? pick(DType::I8, DType::U8)
                : words.contains("short") ? pick(DType::I16, DType::U16)
                : words.contains("long")  ? pick(DType::I64, DType::U64)
                                          : pick(DType::I32, DType::U32);
    type.eitherSign = words == std::set<std::string>{"char"};
    return type;
}

bool isQualifier(const Token& token)
{
    return isOneOf(token, {"const", "volatile", "__restrict__", "__restrict", "restrict", "struct", "class", "enum",
                           "typename", "__grid_constant__", "register", "mutable", "typedef", "static", "__constant__",
                           "__device__"});
}

int roundedUp(int value, int step)
{
    return (value + step - 1) / step * step;
}
} // namespace

TypeTable::TypeTable(const std::vector<Declaration>& declarations) : m_types(libraryTypes())
{
    for (const Declaration& declaration : declarations) {
        if (!declaration.templateParameters && !declaration.names.empty() && declaration.head.size() > 2)
            learn(declaration);
    }
}

NameLookup TypeTable::constants() const
{
    return [this](const std::string& name) {
        const auto found = m_constants.find(name);
        return found != m_constants.end() ? std::optional(found->second) : std::nullopt;
    };
}

void TypeTable::learn(const Declaration& declaration)
{
    const TokenView head = declaration.head.first(declaration.head.size() - 1);
    const Token& keyword = head[head[0] == "typedef" ? 1 : 0];
    const std::string& name = declaration.names[0]->text;
    if (keyword == "enum" && declaration.body) {
        learnEnum(declaration);
    } else if (isOneOf(keyword, {"struct", "class"}) && declaration.body && !declaration.parameters) {
        const Type type = layOut(declaration);
        for (const Token* each : declaration.names) {
            if (each == declaration.names[0] || head[0] == "typedef")
                m_types[each->text] = type;
        }
    } else if (head[0] == "typedef") {
        const Declarator alias = read(head);
        m_types[name] = alias.extents.empty() && !declaration.body ? alias.type : Type();
    } else if (head[0] == "using" && head.size() > 3 && head[2] == "=") {
        m_types[name] = read(head.subspan(3)).type;
    } else if (const std::optional<std::int64_t> value = evaluate(constantInitialiser(declaration), constants())) {
        m_constants[name] = *value;
    }
}

void TypeTable::learnEnum(const Declaration& declaration)
{
    const TokenView body = declaration.body.value_or(TokenView());
    const auto open = std::find(declaration.head.begin(), declaration.head.end(), "{");
    const std::vector<TokenView> sides = splitAt(TokenView(declaration.head.begin(), open), ":");
    for (const Token* name : declaration.names) {
        if (name == declaration.names[0] || name > &*open)
            m_types[name->text] = sides.size() == 2 ? read(sides[1]).type : plainType(DType::I32);
    }
    std::optional<std::int64_t> next = 0;
    for (const TokenView item : splitAt(body, ",", false)) {
        if (item.size() > 2)
            next = evaluate(item.subspan(2), constants());
        if (!item.empty() && next && *next < INT64_MAX)
            m_constants[item[0].text] = (*next)++;
    }
}

Type TypeTable::layOut(const Declaration& record) const
{
    const auto open = std::find(record.head.begin(), record.head.end(), "{");
    const TokenView title(record.head.begin(), open);
    TokenView body = record.body.value_or(TokenView());
    if (hasToken(title, {":"}) || hasToken(record.head, {"virtual", "__attribute__", "union"}) ||
        hasToken(body, {"alignas", "__align__"}))
        return {};
    ElementType element{DType::Record};
    int alignment = 1;
    for (std::size_t index = 0; index < title.size(); ++index) {
        if (isOneOf(title[index], {"alignas", "__align__"}))
            alignment = static_cast<int>(
                std::clamp<std::int64_t>(evaluate(insideGroup(title, index + 1), constants()).value_or(1), 1, 4096));
    }
    std::vector<Declarator> members;
    for (const Declaration& member : splitDeclarations(body)) {
        TokenView tokens = member.head;
        while (tokens.size() > 2 && isOneOf(tokens[0], {"public", "private", "protected"}))
            tokens = tokens.subspan(2);
        if (member.parameters || tokens.size() < 3 || hasToken(tokens, {"static", "using", "typedef", "friend"}))
            continue;
        if (hasToken(tokens, {"&", ":", "{"}))
            return {};
        for (Declarator& field : readEach(tokens.first(tokens.size() - 1))) {
            if (field.name == nullptr)
                return {};
            members.push_back(std::move(field));
        }
    }
    const auto isAddress = [](const Declarator& member) {
        return member.type.pointers > 0 || member.type.passBy != PassBy::Value;
    };
    if (std::ranges::any_of(members, isAddress)) {
        const bool assignable = std::ranges::all_of(members, [&](const Declarator& member) {
            return member.extents.empty() && (isAddress(member) || member.type.element);
        });
        return {.members = assignable ? std::make_shared<const std::vector<Declarator>>(std::move(members)) : nullptr};
    }
    for (const Declarator& field : members) {
        const Type& type = field.type;
        if (!type.element)
            return {};
        const std::optional<DType> dtype = uniformDType(*type.element);
        RecordField laid{field.name->text, dtype.value_or(DType::U8), roundedUp(element.recordSize, type.alignment)};
        std::int64_t bytes = type.element->size();
        for (const TokenView extent : field.extents) {
            laid.shape.push_back(
                std::clamp<std::int64_t>(evaluate(extent, constants()).value_or(0), 0, kLargestStruct));
            bytes = std::min(bytes * laid.shape.back(), kLargestStruct);
        }
        if (bytes == 0 || laid.offset + bytes >= kLargestStruct || (!dtype && !field.extents.empty()))
            return {};
        element.recordSize = laid.offset + static_cast<int>(bytes);
        alignment = std::max(alignment, type.alignment);
        if (dtype && type.element->dtype == DType::Record)
            laid.shape.push_back(type.element->size() / sizeOf(*dtype));
        if (dtype)
            element.fields.push_back(laid);
        for (const RecordField& inner : dtype ? std::vector<RecordField>() : type.element->fields)
            element.fields.push_back(
                {laid.name + "." + inner.name, inner.dtype, laid.offset + inner.offset, inner.shape});
    }
    element.recordSize = roundedUp(element.recordSize, alignment);
    return element.fields.empty() ? Type() : Type{std::move(element), alignment};
}

Type TypeTable::named(const std::string& name, TokenView arguments, const std::map<std::string, Type>& bound) const
{
    if (name == "complex" && arguments.size() == 1) {
        const std::optional<ElementType> part = named(arguments[0].text, {}, bound).element;
        return !part ? Type() : plainType(part->dtype == DType::F64 ? DType::C128 : DType::C64);
    }
    if (const std::vector<TokenView> parts = splitAt(arguments, ",");
        name.find("PackedTensorAccessor") != std::string::npos && parts.size() > 1) {
        Type accessor = read(parts[0], bound).type;
        accessor.passBy = PassBy::Array;
        accessor.rank = static_cast<int>(std::clamp<std::int64_t>(evaluate(parts[1], constants()).value_or(1), 1, 16));
        return accessor;
    }
    for (const std::map<std::string, Type>* table : {&bound, &m_types}) {
        if (const auto found = table->find(name); found != table->end() && arguments.empty())
            return found->second;
    }
    return {};
}

Declarator TypeTable::read(TokenView tokens, const std::map<std::string, Type>& bound) const
{
    Declarator result;
    std::set<std::string> integerWords;
    std::string base;
    TokenView arguments;
    Tokens spelled;
    int pointers = 0;
    bool isConst = false;
    for (std::size_t index = 0, next = 1; index < tokens.size(); index = next++) {
        const Token& token = tokens[index];
        if (const std::size_t after = afterAttribute(tokens, index); after > index) {
            next = after;
            continue;
        }
        if (token == "=") {
            result.initialiser = tokens.subspan(next);
            break;
        }
        if (token == "[") {
            result.extents.push_back(insideGroup(tokens, index));
            next = afterGroup(tokens, index);
            continue;
        }
        if (token == "<") {
            arguments = insideGroup(tokens, index);
            next = afterGroup(tokens, index);
        } else if (token == "*") {
            ++pointers;
        } else if (isOneOf(token, {"unsigned", "signed", "char", "short", "int", "long"})) {
            integerWords.insert(token.text);
        } else if (isQualifier(token)) {
            isConst = isConst || (token == "const" && pointers == 0);
            if (token != "const")
                continue;
        } else if (token.isWord() && integerWords.empty() && (base.empty() || tokens[index - 1] == "::")) {
            base = token.text;
        } else if (token.isWord()) {
            result.name = &token;
            continue;
        }
        spelled.insert(spelled.end(), &token, tokens.data() + next);
    }
    result.type = integerWords.empty() ? named(base, arguments, bound) : integerType(integerWords);
    result.type.isConst = result.type.isConst || (isConst && result.type.pointers == 0);
    result.type.pointers += pointers;
    if (result.type.passBy != PassBy::Array)
        result.type.base = base;
    result.spelling = spell(spelled);
    for (const TokenView extent : result.extents)
        result.spelling += "[" + spell(extent) + "]";
    return result;
}

std::vector<Declarator> TypeTable::readEach(TokenView tokens) const
{
    std::vector<Declarator> list;
    TokenView specifiers;
    for (const TokenView part : splitAt(tokens, ",")) {
        // After the first, a declarator has no type of its own.
        Tokens whole(specifiers.begin(), specifiers.end());
        whole.insert(whole.end(), part.begin(), part.end());
        Declarator& declarator = list.emplace_back(read(specifiers.empty() ? part : whole));
        if (declarator.name == nullptr)
            break;
        if (specifiers.empty()) {
            specifiers = {part.data(), std::find(part.data(), declarator.name, "*")};
            continue;
        }
        // What was read points into a copy of the tokens.
        const auto original = [&](const Token* token) {
            return part.data() + (token - whole.data() - std::ssize(specifiers));
        };
        declarator.name = original(declarator.name);
        declarator.initialiser = {};
        for (TokenView& extent : declarator.extents)
            extent = extent.empty() ? extent : TokenView(original(extent.data()), extent.size());
    }
    return list;
}

std::string cppSpelling(DType dtype)
{
    return std::string(isReal(dtype) ? traitsOf(dtype).cuda : "");
}

std::optional<DType> uniformDType(const ElementType& element)
{
    if (element.dtype != DType::Record)
        return element.dtype;
    std::int64_t bytes = 0;
    for (const RecordField& field : element.fields) {
        if (field.dtype != element.fields[0].dtype)
            return std::nullopt;
        bytes += elementCount(field.shape) * sizeOf(field.dtype);
    }
    return bytes == element.recordSize && bytes > 0 ? std::optional(element.fields[0].dtype) : std::nullopt;
}

TokenView constantInitialiser(const Declaration& declaration)
{
    const TokenView head = declaration.head;
    if (declaration.parameters || declaration.body || declaration.names.size() != 1 ||
        !hasToken(head, {"const", "constexpr"}))
        return {};
    const auto equals = static_cast<std::size_t>(declaration.names[0] - head.data()) + 1;
    return equals + 2 < head.size() && head[equals] == "=" ? head.subspan(equals + 1, head.size() - equals - 2)
                                                           : TokenView();
}
} // namespace ks::cpp
