#!/usr/bin/env python3
"""Measures what `ksmith record` costs, and says which targets hold. The exit status is 1 if one is missed.

Run it with the Python that is to be recorded, on an optimised build. "acoustic" needs Numba, and takes minutes.
"watch" needs a GPU, numba-cuda and CuPy.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

NUMBA = """
import numpy as np
vars(np).setdefault("row_stack", np.vstack)  # numba-cuda 0.30 needs this name, which NumPy 2.5 dropped.
from numba import config, cuda
config.CUDA_LOW_OCCUPANCY_WARNINGS = False

@cuda.jit
def saxpy(a, x, y):
    i = cuda.grid(1)
    if i < y.size:
        y[i] += a * x[i]

x, y = cuda.to_device(np.ones(32, np.float32)), cuda.to_device(np.ones(32, np.float32))
launch, wait = lambda: saxpy[1, 32](2.0, x, y), cuda.synchronize
"""
CUPY = """
import cupy as cp
x, a = cp.ones(32, cp.float32), cp.float32(2)
wait = cp.cuda.Device().synchronize
"""
CUPY_RAW = """
add = cp.RawKernel('extern "C" __global__ void add(float a, float* x) { x[threadIdx.x] += a; }', "add")
launch = lambda: add((1,), (32,), (a, x))
"""
CUPY_ELEMENTWISE = """
add = cp.ElementwiseKernel("T a", "T x", "x += a", "add")
launch = lambda: add(a, x)
"""
#: Prints the microseconds for each launch, in the best of five rounds of 10,000.
TIMED = """
import time
def timed(step):
    start = time.perf_counter()
    for _ in range(10_000):
        step()
    wait()
    return (time.perf_counter() - start) * 100
launch()
print(min(timed({step}) for _ in range(5)))
"""
#: Prints the resident MiB of this process, ksmith and the worker together, after each 100,000 launches.
RESIDENT = """
import glob, os
def resident():
    children = " ".join(open(path).read() for path in glob.glob(f"/proc/{{os.getppid()}}/task/*/children")).split()
    return sum(int(open(f"/proc/{{pid}}/statm").read().split()[1]) for pid in [os.getppid(), *children]) / 256
for _ in range({rounds}):
    for _ in range(100_000):
        launch()
    wait()
    print(resident())
"""


class Bench:
    def __init__(self, ksmith: str, device: str, folder: str) -> None:
        self.ksmith, self.device, self.folder = ksmith, device, Path(folder)
        self.missed = False

    def record(self, session: str, *flags: str) -> list[str]:
        return [self.ksmith, "record", "--session", str(self.folder / f"{session}.ksession"), *flags, "--"]

    def numbers(self, prefix: list[str], text: str) -> list[float]:
        program = self.folder / "program.py"
        program.write_text(text)
        return [float(word) for word in run([*prefix, sys.executable, str(program)])[0].split()]

    def show(self, what: str, figure: str, holds: bool | None = None) -> None:
        print(f"{what:42} {figure}  {'' if holds is None else 'ok' if holds else 'MISSED'}", flush=True)
        self.missed |= holds is False

    def launch(self) -> None:
        prefix = self.record("launch", "--device", self.device)
        (queued,) = self.numbers(prefix, NUMBA + TIMED.format(step="launch"))
        (waited,) = self.numbers(prefix, NUMBA + TIMED.format(step="lambda: (launch(), wait())"))
        self.show("served launch, with its kernel", f"{queued:.1f} µs (< 100)", queued < 100)
        self.show("the same, waiting for each", f"{waited:.1f} µs")

    def acoustic(self) -> None:
        program = [sys.executable, str(ROOT / "tests/data/programs/acoustic.py")]
        ours = min(run([*self.record("acoustic", "--device", "sim"), *program])[1] for _ in range(3))
        theirs = run(["env", "NUMBA_ENABLE_CUDASIM=1", *program])[1]
        figure = f"{ours:.2f} s beside {theirs:.0f} s: {theirs / ours:.0f} times faster (> 100)"
        self.show("acoustic.py, beside Numba's simulator", figure, theirs > 100 * ours)

    def watch(self) -> None:
        programs = {"Numba": NUMBA, "RawKernel": CUPY + CUPY_RAW, "ElementwiseKernel": CUPY + CUPY_ELEMENTWISE}
        for name, text in programs.items():
            (plain,) = self.numbers([], text + TIMED.format(step="launch"))
            (watched,) = self.numbers(self.record("watch"), text + TIMED.format(step="launch"))
            figure = f"{watched:.2f} µs beside {plain:.2f} µs: {watched / plain - 1:+.0%} (< 25%)"
            self.show(f"watched launch, {name}", figure, watched < 1.25 * plain)

    def long(self) -> None:
        self.numbers(self.record("short", "--device", self.device), NUMBA + RESIDENT.format(rounds=1))
        listing, seconds = run([self.ksmith, "session", "list", "--json", str(self.folder / "short.ksession")])
        assert json.loads(listing)["recordings"][0]["kernels"][0]["launches"] == 100_000
        self.show("opening 100,000 launches", f"{seconds:.3f} s (< 1)", seconds < 1)
        first, *_, last = self.numbers(self.record("long", "--device", self.device), NUMBA + RESIDENT.format(rounds=5))
        self.show("memory at 100,000 and 500,000 launches", f"{first:.1f} and {last:.1f} MiB", last < first + 4)


def run(command: list[str]) -> tuple[str, float]:
    """Its output, and its wall time in seconds."""
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    return result.stdout, time.perf_counter() - start


def main() -> int:
    jobs: dict[str, Callable[[Bench], None]] = {
        job.__name__: job for job in (Bench.launch, Bench.long, Bench.acoustic, Bench.watch)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=list(jobs))
    parser.add_argument("--ksmith", default=str(ROOT / "build/bin/ksmith"))
    parser.add_argument("--device", default="sim", help='for "launch" and "long"')
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(os.path.abspath(options.ksmith), options.device, folder)
        for name in options.jobs:
            jobs[name](bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
