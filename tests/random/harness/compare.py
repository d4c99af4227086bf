#!/usr/bin/env python3
"""Compare random kernels on the simulator, on the GPU and, for integer programs, under the real Numba and CuPy.

Needs a GPU, numba-cuda and CuPy. The kernels that disagree are left in the folder given by --keep.
"""

import argparse
import importlib.util
import multiprocessing
import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy

ARGUMENTS = ("a", "b", "c", "d", "s", "out", "total")
GRID, BLOCK = 3, 32


def load_kernel(folder: Path) -> Any:
    spec = importlib.util.spec_from_file_location(folder.name, folder / "kernel.py")
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    sys.modules[folder.name] = module
    spec.loader.exec_module(module)
    return module.kernel


def run_peer(folder: Path) -> tuple[str, str]:
    """The peer's name, and how it disagrees with the simulator, if it does."""
    warnings.simplefilter("ignore")
    vars(numpy).setdefault("row_stack", numpy.vstack)  # numba-cuda still uses this name, which NumPy 2.5 dropped.
    peer = "Numba" if "numba" in (folder / "kernel.py").read_text() else "CuPy"
    try:
        values = {name: numpy.load(folder / f"{name}.npy") for name in ARGUMENTS}
        if peer == "CuPy":
            cupy = importlib.import_module("cupy")
            values = {name: cupy.asarray(value) if value.ndim else value for name, value in values.items()}
        load_kernel(folder)[GRID, BLOCK](*(value if value.ndim else value[()] for value in values.values()))
        for name in ("out", "total"):
            got = values[name].get() if peer == "CuPy" else values[name]
            numpy.save(folder / f"{name}.peer.npy", got)
            expected = numpy.load(folder / f"{name}.expected.npy")
            for index in map(tuple, numpy.argwhere(got != expected).tolist()):
                return peer, f"{folder.name}: {name}{list(index)} is {got[index]} in {peer}, not {expected[index]}"
    except Exception as error:  # noqa: BLE001 - whatever a peer refuses is a finding
        return peer, f"{folder.name}: {peer}: {error!r:.300}"
    return peer, ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", type=Path, default=Path("build/bin/random-kernels"))
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--keep", type=Path, help="where to leave the kernels and their results")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch) / "kernels"
        os.environ.update(KSMITH_CACHE_DIR=f"{scratch}/cache", CUPY_CACHE_DIR=f"{scratch}/cupy", CUDA_CACHE_DISABLE="1")
        command = [options.tool, folder, options.first, options.count, options.jobs]
        status = subprocess.run([str(word) for word in command], check=False).returncode
        with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
            results = pool.map(run_peer, sorted(folder.glob("integer*")), chunksize=4)
    for peer in ("Numba", "CuPy"):
        faults = [fault for name, fault in results if name == peer]
        print(
            *filter(None, faults), f"{len(faults)} kernels under {peer}: {sum(map(bool, faults))} disagreed", sep="\n"
        )
    return int(status != 0 or any(fault for _, fault in results))


if __name__ == "__main__":
    sys.exit(main())
