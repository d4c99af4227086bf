"""The launch of each everyday workload in tests/data/everyday, and the same work in PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F

Shape = tuple[int, ...]
N = 16384


@dataclass(frozen=True)
class Array:
    shape: Shape
    dtype: str = "float32"
    transposed: bool = False


@dataclass(frozen=True)
class Workload:
    function: str
    inputs: dict[str, Array]
    output: Array | None  # An array function makes its own.
    flags: str
    peer: Callable[..., Any]
    limit: float = 1.25  # On our time over the best peer's.


def f32(*shape: int) -> Array:
    return Array(shape)


def jacobi(u: Any) -> Any:
    return F.pad(0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]), (1, 1, 1, 1))


def shifted_sum(image: Any, weights: Any) -> Any:
    rows, columns = image.shape[0] - 4, image.shape[1] - 4
    return sum(image[i : i + rows, j : j + columns] * weights[i, j] for i in range(5) for j in range(5))


def potential(p: Any) -> Any:
    return torch.rsqrt(sum((p[None, :, k] - p[:, None, k]) ** 2 for k in range(3)) + 0.01).sum(1)


def box_blur(image: Any) -> Any:
    padded = F.pad(image[None], (1, 1, 1, 1), mode="replicate")[0]
    return sum(padded[i : i + image.shape[0], j : j + image.shape[1]] for i in range(3) for j in range(3)) / 9


def laplacian(u: Any) -> Any:
    m = slice(1, -1)
    sides = u[:-2, m, m] + u[2:, m, m] + u[m, :-2, m] + u[m, 2:, m] + u[m, m, :-2] + u[m, m, 2:]
    return F.pad(sides - 6 * u[m, m, m], (1,) * 6)


def filtered(x: Any, taps: Any) -> Any:
    return sum(x[k : k + len(x) - len(taps) + 1] * taps[k] for k in range(len(taps)))


EVERYDAY = {
    "saxpy": Workload(
        "kernels.saxpy", {"x": f32(2**28), "y": f32(2**28)}, f32(2**28), "--block 256", lambda x, y: 2 * x + y
    ),
    "invert": Workload(
        "kernels.invert",
        {"pixels": Array((2**30,), "uint8")},
        Array((2**30,), "uint8"),
        "--block 256",
        lambda p: 255 - p,
    ),
    "heat": Workload("kernels.heat", {"u": f32(N, N)}, f32(N, N), "--block 16,16", jacobi),
    "heat-by-rows": Workload("kernels.heat_by_rows", {"u": f32(N, N)}, f32(N, N), "--block 32,8", jacobi),
    "transpose": Workload(
        "kernels.transpose", {"a": f32(N, N)}, f32(N, N), "--block 16,16", lambda a: a.T.contiguous()
    ),
    "matmul": Workload(
        "kernels.matmul",
        {"a": f32(4096, 4096), "b": f32(4096, 4096)},
        f32(4096, 4096),
        "--block 16,16",
        torch.matmul,
        1.5,
    ),
    "matmul-tiled": Workload(
        "kernels.matmul_tiled",
        {"a": f32(4096, 4096), "b": f32(4096, 4096)},
        f32(4096, 4096),
        "--block 16,16",
        torch.matmul,
        1.5,
    ),
    "atomic-sum": Workload("kernels.total", {"x": f32(2**24)}, f32(1), "--block 256 --grid 65536", torch.sum),
    "histogram": Workload(
        "kernels.histogram",
        {"values": Array((2**26,), "int32")},
        Array((100,), "int32"),
        "--block 256 --grid 262144",
        lambda v: torch.histc(v, 100, 0, 100),
    ),
    "row-norms": Workload(
        "kernels.row_norms", {"x": f32(2**16, 4096)}, f32(2**16), "--block 256", lambda x: (x * x).sum(1).sqrt()
    ),
    "convolve": Workload(
        "kernels.convolve",
        {"image": f32(8196, 8196), "weights": f32(5, 5)},
        f32(8192, 8192),
        "--block 32,8",
        shifted_sum,
    ),
    "gravity": Workload("kernels.gravity", {"position": f32(2**15, 3)}, f32(2**15), "--block 256", potential),
    "gelu": Workload("arrays.gelu", {"x": f32(2**28)}, None, "", lambda x: F.gelu(x, approximate="tanh")),
    "outer-add": Workload("arrays.add", {"a": f32(N, 1), "b": f32(1, N)}, None, "", torch.add),
    "add-xyz": Workload("arrays.add", {"a": f32(2**26, 3), "b": f32(3)}, None, "", torch.add),
    "sum-xyz": Workload("arrays.add", {"a": f32(2**26, 3)}, None, "--reduce --axis 0", lambda a: a.sum(0)),
    "sum-middle": Workload("arrays.add", {"a": f32(1024, 4096, 50)}, None, "--reduce --axis 1", lambda a: a.sum(1)),
    "product": Workload("arrays.product", {"a": f32(1024, 1024), "b": f32(1024, 1024)}, None, "", torch.matmul, 1.5),
    "product-64": Workload(
        "arrays.product", {"a": f32(8192, 64, 64), "b": f32(8192, 64, 64)}, None, "", torch.matmul, 1.5
    ),
    "product-4": Workload(
        "arrays.product",
        {"a": f32(2**22, 4, 4), "b": f32(2**22, 4, 4)},
        None,
        "",
        lambda a, b: (a[..., None] * b[:, None]).sum(2),
    ),
    "running-sum-rows": Workload("arrays.running_sum", {"x": f32(N, N)}, None, "", lambda x: x.cumsum(-1)),
    "running-sum": Workload("arrays.running_sum", {"x": f32(2**24)}, None, "", lambda x: x.cumsum(-1)),
    "distance": Workload(
        "arrays.distance", {"a": f32(2**27), "b": f32(2**27)}, None, "", lambda a, b: ((a - b) ** 2).sum().sqrt()
    ),
    "all-distances": Workload(
        "arrays.distance",
        {"a": f32(4096, 1, 128), "b": f32(1, 4096, 128)},
        None,
        "",
        lambda a, b: ((a - b) ** 2).sum(2).sqrt(),
    ),
    "softmax-columns": Workload(
        "arrays.softmax", {"x": Array((1024, 2**18), transposed=True)}, None, "", lambda x: torch.softmax(x, 1)
    ),
    "layer-norm": Workload(
        "arrays.layer_norm",
        {"x": f32(2**16, 4096), "gain": f32(4096), "bias": f32(4096)},
        None,
        "",
        lambda x, g, b: F.layer_norm(x, (4096,), g, b),
    ),
}

ODD = {
    "grey": Workload(
        "more_kernels.grey",
        {"rgb": f32(4321, 7683, 3)},
        f32(4321, 7683),
        "--block 16,16",
        lambda p: 0.299 * p[..., 0] + 0.587 * p[..., 1] + 0.114 * p[..., 2],
    ),
    "leaky": Workload(
        "more_kernels.leaky",
        {"x": f32(50_000_017)},
        f32(50_000_017),
        "--block 128 --grid 640",
        lambda x: torch.where(x > 0.5, x, 0.01 * x),
    ),
    "blur": Workload(
        "more_kernels.blur", {"image": f32(6001, 8003)}, f32(6001, 8003), "--block 16,16 --grid 376,501", box_blur
    ),
    "laplace": Workload(
        "more_kernels.laplace", {"u": f32(301, 402, 500)}, f32(301, 402, 500), "--block 8,8,4", laplacian
    ),
    "flat-transpose": Workload(
        "more_kernels.flat_transpose",
        {"a": f32(7001, 9003)},
        f32(9003, 7001),
        "--block 256 --grid 246212",
        lambda a: a.T.contiguous(),
    ),
    "linear": Workload(
        "more_kernels.linear",
        {"x": f32(3000, 1001), "weights": f32(2050, 1001), "bias": f32(2050)},
        f32(3000, 2050),
        "--block 16,16",
        F.linear,
        1.5,
    ),
    "tiled": Workload(
        "more_kernels.tiled",
        {"a": f32(2500, 1500), "b": f32(1500, 3000)},
        f32(2500, 3000),
        "--block 16,16 --grid 188,157",
        torch.matmul,
        1.5,
    ),
    "shortest": Workload(
        "more_kernels.shortest",
        {"a": f32(1500, 700), "b": f32(700, 1300)},
        f32(1500, 1300),
        "--block 16,16",
        lambda a, b: (a[:, :, None] + b[None]).amin(1),
    ),
    "matvec": Workload(
        "more_kernels.matvec", {"a": f32(10_007, 9001), "x": f32(9001)}, f32(10_007), "--block 128", torch.mv
    ),
    "column-means": Workload(
        "more_kernels.column_means", {"x": f32(200_003, 300)}, f32(300), "--block 128", lambda x: x.mean(0)
    ),
    "row-softmax": Workload(
        "more_kernels.row_softmax",
        {"x": f32(50_001, 1000)},
        f32(50_001, 1000),
        "--block 128 --grid 391",
        lambda x: torch.softmax(x, 1),
    ),
    "row-argmax": Workload(
        "more_kernels.row_argmax",
        {"x": f32(30_011, 2500)},
        Array((30_011,), "int32"),
        "--block 128",
        lambda x: x.argmax(1),
    ),
    "dot": Workload(
        "more_kernels.dot", {"x": f32(40_000_003), "y": f32(40_000_003)}, f32(1), "--block 256 --grid 1024", torch.dot
    ),
    "block-sum": Workload(
        "more_kernels.block_sum", {"x": f32(60_000_011)}, f32(1), "--block 256 --grid 234376", torch.sum
    ),
    "bins": Workload(
        "more_kernels.bins",
        {"x": f32(5001, 7001)},
        Array((256,), "int32"),
        "--block 16,16 --grid 313,438",
        lambda x: torch.histc(x, 256, 0, 1),
    ),
    "fir": Workload(
        "more_kernels.fir", {"x": f32(30_000_062), "taps": f32(63)}, f32(30_000_000), "--block 256", filtered
    ),
    "running-max": Workload(
        "more_kernels.running_max", {"x": f32(301, 100_003)}, None, "", lambda x: x.cummax(-1).values
    ),
    "apply": Workload(
        "more_kernels.apply",
        {"a": f32(5003, 90, 70), "x": f32(5003, 70)},
        None,
        "",
        lambda a, x: (a * x[:, None]).sum(2),
    ),
    "product-odd": Workload(
        "arrays.product", {"a": f32(37, 301, 203), "b": f32(37, 203, 150)}, None, "", torch.matmul, 1.5
    ),
}
