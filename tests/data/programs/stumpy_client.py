"""stumpy, as PyPI has it: its GPU matrix profile agrees with its CPU's."""
import numpy as np
import stumpy

series = np.random.default_rng(0).standard_normal(400).cumsum()
on_gpu, on_cpu = stumpy.gpu_stump(series, 20), stumpy.stump(series, 20)
np.testing.assert_allclose(on_gpu[:, 0].astype(float), on_cpu[:, 0].astype(float), atol=1e-6)
assert np.array_equal(on_gpu[:, 1:], on_cpu[:, 1:])
print("ok")
