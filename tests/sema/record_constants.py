"""Records the number that the kernel `kern` stores, for each program in tests/data/host_code/{traps,ordinary}.txt.

Blank lines part the programs, and the first goes before each of the others. One without a kernel stores K. CPython runs
them with NumPy and SciPy, and with a stand-in for Numba that keeps the outer values which a kernel is compiled with.
"""

import copy
import subprocess
import sys
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

FOLDER = Path(__file__).parent.parent / "data" / "host_code"
KERNEL = "\n@cuda.jit\ndef kern(o):\n    o[0] = K\n"


class Compiled:
    def __init__(self, function: types.FunctionType) -> None:
        self.function = function
        self.frozen = False

    def freeze(self) -> "Compiled":
        plain = self.function
        if not self.frozen:
            names = {
                name: frozen(value) for name, value in plain.__globals__.items() if name in plain.__code__.co_names
            }
            self.function = types.FunctionType(plain.__code__, names, closure=plain.__closure__)
        self.frozen = True
        return self

    def __call__(self, *arguments: object) -> object:
        return self.freeze().function(*arguments)

    def __getitem__(self, geometry: object) -> "Compiled":
        return self

    forall = __getitem__


def frozen(value: object) -> object:
    if isinstance(value, Compiled):
        return value.freeze()
    if isinstance(value, type):
        return types.SimpleNamespace(**vars(value))
    return value if isinstance(value, types.ModuleType) else copy.deepcopy(value)


def jit(first: Any = None, **options: object) -> Callable[..., object]:
    if callable(first):
        return Compiled(first)
    return lambda function: Compiled(function).freeze() if first else Compiled(function)


def to_device(array: Any) -> object:
    return types.SimpleNamespace(
        copy_to_host=lambda host=None: array.copy() if host is None else np.copyto(host, array), copy_to_device=id
    )


def module(name: str, **members: object) -> types.ModuleType:
    made = sys.modules[name] = types.ModuleType(name)
    vars(made).update(members)
    return made


def run(program: str) -> float:
    atomic = types.SimpleNamespace(add=np.add.at)
    cuda = module(
        "numba.cuda",
        jit=jit,
        to_device=to_device,
        atomic=atomic,
        grid=lambda axes: 0,
        is_available=lambda: True,
        synchronize=lambda: None,
    )
    module("numba", cuda=cuda, njit=jit, vectorize=jit, guvectorize=jit, float32=np.float32)
    names = vars(module("__main__"))
    exec(program, names)
    out = np.zeros(1)
    names["kern"](out)
    return float(out[0])


def record(name: str) -> None:
    preamble, *programs = (FOLDER / f"{name}.txt").read_text().strip().split("\n\n")
    lines = []
    for program in programs:
        text = f"{preamble}\n{program}"
        text += "" if "def kern(" in text else KERNEL
        output = subprocess.check_output([sys.executable, __file__, text], text=True)
        lines.append(output.splitlines()[-1] + "\n")
    (FOLDER / f"{name}.expected").write_text("".join(lines))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(f"{run(sys.argv[1]):.12g}")
    else:
        record("traps")
        record("ordinary")
