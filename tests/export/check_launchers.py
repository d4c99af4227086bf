"""Check the launch code of the export of tests/data/export/mixed.py, with no GPU and no CuPy.

Usage: check_launchers.py FOLDER [LIBRARY]

Launches are recorded, not run. Their arguments must address the elements that NumPy's broadcasting pairs up, and the
C launchers of LIBRARY, which is linked with recording_runtime.cc, must make the very same launches.
"""

import contextlib
import ctypes
import importlib
import itertools
import math
import random
import struct
import sys
import types
import unittest
from collections.abc import Iterator, Sequence
from typing import Any

SIZES = {"float32": 4, "int32": 4, "int64": 8, "float64": 8}


class Device(contextlib.nullcontext[None]):
    id = 0


class Array:
    """As much of a cupy.ndarray as a launcher looks at. `steps` count elements."""

    def __init__(
        self, shape: Sequence[int], dtype: str = "float32", steps: Sequence[int] | None = None, at: int = 1 << 40
    ):
        self.shape, self.itemsize = tuple(shape), SIZES[dtype]
        self.steps = tuple(steps or (math.prod(shape[axis + 1 :]) for axis in range(len(shape))))
        self.strides = tuple(step * self.itemsize for step in self.steps)
        self.dtype = types.SimpleNamespace(name=dtype, kind=dtype[0])
        self.data, self.device = types.SimpleNamespace(ptr=at), Device()

    def addresses(self, shape: Sequence[int]) -> Iterator[int]:
        """Of each element, when broadcast to the shape."""
        for index in itertools.product(*map(range, shape)):
            own = zip(index[len(shape) - len(self.shape) :], self.shape, self.strides, strict=True)
            yield self.data.ptr + sum(i * stride for i, extent, stride in own if extent != 1)

    def for_c(self, with_rank: bool = True) -> list[Any]:
        numbers = [(ctypes.c_int64 * len(self.shape))(*values) for values in (self.shape, self.steps)]
        return [ctypes.c_void_p(self.data.ptr), *[len(self.shape)] * with_rank, *numbers]


def random_view(dice: random.Random, shape: Sequence[int], region: int) -> Array:
    steps, dense = [0] * len(shape), 1
    plain = dice.random() < 0.5
    for axis in reversed(range(len(shape))) if plain else dice.sample(range(len(shape)), len(shape)):
        steps[axis] = dense * (1 if plain else dice.choice([1, 1, 2, -1]))
        dense = abs(steps[axis]) * max(shape[axis], 1)
    return Array(shape, steps=steps, at=(region << 36) + 4 * dice.choice([0, 0, 0, 1]))


sys.modules["cupy"] = types.SimpleNamespace(ndarray=Array, empty=Array)  # type: ignore[assignment]
sys.path.insert(0, sys.argv[1])
mixed: Any = importlib.import_module("mixed")
library = ctypes.CDLL(sys.argv[2]) if len(sys.argv) > 2 else None


