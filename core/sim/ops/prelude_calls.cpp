// The prelude's helpers as host functions. They run at the operands' own width, as they do on a GPU.
#include "core/prelude/host.h"
#include "core/sim/ops/host_call.h"

namespace ks::sim {
namespace {
template <class T>
prelude::complex<T> complexOperand(const HostValues& values, int first)
{
    return {static_cast<T>(values.x[first]), static_cast<T>(values.x[first + 1])};
}

template <class T, class F>
void callAtWidth(HostValues& values)
{
    const prelude::complex<T> result = F{}(complexOperand<T>(values, 0), complexOperand<T>(values, 2), values.n[2]);
    values.real = {result.real, result.imag};
}

/// `F` takes two complex numbers, and the third operand as an integer.
template <class F>
constexpr HostFunction onComplex(F /*function*/)
{
    return [](HostValues& values) { values.single ? callAtWidth<float, F>(values) : callAtWidth<double, F>(values); };
}

#define KS_COMPLEX(name)                                                                                               \
    {                                                                                                                  \
#name, onComplex([](auto z, auto, auto) { return prelude::complex_##name(z); })                                \
    }

constexpr std::pair<std::string_view, HostFunction> kComplexFunctions[] = {
    KS_COMPLEX(exp),
    KS_COMPLEX(rect),
    KS_COMPLEX(log),
    KS_COMPLEX(log10),
    KS_COMPLEX(sqrt),
    KS_COMPLEX(sin),
    KS_COMPLEX(cos),
    KS_COMPLEX(tan),
    KS_COMPLEX(sinh),
    KS_COMPLEX(cosh),
    KS_COMPLEX(tanh),
    KS_COMPLEX(asin),
    KS_COMPLEX(acos),
    KS_COMPLEX(atan),
    KS_COMPLEX(asinh),
    KS_COMPLEX(acosh),
    KS_COMPLEX(atanh),
    {"pow", onComplex([](auto a, auto b, auto) { return prelude::complex_pow(a, b); })},
    {"divide", onComplex([](auto a, auto b, auto) { return a / b; })},
};
#undef KS_COMPLEX

template <class T, class E>
void integerPower(HostValues& values)
{
    const bool divides = values.n[0] == 0 && std::is_signed_v<E> && values.n[1] < 0;
    const T result = prelude::int_power(static_cast<T>(values.n[0]), static_cast<E>(values.n[1]));
    values.whole[0] = divides ? values.n[2] : static_cast<std::int64_t>(result);
}

template <class E>
HostFunction powerFunction(DType base)
{
    if (isComplex(base))
        return onComplex([](auto z, auto, std::int64_t n) { return prelude::power(z, static_cast<E>(n)); });
    if (!isFloat(base))
        return isUnsigned(base) ? integerPower<std::uint64_t, E> : integerPower<std::int64_t, E>;
    return [](HostValues& values) {
        const auto exponent = static_cast<E>(values.n[1]);
        values.real[0] = values.single ? prelude::power(static_cast<float>(values.x[0]), exponent)
                                       : prelude::power(values.x[0], exponent);
    };
}
} // namespace

HostFunction findComplexFunction(std::string_view name)
{
    for (const auto& [key, function] : kComplexFunctions) {
        if (key == name)
            return function;
    }
    return nullptr;
}

HostFunction findPowerFunction(DType base, bool unsignedExponent)
{
    return unsignedExponent ? powerFunction<std::uint64_t>(base) : powerFunction<std::int64_t>(base);
}

void sliceBounds(HostValues& values)
{
    const prelude::SliceBounds bounds =
        prelude::slice_bounds(values.n[0], values.n[1], values.n[2], std::max<std::int64_t>(values.n[3], 0));
    values.whole = {bounds.start, bounds.length};
}
} // namespace ks::sim
