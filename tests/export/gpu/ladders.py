"""A gufunc that was exported for one shape is right on every rung of its ladder, and for views that take none."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cupy
import numpy
from exporting import DATA, exported_function, random_view


class Ladder(NamedTuple):
    kernel: str
    axes: dict[str, str]  # A letter for each of an argument's axes. Capitals count items.
    reference: Callable[..., Any]


def softmax(x: Any) -> Any:
    return numpy.exp(x) / numpy.exp(x).sum(-1, keepdims=True)


def distance(a: Any, b: Any) -> Any:
    return numpy.sqrt(((a - b) ** 2).sum(-1))


LADDERS = {
    "product": Ladder("product", {"a": "Bmk", "b": "Bkn"}, numpy.matmul),
    "running sum": Ladder("running_sum", {"x": "Bn"}, lambda x: x.cumsum(-1)),
    "softmax": Ladder("softmax", {"x": "Bn"}, softmax),
    "distance": Ladder("distance", {"a": "Bn", "b": "Bn"}, distance),
    "all distances": Ladder("distance", {"a": "P1n", "b": "1Qn"}, distance),
}


def show_ladder(name: str) -> None:
    dice, ladder = numpy.random.default_rng(1), LADDERS[name]
    flags = ["--kernel", ladder.kernel]
    for argument, axes in ladder.axes.items():
        flags.append(f"--arg={argument}=float32[{','.join('1' if axis == '1' else '48' for axis in axes)}]:ones")
    function = exported_function(DATA / "everyday/arrays.py", flags, "cupy")
    letters = sorted(set("".join(ladder.axes.values())))
    for _ in range(60):
        longest = int(dice.choice([4, 16, 64, 128, 512, 900, 1100, 4096, 20000]))
        sizes = {
            letter: int(dice.choice([1, 3, 70, 300]) if letter.isupper() else dice.integers(longest // 2, longest + 1))
            for letter in letters
        } | {"1": 1}
        if numpy.prod([float(size) for size in sizes.values()]) > (2e9 if name == "product" else 2e7):
            continue
        shapes = [[sizes[axis] for axis in axes] for axes in ladder.axes.values()]
        dense = dice.integers(4) > 0
        arrays = [
            cupy.asarray(dice.integers(4, size=shape), "float32") if dense else random_view(dice, shape)
            for shape in shapes
        ]
        expected = ladder.reference(*(array.get().astype("float64") for array in arrays))
        numpy.testing.assert_allclose(function(*arrays).get(), expected, 1e-4, err_msg=str(shapes))
