// SPDX-License-Identifier: MIT-0
// Python's arithmetic on real numbers. Both NVRTC, with no headers, and the host compiler read this file.

// section floor_div
// Python's a // b for signed integers. As in Numba, a zero divisor or an overflow gives 0.
template <class T>
__device__ T floor_div(T a, T b)
{
    if (b == 0 || (b == -1 && a == T(1ull << (8 * sizeof(T) - 1))))
        return 0;
    const T quotient = a / b;
    return a % b != 0 && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

// section floor_div_wrapping
// Python's a // b for signed integers. As in CuPy, a zero divisor gives 0 and an overflow wraps.
template <class T>
__device__ T floor_div_wrapping(T a, T b)
{
    return b == -1 ? T(0ull - a) : floor_div(a, b);
}

// section floor_mod
// Python's a % b for signed integers: the result has the sign of b. A zero divisor gives 0.
template <class T>
__device__ T floor_mod(T a, T b)
{
    if (b == 0 || b == -1)
        return 0;
    const T remainder = a % b;
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

// section unsigned_div
// a // b for unsigned integers. A zero divisor gives 0.
template <class T>
__device__ T unsigned_div(T a, T b)
{
    return b == 0 ? 0 : a / b;
}

// section unsigned_mod
// a % b for unsigned integers. A zero divisor gives 0.
template <class T>
__device__ T unsigned_mod(T a, T b)
{
    return b == 0 ? 0 : a % b;
}

// section float_floor_div
// Python's a // b for floats, which floors the exact quotient rather than the rounded one.
template <class T>
__device__ T float_floor_div(T a, T b)
{
    if (b == 0)
        return a / b;
    const T remainder = fmod(a, b);
    T quotient = (a - remainder) / b;
    if (remainder != 0 && (remainder < 0) != (b < 0))
        quotient -= 1;
    if (quotient == 0)
        return copysign(T(0), a / b);
    const T whole = floor(quotient);
    return quotient - whole > T(0.5) ? whole + 1 : whole;
}

// section float_floor_mod
// Python's a % b for floats: the result has the sign of b.
template <class T>
__device__ T float_floor_mod(T a, T b)
{
    const T remainder = fmod(a, b);
    if (remainder == 0)
        return copysign(T(0), b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

// section int_power
// base ** exponent for integers, wrapping. As in CuPy, a negative exponent gives 0 unless the base is 1 or -1.
template <class T, class E>
__device__ T int_power(T base, E exponent)
{
    if (exponent != 0 && !(exponent > 0)) {
        const bool isUnit = base == 1 || (!(base > 0) && base == T(-1));
        return !isUnit ? 0 : exponent % 2 != 0 ? base : 1;
    }
    unsigned long long result = 1;
    for (auto square = (unsigned long long)base; exponent != 0; exponent /= 2, square *= square) {
        if (exponent % 2 != 0)
            result *= square;
    }
    return T(result);
}

// section int_power_numba
// As in Numba, 0 to a negative power is the type's least value.
template <class T, class E>
__device__ T int_power_numba(T base, E exponent)
{
    if (base == 0 && exponent != 0 && !(exponent > 0))
        return T(-1) > 0 ? 0 : T(1ull << (8 * sizeof(T) - 1));
    return int_power(base, exponent);
}

// section power
// base ** exponent by repeated squaring, for an integer exponent.
template <class T, class E>
__device__ T power(T base, E exponent)
{
    T result = T(1);
    for (E rest = exponent; rest != 0; rest /= 2, base = base * base) {
        if (rest % 2 != 0)
            result = result * base;
    }
    return exponent != 0 && !(exponent > 0) ? T(1) / result : result;
}

// section shift_left
// a << count, where a count beyond the type's width shifts every bit out.
template <class T>
__device__ T shift_left(T a, T count)
{
    return (unsigned long long)count < 8 * sizeof(T) ? T((unsigned long long)a << count) : T(0);
}

// section shift_right
// a >> count, where a count beyond the type's width shifts every bit out.
template <class T>
__device__ T shift_right(T a, T count)
{
    return T((unsigned long long)count < 8 * sizeof(T) ? a >> count : a >> (8 * sizeof(T) - 1) >> 1);
}

// section minimum
// The smaller number; unlike with fmin, a NaN wins.
template <class T>
__device__ T minimum(T a, T b)
{
    return isnan(a) || a < b ? a : b;
}

// section maximum
// The larger number; unlike with fmax, a NaN wins.
template <class T>
__device__ T maximum(T a, T b)
{
    return isnan(a) || a > b ? a : b;
}

// section wrap
// A negative index counts from the end.
template <class T>
__device__ T wrap(T index, T extent)
{
    return index < 0 ? index + extent : index;
}

// section slice_bounds
struct SliceBounds {
    long long start;
    long long length;
};

// What Python's start:stop:step selects from an axis. A step of 0 selects nothing.
__device__ inline SliceBounds slice_bounds(long long start, long long stop, long long step, long long extent)
{
    const long long low = step < 0 ? -1 : 0;
    const long long high = extent + low;
    start = wrap(start, extent);
    stop = wrap(stop, extent);
    start = start < low ? low : start > high ? high : start;
    stop = stop < low ? low : stop > high ? high : stop;
    if (step > 0 && start < stop)
        return {start, (stop - start - 1) / step + 1};
    if (step < 0 && start > stop)
        return {start, (stop - start + 1) / step + 1};
    return {0, 0};
}
