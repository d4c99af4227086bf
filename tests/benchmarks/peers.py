"""The peers' side of one workload: `peers.py NAME`, started by run.py, which sends it JSON lines.

A process compiles on the first line, without timing anything, so that many can do so at once. It has the GPU to itself
when the second line comes.
"""

import contextlib
import importlib.util
import json
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import numpy
import torch
from torch._inductor.compile_fx import compile_fx
from workloads import KERNELS, WORKLOADS, Workload

numpy.row_stack = numpy.vstack  # numba-cuda 0.30 needs this alias, which NumPy 2.5 dropped.
warnings.simplefilter("ignore")

Call = Callable[[], Any]
# Makes the call for the given inputs and output, so that a peer can be compiled on small arrays.
Binder = Callable[[list[Any], Any], Call]

EXPRESSIONS = {"multiply_add": "x * y + x", "xor": "x ^ y", "add": "x + y", "subtract": "x - y"}
FORMULAS: dict[str, Callable[..., Any]] = {
    "multiply_add": lambda x, y: x * y + x,
    "xor": lambda x, y: x ^ y,
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "normalize": lambda x: x * torch.rsqrt((x * x).sum(1, keepdim=True)),
    "softmax": lambda x: torch.softmax(x, 1),
    "matmul": lambda x, y: x @ y,
    "stencil": lambda x: torch.nn.functional.pad(
        0.25 * (x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:]), (1, 1, 1, 1)
    ),
}


def load(path: Path, name: str) -> Any:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name)


def for_numba(array: Any) -> Any:
    from numba import cuda

    return cuda.as_cuda_array(array, sync=False)


def device_ms(call: Call) -> float:
    """The median interval between CUDA events. A spin comes first, to keep the host's dispatch out of it."""
    samples: list[float] = []
    while len(samples) < 16 and sum(samples[1:]) < 300 and sum(samples) < 2000:
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        torch.cuda._sleep(2_000_000)
        start.record()
        call()
        stop.record()
        stop.synchronize()
        samples.append(cupy.cuda.get_elapsed_time(start, stop))
    return statistics.median(samples[1:] or samples)


def release_memory() -> None:
    cupy.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()


class NotYet(Exception):
    """Ends a call of a compiled function just before its first launch."""


class Inductor:
    """torch.compile, whose first launch times several configurations and so has to wait for a quiet GPU."""

    def __init__(self, formula: Callable[..., Any]) -> None:
        self.armed = False
        self.function = torch.compile(formula, dynamic=False, backend=self.backend)

    def backend(self, graph: Any, inputs: list[Any]) -> Callable[..., Any]:
        compiled = compile_fx(graph, inputs)

        def launch(*arguments: Any) -> Any:
            if not self.armed:
                raise NotYet
            return compiled(*arguments)

        return launch


def replay(plan: dict[str, Any], arrays: dict[str, Any]) -> Call:
    """Launches Kernelsmith's own binary from here, to check its results and its timer."""
    module = cupy.RawModule(path=plan["cubin"])
    buffers = [
        cupy.zeros(buffer["bytes"], cupy.uint8) if buffer["scratch"] else arrays[buffer["name"]]
        for buffer in plan["buffers"]
    ]

    def value(slot: dict[str, Any]) -> Any:
        word = numpy.frombuffer(bytes(slot["bytes"]), f"u{len(slot['bytes'])}")[0]
        return word if slot["buffer"] < 0 else numpy.uint64(buffers[slot["buffer"]].data.ptr + int(word))

    launches = [
        (module.get_function(launch["entry"]), launch, tuple(map(value, launch["slots"])))
        for launch in plan["launches"]
    ]

    def call() -> list[Any]:
        for function, launch, values in launches:
            function(tuple(launch["grid"]), tuple(launch["block"]), values, shared_mem=launch["shared"])
        return buffers

    return call


