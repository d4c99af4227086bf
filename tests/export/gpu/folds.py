"""Exported reductions with an axis, an initial value or a strict order, and ReductionKernels, against NumPy."""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy
from exporting import WORKLOADS, export, exported_function, pass_self_test, random_view
from images import Image


class Fold(NamedTuple):
    kernel: str
    axis: int | None
    reference: Callable[..., Any]  # Takes the arrays and the axis.
    flags: tuple[str, ...] = ()
    arrays: tuple[str, ...] = ("x",)
    scalars: tuple[float, ...] = ()
    takes_empty: bool = False


def first_even(x: Any, axis: int | None) -> Any:
    """Associative, and not commutative; of only odd numbers it gives the first."""
    x, axis = (x.ravel(), 0) if axis is None else (x, axis)
    return numpy.take_along_axis(x, (x % 2 == 0).argmax(axis, keepdims=True), axis).squeeze(axis)


def total(start: float) -> Callable[..., Any]:
    return lambda x, axis: x.sum(axis, dtype="float64") + start


def norm(x: Any, axis: int | None) -> Any:
    return numpy.sqrt((x * x).sum(axis, dtype="float64"))


def weighted_mean(x: Any, w: Any, axis: int | None) -> Any:
    return (x * w + 1).mean(axis, dtype="float64")


FOLDS = {
    "sum of rows": Fold("total", -1, total(0), ("--reduce",)),
    "sum of columns from 5": Fold("total", 0, total(5), ("--reduce", "--initial=5"), scalars=(5,), takes_empty=True),
    "sum of all from 5": Fold("total", None, total(5), ("--reduce", "--initial=5"), scalars=(5,), takes_empty=True),
    "strict sum of all": Fold("total", None, total(0), ("--reduce", "--strict-order")),
    "strict sum of rows": Fold("total", -1, total(0), ("--reduce", "--strict-order")),
    "ordered, along the middle": Fold("first_even", -2, first_even, ("--reduce",)),
    "norm of rows": Fold("norm", -1, norm, takes_empty=True),
    "norm of all": Fold("norm", None, norm, takes_empty=True),
    "weighted mean": Fold("weighted_mean", 0, weighted_mean, ("--arg=shift=1",), ("x", "w"), (1,)),
    "argmax of columns": Fold("argmax", 0, numpy.argmax),
    "argmax of all": Fold("argmax", None, numpy.argmax),
}
EXPORTED_SHAPE = [5, 3000, 24]


def random_shape(dice: numpy.random.Generator, fold: Fold) -> list[int]:
    shape = [int(dice.choice([1, 3, 8, 12])) for _ in range(dice.integers(2, 5))]
    length = int(dice.choice([0, 1, 7, 64, 1031, 4096, 70001][not fold.takes_empty :]))
    shape[-1 if fold.axis is None else fold.axis] = length
    return shape if numpy.prod(shape) < 1 << 21 else random_shape(dice, fold)


def show_fold(name: str) -> None:
    cupy, torch = importlib.import_module("cupy"), importlib.import_module("torch")
    fold, dice = FOLDS[name], numpy.random.default_rng(2)
    flags = ["--kernel", fold.kernel, *fold.flags, *[f"--axis={fold.axis}"] * (fold.axis is not None)]
    flags += [f"--arg={array}=float32{EXPORTED_SHAPE}:uniform".replace(" ", "") for array in fold.arrays]

    def check(got: Any, arrays: list[Any]) -> None:
        expected = fold.reference(*(array.get() for array in arrays), fold.axis)
        assert got.shape == expected.shape, (got.shape, expected.shape)
        numpy.testing.assert_allclose(got, expected, 1e-6, err_msg=f"{arrays[0].shape} {arrays[0].strides}")

    function = exported_function(WORKLOADS, flags, "cupy")
    as_exported = [cupy.asarray(dice.integers(1, 4, EXPORTED_SHAPE).astype("float32")) for _ in fold.arrays]
    result = function(*as_exported, *fold.scalars)
    check(result.get(), as_exported)
    for _ in range(80):
        shape = random_shape(dice, fold)
        other = [int(dice.choice([extent, extent, 1])) for extent in shape[dice.integers(len(shape)) :]]
        arrays = [random_view(dice, each) for each in (shape, other)[: len(fold.arrays)]]
        check(function(*arrays, *fold.scalars).get(), arrays)

    operator = exported_function(WORKLOADS, flags, "torch")
    for form in (operator, torch.compile(operator, fullgraph=True), torch.compile(operator, dynamic=True)):
        torch.compiler.reset()
        for arrays in (as_exported, [array[:, 1:900].copy() for array in as_exported]):
            check(form(*(torch.from_dlpack(array) for array in arrays), *fold.scalars).cpu().numpy(), arrays)

    image = Image(export(WORKLOADS, flags, "cubin"))
    for launch in (image.run_measured, image.run_any):
        result.fill(0)
        launch([*as_exported, *fold.scalars, result])
        check(result.get(), as_exported)

    pass_self_test(export(WORKLOADS, flags, "cmake"))
