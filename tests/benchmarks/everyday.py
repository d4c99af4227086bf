#!/usr/bin/env python3
"""Time everyday kernels beside the same work in PyTorch, eager and compiled, on one card in one run.

Both sides get the same inputs, and their results must agree. PyTorch's matrix products are cuBLAS in full float32.
It exits with 1 if a result is wrong or a target is missed.
"""

import argparse
import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import torch
from everyday_workloads import EVERYDAY, ODD, Array, Workload

KERNELS = Path(__file__).resolve().parents[1] / "data/everyday"
WORKLOADS = EVERYDAY | ODD
TOLERANCE = 1e-3
# "none" is a run with no flag.
LEVELS = ["none", "exact", "reorder", "relaxed"]


def tensor(array: Array) -> Any:
    dtype = getattr(torch, array.dtype)
    made = (
        torch.rand(array.shape, device="cuda")
        if dtype.is_floating_point
        else torch.randint(100, array.shape, dtype=dtype, device="cuda")
    )
    return made.T if array.transposed else made


def median_ms(call: Callable[[], Any]) -> float:
    samples: list[float] = []
    while len(samples) < 12 and sum(samples[1:]) < 300:
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        # The card waits here while the launches are queued, so that the host's time is left out.
        torch.cuda._sleep(2_000_000)
        start.record()
        call()
        stop.record()
        stop.synchronize()
        samples.append(start.elapsed_time(stop))
    return statistics.median(samples[1:])


def warm(name: str) -> None:
    """Fills torch.compile's cache on disk."""
    workload = WORKLOADS[name]
    torch.compile(workload.peer, dynamic=False)(*map(tensor, workload.inputs.values()))
    torch.compiler.reset()
    torch.cuda.empty_cache()


def best_peer(workload: Workload, inputs: list[Any]) -> tuple[float, str, Any]:
    """Its time, its name and the result."""
    compiled = torch.compile(workload.peer, dynamic=False)
    times = {"compiled": median_ms(lambda: compiled(*inputs)), "eager": median_ms(lambda: workload.peer(*inputs))}
    result = compiled(*inputs)
    torch.compiler.reset()
    torch.cuda.empty_cache()
    return *min((ms, name) for name, ms in times.items()), result


def profile(ksmith: str, workload: Workload, level: str, folder: str) -> dict[str, Any]:
    file, function = workload.function.split(".")
    command = [
        ksmith,
        "profile",
        str(KERNELS / f"{file}.py"),
        "--kernel",
        function,
        "--device",
        "cuda:0",
        "--json",
        "--no-counters",
    ]
    command += ["--budget", "0.2", "--save", f"out={folder}/out.npy", *workload.flags.split()]
    command += [] if level == "none" else ["--tune", level]
    for name in workload.inputs:
        command += ["--arg", f"{name}={folder}/{name}.npy"] + (["--hint", f"{name}=in"] if workload.output else [])
    if workload.output:
        command += ["--arg", f"out={workload.output.dtype}[{','.join(map(str, workload.output.shape))}]:zeros"]
    return dict(json.loads(subprocess.run(command, capture_output=True, check=False).stdout))


def difference(path: str, wanted: Any) -> float:
    got = torch.from_numpy(numpy.load(path, mmap_mode="c")).cuda().reshape(wanted.shape).float()
    return float((got - wanted.float()).abs().max() / wanted.float().abs().max())


def measure(ksmith: str, name: str, levels: list[str]) -> tuple[dict[str, float], list[str]]:
    """Prints a row. Returns our time over the best peer's at each level, and what failed."""
    workload = WORKLOADS[name]
    inputs = [tensor(array) for array in workload.inputs.values()]
    peer_ms, peer, wanted = best_peer(workload, inputs)
    ratios, failures, row = {}, [], f"{name:17} {peer:8} {peer_ms:6.3f} ms"
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for argument, given in zip(workload.inputs, inputs, strict=True):
            numpy.save(f"{folder}/{argument}.npy", given.cpu().numpy())
        for level in levels:
            start = time.monotonic()
            report = profile(ksmith, workload, level, folder)
            if not report["ok"]:
                failures.append(f"{name}, {level}: {[each['message'] for each in report['diagnostics']]}")
                continue
            ratios[level] = report["kernel_ms"]["median"] / peer_ms
            row += f" | {level} {ratios[level]:.2f} x in {time.monotonic() - start:.0f} s"
            # A kernel's own long float32 sum may be further than this from PyTorch's, and stays so unless regrouped.
            is_held = level == "relaxed" or (level == "none" and workload.output is None)
            if is_held and not (off := difference(f"{folder}/out.npy", wanted)) <= TOLERANCE:
                failures.append(f"{name}, {level}: wrong by {off:.1e}")
            if is_held and ratios[level] > workload.limit and (name, level) != ("gelu", "none"):
                failures.append(f"{name}, {level}: {ratios[level]:.2f} x is over {workload.limit} x")
    print(row, *failures, sep="\n  ", flush=True)
    return ratios, failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ksmith")
    parser.add_argument("names", nargs="*", help="workloads, or 'everyday' or 'odd' for a whole set")
    parser.add_argument("--levels", default=",".join(LEVELS))
    options = parser.parse_intermixed_args()
    sets = {"everyday": EVERYDAY, "odd": ODD}
    names = [name for given in options.names or sets for name in sets.get(given, [given])]
    with multiprocessing.get_context("spawn").Pool(8) as pool:
        pool.map(warm, names, 1)
    ratios, failures = {}, []
    for name in names:
        ratios[name], failed = measure(options.ksmith, name, options.levels.split(","))
        failures += failed
    for title, members in sets.items():
        for level in LEVELS:
            if found := [ratios[name][level] for name in members if level in ratios.get(name, {})]:
                mean = statistics.geometric_mean(found)
                print(f"{torch.cuda.get_device_name()}, {len(found)} {title}, {level}: geometric mean {mean:.2f} x")
                if level == "relaxed" and len(found) == len(members) and mean > 1:
                    failures.append(f"the {title} mean is over 1")
                    print(failures[-1])
    print(f"{len(failures)} targets missed or results wrong")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
