// How a set-up is spelled in JSON, in set-up files and in sessions. Released keys keep their meaning and defaults.
#pragma once
#include "core/model/setup.h"
#include "core/store/json_codec.h"

#include <array>

namespace ks::store {
template <>
struct JsonNames<DType> {
    static constexpr std::array kNames{"bool",      "int8",       "uint8",  "int16",    "uint16",        "int32",
                                       "uint32",    "int64",      "uint64", "float16",  "float32",       "float64",
                                       "complex64", "complex128", "record", "bfloat16", "float8_e4m3fn", "float8_e5m2"};
};
template <>
struct JsonNames<Order> {
    static constexpr std::array kNames{"C", "F"};
};
template <>
struct JsonNames<Intent> {
    static constexpr std::array kNames{"inout", "in", "out"};
};
template <>
struct JsonNames<Contents> {
    static constexpr std::array kNames{"zeros",  "ones", "arange", "uniform", "normal",
                                       "states", "file", "full",   "list"};
};

template <>
struct JsonFields<RecordField> {
    static void list(auto& io, auto& field)
    {
        io("name", field.name);
        io("dtype", field.dtype);
        io("offset", field.offset);
        io("shape", field.shape);
        io("meaning", field.meaning);
    }
};

/// An Argument as it is stored: a scalar is one that has a "value", and a file's array one that has a "file".
struct StoredArgument {
    std::string name;
    std::string dtype;
    std::vector<RecordField> fields;
    int recordSize = 0;
    std::optional<std::string> value;
    Shape shape;
    Order order = Order::C;
    std::optional<Contents> contents;
    std::uint64_t seed = 0;
    std::string file;
    std::string key;
    std::string view;
    Intent hint = Intent::InOut;
    std::string shares;
    std::string numpy;
    std::string fill;
    std::string namedShape;
    std::string sampler;
};
[[nodiscard]] std::vector<StoredArgument> toStored(const std::vector<Argument>& arguments);
/// Throws JsonMismatch.
[[nodiscard]] std::vector<Argument> fromStored(const std::vector<StoredArgument>& stored);

template <>
struct JsonFields<StoredArgument> {
    static void list(auto& io, auto& argument)
    {
        io("name", argument.name);
        io("dtype", argument.dtype);
        io("fields", argument.fields);
        io("record_bytes", argument.recordSize);
        io("value", argument.value);
        io("shape", argument.shape);
        io("order", argument.order);
        io("contents", argument.contents);
        io("seed", argument.seed);
        io("file", argument.file);
        io("key", argument.key);
        io("view", argument.view);
        io("hint", argument.hint);
        io("shares", argument.shares);
        io("numpy", argument.numpy);
        io("fill", argument.fill);
        io("named_shape", argument.namedShape);
        io("sampler", argument.sampler);
    }
};

template <>
struct JsonFields<CompileOptions> {
    static void list(auto& io, auto& options)
    {
        io("arch", options.arch);
        io("fast_math", options.fastMath);
        io("fused_multiply_add", options.fusedMultiplyAdd);
        io("flush_to_zero", options.flushToZero);
        io("max_registers", options.maxRegisters);
        io("debug", options.debug);
    }
};

template <>
struct JsonFields<Geometry> {
    static void list(auto& io, auto& geometry)
    {
        io("grid", geometry.grid);
        io("block", geometry.block);
        io("shared_bytes", geometry.sharedBytes);
    }
};

template <>
struct JsonFields<Step> {
    static void list(auto& io, auto& step)
    {
        io("kernel", step.kernel);
        io("bindings", step.bindings);
        JsonFields<Geometry>::list(io, step.geometry);
        io("stream", step.stream);
        io("repeat", step.repeat);
        io("swap", step.swap);
    }
};

template <>
struct JsonFields<Expectation> {
    static void list(auto& io, auto& expectation)
    {
        io("name", expectation.name);
        io("file", expectation.path);
        io("numpy", expectation.expression);
    }
};

template <>
struct JsonFields<Setup> {
    template <class Value>
    static void list(auto& io, Value& setup)
    {
        io("name", setup.name);
        io("kernel", setup.kernel);
        std::vector<StoredArgument> arguments = toStored(setup.arguments);
        io("arguments", arguments);
        if constexpr (!std::is_const_v<Value>)
            setup.arguments = fromStored(arguments);
        JsonFields<Geometry>::list(io, setup.geometry);
        io("defines", setup.defines);
        io("include", setup.includeFolders);
        io("options", setup.options);
        io("reduce", setup.reduce);
        io("axis", setup.axis);
        io("initial", setup.initial);
        io("strict_order", setup.strictOrder);
        io("schedule", setup.schedule);
        io("pinned_memory", setup.pinnedMemory);
        io("steps", setup.steps);
        io("expect", setup.expectations);
        io("rtol", setup.rtol);
        io("atol", setup.atol);
        io("timeout_seconds", setup.timeoutSeconds);
    }
};
} // namespace ks::store
