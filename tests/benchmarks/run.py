#!/usr/bin/env python3
"""Times Kernelsmith beside Numba, CuPy, PyTorch and hand-written CUDA, and says which targets hold.

It needs an optimised build, a GPU with 4 GiB for each of --jobs, and a Python with numba-cuda, CuPy and PyTorch.
"translate" and "cub" need neither of the last two. The exit status is 1 if a target is missed.
"""

import argparse
import fnmatch
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from workloads import KERNELS, SMALL_STENCIL, WORKLOADS

HERE = Path(__file__).resolve().parent
LATENCIES = ["translate", "cub", "edit", "start"]
TIMER_TOLERANCE = 0.02
MEMORY_ALLOWANCE = 0.01
Row = dict[str, Any]


class Child:
    """A process that answers a JSON line with a JSON line."""

    def __init__(self, *command: str | Path) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def send(self, message: Row) -> None:
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def receive(self) -> Row:
        assert self.process.stdout is not None
        reply: Row = json.loads(self.process.stdout.readline() or '{"error": "the process ended"}')
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply

    def ask(self, message: Row) -> Row:
        self.send(message)
        return self.receive()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


def show(name: str, row: Row) -> None:
    def figure(value: float | str) -> str:
        return "fails" if isinstance(value, str) else f"{value:.4g}"

    if "error" in row:
        print(f"{name:22} FAILED: {row['error']}", flush=True)
        return
    peers = ", ".join(f"{peer} {figure(value)}" for peer, value in row["peers"].items())
    if "target" not in row:
        print(f"{name:22} {row['ms']:8.4g} ms  [{peers}]", flush=True)
        return
    print(
        f"{name:22} {row['ms']:8.4g} ms  {row['ratio']:5.3f} × (≤ {row['target']:4})  "
        f"{'MISSED ' + ', '.join(row['missed']) if row['missed'] else 'ok'}  [{peers}]",
        flush=True,
    )


def against(ms: float, yardstick: float, target: float, peers: Row) -> Row:
    ratio = ms / yardstick
    return {"ms": ms, "ratio": ratio, "target": target, "peers": peers, "missed": ["speed"] * (ratio > target)}


def figure_only(ms: float, beside: Row) -> Row:
    """A measurement that has no target."""
    return {"ms": ms, "peers": beside, "missed": []}


def judge(name: str, ours: Row, theirs: Row) -> Row:
    workload, peers = WORKLOADS[name], theirs["peers"]
    times = [ms for ms in peers.values() if not isinstance(ms, str)]
    yardstick = peers["hand-written"] if workload.kind == "kernel" else min(times)
    row = against(ours["kernel_ms"], yardstick, workload.target, peers)
    row["timer_difference"] = ours["kernel_ms"] / theirs["replay_ms"] - 1
    row["extra_memory"] = ours["peak_bytes"] / sum(b["bytes"] for b in ours["buffers"] if not b["scratch"]) - 1
    checks = {
        "result": theirs["right"],
        "timer": abs(row["timer_difference"]) <= TIMER_TOLERANCE,
        "memory": row["extra_memory"] < MEMORY_ALLOWANCE,
    }
    row["missed"] += [check for check, holds in checks.items() if not holds]
    return row | {"strategy": ours["strategy"], "registers": ours["registers"]}


def long_kernel() -> str:
    """200 lines of indexing, arithmetic, branches and loops."""
    lines = ["import math", "from numba import cuda, float32", "@cuda.jit", "def long(x, out):"]
    lines += ["    j, i = cuda.grid(2)", "    if i >= x.shape[0] or j >= x.shape[1]:", "        return"]
    lines += ["    total = float32(0)"]
    for n in range(24):
        lines += [
            f"    a{n} = x[i, (j + {n}) % x.shape[1]] * float32({n}.5)",
            f"    b{n} = math.sqrt(abs(a{n})) + total",
            f"    if b{n} > a{n}:",
            f"        total += b{n} - a{n}",
            "    else:",
            f"        for k in range({n + 2}):",
            f"            total += x[k, j] * b{n}",
            "    out[i, j] = total",
        ]
    return "\n".join(lines) + "\n"


