"""Calling `ksmith export`, and checking what it gives against a conformance case."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

DATA = Path(__file__).resolve().parents[2] / "data"
WORKLOADS = DATA / "export/workloads.py"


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


def pass_self_test(folder: Path) -> None:
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", folder=folder)
    run("cmake", "--build", "build", folder=folder)
    assert "passed" in run("build/self_test", folder=folder)


def exported_function(source: Path, flags: list[str], target: str, name: str = "") -> Any:
    (path,) = export(source, flags, target).glob("*.py")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, name or module.__all__[0])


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


def random_view(dice: numpy.random.Generator, shape: list[int]) -> Any:
    """A CuPy array of small whole numbers, with its axes in any order, some steps and perhaps an odd address."""
    cupy = importlib.import_module("cupy")
    order = dice.permutation(len(shape)) if dice.random() < 0.4 else numpy.arange(len(shape))
    steps = [int(dice.choice([1, 1, 1, 1, 2, -1])) for _ in shape]
    padded = [shape[axis] * abs(steps[axis]) for axis in order]
    skip = int(dice.random() < 0.3)
    flat = cupy.asarray(dice.integers(1, 4, int(numpy.prod(padded)) + skip).astype("float32"))[skip:]
    return flat.reshape(padded).transpose(numpy.argsort(order).tolist())[tuple(slice(None, None, s) for s in steps)]