class Contest:
    def __init__(self, workload: Workload, skipped: list[str]) -> None:
        self.workload = workload
        self.name = workload.source.removesuffix("_half").removesuffix("_brain").removesuffix("_stored")
        self.formula = FORMULAS[self.name]
        if workload.kind == "reduce":
            self.formula = lambda x: x.sum(workload.axis)
        self.inductor = Inductor(self.formula)
        self.is_brain = workload.inputs[0].dtype == "bfloat16"
        if self.is_brain:  # These two have no ufuncs of bfloat16.
            skipped = [*skipped, "numba", "cupy"]
        self.binders = {peer: bind for peer, bind in self.peers().items() if peer.split()[0] not in skipped}
        self.failures: dict[str, str] = {}

    def tensor(self, array: Any) -> Any:
        return torch.from_dlpack(array).view(torch.bfloat16) if self.is_brain else torch.from_dlpack(array)

    def arrays(self, make: Callable[[tuple[int, ...], str], Any], limit: int = 1 << 40) -> tuple[list[Any], Any]:
        """The inputs, with no extent over `limit`, and an output."""
        inputs = []
        for given in self.workload.inputs:
            array = make(tuple(min(extent, limit) for extent in given.shape), "int16" if self.is_brain else given.dtype)
            inputs.append(array.transpose(given.axes) if given.axes else array)
        shape = inputs[0].shape
        if self.workload.kind == "reduce":
            axis = self.workload.axis
            shape = () if axis is None else shape[:axis] + shape[axis + 1 :]
        return inputs, cupy.empty(shape, inputs[0].dtype)

    def peers(self) -> dict[str, Binder]:
        def under_torch(function: Callable[..., Any]) -> Binder:
            def bind(inputs: list[Any], out: Any) -> Call:
                tensors = [self.tensor(array) for array in inputs]
                return lambda: function(*tensors)

            return bind

        if self.workload.kind == "kernel":
            return self.kernel_peers()
        return self.array_peers() | {
            "torch": under_torch(self.formula),
            "torch.compile": under_torch(self.inductor.function),
        }

    def array_peers(self) -> dict[str, Binder]:
        workload = self.workload
        loaded: list[Any] = []

        def under_numba(inputs: list[Any], out: Any) -> Call:
            loaded[:] = loaded or [load(workload.path, self.name)]
            if workload.kind == "reduce":
                overwritten = for_numba(inputs[0].copy())
                return lambda: loaded[0].reduce(overwritten)
            arguments, result = [for_numba(array) for array in inputs], for_numba(out)
            return lambda: loaded[0](*arguments, out=result)

        peers: dict[str, Binder] = {"numba": under_numba} if workload.axis is None else {}
        if workload.kind == "ufunc":
            kernel = cupy.ElementwiseKernel("T x, T y", "T z", f"z = {EXPRESSIONS[self.name]}", "work")
            peers["cupy"] = lambda inputs, out: lambda: kernel(*inputs, out)
        if workload.kind == "reduce":
            fold = cupy.ReductionKernel("T x", "T y", "x", "a + b", "y = a", "0", "total")
            peers["cupy"] = lambda inputs, out: lambda: fold(inputs[0], axis=workload.axis)
            peers["cupy sum"] = lambda inputs, out: lambda: inputs[0].sum(workload.axis)
        return peers

    def kernel_peers(self) -> dict[str, Binder]:
        block = self.workload.block or ()
        loaded: list[Any] = []
        raw = cupy.RawKernel((KERNELS / f"{self.name}.cu").read_text(), self.name)

        def grid(out: Any) -> tuple[int, ...]:
            return tuple(len(out) // extent for extent in block)

        def under_numba(inputs: list[Any], out: Any) -> Call:
            loaded[:] = loaded or [load(self.workload.path, self.name)]
            arguments = [for_numba(array) for array in (*inputs, out)]
            return lambda: loaded[0][grid(out), block](*arguments)

        peers: dict[str, Binder] = {
            "numba": under_numba,
            "hand-written": lambda inputs, out: lambda: raw(grid(out), block, (*inputs, out, cupy.int32(len(out)))),
        }
        if self.name == "stencil":
            jitted = load(KERNELS / "stencil_cupy.py", "stencil")
            peers["cupy"] = lambda inputs, out: lambda: jitted[grid(out), block](*inputs, out, cupy.int32(len(out)))
        return peers

    def attempt(self, peer: str, action: Call) -> Any:
        try:
            return self.failures.get(peer) or action()
        except Exception as error:  # A peer that cannot do a workload is a result too.
            self.failures[peer] = f"{type(error).__name__}: {str(error)[:200]}"
            return self.failures[peer]

    def compile(self) -> None:
        def first_call(peer: str) -> None:
            # The others choose their kernels by the shapes; Numba does not, and can take seconds on the real ones.
            inputs, out = self.arrays(cupy.zeros, 64) if peer == "numba" else self.arrays(cupy.empty)
            call = self.binders[peer](inputs, out)
            with contextlib.suppress(NotYet):
                call()

        for peer in self.binders:
            self.attempt(peer, lambda peer=peer: first_call(peer))
            release_memory()
        self.arrays(random_array, 64)
        release_memory()

    def is_right(self, call: Call, inputs: list[Any], out: Any) -> bool:
        got = self.tensor(out).zero_()
        call()
        expected = self.formula(*(self.tensor(array) for array in inputs))
        return bool(torch.allclose(got, expected, rtol=2e-3 if out.itemsize == 2 else 1e-4, atol=0))

    def time(self, plan: dict[str, Any]) -> dict[str, Any]:
        self.inductor.armed = True
        inputs, out = self.arrays(random_array)
        ours = replay(plan, dict(zip("xy", inputs, strict=False), out=out))
        result = {"right": self.is_right(ours, inputs, out), "replay_ms": device_ms(ours)}
        timings = {
            peer: self.attempt(peer, lambda bind=bind: device_ms(bind(inputs, out)))
            for peer, bind in self.binders.items()
        }
        return result | {"peers": timings}


def random_array(shape: tuple[int, ...], dtype: str) -> Any:
    if dtype == "int16":  # It holds the bits of a bfloat16, which CuPy lacks.
        return cupy.from_dlpack(torch.rand(shape, dtype=torch.bfloat16, device="cuda").view(torch.int16))
    if dtype == "uint8":
        return cupy.from_dlpack(torch.randint(256, shape, dtype=torch.uint8, device="cuda"))
    return cupy.from_dlpack(torch.rand(shape, dtype=getattr(torch, dtype), device="cuda"))


def edit_to_result(skipped: list[str]) -> dict[str, float]:
    """Wall time from a changed stencil to its finished launch, in this warm process."""
    x, out = random_array((256, 256), "float32"), random_array((256, 256), "float32")
    launch, side = ((8, 32), (32, 8)), cupy.int32(256)

    def under_numba(path: Path) -> None:
        load(path, "stencil")[launch](for_numba(x), for_numba(out))

    def under_jit(path: Path) -> None:
        load(path, "stencil")[launch](x, out, side)

    def under_raw(path: Path) -> None:
        cupy.RawKernel(path.read_text(), "stencil")(*launch, (x, out, side))

    def wall_ms(file: str, edit: Callable[[Path], None], edits: int) -> float:
        samples = []
        with tempfile.TemporaryDirectory() as folder:
            for number in range(edits + 1):
                path = Path(folder) / f"edit{number}_{file}"
                path.write_text((KERNELS / file).read_text().replace("0.25", str(0.3 + number / 64)))
                start = time.perf_counter()
                edit(path)
                cupy.cuda.Device().synchronize()
                samples.append(1e3 * (time.perf_counter() - start))
        return statistics.median(samples[1:])

    peers = {
        "numba": ("stencil.py", under_numba, 5),
        "cupy jit": ("stencil_cupy.py", under_jit, 1),
        "RawKernel": ("stencil.cu", under_raw, 15),
    }
    return {peer: wall_ms(*how) for peer, how in peers.items() if peer.split()[0] not in skipped}


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    skipped = json.loads(sys.stdin.readline())["skip"]
    contest = Contest(WORKLOADS[sys.argv[1]], skipped) if sys.argv[1] != "edit" else None
    if contest:
        contest.compile()
    versions = {"torch": torch.__version__, "cupy": cupy.__version__, "gpu": torch.cuda.get_device_name()}
    print(json.dumps(versions), file=replies, flush=True)
    plan = json.loads(sys.stdin.readline())
    print(json.dumps(contest.time(plan) if contest else edit_to_result(skipped)), file=replies, flush=True)


if __name__ == "__main__":
    main()
