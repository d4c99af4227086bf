#!/usr/bin/env python3
"""Show on a GPU that exports give the recorded results, and take the time that they take in Kernelsmith.

Needs CuPy, PyTorch, CMake and nvcc. The parts are cupy, torch, cmake, shapes and timing; timing runs last and alone.
"""

import argparse
import importlib.util
import inspect
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

DATA = Path(__file__).resolve().parents[2] / "data"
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
# A kernel of workloads.py, its arrays' shapes, and its launch.
WORKLOADS = {
    "matmul": (dict.fromkeys("abc", (4096, 4096)), ["--grid", "256,256", "--block", "16,16"]),
    "stencil": (dict.fromkeys(("u", "out"), (16384, 16384)), ["--grid", "512,2048", "--block", "32,8"]),
    "multiply_add": (dict.fromkeys("xy", (1 << 28,)), []),
    "add": ({"x": (16384, 16384), "y": (16384,)}, []),
    "total": ({"x": (1 << 28,)}, ["--reduce"]),
    "normalize": ({"row": (1 << 18, 1024)}, []),
}


def run(*command: object, folder: Path | None = None) -> str:
    done = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {(done.stdout + done.stderr)[-1500:]}")
    return done.stdout


def export(source: Path, flags: list[str], target: str) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="export"))
    run(
        os.environ["KSMITH"],
        "export",
        source.name,
        *flags,
        "--to",
        target,
        "--name",
        folder.name + "x",
        "-o",
        folder,
        folder=source.parent,
    )
    return folder


def exported_function(source: Path, flags: list[str], target: str) -> Any:
    (path,) = export(source, flags, target).glob("*.py")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, module.__all__[0])


class Case:
    def __init__(self, name: str) -> None:
        (self.folder,) = DATA.glob(f"conformance/*/{name}")
        self.source = next(self.folder.glob("kernel.*"))
        self.json = json.loads((self.folder / "case.json").read_text())
        self.flags = ["--kernel", self.json["kernel"], "--shared", str(self.json.get("shared", 0))]
        self.flags += ["--reduce"] * self.json.get("reduce", False)
        for key in {"grid", "block"} & self.json.keys():
            self.flags += [f"--{key}", ",".join(map(str, self.json[key]))]
        for key, value in self.json["args"].items():
            self.flags += ["--arg", f"{key}={value}"]

    def values(self, upload: Callable[[Any], Any]) -> dict[str, Any]:
        values = {}
        for name, text in self.json["args"].items():
            if text.endswith(".npy"):
                array = numpy.load(self.folder / text)
                values[name] = upload(array.view("u1").reshape(*array.shape, -1) if array.dtype.names else array)
            else:
                dtype, _, number = text.rpartition(":")
                values[name] = number == "true" if dtype == "bool" else numpy.dtype(dtype).type(number).item()
        return values

    def check(self, function: Callable[..., Any], upload: Callable[[Any], Any], download: Callable[[Any], Any]) -> None:
        values = self.values(upload)
        returned = function(*values.values())
        if returned is not None:
            values = dict(
                zip(self.json["expect"], returned if isinstance(returned, tuple) else [returned], strict=True)
            )
        for name, file in self.json["expect"].items():
            if self.json.get("hints", {}).get(name) == "in":
                continue  # The recorded array shows that Numba does not copy it back.
            got, expected = download(values[name]), numpy.load(self.folder / file)
            if expected.dtype.names:
                got = got.view(expected.dtype).reshape(expected.shape)
            assert (got.dtype, got.shape) == (expected.dtype, expected.shape), f"{name} is {got.dtype}{got.shape}"
            for field in expected.dtype.names or [...]:
                if expected[field].dtype.kind in "fc":
                    rtol, atol = self.json.get("rtol", 0), self.json.get("atol", 0)
                    numpy.testing.assert_allclose(got[field], expected[field], rtol, atol, err_msg=name)
                else:
                    numpy.testing.assert_array_equal(got[field], expected[field], err_msg=name)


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
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", folder=folder)
    run("cmake", "--build", "build", folder=folder)
    assert "passed" in run("build/self_test", folder=folder)
    # The self-test's own references are the conformance case's, and it notices when they are not met.
    recorded = sorted(folder.glob("data/*.expected.npy"))
    expected = numpy.load(case.folder / next(iter(case.json["expect"].values())))
    assert any(numpy.load(path).shape == expected.shape for path in recorded)
    header = len(recorded[0].read_bytes()) - numpy.load(recorded[0]).nbytes
    recorded[0].write_bytes(recorded[0].read_bytes()[:header].ljust(recorded[0].stat().st_size, b"\x55"))
    assert subprocess.run(["build/self_test"], cwd=folder, capture_output=True, check=False).returncode == 1


