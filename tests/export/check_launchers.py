"""Check the launch code of the exports of tests/data/export/mixed.py, with no GPU and no CuPy.

Usage: check_launchers.py FOLDER [LIBRARY]

Launches are recorded, not run. Their arguments must address the elements that NumPy's broadcasting pairs up, and the
C launchers of LIBRARY, which is linked with recording_runtime.cc, must make the very same launches.
"""

import contextlib
import ctypes
import functools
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
from unittest import mock

SIZES = {"float32": 4, "int32": 4, "int64": 8, "float64": 8, "uint8": 1}


class Device(contextlib.nullcontext[None]):
    id = 0


DEVICE = Device()


class DType(str):
    @property
    def name(self) -> str:
        return str(self)

    @property
    def kind(self) -> str:
        return self[0]


class Array:
    """As much of a cupy.ndarray as a launcher looks at. `steps` count elements."""

    def __init__(
        self, shape: Sequence[int], dtype: str = "float32", steps: Sequence[int] | None = None, at: int = 1 << 40
    ):
        self.shape, self.itemsize = tuple(shape), SIZES[dtype]
        self.steps = tuple(steps or (math.prod(shape[axis + 1 :]) for axis in range(len(shape))))
        self.strides = tuple(step * self.itemsize for step in self.steps)
        self.dtype = DType(dtype)
        self.data, self.device = types.SimpleNamespace(ptr=at), DEVICE
        self.ndim, self.size = len(shape), math.prod(shape)
        self.flags = types.SimpleNamespace(c_contiguous=not steps)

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


cupy = sys.modules["cupy"] = mock.MagicMock(
    ndarray=Array,
    empty=Array,
    memoize=lambda **_: functools.cache,
    may_share_memory=lambda a, b: a.data.ptr == b.data.ptr,
)
sys.modules["numpy"] = mock.Mock(frombuffer=lambda value, _: value)
sys.path.insert(0, sys.argv[1])
mixed: Any = importlib.import_module("mixed")
weighted: Any = importlib.import_module("weighted")
library = ctypes.CDLL(sys.argv[2]) if len(sys.argv) > 2 else None
real_queue = mixed._queue


