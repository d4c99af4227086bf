"""A loader for exported PTX and cubin files that knows only what docs/export.md says of their JSON description."""

import ctypes
import importlib
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy
from exporting import Case, export


def driver(function: str, *arguments: Any) -> None:
    status = getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments)
    assert status == 0, f"{function} gave {status}"


def integer(value: int, size: int) -> bytes:
    return value.to_bytes(size, "little", signed=value < 0)


def pack(parameter: dict[str, Any], value: Any) -> list[bytes]:
    """`value` is a scalar or a CuPy array."""

    def slot(kind: str, size: int, axis: int = 0) -> bytes:
        if kind == "value":
            return numpy.array(value, parameter["dtype"]).tobytes()
        if kind == "pointer":
            return integer(value.data.ptr, size)
        return integer(value.shape[axis] if kind == "extent" else value.strides[axis] // parameter["item_size"], size)

    return [slot(**each) for each in parameter["slots"]]


class Image:
    def __init__(self, folder: Path) -> None:
        self.cupy = importlib.import_module("cupy")
        self.cupy.zeros(1)  # Makes a context current.
        self.about = json.loads(next(folder.glob("*.json")).read_text())["kernels"][0]
        (file,) = self.about["files"].values()
        self.module = ctypes.c_void_p()
        driver("cuModuleLoad", ctypes.byref(self.module), bytes(folder / file))

    def launch(
        self,
        entry: str,
        arguments: list[bytes],
        grid: Sequence[int],
        block: Sequence[int],
        shared_bytes: int = 0,
        cooperative: bool = False,
    ) -> None:
        function = ctypes.c_void_p()
        driver("cuModuleGetFunction", ctypes.byref(function), self.module, entry.encode())
        common = (function, *grid, *block, shared_bytes, None, (ctypes.c_char_p * len(arguments))(*arguments))
        if cooperative:
            driver("cuLaunchCooperativeKernel", *common)
        else:
            driver("cuLaunchKernel", *common, None)
        driver("cuCtxSynchronize")

    def launch_with(self, kernel: dict[str, Any], values: Sequence[Any], **geometry: Any) -> None:
        pairs = zip(kernel["parameters"], values, strict=True)
        self.launch(kernel["entry"], [part for pair in pairs for part in pack(*pair)], **geometry)

    def launch_along_x(self, kernel: dict[str, Any], values: Sequence[Any], blocks: int) -> None:
        self.launch_with(kernel, values, grid=(blocks, 1, 1), block=(kernel["threads"], 1, 1))

    def run_measured(self, values: Sequence[Any]) -> None:
        plan = self.about["measured"]
        scratch = self.cupy.empty(plan["scratch_bytes"], "uint8")

        def slot(kind: str, size: int, number: int, operand: int = 0) -> bytes:
            if kind == "operand" and self.about["operands"][operand]["by_value"]:
                return numpy.array(values[operand], self.about["operands"][operand]["dtype"]).tobytes()
            base = 0 if kind == "number" else (scratch if kind == "scratch" else values[operand]).data.ptr
            return integer(base + number, size)

        for each in plan["passes"]:
            arguments = [slot(**item) for item in each["slots"]]
            self.launch(each["entry"], arguments, (each["blocks"], 1, 1), (each["threads"], 1, 1))

    def run_any(self, values: Sequence[Any]) -> None:
        """With the kernel that fits anything."""
        if self.about["form"] == "kernel":
            self.launch_with(self.about, values, **self.about["launch"])
        else:
            getattr(self, f"run_{self.about['form']}")(values)

    def run_map(self, values: Sequence[Any]) -> None:
        variant, operands = self.about["variants"][-1], self.about["operands"]
        loop = values[-1].shape[: values[-1].ndim - len(operands[-1]["core"])]
        loop = (1,) * (variant["loop_rank"] - len(loop)) + loop
        views = []
        for operand, parameter, value in zip(operands, variant["parameters"], values, strict=True):
            if not operand["by_value"]:
                value = self.cupy.broadcast_to(value, loop + value.shape[value.ndim - len(operand["core"]) :])
                value = value[(..., *[None] * (parameter["rank"] - value.ndim))]
            views.append(value)
        self.launch_along_x(variant, views, -(-math.prod(loop) // variant["items_per_block"]))

    def run_reduction(self, values: Sequence[Any]) -> None:
        variant, (array, result) = self.about["variants"][-1], values
        blocks = -(-array.size // variant["items_per_block"])
        partial = self.cupy.empty(blocks, result.dtype) if blocks > 1 else result.reshape(1)
        self.launch_along_x(variant, [array[(None,) * (variant["loop_rank"] - array.ndim)], partial], blocks)
        if blocks > 1:
            self.run_reduction([partial, result])

    def run_fold(self, values: Sequence[Any]) -> None:
        """In one segment. The arrays have one shape."""
        fold, result = self.about["fold"], values[-1]
        kernel, inputs = fold["first"][-1], values[: -1 - fold["has_initial"]]

        def arranged(array: Any, folded_rank: int) -> Any:
            """The array has the kept axes, then the folded ones."""
            kept, folded = (
                [None] * (kernel["kept_rank"] - result.ndim),
                [None] * (folded_rank - array.ndim + result.ndim),
            )
            array = array[(*kept, *[slice(None)] * result.ndim, *folded, ...)]
            turn = kernel["kept_rank"] if kernel["lanes"] == 1 else 0
            return array.transpose([*range(turn, array.ndim), *range(turn)])

        def passed(value: Any) -> Any:
            if not isinstance(value, self.cupy.ndarray):
                return value
            moved = value if fold["axis"] is None else self.cupy.moveaxis(value, fold["axis"], -1)
            return arranged(moved, kernel["folded_rank"])

        step = kernel["step"] or 1
        self.launch_along_x(
            kernel,
            [
                *values[len(inputs) : -1],
                *[inputs[0].size, result.size] * fold["takes_sizes"],
                *map(passed, inputs),
                *[arranged(result, 1)] * 2,
                -(-inputs[0].size // result.size // step) * step,
            ],
            -(-result.size * kernel["lanes"] // kernel["threads"]),
        )


def show_image(name: str, target: str) -> None:
    case = Case(name)
    image = Image(export(case.source, case.flags, target))
    cupy = image.cupy
    for launch in [image.run_any, *[image.run_measured] * ("measured" in image.about)]:

        def call(*values: Any, launch: Any = launch) -> Any:
            expected = [numpy.load(case.folder / file) for file in case.json["expect"].values()]
            outputs = [cupy.zeros(each.shape, each.dtype) for each in expected if image.about["form"] != "kernel"]
            launch([*values, *outputs])
            return tuple(outputs) or None

        case.check(call, cupy.asarray, lambda array: array.get(order="A"))


def show_ptx(name: str) -> None:
    show_image(name, "ptx")


def show_cubin(name: str) -> None:
    show_image(name, "cubin")