class Launchers(unittest.TestCase):
    def setUp(self) -> None:
        self.launches: list[Any] = []
        mixed._Program.launch = lambda _, entry, device, grid, block, arguments, *rest: self.launches.append(
            types.SimpleNamespace(entry=entry, grid=grid, block=block, arguments=arguments)
        )

    def check_c(self, launcher: str, *arguments: Any, status: int = 0) -> None:
        """The C launcher makes the launches that Python has made since the last check."""
        expected, self.launches = self.launches, []
        if library is None:
            return
        made = []

        @ctypes.CFUNCTYPE(None, ctypes.c_uint, ctypes.c_uint, ctypes.POINTER(ctypes.c_void_p))
        def record(blocks: int, threads: int, pointers: Any) -> None:
            sizes = map(len, expected[len(made)].arguments if len(made) < len(expected) else [])
            made.append((blocks, threads, [ctypes.string_at(pointers[i], size) for i, size in enumerate(sizes)]))

        ctypes.c_void_p.in_dll(library, "on_launch").value = ctypes.cast(record, ctypes.c_void_p).value
        self.assertEqual(getattr(library, launcher)(*arguments, None), status)
        self.assertEqual(len(made), len(expected))
        for own, launch in zip(made, expected, strict=True):
            self.assertEqual(own, (launch.grid[0], launch.block[0], launch.arguments))

    def variant(self, entry: str, table: Any) -> Any:
        return next(variant for variant in table[0].variants if variant.entry == entry)

    def passed_arrays(self, launch: Any, table: Any) -> list[Array]:
        variant, rest, arrays = self.variant(launch.entry, table), iter(launch.arguments), []
        for layout, rank in zip(variant.layouts, variant.ranks, strict=True):
            address = struct.unpack("Q", next(rest))[0]
            numbers = [int.from_bytes(next(rest), "little", signed=True) for _ in range(rank * (1 + (layout == "A")))]
            arrays.append(Array(numbers[:rank], steps=numbers[rank:], at=address))
        return arrays

    def test_broadcasting(self) -> None:
        dice, entries = random.Random(1), set()
        for _ in range(300):
            shape = [dice.choice([1, 2, 3, 4, 8]) for _ in range(dice.randrange(5))]
            other = [dice.choice([extent, extent, 1]) for extent in shape[dice.randrange(len(shape) + 1) :]]
            x, y, out = (random_view(dice, each, i + 1) for i, each in enumerate([shape, other, shape]))
            mixed.sum(x, y, out=out)
            (launch,) = self.launches
            passed = self.passed_arrays(launch, mixed._SPECIALISATIONS_3)
            self.assertEqual(
                sorted(zip(*(array.addresses(array.shape) for array in passed), strict=True)),
                sorted(zip(*(array.addresses(shape) for array in (x, y, out)), strict=True)),
            )
            entries.add(launch.entry)
            self.check_c("launch_sum_float32", *x.for_c(), *y.for_c(), *out.for_c())
        self.assertGreater(len(entries), 2)

    def test_fast_path_and_wide_indices(self) -> None:
        for shape, offset, vector in [((512, 64), 0, 4), ((512, 64), 4, 1), ((1 << 31,), 0, 4), ((1 << 31,), 4, 1)]:
            x, y, out = (Array(shape, at=(region << 36) + offset) for region in (1, 2, 3))
            mixed.sum(x, y, out=out)
            variant = self.variant(self.launches[0].entry, mixed._SPECIALISATIONS_3)
            self.assertEqual(variant.vector, vector)
            self.assertTrue(variant.wide or len(shape) == 2)
            self.check_c("launch_sum_float32", *x.for_c(), *y.for_c(), *out.for_c())

    def test_reduction_keeps_the_order(self) -> None:
        dice = random.Random(2)
        for _ in range(50):
            x = random_view(dice, [dice.choice([1, 3, 8]) for _ in range(dice.randrange(4))], 1)
            self.assertEqual(mixed.sum_reduce(x).shape, ())
            seen = self.passed_arrays(self.launches[0], mixed._SPECIALISATIONS_4)[0]
            self.assertEqual(list(seen.addresses(seen.shape)), list(x.addresses(x.shape)))
            self.check_c("launch_sum_reduce", *x.for_c(), ctypes.c_void_p(1 << 40))
        large = Array((1 << 29,), at=1 << 36)
        mixed.sum_reduce(large)
        self.assertGreater(len(self.launches), 1)
        self.assertEqual(self.launches[-1].grid, (1, 1, 1))
        self.check_c("launch_sum_reduce", *large.for_c(), ctypes.c_void_p(1 << 40))

    def test_gufunc_and_scalars(self) -> None:
        row, weights = Array((2, 5, 9), at=1 << 36), Array((9,), at=2 << 36)
        out = Array((2, 5, 9), at=3 << 36), Array((2, 5), at=4 << 36)
        mixed.class_(row, weights, out=out)
        self.check_c("launch_class", *row.for_c(), *weights.for_c(), *out[0].for_c(), *out[1].for_c())
        mixed.scaled(row, 2, out=row)
        self.assertIn(struct.pack("f", 2), self.launches[0].arguments)
        self.check_c("launch_scaled", *row.for_c(), ctypes.c_float(2), *row.for_c())
        short = Array((8,), at=2 << 36)
        self.assertRaisesRegex(ValueError, "n is already 9", mixed.class_, row, short, out=out)
        self.check_c("launch_class", *row.for_c(), *short.for_c(), *out[0].for_c(), *out[1].for_c(), status=1)

    def test_an_automatic_grid_follows_the_array(self) -> None:
        x, y = Array((100001,), at=1 << 36), Array((100001,))
        mixed.template(x, y, 2.0)
        (launch,) = self.launches
        self.assertEqual(launch.grid[0], -(-100001 // launch.block[0]))
        self.check_c("launch_template_float32", *x.for_c(False), *y.for_c(False), ctypes.c_float(2), None)

    def test_a_fixed_grid_is_for_its_own_shape(self) -> None:
        same, other = Array((4, 6), steps=(1, 4)), Array((8, 6), steps=(1, 8))
        mixed.fixed(same)
        self.check_c("launch_fixed", *same.for_c(False), None)
        self.assertRaisesRegex(ValueError, "pass grid=", mixed.fixed, other)
        self.check_c("launch_fixed", *other.for_c(False), None, status=9)
        mixed.fixed(other, grid=2)
        self.check_c("launch_fixed", *other.for_c(False), (ctypes.c_uint * 8)(2))

    def test_wrong_arguments_are_refused(self) -> None:
        x, y = Array((8,), at=1 << 36), Array((8,))
        self.assertRaisesRegex(
            TypeError, "must hold float32, not float64", mixed.template, Array((8,), "float64"), y, 1
        )
        self.assertRaisesRegex(TypeError, "must be a cupy.ndarray", mixed.template, [1.0], y, 1)
        self.assertRaisesRegex(TypeError, "1-D", mixed.template, Array((2, 4)), y, 1)
        self.assertRaisesRegex(TypeError, "column-major", mixed.fixed, Array((4, 6)))
        self.assertRaisesRegex(TypeError, "scalar", mixed.template, x, y, "1")
        self.assertRaisesRegex(
            TypeError, r"\(int64, int64\), not \(float32, int64\)", mixed.sum, x, Array((8,), "int64")
        )
        self.assertRaisesRegex(ValueError, "broadcast", mixed.sum, x, Array((7,)))
        self.check_c("launch_sum_float32", *x.for_c(), *Array((7,), at=2 << 36).for_c(), *y.for_c(), status=1)
        self.assertRaisesRegex(ValueError, "overlaps", mixed.template, y, y, 1)
        self.check_c("launch_template_float32", *y.for_c(False), *y.for_c(False), ctypes.c_float(1), None, status=1)
        self.assertRaisesRegex(ValueError, "empty", mixed.sum_reduce, Array((0,)))
        self.assertEqual(mixed.sum(Array((0, 8)), x).shape, (0, 8))
        self.assertEqual(self.launches, [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