class Benchmarks:
    def __init__(self, options: argparse.Namespace, folder: str) -> None:
        self.options, self.folder = options, folder
        self.driver = Child(options.bin / "ksmith-bench")
        self.children = [self.driver]
        self.results: Row = {}

    def peer(self, name: str) -> Child:
        self.children.append(Child(sys.executable, HERE / "peers.py", name))
        return self.children[-1]

    def record(self, name: str, row: Row) -> None:
        self.results[name] = row
        show(name, row)
        if self.options.json:
            self.options.json.write_text(json.dumps(self.results, indent=1))

    def throughput(self, names: list[str]) -> None:
        """Only one process times at once, and the others meanwhile keep off the GPU."""
        peers = {name: self.peer(name) for name in names}
        ours = {}
        for name in names:
            job = WORKLOADS[name].job()
            try:
                ours[name] = self.driver.ask(job | {"action": "compile", "cubin": f"{self.folder}/{name}.cubin"})
                ours[name] |= self.driver.ask(job | {"action": "profile"})
                continue
            except RuntimeError as error:
                self.record(name, {"error": str(error)})
            peers.pop(name).close()
        for peer in peers.values():
            peer.send({"skip": self.options.without})
        for name, peer in list(peers.items()):
            try:
                self.results["machine"] = peer.receive()
            except RuntimeError as error:
                self.record(name, {"error": str(error)})
                del peers[name]
        for name, peer in peers.items():
            try:
                self.record(name, judge(name, ours[name], peer.ask(ours[name])))
            except RuntimeError as error:
                self.record(name, {"error": str(error)})
            peer.close()

    def translate(self) -> Row:
        job = SMALL_STENCIL.job() | {"action": "translate", "text": long_kernel()}
        return figure_only(statistics.median(self.driver.ask(job)["wall_ms"] for _ in range(101)), {})

    def cub(self) -> Row:
        """Recompiling a CUB kernel after an edit. The first compiles also precompile its headers."""
        text = (HERE.parent / "data/conformance/cases/cuda-cub-block/kernel.cu").read_text()
        arguments = [[name, "int32[384]:ones"] for name in ("values", "prefix", "totals")] + [["n", "int32:355"]]
        job = {"action": "compile", "path": "cub.cu", "arguments": arguments, "cubin": f"{self.folder}/cub.cubin"}
        times = []
        for n in range(12):
            start = time.perf_counter()
            self.driver.ask(job | {"text": text.replace("values[i] : 0", f"values[i] : {n}")})
            times.append(1e3 * (time.perf_counter() - start))
        return figure_only(statistics.median(times[3:]), {"first": times[0]})

    def edit(self) -> Row:
        peer = self.peer("edit")
        self.results["machine"] = peer.ask({"skip": self.options.without})
        job = SMALL_STENCIL.job() | {"action": "run"}
        runs = [self.driver.ask(job | {"text": job["text"].replace("0.25", str(0.3 + n / 64))}) for n in range(16)]
        peers = peer.ask({})
        peer.close()
        row = against(statistics.median(run["wall_ms"] for run in runs[1:]), peers["RawKernel"], 1.15, peers)
        return row | {"phases_ms": runs[-1]["phases_ms"]}

    def start(self) -> Row:
        def wall_ms(command: list[str | Path], repeats: int) -> float:
            samples = []
            for _ in range(repeats + 1):  # The first fills the cache.
                start = time.perf_counter()
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
                samples.append(1e3 * (time.perf_counter() - start))
            return statistics.median(samples[1:])

        job = SMALL_STENCIL.job()
        command = [self.options.bin / "ksmith", "run", job["path"], "--device", "cuda:0", "--block", job["block"]]
        for name, recipe in job["arguments"]:
            command += ["--arg", f"{name}={recipe}"]
        theirs = wall_ms([sys.executable, "-Wignore", KERNELS / "stencil_cupy.py"], 3)
        return against(wall_ms(command, 5), theirs, 0.4, {"cupy jit": theirs})


def main() -> int:
    names = [*WORKLOADS, *LATENCIES]
    parser = argparse.ArgumentParser(description=__doc__, epilog="Workloads: " + ", ".join(names))
    parser.add_argument("patterns", nargs="*", default=["*"], help="workloads to run, such as 'softmax*'")
    parser.add_argument("--bin", type=Path, default=HERE.parent.parent / "build" / "bin", help="Kernelsmith's programs")
    parser.add_argument("--without", action="append", default=[], choices=["numba", "cupy"], help="leave a peer out")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="workloads whose peers compile at once")
    parser.add_argument("--json", type=Path, help="write every figure to this file")
    options = parser.parse_args()
    for pattern in options.patterns:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no workload matches {pattern!r}")
    chosen = [name for name in names if any(fnmatch.fnmatch(name, pattern) for pattern in options.patterns)]

    with tempfile.TemporaryDirectory() as folder:
        for variable in ("KSMITH_CACHE_DIR", "CUPY_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR"):
            os.environ[variable] = f"{folder}/{variable}"
        os.environ.update(CUDA_CACHE_DISABLE="1", TORCHINDUCTOR_COMPILE_THREADS="1", OMP_NUM_THREADS="1")
        benchmarks = Benchmarks(options, folder)
        try:
            timed = [name for name in chosen if name in WORKLOADS]
            for first in range(0, len(timed), options.jobs):
                benchmarks.throughput(timed[first : first + options.jobs])
            for name in chosen[len(timed) :]:
                benchmarks.record(name, getattr(benchmarks, name)())
        finally:
            for child in benchmarks.children:
                child.close()
    print(benchmarks.results.pop("machine", ""))
    return int(any(row.get("error") or row["missed"] for row in benchmarks.results.values()))


if __name__ == "__main__":
    sys.exit(main())
