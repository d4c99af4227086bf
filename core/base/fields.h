#pragma once
#include <tuple>

/// Lists a struct's members once, for the wire codec (core/base/wire.h). List every member.
#define KS_FIELDS(...)                                                                                                 \
    [[nodiscard]] auto members()                                                                                       \
    {                                                                                                                  \
        return std::tie(__VA_ARGS__);                                                                                  \
    }                                                                                                                  \
    [[nodiscard]] auto members() const                                                                                 \
    {                                                                                                                  \
        return std::tie(__VA_ARGS__);                                                                                  \
    }
