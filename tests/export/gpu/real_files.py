"""Exports of a PyTorch extension's kernels and of the narrow floats."""

import importlib
import tempfile
from pathlib import Path

from exporting import DATA, export, exported_function, pass_self_test

EXTENSION = DATA / "real_files/extension.cu"
SCALE = (
    "from numba import cuda\n@cuda.jit\ndef scale(x, a, y):\n    i = cuda.grid(1)\n"
    "    if i < x.size:\n        y[i] = x[i] * a\n"
)
REAL_FILES = ["constant", "accessor", "bfloat16", "float8_e4m3fn", "float8_e5m2"]


def flags_of(kernel, arguments, *more):
    return ["--kernel", kernel, *(word for argument in arguments.split() for word in ("--arg", argument)), *more]


def show_real_file(name):
    torch = importlib.import_module("torch")
    x = torch.arange(1.0, 5.0, device="cuda")
    source = EXTENSION
    if name == "constant":
        arguments = "x=float32[4]:uniform y=float32[2]:zeros n=4 taps=float32[3]:uniform gain=2"
        flags = flags_of("smooth", arguments, "--grid", "1", "--block", "4")
        y, expected = torch.zeros(2, device="cuda"), torch.tensor([642.0, 864.0])
        values = (x, y, 4, torch.tensor([1.0, 10.0, 100.0]).cuda(), torch.tensor([2.0]).cuda())
    elif name == "accessor":
        flags = flags_of("negate", "x=bfloat16[2,2]:uniform y=bfloat16[2,2]:zeros")
        y, expected = torch.zeros(2, 2, dtype=torch.bfloat16, device="cuda"), -x.reshape(2, 2).T
        values = (x.bfloat16().reshape(2, 2).T, y)
    else:
        source = Path(tempfile.mkdtemp()) / "scale.py"
        source.write_text(SCALE)
        flags = flags_of("scale", f"x={name}[4]:uniform a={name}:0.3 y={name}[4]:zeros")
        dtype = getattr(torch, name)
        y, expected = x.to(dtype), (x * torch.tensor(-0.3).to(dtype).item()).to(dtype)
        values = (x.to(dtype), -0.3, y)
    exported_function(source, flags, "torch")(*values)
    assert y.float().tolist() == expected.float().tolist(), y
    pass_self_test(export(source, flags, "cmake"))