class Launchers(unittest.TestCase):
    def setUp(self) -> None:
        self.launches: list[Any] = []
        mixed._queue = weighted._queue = lambda _, entry, device, grid, block, arguments, *rest: self.launches.append(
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

    def folded_rows(self, fold: Any, leading: int, scalars: int = 0) -> dict[int, list[tuple[int, ...]]]:
        """Plays a fold's launches: the addresses of the operands that reach each result's address, in their order."""
        partials: dict[int, list[tuple[int, ...]]] = {}
        for number, launch in enumerate(self.launches):
            kernel = next(each for each in fold.first + fold.later if each.entry == launch.entry)
            kept, rest = kernel.kept_rank, iter(launch.arguments[leading:])
            arrays = []
            inputs = len(fold.inputs) - fold.has_initial - scalars if number == 0 else 1
            for i in range(inputs + 2):
                for _ in range(scalars if i == inputs and number == 0 else 0):
                    next(rest)
                rank = kept + (kernel.folded_rank if i < inputs else 1)
                address, *numbers = (struct.unpack("q", next(rest))[0] for _ in range(1 + 2 * rank))
                turn = rank - kept if kernel.lanes == 1 else 0
                shape, steps = (part[turn:] + part[:turn] for part in (numbers[:rank], numbers[rank:]))
                is_partial = i == inputs or (number > 0 and i == 0)
                arrays.append(
                    Array(shape, "int64" if is_partial and fold.partial_size == 8 else "int32", steps, address)
                )
            (span,) = struct.unpack("q", next(rest))
            self.assertEqual((next(rest, None), span % kernel.step), (None, 0))
            rows, length, segments = (
                math.prod(arrays[0].shape[:kept]),
                math.prod(arrays[0].shape[kept:]),
                arrays[-2].shape[-1],
            )
            self.assertEqual(segments, max(-(-length // span), 1))
            threads = segments * (rows // kernel.vector if kernel.lanes == 1 else rows * kernel.lanes)
            self.assertEqual(launch.grid[0], -(-threads // kernel.threads))
            items = zip(*(array.addresses(array.shape) for array in arrays[:-2]), strict=True)
            operands = [partials[item[0]] if number > 0 else [item] for item in items]
            target = arrays[-2 if segments > 1 else -1]
            partials = {}
            for i, address in enumerate(target.addresses(target.shape)):
                row = operands[i // segments * length :][:length]
                partials[address] = list(itertools.chain(*row[i % segments * span :][:span]))
            self.assertEqual(segments == 1, launch is self.launches[-1])
        return partials

    def test_a_fold_along_an_axis_keeps_the_order(self) -> None:
        dice, entries, passes = random.Random(3), set(), set()
        (fold,) = mixed._SPECIALISATIONS_7
        for _ in range(200):
            shape = [dice.choice([1, 2, 3]) for _ in range(dice.randrange(3))]
            shape += [dice.choice([0, 1, 5, 40, 300, 2100]), dice.choice([1, 1, 3, 8])]
            x, out = random_view(dice, shape, 1), random_view(dice, shape[:-2] + shape[-1:], 2)
            mixed.larger_reduce(x, 7, out=out)
            order = [*range(len(shape) - 2), -1, -2]
            turned = Array([shape[i] for i in order], steps=[x.steps[i] for i in order], at=x.data.ptr)
            operands = ((address,) for address in turned.addresses(turned.shape))
            expected = {address: list(itertools.islice(operands, shape[-2])) for address in out.addresses(out.shape)}
            self.assertEqual(self.folded_rows(fold, leading=1), expected)
            self.assertEqual({launch.arguments[0] for launch in self.launches}, {struct.pack("f", 7)})
            entries.add(self.launches[0].entry)
            passes.add(len(self.launches))
            self.check_c("launch_larger_reduce", *x.for_c(), ctypes.c_float(7), *out.for_c())
        self.assertEqual((len(entries), passes), (len(fold.first), {1, 2}))

    def test_a_reduction_kernel_broadcasts_its_inputs(self) -> None:
        dice = random.Random(4)
        (fold,) = weighted._SPECIALISATIONS_1
        for _ in range(60):
            shape = [dice.choice([1, 3]), dice.choice([0, 1, 5, 2100])]
            x, w = random_view(dice, shape, 1), random_view(dice, shape[dice.randrange(3) :], 2)
            result = weighted.weighted_mean(x, w, 1)
            (row,) = self.folded_rows(fold, leading=2, scalars=1).items()
            self.assertEqual(self.launches[0].arguments[:2], [struct.pack("q", math.prod(shape)), struct.pack("q", 1)])
            self.assertEqual(row[0], result.data.ptr)
            self.assertEqual(sorted(row[1]), sorted(zip(x.addresses(shape), w.addresses(shape), strict=True)))
            self.check_c("launch_weighted_mean", *x.for_c(), *w.for_c(), ctypes.c_float(1), ctypes.c_void_p(row[0]))

    def test_the_measured_kernels_serve_the_measured_arrays_only(self) -> None:
        def is_measured() -> bool:
            (verdict,) = {"measured" in launch.entry for launch in self.launches}
            return verdict

        out = Array((6, 8), at=2 << 36)
        for x, expected in [
            (Array((6, 40, 8), at=1 << 36), True),
            (Array((6, 40, 8), at=(1 << 36) + 4), False),
            (Array((6, 44, 8), at=1 << 36), False),
            (Array((6, 40, 8), steps=(1, 6, 240), at=1 << 36), False),
        ]:
            mixed.larger_reduce(x, 7, out=out)
            self.assertEqual(is_measured(), expected)
            self.check_c("launch_larger_reduce", *x.for_c(), ctypes.c_float(7), *out.for_c())
        x = Array((5000,), at=1 << 36)
        mixed.sum_reduce(x)
        self.assertTrue(is_measured())
        self.check_c("launch_sum_reduce", *x.for_c(), ctypes.c_void_p(1 << 40))
        x, out = Array((32, 64), steps=(-1, 32), at=(1 << 36) + 31 * 4), Array((32, 64), at=2 << 36)
        mixed.scaled_turned(x, 3, out=out)
        self.assertTrue(is_measured())
        self.assertLessEqual({struct.pack("Q", x.data.ptr), struct.pack("f", 3)}, {*self.launches[0].arguments})
        self.check_c("launch_scaled_turned", *x.for_c(), ctypes.c_float(3), *out.for_c())

    def test_a_repeated_call_gets_its_own_addresses_scalars_and_checks(self) -> None:
        for shape in [(6, 40, 8), (2, 2100, 8)]:
            planned = []
            for region in (1, 3, 5):
                x, out = Array(shape, at=region << 36), Array(shape[::2], at=(region + 1) << 36)
                mixed.larger_reduce(x, region, out=out)
                self.check_c("launch_larger_reduce", *x.for_c(), ctypes.c_float(region), *out.for_c())
                planned.append(mixed._Function.plan.cache_info().misses)
            self.assertEqual(len({*planned}), 1)
            inside = Array(out.shape, at=x.data.ptr)
            self.assertRaisesRegex(ValueError, "overlaps 'x'", mixed.larger_reduce, x, 0, out=inside)

    def test_each_pass_reads_the_scratch_memory_that_the_last_one_wrote(self) -> None:
        made: list[Array] = []

        def empty(shape: Sequence[int], dtype: str) -> Array:
            made.append(Array(shape, dtype, at=(len(made) + 1) << 44))
            return made[-1]

        x = Array((1 << 32,), at=1 << 36)
        with mock.patch.object(cupy, "empty", empty):
            for call in [lambda: mixed.sum_reduce(x), lambda: weighted.weighted_mean(x, x, 1)] * 2:
                made.clear()
                self.launches.clear()
                call()
                result, *scratch = made
                self.assertGreater(len(scratch), 1)
                chain = [struct.pack("Q", array.data.ptr) for array in [x, *scratch, result]]
                used = [[*dict.fromkeys(a for a in launch.arguments if a in chain[:-1])] for launch in self.launches]
                self.assertEqual(used, [chain[:-1][i : i + 2] for i in range(len(scratch) + 1)])
                self.assertIn(chain[-1], self.launches[-1].arguments)

    def test_cupy_gets_every_pass(self) -> None:
        x, kernels = Array((1 << 29,), at=1 << 36), mock.MagicMock()
        mixed.sum_reduce(x)
        with mock.patch.multiple(mixed, _queue=real_queue, _load=lambda *_: kernels):
            mixed.sum_reduce(x)
        self.assertEqual(
            [call.args[0] for call in kernels.__getitem__.call_args_list], [e.entry for e in self.launches]
        )
        self.assertEqual(
            kernels["any"].call_args_list,
            [mock.call(e.grid, e.block, e.arguments, shared_mem=0) for e in self.launches],
        )

    def test_a_transposed_input_goes_through_tiles(self) -> None:
        x, out = Array((100, 130), at=1 << 36), Array((100, 130), at=3 << 36)
        y = Array((100, 130), steps=(1, 100), at=2 << 36)
        mixed.sum(x, y, out=out)
        (launch,) = self.launches
        variant = self.variant(launch.entry, mixed._SPECIALISATIONS_3)
        side = variant.cover[-1][-1]
        self.assertTrue(variant.transposed and side >= 32)
        self.assertEqual(launch.grid[0], -(-100 // side) * -(-130 // side))
        self.check_c("launch_sum_float32", *x.for_c(), *y.for_c(), *out.for_c())

    def test_a_plain_kernel_checks_its_arguments(self) -> None:
        now, later = Array((1000,), at=1 << 36), Array((1000,), at=2 << 36)
        self.assertRaisesRegex(TypeError, "must hold float32", mixed.smooth, Array((8,), "float64"), 1, later)
        self.assertRaisesRegex(TypeError, "must be a cupy.ndarray", mixed.smooth, [1.0], 1, later)
        self.assertRaisesRegex(TypeError, "1-D", mixed.smooth, Array((2, 4)), 1, later)
        self.assertRaisesRegex(TypeError, "contiguous", mixed.smooth, Array((8,), steps=(2,)), 1, later)
        self.assertRaisesRegex(TypeError, "scalar", mixed.smooth, now, "1", later)
        self.assertRaisesRegex(OverflowError, "does not fit", mixed.smooth, now, 1e39, later)
        self.assertRaisesRegex(ValueError, "overlaps", mixed.smooth, now, 1, now)
        self.assertRaisesRegex(ValueError, "one to three", mixed.smooth, now, 1, later, block=0)
        mixed.smooth(now, 0.5, later)
        self.check_c("launch_smooth", *now.for_c(False), ctypes.c_float(0.5), *later.for_c(False), None)

    def test_a_chain_repeats_and_swaps(self) -> None:
        now, later = Array((1000,), at=1 << 36), Array((1000,), at=2 << 36)
        mixed.smooth_3_steps(now, 0.5, later)
        read = [struct.unpack("Q", launch.arguments[0])[0] >> 36 for launch in self.launches]
        self.assertEqual(read, [1, 2, 1, 1])
        self.check_c("launch_smooth_3_steps", *now.for_c(), ctypes.c_float(0.5), *later.for_c())

    def test_a_fold_refuses_what_does_not_fit(self) -> None:
        x, initial = Array((6, 40, 8), at=1 << 36), ctypes.c_float(0)
        for array, out, words in [
            (Array((8,), at=1 << 36), Array(()), "no axis -2"),
            (x, Array((6, 40)), r"must have the shape \(6, 8\)"),
            (x, Array((6, 8), at=1 << 36), "overlaps 'x'"),
            (x, Array((6, 8), steps=(0, 1)), "overlaps itself"),
        ]:
            self.assertRaisesRegex(ValueError, words, mixed.larger_reduce, array, 0, out=out)
            self.check_c("launch_larger_reduce", *array.for_c(), initial, *out.for_c(), status=1)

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

    def test_a_gufunc_climbs_its_ladder(self) -> None:
        for rows, length, suffix, passes in [(900, 30, "upto32", 1), (900, 5000, "long", 1), (3, 10**6, "few_long", 2)]:
            x, weights = Array((rows, length), at=1 << 36), Array((length,), at=2 << 36)
            products, total = Array((rows, length), at=3 << 36), Array((rows,), at=4 << 36)
            mixed.class_(x, weights, out=(products, total))
            self.assertEqual(len(self.launches), passes)
            self.assertTrue(self.launches[-1].entry.endswith(f"kernel_{suffix}"), self.launches[-1].entry)
            self.assertGreater(self.launches[0].grid[0], 20)
            self.check_c("launch_class", *x.for_c(), *weights.for_c(), *products.for_c(), *total.for_c())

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
