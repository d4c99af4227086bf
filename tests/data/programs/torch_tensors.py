"""A Numba kernel on PyTorch's tensors. It needs a GPU, and checks itself."""
import torch
from numba import cuda


@cuda.jit
def relu(x, y):
    i, j = cuda.grid(2)
    if i < x.shape[0] and j < x.shape[1]:
        y[i, j] = max(x[i, j], 0)


x = torch.linspace(-1, 1, 96, device="cuda").reshape(8, 12).T
y = torch.empty(12, 8, device="cuda")
relu[1, (16, 16)](x, cuda.as_cuda_array(y))
assert torch.equal(y, torch.relu(x))
print("ok")
