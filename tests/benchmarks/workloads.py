"""What is timed, and the ratio to the best peer that each must stay within."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

KERNELS = Path(__file__).resolve().parent.parent / "data" / "benchmarks"
COUNT = 1 << 28
SIDE = 1 << 14
SQUARE = (SIDE, SIDE)


@dataclass(frozen=True)
class Input:
    shape: tuple[int, ...]
    dtype: str = "float32"
    axes: tuple[int, ...] | None = None  # The kernel sees the array with its axes in this order.

    def recipe(self) -> str:
        view = f":view=.transpose({','.join(map(str, self.axes))})" if self.axes else ""
        return f"{self.dtype}[{','.join(map(str, self.shape))}]:uniform{view}"


@dataclass(frozen=True)
class Workload:
    kind: str  # "ufunc", "reduce", "gufunc" or "kernel".
    source: str  # The file that both Kernelsmith and Numba get, without ".py".
    inputs: tuple[Input, ...]
    target: float
    axis: int | None = None
    block: tuple[int, int] | None = None

    @property
    def path(self) -> Path:
        return KERNELS / f"{self.source}.py"

    def job(self) -> dict[str, Any]:
        """The set-up, as driver.cpp reads it."""
        arguments = [[name, given.recipe()] for name, given in zip("xy", self.inputs, strict=False)]
        if self.kind == "kernel":
            arguments.append(["out", self.inputs[0].recipe().replace("uniform", "zeros")])
        return {
            "path": str(self.path),
            "text": self.path.read_text(),
            "arguments": arguments,
            "reduce": self.kind == "reduce",
            "axis": self.axis,
            "block": ",".join(map(str, self.block or ())),
        }


def _pair(count: int, dtype: str = "float32") -> tuple[Input, Input]:
    return Input((count,), dtype), Input((count,), dtype)


def _rows(source: str, length: int, target: float = 1.25) -> Workload:
    return Workload("gufunc", source, (Input((COUNT // length, length)),), target)


WORKLOADS = {
    "matmul": Workload("kernel", "matmul", (Input((4096, 4096)), Input((4096, 4096))), 1.01, block=(16, 16)),
    "stencil": Workload("kernel", "stencil", (Input(SQUARE),), 1.01, block=(32, 8)),
    "fma": Workload("ufunc", "multiply_add", _pair(COUNT), 1.02),
    "fma-odd": Workload("ufunc", "multiply_add", _pair(COUNT - 3), 1.25),
    "fma-float16": Workload("ufunc", "multiply_add_half", _pair(2 * COUNT, "float16"), 1.25),
    "fma-bfloat16": Workload("ufunc", "multiply_add_brain", _pair(2 * COUNT, "bfloat16"), 1.05),
    "fma-float64": Workload("ufunc", "multiply_add", _pair(COUNT // 2, "float64"), 1.25),
    "xor-uint8": Workload("ufunc", "xor", _pair(4 * COUNT, "uint8"), 1.02),
    "add-row": Workload("ufunc", "add", (Input(SQUARE), Input((SIDE,))), 1.03),
    "add-column": Workload("ufunc", "add", (Input(SQUARE), Input((SIDE, 1))), 1.25),
    "transposed": Workload("ufunc", "subtract", (Input(SQUARE), Input(SQUARE, axes=(1, 0))), 1.05),
    "permuted": Workload("ufunc", "subtract", (Input((512, 512, 1024)), Input((512, 1024, 512), axes=(2, 0, 1))), 1.25),
    "reduce": Workload("reduce", "add", (Input((COUNT,)),), 1.03),
    "reduce-axis0": Workload("reduce", "add", (Input(SQUARE),), 1.25, axis=0),
    "reduce-axis1": Workload("reduce", "add", (Input(SQUARE),), 1.25, axis=1),
    "normalize": _rows("normalize", 1024, 1.15),
    **{f"softmax-{length}": _rows("softmax", length) for length in (8, 1000, 100_000)},
    **{f"softmax-stored-{length}": _rows("softmax_stored", length) for length in (1000, 100_000)},
}

# The stencil at a size that takes no time, for the latencies.
SMALL_STENCIL = Workload("kernel", "stencil", (Input((256, 256)),), 0, block=(32, 8))