def show_shapes(name: str) -> None:
    """An array function serves shapes and strides other than those that it was exported with."""
    cupy, dice = importlib.import_module("cupy"), numpy.random.default_rng(1)
    shapes, flags = WORKLOADS[name]
    flags = ["--kernel", name, *flags, *(f"--arg={argument}=float32[4,64]:ones" for argument in shapes)]
    function = exported_function(DATA / "export/workloads.py", flags, "cupy")

    def view(shape: list[int]) -> Any:
        order = dice.permutation(len(shape)) if dice.random() < 0.4 else numpy.arange(len(shape))
        steps = [int(dice.choice([1, 1, 1, 1, 2, -1])) for _ in shape]
        padded = [shape[axis] * abs(steps[axis]) for axis in order]
        skip = int(dice.random() < 0.3)
        flat = cupy.asarray(dice.integers(1, 4, int(numpy.prod(padded)) + skip).astype("float32"))[skip:]
        return flat.reshape(padded).transpose(numpy.argsort(order).tolist())[tuple(slice(None, None, s) for s in steps)]

    for _ in range(60):
        shape = [int(dice.choice([1, 3, 8, 12])) for _ in range(dice.integers(3))] + [
            int(dice.choice([1, 7, 64, 1031, 4096]))
        ]
        x, y = (
            view(shape),
            view([int(dice.choice([extent, extent, 1])) for extent in shape[dice.integers(len(shape)) :]]),
        )
        a, b = x.get(), y.get()
        expected = {"add": a + b, "total": a.sum(), "normalize": a / numpy.sqrt((a * a).sum(-1, keepdims=True))}[name]
        numpy.testing.assert_allclose(function(*(x, y)[: len(shapes)]).get(), expected, 1e-6)


def show_timing(name: str) -> None:
    cupy = importlib.import_module("cupy")
    shapes, flags = WORKLOADS[name]
    flags = [
        "--kernel",
        name,
        *flags,
        *(f"--arg={a}=float32{list(s)}:ones".replace(" ", "") for a, s in shapes.items()),
    ]
    source = DATA / "export/workloads.py"
    function = exported_function(source, flags, "cupy")
    arrays = [cupy.ones(shape, dtype="float32") for shape in shapes.values()]
    keywords = (
        {"out": function(*arrays)} if "out" in inspect.signature(function).parameters.keys() - shapes.keys() else {}
    )
    function(*arrays, **keywords)
    hints = [f"--hint={argument}=in" for argument in shapes]
    app = json.loads(run(os.environ["KSMITH"], "profile", source, *flags, *hints, "--json"))["kernel_ms"]["median"]
    samples = []
    for _ in range(25):
        start, stop = cupy.cuda.Event(), cupy.cuda.Event()
        for _ in range(3):  # These keep the GPU busy, so that the host's time stays out of the interval.
            function(*arrays, **keywords)
        start.record()
        function(*arrays, **keywords)
        stop.record()
        stop.synchronize()
        samples.append(cupy.cuda.get_elapsed_time(start, stop))
    own = statistics.median(samples)
    print(f"{name}: {own:.4f} ms exported, {app:.4f} ms in Kernelsmith, ratio {own / app:.3f}", flush=True)
    assert own <= 1.02 * app


def attempt(job: tuple[str, str]) -> bool:
    try:
        globals()[f"show_{job[0]}"](job[1])
    except Exception:
        print(f"FAILED {job[0]} {job[1]}: {traceback.format_exc(-3)[-1800:]}", flush=True)
        return False
    return True


def main() -> int:
    cases = sorted(path.name for group in ("cases", "reports") for path in (DATA / "conformance" / group).iterdir())
    parts = {
        "torch": SAMPLE,
        "cmake": SAMPLE,
        "shapes": ["add", "total", "normalize"],
        "cupy": cases,
        "timing": [*WORKLOADS],
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ksmith", type=Path, default=Path("build/bin/ksmith"))
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("parts", nargs="*", default=[*parts])
    options = parser.parse_args()
    jobs = [(part, name) for part in parts if part in options.parts for name in parts[part]]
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
