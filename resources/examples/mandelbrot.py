from numba import cuda, float32


@cuda.jit(device=True)
def escape_time(x, y, limit):
    re = float32(0)
    im = float32(0)
    for step in range(limit):
        re, im = re * re - im * im + x, (re + re) * im + y
        if re * re + im * im > float32(4):
            return step
    return limit


@cuda.jit
def mandelbrot(left, top, pitch, limit, image):
    col, row = cuda.grid(2)
    if row < image.shape[0] and col < image.shape[1]:
        x = left + float32(col) * pitch
        y = top - float32(row) * pitch
        image[row, col] = escape_time(x, y, limit)
