#include "tests/arrays/random_nests.h"

#include <fmt/format.h>
#include <sstream>

namespace ks::test {
namespace {
// Each body is the work for (i, j), or for the row i. a and out are M by N, b is M by K, c is K by N, and y has M
// elements.
constexpr auto kPointBodies = std::to_array<std::string_view>({
    "out[i, j] = a[i, j] + a[i, j] * 2",
    "out[i, j] += a[i, j] + y[i]",
    "if a[i, j] > 3:\n    out[i, j] = a[i, j]\nelse:\n    out[i, j] = y[i]",
    "if a[i, j] > 3:\n    out[i, j] = c[0, j]",
    "if j <= i:\n    out[i, j] = a[M - 1 - i, N - 1 - j]",
    "if 0 < i < M - 1 and 0 < j < N - 1:\n    out[i, j] = a[i - 1, j] + a[i + 1, j] + a[i, j - 1] + a[i, j + 1]",
    "out[i, j] = a[i - 1, j] + a[(i + 1) % M, j] + a[i, max(j - 1, 0)] + a[i, min(j + 2, N - 1)]",
    "t = T(0)\nfor p in range(-1, 2):\n    for q in range(-1, 2):\n        if not 0 <= j + q < N:\n            "
    "continue\n"
    "        if 0 <= i + p < M:\n            t += a[i + p, j + q]\nout[i, j] = t",
    "out[i, j] = c[int32(b[i, 0]) % K, j]",
    "t = T(0)\nfor k in range(K):\n    t += b[i, k] * c[k, j]\nout[i, j] = t",
    "t = T(99)\nfor k in range(1, K):\n    t = min(t, b[i, k] + c[k, j])\nout[i, j] = t",
    "for k in range(K):\n    out[i, j] += abs(b[i, k] - c[k, j])",
    "out[i, j] = dot(b[i], c[:, j])",
    "n = 0\nwhile n < a[i, j]:\n    n += 2\nout[i, j] = n",
    "t = 0\nfor k in range(K):\n    if b[i, k] > c[k, j]:\n        break\n    t += 1\nout[i, j] = t",
    "w = cuda.local.array(2, T)\nw[0] = a[i, j]\nw[1] = y[i]\nout[i, j] = w[j % 2]",
    "cuda.atomic.add(y, 0, a[i, j])",
    "cuda.atomic.add(y, i, a[i, j])\nout[i, j] = a[i, j]",
    "cuda.atomic.max(out, (0, j), a[i, j])",
    "if a[i, j] > 1:\n    cuda.atomic.add(y, int32(a[i, j]) % M, 1)",
});
constexpr auto kRowBodies = std::to_array<std::string_view>({
    "t = T(1)\nfor j in range(N):\n    t += a[i, j] * a[i, j]\ny[i] = t",
    "y[i] = 0\nfor j in range(N):\n    y[i] += a[i, j]\ny[i] *= 2",
    "for j in range(2, N):\n    y[i] += a[i, j]",
    "best = a[i, 0]\nat = 0\nfor j in range(1, N):\n    if a[i, j] > best:\n        best = a[i, j]\n        at = "
    "j\ny[i] = at",
    "best = T(99)\nat = -1\nfor j in range(N):\n    if a[i, j] <= best:\n        best = a[i, j]\n        at = j\ny[i] "
    "= at + best",
    "t = T(0)\nfor j in range(N):\n    t += a[i, j]\n    out[i, j] = t",
    "t = T(0)\nfor j in range(N):\n    out[i, j] = t\n    t = max(t, a[i, j])\ny[i] = t",
    "out[i, 0] = a[i, 0]\nfor j in range(1, N):\n    out[i, j] = out[i, j - 1] + a[i, j]",
    "t = T(0)\nfor j in range(N):\n    t += out[i, j]\n    out[i, j] = t",
    "t = T(0)\nfor j in range(N):\n    t = a[i, j] - t\n    out[i, j] = t",
    "top = a[i, 0]\nfor j in range(N):\n    top = max(top, a[i, j])\nt = T(0)\nfor j in range(N):\n"
    "    out[i, j] = top - a[i, j]\n    t += out[i, j]\nfor j in range(N):\n    out[i, j] += t",
    "first = out[i, 0]\nt = T(0)\nfor j in range(N):\n    t += out[i, j]\nfor j in range(N):\n    out[i, j] = t - "
    "first",
    "for j in range(N):\n    out[i, j] = a[i, j]\nt = T(0)\nfor j in range(N):\n    t += out[i, N - 1 - j] * j\ny[i] = "
    "t",
    "t = T(0)\nfor j in range(int32(b[i, 0]), N):\n    t += a[i, j]\ny[i] = t",
    "for j in range(N):\n    t = T(0)\n    for k in range(K):\n        t += b[i, k] * c[k, j]\n    out[i, j] = t",
    "t = T(0)\nfor r in range(M):\n    t += abs(a[r, 0] - a[i, 0])\ny[i] = t",
    "t = T(0)\nfor j in range(N):\n    t += a[i, j]\ncuda.atomic.add(y, 0, t)",
});
/// Whole kernels, for blocks of 8 by 8.
constexpr auto kBlockBodies = std::to_array<std::string_view>({
    "sb = cuda.shared.array((8, 8), T)\nsc = cuda.shared.array((8, 8), T)\nt = T(0)\nfor s in range(0, K, 8):\n"
    "    sb[v, u] = b[i, s + u] if i < M and s + u < K else T(0)\n    sc[v, u] = 0\n    if j < N and s + v < K:\n"
    "        sc[v, u] = c[s + v, j]\n    cuda.syncthreads()\n    for k in range(8):\n        t += sb[v, k] * sc[k, u]\n"
    "    cuda.syncthreads()\nif i < M and j < N:\n    out[i, j] = t",
    "s = cuda.shared.array((8, 9), T)\nif i < M and j < N:\n    s[v, u] = a[i, j]\ncuda.syncthreads()\n"
    "if i < M and j < N:\n    out[i, j] = s[v, 0] + s[0, u]",
    "s = cuda.shared.array(64, T)\nn = v * 8 + u\ns[n] = a[i, j] if i < M and j < N else T(0)\ncuda.syncthreads()\nh = "
    "32\n"
    "while h > 0:\n    if n < h:\n        s[n] += s[n + h]\n    cuda.syncthreads()\n    h //= 2\n"
    "if n == 0:\n    cuda.atomic.add(y, 0, s[0])",
});

std::string indented(std::string_view body, std::size_t levels)
{
    std::string text;
    std::istringstream lines{std::string(body)};
    for (std::string line; std::getline(lines, line);)
        text += std::string(4 * levels, ' ') + line + "\n";
    return text;
}

template <std::size_t Count>
std::string_view oneOf(Dice& dice, const std::array<std::string_view, Count>& bodies)
{
    return bodies[dice.below(Count)];
}

/// Enough blocks, or now and then too few or too many.
std::int64_t blocksFor(Dice& dice, std::int64_t extent, int threads)
{
    return std::max<std::int64_t>((extent + threads - 1) / threads + dice.among({0, 0, 0, 0, -1, 1}), 1);
}

std::string launched(Dice& dice, std::int64_t rows, std::int64_t columns, Geometry& geometry)
{
    const std::string_view point = oneOf(dice, kPointBodies);
    const std::string_view row = oneOf(dice, kRowBodies);
    const auto plane = [&](std::int64_t x, std::int64_t y, int width, int height) {
        const std::int64_t across = blocksFor(dice, x, width);
        geometry = {fmt::format("{},{}", across, height == 1 ? 1 : blocksFor(dice, y, height)),
                    fmt::format("{},{}", width, height)};
    };
    switch (dice.below(10)) {
    case 0: plane(rows, columns, 4, 8); return "i, j = cuda.grid(2)\nif i < M and j < N:\n" + indented(point, 1);
    case 1:
        plane(columns, rows, 16, 3);
        return "j, i = cuda.grid(2)\nif i >= M or j >= N:\n    return\n" + std::string(point);
    case 2:
        plane(rows * columns, 1, 32, 1);
        return "n = cuda.grid(1)\nif n < M * N:\n    i = n // N\n    j = n % N\n" + indented(point, 1);
    case 3:
        plane(columns / 2, rows / 3, 8, 4);
        return "u, v = cuda.grid(2)\nw, h = cuda.gridsize(2)\nfor i in range(v, M, h):\n    for j in range(u, N, "
               "w):\n" +
               indented(point.find("local") == std::string_view::npos ? point : kPointBodies[0], 2);
    case 4: plane(rows, 1, 32, 1); return "i = cuda.grid(1)\nif i < M:\n    for j in range(N):\n" + indented(point, 2);
    case 5:
        plane(columns, rows, 8, 8);
        return "j, i = cuda.grid(2)\nu = cuda.threadIdx.x\nv = cuda.threadIdx.y\n" +
               std::string(oneOf(dice, kBlockBodies));
    case 6:
        plane(rows / 3, 1, 4, 1);
        return "i = cuda.grid(1)\nwhile i < M:\n" + indented(row, 1) + "    i += cuda.gridsize(1)";
    default: plane(rows, 1, 8, 1); return "i = cuda.grid(1)\nif i < M:\n" + indented(row, 1);
    }
}
} // namespace

Call randomNest(Dice& dice)
{
    const std::int64_t rows = dice.among({1, 3, 8, 16, 21, 32, 45});
    const std::int64_t columns = dice.among({3, 8, 20, 32, 37, 64, 100, 128, 261});
    const std::int64_t depth = dice.among({2, 8, 18, 24, 35});
    const DType dtype = dice.among({DType::F32, DType::F32, DType::I32, DType::F64});
    Geometry geometry;
    const std::string body = launched(dice, rows, columns, geometry);
    Call call(
        fmt::format("from numba import cuda, int32, {} as T\n@cuda.jit(device=True)\ndef dot(p, q):\n    t = T(0)\n"
                    "    for k in range(p.shape[0]):\n        t += p[k] * q[k]\n    return t\n"
                    "@cuda.jit\ndef nest(a, b, c, y, out, K):\n    M, N = out.shape\n{}",
                    dtypeName(dtype), indented(body, 1)));
    call.setup.kernel = "nest";
    call.meant = "negative-index";
    call.setup.geometry = geometry;
    const auto array = [&](const Shape& shape) {
        return dice.below(3) == 0 ? randomView(dice, dtype, shape, 8) : Viewed{randomArray(dice, dtype, shape, 8)};
    };
    const Viewed out = array({rows, columns});
    // Where each point reads only its own element of `a`, that may be the output itself.
    const bool inPlace = body.find("a[i, j] + a[i, j] * 2") != std::string::npos && dice.below(2) == 0;
    call.with("out", out).with("a", inPlace ? out : array({rows, columns}));
    call.setup.arguments.back().shares = inPlace ? "out" : "";
    call.with("b", array({rows, depth})).with("c", array({depth, columns})).with("y", array({rows}));
    call.with("K", std::to_string(depth));
    return call;
}

Schedule randomSchedule(Dice& dice, Schedule like)
{
    const bool shares = like.along(kLoopsAxis).threads > 1;
    const bool ofBlocks = like.threads() == 1;
    if (like.axes.size() > 1 && dice.below(3) == 0)
        std::swap(like.axes[0], like.axes[1]);
    for (AxisSchedule& axis : like.axes) {
        if (!ofBlocks && (shares || axis.name != kLoopsAxis))
            axis.threads = shares ? dice.among({1, 2, 4, 8, 32, 64}) : dice.among({1, 3, 4, 8, 16});
        axis.run = dice.among({1, 1, 2, 3, 4});
        axis.groups = ofBlocks ? 1 : dice.among({1, 1, 2});
    }
    like.split = shares ? dice.among({1, 1, 2, 3}) : 1;
    like.tile = like.tile > 0 ? dice.among({4, 6, 8, 16}) : 0;
    return like;
}
} // namespace ks::test
