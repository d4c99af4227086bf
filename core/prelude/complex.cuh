// SPDX-License-Identifier: MIT-0
// Complex numbers, with the branch cuts and special values of C99 and Python's cmath. The inverse functions follow
// Kahan's "Branch Cuts for Complex Elementary Functions". Both NVRTC and the host compiler read this file.
// The thresholds (20, 80, 1e15, 1e30) suit float and double alike.

// section complex
template <class T>
struct alignas(2 * sizeof(T)) complex {
    T real;
    T imag;

    complex() = default;
    __device__ constexpr complex(T re, T im = 0) : real(re), imag(im) {}
    template <class U>
    __device__ constexpr explicit complex(complex<U> z) : real(T(z.real)), imag(T(z.imag))
    {
    }

    __device__ complex operator-() const { return {-real, -imag}; }
    __device__ complex operator+(complex z) const { return {real + z.real, imag + z.imag}; }
    __device__ complex operator-(complex z) const { return {real - z.real, imag - z.imag}; }
    __device__ complex operator*(complex z) const
    {
        return {real * z.real - imag * z.imag, real * z.imag + imag * z.real};
    }
    __device__ bool operator==(complex z) const { return real == z.real && imag == z.imag; }
    __device__ bool operator!=(complex z) const { return !(*this == z); }
};

// section complex_divide
// Smith's method, which does not square the divisor.
template <class T>
__device__ complex<T> operator/(complex<T> a, complex<T> b)
{
    if (b.real == 0 && b.imag == 0)
        return {a.real / fabs(b.real), a.imag / fabs(b.real)};
    if (fabs(b.real) >= fabs(b.imag)) {
        const T ratio = b.imag / b.real, scale = b.real + b.imag * ratio;
        return {(a.real + a.imag * ratio) / scale, (a.imag - a.real * ratio) / scale};
    }
    const T ratio = b.real / b.imag, scale = b.real * ratio + b.imag;
    return {(a.real * ratio + a.imag) / scale, (a.imag * ratio - a.real) / scale};
}

// section complex_exp
template <class T>
__device__ complex<T> complex_exp(complex<T> z)
{
    const T x = z.real, y = z.imag;
    if (y == 0)
        return {exp(x), y};
    if (isinf(x) && !isfinite(y))
        return x < 0 ? complex<T>(0, 0) : complex<T>(x, y * 0);
    const T root = exp(x > 80 ? x / 2 : x), rest = x > 80 ? root : 1; // exp(x) alone may overflow
    return {root * cos(y) * rest, root * sin(y) * rest};
}

// section complex_rect
// The parts of `polar` are the length and the angle.
template <class T>
__device__ complex<T> complex_rect(complex<T> polar)
{
    const T length = polar.real, angle = polar.imag;
    if (angle == 0)
        return {length, isnan(length) ? 0 : copysign(T(1), length) * angle};
    if (!isfinite(angle) && (length == 0 || isinf(length)))
        return {fabs(length), length == 0 ? 0 : angle};
    return {length * cos(angle), length * sin(angle)};
}

// section complex_log
template <class T>
__device__ complex<T> complex_log(complex<T> z)
{
    const T large = fmax(fabs(z.real), fabs(z.imag)), small = fmin(fabs(z.real), fabs(z.imag));
    const T length = hypot(z.real, z.imag), angle = atan2(z.imag, z.real), ln2 = T(0.6931471805599453);
    if (large > T(1e30))
        return {log(hypot(z.real / 2, z.imag / 2)) + ln2, angle};
    if (large < T(1e-30))
        return {log(hypot(z.real * T(0x1p60), z.imag * T(0x1p60))) - 60 * ln2, angle};
    if (length > T(0.71) && length < T(1.73))
        return {log1p(fma(large - 1, large + 1, small * small)) / 2, angle};
    return {log(length), angle};
}

// section complex_log10
template <class T>
__device__ complex<T> complex_log10(complex<T> z)
{
    const complex<T> w = complex_log(z);
    return {w.real / T(2.302585092994046), w.imag / T(2.302585092994046)};
}

// section complex_sqrt
template <class T>
__device__ complex<T> complex_sqrt(complex<T> z)
{
    const T x = fabs(z.real), y = fabs(z.imag);
    if (isinf(y) || (x == 0 && y == 0))
        return {y, z.imag};
    const T root = fmax(x, y) > T(1e30) ? 4 : fmax(x, y) < T(1e-30) ? T(0x1p-30) : 1, scale = 1 / (root * root);
    const T large = isinf(x) ? x : root * sqrt((x * scale + hypot(x * scale, y * scale)) / 2), small = y / (2 * large);
    return z.real >= 0 ? complex<T>(large, copysign(small, z.imag)) : complex<T>(small, copysign(large, z.imag));
}

// section complex_pow
template <class T>
__device__ complex<T> complex_pow(complex<T> a, complex<T> b)
{
    if (b.real == 0 && b.imag == 0)
        return {1, 0};
    if (a.real == 0 && a.imag == 0 && b.real > 0)
        return {0, 0};
    const T radius = hypot(a.real, a.imag), angle = atan2(a.imag, a.real);
    T length = pow(radius, b.real), phase = angle * b.real;
    if (b.imag != 0) {
        length /= exp(angle * b.imag);
        phase += b.imag * log(radius);
    }
    return {length * cos(phase), length * sin(phase)};
}

