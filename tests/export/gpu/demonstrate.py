#!/usr/bin/env python3
"""Show on a GPU that exports give the recorded results, and take the time that they take in Kernelsmith.

Needs CuPy, PyTorch, CMake and nvcc. PARTS lists what can be named; timing runs last and alone.
"""

import argparse
import importlib
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

import numpy
from exporting import DATA, WORKLOADS, Case, export, exported_function, pass_self_test, random_view
from folds import FOLDS, show_fold
from images import show_cubin, show_ptx
from ladders import LADDERS, show_ladder
from real_files import REAL_FILES, show_real_file
from schedules import SCHEDULED, show_schedule
from timing import TIMED, show_timing

# Every kind of kernel and of argument, for the targets that take long to build.
SAMPLE = [
    "numba-saxpy",
    "numba-matmul-tiled",
    "numba-record-particles",
    "numba-grid-sync",
    "numba-complex",
    "cupy-dynamic-shared",
    "cupy-subnormal-flush",
    "cuda-template-scale",
    "cuda-half",
    "ufunc-broadcast",
    "ufunc-scalar-coerced",
    "gufunc-matmul",
    "gufunc-two-outputs",
    "reduce-sum",
    "reduce-gcd",
]


def show_cupy(name: str) -> None:
    cupy, case = importlib.import_module("cupy"), Case(name)
    with cupy.cuda.Stream(non_blocking=True):
        case.check(exported_function(case.source, case.flags, "cupy"), cupy.asarray, lambda array: array.get(order="A"))


def show_torch(name: str) -> None:
    torch, case = importlib.import_module("torch"), Case(name)
    function = exported_function(case.source, case.flags, "torch")
    for form in (
        function,
        torch.compile(function, fullgraph=True),
        torch.compile(function, fullgraph=True, dynamic=True),
    ):
        torch.compiler.reset()
        case.check(form, lambda array: torch.from_numpy(array).cuda(), lambda tensor: tensor.cpu().numpy())


def show_cmake(name: str) -> None:
    case = Case(name)
    tolerance = ["--rtol", str(case.json.get("rtol", 0)), "--atol", str(case.json.get("atol", 0))]
    folder = export(case.source, case.flags + tolerance, "cmake")
    pass_self_test(folder)
    # The self-test's own references are the conformance case's, and it notices when they are not met.
    recorded = sorted(folder.glob("data/*.expected.npy"))
    expected = numpy.load(case.folder / next(iter(case.json["expect"].values())))
    assert any(numpy.load(path).shape == expected.shape for path in recorded)
    header = len(recorded[0].read_bytes()) - numpy.load(recorded[0]).nbytes
    recorded[0].write_bytes(recorded[0].read_bytes()[:header].ljust(recorded[0].stat().st_size, b"\x55"))
    assert subprocess.run(["build/self_test"], cwd=folder, capture_output=True, check=False).returncode == 1


def show_shapes(name: str) -> None:
    """An array function serves shapes and strides other than those that it was exported with."""
    dice = numpy.random.default_rng(1)
    names = {"add": ["x", "y"], "total": ["x"], "normalize": ["row"]}[name]
    flags = ["--kernel", name, *["--reduce"] * (name == "total"), *(f"--arg={a}=float32[4,64]:ones" for a in names)]
    function = exported_function(WORKLOADS, flags, "cupy")

    for _ in range(60):
        shape = [int(dice.choice([1, 3, 8, 12, 70])) for _ in range(dice.integers(3))] + [
            int(dice.choice([1, 7, 64, 1031, 4096]))
        ]
        x, y = (
            random_view(dice, shape),
            random_view(dice, [int(dice.choice([extent, extent, 1])) for extent in shape[dice.integers(len(shape)) :]]),
        )
        a, b = x.get(), y.get()
        expected = {"add": a + b, "total": a.sum(), "normalize": a / numpy.sqrt((a * a).sum(-1, keepdims=True))}[name]
        numpy.testing.assert_allclose(function(*(x, y)[: len(names)]).get(), expected, 1e-6)


