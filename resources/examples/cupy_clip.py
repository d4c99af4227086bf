from cupyx import jit


@jit.rawkernel()
def clip(x, low, high, out):
    for i in range(jit.grid(1), x.size, jit.gridsize(1)):
        out[i] = min(max(x[i], low), high)