// section complex_sinh
template <class T>
__device__ complex<T> complex_sinh(complex<T> z)
{
    const T x = z.real, y = z.imag;
    if (y == 0)
        return {sinh(x), y};
    if (!isfinite(y) && (x == 0 || isinf(x)))
        return {x, y * 0};
    if (fabs(x) > 80) { // sinh(x) alone may overflow
        const T root = exp(fabs(x) / 2);
        return {copysign(root, x) / 2 * cos(y) * root, root / 2 * sin(y) * root};
    }
    return {sinh(x) * cos(y), cosh(x) * sin(y)};
}

// section complex_cosh
template <class T>
__device__ complex<T> complex_cosh(complex<T> z)
{
    const T x = z.real, y = z.imag;
    if (y == 0)
        return {cosh(x), copysign(T(0), x) * y};
    if (!isfinite(y) && (x == 0 || isinf(x)))
        return x == 0 ? complex<T>(y * 0, 0) : complex<T>(fabs(x), y * 0);
    if (fabs(x) > 80) { // cosh(x) alone may overflow
        const T root = exp(fabs(x) / 2);
        return {root / 2 * cos(y) * root, copysign(root, x) / 2 * sin(y) * root};
    }
    return {cosh(x) * cos(y), sinh(x) * sin(y)};
}

// section complex_tanh
template <class T>
__device__ complex<T> complex_tanh(complex<T> z)
{
    const T x = z.real, y = z.imag;
    if (y == 0)
        return {tanh(x), y};
    if (!isfinite(y))
        return isinf(x) ? complex<T>(copysign(T(1), x), 0) : complex<T>(y * 0, y * 0);
    if (fabs(x) > 20)
        return {copysign(T(1), x), 4 * sin(y) * cos(y) * exp(-2 * fabs(x))};
    const T t = tan(y), s = sinh(x), secant2 = 1 + t * t, scale = 1 + secant2 * s * s;
    return {secant2 * s * cosh(x) / scale, t / scale};
}

// section complex_sin
template <class T>
__device__ complex<T> complex_sin(complex<T> z)
{
    const complex<T> w = complex_sinh(complex<T>(-z.imag, z.real));
    return {w.imag, -w.real};
}

// section complex_cos
template <class T>
__device__ complex<T> complex_cos(complex<T> z)
{
    return complex_cosh(complex<T>(-z.imag, z.real));
}

// section complex_tan
template <class T>
__device__ complex<T> complex_tan(complex<T> z)
{
    const complex<T> w = complex_tanh(complex<T>(-z.imag, z.real));
    return {w.imag, -w.real};
}

// section complex_asinh
template <class T>
__device__ complex<T> complex_asinh(complex<T> z)
{
    const T x = z.real, y = z.imag;
    if (y == 0)
        return {asinh(x), y};
    if (fmax(fabs(x), fabs(y)) > T(1e15)) {
        const complex<T> w = complex_log(complex<T>(fabs(x), y));
        return {copysign(w.real + T(0.6931471805599453), x), w.imag};
    }
    const complex<T> p = complex_sqrt(complex<T>(1 + y, -x)), q = complex_sqrt(complex<T>(1 - y, x));
    return {asinh(p.real * q.imag - q.real * p.imag), atan2(y, p.real * q.real - p.imag * q.imag)};
}

// section complex_asin
template <class T>
__device__ complex<T> complex_asin(complex<T> z)
{
    const complex<T> w = complex_asinh(complex<T>(-z.imag, z.real));
    return {w.imag, -w.real};
}

// section complex_acos
template <class T>
__device__ complex<T> complex_acos(complex<T> z)
{
    const T x = z.real, y = z.imag;
    if (x == 0)
        return {T(1.5707963267948966), -asinh(y)};
    if (fmax(fabs(x), fabs(y)) > T(1e15)) {
        const complex<T> w = complex_log(z);
        return {fabs(w.imag), -copysign(w.real + T(0.6931471805599453), y)};
    }
    const complex<T> p = complex_sqrt(complex<T>(1 - x, -y)), q = complex_sqrt(complex<T>(1 + x, y));
    return {2 * atan2(p.real, q.real), asinh(q.real * p.imag - q.imag * p.real)};
}

// section complex_acosh
template <class T>
__device__ complex<T> complex_acosh(complex<T> z)
{
    const complex<T> w = complex_acos(z);
    return {fabs(w.imag), copysign(w.real, z.imag)};
}

// section complex_atanh
template <class T>
__device__ complex<T> complex_atanh(complex<T> z)
{
    const T x = fabs(z.real), y = z.imag, right = T(1.5707963267948966);
    if (isinf(x) || isinf(y) || (x == 0 && isnan(y)))
        return {copysign(T(0), z.real), isnan(y) ? y : copysign(right, y)};
    if (x + fabs(y) > T(1e15)) {
        const T half = hypot(x / 2, y / 2);
        return {z.real / 4 / half / half, copysign(right, y)};
    }
    if (x == 1 && fabs(y) < T(1e-15)) // y * y may underflow
        return {z.real * (T(0.6931471805599453) - log(fabs(y))) / 2, y == 0 ? y : copysign(right / 2, y)};
    return {copysign(log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4, z.real),
            atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}

// section complex_atan
template <class T>
__device__ complex<T> complex_atan(complex<T> z)
{
    const complex<T> w = complex_atanh(complex<T>(-z.imag, z.real));
    return {w.imag, -w.real};
}
