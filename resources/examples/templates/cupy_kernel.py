from cupyx import jit


@jit.rawkernel()
def kernel(x, out):
    i = jit.grid(1)
    if i < out.size:
        out[i] = x[i]