def show_chain(name: str) -> None:
    """The self-test compares the chain's launcher with Kernelsmith's own run. The Python modules must give that too."""
    source, flags = DATA.parents[1] / f"resources/examples/{name}.py", ["--rtol=1e-5", "--atol=1e-5"]
    folder = export(source, flags, "cmake")
    pass_self_test(folder)
    stem = {"heat": "diffuse_100_steps", "scan": "scan_blocks_both_passes"}[name]
    expected = [numpy.load(path) for path in sorted(folder.glob(f"data/launch_{stem}.*.expected.npy"))]
    first = numpy.load(folder / f"data/launch_{stem}.0.input.npy")
    starts = [first, *map(numpy.zeros_like, expected[name == "heat" :])]
    for target in ("cupy", "torch"):
        library = importlib.import_module(target)
        arrays = [library.asarray(each) if target == "cupy" else library.asarray(each).cuda() for each in starts]
        exported_function(source, [], target, stem)(*arrays)
        for got, wanted in zip(arrays[-len(expected) :], expected, strict=True):
            numpy.testing.assert_allclose(got.tolist(), wanted, 1e-5, 1e-5)


def show_signatures(target: str) -> None:
    library, source = importlib.import_module(target), DATA / "export/mixed.py"
    flags = ["--kernel=sum", "--arg=x=float32[8]:ones", "--arg=out_=float32[8]:ones"]
    function = exported_function(source, flags, target)
    for dtype in ("float32", "int64"):
        x = library.arange(1000, dtype=getattr(library, dtype), **({"device": "cuda"} if target == "torch" else {}))
        result = function(x, x)
        assert result.dtype == x.dtype and result.tolist() == [*range(0, 2000, 2)]
    pass_self_test(export(source, flags, "cmake"))


CASES = sorted(path.name for group in ("cases", "reports") for path in (DATA / "conformance" / group).iterdir())
PARTS: dict[str, tuple[Callable[[str], None], list[str]]] = {
    "torch": (show_torch, SAMPLE),
    "cmake": (show_cmake, SAMPLE),
    "folds": (show_fold, [*FOLDS]),
    "schedules": (show_schedule, SCHEDULED),
    "real_files": (show_real_file, REAL_FILES),
    "shapes": (show_shapes, ["add", "total", "normalize"]),
    "ladders": (show_ladder, [*LADDERS]),
    "chains": (show_chain, ["heat", "scan"]),
    "signatures": (show_signatures, ["cupy", "torch"]),
    "cupy": (show_cupy, CASES),
    "ptx": (show_ptx, CASES),
    "cubin": (show_cubin, CASES),
    "timing": (show_timing, [*TIMED]),
}


def attempt(job: tuple[str, str]) -> bool:
    try:
        PARTS[job[0]][0](job[1])
    except Exception:
        print(f"FAILED {job[0]} {job[1]}: {traceback.format_exc(-3)[-1800:]}", flush=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ksmith", type=Path, default=Path("build/bin/ksmith"))
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("parts", nargs="*", default=[*PARTS])
    options = parser.parse_args()
    jobs = [(part, name) for part, (_, names) in PARTS.items() if part in options.parts for name in names]
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(KSMITH=str(options.ksmith.resolve()), TMPDIR=scratch, KSMITH_CACHE_DIR=f"{scratch}/cache")
        os.environ.update(TORCHINDUCTOR_COMPILE_THREADS="1", OMP_NUM_THREADS="1")
        with multiprocessing.get_context("spawn").Pool(options.jobs) as pool:
            verdicts = pool.map(attempt, [job for job in jobs if job[0] != "timing"], chunksize=1)
        tempfile.tempdir = scratch
        verdicts += [attempt(job) for job in jobs if job[0] == "timing"]
    for part in options.parts:
        own = [verdict for job, verdict in zip(jobs, verdicts, strict=True) if job[0] == part]
        print(f"{part}: {sum(own)} of {len(own)} passed")
    print(f"{time.monotonic() - started:.0f} s")
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
