"""An export uses its schedule for the exported call, and is still right for any other."""

from typing import Any

import cupy
import torch
from exporting import DATA, export, exported_function, pass_self_test

SOURCE = DATA / "tune/scaled_rows.py"
FLAGS = ["--arg", "x=float32[96,20000]:uniform", "--arg", "out=float32[96]", "--arg", "first=3", "--arg", "scale=2.5"]
FLAGS += ["--rtol", "1e-4", "--schedule", "loops:128x4x2 split=4 regroup"]
SCHEDULED = ["cupy", "torch", "cmake"]


def launched_kernels(call: Any) -> str:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        call()
        torch.cuda.synchronize()
    return " ".join(event.name for event in profiler.events())


def show_schedule(target: str) -> None:
    if target == "cmake":
        return pass_self_test(export(SOURCE, FLAGS, target))
    function = exported_function(SOURCE, FLAGS, target)
    given = cupy.asarray if target == "cupy" else lambda tensor: tensor
    # The exported call with another float, then another integer, another shape, and a misaligned array.
    for rows, start, first, is_tuned in [(96, 0, 3, True), (96, 0, 4, False), (90, 0, 3, False), (96, 1, 3, False)]:
        x = torch.rand(rows * 20000 + start, device="cuda")[start:].reshape(rows, 20000)
        out = torch.zeros(rows, device="cuda")
        arguments = (given(x), first, 0.5, given(out))
        names = launched_kernels(lambda arguments=arguments: function(*arguments))
        assert ("_tuned" in names) == is_tuned, names
        torch.testing.assert_close(out, 0.5 * x[:, first:].sum(1), rtol=1e-4, atol=0)
