"""The time of exported functions beside that of `ksmith profile`."""

import importlib
import inspect
import json
import os
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from exporting import WORKLOADS, exported_function, run

SQUARE = (16384, 16384)
CALLS = 8  # In one interval, as two events alone take a microsecond or two.


class Workload(NamedTuple):
    kernel: str
    shapes: dict[str, tuple[int, ...]]
    flags: tuple[str, ...] = ()
    scalars: tuple[float, ...] = ()
    transposed: str = ""  # An argument that is column-major.
    source: Path = WORKLOADS


def everyday(kernel: str, transposed: str = "", **shapes: tuple[int, ...]) -> Workload:
    return Workload(kernel, shapes, transposed=transposed, source=WORKLOADS.parents[1] / "everyday" / "arrays.py")


TIMED = {
    "matmul": Workload("matmul", dict.fromkeys("abc", (4096, 4096)), ("--grid", "256,256", "--block", "16,16")),
    "stencil": Workload("stencil", dict.fromkeys(("u", "out"), SQUARE), ("--grid", "512,2048", "--block", "32,8")),
    "multiply_add": Workload("multiply_add", dict.fromkeys("xy", (1 << 28,))),
    "add a row": Workload("add", {"x": SQUARE, "y": (16384,)}),
    "add a transpose": Workload("add", {"x": SQUARE, "y": SQUARE}, transposed="y"),
    "normalize": Workload("normalize", {"row": (1 << 18, 1024)}),
    "normalize xyz": Workload("normalize", {"row": (1 << 25, 3)}),
    "normalize short rows": Workload("normalize", {"row": (1 << 22, 32)}),
    "normalize odd rows": Workload("normalize", {"row": (1 << 19, 300)}),
    "normalize long rows": Workload("normalize", {"row": (1 << 14, 16384)}),
    "sum": Workload("total", {"x": (1 << 28,)}, ("--reduce",)),
    "sum from 5": Workload("total", {"x": (1 << 28,)}, ("--reduce", "--initial=5"), (5,)),
    "sum of columns": Workload("total", {"x": SQUARE}, ("--reduce", "--axis=0")),
    "sum of rows": Workload("total", {"x": SQUARE}, ("--reduce", "--axis=1")),
    "norm of rows": Workload("norm", {"x": (1 << 18, 1024)}, ("--axis=1",)),
    **{f"product of {n}": everyday("product", a=(n, n), b=(n, n)) for n in (512, 1000, 4096)},
    **{f"products of {n}": everyday("product", a=(k, n, n), b=(k, n, n)) for k, n in ((1 << 22, 4), (8192, 64))},
    "product with a transpose": everyday("product", "b", a=(2048, 2048), b=(2048, 2048)),
    "running sums": everyday("running_sum", x=(4096, 16384)),
    "running sums of short rows": everyday("running_sum", x=(1 << 19, 100)),
    "one running sum": everyday("running_sum", x=(1 << 24,)),
    "one distance": everyday("distance", a=(1 << 26,), b=(1 << 26,)),
    "all distances": everyday("distance", a=(4096, 1, 128), b=(1, 4096, 128)),
    "layer norm": everyday("layer_norm", x=(1 << 16, 768), gain=(768,), bias=(768,)),
    "softmax of columns": everyday("softmax", "x", x=(1 << 16, 512)),
}


def median_ms(call: Callable[[], Any]) -> float:
    cupy, samples = importlib.import_module("cupy"), []
    ballast = cupy.empty(1 << 29, "float32")
    for _ in range(9):
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        # These keep the GPU busy, so that the host's time stays out of the interval.
        for _ in range(6):
            ballast.fill(0)
        call()
        start.record()
        for _ in range(CALLS):
            call()
        stop.record()
        stop.synchronize()
        samples.append(cupy.cuda.get_elapsed_time(start, stop) / CALLS)
    return float(statistics.median(samples))


def show_timing(name: str) -> None:
    cupy, work = importlib.import_module("cupy"), TIMED[name]
    orders = {argument: "F" if argument == work.transposed else "C" for argument in work.shapes}
    arrays = [cupy.ones(shape, "float32", orders[argument]) for argument, shape in work.shapes.items()]

    def flags(shapes: dict[str, tuple[int, ...]]) -> list[str]:
        recipes = (f"{a}=float32[{','.join(map(str, shape))},{orders[a]}]:ones" for a, shape in shapes.items())
        return ["--kernel", work.kernel, *work.flags, *(f"--arg={recipe}" for recipe in recipes)]

    def exported_ms(shapes: dict[str, tuple[int, ...]]) -> float:
        function = exported_function(work.source, flags(shapes), "cupy")
        allocates = "out" in inspect.signature(function).parameters.keys() - shapes.keys()
        keywords = {"out": function(*arrays, *work.scalars)} if allocates else {}
        return median_ms(lambda: function(*arrays, *work.scalars, **keywords))

    hints = [f"--hint={argument}=in" for argument in work.shapes]
    profile = json.loads(
        run(os.environ["KSMITH"], "profile", work.source, *flags(work.shapes), *hints, "--json", "--no-counters")
    )
    app, own = profile["kernel_ms"]["median"], exported_ms(work.shapes)
    text = f"{name}: {own:.4f} ms exported, {app:.4f} ms in Kernelsmith, ratio {own / app:.3f}"
    other = app
    if "--grid" not in work.flags:
        other = exported_ms(
            {argument: tuple(1 if n == 1 else 48 for n in shape) for argument, shape in work.shapes.items()}
        )
        text += f"; exported with other shapes, {other / app:.3f}"
    print(text, flush=True)
    assert own <= 1.02 * app and other <= 1.25 * app
