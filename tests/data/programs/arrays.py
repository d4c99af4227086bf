"""Device arrays, their views and the kinds of argument. It checks itself, under real Numba too."""
import collections
import enum

import numba
import numpy as np
from numba import cuda, float32, int32, void


@cuda.jit
def scale(a, factor):
    i, j = cuda.grid(2)
    if i < a.shape[0] and j < a.shape[1]:
        a[i, j] *= factor


host = np.arange(48, dtype=np.float32).reshape(6, 8)
on_card = cuda.to_device(host)
scale[1, (8, 8)](on_card[1:5:2, 2:], 2)
host[1:5:2, 2:] *= 2
scale[1, (8, 8)](on_card, np.float32(0.5))
host *= 0.5
assert np.array_equal(on_card.copy_to_host(), host)
assert on_card[3, 4] == host[3, 4] and on_card[2].shape == (8,) and len(on_card) == 6
on_card[0] = 7
on_card[1, 1] = -1
host[0], host[1, 1] = 7, -1
assert np.array_equal(on_card.ravel().copy_to_host(), host.ravel())
assert np.array_equal(on_card.reshape(8, 6).copy_to_host(), host.reshape(8, 6))
assert np.array_equal(on_card.view(np.int32).copy_to_host(), host.view(np.int32))
assert np.array_equal(on_card.T.copy_to_host(), host.T)
columns = cuda.to_device(np.asfortranarray(host))
scale[1, (8, 8)](columns, 3.0)
assert columns.is_f_contiguous() and np.array_equal(columns.copy_to_host(), 3 * host)
twin = cuda.device_array_like(on_card)
twin.copy_to_device(on_card)
assert np.array_equal(cuda.as_cuda_array(twin).copy_to_host(), host)


@cuda.jit
def carry(low, high):
    for i in range(low.size):
        high[i] += low[i]


running = cuda.to_device(np.ones(10, np.int64))
carry[1, 1](running[:-1], running[1:])
assert running.copy_to_host().tolist() == list(range(1, 11))


@cuda.jit
def exponent_bits(bits, values):
    values[0] = 4.0
    bits[1] = bits[0] >> 23


pair = cuda.to_device(np.zeros(2, np.float32))
exponent_bits[1, 1](pair.view(np.int32), pair)
assert pair.view(np.int32)[1] == 129

Box = collections.namedtuple("Box", "low high")


class Mode(enum.IntEnum):
    CLAMP = 1


@cuda.jit
def clamp(arrays, box, turn, enabled):
    i = cuda.grid(1)
    if enabled and i < arrays[0].size and Mode.CLAMP == 1:
        arrays[1][i] = min(max(arrays[0][i], box.low), box.high) + turn.imag


source, target = cuda.to_device(np.arange(8.0)), cuda.device_array(8)
clamp[1, 32]((source, target), Box(2.0, 5.0), 1j, True)
assert np.array_equal(target.copy_to_host(), np.clip(np.arange(8.0), 2, 5) + 1)

sized = cuda.jit((numba.float64[::1],))(lambda x: None)
assert sized.overloads[(numba.float64[::1],)].max_cooperative_grid_blocks(32) >= 1

particle = np.dtype([("x", np.float32), ("id", np.int32)], align=True)


@cuda.jit
def drift(particles):
    i = cuda.grid(1)
    particles[i].x += particles[i][-1]


particles = np.array([(0.5, n) for n in range(4)], particle)
drift[1, 4](particles)
assert particles["x"].tolist() == [0.5, 1.5, 2.5, 3.5]


@cuda.jit(void(float32[::1], float32, int32))
def fill(a, value, count):
    i = cuda.grid(1)
    if i < count:
        a[i] = value


mapped, managed, pinned = cuda.mapped_array(4, np.float32), cuda.managed_array(4, np.float32), cuda.pinned_array(4, np.float32)
for array in (mapped, managed, pinned):
    array[:] = 0
    fill[1, 32](array, 2, 3)
    cuda.synchronize()
    assert array.tolist() == [2, 2, 2, 0]


@cuda.jit
def reverse(a):
    tile = cuda.shared.array(0, float32)
    i = cuda.threadIdx.x
    tile[i] = a[i]
    cuda.syncthreads()
    a[i] = tile[a.size - 1 - i]


stream, start, end = cuda.stream(), cuda.event(), cuda.event()
start.record(stream)
for count in (16, 64):
    line = cuda.to_device(np.arange(count, dtype=np.float32), stream=stream)
    reverse[1, count, stream, 4 * count](line)
    with stream.auto_synchronize():
        back = line.copy_to_host(stream=stream)
    assert np.array_equal(back, np.arange(count)[::-1])
end.record(stream)
end.synchronize()
assert cuda.event_elapsed_time(start, end) > 0

from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32


@cuda.jit
def draw(states, out):
    i = cuda.grid(1)
    out[i] = xoroshiro128p_uniform_float32(states, i)


drawn = np.zeros(256, np.float32)
draw.specialize(create_xoroshiro128p_states(256, seed=1), drawn)[2, 128](create_xoroshiro128p_states(256, seed=1), drawn)
assert 0.4 < drawn.mean() < 0.6 and len(set(drawn.tolist())) == 256

with cuda.gpus[0]:
    free, total = cuda.current_context().get_memory_info()
assert 0 < free <= total and cuda.runtime.get_version() >= (11, 0)
print("ok")
