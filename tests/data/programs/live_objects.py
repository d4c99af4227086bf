"""Kernels whose source, constants or helpers only a run can tell. It checks itself, under real Numba too."""
import ast
import inspect
import json
import math
import types
from math import sqrt as root

import numba
import numpy as np
from numba import cuda


def run(kernel, count=4):
    x = np.arange(count, dtype=np.float64)
    kernel[1, count](x)
    return x.tolist()


def make_scale(factor):
    @cuda.jit
    def scale(x):
        x[cuda.grid(1)] *= factor

    return scale


assert run(make_scale(2)) == [0, 2, 4, 6] and run(make_scale(-1)) == [0, -1, -2, -3]


def make_apply(function):
    helper = numba.njit(function)

    @cuda.jit
    def apply(x):
        i = cuda.grid(1)
        x[i] = helper(x[i])

    return apply


square, shift = (lambda v: v * v), (lambda v: root(v * v) + math.floor(1.5))
assert run(make_apply(square)) == [0, 1, 4, 9] and run(make_apply(shift)) == [1, 2, 3, 4]

GAIN = np.zeros(0)
settings = types.ModuleType("settings")


@cuda.jit
def amplify(x):
    i = cuda.grid(1)
    x[i] = x[i] * GAIN[i] + settings.offset


GAIN = np.array(json.loads("[1, 2, 3, 4]"))
settings.offset = 10
assert run(amplify) == [10, 12, 16, 22]
settings.offset = 99  # Too late: the first launch froze it.
assert run(amplify) == [10, 12, 16, 22]


class late_kernel:
    def __init__(self, function):
        self.function = function

    def __getitem__(self, shape):
        return cuda.jit(self.function)[shape]


@late_kernel
def increment(x):
    x[cuda.grid(1)] += 1


for _ in range(3):
    assert run(increment) == [1, 2, 3, 4]


def subtracting(function):
    class Swap(ast.NodeTransformer):
        def visit_Add(self, node):
            return ast.Sub()

    tree = Swap().visit(ast.parse(inspect.getsource(function)))
    tree.body[0].decorator_list = []
    scope = {}
    exec(compile(tree, "<rewritten>", "exec"), function.__globals__, scope)
    return scope[function.__name__]


@cuda.jit
@subtracting
def rewritten(x):
    x[cuda.grid(1)] += 5


assert run(rewritten) == [-5, -4, -3, -2]

scope = {"cuda": cuda}
exec("def generated(x):\n" + "".join(f"    x[cuda.grid(1)] += {n}\n" for n in (1, 10)), scope)
assert run(cuda.jit(scope["generated"])) == [11, 12, 13, 14]
print("ok")
