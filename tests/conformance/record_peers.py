"""Runs tests/data/peer_programs with the real Numba and CuPy on a GPU, and saves what they compute.

Usage: record_peers.py OUTPUT.npz
"""

import importlib
import multiprocessing
import sys
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "data" / "peer_programs"
PARAMETERS = ("k", "x", "m", "real", "whole")
SHAPE = (32, 24)


def load(module):
    np.row_stack = np.vstack  # numba-cuda still names it.
    sys.path.insert(0, str(FOLDER))
    return importlib.import_module(module)


def kernel_names(module):
    names = []
    for name, value in vars(load(module)).items():
        function = getattr(value, "py_func", None) or getattr(value, "_func", None)
        if hasattr(function, "__code__") and function.__code__.co_varnames[:5] == PARAMETERS:
            names.append(name)
    return names


def record(module, name):
    inputs = np.load(FOLDER / "inputs.npz")
    arrays = [inputs["k"], inputs["x"], inputs["m"], np.zeros(SHAPE), np.zeros(SHAPE, np.int64)]
    kernel = getattr(load(module), name)
    try:
        if module == "cupy_kernels":
            on_device = [load("cupy").asarray(array) for array in arrays]
            kernel[1, 32](*on_device)
            arrays = [array.get() for array in on_device]
        else:
            kernel[1, 32](*arrays)
    except Exception as error:
        print(f"{name} failed: {str(error)[:350]} ... {str(error)[-500:]}")
        return {}
    return {f"{name}.real": arrays[3], f"{name}.whole": arrays[4]}


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(12) as pool:
        modules = ["numba_kernels", "cupy_kernels"]
        jobs = [
            (module, name)
            for module, names in zip(modules, pool.map(kernel_names, modules), strict=True)
            for name in names
        ]
        results = pool.starmap(record, jobs, chunksize=1)
    np.savez_compressed(sys.argv[1], **{key: array for result in results for key, array in result.items()})
    sys.exit(0 if all(results) else 1)
