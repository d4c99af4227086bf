import math

from numba import vectorize


# A row of x and a column of y broadcast to a whole picture.
@vectorize(["float32(float32, float32, float32)"], target="cuda")
def ripple(x, y, wavelength):
    radius = math.hypot(x, y) / wavelength
    return math.cos(radius) * math.exp(-math.sqrt(radius))
