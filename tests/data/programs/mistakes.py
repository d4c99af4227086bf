"""What a served program gets for its mistakes. Each must be raised on the line marked with its name."""
import traceback

import numpy as np
from numba import cuda
from numba.core.errors import TypingError
from numba.cuda.cudadrv.driver import CudaAPIError


def expect(kind, mark, action):
    try:
        action()
        cuda.synchronize()
    except kind as error:
        lines = [frame.line for frame in traceback.extract_tb(error.__traceback__) if frame.filename == __file__]
        assert lines[-1].endswith("# " + mark), lines
        return str(error)
    raise SystemExit(f"{mark} was not raised")


@cuda.jit
def mistyped(x):
    x[0] = x[0.5]  # typing


table = {1: 2}.keys()


@cuda.jit
def uses_object(x):
    x[0] = table  # object


@cuda.jit
def fill(x, at):
    x[at] = 1  # overrun


@cuda.jit(debug=True, opt=False)
def insists(x):
    if x[0] == 0:
        raise ValueError("empty")  # raised


x = cuda.to_device(np.zeros(4))
expect(TypingError, "typing", lambda: mistyped[1, 1](x))
assert "dict_keys" in expect(TypingError, "object", lambda: uses_object[1, 1](x))
expect(ValueError, "raised", lambda: insists[1, 1](x))
expect((IndexError, CudaAPIError), "overrun", lambda: fill[1, 1](x, 1 << 20))
expect(CudaAPIError, "block", lambda: fill[1, 2048](x, 0))  # block
expect(TypeError, "count", lambda: fill[1, 1](x))  # count
expect(TypingError, "list", lambda: fill[1, 1]([1.0], 0))  # list
expect(ValueError, "configuration", lambda: fill(x, 0))  # configuration
expect(IndexError, "index", lambda: x[4])  # index
expect(CudaAPIError, "memory", lambda: cuda.device_array(1 << 50))  # memory

fill[1, 1](x, 2)
assert x.copy_to_host().tolist() == [0, 0, 1, 0]
print("ok")
