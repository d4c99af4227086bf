from numba import cuda, float32


@cuda.jit
def diffuse(now, later):
    x, y = cuda.grid(2)
    height, width = now.shape
    if y >= height or x >= width:
        return
    # The plate wraps round at its edges.
    around = now[y - 1, x] + now[(y + 1) % height, x]
    around += now[y, x - 1] + now[y, (x + 1) % width]
    later[y, x] = float32(0.2) * (now[y, x] + around)
